//! Posteriors of a recent step, given the signals since.

use super::tracker::{Parts, Tracker};
use super::{Margin, Ring, check_memory};
use crate::error::{ErrorKind, Result};
use crate::hmm::direct::product::{Dense, KernelStep, is_small};
use crate::hmm::direct::{pitch, run_doubles};
use crate::hmm::evidence::{Recorded, Reversed};
use crate::hmm::feed::{Engine, Feed};
use crate::hmm::model::{self, Model};
use crate::hmm::solo::{Solo, stop_in_end_states};
use crate::hmm::workspace::{Workspace, scoring_len};
use crate::model::tables::{Direction, padded};
use crate::number::simd::DoublesTask;
use crate::number::vector::{Doubles, cells, cells_mut};
use crate::number::wide::{self, Wide};

/// Takes one signal at a time, and gives P(state `lag` steps ago | signals so far). Each signal costs `lag` + 1 steps.
///
/// ```
/// # use kronmark_runtime as kronmark;
/// # use kronmark::{Inference, ndarray::array};
/// # let (transitions, emissions) = (array![[0.7, 0.3], [0.4, 0.6]], array![[0.9, 0.1], [0.2, 0.8]]);
/// # let model = kronmark::Hmm::new(&array![0.6, 0.4], &transitions, &emissions)?;
/// let mut smoother = model.smoother(2)?;
/// assert!(smoother.push(0)?.is_none() && smoother.push(1)?.is_none());
/// let first_step = smoother.push(1)?.expect("two signals have followed it");
/// assert!((first_step[0] - 0.791).abs() < 1e-3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Smoother<M, B> {
    model: M,
    memory: B,
    margin: Margin,
    ring: Ring,
    tracker: Tracker<f64>,
    /// How many of the last steps plain floats took.
    plain_steps: usize,
}

impl<M: Model, B: AsMut<[f64]>> Smoother<M, B> {
    pub(crate) fn new(model: M, lag: usize, mut memory: B) -> Result<Self> {
        check_memory(model.tables().shape.extent(), lag, memory.as_mut())?;
        Ok(Smoother { model, memory, margin: Margin(0), ring: Ring::new(lag), tracker: Tracker::START, plain_steps: 0 })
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
        let (engine, ring) = (model::engine(&self.model), self.ring);
        let mut window = Window::new(&engine, ring, self.margin.align::<M>(self.memory.as_mut()));
        window.keep_prediction(M::IS_SCALAR, ring.slot, &self.tracker);
        let is_plain = self.tracker.advance(&self.model, signal, window.buffer).map_err(|kind| kind.at(ring.steps))?;
        let code =
            signal.map_or(engine.tables.shape.signals as u32, |signal| model::code::<M>(engine.tables.shape, signal));
        window.keep_observation(ring.slot, code);
        self.plain_steps = if is_plain { self.plain_steps.saturating_add(1) } else { 0 };
        let is_due = self.ring.turn();
        if is_plain {
            let goes_back = self.plain_steps > ring.lag;
            run_doubles(M::IS_SCALAR, Plain { window: &mut window, ring: self.ring, goes_back });
        }
        if is_due && self.plain_steps <= ring.lag {
            window.smooth_wide(self.ring, ring.lag + 1, false)?;
        }
        Ok(is_due.then_some(&window.posterior[..engine.states()]))
    }

    /// Ends the sequence: visits the posteriors of the steps that have not been given yet, in order, and starts afresh.
    /// Only these take the model's `end` states into account.
    ///
    /// # Errors
    /// If the sequence cannot stop in an `end` state. The smoother is then as it was.
    pub fn finish(&mut self, mut visit: impl FnMut(&[f64])) -> Result<()> {
        let (engine, ring) = (model::engine(&self.model), self.ring);
        let mut window = Window::new(&engine, ring, self.margin.align::<M>(self.memory.as_mut()));
        if ring.steps > 0 {
            window.smooth_wide(ring, 1, true)?;
        }
        for ago in ring.pending() {
            window.smooth_wide(ring, ago, true)?;
            visit(&window.posterior[..engine.states()]);
        }
        self.reset();
        Ok(())
    }

    /// Forgets every signal.
    pub fn reset(&mut self) {
        (self.ring, self.tracker, self.plain_steps) = (Ring::new(self.ring.lag), Tracker::START, 0);
    }
}

/// The recent steps.
struct Window<'a, 'b> {
    engine: &'b Engine<'b>,
    /// For each, P(state, signals before it) in some unit: as wide numbers, or as floats. If floats took the step, the
    /// filtered probabilities over those follow them.
    slots: &'a mut [f64],
    /// For each, whether its prediction is wide.
    is_wide: &'a mut [f64],
    /// For each, its components, or its signal's index.
    observations: &'a mut [f64],
    posterior: &'a mut [f64],
    /// The tracker's.
    buffer: &'a mut [f64],
    /// Room for what lasts in that, while the rest is lent out.
    kept: &'a mut [f64],
}

impl<'a, 'b> Window<'a, 'b> {
    #[inline(always)]
    fn new(engine: &'b Engine<'b>, ring: Ring, memory: &'a mut [f64]) -> Self {
        let pitch = pitch(engine.states());
        let (slots, rest) = memory.split_at_mut(ring.slots() * 2 * pitch);
        let (posterior, rest) = rest.split_at_mut(pitch);
        let (kept, rest) = rest.split_at_mut(2 * pitch);
        let (buffer, rest) = rest.split_at_mut(scoring_len(engine.extent()));
        let (is_wide, rest) = rest.split_at_mut(ring.slots());
        let observations = &mut rest[..ring.slots() * engine.dimension().max(1)];
        Window { engine, slots, is_wide, observations, posterior, buffer, kept }
    }

