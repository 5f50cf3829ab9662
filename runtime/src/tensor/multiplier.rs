//! Multiplies vectors by an operator without expanding it.

use super::kernel::Kernel;
use super::shuffle::{Pass, join_sums, passes};
use super::sparse::Sparse;
use super::term::Term;
use super::{Error, Result, zeros};
use alloc::{vec, vec::Vec};

/// The most products that a cyclic one is split into.
const MAX_PARTS: usize = 64;

/// The cost of one entry that is worked out row by row, in the multiply-adds of a pass.
const ENTRY_COST: f64 = 30.0;

/// The side of an operator on which a vector stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// A row vector times the operator, as when a distribution takes a step.
    Left,
    /// The operator times a column vector.
    Right,
}

/// The plan and working memory for an operator's products with vectors on one side.
#[derive(Clone, Debug)]
pub struct Multiplier {
    side: Side,
    inputs: usize,
    outputs: usize,
    sparse: Sparse,
    /// For each other product, its passes in the order to run them.
    shuffles: Vec<Vec<Kernel>>,
    /// The products whose cycles are too many to split away.
    tangled: Vec<Term>,
    between: [Vec<f64>; 2],
    scratch: Vec<f64>,
}

/// The passes of the acyclic products that a term splits into, unless going row by row is less work.
fn untangle(term: &Term, rows: usize) -> Result<Option<Vec<Vec<Pass>>>> {
    let on_cycle = |term: &Term| if let Err(Error::Cyclic(factor)) = term.order() { Some(factor) } else { None };
    let Ok(parts) = term.split_all(MAX_PARTS, on_cycle) else { return Ok(None) };
    let parts: Vec<Vec<Pass>> = parts.iter().map(passes).collect::<Result<_>>()?;
    let by_rows = ENTRY_COST * rows as f64 * (term.density() + term.tables.len() as f64);
    let is_quicker = parts.len() == 1 || parts.iter().flatten().map(Pass::cost).sum::<f64>() <= by_rows;
    Ok(is_quicker.then_some(parts))
}

impl Multiplier {
    pub(super) fn new((rows, columns): (usize, usize), terms: &[Term], side: Side) -> Result<Multiplier> {
        let (mut products, mut tangled, mut sparse) = (Vec::new(), Vec::new(), Sparse::default());
        for term in terms.iter().filter(|term| !term.is_zero() && !sparse.take(term, side)) {
            match untangle(term, rows)? {
                Some(parts) => products.extend(parts),
                None => tangled.push(term.clone()),
            }
        }
        let (single, several): (Vec<_>, Vec<_>) = products.into_iter().partition(|passes| passes.len() == 1);
        let single = join_sums(single.into_iter().flatten().collect()).into_iter().map(|pass| vec![pass]);
        let (mut shuffles, mut lens) = (Vec::new(), [0; 2]);
        for mut passes in single.chain(several) {
            if side == Side::Right {
                passes.reverse();
            }
            let kernels: Vec<Kernel> = passes.into_iter().map(|pass| Kernel::new(pass, side)).collect();
            for (at, kernel) in kernels[..kernels.len() - 1].iter().enumerate() {
                lens[at % 2] = kernel.output_len().max(lens[at % 2]);
            }
            shuffles.push(kernels);
        }
        let (inputs, outputs) = if side == Side::Left { (rows, columns) } else { (columns, rows) };
        let between = [zeros(lens[0])?, zeros(lens[1])?];
        sparse.finish();
        Ok(Multiplier { side, inputs, outputs, sparse, shuffles, tangled, between, scratch: Vec::new() })
    }

    /// The product with `x`.
    ///
    /// # Errors
    /// If `x` has the wrong length, or there is no memory for the product.
    pub fn multiply(&mut self, x: &[f64]) -> Result<Vec<f64>> {
        let mut y = zeros(self.outputs)?;
        self.multiply_into(x, &mut y).map(|()| y)
    }

    /// Writes the product with `x` over `y`.
    ///
    /// # Errors
    /// If either has the wrong length.
    pub fn multiply_into(&mut self, x: &[f64], y: &mut [f64]) -> Result<()> {
        for (expected, found) in [(self.inputs, x.len()), (self.outputs, y.len())] {
            if expected != found {
                return Err(Error::WrongLength { expected, found });
            }
        }
        let is_begun = self.sparse.multiply(x, y);
        if self.shuffles.is_empty() && !is_begun {
            y.fill(0.0);
        }
        for (index, kernels) in self.shuffles.iter().enumerate() {
            let ([to, from], mut len) = (&mut self.between, None);
            let (mut to, mut from) = (to, from);
            for (at, kernel) in kernels.iter().enumerate() {
                let (input, is_last) = (len.map_or(x, |len| &from[..len]), at + 1 == kernels.len());
                let output = if is_last { &mut *y } else { &mut to[..kernel.output_len()] };
                kernel.apply(input, output, is_last && (is_begun || index > 0), &mut self.scratch);
                (to, from, len) = (from, to, Some(kernel.output_len()));
            }
        }
        for term in &self.tangled {
            term.for_each_row(|row, entries| match self.side {
                Side::Left => entries.iter().for_each(|&(column, value)| y[column] += x[row] * value),
                Side::Right => y[row] += entries.iter().map(|&(column, value)| value * x[column]).sum::<f64>(),
            });
        }
        Ok(())
    }
}
