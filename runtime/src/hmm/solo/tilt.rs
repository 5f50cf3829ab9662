//! The rung for states that have drifted too far apart to share an exponent, as in any left-to-right model.
//!
//! Each state gets its own exponent, its frame, and each weight is multiplied by 2^(source's frame - target's). The
//! ordinary kernels then run until the states have drifted apart again.

use super::ladder::{Rung, Stretch};
use super::{Course, Solo, Trellis};
use crate::error::Result;
use crate::hmm::evidence::{Domain, Engine};
use crate::hmm::kernel::{Bounds, Sums};
use crate::hmm::workspace::Buffer;
use crate::model::tables::{BLOCK, Direction, Form, Matrix, padded};
use crate::number::float::Sealed;
use crate::number::wide::{Packed, Wide};
use core::ops::Range;

// Entries start at 2^TOP, and must stay within 1..2^CEILING.
const TOP: i32 = 600;
const CEILING: i32 = 700;
/// Smaller weights are raised to this. The error is below 2^-80 of any entry in bounds, and a term is 0 only if it truly is.
const LEAST_WEIGHT: f64 = -780.0;
/// A greater weight could lift what underflowed back into bounds.
const GREATEST_WEIGHT: f64 = 800.0;
/// With emissions at least this, the least term is still normal.
const LEAST_EMISSION: i32 = -230;

/// A frame, and the matrix of one direction under it.
pub(super) struct Tilt<'a> {
    pub frame: &'a mut [f64],
    weights: &'a mut [f64],
}

impl<'a> Tilt<'a> {
    /// The frame stays in the buffer from one call to the next.
    pub fn in_buffer(engine: &Engine<'_>, buffer: &'a mut Buffer) -> Result<Self> {
        let [forward, backward] = &engine.tables.shape.solo;
        let len = forward.weights.1.max(backward.weights.1);
        let mut arena = buffer.arena(padded(engine.states()) + len)?;
        Ok(Tilt { frame: arena.take(engine.states()), weights: arena.take(len) })
    }

    pub fn bounds(engine: &Engine<'_>, least_emission: f64) -> Bounds<f64> {
        Bounds {
            floor: 1.0,
            ceiling: f64::power_of_two(CEILING),
            excused: if least_emission >= f64::power_of_two(LEAST_EMISSION) { 0.0 } else { -1.0 },
            top: TOP,
            interval: engine.interval(TOP / 3),
        }
    }

    /// Takes each state's exponent as its frame. A state at 0 gets the exponent that it would have when first reached.
    fn choose_frame(&mut self, engine: &Engine<'_>, direction: Direction, vector: &[Packed]) {
        let (tables, frame) = (&engine.tables, &mut *self.frame);
        let matrix = tables.matrix(&tables.shape.lanes[direction as usize], tables.probabilities);
        frame.iter_mut().zip(vector).for_each(|(exponent, entry)| *exponent = entry[1]);
        let last = frame.len() - 1;
        for pass in 0..4 {
            let mut has_changed = false;
            for target in (0..=last).map(|place| if pass % 2 == 0 { place } else { last - place }) {
                if frame[target] == f64::NEG_INFINITY {
                    matrix.for_each_stored(target, |source, weight| {
                        if weight > 0.0 {
                            frame[target] = frame[target].max(frame[source] + f64::from(weight.exponent()));
                        }
                    });
                    has_changed |= frame[target] > f64::NEG_INFINITY;
                }
            }
            if !has_changed {
                break;
            }
        }
    }

    /// The `stored` matrix under the frame, if no weight gets too great. With `is_transposed`, the transpose of the other
    /// direction's.
    pub fn matrix<'b>(
        &'b mut self,
        stored: Matrix<'b, f64>,
        is_transposed: bool,
    ) -> Option<(Matrix<'b, f64>, &'b [f64])> {
        let (frame, mut fits) = (&*self.frame, true);
        let mut tilt = |weight: f64, source: f64, target: f64| {
            let (source, target) = if is_transposed { (target, source) } else { (source, target) };
            let exponent = source - target;
            // A state without a frame cannot be reached, so nothing leaves it.
            if weight == 0.0 || source == f64::NEG_INFINITY {
                return 0.0;
            }
            let tilted = Wide::scaled(weight, exponent);
            fits &= tilted.exponent <= GREATEST_WEIGHT;
            tilted.mantissa * f64::power_of_two(tilted.exponent.clamp(LEAST_WEIGHT, GREATEST_WEIGHT) as i32)
        };
        // An index outside the frame belongs to padding, whose weight is 0.
        let at = |state: usize| frame.get(state).copied().unwrap_or(0.0);
        let weights = &mut self.weights[..stored.weights.len()];
        if stored.form == Form::Dense {
            let stride = padded(stored.states);
            for (source, (tilted, row)) in
                weights.chunks_exact_mut(stride).zip(stored.weights.chunks_exact(stride)).enumerate()
            {
                for (target, (tilted, &weight)) in tilted.iter_mut().zip(row).enumerate() {
                    *tilted = tilt(weight, at(source), at(target));
                }
            }
        }
        let (width, margin) = if stored.form == Form::Banded { (BLOCK, BLOCK) } else { (1, 0) };
        for (list, ends) in stored.starts.windows(2).enumerate() {
            for item in ends[0] as usize..ends[1] as usize {
                for place in 0..width {
                    let (index, source) =
                        (item * width + place, (stored.sources[item] as usize + place).wrapping_sub(margin));
                    weights[index] = tilt(stored.weights[index], at(source), at(list * width + place));
                }
            }
        }
        fits.then_some((Matrix { weights, ..stored }, frame))
    }
}

impl Solo<'_> {
    pub(super) fn tilted(
        &mut self,
        vector: &mut [Packed],
        steps: Range<usize>,
        trellis: &mut Trellis<'_>,
    ) -> Result<Option<Stretch>> {
        let (engine, direction) = (self.feed.engine, self.direction);
        let stored = engine.tables.matrix(&engine.tables.shape.solo[direction as usize], engine.tables.probabilities);
        // A background keeps every state within reach of every other, so they do not drift.
        if !stored.background[0].is_empty() {
            return Ok(None);
        }
        self.with_tilt(|solo, mut tilt| {
            tilt.choose_frame(&engine, direction, vector);
            let Some((matrix, frame)) = tilt.matrix(stored, false) else { return Ok(None) };
            let pitch = solo.pitch(false);
            let floats = solo.stepper.vector::<f64>(pitch);
            floats.fill(0.0);
            floats.iter_mut().zip(&*vector).for_each(|(float, entry)| *float = entry[0] * f64::power_of_two(TOP));
            let course = Course {
                kernel: Sums::STORED.forward,
                domain: Domain::Probabilities,
                matrix,
                bounds: &|least_emission| Tilt::bounds(&engine, least_emission),
                pitch,
                origin: steps.start,
            };
            solo.climb(Rung::Tilted, &course, (-f64::from(TOP), frame), vector, steps, trellis)
        })
    }

    /// Lends out the tilt's buffer. A workspace without one gives the default.
    pub(super) fn with_tilt<T: Default>(&mut self, work: impl FnOnce(&mut Self, Tilt<'_>) -> Result<T>) -> Result<T> {
        let Some(buffer) = self.tilt.take() else { return Ok(T::default()) };
        let engine = self.feed.engine;
        let result = Tilt::in_buffer(&engine, buffer).and_then(|tilt| work(self, tilt));
        self.tilt = Some(buffer);
        result
    }
}
