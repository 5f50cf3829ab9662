//! How a time is taken. The peers' script does the same.

use std::time::{Duration, Instant};

/// The least time of at least two runs, and of as many as fit in 0.3 s.
pub fn nanoseconds(work: &mut dyn FnMut()) -> f64 {
    let (began, mut least, mut runs) = (Instant::now(), Duration::MAX, 0);
    while runs < 2 || began.elapsed() < Duration::from_millis(300) {
        let start = Instant::now();
        work();
        (least, runs) = (least.min(start.elapsed()), runs + 1);
    }
    least.as_secs_f64() * 1e9
}
