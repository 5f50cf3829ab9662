//! The distribution after a given time, by sparse steps or dense squarings, whichever is less work.

use super::product::add_scaled;
use super::{Moves, Poisson, long_run, rescale, squaring, total};
use crate::chain::{ErrorKind, Result};
use alloc::{vec, vec::Vec};

/// Work is counted in entries of a sparse product, about a nanosecond each. This is the most that is undertaken.
const MAX_WORK: f64 = 2e11;

/// The work of one multiply-add in a dense product.
const DENSE_WORK: f64 = 0.05;

/// How near the long run a distribution must be for the remaining steps to be skipped. It can only come nearer.
const SETTLED: f64 = 1e-10;

/// Where a chain is after some time, and where it has been.
#[derive(Clone, Debug, PartialEq)]
pub struct Transient {
    /// The probability of each state at the end.
    pub distribution: Vec<f64>,
    /// The mean time spent in each state before the end.
    pub occupancy: Vec<f64>,
}

/// How long a chain runs.
#[derive(Clone, Copy)]
pub(crate) enum Horizon<'a> {
    /// In discrete time, with each state's probability of staying.
    Steps(u64, &'a [f64]),
    Time(f64),
}

impl Horizon<'_> {
    pub fn time(time: f64) -> Result<Self> {
        let is_valid = time >= 0.0 && time.is_finite();
        if is_valid { Ok(Horizon::Time(time)) } else { Err(ErrorKind::InvalidTime(time).into()) }
    }

    pub(super) fn length(self) -> f64 {
        match self {
            Horizon::Steps(steps, _) => steps as f64,
            Horizon::Time(time) => time,
        }
    }

    /// Jumps a unit of time. The margin lets every state stay, without which the jumps could be periodic.
    pub(super) fn rate(self, moves: &Moves) -> f64 {
        match self {
            Horizon::Steps(..) => 1.0,
            Horizon::Time(_) => (moves.greatest_exit() * 1.02).clamp(f64::MIN_POSITIVE, f64::MAX),
        }
    }

    pub(super) fn stay(self, moves: &Moves, state: usize, rate: f64) -> f64 {
        match self {
            Horizon::Steps(_, stays) => stays[state],
            Horizon::Time(_) => 1.0 - moves.exit(state) / rate,
        }
    }
}

/// Carries a vector through one jump after another.
pub(crate) struct Stepper {
    entering: Moves,
    stays: Vec<f64>,
    pub vector: Vec<f64>,
    spare: Vec<f64>,
}

impl Stepper {
    pub fn new(moves: &Moves, horizon: Horizon<'_>, vector: Vec<f64>) -> Stepper {
        let rate = horizon.rate(moves);
        let stays = (0..moves.states()).map(|state| horizon.stay(moves, state, rate)).collect();
        Stepper { entering: moves.divided(|_| rate).transposed(), stays, spare: vector.clone(), vector }
    }

    pub fn step(&mut self) {
        for (state, (next, stay)) in self.spare.iter_mut().zip(&self.stays).enumerate() {
            let mass = stay * self.vector[state] + self.entering.weigh(state, &self.vector);
            // Subnormal numbers are slow, and can linger for ever.
            *next = if mass < 1e-300 { 0.0 } else { mass };
        }
        core::mem::swap(&mut self.vector, &mut self.spare);
    }
}

/// The distribution at the horizon and the occupancy until then, from the distribution `start`.
pub(crate) fn evolve(moves: &Moves, start: &[f64], horizon: Horizon<'_>) -> Result<Transient> {
    let (states, jumps) = (moves.states() as f64, horizon.rate(moves) * horizon.length());
    let step = moves.len() as f64 + 4.0 * states;
    let sparse = step * (jumps + 10.0 * libm::sqrt(jumps) + 30.0);
    let dense = squaring::products(moves, horizon) * states * states * (states * DENSE_WORK + 4.0);
    let can_square = moves.states() <= squaring::MAX_STATES && dense <= MAX_WORK;
    if sparse <= if can_square { dense } else { MAX_WORK } {
        return by_steps(moves, start, horizon, None);
    }
    // The steps may reach the long run well before their end.
    let patience = if can_square { dense / 4.0 } else { MAX_WORK / 20.0 };
    let settled = if patience > 1e7 {
        by_steps(moves, start, horizon, Some((patience / step) as u64))
    } else {
        Err(ErrorKind::TooLarge.into())
    };
    settled.or_else(|error| if can_square { squaring::dense(moves, start, horizon) } else { Err(error) })
}

/// Uniformization. With a `limit`, the horizon lies far beyond that many steps, and they succeed only by settling.
fn by_steps(moves: &Moves, start: &[f64], horizon: Horizon<'_>, limit: Option<u64>) -> Result<Transient> {
    let (rate, states) = (horizon.rate(moves), start.len());
    let exactly = |left| Poisson { left, weights: vec![1.0], error: 0.0 };
    let counts = match horizon {
        Horizon::Steps(steps, _) => exactly(steps),
        Horizon::Time(time) if limit.is_some() && rate * time > 1e11 => exactly(u64::MAX),
        Horizon::Time(time) => Poisson::new(rate * time, 1e-30)?,
    };
    let tails = counts.tails();
    let mut stepper = Stepper::new(moves, horizon, start.to_vec());
    let (mut distribution, mut occupancy) = (vec![0.0; states], vec![0.0; states]);
    let mut settled = None;
    for count in 0..=counts.right() {
        // The long run costs as much as many steps, so it is only solved for when many are left.
        if count % 64 == 63 && count + 2000 < counts.left {
            rescale(&mut stepper.vector, 1.0);
            let distance = |other: &[f64]| total(stepper.vector.iter().zip(other).map(|(a, b)| (a - b).abs()));
            if distance(&stepper.spare) <= 2.0 * SETTLED
                && let Ok(long_run) = settled.get_or_insert_with(|| long_run(moves, start))
                && distance(long_run) <= SETTLED
            {
                add_scaled(&mut occupancy, horizon.length() - count as f64 / rate, long_run);
                return Ok(Transient { distribution: long_run.clone(), occupancy });
            }
        }
        if limit.is_some_and(|limit| count > limit) {
            return Err(ErrorKind::TooLarge.into());
        }
        let later = count.checked_sub(counts.left).map_or(1.0, |at| tails[at as usize]);
        add_scaled(&mut occupancy, later / rate, &stepper.vector);
        if count >= counts.left {
            add_scaled(&mut distribution, counts.weight(count), &stepper.vector);
        }
        stepper.step();
    }
    if counts.right() == 0 {
        occupancy.copy_from_slice(start);
    }
    rescale(&mut distribution, 1.0);
    rescale(&mut occupancy, horizon.length());
    Ok(Transient { distribution, occupancy })
}
