//! The routes through silent states between one step and the next. They do not depend on the observations, so inference
//! finds the emitting states first, and these are filled in afterwards.

use crate::model::tables::{Direction, Span, Tables};
use crate::number::chance::pick;
use crate::number::wide::Wide;
use alloc::collections::{BTreeMap, BinaryHeap};
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;

/// An end of a route: an emitting state, or else the sequence's own start or stop.
pub(crate) type Terminal = Option<usize>;

/// The silent states of a model's tables.
#[derive(Clone, Copy)]
pub(crate) struct Routes<'a>(pub &'a Tables<'a>);

impl Routes<'_> {
    fn declared(self, direction: Direction, pool: &[f64]) -> &[f64] {
        &Span::of(self.0.shape.declared_ends[direction as usize], pool)[..self.0.shape.states]
    }

    /// Visits each state that a route can go on to, with the move's entry in `pool`.
    pub fn for_each_next(self, pool: &[f64], from: Terminal, mut visit: impl FnMut(usize, f64)) {
        let Some(state) = from else {
            let possible = self.declared(Direction::Forward, self.0.probabilities).iter().map(|&start| start > 0.0);
            let entries = self.declared(Direction::Forward, pool).iter().enumerate().zip(possible);
            return entries.filter(|entry| entry.1).for_each(|((state, &entry), _)| visit(state, entry));
        };
        self.0.matrix(&self.0.shape.lanes[Direction::Backward as usize], pool).for_each_stored(state, visit);
    }

    /// Whether a route to `to` is complete once it has come to this state.
    fn arrives(self, state: usize, to: Terminal) -> bool {
        to.map_or_else(|| self.declared(Direction::Backward, self.0.probabilities)[state] > 0.0, |to| to == state)
    }

    /// Whether a route to `to` may enter this state.
    fn admits(self, state: usize, to: Terminal) -> bool {
        self.0.is_silent(state) || to == Some(state)
    }

    /// Appends the silent states of the most probable route. Most routes are short, so it looks at the cheapest first.
    fn add_best(self, from: Terminal, to: Terminal, path: &mut Vec<u32>) {
        if to.is_none() && from.is_none_or(|state| self.arrives(state, to)) {
            return;
        }
        // The bits of costs order as the costs do.
        let (mut offers, mut sources) = (BinaryHeap::new(), BTreeMap::new());
        let (mut at, mut cost, mut is_origin) = (from, 0.0, true);
        while is_origin || !at.is_some_and(|state| self.arrives(state, to)) {
            self.for_each_next(self.0.logs, at, |next, log| {
                if self.admits(next, to) {
                    offers.push(Reverse(((cost - log).to_bits(), next, at.filter(|_| !is_origin))));
                }
            });
            let mut popped = core::iter::from_fn(|| offers.pop());
            let Some(Reverse((bits, state, source))) = popped.find(|offer| !sources.contains_key(&offer.0.1)) else {
                return;
            };
            sources.insert(state, source);
            (at, cost, is_origin) = (Some(state), f64::from_bits(bits), false);
        }
        let before = path.len();
        let passed = core::iter::successors(at, |state| sources[state]).filter(|&state| self.0.is_silent(state));
        path.extend(passed.map(|state| state as u32));
        path[before..].reverse();
    }

    /// For each state, the sum (or the greatest) of the probabilities of the routes that go on from it to `to`.
    pub fn onward(self, to: Terminal, only_best: bool) -> Vec<Wide> {
        let (tables, mut values) = (self.0, vec![Wide::ZERO; self.0.shape.states]);
        let silent = tables.shape.lanes[Direction::Backward as usize].silent.of(tables.indices);
        let emitting = (0..values.len()).filter(|&state| !tables.is_silent(state));
        for state in silent.iter().map(|&state| state as usize).chain(emitting) {
            let mut value = Wide::ZERO;
            self.for_each_next(tables.probabilities, Some(state), |next, weight| {
                let rest = self.rest(&values, next, to);
                if !rest.is_zero() {
                    let route = rest * Wide::new(weight);
                    value = if !only_best {
                        value + route
                    } else if route > value {
                        route
                    } else {
                        value
                    };
                }
            });
            values[state] = value;
        }
        values
    }

    /// What is left of a route that enters `state`, given [`onward`](Self::onward).
    fn rest(self, onward: &[Wide], state: usize, to: Terminal) -> Wide {
        match self.admits(state, to) {
            true if self.arrives(state, to) => Wide::ONE,
            true => onward[state],
            false => Wide::ZERO,
        }
    }

    /// The next states of the routes from a point to `to`, each with its share of them.
    pub fn shares(self, onward: &[Wide], from: Terminal, to: Terminal) -> Vec<(usize, f64)> {
        let mut routes = Vec::new();
        self.for_each_next(self.0.probabilities, from, |next, weight| {
            routes.push((next, self.rest(onward, next, to) * Wide::new(weight)))
        });
        let sum = routes.iter().fold(Wide::ZERO, |sum, route| sum + route.1);
        routes.into_iter().map(|(next, weight)| (next, (weight / sum).in_units(0.0))).collect()
    }

    /// Appends the silent states of a route that is drawn by its probability.
    fn add_drawn(self, from: Terminal, to: Terminal, uniform: &mut dyn FnMut() -> f64, path: &mut Vec<u32>) {
        let (onward, mut at) = (self.onward(to, false), from);
        while !(to.is_none() && at.is_none_or(|state| self.arrives(state, to))) {
            let next = pick(self.shares(&onward, at, to).into_iter(), uniform());
            if !self.0.is_silent(next) {
                return;
            }
            path.push(next as u32);
            at = Some(next);
        }
    }

    /// Turns the weight of each state at the first step into counts of the moves that lead there. It leaves zeros.
    pub fn share_out_start(self, weights: &mut [f64], add: &mut dyn FnMut(Terminal, usize, f64)) {
        let (tables, start) = (self.0, self.declared(Direction::Forward, self.0.probabilities));
        let matrix = tables.matrix(&tables.shape.lanes[Direction::Forward as usize], tables.probabilities);
        let mut reached = vec![Wide::ZERO; weights.len()];
        let ways_in = |reached: &[Wide], state: usize| {
            let mut ways = vec![(None, Wide::new(start[state]))];
            matrix.for_each_stored(state, |source, weight| {
                ways.push((Some(source), reached[source] * Wide::new(weight)))
            });
            (ways.iter().fold(Wide::ZERO, |sum, way| sum + way.1), ways)
        };
        matrix.silent.iter().for_each(|&state| reached[state as usize] = ways_in(&reached, state as usize).0);
        let emitting = (0..weights.len()).filter(|&state| !tables.is_silent(state));
        for state in emitting.chain(matrix.silent.iter().rev().map(|&state| state as usize)) {
            let (weight, (sum, ways)) = (core::mem::take(&mut weights[state]), ways_in(&reached, state));
            for (source, way) in ways.into_iter().filter(|way| !way.1.is_zero()) {
                let count = weight * (way / sum).in_units(0.0);
                add(source, state, count);
                source.into_iter().for_each(|source| weights[source] += count);
            }
        }
    }

    /// The same for the last step, and the moves that lead from there to an `end` state.
    pub fn share_out_stop(self, weights: &mut [f64], add: &mut dyn FnMut(Terminal, usize, f64)) {
        let (tables, onward) = (self.0, self.onward(None, false));
        let silent = tables.shape.lanes[Direction::Forward as usize]
            .silent
            .of(tables.indices)
            .iter()
            .map(|&state| state as usize);
        for state in (0..weights.len()).filter(|&state| !tables.is_silent(state)).chain(silent) {
            let weight = core::mem::take(&mut weights[state]);
            if weight > 0.0 && !self.arrives(state, None) {
                for (next, share) in self.shares(&onward, Some(state), None).into_iter().filter(|way| way.1 > 0.0) {
                    add(Some(state), next, weight * share);
                    weights[next] += weight * share;
                }
            }
        }
    }

    /// A possible path of emitting states, with its silent states: the most probable, or drawn from uniform numbers.
    pub fn complete(self, steps: &[u32], mut uniform: Option<&mut dyn FnMut() -> f64>) -> Vec<u32> {
        let (mut path, mut from) = (Vec::with_capacity(steps.len()), None);
        for to in steps.iter().map(|&state| Some(state as usize)).chain([None]) {
            match &mut uniform {
                _ if !self.0.shape.has_silent_states() => {}
                Some(uniform) => self.add_drawn(from, to, *uniform, &mut path),
                None => self.add_best(from, to, &mut path),
            }
            path.extend(to.map(|state| state as u32));
            from = to;
        }
        path
    }
}

/// Visits every state that the step before `target` can be in, in order, with the probability of getting from one to the
/// other: by any route, or by the best.
pub(crate) fn for_each_step_source(
    tables: &Tables<'_>,
    target: usize,
    only_best: bool,
    visit: &mut dyn FnMut(usize, Wide),
) {
    if tables.shape.has_passes() {
        tables.for_each_joint_source(target, &mut |source, log| visit(source, Wide::exp(log)));
    } else if tables.shape.has_silent_states() {
        let sources = Routes(tables).onward(Some(target), only_best).into_iter().enumerate();
        sources
            .filter(|(source, weight)| !weight.is_zero() && !tables.is_silent(*source))
            .for_each(|(source, weight)| visit(source, weight));
    } else {
        tables.for_each_source(tables.probabilities, target, |source, weight| visit(source, Wide::new(weight)));
    }
}
