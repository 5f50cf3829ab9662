//! Variational Bayes: the best posterior in which the parameters are independent of the paths.

use super::collector::Paths;
use super::distributions::{Beliefs, Choice};
use super::options::Entry;
use super::report::{Estimate, TrainError};
use super::session::{Outcome, Session};
use super::space::{Point, Space, lay_out};
use super::summary::Draws;
use crate::hmm::sampling::{dirichlet_draw, seeded};
use crate::hmm::workspace::Workspace;
use crate::model::Definition;
use alloc::vec;
use alloc::vec::Vec;
use rand_core::Rng;
use special::Gamma;

/// The posterior of a model's parameters: a Dirichlet distribution for each row, and its conjugate for each distribution.
#[derive(Clone, Debug)]
pub struct Posterior {
    space: Space,
    mean: Point,
    concentrations: Vec<f64>,
    beliefs: Beliefs,
    lower_bound: f64,
    seed: u64,
}

impl Posterior {
    /// A lower bound on ln P(data), with the parameters integrated out.
    #[must_use]
    pub fn lower_bound(&self) -> f64 {
        self.lower_bound
    }

    /// An entry's Dirichlet concentration, or its tied group's; `None` if it is frozen or 0.
    #[must_use]
    pub fn concentration(&self, entry: Entry) -> Option<f64> {
        self.space.simplexes.factor(entry).map(|factor| self.concentrations[factor])
    }

    /// Draws a model.
    pub fn draw(&self, rng: &mut impl Rng) -> Definition {
        let mut point = self.mean.clone();
        self.space.draw(&mut point, &self.concentrations, &self.beliefs, rng);
        self.space.definition(&point)
    }

    pub(super) fn estimates(&self) -> Vec<Estimate> {
        let (mut rng, mut draws) = (seeded(self.seed), Draws::default());
        let count = ((1 << 19) / self.space.free_parameters().max(1)).clamp(100, 2000);
        (0..count).for_each(|_| draws.push(self.draw(&mut rng), 1.0));
        draws.estimates(&self.space, &mut self.space.definition(&self.mean), None)
    }
}

impl Space {
    pub(super) fn draw(&self, point: &mut Point, concentrations: &[f64], beliefs: &Beliefs, rng: &mut dyn Rng) {
        point.factors.copy_from_slice(concentrations);
        self.simplexes.ranges.iter().for_each(|range| dirichlet_draw(&mut point.factors[range.clone()], rng));
        beliefs.apply(self, &mut point.parts, Choice::Drawn(rng), &mut Vec::new());
    }

    /// Sets each factor to e^E[ln factor], and returns the divergence of the Dirichlet distributions from their priors.
    fn expect_factors(&self, concentrations: &[f64], prior: &[f64], factors: &mut [f64]) -> f64 {
        let mut divergence = 0.0;
        for range in &self.simplexes.ranges {
            let [total, prior_total] = [concentrations, prior].map(|values| values[range.clone()].iter().sum::<f64>());
            let whole = total.digamma();
            divergence += libm::lgamma(total) - libm::lgamma(prior_total);
            for factor in range.clone() {
                let log = concentrations[factor].digamma() - whole;
                factors[factor] = libm::exp(log);
                divergence += libm::lgamma(prior[factor]) - libm::lgamma(concentrations[factor])
                    + (concentrations[factor] - prior[factor]) * log;
            }
        }
        divergence
    }
}

impl Session<'_> {
    pub fn approximate(&self, point: Point) -> Result<Outcome, TrainError> {
        let (space, options, mut workspace) = (self.space, self.options, Workspace::new());
        let mut outcome = Outcome::at(point);
        let mut counts = self.count(&outcome.point, Paths::All, &mut workspace)?;
        if counts.has_partial {
            return Err(TrainError::PartlyMissing);
        }
        let (prior_concentrations, weight) = (space.concentrations(None, options), options.proper_prior_weight());
        let prior = space.beliefs(&space.start, &vec![0.0; counts.statistics.len()], weight, options);

        let (point, mut posterior) = (&mut outcome.point.clone(), None);
        while outcome.iterations < options.iterations {
            let (concentrations, beliefs) = (
                space.concentrations(Some(&counts), options),
                space.beliefs(point, &counts.statistics, weight, options),
            );
            let mut scales = vec![0.0; point.parts.len()];
            beliefs.apply(space, &mut point.parts, Choice::Expected(&mut scales), &mut Vec::new());
            let divergence = space.expect_factors(&concentrations, &prior_concentrations, &mut point.factors)
                + beliefs.divergence(&prior, space, &point.parts);
            let paths = if outcome.iterations + 1 == options.iterations { Paths::None } else { Paths::All };
            let next =
                self.data.collect(lay_out(space.scaled_definition(point, &scales))?.tables(), paths, &mut workspace)?;
            outcome.counts = Some(core::mem::replace(&mut counts, next));
            posterior = Some((concentrations, beliefs));
            if self.record(&mut outcome, counts.log_likelihood - divergence) {
                break;
            }
        }

        if let Some((concentrations, beliefs)) = posterior {
            space.simplexes.normalize(&concentrations, &mut point.factors);
            beliefs.apply(space, &mut point.parts, Choice::Mean, &mut outcome.notes);
            outcome.point = point.clone();
            let lower_bound = outcome.objective();
            outcome.posterior = Some(Posterior {
                space: space.clone(),
                mean: point.clone(),
                concentrations,
                beliefs,
                lower_bound,
                seed: options.seed,
            });
        }
        outcome.definition = space.definition(&outcome.point);
        Ok(outcome)
    }
}
