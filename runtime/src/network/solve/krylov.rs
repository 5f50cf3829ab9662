//! Van der Vorst's BiCGStab, for the correction `d` in `(I - G) d = G x - x`, where `G` is a sweep.

use crate::chain::numeric::vectors::{add, dot, total_over, update};
use crate::network::error::Result;
use crate::network::plan::shares::Shares;
use alloc::vec::Vec;

/// The correction, the residual, and four more.
pub const VECTORS: usize = 6;

/// Shrinks the residual until its sum of magnitudes is `goal`, or for about `length` steps, or until a breakdown.
pub fn bicgstab(
    shares: &Shares,
    sweep: &mut dyn FnMut(&mut [f64]) -> Result<()>,
    [correction, residual, shadow, direction, image, other]: &mut [Vec<f64>; VECTORS],
    goal: f64,
    length: usize,
) -> Result<()> {
    let [mut rho] = shares.run([correction, shadow, direction], |share, [correction, shadow, direction]| {
        correction.fill(0.0);
        shadow.copy_from_slice(share.of(residual));
        direction.copy_from_slice(shadow);
        [dot(shadow, shadow)]
    });
    let mut apply = |input: &[f64], output: &mut [f64]| {
        shares.copy(output, input);
        sweep(output)
            .map(|()| shares.change(output, &|share, part| update(part, share.of(input), |new, old| old - new)))
    };
    let mut least = f64::INFINITY;
    for step in 0..2 * length {
        apply(direction, image)?;
        let alpha = rho / shares.dot(image, shadow);
        if !alpha.is_finite() {
            break;
        }
        shares.add(residual, -alpha, image);
        apply(residual, other)?;
        let omega = Some(shares.dot(other, residual) / shares.dot(other, other)).filter(|omega| omega.is_finite());
        let omega = omega.unwrap_or(0.0);
        let [next_rho, size] = shares.run([correction, residual], |share, [correction, residual]| {
            add(correction, alpha, share.of(direction));
            add(correction, omega, residual);
            add(residual, -omega, share.of(other));
            [dot(residual, share.of(shadow)), total_over(residual, residual, |value, _| value.abs())]
        });
        let beta = next_rho / rho * (alpha / omega);
        // The residual rises and falls, so a run that is out of steps waits for a low point.
        least = least.min(size);
        if size <= goal || size > 1e8 * least || !beta.is_finite() || (step >= length && size <= 2.0 * least) {
            break;
        }
        shares.change(direction, &|share, direction| {
            add(direction, -omega, share.of(image));
            update(direction, share.of(residual), |direction, residual| residual + beta * direction);
        });
        rho = next_rho;
    }
    Ok(())
}
