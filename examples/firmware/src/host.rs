//! The board's services, on a machine with an operating system.

pub fn print(text: std::fmt::Arguments<'_>) {
    print!("{text}");
}

pub fn stop() -> ! {
    std::process::exit(0)
}
