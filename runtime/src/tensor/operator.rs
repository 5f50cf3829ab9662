//! Sums of generalized tensor products, kept as their factors.

use super::matrix::Matrix;
use super::term::Term;
use super::{Error, Factor, Multiplier, Result, Side, count, zeros};
use alloc::sync::Arc;
use alloc::{vec, vec::Vec};
use ndarray::Array2;

/// The most products that a decomposition into classical ones may have.
const MAX_TERMS: usize = 1 << 16;

/// The most entries that a sparse expansion may be expected to have.
const MAX_ENTRIES: f64 = 4e8;

/// A matrix that is a sum of tensor products, and is only expanded on request.
///
/// Rows and columns are numbered with the last factor's varying fastest.
#[derive(Clone, Debug)]
pub struct Operator {
    shape: (usize, usize),
    terms: Vec<Term>,
}

impl Operator {
    /// The tensor product of these factors, which is generalized if any is functional. They may be rectangular.
    ///
    /// # Errors
    /// If there is no factor, one is malformed, or the product's rows or columns cannot be counted.
    pub fn product<'a>(factors: impl IntoIterator<Item = impl Into<Factor<'a>>>) -> Result<Operator> {
        let factors: Vec<Factor<'a>> = factors.into_iter().map(Into::into).collect();
        let (rows, columns): (Vec<usize>, Vec<usize>) = factors.iter().map(Factor::shape).unzip();
        if factors.is_empty() {
            return Err(Error::NoFactors);
        } else if let Some(factor) = (0..factors.len()).find(|&at| rows[at] == 0 || columns[at] == 0) {
            return Err(Error::EmptyFactor(factor));
        }
        let shape = (count(rows.iter().copied())?, count(columns)?);
        let tables =
            factors.iter().enumerate().map(|(position, factor)| factor.tabulate(position, &rows).map(Arc::new));
        Ok(Operator { shape, terms: vec![Term { scale: 1.0, tables: tables.collect::<Result<_>>()? }] })
    }

    /// The tensor sum of these factors: the sum of their normal factors `I ⊗ A ⊗ I`.
    ///
    /// # Errors
    /// As for [`product`](Self::product), or if a factor is not square.
    pub fn sum<'a>(factors: impl IntoIterator<Item = impl Into<Factor<'a>>>) -> Result<Operator> {
        let Operator { shape, terms } = Self::product(factors)?;
        let (product, sizes) = (&terms[0], terms[0].sizes());
        match (0..sizes.len()).find(|&factor| product.tables[factor].shape().1 != sizes[factor]) {
            Some(factor) => Err(Error::NotSquare(factor)),
            None => {
                Ok(Operator { shape, terms: (0..sizes.len()).map(|at| product.normal_factor(at, &sizes)).collect() })
            }
        }
    }

    /// The sum of two operators, which may be factored differently.
    ///
    /// # Errors
    /// If their shapes differ.
    pub fn plus(mut self, other: &Operator) -> Result<Operator> {
        if self.shape != other.shape {
            return Err(Error::ShapeMismatch(self.shape, other.shape));
        }
        self.terms.extend_from_slice(&other.terms);
        Ok(self)
    }

    /// The operator times a number.
    #[must_use]
    pub fn scaled(mut self, scale: f64) -> Operator {
        self.terms.iter_mut().for_each(|term| term.scale *= scale);
        self
    }

    /// The numbers of rows and columns.
    #[must_use]
    pub fn shape(&self) -> (usize, usize) {
        self.shape
    }

    /// The products that it is the sum of.
    pub fn terms(&self) -> impl ExactSizeIterator<Item = Operator> {
        self.terms.iter().map(|term| Operator { shape: self.shape, terms: vec![term.clone()] })
    }

    /// Whether no element depends on another factor.
    #[must_use]
    pub fn is_classical(&self) -> bool {
        self.terms.iter().flat_map(|term| &term.tables).all(|table| table.reads.is_empty())
    }

    /// The operators `I ⊗ A ⊗ I`, one for each factor `A`, whose matrix product in this order is this tensor product.
    ///
    /// A functional factor comes before those that it reads: `A ⊗ B(A) = (I ⊗ B(A)) (A ⊗ I)`, and
    /// `A(B) ⊗ B = (A(B) ⊗ I) (I ⊗ B)`.
    ///
    /// # Errors
    /// If the operator is a sum, or its factors depend on one another in a cycle.
    pub fn normal_factors(&self) -> Result<Vec<Operator>> {
        let [term] = &self.terms[..] else { return Err(Error::NotAProduct(self.terms.len())) };
        let (mut sizes, mut scale) = (term.sizes(), term.scale);
        let normal_factor = |position: usize| {
            let (factor, rows) = (term.normal_factor(position, &sizes), count(sizes.iter().copied())?);
            sizes[position] = term.tables[position].shape().1;
            let operator = Operator { shape: (rows, count(sizes.iter().copied())?), terms: vec![factor] };
            Ok(operator.scaled(core::mem::replace(&mut scale, 1.0)))
        };
        term.order()?.into_iter().map(normal_factor).collect()
    }

    /// The same matrix, as products in which nothing reads the factor at `position`: `A ⊗ B(A) = Σ ℓₖ(A) ⊗ B(aₖ)`,
    /// where `ℓₖ` keeps only row `k`. Rows that give the same `B` share a product.
    ///
    /// # Errors
    /// If that makes too many products.
    pub fn split(&self, position: usize) -> Result<Operator> {
        self.split_where(|term| term.tables.iter().any(|table| table.stride(position) > 0).then_some(position))
    }

    /// The same matrix, as a sum of classical products: [`split`](Self::split) at every factor that is read.
    ///
    /// # Errors
    /// If that makes too many products.
    pub fn to_classical(&self) -> Result<Operator> {
        self.split_where(|term| term.tables.iter().find_map(|table| Some(table.reads.first()?.0)))
    }

    fn split_where(&self, choose: impl Fn(&Term) -> Option<usize>) -> Result<Operator> {
        let mut terms = Vec::new();
        for term in &self.terms {
            terms.extend(term.split_all(MAX_TERMS.saturating_sub(terms.len()), &choose)?);
        }
        Ok(Operator { shape: self.shape, terms })
    }

    /// Plans products with vectors on this side, and keeps the working memory for them.
    ///
    /// # Errors
    /// If there is not enough memory.
    pub fn multiplier(&self, side: Side) -> Result<Multiplier> {
        Multiplier::new(self.shape, &self.terms, side)
    }

    /// The row vector `x` times the operator. For many products, keep a [`multiplier`](Self::multiplier).
    ///
    /// # Errors
    /// If `x` has the wrong length, or there is not enough memory.
    pub fn left_multiply(&self, x: &[f64]) -> Result<Vec<f64>> {
        self.multiplier(Side::Left)?.multiply(x)
    }

    /// The operator times the column vector `x`.
    ///
    /// # Errors
    /// As for [`left_multiply`](Self::left_multiply).
    pub fn right_multiply(&self, x: &[f64]) -> Result<Vec<f64>> {
        self.multiplier(Side::Right)?.multiply(x)
    }

    /// One element, if it is within the shape.
    #[must_use]
    pub fn get(&self, row: usize, column: usize) -> Option<f64> {
        (row < self.shape.0 && column < self.shape.1).then(|| self.terms.iter().map(|term| term.get(row, column)).sum())
    }

    fn for_each_entry(&self, mut visit: impl FnMut(usize, usize, f64)) {
        for term in &self.terms {
            term.for_each_row(|row, entries| entries.iter().for_each(|&(column, value)| visit(row, column, value)));
        }
    }

    /// The whole matrix.
    ///
    /// # Errors
    /// If it would not fit in memory.
    pub fn to_dense(&self) -> Result<Array2<f64>> {
        let mut values = zeros(count([self.shape.0, self.shape.1])?)?;
        self.for_each_entry(|row, column, value| values[row * self.shape.1 + column] += value);
        Array2::from_shape_vec(self.shape, values).map_err(|_| Error::TooLarge)
    }

    /// The row, column and value of each element that is not 0, in order.
    ///
    /// # Errors
    /// If they would not fit in memory.
    pub fn entries(&self) -> Result<Vec<(usize, usize, f64)>> {
        if self.terms.iter().map(|term| term.density().max(0.1)).sum::<f64>() * self.shape.0 as f64 > MAX_ENTRIES {
            return Err(Error::TooLarge);
        }
        let mut entries = Vec::new();
        self.for_each_entry(|row, column, value| entries.push((row, column, value)));
        Ok(Matrix::new(self.shape, entries).entries)
    }

    /// The whole matrix, in compressed rows.
    ///
    /// # Errors
    /// If it would not fit in memory.
    #[cfg(feature = "sprs")]
    pub fn to_sparse(&self) -> Result<sprs::CsMat<f64>> {
        let entries = self.entries()?;
        let starts = (0..=self.shape.0).map(|row| entries.partition_point(|entry| entry.0 < row)).collect();
        let (columns, values) = entries.into_iter().map(|(_, column, value)| (column, value)).unzip();
        Ok(sprs::CsMat::new(self.shape, starts, columns, values))
    }
}
