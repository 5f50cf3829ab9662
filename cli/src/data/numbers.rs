//! Numbers as tables and text spell them.

use super::alphabet::{as_text, excerpt, is_not_available};
use super::table::Cells;
use crate::arguments::{DataFile, Decimal};

pub struct Numerals {
    missing: Vec<String>,
    /// The tokens for a gap that are numbers, since `-999` may be saved as `-999.0`.
    missing_numbers: Vec<f64>,
    are_counts: bool,
    pub habits: Habits,
}

/// How a file writes its numbers.
#[derive(Clone, Copy, PartialEq)]
pub struct Habits {
    /// The decimal mark, once the user or the data has settled it.
    pub mark: Option<u8>,
    /// Semicolons are the delimiter where a point groups thousands.
    doubts_points: bool,
}

/// Whether a number such as `1,250` could be a whole one with its thousands set apart.
fn may_be_grouped(text: &[u8]) -> bool {
    let digits = &text[text.iter().take_while(|byte| !byte.is_ascii_digit() && !is_mark(byte)).count()..];
    let Some((whole, rest)) = digits.iter().position(is_mark).map(|at| (&digits[..at], &digits[at + 1..])) else {
        return false;
    };
    matches!(whole, [b'1'..=b'9', ..]) && whole.len() <= 3 && rest.len() == 3 && rest.iter().all(u8::is_ascii_digit)
}

fn is_mark(byte: &u8) -> bool {
    matches!(byte, b'.' | b',')
}

/// A finite number, with either decimal mark and either minus sign.
fn parse(text: &[u8]) -> Option<f64> {
    let (sign, text) = text.strip_prefix("−".as_bytes()).map_or((1.0, text), |rest| (-1.0, rest));
    let number = match text.iter().position(|&byte| byte == b',') {
        None => fast_float2::parse::<f64, _>(text),
        Some(comma) => {
            let mut room = [0; 64];
            let pointed = room.get_mut(..text.len())?;
            pointed.copy_from_slice(text);
            pointed[comma] = b'.';
            fast_float2::parse(pointed)
        }
    };
    number.ok().filter(|number| number.is_finite()).map(|number| sign * number)
}

impl Numerals {
    pub fn new(file: &DataFile, are_counts: bool) -> Numerals {
        Numerals {
            missing: file.missing.clone(),
            missing_numbers: file.missing.iter().filter_map(|token| parse(token.as_bytes())).collect(),
            are_counts,
            habits: Habits {
                mark: file.decimal.map(|decimal| if decimal == Decimal::Comma { b',' } else { b'.' }),
                doubts_points: false,
            },
        }
    }

    fn is_gap(&self, text: &[u8]) -> bool {
        matches!(text, b"" | b"?") || is_not_available(text) || self.missing.iter().any(|it| it.as_bytes() == text)
    }

    fn is_allowed(&self, number: f64) -> bool {
        !self.are_counts || (number >= 0.0 && number == number as u64 as f64)
    }

    fn read_carefully(&self, text: &[u8]) -> Result<Option<f64>, String> {
        let refuse = |problem: &str, help: &str| Err(format!("{} {problem}\nhelp: {help}", excerpt(as_text(text)?)));
        let number = parse(text);
        if self.is_gap(text) || number.is_some_and(|number| self.missing_numbers.contains(&number)) {
            return Ok(None);
        }
        let Some(number) = number else {
            let help =
                "write plain numbers, without units or thousands separators; `--missing` names a token for a gap";
            return refuse("is not a finite number", help);
        };
        match (text.iter().copied().find(is_mark), self.habits.mark) {
            (Some(found), Some(mark)) if found != mark => refuse(
                &format!("has a `{}`, but the decimal mark here is `{}`", char::from(found), char::from(mark)),
                "remove any thousands separators",
            ),
            (Some(found), None) if (found == b',' || self.habits.doubts_points) && may_be_grouped(text) => refuse(
                "could have decimals or thousands",
                "pass `--decimal comma` or `--decimal point`, and remove any thousands separators",
            ),
            _ if !self.is_allowed(number) => refuse("is not a count", "this model observes whole numbers from 0 up"),
            _ => Ok(Some(number)),
        }
    }
}

impl Cells for Numerals {
    type Value = f64;

    fn is_value(&self, text: &str) -> bool {
        parse(text.as_bytes()).is_some() || self.is_gap(text.as_bytes())
    }

    fn survey(&mut self, _: usize, text: &[u8], delimiter: u8) {
        self.habits.doubts_points = delimiter == b';';
        let plain_mark =
            || text.iter().copied().find(is_mark).filter(|_| !may_be_grouped(text) && parse(text).is_some());
        self.habits.mark = self.habits.mark.or_else(plain_mark);
    }

    #[inline(always)]
    fn read(&self, _: usize, text: &[u8]) -> Result<Option<f64>, String> {
        // Signs come at random, so the parser's branch on them would cost as much as the digits do.
        let is_negative = text.first() == Some(&b'-');
        let digits = &text[usize::from(is_negative)..];
        if self.habits.mark.map_or(!self.habits.doubts_points, |mark| mark == b'.')
            && self.missing_numbers.is_empty()
            && digits.first().is_some_and(u8::is_ascii_digit)
            && let Ok(size @ ..f64::INFINITY) = fast_float2::parse::<f64, _>(digits)
        {
            let number = f64::from_bits(size.to_bits() | u64::from(is_negative) << 63);
            if self.is_allowed(number) {
                return Ok(Some(number));
            }
        }
        self.read_carefully(text)
    }
}
