//! The best path, decided a fixed number of steps behind the signals.

use super::smoother::next_step;
use super::{check_memory, with_step};
use crate::error::{ErrorKind, Result};
use crate::hmm::feed::{Domain, Feed};
use crate::hmm::kernel::{best_source, score_silent_states};
use crate::hmm::model::{self, Model};
use crate::hmm::solo::decode::best_state;
use crate::hmm::solo::{Solo, Trellis};
use crate::hmm::workspace::Workspace;
use crate::model::tables::Tables;
use crate::number::Total;

/// Takes one signal at a time, and gives the state `lag` steps ago on the best path for the signals so far.
///
/// The states given are those of the whole sequence's best path wherever the candidate paths merge within `lag` steps.
/// Where they do not, a later signal can overturn a state that was already given.
#[derive(Clone, Debug)]
pub struct Decoder<M, B> {
    model: M,
    memory: B,
    lag: usize,
    steps: usize,
}

impl<M: Model, B: AsMut<[f64]>> Decoder<M, B> {
    pub(crate) fn new(model: M, lag: usize, mut memory: B) -> Result<Self> {
        check_memory(model.tables().shape.extent(), lag, memory.as_mut())?;
        Ok(Decoder { model, memory, lag, steps: 0 })
    }

    /// Takes the next signal. Once more than `lag` have come, gives the state `lag` steps before this one.
    ///
    /// # Errors
    /// If it is not a signal, or cannot follow the ones before. The decoder is then as it was.
    pub fn push(&mut self, signal: M::Signal) -> Result<Option<M::State>> {
        self.advance(Some(&signal))
    }

    /// Lets a step pass unobserved, and gives the same as [`push`](Self::push). If every path has stopped in a silent
    /// state, it does nothing.
    pub fn push_missing(&mut self) -> Option<M::State> {
        self.advance(None).unwrap_or(None)
    }

    fn advance(&mut self, signal: Option<&M::Signal>) -> Result<Option<M::State>> {
        let (mut window, step) = (Window::new(self.model.tables(), self.lag, self.memory.as_mut()), self.steps);
        with_step(&self.model, signal, |feed| window.push(feed, step)).map_err(|error| error.after(step))?;
        self.steps = next_step(step, self.lag);
        Ok(step.checked_sub(self.lag).map(|past| model::state(&self.model, window.state(past))))
    }

    /// Ends the sequence: visits the states that have not been given yet, in order, and starts afresh. Only these take
    /// the model's `end` states into account.
    ///
    /// # Errors
    /// If the sequence cannot stop in an `end` state. The decoder is then as it was.
    pub fn finish(&mut self, mut visit: impl FnMut(M::State)) -> Result<()> {
        let Some(last) = self.steps.checked_sub(1) else { return Ok(()) };
        let mut window = Window::new(self.model.tables(), self.lag, self.memory.as_mut());
        window.end(last)?;
        (self.steps.saturating_sub(self.lag)..self.steps)
            .for_each(|step| visit(model::state(&self.model, window.state(step))));
        self.reset();
        Ok(())
    }

    /// Forgets every signal.
    pub fn reset(&mut self) {
        self.steps = 0;
    }
}

/// The recent steps, in a ring with a slot to spare.
struct Window<'a> {
    tables: Tables<'a>,
    slots: usize,
    /// For each step, the score of the best path to each state.
    scores: &'a mut [f64],
    /// For each step, its state on the best path so far.
    path: &'a mut [f64],
    /// The scores for the next step, before its signal.
    next: &'a mut [f64],
    floats: &'a mut [f64],
}

impl<'a> Window<'a> {
    fn new(tables: Tables<'a>, lag: usize, memory: &'a mut [f64]) -> Self {
        let (states, slots) = (tables.shape.states, lag + 2);
        let (scores, rest) = memory.split_at_mut(slots * states);
        let (path, rest) = rest.split_at_mut(slots);
        let (next, floats) = rest.split_at_mut(states);
        Window { tables, slots, scores, path, next, floats }
    }

    fn row(&self, slot: usize) -> &[f64] {
        &self.scores[slot * self.next.len()..][..self.next.len()]
    }

    fn state(&self, step: usize) -> usize {
        self.path[step % self.slots] as usize
    }

    fn push(&mut self, feed: Feed<'_>, step: usize) -> Result<()> {
        let states = self.next.len();
        let mut workspace = Workspace::fixed(self.floats);
        let (mut solo, room, _) = Solo::new(feed, 0, &mut workspace)?;
        let scores = solo.start(Domain::Logs, room);
        if step > 0 {
            scores.copy_from_slice(self.next);
        }
        let row = &mut self.scores[step % self.slots * states..][..states];
        row.copy_from_slice(scores);
        solo.add_emissions(0, row)?;
        solo.maximize(scores, 0..1, &mut Trellis::default(), &mut Total::default())
            .map_err(|error| error.kind.at(0))?;
        self.next.copy_from_slice(scores);
        let best = best_state(row.iter().copied()).0;
        score_silent_states(&self.tables, row, 1);
        self.follow(step, best);
        Ok(())
    }

    fn end(&mut self, last: usize) -> Result<()> {
        let may_end = self.tables.shape.end.of(self.tables.logs);
        let (state, score) =
            best_state(self.row(last % self.slots).iter().zip(may_end).map(|(score, may_end)| score + may_end));
        if score == f64::NEG_INFINITY {
            return Err(ErrorKind::NoEnd.at(last));
        }
        self.follow(last, state);
        Ok(())
    }

    /// Rewrites the path back from a state at the last step, until it meets the path as it was.
    fn follow(&mut self, last: usize, mut state: usize) {
        let mut slot = last % self.slots;
        self.path[slot] = state as f64;
        for _ in 0..last.min(self.slots - 2) {
            slot = slot.checked_sub(1).unwrap_or(self.slots - 1);
            let row = self.row(slot);
            state = best_source(&self.tables, state, |source| row[source]);
            if core::mem::replace(&mut self.path[slot], state as f64) == state as f64 {
                break;
            }
        }
    }
}
