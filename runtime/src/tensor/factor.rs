//! The matrices of a tensor product, as the user gives them and as they are stored.

use super::matrix::{Entry, Matrix};
use super::{Error, Result, advance, count};
use alloc::sync::Arc;
use alloc::{vec, vec::Vec};
use core::fmt;
use hashbrown::HashMap;
use ndarray::{ArrayBase, Data, Ix2};

/// The most combinations of rows that a factor may read, and the most entries that its values may have in all.
const MAX_STORED: usize = 1 << 26;

/// Lists a factor's entries, given the rows of the factors that it reads.
type Lister<'a> = dyn Fn(&[usize], &mut Vec<Entry>) + 'a;

/// One matrix of a tensor product or sum. A functional one has elements that depend on the rows of other factors.
///
/// A constant one can also be made `from` a reference to an ndarray matrix.
#[derive(Clone)]
pub struct Factor<'a> {
    shape: (usize, usize),
    reads: Vec<usize>,
    list: Arc<Lister<'a>>,
}

impl<'a> Factor<'a> {
    /// The identity matrix, which costs nothing in a product.
    #[must_use]
    pub fn identity(size: usize) -> Self {
        Self::sparse_functional((size, size), &[], move |_| (0..size).map(|at| (at, at, 1.0)))
    }

    /// The matrix with these rows, columns and values. Repeated entries add up.
    pub fn sparse(shape: (usize, usize), entries: impl IntoIterator<Item = (usize, usize, f64)>) -> Self {
        let entries = Vec::from_iter(entries);
        Self::sparse_functional(shape, &[], move |_| entries.clone())
    }

    /// The matrix whose elements are `element(row, column, others)`, where `others` holds the rows of the factors at
    /// the positions `reads`. It is evaluated for each combination of those once, when an operator is built.
    pub fn functional(
        shape: (usize, usize),
        reads: &[usize],
        element: impl Fn(usize, usize, &[usize]) -> f64 + 'a,
    ) -> Self {
        let list = move |others: &[usize], entries: &mut Vec<Entry>| {
            let places = (0..shape.0).flat_map(|row| (0..shape.1).map(move |column| (row, column)));
            entries.extend(places.map(|(i, j)| (i, j, element(i, j, others))).filter(|entry| entry.2 != 0.0));
        };
        Factor { shape, reads: reads.to_vec(), list: Arc::new(list) }
    }

    /// Like [`functional`](Self::functional), from a function that lists the rows, columns and values.
    pub fn sparse_functional<I: IntoIterator<Item = (usize, usize, f64)>>(
        shape: (usize, usize),
        reads: &[usize],
        entries: impl Fn(&[usize]) -> I + 'a,
    ) -> Self {
        let list = move |others: &[usize], listed: &mut Vec<Entry>| listed.extend(entries(others));
        Factor { shape, reads: reads.to_vec(), list: Arc::new(list) }
    }

    /// The numbers of rows and columns.
    #[must_use]
    pub fn shape(&self) -> (usize, usize) {
        self.shape
    }

    /// Evaluates it as the factor at `position`, among factors with these numbers of rows.
    pub(super) fn tabulate(&self, position: usize, sizes: &[usize]) -> Result<Table> {
        if let Some(&read) = self.reads.iter().find(|&&read| read == position || read >= sizes.len()) {
            return Err(Error::InvalidRead { factor: position, read });
        }
        let mut others = Vec::new();
        Table::new(self.shape, &self.reads, sizes, |rows, entries| {
            others.clear();
            others.extend(self.reads.iter().map(|&read| rows[read]));
            (self.list)(&others, entries);
            let stray = entries.iter().find(|entry| entry.0 >= self.shape.0 || entry.1 >= self.shape.1);
            stray.map_or(Ok(()), |&(row, column, _)| Err(Error::EntryOutOfRange { factor: position, row, column }))
        })
    }
}

