//! Chooses the passes of a step: which tables each applies, and how its tensor lies in memory.

use super::graph::{Axes, Axis, Graph, set_of};
use super::tables::{MOST_DIGITS, Mode};
use crate::model::layout::least_positive;
use crate::model::rules::{MAX_JOINT_STATES, MAX_PRODUCTS, MAX_TENSOR, MAX_WEIGHTS};
use crate::model::tables::BLOCK;
use crate::model::{Fault, ModelError, Structure, Table};
use crate::sorting::{float_key, pair, sort_by};
use alloc::vec;
use alloc::vec::Vec;
use core::fmt;

/// The layouts that are kept for each number of tables applied.
const BEAM: usize = 8;

/// The most next states that the tables of one pass may have together, unless there is only one.
const MOST_JOINED: f64 = 32.0;

/// What one step of exact inference takes. The figures are floats, since they can pass any integer.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cost {
    /// The joint states.
    pub states: f64,
    /// The multiplications, by the chosen order of elimination.
    pub products: f64,
    /// The entries of the largest tensor on the way.
    pub largest_tensor: f64,
    /// The bytes of the tables and of the vectors that scoring works in.
    pub bytes: f64,
    /// Whether all this is within the limits of exact inference.
    pub is_feasible: bool,
    /// The first limit that it passes, and what that counts.
    passed: Option<(u64, &'static str)>,
}

/// One pass.
#[derive(Clone, Debug)]
pub(super) struct Step {
    pub mode: Mode,
    /// The axes of the input and of the output, slowest first.
    pub from: Vec<Axis>,
    pub to: Vec<Axis>,
    pub chains: Vec<usize>,
    /// How many of the input's last axes make up a run of neighbours.
    pub run: usize,
}

#[derive(Clone)]
struct Route {
    layout: Vec<Axis>,
    steps: Vec<Step>,
    /// Estimated, with AVX-512.
    cycles: f64,
    weights: f64,
}

impl Structure {
    /// What a step of exact inference takes. The structure must be [valid](Self::check).
    #[must_use]
    pub fn cost(&self) -> Cost {
        self.plan().0
    }

    /// The cost, and the passes unless it is past the limits.
    pub(super) fn plan(&self) -> (Cost, Result<Vec<Step>, ModelError>) {
        let states: f64 = self.chains.iter().map(|chain| chain.states as f64).product();
        let products = states * self.chains.iter().map(|chain| chain.states as f64).sum::<f64>();
        let mut cost = Cost { states, products, largest_tensor: states, bytes: 0.0, is_feasible: false, passed: None };
        let (mut steps, mut weights) = (None, 0.0);
        if self.chains.len() <= MOST_DIGITS {
            let graph = Graph::new(self);
            let mut live = (1 << self.chains.len()) - 1;
            cost.products = 0.0;
            for (done, &chain) in graph.order.iter().enumerate() {
                let before = core::mem::replace(&mut live, 0);
                live = (before | graph.fresh(&[chain])) & graph.needed(&graph.order[done + 1..]);
                cost.products += graph.len(before | live) * graph.share(chain, before & !live);
                cost.largest_tensor = cost.largest_tensor.max(graph.len(live));
            }
            if states <= MAX_JOINT_STATES as f64 && cost.largest_tensor <= MAX_TENSOR as f64 {
                let route = graph.cheapest_route();
                (weights, steps) = (route.weights, Some(route.steps));
            }
        }
        cost.products = libm::round(cost.products);
        cost.bytes = 8.0 * (2.0 * weights + 15.0 * states + 4.0 * cost.largest_tensor);
        let limits = [
            (states, MAX_JOINT_STATES as u64, "joint states"),
            (self.chains.len() as f64, MOST_DIGITS as u64, "chains"),
            (cost.largest_tensor, MAX_TENSOR as u64, "entries in a tensor"),
            (weights, MAX_WEIGHTS as u64, "stored weights"),
            (cost.products, MAX_PRODUCTS, "products"),
        ];
        cost.passed = limits.into_iter().find_map(|(found, limit, of)| (found > limit as f64).then_some((limit, of)));
        let steps = steps.filter(|_| cost.passed.is_none());
        cost.is_feasible = steps.is_some();
        (cost, steps.ok_or(ModelError::new(Table::Transitions, None, Fault::TooCostly(cost))))
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let figure = |value: f64| match value {
            ..1e12 => alloc::format!("{value:.0}"),
            f64::INFINITY => "over 1e308".into(),
            _ => alloc::format!("{value:.2e}"),
        };
        let [states, products, megabytes] = [self.states, self.products, libm::ceil(self.bytes / 1e6)].map(figure);
        write!(f, "{states} joint states, {products} products a step and {megabytes} MB")?;
        self.passed.map_or(Ok(()), |(limit, of)| write!(f, ", which passes the limit of {limit} {of}"))
    }
}

