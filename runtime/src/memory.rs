//! Large allocations.

use crate::error::ErrorKind;
use alloc::vec::Vec;

/// Zeros from the allocator, which need not touch the pages; an error where `vec!` would abort.
pub(crate) fn zeros<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>, ErrorKind> {
    let values = bytemuck::allocation::try_zeroed_vec(len).map_err(|()| ErrorKind::OutOfMemory)?;
    #[cfg(all(feature = "std", target_os = "linux"))]
    ask_for_huge_pages(&values);
    Ok(values)
}

/// Faulting a large table in, page by small page, would take longer than working it out.
#[cfg(all(feature = "std", target_os = "linux"))]
#[allow(unsafe_code, reason = "there is no safe way to call `madvise`")]
fn ask_for_huge_pages<T>(values: &[T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = values.as_ptr().cast::<libc::c_void>().cast_mut();
    let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
    if size_of_val(values) >= skipped + HUGE_PAGE {
        // SAFETY: the range lies within `values`, and this advice changes how pages are backed, never what they hold.
        unsafe {
            libc::madvise(
                start.wrapping_byte_add(skipped),
                (size_of_val(values) - skipped) / HUGE_PAGE * HUGE_PAGE,
                libc::MADV_HUGEPAGE,
            )
        };
    }
}
