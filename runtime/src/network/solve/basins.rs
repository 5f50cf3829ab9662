//! Aggregation, the cure for stiffness. Fast moves gather the states into basins. Iteration soon finds the shape of
//! each but not its weight, which the small chain of flows between basins gives without any subtraction.

use super::Problem;
use super::balance::Balance;
use crate::chain::numeric::{self, Components, Moves, Way};
use crate::network::error::{Error, Result};
use crate::network::plan::Plan;
use crate::number::Total;
use crate::sorting::sort_distinct;
use alloc::vec;
use alloc::vec::Vec;
use hashbrown::HashMap;

const NONE: u32 = u32::MAX;

/// Added to every value, so that a basin that is still empty has a shape.
const TRACE: f64 = 1e-305;

/// The fastest rate in the chain of basins. It leaves room below for a slow move out of an unlikely state.
const PACE: f64 = 1e200;

/// Which moves carry a state to its basin.
#[derive(Clone, Copy)]
pub enum Slope<'a> {
    /// Those with at least this fraction of the rate of the state's fastest.
    Fast(f64),
    /// Those to the likeliest neighbour by this guess, which finds wells that no small rate gives away.
    Likeliest(&'a [f64]),
}

/// Where the states go that only run down into a basin.
#[derive(Clone, Copy, PartialEq)]
pub enum Sides {
    Joined,
    /// They count as a basin of their own, since what spills onto them from elsewhere can outweigh the floor below.
    Apart,
}

pub struct Basins {
    /// For all the states, on every rank.
    pub basin_of: Vec<u32>,
    pub count: usize,
    /// How many of them are not the sides of another. Those come first.
    pub floors: usize,
    /// A place for each pair of basins that a move joins.
    pairs: HashMap<(u32, u32), usize>,
}

impl Basins {
    /// The basins under the moves that `slope` picks. `None` if there are too many to eliminate or hold.
    pub fn find(
        problem: &mut Problem<'_>,
        balance: &Balance<'_>,
        slope: Slope<'_>,
        sides: Sides,
    ) -> Result<Option<Basins>> {
        match Self::search(problem, balance, slope, sides) {
            Err(Error::TooLarge { .. }) => Ok(None),
            found => found,
        }
    }

    fn search(
        problem: &mut Problem<'_>,
        balance: &Balance<'_>,
        slope: Slope<'_>,
        sides: Sides,
    ) -> Result<Option<Basins>> {
        let (plan, states) = (problem.plan, problem.plan.states() as f64);
        problem.buffers.clear();
        problem.meter.reserve(states, 64.0 * states)?;
        let active = plan
            .shares
            .whole(&Vec::from_iter((0..plan.shares.states().len()).map(|at| f64::from(balance.is_active(at)))));
        let active: Vec<bool> = active.iter().map(|&flag| flag > 0.0).collect();
        let pull = |target: usize, rate: f64| if let Slope::Likeliest(guess) = slope { guess[target] } else { rate };
        let ratio = if let Slope::Fast(ratio) = slope { ratio } else { 1.0 };
        let mut strongest = vec![0.0_f64; plan.states()];
        plan.for_each_move(|source, target, rate| strongest[source] = strongest[source].max(pull(target, rate)));
        let is_picked =
            |source: usize, target: usize, rate: f64| pull(target, rate) >= ratio * strongest[source] && active[source];
        let Components { class_of, is_closed } = problem.components(&is_picked)?;
        let has_slopes = is_closed.contains(&false);
        let (mut numbers, mut count) = (vec![NONE; is_closed.len()], 0);
        let (mut basin_of, mut pending) = (vec![NONE; class_of.len()], Vec::new());
        for (state, &class) in class_of.iter().enumerate().filter(|it| is_closed[*it.1 as usize] && active[it.0]) {
            if numbers[class as usize] == NONE {
                (numbers[class as usize], count) = (count, count + 1);
            }
            basin_of[state] = numbers[class as usize];
            pending.extend(has_slopes.then_some(state));
        }
        while let Some(state) = pending.pop() {
            plan.for_each_entering(state, &mut |source, rate| {
                if basin_of[source] == NONE && is_picked(source, state, rate) {
                    basin_of[source] = basin_of[state];
                    pending.push(source);
                }
            });
        }
        // What is left runs quickly out of the active states.
        let rest = Vec::from_iter((0..basin_of.len()).filter(|&state| active[state] && basin_of[state] == NONE));
        let floors = count as usize + usize::from(!rest.is_empty());
        if floors > plan.states() / 2 {
            return Ok(None);
        }
        let (mut count, mut side_of) = (floors, vec![NONE; floors]);
        if sides == Sides::Apart {
            let members = basin_of.iter_mut().zip(&class_of);
            for (basin, _) in members.filter(|it| *it.0 != NONE && !is_closed[*it.1 as usize]) {
                let side = &mut side_of[*basin as usize];
                if *side == NONE {
                    (*side, count) = (count as u32, count + 1);
                }
                *basin = *side;
            }
        }
        rest.into_iter().for_each(|state| basin_of[state] = floors as u32 - 1);
        let mut pairs = HashMap::new();
        plan.for_each_move(|source, target, _| {
            let (pair, next) = ((basin_of[source], basin_of[target]), pairs.len());
            if pair.0 != pair.1 && pair.0 != NONE && pair.1 != NONE {
                pairs.entry(pair).or_insert(next);
            }
        });
        let basins = Basins { basin_of, count, floors, pairs };
        let chain = basins.chain(plan, balance, &strongest[plan.shares.states()]).0;
        let allowance = (1e9 + 1e3 * plan.entries as f64) * count as f64 / floors.max(1) as f64;
        Ok(numeric::elimination_cost(&chain, allowance).map(|_| basins))
    }

