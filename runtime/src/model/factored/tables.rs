//! Where a structured model's tables lie in the pools.

#![allow(missing_docs, reason = "public only so that generated code can name the fields")]

use crate::model::tables::{Shape, Span};

/// The most chains that a model with joint states may have.
pub(crate) const MOST_DIGITS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FactorKind {
    Chain,
    Signals,
    /// `numbers` are, for each component, the mean, 1 / (deviation × √2) and the density's constant term. The first has an
    /// entry for each context, and the others likewise or one for all.
    Normal,
    /// Poisson or exponential. `numbers` are each context's slope of the log-density, and then its constant term.
    Linear,
    /// Any other distributions.
    Other,
}

/// A chain's transitions, or an output.
#[derive(Clone, Copy, Debug)]
pub struct Factor {
    pub kind: FactorKind,
    /// The chains that it reads.
    pub reads: Span,
    pub contexts: usize,
    /// Each context's case, which is never above the context's own number. Empty if each has its own.
    pub choices: Span,
    /// The cases, as the states of a model that only emits. A chain "emits" its next state, and has a start and an end.
    pub shape: Shape,
    /// Among the parameters.
    pub numbers: Span,
    /// Among the parameters, for an additive output: the base, and then every contribution.
    pub contributions: Span,
}

/// How a pass fills its SIMD vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// With a block of neighbours that the tables do not tell apart. Each weight is one number.
    Shared,
    /// With a block of neighbours, each with its own weight.
    Varying,
    /// With a block of next states, which all come from one entry.
    Spread,
    /// It does not.
    Single,
    /// There are no tables: the tensor's axes only change places.
    Transpose,
}

/// Where a block's work starts in the input, the output and the weights; and how many of its lanes repeat another block's.
/// Places come in pairs that have the same weights, so one without a partner is followed by a repeat of all its lanes.
#[cfg(feature = "inference")]
pub(crate) type Place = [u32; 4];

/// At each place, and for each tile, `tile` outputs are each a weighted sum of the tile's terms.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub mode: Mode,
    pub from_len: usize,
    pub to_len: usize,
    pub tile: usize,
    pub places: Span,
    /// For each tile, its number of terms and then the offsets of its outputs. A last tile is filled up with repeats that
    /// have no weight. To transpose: the offset in the output of each entry of a run of the input.
    pub tiles: Span,
    /// Each term's offset in the input. To transpose: that of each entry of a run of the output.
    pub terms: Span,
    /// In the order of their use: by tile, term, output and lane.
    pub weights: Span,
}

impl Factor {
    /// The index of the output's signal with this number.
    #[inline]
    #[must_use]
    pub fn signal(&self, number: f64) -> Option<usize> {
        let index = number - self.shape.first_signal as f64;
        Some(index as usize).filter(|&whole| whole as f64 == index && whole < self.shape.signals)
    }
}

impl Mode {
    /// The numbers in one weight.
    #[inline]
    #[must_use]
    pub const fn weight_len(self) -> usize {
        if matches!(self, Mode::Varying | Mode::Spread) { crate::model::tables::BLOCK } else { 1 }
    }
}
