//! The solvers. They see a network only as a plan, and its vectors only through the plan's shares.

mod balance;
mod basins;
mod iteration;
mod krylov;
mod slow;
pub(super) mod transient;

use super::error::{Error, Result};
use super::meter::Meter;
use super::options::{Method, Options, Quality};
use super::plan::Plan;
use super::plan::observable::Observable;
use crate::chain::numeric::{self, Components, Elimination, Moves};
use alloc::vec;
use alloc::vec::Vec;
use balance::{Balance, Classes, Restart};

/// A vector over the reachable states, and how good it is.
pub(super) type Answer = (Vec<f64>, Quality);

/// The fewest vectors that an iterative method needs.
pub(super) const MIN_VECTORS: f64 = 4.0;

/// The bytes that a move takes in an explicit matrix, with its copies.
const MOVE_BYTES: f64 = 64.0;

/// One question's chain, settings and working memory.
pub(super) struct Problem<'a> {
    pub plan: &'a Plan,
    pub start: &'a [(usize, f64)],
    pub options: &'a Options,
    pub meter: &'a mut Meter,
    /// The functions whose expectations the caller will read.
    pub watched: Vec<&'a Observable>,
    /// Vectors that are kept from one solve to the next.
    pub buffers: &'a mut Vec<Vec<f64>>,
    pub is_irreducible: bool,
    /// Whether nearly all the states come from two automata, which keeps elimination's fill small.
    pub is_flat: bool,
}

