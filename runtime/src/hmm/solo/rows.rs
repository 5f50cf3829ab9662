//! Hands out each step's forward or backward variables, whatever rung computed them.

use super::ladder::{Rung, Stretch};
use super::tilt::Tilt;
use super::{Solo, Spare, Trellis, assign_boundary};
use crate::error::Result;
use crate::hmm::computed::Columns;
use crate::hmm::feed::Feed;
use crate::hmm::kernel::wide_step;
use crate::hmm::routes::for_each_step_source;
use crate::hmm::workspace::Workspace;
use crate::model::tables::{Direction, Tables};
use crate::number::Total;
use crate::number::float::Sealed;
use crate::number::wide::{Packed, Wide};

/// A number for each state.
#[derive(Clone, Copy)]
pub(crate) enum Variables<'a> {
    /// In units of 2^exponent, and far from underflow.
    Scaled(&'a [f64], f64),
    /// Each in units of 2^its frame.
    Tilted(&'a [f64], &'a [f64]),
    Wide(&'a [Packed]),
}

impl Variables<'_> {
    /// A state's number, as a float and an exponent of 2.
    #[inline]
    pub fn scaled(self, state: usize) -> (f64, f64) {
        match self {
            Self::Scaled(values, unit) => (values[state], unit),
            Self::Tilted(values, frame) => (values[state], frame[state]),
            Self::Wide(values) => values[state].into(),
        }
    }

    #[inline]
    pub fn get(self, state: usize) -> Wide {
        let (float, exponent) = self.scaled(state);
        Wide::scaled(float, exponent)
    }

    /// Lists the states that lead to `target`, each weighed by its variable and the transition, and returns the sum.
    pub fn weigh_sources(self, tables: &Tables<'_>, target: usize, weights: &mut alloc::vec::Vec<(usize, f64)>) -> f64 {
        weights.clear();
        if let (Self::Scaled(values, _), true) = (self, tables.shape.is_plain()) {
            tables.for_each_source(tables.probabilities, target, |source, weight| {
                weights.push((source, weight * values[source]))
            });
        } else {
            let mut products = alloc::vec::Vec::new();
            for_each_step_source(tables, target, false, &mut |source, weight| {
                products.push((source, self.get(source) * weight))
            });
            let unit = products.iter().map(|product| product.1.exponent).fold(f64::NEG_INFINITY, f64::max);
            weights.extend(products.into_iter().map(|(source, product)| (source, product.in_units(unit))));
        }
        weights.iter().map(|entry| entry.1).sum()
    }
}

/// Receives a step's number, its variables, and the logarithm that was taken out of them all. They are never tilted.
pub(crate) type Visitor<'a> = &'a mut dyn FnMut(usize, Variables<'_>, f64) -> Result<()>;

/// Visits every step in order, with variables that leave out its own emission. Backward, the evidence is already reversed.
pub(crate) fn visit_rows(
    feed: Feed<'_>,
    direction: Direction,
    workspace: &mut Workspace<'_>,
    visit: Visitor<'_>,
) -> Result<()> {
    if feed.evidence.len(0) == 0 {
        return Ok(());
    }
    workspace.check_reversal(feed.engine.extent(), feed.evidence.len(0))?;
    let (mut solo, room, mut spare) = Solo::new(feed, 0, workspace)?;
    assign_boundary(&feed.engine.tables, direction, room.as_chunks_mut().0);
    solo.singles = None;
    if direction == Direction::Backward {
        solo.turn_back();
    }
    solo.visit_rows(&mut spare, room.as_chunks_mut().0, visit).map_err(|error| solo.explain(room, error))
}

impl Solo<'_> {
    fn visit_rows(&mut self, spare: &mut Spare<'_>, vector: &mut [Packed], visit: Visitor<'_>) -> Result<()> {
        // A stretch is one chunk, so that what was taken out of each of its steps is still staged.
        let (last, at_once, mut start) = (self.last(), self.stepper.plan.steps, 0);
        let mut room = spare.room(self.states(), self.pitch(false), last.min(at_once))?;
        loop {
            let (taken, steps) = (self.stepper.taken, start..last.min(start + at_once));
            let Some(stretch) = self.quick_stretch(vector, steps, &mut room.trellis)? else {
                visit(start, Variables::Wide(vector), taken.value())?;
                self.weigh(start, vector)?;
                if start == last {
                    return Ok(());
                }
                wide_step(self.feed.processor, &self.feed.engine.tables, self.direction, vector, self.stepper.scratch);
                start += 1;
                continue;
            };
            match stretch.rung {
                Rung::Tilted => {
                    self.with_tilt(|solo, tilt| solo.visit_stretch(&stretch, (&room.trellis, tilt.frame), taken, visit))
                }
                _ => self.visit_stretch(&stretch, (&room.trellis, &[]), taken, visit),
            }?;
            start = stretch.steps.end;
        }
    }

    fn visit_stretch(
        &mut self,
        stretch: &Stretch,
        (trellis, frame): (&Trellis<'_>, &[f64]),
        mut taken: Total,
        visit: Visitor<'_>,
    ) -> Result<()> {
        let (engine, mut unit) = (self.feed.engine, stretch.unit);
        let pitch = self.pitch(frame.is_empty() && self.doubles.is_some_and(|sums| sums.is_compact));
        let interval = if frame.is_empty() { engine.bounds::<f64>(1.0) } else { Tilt::bounds(&engine, 1.0) }.interval;
        let greatest = match engine.is_computed() {
            true => &*Columns::new(&engine, self.stepper.plan.steps, self.stepper.row).greatest,
            false => &[],
        };
        for (place, step) in stretch.steps.clone().enumerate() {
            let row = &trellis.rows[place * pitch..][..engine.states()];
            if place & (interval - 1) == 0 {
                unit -= f64::from(trellis.factors[place / interval].exponent());
            }
            for ((wide, &entry), frame) in self.wide.iter_mut().zip(row).zip(frame) {
                *wide = Wide::scaled(entry, unit + frame).pack();
            }
            visit(
                step,
                if frame.is_empty() { Variables::Scaled(row, unit) } else { Variables::Wide(self.wide) },
                taken.value(),
            )?;
            greatest.get(place).into_iter().for_each(|&greatest| taken += greatest);
        }
        Ok(())
    }
}
