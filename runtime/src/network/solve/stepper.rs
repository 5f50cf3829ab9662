//! Steps of the uniformized chain, on only the tiles that the probability has reached and not yet left.

use crate::chain::numeric::vectors;
use crate::network::plan::{Plan, Workspace};
use alloc::vec;
use alloc::vec::Vec;

pub struct Stepper<'a> {
    plan: &'a Plan,
    rate: f64,
    pub vector: Vec<f64>,
    pub spare: Vec<f64>,
    /// A tile with less than this is emptied.
    negligible: f64,
    /// The sum of what has been emptied so.
    pub lost: f64,
    feeders: Vec<Vec<u32>>,
    /// The tiles that may not be empty, in the vector and in the spare one.
    held: [Vec<bool>; 2],
}

impl<'a> Stepper<'a> {
    pub fn new(plan: &'a Plan, rate: f64, [vector, spare]: [Vec<f64>; 2], negligible: f64) -> Self {
        let feeders = plan.feeders();
        let held = [(); 2].map(|()| vec![true; feeders.len()]);
        Stepper { plan, rate, vector, spare, negligible, lost: 0.0, feeders, held }
    }

    /// Takes a step, and adds the new vector to each of `sums`, times its weight.
    pub fn step(&mut self, space: &mut Workspace, sums: Vec<(&mut [f64], f64)>) {
        let (mut written, weights): (Vec<_>, Vec<f64>) = sums.into_iter().unzip();
        written.push(&mut self.spare);
        let [held, stale] = &self.held;
        let mut masses = self.plan.for_each_tile(space, &self.vector, &mut written, &|pending, written| {
            let (sums, output) = written.split_at_mut(weights.len());
            let (tile, output) = (pending.tile, &mut *output[0]);
            let is_fed = self.feeders[tile].iter().any(|&feeder| held[feeder as usize]);
            let mut mass = 0.0;
            if is_fed {
                pending.multiply(1.0, 1.0 / self.rate, output);
                // One value that is large enough saves adding them all.
                mass = Some(output[0]).filter(|&it| it > self.negligible).unwrap_or_else(|| vectors::sum(output));
            }
            if mass > self.negligible {
                sums.iter_mut().zip(&weights).for_each(|(sum, &weight)| vectors::add(sum, weight, output));
            } else if is_fed || stale[tile] {
                output.fill(0.0);
            }
            mass
        });
        self.plan.shares.ranks().sum(&mut masses);
        self.lost += masses.iter().filter(|&&mass| mass <= self.negligible).map(|mass| mass.abs()).sum::<f64>();
        self.held[1].iter_mut().zip(masses).for_each(|(held, mass)| *held = mass > self.negligible);
        self.held.swap(0, 1);
        core::mem::swap(&mut self.vector, &mut self.spare);
    }
}
