//! Drives the iterative methods, and decides when to believe them.
//!
//! A small residual does not prove a small error, since a slow mode hardly shows in it. So every problem is solved
//! twice, from an even start and from one that is nearly all in a few random states. A mode that the method cannot
//! move keeps the two apart, and the answer stands only if they agree.

use super::balance::Balance;
use super::basins::{Basins, Slope};
use super::krylov::{EXTRA_VECTORS, bicgstab};
use super::{Answer, MIN_VECTORS, Problem};
use crate::network::error::{Error, Result};
use crate::network::options::{Method, Quality};
use crate::network::plan::Relaxation;
use alloc::vec::Vec;
use core::mem::{swap, take};

/// A residual this small is mostly rounding.
const NOISE: f64 = 4.0 * f64::EPSILON;

/// The factor by which the true amplification of a residual may exceed the greatest that was seen.
const MARGIN: f64 = 3.0;

/// The share of a step that is taken where the whole of it could cycle for ever.
const DAMPING: f64 = 0.9;

/// One approach to the solution.
struct Trial {
    vector: Vec<f64>,
    residual: f64,
    /// The estimate of the error from this trial alone.
    error: f64,
    is_stalled: bool,
}

struct Iteration<'a, 'b> {
    problem: &'a mut Problem<'b>,
    balance: Balance<'a>,
    relaxation: Relaxation,
    basins: Option<Basins>,
    /// The greatest ratio seen between a change of the vector and the residual that it removed.
    amplification: f64,
    candidate: Vec<f64>,
    spare: Vec<f64>,
    krylov: Option<[Vec<f64>; EXTRA_VECTORS]>,
}

impl Problem<'_> {
    pub(super) fn iterate(&mut self, balance: Balance<'_>) -> Result<Answer> {
        if self.options.method != Method::Automatic {
            return self.attempt(balance, self.options.method, None);
        }
        let method = match self.reserve(MIN_VECTORS + EXTRA_VECTORS as f64) {
            Ok(()) => Method::BiCgStab,
            Err(_) => Method::GaussSeidel,
        };
        let basins = if self.is_stiff() { Basins::find(self, &balance, Slope::Fast(1e-3))? } else { None };
        let mut answer = self.attempt(balance, method, basins);
        let has_failed = |answer: &Result<Answer>| matches!(answer, Err(Error::NotConverged { .. }));
        if has_failed(&answer)
            && let Some(basins) = Basins::find(self, &balance, Slope::Fast(0.05))?
        {
            answer = self.attempt(balance, method, Some(basins));
        }
        if has_failed(&answer) {
            let guess = self.guess(&balance)?;
            // The flows between wells pass through unlikely states, which only plain sweeps get right.
            if let Some(basins) = Basins::find(self, &balance, Slope::Likeliest(&guess))? {
                answer = self.attempt(balance, Method::GaussSeidel, Some(basins));
            }
        }
        answer
    }

    /// A vector that has roughly the right shape within each well.
    fn guess(&mut self, balance: &Balance<'_>) -> Result<Vec<f64>> {
        let mut guess: Vec<f64> = (0..self.plan.states()).map(|state| f64::from(balance.is_active(state))).collect();
        let mut next = self.buffer();
        for _ in 0..200 {
            balance.sweep(self.plan, Relaxation::Successive(DAMPING), &guess, &mut next);
            swap(&mut guess, &mut next);
            self.meter.iterate(self.plan.entries)?;
        }
        Ok(guess)
    }

    fn attempt(&mut self, balance: Balance<'_>, method: Method, basins: Option<Basins>) -> Result<Answer> {
        let is_krylov = method == Method::BiCgStab;
        self.reserve(MIN_VECTORS + if is_krylov { EXTRA_VECTORS as f64 } else { 0.0 })?;
        self.meter.method = method;
        let relaxation = match method {
            Method::Power => Relaxation::Uniform(self.plan.fastest() / DAMPING),
            Method::Jacobi => Relaxation::Simultaneous(DAMPING),
            Method::Sor(factor) => Relaxation::Successive(factor),
            _ => Relaxation::Successive(1.0),
        };
        let (candidate, spare) = (self.buffer(), self.buffer());
        let krylov = is_krylov.then(|| core::array::from_fn(|_| self.buffer()));
        let mut iteration =
            Iteration { problem: self, balance, relaxation, basins, amplification: 1.0, candidate, spare, krylov };
        let answer = iteration.solve();
        let Iteration { candidate, spare, krylov, .. } = iteration;
        self.buffers.extend(krylov.into_iter().flatten().chain([candidate, spare]));
        answer
    }

    /// A vector with any values in it.
    pub(super) fn buffer(&mut self) -> Vec<f64> {
        let states = self.plan.states();
        self.buffers.pop().filter(|buffer| buffer.len() == states).unwrap_or_else(|| alloc::vec![0.0; states])
    }
}

/// A weight for each state, with a tail so heavy that a few of them outweigh all the rest.
pub(super) fn scattered(state: usize) -> f64 {
    let mix = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let uniform = (mix(mix(mix(state as u64 + 1))) >> 11) as f64 + 1.0;
    1.0 / (uniform * uniform)
}