    #[cfg_attr(optimized, inline(always))]
    fn keep_prediction(&mut self, is_scalar: bool, slot: usize, tracker: &Tracker<f64>) {
        let (states, predicted) = (self.engine.states(), Parts::of(self.buffer, self.engine.extent()).predicted);
        let (row, len) = (&mut self.slots[slot * 2 * pitch(states)..], if is_scalar { states } else { pitch(states) });
        self.is_wide[slot] = if tracker.unit.is_some() { 0.0 } else { 1.0 };
        if tracker.unit.is_some() {
            row[..len].copy_from_slice(&predicted[..len]);
        } else {
            tracker.widen(
                (&self.engine.tables, self.engine.tables.probabilities),
                predicted,
                &mut row.as_chunks_mut().0[..states],
            );
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn keep_observation(&mut self, slot: usize, code: u32) {
        let (dimension, row) = (self.engine.dimension(), Parts::of(self.buffer, self.engine.extent()).row);
        if self.engine.is_computed() {
            self.observations[slot * dimension..][..dimension].copy_from_slice(&row[row.len() - dimension..]);
        } else {
            self.observations[slot] = code.into();
        }
    }

    /// Sets the posterior of the step `ago` before the next, by the kernels, however improbable its states are.
    #[inline(never)]
    fn smooth_wide(&mut self, ring: Ring, ago: usize, has_ended: bool) -> Result<()> {
        let (engine, states, first) = (*self.engine, self.engine.states(), ring.before(ago));
        let predicted = padded(engine.extent())..padded(engine.extent()) + 2 * pitch(states);
        self.kept.copy_from_slice(&self.buffer[predicted.clone()]);
        let mut smooth = || -> Result<bool> {
            let recent = Recorded { floats: self.observations, pitch: engine.dimension().max(1), first, len: ago };
            let (reversed, mut workspace) = (Reversed(&recent), Workspace::fixed(self.buffer));
            let (mut solo, room, _) = Solo::new(Feed::new(engine, &reversed), 0, &mut workspace)?;
            let vector = room.as_chunks_mut().0;
            vector.fill(Wide::ONE.pack());
            if has_ended {
                stop_in_end_states(engine.tables, vector)?;
            }
            solo.turn_back();
            solo.advance(vector, 0..ago - 1)?;
            solo.weigh(ago - 1, vector)?;
            let (row, is_wide) = (&self.slots[first * 2 * pitch(states)..], self.is_wide[first] > 0.0);
            let entry = |state: usize| if is_wide { row.as_chunks().0[state].into() } else { Wide::new(row[state]) };
            wide::multiply(vector, (0..states).map(entry));
            Ok(!wide::normalize(vector, self.posterior).is_zero())
        };
        let is_possible = smooth() == Ok(true);
        self.buffer[predicted].copy_from_slice(self.kept);
        // The signals were possible as they came, so only the end can rule them out.
        if is_possible { Ok(()) } else { Err(ErrorKind::NoEnd.at(ring.steps - 1)) }
    }
}

/// Completes the slot of a step that plain floats took. If they took all the recent ones, it goes back through those.
///
/// The vector is scaled so that its product with a prediction is the posterior. That bounds every entry, and what
/// underflows is negligible.
struct Plain<'a, 'b, 'c> {
    window: &'c mut Window<'a, 'b>,
    ring: Ring,
    goes_back: bool,
}

impl DoublesTask for Plain<'_, '_, '_> {
    type Output = ();

    #[cfg_attr(optimized, inline(always))]
    fn run<V: Doubles>(self, token: V::Token) {
        let Plain { window: Window { engine, slots, posterior, buffer, .. }, ring, goes_back } = self;
        let (shape, pitch, parts) = (engine.tables.shape, pitch(engine.states()), Parts::of(buffer, engine.extent()));
        let (count, zero) = (shape.states.div_ceil(V::WIDTH), V::fill(token, 0.0));
        let (mut vector, mut other) = parts.vector.split_at_mut(padded(shape.states));
        let (predicted, ratios) = slots[ring.before(1) * 2 * pitch..].split_at_mut(pitch);
        for (cell, entries) in cells_mut::<V>(vector, count).iter_mut().enumerate() {
            let (predicted, at) = (V::load_at(token, predicted, cell * V::WIDTH), cell * V::WIDTH);
            *entries = predicted.if_above(zero, V::load_at(token, parts.filtered, at).over(predicted), zero).array();
            cells_mut::<V>(ratios, count)[cell] = *entries;
        }
        if !goes_back {
            return;
        }
        let matrix = Dense::<V>::new(token, shape, Direction::Backward, engine.tables.probabilities);
        for ago in 2..ring.lag + 2 {
            if !is_small(shape) {
                KernelStep { vector, spare: parts.staging, scratch: parts.scratch }.sum(
                    engine,
                    Direction::Backward,
                    true,
                );
            }
            let ratios = cells::<V>(&slots[(2 * ring.before(ago) + 1) * pitch..], count);
            for (cell, (entries, ratios)) in cells_mut::<V>(other, count).iter_mut().zip(ratios).enumerate() {
                let product =
                    if is_small(shape) { matrix.sum(vector, cell) } else { V::load_at(token, vector, cell * V::WIDTH) };
                *entries = product.times(V::load(token, ratios)).array();
            }
            core::mem::swap(&mut vector, &mut other);
        }
        let (predicted, vector) =
            (cells::<V>(&slots[ring.before(ring.lag + 1) * 2 * pitch..], count), cells::<V>(vector, count));
        for (cell, shares) in cells_mut::<V>(posterior, count).iter_mut().enumerate() {
            *shares = V::load(token, &predicted[cell]).times(V::load(token, &vector[cell])).array();
        }
    }
}