impl Problem<'_> {
    /// The share of time in each state in the long run, from the start.
    pub fn long_run(&mut self) -> Result<Answer> {
        let eliminate = |moves: &Moves, start: Vec<f64>| numeric::long_run(moves, &start);
        let (vector, mut quality) =
            self.choose(eliminate, |problem| match problem.is_irreducible && problem.plan.states() > 1 {
                true => problem.iterate(Balance::default()),
                false => problem.iterate_by_class(),
            })?;
        if quality.method == Method::Gth {
            let mut flows = vec![0.0; vector.len()];
            self.plan.multiply(&vector, 0.0, 1.0, &mut flows);
            quality.residual =
                flows.iter().map(|flow| flow.abs()).sum::<f64>() / self.plan.fastest().max(f64::MIN_POSITIVE);
        }
        Ok((vector, quality))
    }

    /// The mean time in each state before the chain leaves the `active` ones, as it surely does. Others are absorbing.
    pub fn occupancy(&mut self, active: &[bool]) -> Result<Answer> {
        let eliminate = |moves: &Moves, mut times: Vec<f64>| {
            let exits: Vec<f64> = active.iter().map(|&is_active| f64::from(!is_active)).collect();
            Elimination::new(moves, &exits)?.solve_left(&mut times);
            times.iter_mut().zip(active).filter(|it| !it.1).for_each(|it| *it.0 = 0.0);
            Ok(times)
        };
        self.choose(eliminate, |problem| problem.iterate_occupancy(active))
    }

    /// Whether the slowest move is so much slower than the fastest state that iteration alone would not notice it.
    fn is_stiff(&self) -> bool {
        self.plan.slowest < 1e-5 * self.plan.fastest()
    }

    fn start_vector(&self) -> Vec<f64> {
        let mut vector = vec![0.0; self.plan.states()];
        self.start.iter().for_each(|&(state, probability)| vector[state] = probability);
        vector
    }

    /// Refuses to go on without room for this many vectors.
    fn reserve(&mut self, vectors: f64) -> Result<()> {
        let states = self.plan.states() as f64;
        self.meter.reserve(states, 8.0 * states * vectors)
    }

    /// The chain as an explicit matrix, if there is room for it.
    fn moves(&mut self) -> Result<Moves> {
        let states = self.plan.states() as f64;
        self.meter.reserve(states, MOVE_BYTES * (self.plan.entries as f64 + states))?;
        self.meter.spend(self.plan.entries as u64)?;
        Ok(self.plan.moves())
    }

    /// Eliminates where that is cheap or all else fails, and otherwise iterates.
    fn choose(
        &mut self,
        eliminate: impl Fn(&Moves, Vec<f64>) -> crate::chain::Result<Vec<f64>>,
        iterate: impl Fn(&mut Self) -> Result<Answer>,
    ) -> Result<Answer> {
        let (states, entries) = (self.plan.states() as f64, self.plan.entries as f64);
        let within = |problem: &mut Self, limit: f64| -> Result<Option<Answer>> {
            let moves = problem.moves()?;
            let Some(cost) = numeric::elimination_cost(&moves, limit) else { return Ok(None) };
            problem.meter.spend((cost / 40.0) as u64)?;
            let vector = eliminate(&moves, problem.start_vector())?;
            let (iterations, error) = (problem.meter.iterations, (16.0 + states) * f64::EPSILON);
            Ok(Some((vector, Quality { method: Method::Gth, iterations, residual: 0.0, error })))
        };
        let is_fatal = |error: &Error| matches!(error, Error::Cancelled | Error::OverBudget);
        match self.options.method {
            Method::Gth => within(self, f64::MAX)?.ok_or_else(|| {
                Error::Argument(alloc::format!("eliminating these {states} states would fill too much memory"))
            }),
            Method::Automatic => {
                if states <= 2000.0 || (self.is_flat && entries <= 2e7) {
                    match within(self, if self.is_flat { 3e8 + 1e5 * states } else { 3e8 }) {
                        Ok(Some(answer)) => return Ok(answer),
                        Err(error) if is_fatal(&error) || matches!(error, Error::Numeric(_)) => return Err(error),
                        _ => {}
                    }
                }
                match iterate(self) {
                    Err(failure @ Error::NotConverged { .. }) if entries <= 2e7 => match within(self, 1e12) {
                        Err(error) if is_fatal(&error) => Err(error),
                        answer => answer.ok().flatten().ok_or(failure),
                    },
                    answer => answer,
                }
            }
            _ => iterate(self),
        }
    }

    /// Sends whatever leaves the active states back to the start. The times are then in proportion to the long run.
    fn iterate_occupancy(&mut self, active: &[bool]) -> Result<Answer> {
        let mut start: Vec<_> = self.start.iter().copied().filter(|start| active[start.0]).collect();
        let (mass, mut leaks): (f64, _) = (start.iter().map(|start| start.1).sum(), vec![0.0; active.len()]);
        if start.is_empty() {
            return Ok((leaks, Quality::exact(self.options.method)));
        }
        start.iter_mut().for_each(|start| start.1 /= mass);
        for state in (0..active.len()).filter(|&state| !active[state]) {
            self.plan.for_each_entering(state, |source, rate| leaks[source] += if active[source] { rate } else { 0.0 });
        }
        let restart = Some(Restart { start: &start, leaks: &leaks });
        let (mut times, quality) = self.iterate(Balance { active: Some(active), restart, classes: None })?;
        let scale = mass / self.plan.shares.dot(&times, &leaks);
        self.plan.shares.scale(&mut times, scale);
        if scale.is_finite() { Ok((times, quality)) } else { Err(self.meter.not_converged()) }
    }

    /// Finds the chance of ending in each closed class, and then balances all those classes at once.
    fn iterate_by_class(&mut self) -> Result<Answer> {
        let plan = self.plan;
        let Components { class_of, is_closed } = self.components(|_, _, _| true)?;
        let is_recurrent = |state: usize| is_closed[class_of[state] as usize];
        let (mut masses, mut sizes) = (vec![0.0; is_closed.len()], vec![0_u32; is_closed.len()]);
        class_of.iter().for_each(|&class| sizes[class as usize] += 1);
        let mut quality = Quality::exact(self.options.method);
        if is_closed.iter().filter(|&&is_closed| is_closed).count() == 1 {
            masses.iter_mut().zip(&is_closed).for_each(|(mass, &is_closed)| *mass = f64::from(is_closed));
        } else {
            let passing: Vec<bool> = (0..class_of.len()).map(|state| !is_recurrent(state)).collect();
            let watched = core::mem::take(&mut self.watched);
            let answer = self.iterate_occupancy(&passing);
            self.watched = watched;
            let (times, mut arrivals) = (answer?, self.start_vector());
            for state in (0..class_of.len()).filter(|&state| is_recurrent(state)) {
                plan.for_each_entering(state, |source, rate| arrivals[state] += times.0[source] * rate);
                masses[class_of[state] as usize] += arrivals[state];
            }
            quality = times.1;
        }
        let is_alone = |state: usize| sizes[class_of[state] as usize] == 1;
        let active: Vec<bool> = (0..class_of.len()).map(|state| is_recurrent(state) && !is_alone(state)).collect();
        let mut vector = vec![0.0; class_of.len()];
        if active.contains(&true) {
            let (classes, earlier) = (Some(Classes { class_of: &class_of, masses: &masses }), quality.error);
            (vector, quality) = self.iterate(Balance { active: Some(&active), restart: None, classes })?;
            quality.error += earlier;
        }
        for state in (0..class_of.len()).filter(|&state| is_alone(state)) {
            vector[state] = masses[class_of[state] as usize];
        }
        Ok((vector, quality))
    }

    /// The communicating classes under the moves, given by source, target and rate, that `counts` accepts.
    fn components(&mut self, counts: impl Fn(usize, usize, f64) -> bool) -> Result<Components> {
        let (plan, states) = (self.plan, self.plan.states());
        self.meter.reserve(states as f64, 56.0 * states as f64 + 4.0 * plan.entries as f64)?;
        if u32::try_from(states).is_err() {
            return Err(Error::Argument(alloc::format!("the classes of {states} states are too many to number")));
        }
        self.meter.spend(plan.entries as u64)?;
        // Reversing every move keeps the classes, but not which of them are closed.
        let mut components = Components::search(states, |state, sources| {
            plan.for_each_entering(state, |source, rate| {
                sources.extend(counts(source, state, rate).then_some(source as u32))
            });
        });
        let Components { class_of, is_closed } = &mut components;
        is_closed.fill(true);
        if is_closed.len() > 1 {
            plan.for_each_move(|source, target, rate| {
                if class_of[source] != class_of[target] && counts(source, target, rate) {
                    is_closed[class_of[source] as usize] = false;
                }
            });
        }
        Ok(components)
    }
}
