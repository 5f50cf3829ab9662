//! Restarted GMRES for chains that elimination would fill in, with a bound on the error of every answer.
//!
//! A small residual proves nothing by itself. But `M⁻¹` has no negative entry, so the error is at most the residual
//! gathered over the time until leaving, and that time is solved for and verified first.

use super::vectors::{add, dot, scale, update};
use super::{Moves, total};
use crate::chain::{ErrorKind, Result};
use crate::number::Total;
use alloc::{vec, vec::Vec};

/// The error that is aimed for, and the greatest that is accepted, relative to the size of the answer.
const GOAL: f64 = 1e-11;
const TOLERANCE: f64 = 1e-9;

const RESTART: usize = 40;
const MAX_RESTARTS: usize = 100;

/// The matrix `diag(totals + leftovers) - moves`.
#[derive(Clone, Copy)]
struct Matrix<'a> {
    moves: &'a Moves,
    totals: &'a [f64],
    /// What rounding took from the totals. In a stiff chain, it is not small beside the rare moves.
    leftovers: &'a [f64],
}

/// `M⁻¹ b`, and a bound on each entry's error, which is small beside the greatest.
pub(super) fn solve_right(moves: &Moves, exits: &[f64], b: &[f64]) -> Result<(Vec<f64>, f64)> {
    let (totals, leftovers) = &diagonal(moves, exits);
    let matrix = Matrix { moves, totals, leftovers };
    let jumps = greatest(matrix.upper_bound(totals)?);
    let judge =
        |x: &[f64], doubts: &[f64]| relative(jumps * greatest_ratio(doubts, totals), greatest(x.iter().copied()));
    let (solution, error) = accept(matrix.solve(b, GOAL, &judge))?;
    let size = greatest(solution.iter().copied());
    Ok((solution, error * size))
}

/// `b M⁻¹` for a `b` with no negative entry, and a bound on its error. That is small beside the total time, and so is
/// the error in the total that leaves.
pub(super) fn solve_left(moves: &Moves, exits: &[f64], b: &[f64]) -> Result<(Vec<f64>, f64)> {
    let (totals, leftovers) = &diagonal(moves, exits);
    let matrix = Matrix { moves, totals, leftovers };
    let times = matrix.upper_bound(&vec![1.0; b.len()])?;
    let sum = |values: &[f64]| total(values.iter().copied());
    let (solution, error) = accept(Matrix { moves: &moves.transposed(), ..matrix }.solve(b, GOAL, &|x, doubts| {
        greatest([relative(dot(doubts, &times), sum(x)), relative(sum(doubts), sum(b))])
    }))?;
    Ok((solution.iter().map(|time| time.max(0.0)).collect(), error * sum(&solution)))
}

fn diagonal(moves: &Moves, exits: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let split = |(state, &exit): (usize, &f64)| {
        let rounded = moves.exit(state) + exit;
        (rounded, total(moves.weights(state).iter().copied().chain([exit, -rounded])))
    };
    exits.iter().enumerate().map(split).unzip()
}

/// The greatest magnitude; infinite if any value is not a number.
fn greatest(values: impl IntoIterator<Item = f64>) -> f64 {
    values
        .into_iter()
        .fold(0.0, |greatest, value| if value.is_nan() { f64::INFINITY } else { value.abs().max(greatest) })
}

fn greatest_ratio(values: &[f64], scales: &[f64]) -> f64 {
    greatest(values.iter().zip(scales).map(|(value, scale)| value / scale))
}

fn relative(error: f64, size: f64) -> f64 {
    if error == 0.0 { 0.0 } else { greatest([error / size]) }
}

fn accept((solution, error): (Vec<f64>, f64)) -> Result<(Vec<f64>, f64)> {
    if error <= TOLERANCE { Ok((solution, error)) } else { Err(ErrorKind::NotConverged(error).into()) }
}

/// Scales a vector to length 1, and returns its length.
fn normalize(vector: &mut [f64]) -> f64 {
    let length = libm::sqrt(dot(vector, vector));
    if length > 0.0 {
        scale(vector, 1.0 / length);
    }
    length
}

