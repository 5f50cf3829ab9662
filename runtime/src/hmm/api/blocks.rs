//! Sampling of a sequence that is too long to hold.

use super::dynamic::Hmm;
use crate::error::{ErrorKind, Result};
use crate::hmm::lotteries::Prepared;
use crate::hmm::model::{self, Model};
use crate::label::Label;
use crate::observation::Observation;
use core::ops::ControlFlow;
use rand_core::Rng;

impl<State: Label, Signal: Observation> Hmm<State, Signal> {
    /// Draws what [`sample`](crate::Inference::sample) would, and hands it out some steps at a time until `take` breaks:
    /// each step's state by its index, and its components or the index of its signal.
    ///
    /// # Errors
    /// If no path of that length stops in an `end` state.
    pub fn sample_in_blocks(
        &self,
        steps: usize,
        rng: &mut impl Rng,
        mut take: impl FnMut(&[u32], &[f64]) -> ControlFlow<()>,
    ) -> Result<()> {
        let (engine, unshared, mut is_stopped) = (model::engine(self), Prepared::new(), false);
        let lotteries = self.prepared().unwrap_or(&unshared).lotteries(&engine.tables);
        let drawn = lotteries.sample(engine, steps, rng.next_u64(), &mut |_, states, values| {
            is_stopped = take(states, values).is_break();
            if is_stopped { Err(ErrorKind::CannotSample.into()) } else { Ok(()) }
        });
        if is_stopped { Ok(()) } else { drawn }
    }
}
