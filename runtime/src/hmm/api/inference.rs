//! The methods of every model.

#![allow(clippy::missing_errors_doc, reason = "the trait's own documentation lists the errors")]

use super::adapters::{Observing, WithGaps};
use super::sequence::{self, with_feed, with_workspace};
use crate::error::{Result, impossible_as_zero};
use crate::hmm::evidence::Source;
use crate::hmm::model::Model;
use crate::hmm::stream::{Decoder, Filter, Smoother};
use crate::hmm::workspace::Workspace;
use crate::hmm::{chains, driver};
use crate::observation::{IntoSignal, Observation};
#[cfg(feature = "arrays")]
use {
    super::sample::{self, Sample},
    super::sequence::{array, expect_rows, filled},
    super::{Path, batches},
    crate::error::{ErrorKind, expect_len},
    crate::hmm::{best_paths::best_paths, model, pairs, sampling, stream, variables},
    crate::memory::zeros,
    crate::observation::Drawn,
    alloc::vec::Vec,
    ndarray::{Array2, Array3, Ix2, Ix3},
    rand_core::Rng,
};

/// Scoring, decoding, smoothing and sampling, for every [`Model`].
///
/// Tables have a row for each step and a column for each state. A method that ends in `_into` writes the same results
/// into the caller's buffers, which must have exactly the right length, and works in a [`Workspace`].
///
/// ```
/// # use kronmark_runtime as kronmark;
/// # use kronmark::{Inference, ndarray::array};
/// # let (transitions, emissions) = (array![[0.7, 0.3], [0.4, 0.6]], array![[0.9, 0.1], [0.2, 0.8]]);
/// # let model = kronmark::Hmm::new(&array![0.6, 0.4], &transitions, &emissions)?;
/// let signals = [0, 1, 1];
/// assert_eq!(model.viterbi(&signals)?.states, [0, 1, 1]);
///
/// // The first state, given the signals up to it and given them all.
/// assert!((model.filtered(&signals)?[[0, 0]] - 0.871).abs() < 1e-3);
/// assert!((model.posteriors(&signals)?[[0, 0]] - 0.791).abs() < 1e-3);
///
/// let with_a_gap = model.with_gaps().log_likelihood(&[Some(0), None, Some(1)])?;
/// assert!((with_a_gap.exp() - 0.2363).abs() < 1e-12);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// A value that is not a signal is an error that names its step. So is a sequence of probability 0, except where the
/// answer is that probability's logarithm, which is then -∞. An empty sequence has probability 1 and empty results.
/// After an error, what a buffer holds is unspecified.
pub trait Inference: Model {
    /// The number of states.
    fn state_count(&self) -> usize {
        self.tables().shape.states
    }

    /// What to give [`workspace_len`](crate::workspace_len) and [`stream_len`](crate::stream_len): the number of states, or
    /// more where an observation or a structured model's step is larger. A generated model has it as `EXTENT` too.
    fn extent(&self) -> usize {
        self.tables().shape.extent()
    }

    /// The number of signals; 0 where states emit from distributions.
    fn signal_count(&self) -> usize {
        self.tables().shape.signals
    }

    /// The probability of moving between the states with these indices; 0 if either is out of range.
    fn transition(&self, from: usize, to: usize) -> f64 {
        self.tables().transition(from, to)
    }

    /// The probability that a state emits a signal, both given by index; 0 if either is out of range.
    fn emission(&self, state: usize, signal: usize) -> f64 {
        self.tables().emission(state, signal)
    }

    /// The same model with `Option`s as its observations, where `None` is a step that passed unobserved.
    fn with_gaps(&self) -> WithGaps<Self> {
        self.observing()
    }

    /// The same model with another type of [`Observation`], such as `[Option<f64>; 3]` for vectors with gaps.
    fn observing<O: Observation>(&self) -> Observing<Self, O> {
        Observing::new(self.clone(), self.source())
    }

    /// The same chain of states, whose observation at each step is a row of P(what was seen | state). The model's own
    /// emissions are not used, and a row need not sum to 1.
    fn with_likelihoods<R: Observation>(&self) -> Observing<Self, R> {
        Observing::new(self.clone(), Source::Likelihoods)
    }

