//! Baldi and Chauvin's update: a step along the gradient, with each probability a normalized exponential.

use super::belief::Prior;
use super::counts::Counts;
use super::distributions::{Beliefs, Choice};
use super::options::{Ascent, Options};
use super::report::Note;
use super::space::{Point, Space};
use alloc::vec;
use alloc::vec::Vec;

/// No step changes the logarithm of a probability by more than this, however odd the sequence.
const LONGEST_STEP: f64 = 4.0;

#[derive(Clone, Debug)]
pub(super) struct Climber {
    pub ascent: Ascent,
    updates: usize,
    /// The mean count that each simplex, and each component, has had in an update.
    simplex_counts: Vec<f64>,
    part_counts: Vec<f64>,
}

/// For each factor, its count less its probability times its simplex's count. Times the temperature, that is the slope of
/// the log-likelihood in its weight.
pub(super) fn excesses(space: &Space, point: &Point, mut counts: Vec<f64>) -> Vec<f64> {
    for range in &space.simplexes.ranges {
        let total: f64 = counts[range.clone()].iter().sum();
        range.clone().for_each(|factor| counts[factor] -= total * point.factors[factor]);
    }
    counts
}

impl Climber {
    pub fn new(space: &Space, ascent: Ascent) -> Self {
        Climber {
            ascent,
            updates: 0,
            simplex_counts: vec![0.0; space.simplexes.ranges.len()],
            part_counts: vec![0.0; space.owners.len()],
        }
    }

    /// `prior_share` is how much of the pseudocounts goes with these counts.
    pub fn step(
        &mut self,
        space: &Space,
        point: &mut Point,
        counts: &Counts,
        options: &Options<'_>,
        prior_share: f64,
    ) -> Vec<Note> {
        self.updates += 1;
        let (memory, decay) = if self.ascent.online {
            (1.0 / self.updates.min(1000) as f64, libm::pow(1.0 + self.updates as f64 / 10.0, -0.6))
        } else {
            (1.0, 1.0)
        };
        let rate = self.ascent.learning_rate * self.ascent.temperature * decay;

        let gathered = space.simplexes.gather(counts.rows.iter(), options.pseudocount * prior_share);
        let (excesses, mut weights) = (excesses(space, point, gathered.clone()), point.factors.clone());
        for (range, usual) in space.simplexes.ranges.iter().zip(&mut self.simplex_counts) {
            *usual += memory * (gathered[range.clone()].iter().sum::<f64>() - *usual);
            for factor in range.clone().filter(|_| *usual > 0.0) {
                weights[factor] = (weights[factor]
                    * libm::exp((rate * excesses[factor] / *usual).clamp(-LONGEST_STEP, LONGEST_STEP)))
                .max(1e-300);
            }
        }
        space.simplexes.normalize(&weights, &mut point.factors);

        // A distribution follows its natural gradient: it goes this share of the way to Baum-Welch's estimate.
        let share = (rate / 2.0).min(1.0);
        self.part_counts
            .iter_mut()
            .zip(&space.offsets)
            .for_each(|(usual, &at)| *usual += memory * (counts.statistics[at] - *usual));
        let (inertia, mut notes): (Vec<f64>, _) =
            (self.part_counts.iter().map(|usual| usual * (1.0 / share - 1.0)).collect(), Vec::new());
        let beliefs = Beliefs::new(
            space,
            &Prior { parts: &point.parts, weights: &inertia },
            &point.parts,
            &counts.statistics,
            options.variance_floor,
        );
        beliefs.apply(space, &mut point.parts, Choice::Mean, &mut notes);
        notes
    }
}
