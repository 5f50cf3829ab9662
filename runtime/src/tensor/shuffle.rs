//! Plans the shuffle algorithm: one pass over the vector for each normal factor that is not an identity.
//!
//! Passes are bound by memory, so neighbouring ones are joined wherever that adds little arithmetic.

use super::factor::Table;
use super::matrix::Matrix;
use super::term::Term;
use super::{Result, advance, count};
use crate::sorting::sort_by;
use alloc::{vec, vec::Vec};
use core::ops::Range;

/// The cost of reading and writing an element, in multiply-adds.
const PASS_COST: f64 = 3.0;

/// The most entries that joining may give a matrix.
const MAX_JOINED: usize = 1 << 14;

/// One part of an index into a table's choices. It repeats along an axis, and holds each value for `run` places.
#[derive(Clone, Debug)]
pub(super) struct Keys {
    pub values: Vec<u32>,
    pub run: usize,
}

impl Keys {
    /// The keys along the axis that these factors make up.
    fn new(table: &Table, sizes: &[usize], factors: Range<usize>) -> Keys {
        let mut reads = table.reads.iter().map(|read| read.0).filter(|read| factors.contains(read));
        let Some(first) = reads.next() else { return Keys { values: vec![0], run: usize::MAX } };
        let span = first..reads.next_back().unwrap_or(first) + 1;
        let strides: Vec<usize> = span.clone().map(|factor| table.stride(factor)).collect();
        let (mut rows, mut values) = (vec![0; span.len()], vec![0]);
        while advance(&mut rows, &sizes[span.clone()]) {
            values.push(rows.iter().zip(&strides).map(|(row, stride)| row * stride).sum::<usize>() as u32);
        }
        Keys { values, run: sizes[span.end..factors.end].iter().product() }
    }

    /// The place of the value that follows this one.
    #[inline]
    pub fn after(&self, key: usize) -> usize {
        if key + 1 < self.values.len() { key + 1 } else { 0 }
    }

    /// After how many places they repeat.
    pub fn period(&self) -> usize {
        if self.values.len() == 1 { 1 } else { self.values.len() * self.run }
    }
}

/// The normal factor `I ⊗ M ⊗ I`, with identities of the sizes `outer` and `inner`, where `M` may vary along both.
#[derive(Clone, Debug)]
pub(super) struct Pass {
    pub outer: usize,
    pub inner: usize,
    pub cases: Vec<Matrix>,
    pub choices: Vec<u32>,
    pub outer_keys: Keys,
    pub inner_keys: Keys,
    /// The factors that `M` spans.
    factors: Range<usize>,
}

/// The passes whose product, in order, is the term.
pub(super) fn passes(term: &Term) -> Result<Vec<Pass>> {
    let (mut sizes, mut passes) = (term.sizes(), Vec::<Pass>::new());
    let mut order = term.order()?;
    order.retain(|&factor| !term.tables[factor].is_identity());
    if order.is_empty() {
        order.push(0);
    }
    if let [factor] = order[..]
        && let Some(pass) = Pass::spanning(term, factor)
    {
        return Ok(vec![pass]);
    }
    for factor in order {
        let table = &term.tables[factor];
        let pass = Pass {
            outer: sizes[..factor].iter().product(),
            inner: sizes[factor + 1..].iter().product(),
            cases: table
                .cases
                .iter()
                .map(|case| case.scaled(if passes.is_empty() { term.scale } else { 1.0 }))
                .collect(),
            choices: table.choices.clone(),
            outer_keys: Keys::new(table, &sizes, 0..factor),
            inner_keys: Keys::new(table, &sizes, factor + 1..sizes.len()),
            factors: factor..factor + 1,
        };
        sizes[factor] = table.shape().1;
        count(sizes.iter().copied())?;
        if !passes.last_mut().is_some_and(|last| last.join_product(&pass)) {
            passes.push(pass);
        }
    }
    Ok(passes)
}

