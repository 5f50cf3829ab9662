//! Non-negative numbers whose exponent cannot run out.
//!
//! Without a heap the target is small, and may have no doubles of its own, so their operations are not inlined there.

use super::elementary::{ln_scaled, split_exp};
use super::float::Sealed;
use core::ops::{Add, Div, Mul};

/// A [`Wide`] as it lies in a buffer of floats.
pub(crate) type Packed = [f64; 2];

/// `mantissa` × 2^`exponent`, with the mantissa in 1..2 and a whole exponent; or 0, with an exponent of -∞.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) struct Wide {
    pub exponent: f64,
    pub mantissa: f64,
}

/// Below this, a logarithm has no digits left for the mantissa.
const ORDINARY: f64 = -1e15;

/// The exponent of 2 for such a logarithm.
#[cfg_attr(optimized, inline(always))]
fn whole_exponent<V: super::vector::Vector>(log: V) -> V {
    /// A float of this size has no fraction.
    const WHOLE: f64 = (1u64 << 52) as f64;
    log.scaled(core::f64::consts::LOG2_E).shifted(-WHOLE).shifted(WHOLE)
}

impl Wide {
    pub const ZERO: Wide = Wide { mantissa: 0.0, exponent: f64::NEG_INFINITY };
    pub const ONE: Wide = Wide { mantissa: 1.0, exponent: 0.0 };

    /// `value` × 2^`exponent`, for a finite value that is not negative.
    #[cfg_attr(feature = "arrays", inline)]
    #[cfg_attr(not(feature = "arrays"), inline(never))]
    pub fn scaled(value: f64, exponent: f64) -> Wide {
        // Comparing the bits costs a processor without doubles far less.
        let is_subnormal = value.to_bits() < f64::MIN_POSITIVE.to_bits();
        let (normal, lift) = if is_subnormal { (value * (1u64 << 54) as f64, 54) } else { (value, 0) };
        let mantissa = f64::from_bits(normal.to_bits() & ((1 << 52) - 1) | 1f64.to_bits());
        let exponent = exponent + f64::from(normal.exponent() - lift);
        let is_positive = (1..=f64::INFINITY.to_bits()).contains(&value.to_bits());
        if is_positive && exponent > f64::NEG_INFINITY { Wide { mantissa, exponent } } else { Wide::ZERO }
    }

    #[inline]
    pub fn new(value: f64) -> Wide {
        Wide::scaled(value, 0.0)
    }

    /// The number with this logarithm, which is not positive.
    pub fn exp(log: f64) -> Wide {
        let (factor, exponent) = if log > ORDINARY { split_exp::<f64, false>(log) } else { (1.0, whole_exponent(log)) };
        Wide::scaled(factor, exponent)
    }

    /// The same, to the precision of `F`.
    #[cfg(feature = "inference")]
    #[inline]
    fn exp_in<F>(log: f64) -> Wide {
        if size_of::<F>() == 8 {
            return Wide::exp(log);
        }
        let exponent = whole_exponent(log);
        let rest = if log > ORDINARY { (log - exponent * core::f64::consts::LN_2) as f32 } else { 0.0 };
        Wide::scaled(super::elementary::exp_near_zero::<f32, false>(rest).into(), exponent)
    }

    #[inline]
    pub fn ln(self) -> f64 {
        ln_scaled(self.mantissa, self.exponent)
    }

    #[inline]
    pub fn is_zero(self) -> bool {
        self.mantissa.to_bits() == 0
    }

    /// The number over 2^`unit`, which must not overflow; 0 where it would be subnormal.
    #[cfg_attr(feature = "arrays", inline)]
    #[cfg_attr(not(feature = "arrays"), inline(never))]
    pub fn in_units(self, unit: f64) -> f64 {
        let exponent = self.exponent - unit;
        if exponent > -1023.0 { self.mantissa * f64::power_of_two(exponent as i32) } else { 0.0 }
    }

    #[inline]
    pub fn pack(self) -> Packed {
        [self.mantissa, self.exponent]
    }
}

impl From<Packed> for Wide {
    #[inline]
    fn from([mantissa, exponent]: Packed) -> Wide {
        Wide { mantissa, exponent }
    }
}

impl Mul for Wide {
    type Output = Wide;

    #[cfg_attr(feature = "arrays", inline)]
    #[cfg_attr(not(feature = "arrays"), inline(never))]
    fn mul(self, other: Wide) -> Wide {
        Wide::scaled(self.mantissa * other.mantissa, self.exponent + other.exponent)
    }
}

