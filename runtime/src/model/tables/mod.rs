//! A model as the kernels read it: flat pools of numbers, and a [`Shape`] that says where each table lies.
//!
//! Generated models keep the pools in statics and run-time models on the heap. The probabilities, their `f32`
//! copies and their logarithms lie at the same offsets, each in its own pool.

#![allow(missing_docs, reason = "public only so that generated code can name the fields")]

mod emissions;
mod matrix;
mod shape;

use super::factored::{Factor, Pass};
use super::family::Custom;
#[cfg(feature = "inference")]
use crate::number::{float::Float, wide::Wide};
#[cfg(feature = "inference")]
pub(crate) use emissions::{repeat, spread_cases};
pub use matrix::Matrix;
pub use shape::{EmissionShape, Form, MatrixShape, Shape, Span};

/// Rows are padded to a multiple of this many entries, and a band is this wide.
pub const BLOCK: usize = 8;

/// Where no block has more pieces of diagonals than this, all are given 2, or this many.
pub const MOST_EVEN_PIECES: usize = 4;

/// How far past its last entry a vector load may read.
pub const OVERHANG: usize = 16;

/// Viterbi scores are brought back to 0 at multiples of this step, in every kernel, so that all round alike.
pub const SCORE_INTERVAL: usize = 64;

/// Up to this many states, the stored transitions are dense, and one sequence's vector may go without padding.
pub const FEW_STATES: usize = 12;

/// Around a greater mean, the terms of a Poisson probability's logarithm cancel, and leave an error above 1e-12.
pub const LARGE_COUNT: f64 = 1000.0;

/// ln √(2π), of every normal density.
pub const LN_SQRT_TAU: f64 = 0.918_938_533_204_672_8;

/// The padded length of a row with an entry for each state.
#[inline(always)]
#[must_use]
pub const fn padded(states: usize) -> usize {
    states.next_multiple_of(BLOCK)
}

/// The family of a component of a state's distribution, and the numbers that it stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// For each dimension: the mean, the deviation, 1 / (deviation × √2), and the density's constant term.
    Diagonal,
    /// The constant term, the mean, the covariance, and the inverse of its Cholesky factor.
    Full,
    /// The mean and its logarithm.
    Poisson,
    /// The rate and its logarithm.
    Exponential,
    /// The constant term and the concentrations.
    Dirichlet,
    /// Its index among the custom families.
    Custom,
}

#[derive(Clone, Copy, Debug)]
pub struct Component<'a> {
    pub kind: Kind,
    pub weight: f64,
    pub ln_weight: f64,
    /// Its own numbers, and then those of later components.
    pub numbers: &'a [f64],
}

/// Which way a recursion runs through time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

/// Keeps a pool on a cache line's boundary, where vector loads are fastest.
#[derive(Debug)]
#[repr(align(64))]
pub struct Aligned<T>(pub T);

#[derive(Clone, Copy, Debug)]
pub struct Tables<'a> {
    pub shape: &'a Shape,
    pub probabilities: &'a [f64],
    /// Empty unless the model computes in `f32`.
    pub singles: &'a [f32],
    pub logs: &'a [f64],
    pub indices: &'a [u32],
    pub parameters: &'a [f64],
    /// If each state has one [`Kind::Diagonal`] component and no other, those again. For each block of states and each
    /// dimension: the means, the scales, and the constant terms, whose padding is -∞.
    pub normals: &'a [f64],
    pub customs: &'a [Custom],
    /// A structured model's chains, and then its outputs.
    pub factors: &'a [Factor],
    pub passes: &'a [Pass],
}

#[inline]
fn list(starts: &[u32], index: usize) -> core::ops::Range<usize> {
    starts[index] as usize..starts[index + 1] as usize
}

