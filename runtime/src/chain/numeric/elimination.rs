//! Sparse elimination without subtraction, and the solves that it allows.

use super::cells::LANES;
use super::plan::{Front, Plan};
use super::system::Side;
use super::vectors::{self, add, dot};
use super::wide::WideElimination;
use super::{Moves, front};
use crate::chain::{ErrorKind, Result};
use crate::number::wide::{self, Packed, Wide};
use alloc::{vec, vec::Vec};

/// A pivot is a probability of escape. Below this, underflow may have cost it digits.
const LEAST_PIVOT: f64 = 1e-292;

/// The most that underflow can have taken from an entry of the factors.
const UNDERFLOW: f64 = 1e-310;

/// Numbers above this can be multiplied without coming near underflow.
const SAFE: f64 = 1e-140;

/// The most multiply-adds that are redone with wide exponents: about a minute's worth.
const MAX_WIDE: f64 = 2e10;

/// The multiply-adds that eliminating these moves takes, or `None` if that is more than `limit` or would not fit.
#[must_use]
pub fn elimination_cost(moves: &Moves, limit: f64) -> Option<f64> {
    Plan::new(moves, None, limit).map(|plan| plan.cost)
}

/// The factors of `M = diag(row sums + exits) - moves`, by GTH elimination.
///
/// Where a right-hand side has one sign, every entry of the solution has a small relative error.
pub(super) struct Elimination {
    factors: Vec<Factor>,
    /// The diagonal of `M`. The factors are of the rows divided by it, so that the unit of time does not matter.
    totals: Vec<f64>,
    /// The multiply-adds that they took.
    cost: f64,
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

    /// Turns what enters each pivot from outside into its number of visits. Those of `anchor` are taken as given.
    fn substitute(&self, values: &mut [f64], anchor: Option<usize>) {
        for place in (0..values.len()).rev() {
            if place < self.front.pivots && Some(self.front.states[place] as usize) != anchor {
                values[place] /= self.leaving(place).0;
            }
            let visits = values[place];
            add(&mut values[..place], visits, self.entering(place));
        }
    }

    /// Runs `work` on the entries of `vector` that belong to this front.
    fn on(&self, vector: &mut [f64], local: &mut Vec<f64>, work: &dyn Fn(&mut [f64])) {
        local.clear();
        local.extend(self.front.states.iter().map(|&state| vector[state as usize]));
        work(local);
        self.front.states.iter().zip(local).for_each(|(&state, value)| vector[state as usize] = *value);
    }
}

impl Elimination {
    /// `b M⁻¹` or `M⁻¹ b`. `exits` are the weights with which the states leave the system, as each must be able to.
    pub fn solve(moves: &Moves, exits: &[f64], plan: Plan, side: Side, b: &[f64]) -> Result<Vec<f64>> {
        let (elimination, mut solution) = (Self::factor(moves, exits, plan), b.to_vec());
        elimination.apply(side, &mut solution);
        if elimination.trapped().is_none() && elimination.is_unharmed(side, &solution) {
            return Ok(solution);
        }
        WideElimination::new(moves, exits, &elimination.order()?).solve(side, b)
    }

    fn apply(&self, side: Side, b: &mut [f64]) {
        match side {
            Side::Left => self.solve_left(b),
            Side::Right => self.solve_right(b),
        }
    }

    /// Whether a solution is finite, and far above all that underflow can have taken from it.
    fn is_unharmed(&self, side: Side, solution: &[f64]) -> bool {
        let tiny = |value: f64, _| if value > 0.0 && value < SAFE { 1.0 } else { 0.0 };
        if solution
            .iter()
            .zip(&self.totals)
            .all(|(value, &total)| (SAFE..1.0 / SAFE).contains(&value.abs()) && total > SAFE)
            && self.factors.iter().all(|it| vectors::total_over(&it.values, &it.values, tiny) == 0.0)
        {
            return true;
        }
        // Each jump can have lost a little, which the solve then magnifies as it does anything else.
        let (mut losses, mut size) = (self.totals.clone(), solution.iter().fold(1.0, |size, it| it.abs().max(size)));
        if let Side::Left = side {
            losses.fill(1.0);
            size = dot(solution, &self.totals).max(1.0);
        }
        self.apply(side, &mut losses);
        let is_slight =
            |(value, loss): (&f64, f64)| value.is_finite() && 1e-20 * loss * size <= 1e290 * value.abs() + 1.0;
        solution.iter().zip(losses).all(|it| (it.1 * size).is_finite() && is_slight(it))
    }

