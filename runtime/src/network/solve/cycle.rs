//! One round of an iterative method: corrections by aggregation, some sweeps, and whatever speeds them up.

use super::Problem;
use super::anderson::Anderson;
use super::balance::Balance;
use super::basins::Basins;
use super::coarse::Care;
use super::krylov::{self, bicgstab};
use super::margins::Margins;
use crate::chain::numeric::vectors;
use crate::network::error::Result;
use crate::network::plan::{Relaxation, Swept};
use crate::number::Total;
use crate::number::chance::uniform;
use alloc::boxed::Box;
use alloc::vec::Vec;

/// A residual this small is mostly rounding.
pub const NOISE: f64 = 4.0 * f64::EPSILON;

/// The share of a step that is taken where the whole of it could cycle for ever.
pub const DAMPING: f64 = 0.9;

/// With a residual above this, a cycle is too far from linear for a mixture of results to be any good.
pub const FAR: f64 = 0.1;

pub enum Accelerator {
    None,
    Anderson(Anderson),
    Krylov(Box<[Vec<f64>; krylov::VECTORS]>),
}

impl Accelerator {
    pub fn into_vectors(self) -> Vec<Vec<f64>> {
        match self {
            Self::None => Vec::new(),
            Self::Anderson(anderson) => anderson.vectors,
            Self::Krylov(vectors) => Vec::from(*vectors),
        }
    }
}

/// Everything about a cycle but its accelerator.
pub struct Smoother<'a, 'b> {
    pub problem: &'a mut Problem<'b>,
    pub balance: Balance<'a>,
    pub relaxation: Relaxation,
    pub basins: Option<Basins>,
    pub margins: Option<Margins>,
    pub care: Care,
    /// Whether the last sweep of a cycle is damped.
    pub is_damped: bool,
    pub spare: Vec<f64>,
}

/// What a cycle did.
#[derive(Clone, Copy)]
pub struct Outcome {
    /// The change that its sweeps and corrections made to the vector that it was given, or would make to its result.
    pub residual: f64,
    /// How far the vector went.
    pub moved: f64,
    /// How much of that came after the residual was taken.
    pub ahead: f64,
    /// The change that one sweep made.
    pub change: f64,
    /// The change that the aggregated chains asked for.
    pub shift: f64,
}

impl Outcome {
    pub const UNKNOWN: Outcome =
        Outcome { residual: f64::INFINITY, moved: 0.0, ahead: 0.0, change: f64::INFINITY, shift: 0.0 };
}

impl<'a, 'b> Smoother<'a, 'b> {
    pub fn new(problem: &'a mut Problem<'b>, balance: Balance<'a>, relaxation: Relaxation) -> Self {
        let (basins, margins, spare) = (None, None, Vec::new());
        Smoother {
            problem,
            balance,
            relaxation,
            basins,
            margins,
            care: Care { floor: 0.0, share: 1.0, limit: f64::INFINITY },
            is_damped: false,
            spare,
        }
    }

    /// For the flow back to the start and each watched function: its value and its size.
    pub fn values(&self, vector: &[f64]) -> Vec<f64> {
        let Problem { plan, watched, .. } = &*self.problem;
        let flow = self.balance.restart.map_or(1.0, |restart| plan.shares.dot(vector, restart.leaks));
        // With a random weight for each state, the flow also shows a change in where it leaves.
        let traced = self.balance.restart.filter(|restart| restart.is_traced).map(|restart| {
            let [weighed] = plan.shares.run([], |share, []| {
                let flows = share.of(vector).iter().zip(share.of(restart.leaks)).map(|(value, leak)| value * leak);
                let states = plan.shares.states().start + share.states.start..;
                let mut total = Total::ZERO;
                flows.zip(states).for_each(|(flow, state)| total += flow * uniform(0, state));
                [total.value()]
            });
            [weighed, weighed]
        });
        [[flow; 2]].into_iter().chain(watched.iter().map(|it| it.weigh(plan, vector))).chain(traced).flatten().collect()
    }

    fn sweep(&mut self, vector: &mut [f64], is_damped: bool) -> Result<Swept> {
        let relaxation = match self.relaxation {
            Relaxation::Successive(factor) if is_damped => Relaxation::Successive(factor.min(DAMPING)),
            relaxation => relaxation,
        };
        let Problem { plan, space, meter, .. } = self.problem;
        let swept = plan.sweep(space, self.balance.sweep(plan, relaxation, vector), vector, &mut self.spare);
        meter.iterate(plan.entries).map(|()| swept)
    }

