//! Grassmann, Taksar and Heyman's elimination on a dense matrix, in blocks.
//!
//! A pivot is the sum of what is left of its row, never a difference, so that even tiny results keep their digits.

use super::cells::{Cell, LANES, Pack};
use super::product::add_product;
use super::vectors::{add, add_here, room};
use crate::number::simd::{Processor, Task};
use crate::number::vector::Vector;
use alloc::{vec, vec::Vec};
use core::ops::Range;

/// The rows of up to eight pivots, by cells of columns.
pub(super) type Packed = Vec<[Cell; LANES]>;

/// Eliminates the first `pivots` of `size` states. Each row has a last column more, for what leaves the system, and a
/// cell of zeros follows the last row.
///
/// An eliminated row then has its pivot on the diagonal and is divided by it to the right of that. The entries below
/// the diagonal are those at the moment of their column's elimination.
pub(super) fn eliminate(matrix: &mut [f64], size: usize, pivots: usize, packed: &mut Packed) {
    let (pitch, mut first) = (size + 1, 0);
    while first < pivots {
        // While the rest is too large for the cache, many pivots are applied to it at once.
        let (end, rows) = match size - first {
            ..240 => (pivots, size),
            _ if pivots - first <= 16 => (pivots, size),
            left => (pivots.min(first + if left < 1500 { 48 } else { 96 }), 0),
        };
        Processor::current().run(Panel { matrix, pitch, rows: rows.max(end), pivots: first..end, packed });
        let (above, below) = matrix[..size * pitch].split_at_mut(rows.max(end) * pitch);
        if !below.is_empty() {
            apply(&above[first * pitch..], below, pitch, first..end);
        }
        first = end;
    }
}

/// Passes the weights with which the rows `below` enter a block of eliminated states on to where those lead.
fn apply(block: &[f64], below: &mut [f64], pitch: usize, pivots: Range<usize>) {
    let (len, rows) = (pivots.len(), below.len() / pitch);
    // The probability of passing through each state of the block, from each.
    let mut passes = vec![0.0; len * len];
    for state in (0..len).rev() {
        let (row, later) = passes[state * len..].split_at_mut(len);
        row[state] = 1.0;
        for (next, onward) in (state + 1..len).zip(later.chunks_exact(len)) {
            add(&mut row[next..], block[state * pitch + pivots.start + next], &onward[next..]);
        }
    }
    let mut entering = vec![0.0; rows * len];
    add_product((&mut entering, len), (&below[pivots.start..], pitch), (&passes, len), [rows, len, len]);
    for (row, entering) in below.chunks_exact_mut(pitch).zip(entering.chunks_exact(len)) {
        row[pivots.clone()].copy_from_slice(entering);
    }
    let shape = [rows, len, pitch - pivots.end];
    add_product((&mut below[pivots.end..], pitch), (&entering, len), (&block[pivots.end..], pitch), shape);
}

/// Eliminates some states from the rows after them, up to `rows`.
struct Panel<'a> {
    matrix: &'a mut [f64],
    pitch: usize,
    rows: usize,
    pivots: Range<usize>,
    packed: &'a mut Packed,
}

impl Task<f64> for Panel<'_> {
    type Output = ();

    #[cfg_attr(optimized, inline(always))]
    fn run<V: Vector<Float = f64>, Row>(mut self, token: V::Token) {
        let mut first = self.pivots.start;
        while first < self.pivots.end {
            let count = LANES.min(self.pivots.end - first);
            if count <= 2 || self.pitch - first <= 12 {
                self.one(first);
                first += 1;
            } else {
                self.several::<V>(token, first, count);
                first += count;
            }
        }
    }
}

