//! The Poisson weights of uniformization.

use super::rescale;
use crate::chain::{ErrorKind, Result};
use alloc::{vec, vec::Vec};

/// Beyond this mean, the weights alone would fill gigabytes.
const MAX_MEAN: f64 = 1e14;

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
        let (mode, allowed) = (libm::floor(mean), tolerance.max(1e-290) / 2.0);
        let (mut weights, mut sum, mut lost) = (vec![1.0], 1.0, 0.0);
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
