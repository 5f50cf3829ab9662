//! Long times in a stiff chain that is too large to square.
//!
//! Once the fast moves have settled, the distribution stays in a space with one dimension for each basin. The weights
//! of the basins then follow a small chain of their own, which squaring takes to any time.

use super::balance::Balance;
use super::basins::{Basins, Sides, Slope, over_ranks};
use super::iteration::scattered;
use super::transient::Asked;
use super::{Answer, Problem};
use crate::chain::numeric::{Horizon, Moves, squared};
use crate::network::error::Result;
use crate::network::options::{Method, Quality};
use crate::network::plan::Plan;
use alloc::vec;
use alloc::vec::Vec;

const MAX_BASINS: usize = 64;

/// The steps between two looks at whether the fast moves have settled.
const STRIDE: u64 = 128;

/// A basis of the settled distributions, in which each vector has weight 1 in its own basin and 0 in the others.
struct Basis<'a> {
    plan: &'a Plan,
    basins: Basins,
    vectors: Vec<Vec<f64>>,
}

impl Basis<'_> {
    fn combine(&self, weights: &[f64], mut sum: Vec<f64>) -> Vec<f64> {
        self.vectors.iter().zip(weights).for_each(|(vector, &weight)| self.plan.shares.add(&mut sum, weight, vector));
        sum
    }

    /// How far a vector is from the space.
    fn defect(&self, vector: &[f64]) -> f64 {
        self.plan
            .shares
            .distance(vector, &self.combine(&self.basins.weights(self.plan, vector), vec![0.0; vector.len()]))
    }

    /// Restores the weights by Gauss-Jordan elimination. They have hardly moved, so there is no need to pivot.
    fn separate(&mut self) {
        let mut weights: Vec<_> = self.vectors.iter().map(|vector| self.basins.weights(self.plan, vector)).collect();
        for basin in 0..weights.len() {
            let (mut pivot, own) = (core::mem::take(&mut self.vectors[basin]), weights[basin].clone());
            self.plan.shares.scale(&mut pivot, 1.0 / own[basin]);
            for (other, row) in weights.iter_mut().enumerate() {
                let factor = row[basin] - f64::from(other == basin);
                row.iter_mut().zip(&own).for_each(|(weight, its)| *weight -= factor * its / own[basin]);
                if other != basin {
                    self.plan.shares.add(&mut self.vectors[other], -factor, &pivot);
                }
            }
            self.vectors[basin] = pivot;
        }
    }

    /// The rates between the weights, row by row. Those that stand for two hops can be slightly negative.
    fn rates(&self) -> Vec<f64> {
        let (count, basin_of) = (self.basins.count, &self.basins.basin_of);
        let mut rates = vec![crate::number::Total::ZERO; count * count];
        self.plan.for_each_move(|source, target, rate| {
            let (from, to) = (basin_of[source] as usize, basin_of[target] as usize);
            let Some(place) = self.plan.shares.place(source).filter(|_| from != to) else { return };
            for (row, vector) in rates.chunks_mut(count).zip(&self.vectors) {
                row[to] += vector[place] * rate;
                row[from] += -vector[place] * rate;
            }
        });
        over_ranks(self.plan, rates)
    }
}

impl<'a> Problem<'a> {
    /// One step of the chain uniformized at `rate`.
    fn step(&mut self, rate: f64, vector: &mut Vec<f64>, spare: &mut Vec<f64>) -> Result<()> {
        self.plan.for_each_tile(self.space, vector, &mut [spare], &|pending, written| {
            pending.multiply(1.0, 1.0 / rate, written[0]);
            0.0
        });
        core::mem::swap(vector, spare);
        self.meter.iterate(self.plan.entries)
    }

