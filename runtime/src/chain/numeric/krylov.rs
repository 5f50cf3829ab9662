//! Restarted GMRES for chains that elimination would fill in, with a bound on the error of every answer.
//!
//! A small residual proves nothing by itself. But `M⁻¹` has no negative entry, so the error is at most the residual
//! gathered over the time until leaving, and that time is solved for and verified first.

use super::elimination::dot;
use super::product::add_scaled;
use super::{Moves, total};
use crate::chain::{ErrorKind, Result};
use alloc::{vec, vec::Vec};

/// The greatest error that is accepted, relative to the size of the answer.
const TOLERANCE: f64 = 5e-9;
const RESTART: usize = 40;
const MAX_RESTARTS: usize = 100;

/// The matrix `diag(totals) - moves`.
struct Matrix<'a> {
    moves: &'a Moves,
    totals: &'a [f64],
}

/// `M⁻¹ b`, with an error that is small beside its greatest entry.
pub(super) fn solve_right(moves: &Moves, exits: &[f64], b: &[f64]) -> Result<Vec<f64>> {
    let totals = &totals(moves, exits);
    let matrix = Matrix { moves, totals };
    let (jumps, solution) = (matrix.upper_bound(totals)?, matrix.solve(b));
    let doubt = greatest(matrix.doubts(&solution, b).zip(totals).map(|(doubt, total)| doubt / total));
    accept(doubt * greatest(jumps), greatest(solution.iter().copied()))?;
    Ok(solution)
}

/// `b M⁻¹` for a `b` with no negative entry, with small errors in the total time and in the total that leaves.
pub(super) fn solve_left(moves: &Moves, exits: &[f64], b: &[f64]) -> Result<Vec<f64>> {
    let totals = &totals(moves, exits);
    let times = Matrix { moves, totals }.upper_bound(&vec![1.0; b.len()])?;
    let matrix = Matrix { moves: &moves.transposed(), totals };
    let solution: Vec<f64> = matrix.solve(b).into_iter().map(|time| time.max(0.0)).collect();
    let doubts: Vec<f64> = matrix.doubts(&solution, b).collect();
    accept(dot(&doubts, &times), total(solution.iter().copied()))?;
    accept(total(doubts), total(b.iter().copied()))?;
    Ok(solution)
}

fn totals(moves: &Moves, exits: &[f64]) -> Vec<f64> {
    exits.iter().enumerate().map(|(state, exit)| moves.exit(state) + exit).collect()
}

/// The greatest magnitude; infinite if any value is not a number.
fn greatest(values: impl IntoIterator<Item = f64>) -> f64 {
    values
        .into_iter()
        .fold(0.0, |greatest, value| if value.is_nan() { f64::INFINITY } else { value.abs().max(greatest) })
}

fn accept(error: f64, size: f64) -> Result<()> {
    let is_small = error.is_finite() && error <= TOLERANCE * size;
    if is_small { Ok(()) } else { Err(ErrorKind::NotConverged(greatest([error / size])).into()) }
}

/// Scales a vector to length 1, and returns its length.
fn normalize(vector: &mut [f64]) -> f64 {
    let length = libm::sqrt(dot(vector, vector));
    if length > 0.0 {
        vector.iter_mut().for_each(|value| *value /= length);
    }
    length
}

impl Matrix<'_> {
    fn residual(&self, x: &[f64], b: &[f64], state: usize) -> f64 {
        let entering = self.moves.row(state).map(|(target, weight)| weight * x[target]);
        total(entering.chain([b[state], -self.totals[state] * x[state]]))
    }

    /// The size of each residual, with an allowance for its rounding.
    fn doubts(&self, x: &[f64], b: &[f64]) -> impl Iterator<Item = f64> {
        (0..x.len()).map(|at| self.residual(x, b, at).abs() + 2.0 * f64::EPSILON * self.totals[at] * x[at].abs())
    }

    /// A vector that is nowhere below `M⁻¹ b`, for a positive `b`.
    fn upper_bound(&self, b: &[f64]) -> Result<Vec<f64>> {
        let solution = self.solve(b);
        let shortfall = greatest(self.doubts(&solution, b).zip(b).map(|(doubt, b)| doubt / b));
        if shortfall < 0.5 {
            Ok(solution.into_iter().map(|value| value / (1.0 - shortfall)).collect())
        } else {
            Err(ErrorKind::NotConverged(f64::INFINITY).into())
        }
    }

    /// One Gauss-Seidel sweep each way, from 0.
    fn precondition(&self, b: &[f64]) -> Vec<f64> {
        let mut x = vec![0.0; b.len()];
        for state in (0..b.len()).chain((0..b.len()).rev()) {
            x[state] = (b[state] + self.moves.weigh(state, &x)) / self.totals[state];
        }
        x
    }

    /// Improves a solution until that stops helping.
    fn solve(&self, b: &[f64]) -> Vec<f64> {
        let (mut x, mut before) = (vec![0.0; b.len()], f64::INFINITY);
        for _ in 0..MAX_RESTARTS {
            let mut residual = self.precondition(&Vec::from_iter((0..b.len()).map(|at| self.residual(&x, b, at))));
            let length = normalize(&mut residual);
            if !(length > f64::EPSILON * libm::sqrt(dot(&x, &x)) && length < 0.9 * before) {
                break;
            }
            before = length;
            add_scaled(&mut x, length, &self.correction(residual));
        }
        x
    }

    /// One cycle of GMRES, for a preconditioned residual of length 1.
    fn correction(&self, residual: Vec<f64>) -> Vec<f64> {
        let (states, mut basis) = (residual.len(), vec![residual]);
        // The least-squares problem, kept triangular by plane rotations.
        let (mut columns, mut rotations, mut aims) = (Vec::<Vec<f64>>::new(), Vec::new(), vec![1.0_f64]);
        for step in 0..RESTART {
            let newest = &basis[step];
            let product = (0..states).map(|at| self.totals[at] * newest[at] - self.moves.weigh(at, newest));
            let mut next = self.precondition(&Vec::from_iter(product));
            let project = |vector: &Vec<f64>| {
                let overlap = dot(vector, &next);
                add_scaled(&mut next, -overlap, vector);
                overlap
            };
            let mut column: Vec<f64> = basis.iter().map(project).collect();
            let length = normalize(&mut next);
            for (at, (cos, sin)) in rotations.iter().enumerate() {
                let (upper, lower) = (column[at], column[at + 1]);
                (column[at], column[at + 1]) = (cos * upper + sin * lower, cos * lower - sin * upper);
            }
            let radius = libm::hypot(column[step], length);
            let (cos, sin) = (column[step] / radius, length / radius);
            column[step] = radius;
            aims.push(-sin * aims[step]);
            aims[step] *= cos;
            rotations.push((cos, sin));
            columns.push(column);
            basis.push(next);
            if aims[step + 1].abs() < 1e-9 {
                break;
            }
        }
        let mut correction = vec![0.0; states];
        for (step, column) in columns.iter().enumerate().rev() {
            let share = aims[step] / column[step];
            add_scaled(&mut aims[..step], -share, column);
            add_scaled(&mut correction, share, &basis[step]);
        }
        correction
    }
}
