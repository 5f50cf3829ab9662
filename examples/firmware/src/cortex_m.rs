//! The board's services on a Cortex-M, through the debugger or the emulator.

use core::fmt::{Arguments, Write};
use cortex_m_semihosting::{debug, hio};

pub fn print(text: Arguments<'_>) {
    if hio::hstdout().map_or(true, |mut output| output.write_fmt(text).is_err()) {
        exit(debug::EXIT_FAILURE);
    }
}

pub fn stop() -> ! {
    print(format_args!("stack {}\n", deepest_stack()));
    exit(debug::EXIT_SUCCESS)
}

/// The bytes of stack that have lost the paint that they got at reset.
fn deepest_stack() -> usize {
    unsafe extern "C" {
        static _stack_end: u32;
        static _stack_start: u32;
    }
    let (bottom, top) = ((&raw const _stack_end).addr(), (&raw const _stack_start).addr());
    // SAFETY: the linker puts the stack between these aligned addresses, and the reset handler wrote every word of it.
    // The search stops at the deepest word ever used, so it reads nothing above that, where the live frames are.
    let is_used = |&address: &usize| unsafe {
        core::ptr::with_exposed_provenance::<u32>(address).read_volatile() != cortex_m_rt::STACK_PAINT_VALUE
    };
    (bottom..top).step_by(size_of::<u32>()).find(is_used).map_or(0, |deepest| top - deepest)
}

fn exit(status: debug::ExitStatus) -> ! {
    loop {
        debug::exit(status);
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    exit(debug::EXIT_FAILURE)
}
