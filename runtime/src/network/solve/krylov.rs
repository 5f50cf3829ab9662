//! Van der Vorst's BiCGStab, for the correction `d` in `(I - G) d = G x - x`, where `G` is a sweep.

use crate::network::error::Result;
use crate::network::plan::shares::Shares;
use alloc::vec::Vec;

/// The vectors that a run needs besides the correction and the residual.
pub const EXTRA_VECTORS: usize = 4;

/// Shrinks `residual` until its sum of magnitudes is `goal`, or for about `length` steps, or until a breakdown.
pub fn bicgstab(
    shares: &Shares,
    mut sweep: impl FnMut(&[f64], &mut [f64]) -> Result<()>,
    (correction, residual): (&mut [f64], &mut [f64]),
    [shadow, direction, image, other]: &mut [Vec<f64>; EXTRA_VECTORS],
    goal: f64,
    length: usize,
) -> Result<()> {
    let [mut rho] = shares.zip([correction, shadow, direction], [residual], |values, [r]| {
        *values = [0.0, r, r];
        [r * r]
    });
    let mut least = f64::INFINITY;
    for step in 0..2 * length {
        sweep(direction, image)?;
        let [slope] = shares.zip([image], [direction, shadow], |[v], [p, shadow]| {
            *v = p - *v;
            [*v * shadow]
        });
        let alpha = rho / slope;
        if !alpha.is_finite() {
            break;
        }
        shares.add(residual, -alpha, image);
        sweep(residual, other)?;
        let [along, square] =
            shares.zip([], [other, residual], |[], [swept, s]| [(s - swept) * s, (s - swept) * (s - swept)]);
        let omega = Some(along / square).filter(|omega| omega.is_finite()).unwrap_or(0.0);
        let [next_rho, size] =
            shares.zip([correction, residual], [direction, other, shadow], |[d, r], [p, swept, shadow]| {
                *d += alpha * p + omega * *r;
                *r -= omega * (*r - swept);
                [*r * shadow, r.abs()]
            });
        let beta = next_rho / rho * (alpha / omega);
        // The residual rises and falls, so a run that is out of steps waits for a low point.
        least = least.min(size);
        if size <= goal || size > 1e8 * least || !beta.is_finite() || (step >= length && size <= 2.0 * least) {
            break;
        }
        shares.zip([direction], [residual, image], |[p], [r, v]| {
            *p = r + beta * (*p - omega * v);
            []
        });
        rho = next_rho;
    }
    Ok(())
}
