//! The same model, with another kind of observation.

use crate::hmm::evidence::Source;
use crate::hmm::kernel::Kernels;
use crate::hmm::model::Model;
use crate::model::tables::Tables;
use crate::observation::Observation;
use core::marker::PhantomData;

/// A model that takes observations of type `O`. See [`Inference::observing`](crate::Inference::observing).
#[derive(Debug)]
pub struct Observing<M, O> {
    model: M,
    source: Source,
    observations: PhantomData<fn(&O)>,
}

/// A model whose observations may be missing. See [`Inference::with_gaps`](crate::Inference::with_gaps).
pub type WithGaps<M> = Observing<M, Option<<M as Model>::Signal>>;

impl<M, O> Observing<M, O> {
    pub(super) fn new(model: M, source: Source) -> Self {
        Observing { model, source, observations: PhantomData }
    }
}

impl<M: Clone, O> Clone for Observing<M, O> {
    fn clone(&self) -> Self {
        Self::new(self.model.clone(), self.source)
    }
}

impl<M: Model, O: Observation> Model for Observing<M, O> {
    type State = M::State;
    type Signal = O;
    type Float = M::Float;
    type Buffer = M::Buffer;
    const IS_SCALAR: bool = M::IS_SCALAR;

    #[inline(always)]
    fn tables(&self) -> Tables<'_> {
        self.model.tables()
    }

    #[inline]
    fn kernels(&self) -> &'static Kernels {
        self.model.kernels()
    }

    #[inline]
    fn buffer(&self) -> M::Buffer {
        self.model.buffer()
    }

    #[cfg(feature = "arrays")]
    fn prepared(&self) -> Option<&crate::hmm::lotteries::Prepared> {
        self.model.prepared()
    }

    #[inline(always)]
    fn source(&self) -> Source {
        self.source
    }
}
