//! Numbers that stay exact for as long as they can, and cheap in an unoptimized macro.
//!
//! Fractions are not kept in lowest terms: finding common divisors would cost more than all the other arithmetic.

use crate::limits::{EXACT_FRACTION_BITS, NUMBER_BITS};
use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{FromPrimitive, One, Signed, ToPrimitive, Zero};
use std::cmp::Ordering;
use std::fmt;
use std::rc::Rc;

/// Every whole number up to this is an `f64`.
const EXACT_IN_F64: i128 = 1 << 53;

#[derive(Clone, Debug)]
pub(crate) enum Number {
    /// A numerator and a positive denominator.
    Small(i128, i128),
    /// A nonzero literal too long for `Small` to convert exactly: `digits` × 10^`exponent`, and the nearest float.
    Decimal { digits: i128, exponent: i32, nearest: f64 },
    /// A fraction with a positive denominator.
    Big(Rc<BigRational>),
    /// A finite, inexact value.
    Float(f64),
    /// An inexact value too close to 0 for an `f64`. It must not pass for a true 0, which forbids a path.
    Underflow { negative: bool },
}

/// Why an operation has no result.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    DivisionByZero,
    TooLong,
    OutOfRange,
    Undefined(&'static str),
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fault::DivisionByZero => formatter.write_str("division by zero"),
            Fault::TooLong => write!(formatter, "this number passes the limit of {NUMBER_BITS} bits"),
            Fault::OutOfRange => formatter.write_str("this value is outside the range of `f64`"),
            Fault::Undefined(why) => formatter.write_str(why),
        }
    }
}

use Number::{Big, Decimal, Float, Small, Underflow};
type Computed = Result<Number, Fault>;

impl Number {
    pub const ZERO: Number = Small(0, 1);
    pub const ONE: Number = Small(1, 1);

    /// Reads a decimal literal, such as `12`, `0.25` or `1_000e-9`.
    pub fn parse(text: &str) -> Computed {
        const MALFORMED: Fault = Fault::Undefined("write numbers in decimal, without a suffix");
        let bytes = text.as_bytes();
        let (mut digits, mut length, mut exponent, mut in_fraction, mut at) = (0_i128, 0, 0_i64, false, 0);
        while at < bytes.len() {
            match bytes[at] {
                digit @ b'0'..=b'9' => {
                    length += (length > 0 || digit != b'0') as u64;
                    digits = if length <= 38 { digits * 10 + (digit - b'0') as i128 } else { digits };
                    exponent -= in_fraction as i64;
                }
                b'.' => in_fraction = true,
                b'_' => return Number::parse(&text.replace('_', "")),
                b'e' | b'E' => break,
                _ => return Err(MALFORMED),
            }
            at += 1;
        }
        if at < bytes.len() {
            exponent += i64::from(text[at + 1..].replace('_', "").parse::<i32>().map_err(|_| MALFORMED)?);
        }
        if digits == 0 {
            return Ok(Number::ZERO);
        } else if digits <= EXACT_IN_F64 && matches!(exponent, -15..=0) {
            return Ok(Small(digits, 10_i64.pow(-exponent as u32) as i128));
        } else if (length + exponent.unsigned_abs()) * 10 / 3 > NUMBER_BITS {
            return Err(Fault::TooLong);
        }
        match text.parse() {
            Ok(nearest) if length <= 38 => Ok(Decimal { digits, exponent: exponent as i32, nearest }),
            _ => {
                let digits = text[..at].replace('.', "").parse().map_err(|_| MALFORMED)?;
                Ok(Big(Rc::new(scale_by_ten(digits, exponent as i32))))
            }
        }
    }

    /// An inexact result. `sign` is that of the true value, which tells an underflow from a 0.
    fn inexact(value: f64, sign: i8) -> Computed {
        match value {
            0.0 if sign != 0 => Ok(Underflow { negative: sign < 0 }),
            _ if value.is_finite() => Ok(Float(value)),
            _ => Err(Fault::OutOfRange),
        }
    }

