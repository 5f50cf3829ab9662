//! Choosing between models.

use super::guess::Emits;
use super::options::Options;
use super::report::{Fit, TrainError};
use crate::error::Result;
use crate::hmm::direct::emissions::subtract_greatest;
use crate::sorting::{float_key, sort_by};
use crate::{Hmm, Inference, Model, Observation};
use alloc::vec::Vec;

/// A fit with some number of states. Its criteria and its held-out likelihood say how good a choice that is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Candidate<Signal: Observation> {
    /// The number of states.
    pub states: usize,
    /// The fit.
    pub fit: Fit<Hmm<usize, Signal>>,
    /// ln P(the held-out sequences) under it; 0 if there are none.
    pub held_out: f64,
}

impl<Signal: Observation> Hmm<usize, Signal> {
    /// [Learns](Hmm::learn) a model with each number of states, and scores it on sequences that it has not seen.
    ///
    /// # Errors
    /// As for `learn`, and if a held-out sequence is invalid.
    pub fn compare_sizes<S: AsRef<[Signal]> + Sync>(
        sizes: impl IntoIterator<Item = usize>,
        emits: &Emits,
        sequences: &[S],
        held_out: &[S],
        options: &Options<'_>,
    ) -> Result<Vec<Candidate<Signal>>, TrainError> {
        let candidate = |states| {
            let fit = Self::learn(states, emits, sequences, options)?;
            let scores = crate::log_likelihood_shared(&fit.model, held_out, options.ranks())?;
            Ok(Candidate { states, held_out: scores.iter().sum(), fit })
        };
        sizes.into_iter().map(candidate).collect()
    }
}

/// How well one of several models explains a sequence.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ranked {
    /// The model's place among those given.
    pub index: usize,
    /// ln P(the sequence) under it.
    pub log_likelihood: f64,
    /// P(the model | the sequence), if all were equally likely before; 0 if none explains it.
    pub probability: f64,
}

/// Ranks models on one sequence, best first.
///
/// # Errors
/// If the sequence is invalid for one of them.
pub fn rank<M: Model>(models: &[M], signals: &[M::Signal]) -> Result<Vec<Ranked>> {
    let logs = crate::threads::map(models.len(), |index| models[index].log_likelihood(signals))
        .into_iter()
        .collect::<Result<Vec<_>>>()?;
    let mut weights = logs.clone();
    subtract_greatest(&mut weights);
    let total = weights.iter().map(|&log| libm::exp(log)).sum::<f64>().max(1.0);
    let mut ranked: Vec<_> = (0..logs.len())
        .map(|index| Ranked { index, log_likelihood: logs[index], probability: libm::exp(weights[index]) / total })
        .collect();
    sort_by(&mut ranked, |fit| !float_key(fit.log_likelihood));
    Ok(ranked)
}
