//! `exp` and `ln` without branches or tables, so that loops over them become SIMD code.

use core::f64::consts::{LOG2_E, SQRT_2};

/// ln 2 in two parts; a whole number of moderate size times the first is exact.
const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];

/// Adding this to a number of moderate size rounds it to a whole one, which then stands in the low bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// Splits e^x into a factor near 1 and a power of two.
#[inline(always)]
pub(crate) fn split_exp(x: f64) -> (f64, f64) {
    const TERMS: usize = 14;
    const TAYLOR: [f64; TERMS] = {
        let (mut terms, mut k) = ([1.0; TERMS], 1);
        while k < TERMS {
            terms[k] = terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    let exponent = (x * LOG2_E + ROUNDER) - ROUNDER;
    // Beyond 2^53 the remainder is only noise, and must not grow.
    let rest = (x - exponent * LN_2[0]) - exponent * LN_2[1];
    let rest = if rest.abs() < 0.5 { rest } else { 0.0 };
    (polynomial(&TAYLOR, rest), exponent)
}

/// Even and odd terms go apart, which halves the chain of dependent operations.
#[inline(always)]
fn polynomial<const N: usize>(coefficients: &[f64; N], x: f64) -> f64 {
    let (square, mut even, mut odd) = (x * x, coefficients[N - 2], coefficients[N - 1]);
    for pair in (0..N / 2 - 1).rev() {
        even = even * square + coefficients[2 * pair];
        odd = odd * square + coefficients[2 * pair + 1];
    }
    even + x * odd
}

/// e^x for x ≤ 0; 0 where that would be subnormal.
#[inline(always)]
pub(crate) fn exp(x: f64) -> f64 {
    let (factor, exponent) = split_exp(x);
    let power = f64::from_bits((exponent + (ROUNDER + 1023.0)).to_bits() << 52);
    if x > -708.0 { factor * power } else { 0.0 }
}

/// The logarithm of `x` × 2^`exponent`, for finite `x` ≥ 0.
#[inline(always)]
pub(crate) fn ln_scaled(x: f64, exponent: f64) -> f64 {
    const ODD: [f64; 10] =
        [1. / 3., 1. / 5., 1. / 7., 1. / 9., 1. / 11., 1. / 13., 1. / 15., 1. / 17., 1. / 19., 1. / 21.];
    let (normal, lift) = if x < f64::MIN_POSITIVE { (x * (1u64 << 54) as f64, 54.0) } else { (x, 0.0) };
    // Moves the boundary between exponents from 1 to √2, so that the mantissa is near 1.
    let biased = (normal.to_bits().wrapping_add(2f64.to_bits() - SQRT_2.to_bits())) >> 52;
    let mantissa = f64::from_bits(normal.to_bits().wrapping_sub(biased << 52).wrapping_add(1f64.to_bits()));
    let exponent = exponent + (f64::from_bits(ROUNDER.to_bits() | biased) - (ROUNDER + 1023.0) - lift);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let square = ratio * ratio;
    let log = exponent * LN_2[0] + (2.0 * (ratio + ratio * square * polynomial(&ODD, square)) + exponent * LN_2[1]);
    if x > 0.0 { log } else { f64::NEG_INFINITY }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_libm_from_the_least_subnormal_to_the_greatest_float() {
        let mut x = 5e-324;
        while x < f64::MAX / 2.0 {
            let (ours, theirs) = (ln_scaled(x, 0.0), libm::log(x));
            assert!((ours - theirs).abs() <= 5e-16 * theirs.abs(), "ln {x}: {ours} against {theirs}");
            if (-708.0..=0.0).contains(&theirs) {
                assert!((exp(theirs) / libm::exp(theirs) - 1.0).abs() <= 5e-16, "exp {theirs}");
            }
            x = (x * 1.003).max(x + 5e-324);
        }
    }

    #[test]
    fn keeps_the_exact_cases() {
        assert_eq!([ln_scaled(1.0, 0.0), ln_scaled(0.25, 2.0), ln_scaled(0.0, 0.0)], [0.0, 0.0, f64::NEG_INFINITY]);
        assert_eq!([exp(0.0), exp(-1e300), exp(f64::NEG_INFINITY)], [1.0, 0.0, 0.0]);
    }
}
