//! Products with so few entries that passes over the whole vector would mostly move zeros.
//!
//! The vector is cut into stretches that fit the nearest cache. A product is then a matrix between stretches times a
//! matrix within one, and each stretch of the result is written once for all the products.

use super::Side;
use super::matrix::Matrix;
use super::term::Term;
use crate::chain::numeric::vectors::{add_here, vectorized};
use crate::sorting::sort_by;
use alloc::vec::Vec;

/// The longest stretch, and the shortest that is worth it.
const STRETCH: core::ops::RangeInclusive<usize> = 64..=2500;

/// A matrix within a stretch, as pieces of diagonals with one weight, and the entries that are in none.
#[derive(Clone, Debug, Default)]
struct Within {
    /// Output, input, length and weight.
    runs: Vec<(usize, usize, usize, f64)>,
    entries: Vec<(u16, u16, f64)>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Sparse {
    stretch: usize,
    matrices: Vec<Within>,
    /// In order: the stretch written, the one read, the matrix and its weight.
    links: Vec<(usize, usize, usize, f64)>,
}

impl Within {
    fn new(matrix: &Matrix) -> Within {
        let (mut within, mut entries) = (Within::default(), matrix.entries.clone());
        sort_by(&mut entries, |entry| (entry.0 + matrix.columns - entry.1) as u64);
        for run in entries.chunk_by(|a, b| (a.0 + 1, a.1 + 1, a.2) == *b) {
            match run.len() {
                ..8 => within.entries.extend(run.iter().map(|entry| (entry.0 as u16, entry.1 as u16, entry.2))),
                len => within.runs.push((run[0].0, run[0].1, len, run[0].2)),
            }
        }
        within
    }
}

impl Sparse {
    /// Takes in a product, if it is classical, square and sparse enough, and can be cut as the others were.
    pub fn take(&mut self, term: &Term, side: Side) -> bool {
        let (mut split, mut stretch, sizes) = (term.tables.len(), 1, term.sizes());
        while split > 0 && stretch * sizes[split - 1] <= *STRETCH.end() {
            (split, stretch) = (split - 1, stretch * sizes[split - 1]);
        }
        let is_plain = term.tables.iter().all(|table| table.reads.is_empty() && table.shape().0 == table.shape().1);
        let fits = STRETCH.contains(&stretch) && (self.stretch == 0 || self.stretch == stretch);
        if !is_plain || !fits || term.density() > 0.3 || super::count(sizes).map_or(true, |len| len > 1 << 32) {
            return false;
        }
        let [between, within] = [&term.tables[..split], &term.tables[split..]].map(|tables| {
            let product = tables.iter().fold(Matrix::identity(1), |product, table| product.kron(&table.cases[0]));
            if side == Side::Left { product.transposed() } else { product }
        });
        let links =
            between.entries.iter().map(|&(to, from, weight)| (to, from, self.matrices.len(), weight * term.scale));
        self.links.extend(links);
        self.matrices.push(Within::new(&within));
        self.stretch = stretch;
        true
    }

    /// Readies it, once it has all its products.
    pub fn finish(&mut self) {
        sort_by(&mut self.links, |link| link.0 as u64);
    }

    /// Writes the sum of its products with `x` over `y`, and says whether it has any.
    pub fn multiply(&self, x: &[f64], y: &mut [f64]) -> bool {
        if self.stretch == 0 {
            return false;
        }
        let mut links = self.links.iter().peekable();
        for (index, y) in y.chunks_exact_mut(self.stretch).enumerate() {
            y.fill(0.0);
            while let Some(&(_, from, matrix, scale)) = links.next_if(|link| link.0 == index) {
                let (x, Within { runs, entries }) = (&x[from * y.len()..][..y.len()], &self.matrices[matrix]);
                vectorized(
                    #[inline(always)]
                    || {
                        for &(to, from, len, weight) in runs {
                            add_here(&mut y[to..to + len], scale * weight, &x[from..]);
                        }
                    },
                );
                entries.iter().for_each(|&(to, from, weight)| y[to as usize] += scale * weight * x[from as usize]);
            }
        }
        true
    }
}
