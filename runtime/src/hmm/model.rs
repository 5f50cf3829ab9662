//! What a type provides in order to be an HMM, and the bridge from its typed signals to [`Evidence`].

use super::evidence::{Engine, Evidence, Feed};
use super::kernel::{KernelFloat, Kernels};
use crate::error::{ErrorKind, Result};
use crate::label::Label;
use crate::model::tables::{Shape, Tables};

/// What [`Model::code`] gives for a value that is not a signal.
pub(crate) const INVALID: u32 = u32::MAX;

/// A hidden Markov model: a generated type, an `Hmm`, or one of their adapters. [`Inference`](crate::Inference) has the
/// methods.
///
/// Use it as a bound. Its hidden items are for generated code, and are not stable.
pub trait Model: Clone + Send + Sync {
    /// The type of its states.
    type State: Label;
    /// The type of an observation.
    type Signal: Sync;
    /// The float type of a filter's probabilities.
    type Float: KernelFloat;

    /// At least `scoring_len` floats.
    #[doc(hidden)]
    type Buffer: AsRef<[f64]> + AsMut<[f64]> + Clone + core::fmt::Debug;

    /// Whether observations are rows of likelihoods.
    #[doc(hidden)]
    const IS_SUPPLIED: bool = false;

    #[doc(hidden)]
    fn tables(&self) -> Tables<'_>;

    #[doc(hidden)]
    fn kernels(&self) -> &'static Kernels;

    #[doc(hidden)]
    fn buffer(&self) -> Self::Buffer;

    /// The signal's index; the number of signals for a missing one; `u32::MAX` for an invalid one.
    #[doc(hidden)]
    fn code(signal: &Self::Signal, first: u64, count: u32) -> u32;

    /// Writes the log-likelihoods that an observation holds.
    #[doc(hidden)]
    fn supply(&self, _signal: &Self::Signal, _logs: &mut [f64]) -> Result<(), ErrorKind> {
        Err(ErrorKind::InvalidLikelihood)
    }

    /// Multiplies a vector by the transition matrix, if the model has that step unrolled on plain floats.
    #[doc(hidden)]
    #[inline]
    fn step(_vector: &mut [Self::Float]) -> bool {
        false
    }
}

/// The index of a label among `count` that are numbered from `first`, or `u32::MAX`.
#[inline]
pub fn index_of<L: Label>(label: L, first: u64, count: u32) -> u32 {
    // Narrow arithmetic lets a loop over short labels use SIMD well.
    let (index, overflow) = if size_of::<L>() <= 4 {
        ((label.number() as u32).wrapping_sub(first as u32), 0)
    } else {
        let index = label.number().wrapping_sub(first);
        (index as u32, (index >> 32) as u32)
    };
    if index < count && overflow == 0 { index } else { INVALID }
}

#[inline]
pub(crate) fn engine<M: Model>(model: &M) -> Engine<'_> {
    Engine { tables: model.tables(), kernels: model.kernels(), is_supplied: M::IS_SUPPLIED }
}

#[inline]
pub(crate) fn code<M: Model>(shape: &Shape, signal: &M::Signal) -> u32 {
    M::code(signal, shape.first_signal, shape.signals as u32)
}

#[inline]
pub(crate) fn state<M: Model>(model: &M, index: usize) -> M::State {
    M::State::from_number(model.tables().shape.first_state + index as u64)
}

#[inline]
pub(crate) fn write_states<M: Model>(model: &M, indices: &[u32], states: &mut [M::State]) {
    let first = model.tables().shape.first_state;
    states.iter_mut().zip(indices).for_each(|(state, &index)| *state = M::State::from_number(first + u64::from(index)));
}

/// A model's sequences.
pub(crate) struct Observed<'a, M: Model> {
    pub model: &'a M,
    pub sequences: &'a [&'a [M::Signal]],
}

impl<M: Model> Observed<'_, M> {
    #[inline]
    pub fn feed(&self) -> Feed<'_> {
        Feed::new(engine(self.model), self)
    }
}

impl<M: Model> Evidence for Observed<'_, M> {
    fn len(&self, sequence: usize) -> usize {
        self.sequences[sequence].len()
    }

    fn encode(&self, sequence: usize, start: usize, codes: &mut [u32]) -> Result<()> {
        let (shape, signals) = (self.model.tables().shape, &self.sequences[sequence][start..][..codes.len()]);
        let (first, count, mut all) = (shape.first_signal, shape.signals as u32, 0);
        for (code, signal) in codes.iter_mut().zip(signals) {
            *code = M::code(signal, first, count);
            all |= *code;
        }
        if all == INVALID { Err(ErrorKind::InvalidSignal.at(start + first_invalid(codes))) } else { Ok(()) }
    }

    fn supply(&self, sequence: usize, step: usize, logs: &mut [f64]) -> Result<(), ErrorKind> {
        self.model.supply(&self.sequences[sequence][step], logs)
    }
}

#[cold]
fn first_invalid(codes: &[u32]) -> usize {
    codes.iter().take_while(|&&code| code != INVALID).count()
}