impl Matrix<'_> {
    /// `b - M (x + fine)` in one state, with twice the usual precision.
    fn residual(&self, b: &[f64], x: &[f64], fine: &[f64], state: usize) -> f64 {
        let mut sum = Total::from(b[state]);
        let mut add = |(at, weight): (usize, f64)| {
            let product = weight * x[at];
            sum += product;
            sum += libm::fma(weight, x[at], -product) + weight * fine[at];
        };
        self.moves.row(state).for_each(&mut add);
        add((state, -self.totals[state]));
        add((state, -self.leftovers[state]));
        sum.value()
    }

    /// A vector that is nowhere below `M⁻¹ b`, for a positive `b`.
    fn upper_bound(&self, b: &[f64]) -> Result<Vec<f64>> {
        match self.solve(b, 0.5, &|_, doubts| greatest_ratio(doubts, b)) {
            (solution, ..=0.5) => Ok(solution.into_iter().map(|value| 2.0 * value).collect()),
            _ => Err(ErrorKind::NotConverged(f64::INFINITY).into()),
        }
    }

    /// Gauss-Seidel from 0.
    fn precondition(&self, b: &[f64]) -> Vec<f64> {
        let mut x = vec![0.0; b.len()];
        self.sweep(&mut x, b);
        x
    }

    /// One sweep each way.
    fn sweep(&self, x: &mut [f64], b: &[f64]) {
        let states = self.totals.len();
        // The way back need not redo the state at which it turns.
        for turn in 1..2 * states {
            let state = if turn <= states { turn - 1 } else { 2 * states - 1 - turn };
            x[state] = (b.get(state).unwrap_or(&0.0) + self.moves.weigh(state, x)) * (1.0 / self.totals[state]);
        }
    }

    /// Improves a solution until its error is down to `goal`, or that stops helping. Returns it with its error, which
    /// `judge` works out from the solution and the sizes of the residuals.
    fn solve(&self, b: &[f64], goal: f64, judge: &dyn Fn(&[f64], &[f64]) -> f64) -> (Vec<f64>, f64) {
        // The solution is kept as a sum of two, since rounding it alone would leave too large a residual.
        let (mut x, mut fine) = (vec![0.0; b.len()], vec![0.0; b.len()]);
        let (mut before, mut restarts) = (f64::INFINITY, 0);
        loop {
            let residual = if restarts == 0 {
                b.to_vec()
            } else {
                Vec::from_iter((0..b.len()).map(|state| self.residual(b, &x, &fine, state)))
            };
            let doubt = |at: usize| residual[at].abs() + 1e-29 * self.totals[at] * x[at].abs();
            let error = judge(&x, &Vec::from_iter((0..b.len()).map(doubt)));
            let mut direction = self.precondition(&residual);
            let length = normalize(&mut direction);
            // The first cycle may trade the residual for the size of the solution, which is huge in a stiff chain.
            let is_helping = length > 0.0 && (restarts < 2 || length < 0.9 * before) && restarts < MAX_RESTARTS;
            if error <= goal || !is_helping {
                return (x, error);
            }
            // Until there is a solution, its error says nothing of how far there is to go.
            let reduction = if error.is_finite() { (goal / error / 1e3).clamp(1e-12, 1e-2) } else { 1e-12 };
            (before, restarts) = (length, restarts + 1);
            for ((x, fine), change) in x.iter_mut().zip(&mut fine).zip(self.correction(direction, reduction)) {
                let terms = [*x, *fine, length * change];
                *x = total(terms);
                *fine = total(terms.into_iter().chain([-*x]));
            }
        }
    }

    /// One cycle of GMRES, to take a preconditioned residual of length 1 down to `reduction`.
    fn correction(&self, residual: Vec<f64>, reduction: f64) -> Vec<f64> {
        let (states, mut basis) = (residual.len(), vec![residual]);
        // The least-squares problem, kept triangular by plane rotations.
        let (mut columns, mut rotations, mut aims) = (Vec::<Vec<f64>>::new(), Vec::new(), vec![1.0_f64]);
        for step in 0..RESTART {
            let newest = &basis[step];
            // The preconditioned product is what the sweeps take away when nothing comes in.
            let mut next = newest.clone();
            self.sweep(&mut next, &[]);
            update(&mut next, newest, |swept, before| before - swept);
            let project = |vector: &Vec<f64>| {
                let overlap = dot(vector, &next);
                add(&mut next, -overlap, vector);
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
            if aims[step + 1].abs() < reduction {
                break;
            }
        }
        let mut correction = vec![0.0; states];
        for (step, column) in columns.iter().enumerate().rev() {
            let share = aims[step] / column[step];
            add(&mut aims[..step], -share, column);
            add(&mut correction, share, &basis[step]);
        }
        correction
    }
}
