//! Hands out each step's forward or backward variables, whatever rung computed them.

use super::ladder::{Rung, Stretch};
use super::tilt::Tilt;
use super::{Solo, Spare, Trellis};
use crate::error::Result;
use crate::hmm::routes::for_each_step_source;
use crate::model::tables::{Direction, Tables};
use crate::number::Total;
use crate::number::elementary::ln_scaled;
use crate::number::float::{Float, Sealed};
use crate::number::wide::{Packed, Wide};

/// The steps in a stretch, where none has to be visited twice.
const AT_ONCE: usize = 256;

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
    #[inline]
    fn get(self, state: usize) -> Wide {
        match self {
            Self::Scaled(values, unit) => Wide::scaled(values[state], unit),
            Self::Tilted(values, frame) => Wide::scaled(values[state], frame[state]),
            Self::Wide(values) => values[state].into(),
        }
    }

    pub fn write_logs(self, offset: f64, logs: &mut [f64]) {
        match self {
            Self::Scaled(values, unit) => {
                logs.iter_mut().zip(values).for_each(|(log, &value)| *log = ln_scaled(value, unit) + offset)
            }
            _ => logs.iter_mut().enumerate().for_each(|(state, log)| *log = self.get(state).ln() + offset),
        }
    }

    /// Writes each over their sum.
    pub fn write_shares(self, shares: &mut [f64]) {
        match self {
            Self::Scaled(values, _) => shares.copy_from_slice(values),
            _ => {
                let unit = (0..shares.len()).map(|state| self.get(state).exponent).fold(f64::NEG_INFINITY, f64::max);
                shares.iter_mut().enumerate().for_each(|(state, share)| *share = self.get(state).in_units(unit));
            }
        }
        let sum: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= sum);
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

/// Receives a step's number, its variables, and the logarithm that supplied likelihoods add to all of them.
pub(crate) type Visitor<'a> = &'a mut dyn FnMut(usize, Variables<'_>, f64);

impl Solo<'_> {
    /// Visits every step in order. Forward, its variables include its own emission; backward, they do not.
    pub fn visit_rows(&mut self, spare: &mut Spare<'_>, vector: &mut [Packed], visit: Visitor<'_>) -> Result<()> {
        let mut room = spare.room(self.states(), self.sums_pitch(), self.last().min(AT_ONCE))?;
        let (mut start, mut supplied) = (0, Total::ZERO);
        let includes_emission = self.direction == Direction::Forward;
        let mut visit = |step, variables: Variables<'_>, taken: f64| {
            let before = supplied.value();
            supplied += taken;
            visit(step, variables, if includes_emission { supplied.value() } else { before });
        };
        while start < self.last() {
            let stretch = self.stretch(vector, start..self.last(), &mut room.trellis)?;
            self.visit_stretch(&stretch, &mut room.trellis, &mut visit)?;
            start = stretch.steps.end;
        }
        let taken = if includes_emission { self.weigh(start, vector)? } else { 0.0 };
        visit(start, Variables::Wide(vector), taken);
        Ok(())
    }

    fn visit_stretch(&mut self, stretch: &Stretch, trellis: &mut Trellis<'_>, visit: Visitor<'_>) -> Result<()> {
        let engine = self.feed.engine;
        let is_compact = self.doubles.is_some_and(|sums| sums.is_compact);
        match stretch.rung {
            Rung::Single => {
                let layout = (self.sums_pitch(), engine.bounds::<f32>(1.0).interval, &[][..]);
                self.visit_scaled::<f32>(stretch, layout, trellis, visit)
            }
            Rung::Double => {
                let layout = (self.pitch(is_compact), engine.bounds::<f64>(1.0).interval, &[][..]);
                self.visit_scaled::<f64>(stretch, layout, trellis, visit)
            }
            Rung::Tilted => self.with_tilt(|solo, tilt| {
                let layout = (solo.pitch(false), Tilt::bounds(&engine, 1.0).interval, &*tilt.frame);
                solo.visit_scaled::<f64>(stretch, layout, trellis, visit)
            }),
            Rung::Wide => (0..stretch.steps.len()).try_for_each(|place| {
                self.wide.copy_from_slice(&trellis.rows.as_chunks().0[place * engine.states()..][..engine.states()]);
                self.visit_wide(stretch.steps.start + place, visit)
            }),
        }
    }

    fn visit_scaled<F: Float>(
        &mut self,
        stretch: &Stretch,
        (pitch, interval, frame): (usize, usize, &[f64]),
        trellis: &mut Trellis<'_>,
        visit: Visitor<'_>,
    ) -> Result<()> {
        let (engine, (rows, factors)) = (self.feed.engine, trellis.as_floats::<F>());
        let (tables, states) = (&engine.tables, engine.states());
        let stays_scaled = frame.is_empty()
            && !engine.is_computed()
            && !engine.is_labelled
            && engine.bounds::<f64>(tables.shape.least_emission).excused == f64::ZERO;
        let mut unit = stretch.unit;
        for place in 0..stretch.steps.len() {
            let (step, row) = (stretch.steps.start + place, &rows[place * pitch..][..states]);
            if place & (interval - 1) == 0 {
                unit -= f64::from(factors[place / interval].exponent());
            }
            if stays_scaled {
                let values = &mut self.stepper.row[..states];
                let code = if self.direction == Direction::Forward {
                    self.feed.code(self.sequence, step)?
                } else {
                    tables.shape.signals
                };
                tables.emission_row(tables.probabilities, code, 1.0, values);
                values.iter_mut().zip(row).for_each(|(value, &entry)| *value *= entry.into());
                visit(step, Variables::Scaled(values, unit), 0.0);
            } else {
                for (state, (wide, &entry)) in self.wide.iter_mut().zip(row).enumerate() {
                    *wide = Wide::scaled(entry.into(), unit + frame.get(state).unwrap_or(&0.0)).pack();
                }
                self.visit_wide(step, visit)?;
            }
        }
        Ok(())
    }

    /// Visits the step whose row is in the spare wide vector.
    fn visit_wide(&mut self, step: usize, visit: Visitor<'_>) -> Result<()> {
        if self.direction == Direction::Forward {
            let taken = self.feed.weigh(self.sequence, step, self.wide, self.stepper.row)?;
            visit(step, Variables::Wide(self.wide), taken.total());
            return Ok(());
        }
        // Only what the step would take out is wanted, so it weighs a copy.
        let copy = &mut self.stepper.scratch.as_chunks_mut().0[..self.wide.len()];
        copy.copy_from_slice(self.wide);
        let taken = if self.feed.engine.is_computed() {
            self.feed.weigh(self.sequence, step, copy, self.stepper.row)?.total()
        } else {
            0.0
        };
        visit(step, Variables::Wide(self.wide), taken);
        Ok(())
    }
}
