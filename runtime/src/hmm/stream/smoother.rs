//! Posteriors of a recent step, given the signals since.

use super::{check_memory, with_step};
use crate::error::{ErrorKind, Result};
use crate::hmm::evidence::{Places, Recorded, Reversed};
use crate::hmm::feed::{Engine, Feed};
use crate::hmm::model::{self, Model};
use crate::hmm::solo::{Solo, assign_boundary, stop_in_end_states};
use crate::hmm::workspace::Workspace;
use crate::model::tables::Direction;
use crate::number::wide::{self, Wide};

/// Takes one signal at a time, and gives P(state `lag` steps ago | signals so far). Each signal costs `lag` + 1 steps.
#[derive(Clone, Debug)]
pub struct Smoother<M, B> {
    model: M,
    memory: B,
    lag: usize,
    steps: usize,
}

impl<M: Model, B: AsMut<[f64]>> Smoother<M, B> {
    pub(crate) fn new(model: M, lag: usize, mut memory: B) -> Result<Self> {
        check_memory(model.tables().shape.extent(), lag, memory.as_mut())?;
        Ok(Smoother { model, memory, lag, steps: 0 })
    }

    /// Takes the next signal. Once more than `lag` have come, gives the posteriors of the step `lag` before this one.
    ///
    /// # Errors
    /// If it is not a signal, or cannot follow the ones before. The smoother is then as it was.
    pub fn push(&mut self, signal: M::Signal) -> Result<Option<&[f64]>> {
        self.advance(Some(&signal))
    }

    /// Lets a step pass unobserved, and gives the same as [`push`](Self::push). If every path has stopped in a silent
    /// state, it does nothing.
    pub fn push_missing(&mut self) -> Option<&[f64]> {
        self.advance(None).unwrap_or(None)
    }

    fn advance(&mut self, signal: Option<&M::Signal>) -> Result<Option<&[f64]>> {
        let (engine, step) = (model::engine(&self.model), self.steps);
        let mut window = Window::new(engine, self.lag, self.memory.as_mut());
        with_step(&self.model, signal, |feed| window.push(feed, step)).map_err(|error| error.after(step))?;
        self.steps = next_step(step, self.lag);
        let Some(past) = step.checked_sub(self.lag) else { return Ok(None) };
        window.smooth(past, step, false)?;
        Ok(Some(window.posterior))
    }

    /// Ends the sequence: visits the posteriors of the steps that have not been given yet, in order, and starts afresh.
    /// Only these take the model's `end` states into account.
    ///
    /// # Errors
    /// If the sequence cannot stop in an `end` state. The smoother is then as it was.
    pub fn finish(&mut self, mut visit: impl FnMut(&[f64])) -> Result<()> {
        let Some(last) = self.steps.checked_sub(1) else { return Ok(()) };
        let mut window = Window::new(model::engine(&self.model), self.lag, self.memory.as_mut());
        window.smooth(last, last, true)?;
        for step in self.steps.saturating_sub(self.lag)..self.steps {
            window.smooth(step, last, true)?;
            visit(window.posterior);
        }
        self.reset();
        Ok(())
    }

    /// Forgets every signal.
    pub fn reset(&mut self) {
        self.steps = 0;
    }
}

/// The number of the step after this one. Where `usize` runs out, it goes back by whole turns of the ring.
pub(super) fn next_step(step: usize, lag: usize) -> usize {
    if step < usize::MAX - 1 { step + 1 } else { (step + 1) % (lag + 2) + 2 * (lag + 2) }
}

/// The recent steps, in a ring with a slot to spare.
struct Window<'a> {
    engine: Engine<'a>,
    slots: usize,
    /// For each step, P(state, signals before it) as wide numbers, over their sum.
    predictions: &'a mut [f64],
    /// For each step, its components, or its signal's index.
    observations: &'a mut [f64],
    posterior: &'a mut [f64],
    floats: &'a mut [f64],
}

impl<'a> Window<'a> {
    fn new(engine: Engine<'a>, lag: usize, memory: &'a mut [f64]) -> Self {
        let (states, slots) = (engine.states(), lag + 2);
        let (predictions, rest) = memory.split_at_mut(slots * 2 * states);
        let (observations, rest) = rest.split_at_mut(slots * engine.dimension().max(1));
        let (posterior, floats) = rest.split_at_mut(states);
        Window { engine, slots, predictions, observations, posterior, floats }
    }

    /// Only writes slots that no earlier step still needs.
    fn push(&mut self, feed: Feed<'_>, step: usize) -> Result<()> {
        let (tables, states, slot) = (self.engine.tables, self.engine.states(), step % self.slots);
        let dimension = self.engine.dimension();
        let observation = &mut self.observations[slot * dimension.max(1)..];
        if self.engine.is_computed() {
            feed.evidence.observe(0, 0, 1, Places { values: observation, stride: 0, pitch: 1, dimension })?;
        } else {
            observation[0] = feed.code(0, 0)? as f64;
        }
        let predictions = self.predictions.as_chunks_mut().0;
        if step == 0 {
            assign_boundary(&tables, Direction::Forward, &mut predictions[..states]);
        }
        let mut workspace = Workspace::fixed(self.floats);
        let (mut solo, room, _) = Solo::new(feed, 0, &mut workspace)?;
        let vector = room.as_chunks_mut().0;
        vector.copy_from_slice(&predictions[slot * states..][..states]);
        solo.advance(vector, 0..1)?;
        let unit = wide::greatest_exponent(vector);
        vector.iter_mut().for_each(|entry| entry[1] -= unit);
        predictions[(step + 1) % self.slots * states..][..states].copy_from_slice(vector);
        Ok(())
    }

    /// Sets the posterior of `step`, given the signals up to `last`.
    fn smooth(&mut self, step: usize, last: usize, has_ended: bool) -> Result<()> {
        let (states, lag) = (self.engine.states(), last - step);
        let recent = Recorded {
            floats: self.observations,
            pitch: self.engine.dimension().max(1),
            first: step % self.slots,
            len: lag + 1,
        };
        let (reversed, mut workspace) = (Reversed(&recent), Workspace::fixed(self.floats));
        let (mut solo, room, _) = Solo::new(Feed::new(self.engine, &reversed), 0, &mut workspace)?;
        let vector = room.as_chunks_mut().0;
        vector.fill(Wide::ONE.pack());
        if has_ended {
            stop_in_end_states(self.engine.tables, vector)?;
        }
        solo.turn_back();
        // The signals were possible as they came, so only the end can rule them out.
        let no_end = ErrorKind::NoEnd.at(last);
        solo.advance(vector, 0..lag).and_then(|()| solo.weigh(lag, vector)).map_err(|_| no_end)?;
        wide::multiply(
            vector,
            self.predictions.as_chunks().0[recent.first * states..].iter().map(|&entry| Wide::from(entry)),
        );
        if wide::normalize(vector, self.posterior).is_zero() { Err(no_end) } else { Ok(()) }
    }
}
