//! Decides when to believe an iterative method.
//!
//! A small residual does not prove a small error, since a slow mode hardly shows in it. So a second trial follows the
//! first, from a start that is nearly all in a few random states. A mode that the method cannot move keeps the two
//! apart, and the answer stands only if they agree.

use super::balance::Balance;
use super::checkpoint::Snapshot;
use super::cycle::{NOISE, Smoother};
use super::trial::{MARGIN, Trial};
use super::{Answer, Problem, digest};
use crate::chain::numeric::vectors;
use crate::network::error::{Error, Result};
use crate::network::options::Quality;
use crate::network::plan::Plan;
use alloc::vec::Vec;
use core::mem::take;
use core::ops::Range;

/// For each start, the least mass that the margins leave. They differ, so that an answer which rests on it fails.
const FLOORS: [f64; 2] = [1e-120, 1e-90];

/// The share of an even start that is mixed into an earlier solution, so that no well is left empty.
const FRESH: f64 = 1e-3;

/// The second trial has borne out the first once it is this close to it in all, and within `NEAR_EACH` of each
/// probability, but for states that together have less than the tolerance.
const NEAR: f64 = 1e-5;
const NEAR_EACH: f64 = 0.01;

/// A measure is known to be within this many tolerances of its size, or else is watched until it stops moving.
const MEASURES: f64 = 5.0;

/// What a finished trial leaves for the next to be compared with.
#[derive(Default)]
struct Summary {
    /// The whole vector if it is already good enough and there is room for it, and otherwise its digest.
    vector: Vec<f64>,
    is_whole: bool,
    error: f64,
    /// Its residual, and the change that its last sweep made.
    residual: f64,
    change: f64,
    /// For each functional, its value and its size.
    values: Vec<f64>,
}

/// What a checkpoint holds.
#[derive(Default)]
pub struct Saved {
    pub attempt: usize,
    turn: usize,
    amplification: f64,
    vector: Vec<f64>,
    earlier: Summary,
}

/// The stage of a checkpoint that is about these equations.
fn stage(balance: &Balance<'_>) -> u64 {
    u64::from(balance.restart.is_some()) + u64::from(balance.active.is_some())
}

/// A checkpoint has a trial's vector, and the earlier one's whole or else its digest, as its first number says.
fn parts(plan: &Plan, numbers: &[f64], index: usize, rank: usize) -> Range<usize> {
    if index == 0 || numbers[0] > 0.0 {
        plan.shares.states_of(rank)
    } else {
        digest::span(plan, plan.shares.tiles_of(rank))
    }
}

impl Saved {
    pub fn resume(problem: &mut Problem<'_>, balance: &Balance<'_>) -> Result<Option<Saved>> {
        let plan = problem.plan;
        let snapshot = problem.resume(stage(balance), &|numbers, index, rank| parts(plan, numbers, index, rank))?;
        Ok(snapshot.and_then(|Snapshot { numbers, vectors }| {
            let (&[is_whole, error, residual, change, attempt, turn, amplification], values) =
                numbers.split_first_chunk()?;
            let mut vectors = vectors.into_iter();
            let (vector, earlier) = (vectors.next()?, vectors.next().unwrap_or_default());
            let earlier =
                Summary { vector: earlier, is_whole: is_whole > 0.0, error, residual, change, values: values.into() };
            Some(Saved { attempt: attempt as usize, turn: turn as usize, amplification, vector, earlier })
        }))
    }
}

/// A weight for each state, with a tail so heavy that a few of them outweigh all the rest.
pub(super) fn scattered(state: usize) -> f64 {
    let mix = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let uniform = (mix(mix(mix(state as u64 + 1))) >> 11).cast_signed() as f64 + 1.0;
    1.0 / (uniform * uniform)
}

pub struct Iteration<'a, 'b> {
    pub trial: Trial<'a, 'b>,
    attempt: usize,
    /// Whether there is room for the vectors of two trials.
    has_room: bool,
    /// The number of the trial. The even ones have even starts.
    turn: usize,
    earlier: Summary,
    tolerance: f64,
}

