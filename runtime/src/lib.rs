//! The run-time half of Kronmark. Applications use it through the `kronmark` crate.
#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[cfg(feature = "alloc")]
pub mod chain;
#[cfg(feature = "alloc")]
pub mod conversion;
#[cfg(feature = "inference")]
mod error;
#[cfg(feature = "inference")]
mod hmm;
#[cfg(feature = "inference")]
mod label;
#[cfg(feature = "arrays")]
mod memory;
pub mod model;
#[cfg(feature = "mpi")]
mod mpi;
#[cfg(feature = "alloc")]
pub mod network;
mod number;
#[cfg(feature = "inference")]
mod observation;
#[cfg(feature = "alloc")]
mod sorting;
#[cfg(feature = "tensor")]
pub mod tensor;
#[cfg(feature = "alloc")]
#[cfg_attr(not(feature = "rayon"), allow(dead_code))]
mod threads;

#[cfg(feature = "inference")]
pub use {
    error::{Error, ErrorKind, Result},
    hmm::api::adapters::{Observing, WithGaps},
    hmm::api::inference::Inference,
    hmm::model::Model,
    hmm::stream::{Decoder, Filter, Smoother, stream_len},
    hmm::workspace::{Workspace, workspace_len},
    label::{Label, Parse, UnknownLabel},
    number::float::Float,
    number::simd::{SimdLevel, limit_simd},
    observation::{Component, Drawn, IntoSignal, Observation},
};

#[cfg(feature = "arrays")]
pub use {
    hmm::api::Path,
    hmm::api::dynamic::Hmm,
    hmm::api::sample::Sample,
    hmm::gibbs::{SampledPaths, Sweeps},
    hmm::sampling::seeded,
    hmm::shares::log_likelihood_shared,
    hmm::stream::Scorer,
    hmm::train,
    model::{ModelError, Precision},
    ndarray, rand_core,
};

#[cfg(feature = "mpi")]
pub use mpi::Mpi;

/// What generated code refers to. None of it is stable.
#[cfg(feature = "inference")]
#[doc(hidden)]
pub mod generated {
    pub use crate::hmm::kernel::{Kernels, Unrolled};

    #[cfg(feature = "arrays")]
    pub use crate::hmm::lotteries::Prepared;
    pub use crate::hmm::workspace::scoring_len;
    pub use crate::model::{factored, tables};

    #[cfg(feature = "alloc")]
    pub type HeapBuffer = alloc::vec::Vec<f64>;

    #[cfg(feature = "alloc")]
    #[must_use]
    pub fn heap_buffer(len: usize) -> HeapBuffer {
        alloc::vec![0.0; len]
    }
    pub use crate::number::vector::Vector;
    pub use bytemuck;
    #[cfg(feature = "serde")]
    pub use serde;
}
