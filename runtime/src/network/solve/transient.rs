//! Distributions at given times, and their integrals, by uniformization.

use super::{Answer, Problem};
use crate::chain::numeric::{Poisson, dense_steps, dense_transient};
use crate::network::error::{Error, Result};
use crate::network::options::{Method, Quality};
use alloc::vec;
use alloc::vec::Vec;

/// With more steps than this to go, it pays to know the long run, so as to stop on reaching it.
const LONG: f64 = 4000.0;

/// The most states for which squaring a dense matrix is considered.
const MAX_DENSE: f64 = 4096.0;

/// What is asked about each time.
#[derive(Clone, Copy)]
pub struct Horizon {
    /// Whether time is counted in whole steps.
    pub is_discrete: bool,
    /// Whether the answer is the time spent in each state so far.
    pub is_accumulated: bool,
}

/// One time's answer, as a weighted sum of the distributions after each number of steps.
struct Point {
    /// The mean number of steps.
    steps: f64,
    /// The Poisson weights and their tails, made only once the first that matters is near.
    weights: Option<(Poisson, Vec<f64>)>,
    sum: Vec<f64>,
    /// The weight that the later steps have.
    remaining: f64,
    is_done: bool,
    error: f64,
}

impl Point {
    /// The weight of the distribution after `step` steps.
    fn weight(&mut self, step: u64, horizon: Horizon, tolerance: f64) -> Result<f64> {
        let (exactly, beyond) = if horizon.is_discrete {
            self.is_done = step as f64 >= self.steps;
            (f64::from(self.is_done), f64::from(!self.is_done))
        } else if (step as f64) < self.steps - 12.0 * libm::sqrt(self.steps) {
            (0.0, 1.0)
        } else {
            let (poisson, tails) = match &mut self.weights {
                Some(known) => known,
                unknown => {
                    // An integral over a short time rests on the tail, so the cut-off shrinks with the time.
                    let poisson = Poisson::new(self.steps, 1e-6 * tolerance * self.steps.min(1.0))?;
                    let tails = poisson.tails();
                    self.error = 1e-5 * tolerance;
                    unknown.insert((poisson, tails))
                }
            };
            self.is_done = step >= poisson.right();
            (poisson.weight(step), step.checked_sub(poisson.left).map_or(1.0, |at| tails[at as usize]))
        };
        self.remaining = if horizon.is_accumulated { self.remaining - beyond } else { beyond };
        Ok(if horizon.is_accumulated { beyond } else { exactly })
    }
}

