//! What a model is: its definition, the rules that it obeys, and the tables that the kernels read.

#[cfg(feature = "alloc")]
mod definition;
pub mod rules;

#[cfg(feature = "alloc")]
pub use definition::{Definition, Row};

/// The float type in which a model's sums are computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// Single precision. A log-likelihood is still accumulated and returned as `f64`.
    F32,
    /// Double precision.
    #[default]
    F64,
}
