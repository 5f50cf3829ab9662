//! Draws sequences from a model, and paths from a posterior.

use super::batch::answer_block;
use super::driver::explain;
use super::evidence::{Missing, Selection};
use super::feed::{Domain, Engine, Feed};
use super::pass::Drawing;
use super::solo::{Sink, Solo};
use super::workspace::{Workspace, zeros};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Definition, Distribution, Row, Spread};
use crate::number::chance::pick;
use crate::number::cholesky;
use alloc::vec::Vec;
use rand_core::{Rng, SeedableRng};
use rand_distr::{Distribution as _, Exp1, Gamma, Poisson, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;

/// A random number generator that gives the same numbers for the same seed on every platform.
#[must_use]
pub fn seeded(seed: u64) -> impl Rng + Clone + Send + core::fmt::Debug {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// Uniform in 0..1.
pub(crate) fn uniform(rng: &mut dyn Rng) -> f64 {
    (rng.next_u64() >> 11) as f64 / (1u64 << 53) as f64
}

/// The logarithm of a draw from a gamma distribution of scale 1, which for a small shape would underflow.
pub(crate) fn log_gamma_draw(shape: f64, rng: &mut dyn Rng) -> f64 {
    let draw: f64 = Gamma::new(shape + 1.0, 1.0).map_or(f64::NAN, |gamma| gamma.sample(rng));
    libm::log(draw) + libm::log(1.0 - uniform(rng)) / shape
}

/// Replaces concentrations by shares drawn from their Dirichlet distribution. None is 0.
pub(crate) fn dirichlet_draw(values: &mut [f64], rng: &mut dyn Rng) {
    values.iter_mut().for_each(|value| *value = log_gamma_draw(*value, rng));
    super::feed::subtract_greatest(values);
    values.iter_mut().for_each(|value| *value = libm::exp(value.max(-690.0)));
    let sum: f64 = values.iter().sum();
    values.iter_mut().for_each(|value| *value /= sum);
}

pub(crate) fn normal_draw(rng: &mut dyn Rng) -> f64 {
    StandardNormal.sample(rng)
}

/// Draws `count` paths given the observations, and sends each out under its own number.
pub(crate) fn sample_paths(
    mut feed: Feed<'_>,
    workspace: &mut Workspace<'_>,
    count: usize,
    rng: &mut dyn Rng,
    sink: Sink<'_, u32>,
) -> Result<()> {
    let len = feed.evidence.len(0);
    feed.seed = rng.next_u64();
    // Few states are fastest in lanes; with many, the paths had better share one forward pass.
    if len == 0 || count == 1 || (count > 1 && feed.engine.states() <= 16) {
        let copies = Selection { evidence: feed.evidence, sequence: &|_| 0 };
        let drawn = answer_block::<Drawing>(Feed { evidence: &copies, ..feed }, &mut zeros(count)?, workspace, sink);
        return drawn.map_err(|error| Error { sequence: None, ..error });
    }
    workspace.check_reversal(feed.engine.extent(), len)?;
    let (mut solo, room, mut spare) = Solo::new(feed, 0, workspace)?;
    let vector = solo.start(Domain::Probabilities, room);
    let drawn = solo.draw(&mut spare, vector, 0..len - 1, (&mut zeros(count)?, true), sink);
    drawn.map(drop).map_err(|error| explain(&mut solo, room, error))
}

/// A row that is ready to draw from.
#[derive(Clone, Debug)]
struct Lottery {
    row: Row,
    unlisted: usize,
    /// The sum of the entries up to each, and then with the unlisted members too.
    thresholds: Vec<f64>,
}

impl Lottery {
    fn new(row: Row, len: usize) -> Self {
        let unlisted = len - row.entries.len();
        let weights = row.entries.iter().map(|entry| entry.1).chain([row.fill * unlisted as f64]);
        let thresholds = weights.scan(0.0, |sum, weight| Some(*sum + weight).inspect(|&next| *sum = next)).collect();
        Lottery { row, unlisted, thresholds }
    }

    fn draw(&self, rng: &mut dyn Rng) -> usize {
        let entries = &self.row.entries;
        let ticket = uniform(rng) * self.thresholds[entries.len()];
        if let Some(entry) = entries.get(self.thresholds.partition_point(|&threshold| threshold <= ticket)) {
            return entry.0 as usize;
        }
        // The unlisted member of this rank lies past every entry that has no more than `rank` of them before it.
        let rank = (uniform(rng) * self.unlisted as f64) as usize;
        let (mut low, mut high) = (0, entries.len());
        while low < high {
            let middle = low.midpoint(high);
            if entries[middle].0 as usize - middle <= rank { low = middle + 1 } else { high = middle }
        }
        rank + low
    }
}

/// Receives a step, its state, and its signal or its components; gives `None` if it cannot take them.
pub(crate) type StepSink<'a> = &'a mut dyn FnMut(usize, usize, Option<usize>, &[f64]) -> Option<()>;

/// A model's rows, ready to draw from.
#[derive(Clone, Debug)]
pub(crate) struct Lotteries {
    start: Lottery,
    transitions: Vec<Lottery>,
    emissions: Vec<Lottery>,
    /// Each state's parts, with the Cholesky factor of a covariance.
    distributions: Vec<Vec<(f64, Distribution, Vec<f64>)>>,
    has_end: bool,
}

impl Lotteries {
    pub fn new(definition: Definition) -> Self {
        let (states, signals) = (definition.transitions.len(), definition.signals);
        let prepare = |(weight, part): (f64, &Distribution)| {
            let mut factor = Vec::new();
            if let Distribution::Normal { spread: Spread::Covariance(rows), .. } = part {
                factor = rows.concat();
                cholesky::factor(&mut factor, rows.len());
            }
            (weight, part.clone(), factor)
        };
        Lotteries {
            start: Lottery::new(definition.start, states),
            transitions: definition.transitions.into_iter().map(|row| Lottery::new(row, states)).collect(),
            emissions: definition.emissions.into_iter().map(|row| Lottery::new(row, signals)).collect(),
            distributions: definition
                .distributions
                .iter()
                .map(|distribution| distribution.parts().map(prepare).collect())
                .collect(),
            has_end: definition.end.is_some(),
        }
    }

    /// Sends out each step, given that the sequence may stop after `len` steps.
    pub fn sample(&self, engine: Engine<'_>, len: usize, rng: &mut dyn Rng, sink: StepSink<'_>) -> Result<()> {
        let mut path = zeros(if self.has_end { len } else { 0 })?;
        let missing = Missing { len: path.len(), signals: engine.tables.shape.signals };
        if self.has_end {
            sample_paths(Feed::new(engine, &missing), &mut Workspace::new(), 1, rng, &mut |_, start, states| {
                path[start..][..states.len()].copy_from_slice(states);
            })?;
        }
        let (mut next, mut components) = (&self.start, alloc::vec![0.0; engine.tables.shape.dimension]);
        for step in 0..len {
            let state = path.get(step).map_or_else(|| next.draw(rng), |&state| state as usize);
            let signal = self.emissions.get(state).map(|emission| emission.draw(rng));
            let is_drawn = signal.is_some() || self.draw_components(state, rng, &mut components).is_some();
            is_drawn
                .then(|| sink(step, state, signal, &components))
                .flatten()
                .ok_or(ErrorKind::CannotSample.at(step))?;
            next = &self.transitions[state];
        }
        Ok(())
    }

    fn draw_components(&self, state: usize, rng: &mut dyn Rng, values: &mut [f64]) -> Option<()> {
        let parts = &self.distributions[state];
        let chosen = if parts.len() > 1 { pick(parts.iter().map(|part| part.0).enumerate(), uniform(rng)) } else { 0 };
        match &parts[chosen].1 {
            Distribution::Normal { mean, spread } => {
                values.iter_mut().for_each(|value| *value = normal_draw(rng));
                // From the last row up, so that each still finds the independent draws before it.
                for row in (0..mean.len()).rev() {
                    values[row] = mean[row]
                        + match spread {
                            Spread::Deviations(deviations) => deviations[row] * values[row],
                            Spread::Covariance(_) => parts[chosen].2[row * mean.len()..]
                                .iter()
                                .zip(&values[..=row])
                                .map(|(weight, draw)| weight * draw)
                                .sum(),
                        };
                }
            }
            Distribution::Poisson { mean } => values[0] = Poisson::new(*mean).ok()?.sample(rng),
            Distribution::Exponential { rate } => values[0] = Exp1.map(|time: f64| time / rate).sample(rng),
            Distribution::Dirichlet { alpha } => {
                values.copy_from_slice(alpha);
                dirichlet_draw(values, rng);
            }
            Distribution::Custom(family) => family.sample(&mut || uniform(rng), values).then_some(())?,
            Distribution::Mixture(_) => unreachable!("mixtures are not nested"),
        }
        Some(())
    }
}
