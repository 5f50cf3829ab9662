//! Small symmetric positive definite matrices, row after row in a slice.

/// Replaces the lower triangle by the Cholesky factor, and returns whether the matrix is positive definite by more than
/// rounding could account for.
pub(crate) fn factor(matrix: &mut [f64], size: usize) -> bool {
    for row in 0..size {
        for column in 0..=row {
            let entry = matrix[row * size + column];
            let rest = entry - (0..column).map(|k| matrix[row * size + k] * matrix[column * size + k]).sum::<f64>();
            matrix[row * size + column] = if column < row {
                rest / matrix[column * size + column]
            } else if rest > entry * (4 * size) as f64 * f64::EPSILON {
                libm::sqrt(rest)
            } else {
                return false;
            };
        }
    }
    true
}

/// Replaces `vector` by the solution of `factor` × x = `vector`.
pub(crate) fn solve(factor: &[f64], vector: &mut [f64]) {
    let size = vector.len();
    for row in 0..size {
        let known: f64 = factor[row * size..].iter().zip(&vector[..row]).map(|(entry, value)| entry * value).sum();
        vector[row] = (vector[row] - known) / factor[row * size + row];
    }
}

/// Half the logarithm of the determinant of the matrix with this factor.
pub(crate) fn half_log_determinant(factor: &[f64], size: usize) -> f64 {
    (0..size).map(|row| libm::log(factor[row * size + row])).sum()
}

/// The inverse of a factor, which is lower triangular too.
#[cfg(feature = "alloc")]
pub(crate) fn invert(factor: &[f64], size: usize) -> alloc::vec::Vec<f64> {
    let (mut inverse, mut unit) = (alloc::vec![0.0; size * size], alloc::vec![0.0; size]);
    for column in 0..size {
        unit.iter_mut().enumerate().for_each(|(row, entry)| *entry = f64::from(row == column));
        solve(factor, &mut unit);
        inverse[column..].iter_mut().step_by(size).zip(&unit).for_each(|(to, &entry)| *to = entry);
    }
    inverse
}
