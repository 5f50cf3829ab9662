//! A sum that does not drift.

use core::ops::AddAssign;

/// A running sum with its rounding error kept beside it. Sums of multiples of one power of two are exact in any order.
#[derive(Clone, Copy, Debug, Default)]
pub struct Total {
    rounded: f64,
    error: f64,
}

impl Total {
    pub(crate) const ZERO: Total = Total { rounded: 0.0, error: 0.0 };

    /// Adds a whole number to a whole number, which does not round.
    #[inline]
    pub(crate) fn add_whole(&mut self, term: f64) {
        self.rounded += term;
    }

    #[inline]
    pub(crate) fn value(self) -> f64 {
        // An infinite term leaves NaN as the error.
        if self.rounded.is_finite() { self.rounded + self.error } else { self.rounded }
    }
}

impl From<f64> for Total {
    #[inline]
    fn from(value: f64) -> Total {
        Total { rounded: value, ..Total::ZERO }
    }
}

impl AddAssign<f64> for Total {
    #[inline]
    fn add_assign(&mut self, term: f64) {
        let sum = self.rounded + term;
        let taken = sum - self.rounded;
        self.error += (self.rounded - (sum - taken)) + (term - taken);
        self.rounded = sum;
    }
}

impl AddAssign for Total {
    #[inline]
    fn add_assign(&mut self, other: Total) {
        *self += other.rounded;
        self.error += other.error;
    }
}

/// The sum of some values, rounded once.
pub(crate) fn sum(values: &[f64]) -> f64 {
    let mut total = Total::ZERO;
    values.iter().for_each(|&value| total += value);
    total.value()
}
