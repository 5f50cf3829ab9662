//! Tensor algebra, classical and generalized.
//!
//! [`kron`] and [`kron_sum`] work on plain matrices. An [`Operator`] is a sum of tensor products that is never
//! expanded, and whose [`Factor`]s may have elements that depend on the rows of the others.
//!
//! ```
//! # use kronmark_runtime as kronmark;
//! use kronmark::{ndarray::arr2, tensor::{Factor, Operator}};
//!
//! let a = Factor::from(&arr2(&[[0.0, 1.0], [2.0, 0.0]]));
//! // B(A): its elements read the row of factor 0.
//! let b = Factor::functional((2, 2), &[0], |row, column, a| (row + column + 10 * a[0]) as f64);
//! let product = Operator::product([a, b])?;
//! assert_eq!(product.left_multiply(&[0.0, 0.0, 1.0, 0.0])?, [20.0, 22.0, 0.0, 0.0]);
//! # Ok::<(), kronmark::tensor::Error>(())
//! ```

mod error;
mod factor;
mod kernel;
mod matrix;
mod multiplier;
mod operator;
mod shuffle;
mod sparse;
mod term;

pub use error::{Error, Result};
pub use factor::Factor;
pub use multiplier::{Multiplier, Side};
pub use operator::Operator;

use alloc::vec::Vec;
use ndarray::{Array2, ArrayRef2};

/// The Kronecker product `A ⊗ B`, whose block `(i, j)` is `a[i, j] × B`. The matrices may be rectangular.
#[must_use]
pub fn kron(a: &ArrayRef2<f64>, b: &ArrayRef2<f64>) -> Array2<f64> {
    if a.is_empty() || b.is_empty() {
        return Array2::zeros((a.nrows() * b.nrows(), a.ncols() * b.ncols()));
    }
    ndarray::linalg::kron(a, b)
}

/// The Kronecker sum `A ⊕ B = A ⊗ I + I ⊗ B`.
///
/// # Errors
/// If a matrix is empty or not square.
pub fn kron_sum(a: &ArrayRef2<f64>, b: &ArrayRef2<f64>) -> Result<Array2<f64>> {
    Operator::sum([a, b].map(|matrix| Factor::from(&matrix.view())))?.to_dense()
}

/// The product of these sizes, if it can be counted.
fn count(sizes: impl IntoIterator<Item = usize>) -> Result<usize> {
    sizes.into_iter().try_fold(1, usize::checked_mul).ok_or(Error::TooLarge)
}

/// A vector of zeros, if there is memory for it.
fn zeros(len: usize) -> Result<Vec<f64>> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| Error::TooLarge)
}

/// Moves to the next combination of digits, the last varying fastest. After the last one, it returns `false`.
fn advance(digits: &mut [usize], sizes: &[usize]) -> bool {
    digits.iter_mut().zip(sizes).rev().any(|(digit, &size)| {
        *digit = if *digit + 1 < size { *digit + 1 } else { 0 };
        *digit > 0
    })
}