/// Fewer passes with the same sum.
pub(super) fn join_sums(mut passes: Vec<Pass>) -> Vec<Pass> {
    sort_by(&mut passes, |pass| u64::from(pass.constant().is_none()) << 63 | pass.inner as u64);
    passes.dedup_by(|next, kept| kept.join_sum(next));
    passes
}

impl Pass {
    /// A functional factor with the few near ones that it reads, as one constant matrix, which can be joined to others.
    fn spanning(term: &Term, factor: usize) -> Option<Pass> {
        let (table, sizes) = (&term.tables[factor], term.sizes());
        let factors = table.reads.first()?.0.min(factor)..table.reads.last()?.0.max(factor) + 1;
        let size = sizes[factors.clone()].iter().product();
        if size > 32 || table.shape().0 != table.shape().1 {
            return None;
        }
        let (outer, inner) = (sizes[..factors.start].iter().product(), sizes[factors.end..].iter().product::<usize>());
        let places = (0..size).flat_map(|row| (0..size).map(move |column| (row, column)));
        let matrix = Matrix::new((size, size), places.map(|(i, j)| (i, j, term.get(i * inner, j * inner))).collect());
        let [outer_keys, inner_keys] = [(); 2].map(|()| Keys::new(table, &sizes, 0..0));
        Some(Pass { outer, inner, cases: vec![matrix], choices: vec![0], outer_keys, inner_keys, factors })
    }
    fn constant(&self) -> Option<&Matrix> {
        if self.choices.len() == 1 { self.cases.first() } else { None }
    }

    /// About how many multiply-adds it takes, counting memory.
    pub fn cost(&self) -> f64 {
        let work = |case: &Matrix| case.entries.len() as f64 + PASS_COST * case.rows.max(case.columns) as f64;
        (self.outer * self.inner) as f64 * self.cases.iter().map(work).sum::<f64>() / self.cases.len() as f64
    }

    /// Takes in the next pass of a product, if one pass is cheaper than the two.
    fn join_product(&mut self, next: &Pass) -> bool {
        let (Some(first), Some(second)) = (self.constant(), next.constant()) else { return false };
        if self.factors.end > next.factors.start {
            return false;
        }
        let between = next.outer / (self.outer * first.columns);
        let entries = count([first.entries.len(), between, second.entries.len()]).unwrap_or(usize::MAX);
        let len = (first.rows as f64 * second.rows as f64).max(first.columns as f64 * second.columns as f64);
        let cost = (self.outer * next.inner) as f64 * (entries as f64 + PASS_COST * len * between as f64);
        let is_better = entries.max(between) <= MAX_JOINED && cost <= self.cost() + next.cost();
        if is_better {
            self.cases = vec![first.kron(&Matrix::identity(between)).kron(second)];
            (self.inner, self.factors.end) = (next.inner, next.factors.end);
        }
        is_better
    }

    /// Takes in another term of a sum, if both act within a short stretch of the index.
    fn join_sum(&mut self, other: &Pass) -> bool {
        let (Some(first), Some(second)) = (self.constant(), other.constant()) else { return false };
        let (outer, inner) = (self.outer.min(other.outer), self.inner.min(other.inner));
        let size = self.outer / outer * first.rows * (self.inner / inner);
        let is_nested = |pass: &Pass| pass.outer.is_multiple_of(outer) && pass.inner.is_multiple_of(inner);
        // Rows that lie far apart compete for the cache, so fewer of them are taken together.
        let limit = (if inner < 8 { 256 } else { 32 }).max(first.rows).max(second.rows);
        let can_join = first.rows == first.columns && is_nested(self) && is_nested(other) && size <= limit;
        if can_join {
            let widened = |pass: &Pass| {
                Matrix::identity(pass.outer / outer).kron(&pass.cases[0]).kron(&Matrix::identity(pass.inner / inner))
            };
            self.cases = vec![widened(self).plus(&widened(other))];
            (self.outer, self.inner) = (outer, inner);
        }
        can_join
    }
}
