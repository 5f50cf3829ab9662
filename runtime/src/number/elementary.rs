//! `exp` and `ln` without branches or tables, for vectors and for plain floats.
//!
//! Unless they are `FUSED`, they give the same bits on every instruction set.

use super::vector::{Doubles, Vector};
use core::f64::consts::LOG2_E;

/// ln 2 in two parts; a whole number of moderate size times the first is exact.
const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];

/// Adding this to a number of moderate size rounds it to a whole one, which then stands in the low bits.
pub(crate) const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// Those two for `f32`.
const SINGLE_LN_2: [f64; 2] = [0.693_359_375, -2.121_944_400_546_905_8e-4];
const SINGLE_ROUNDER: f64 = 1.5 * (1u64 << 23) as f64;

#[inline(always)]
const fn is_single<V: Vector>() -> bool {
    size_of::<V::Float>() == 4
}

#[cfg_attr(optimized, inline(always))]
fn times_plus<V: Vector, const FUSED: bool>(value: V, factor: V, term: V) -> V {
    if FUSED { value.times_plus(factor, term) } else { value.times(factor).plus(term) }
}

/// Even and odd terms go apart, which halves the chain of dependent operations.
#[cfg_attr(optimized, inline(always))]
fn polynomial<V: Vector, const FUSED: bool>(coefficients: &[f64], x: V) -> V {
    let (pairs, square) = (coefficients.as_chunks::<2>().0, x.times(x));
    let (mut even, mut odd) = (x.constant(pairs[pairs.len() - 1][0]), x.constant(pairs[pairs.len() - 1][1]));
    // Written out, so that no constant is converted at run time.
    macro_rules! terms {
        ($($pair:literal)*) => {$(
            if $pair + 1 < pairs.len() {
                even = times_plus::<V, FUSED>(even, square, x.constant(pairs[$pair][0]));
                odd = times_plus::<V, FUSED>(odd, square, x.constant(pairs[$pair][1]));
            }
        )*};
    }
    terms!(5 4 3 2 1 0);
    times_plus::<V, FUSED>(x, odd, even)
}

/// e^x within ln √2 of 0.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn exp_near_zero<V: Vector, const FUSED: bool>(x: V) -> V {
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut k) = ([1.0; 14], 1);
        while k < terms.len() {
            terms[k] = terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    polynomial::<V, FUSED>(&TAYLOR[..if is_single::<V>() { 8 } else { 14 }], x)
}

/// Splits e^x, for x of moderate size, into a factor near 1 and an exponent of 2.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn split_exp<V: Vector, const FUSED: bool>(x: V) -> (V, V) {
    let (rounder, ln_2) = if is_single::<V>() { (SINGLE_ROUNDER, SINGLE_LN_2) } else { (ROUNDER, LN_2) };
    let exponent = times_plus::<V, FUSED>(x, x.constant(LOG2_E), x.constant(rounder)).shifted(-rounder);
    let rest = times_plus::<V, FUSED>(exponent, x.constant(-ln_2[0]), x);
    let rest = times_plus::<V, FUSED>(exponent, x.constant(-ln_2[1]), rest);
    (exp_near_zero::<V, FUSED>(rest), exponent)
}

/// e^x for x ≤ 0; 0 where that would be subnormal, and for NaN.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn exp<V: Vector, const FUSED: bool>(x: V) -> V {
    let (least, biased) = if is_single::<V>() { (-87.0, SINGLE_ROUNDER + 127.0) } else { (-708.0, ROUNDER + 1023.0) };
    let (factor, exponent) = split_exp::<V, FUSED>(x);
    x.if_above(x.constant(least), factor.times(exponent.shifted(biased).low_bits_as_exponent()), x.constant(0.0))
}

/// The logarithm of `x` between 1/√2 and √2; in `f32`, up to 2.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn ln_near_one<V: Vector>(x: V) -> V {
    const ODD: [f64; 10] =
        [1. / 3., 1. / 5., 1. / 7., 1. / 9., 1. / 11., 1. / 13., 1. / 15., 1. / 17., 1. / 19., 1. / 21.];
    let ratio = x.shifted(-1.0).over(x.shifted(1.0));
    let (square, odd) = (ratio.times(ratio), &ODD[..if is_single::<V>() { 6 } else { 10 }]);
    ratio.plus(ratio.times(square).times(polynomial::<V, false>(odd, square))).scaled(2.0)
}

/// The logarithm of `x` × 2^`exponent`, for finite `x` ≥ 0.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn ln_scaled<V: Doubles>(x: V, exponent: V) -> V {
    let least = x.constant(f64::MIN_POSITIVE);
    let (mantissa, own) = least.if_above(x, x.scaled((1u64 << 54) as f64), x).split_near_one();
    let exponent = exponent.plus(least.if_above(x, own.shifted(-54.0), own));
    let log = exponent.scaled(LN_2[0]).plus(ln_near_one(mantissa).plus(exponent.scaled(LN_2[1])));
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
    fn singles_are_right_to_their_last_digits() {
        for log in (0..8690).map(|step| step as f32 / -100.0) {
            assert!((f64::from(exp::<f32, false>(log)) / libm::exp(log.into()) - 1.0).abs() < 3e-7, "exp {log}");
        }
        for x in (0..=1000).map(|step| 1.0 + step as f32 / 1000.0) {
            assert!((f64::from(ln_near_one(x)) - libm::log(x.into())).abs() < 2e-7, "ln {x}");
        }
    }

    #[test]
    fn keeps_the_exact_cases() {
        assert_eq!([ln(1.0), ln_scaled(0.25, 2.0), ln(0.0)], [0.0, 0.0, f64::NEG_INFINITY]);
        assert_eq!([0.0, -1e300, f64::NEG_INFINITY].map(exp::<f64, false>), [1.0, 0.0, 0.0]);
    }
}
