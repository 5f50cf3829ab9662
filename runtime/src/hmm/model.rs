//! What a type provides in order to be an HMM, and the bridge from its typed signals to [`Evidence`].

use super::evidence::{Evidence, Places, Source};
use super::feed::{Engine, Feed};
use super::kernel::{KernelFloat, Kernels};
use crate::error::{ErrorKind, Result};
use crate::label::Label;
use crate::model::tables::{Shape, Tables};
use crate::observation::{INVALID, Observation};

/// A hidden Markov model: a generated type, an `Hmm`, or one of their adapters. [`Inference`](crate::Inference) has the
/// methods.
///
/// Use it as a bound. Its hidden items are for generated code, and are not stable.
pub trait Model: Clone + Send + Sync {
    /// The type of its states.
    type State: Label;
    /// The type of an observation.
    type Signal: Observation;
    /// The float type of a filter's probabilities.
    type Float: KernelFloat;

    /// Whether its shape is a constant, and so small that a stream's step is fastest on plain floats.
    #[doc(hidden)]
    const IS_SCALAR: bool = false;

    /// At least `scoring_len` floats.
    #[doc(hidden)]
    type Buffer: AsRef<[f64]> + AsMut<[f64]> + Clone + core::fmt::Debug;

    #[doc(hidden)]
    fn tables(&self) -> Tables<'_>;

    #[doc(hidden)]
    fn kernels(&self) -> &'static Kernels;

    #[doc(hidden)]
    fn buffer(&self) -> Self::Buffer;

    #[cfg(feature = "arrays")]
    #[doc(hidden)]
    fn prepared(&self) -> Option<&super::lotteries::Prepared> {
        None
    }

    #[doc(hidden)]
    #[inline(always)]
    fn source(&self) -> Source {
        Source::of(self.tables().shape)
    }
}

#[inline(always)]
pub(crate) fn engine<M: Model>(model: &M) -> Engine<'_> {
    Engine { tables: model.tables(), kernels: model.kernels(), source: model.source(), is_labelled: false }
}

#[inline]
pub(crate) fn code<M: Model>(shape: &Shape, signal: &M::Signal) -> u32 {
    signal.code(shape.first_signal, shape.signals as u32)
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
pub(crate) struct Observed<'a, M: Model, S = &'a [<M as Model>::Signal]> {
    pub model: &'a M,
    pub sequences: &'a [S],
}

impl<M: Model> Observed<'_, M> {
    #[inline]
    pub fn feed(&self) -> Feed<'_> {
        Feed::new(engine(self.model), self)
    }
}

impl<M: Model, S: AsRef<[M::Signal]> + Sync> Evidence for Observed<'_, M, S> {
    fn len(&self, sequence: usize) -> usize {
        self.sequences[sequence].as_ref().len()
    }

    fn encode(&self, sequence: usize, start: usize, codes: &mut [u32]) -> Result<()> {
        let (shape, signals) = (self.model.tables().shape, &self.sequences[sequence].as_ref()[start..][..codes.len()]);
        let (first, count, mut all) = (shape.first_signal, shape.signals as u32, 0);
        for (code, signal) in codes.iter_mut().zip(signals) {
            *code = signal.code(first, count);
            all |= *code;
        }
        if all == INVALID { Err(ErrorKind::InvalidSignal.at(start + first_invalid(codes))) } else { Ok(()) }
    }

    fn observe(&self, sequence: usize, start: usize, steps: usize, places: Places<'_>) -> Result<()> {
        let (Places { values, stride, pitch, dimension }, observations) =
            (places, &self.sequences[sequence].as_ref()[start..][..steps]);
        // One number a step is the usual case, and needs no index checked.
        if dimension == 1 && stride > 0 {
            for (step, (value, observation)) in
                values[..steps * stride].chunks_exact_mut(stride).zip(observations).enumerate()
            {
                observation.components(1, |_, component| value[0] = component).map_err(|kind| kind.at(start + step))?;
            }
            return Ok(());
        }
        for (step, observation) in observations.iter().enumerate() {
            let put = |component: usize, value| values[step * stride + component * pitch] = value;
            observation.components(dimension, put).map_err(|kind| kind.at(start + step))?;
        }
        Ok(())
    }
}

#[cold]
fn first_invalid(codes: &[u32]) -> usize {
    codes.iter().take_while(|&&code| code != INVALID).count()
}
