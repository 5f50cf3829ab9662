//! Where each table lies in the pools.

#[cfg(doc)]
use super::BLOCK;
use super::Kind;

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
    /// Not at all: a structured model's passes multiply by it.
    Passes,
    /// Those passes, transposed and from the last to the first.
    PassesBack,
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
    /// The silent states, each after those that lead to it. A matrix with any is sparse.
    pub silent: Span,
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
    /// If the table is over a structured output's cases: that of each joint state, until they repeat.
    pub cases: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub states: usize,
    /// 0 where states emit from distributions.
    pub signals: usize,
    /// The components of an observation under those, and whether it is a count.
    pub dimension: usize,
    pub is_count: bool,
    /// Whether some Poisson mean is above [`LARGE_COUNT`](super::LARGE_COUNT).
    pub has_large_counts: bool,
    /// Where each state's components start, and for each its [`Kind`] and the place of its parameters.
    pub component_starts: Span,
    pub components: Span,
    /// A bit for each kind among them.
    pub kinds: u8,
    pub first_state: u64,
    pub first_signal: u64,
    /// P(state at the first step).
    pub start: Span,
    /// P(stopping in an `end` state | state at the last step).
    pub end: Span,
    /// The same two as wide numbers among the parameters, where an entry is too small for a float.
    pub wide_ends: [Span; 2],
    /// The same two before any silent states are passed through.
    pub declared_ends: [Span; 2],
    /// 1 for each silent state, and 0 for the others. Empty if there is none.
    pub silent: Span,
    /// How many of the factors are chains.
    pub chains: usize,
    /// The floats that the passes work in.
    pub scratch: usize,
    /// The transitions and their transpose, in the form that is fastest for one sequence.
    pub solo: [MatrixShape; 2],
    /// The same, dense or sparse, for a sequence in each SIMD lane and for looking entries up.
    pub lanes: [MatrixShape; 2],
    /// The weights of `lanes[0]` with the background included.
    pub whole_weights: Span,
    pub emissions: EmissionShape,
    /// Whether some state that can last is out of another's reach. A piece of a sequence then never forgets its start.
    pub has_separate_classes: bool,
    /// Whether `f32` has the range for every probability.
    pub fits_singles: bool,
    /// The least stored weight that is not 0.
    pub least_transition: f64,
    /// The least emission probability that is not 0.
    pub least_emission: f64,
    /// The power of two that every logarithm is a multiple of, so that sums of them are exact.
    pub grid: f64,
}

const NONE: Span = Span(0, 0);

impl MatrixShape {
    pub const EMPTY: MatrixShape = MatrixShape {
        form: Form::Sparse,
        starts: NONE,
        list_len: 0,
        sources: NONE,
        weights: NONE,
        background: [NONE; 2],
        silent: NONE,
    };
}

impl Shape {
    pub const EMPTY: Shape = Shape {
        states: 0,
        signals: 0,
        dimension: 0,
        is_count: false,
        has_large_counts: false,
        component_starts: NONE,
        components: NONE,
        kinds: 0,

        first_state: 0,
        first_signal: 0,
        start: NONE,
        end: NONE,
        wide_ends: [NONE; 2],
        declared_ends: [NONE; 2],
        silent: NONE,
        chains: 0,
        scratch: 0,
        solo: [MatrixShape::EMPTY; 2],
        lanes: [MatrixShape::EMPTY; 2],
        whole_weights: NONE,
        emissions: EmissionShape { rows: NONE, stride: 0, starts: NONE, states: NONE, exceptions: NONE, cases: NONE },
        has_separate_classes: false,
        fits_singles: false,
        least_transition: 1.0,
        least_emission: 1.0,
        grid: 0.0,
    };

    /// What the sizes of buffers follow: the greater of the number of states and the dimension, and more for passes.
    #[inline]
    #[must_use]
    pub const fn extent(&self) -> usize {
        (if self.dimension > self.states { self.dimension } else { self.states }) + self.scratch.div_ceil(3)
    }

    #[inline]
    #[must_use]
    pub const fn has_kind(&self, kind: Kind) -> bool {
        self.kinds >> kind as u8 & 1 == 1
    }

    /// Whether a step is a list of passes.
    #[inline]
    #[must_use]
    pub const fn has_passes(&self) -> bool {
        self.scratch > 0
    }

    /// Whether a step is one stored matrix, with no passes and no silent states.
    #[inline]
    #[must_use]
    pub const fn is_plain(&self) -> bool {
        !self.has_passes() && !self.has_silent_states()
    }

    #[inline]
    #[must_use]
    pub const fn has_silent_states(&self) -> bool {
        self.silent.1 > 0
    }
}
