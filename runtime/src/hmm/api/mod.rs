//! The methods that users call.

pub(crate) mod adapters;
#[cfg(feature = "arrays")]
mod batches;

#[cfg(feature = "arrays")]
pub(crate) mod dynamic;
pub(crate) mod inference;
#[cfg(feature = "arrays")]
pub(crate) mod sample;
mod sequence;
#[cfg(all(feature = "arrays", feature = "serde"))]
mod stored;

#[cfg(feature = "arrays")]
use alloc::vec::Vec;

/// A state for each step of a sequence, and any silent states that lie before, between and after them.
#[cfg(feature = "arrays")]
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Path<State> {
    /// The states, in order.
    pub states: Vec<State>,
    /// ln P(these states, the signals).
    pub log_probability: f64,
}
