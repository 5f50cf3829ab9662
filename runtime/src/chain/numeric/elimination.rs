//! Sparse elimination without subtraction, and the solves that it allows.

use super::plan::{Front, Plan};
use super::product::add_scaled;
use super::{Moves, front};
use crate::chain::{ErrorKind, Result};
use crate::number::wide::{self, Wide};
use alloc::{vec, vec::Vec};
use core::ops::{Add, Div, Mul};

/// A pivot is a probability of escape. Below this, underflow may have cost it digits.
const LEAST_PIVOT: f64 = 1e-292;

/// The most that underflow can have taken from an entry of the factors.
const UNDERFLOW: f64 = 1e-310;

/// The multiply-adds that eliminating these moves takes, or `None` if that is more than `limit` or would not fit.
#[must_use]
pub fn elimination_cost(moves: &Moves, limit: f64) -> Option<f64> {
    Plan::new(moves, None, limit).map(|plan| plan.cost)
}

/// The factors of `M = diag(row sums + exits) - moves`, by GTH elimination.
///
/// Where a right-hand side has one sign, every entry of the solution has a small relative error.
#[derive(Clone, Debug)]
pub struct Elimination {
    factors: Vec<Factor>,
    /// The diagonal of `M`. The factors are of the rows divided by it, so that the unit of time does not matter.
    totals: Vec<f64>,
}

#[derive(Clone, Debug)]
struct Factor {
    front: Front,
    /// The whole rows of the pivots, and then the pivots' columns of the other rows.
    values: Vec<f64>,
}

impl Factor {
    /// For the front's state at this place, the weights with which it enters the pivots before it.
    fn entering(&self, place: usize) -> &[f64] {
        let (pivots, pitch) = (self.front.pivots, self.front.states.len() + 1);
        let before = place.min(pivots);
        &self.values[before * pitch + (place - before) * pivots..][..before]
    }

    /// For the pivot at this place, its value and the probabilities of going on to the later states.
    fn leaving(&self, place: usize) -> (f64, &[f64]) {
        let size = self.front.states.len();
        let row = &self.values[place * (size + 1)..][..size];
        (row[place], &row[place + 1..])
    }

