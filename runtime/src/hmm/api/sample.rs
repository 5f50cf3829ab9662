//! Typed sampling from a model.

use super::dynamic::Hmm;
use crate::error::{ErrorKind, Result, expect_len};
use crate::hmm::lotteries::{Prepared, StepSink};
use crate::hmm::model::{self, Model};
use crate::label::Label;
use crate::observation::{Drawn, Observation};
use alloc::vec::Vec;
use core::ops::ControlFlow;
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

pub(super) fn sample<M: Model<Signal: Drawn>>(
    model: &M,
    steps: usize,
    rng: &mut dyn Rng,
) -> Result<Sample<M::State, M::Signal>> {
    let (mut states, mut signals) = (Vec::new(), Vec::new());
    states
        .try_reserve_exact(steps)
        .and_then(|()| signals.try_reserve_exact(steps))
        .map_err(|_| ErrorKind::OutOfMemory)?;
    draw(model, steps, rng, |_, state, signal| {
        states.push(state);
        signals.push(signal);
    })?;
    Ok(Sample { states, signals })
}

pub(super) fn sample_into<M: Model<Signal: Drawn>>(
    model: &M,
    states: &mut [M::State],
    signals: &mut [M::Signal],
    rng: &mut dyn Rng,
) -> Result<()> {
    expect_len(states.len(), signals.len())?;
    draw(model, states.len(), rng, |step, state, signal| (states[step], signals[step]) = (state, signal))
}

fn draw<M: Model<Signal: Drawn>>(
    model: &M,
    steps: usize,
    rng: &mut dyn Rng,
    mut visit: impl FnMut(usize, M::State, M::Signal),
) -> Result<()> {
    draw_blocks(model, steps, rng, &mut |start, states, values| {
        let shape = model.tables().shape;
        for (at, &state) in states.iter().enumerate() {
            let signal = match shape.signals {
                0 => M::Signal::from_draw(None, &values[at * shape.dimension..][..shape.dimension]),
                _ => M::Signal::from_draw(Some(shape.first_signal + values[at] as u32 as u64), &[]),
            };
            let signal = signal.ok_or_else(|| ErrorKind::CannotSample.at(start + at))?;
            visit(start + at, M::State::from_number(shape.first_state + u64::from(state)), signal);
        }
        Ok(())
    })
}

fn draw_blocks<M: Model>(model: &M, steps: usize, rng: &mut dyn Rng, sink: StepSink<'_>) -> Result<()> {
    let (engine, unshared) = (model::engine(model), Prepared::new());
    model.prepared().unwrap_or(&unshared).lotteries(&engine.tables).sample(engine, steps, rng.next_u64(), sink)
}

impl<State: Label, Signal: Observation> Hmm<State, Signal> {
    /// Draws what [`sample`](crate::Inference::sample) would, and hands it out some steps at a time until `take` breaks:
    /// each step's state by its index, and its components or the index of its signal.
    ///
    /// # Errors
    /// If no path of that length stops in an `end` state.
    #[doc(hidden)]
    pub fn sample_in_blocks(
        &self,
        steps: usize,
        rng: &mut impl Rng,
        mut take: impl FnMut(&[u32], &[f64]) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut is_stopped = false;
        let drawn = draw_blocks(self, steps, rng, &mut |_, states, values| {
            is_stopped = take(states, values).is_break();
            if is_stopped { Err(ErrorKind::CannotSample.into()) } else { Ok(()) }
        });
        if is_stopped { Ok(()) } else { drawn }
    }
}
