//! The one place that starts parallel work. It is not generic, since each copy of rayon's machinery is slow to compile.

pub(crate) mod ranks;

use alloc::vec::Vec;

/// The threads that work can be shared among.
pub(crate) fn count() -> usize {
    #[cfg(feature = "rayon")]
    return rayon::current_num_threads();
    #[cfg(not(feature = "rayon"))]
    1
}

/// Sets the number of threads, unless the user has, or work has begun.
#[cfg(feature = "mpi")]
pub(crate) fn default_to(_count: usize) {
    #[cfg(feature = "rayon")]
    if std::env::var_os("RAYON_NUM_THREADS").is_none() {
        _ = rayon::ThreadPoolBuilder::new().num_threads(_count.max(1)).build_global();
    }
}

/// Calls `work` with each index below `count`.
#[cfg(feature = "rayon")]
fn share(count: usize, work: &(dyn Fn(usize) + Sync)) {
    use rayon::prelude::*;
    (0..count).into_par_iter().with_max_len(1).for_each(work);
}

/// Calls `work` on each item with its index, over the threads.
pub(crate) fn for_each<T: Send>(items: &mut [T], work: impl Fn(usize, &mut T) + Sync) {
    #[cfg(feature = "rayon")]
    if items.len() > 1 && count() > 1 {
        // A lock is only ever taken once; it is there to hand the item over.
        let items: Vec<_> = items.iter_mut().map(std::sync::Mutex::new).collect();
        return share(items.len(), &|index| items[index].lock().map_or((), |mut item| work(index, &mut item)));
    }
    items.iter_mut().enumerate().for_each(|(index, item)| work(index, item));
}

/// The result for each index below `count`, in order.
pub(crate) fn map<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let mut results: Vec<Option<T>> = (0..count).map(|_| None).collect();
    for_each(&mut results, |index, result| *result = Some(work(index)));
    results.into_iter().flatten().collect()
}

/// As [`for_each`], for short work that comes again at once. A thread that finishes early stays awake until the others
/// do, since waking it would take as long as the next piece of work.
pub(crate) fn in_step<T: Send>(items: &mut [T], work: impl Fn(usize, &mut T) + Sync) {
    #[cfg(feature = "rayon")]
    {
        use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
        /// Counts an item as finished even if it panics.
        struct Busy<'a>(&'a AtomicUsize);
        impl Drop for Busy<'_> {
            fn drop(&mut self) {
                self.0.fetch_sub(1, Relaxed);
            }
        }
        let (count, begun, busy) = (items.len(), AtomicUsize::new(0), AtomicUsize::new(0));
        for_each(items, |index, item| {
            busy.fetch_add(1, Relaxed);
            let guard = Busy(&busy);
            begun.fetch_add(1, Relaxed);
            work(index, item);
            drop(guard);
            while begun.load(Relaxed) == count && busy.load(Relaxed) > 0 {
                std::thread::yield_now();
            }
        });
    }
    #[cfg(not(feature = "rayon"))]
    for_each(items, work);
}

/// Runs `work` on one of the threads, from where it starts parallel work much faster than from outside.
pub(crate) fn within(work: &mut (dyn FnMut() + Send)) {
    #[cfg(feature = "rayon")]
    rayon::scope(|_| work());
    #[cfg(not(feature = "rayon"))]
    work();
}
