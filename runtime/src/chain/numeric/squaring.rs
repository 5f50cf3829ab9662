//! Transition matrices over long times, by repeated squaring.
//!
//! Nothing is subtracted and every square's rows are scaled back to sum to 1, so a rare move keeps its digits beside
//! fast ones, and errors add up over the squarings where they would otherwise double.

use super::product::add_product;
use super::vectors::add;
use super::{Evolution, Horizon, Moves, rescale};
use crate::chain::{ErrorKind, Result};
use alloc::{vec, vec::Vec};

/// The most states for which a dense matrix is formed.
pub(super) const MAX_STATES: usize = 8192;

/// The most jumps that are counted in the first interval, which has at most 1 on average. More have a probability
/// below 10⁻²⁰.
const JUMPS: usize = 20;

/// The series in the jump matrix is summed as one in this power of it, as Paterson and Stockmeyer do.
const STRIDE: usize = 4;

/// The answer at `time` from the distribution `start`, through dense matrices. The work grows with `log(rate × time)`.
///
/// # Errors
/// If there are more than 8,192 states.
pub fn squared(moves: &Moves, start: &[f64], time: f64, horizon: Horizon) -> Result<Vec<f64>> {
    if moves.states() > MAX_STATES {
        return Err(ErrorKind::TooLarge.into());
    }
    Ok(Evolution::new(moves, horizon, None).square(Some(start), time))
}

/// A bound on the rounding error, over a time with this mean number of jumps.
pub(crate) fn error(states: usize, jumps: f64) -> f64 {
    (states as f64 + 16.0) * (10.0 + libm::log2(1.0 + jumps).min(1024.0)) * f64::EPSILON
}

impl Evolution<'_> {
    fn squarings(&self, time: f64) -> i32 {
        (libm::ceil(libm::log2(self.rate) + libm::log2(time)) as i32).max(0)
    }

    /// In rough nanoseconds.
    pub(super) fn squaring_cost(&self, time: f64) -> f64 {
        let states = self.stays.len() as f64;
        let products = f64::from(self.squarings(time)) + if self.horizon.is_discrete { 2.0 } else { 9.0 };
        let each = 150.0 + states * states * (0.025 * states + 1.0);
        if self.stays.len() <= MAX_STATES { products * each } else { f64::INFINITY }
    }

    /// Carries `start`, or else every row of the identity, over a time.
    pub(super) fn square(&self, start: Option<&[f64]>, time: f64) -> Vec<f64> {
        let mut power = Square::of_one_jump(self);
        // The occupancy over the time that `power` spans. Powers commute, so one vector is enough to double it.
        let mut span = start.filter(|_| self.horizon.is_accumulated).unwrap_or_default().to_vec();
        let mut rows = start.map(<[f64]>::to_vec);
        if self.horizon.is_discrete {
            let (mut steps, mut occupancy) = (time as u64, vec![0.0; span.len()]);
            while steps > 0 {
                if steps % 2 == 1 {
                    rows = Some(rows.map_or_else(|| power.values.clone(), |rows| power.after(&rows)));
                    occupancy = power.after(&occupancy);
                    add(&mut occupancy, 1.0, &span);
                }
                steps /= 2;
                if steps > 0 {
                    power.double(&mut span, 1.0);
                }
            }
            span = occupancy;
        } else {
            let (squarings, (fraction, exponent)) = (self.squarings(time), libm::frexp(self.rate));
            power = power.exponential(fraction * libm::scalbn(time, exponent - squarings), &mut span);
            (0..squarings).for_each(|_| power.double(&mut span, 0.5));
            rows = Some(rows.map(|rows| power.after(&rows)).unwrap_or(power.values));
        }
        if self.horizon.is_accumulated {
            rescale(&mut span, time * super::vectors::sum(start.unwrap_or_default()));
            return span;
        }
        rows.unwrap_or_else(|| Square::identity(self.stays.len()).values)
    }
}

/// A stochastic matrix.
struct Square {
    states: usize,
    values: Vec<f64>,
    /// Whether it is its own square, to rounding, in every entry however small.
    is_settled: bool,
}

impl Square {
    fn identity(states: usize) -> Square {
        let mut values = vec![0.0; states * states];
        values.iter_mut().step_by(states + 1).for_each(|value| *value = 1.0);
        Square { states, values, is_settled: false }
    }

    fn of_one_jump(evolution: &Evolution<'_>) -> Square {
        let mut jump = Square::identity(evolution.stays.len());
        for (state, row) in jump.rows().enumerate() {
            row[state] = evolution.stays[state];
            evolution.moves.row(state).for_each(|(target, weight)| row[target] = weight / evolution.rate);
        }
        jump
    }

    fn rows(&mut self) -> impl Iterator<Item = &mut [f64]> {
        self.values.chunks_exact_mut(self.states.max(1))
    }

    /// These rows times the matrix.
    fn after(&self, rows: &[f64]) -> Vec<f64> {
        let (states, mut product) = (self.states, vec![0.0; rows.len()]);
        let shape = [rows.len() / states.max(1), states, states];
        add_product((&mut product, states), (rows, states), (&self.values, states), shape);
        product
    }

    /// Squares the matrix, and extends the occupancy `span` to match, times `scale`.
    fn double(&mut self, span: &mut [f64], scale: f64) {
        let second_half = self.after(span);
        span.iter_mut().zip(second_half).for_each(|(first, second)| *first = (*first + second) * scale);
        if !self.is_settled {
            let square = self.after(&self.values);
            let before = core::mem::replace(&mut self.values, square);
            self.rows().for_each(|row| rescale(row, 1.0));
            self.is_settled = self.values.iter().zip(before).all(|(now, before)| (now - before).abs() <= 1e-14 * now);
        }
    }

    /// The transitions over a time that holds `mean` jumps of this matrix. Turns a start into its mean over that time.
    fn exponential(self, mean: f64, span: &mut Vec<f64>) -> Square {
        // Both are series in the jump matrix, summed by Horner's rule from the most jumps down.
        let (start, mut tail) = (span.clone(), 1.0);
        for jumps in (1..=JUMPS).rev().filter(|_| !start.is_empty()) {
            let ratio = mean / (jumps + 1) as f64;
            tail = 1.0 + ratio * tail;
            *span = self.after(span);
            span.iter_mut().zip(&start).for_each(|(value, start)| *value = *value * ratio + tail * start);
        }
        let (states, mut powers, mut factors) = (self.states, vec![self], [1.0; JUMPS + 1]);
        (1..=JUMPS).for_each(|jumps| factors[jumps] = factors[jumps - 1] * mean / jumps as f64);
        while powers.len() < STRIDE {
            let values = powers[0].after(&powers[powers.len() - 1].values);
            powers.push(Square { states, values, is_settled: false });
        }
        let mut sum = Square { states, values: vec![0.0; states * states], is_settled: false };
        for first in (0..JUMPS).step_by(STRIDE).rev() {
            if first + STRIDE < JUMPS {
                sum.values = powers[STRIDE - 1].after(&sum.values);
            }
            (powers.iter().zip(&factors[first + 1..]))
                .for_each(|(it, &factor)| add(&mut sum.values, factor, &it.values));
        }
        sum.values.iter_mut().step_by(states + 1).for_each(|value| *value += 1.0);
        sum.rows().for_each(|row| rescale(row, 1.0));
        sum
    }
}
