//! Numbers as text. Results have millions, and `write!` would take most of the time.

use super::Out;
use serde_json::Value;
use std::io::{self, Write};

/// A count that may pass any integer type.
pub fn count(value: f64) -> Value {
    if value < 9e15 { (value as u64).into() } else { value.into() }
}

/// Eight significant digits at most.
pub fn significant(value: f64) -> String {
    let short = format!("{value:.7e}").parse().unwrap_or(value);
    if short == 0.0 || (1e-4..1e15).contains(&short.abs()) { short.to_string() } else { format!("{short:e}") }
}

#[inline]
fn pad(out: &mut Out, spaces: usize) -> io::Result<()> {
    (0..spaces).try_for_each(|_| out.write_all(b" "))
}

/// Writes a whole number at the right of a column.
#[inline]
pub fn whole(out: &mut Out, number: u64, width: usize) -> io::Result<()> {
    let mut digits = itoa::Buffer::new();
    let digits = digits.format(number).as_bytes();
    pad(out, width.saturating_sub(digits.len()))?;
    out.write_all(digits)
}

/// Writes what `{value:>width$.6}` would.
pub fn six_places(out: &mut Out, value: f64, width: usize) -> io::Result<()> {
    let scaled = value.abs() * 1e6;
    let (millionths, is_negative) = (scaled as u64, value.is_sign_negative());
    let past_half = scaled - millionths as f64 - 0.5;
    // Near a half, the rounding of the product could decide.
    if !(scaled < 1e15 && past_half.abs() > scaled * f64::EPSILON) {
        return write!(out, "{value:>width$.6}");
    }
    let millionths = millionths + u64::from(past_half > 0.0);
    let (mut digits, units) = (itoa::Buffer::new(), millionths / 1_000_000);
    pad(out, width.saturating_sub(usize::from(is_negative) + units.max(1).ilog10() as usize + 8))?;
    out.write_all(&b"-"[..usize::from(is_negative)])?;
    whole(out, units, 0)?;
    let mut fraction = [b'.'; 7];
    fraction[1..].copy_from_slice(&digits.format(1_000_000 + (millionths % 1_000_000) as u32).as_bytes()[1..]);
    out.write_all(&fraction)
}

/// The shortest digits that read back the same, or `null` for the logarithm of 0.
#[inline]
pub fn json_number(out: &mut Out, value: f64) -> io::Result<()> {
    Ok(serde_json::to_writer(out, &value)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::stdout::held;

    #[test]
    fn six_places_are_those_of_the_standard_library() {
        let edges =
            [0.0, -0.0, -1e-9, 0.5e-6, 1.5e-6, 0.9999995, 0.0078125, 999_999_999.999_999_9, 1e300, f64::NEG_INFINITY];
        let spread = (0..20_000).map(|at| f64::from(at).sin() * 10_f64.powi(at % 18 - 7));
        for value in edges.into_iter().chain(spread).chain((0..2000).map(|at| (f64::from(at) + 0.5) / 1e6)) {
            let text = held(0, |out| six_places(out, value, 12)).unwrap();
            assert_eq!(String::from_utf8(text).unwrap(), format!("{value:>12.6}"));
        }
    }
}
