//! Kronmark compiles Markov models at build time. [`hmm!`] turns declared states, signals and probabilities into
//! checked types with fast inference; a row that does not sum to 1 fails the build.
//!
//! ```
//! use kronmark::prelude::*;
//!
//! kronmark::hmm! {
//!     pub Coin {
//!         states { Fair, Loaded }
//!         signals { 'H', 'T' }
//!         start Fair;
//!         transitions { Fair => [0.9, 0.1], Loaded => [0.1, 0.9] }
//!         emissions { Fair => uniform, Loaded => [0.95, _] }
//!     }
//! }
//!
//! let path = Coin.viterbi_iter("HTTHHHHHHHH".chars())?;
//! assert_eq!(path.states[1], CoinState::Fair);
//! assert_eq!(path.states[10], CoinState::Loaded);
//! # Ok::<(), kronmark::Error>(())
//! ```
//!
//! | Model | Declared by | Built at run time as | Its methods |
//! |---|---|---|---|
//! | a hidden Markov model | [`hmm!`] | [`Hmm`] | [`Inference`], and [training](train) |
//! | a Markov chain | [`chain!`] | [`chain::Chain`] | [`chain::MarkovChain`] |
//! | a stochastic automata network | [`san!`] | [`network::San`] | [`network::Network`] |
//!
//! The [`prelude`] brings those methods in. The repository's `docs` folder has a tutorial and the model language.
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | none | | scoring, filtering, decoding and smoothing into the caller's buffers, without `std` or a heap |
//! | `alloc` | yes | results that allocate, batches, sampling, training, `Hmm`, chains and networks |
//! | `std` | yes | choosing the SIMD instructions at run time, and checkpoint files |
//! | `rayon` | yes | threads for batches, training and solving |
//! | `serde` | | serialization of `Hmm`, results, states and signals |
//! | `tensor` | | the `tensor` module, and the operators of `conversion` |
//! | `sprs` | | an operator as a sparse matrix of that crate |
//! | `mpi` | | `Mpi`, for solving, training and scoring across machines |
#![no_std]

#[cfg(feature = "alloc")]
pub mod chain;
mod macros;
#[cfg(feature = "alloc")]
pub mod network;

pub use kronmark_runtime::{
    Component, Decoder, Drawn, Error, ErrorKind, Filter, Float, Inference, IntoSignal, Label, Model, Observation,
    Observing, Parse, Result, SimdLevel, Smoother, UnknownLabel, WithGaps, Workspace, limit_simd, stream_len,
    workspace_len,
};
#[cfg(feature = "alloc")]
pub use kronmark_runtime::{
    Hmm, Path, Sample, Scorer, conversion, log_likelihood_shared,
    model::{
        Custom, Definition, Distribution, DistributionFault, Family, Fault, ModelError, Precision, Row, Spread, Table,
    },
    ndarray, rand_core, seeded, train,
};

#[cfg(feature = "tensor")]
pub use kronmark_runtime::tensor;

#[cfg(feature = "mpi")]
pub use kronmark_runtime::Mpi;

/// Structured HMMs as plain data: several hidden chains, and outputs that each read a few of them.
#[cfg(feature = "alloc")]
pub mod structure {
    pub use kronmark_runtime::model::{Additive, Cases, Cost, HiddenChain, Output, Structure};
    pub use kronmark_runtime::{SampledPaths, Sweeps};
}

/// The traits that give models their methods.
pub mod prelude {
    pub use crate::{Inference, Model};
    #[cfg(feature = "alloc")]
    pub use crate::{chain::MarkovChain, network::Generated, network::Network};
}

/// What generated code refers to. None of it is stable.
#[doc(hidden)]
pub mod __private {
    pub use kronmark_macros::hmm as expand_hmm;
    pub use kronmark_runtime::generated::*;
}

/// Keeps items that need a heap. A `cfg` in generated code would read the user's features, not this crate's.
#[cfg(feature = "alloc")]
#[doc(hidden)]
#[macro_export]
macro_rules! __with_alloc {
    ($($items:tt)*) => { $($items)* };
}

/// Drops items that need a heap.
#[cfg(not(feature = "alloc"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __with_alloc {
    ($($items:tt)*) => {};
}

/// Drops items that stand in for those that need a heap.
#[cfg(feature = "alloc")]
#[doc(hidden)]
#[macro_export]
macro_rules! __without_alloc {
    ($($items:tt)*) => {};
}

/// Keeps items that stand in for those that need a heap.
#[cfg(not(feature = "alloc"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __without_alloc {
    ($($items:tt)*) => { $($items)* };
}
