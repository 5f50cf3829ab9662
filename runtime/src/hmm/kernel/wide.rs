//! The step on numbers that each have their own exponent.

use super::factored::wide_passes;
use crate::model::tables::{Direction, Matrix, Tables};
use crate::number::simd::Processor;
use crate::number::wide::{Packed, Wide};

/// Multiplies a wide vector by the transition matrix, or by its transpose, in a kernel's scratch.
pub(crate) fn wide_step(
    processor: Processor,
    tables: &Tables<'_>,
    direction: Direction,
    vector: &mut [Packed],
    scratch: &mut [f64],
) {
    let matrix = tables.matrix(&tables.shape.lanes[direction as usize], tables.probabilities);
    if tables.shape.has_passes() {
        return wide_passes(processor, &matrix, vector, scratch);
    }
    let sources = &mut scratch.as_chunks_mut().0[..vector.len()];
    sources.copy_from_slice(vector);
    pass_through(&matrix, sources);
    let [from, to] = matrix.background;
    let common =
        sources.iter().zip(from).fold(Wide::ZERO, |sum, (&entry, &weight)| sum + Wide::from(entry) * Wide::new(weight));
    for (target, entry) in vector.iter_mut().enumerate() {
        let listed = stored_sum(&matrix, target, sources);
        *entry = to.get(target).map_or(listed, |&weight| listed + common * Wide::new(weight)).pack();
    }
}

/// Gives each silent state what passes it between this step and the next.
pub(super) fn pass_through(matrix: &Matrix<'_, f64>, vector: &mut [Packed]) {
    for &state in matrix.silent {
        vector[state as usize] = stored_sum(matrix, state as usize, vector).pack();
    }
}

fn stored_sum(matrix: &Matrix<'_, f64>, target: usize, sources: &[Packed]) -> Wide {
    /// Terms are added with the greatest at this exponent, so that even a subnormal weight leaves them normal.
    const LIFT: f64 = 900.0;

    let (mut greatest, mut sum) = (f64::NEG_INFINITY, 0.0);
    matrix.for_each_stored(target, |source, weight| {
        if weight > 0.0 && sources[source][1] > greatest {
            greatest = sources[source][1];
        }
    });
    matrix.for_each_stored(target, |source, weight| {
        if weight > 0.0 {
            let [mantissa, exponent] = sources[source];
            sum += Wide { mantissa, exponent: exponent - greatest }.in_units(-LIFT) * weight;
        }
    });
    Wide::scaled(sum, -LIFT) * Wide { mantissa: 1.0, exponent: greatest }
}
