//! A model as the kernels read it: flat pools of numbers, and a [`Shape`] that says where each table lies.
//!
//! Generated models keep the pools in statics and run-time models on the heap. The probabilities, their `f32`
//! copies and their logarithms lie at the same offsets, each in its own pool.

#![allow(missing_docs, reason = "public only so that generated code can name the fields")]

use super::family::Custom;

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

/// ln √(2π), of every normal density.
pub const LN_SQRT_TAU: f64 = 0.918_938_533_204_672_8;

/// The padded length of a row with an entry for each state.
#[must_use]
pub const fn padded(states: usize) -> usize {
    states.next_multiple_of(BLOCK)
}

/// The start and the length of a table in its pool.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span(pub usize, pub usize);

impl Span {
    #[inline]
    pub fn of<T>(self, pool: &[T]) -> &[T] {
        &pool[self.0..self.0 + self.1]
    }
}

/// How a matrix is stored. Multiplying by it takes a vector over sources to a vector over targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A padded row for each source.
    Dense,
    /// For each target, a list of its sources and their weights.
    Sparse,
    /// For each block of targets, a list of pieces of diagonals: the first source plus [`BLOCK`], and a block of weights.
    Banded,
}

#[derive(Clone, Copy, Debug)]
pub struct MatrixShape {
    pub form: Form,
    /// Where each list starts in `sources`, and where the last one ends.
    pub starts: Span,
    /// The length of every list, if they are all alike; otherwise 0.
    pub list_len: usize,
    pub sources: Span,
    pub weights: Span,
    /// Two vectors, over sources and over targets, whose outer product is added to the lists. Empty if there is none.
    pub background: [Span; 2],
}

#[derive(Clone, Copy, Debug)]
pub struct EmissionShape {
    /// A row for each signal and a row of ones for a missing one; or, with exceptions, one row of common values.
    pub rows: Span,
    pub stride: usize,
    /// For each signal, the states that depart from the common row. Empty if every signal has its own row.
    pub starts: Span,
    pub states: Span,
    pub exceptions: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub states: usize,
    /// 0 where states emit from distributions.
    pub signals: usize,
    /// The components of an observation under those, and whether it is a count.
    pub dimension: usize,
    pub is_count: bool,
    /// Where each state's components start, and for each its [`Kind`] and the place of its parameters.
    pub component_starts: Span,
    pub components: Span,
    pub first_state: u64,
    pub first_signal: u64,
    pub start: Span,
    /// 1 for each state that a sequence may stop in, and 0 for the others.
    pub end: Span,
    /// The transitions and their transpose, in the form that is fastest for one sequence.
    pub solo: [MatrixShape; 2],
    /// The same, dense or sparse, for a sequence in each SIMD lane and for looking entries up.
    pub lanes: [MatrixShape; 2],
    /// The weights of `lanes[0]` with the background included.
    pub whole_weights: Span,
    pub emissions: EmissionShape,
    /// Whether some state that can last is out of another's reach. A piece of a sequence then never forgets its start.
    pub has_separate_classes: bool,
    /// The least stored weight that is not 0.
    pub least_transition: f64,
    /// The least emission probability that is not 0.
    pub least_emission: f64,
    /// The power of two that every logarithm is a multiple of, so that sums of them are exact.
    pub grid: f64,
}

impl Shape {
    /// The greater of the number of states and the dimension, which the sizes of buffers follow.
    #[inline]
    #[must_use]
    pub const fn extent(&self) -> usize {
        if self.dimension > self.states { self.dimension } else { self.states }
    }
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
    pub customs: &'a [Custom],
}

/// A [`MatrixShape`] with its tables looked up.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a, F> {
    pub form: Form,
    pub states: usize,
    pub starts: &'a [u32],
    pub list_len: usize,
    pub sources: &'a [u32],
    pub weights: &'a [F],
    pub background: [&'a [F]; 2],
}

#[inline]
fn list(starts: &[u32], index: usize) -> core::ops::Range<usize> {
    starts[index] as usize..starts[index + 1] as usize
}