    /// Steps every basin's vector until a probe that began elsewhere lies in their space. Also gives the steps taken.
    fn settle(&mut self, rate: f64, allowance: f64) -> Result<Option<(Basis<'a>, f64)>> {
        let plan = self.plan;
        let Some(basins) = Basins::find(self, &Balance::default(), Slope::Fast(1e-3), Sides::Joined)?
            .filter(|it| (2..=MAX_BASINS).contains(&it.count))
        else {
            return Ok(None);
        };
        self.reserve(basins.count as f64 + 6.0)?;
        let mut probe: Vec<f64> = plan.shares.states().map(scattered).collect();
        let weights = basins.weights(plan, &probe);
        probe.iter_mut().zip(basins.own(plan)).for_each(|(value, &basin)| *value /= weights[basin as usize]);
        let members = |basin| basins.own(plan).iter().map(|&own| f64::from(own as usize == basin)).collect();
        let mut basis = Basis { plan, vectors: (0..basins.count).map(members).collect(), basins };
        let (mut next, mut steps) = (self.buffer(), 0.0);
        while steps * (basis.vectors.len() + 1) as f64 <= allowance {
            for vector in basis.vectors.iter_mut().chain([&mut probe]) {
                (0..STRIDE).try_for_each(|_| self.step(rate, vector, &mut next))?;
            }
            steps += STRIDE as f64;
            basis.separate();
            if basis.defect(&probe) <= self.options.tolerance / 100.0 {
                return Ok(Some((basis, steps)));
            }
        }
        Ok(None)
    }

    /// The answers, if the chain settles into a few basins long before the last of the times.
    pub(super) fn transient_by_basins(
        &mut self,
        times: &[f64],
        horizon: Horizon,
        rate: f64,
        steps: f64,
    ) -> Result<Option<Vec<Answer>>> {
        let asked = Asked { horizon, is_measured: false };
        let allowance = (steps.min(self.options.max_iterations as f64) / 4.0).min(1e5);
        let Some((basis, settled)) = self.settle(rate, allowance)? else { return Ok(None) };
        let (handover, tolerance) = (2.0 * settled / rate, self.options.tolerance);
        let at_handover = Asked { horizon: Horizon::default(), ..asked };
        let (reached, quality) = self.uniformize(&[handover], at_handover, rate, f64::INFINITY)?.swap_remove(0);
        let (weights, error) =
            (basis.basins.weights(self.plan, &reached), quality.error + basis.defect(&reached) + tolerance / 10.0);
        let early: Vec<f64> = times.iter().map(|time| time.min(handover)).collect();
        let mut answers = self.uniformize(&early, asked, rate, f64::INFINITY)?;

        // The negative rates are set to 0 and then mirrored, and the two answers extrapolated back.
        let rates = basis.rates();
        let chains = [|rate: f64| rate.max(0.0), f64::abs]
            .map(|repair| Moves::from_dense(weights.len(), &rates.iter().copied().map(repair).collect::<Vec<_>>()));
        for ((vector, quality), &time) in answers.iter_mut().zip(times).filter(|it| *it.1 > handover) {
            let follow = |chain| squared(chain, &weights, time - handover, horizon);
            let (clipped, mirrored) = (follow(&chains[0])?, follow(&chains[1])?);
            let shifts = || clipped.iter().zip(&mirrored).map(|(clipped, mirrored)| clipped - mirrored);
            let shift = shifts().map(f64::abs).sum::<f64>() / clipped.iter().sum::<f64>();
            let weights: Vec<f64> = shifts().zip(&clipped).map(|(shift, clipped)| clipped + shift).collect();
            if !horizon.is_accumulated {
                vector.fill(0.0);
            }
            *vector = basis.combine(&weights, core::mem::take(vector));
            vector.iter_mut().for_each(|value| *value = value.max(0.0));
            *quality = Quality { method: Method::Squaring, error: error + 10.0 * shift * shift, ..*quality };
        }
        Ok(answers.iter().all(|answer| answer.1.error <= tolerance).then_some(answers))
    }
}
