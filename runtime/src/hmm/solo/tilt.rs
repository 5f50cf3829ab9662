//! The rung for states that have drifted too far apart to share an exponent, as in any left-to-right model.
//!
//! Each state gets its own exponent, its frame, and each weight is multiplied by 2^(source's frame - target's). The
//! ordinary kernels then run until the states have drifted apart again.

use super::ladder::{Rung, Stretch};
use super::{Course, Solo, Trellis};
use crate::error::Result;
use crate::hmm::feed::{Domain, Engine};
use crate::hmm::kernel::{Bounds, Sums};
use crate::hmm::workspace::Buffer;
use crate::model::tables::{Direction, Matrix, padded};
use crate::number::float::Sealed;
use crate::number::wide::{Packed, Wide};
use core::ops::Range;

// Entries start at 2^TOP, and must stay within 1..2^CEILING.
const TOP: i32 = 600;
const CEILING: i32 = 700;
/// Smaller weights are raised to this. The error is below 2^-80 of any entry in bounds, and a term is 0 only if it truly is.
const LEAST_WEIGHT: f64 = -780.0;
/// A computed emission below 2^-1021 becomes 0. The term that it loses is then below 2^-64 of any entry in bounds.
const GREATEST_WEIGHT: f64 = 256.0;
/// With emissions at least this, the least term is still normal.
const LEAST_EMISSION: i32 = -230;

/// A frame, and the matrices of both directions under it. They stay in the buffer from one call to the next.
pub(super) struct Tilt<'a> {
    pub frame: &'a mut [f64],
    weights: [&'a mut [f64]; 2],
}

impl<'a> Tilt<'a> {
    pub fn in_buffer(engine: &Engine<'_>, buffer: &'a mut Buffer) -> Result<Self> {
        let lens = engine.tables.shape.solo.map(|matrix| matrix.weights.1);
        let mut arena = buffer.arena(padded(engine.states()) + lens[0] + lens[1])?;
        Ok(Tilt { frame: arena.take(engine.states()), weights: lens.map(|len| arena.take(len)) })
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

    /// Puts one direction's matrix under the frame, and returns whether no weight gets too great. With `is_transposed`, it
    /// is to be the transpose of the other direction's.
    pub fn apply(&mut self, engine: &Engine<'_>, direction: Direction, is_transposed: bool) -> bool {
        let stored = engine.tables.matrix(&engine.tables.shape.solo[direction as usize], engine.tables.probabilities);
        let (frame, weights, mut fits) = (&*self.frame, &mut *self.weights[direction as usize], true);
        weights.fill(0.0);
        stored.for_each_place(|place, source, target| {
            let (source, target) = if is_transposed { (target, source) } else { (source, target) };
            // A state without a frame cannot be reached, so nothing leaves it.
            if stored.weights[place] > 0.0 && frame[source] > f64::NEG_INFINITY {
                let tilted = Wide::scaled(stored.weights[place], frame[source] - frame[target]);
                fits &= tilted.exponent <= GREATEST_WEIGHT;
                weights[place] =
                    tilted.mantissa * f64::power_of_two(tilted.exponent.clamp(LEAST_WEIGHT, GREATEST_WEIGHT) as i32);
            }
        });
        fits
    }

    /// A matrix that has been put under the frame.
    pub fn matrix<'b>(&'b self, engine: &Engine<'b>, direction: Direction) -> Matrix<'b, f64> {
        let stored = engine.tables.matrix(&engine.tables.shape.solo[direction as usize], engine.tables.probabilities);
        Matrix { weights: self.weights[direction as usize], ..stored }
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
        // A background keeps every state within reach of every other, so they do not drift. A frame does not factor into passes.
        if engine.tables.shape.solo[0].background[0].1 > 0 || engine.tables.shape.has_passes() {
            return Ok(None);
        }
        self.with_tilt(|solo, mut tilt| {
            tilt.choose_frame(&engine, direction, vector);
            if !tilt.apply(&engine, direction, false) {
                return Ok(None);
            }
            let (matrix, frame) = (tilt.matrix(&engine, direction), &*tilt.frame);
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
                forward: None,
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