impl<F: Copy> Matrix<'_, F> {
    /// Visits the stored weights into `target`, in order of source. The matrix is dense or sparse.
    #[inline]
    pub fn for_each_stored(&self, target: usize, mut visit: impl FnMut(usize, F)) {
        if self.form == Form::Dense {
            let column = self.weights[target..].iter().step_by(padded(self.states));
            column.enumerate().for_each(|(source, &weight)| visit(source, weight));
        } else {
            let list = list(self.starts, target);
            let entries = self.sources[list.clone()].iter().zip(&self.weights[list]);
            entries.for_each(|(&source, &weight)| visit(source as usize, weight));
        }
    }
}

impl<F> Matrix<'_, F> {
    /// Visits the place, the source and the target of every stored weight, but for padding.
    #[inline]
    pub fn for_each_place(&self, mut visit: impl FnMut(usize, usize, usize)) {
        if self.form == Form::Dense {
            for source in 0..self.states {
                (0..self.states).for_each(|target| visit(source * padded(self.states) + target, source, target));
            }
        }
        let (width, margin) = if self.form == Form::Banded { (BLOCK, BLOCK) } else { (1, 0) };
        for (list, ends) in self.starts.windows(2).enumerate() {
            for (item, within) in
                (ends[0] as usize..ends[1] as usize).flat_map(|item| (0..width).map(move |within| (item, within)))
            {
                let (source, target) =
                    ((self.sources[item] as usize + within).wrapping_sub(margin), list * width + within);
                if source.max(target) < self.states {
                    visit(item * width + within, source, target);
                }
            }
        }
    }
}

impl<'a> Tables<'a> {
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
    #[inline]
    pub fn matrix<F>(&self, shape: &MatrixShape, pool: &'a [F]) -> Matrix<'a, F> {
        Matrix {
            form: shape.form,
            states: self.shape.states,
            starts: shape.starts.of(self.indices),
            list_len: shape.list_len,
            sources: shape.sources.of(self.indices),
            weights: shape.weights.of(pool),
            background: [shape.background[0].of(pool), shape.background[1].of(pool)],
        }
    }

    /// Visits every state that may lead to `target`, in order, with the transition's entry in `pool`.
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
        }
        if shape.form == Form::Dense {
            return shape.weights.of(pool)[from * padded(states) + to];
        }
        match self.find(shape.starts, shape.sources, to, from) {
            Some(at) => self.shape.whole_weights.of(pool)[at],
            None => shape.background[0].of(pool).get(from).copied().unwrap_or(0.0),
        }
    }

    /// The probability of an emission; 0 if an index is out of range.
    #[inline]
    #[must_use]
    pub fn emission(&self, state: usize, signal: usize) -> f64 {
        let (shape, pool) = (&self.shape.emissions, self.probabilities);
        if state >= self.shape.states || signal >= self.shape.signals {
            return 0.0;
        }
        if self.has_emission_rows() {
            return shape.rows.of(pool)[signal * shape.stride + state];
        }
        let found = self.find(shape.starts, shape.states, signal, state);
        found.map_or(shape.rows.of(pool)[state], |at| shape.exceptions.of(pool)[at])
    }

    /// The place of a member in one of some lists.
    pub(crate) fn find(&self, starts: Span, members: Span, index: usize, member: usize) -> Option<usize> {
        let list = list(starts.of(self.indices), index);
        let at = members.of(self.indices)[list.clone()].binary_search(&(member as u32)).ok()?;
        Some(list.start + at)
    }

    /// Whether each signal has a stored row, which the kernels can read in place.
    #[inline]
    #[must_use]
    pub fn has_emission_rows(&self) -> bool {
        self.shape.emissions.starts.1 == 0
    }

    /// Writes each state's entry for a signal. The index after the last signal is a missing one, whose entry is `one`.
    #[inline]
    pub fn emission_row<F: Copy>(&self, pool: &[F], signal: usize, one: F, row: &mut [F]) {
        let shape = &self.shape.emissions;
        if self.has_emission_rows() {
            row.copy_from_slice(&shape.rows.of(pool)[signal * shape.stride..][..row.len()]);
        } else if signal == self.shape.signals {
            row.fill(one);
        } else {
            row.copy_from_slice(&shape.rows.of(pool)[..row.len()]);
            let list = list(shape.starts.of(self.indices), signal);
            for (&state, &entry) in
                shape.states.of(self.indices)[list.clone()].iter().zip(&shape.exceptions.of(pool)[list])
            {
                row[state as usize] = entry;
            }
        }
    }
}
