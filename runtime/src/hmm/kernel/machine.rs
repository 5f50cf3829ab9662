//! What a recursion needs from a model's step, wherever that keeps its vectors.

use super::{CHUNK, Codes};
use crate::number::float::Sealed;
use crate::number::vector::{MAX_WIDTH, Vector, transpose};

/// The recursions, as the values of a const parameter.
pub(super) const FORWARD: u8 = 0;
pub(super) const SMOOTH: u8 = 1;
pub(super) const MAXIMIZE: u8 = 2;

/// Two vectors, each a number of cells, and the step from one to the other.
pub(super) trait Machine<V: Vector> {
    /// Whether a cell holds neighbouring states of one sequence, rather than one state of several.
    const ACROSS: bool;

    fn cells(&self) -> usize;
    fn current(&self, cell: usize) -> V;
    fn set_current(&mut self, cell: usize, value: V);
    fn weighed(&self, cell: usize) -> V;
    fn set_weighed(&mut self, cell: usize, value: V);
    /// Sets the current vector to the weighed one times the matrix.
    fn step(&mut self);
}

/// Sums of products, or with `MAX` maxima of sums.
pub(super) struct Semiring<const MAX: bool>;

impl<const MAX: bool> Semiring<MAX> {
    #[cfg_attr(optimized, inline(always))]
    pub fn zero<F: Sealed>() -> F {
        if MAX { F::NEG_INFINITY } else { F::ZERO }
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn weigh<V: Vector>(value: V, weight: V) -> V {
        if MAX { value.plus(weight) } else { value.times(weight) }
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn join<V: Vector>(one: V, other: V) -> V {
        if MAX { one.greater(other) } else { one.plus(other) }
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn gather<V: Vector>(total: V, value: V, weight: V) -> V {
        if MAX { total.greater(value.plus(weight)) } else { value.times_plus(weight, total) }
    }

    /// Joins the lanes, and puts the result in each.
    #[cfg_attr(optimized, inline(always))]
    pub fn join_lanes<V: Vector>(value: V) -> V {
        V::fill(value.proof(), if MAX { value.greatest_lane() } else { value.sum_of_lanes() })
    }
}

/// Reads `V::WIDTH` entries from each lane's row of a table, and returns a vector for each column.
#[cfg_attr(optimized, inline(always))]
pub(super) fn gather_columns<V: Vector>(
    token: V::Token,
    table: &[V::Float],
    starts: &[usize; MAX_WIDTH],
    column: usize,
) -> [V; MAX_WIDTH] {
    let mut rows = [V::fill(token, V::Float::ZERO); MAX_WIDTH];
    for lane in 0..V::WIDTH {
        rows[lane] = V::load_at(token, table, starts[lane] + column);
    }
    transpose(rows)
}

/// The emissions of a run's steps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Emissions<'a, F> {
    /// With codes, a row for each code. Without, a row for each state, with an entry for each step of each lane.
    pub table: &'a [F],
    pub stride: usize,
    /// A chunk for each lane, or nothing.
    pub codes: &'a [Codes],
    /// The first step's place in the chunk.
    pub offset: usize,
}

impl<F: Copy> Emissions<'_, F> {
    /// One lane's entry for a state, at the first step.
    #[cfg(feature = "arrays")]
    #[inline]
    pub fn entry(&self, width: usize, lane: usize, state: usize) -> F {
        match self.codes.get(lane) {
            Some(codes) => self.table[codes[self.offset] as usize * self.stride + state],
            None => self.table[state * self.stride + self.offset * width + lane],
        }
    }

    /// Hands out each cell's emissions at a step.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn each<V: Vector<Float = F>>(
        &self,
        token: V::Token,
        (is_across, cells): (bool, usize),
        step: usize,
        mut visit: impl FnMut(usize, V),
    ) {
        // The narrow stride shows the optimizer that no index can overflow.
        let (stride, place) = (self.stride as u32 as usize, (self.offset + step) % CHUNK);
        if self.codes.is_empty() {
            for cell in 0..cells {
                let emissions = if is_across {
                    let mut entries = V::fill(token, self.table[0]).array();
                    for (within, entry) in entries.as_mut().iter_mut().enumerate() {
                        *entry = self.table[(cell * V::WIDTH + within) * stride + place];
                    }
                    V::load(token, &entries)
                } else {
                    V::load_at(token, self.table, cell * stride + place * V::WIDTH)
                };
                visit(cell, emissions);
            }
        } else if is_across || V::WIDTH == 1 {
            let start = self.codes[0][place] as usize * stride;
            let row = &self.table[start..start + cells * V::WIDTH];
            for cell in 0..cells {
                visit(cell, V::load_at(token, row, cell * V::WIDTH));
            }
        } else {
            let mut starts = [0; MAX_WIDTH];
            for (start, codes) in starts.iter_mut().zip(&self.codes[..V::WIDTH]) {
                *start = codes[place] as usize * stride;
            }
            for square in 0..cells.div_ceil(V::WIDTH) {
                let columns = gather_columns::<V>(token, self.table, &starts, square * V::WIDTH);
                for (within, &column) in columns[..V::WIDTH].iter().enumerate() {
                    if square * V::WIDTH + within < cells {
                        visit(square * V::WIDTH + within, column);
                    }
                }
            }
        }
    }
}