/// How far apart two trials are.
struct Disagreement {
    /// In the probabilities.
    vector: f64,
    /// In what must be right relative to its size: the flow back to the start, and measures above 1.
    needed: f64,
    /// In any measure, relative to its size.
    wanted: f64,
}

impl Iteration<'_, '_> {
    fn solve(&mut self) -> Result<Answer> {
        let (tolerance, begun) = (self.problem.options.tolerance, self.problem.meter.iterations);
        let (mut target, mut trials) = (tolerance / 4.0, [self.trial(|_| 1.0), self.trial(scattered)]);
        loop {
            for trial in &mut trials {
                self.advance(trial, target)?;
                if trial.error > tolerance {
                    return Err(self.problem.meter.not_converged());
                }
            }
            let apart = self.compare(&trials);
            let error = trials.iter().fold(2.0 * apart.vector, |error, trial| error.max(trial.error));
            self.problem.meter.error = Some(error);
            let are_stalled = trials.iter().all(|trial| trial.is_stalled);
            if error <= tolerance && (apart.needed <= tolerance || are_stalled) {
                break;
            } else if are_stalled {
                return Err(self.problem.meter.not_converged());
            }
            target = trials.iter().filter(|it| !it.is_stalled).fold(target, |least, it| least.min(it.error)) / 30.0;
        }
        let apart = self.polish(&mut trials, self.problem.meter.iterations - begun + 200)?;
        let [first, second] = trials;
        let leak = if self.balance.restart.is_some() { apart.needed } else { 0.0 };
        let error = (2.0 * apart.vector).max(first.error).max(second.error).max(leak);
        let meter = &mut *self.problem.meter;
        meter.error = Some(error.max(apart.needed));
        if !(apart.needed <= tolerance && error <= tolerance) {
            return Err(meter.not_converged());
        }
        let quality = Quality { method: meter.method, iterations: meter.iterations, residual: first.residual, error };
        self.problem.buffers.push(second.vector);
        Ok((first.vector, quality))
    }

    /// Plain sweeps, which unlike a Krylov method bring small values as close to the truth as large ones.
    fn polish(&mut self, trials: &mut [Trial; 2], allowance: u64) -> Result<Disagreement> {
        let (tolerance, mut spent) = (self.problem.options.tolerance, 0);
        loop {
            let apart = self.compare(trials);
            let limit = if apart.needed > tolerance { 50 * allowance } else { allowance };
            if (apart.needed <= tolerance && apart.wanted <= 5.0 * tolerance) || spent >= limit {
                return Ok(apart);
            }
            let length = 8 + spent / 4;
            for trial in trials.iter_mut() {
                self.smooth(&mut trial.vector, length as usize, true)?;
                self.aggregate(&mut trial.vector)?;
            }
            spent += length;
        }
    }

    fn trial(&mut self, weight: fn(usize) -> f64) -> Trial {
        let (mut vector, plan, balance) = (self.problem.buffer(), self.problem.plan, self.balance);
        plan.shares.run([&mut vector], |share, [part]| {
            let states = part.iter_mut().zip(share.states.clone());
            states.for_each(|(value, state)| *value = if balance.is_active(state) { weight(state) } else { 0.0 });
            []
        });
        balance.normalize(plan, &mut vector);
        Trial { vector, residual: f64::INFINITY, error: f64::INFINITY, is_stalled: false }
    }

    fn compare(&self, [first, second]: &[Trial; 2]) -> Disagreement {
        let (shares, first, second) = (&self.problem.plan.shares, &first.vector[..], &second.vector[..]);
        let mut apart = Disagreement { vector: shares.distance(first, second), needed: 0.0, wanted: 0.0 };
        if let Some(restart) = self.balance.restart {
            let [gap, flow] =
                shares.zip([], [first, second, restart.leaks], |[], [a, b, leak]| [(a - b).abs() * leak, a * leak]);
            apart.needed = if flow > 0.0 { 2.0 * gap / flow } else { f64::INFINITY };
        }
        for observable in &self.problem.watched {
            let ((one, size), (other, _)) = (observable.weigh(first), observable.weigh(second));
            apart.needed = apart.needed.max((one - other).abs() / size.max(1.0));
            apart.wanted = apart.wanted.max((one - other).abs() / size.max(f64::MIN_POSITIVE));
        }
        apart
    }

