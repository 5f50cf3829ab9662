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

/// Calls `work` `count` times, over the threads.
#[cfg(feature = "rayon")]
fn repeat(count: usize, work: &(dyn Fn() + Sync)) {
    if count == 1 || self::count() == 1 {
        return (0..count).for_each(|_| work());
    }
    if count > 0 {
        rayon::join(|| repeat(count / 2, work), || repeat(count - count / 2, work));
    }
}

/// As [`repeat`]. A thread that finishes early stays awake until the others do.
#[cfg(feature = "rayon")]
fn repeat_awake(count: usize, work: &(dyn Fn() + Sync)) {
    use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    /// Counts a call as finished even if it panics.
    struct Busy<'a>(&'a AtomicUsize);
    impl Drop for Busy<'_> {
        fn drop(&mut self) {
            self.0.fetch_sub(1, Relaxed);
        }
    }
    let (begun, busy) = (AtomicUsize::new(0), AtomicUsize::new(0));
    repeat(count, &|| {
        busy.fetch_add(1, Relaxed);
        let guard = Busy(&busy);
        begun.fetch_add(1, Relaxed);
        work();
        drop(guard);
        while begun.load(Relaxed) == count && busy.load(Relaxed) > 0 {
            std::thread::yield_now();
        }
    });
}

/// Gives the items out in order, one to each call that the threads make.
#[cfg(feature = "rayon")]
fn hand_out<T: Send>(items: &mut [T], work: &(dyn Fn(usize, &mut T) + Sync), stay_awake: bool) {
    let (count, queue) = (items.len(), std::sync::Mutex::new(items.iter_mut().enumerate()));
    (if stay_awake { repeat_awake } else { repeat })(count, &|| {
        if let Some((index, item)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
            work(index, item);
        }
    });
}

#[cfg(not(feature = "rayon"))]
fn hand_out<T: Send>(items: &mut [T], work: &(dyn Fn(usize, &mut T) + Sync), _: bool) {
    items.iter_mut().enumerate().for_each(|(index, item)| work(index, item));
}

/// Calls `work` on each item with its index, over the threads.
pub(crate) fn for_each<T: Send>(items: &mut [T], work: impl Fn(usize, &mut T) + Sync) {
    hand_out(items, &work, false);
}

/// The result for each index below `count`, in order.
pub(crate) fn map<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (mut slots, mut results) = (Vec::with_capacity(count), Vec::with_capacity(count));
    while slots.len() < count {
        slots.push(None);
    }
    for_each(&mut slots, |index, slot| *slot = Some(work(index)));
    for slot in &mut slots {
        results.push(slot.take().expect("each slot has been filled"));
    }
    results
}

/// As [`for_each`], for short work that comes again at once, when waking a thread would take as long as the work.
pub(crate) fn in_step<T: Send>(items: &mut [T], work: impl Fn(usize, &mut T) + Sync) {
    hand_out(items, &work, true);
}

/// Runs `work` on one of the threads, from where it starts parallel work much faster than from outside.
pub(crate) fn within(work: &mut (dyn FnMut() + Send)) {
    #[cfg(feature = "rayon")]
    rayon::scope(|_| work());
    #[cfg(not(feature = "rayon"))]
    work();
}
