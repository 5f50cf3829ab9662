//! Which iterative methods are tried, in what order, and with how many vectors.

use super::anderson::{Anderson, MAX_DEPTH};
use super::balance::Balance;
use super::basins::{Basins, Sides, Slope};
use super::cycle::{Accelerator, DAMPING, Smoother};
use super::iteration::{Iteration, Saved};
use super::margins::Margins;
use super::trial::Trial;
use super::{Answer, MIN_VECTORS, Problem, digest, krylov};
use crate::network::error::{Error, Result};
use crate::network::options::Method;
use crate::network::plan::Relaxation;
use alloc::boxed::Box;
use alloc::vec::Vec;

/// By choice, a solve takes no more than this many vectors and bytes, its plan included.
const MAX_VECTORS: f64 = 7.5;
const SPARE_BYTES: f64 = 20e6;

/// What it takes to keep the first trial's vector in place of its digest.
const SECOND: f64 = 1.0 - digest::SIZE;

/// The automatic method's attempts.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Attempt {
    Accelerated,
    /// BiCGStab, and if the chain is stiff, the basins of its fast moves.
    Krylov,
    SmallerBasins,
    Wells,
}

impl Problem<'_> {
    pub(super) fn iterate(&mut self, balance: Balance<'_>) -> Result<Answer> {
        let mut saved = Saved::resume(self, &balance)?;
        let mut answer = Err(self.meter.not_converged());
        for attempt in [Attempt::Accelerated, Attempt::Krylov, Attempt::SmallerBasins, Attempt::Wells] {
            let is_automatic = self.options.method == Method::Automatic;
            if is_automatic && saved.as_ref().is_some_and(|saved| saved.attempt > attempt as usize) {
                continue;
            }
            let krylov =
                if self.has_room(MIN_VECTORS + krylov::VECTORS as f64) { Method::BiCgStab } else { Method::Anderson };
            let (method, basins) = match attempt {
                _ if !is_automatic => (self.options.method, None),
                // The margins cure most stiffness, but only where nothing leaves or keeps apart.
                Attempt::Accelerated if self.is_stiff() && (balance.restart.is_some() || balance.classes.is_some()) => {
                    continue;
                }
                Attempt::Accelerated => (Method::Anderson, None),
                Attempt::Krylov if !self.is_stiff() => (krylov, None),
                Attempt::Krylov => (krylov, self.several_basins(&balance, Slope::Fast(1e-3))?),
                Attempt::SmallerBasins => (krylov, self.several_basins(&balance, Slope::Fast(0.05))?),
                // The flows between wells pass through unlikely states, which only plain sweeps get right.
                Attempt::Wells => {
                    let Some(guess) = self.guess(balance)? else { continue };
                    (Method::GaussSeidel, self.several_basins(&balance, Slope::Likeliest(&guess))?)
                }
            };
            if attempt > Attempt::Krylov && basins.is_none() {
                continue;
            }
            answer = self.attempt(balance, (attempt, method), basins, saved.take());
            answer = answer.and_then(|answer| self.confirm(&balance, answer));
            let is_spent = self.meter.iterations >= self.options.max_iterations;
            if !is_automatic || is_spent || !matches!(answer, Err(Error::NotConverged { .. })) {
                break;
            }
        }
        answer
    }

    fn several_basins(&mut self, balance: &Balance<'_>, slope: Slope<'_>) -> Result<Option<Basins>> {
        Ok(Basins::find(self, balance, slope, Sides::Apart)?.filter(|basins| basins.floors > 1))
    }

    /// The whole of a vector that has roughly the right shape within each well; nothing if that does not fit.
    fn guess(&mut self, balance: Balance<'_>) -> Result<Option<Vec<f64>>> {
        let (plan, states) = (self.plan, self.plan.states() as f64);
        if self.meter.reserve(states, 72.0 * states).is_err() {
            return Ok(None);
        }
        let mut guess = Vec::from_iter((0..plan.shares.states().len()).map(|at| f64::from(balance.is_active(at))));
        Smoother::new(self, balance, Relaxation::Successive(DAMPING)).plain(&mut guess, 200)?;
        Ok(Some(plan.shares.whole(&guess)))
    }

    fn attempt(
        &mut self,
        balance: Balance<'_>,
        (attempt, mut method): (Attempt, Method),
        basins: Option<Basins>,
        saved: Option<Saved>,
    ) -> Result<Answer> {
        let wants_margins = method == Method::Anderson && attempt == Attempt::Accelerated;
        let masks = f64::from(balance.restart.is_some()) + f64::from(balance.active.is_some()) * 0.625;
        let (least, mut relaxation, mut count) = (MIN_VECTORS + masks, Relaxation::Successive(1.0), 0);
        let allowance = MAX_VECTORS + (SPARE_BYTES - self.plan.bytes() as f64) / 8.0 / self.plan.states() as f64;
        let mut accelerator = Accelerator::None;
        self.reserve(least + f64::from(matches!(method, Method::Power | Method::Jacobi)))?;
        match method {
            Method::Power => relaxation = Relaxation::Uniform(self.plan.fastest() / DAMPING),
            Method::Jacobi => relaxation = Relaxation::Simultaneous(DAMPING),
            Method::Sor(factor) => relaxation = Relaxation::Successive(factor),
            Method::BiCgStab => {
                count = krylov::VECTORS;
                self.reserve(least + count as f64)?;
                accelerator = Accelerator::Krylov(Box::new(core::array::from_fn(|_| self.buffer())));
            }
            Method::Anderson => {
                let depths = (3..=((allowance - least - SECOND) as usize).clamp(3, MAX_DEPTH + 1)).rev();
                count = depths.into_iter().find(|&count| self.has_room(least + count as f64)).unwrap_or(0);
                match count {
                    0 => method = Method::GaussSeidel,
                    _ => {
                        accelerator = Accelerator::Anderson(Anderson::new((0..count).map(|_| self.buffer()).collect()))
                    }
                }
            }
            _ => {}
        }
        self.meter.method = method;
        // Where memory is too short for any acceleration, the solve takes as little as it can.
        let wanted = least + count.max(3) as f64 + SECOND;
        let has_room = wanted <= allowance.max(5.0) && self.has_room(wanted);
        let is_whole = balance.restart.is_none() && balance.classes.is_none();
        let margins = if wants_margins && is_whole { Margins::new(self.plan) } else { None };
        let smoother = Smoother { basins, margins, ..Smoother::new(self, balance, relaxation) };
        let mut iteration = Iteration::new(Trial::new(smoother, accelerator), attempt as usize, has_room);
        let answer = iteration.solve(saved);
        let vectors = iteration.trial.accelerator.into_vectors();
        self.buffers.extend(vectors);
        answer
    }
}
