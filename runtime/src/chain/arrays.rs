//! Chains from and to ndarray's matrices.

use super::numeric::transition_matrix;
use super::{Chain, ErrorKind, Result, Time};
use alloc::vec::Vec;
use ndarray::{Array2, ArrayRef2};

impl Chain {
    /// The chain with this transition matrix or generator, under the rules of [`from_rows`](Self::from_rows).
    ///
    /// # Errors
    /// If the matrix is not square, or breaks those rules.
    pub fn from_matrix(time: Time, matrix: &ArrayRef2<f64>) -> Result<Chain> {
        if !matrix.is_square() {
            return Err(ErrorKind::NotSquare(matrix.nrows(), matrix.ncols()).into());
        }
        Chain::from_rows(time, matrix.rows().into_iter().map(|row| row.into_iter().copied().enumerate()))
    }
}

impl<S: Copy> Chain<S> {
    pub(super) fn dense(&self) -> Result<Array2<f64>> {
        let (states, mut values) = (self.moves.states(), Vec::new());
        values.try_reserve_exact(states.saturating_mul(states)).map_err(|_| ErrorKind::TooLarge)?;
        values.resize(states * states, 0.0);
        self.entries().for_each(|(row, column, value)| values[row * states + column] = value);
        self.square(values)
    }

    pub(super) fn dense_after(&self, time: f64) -> Result<Array2<f64>> {
        self.check_time(time)?;
        self.square(transition_matrix(&self.evolution(false), time)?)
    }

    fn square(&self, values: Vec<f64>) -> Result<Array2<f64>> {
        Array2::from_shape_vec([self.moves.states(); 2], values).map_err(|_| ErrorKind::TooLarge.into())
    }
}