/// 0 over 0 is 0: where probabilities are divided, an impossible state stays impossible.
impl Div for Wide {
    type Output = Wide;

    #[inline]
    fn div(self, other: Wide) -> Wide {
        if other.is_zero() {
            Wide::ZERO
        } else {
            Wide::scaled(self.mantissa / other.mantissa, self.exponent - other.exponent)
        }
    }
}

impl Add for Wide {
    type Output = Wide;

    #[inline]
    fn add(self, other: Wide) -> Wide {
        let unit = self.exponent.max(other.exponent);
        Wide::scaled(self.in_units(unit) + other.in_units(unit), unit)
    }
}

/// The greatest exponent in a vector.
#[inline]
pub(crate) fn greatest_exponent(vector: &[Packed]) -> f64 {
    vector.iter().fold(f64::NEG_INFINITY, |greatest, entry| if entry[1] > greatest { entry[1] } else { greatest })
}

#[cfg_attr(optimized, inline(always))]
pub(crate) fn sum(vector: &[Packed]) -> Wide {
    let unit = greatest_exponent(vector);
    Wide::scaled(vector.iter().map(|&entry| Wide::from(entry).in_units(unit)).sum(), unit)
}

/// Writes the vector over its sum, and returns the sum.
pub(crate) fn normalize(vector: &[Packed], shares: &mut [f64]) -> Wide {
    let total = sum(vector);
    let whole = if total.is_zero() { 1.0 } else { total.mantissa };
    for (share, &entry) in shares.iter_mut().zip(vector) {
        *share = Wide::from(entry).in_units(total.exponent) / whole;
    }
    total
}

/// Multiplies each entry by the matching factor.
#[inline]
pub(crate) fn multiply(vector: &mut [Packed], factors: impl IntoIterator<Item = Wide>) {
    for (entry, factor) in vector.iter_mut().zip(factors) {
        *entry = (Wide::from(*entry) * factor).pack();
    }
}

/// Multiplies each entry by the number with the matching logarithm, which is not positive, to the precision of `F`.
#[cfg(feature = "inference")]
#[cfg_attr(optimized, inline(always))]
pub(crate) fn multiply_by_exp<F>(processor: super::simd::Processor, vector: &mut [Packed], logs: &[f64]) {
    use super::vector::{Doubles, cells, cells_mut};

    struct Multiply<'a>(&'a mut [Packed], &'a [f64]);

    impl super::simd::DoublesTask for Multiply<'_> {
        /// The entries that are done.
        type Output = usize;

        #[cfg_attr(optimized, inline(always))]
        fn run<V: Doubles>(self, token: V::Token) -> usize {
            let (count, zero) = (self.1.len() / V::WIDTH, V::fill(token, 0.0));
            let (never, halves) =
                (zero.constant(f64::NEG_INFINITY), cells_mut::<V>(self.0.as_flattened_mut(), 2 * count));
            for (halves, log) in halves.as_chunks_mut::<2>().0.iter_mut().zip(cells::<V>(self.1, count)) {
                // Zipping as often as this undoes one zip.
                let (mut mantissa, mut exponent) = (V::load(token, &halves[0]), V::load(token, &halves[1]));
                for _ in 0..V::WIDTH.ilog2() {
                    (mantissa, exponent) = mantissa.zip(exponent);
                }
                let (log, ordinary) = (V::load(token, log), zero.constant(ORDINARY));
                let (factor, more) = split_exp::<V, false>(log.greater(ordinary));
                let (factor, more) = (
                    log.if_above(ordinary, factor, zero.constant(1.0)),
                    log.if_above(ordinary, more, whole_exponent(log)),
                );
                let (near_one, own) = mantissa.times(factor).split_near_one();
                let (one, sum) = (zero.constant(1.0), exponent.plus(more).plus(own));
                let (mantissa, exponent) = (
                    one.if_above(near_one, near_one.scaled(2.0), near_one),
                    one.if_above(near_one, sum.shifted(-1.0), sum),
                );
                let (first, second) = exponent.if_above(never, mantissa, zero).zip(exponent);
                (halves[0], halves[1]) = (first.array(), second.array());
            }
            count * V::WIDTH
        }
    }

    let done =
        if cfg!(feature = "arrays") && logs.len() >= 16 { processor.run_doubles(Multiply(vector, logs)) } else { 0 };
    multiply(&mut vector[done..], logs[done..].iter().map(|&log| Wide::exp_in::<F>(log)));
}
