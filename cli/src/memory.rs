//! Refuses a job that the memory cannot hold. Linux would grant it all, and later kill the process without a word.

use crate::failure::{Failure, Result};
use kronmark_runtime::network::available_memory;
use std::fmt::Display;
use std::sync::LazyLock;

/// Any machine has this much, so nothing is looked up for a smaller job.
const LITTLE: u64 = 1 << 26;

static BYTES: LazyLock<u64> = LazyLock::new(|| available_memory().map_or(u64::MAX, |bytes| bytes as u64));

/// Data and results may take three quarters of the memory. `what` names them, with their place.
pub fn check(bytes: u64, what: impl Display) -> Result<()> {
    if bytes <= LITTLE || bytes <= *BYTES / 4 * 3 {
        return Ok(());
    }
    let limit = format!("{} MB, which is three quarters of the memory", *BYTES / 4 * 3 / 1_000_000);
    Err(Failure::Refused(format!("{what} would pass the limit of {limit}")))
}

/// Makes room for more items, an eighth at a time, since doubling would run into a limit on addresses early.
pub fn reserve<T>(items: &mut Vec<T>, more: usize, what: impl Display) -> Result<()> {
    if items.capacity() - items.len() >= more {
        return Ok(());
    }
    let reserved = items.try_reserve_exact(2 * more + items.len() / 8);
    reserved.map_err(|_| Failure::Refused(format!("{what} would pass the limit of the memory")))
}