    /// Works on a trial until its own estimate of its error is `target`, or it stops getting better.
    fn advance(&mut self, trial: &mut Trial, target: f64) -> Result<()> {
        if trial.residual.is_infinite() {
            self.smooth(&mut trial.vector, 4, true)?;
            self.aggregate(&mut trial.vector)?;
        }
        let begun = self.problem.meter.iterations;
        let (mut length, mut is_struggling, mut best) =
            (if self.krylov.is_some() { 200 } else { 8 }, false, (f64::INFINITY, begun));
        trial.residual = self.residual(&trial.vector)?;
        // Plain sweeps go on refining the small flows between basins after the residual has stopped showing it.
        let is_refining = self.basins.is_some() && self.krylov.is_none();
        let (floor, longest) = if is_refining { (-1.0, 16) } else { (NOISE, 1 << 14) };
        while trial.error > target && !trial.is_stalled {
            let before = trial.residual;
            if before > floor {
                trial.residual = self.cycle(&trial.vector, before, target, length, is_struggling)?;
                if trial.residual < before && before > 10.0 * NOISE {
                    let moved = self.problem.plan.shares.distance(&trial.vector, &self.candidate);
                    // Over a cycle that achieved little, the ratio is mostly chance.
                    self.amplification = self.amplification.max(moved / (before - trial.residual).max(before / 8.0));
                }
                swap(&mut trial.vector, &mut self.candidate);
            }
            let shift = self.aggregate(&mut trial.vector)?;
            if self.basins.is_some() {
                trial.residual = self.residual(&trial.vector)?;
            }
            if !trial.residual.is_finite() {
                return Err(self.problem.meter.not_converged());
            }
            trial.error = MARGIN * shift.max(self.amplification * trial.residual.max(f64::EPSILON));
            self.problem.meter.error = Some(trial.error);

            let now = self.problem.meter.iterations;
            if trial.residual > before / 2.0 {
                (length, is_struggling) = ((2 * length).min(longest), true);
            }
            let unrest = if is_refining { trial.residual.max(shift) } else { trial.residual };
            if unrest < best.0 / 2.0 {
                best = (unrest, now);
            }
            let patience = if unrest < 1e3 * NOISE { 100 } else { 5000 + 4 * (best.1 - begun) };
            trial.is_stalled = before <= floor || now - best.1 > patience;
        }
        Ok(())
    }

    /// Leaves a better vector in `candidate` and returns its residual. `spare` has the residual of `vector`.
    fn cycle(&mut self, vector: &[f64], residual: f64, target: f64, length: usize, is_damped: bool) -> Result<f64> {
        let (plan, balance, relaxation) = (self.problem.plan, self.balance, self.relaxation);
        let mut candidate = take(&mut self.candidate);
        let mut outcome = f64::INFINITY;
        if let Some(vectors) = &mut self.krylov {
            // Between corrections of the basins' weights, it is no use going far.
            let reduction = if self.basins.is_some() { 1e-4 } else { 1e-7 };
            let goal = (target / self.amplification / MARGIN / 2.0)
                .clamp(residual * reduction, residual / 30.0)
                .max(NOISE / 2.0);
            let sweep = |input: &[f64], output: &mut [f64]| {
                balance.sweep(plan, relaxation, input, output);
                self.problem.meter.iterate(plan.entries)
            };
            bicgstab(&plan.shares, sweep, (&mut candidate, &mut self.spare), vectors, goal, length)?;
            plan.shares.zip([&mut candidate], [vector], |[value], [old]| {
                *value = (old + *value).max(1e-9 * old);
                []
            });
            // A run that broke down may have gone arbitrarily far.
            if plan.shares.sum(&candidate) < 1e100 {
                self.smooth(&mut candidate, 1, true)?;
                outcome = self.residual(&candidate)?;
            }
        }
        if outcome.is_nan() || outcome >= residual {
            candidate.copy_from_slice(vector);
        }
        if outcome.is_nan() || outcome >= residual / 2.0 {
            self.smooth(&mut candidate, length, is_damped || self.krylov.is_some())?;
            outcome = self.residual(&candidate)?;
        }
        self.candidate = candidate;
        Ok(outcome)
    }

    fn sweep(&mut self, vector: &[f64]) -> Result<()> {
        self.balance.sweep(self.problem.plan, self.relaxation, vector, &mut self.spare);
        self.problem.meter.iterate(self.problem.plan.entries)
    }

    /// Leaves in `spare` the change that a sweep would make, and returns its size.
    fn residual(&mut self, vector: &[f64]) -> Result<f64> {
        self.sweep(vector)?;
        let [size] = self.problem.plan.shares.zip([&mut self.spare], [vector], |[swept], [old]| {
            *swept -= old;
            [swept.abs()]
        });
        Ok(size)
    }

    fn smooth(&mut self, vector: &mut Vec<f64>, sweeps: usize, is_damped: bool) -> Result<()> {
        let plan = self.problem.plan;
        let may_overshoot = matches!(self.relaxation, Relaxation::Successive(factor) if factor > 1.0);
        for _ in 0..sweeps {
            self.sweep(vector)?;
            if is_damped || may_overshoot {
                let share = if is_damped { DAMPING } else { 1.0 };
                plan.shares.zip([vector], [&self.spare], |[value], [swept]| {
                    *value = (share * swept + (1.0 - share) * *value).abs();
                    []
                });
            } else {
                swap(vector, &mut self.spare);
            }
        }
        self.balance.normalize(plan, vector);
        Ok(())
    }

    fn aggregate(&mut self, vector: &mut [f64]) -> Result<f64> {
        let Some(basins) = &self.basins else { return Ok(0.0) };
        self.problem.meter.spend(self.problem.plan.entries as u64)?;
        basins.correct(self.problem.plan, &self.balance, vector)
    }
}
