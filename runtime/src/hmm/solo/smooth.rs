//! Posteriors of states.
//!
//! All that the backward pass carries from one stretch to the next is a posterior. Over the stretch's last row, that
//! gives a backward vector in the stretch's own units, whatever its rung.

use super::checkpoints::Room;
use super::ladder::{Rung, Stretch};
use super::{Course, Reversal, Sink, Solo, Spare};
use crate::error::Result;
use crate::hmm::feed::Domain;
use crate::hmm::kernel::{Sums, wide_step};
use crate::model::tables::Direction;
use crate::number::Total;
use crate::number::float::Float;
use crate::number::wide::{self, Packed, Wide};
use core::ops::Range;

impl Solo<'_> {
    /// The usual length of a row of sums.
    pub(super) fn sums_pitch(&self) -> usize {
        self.pitch(self.feed.engine.kernels.is_compact)
    }

    /// Sends the posteriors of the steps to the sink. `vector` is that of the first step; `posterior` is that of the step
    /// after the last, and on return that of the first.
    ///
    /// With `closes`, the step after the last is the sequence's last. Its posterior is then worked out and sent too, and
    /// the result is the log-likelihood.
    pub fn smooth(
        &mut self,
        spare: &mut Spare<'_>,
        vector: &mut [f64],
        steps: Range<usize>,
        (posterior, mut closes): (&mut [f64], bool),
        sink: Sink<'_, f64>,
    ) -> Result<f64> {
        let mut room = spare.room(self.states(), self.sums_pitch(), steps.len())?;
        let mut reversal = Reversal::new(core::mem::take(&mut room.checkpoints), vector, steps);
        let mut log_likelihood = 0.0;
        while let Some(stretch) = self.previous_stretch(&mut reversal, vector, &mut room)? {
            let vector = vector.as_chunks_mut().0;
            if core::mem::take(&mut closes) {
                log_likelihood = self.close(vector)?;
                wide::normalize(vector, posterior);
                sink(self.sequence, self.last(), posterior);
            }
            match stretch.rung {
                Rung::Single => self.smooth_scaled(self.singles, &stretch, &mut room, posterior, sink)?,
                Rung::Double => self.smooth_scaled(self.doubles, &stretch, &mut room, posterior, sink)?,
                #[cfg(feature = "arrays")]
                Rung::Tilted => self.smooth_tilted(&stretch, &mut room, posterior, sink)?,
                Rung::Wide => self.smooth_wide(&stretch, vector, &mut room, posterior, sink)?,
            }
        }
        Ok(log_likelihood)
    }

    /// Fills the trellis for the last stretch that has not been visited.
    pub(super) fn previous_stretch(
        &mut self,
        reversal: &mut Reversal<'_>,
        vector: &mut [f64],
        room: &mut Room<'_>,
    ) -> Result<Option<Stretch>> {
        let mut last = None;
        reversal.next(vector, &mut |vector, steps| {
            Ok(last.insert(self.stretch(vector.as_chunks_mut().0, steps, &mut room.trellis)?).steps.end)
        })?;
        Ok(last)
    }

    fn smooth_scaled<F: Float>(
        &mut self,
        sums: Option<Sums<F>>,
        stretch: &Stretch,
        room: &mut Room<'_>,
        posterior: &mut [f64],
        sink: Sink<'_, f64>,
    ) -> Result<()> {
        let (sums, feed) = (sums.expect("the stretch ran on these kernels"), self.feed);
        let tables = &feed.engine.tables;
        let course = Course {
            kernel: sums.smooth,
            domain: Domain::Probabilities,
            matrix: tables.matrix(&tables.shape.solo[Direction::Backward as usize], feed.pool(Domain::Probabilities)),
            bounds: &|least_emission| feed.engine.bounds(least_emission),
            pitch: self.pitch(sums.is_compact),
            origin: stretch.steps.start,
            forward: Some((
                tables.matrix(&tables.shape.solo[Direction::Forward as usize], feed.pool(Domain::Probabilities)),
                sums.is_compact,
            )),
        };
        self.descend(&course, stretch.steps.clone(), room, posterior, sink)
    }

    #[cfg(feature = "arrays")]
    fn smooth_tilted(
        &mut self,
        stretch: &Stretch,
        room: &mut Room<'_>,
        posterior: &mut [f64],
        sink: Sink<'_, f64>,
    ) -> Result<()> {
        let engine = self.feed.engine;
        self.with_tilt(|solo, mut tilt| {
            tilt.apply(&engine, Direction::Backward, true);
            let course = Course {
                kernel: Sums::STORED.smooth,
                domain: Domain::Probabilities,
                matrix: tilt.matrix(&engine, Direction::Backward),
                forward: Some((tilt.matrix(&engine, Direction::Forward), false)),
                bounds: &|least_emission| super::tilt::Tilt::bounds(&engine, least_emission),
                pitch: solo.pitch(false),
                origin: stretch.steps.start,
            };
            solo.descend(&course, stretch.steps.clone(), room, posterior, sink)
        })
    }

    fn descend<F: Float>(
        &mut self,
        course: &Course<'_, F>,
        steps: Range<usize>,
        room: &mut Room<'_>,
        posterior: &mut [f64],
        sink: Sink<'_, f64>,
    ) -> Result<()> {
        let (states, pitch, chunk_len) = (self.states(), course.pitch, self.stepper.plan.steps);
        let (rows, factors) = room.trellis.as_floats::<F>();
        let vector = self.stepper.vector::<F>(pitch);
        vector.fill(F::ZERO);
        for ((entry, &share), &forward) in vector.iter_mut().zip(&*posterior).zip(&rows[steps.len() * pitch..]) {
            if forward > F::ZERO {
                *entry = F::from_f64(share / forward.into());
            }
        }
        for first in (0..steps.len()).step_by(chunk_len).rev() {
            let (start, len) = (steps.start + first, chunk_len.min(steps.len() - first));
            let rows = &mut rows[first * pitch..][..len * pitch];
            self.stepper.run(
                &self.feed,
                self.sequence,
                course,
                start..start + len,
                (rows, factors),
                &mut Total::default(),
            )?;
            if size_of::<F>() == 8 && pitch == states {
                sink(self.sequence, start, bytemuck::cast_slice(rows));
                continue;
            }
            let at_once = room.export.len() / states;
            for (batch, rows) in rows.chunks(at_once * pitch).enumerate() {
                let export = &mut room.export[..rows.len() / pitch * states];
                for (to, row) in export.chunks_exact_mut(states).zip(rows.chunks_exact(pitch)) {
                    to.iter_mut().zip(row).for_each(|(to, &share)| *to = share.into());
                }
                sink(self.sequence, start + batch * at_once, export);
            }
        }
        posterior.iter_mut().zip(&*rows).for_each(|(to, &share)| *to = share.into());
        Ok(())
    }

    fn smooth_wide(
        &mut self,
        stretch: &Stretch,
        backward: &mut [Packed],
        room: &mut Room<'_>,
        posterior: &mut [f64],
        sink: Sink<'_, f64>,
    ) -> Result<()> {
        let states = self.states();
        let (rows, after) = room.trellis.rows.as_chunks_mut().0.split_at_mut(stretch.steps.len() * states);
        for ((entry, &share), &forward) in backward.iter_mut().zip(&*posterior).zip(&*after) {
            *entry = (Wide::new(share) / Wide::from(forward)).pack();
        }
        for (row, step) in rows.chunks_exact_mut(states).zip(stretch.steps.clone()).rev() {
            #[cfg(feature = "arrays")]
            if let Some(tally) = self.stepper.tally.as_deref_mut() {
                self.wide.copy_from_slice(row);
                self.feed.weigh(self.sequence, step, self.wide, self.stepper.row)?;
                tally.add_wide(self.feed.processor, &self.feed.engine.tables, self.wide, backward);
            }
            wide_step(
                self.feed.processor,
                &self.feed.engine.tables,
                Direction::Backward,
                backward,
                self.stepper.scratch,
            );
            backward
                .iter_mut()
                .zip(&*row)
                .filter(|(_, forward)| forward[0] == 0.0)
                .for_each(|(entry, &zero)| *entry = zero);
            self.weigh(step, backward)?;
            wide::multiply(row, backward.iter().map(|&entry| Wide::from(entry)));
            wide::normalize(row, posterior);
            sink(self.sequence, step, posterior);
        }
        Ok(())
    }
}
