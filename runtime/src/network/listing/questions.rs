//! The answers of a listed network, by the methods for chains. `None` leaves a question to the general solver.

use super::Listing;
use crate::chain::numeric::{self, Band, Evolution, Horizon, Way, vectors};
use crate::network::meter::Meter;
use crate::network::options::{Method, Quality};
use crate::network::plan::layout::SMALL;
use alloc::vec;
use alloc::vec::Vec;

/// Beyond this many operations, sparse elimination is quicker than a band.
const MAX_BAND: usize = 200_000;

/// The most numbers that the distributions of one call may have.
const MAX_HELD: usize = 1 << 26;

impl Listing {
    /// Elimination, unless iterating would be much quicker.
    fn way(&self) -> Way {
        Way::Elimination(1e9 + 1e5 * self.states() as f64)
    }

    /// The share of time in each state in the long run.
    pub fn long_run(&mut self) -> Option<(Vec<f64>, Quality)> {
        let (tape, states) = (&self.tape, self.states());
        let rates = || tape.rates.iter().map(|&slot| tape.values[slot as usize]);
        let band = (states <= SMALL).then(|| &*self.band.get_or_insert_with(|| Band::new(states, &tape.edges)));
        let balanced = band.filter(|band| band.cost <= MAX_BAND).and_then(|band| band.balance(rates(), &|_| true));
        let shares = match balanced {
            Some(balanced) if balanced.is_exact => balanced.shares,
            _ => numeric::long_run(&self.moves(), &self.start(), self.way()).ok()?,
        };
        let mut flows = Vec::from_iter(shares.iter().zip(&self.exits).map(|(share, exit)| -share * exit));
        tape.edges
            .iter()
            .zip(rates())
            .for_each(|(edge, rate)| flows[edge.0 as usize] += rate * shares[edge.1 as usize]);
        let fastest = self.exits.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let residual = flows.iter().map(|flow| flow.abs()).sum::<f64>() / fastest;
        let error = (16 + states) as f64 * f64::EPSILON;
        Some((shares, Quality { residual, error, ..Quality::exact(Method::Gth) }))
    }

    /// A vector for each time.
    pub fn transient(&self, times: &[f64], horizon: Horizon, meter: &Meter) -> Option<(Vec<Vec<f64>>, Quality)> {
        // The least share that a measure has of its greatest possible size.
        let least = |vector: &[f64]| {
            let share = |column: usize| {
                let sizes = (0..vector.len()).map(|state| (self.value(column, state).abs(), vector[state]));
                let (size, peak) = sizes.fold((0.0, 0.0), |(size, peak), it| (size + it.0 * it.1, it.0.max(peak)));
                size / peak
            };
            (0..self.width()).map(share).fold(f64::INFINITY, f64::min)
        };
        self.evolve(&[], times, horizon, &least, meter)
    }

    /// As [`transient`](Self::transient), when nothing more happens in the states that are stopped.
    fn evolve(
        &self,
        is_stopped: &[bool],
        times: &[f64],
        horizon: Horizon,
        least: &dyn Fn(&[f64]) -> f64,
        meter: &Meter,
    ) -> Option<(Vec<Vec<f64>>, Quality)> {
        if times.len().saturating_mul(self.states()) > MAX_HELD {
            return None;
        }
        let (mut moves, mut stays) = (self.moves(), if horizon.is_discrete { self.stays() } else { Vec::new() });
        if !is_stopped.is_empty() {
            moves = moves.without(&|state| is_stopped[state]);
            stays.iter_mut().zip(is_stopped).filter(|it| *it.1).for_each(|it| *it.0 = 1.0);
        }
        let (mut evolution, poll) = (Evolution::new(&moves, horizon, Some(&stays)), |done, all| meter.poll(done, all));
        evolution.poll = &poll;
        let found = evolution.at(&self.start(), times, least).ok()?;
        let method = if found.steps.is_some() { Method::Uniformization } else { Method::Squaring };
        Some((
            found.vectors,
            Quality { iterations: found.steps.unwrap_or(0), error: found.error, ..Quality::exact(method) },
        ))
    }

    fn holds(&self, measure: usize) -> Vec<bool> {
        self.function(measure).iter().map(|&value| value != 0.0).collect()
    }

    /// The mean of a number for each state, over the start.
    fn at_start(&self, values: &[f64]) -> f64 {
        self.start().iter().zip(values).filter(|it| *it.0 > 0.0).map(|(weight, value)| weight * value).sum()
    }

    /// The mean integral of the measure `reward`, or else of 1, until the measure `goal` is not 0.
    pub fn reward_until(&self, reward: Option<usize>, goal: usize) -> Option<f64> {
        let rewards = reward.map_or_else(|| vec![1.0; self.states()], |reward| self.function(reward));
        Some(self.at_start(&numeric::reward_until(&self.moves(), &self.holds(goal), &rewards, self.way()).ok()?))
    }

    /// The probability of reaching `goal`, with `holding` until then, and a bound on its error.
    pub fn probability(
        &self,
        goal: usize,
        holding: Option<usize>,
        deadline: Option<f64>,
        meter: &Meter,
    ) -> Option<(f64, f64)> {
        let (is_goal, allowed) = (self.holds(goal), holding.map(|holding| self.holds(holding)));
        let Some(time) = deadline else {
            let chances = numeric::reach_probabilities(&self.moves(), &is_goal, allowed.as_deref(), self.way()).ok()?;
            return Some((self.at_start(&chances).min(1.0), 0.0));
        };
        let is_stopped = |state: usize| is_goal[state] || allowed.as_ref().is_some_and(|allowed| !allowed[state]);
        let (is_stopped, ones) =
            (Vec::from_iter((0..self.states()).map(is_stopped)), is_goal.iter().map(|&it| f64::from(it)));
        let (ones, horizon) = (Vec::from_iter(ones), Horizon { is_discrete: self.is_discrete, is_accumulated: false });
        let reached = |vector: &[f64]| vectors::dot(vector, &ones);
        let (found, quality) = self.evolve(&is_stopped, &[time], horizon, &reached, meter)?;
        Some((reached(&found[0]).min(1.0), quality.error))
    }
}