impl Problem<'_> {
    /// An answer for each time, from one pass.
    pub fn transient(&mut self, times: &[f64], horizon: Horizon) -> Result<Vec<Answer>> {
        let fastest = self.plan.fastest();
        // A little above the fastest state, so that every state may stay and the steps cannot cycle.
        let rate = if horizon.is_discrete || fastest == 0.0 { 1.0 } else { 1.02 * fastest };
        let (states, steps) = (self.plan.states() as f64, rate * times.iter().copied().fold(0.0, f64::max));
        let squaring = (10.0 + libm::log2(1.0 + steps)) * states * states * states * times.len() as f64;
        // The number of steps that take as long as squaring.
        let worth = if states <= MAX_DENSE { squaring / (8.0 * self.plan.entries as f64 + 1e4) } else { f64::INFINITY };
        if worth.min(steps) > 10.0 * LONG && !horizon.is_discrete && self.is_stiff() {
            match self.transient_by_basins(times, horizon, rate, steps.min(worth)) {
                Ok(None) | Err(Error::TooLarge { .. }) => {}
                answers => return answers.map(Option::unwrap_or_default),
            }
        }
        if worth > LONG.min(steps) {
            match self.uniformize(times, horizon, rate, if steps > 2.0 * worth { worth } else { f64::INFINITY }) {
                Err(Error::NotConverged { .. }) if states <= MAX_DENSE => {}
                answers => return answers,
            }
        }
        self.reserve(3.0 * states)?;
        self.meter.spend((squaring / 40.0) as u64)?;
        let (moves, start) = (self.moves()?, self.start_vector());
        let square = |&time: &f64| {
            let found = if horizon.is_discrete {
                dense_steps(&moves, &start, time as u64)
            } else {
                dense_transient(&moves, &start, time)
            }?;
            let error = (states + 16.0) * (10.0 + libm::log2(1.0 + time * rate).min(1024.0)) * f64::EPSILON;
            self.meter.report()?;
            let quality = Quality { error, iterations: self.meter.iterations, ..Quality::exact(Method::Squaring) };
            Ok((if horizon.is_accumulated { found.occupancy } else { found.distribution }, quality))
        };
        times.iter().map(square).collect()
    }

    /// One step of the chain uniformized at `rate`.
    pub(super) fn step(&mut self, rate: f64, vector: &mut Vec<f64>, spare: &mut Vec<f64>) -> Result<()> {
        self.plan.multiply(vector, 1.0, 1.0 / rate, spare);
        core::mem::swap(vector, spare);
        self.meter.iterate(self.plan.entries)
    }

    pub(super) fn uniformize(
        &mut self,
        times: &[f64],
        horizon: Horizon,
        rate: f64,
        patience: f64,
    ) -> Result<Vec<Answer>> {
        let (plan, tolerance) = (self.plan, self.options.tolerance);
        let longest = rate * times.iter().copied().fold(0.0, f64::max);
        self.reserve(times.len() as f64 + 3.0)?;
        let limit = match (longest > LONG).then(|| self.long_run()) {
            Some(Err(error @ (Error::Cancelled | Error::OverBudget))) => return Err(error),
            answer => answer.and_then(Result::ok),
        };
        self.buffers.truncate(1);
        let point = |&time: &f64| {
            let (steps, sum) = ((rate * time).min(1e300), vec![0.0; plan.states()]);
            Point { steps, weights: None, sum, remaining: steps, is_done: false, error: 0.0 }
        };
        let mut points: Vec<Point> = times.iter().map(point).collect();
        let (mut vector, mut next, begun) = (self.start_vector(), self.buffer(), self.meter.iterations);
        (self.meter.method, self.meter.error) = (Method::Uniformization, None);
        self.meter.total = Some(begun.saturating_add((longest + 9.0 * libm::sqrt(longest) + 20.0) as u64));
        // A move this slow cannot come to balance within the steps that are allowed.
        let allowed = self.options.max_iterations as f64;
        let patience =
            if longest > allowed && plan.slowest * allowed < rate { patience.min(5.0 * LONG) } else { patience };
        for step in 0.. {
            for point in points.iter_mut().filter(|point| !point.is_done) {
                let weight = point.weight(step, horizon, tolerance)?;
                if weight > 0.0 {
                    plan.shares.add(&mut point.sum, weight, &vector);
                }
            }
            if let Some((limit, quality)) = limit.as_ref().filter(|_| step % 16 == 0) {
                // A step never moves a distribution further from the long run, so this bounds every later one.
                let distance = plan.shares.distance(&vector, limit);
                self.meter.error = Some(distance);
                for point in
                    points.iter_mut().filter(|point| !point.is_done && distance <= quality.error + tolerance / 100.0)
                {
                    plan.shares.add(&mut point.sum, point.remaining.max(0.0), limit);
                    (point.is_done, point.error) = (true, point.error + distance + quality.error);
                }
            }
            if points.iter().all(|point| point.is_done) {
                break;
            } else if step as f64 > patience {
                return Err(self.meter.not_converged());
            }
            self.step(rate, &mut vector, &mut next)?;
        }
        let (iterations, rounding) = (self.meter.iterations, (self.meter.iterations - begun + 8) as f64 * f64::EPSILON);
        let finish = |(mut point, &time): (Point, &f64)| {
            let total = plan.shares.sum(&point.sum).max(f64::MIN_POSITIVE);
            let scale = if horizon.is_accumulated { time } else { 1.0 };
            point.sum.iter_mut().for_each(|value| *value = value.max(0.0) / total * scale);
            (point.sum, Quality { iterations, error: point.error + rounding, ..Quality::exact(Method::Uniformization) })
        };
        Ok(points.into_iter().zip(times).map(finish).collect())
    }
}
