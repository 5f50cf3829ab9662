//! Random runs of a network.

mod listed;
mod rates;
mod walker;

pub use listed::Listed;
pub use walker::Walker;

use super::error::Result;
use alloc::vec::Vec;
use core::ops::Range;
use rand_xoshiro::Xoshiro256PlusPlus as Random;

/// The events between two looks at whether to go on.
const POLL: u64 = 1 << 16;

pub trait Runner: Sync {
    /// The average of each expectation's function over the span of time, and the number of events.
    fn run(&self, seed: u64, span: Range<f64>, poll: &dyn Fn() -> Result<()>) -> Result<(Vec<f64>, u64)>;
}

fn random(seed: u64) -> Random {
    rand::SeedableRng::seed_from_u64(seed)
}

/// How much of a stay lies within the span.
#[inline]
fn overlap(now: f64, stay: f64, span: &Range<f64>) -> f64 {
    let later = now + stay;
    if now >= span.start && later <= span.end { stay } else { (later.min(span.end) - now.max(span.start)).max(0.0) }
}
