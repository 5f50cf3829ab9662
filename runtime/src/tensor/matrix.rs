//! The small sparse matrices that operators are made of.

use crate::sorting::sort_by;
use alloc::vec::Vec;

/// A row, a column and a value.
pub(super) type Entry = (usize, usize, f64);

/// A matrix as its nonzero entries, in order of row and then column.
#[derive(Clone, Debug)]
pub(super) struct Matrix {
    pub rows: usize,
    pub columns: usize,
    pub entries: Vec<Entry>,
}

impl Matrix {
    /// Repeated entries add up.
    pub fn new((rows, columns): (usize, usize), mut entries: Vec<Entry>) -> Matrix {
        sort_by(&mut entries, |entry| entry.0 as u64);
        entries.chunk_by_mut(|a, b| a.0 == b.0).for_each(|row| sort_by(row, |entry| entry.1 as u64));
        entries.dedup_by(|next, kept| {
            let is_repeat = (next.0, next.1) == (kept.0, kept.1);
            kept.2 += if is_repeat { next.2 } else { 0.0 };
            is_repeat
        });
        entries.retain(|entry| entry.2 != 0.0);
        Matrix { rows, columns, entries }
    }

    pub fn identity(size: usize) -> Matrix {
        Matrix { rows: size, columns: size, entries: (0..size).map(|at| (at, at, 1.0)).collect() }
    }

    pub fn shape(&self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    pub fn is_identity(&self) -> bool {
        self.shape() == (self.entries.len(), self.entries.len())
            && self.entries.iter().all(|&(row, column, value)| row == column && value == 1.0)
    }

    pub fn row(&self, row: usize) -> &[Entry] {
        let rest = &self.entries[self.entries.partition_point(|entry| entry.0 < row)..];
        &rest[..rest.iter().take_while(|entry| entry.0 == row).count()]
    }

    pub fn transposed(&self) -> Matrix {
        let entries = self.entries.iter().map(|&(row, column, value)| (column, row, value));
        Matrix::new((self.columns, self.rows), entries.collect())
    }

    pub fn scaled(&self, scale: f64) -> Matrix {
        Matrix::new(
            self.shape(),
            self.entries.iter().map(|&(row, column, value)| (row, column, value * scale)).collect(),
        )
    }

    pub fn plus(&self, other: &Matrix) -> Matrix {
        Matrix::new(self.shape(), [&self.entries[..], &other.entries].concat())
    }

    pub fn kron(&self, other: &Matrix) -> Matrix {
        let block = |&(i, j, a): &Entry| {
            other.entries.iter().map(move |&(k, l, b)| (i * other.rows + k, j * other.columns + l, a * b))
        };
        Matrix::new(
            (self.rows * other.rows, self.columns * other.columns),
            self.entries.iter().flat_map(block).collect(),
        )
    }
}
