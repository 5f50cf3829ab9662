//! The best path, decided a fixed number of steps behind the signals.

use super::tracker::Parts;
use super::{Margin, Ring, Seen, check_memory, read};
use crate::error::{ErrorKind, Result};
use crate::hmm::direct::emissions::{round_to_grid, subtract_greatest};
use crate::hmm::direct::product::{Dense, KernelStep, is_small, pointed, pointer};
use crate::hmm::direct::{pitch, run_doubles, with_cells};

use crate::hmm::feed::Engine;
use crate::hmm::kernel::{best_source, score_silent_states};
use crate::hmm::model::{self, Model};
use crate::hmm::solo::decode::best_state;
use crate::model::tables::{Direction, SCORE_INTERVAL, Tables, padded};
use crate::number::simd::DoublesTask;
use crate::number::vector::{Doubles, cells, cells_mut};

/// Takes one signal at a time, and gives the state `lag` steps ago on the best path for the signals so far.
///
/// The states given are those of the whole sequence's best path wherever the candidate paths merge within `lag` steps.
/// Where they do not, a later signal can overturn a state that was already given.
///
/// ```
/// # use kronmark_runtime as kronmark;
/// # use kronmark::{Inference, ndarray::array};
/// # let (transitions, emissions) = (array![[0.7, 0.3], [0.4, 0.6]], array![[0.9, 0.1], [0.2, 0.8]]);
/// # let model = kronmark::Hmm::new(&array![0.6, 0.4], &transitions, &emissions)?;
/// let (mut decoder, mut states) = (model.decoder(2)?, Vec::new());
/// for signal in [0, 0, 1, 1, 1] {
///     states.extend(decoder.push(signal)?);
/// }
/// decoder.finish(|state| states.push(state))?;
/// assert_eq!(states, [0, 0, 1, 1, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Decoder<M, B> {
    model: M,
    memory: B,
    margin: Margin,
    ring: Ring,
    /// The steps since the scores were last brought back to 0.
    phase: usize,
}

impl<M: Model, B: AsMut<[f64]>> Decoder<M, B> {
    pub(crate) fn new(model: M, lag: usize, mut memory: B) -> Result<Self> {
        check_memory(model.tables().shape.extent(), lag, memory.as_mut())?;
        Ok(Decoder { model, memory, margin: Margin(0), ring: Ring::new(lag), phase: 0 })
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
        let (engine, ring) = (model::engine(&self.model), self.ring);
        let (mut window, buffer) = Window::new(&engine.tables, ring, self.margin.align::<M>(self.memory.as_mut()));
        let (tables, states, parts) = (&engine.tables, engine.states(), Parts::of(buffer, engine.extent()));
        let seen = read::<M>(&engine, signal, parts.row).map_err(|kind| kind.at(ring.steps))?;
        let stored = match seen {
            Seen::Signal(code) if tables.has_emission_rows() => {
                Some(&tables.shape.emissions.rows.of(tables.logs)[code * tables.shape.emissions.stride..])
            }
            Seen::Signal(code) => {
                tables.emission_row(tables.logs, code, 0.0, &mut parts.row[..states]);
                parts.row[states..padded(states)].fill(0.0);
                None
            }
            Seen::Logs(_) => None,
        };
        if ring.steps == 0 {
            parts.predicted[..padded(states)].copy_from_slice(tables.shape.start.of(tables.logs));
        }
        // At the same steps as in the kernels, so that ties fall the same way.
        if self.phase == 0 {
            subtract_greatest(&mut parts.predicted[..states]);
        }
        let step = &mut Step { engine: &engine, stored, parts, slot: window.slot_mut(ring.slot) };
        let best = run_doubles(M::IS_SCALAR, step).ok_or_else(|| ErrorKind::Impossible.at(ring.steps))?;
        let is_due = self.ring.turn();
        self.phase = (self.phase + 1) % SCORE_INTERVAL;
        window.follow(self.ring, best);
        Ok(is_due.then(|| model::state(&self.model, pointed(window.path[self.ring.before(ring.lag + 1)]))))
    }

    /// Ends the sequence: visits the states that have not been given yet, in order, and starts afresh. Only these take
    /// the model's `end` states into account.
    ///
    /// # Errors
    /// If the sequence cannot stop in an `end` state. The decoder is then as it was.
    pub fn finish(&mut self, mut visit: impl FnMut(M::State)) -> Result<()> {
        let (tables, ring) = (self.model.tables(), self.ring);
        let Some(last) = ring.steps.checked_sub(1) else { return Ok(()) };
        let mut window = Window::new(&tables, ring, self.margin.align::<M>(self.memory.as_mut())).0;
        let scores = window.slot_mut(ring.before(1))[..tables.shape.states].iter();
        let (state, score) =
            best_state(scores.zip(tables.shape.end.of(tables.logs)).map(|(score, may_end)| score + may_end));
        if score == f64::NEG_INFINITY {
            return Err(ErrorKind::NoEnd.at(last));
        }
        window.follow(ring, state);
        ring.pending().for_each(|ago| visit(model::state(&self.model, pointed(window.path[ring.before(ago)]))));
        self.reset();
        Ok(())
    }