/// The entries of a run over those of the blocks that cover it.
fn fullness(len: f64) -> f64 {
    len / (libm::ceil(len / BLOCK as f64) * BLOCK as f64)
}

impl Graph<'_> {
    /// The share of a chain's products that are left when its zeros are skipped, which takes summing out its own state.
    fn share(&self, chain: usize, gone: Axes) -> f64 {
        if gone >> chain & 1 == 1 { self.density[chain] } else { 1.0 }
    }

    fn cheapest_route(&self) -> Route {
        let start = Route { layout: (0..self.next.len()).collect(), steps: Vec::new(), cycles: 0.0, weights: 0.0 };
        let mut routes = vec![Vec::new(); self.order.len() + 1];
        routes[0].push(start);
        for done in 0..self.order.len() {
            let mut arrived = best(core::mem::take(&mut routes[done]));
            let turned: Vec<_> = arrived.iter().map(|route| self.moved(route, self.by_lifetime(route, done))).collect();
            arrived.extend(best(turned));
            for (end, ending) in routes.iter_mut().enumerate().skip(done + 1) {
                if end > done + 1 && !self.can_join(&self.order[done..end]) {
                    break;
                }
                arrived.iter().for_each(|route| self.apply(route, done..end, ending));
            }
        }
        let finish = |route: &Route| match route.layout == self.next && !route.steps.is_empty() {
            true => route.clone(),
            false => self.moved(route, self.next.clone()),
        };
        best(routes[self.order.len()].iter().map(finish).collect()).swap_remove(0)
    }

    /// Whether the product of some tables is small, and none of its entries can underflow.
    fn can_join(&self, chains: &[usize]) -> bool {
        let least = |&chain: &usize| {
            let chain = &self.structure.chains[chain];
            least_positive(&chain.transitions.cases, chain.states)
        };
        self.len(self.fresh(chains)) <= MOST_JOINED
            && self.len(self.reads(chains)) <= 4096.0
            && chains.iter().map(least).product::<f64>() >= 1e-290
    }

    /// The same axes, with those that will be summed out soonest first.
    fn by_lifetime(&self, route: &Route, done: usize) -> Vec<Axis> {
        let last_use =
            |axis: Axis| (done..self.order.len()).rfind(|&at| self.reads(&[self.order[at]]) >> axis & 1 == 1);
        let mut layout = route.layout.clone();
        let rank = |place: Option<usize>| place.map_or(0, |place| place as u32 + 1);
        sort_by(&mut layout, |&axis| pair(rank(self.final_place(axis)), rank(last_use(axis))));
        layout
    }

    fn final_place(&self, axis: Axis) -> Option<usize> {
        self.next.iter().position(|&next| next == axis)
    }

    /// The ways to take a route on by one pass that applies these tables.
    fn apply(&self, route: &Route, tables: core::ops::Range<usize>, routes: &mut Vec<Route>) {
        let (chains, from) = (&self.order[tables.clone()], &route.layout);
        let (gone, reads) = (set_of(from) & !self.needed(&self.order[tables.end..]), self.reads(chains));
        let mut fresh: Vec<_> = chains.iter().map(|&chain| self.next[chain]).collect();
        fresh.sort_unstable();
        let (outputs, kept) = (self.len(set_of(&fresh)), set_of(from) & !gone);
        let share = |span: f64| {
            let share: f64 = chains.iter().map(|&chain| self.share(chain, gone)).product();
            (share + (span - 1.0) / outputs).min(1.0)
        };
        let mut offer = |mode: Mode, run: usize, full: f64| {
            let (slow, lanes) = from.split_at(from.len() - run);
            let mut to: Vec<_> = slow.iter().copied().filter(|axis| gone >> axis & 1 == 0).collect();
            to.extend(&fresh);
            let sorted = to.len() - if mode == Mode::Spread { fresh.len() } else { 0 };
            sort_by(&mut to[..sorted], |&axis| self.final_place(axis).unwrap_or(MOST_DIGITS + axis) as u64);
            to.extend(lanes);
            let terms = self.len(gone) * share(if mode == Mode::Spread { BLOCK as f64 } else { 2.0 });
            let varied = if mode == Mode::Varying { reads & kept | set_of(lanes) } else { reads & kept };
            let weights = self.len(varied) * terms * outputs / if mode == Mode::Shared { 1.0 } else { full };
            let places = self.len(kept) / if matches!(mode, Mode::Spread | Mode::Single) { 1.0 } else { 8.0 * full };
            let sums = if mode == Mode::Spread { outputs / full / BLOCK as f64 } else { outputs };
            let streaming = if weights > 1e5 { weights / 4.0 } else { weights / 16.0 };
            let cycles = places * (4.0 + sums * (1.5 + 0.55 * terms) + 0.7 * terms) + streaming;
            let step = Step { mode, from: from.clone(), to, chains: chains.to_vec(), run };
            routes.push(self.extended(route, step, cycles, weights));
        };
        offer(Mode::Single, 0, 1.0);
        offer(Mode::Spread, 0, fullness(outputs));
        let mut fullest = 0.0;
        for run in 1..=from.iter().rev().take_while(|&&axis| gone >> axis & 1 == 0).count() {
            let lanes = set_of(&from[from.len() - run..]);
            if self.len(lanes) >= BLOCK as f64 && fullness(self.len(lanes)) > fullest {
                fullest = fullness(self.len(lanes));
                offer(if reads & lanes == 0 { Mode::Shared } else { Mode::Varying }, run, fullest);
            }
        }
    }

    /// A route, with one more pass that only changes the order of the axes.
    fn moved(&self, route: &Route, to: Vec<Axis>) -> Route {
        let (from, len) = (&route.layout, self.len(set_of(&to)));
        let last = |axes: &[Axis], run: usize| set_of(&axes[axes.len() - run..]);
        let common = from.iter().rev().zip(to.iter().rev()).take_while(|(one, other)| one == other).count();
        let shortest = |axes: &[Axis]| (1..=axes.len()).find(|&run| self.len(last(axes, run)) >= BLOCK as f64);
        let crossing = shortest(from).zip(shortest(&to)).filter(|runs| last(from, runs.0) & last(&to, runs.1) == 0);
        let (mode, run, cycles) = match crossing {
            _ if self.len(last(from, common)) >= BLOCK as f64 => (Mode::Shared, common, 0.8 * len),
            Some((mut run, other)) => {
                // Longer runs waste less of their last block.
                while run < from.len()
                    && last(from, run + 1) & last(&to, other) == 0
                    && self.len(last(from, run)) % 8.0 > 0.0
                {
                    run += 1;
                }
                (
                    Mode::Transpose,
                    run,
                    0.5 * len / fullness(self.len(last(from, run))) / fullness(self.len(last(&to, other))),
                )
            }
            None => (Mode::Single, 0, 7.0 * len),
        };
        self.extended(route, Step { mode, from: from.clone(), to, chains: Vec::new(), run }, cycles, 0.0)
    }

    fn extended(&self, route: &Route, step: Step, cycles: f64, weights: f64) -> Route {
        let moved = self.len(set_of(&step.from)) + self.len(set_of(&step.to));
        // What does not fit in the nearer caches costs more to read and write.
        let traffic = moved
            * if moved > 1e5 {
                0.5
            } else if moved > 5e3 {
                0.15
            } else {
                0.0
            };
        let mut steps = route.steps.clone();
        let layout = step.to.clone();
        steps.push(step);
        Route { layout, steps, cycles: route.cycles + cycles + traffic + 40.0, weights: route.weights + weights }
    }
}

/// The cheapest route to each of the few cheapest layouts, cheapest first.
fn best(mut routes: Vec<Route>) -> Vec<Route> {
    sort_by(&mut routes, |route| float_key(route.cycles));
    let mut kept: Vec<Route> = Vec::new();
    for route in routes {
        if kept.len() < BEAM && kept.iter().all(|other| other.layout != route.layout) {
            kept.push(route);
        }
    }
    kept
}
