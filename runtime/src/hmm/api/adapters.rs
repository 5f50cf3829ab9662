//! The same model, with another kind of observation.

use crate::error::{ErrorKind, Result, expect_len};
use crate::hmm::kernel::Kernels;
use crate::hmm::model::{INVALID, Model};
use crate::model::tables::Tables;
use crate::number::elementary::ln_scaled;
use core::marker::PhantomData;

macro_rules! same_tables {
    () => {
        type State = M::State;
        type Float = M::Float;
        type Buffer = M::Buffer;

        #[inline]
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

        #[inline]
        fn step(vector: &mut [M::Float]) -> bool {
            M::step(vector)
        }
    };
}

/// A model whose observations may be missing. See [`Inference::with_gaps`](crate::Inference::with_gaps).
#[derive(Clone, Copy, Debug)]
pub struct WithGaps<M> {
    pub(super) model: M,
}

impl<M: Model> Model for WithGaps<M> {
    type Signal = Option<M::Signal>;
    const IS_SUPPLIED: bool = M::IS_SUPPLIED;

    same_tables!();

    #[inline]
    fn code(signal: &Self::Signal, first: u64, count: u32) -> u32 {
        signal.as_ref().map_or(count, |signal| M::code(signal, first, count))
    }

    fn supply(&self, signal: &Self::Signal, logs: &mut [f64]) -> Result<(), ErrorKind> {
        match signal {
            Some(signal) => self.model.supply(signal, logs)?,
            None => logs.fill(0.0),
        }
        Ok(())
    }
}

/// One step's likelihoods, or their logarithms, with an entry for each state.
pub trait LikelihoodRow: Sync {
    /// The entries, in the order of the states.
    fn entries(&self) -> impl ExactSizeIterator<Item = f64>;
}

macro_rules! likelihood_rows {
    ($($(#[$attribute:meta])* [$($parameter:tt)*] $row:ty;)*) => {$(
        $(#[$attribute])*
        impl<F: Copy + Into<f64> + Sync, $($parameter)*> LikelihoodRow for $row {
            #[inline]
            fn entries(&self) -> impl ExactSizeIterator<Item = f64> {
                self.iter().map(|&entry| entry.into())
            }
        }
    )*};
}

likelihood_rows! {
    [const N: usize] [F; N];
    [] &[F];
    #[cfg(feature = "arrays")] [] alloc::vec::Vec<F>;
    #[cfg(feature = "arrays")] [] ndarray::Array1<F>;
    #[cfg(feature = "arrays")] [] ndarray::ArrayView1<'_, F>;
}

/// A model whose emission likelihoods the caller supplies, as rows of type `R`. See
/// [`Inference::with_likelihoods`](crate::Inference::with_likelihoods).
#[derive(Debug)]
pub struct WithLikelihoods<M, R> {
    model: M,
    are_logs: bool,
    rows: PhantomData<fn(&R)>,
}

impl<M, R> WithLikelihoods<M, R> {
    pub(super) fn new(model: M, are_logs: bool) -> Self {
        WithLikelihoods { model, are_logs, rows: PhantomData }
    }
}

impl<M: Clone, R> Clone for WithLikelihoods<M, R> {
    fn clone(&self) -> Self {
        Self::new(self.model.clone(), self.are_logs)
    }
}

impl<M: Model, R: LikelihoodRow> Model for WithLikelihoods<M, R> {
    type Signal = R;
    const IS_SUPPLIED: bool = true;

    same_tables!();

    fn code(_: &R, _: u64, _: u32) -> u32 {
        INVALID
    }

    fn supply(&self, row: &R, logs: &mut [f64]) -> Result<(), ErrorKind> {
        let entries = row.entries();
        expect_len(logs.len(), entries.len())?;
        let (least, mut are_valid) = (if self.are_logs { f64::NEG_INFINITY } else { 0.0 }, true);
        for (log, entry) in logs.iter_mut().zip(entries) {
            are_valid &= entry >= least && entry < f64::INFINITY;
            *log = entry;
        }
        if !self.are_logs {
            logs.iter_mut().for_each(|log| *log = ln_scaled(*log, 0.0));
        }
        if are_valid { Ok(()) } else { Err(ErrorKind::InvalidLikelihood) }
    }
}