    fn from_big(mut top: BigInt, mut bottom: BigInt) -> Computed {
        let size = |top: &BigInt, bottom: &BigInt| top.bits().max(bottom.bits());
        if size(&top, &bottom) > EXACT_FRACTION_BITS && (&top % &bottom).is_zero() {
            (top, bottom) = (top / bottom, BigInt::one());
        }
        if let (Some(top), Some(bottom)) = (top.to_i128(), bottom.to_i128()) {
            return Ok(Small(top, bottom));
        }
        let (bits, whole) = (size(&top, &bottom), bottom.is_one());
        let exact = Big(Rc::new(BigRational::new_raw(top, bottom)));
        if bits > EXACT_FRACTION_BITS && !whole && exact.to_f64().is_normal() {
            return Ok(Float(exact.to_f64()));
        }
        if bits > NUMBER_BITS { Err(Fault::TooLong) } else { Ok(exact) }
    }

    /// The numerator and denominator of an exact number.
    fn big(&self) -> Option<(BigInt, BigInt)> {
        match self {
            Small(top, bottom) => Some(((*top).into(), (*bottom).into())),
            Decimal { digits, exponent, .. } => Some(scale_by_ten((*digits).into(), *exponent).into_raw()),
            Big(ratio) => Some((ratio.numer().clone(), ratio.denom().clone())),
            Float(_) | Underflow { .. } => None,
        }
    }

    /// Both operands as big fractions, if both are exact.
    fn both_big(&self, other: &Number) -> Option<((BigInt, BigInt), (BigInt, BigInt))> {
        if matches!(other, Float(_) | Underflow { .. }) { None } else { Some((self.big()?, other.big()?)) }
    }

    /// Roughly how many small operations one operation on this number costs.
    pub fn cost(&self) -> u64 {
        match self {
            Big(ratio) => 100 + (ratio.numer().bits() + ratio.denom().bits()) / 4,
            Decimal { exponent, .. } => 100 + u64::from(exponent.unsigned_abs()),
            _ => 1,
        }
    }

    pub fn to_f64(&self) -> f64 {
        match *self {
            Small(top @ 0..=EXACT_IN_F64, bottom @ 0..=EXACT_IN_F64) => top as i64 as f64 / bottom as i64 as f64,
            Small(top, bottom) => top as f64 / bottom as f64,
            Decimal { nearest: value, .. } | Float(value) => value,
            Big(ref ratio) => ratio.to_f64().unwrap_or(f64::INFINITY),
            Underflow { .. } => 0.0,
        }
    }

    pub fn sign(&self) -> i8 {
        match *self {
            Small(top, _) | Decimal { digits: top, .. } => (top > 0) as i8 - (top < 0) as i8,
            Big(ref ratio) => ratio.numer().is_positive() as i8 - ratio.numer().is_negative() as i8,
            Float(value) => (value > 0.0) as i8 - (value < 0.0) as i8,
            Underflow { negative } => 1 - 2 * negative as i8,
        }
    }

    /// The value, if it is a whole number that fits.
    pub fn to_integer(&self) -> Option<i64> {
        match *self {
            Small(top, 1) if top as i64 as i128 == top => Some(top as i64),
            Small(top, bottom) => i64::try_from(top / bottom).ok().filter(|_| top % bottom == 0),
            Float(value) => (value.fract() == 0.0 && value.abs() <= EXACT_IN_F64 as f64).then_some(value as i64),
            _ => self.big().filter(|(top, bottom)| (top % bottom).is_zero()).and_then(|(a, b)| (a / b).to_i64()),
        }
    }

    pub fn negate(&self) -> Number {
        match *self {
            Small(i128::MIN, bottom) => Big(Rc::new(BigRational::new_raw(-BigInt::from(i128::MIN), bottom.into()))),
            Small(top, bottom) => Small(-top, bottom),
            Decimal { digits, exponent, nearest } => Decimal { digits: -digits, exponent, nearest: -nearest },
            Big(ref ratio) => Big(Rc::new(-&**ratio)),
            Float(value) => Float(-value),
            Underflow { negative } => Underflow { negative: !negative },
        }
    }

