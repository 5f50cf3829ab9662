//! How a time is taken. The peers' script does the same.

use std::time::{Duration, Instant};

/// The least time of as many runs as start within 0.2 s, and of at least two unless one takes a second.
pub fn nanoseconds(work: &mut dyn FnMut()) -> f64 {
    let (began, mut least, mut runs) = (Instant::now(), Duration::MAX, 0);
    while began.elapsed() < Duration::from_millis(if runs < 2 { 1000 } else { 200 }) {
        let start = Instant::now();
        work();
        (least, runs) = (least.min(start.elapsed()), runs + 1);
    }
    least.as_secs_f64() * 1e9
}