/// How a trial ended.
enum End {
    /// It came near enough to bear out the earlier one, whose error is this.
    Confirmed(f64),
    /// It went all the way. It has these values, and says whether its error alone vouches for them.
    Converged(Vec<f64>, bool),
}

impl<'a, 'b> Iteration<'a, 'b> {
    pub fn new(trial: Trial<'a, 'b>, attempt: usize, has_room: bool) -> Self {
        let tolerance = trial.smoother.problem.options.tolerance;
        Iteration { trial, attempt, has_room, turn: 0, earlier: Summary::default(), tolerance }
    }

    pub fn solve(&mut self, saved: Option<Saved>) -> Result<Answer> {
        match saved {
            Some(Saved { turn, amplification, vector, earlier, .. }) => {
                (self.turn, self.earlier) = (turn, earlier);
                (self.trial.vector, self.trial.least_amplification) = (vector, amplification);
                self.trial.begin(FLOORS[turn % 2]);
                self.trial.take_up();
            }
            None => {
                // With room for only one vector, the scattered start goes first, and only as far as it must.
                let Smoother { problem, balance, .. } = &self.trial.smoother;
                self.turn = usize::from(!self.has_room && !problem.is_stiff() && balance.restart.is_none());
                self.start();
            }
        }
        let answer = self.trials();
        let problem = &*self.trial.smoother.problem;
        let is_spent = problem.meter.iterations >= problem.options.max_iterations;
        if answer.as_ref().is_err_and(|error| *error == Error::Cancelled || is_spent) {
            self.save()?;
        }
        answer
    }

    fn trials(&mut self) -> Result<Answer> {
        loop {
            let mut is_tightened = !self.has_earlier() || self.earlier.error > self.tolerance;
            let (values, is_settled) = loop {
                let (values, is_settled) = match self.converge(None)? {
                    End::Converged(values, is_settled) => (values, is_settled),
                    End::Confirmed(error) => {
                        let Summary { vector, change, .. } = take(&mut self.earlier);
                        self.trial.smoother.problem.buffers.push(take(&mut self.trial.vector));
                        return Ok((vector, self.quality(change, error)));
                    }
                };
                if self.earlier.error > self.tolerance {
                    if let Some(error) = self.borne_out().filter(|_| is_settled) {
                        return Ok((take(&mut self.trial.vector), self.quality(self.trial.latest().change, error)));
                    }
                } else if self.has_earlier() {
                    let (error, needed) = self.compare(&values);
                    if error.max(needed) <= self.tolerance {
                        return Ok((take(&mut self.trial.vector), self.quality(self.trial.latest().change, error)));
                    }
                    self.distrust(error.max(needed))?;
                }
                if core::mem::replace(&mut is_tightened, true) {
                    break (values, is_settled);
                }
                self.trial.go_on();
            };
            let (Smoother { problem, .. }, latest) = (&self.trial.smoother, self.trial.latest());
            let (error, is_whole) = (self.trial.error(), self.has_room && is_settled && !problem.is_stiff());
            self.earlier = Summary::default();
            let vector =
                if is_whole { take(&mut self.trial.vector) } else { digest::of(problem.plan, &self.trial.vector) };
            self.earlier =
                Summary { vector, is_whole, error, residual: latest.residual, change: latest.change, values };
            self.turn += 1;
            self.start();
        }
    }

    fn has_earlier(&self) -> bool {
        !self.earlier.values.is_empty()
    }

    /// This trial's error, if the earlier one, which stopped short, had come near enough to it.
    fn borne_out(&self) -> Option<f64> {
        let plan = self.trial.smoother.problem.plan;
        let [apart, excess] = digest::distance(plan, &self.earlier.vector, &self.trial.vector, NEAR_EACH);
        (apart <= 4.0 * self.earlier.error && excess <= self.tolerance).then(|| self.trial.error().max(excess))
    }

