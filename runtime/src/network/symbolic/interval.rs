//! Bounds on a function's values, which settle most checks without visiting a state.

use crate::network::expression::{Binary, Unary};

/// Either finite bounds on values that are all finite, or [`Interval::ANY`], which allows NaN too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub const ANY: Interval = Interval { low: f64::NEG_INFINITY, high: f64::INFINITY };
    pub const TRUTH: Interval = Interval { low: 0.0, high: 1.0 };

    pub fn point(value: f64) -> Interval {
        if value.is_finite() { Interval { low: value, high: value } } else { Interval::ANY }
    }

    pub fn is_finite(self) -> bool {
        self.low.is_finite()
    }

    pub fn excludes_zero(self) -> bool {
        self.low > 0.0 || self.high < 0.0
    }

    pub fn hull(self, other: Interval) -> Interval {
        Interval { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    fn truth(self) -> Interval {
        Interval { low: f64::from(self.excludes_zero()), high: f64::from(self.low != 0.0 || self.high != 0.0) }
    }

    pub fn unary(self, operation: Unary) -> Interval {
        if !self.is_finite() {
            return Interval::ANY;
        }
        let ends = Interval::point(operation.apply(self.low)).hull(Interval::point(operation.apply(self.high)));
        match operation {
            Unary::Abs | Unary::Not if !self.excludes_zero() => ends.hull(Interval::point(operation.apply(0.0))),
            _ => ends,
        }
    }

    pub fn binary(self, operation: Binary, other: Interval) -> Interval {
        if !self.is_finite() || !other.is_finite() {
            return Interval::ANY;
        }
        let corners = |left: Interval, right: Interval| {
            let at = |left, right| Interval::point(operation.apply(left, right));
            let lows = at(left.low, right.low).hull(at(left.low, right.high));
            lows.hull(at(left.high, right.low)).hull(at(left.high, right.high))
        };
        match operation {
            Binary::Divide | Binary::Remainder if !other.excludes_zero() => Interval::ANY,
            Binary::Remainder => Interval { low: 0.0, high: other.high.max(-other.low) },
            Binary::Pow if self.low < 0.0 => Interval::ANY,
            Binary::Equal | Binary::NotEqual if self.low <= other.high && other.low <= self.high => Interval::TRUTH,
            Binary::And | Binary::Or => corners(self.truth(), other.truth()),
            _ => corners(self, other),
        }
    }
}
