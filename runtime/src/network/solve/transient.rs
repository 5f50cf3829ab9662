//! Distributions at given times, and their integrals, by whichever method is quickest.

use super::{Answer, Problem};
use crate::chain::numeric::{Horizon, squared, squaring_error};
use crate::network::error::{Error, Result};
use crate::network::options::{Method, Quality};
use alloc::vec::Vec;

/// With more steps than this to go, it pays to know the long run, so as to stop on reaching it.
pub(super) const LONG: f64 = 4000.0;

/// The most states for which squaring a dense matrix is considered.
const MAX_DENSE: f64 = 4096.0;

/// What is asked about each time.
#[derive(Clone, Copy, Debug)]
pub struct Asked {
    pub horizon: Horizon,
    /// Whether the answer is not a vector but its total, and then the value and the size of each watched function.
    pub is_measured: bool,
}

impl Problem<'_> {
    /// An answer for each time, from one pass.
    pub fn transient(&mut self, times: &[f64], asked: Asked) -> Result<Vec<Answer>> {
        let horizon = asked.horizon;
        let fastest = self.plan.fastest();

        let rate = horizon.rate(fastest);
        let (states, steps) = (self.plan.states() as f64, rate * times.iter().copied().fold(0.0, f64::max));
        let squaring = (10.0 + libm::log2(1.0 + steps)) * states * states * states * times.len() as f64;
        // The number of steps that take as long as squaring.
        let worth = if states <= MAX_DENSE { squaring / (8.0 * self.plan.entries as f64 + 1e4) } else { f64::INFINITY };
        if worth.min(steps) > 10.0 * LONG && !horizon.is_discrete && self.is_stiff() {
            match self.transient_by_basins(times, horizon, rate, steps.min(worth)) {
                Ok(None) | Err(Error::TooLarge { .. }) => {}
                answers => return Ok(self.kept(answers?.unwrap_or_default(), asked)),
            }
        }
        if worth > LONG.min(steps) {
            match self.uniformize(times, asked, rate, if steps > 2.0 * worth { worth } else { f64::INFINITY }) {
                Err(Error::NotConverged { .. }) if states <= MAX_DENSE => {}
                answers => return answers,
            }
        }
        self.meter.reserve(states, 24.0 * states * states)?;
        self.meter.spend((squaring / 40.0) as u64)?;
        let (moves, start) = (self.moves()?, self.start_in(0..self.plan.states()));
        let square = |&time: &f64| {
            let (whole, error) = (squared(&moves, &start, time, horizon)?, squaring_error(start.len(), time * rate));
            self.meter.report()?;
            let quality = Quality { error, iterations: self.meter.iterations, ..Quality::exact(Method::Squaring) };

            Ok((self.plan.shares.part(whole), quality))
        };
        let answers = times.iter().map(square).collect::<Result<_>>()?;
        Ok(self.kept(answers, asked))
    }

    /// A vector's total, and then the value and the size of each watched function.
    pub(super) fn measured(&self, vector: &[f64]) -> Vec<f64> {
        let values = self.watched.iter().flat_map(|observable| observable.weigh(self.plan, vector));
        [self.plan.shares.sum(vector)].into_iter().chain(values).collect()
    }

    /// What is to be kept of answers that are vectors.
    fn kept(&self, mut answers: Vec<Answer>, asked: Asked) -> Vec<Answer> {
        answers.iter_mut().filter(|_| asked.is_measured).for_each(|answer| answer.0 = self.measured(&answer.0));
        answers
    }
}