    /// The basins of this rank's states.
    pub fn own(&self, plan: &Plan) -> &[u32] {
        &self.basin_of[plan.shares.states()]
    }

    fn sums(&self, plan: &Plan, value: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut sums = vec![Total::ZERO; self.count];
        let members = self.own(plan).iter().enumerate().filter(|it| *it.1 != NONE);
        members.for_each(|(place, &basin)| sums[basin as usize] += value(place));
        over_ranks(plan, sums)
    }

    /// The sum of `vector` over each basin.
    pub fn weights(&self, plan: &Plan, vector: &[f64]) -> Vec<f64> {
        self.sums(plan, |place| vector[place])
    }

    /// The rates between basins when each has the shape that `vector` gives it, and their weights there.
    fn chain(&self, plan: &Plan, balance: &Balance<'_>, vector: &[f64]) -> (Moves, Vec<f64>) {
        let flow = |place: usize, rate: f64| (vector[place] + TRACE) * PACE * (rate / plan.exit_bound);
        let mut flows = vec![Total::ZERO; self.pairs.len()];
        plan.for_each_move(|source, target, rate| {
            let pair = (self.basin_of[source], self.basin_of[target]);
            if pair.0 != pair.1
                && let (Some(place), Some(&at)) = (plan.shares.place(source), self.pairs.get(&pair))
            {
                flows[at] += flow(place, rate);
            }
        });
        let (flows, weights) = (over_ranks(plan, flows), self.sums(plan, |place| vector[place] + TRACE));
        let mut rows = vec![Vec::new(); self.count];
        for (&(from, to), &at) in &self.pairs {
            rows[from as usize].push((to as usize, flows[at] / weights[from as usize]));
        }
        if let Some(restart) = balance.restart {
            // One more state stands for the way back to the start.
            let leaving = self.sums(plan, |place| flow(place, restart.leaks[place]));
            (0..self.count).for_each(|from| rows[from].push((self.count, leaving[from] / weights[from])));
            rows.push(restart.start.iter().map(|&(state, it)| (self.basin_of[state] as usize, PACE * it)).collect());
        }
        (Moves::from_rows(rows), weights)
    }

    /// Whether the floors communicate as they do without the flows below `least` times the fastest rate.
    pub fn are_joined_above(&self, plan: &Plan, balance: &Balance<'_>, vector: &[f64], least: f64) -> bool {
        let (moves, weights) = self.chain(plan, balance, vector);
        let classes = |least: f64| {
            let is_kept = |from: usize, rate: f64| weights.get(from).is_none_or(|weight| weight * rate >= least * PACE);
            let row = |from: usize| Vec::from_iter(moves.row(from).filter(|entry| is_kept(from, entry.1)));
            let class_of = Components::of(&Moves::from_rows(Vec::from_iter((0..moves.states()).map(row)))).class_of;
            let mut classes = [&class_of[..self.floors], &class_of[self.count..]].concat();
            sort_distinct(&mut classes);
            classes.len()
        };
        classes(least) == 1 || (balance.classes.is_some() && classes(least) == classes(0.0))
    }

    /// Gives each basin the weight that balances the flows between them, and returns the size of the change.
    pub fn correct(&self, plan: &Plan, balance: &Balance<'_>, vector: &mut [f64]) -> Result<f64> {
        let (moves, mut weights) = self.chain(plan, balance, vector);
        weights.resize(moves.states(), 0.0);
        let mut balanced = numeric::long_run(&moves, &weights, Way::Elimination(f64::MAX))?;
        balanced.truncate(self.count);
        let scale = weights.iter().sum::<f64>() / balanced.iter().sum::<f64>();
        for (value, &basin) in vector.iter_mut().zip(self.own(plan)).filter(|it| *it.1 != NONE) {
            *value = (*value + TRACE) / weights[basin as usize] * (scale * balanced[basin as usize]);
        }
        Ok(balanced.iter().zip(&weights).map(|(new, old)| (scale * new - old).abs()).sum())
    }
}

pub fn over_ranks(plan: &Plan, totals: Vec<Total>) -> Vec<f64> {
    let mut sums: Vec<f64> = totals.into_iter().map(Total::value).collect();
    plan.shares.ranks().sum(&mut sums);
    sums
}
