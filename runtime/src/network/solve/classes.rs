//! Chains that leave some states for good: the time until they do, and where they end.

use super::balance::{Balance, Classes, Restart};
use super::{Answer, Problem};
use crate::chain::numeric::{Components, Moves, Side, Way, solve_open};
use crate::network::error::{Error, Result};
use crate::network::options::Quality;
use crate::network::plan::observable::Observable;
use alloc::vec;
use alloc::vec::Vec;

/// The most closed classes that are looked for as sets. Beyond that, the states are gone through one by one.
const MAX_SETS: usize = 64;

/// The number that stands for every state with no way out. Passing states have 0, and each other class its own.
const ALONE: u32 = 1;

impl Problem<'_> {
    /// The mean time in each state before `ended` is not 0, as it surely will be. Those states are absorbing.
    pub fn occupancy(&mut self, ended: &Observable) -> Result<Answer> {
        let layout = &*self.plan.layout;
        let eliminate = |moves: &Moves, start: Vec<f64>| {
            let mut exits = Vec::new();
            ended.for_each(layout, 0..layout.states, &mut |_, value| exits.push(f64::from(value != 0.0)));
            let mut times = solve_open(moves, &exits, (Side::Left, Way::Elimination(f64::MAX)), &start)?;
            times.iter_mut().zip(&exits).filter(|it| *it.1 > 0.0).for_each(|it| *it.0 = 0.0);
            Ok(times)
        };
        // Sweeps are slow to find a rare goal, so a larger plane is eliminated than for the long run.
        self.choose(1e6, &eliminate, &|problem| problem.iterate_occupancy(ended, false))
    }

    /// Sends whatever leaves the active states back to the start. The times are then in proportion to the long run.
    fn iterate_occupancy(&mut self, ended: &Observable, is_traced: bool) -> Result<Answer> {
        let (plan, shares) = (self.plan, &self.plan.shares);
        self.reserve(3.0)?;
        let (mut active, mut leaks) = (Vec::new(), vec![0.0; shares.states().len()]);
        let (mut starts, mut start) = (self.start.iter().peekable(), Vec::new());
        ended.for_each(&plan.layout, 0..plan.states(), &mut |state, value| {
            active.extend(shares.place(state).map(|_| value == 0.0));
            start.extend(starts.next_if(|start| start.0 == state).filter(|_| value == 0.0).copied());
            if value != 0.0 {
                plan.for_each_entering(state, &mut |source, rate| {
                    shares.place(source).into_iter().for_each(|at| leaks[at] += rate)
                });
            }
        });
        if start.is_empty() {
            return Ok((vec![0.0; leaks.len()], Quality::exact(self.options.method)));
        }
        let mass: f64 = start.iter().map(|start| start.1).sum();
        start.iter_mut().for_each(|start| start.1 /= mass);
        let restart = Some(Restart { start: &start, leaks: &leaks, is_traced });
        let (mut times, quality) = self.iterate(Balance { active: Some(&active), restart, classes: None })?;
        let scale = mass / shares.dot(&times, &leaks);
        shares.scale(&mut times, scale);
        if scale.is_finite() { Ok((times, quality)) } else { Err(self.meter.not_converged()) }
    }

    /// The number of each state's closed class, how many numbers there are, and whether there is just one class.
    fn closed_classes(&mut self) -> Result<(Observable, usize, bool)> {
        let stuck = self.reachable.deadlocks(self.symbols, self.meter)?;
        let (classes, are_all) = self.reachable.closed_classes(self.symbols, self.meter, stuck, MAX_SETS)?;
        if are_all {
            let numbered =
                Vec::from_iter([stuck].iter().chain(&classes).zip(ALONE..).map(|(&it, at)| (it, f64::from(at))));
            let is_single = classes.len() as f64 + self.symbols.sets.size(stuck) == 1.0;
            return Ok((
                Observable::of_sets(&self.symbols.sets, &self.plan.layout, &numbered),
                classes.len() + 2,
                is_single,
            ));
        }
        let Components { class_of, is_closed } = self.components(&|_, _, _| true)?;
        let (mut numbers, mut count) = (vec![0; is_closed.len()], ALONE);
        for class in class_of.iter().map(|&class| class as usize).filter(|&class| is_closed[class]) {
            count += u32::from(numbers[class] == ALONE);
            numbers[class] = match numbers[class] {
                0 => ALONE,
                ALONE => count,
                number => number,
            };
        }
        let number = |state: usize| f64::from(numbers[class_of[state] as usize]);
        Ok((Observable::of_values(&self.plan.layout, number), count as usize + 1, false))
    }

    /// Finds the chance of ending in each closed class, and then balances all those classes at once.
    pub(super) fn iterate_by_class(&mut self) -> Result<Answer> {
        let (plan, (numbers, count, is_single)) = (self.plan, self.closed_classes()?);
        let mut quality = Quality::exact(self.options.method);
        let mut arrivals = None;
        if !is_single {
            let watched = core::mem::take(&mut self.watched);
            let answer = self.iterate_occupancy(&numbers, true);
            self.watched = watched;
            let (times, mut inflows) = (answer?, self.buffer());
            plan.multiply(self.space, &times.0, &mut inflows);
            self.start.iter().for_each(|it| plan.shares.place(it.0).into_iter().for_each(|at| inflows[at] += it.1));
            (arrivals, quality) = (Some(inflows), times.1);
        }
        let (mut class_of, mut masses, mut alone) = (Vec::new(), vec![0.0; count], Vec::new());
        numbers.for_each(&plan.layout, plan.shares.states(), &mut |_, number| {
            let arrived = arrivals.as_ref().map_or(1.0, |arrivals| arrivals[class_of.len()]);
            alone.extend((number as u32 == ALONE).then_some((class_of.len(), arrived)));
            masses[number as usize] += if number as u32 > ALONE { arrived } else { 0.0 };
            class_of.push(number as u32);
        });
        self.buffers.extend(arrivals);
        plan.shares.ranks().sum(&mut masses);
        let mut vector = vec![0.0; class_of.len()];
        if count > 2 {
            let (active, earlier) = (Vec::from_iter(class_of.iter().map(|&class| class > ALONE)), quality.error);
            let classes = (count > 3).then_some(Classes { class_of: &class_of, masses: &masses });
            (vector, quality) = self.iterate(Balance { active: Some(&active), restart: None, classes })?;
            quality.error += earlier;
            if count == 3 && !is_single {
                plan.shares.scale(&mut vector, masses[2]);
            }
        }
        alone.into_iter().for_each(|(place, mass)| vector[place] = mass);
        Ok((vector, quality))
    }

    /// The communicating classes under the moves, given by source, target and rate, that `counts` accepts.
    /// Every rank numbers all the states.
    pub(super) fn components(&mut self, counts: &dyn Fn(usize, usize, f64) -> bool) -> Result<Components> {
        let (plan, states) = (self.plan, self.plan.states());
        self.meter.reserve(states as f64, 56.0 * states as f64 + 4.0 * plan.entries as f64)?;
        if u32::try_from(states).is_err() {
            return Err(Error::Argument(alloc::format!("the classes of {states} states are too many to number")));
        }
        self.meter.spend(plan.entries as u64)?;
        // Reversing every move keeps the classes, but not which of them are closed.
        let mut components = Components::search(states, &mut |state, sources| {
            plan.for_each_entering(state, &mut |source, rate| {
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