impl<S: Data<Elem = f64>> From<&ArrayBase<S, Ix2>> for Factor<'_> {
    fn from(matrix: &ArrayBase<S, Ix2>) -> Self {
        let nonzero = matrix.indexed_iter().filter(|entry| *entry.1 != 0.0);
        Factor::sparse(matrix.dim(), nonzero.map(|((row, column), &value)| (row, column, value)))
    }
}

impl fmt::Debug for Factor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Factor").field("shape", &self.shape).field("reads", &self.reads).finish_non_exhaustive()
    }
}

/// A factor's distinct values, and which of them each combination of the rows that it reads selects.
#[derive(Clone, Debug)]
pub(super) struct Table {
    pub cases: Vec<Matrix>,
    /// The factors on which it really depends, in order, each with its stride in `choices`.
    pub reads: Vec<(usize, usize)>,
    pub choices: Vec<u32>,
}

impl Table {
    pub fn constant(matrix: Matrix) -> Table {
        Table { cases: vec![matrix], reads: Vec::new(), choices: vec![0] }
    }

    /// `list` is given a row for every factor, of which only those in `reads` vary.
    pub fn new(
        shape: (usize, usize),
        reads: &[usize],
        sizes: &[usize],
        mut list: impl FnMut(&[usize], &mut Vec<Entry>) -> Result<()>,
    ) -> Result<Table> {
        let spans: Vec<usize> = (0..sizes.len()).map(|at| if reads.contains(&at) { sizes[at] } else { 1 }).collect();
        if count(spans.iter().copied())? > MAX_STORED {
            return Err(Error::TooLarge);
        }
        let (mut cases, mut choices, mut known, mut stored) = (Vec::new(), Vec::new(), HashMap::new(), 0);
        let (mut rows, mut entries, mut key) = (vec![0; sizes.len()], Vec::new(), Vec::new());
        loop {
            entries.clear();
            list(&rows, &mut entries)?;
            key.clear();
            key.extend(entries.iter().map(|&(row, column, value)| (row, column, value.to_bits())));
            choices.push(known.get(&key).copied().unwrap_or_else(|| {
                stored += entries.len() + 1;
                known.insert(key.clone(), cases.len() as u32);
                cases.push(Matrix::new(shape, entries.clone()));
                cases.len() as u32 - 1
            }));
            if !advance(&mut rows, &spans) {
                return Ok(Table::without_idle_reads(cases, choices, &spans));
            } else if stored > MAX_STORED {
                return Err(Error::TooLarge);
            }
        }
    }

    /// A read that changes nothing would only constrain the order of the normal factors.
    fn without_idle_reads(cases: Vec<Matrix>, mut choices: Vec<u32>, spans: &[usize]) -> Table {
        let (mut reads, mut stride) = (Vec::new(), 1);
        for (read, &span) in spans.iter().enumerate().rev().filter(|&(_, &span)| span > 1) {
            let blocks = || choices.chunks(stride * span);
            if blocks().all(|block| block[stride..] == block[..block.len() - stride]) {
                choices = blocks().flat_map(|block| &block[..stride]).copied().collect();
            } else {
                reads.insert(0, (read, stride));
                stride *= span;
            }
        }
        Table { cases, reads, choices }
    }

    pub fn shape(&self) -> (usize, usize) {
        self.cases[0].shape()
    }

    pub fn is_identity(&self) -> bool {
        self.cases.iter().all(Matrix::is_identity)
    }

    /// The stride of a factor's row in `choices`; 0 if it is not read.
    pub fn stride(&self, factor: usize) -> usize {
        self.reads.iter().find(|read| read.0 == factor).map_or(0, |read| read.1)
    }

    /// Its value, given the row of each factor.
    pub fn case(&self, row_of: impl Fn(usize) -> usize) -> &Matrix {
        &self.cases
            [self.choices[self.reads.iter().map(|&(read, stride)| row_of(read) * stride).sum::<usize>()] as usize]
    }
}