    /// The sum, if both numbers and the result are small.
    pub fn add_small(&self, other: &Number) -> Option<Number> {
        let (&Small(a, b), &Small(c, d)) = (self, other) else { return None };
        if b == d {
            return Some(Small(a.checked_add(c)?, b));
        }
        let common = if b % d == 0 { d } else { b.gcd(&d) };
        let top = a.checked_mul(d / common)?.checked_add(c.checked_mul(b / common)?)?;
        Some(Small(top, b.checked_mul(d / common)?))
    }

    pub fn add(&self, other: &Number) -> Computed {
        if let Some(sum) = self.add_small(other) {
            return Ok(sum);
        }
        match self.both_big(other) {
            Some(((a, b), (c, d))) if (&b % &d).is_zero() => Number::from_big(a + c * (&b / d), b),
            Some(((a, b), (c, d))) => Number::from_big(a * &d + c * &b, b * d),
            None => match (self.to_f64(), other.to_f64()) {
                (0.0, 0.0) if self.sign() * other.sign() < 0 => Err(Fault::OutOfRange),
                (0.0, 0.0) => Number::inexact(0.0, self.sign() + other.sign()),
                (a, b) => Number::inexact(a + b, 0),
            },
        }
    }

    pub fn subtract(&self, other: &Number) -> Computed {
        self.add(&other.negate())
    }

    pub fn multiply(&self, other: &Number) -> Computed {
        if let (&Small(a, b), &Small(c, d)) = (self, other)
            && let (Some(top), Some(bottom)) = (a.checked_mul(c), b.checked_mul(d))
        {
            return Ok(Small(top, bottom));
        }
        match self.both_big(other) {
            Some(((a, b), (c, d))) => Number::from_big(a * c, b * d),
            None => {
                let (a, b) = (self.to_f64(), other.to_f64());
                // A huge factor could bring an underflow back into range, but its digits are gone.
                let revives = |small: f64, sign: i8, factor: f64| small == 0.0 && sign != 0 && factor.abs() > 1e16;
                if revives(a, self.sign(), b) || revives(b, other.sign(), a) {
                    return Err(Fault::OutOfRange);
                }
                Number::inexact(a * b, self.sign() * other.sign())
            }
        }
    }

    pub fn divide(&self, other: &Number) -> Computed {
        match *other {
            _ if other.sign() == 0 => Err(Fault::DivisionByZero),
            Small(top, bottom) if top > 0 && !matches!(self, Float(_)) => self.multiply(&Small(bottom, top)),
            _ => match self.both_big(other) {
                Some(((a, b), (c, d))) => Number::from_big(a * d * c.signum(), b * c.abs()),
                None if self.to_f64() == 0.0 => self.multiply(&Number::inexact(1.0 / other.to_f64(), 0)?),
                None => Number::inexact(self.to_f64() / other.to_f64(), self.sign() * other.sign()),
            },
        }
    }

    /// The remainder, which is never negative.
    pub fn remainder(&self, other: &Number) -> Computed {
        match (self, other) {
            _ if other.sign() == 0 => Err(Fault::DivisionByZero),
            (&Small(a, 1), &Small(b, 1)) if b > 0 => Ok(Small(a.rem_euclid(b), 1)),
            _ => match self.both_big(other) {
                Some(((a, b), (c, d))) => Number::from_big((a * &d).mod_floor(&(c.abs() * &b)), b * d),
                None if self.to_f64().abs() > EXACT_IN_F64 as f64 => {
                    Err(Fault::Undefined("this number is too inexact to have a remainder"))
                }
                None => Number::inexact(self.to_f64().rem_euclid(other.to_f64()), 0),
            },
        }
    }

    pub fn compare(&self, other: &Number) -> Result<Ordering, Fault> {
        match (self, other) {
            (&Small(a, b), &Small(c, d)) if b == d => Ok(a.cmp(&c)),
            _ => Ok(self.subtract(other)?.sign().cmp(&0)),
        }
    }

