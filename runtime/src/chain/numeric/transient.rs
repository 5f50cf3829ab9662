//! The distribution after a given time, by sparse steps or dense squarings, whichever is less work.

use super::poisson::LEAST_CUT;
use super::{Mixture, Moves, Stepper, Way, long_run, rescale, squaring, vectors};
use crate::chain::{ErrorKind, Result};
use alloc::{vec, vec::Vec};

/// The most work that is undertaken, in rough nanoseconds.
const MAX_WORK: f64 = 2e11;

/// How near the long run a distribution must be for the remaining steps to be skipped. It can only come nearer, both
/// in total and in the ratio of each entry.
const SETTLED: f64 = 1e-10;

/// Up to this many states, even the least entry of an answer is given its digits.
pub(crate) const EXACT: usize = 1024;

/// The most that the Poisson weights leave out, as a share of the least number that is wanted.
const SLIGHT: f64 = 1e-10;

/// What is asked about a time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Horizon {
    /// Whether it is counted in whole steps.
    pub is_discrete: bool,
    /// Whether the answer is the time spent in each state so far.
    pub is_accumulated: bool,
}

impl Horizon {
    /// Jumps a unit of time. The margin lets every state stay, without which the jumps could be periodic.
    pub(crate) fn rate(self, fastest: f64) -> f64 {
        if self.is_discrete { 1.0 } else { (fastest * 1.02).clamp(f64::MIN_POSITIVE, f64::MAX) }
    }

    /// What the answer adds up to.
    pub(crate) fn total(self, time: f64) -> f64 {
        if self.is_accumulated { time } else { 1.0 }
    }
}

/// A chain as a series of jumps at one rate.
pub(crate) struct Evolution<'a> {
    pub(super) moves: &'a Moves,
    pub(super) horizon: Horizon,
    pub(super) rate: f64,
    /// Each state's probability of staying in a jump.
    pub(super) stays: Vec<f64>,
    /// Hears of the steps taken and expected, and says whether to go on.
    pub poll: &'a dyn Fn(u64, u64) -> bool,
}

/// An answer for each time.
pub(crate) struct Evolved {
    pub vectors: Vec<Vec<f64>>,
    /// The steps that were taken, unless the matrix was squared.
    pub steps: Option<u64>,
    pub error: f64,
}

impl<'a> Evolution<'a> {
    /// In discrete time, `stays` may give the diagonal more exactly than the moves do.
    pub fn new(moves: &'a Moves, horizon: Horizon, stays: Option<&[f64]>) -> Self {
        let mut exits = Vec::from_iter((0..moves.states()).map(|state| moves.exit(state)));
        let rate = horizon.rate(exits.iter().copied().fold(0.0, f64::max));
        match stays.filter(|_| horizon.is_discrete) {
            Some(stays) => exits.copy_from_slice(stays),
            None => exits.iter_mut().for_each(|exit| *exit = (1.0 - *exit / rate).max(0.0)),
        }
        Evolution { moves, horizon, rate, stays: exits, poll: &|_, _| true }
    }

    pub fn stepper(&self) -> Stepper {
        Stepper::new(self.moves, self.rate, &self.stays)
    }

    /// From the distribution `start`. `least` gives the least share of an answer that must have all its digits.
    pub fn at(&self, start: &[f64], times: &[f64], least: &dyn Fn(&[f64]) -> f64) -> Result<Evolved> {
        let (mut stepper, mut cut) = (self.stepper(), if start.len() > EXACT { 1e-30 } else { 1e-19 });
        let longest = Mixture::new(self.rate * times.iter().copied().fold(0.0, f64::max), self.horizon, cut);
        let (step, dense) = (stepper.cost(), times.iter().map(|&time| self.squaring_cost(time)).sum::<f64>());
        let (can_square, mut limit) = (dense <= MAX_WORK, u64::MAX);
        if step * longest.length() > dense.min(MAX_WORK) {
            // The steps may reach the long run well before their end.
            let patience = if can_square { dense / 4.0 } else { MAX_WORK / 20.0 };
            limit = if patience > 1e7 { (patience / step) as u64 } else { 0 };
        }
        loop {
            stepper.begin(0, start);
            let Some(found) = self.by_steps(&mut stepper, times, cut, limit)? else { break };
            let shares = found.vectors.iter().zip(times).filter(|it| *it.1 > 0.0 && !self.horizon.is_discrete);
            let wanted = shares.map(|(it, &time)| SLIGHT * least(it) / self.horizon.total(time)).fold(1.0, f64::min);
            if cut <= wanted.max(LEAST_CUT) || found.error >= SETTLED {
                return Ok(found);
            }
            cut = wanted.max(LEAST_CUT) / 2.0;
        }
        if !can_square {
            return Err(ErrorKind::TooLarge.into());
        }
        let error = squaring::error(start.len(), longest.steps);
        Ok(Evolved { vectors: times.iter().map(|&time| self.square(Some(start), time)).collect(), steps: None, error })
    }