    fn quality(&self, residual: f64, error: f64) -> Quality {
        let meter = &self.trial.smoother.problem.meter;
        Quality { method: meter.method, iterations: meter.iterations, residual, error: error.max(8.0 * NOISE) }
    }

    /// Reckons with a residual that hides more than was thought, which is hopeless if rounding alone would hide too much.
    fn distrust(&mut self, apart: f64) -> Result<()> {
        let implied = apart / self.trial.latest().residual.max(self.earlier.residual).max(f64::EPSILON);
        let meter = &mut *self.trial.smoother.problem.meter;
        meter.error = Some(apart);
        if implied * f64::EPSILON > 30.0 * self.tolerance || self.turn > 4 {
            return Err(meter.not_converged());
        }
        let wanted = (2.0 * implied).max(2.0 * self.trial.amplification()).min(self.tolerance / (4.0 * MARGIN * NOISE));
        self.trial.least_amplification = self.trial.least_amplification.max(wanted);
        Ok(())
    }

    /// Fills the vector with this trial's start.
    fn start(&mut self) {
        self.trial.begin(FLOORS[self.turn % 2]);
        let Trial { smoother: Smoother { problem, balance, .. }, vector, .. } = &mut self.trial;
        if vector.is_empty() {
            *vector = problem.buffer();
        }
        let (plan, is_even) = (problem.plan, self.turn.is_multiple_of(2));
        let (first, fresh) = (plan.shares.states().start, FRESH / plan.states() as f64);
        let warm = if balance.restart.is_none() { problem.warm.take() } else { None };
        plan.shares.change(vector, &|share, part| {
            let places = part.iter_mut().zip(share.states.clone());
            match &warm {
                Some(warm) if is_even => places.for_each(|(value, place)| *value = warm[place] + fresh),
                _ if is_even => part.fill(1.0),
                _ => places.for_each(|(value, place)| *value = scattered(first + place)),
            }
            let active = balance.active.map_or(&[][..], |active| &active[share.states.clone()]);
            part.iter_mut().zip(active).for_each(|(value, &is_active)| *value *= f64::from(is_active));
        });
        let sum = plan.shares.sum(vector);
        let scale = balance.normalize(plan, vector, sum);
        plan.shares.scale(vector, scale);
    }

    fn save(&mut self) -> Result<()> {
        let Summary { vector, is_whole, error, residual, change, values } = &self.earlier;
        let (attempt, turn) = (self.attempt as f64, self.turn as f64);
        let numbers = [f64::from(*is_whole), *error, *residual, *change, attempt, turn, self.trial.amplification()];
        let (Smoother { problem, balance, .. }, vectors) = (&mut self.trial.smoother, [&self.trial.vector[..], vector]);
        let (plan, vectors) = (problem.plan, &vectors[..=usize::from(!values.is_empty())]);
        problem.save(stage(balance), &[&numbers[..], values].concat(), vectors, &|numbers, index, rank| {
            parts(plan, numbers, index, rank)
        })
    }

    fn values(&self) -> Vec<f64> {
        self.trial.smoother.values(&self.trial.vector)
    }

    /// The earlier trial's error, if this one has come near enough to show that no slow mode is hiding more.
    fn confirm(&self) -> Option<f64> {
        let (Summary { vector: earlier, error, residual, .. }, vector) = (&self.earlier, &self.trial.vector);
        let error = error.max(MARGIN * self.trial.amplification() * residual);
        if !self.earlier.is_whole || self.trial.error() > 10.0 * NEAR || error > self.tolerance {
            return None;
        }
        let [apart, excess] = self.trial.smoother.problem.plan.shares.run([], |share, []| {
            let (one, other) = (share.of(earlier), share.of(vector));
            let excess = vectors::total_over(one, other, |one, other| ((one - other).abs() - NEAR_EACH * one).max(0.0));
            [vectors::distance(one, other), excess]
        });
        (apart <= NEAR.min(self.trial.error()) && excess <= error).then_some(error)
    }