impl Panel<'_> {
    #[cfg_attr(optimized, inline(always))]
    fn one(&mut self, state: usize) {
        let (row, below) = self.matrix[state * self.pitch..self.rows * self.pitch].split_at_mut(self.pitch);
        row[state] = row[state + 1..].iter().sum();
        let scale = 1.0 / row[state].max(f64::MIN_POSITIVE);
        row[state + 1..].iter_mut().for_each(|weight| *weight *= scale);
        for other in below.chunks_exact_mut(self.pitch) {
            let entering = other[state];
            if entering != 0.0 {
                add_here(&mut other[state + 1..], entering, &row[state + 1..]);
            }
        }
    }

    /// The last cell of a row runs into the next, to which it only adds zeros.
    #[cfg_attr(optimized, inline(always))]
    fn several<V: Vector<Float = f64>>(&mut self, token: V::Token, first: usize, count: usize) {
        let (pitch, len, zero) = (self.pitch, self.pitch - first, Pack::<V>::fill(token, 0.0));
        let packed = room(self.packed, len.div_ceil(LANES), [Cell::ZERO; LANES]);
        let lanes = Pack::<V>::load(token, &Cell([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]));
        let (last, negated) = (packed.len() - 1, lanes.times(Pack::fill(token, -1.0)));
        for pivot in 0..LANES {
            if pivot >= count {
                packed.iter_mut().for_each(|cells| cells[pivot] = Cell::ZERO);
                continue;
            }
            // The row takes in the earlier pivots one by one, but for the first cell all at once.
            let row = &mut self.matrix[(first + pivot) * pitch + first..][..packed.len() * LANES];
            let (mut head, mut entering) = (Pack::<V>::load_at(token, row, 0), [zero; LANES]);
            for earlier in 0..pivot {
                entering[earlier] = Pack::fill(token, head.cell().0[earlier]);
                head = Pack::load(token, &packed[0][earlier]).times_plus(entering[earlier], head);
            }
            let mut sum = head.where_above(lanes, pivot as f64);
            packed[0][pivot] = sum.cell();
            for (at, cells) in packed.iter_mut().enumerate().skip(1) {
                let mut value = Pack::load_at(token, row, at * LANES);
                for earlier in 0..pivot {
                    value = Pack::load(token, &cells[earlier]).times_plus(entering[earlier], value);
                }
                if at == last {
                    value = value.where_above(negated, -((len - last * LANES) as f64));
                }
                (cells[pivot], sum) = (value.cell(), sum.plus(value));
            }
            let (sum, beyond) = (sum.sum(), Pack::<V>::load_at(token, row, last * LANES));
            let scale = Pack::fill(token, 1.0 / sum.max(f64::MIN_POSITIVE));
            for (at, cells) in packed.iter_mut().enumerate() {
                let value = Pack::<V>::load(token, &cells[pivot]).times(scale);
                cells[pivot] = value.cell();
                let kept = match at {
                    0 => head.where_above(negated, -(pivot as f64)),
                    _ if at == last => beyond.where_above(lanes, (len - last * LANES) as f64 - 1.0),
                    _ => zero,
                };
                value.plus(kept).store_at(row, at * LANES);
            }
            row[pivot] = sum;
        }
        if first + count < self.rows {
            self.pass_on::<V>(token, first, count);
        }
    }

    /// Adds to each later row where its entries into the packed pivots lead, through any of them.
    #[cfg_attr(optimized, inline(always))]
    fn pass_on<V: Vector<Float = f64>>(&mut self, token: V::Token, first: usize, count: usize) {
        let packed = &mut self.packed[..(self.pitch - first).div_ceil(LANES)];
        let within = packed[0];
        for cells in packed.iter_mut() {
            for pivot in (0..LANES - 1).rev() {
                let mut value = Pack::<V>::load(token, &cells[pivot]);
                for later in (pivot + 1..LANES).rev() {
                    let share = Pack::fill(token, within[pivot].0[later]);
                    value = Pack::load(token, &cells[later]).times_plus(share, value);
                }
                cells[pivot] = value.cell();
            }
        }
        for state in first + count..self.rows {
            let row = &mut self.matrix[state * self.pitch + first..][..packed.len() * LANES];
            if row[..count].iter().all(|&weight| weight == 0.0) {
                continue;
            }
            let mut entering = [Pack::<V>::fill(token, 0.0); LANES];
            for pivot in 0..LANES {
                entering[pivot] = Pack::fill(token, row[pivot]);
            }
            for (cells, values) in packed.iter().zip(row.as_chunks_mut::<LANES>().0) {
                let mut value = Pack::<V>::load_at(token, values, 0);
                for pivot in 0..LANES {
                    value = Pack::load(token, &cells[pivot]).times_plus(entering[pivot], value);
                }
                value.store_at(values, 0);
            }
        }
    }
}
