//! The best path.

use super::{Course, Reversal, Sink, Solo, Spare, Trellis};
use crate::error::{ErrorKind, Result};
use crate::hmm::feed::Domain;
use crate::hmm::kernel::factored::best_joint_source;
use crate::hmm::kernel::{Backtrack, Bounds, CHUNK};
use crate::model::tables::Direction;
use crate::number::Total;
use crate::number::float::Float;
use core::ops::Range;

/// The first of the greatest scores, and its state.
#[inline]
pub(crate) fn best_state<F: Float>(scores: impl Iterator<Item = F>) -> (usize, F) {
    scores.enumerate().fold((0, F::NEG_INFINITY), |(first, best), (state, score)| {
        (core::hint::select_unpredictable(score > best, state, first), if score > best { score } else { best })
    })
}

impl Solo<'_> {
    /// The length of a row of scores.
    pub fn scores_pitch(&self) -> usize {
        self.pitch(self.feed.engine.kernels.is_compact)
    }

    /// Takes the scores over as many of the steps as the trellis holds, adds what is taken out of them to `offset`, and
    /// returns where it stopped. The error for an impossible sequence has no step.
    pub fn maximize(
        &mut self,
        scores: &mut [f64],
        steps: Range<usize>,
        trellis: &mut Trellis<'_>,
        offset: &mut Total,
    ) -> Result<usize> {
        let (feed, pitch) = (self.feed, self.scores_pitch());
        let tables = &feed.engine.tables;
        let course = Course {
            kernel: feed.engine.kernels.maximize,
            domain: Domain::Logs,
            matrix: tables.matrix(&tables.shape.solo[Direction::Forward as usize], tables.logs),
            bounds: &|_| Bounds::scores(),
            pitch,
            origin: 0,
            forward: None,
        };
        let (vector, padding) = self.stepper.vector::<f64>(pitch).split_at_mut(scores.len());
        vector.copy_from_slice(scores);
        padding.fill(f64::NEG_INFINITY);
        let progress = self.stepper.run_forward(&feed, self.sequence, &course, steps.clone(), trellis)?;
        if progress.steps == 0 && !steps.is_empty() {
            return Err(ErrorKind::Impossible.into());
        }
        scores.copy_from_slice(&self.stepper.vector[..scores.len()]);
        *offset += progress.shift;
        Ok(steps.start + progress.steps)
    }

    /// Adds one step's emissions to the scores.
    pub fn add_emissions(&mut self, step: usize, scores: &mut [f64]) -> Result<()> {
        self.stepper.taken += self.feed.log_row(self.sequence, step, self.stepper.row)?;
        scores.iter_mut().zip(&*self.stepper.row).for_each(|(score, emission)| *score += emission);
        Ok(())
    }

    /// Takes the last step's scores to those of whole paths.
    pub fn close_scores(&mut self, scores: &mut [f64]) -> Result<()> {
        self.add_emissions(self.last(), scores)?;
        let tables = &self.feed.engine.tables;
        scores.iter_mut().zip(tables.shape.end.of(tables.logs)).for_each(|(score, may_end)| *score += may_end);
        if scores.iter().all(|&score| score == f64::NEG_INFINITY) { Err(ErrorKind::Impossible.into()) } else { Ok(()) }
    }

    /// Sends the best path over the steps to the sink. `scores` are those of the first step; `state` is that of the step
    /// after the last, and on return that of the first.
    ///
    /// With `closes`, the step after the last is the sequence's last. Its state is then worked out and sent too, and the
    /// result is the path's score.
    pub fn decode(
        &mut self,
        spare: &mut Spare<'_>,
        scores: &mut [f64],
        steps: Range<usize>,
        (state, mut closes): (&mut u32, bool),
        sink: Sink<'_, u32>,
    ) -> Result<Total> {
        let pitch = self.scores_pitch();
        let mut room = spare.room(self.states(), pitch, steps.len())?;
        let mut reversal = Reversal::new(room.checkpoints, scores, steps);
        let (mut offset, mut score) = (Total::ZERO, Total::ZERO);
        while let Some(steps) =
            reversal.next(scores, &mut |scores, steps| self.maximize(scores, steps, &mut room.trellis, &mut offset))?
        {
            if core::mem::take(&mut closes) {
                self.close_scores(scores)?;
                let best = best_state(scores.iter().copied());
                (*state, score) = (best.0 as u32, offset);
                score += best.1;
                score += self.stepper.taken;
                sink(self.sequence, self.last(), &[*state]);
            }
            for first in (0..steps.len()).step_by(CHUNK).rev() {
                let len = CHUNK.min(steps.len() - first);
                let path = &mut self.stepper.codes;
                let (tables, trellis) =
                    (self.feed.engine.tables, &mut room.trellis.rows[first * pitch..][..len * pitch]);
                if tables.shape.has_passes() {
                    for (scores, place) in trellis.chunks_exact(pitch).zip(&mut path[..len]).rev() {
                        *state = best_joint_source(
                            self.feed.processor,
                            &tables,
                            scores,
                            *state as usize,
                            self.stepper.scratch,
                        ) as u32;
                        *place = *state;
                    }
                } else {
                    let (states, paths) = (core::slice::from_mut(state), core::slice::from_mut(path));
                    Backtrack { tables, trellis, pitch, states, paths, places: 0..len }.run(self.feed.processor);
                }
                sink(self.sequence, steps.start + first, &path[..len]);
            }
        }
        Ok(score)
    }
}