    /// As [`with_likelihoods`](Self::with_likelihoods), for rows of natural logarithms.
    fn with_log_likelihoods<R: Observation>(&self) -> Observing<Self, R> {
        Observing::new(self.clone(), Source::LogLikelihoods)
    }

    /// ln P(signals). It takes constant memory.
    fn log_likelihood(&self, signals: &[Self::Signal]) -> Result<f64> {
        with_workspace(self, signals.len(), |workspace| self.log_likelihood_in(signals, workspace))
    }

    /// [`log_likelihood`](Self::log_likelihood), in the caller's workspace.
    fn log_likelihood_in(&self, signals: &[Self::Signal], workspace: &mut Workspace<'_>) -> Result<f64> {
        impossible_as_zero(with_feed(self, signals, |feed| driver::score(feed, workspace)))
    }

    /// [`log_likelihood`](Self::log_likelihood) of signals, characters or words from an iterator.
    fn log_likelihood_iter<I: IntoSignal<Self::Signal>>(&self, items: impl IntoIterator<Item = I>) -> Result<f64> {
        sequence::log_likelihood_iter(self, items.into_iter())
    }

    /// The most probable path, with any silent states that it passes. Where paths tie, the one with the earlier state at the
    /// last step that differs wins.
    #[cfg(feature = "arrays")]
    fn viterbi(&self, signals: &[Self::Signal]) -> Result<Path<Self::State>> {
        let mut states = filled(model::state(self, 0), signals.len())?;
        let log_probability =
            with_workspace(self, signals.len(), |workspace| self.viterbi_into(signals, &mut states, workspace))?;
        Ok(Path { states: sequence::completed(self, states), log_probability })
    }

    /// [`viterbi`](Inference::viterbi), returning the path's log-probability. There is one state a step, so silent states are
    /// left out.
    fn viterbi_into(
        &self,
        signals: &[Self::Signal],
        states: &mut [Self::State],
        workspace: &mut Workspace<'_>,
    ) -> Result<f64> {
        sequence::viterbi_into(self, signals, states, workspace)
    }

    /// [`viterbi`](Self::viterbi) on signals, characters or words from an iterator.
    #[cfg(feature = "arrays")]
    fn viterbi_iter<I: IntoSignal<Self::Signal>>(
        &self,
        items: impl IntoIterator<Item = I>,
    ) -> Result<Path<Self::State>> {
        let signals = items
            .into_iter()
            .enumerate()
            .map(|(step, item)| item.into_signal().ok_or(ErrorKind::InvalidSignal.at(step)));
        self.viterbi(&signals.collect::<Result<Vec<_>>>()?)
    }

    /// The `count` most probable paths, best first; fewer if there are no more.
    #[cfg(feature = "arrays")]
    fn best_paths(&self, signals: &[Self::Signal], count: usize) -> Result<Vec<Path<Self::State>>> {
        let paths = with_feed(self, signals, |feed| best_paths(feed, &mut Workspace::new(), count))?;
        let mut paths =
            paths.iter().map(|indices| sequence::ranked(self, signals, indices)).collect::<Result<Vec<_>>>()?;
        sequence::level_ties(paths.iter_mut().map(|path| &mut path.log_probability));
        Ok(paths)
    }

    /// [`best_paths`](Self::best_paths), as many as there are `paths`, returning how many were found.
    #[cfg(feature = "arrays")]
    fn best_paths_into<P: AsMut<[Self::State]>>(
        &self,
        signals: &[Self::Signal],
        paths: &mut [P],
        log_probabilities: &mut [f64],
        workspace: &mut Workspace<'_>,
    ) -> Result<usize> {
        expect_len(paths.len(), log_probabilities.len())?;
        let found = with_feed(self, signals, |feed| best_paths(feed, workspace, paths.len()))?;
        for ((indices, path), log_probability) in found.iter().zip(paths).zip(&mut *log_probabilities) {
            expect_len(signals.len(), path.as_mut().len())?;
            model::write_states(self, indices, path.as_mut());
            *log_probability = sequence::ranked(self, signals, indices)?.log_probability;
        }
        sequence::level_ties(log_probabilities[..found.len()].iter_mut());
        Ok(found.len())
    }

