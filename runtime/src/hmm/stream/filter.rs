//! The distribution of the current state, kept up to date.

use super::Margin;
use super::tracker::Tracker;
use crate::error::{Result, expect_len};
use crate::hmm::chains;
use crate::hmm::model::{self, Model};
use crate::hmm::solo::decode::best_state;
use crate::number::float::Sealed;

/// Tracks P(current state | signals so far), one signal at a time. It never allocates, and never loses a state, however
/// improbable that becomes. The model's `end` states play no part, since a stream has no end.
///
/// ```
/// # use kronmark_runtime as kronmark;
/// # use kronmark::{Inference, ndarray::array};
/// # let (transitions, emissions) = (array![[0.7, 0.3], [0.4, 0.6]], array![[0.9, 0.1], [0.2, 0.8]]);
/// # let model = kronmark::Hmm::new(&array![0.6, 0.4], &transitions, &emissions)?;
/// let mut filter = model.filter();
/// filter.push(0)?;
/// assert_eq!(filter.most_likely(), 0);
/// filter.push(1)?;
/// assert!((filter.probabilities()[1] - 0.804).abs() < 1e-3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Filter<M: Model> {
    model: M,
    buffer: M::Buffer,
    margin: Margin,
    tracker: Tracker<M::Float>,
}

impl<M: Model> Filter<M> {
    #[doc(hidden)]
    pub const fn new(model: M, buffer: M::Buffer) -> Self {
        Filter { model, buffer, margin: Margin(0), tracker: Tracker::START }
    }

    /// Takes the next signal.
    ///
    /// # Errors
    /// If it is not a signal, or cannot follow the ones before. The filter is then as it was.
    #[inline]
    pub fn push(&mut self, signal: M::Signal) -> Result<()> {
        self.advance(Some(&signal))
    }

    /// Lets a step pass unobserved. If every path has stopped in a silent state, the log-likelihood becomes -∞.
    #[inline]
    pub fn push_missing(&mut self) {
        if self.advance(None).is_err() {
            self.tracker.supplied = f64::NEG_INFINITY.into();
        }
    }

    #[inline]
    pub(crate) fn advance(&mut self, signal: Option<&M::Signal>) -> Result<()> {
        let taken = self.tracker.advance(&self.model, signal, self.margin.align::<M>(self.buffer.as_mut()));
        taken.map(drop).map_err(|kind| kind.at(self.tracker.steps as usize))
    }

    /// P(current state | signals so far), for each state. Before any signal, the start distribution.
    #[inline]
    pub fn probabilities(&self) -> &[M::Float] {
        let (tables, filtered) =
            (self.model.tables(), &self.buffer.as_ref()[if M::IS_SCALAR { 0 } else { self.margin.0 }..]);
        let shares = match self.tracker.steps {
            0 => tables.shape.start.of(M::Float::pick(tables.singles, tables.probabilities)),
            _ => bytemuck::must_cast_slice(filtered),
        };
        &shares[..tables.shape.states]
    }

    /// Writes P(a chain's current state | signals so far), for each state of each chain in turn.
    ///
    /// # Errors
    /// If the buffer does not have an entry for each of those.
    pub fn chain_probabilities_into(&self, probabilities: &mut [f64]) -> Result<()> {
        let (tables, mut buffer) = (self.model.tables(), self.model.buffer());
        expect_len(chains::sizes(&tables).sum(), probabilities.len())?;
        let (joint, work) = buffer.as_mut().split_at_mut(tables.shape.states);
        joint.iter_mut().zip(self.probabilities()).for_each(|(to, &share)| *to = share.into());
        chains::write_shares(&tables, joint, work, probabilities);
        Ok(())
    }

    /// The first of the states with the greatest [probability](Self::probabilities).
    pub fn most_likely(&self) -> M::State {
        model::state(&self.model, best_state(self.probabilities().iter().copied()).0)
    }

    /// ln P(signals so far).
    pub fn log_likelihood(&self) -> f64 {
        self.tracker.log_likelihood()
    }

    /// The number of signals taken, missing ones included.
    pub fn steps(&self) -> u64 {
        self.tracker.steps
    }

    /// Forgets every signal.
    pub fn reset(&mut self) {
        self.tracker = Tracker::START;
    }

    /// Writes P(state `ahead` steps from now | signals so far), for each state. The next step is 1.
    ///
    /// # Errors
    /// If the buffer does not have an entry for each state.
    pub fn forecast_states_into(&self, ahead: usize, probabilities: &mut [M::Float]) -> Result<()> {
        expect_len(self.model.tables().shape.states, probabilities.len())?;
        probabilities.copy_from_slice(self.probabilities());
        let mut future = self.clone();
        for _ in 0..ahead {
            future.push_missing();
            // The start distribution is also that of the first step.
            if future.probabilities() == probabilities && future.steps() > self.steps() + 1 {
                break;
            }
            probabilities.copy_from_slice(future.probabilities());
        }
        Ok(())
    }

    /// Writes P(signal `ahead` steps from now | signals so far), for each signal. The next step is 1.
    ///
    /// # Errors
    /// If the buffer does not have an entry for each signal.
    pub fn forecast_signals_into(&self, ahead: usize, probabilities: &mut [M::Float]) -> Result<()> {
        let (tables, mut buffer) = (self.model.tables(), self.model.buffer());
        expect_len(tables.shape.signals, probabilities.len())?;
        let (row, rest) = buffer.as_mut().split_at_mut(tables.shape.states);
        let shares = &mut bytemuck::must_cast_slice_mut(rest)[..row.len()];
        self.forecast_states_into(ahead, shares)?;
        for (signal, probability) in probabilities.iter_mut().enumerate() {
            tables.emission_row(tables.probabilities, signal, 1.0, row);
            *probability =
                M::Float::from_f64(row.iter().zip(&*shares).map(|(emission, &share)| emission * share.into()).sum());
        }
        Ok(())
    }

    /// [`forecast_states_into`](Self::forecast_states_into) a new vector.
    #[cfg(feature = "arrays")]
    pub fn forecast_states(&self, ahead: usize) -> alloc::vec::Vec<M::Float> {
        let mut probabilities = alloc::vec![M::Float::ZERO; self.model.tables().shape.states];
        self.forecast_states_into(ahead, &mut probabilities).expect("an entry for each state");
        probabilities
    }

    /// [`forecast_signals_into`](Self::forecast_signals_into) a new vector.
    #[cfg(feature = "arrays")]
    pub fn forecast_signals(&self, ahead: usize) -> alloc::vec::Vec<M::Float> {
        let mut probabilities = alloc::vec![M::Float::ZERO; self.model.tables().shape.signals];
        self.forecast_signals_into(ahead, &mut probabilities).expect("an entry for each signal");
        probabilities
    }
}