    /// A slow mode can hide among the tiny entries, so a small chain is held to each of them.
    fn is_near(&self, long_run: &[f64], vector: &[f64]) -> bool {
        let has_digits = |(limit, value): (&f64, &f64)| (limit - value).abs() <= SETTLED * limit + 1e-290;
        vectors::distance(long_run, vector) <= SETTLED
            && (vector.len() > EXACT || long_run.iter().zip(vector).all(has_digits))
    }

    /// Uniformization, unless that has neither ended nor settled within `limit` steps.
    fn by_steps(&self, stepper: &mut Stepper, times: &[f64], cut: f64, limit: u64) -> Result<Option<Evolved>> {
        if limit == 0 {
            return Ok(None);
        }
        let point = |&time: &f64| (Mixture::new(self.rate * time, self.horizon, cut), vec![0.0; self.stays.len()]);
        let (mut points, mut settled, mut error) = (Vec::from_iter(times.iter().map(point)), None, cut);
        let (expected, mut step) = (points.iter().map(|it| it.0.length()).fold(0.0, f64::max), 0);
        loop {
            let (support, mut is_done) = (stepper.support(), true);
            for (mixture, sum) in points.iter_mut().filter(|point| !point.0.is_done) {
                let weight = mixture.weight(step)?;
                is_done &= mixture.is_done;
                if weight > 0.0 {
                    vectors::add(&mut sum[support.clone()], weight, &stepper.vector()[support.clone()]);
                }
            }
            if is_done {
                break;
            } else if step >= limit || (step % 64 == 63 && !(self.poll)(step, expected as u64)) {
                return if step >= limit { Ok(None) } else { Err(ErrorKind::TooLarge.into()) };
            }
            // The long run costs as much as many steps, so it is only solved for when many are left.
            if step % 256 == 255 && (step + 2000) as f64 * stepper.cost() + 1e7 < expected * stepper.cost() {
                rescale(stepper.vector(), 1.0);
                if stepper.change() <= 2.0 * SETTLED
                    && let Ok(long_run) =
                        settled.get_or_insert_with(|| long_run(self.moves, stepper.vector(), Way::Any))
                    && self.is_near(long_run, stepper.vector())
                {
                    for (mixture, sum) in points.iter_mut().filter(|point| !point.0.is_done) {
                        vectors::add(sum, mixture.remaining.max(0.0), long_run);
                    }
                    error += SETTLED;
                    break;
                }
            }
            stepper.step();
            step += 1;
        }
        points.iter_mut().zip(times).for_each(|(point, &time)| rescale(&mut point.1, self.horizon.total(time)));
        let (vectors, error) =
            (points.into_iter().map(|point| point.1).collect(), error + (step + 8) as f64 * f64::EPSILON);
        Ok(Some(Evolved { vectors, steps: Some(step), error }))
    }
}

/// The matrix of transition probabilities over a time, row by row.
#[cfg(feature = "arrays")]
pub(crate) fn transition_matrix(evolution: &Evolution<'_>, time: f64) -> Result<Vec<f64>> {
    let (states, mut stepper, cut) = (evolution.stays.len(), evolution.stepper(), 1e-20);
    if states > squaring::MAX_STATES {
        return Err(ErrorKind::TooLarge.into());
    }
    let steps = Mixture::new(evolution.rate * time, evolution.horizon, cut).length();
    if states as f64 * (stepper.cost() + states as f64 / 16.0) * steps > evolution.squaring_cost(time) {
        return Ok(evolution.square(None, time));
    }
    let mut matrix = Vec::with_capacity(states * states);
    for state in 0..states {
        stepper.begin(state, &[1.0]);
        matrix
            .extend(&evolution.by_steps(&mut stepper, &[time], cut, u64::MAX)?.ok_or(ErrorKind::TooLarge)?.vectors[0]);
    }
    Ok(matrix)
}