    /// ln P(these states, these signals). The path lists any silent states that it passes.
    fn path_log_probability(&self, signals: &[Self::Signal], states: &[Self::State]) -> Result<f64> {
        sequence::path_log_probability(self, signals, states)
    }

    /// P(state at the step | all signals), also called smoothed probabilities.
    #[cfg(feature = "arrays")]
    fn posteriors(&self, signals: &[Self::Signal]) -> Result<Array2<f64>> {
        array(Ix2(signals.len(), self.state_count()), |table| {
            with_workspace(self, signals.len(), |workspace| self.posteriors_into(signals, table, workspace))
        })
    }

    /// [`posteriors`](Inference::posteriors), row after row, returning the log-likelihood.
    fn posteriors_into(
        &self,
        signals: &[Self::Signal],
        table: &mut [f64],
        workspace: &mut Workspace<'_>,
    ) -> Result<f64> {
        sequence::posteriors_into(self, signals, table, workspace)
    }

    /// The number of states of each chain. A flat model is one chain.
    fn chain_sizes(&self) -> impl Iterator<Item = usize> + Clone {
        chains::sizes(&self.tables())
    }

    /// For each chain, P(its state at the step | all signals). The joint posteriors are never held, so this serves models
    /// with too many states for [`posteriors`](Self::posteriors).
    #[cfg(feature = "arrays")]
    fn chain_posteriors(&self, signals: &[Self::Signal]) -> Result<Vec<Array2<f64>>> {
        let all = array(Ix2(signals.len(), self.chain_sizes().sum()), |table| {
            with_workspace(self, signals.len(), |workspace| self.chain_posteriors_into(signals, table, workspace))
        })?;
        Ok(chains::split_columns(&all, self.chain_sizes()))
    }

    /// [`chain_posteriors`](Inference::chain_posteriors), returning the log-likelihood. A step's row has each chain's states
    /// in turn.
    fn chain_posteriors_into(
        &self,
        signals: &[Self::Signal],
        table: &mut [f64],
        workspace: &mut Workspace<'_>,
    ) -> Result<f64> {
        sequence::chain_posteriors_into(self, signals, table, workspace)
    }

    /// The state with the greatest posterior at each step. Together they need not be a possible path.
    #[cfg(feature = "arrays")]
    fn most_likely_states(&self, signals: &[Self::Signal]) -> Result<Vec<Self::State>> {
        let mut states = filled(model::state(self, 0), signals.len())?;
        with_workspace(self, signals.len(), |workspace| self.most_likely_states_into(signals, &mut states, workspace))?;
        Ok(states)
    }

    /// [`most_likely_states`](Inference::most_likely_states), returning the log-likelihood.
    fn most_likely_states_into(
        &self,
        signals: &[Self::Signal],
        states: &mut [Self::State],
        workspace: &mut Workspace<'_>,
    ) -> Result<f64> {
        sequence::most_likely_states_into(self, signals, states, workspace)
    }

    /// At `[t, i, j]`, P(state `i` at step `t`, state `j` at the next | all signals). There is one table fewer than steps.
    #[cfg(feature = "arrays")]
    fn pair_posteriors(&self, signals: &[Self::Signal]) -> Result<Array3<f64>> {
        let shape = Ix3(signals.len().saturating_sub(1), self.state_count(), self.state_count());
        array(shape, |tables| self.pair_posteriors_into(signals, tables, &mut Workspace::new()))
    }

    /// [`pair_posteriors`](Self::pair_posteriors), returning the log-likelihood.
    #[cfg(feature = "arrays")]
    fn pair_posteriors_into(
        &self,
        signals: &[Self::Signal],
        tables: &mut [f64],
        workspace: &mut Workspace<'_>,
    ) -> Result<f64> {
        expect_rows(signals.len().saturating_sub(1), self.state_count().saturating_pow(2), tables.len())?;
        with_feed(self, signals, |feed| pairs::pair_posteriors(feed, workspace, tables))
    }

    /// P(state at the step | signals up to it): what a [`filter`](Self::filter) reports after each.
    #[cfg(feature = "arrays")]
    fn filtered(&self, signals: &[Self::Signal]) -> Result<Array2<f64>> {
        array(Ix2(signals.len(), self.state_count()), |table| self.filtered_into(signals, table))
    }

