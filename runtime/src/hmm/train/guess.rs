//! Starting values from the data.

use super::belief::Prior;
use super::collect::{Data, engine};
use super::collector::{Collector, Paths};
use super::distributions::{Beliefs, Choice};
use super::report::TrainError;
use super::space::{Point, Space, lay_out};
use super::statistics::Shares;
use crate::hmm::evidence::{Places, Recorded};
use crate::hmm::feed::Feed;
use crate::hmm::sampling::{dirichlet_draw, seeded, uniform};
use crate::hmm::shares::{concatenate, place};
use crate::model::{Definition, Distribution, Row};
use crate::number::chance::pick;
use alloc::vec;
use alloc::vec::Vec;
use rand_core::Rng;

/// The most observations that are clustered.
const SAMPLE: usize = 4096;

/// What the states of a model without starting values emit.
#[derive(Clone, Debug, PartialEq)]
pub enum Emits {
    /// This many signals.
    Signals(usize),
    /// Distributions of this form. Its numbers do not matter.
    Like(Distribution),
}

impl Emits {
    /// A model in which anything can happen.
    pub(super) fn outline(&self, states: usize) -> Definition {
        // Past a limit, one more is enough for the checks to refuse it.
        let states = states.min(crate::model::rules::MAX_STATES + 1);
        let uniform = |len: usize| Row { fill: 1.0 / len as f64, entries: Vec::new() };
        let chain =
            Definition { start: uniform(states), transitions: vec![uniform(states); states], ..Definition::default() };
        match self {
            Emits::Signals(signals) => {
                Definition { signals: *signals, emissions: vec![uniform(*signals); states], ..chain }
            }
            Emits::Like(distribution) => Definition { distributions: vec![distribution.clone(); states], ..chain },
        }
    }
}

impl Space {
    /// Random rows; and distributions fitted to clusters of the data, which is known to be valid.
    pub(super) fn guess(&self, data: Data<'_>, seed: u64) -> Result<Point, TrainError> {
        let (mut point, rng) = (self.start.clone(), &mut seeded(seed));
        point.factors.fill(if point.parts.is_empty() { 2.0 } else { 20.0 });
        // Hidden states usually last.
        for state in 0..self.states() {
            if let Some(stay) = self.simplexes.factor(super::Entry::Transition(state, state)) {
                point.factors[stay] *= 1.0 + 2.0 * uniform(rng) * self.states() as f64;
            }
        }
        self.simplexes.ranges.iter().for_each(|range| dirichlet_draw(&mut point.factors[range.clone()], rng));

        let Some(dimension) = point.parts.first().map(Distribution::dimension) else { return Ok(point) };
        let sample = sample(data, dimension, rng)?;
        let (clusters, count) = (cluster(&sample, dimension, point.parts.len(), rng), point.parts.len());
        // A little of every point goes to every cluster, so that none starts out degenerate.
        let share = |cluster: usize, part: usize| 0.01 / count as f64 + if cluster == part { 0.99 } else { 0.0 };
        let shares: Vec<f64> =
            clusters.iter().flat_map(|&cluster| (0..count).map(move |part| share(cluster, part))).collect();
        // Moments are about the current mean, so the first round only finds the right neighbourhood.
        for _ in 0..if shares.is_empty() { 0 } else { 2 } {
            let layout = lay_out(Definition {
                distributions: point.parts.clone(),
                ..Emits::Like(point.parts[0].clone()).outline(count)
            })?;
            let recorded = Recorded { floats: &sample, pitch: dimension, first: 0, len: clusters.len() };
            let mut collector = Collector::new(layout.tables(), Paths::All)?;
            collector.add(&Feed::new(engine(layout.tables()), &recorded), 0, 0, Shares::Soft(&shares));
            // Ranks on different processors could round these sums differently.
            data.ranks.broadcast(&mut collector.statistics);
            let beliefs = Beliefs::new(
                self,
                &Prior { parts: &point.parts, weights: &vec![0.0; count] },
                &point.parts,
                &collector.statistics,
                1e-6,
            );
            beliefs.apply(self, &mut point.parts, Choice::Mean, &mut Vec::new());
        }
        Ok(point)
    }
}

/// Observations from all over the data, one after another, leaving out those that are wholly missing.
fn sample(data: Data<'_>, dimension: usize, rng: &mut dyn Rng) -> Result<Vec<f64>, TrainError> {
    let (own, steps) = place(data.ranks, data.own_steps());
    let (gap, mut sample, mut values) = (steps.div_ceil(SAMPLE).max(1), Vec::new(), vec![0.0; dimension]);
    // Every rank walks over all the steps, and reads those that are its own.
    let (mut step, mut sequence, mut start) = (0, 0, own.start);
    while step < steps {
        if own.contains(&step) {
            while step >= start + data.evidence.len(sequence) {
                (start, sequence) = (start + data.evidence.len(sequence), sequence + 1);
            }
            let places = Places { values: &mut values, stride: 0, pitch: 1, dimension };
            data.evidence.observe(sequence, step - start, 1, places)?;
            sample.extend(values.iter().filter(|_| values.iter().any(|value| !value.is_nan())));
        }
        // Uneven gaps, so that data with a period is not seen at one phase.
        step += 1 + (uniform(rng) * (2 * gap - 1) as f64) as usize;
    }
    Ok(concatenate(data.ranks, sample))
}

/// Each point's cluster, by k-means++ and a few of Lloyd's rounds, on standardized components.
fn cluster(sample: &[f64], dimension: usize, count: usize, rng: &mut dyn Rng) -> Vec<usize> {
    let mut scaled = sample.to_vec();
    for component in 0..dimension {
        let seen = || sample.iter().skip(component).step_by(dimension).filter(|value| !value.is_nan());
        let mean = seen().sum::<f64>() / seen().count() as f64;
        let deviation =
            libm::sqrt(seen().map(|value| (value - mean) * (value - mean)).sum::<f64>() / seen().count() as f64);
        for value in scaled.iter_mut().skip(component).step_by(dimension) {
            *value = Some((*value - mean) / deviation).filter(|value| value.is_finite()).unwrap_or(0.0);
        }
    }
    let points: Vec<&[f64]> = scaled.chunks_exact(dimension).collect();
    let distance = |one: &[f64], other: &[f64]| one.iter().zip(other).map(|(a, b)| (a - b) * (a - b)).sum::<f64>();

    let (mut centres, mut nearest): (Vec<Vec<f64>>, _) = (Vec::new(), vec![1.0; points.len()]);
    while centres.len() < count && !points.is_empty() {
        let chosen = points[pick(nearest.iter().copied().enumerate(), uniform(rng) * nearest.iter().sum::<f64>())];
        nearest.iter_mut().zip(&points).for_each(|(nearest, point)| {
            *nearest = distance(point, chosen).min(if centres.is_empty() { f64::MAX } else { *nearest })
        });
        centres.push(chosen.to_vec());
    }
    let mut clusters = Vec::new();
    for _ in 0..10 {
        clusters = points
            .iter()
            .map(|point| crate::hmm::solo::decode::best_state(centres.iter().map(|centre| -distance(point, centre))).0)
            .collect();
        let mut sizes = vec![0.0; centres.len()];
        for (point, &cluster) in points.iter().zip(&clusters) {
            sizes[cluster] += 1.0;
            centres[cluster]
                .iter_mut()
                .zip(*point)
                .for_each(|(centre, value)| *centre += (value - *centre) / sizes[cluster]);
        }
    }
    clusters
}
