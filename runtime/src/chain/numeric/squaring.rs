//! Transition matrices over long times, by repeated squaring.
//!
//! Nothing is subtracted and every square's rows are scaled back to sum to 1, so a rare move keeps its digits beside
//! fast ones, and errors add up over the squarings where they would otherwise double.

use super::product::{add_product, add_scaled};
use super::{Horizon, Moves, Transient, rescale};
use crate::chain::{ErrorKind, Result};
use alloc::{vec, vec::Vec};

/// The most states for which a dense matrix is formed.
pub(super) const MAX_STATES: usize = 8192;

/// The mean number of jumps in the first interval is at most 2 to the minus this.
const HALVINGS: i32 = 3;

/// The most jumps that are counted in it. More have a probability below 10⁻²⁰.
const JUMPS: usize = 12;

/// The distribution after `time`, and its integral, through dense matrices. The work grows with `log(rate × time)`.
///
/// # Errors
/// If the time is negative or not finite, or there are more than 8,192 states.
pub fn dense_transient(moves: &Moves, start: &[f64], time: f64) -> Result<Transient> {
    dense(moves, start, Horizon::time(time)?)
}

/// The distribution after `steps` steps, and the sum of those before it. A state stays with what its moves leave of 1.
///
/// # Errors
/// If there are more than 8,192 states.
pub fn dense_steps(moves: &Moves, start: &[f64], steps: u64) -> Result<Transient> {
    let stays: Vec<f64> = (0..moves.states()).map(|state| (1.0 - moves.exit(state)).max(0.0)).collect();
    dense(moves, start, Horizon::Steps(steps, &stays))
}

pub(super) fn dense(moves: &Moves, start: &[f64], horizon: Horizon<'_>) -> Result<Transient> {
    let (distribution, mut occupancy) = advance(moves, Some(start), horizon)?;
    rescale(&mut occupancy, horizon.length() * super::total(start.iter().copied()));
    Ok(Transient { distribution, occupancy })
}

/// The matrix of transition probabilities over the horizon, row by row.
#[cfg(feature = "arrays")]
pub(crate) fn transition_matrix(moves: &Moves, horizon: Horizon<'_>) -> Result<Vec<f64>> {
    Ok(advance(moves, None, horizon)?.0)
}

/// About how many products of whole matrices the horizon takes.
pub(super) fn products(moves: &Moves, horizon: Horizon<'_>) -> f64 {
    match horizon {
        Horizon::Steps(steps, _) => f64::from(steps.max(1).ilog2() + 1),
        Horizon::Time(time) => f64::from(squarings(moves.greatest_exit(), time)) + JUMPS as f64,
    }
}

fn squarings(rate: f64, time: f64) -> i32 {
    (libm::ceil(libm::log2(rate) + libm::log2(time)) as i32).saturating_add(HALVINGS).max(0)
}

/// Carries `start`, or else every row of the identity, over the horizon. With `start`, it also gives a multiple of
/// the occupancy.
fn advance(moves: &Moves, start: Option<&[f64]>, horizon: Horizon<'_>) -> Result<(Vec<f64>, Vec<f64>)> {
    let states = moves.states();
    if states > MAX_STATES {
        return Err(ErrorKind::TooLarge.into());
    }
    let (jump, rate) = (Square::of_one_jump(moves, horizon), horizon.rate(moves));
    let mut rows = start.map_or_else(|| Square::identity(states).values, <[f64]>::to_vec);
    // The occupancy over the time that `power` spans. Powers commute, so one vector is enough to double it.
    let mut span = start.unwrap_or_default().to_vec();
    match horizon {
        Horizon::Steps(mut steps, _) => {
            let (mut power, mut occupancy) = (jump, vec![0.0; span.len()]);
            while steps > 0 {
                if steps % 2 == 1 {
                    (rows, occupancy) = (power.after(&rows), power.after(&occupancy));
                    add_scaled(&mut occupancy, 1.0, &span);
                }
                steps /= 2;
                if steps > 0 {
                    power.double(&mut span, 1.0);
                }
            }
            Ok((rows, occupancy))
        }
        Horizon::Time(time) => {
            let squarings = squarings(rate, time);
            let (fraction, exponent) = libm::frexp(rate);
            let mean = fraction * libm::scalbn(time, exponent - squarings);
            let mut power = jump.exponential(mean, &mut span);
            (0..squarings).for_each(|_| power.double(&mut span, 0.5));
            Ok((power.after(&rows), span))
        }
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

    fn of_one_jump(moves: &Moves, horizon: Horizon<'_>) -> Square {
        let (mut jump, rate) = (Square::identity(moves.states()), horizon.rate(moves));
        for (state, row) in jump.rows().enumerate() {
            row[state] = horizon.stay(moves, state, rate);
            moves.row(state).for_each(|(target, weight)| row[target] = weight / rate);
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
    fn exponential(&self, mean: f64, span: &mut Vec<f64>) -> Square {
        // Both are series in the jump matrix, summed by Horner's rule from the most jumps down.
        let (mut power, start) = (Square::identity(self.states), span.clone());
        let mut tail = 1.0;
        for jumps in (1..=JUMPS).rev() {
            power.values = self.after(&power.values);
            power.values.iter_mut().for_each(|value| *value *= mean / jumps as f64);
            power.values.iter_mut().step_by(self.states + 1).for_each(|value| *value += 1.0);
            let ratio = mean / (jumps + 1) as f64;
            tail = 1.0 + ratio * tail;
            *span = self.after(span);
            span.iter_mut().zip(&start).for_each(|(value, start)| *value = *value * ratio + tail * start);
        }
        power.rows().for_each(|row| rescale(row, 1.0));
        power
    }
}
