//! Draws a chain's path.

use super::{Chain, Time};
use alloc::vec::Vec;
use rand::RngExt;
use rand_core::Rng;
use rand_distr::Exp1;

/// One stay in a state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Visit<S> {
    /// The state.
    pub state: S,
    /// When the stay begins.
    pub time: f64,
    /// How long it lasts: 1 in discrete time, and for ever in a continuous chain's absorbing state.
    pub duration: f64,
}

/// A random path: a visit for every step in discrete time, and for every jump in continuous time.
///
/// It ends only after a continuous chain's absorbing state, so bound it with `take` or `take_while`.
#[derive(Clone, Debug)]
pub struct Simulation<S, R> {
    chain: Chain<S>,
    /// For each state that has been visited, the running sums of its probability of staying and of its moves.
    thresholds: Vec<Vec<f64>>,
    next: Option<usize>,
    time: f64,
    rng: R,
}

fn running_sums(first: f64, others: &[f64]) -> Vec<f64> {
    let mut sums = [&[first], others].concat();
    (1..sums.len()).for_each(|at| sums[at] += sums[at - 1]);
    sums
}

/// The place of a weight, drawn in proportion to it.
fn draw(thresholds: &[f64], rng: &mut impl Rng) -> usize {
    let ticket = rng.random::<f64>() * thresholds[thresholds.len() - 1];
    thresholds.partition_point(|&threshold| threshold <= ticket).min(thresholds.len() - 1)
}

impl<S, R: Rng> Simulation<S, R> {
    pub(super) fn new(chain: Chain<S>, mut rng: R) -> Self {
        let next = Some(draw(&running_sums(chain.start[0], &chain.start[1..]), &mut rng));
        Simulation { thresholds: alloc::vec![Vec::new(); chain.start.len()], chain, next, time: 0.0, rng }
    }
}

impl<S, R: Rng> Iterator for Simulation<S, R> {
    type Item = Visit<S>;

    fn next(&mut self) -> Option<Visit<S>> {
        let (state, moves) = (self.next.take()?, &self.chain.moves);
        let thresholds = &mut self.thresholds[state];
        if thresholds.is_empty() {
            *thresholds = running_sums(self.chain.stays[state], moves.weights(state));
        }
        let mut visit = Visit { state: (self.chain.numbering.state)(state), time: self.time, duration: f64::INFINITY };
        let total = thresholds[thresholds.len() - 1];
        if total > 0.0 {
            visit.duration = match self.chain.time {
                Time::Discrete => 1.0,
                Time::Continuous => self.rng.sample::<f64, _>(Exp1) / total,
            };
            let chosen = draw(thresholds, &mut self.rng).checked_sub(1);
            self.next = Some(chosen.map_or(state, |chosen| moves.targets(state)[chosen] as usize));
            self.time += visit.duration;
        }
        Some(visit)
    }
}
