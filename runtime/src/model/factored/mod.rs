//! Structured models as the kernels read them.
//!
//! A step is a list of [`Pass`]es. Each multiplies a tensor by the tables of a few chains, adds those chains' next states
//! as axes, and sums out the present states that no later table reads.

#[cfg(feature = "alloc")]
mod check;
#[cfg(feature = "alloc")]
mod graph;
#[cfg(feature = "alloc")]
mod layout;
mod lookup;
#[cfg(feature = "alloc")]
mod passes;
#[cfg(feature = "alloc")]
mod plan;
#[cfg(feature = "alloc")]
mod recover;
mod tables;

#[cfg(feature = "alloc")]
pub(crate) use passes::Weights;
#[cfg(feature = "alloc")]
pub use plan::Cost;
pub use tables::{Factor, FactorKind, Mode, Pass};
#[cfg(feature = "inference")]
pub(crate) use tables::{MOST_DIGITS, Place};
