//! What a model is: its definition, the rules that it obeys, and the tables that the kernels read.

#[cfg(feature = "alloc")]
mod check;
#[cfg(feature = "alloc")]
mod components;
#[cfg(feature = "alloc")]
mod definition;
#[cfg(feature = "alloc")]
mod distribution;
#[doc(hidden)]
pub mod factored;
mod family;
#[cfg(feature = "alloc")]
mod flatten;
#[cfg(feature = "alloc")]
mod layout;
#[cfg(feature = "alloc")]
mod recover;
pub mod rules;
#[cfg(feature = "alloc")]
mod structure;
#[doc(hidden)]
pub mod tables;

#[cfg(feature = "alloc")]
pub use {
    check::{Fault, ModelError, Table},
    definition::{Definition, Row},
    distribution::{Distribution, DistributionFault, Spread},
    factored::Cost,
    family::{Custom, Family},
    structure::{Additive, Cases, HiddenChain, Output, Structure},
};

#[cfg(feature = "alloc")]
#[doc(hidden)]
pub use layout::Layout;
#[cfg(feature = "arrays")]
pub(crate) use layout::Purpose;

/// The float type in which a model's sums are computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum Precision {
    /// Single precision. A log-likelihood is still accumulated and returned as `f64`.
    F32,
    /// Double precision.
    #[default]
    F64,
}
