//! The step on numbers that each have their own exponent.

use super::factored::wide_passes;
use crate::model::tables::{Direction, Matrix, Tables};
use crate::number::float::Float;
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
        wide_passes(processor, &matrix, vector, scratch)
    } else {
        wide_product(&matrix, vector, scratch)
    }
}

/// [`wide_step`] for a stored matrix, which may be a constant.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn wide_product<F: Float>(matrix: &Matrix<'_, F>, vector: &mut [Packed], scratch: &mut [f64]) {
    let sources = &mut scratch.as_chunks_mut().0[..vector.len()];
    sources.copy_from_slice(vector);
    pass_through(matrix, sources);
    let [from, to] = matrix.background;
    let mut common = Wide::ZERO;
    for (&weight, &entry) in from.iter().zip(&*sources) {
        common = common + Wide::from(entry) * Wide::new(weight.into());
    }
    for (target, entry) in vector.iter_mut().enumerate() {
        let listed = stored_sum(matrix, target, sources);
        *entry = if to.is_empty() { listed } else { listed + common * Wide::new(to[target].into()) }.pack();
    }
}

/// Gives each silent state what passes it between this step and the next.
#[cfg_attr(optimized, inline(always))]
pub(super) fn pass_through<F: Float>(matrix: &Matrix<'_, F>, vector: &mut [Packed]) {
    for &state in matrix.silent {
        vector[state as usize] = stored_sum(matrix, state as usize, vector).pack();
    }
}

#[cfg_attr(optimized, inline(always))]
fn stored_sum<F: Float>(matrix: &Matrix<'_, F>, target: usize, sources: &[Packed]) -> Wide {
    /// Terms are added with the greatest at this exponent, so that even a subnormal weight leaves them normal.
    const LIFT: f64 = 900.0;

    let (mut greatest, mut sum) = (f64::NEG_INFINITY, 0.0);
    matrix.for_each_stored(target, |source, weight| {
        if weight > F::ZERO && sources[source][1] > greatest {
            greatest = sources[source][1];
        }
    });
    matrix.for_each_stored(target, |source, weight| {
        if weight > F::ZERO {
            let [mantissa, exponent] = sources[source];
            sum += Wide { mantissa, exponent: exponent - greatest }.in_units(-LIFT) * weight.into();
        }
    });
    Wide::scaled(sum, greatest - LIFT)
}