    /// Runs `work` on the entries of `vector` that belong to this front.
    fn on<T: Copy>(&self, vector: &mut [T], local: &mut Vec<T>, work: impl FnOnce(&mut [T])) {
        local.clear();
        local.extend(self.front.states.iter().map(|&state| vector[state as usize]));
        work(local);
        self.front.states.iter().zip(local).for_each(|(&state, value)| vector[state as usize] = *value);
    }
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Elimination {
    /// Eliminates every state. `exits` are the weights with which they leave the system, as each must be able to.
    ///
    /// # Errors
    /// If the factors would not fit in memory, or leaving is too unlikely for `f64`.
    pub fn new(moves: &Moves, exits: &[f64]) -> Result<Self> {
        Self::planned(moves, exits, Plan::new(moves, None, f64::INFINITY).ok_or(ErrorKind::TooLarge)?)
    }

    pub(super) fn planned(moves: &Moves, exits: &[f64], plan: Plan) -> Result<Self> {
        let elimination = Self::factor(moves, exits, plan);
        if elimination.trapped().is_some() { Err(ErrorKind::OutOfRange.into()) } else { Ok(elimination) }
    }

    fn factor(moves: &Moves, exits: &[f64], plan: Plan) -> Self {
        let totals: Vec<f64> = (0..moves.states()).map(|state| moves.exit(state) + exits[state]).collect();
        let reversed = (plan.fronts.len() > 1).then(|| moves.transposed());
        // A state's place in the current front; none once it is eliminated.
        let mut places = vec![usize::MAX; moves.states()];
        let (mut factors, mut remainders) = (Vec::<Factor>::new(), Vec::<Vec<f64>>::new());
        let mut columns = Vec::new();
        for front in plan.fronts {
            let (size, pivots, pitch) = (front.states.len(), front.pivots, front.states.len() + 1);
            front.states.iter().enumerate().for_each(|(place, &state)| places[state as usize] = place);
            let mut values = vec![0.0; size * pitch];
            for (place, state) in front.states[..pivots].iter().map(|&state| state as usize).enumerate() {
                let (row, total) = (&mut values[place * pitch..][..pitch], totals[state]);
                for (target, weight) in moves.row(state).filter(|&(target, _)| places[target] < size) {
                    row[places[target]] = weight;
                }
                row[size] = exits[state];
                if total > 0.0 {
                    row.iter_mut().for_each(|weight| *weight /= total);
                }
                for (source, weight) in reversed.iter().flat_map(|reversed| reversed.row(state)) {
                    if (pivots..size).contains(&places[source]) {
                        values[places[source] * pitch + place] = weight / totals[source];
                    }
                }
            }
            for &child in &front.children {
                let (remainder, child) = (core::mem::take(&mut remainders[child]), &factors[child].front);
                columns.clear();
                columns.extend(child.states[child.pivots..].iter().map(|&state| places[state as usize]).chain([size]));
                for (&place, terms) in columns.iter().zip(remainder.chunks_exact(columns.len())) {
                    let row = &mut values[place * pitch..][..pitch];
                    columns.iter().zip(terms).for_each(|(&column, term)| row[column] += term);
                }
            }
            front::eliminate(&mut values, size, pivots);
            let mut remainder = Vec::with_capacity((size - pivots) * (pitch - pivots));
            for (rank, start) in (pivots..size).map(|place| place * pitch).enumerate() {
                remainder.extend_from_slice(&values[start + pivots..start + pitch]);
                values.copy_within(start..start + pivots, pivots * (pitch + rank));
            }
            values.truncate(pivots * (pitch + size - pivots));
            values.shrink_to_fit();
            front.states[..pivots].iter().for_each(|&state| places[state as usize] = usize::MAX);
            remainders.push(remainder);
            factors.push(Factor { front, values });
        }
        Elimination { factors, totals }
    }

    /// Each state with its pivot, in the order of elimination.
    fn pivots(&self) -> impl Iterator<Item = (usize, f64)> {
        self.factors.iter().flat_map(|factor| {
            (0..factor.front.pivots).map(|place| (factor.front.states[place] as usize, factor.leaving(place).0))
        })
    }

    /// The first state that could not escape to later ones, or only with a probability too small to trust.
    fn trapped(&self) -> Option<usize> {
        self.pivots().find(|&(_, pivot)| pivot < LEAST_PIVOT).map(|(state, _)| state)
    }

    /// Replaces `b` by `M⁻¹ b`: from each state, the reward gathered until leaving, when `b` is the reward a unit of time.
    pub fn solve_right(&self, b: &mut [f64]) {
        let local = &mut Vec::new();
        b.iter_mut().zip(&self.totals).for_each(|(value, total)| *value /= total);
        for factor in &self.factors {
            factor.on(b, local, |values| {
                for place in 0..values.len() {
                    values[place] += dot(factor.entering(place), values);
                    if place < factor.front.pivots {
                        values[place] /= factor.leaving(place).0;
                    }
                }
            });
        }
        for factor in self.factors.iter().rev() {
            factor.on(b, local, |values| {
                for place in (0..factor.front.pivots).rev() {
                    values[place] += dot(factor.leaving(place).1, &values[place + 1..]);
                }
            });
        }
    }

    /// Replaces `b` by `b M⁻¹`: the time spent in each state until leaving, when `b` is the start.
    pub fn solve_left(&self, b: &mut [f64]) {
        let local = &mut Vec::new();
        for factor in &self.factors {
            factor.on(b, local, |values| {
                for place in 0..factor.front.pivots {
                    let mass = values[place];
                    add_scaled(&mut values[place + 1..], mass, factor.leaving(place).1);
                }
            });
        }
        self.substitute(b, None, |value| value, 0.0);
        b.iter_mut().zip(&self.totals).for_each(|(value, total)| *value /= total);
    }

    /// Turns what enters each state from outside into its number of visits, last state first.
    ///
    /// The visits of `anchor` are taken as given, and `slack` is added to every weight.
    fn substitute<T>(&self, visits: &mut [T], anchor: Option<usize>, number: impl Fn(f64) -> T, slack: f64)
    where
        T: Copy + Add<Output = T> + Mul<Output = T> + Div<Output = T>,
    {
        let local = &mut Vec::new();
        for factor in self.factors.iter().rev() {
            factor.on(visits, local, |values| {
                for place in (0..values.len()).rev() {
                    if place < factor.front.pivots && Some(factor.front.states[place] as usize) != anchor {
                        values[place] = values[place] / number(factor.leaving(place).0);
                    }
                    let visits = values[place];
                    for (value, &weight) in values.iter_mut().zip(factor.entering(place)) {
                        *value = *value + visits * number(weight + slack);
                    }
                }
            });
        }
    }

    /// The stationary distribution of an irreducible chain with two states or more.
    pub(super) fn stationary(moves: &Moves, mut plan: Plan) -> Result<Vec<f64>> {
        let (exits, mut tried) = (vec![0.0; moves.states()], Vec::new());
        loop {
            let last = plan.fronts.last().and_then(|front| front.states.last()).map(|&state| state as usize);
            let elimination = Self::factor(moves, &exits, plan);
            // Only the last state need not escape. One that cannot is vastly likelier than the rest, so it goes last.
            let trapped = elimination.trapped();
            match trapped {
                Some(state) if trapped == last => return elimination.balance(state),
                Some(state) if !tried.contains(&state) && tried.len() < 16 => tried.push(state),
                _ => return Err(ErrorKind::OutOfRange.into()),
            }
            plan = Plan::new(moves, trapped, f64::INFINITY).ok_or(ErrorKind::TooLarge)?;
        }
    }

    /// The shares of time, from the visits between two of the last state.
    fn balance(&self, last: usize) -> Result<Vec<f64>> {
        let mut shares = vec![0.0; self.totals.len()];
        let time = |(visits, &total): (Wide, &f64)| (visits / Wide::new(total)).pack();
        shares[last] = 1.0;
        self.substitute(&mut shares, Some(last), |value| value, 0.0);
        // Underflow is harmless if what enters each state is far above all that it can have taken.
        let floor = LEAST_PIVOT * shares.iter().sum::<f64>();
        if floor.is_finite() && self.pivots().all(|(state, pivot)| state == last || shares[state] * pivot > floor) {
            let times: Vec<_> = shares.iter().copied().map(Wide::new).zip(&self.totals).map(time).collect();
            wide::normalize(&times, &mut shares);
            return Ok(shares);
        }
        // Redo it with wide exponents, and once more with all that underflow may have taken, to see if that matters.
        let [least, most] = [0.0, UNDERFLOW].map(|slack| {
            let mut visits = vec![Wide::ZERO; self.totals.len()];
            visits[last] = Wide::ONE;
            self.substitute(&mut visits, Some(last), Wide::new, slack);
            Vec::from_iter(visits.into_iter().zip(&self.totals).map(time))
        });
        let doubt = (wide::sum(&most) / wide::normalize(&least, &mut shares)).ln();
        if doubt < 1e-9 { Ok(shares) } else { Err(ErrorKind::OutOfRange.into()) }
    }
}