    /// Corrects and then sweeps. Also returns the factor that would normalize the vector.
    fn smooth(&mut self, vector: &mut [f64], sweeps: usize, is_mixed: bool) -> Result<(Outcome, f64)> {
        let (plan, mut shift) = (self.problem.plan, 0.0);
        if let Some(margins) = &self.margins {
            self.problem.meter.spend(plan.entries as u64 / 4)?;
            shift += margins.correct(plan, vector, self.care);
        }
        if let Some(basins) = &self.basins {
            self.problem.meter.spend(plan.entries as u64)?;
            shift += basins.correct(plan, &self.balance, vector)?;
        }
        // Processors of different kinds round differently, and the ranks must take the same decisions.
        shift = -plan.shares.team.least(-shift);
        // Where nothing else stirs the vector, one damped sweep in a cycle is too few.
        let is_bare = !is_mixed && self.margins.is_none();
        let (mut moved, mut swept) = (shift, Swept::default());
        for left in (0..sweeps).rev() {
            swept = self.sweep(vector, self.is_damped && (left == 0 || is_bare))?;
            if matches!(self.relaxation, Relaxation::Successive(factor) if factor > 1.0) {
                plan.shares.change(vector, &|_, part| part.iter_mut().for_each(|value| *value = value.abs()));
                swept.sum = plan.shares.sum(vector);
            }
            moved += swept.change / swept.sum;
        }
        let change = swept.change / swept.sum;
        Ok((
            Outcome { residual: change + shift, moved, ahead: 0.0, change, shift },
            self.balance.normalize(plan, vector, swept.sum),
        ))
    }

    /// A cycle without acceleration, which brings small values as close to the truth as large ones.
    pub fn plain(&mut self, vector: &mut [f64], sweeps: usize) -> Result<Outcome> {
        let (outcome, scale) = self.smooth(vector, sweeps, false)?;
        self.problem.plan.shares.scale(vector, scale);
        Ok(outcome)
    }

    /// A cycle that need not take the residual below `goal`.
    pub fn cycle(&mut self, by: &mut Accelerator, vector: &mut [f64], length: usize, goal: f64) -> Result<Outcome> {
        let shares = &self.problem.plan.shares;
        match by {
            Accelerator::None => self.plain(vector, length),
            Accelerator::Krylov(vectors) => self.krylov(vectors, vector, length, goal),
            Accelerator::Anderson(anderson) => {
                let (Outcome { change, shift, .. }, scale) = self.smooth(vector, length, true)?;
                let size = anderson.observe(shares, vector, scale);
                // A vector that comes back to itself after several sweeps, but not after one, is going round.
                if change > 4.0 * size.max(NOISE) && self.margins.is_none() && self.basins.is_none() {
                    self.is_damped = true;
                }
                let residual = size.max(change);
                let moved = anderson.mix(shares, vector, scale, residual <= goal || residual > FAR);
                Ok(Outcome { residual, moved, ahead: moved, change, shift })
            }
        }
    }

    fn krylov(
        &mut self,
        vectors: &mut [Vec<f64>; krylov::VECTORS],
        vector: &mut [f64],
        length: usize,
        goal: f64,
    ) -> Result<Outcome> {
        let shares = &self.problem.plan.shares;
        shares.copy(&mut vectors[1], vector);
        let before = self.sweep(&mut vectors[1], false)?.change;
        shares.add(&mut vectors[1], -1.0, vector);
        // Between corrections of the basins' weights, it is no use going far.
        let reduction = if self.basins.is_some() { 1e-4 } else { 1e-7 };
        let goal = (goal / 2.0).max(before * reduction).min(before / 30.0).max(NOISE / 2.0);
        if before > NOISE {
            bicgstab(shares, &mut |vector| self.sweep(vector, false).map(drop), vectors, goal, length)?;
        } else {
            vectors[0].fill(0.0);
        }
        let candidate = &mut vectors[0];
        shares.change(candidate, &|share, part| {
            vectors::update(part, share.of(vector), |correction, old| (old + correction).max(1e-9 * old));
        });
        // A run that broke down may have gone arbitrarily far.
        let mut outcome = Outcome::UNKNOWN;
        self.is_damped = true;
        let sum = shares.sum(candidate);
        if sum < 1e100 {
            let scale = self.balance.normalize(self.problem.plan, candidate, sum);
            shares.scale(candidate, scale);
            outcome = self.plain(candidate, if self.basins.is_some() { 16 } else { 2 })?;
        }
        if outcome.change.is_nan() || outcome.change >= before.max(NOISE) && self.basins.is_none() {
            shares.copy(candidate, vector);
        }
        if outcome.change.is_nan() || outcome.change >= (before / 2.0).max(NOISE) {
            outcome = self.plain(candidate, length)?;
        }
        Ok(Outcome {
            moved: shares.run([vector], |share, [it]| vectors::replace(it, share.of(candidate)))[1],
            ..outcome
        })
    }
}
