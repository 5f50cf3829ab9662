//! Gibbs sampling: paths given the parameters, then parameters given the paths.

use super::collector::Paths;
use super::counts::Counts;
use super::options::Chains;
use super::report::{Status, TrainError};
use super::session::{Outcome, Session};
use super::space::Point;
use crate::hmm::sampling::seeded;
use crate::hmm::workspace::Workspace;
use crate::model::{Distribution, Spread};
use crate::number::chance::stream;
use alloc::vec::Vec;
use rand_core::Rng;

/// The most numbers kept over all chains. Past that, only every so many draws are.
const KEPT_NUMBERS: usize = 1 << 23;

/// Chains with a higher R-hat have not mixed.
const MIXED: f64 = 1.05;

#[derive(Default)]
struct Chain {
    /// Each kept draw, with its log-likelihood.
    draws: Vec<(Point, f64)>,
    history: Vec<f64>,
    /// The sum over the draws after the burn-in.
    counts: Option<Counts>,
}

impl Chains {
    pub(super) fn burn_in(&self, iterations: usize) -> usize {
        self.burn_in.unwrap_or(iterations / 2)
    }
}

impl Session<'_> {
    pub fn sample(&self, point: Point, chains: Chains) -> Result<Outcome, TrainError> {
        let mut runs = self
            .data
            .map(chains.count, |chain| self.run_chain(point.clone(), chains, chain))
            .into_iter()
            .collect::<Result<Vec<_>, _>>()?;
        let mut outcome = Outcome::at(point);
        (outcome.history, outcome.counts) = (core::mem::take(&mut runs[0].history), runs[0].counts.take());
        outcome.iterations = outcome.history.len().saturating_sub(1 + chains.burn_in(self.options.iterations));
        // After a cancellation, some chains are behind or never started.
        runs.retain(|run| !run.draws.is_empty());
        let len = runs.iter().map(|run| run.draws.len()).min().unwrap_or(0);
        let draws: Vec<_> = runs.iter().flat_map(|run| &run.draws[..len]).collect();
        let best =
            draws.iter().max_by(|one, other| one.1.total_cmp(&other.1)).map_or(&outcome.point, |draw| &draw.0).clone();
        self.merge(&mut outcome, &best, draws.iter().map(|draw| (&draw.0, 1.0)), Some(runs.len()));

        let has_mixed =
            len > 0 && outcome.estimates.iter().all(|estimate| estimate.r_hat.is_some_and(|r_hat| r_hat <= MIXED));
        outcome.status = if self.is_cancelled() {
            Status::Cancelled
        } else if has_mixed {
            Status::Converged
        } else {
            Status::IterationLimit
        };
        Ok(outcome)
    }

    fn run_chain(&self, mut point: Point, chains: Chains, index: usize) -> Result<Chain, TrainError> {
        let (space, options, burn_in) = (self.space, self.options, chains.burn_in(self.options.iterations));
        let numbers = options
            .iterations
            .saturating_mul(chains.count)
            .saturating_mul(space.free_parameters() + 16 * point.parts.len() + 8);
        let thinning = numbers.div_ceil(KEPT_NUMBERS).clamp(1, options.iterations.div_ceil(20).max(1));
        let (mut rng, mut workspace, mut chain) =
            (seeded(stream(options.seed, index)), Workspace::new(), Chain::default());
        // Only independent components can be left out of a draw.
        let takes_gaps = point.parts.iter().all(|part| {
            matches!(part, Distribution::Normal { spread: Spread::Deviations(_), .. } | Distribution::Custom(_))
        });
        for draw in 0..=burn_in.saturating_add(options.iterations) {
            let counts = self.count(&point, Paths::Drawn(rng.next_u64()), &mut workspace)?;
            if counts.has_partial && !takes_gaps {
                return Err(TrainError::PartlyMissing);
            }
            chain.history.push(counts.log_likelihood);
            if draw > burn_in && (draw - burn_in) % thinning == 0 {
                chain.draws.push((point.clone(), counts.log_likelihood));
            }
            if draw > 0 && self.report(counts.log_likelihood) {
                break;
            }
            let beliefs = space.beliefs(&point, &counts.statistics, options.proper_prior_weight(), options);
            space.draw(&mut point, &space.concentrations(Some(&counts), options), &beliefs, &mut rng);
            match &mut chain.counts {
                Some(sum) => sum.add(&counts),
                unset => *unset = (index == 0 && draw >= burn_in).then_some(counts),
            }
        }
        Ok(chain)
    }
}