impl<'a> Tables<'a> {
    #[cfg(feature = "inference")]
    #[inline(always)]
    pub(crate) fn normal_blocks(&self) -> &'a [[[f64; BLOCK]; 3]] {
        self.normals.as_chunks().0.as_chunks().0
    }

    /// The indices of a state's components.
    #[inline]
    #[must_use]
    pub fn components(&self, state: usize) -> core::ops::Range<usize> {
        list(self.shape.component_starts.of(self.indices), state)
    }

    #[inline(always)]
    #[must_use]
    pub fn component(&self, index: usize) -> Component<'a> {
        const KINDS: [Kind; 6] =
            [Kind::Diagonal, Kind::Full, Kind::Poisson, Kind::Exponential, Kind::Dirichlet, Kind::Custom];
        let [kind, start] = self.shape.components.of(self.indices).as_chunks().0[index];
        let numbers = &self.parameters[start as usize..];
        Component { kind: KINDS[kind as usize], weight: numbers[0], ln_weight: numbers[1], numbers: &numbers[2..] }
    }
    #[cfg_attr(optimized, inline(always))]
    pub fn matrix<F>(&self, shape: &MatrixShape, pool: &'a [F]) -> Matrix<'a, F> {
        let has_passes = self.shape.has_passes();
        Matrix {
            form: shape.form,
            states: self.shape.states,
            starts: shape.starts.of(self.indices),
            list_len: shape.list_len,
            sources: if has_passes { self.indices } else { shape.sources.of(self.indices) },
            weights: if has_passes { pool } else { shape.weights.of(pool) },
            silent: shape.silent.of(self.indices),
            passes: self.passes,
            background: [shape.background[0].of(pool), shape.background[1].of(pool)],
        }
    }

    #[inline]
    #[must_use]
    pub fn is_silent(&self, state: usize) -> bool {
        self.shape.silent.of(self.indices).get(state) == Some(&1)
    }

    /// The start of the forward recursion, or the end that the backward one starts from.
    #[cfg(feature = "inference")]
    #[cfg_attr(optimized, inline(always))]
    pub(crate) fn boundary(&self, direction: Direction) -> impl Iterator<Item = Wide> + use<'a> {
        self.boundary_in(self.probabilities, direction)
    }

    /// The same from either pool of probabilities.
    #[cfg(feature = "inference")]
    #[cfg_attr(optimized, inline(always))]
    pub(crate) fn boundary_in<F: Float>(
        &self,
        pool: &'a [F],
        direction: Direction,
    ) -> impl Iterator<Item = Wide> + use<'a, F> {
        let wide = self.shape.wide_ends[direction as usize].of(self.parameters).as_chunks().0;
        let entries = [self.shape.start, self.shape.end][direction as usize].of(pool)[..self.shape.states].iter();
        entries
            .enumerate()
            .map(|(state, &entry)| wide.get(state).map_or_else(|| Wide::new(entry.into()), |&entry| entry.into()))
    }

    /// Visits every state that may lead to `target`, in order, with the transition's entry in `pool`. The model has no passes.
    #[inline]
    pub fn for_each_source(&self, pool: &[f64], target: usize, mut visit: impl FnMut(usize, f64)) {
        let (shape, states) = (&self.shape.lanes[0], self.shape.states);
        if shape.form == Form::Dense {
            let column = &self.shape.lanes[1].weights.of(pool)[target * padded(states)..][..states];
            return column.iter().enumerate().for_each(|(source, &weight)| visit(source, weight));
        }
        let list = list(shape.starts.of(self.indices), target);
        let sources = shape.sources.of(self.indices)[list.clone()].iter().map(|&source| source as usize);
        let stored = sources.zip(self.shape.whole_weights.of(pool)[list].iter().copied());
        if shape.background[0].1 == 0 {
            return stored.for_each(|(source, weight)| visit(source, weight));
        }
        let mut stored = stored.peekable();
        for (source, &common) in shape.background[0].of(pool).iter().take(states).enumerate() {
            visit(source, stored.next_if(|entry| entry.0 == source).map_or(common, |entry| entry.1));
        }
    }

    /// The probability of a transition; 0 if an index is out of range.
    #[inline]
    #[must_use]
    pub fn transition(&self, from: usize, to: usize) -> f64 {
        let (shape, states, pool) = (&self.shape.lanes[0], self.shape.states, self.probabilities);
        if from.max(to) >= states {
            return 0.0;
        } else if self.shape.has_passes() {
            return self.chain_entries(pool, from, to).product();
        }
        if shape.form == Form::Dense {
            return shape.weights.of(pool)[from * padded(states) + to];
        }
        match self.find(shape.starts, shape.sources, to, from) {
            Some(at) => self.shape.whole_weights.of(pool)[at],
            None => shape.background[0].of(pool).get(from).copied().unwrap_or(0.0),
        }
    }

    /// The place of a member in one of some lists.
    pub(crate) fn find(&self, starts: Span, members: Span, index: usize, member: usize) -> Option<usize> {
        let list = list(starts.of(self.indices), index);
        let at = members.of(self.indices)[list.clone()].binary_search(&(member as u32)).ok()?;
        Some(list.start + at)
    }
}
