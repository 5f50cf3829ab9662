//! A model as the kernels read it: flat pools of numbers, and a [`Shape`] that says where each table lies.
//!
//! Generated models keep the pools in statics and run-time models on the heap. The probabilities, their `f32`
//! copies and their logarithms lie at the same offsets, each in its own pool.

#![allow(missing_docs, reason = "public only so that generated code can name the fields")]

use super::factored::{Factor, Pass};
use super::family::Custom;
#[cfg(feature = "inference")]
use crate::number::wide::Wide;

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
    /// Where each state's components start, and for each its [`Kind`] and the place of its parameters.
    pub component_starts: Span,
    pub components: Span,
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
        component_starts: NONE,
        components: NONE,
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
    /// A structured model's chains, and then its outputs.
    pub factors: &'a [Factor],
    pub passes: &'a [Pass],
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
    pub silent: &'a [u32],
    /// If there are any, `sources` and `weights` are the whole pools.
    pub passes: &'a [Pass],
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
    pub(crate) fn boundary(&self, direction: Direction) -> impl Iterator<Item = Wide> + use<'a> {
        let wide = self.shape.wide_ends[direction as usize].of(self.parameters).as_chunks().0;
        let plain = [self.shape.start, self.shape.end][direction as usize].of(self.probabilities);
        let entries = plain[..self.shape.states].iter().enumerate();
        entries.map(|(state, &entry)| wide.get(state).map_or_else(|| Wide::new(entry), |&entry| Wide::from(entry)))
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

    /// The probability of an emission; 0 if an index is out of range.
    #[inline]
    #[must_use]
    pub fn emission(&self, state: usize, signal: usize) -> f64 {
        if state >= self.shape.states || signal >= self.shape.signals {
            return 0.0;
        }
        let cases = self.shape.emissions.cases.of(self.indices);
        self.emitted(
            self.probabilities,
            if cases.is_empty() { state } else { cases[state % cases.len()] as usize },
            signal,
        )
    }

    /// An entry of the table of emissions.
    #[inline]
    pub(crate) fn emitted(&self, pool: &[f64], row: usize, signal: usize) -> f64 {
        let shape = &self.shape.emissions;
        if shape.starts.1 == 0 {
            return pool[shape.rows.0 + signal * shape.stride + row];
        }
        let found = self.find(shape.starts, shape.states, signal, row);
        found.map_or(shape.rows.of(pool)[row], |at| shape.exceptions.of(pool)[at])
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
        self.shape.emissions.starts.1 == 0 && self.shape.emissions.cases.1 == 0
    }

    /// Writes each state's entry for a signal. The index after the last signal is a missing one, whose entry is `one`.
    #[inline]
    pub fn emission_row<F: Copy>(&self, pool: &[F], signal: usize, one: F, row: &mut [F]) {
        let cases = self.shape.emissions.cases.of(self.indices);
        if cases.is_empty() {
            return self.emission_column(pool, signal, one, row);
        }
        self.emission_column(pool, signal, one, &mut row[..self.outputs()[0].shape.states]);
        spread_cases(cases, row);
        repeat(row, cases.len());
    }

    #[inline]
    fn emission_column<F: Copy>(&self, pool: &[F], signal: usize, one: F, row: &mut [F]) {
        let shape = &self.shape.emissions;
        if shape.starts.1 == 0 {
            return row.copy_from_slice(&shape.rows.of(pool)[signal * shape.stride..][..row.len()]);
        }
        let common = &shape.rows.of(pool)[..row.len()];
        if signal == self.shape.signals {
            row.fill(one);
            self.shape.lanes[0]
                .silent
                .of(self.indices)
                .iter()
                .for_each(|&state| row[state as usize] = common[state as usize]);
            return;
        }
        row.copy_from_slice(common);
        let list = list(shape.starts.of(self.indices), signal);
        for (&state, &entry) in shape.states.of(self.indices)[list.clone()].iter().zip(&shape.exceptions.of(pool)[list])
        {
            row[state as usize] = entry;
        }
    }
}

/// Turns an entry for each case into one for each context, in place. No choice is above its own place.
#[inline]
pub(crate) fn spread_cases<F: Copy>(choices: &[u32], entries: &mut [F]) {
    for (context, &case) in choices.iter().enumerate().rev() {
        entries[context] = entries[case as usize];
    }
}

/// Fills a slice with copies of its first `period` entries.
#[inline]
pub(crate) fn repeat<F: Copy>(entries: &mut [F], period: usize) {
    let mut done = period;
    while done < entries.len() {
        let len = done.min(entries.len() - done);
        entries.copy_within(..len, done);
        done += len;
    }
}
