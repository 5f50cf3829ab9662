//! The Poisson weights of uniformization.

use super::{Horizon, rescale};
use crate::chain::{ErrorKind, Result};
use alloc::{vec, vec::Vec};

/// Beyond this mean, the weights alone would fill gigabytes.
const MAX_MEAN: f64 = 1e14;

/// The least probability that can be asked to be left out.
pub(super) const LEAST_CUT: f64 = 1e-305;

/// The probabilities of a Poisson distribution that matter.
#[derive(Clone, Debug, PartialEq)]
pub struct Poisson {
    /// The first count that has a weight.
    pub left: u64,
    /// The weights from there on, scaled to sum to 1.
    pub weights: Vec<f64>,
    /// A bound on the probability of all the other counts.
    pub error: f64,
}

impl Poisson {
    /// The weights for this mean, leaving out a probability of at most `tolerance`.
    ///
    /// # Errors
    /// If the mean is negative, not a number or above 10¹⁴.
    pub fn new(mean: f64, tolerance: f64) -> Result<Poisson> {
        if !(0.0..=MAX_MEAN).contains(&mean) {
            return Err(if mean > MAX_MEAN { ErrorKind::TooLarge } else { ErrorKind::InvalidTime(mean) }.into());
        }
        // Weights are relative to the mode's, so none overflows. Their ratios fall away from the mode, so a geometric
        // series bounds each tail.
        let (mode, allowed) = (libm::floor(mean), tolerance.max(LEAST_CUT) / 2.0);
        let (mut weights, mut sum, mut lost) = (Vec::with_capacity(64), 1.0, 0.0);
        weights.push(1.0);
        let mut extend = |weights: &mut Vec<f64>, ratio: &dyn Fn(f64) -> f64| {
            let (mut weight, mut distance) = (1.0, 0.0);
            loop {
                let ratio = ratio(distance);
                weight *= ratio;
                if weight <= allowed * sum * (1.0 - ratio) {
                    lost += weight / (1.0 - ratio);
                    return;
                }
                weights.push(weight);
                (sum, distance) = (sum + weight, distance + 1.0);
            }
        };
        extend(&mut weights, &|distance| if distance < mode { (mode - distance) / mean } else { 0.0 });
        let left = mode as u64 + 1 - weights.len() as u64;
        weights.reverse();
        extend(&mut weights, &|distance| mean / (mode + distance + 1.0));
        rescale(&mut weights, 1.0);
        Ok(Poisson { left, weights, error: lost / sum })
    }

    /// The last count that has a weight.
    #[must_use]
    pub fn right(&self) -> u64 {
        self.left + (self.weights.len() as u64 - 1)
    }

    /// The weight of any count.
    #[must_use]
    pub fn weight(&self, count: u64) -> f64 {
        if (self.left..=self.right()).contains(&count) { self.weights[(count - self.left) as usize] } else { 0.0 }
    }

    /// For each count that has a weight, the probability of a greater one. Below `left`, that is 1.
    #[must_use]
    pub fn tails(&self) -> Vec<f64> {
        let mut tails = vec![0.0; self.weights.len()];
        (1..tails.len()).rev().for_each(|at| tails[at - 1] = tails[at] + self.weights[at]);
        tails
    }
}

/// The weight of the distribution after each number of steps in the answer for one time.
pub(crate) struct Mixture {
    /// The mean number of steps.
    pub steps: f64,
    horizon: Horizon,
    /// The most probability that the Poisson weights may leave out.
    cut: f64,
    /// Those weights and their tails, made only once the first that matters is near.
    weights: Option<(Poisson, Vec<f64>)>,
    /// The weight that the later steps have.
    pub remaining: f64,
    pub is_done: bool,
}

impl Mixture {
    pub fn new(steps: f64, horizon: Horizon, cut: f64) -> Mixture {
        let steps = steps.min(1e300);
        Mixture { steps, horizon, cut, weights: None, remaining: steps, is_done: false }
    }

    /// About how many steps it takes.
    pub fn length(&self) -> f64 {
        let log = if self.horizon.is_discrete { 0.0 } else { -libm::log(self.cut) };
        self.steps + libm::sqrt(2.0 * log * self.steps) + log / 3.0
    }

    /// The weight after `step` steps. They are asked for in order.
    pub fn weight(&mut self, step: u64) -> Result<f64> {
        let (exactly, beyond) = match &mut self.weights {
            // Too short a time for any jump is all spent at the start.
            _ if self.steps < 1e-300 => {
                self.is_done = true;
                (1.0, 1.0)
            }
            _ if self.horizon.is_discrete => {
                self.is_done = step as f64 >= self.steps;
                (f64::from(self.is_done), f64::from(!self.is_done))
            }
            Some((poisson, tails)) => {
                self.is_done = step >= poisson.right();
                let tail = step.checked_sub(poisson.left).and_then(|at| tails.get(at as usize));
                (poisson.weight(step), tail.copied().unwrap_or(1.0))
            }
            None if (step as f64) < self.steps - 40.0 * libm::sqrt(self.steps) => (0.0, 1.0),
            unknown => {
                // An integral over a short time rests on the tail, so the cut-off shrinks with the time.
                let poisson = Poisson::new(self.steps, self.cut * self.steps.min(1.0))?;
                let tails = poisson.tails();
                *unknown = Some((poisson, tails));
                return self.weight(step);
            }
        };
        let is_accumulated = self.horizon.is_accumulated;
        self.remaining = if is_accumulated { self.remaining - beyond } else { beyond };
        Ok(if is_accumulated { beyond } else { exactly })
    }
}
