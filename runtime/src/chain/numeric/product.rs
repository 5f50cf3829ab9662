//! The dense matrix product, in SIMD register tiles.

use super::vectors::{add, add_here};
use crate::number::simd::{Processor, Task};
use crate::number::vector::{Vector, cells, cells_mut};
use crate::threads;
use alloc::{vec, vec::Vec};

/// The most rows and columns of the right factor that are packed at once, so that they stay in the second cache.
const DEPTH: usize = 128;
const BREADTH: usize = 256;

/// A product of more multiply-adds than this is shared among the threads.
const SHARED: usize = 1 << 23;

/// A matrix within a slice, whose rows begin `.1` apart.
pub(super) type Strided<T> = (T, usize);

/// Adds `left` (rows × depth) times `right` (depth × columns) to `sum`.
pub(super) fn add_product(
    sum: Strided<&mut [f64]>,
    left: Strided<&[f64]>,
    right: Strided<&[f64]>,
    [rows, depth, columns]: [usize; 3],
) {
    if rows == 1 {
        (0..depth).for_each(|inner| add(&mut sum.0[..columns], left.0[inner], &right.0[inner * right.1..]));
    } else if rows * depth * columns > SHARED && threads::count() > 1 {
        let each = rows.div_ceil(threads::count());
        threads::for_each(
            &mut Vec::from_iter(sum.0.chunks_mut(each * sum.1).take(rows.div_ceil(each))),
            |index, part| {
                let (left, rows) = ((&left.0[index * each * left.1..], left.1), each.min(rows - index * each));
                Product { sum: (part, sum.1), left, right, rows, depth, columns }.add();
            },
        );
    } else if rows > 0 {
        Product { sum, left, right, rows, depth, columns }.add();
    }
}

struct Product<'a> {
    sum: Strided<&'a mut [f64]>,
    left: Strided<&'a [f64]>,
    right: Strided<&'a [f64]>,
    rows: usize,
    depth: usize,
    columns: usize,
}

impl Task<f64> for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<Float = f64>, Row>(mut self, token: V::Token) {
        let mut buffer: Vec<f64> =
            vec![0.0; DEPTH.min(self.depth) * BREADTH.min(self.columns.next_multiple_of(V::WIDTH)) + V::WIDTH];
        let aligned = buffer.as_ptr().align_offset(size_of::<V::Array>()).min(V::WIDTH);
        let packed = &mut buffer[aligned..];
        for inner in (0..self.depth).step_by(DEPTH) {
            let mut column = 0;
            while column < self.columns {
                // A tile fills three quarters of the registers, of which AVX-512 has twice as many.
                let vectors = (self.columns - column).div_ceil(V::WIDTH);
                column += match vectors {
                    1 => self.panel::<V, 1>(token, packed, inner, column),
                    4.. if V::WIDTH == 8 => self.panel::<V, 4>(token, packed, inner, column),
                    _ => self.panel::<V, 2>(token, packed, inner, column),
                };
            }
        }
    }
}

impl Product<'_> {
    #[inline(never)]
    fn add(self) {
        Processor::current().run(self);
    }

    /// Adds the part for some strips of `N` vectors of columns, and returns how many columns that was.
    #[cfg_attr(optimized, inline(always))]
    fn panel<V: Vector<Float = f64>, const N: usize>(
        &mut self,
        token: V::Token,
        packed: &mut [f64],
        inner: usize,
        column: usize,
    ) -> usize {
        const TILE_ROWS: usize = 6;
        let (depth, rest, each) = (DEPTH.min(self.depth - inner), self.columns - column, N * V::WIDTH);
        let strips = rest.min(BREADTH).div_ceil(V::WIDTH) / N;
        let width = rest.min(strips * each);
        for step in 0..depth {
            let row = &self.right.0[(inner + step) * self.right.1 + column..][..width];
            for strip in 0..width / each {
                packed[(strip * depth + step) * each..][..each].copy_from_slice(&row[strip * each..][..each]);
            }
            if width < strips * each {
                packed[((strips - 1) * depth + step) * each..][..width % each]
                    .copy_from_slice(&row[width / each * each..]);
            }
        }
        let packed = cells::<V>(packed, strips * depth * N).as_chunks::<N>().0;
        for first in (0..self.rows).step_by(TILE_ROWS) {
            let mut left: [&[f64]; TILE_ROWS] = [&[]; TILE_ROWS];
            for (row, left) in left.iter_mut().enumerate() {
                *left = &self.left.0[(first + row).min(self.rows - 1) * self.left.1 + inner..][..depth];
            }
            for strip in 0..strips {
                let (right, mut tile) = (&packed[strip * depth..][..depth], [[V::fill(token, 0.0); N]; TILE_ROWS]);
                for step in 0..depth {
                    for row in 0..TILE_ROWS {
                        let factor = V::fill(token, left[row][step]);
                        for (sum, term) in tile[row].iter_mut().zip(&right[step]) {
                            *sum = V::load(token, term).times_plus(factor, *sum);
                        }
                    }
                }
                let (start, len) = (column + strip * each, each.min(width - strip * each));
                for (row, terms) in (first..self.rows).zip(tile) {
                    let sums = &mut self.sum.0[row * self.sum.1 + start..][..len];
                    if len == each {
                        for (sum, term) in cells_mut::<V>(sums, N).iter_mut().zip(terms) {
                            *sum = V::load(token, sum).plus(term).array();
                        }
                    } else {
                        for (sums, term) in sums.chunks_mut(V::WIDTH).zip(terms) {
                            add_here(sums, 1.0, term.array().as_ref());
                        }
                    }
                }
            }
        }
        width
    }
}
