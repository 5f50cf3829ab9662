//! Grassmann, Taksar and Heyman's elimination on a dense matrix, in blocks.
//!
//! A pivot is the sum of what is left of its row, never a difference, so that even tiny results keep their digits.

use super::moves::lanes_sum;
use super::product::{add_product, add_scaled};
use crate::number::simd::{Processor, Task};
use crate::number::vector::Vector;
use alloc::vec;
use core::ops::Range;

/// The numbers of pivots that are applied together, outermost first.
const BLOCKS: &[usize] = &[64, 8];

/// Eliminates the first `pivots` of `size` states. Each row has a last column more, for what leaves the system.
///
/// An eliminated row then has its pivot on the diagonal and is divided by it to the right of that. The entries below
/// the diagonal are those at the moment of their column's elimination.
pub(super) fn eliminate(matrix: &mut [f64], size: usize, pivots: usize) {
    let blocks = if size <= 24 || pivots <= 2 { &[] } else { BLOCKS };
    eliminate_range(matrix, size + 1, 0..pivots, blocks);
}

/// Eliminates these states from all the rows of `matrix` that come after them.
fn eliminate_range(matrix: &mut [f64], pitch: usize, pivots: Range<usize>, blocks: &[usize]) {
    let Some((&block, finer)) = blocks.split_first() else {
        return Processor::current().run(OneByOne { matrix, pitch, pivots });
    };
    for first in pivots.clone().step_by(block) {
        let end = pivots.end.min(first + block);
        let (above, below) = matrix.split_at_mut(end * pitch);
        eliminate_range(above, pitch, first..end, finer);
        if !below.is_empty() {
            apply(&above[first * pitch..], below, pitch, first..end);
        }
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
            add_scaled(&mut row[next..], block[state * pitch + pivots.start + next], &onward[next..]);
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

struct OneByOne<'a> {
    matrix: &'a mut [f64],
    pitch: usize,
    pivots: Range<usize>,
}

impl Task<f64> for OneByOne<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector, Row>(self, _: V::Token) {
        for state in self.pivots {
            let (row, below) = self.matrix[state * self.pitch..].split_at_mut(self.pitch);
            let pivot = lanes_sum(&row[state + 1..]);
            row[state] = pivot;
            let (onward, scale) = (&mut row[state + 1..], 1.0 / pivot.max(f64::MIN_POSITIVE));
            onward.iter_mut().for_each(|weight| *weight *= scale);
            for other in below.chunks_exact_mut(self.pitch) {
                let entering = other[state];
                if entering != 0.0 {
                    add_scaled(&mut other[state + 1..], entering, onward);
                }
            }
        }
    }
}
