//! `exp` and `ln` without branches or tables, for vectors and for plain floats.
//!
//! Unless they are `FUSED`, they give the same bits on every instruction set.

use super::vector::{Doubles, Vector};
use core::f64::consts::LOG2_E;

/// ln 2 in two parts; a whole number of moderate size times the first is exact.
const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];

/// Adding this to a number of moderate size rounds it to a whole one, which then stands in the low bits.
pub(crate) const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

#[cfg_attr(optimized, inline(always))]
fn times_plus<V: Vector, const FUSED: bool>(value: V, factor: V, term: V) -> V {
    if FUSED { value.times_plus(factor, term) } else { value.times(factor).plus(term) }
}

/// Even and odd terms go apart, which halves the chain of dependent operations.
#[cfg_attr(optimized, inline(always))]
fn polynomial<V: Vector, const N: usize, const FUSED: bool>(coefficients: &[f64; N], x: V) -> V {
    let (square, mut even, mut odd) = (x.times(x), x.constant(coefficients[N - 2]), x.constant(coefficients[N - 1]));
    for pair in (0..N / 2 - 1).rev() {
        even = times_plus::<V, FUSED>(even, square, x.constant(coefficients[2 * pair]));
        odd = times_plus::<V, FUSED>(odd, square, x.constant(coefficients[2 * pair + 1]));
    }
    times_plus::<V, FUSED>(x, odd, even)
}

/// Splits e^x, for x of moderate size, into a factor near 1 and an exponent of 2.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn split_exp<V: Vector, const FUSED: bool>(x: V) -> (V, V) {
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut k) = ([1.0; 14], 1);
        while k < terms.len() {
            terms[k] = terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    let exponent = times_plus::<V, FUSED>(x, x.constant(LOG2_E), x.constant(ROUNDER)).shifted(-ROUNDER);
    let rest = times_plus::<V, FUSED>(exponent, x.constant(-LN_2[0]), x);
    (polynomial::<V, 14, FUSED>(&TAYLOR, times_plus::<V, FUSED>(exponent, x.constant(-LN_2[1]), rest)), exponent)
}

/// e^x for x ≤ 0; 0 where that would be subnormal, and for NaN.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn exp<V: Doubles, const FUSED: bool>(x: V) -> V {
    let (factor, exponent) = split_exp::<V, FUSED>(x);
    x.if_above(
        x.constant(-708.0),
        factor.times(exponent.shifted(ROUNDER + 1023.0).low_bits_as_exponent()),
        x.constant(0.0),
    )
}

/// The logarithm of `x` × 2^`exponent`, for finite `x` ≥ 0.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn ln_scaled<V: Doubles>(x: V, exponent: V) -> V {
    const ODD: [f64; 10] =
        [1. / 3., 1. / 5., 1. / 7., 1. / 9., 1. / 11., 1. / 13., 1. / 15., 1. / 17., 1. / 19., 1. / 21.];
    let least = x.constant(f64::MIN_POSITIVE);
    let (mantissa, own) = least.if_above(x, x.scaled((1u64 << 54) as f64), x).split_near_one();
    let exponent = exponent.plus(least.if_above(x, own.shifted(-54.0), own));
    let ratio = mantissa.shifted(-1.0).over(mantissa.shifted(1.0));
    let square = ratio.times(ratio);
    let series = ratio.plus(ratio.times(square).times(polynomial::<V, 10, false>(&ODD, square)));
    let log = exponent.scaled(LN_2[0]).plus(series.scaled(2.0).plus(exponent.scaled(LN_2[1])));
    x.if_above(x.constant(0.0), log, x.constant(f64::NEG_INFINITY))
}

/// The logarithm of finite `x` ≥ 0.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn ln<V: Doubles>(x: V) -> V {
    ln_scaled(x, x.constant(0.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_libm_from_the_least_subnormal_to_the_greatest_float() {
        let mut x = 5e-324;
        while x < f64::MAX / 2.0 {
            let (ours, theirs) = (ln(x), libm::log(x));
            assert!((ours - theirs).abs() <= 5e-16 * theirs.abs(), "ln {x}: {ours} against {theirs}");
            if (-708.0..=0.0).contains(&theirs) {
                assert!((exp::<f64, false>(theirs) / libm::exp(theirs) - 1.0).abs() <= 5e-16, "exp {theirs}");
            }
            x = (x * 1.003).max(x + 5e-324);
        }
    }

    #[test]
    fn keeps_the_exact_cases() {
        assert_eq!([ln(1.0), ln_scaled(0.25, 2.0), ln(0.0)], [0.0, 0.0, f64::NEG_INFINITY]);
        assert_eq!([0.0, -1e300, f64::NEG_INFINITY].map(exp::<f64, false>), [1.0, 0.0, 0.0]);
    }
}
