//! Paths drawn from the posterior.

use super::ladder::{Rung, Stretch};
use super::rows::Variables;
use super::{Reversal, Sink, Solo, Spare};
use crate::error::Result;
use crate::hmm::kernel::factored::draw_joint_source;
use crate::hmm::kernel::{Backtrack, CHUNK, Draw};
use crate::model::tables::Form;
use crate::number::chance::{pick, stream, uniform};
use crate::number::simd::DoublesTask;
use crate::number::vector::{Doubles, MAX_WIDTH, cells_mut};
use crate::number::wide;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

impl Solo<'_> {
    /// Sends paths over the steps to the sink, numbered from this sequence's number on. `vector` is that of the first
    /// step; `states` are those of the step after the last, and on return those of the first.
    ///
    /// With `closes`, the step after the last is the sequence's last. Its states are then drawn and sent too, and the
    /// result is the log-likelihood.
    pub fn draw(
        &mut self,
        spare: &mut Spare<'_>,
        vector: &mut [f64],
        steps: Range<usize>,
        (states, mut closes): (&mut [u32], bool),
        sink: Sink<'_, u32>,
    ) -> Result<f64> {
        (self.singles, self.stepper.stores_weighed) = (None, true);
        let mut room = spare.room(self.states(), self.sums_pitch(), steps.len())?;
        let mut reversal = Reversal::new(core::mem::take(&mut room.checkpoints), vector, steps);
        let mut log_likelihood = 0.0;
        while let Some(stretch) = self.previous_stretch(&mut reversal, vector, &mut room)? {
            if core::mem::take(&mut closes) {
                log_likelihood = self.close(vector.as_chunks_mut().0)?;
                let (last, shares) = (self.last(), &mut room.export[..self.states()]);
                wide::normalize(vector.as_chunks().0, shares);
                for (state, path) in states.iter_mut().zip(self.sequence..) {
                    *state =
                        pick(shares.iter().copied().enumerate(), uniform(stream(self.feed.seed, path), last)) as u32;
                    sink(path, last, &[*state]);
                }
            }
            match stretch.rung {
                Rung::Double if self.feed.engine.tables.shape.lanes[0].form == Form::Dense && states.len() > 1 => {
                    self.draw_in_lanes(&stretch, room.trellis.rows, states, sink)
                }
                Rung::Single | Rung::Double if !self.feed.engine.tables.shape.has_silent_states() => {
                    self.draw_scaled(&stretch, room.trellis.rows, states, sink)
                }
                Rung::Tilted => {
                    self.with_tilt(|solo, tilt| solo.draw_wide(&stretch, room.trellis.rows, tilt.frame, states, sink))?
                }
                _ => self.draw_wide(&stretch, room.trellis.rows, &[], states, sink)?,
            }
        }
        Ok(log_likelihood)
    }

    /// A path in each lane, all through the same rows.
    fn draw_in_lanes(&mut self, stretch: &Stretch, rows: &[f64], states: &mut [u32], sink: Sink<'_, u32>) {
        /// The floats of the rows that are spread over the lanes at a time.
        const SPREAD: usize = 2048;

        let (tables, pitch) = (self.feed.engine.tables, self.pitch(self.doubles.is_some_and(|sums| sums.is_compact)));
        let (width, count) = (self.feed.processor.width::<f64>(), self.states());
        let at_once = (SPREAD / (count * width)).clamp(1, CHUNK);
        let (mut spread, mut paths) = (vec![0.0; at_once * count * width], vec![[0; CHUNK]; width]);
        for (part, rows) in rows[..stretch.steps.len() * pitch].chunks(at_once * pitch).enumerate().rev() {
            let (start, len) = (stretch.steps.start + part * at_once, rows.len() / pitch);
            for (states, first) in states.chunks_mut(width).zip((self.sequence..).step_by(width)) {
                let (trellis, mut lanes) = (&mut spread[..len * count * width], [0; MAX_WIDTH]);
                self.feed.processor.run_doubles(Spread { rows, pitch, count, trellis });
                lanes[..states.len()].copy_from_slice(states);
                let streams = &core::array::from_fn(|lane| (stream(self.feed.seed, first + lane), start));
                let path = Backtrack {
                    tables,
                    trellis,
                    pitch: count * width,
                    states: &mut lanes[..width],
                    paths: &mut paths,
                    places: 0..len,
                };
                Draw { path, streams }.run(self.feed.processor);
                states.copy_from_slice(&lanes[..states.len()]);
                paths
                    .iter()
                    .zip(first..first + states.len())
                    .for_each(|(drawn, path)| sink(path, start, &drawn[..len]));
            }
        }
    }

    fn draw_scaled(&mut self, stretch: &Stretch, rows: &[f64], states: &mut [u32], sink: Sink<'_, u32>) {
        let (tables, pitch) = (self.feed.engine.tables, self.pitch(self.doubles.is_some_and(|sums| sums.is_compact)));
        for (chunk, rows) in rows[..stretch.steps.len() * pitch].chunks(CHUNK * pitch).enumerate().rev() {
            let (start, drawn) = (stretch.steps.start + chunk * CHUNK, &mut self.stepper.codes[..rows.len() / pitch]);
            for (state, path) in states.iter_mut().zip(self.sequence..) {
                let seed = stream(self.feed.seed, path);
                for (place, (row, drawn)) in rows.chunks_exact(pitch).zip(&mut *drawn).enumerate().rev() {
                    let (target, chance) = (*state as usize, uniform(seed, start + place));
                    *state = match tables.shape.has_passes() {
                        true => {
                            draw_joint_source(self.feed.processor, &tables, row, (target, chance), self.stepper.scratch)
                        }
                        false => Draw::source(&tables, target, chance, |source, transition| row[source] * transition),
                    } as u32;
                    *drawn = *state;
                }
                sink(path, start, drawn);
            }
        }
    }

    /// The rows are under the frame if there is one. Those of the wide rung are still to be weighed.
    fn draw_wide(
        &mut self,
        stretch: &Stretch,
        rows: &[f64],
        frame: &[f64],
        states: &mut [u32],
        sink: Sink<'_, u32>,
    ) -> Result<()> {
        let (tables, mut weights) = (self.feed.engine.tables, Vec::new());
        let pitch = if stretch.rung == Rung::Wide { 2 * self.states() } else { self.pitch(false) };
        for (row, step) in rows.chunks_exact(pitch).zip(stretch.steps.clone()).rev() {
            let variables = if stretch.rung == Rung::Wide {
                self.wide.copy_from_slice(row.as_chunks().0);
                self.feed.weigh(self.sequence, step, self.wide, self.stepper.row)?;
                Variables::Wide(self.wide)
            } else if frame.is_empty() {
                Variables::Scaled(row, 0.0)
            } else {
                Variables::Tilted(row, frame)
            };
            for (state, path) in states.iter_mut().zip(self.sequence..) {
                let sum = variables.weigh_sources(&tables, *state as usize, &mut weights);
                *state = pick(weights.iter().copied(), uniform(stream(self.feed.seed, path), step) * sum) as u32;
                sink(path, step, &[*state]);
            }
        }
        Ok(())
    }
}

/// Copies the first `count` entries of each row into every lane.
struct Spread<'a> {
    rows: &'a [f64],
    pitch: usize,
    count: usize,
    trellis: &'a mut [f64],
}

impl DoublesTask for Spread<'_> {
    type Output = ();

    #[cfg_attr(optimized, inline(always))]
    fn run<V: Doubles>(self, token: V::Token) {
        for (row, cells) in self.rows.chunks_exact(self.pitch).zip(self.trellis.chunks_exact_mut(self.count * V::WIDTH))
        {
            for (cell, &entry) in cells_mut::<V>(cells, self.count).iter_mut().zip(row) {
                *cell = V::fill(token, entry).array();
            }
        }
    }
}
