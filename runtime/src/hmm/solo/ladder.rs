//! Carries a vector of sums through a sequence without losing a state, at each point by the fastest arithmetic that can.
//!
//! Between stretches the vector is wide. A stretch runs on the first rung whose kernel stays within its bounds.

use super::{Course, Solo, Trellis};
use crate::error::Result;
use crate::hmm::feed::Domain;
use crate::hmm::kernel::{Sums, wide_step};
use crate::number::float::Float;
use crate::number::wide::{self, Packed, Wide};
use core::ops::Range;

/// The steps taken on the slowest rung before the others are tried again.
const WIDE_STEPS: usize = 16;

/// A kind of arithmetic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rung {
    /// `f32`, with one exponent for the whole vector.
    Single,
    /// `f64`, likewise.
    Double,
    /// `f64`, with an exponent for each state, fixed for the stretch and folded into the matrix.
    #[cfg(feature = "arrays")]
    Tilted,
    /// An exponent for each state at each step, without SIMD.
    Wide,
}

/// Steps taken on one rung. The trellis has a row for each, and one more for the vector after them.
#[derive(Clone, Debug)]
pub(crate) struct Stretch {
    pub rung: Rung,
    pub steps: Range<usize>,
    /// The exponent that the vector was in units of when the stretch began.
    #[cfg_attr(not(feature = "arrays"), expect(dead_code))]
    pub unit: f64,
}

impl Solo<'_> {
    /// Takes P(state, signals before it) over the steps.
    pub fn advance(&mut self, vector: &mut [Packed], mut steps: Range<usize>) -> Result<()> {
        while !steps.is_empty() {
            steps.start = self.stretch(vector, steps.clone(), &mut Trellis::default())?.steps.end;
        }
        Ok(())
    }

    /// Takes some of the steps, and at least one if there is one.
    pub fn stretch(
        &mut self,
        vector: &mut [Packed],
        steps: Range<usize>,
        trellis: &mut Trellis<'_>,
    ) -> Result<Stretch> {
        match self.quick_stretch(vector, steps.clone(), trellis)? {
            Some(stretch) => Ok(stretch),
            None => self.wide(vector, steps, trellis),
        }
    }

    /// The same, unless only the slowest rung could.
    pub(super) fn quick_stretch(
        &mut self,
        vector: &mut [Packed],
        steps: Range<usize>,
        trellis: &mut Trellis<'_>,
    ) -> Result<Option<Stretch>> {
        if steps.is_empty() {
            return Ok(None);
        }
        let mut stretch = self.scaled(Rung::Single, self.singles, vector, steps.clone(), trellis)?;
        if stretch.is_none() {
            stretch = self.scaled(Rung::Double, self.doubles, vector, steps.clone(), trellis)?;
        }
        #[cfg(feature = "arrays")]
        if stretch.is_none() {
            stretch = self.tilted(vector, steps, trellis)?;
        }
        Ok(stretch)
    }

    fn scaled<F: Float>(
        &mut self,
        rung: Rung,
        sums: Option<Sums<F>>,
        vector: &mut [Packed],
        steps: Range<usize>,
        trellis: &mut Trellis<'_>,
    ) -> Result<Option<Stretch>> {
        let Some(sums) = sums else { return Ok(None) };
        let (feed, pitch) = (self.feed, self.pitch(sums.is_compact));
        let Some(unit) = narrow::<F>(vector, self.stepper.vector(pitch)) else { return Ok(None) };
        let tables = &feed.engine.tables;
        let course = Course {
            kernel: sums.forward,
            domain: Domain::Probabilities,
            matrix: tables.matrix(&tables.shape.solo[self.direction as usize], feed.pool(Domain::Probabilities)),
            bounds: &|least_emission| feed.engine.bounds(least_emission),
            pitch,
            origin: steps.start,
            forward: None,
        };
        self.climb(rung, &course, (unit, &[]), vector, steps, trellis)
    }

    /// Runs a course from the stepper's vector, whose entries are in units of 2^(`unit` + `frame`).
    pub(super) fn climb<F: Float>(
        &mut self,
        rung: Rung,
        course: &Course<'_, F>,
        (unit, frame): (f64, &[f64]),
        vector: &mut [Packed],
        steps: Range<usize>,
        trellis: &mut Trellis<'_>,
    ) -> Result<Option<Stretch>> {
        let progress = self.stepper.run_forward(&self.feed, self.sequence, course, steps.clone(), trellis)?;
        if progress.steps == 0 {
            return Ok(None);
        }
        let result = self.stepper.vector::<F>(course.pitch);
        if let Some(row) = trellis.as_floats::<F>().0.get_mut(progress.steps * course.pitch..) {
            row[..course.pitch].copy_from_slice(result);
        }
        let exponent = unit + progress.shift.value();
        for (state, (entry, &value)) in vector.iter_mut().zip(&*result).enumerate() {
            *entry = Wide::scaled(value.into(), exponent + frame.get(state).unwrap_or(&0.0)).pack();
        }
        Ok(Some(Stretch { rung, steps: steps.start..steps.start + progress.steps, unit }))
    }

    fn wide(&mut self, vector: &mut [Packed], steps: Range<usize>, trellis: &mut Trellis<'_>) -> Result<Stretch> {
        let mut rows = trellis.rows.as_chunks_mut().0.chunks_exact_mut(vector.len());
        let len = steps.len().min(WIDE_STEPS).min(rows.len().wrapping_sub(1));
        let steps = steps.start..steps.start + len;
        let mut keep = |vector: &[Packed]| rows.next().map(|row| row.copy_from_slice(vector));
        for step in steps.clone() {
            keep(vector);
            self.weigh(step, vector)?;
            wide_step(self.feed.processor, &self.feed.engine.tables, self.direction, vector, self.stepper.scratch);
        }
        keep(vector);
        Ok(Stretch { rung: Rung::Wide, steps, unit: 0.0 })
    }
}

/// Writes the vector as plain floats in units of one power of two, and returns its exponent; or `None` if the entries
/// are too far apart to leave a kernel any room.
#[inline]
pub(crate) fn narrow<F: Float>(vector: &[Packed], floats: &mut [F]) -> Option<f64> {
    let unit = wide::greatest_exponent(vector) - f64::from(F::TOP);
    let least = F::power_of_two(F::FLOOR + (F::TOP - F::FLOOR) / 4);
    let mut fits = unit.is_finite();
    for (float, &entry) in floats.iter_mut().zip(vector) {
        let entry = Wide::from(entry);
        *float = F::from_f64(entry.in_units(unit));
        fits &= entry.is_zero() || *float >= least;
    }
    floats[vector.len()..].fill(F::ZERO);
    fits.then_some(unit)
}
