//! How a solver saves its work and takes it up again.

use super::Problem;
use crate::network::error::Result;
use alloc::vec::Vec;
use core::ops::Range;

/// A solver's numbers, and this rank's parts of its vectors.
pub struct Snapshot {
    pub numbers: Vec<f64>,
    pub vectors: Vec<Vec<f64>>,
}

/// From the solver's numbers, a vector's index and a rank, gives the range of that vector that the rank holds.
pub type Parts<'a> = &'a dyn Fn(&[f64], usize, usize) -> Range<usize>;

#[cfg(feature = "std")]
pub use super::checkpoint_file::Keeper;

#[cfg(not(feature = "std"))]
pub struct Keeper;

#[cfg(feature = "std")]
impl Problem<'_> {
    /// What was saved, if it is of this stage of the solve.
    pub(super) fn resume(&mut self, stage: u64, parts: Parts<'_>) -> Result<Option<Snapshot>> {
        let Some(keeper) = &mut self.keeper else { return Ok(None) };
        keeper.resume(self.plan.shares.ranks(), stage, parts)
    }

    pub(super) fn is_save_due(&self) -> bool {
        self.keeper.as_ref().is_some_and(|keeper| self.plan.shares.team.least(f64::from(!keeper.is_due())) == 0.0)
    }

    pub(super) fn save(&mut self, stage: u64, numbers: &[f64], vectors: &[&[f64]], parts: Parts<'_>) -> Result<()> {
        let Some(keeper) = &mut self.keeper else { return Ok(()) };
        keeper.save(self.plan.shares.ranks(), stage, numbers, vectors, parts)
    }
}

/// There are no files without `std`.
#[cfg(not(feature = "std"))]
#[allow(clippy::unused_self, clippy::unnecessary_wraps, reason = "they stand in for those with files")]
impl Problem<'_> {
    pub(super) fn resume(&mut self, _: u64, _: Parts<'_>) -> Result<Option<Snapshot>> {
        Ok(None)
    }

    pub(super) fn is_save_due(&self) -> bool {
        self.keeper.is_some()
    }

    pub(super) fn save(&mut self, _: u64, _: &[f64], _: &[&[f64]], _: Parts<'_>) -> Result<()> {
        Ok(())
    }
}
