//! What a recursion needs from a model's step, wherever that keeps its vectors.

use super::{CHUNK, Codes, Run};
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
pub(super) struct Emissions<'a, F> {
    table: &'a [F],
    stride: usize,
    codes: &'a [Codes],
    offset: usize,
}

impl<'a, F> Emissions<'a, F> {
    #[cfg_attr(optimized, inline(always))]
    pub fn of(run: &Run<'a, F>, lanes: usize) -> Self {
        // The narrow stride shows the optimizer that no index can overflow.
        Emissions {
            table: run.emissions,
            stride: run.emission_stride as u32 as usize,
            codes: &run.codes[..lanes],
            offset: run.offset,
        }
    }

    /// Sets the machine's weighed vector to its current one, weighed by the emissions of a step.
    #[cfg_attr(optimized, inline(always))]
    pub fn weigh<V: Vector<Float = F>, M: Machine<V>, const MAX: bool>(
        &self,
        token: V::Token,
        machine: &mut M,
        step: usize,
    ) {
        let (cells, place) = (machine.cells(), (self.offset + step) % CHUNK);
        if M::ACROSS || V::WIDTH == 1 {
            let start = self.codes[0][place] as usize * self.stride;
            let row = &self.table[start..start + cells * V::WIDTH];
            for cell in 0..cells {
                machine.set_weighed(
                    cell,
                    Semiring::<MAX>::weigh(machine.current(cell), V::load_at(token, row, cell * V::WIDTH)),
                );
            }
            return;
        }
        let mut starts = [0; MAX_WIDTH];
        for (start, codes) in starts.iter_mut().zip(&self.codes[..V::WIDTH]) {
            *start = codes[place] as usize * self.stride;
        }
        for square in 0..cells.div_ceil(V::WIDTH) {
            let columns = gather_columns::<V>(token, self.table, &starts, square * V::WIDTH);
            for (within, &column) in columns[..V::WIDTH].iter().enumerate() {
                let cell = square * V::WIDTH + within;
                if cell < cells {
                    machine.set_weighed(cell, Semiring::<MAX>::weigh(machine.current(cell), column));
                }
            }
        }
    }
}
