//! Typed sampling from a model.

use super::sequence::filled;
use crate::error::{ErrorKind, Result, expect_len};
use crate::hmm::lotteries::Lotteries;
use crate::hmm::model::{self, Model};
use crate::observation::Drawn;
use alloc::vec::Vec;
use rand_core::Rng;

/// A sequence drawn from a model.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Sample<State, Signal> {
    /// The hidden state at each step.
    pub states: Vec<State>,
    /// The signal at each step.
    pub signals: Vec<Signal>,
}

/// A model's rows, prepared once for drawing many sequences. See [`Inference::sampler`](crate::Inference::sampler).
#[derive(Clone, Debug)]
pub struct Sampler<M> {
    model: M,
    lotteries: Lotteries,
}

impl<M: Model<Signal: Drawn>> Sampler<M> {
    pub(super) fn new(model: M) -> Self {
        Sampler { lotteries: Lotteries::new(model.tables().definition()), model }
    }

    /// Draws a sequence of `steps` steps. If the model has `end` states, it is drawn given that it stops in one.
    ///
    /// # Errors
    /// If no path of that length stops in an `end` state.
    pub fn sample(&self, steps: usize, rng: &mut impl Rng) -> Result<Sample<M::State, M::Signal>> {
        let shape = self.model.tables().shape;
        let signal =
            M::Signal::from_draw((shape.signals > 0).then_some(shape.first_signal), &alloc::vec![0.0; shape.dimension]);
        let (mut states, mut signals) =
            (filled(model::state(&self.model, 0), steps)?, filled(signal.ok_or(ErrorKind::CannotSample)?, steps)?);
        self.sample_into(&mut states, &mut signals, rng)?;
        Ok(Sample { states, signals })
    }

    /// [`sample`](Self::sample), into two buffers of the same length.
    ///
    /// # Errors
    /// As for `sample`, and if the lengths differ.
    pub fn sample_into(&self, states: &mut [M::State], signals: &mut [M::Signal], rng: &mut impl Rng) -> Result<()> {
        expect_len(states.len(), signals.len())?;
        let first_signal = self.model.tables().shape.first_signal;
        self.lotteries.sample(model::engine(&self.model), states.len(), rng, &mut |step, state, signal, components| {
            states[step] = model::state(&self.model, state);
            signals[step] = M::Signal::from_draw(signal.map(|signal| first_signal + signal as u64), components)?;
            Some(())
        })
    }
}