    /// [`filtered`](Inference::filtered), row after row.
    fn filtered_into(&self, signals: &[Self::Signal], table: &mut [f64]) -> Result<()> {
        sequence::filtered_into(self, signals, table)
    }

    /// The forward variables, ln P(signals up to the step, state at it).
    #[cfg(feature = "arrays")]
    fn log_forward(&self, signals: &[Self::Signal]) -> Result<Array2<f64>> {
        array(Ix2(signals.len(), self.state_count()), |table| {
            self.log_forward_into(signals, table, &mut Workspace::new())
        })
    }

    /// [`log_forward`](Self::log_forward), row after row.
    #[cfg(feature = "arrays")]
    fn log_forward_into(
        &self,
        signals: &[Self::Signal],
        table: &mut [f64],
        workspace: &mut Workspace<'_>,
    ) -> Result<()> {
        expect_rows(signals.len(), self.state_count(), table.len())?;
        with_feed(self, signals, |feed| variables::log_forward(feed, workspace, table))
    }

    /// The backward variables, ln P(signals after the step, stopping in an `end` state | state at the step).
    #[cfg(feature = "arrays")]
    fn log_backward(&self, signals: &[Self::Signal]) -> Result<Array2<f64>> {
        array(Ix2(signals.len(), self.state_count()), |table| {
            self.log_backward_into(signals, table, &mut Workspace::new())
        })
    }

    /// [`log_backward`](Self::log_backward), row after row.
    #[cfg(feature = "arrays")]
    fn log_backward_into(
        &self,
        signals: &[Self::Signal],
        table: &mut [f64],
        workspace: &mut Workspace<'_>,
    ) -> Result<()> {
        expect_rows(signals.len(), self.state_count(), table.len())?;
        with_feed(self, signals, |feed| variables::log_backward(feed, workspace, table))
    }

    /// [`log_likelihood`](Self::log_likelihood) of each sequence, over SIMD lanes and threads.
    #[cfg(feature = "arrays")]
    fn log_likelihood_batch<S: AsRef<[Self::Signal]>>(&self, sequences: &[S]) -> Result<Vec<f64>> {
        let mut values = zeros(sequences.len())?;
        self.log_likelihood_batch_into(sequences, &mut values, &mut Workspace::new()).map(|()| values)
    }

    /// [`log_likelihood_batch`](Self::log_likelihood_batch).
    #[cfg(feature = "arrays")]
    fn log_likelihood_batch_into<S: AsRef<[Self::Signal]>>(
        &self,
        sequences: &[S],
        log_likelihoods: &mut [f64],
        workspace: &mut Workspace<'_>,
    ) -> Result<()> {
        batches::log_likelihoods_into(self, sequences, log_likelihoods, workspace)
    }

    /// [`viterbi`](Self::viterbi) on each sequence, over SIMD lanes and threads.
    #[cfg(feature = "arrays")]
    fn viterbi_batch<S: AsRef<[Self::Signal]>>(&self, sequences: &[S]) -> Result<Vec<Path<Self::State>>> {
        batches::viterbi(self, sequences)
    }

    /// [`viterbi_batch`](Self::viterbi_batch), with a buffer for each path.
    #[cfg(feature = "arrays")]
    fn viterbi_batch_into<S: AsRef<[Self::Signal]>, P: AsMut<[Self::State]> + Send>(
        &self,
        sequences: &[S],
        paths: &mut [P],
        log_probabilities: &mut [f64],
        workspace: &mut Workspace<'_>,
    ) -> Result<()> {
        batches::viterbi_into(self, sequences, (paths, log_probabilities), workspace)
    }

    /// [`posteriors`](Self::posteriors) of each sequence, over SIMD lanes and threads.
    #[cfg(feature = "arrays")]
    fn posteriors_batch<S: AsRef<[Self::Signal]>>(&self, sequences: &[S]) -> Result<Vec<Array2<f64>>> {
        batches::posteriors(self, sequences)
    }