    /// Takes a trial to its end, or to a `strict` error.
    fn converge(&mut self, strict: Option<f64>) -> Result<End> {
        let (tolerance, begun) = (self.tolerance, self.trial.smoother.problem.meter.iterations);
        let is_probe = self.turn == 1 && !self.has_earlier();
        let strict = strict.or(is_probe.then_some(NEAR.max(tolerance)));
        let target = strict.unwrap_or(tolerance / if self.turn == 0 { 3.0 } else { 2.0 });
        while self.trial.cycle(target)? && self.trial.error() > target {
            if let Some(error) = self.confirm() {
                return Ok(End::Confirmed(error));
            } else if self.trial.smoother.problem.is_save_due() {
                self.save()?;
            }
        }
        let (Smoother { problem, balance, .. }, error) = (&self.trial.smoother, self.trial.error());
        if error > tolerance.max(target) {
            return Err(problem.meter.not_converged());
        } else if is_probe {
            self.trial.least_amplification = self.trial.amplification();
            return Ok(End::Converged(self.values(), false));
        }
        let (mut values, allowance) = (self.values(), problem.meter.iterations - begun + 100);
        let bounds = problem.watched.iter().map(|observable| observable.bound());
        // How many times the vector's error a measure's relative error can be.
        let leverage = bounds.zip(values.chunks(2).skip(1)).map(|(bound, value)| bound / value[1]).fold(1.0, f64::max);
        if balance.restart.is_none() && error * leverage <= MEASURES * tolerance {
            return Ok(End::Converged(values, true));
        } else if balance.restart.is_none() && leverage <= 1e3 && strict.is_none() {
            return self.converge(Some(MEASURES * tolerance / leverage / 1.5));
        }
        // A small value needs more for its relative accuracy.
        let (mut spent, balance) = (0, *balance);
        loop {
            let (Trial { smoother, vector, .. }, cycles) = (&mut self.trial, 2 + spent / 16);
            (0..cycles).try_for_each(|_| smoother.plain(vector, 4).map(drop))?;
            let before = core::mem::replace(&mut values, self.values());
            let (needed, wanted) = differences(&before, &values, &balance);
            spent += 4 * cycles;
            let limit = if needed > tolerance / 10.0 { 50 * allowance } else { allowance };
            if (needed <= tolerance / 10.0 && wanted <= tolerance) || spent >= limit {
                return Ok(End::Converged(values, false));
            }
        }
    }

    /// The estimate of the error from both trials, and how far apart they are in what must be right for its size.
    fn compare(&self, values: &[f64]) -> (f64, f64) {
        let (earlier, vector, plan) = (&self.earlier, &self.trial.vector, self.trial.smoother.problem.plan);
        let apart = match earlier.is_whole {
            true => 2.0 * plan.shares.distance(&earlier.vector, vector),
            false => digest::distance(plan, &earlier.vector, vector, 0.0)[0],
        };
        let balance = &self.trial.smoother.balance;
        let flow = 2.0 * differences(&earlier.values[..2], &values[..2], balance).0;
        (apart.max(flow).max(self.trial.error()).max(earlier.error), differences(&earlier.values, values, balance).0)
    }
}

/// The greatest difference that the tolerance applies to, and the greatest relative one. A measure below 1 is held to
/// it absolutely, unless the vector is yet to be divided by the flow.
pub fn differences(one: &[f64], other: &[f64], balance: &Balance<'_>) -> (f64, f64) {
    let (mut needed, mut wanted) = (0.0_f64, 0.0_f64);
    for (one, other) in one.chunks(2).zip(other.chunks(2)) {
        let (gap, size) = ((one[0] - other[0]).abs(), one[1].max(f64::MIN_POSITIVE));
        needed = needed.max(gap / if balance.restart.is_some() { size } else { size.max(1.0) });
        wanted = wanted.max(gap / size);
    }
    (needed, wanted)
}