    /// Forgets every signal.
    pub fn reset(&mut self) {
        (self.ring, self.phase) = (Ring::new(self.ring.lag), 0);
    }
}

/// The recent steps.
struct Window<'a> {
    tables: &'a Tables<'a>,
    /// For each, the score of the best path to each state; and, for a small model, each next state's best source.
    slots: &'a mut [f64],
    /// For each, its state on the best path so far.
    path: &'a mut [f64],
}

impl<'a> Window<'a> {
    /// Also returns the buffer that steps are taken in.
    #[inline(always)]
    fn new(tables: &'a Tables<'a>, ring: Ring, memory: &'a mut [f64]) -> (Self, &'a mut [f64]) {
        let (slots, rest) = memory.split_at_mut(ring.slots() * 2 * pitch(tables.shape.states));
        let (path, buffer) = rest.split_at_mut(ring.slots().next_multiple_of(pitch(1)));
        (Window { tables, slots, path }, buffer)
    }

    #[inline(always)]
    fn slot_mut(&mut self, slot: usize) -> &mut [f64] {
        let len = 2 * pitch(self.tables.shape.states);
        &mut self.slots[slot * len..][..len]
    }

    /// Rewrites the path back from a state at the last step, until it meets the path as it was.
    #[cfg_attr(optimized, inline(always))]
    fn follow(&mut self, ring: Ring, mut state: usize) {
        let (tables, pitch) = (self.tables, pitch(self.tables.shape.states));
        self.path[ring.before(1)] = pointer(state);
        for ago in 1..ring.steps.min(ring.lag + 1) {
            let slot = ring.before(ago + 1);
            let row = self.slot_mut(slot);
            state = match is_small(tables.shape) {
                true => pointed(row[pitch + state]),
                false => best_source(tables, state, |source| row[source]),
            };
            if pointed(core::mem::replace(&mut self.path[slot], pointer(state))) == state {
                break;
            }
        }
    }
}

/// Fills a step's slot, and gives its best state. Unless there is none, the prediction becomes the next step's scores.
struct Step<'a> {
    engine: &'a Engine<'a>,
    /// The logarithms of the emissions, unless they are in the row.
    stored: Option<&'a [f64]>,
    parts: Parts<'a>,
    slot: &'a mut [f64],
}

impl DoublesTask for &mut Step<'_> {
    type Output = Option<usize>;

    #[cfg_attr(optimized, inline(always))]
    fn run<V: Doubles>(self, token: V::Token) -> Option<usize> {
        with_cells!(V, self.engine.states(), count => self.take::<V>(token, count))
    }
}

impl Step<'_> {
    #[cfg_attr(optimized, inline(always))]
    fn take<V: Doubles>(&mut self, token: V::Token, count: usize) -> Option<usize> {
        let Step { engine, stored, parts, slot } = self;
        let (tables, states) = (&engine.tables, engine.states());
        if engine.is_computed() {
            round_to_grid::<V>(token, cells_mut::<V>(parts.row, count), tables.shape.grid);
        }
        let ((scores, sources), next) = (slot.split_at_mut(pitch(states)), cells_mut::<V>(parts.predicted, count));
        let emissions = cells::<V>(stored.unwrap_or(parts.row), count);
        for (cell, scores) in cells_mut::<V>(scores, count).iter_mut().enumerate() {
            *scores = V::load(token, &next[cell]).plus(V::load(token, &emissions[cell])).array();
        }
        let (best, top) = best_state(scores[..states].iter().copied());
        if top == f64::NEG_INFINITY {
            return None;
        } else if is_small(tables.shape) {
            let matrix = Dense::<V>::new(token, tables.shape, Direction::Forward, tables.logs);
            for (cell, sources) in cells_mut::<V>(sources, count).iter_mut().enumerate() {
                let (reach, from) = matrix.best(scores, cell);
                (next[cell], *sources) = (reach.array(), from.array());
            }
            return Some(best);
        }
        parts.vector[..states].copy_from_slice(&scores[..states]);
        KernelStep { vector: parts.vector, spare: parts.staging, scratch: parts.scratch }.maximize(engine);
        next.copy_from_slice(cells::<V>(parts.vector, count));
        score_silent_states(tables, &mut scores[..states], 1);
        Some(best)
    }
}