    pub fn abs(&self) -> Number {
        if self.sign() < 0 { self.negate() } else { self.clone() }
    }

    pub fn floor(&self) -> Computed {
        match *self {
            Small(top, bottom) => Ok(Small(top.div_euclid(bottom), 1)),
            Underflow { negative } => Ok(Small(-i128::from(negative), 1)),
            _ => {
                let exact = self.big().map(|(top, bottom)| top.div_floor(&bottom));
                let whole = exact.or_else(|| BigInt::from_f64(self.to_f64().floor()));
                Number::from_big(whole.ok_or(Fault::OutOfRange)?, BigInt::one())
            }
        }
    }

    pub fn pow(&self, exponent: &Number) -> Computed {
        let whole = exponent.to_integer();
        match (self.sign(), exponent.sign()) {
            (_, 0) => return Ok(Number::ONE),
            (0, 1) => return Ok(Number::ZERO),
            (0, _) => return Err(Fault::DivisionByZero),
            (-1, _) if whole.is_none() => return Err(Fault::Undefined("a negative number has only whole powers")),
            _ => {}
        }
        let sign = if whole.is_some_and(|power| power % 2 != 0) { self.sign() } else { 1 };
        let rounded = || Number::inexact(libm::pow(self.in_range()?, exponent.to_f64()), sign);
        let Some((power, magnitude)) = whole.and_then(|power| Some((power, u32::try_from(power.unsigned_abs()).ok()?)))
        else {
            return rounded();
        };
        let base = if power < 0 { Number::ONE.divide(self)? } else { self.clone() };
        if let Small(top, bottom) = base
            && let (Some(top), Some(bottom)) = (top.checked_pow(magnitude), bottom.checked_pow(magnitude))
        {
            return Ok(Small(top, bottom));
        }
        let (top, bottom) = match (&base, base.big()) {
            (Small(top, bottom), _) => (BigInt::from(top / top.gcd(bottom)), BigInt::from(bottom / top.gcd(bottom))),
            (_, Some((top, bottom))) if (&top % &bottom).is_zero() => (top / bottom, BigInt::one()),
            (_, Some(fraction)) => fraction,
            (_, None) => return rounded(),
        };
        let bits = (top.bits().max(bottom.bits()) - 1) * u64::from(magnitude);
        if bits > EXACT_FRACTION_BITS && !bottom.is_one() && (bits > NUMBER_BITS || matches!(rounded(), Ok(Float(_)))) {
            rounded()
        } else if bits > NUMBER_BITS {
            Err(Fault::TooLong)
        } else {
            Number::from_big(top.pow(magnitude), bottom.pow(magnitude))
        }
    }

    pub fn exp(&self) -> Computed {
        Number::inexact(libm::exp(self.to_f64()), 1)
    }

    pub fn ln(&self) -> Computed {
        if self.sign() <= 0 {
            return Err(Fault::Undefined("`ln` needs a number above 0"));
        }
        Number::inexact(libm::log(self.in_range()?), 0)
    }

    pub fn sqrt(&self) -> Computed {
        if self.sign() < 0 {
            return Err(Fault::Undefined("`sqrt` needs a number that is not negative"));
        }
        Number::inexact(self.in_range()?.sqrt(), 0)
    }

    /// The nearest float, if it neither overflows nor underflows.
    pub fn in_range(&self) -> Result<f64, Fault> {
        let value = self.to_f64();
        if value.is_finite() && (value != 0.0 || self.sign() == 0) { Ok(value) } else { Err(Fault::OutOfRange) }
    }
}

fn scale_by_ten(digits: BigInt, exponent: i32) -> BigRational {
    let scale = BigInt::from(10).pow(exponent.unsigned_abs());
    if exponent < 0 { BigRational::new_raw(digits, scale) } else { BigRational::from_integer(digits * scale) }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.to_integer(), self.in_range()) {
            (Some(whole), _) => write!(formatter, "{whole}"),
            (None, Ok(value)) => write!(formatter, "{value:?}"),
            (None, Err(_)) => formatter.write_str("a number outside the range of `f64`"),
        }
    }
}