    /// The states in the order of their elimination, if there is time to redo it with wide exponents.
    fn order(&self) -> Result<Vec<u32>> {
        let order = (self.cost <= MAX_WIDE).then(|| self.pivots().map(|(state, _)| state as u32).collect());
        Ok(order.ok_or(ErrorKind::OutOfRange)?)
    }

    fn factor(moves: &Moves, exits: &[f64], plan: Plan) -> Self {
        let totals: Vec<f64> = (0..moves.states()).map(|state| moves.exit(state) + exits[state]).collect();
        let reversed = (plan.fronts.len() > 1).then(|| moves.transposed());
        // A state's place in the current front; none once it is eliminated.
        let mut places = vec![usize::MAX; moves.states()];
        let (mut factors, mut remainders) = (Vec::<Factor>::new(), Vec::<Vec<f64>>::new());
        let (mut columns, mut values, mut packed) = (Vec::new(), Vec::new(), Vec::new());
        for front in plan.fronts {
            let (size, pivots, pitch) = (front.states.len(), front.pivots, front.states.len() + 1);
            front.states.iter().enumerate().for_each(|(place, &state)| places[state as usize] = place);
            let is_whole = size == moves.states() && front.states.is_sorted();
            if values.capacity() < size * pitch + LANES {
                values = vectors::zeros(size * pitch + LANES);
            } else {
                values.clear();
                values.resize(size * pitch + LANES, 0.0);
            }
            for (place, state) in front.states[..pivots].iter().map(|&state| state as usize).enumerate() {
                let (row, total) = (&mut values[place * pitch..][..pitch], totals[state]);
                // Lifting a subnormal total first keeps its inverse finite.
                let lift = if total < 1e-300 { 1e100 } else { 1.0 };
                let inverse = if total > 0.0 { 1.0 / (total * lift) } else { 0.0 };
                if is_whole && lift == 1.0 && moves.targets(state).len() + 1 == size {
                    let (before, after) = moves.weights(state).split_at(state);
                    add(row, inverse, before);
                    add(&mut row[state + 1..], inverse, after);
                } else {
                    for (target, weight) in moves.row(state) {
                        if let Some(entry) = row.get_mut(places[target]) {
                            *entry = weight * lift * inverse;
                        }
                    }
                }
                row[size] = exits[state] * lift * inverse;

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
            front::eliminate(&mut values, size, pivots, &mut packed);
            let mut remainder = Vec::with_capacity((size - pivots) * (pitch - pivots));
            for (rank, start) in (pivots..size).map(|place| place * pitch).enumerate() {
                remainder.extend_from_slice(&values[start + pivots..start + pitch]);
                values.copy_within(start..start + pivots, pivots * (pitch + rank));
            }
            values.truncate(pivots * (pitch + size - pivots));
            let kept = if pivots == size { core::mem::take(&mut values) } else { values.clone() };
            front.states[..pivots].iter().for_each(|&state| places[state as usize] = usize::MAX);
            remainders.push(remainder);
            factors.push(Factor { front, values: kept });
        }
        Elimination { factors, totals, cost: plan.cost }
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
    fn solve_right(&self, b: &mut [f64]) {
        let local = &mut Vec::new();
        b.iter_mut().zip(&self.totals).for_each(|(value, total)| *value /= total);
        for factor in &self.factors {
            factor.on(b, local, &|values| {
                for place in 0..values.len() {
                    values[place] += dot(factor.entering(place), values);
                    if place < factor.front.pivots {
                        values[place] /= factor.leaving(place).0;
                    }
                }
            });
        }
        for factor in self.factors.iter().rev() {
            factor.on(b, local, &|values| {
                for place in (0..factor.front.pivots).rev() {
                    values[place] += dot(factor.leaving(place).1, &values[place + 1..]);
                }
            });
        }
    }

    /// Replaces `b` by `b M⁻¹`: the time spent in each state until leaving, when `b` is the start.
    fn solve_left(&self, b: &mut [f64]) {
        let local = &mut Vec::new();
        for factor in &self.factors {
            factor.on(b, local, &|values| {
                for place in 0..factor.front.pivots {
                    let mass = values[place];
                    add(&mut values[place + 1..], mass, factor.leaving(place).1);
                }
            });
        }
        for factor in self.factors.iter().rev() {
            factor.on(b, local, &|values| factor.substitute(values, None));
        }
        b.iter_mut().zip(&self.totals).for_each(|(value, total)| *value /= total);
    }

    /// The visits to each state between two to `last`, if each front's lie near enough to share an exponent.
    fn visits(&self, last: usize) -> Option<Vec<Packed>> {
        let (mut visits, mut values) = (vec![Wide::ZERO.pack(); self.totals.len()], Vec::new());
        visits[last] = Wide::ONE.pack();
        for factor in self.factors.iter().rev() {
            let Front { states, pivots, .. } = &factor.front;
            let unit = states[*pivots..].iter().map(|&it| visits[it as usize][1]).reduce(f64::max).unwrap_or(0.0);
            values.clear();
            values.extend(states.iter().map(|&state| Wide::from(visits[state as usize]).in_units(unit)));
            factor.substitute(&mut values, Some(last));
            // Underflow is harmless if what enters each state is far above all that it can have taken.
            let floor = LEAST_PIVOT * vectors::sum(&values);
            for (place, &state) in states[..*pivots].iter().enumerate() {
                let is_clear = values[place] * factor.leaving(place).0 > floor || state as usize == last;
                visits[state as usize] = is_clear.then(|| Wide::scaled(values[place], unit).pack())?;
            }
        }
        Some(visits)
    }

    /// The same with an exponent for each, and with `slack` added to every weight.
    fn wide_visits(&self, last: usize, slack: f64) -> Vec<Packed> {
        let mut visits = vec![Wide::ZERO.pack(); self.totals.len()];
        visits[last] = Wide::ONE.pack();
        for factor in self.factors.iter().rev() {
            for (place, state) in factor.front.states.iter().map(|&state| state as usize).enumerate().rev() {
                if place < factor.front.pivots && state != last {
                    visits[state] = (Wide::from(visits[state]) / Wide::new(factor.leaving(place).0)).pack();
                }
                for (&target, &weight) in factor.front.states.iter().zip(factor.entering(place)) {
                    let more = Wide::from(visits[state]) * Wide::new(weight + slack);
                    visits[target as usize] = (Wide::from(visits[target as usize]) + more).pack();
                }
            }
        }
        visits
    }

    /// The stationary distribution of an irreducible chain with two states or more.
    pub(super) fn stationary(moves: &Moves, mut plan: Plan) -> Result<Vec<f64>> {
        let (exits, mut is_retried) = (vec![0.0; moves.states()], false);
        loop {
            let last = plan.fronts.last().and_then(|front| front.states.last()).map(|&state| state as usize);
            let elimination = Self::factor(moves, &exits, plan);
            // Only the last state need not escape. One that cannot is vastly likelier than the rest, so it goes last.
            let trapped = elimination.trapped();
            if let Some(shares) = trapped.filter(|_| trapped == last).and_then(|last| elimination.balance(last)) {
                return Ok(shares);
            } else if trapped == last || core::mem::replace(&mut is_retried, true) {
                return Ok(WideElimination::new(moves, &exits, &elimination.order()?).stationary());
            }
            plan = Plan::new(moves, trapped, f64::INFINITY).ok_or(ErrorKind::TooLarge)?;
        }
    }

    /// The shares of time, from the visits between two of the last state, unless underflow may have cost one its digits.
    fn balance(&self, last: usize) -> Option<Vec<f64>> {
        let mut shares = vec![0.0; self.totals.len()];
        let times = |mut visits: Vec<Packed>| {
            visits
                .iter_mut()
                .zip(&self.totals)
                .for_each(|(it, &total)| *it = (Wide::from(*it) / Wide::new(total)).pack());
            visits
        };
        if let Some(visits) = self.visits(last) {
            wide::normalize(&times(visits), &mut shares);
            return Some(shares);
        }
        // The second has all that underflow may have taken, to see if that matters.
        let (least, most) = (times(self.wide_visits(last, 0.0)), times(self.wide_visits(last, UNDERFLOW)));
        let total = wide::normalize(&least, &mut shares);
        let is_sure =
            |(share, &most): (&f64, &Packed)| (Wide::from(most) / total) <= Wide::new(share * (1.0 + 1e-10) + 1e-300);
        shares.iter().zip(&most).all(is_sure).then_some(shares)
    }
}
