//! A second opinion on a very stiff chain, where both trials can reach the same wrong answer.

use super::balance::Balance;
use super::basins::{Basins, Sides, Slope};
use super::cycle::{DAMPING, Smoother};
use super::iteration::differences;
use super::{Answer, Problem};
use crate::network::error::Result;
use crate::network::plan::Relaxation;
use alloc::vec::Vec;
use core::ops::RangeInclusive;

/// A move this much slower than the fastest state can hide from both trials.
const HIDDEN: f64 = 1e-7;

/// With one this much slower, the weights of likely states can hang on the digits of any unlikely one.
const REMOTE: f64 = 1e-50;

/// A smaller weight or flow may have lost digits to underflow.
const LEAST: f64 = 1e-280;

/// The fewest and the most corrections, and the relative change in one that counts as none.
const ROUNDS: RangeInclusive<usize> = 8..=200;
const SETTLED: f64 = 1e-5;

impl Problem<'_> {
    /// Fails if the flows between the basins of the fast moves ask for other weights than the answer gives them.
    pub(super) fn confirm(&mut self, balance: &Balance<'_>, (vector, mut quality): Answer) -> Result<Answer> {
        let span = self.plan.slowest / self.plan.exit_bound;
        if span < HIDDEN {
            quality.error = quality.error.max(self.error_by_basins(balance, &vector, span < REMOTE)?);
            (quality.iterations, self.meter.error) = (self.meter.iterations, Some(quality.error));
            if quality.error > self.options.tolerance {
                return Err(self.meter.not_converged());
            }
        }
        Ok((vector, quality))
    }

    fn error_by_basins(&mut self, balance: &Balance<'_>, vector: &[f64], is_remote: bool) -> Result<f64> {
        /// No two distributions are further apart.
        const UNKNOWN: f64 = 2.0;

        let Some(basins) = Basins::find(self, balance, Slope::Fast(1e-3), Sides::Apart)? else {
            return Ok(if is_remote { UNKNOWN } else { 0.0 });
        };
        if basins.floors == 1 && balance.restart.is_none() {
            return Ok(0.0);
        }
        let (plan, mut corrected, mut before) = (self.plan, vector.to_vec(), Vec::new());
        let mut smoother =
            Smoother { basins: Some(basins), ..Smoother::new(self, *balance, Relaxation::Successive(DAMPING)) };
        // A basin's shape changes with the weights, so one that is negligible now may still be growing towards a large one.
        for round in 1..=*ROUNDS.end() {
            smoother.plain(&mut corrected, 4)?;
            let mut now = smoother.values(&corrected);
            now.extend(smoother.basins.iter().flat_map(|basins| basins.weights(plan, &corrected)));
            let stands = |(old, new): (&f64, &f64)| (new - old).abs() <= SETTLED * new.abs() + LEAST;
            if ROUNDS.contains(&round) && before.iter().zip(&now).all(stands) {
                let is_frail = |basins: &Basins| !basins.are_joined_above(plan, balance, &corrected, LEAST);
                if is_remote && smoother.basins.as_ref().is_some_and(is_frail) {
                    break;
                }
                let moved = differences(&smoother.values(vector), &smoother.values(&corrected), balance).0;
                return Ok(moved.max(4.0 * plan.shares.distance(vector, &corrected)));
            }
            before = now;
        }
        Ok(UNKNOWN)
    }
}
