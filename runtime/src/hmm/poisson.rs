//! The terms of a Poisson probability's logarithm.

use crate::model::tables::LN_SQRT_TAU;
use crate::number::elementary::ln;
use crate::number::vector::Doubles;

/// ln `count`!. Stirling's series is taken at `count` + 16, where it is exact.
#[cfg_attr(optimized, inline(always))]
pub(super) fn log_factorial<V: Doubles>(count: V) -> V {
    let (mut between, far) = (count.constant(1.0), count.shifted(16.0));
    for step in 1..=16 {
        between = between.times(count.shifted(f64::from(step)));
    }
    let log = far.shifted(0.5).times(ln(far)).minus(far).shifted(LN_SQRT_TAU).plus(remainder(far)).minus(ln(between));
    count.if_above(count.constant(1.0), log, count.constant(0.0))
}

/// What Stirling's formula leaves out of ln `count`!, from 16 up.
#[cfg_attr(optimized, inline(always))]
fn remainder<V: Doubles>(count: V) -> V {
    const SERIES: [f64; 5] = [1.0 / 1188.0, -1.0 / 1680.0, 1.0 / 1260.0, -1.0 / 360.0, 1.0 / 12.0];
    let (mut series, inverse) = (count.constant(0.0), count.constant(1.0).over(count));
    for coefficient in SERIES {
        series = series.times(inverse.times(inverse)).shifted(coefficient);
    }
    series.times(inverse)
}

/// The whole logarithm, given the mean and its logarithm. Near a large mean the usual three terms would cancel.
pub(super) fn large_poisson_log(count: f64, [mean, log_mean]: [f64; 2]) -> f64 {
    let ratio = (count - mean) / (count + mean);
    if count < 16.0 || ratio.abs() > 0.125 {
        return count * log_mean - mean - log_factorial(count);
    }
    // ln(count / mean) is 2 atanh(ratio), whose first term nearly cancels `count - mean`.
    let series = (1..=9).rev().fold(0.0, |series, term| (series + 1.0 / f64::from(2 * term + 1)) * ratio * ratio);
    let deviance = ratio * (count - mean + 2.0 * count * series);
    -deviance - 0.5 * ln(count) - LN_SQRT_TAU - remainder(count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn factorials_agree_with_libm() {
        for count in (0..300).chain([1000, 123_456, u32::MAX]).map(f64::from) {
            let (ours, theirs) = (log_factorial(count), libm::lgamma(count + 1.0));
            assert!((ours - theirs).abs() <= 2e-14 + 1e-15 * theirs, "{count}: {ours} against {theirs}");
        }
    }

    #[test]
    fn neighbouring_counts_have_the_exact_ratio_and_all_sum_to_one() {
        for mean in [30.5, 2e3, 1e6, 4e9f64] {
            let (log, reach) = (|count| large_poisson_log(count, [mean, libm::log(mean)]), 9.0 * libm::sqrt(mean));
            let mut sum = crate::number::Total::ZERO;
            for count in ((mean - reach) as u32..(mean + reach) as u32).map(f64::from) {
                assert!(
                    (log(count + 1.0) - log(count) - libm::log(mean / (count + 1.0))).abs() < 1e-12,
                    "{count} at {mean}"
                );
                sum += libm::exp(log(count));
            }
            assert!((sum.value() - 1.0).abs() < 1e-12, "{mean}: {}", sum.value());
        }
    }
}