    /// [`posteriors_batch`](Self::posteriors_batch), with a buffer for each table, and the log-likelihoods too.
    #[cfg(feature = "arrays")]
    fn posteriors_batch_into<S: AsRef<[Self::Signal]>, P: AsMut<[f64]> + Send>(
        &self,
        sequences: &[S],
        tables: &mut [P],
        log_likelihoods: &mut [f64],
        workspace: &mut Workspace<'_>,
    ) -> Result<()> {
        batches::posteriors_into(self, sequences, (tables, log_likelihoods), workspace)
    }

    /// Draws states and signals for `steps` steps. If the model has `end` states, they are drawn given that they stop in
    /// one.
    #[cfg(feature = "arrays")]
    fn sample(&self, steps: usize, rng: &mut impl Rng) -> Result<Sample<Self::State, Self::Signal>>
    where
        Self::Signal: Drawn,
    {
        sample::sample(self, steps, rng)
    }

    /// [`sample`](Self::sample), into two buffers of the same length.
    #[cfg(feature = "arrays")]
    fn sample_into(&self, states: &mut [Self::State], signals: &mut [Self::Signal], rng: &mut impl Rng) -> Result<()>
    where
        Self::Signal: Drawn,
    {
        sample::sample_into(self, states, signals, rng)
    }

    /// Draws `count` independent paths, each with its probability given the signals.
    #[cfg(feature = "arrays")]
    fn sample_paths(
        &self,
        signals: &[Self::Signal],
        count: usize,
        rng: &mut impl Rng,
    ) -> Result<Vec<Vec<Self::State>>> {
        let mut paths = filled(Vec::new(), count)?;
        paths
            .iter_mut()
            .try_for_each(|path| filled(model::state(self, 0), signals.len()).map(|states| *path = states))?;
        self.sample_paths_into(signals, &mut paths, rng, &mut Workspace::new()).map(|()| paths)
    }

    /// [`sample_paths`](Self::sample_paths), with a buffer for each.
    #[cfg(feature = "arrays")]
    fn sample_paths_into<P: AsMut<[Self::State]>>(
        &self,
        signals: &[Self::Signal],
        paths: &mut [P],
        rng: &mut impl Rng,
        workspace: &mut Workspace<'_>,
    ) -> Result<()> {
        paths.iter_mut().try_for_each(|path| expect_len(signals.len(), path.as_mut().len()))?;
        with_feed(self, signals, |feed| {
            sampling::sample_paths(feed, workspace, paths.len(), rng, &mut |path, start, indices| {
                model::write_states(self, indices, &mut paths[path].as_mut()[start..]);
            })
        })
    }

    /// Scores a sequence that is too long to hold, a slice at a time.
    #[cfg(feature = "arrays")]
    fn scorer(&self) -> stream::Scorer<Self>
    where
        Self::Signal: Clone,
    {
        stream::Scorer::new(self.clone())
    }

    /// A filter that takes one signal at a time. A generated model's `filter` is a `const fn`.
    fn filter(&self) -> Filter<Self> {
        Filter::new(self.clone(), self.buffer())
    }

    /// A smoother that takes one signal at a time, and reports on the step `lag` before it.
    #[cfg(feature = "arrays")]
    fn smoother(&self, lag: usize) -> Result<Smoother<Self, Vec<f64>>> {
        self.smoother_in(lag, zeros(stream::stream_len(self.tables().shape.extent(), lag))?)
    }

    /// [`smoother`](Inference::smoother), in at least [`stream_len`](crate::stream_len) floats of the caller's.
    fn smoother_in<B: AsMut<[f64]>>(&self, lag: usize, memory: B) -> Result<Smoother<Self, B>> {
        Smoother::new(self.clone(), lag, memory)
    }

    /// A Viterbi decoder that takes one signal at a time, and decides on the step `lag` before it.
    #[cfg(feature = "arrays")]
    fn decoder(&self, lag: usize) -> Result<Decoder<Self, Vec<f64>>> {
        self.decoder_in(lag, zeros(stream::stream_len(self.tables().shape.extent(), lag))?)
    }

    /// [`decoder`](Inference::decoder), in at least [`stream_len`](crate::stream_len) floats of the caller's.
    fn decoder_in<B: AsMut<[f64]>>(&self, lag: usize, memory: B) -> Result<Decoder<Self, B>> {
        Decoder::new(self.clone(), lag, memory)
    }
}

impl<M: Model> Inference for M {}
