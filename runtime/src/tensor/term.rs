//! One generalized tensor product: its entries, the order of its normal factors, and its split into simpler products.

use super::factor::Table;
use super::matrix::Matrix;
use super::{Error, Result, advance};
use crate::sorting::sort_by;
use alloc::sync::Arc;
use alloc::{vec, vec::Vec};
use hashbrown::HashMap;

#[derive(Clone, Debug)]
pub(super) struct Term {
    pub scale: f64,
    pub tables: Vec<Arc<Table>>,
}

impl Term {
    /// The number of rows of each factor.
    pub fn sizes(&self) -> Vec<usize> {
        self.tables.iter().map(|table| table.shape().0).collect()
    }

    /// The product with only the factor at `position` kept, among identities of these sizes.
    pub fn normal_factor(&self, position: usize, sizes: &[usize]) -> Term {
        let identity = |&size: &usize| Arc::new(Table::constant(Matrix::identity(size)));
        let mut tables: Vec<_> = sizes.iter().map(identity).collect();
        tables[position] = self.tables[position].clone();
        Term { scale: 1.0, tables }
    }

    /// An order for the normal factors, in which each comes before those that it reads: it must see their rows.
    pub fn order(&self) -> Result<Vec<usize>> {
        let (mut waiting, mut order) = (Vec::from_iter(0..self.tables.len()), Vec::new());
        // Factors that shrink the vector go first.
        sort_by(&mut waiting, |&factor| {
            (self.tables[factor].shape().1.cmp(&self.tables[factor].shape().0) as i8 + 1) as u64
        });
        while let Some(&first) = waiting.first() {
            let reader = |factor: usize| waiting.iter().copied().find(|&other| self.tables[other].stride(factor) > 0);
            let Some(ready) = waiting.iter().position(|&factor| reader(factor).is_none()) else {
                // Each has a reader, so following readers for long enough ends on a cycle.
                return Err(Error::Cyclic(waiting.iter().fold(first, |factor, _| reader(factor).unwrap_or(factor))));
            };
            order.push(waiting.remove(ready));
        }
        Ok(order)
    }

    /// `A ⊗ B(A) = Σ ℓₖ(A) ⊗ B(aₖ)`, for the `A` at `position`. Rows `k` that give the same `B` share a product.
    pub fn split(&self, position: usize) -> Result<Vec<Term>> {
        let sizes = self.sizes();
        let (mut alike, mut groups) = (HashMap::<Vec<u32>, usize>::new(), Vec::<Vec<usize>>::new());
        for row in 0..sizes[position] {
            let readers = self.tables.iter().map(|table| (table, table.stride(position))).filter(|reader| reader.1 > 0);
            let choices = readers
                .flat_map(|(table, stride)| table.choices.chunks(stride).skip(row).step_by(sizes[position]).flatten());
            let group = *alike.entry(choices.copied().collect()).or_insert(groups.len());
            groups.resize(alike.len(), Vec::new());
            groups[group].push(row);
        }
        let restricted = |factor: usize, kept: &[usize]| {
            let table = &self.tables[factor];
            if factor != position && table.stride(position) == 0 {
                return Ok(table.clone());
            }
            let reads: Vec<usize> = table.reads.iter().map(|read| read.0).filter(|&read| read != position).collect();
            let table = Table::new(table.shape(), &reads, &sizes, |rows, entries| {
                let case = table.case(|read| if read == position { kept[0] } else { rows[read] });
                entries.extend(
                    case.entries.iter().filter(|entry| factor != position || kept.binary_search(&entry.0).is_ok()),
                );
                Ok(())
            });
            table.map(Arc::new)
        };
        let term = |kept: &Vec<usize>| {
            let tables = (0..sizes.len()).map(|factor| restricted(factor, kept)).collect::<Result<_>>()?;
            Ok(Term { scale: self.scale, tables })
        };
        groups.iter().map(term).collect()
    }

    /// Splits at the factors that `choose` names until it names none, unless that makes more than `limit` products.
    pub fn split_all(&self, limit: usize, choose: impl Fn(&Term) -> Option<usize>) -> Result<Vec<Term>> {
        let (mut pending, mut done) = (vec![self.clone()], Vec::new());
        while let Some(term) = pending.pop() {
            match choose(&term) {
                Some(position) => {
                    pending.extend(term.split(position)?.into_iter().rev().filter(|part| !part.is_zero()))
                }
                None => done.push(term),
            }
            if done.len() + pending.len() > limit {
                return Err(Error::TooLarge);
            }
        }
        Ok(done)
    }

    pub fn is_zero(&self) -> bool {
        self.scale == 0.0 || self.tables.iter().any(|table| table.cases.iter().all(|case| case.entries.is_empty()))
    }

    /// About how many entries a row has.
    pub fn density(&self) -> f64 {
        let mean = |table: &Arc<Table>| {
            let entries: usize = table.cases.iter().map(|case| case.entries.len()).sum();
            entries as f64 / (table.cases.len() * table.shape().0) as f64
        };
        self.tables.iter().map(mean).product()
    }

    /// The element at a row and a column of the whole product.
    pub fn get(&self, mut row: usize, mut column: usize) -> f64 {
        let mut places = vec![(0, 0); self.tables.len()];
        for (place, (rows, columns)) in places.iter_mut().zip(self.tables.iter().map(|table| table.shape())).rev() {
            (*place, row, column) = ((row % rows, column % columns), row / rows, column / columns);
        }
        let element = |(table, &(row, column)): (&Arc<Table>, &(usize, usize))| {
            let entries = table.case(|read| places[read].0).row(row);
            entries.iter().find(|entry| entry.1 == column).map_or(0.0, |entry| entry.2)
        };
        self.scale * self.tables.iter().zip(&places).map(element).product::<f64>()
    }

    /// Sends out each row's index with its columns and values, in order.
    pub fn for_each_row(&self, mut visit: impl FnMut(usize, &[(usize, f64)])) {
        let (sizes, factors) = (self.sizes(), self.tables.len());
        // The product of the first factors is kept until a row changes that they have or read.
        let reach = |factor: usize| self.tables[factor].reads.last().map_or(factor, |read| read.0.max(factor));
        let stale: Vec<usize> = (0..factors)
            .map(|changed| (0..changed).find(|&factor| reach(factor) >= changed).unwrap_or(changed))
            .collect();
        let (mut rows, mut prefixes, mut first) = (vec![0; factors], vec![vec![(0, self.scale)]; factors + 1], 0);
        for index in 0.. {
            for (factor, table) in self.tables.iter().enumerate().skip(first) {
                let case = table.case(|read| rows[read]);
                let (entries, (before, after)) = (case.row(rows[factor]), prefixes.split_at_mut(factor + 1));
                after[0].clear();
                for &(column, value) in &before[factor] {
                    after[0].extend(entries.iter().map(|entry| (column * case.columns + entry.1, value * entry.2)));
                }
            }
            visit(index, &prefixes[factors]);
            if !advance(&mut rows, &sizes) {
                return;
            }
            first = stale[rows.iter().rposition(|&row| row > 0).unwrap_or(0)];
        }
    }
}
