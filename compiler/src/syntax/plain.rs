//! Reads a row of plain numbers in one go. A fitted model has millions, and tokens and trees for them would take most of
//! the time and the memory. Any other row, and any doubtful one, is left to the grammar.

use super::lexer::{quoted_length, word_end};
use super::tree::{Cell, Key, PlainRow};
use crate::diagnostics::Place;

/// Stands in a translated text for the next of the rows that come with it.
pub(crate) const GIVEN_ROW: &str = "{$}";

struct Scanner<'t> {
    text: &'t str,
    bytes: &'t [u8],
    at: usize,
}

/// The row that begins with the bracket at `start`, and where it ends. Spelled keys are not yet numbered.
pub(super) fn row(text: &str, start: usize, most: usize) -> Option<(PlainRow, usize)> {
    let mut scanner = Scanner { text, bytes: text.as_bytes(), at: start + 1 };
    let (is_listed, mut cells) = (scanner.bytes[start] == b'[', Vec::new());
    let closer = if is_listed { b']' } else { b'}' };
    while cells.len() < most {
        let key = if is_listed { None } else { Some(scanner.key()?) };
        let (value, place) = scanner.number()?;
        let (key, key_place) = key.unwrap_or((Key::Index(cells.len() as u32), place));
        cells.push(Cell { key, key_place, value, place });
        let has_comma = scanner.eat(b',');
        if scanner.eat(closer) {
            cells.shrink_to_fit();
            return Some((PlainRow { cells, is_listed }, scanner.at));
        } else if !has_comma {
            break;
        }
    }
    None
}

impl Scanner<'_> {
    fn skip_spaces(&mut self) {
        while self.at < self.bytes.len() && matches!(self.bytes[self.at], b' ' | b'\t'..=b'\r') {
            self.at += 1;
        }
    }

    fn skip_digits(&mut self) -> bool {
        let (mut at, start) = (self.at, self.at);
        while at < self.bytes.len() && self.bytes[at].is_ascii_digit() {
            at += 1;
        }
        self.at = at;
        at > start
    }

    fn take(&mut self, mark: u8) -> bool {
        let is_there = self.at < self.bytes.len() && self.bytes[self.at] == mark;
        self.at += is_there as usize;
        is_there
    }

    fn eat(&mut self, mark: u8) -> bool {
        self.skip_spaces();
        self.take(mark)
    }

    /// A whole number, `_`, quoted text, or a name with any whole indices; and the colon after it.
    fn key(&mut self) -> Option<(Key, Place)> {
        self.skip_spaces();
        let start = self.at;
        let key = match *self.bytes.get(start)? {
            b'0'..=b'9' => {
                self.skip_digits();
                Key::Number(self.text[start..self.at].parse().ok()?)
            }
            b'"' | b'\'' => {
                self.at += quoted_length(&self.bytes[start..])?;
                Key::Spelled(0)
            }
            _ => {
                self.at = Some(word_end(self.text, start)).filter(|&end| end > start)?;
                while self.take(b'[') {
                    self.take(b'-');
                    (self.skip_digits() && self.take(b']')).then_some(())?;
                }
                if &self.bytes[start..self.at] == b"_" { Key::Rest } else { Key::Spelled(0) }
            }
        };
        let place = Place::new(start, self.at);
        self.eat(b':').then_some((key, place))
    }

    /// One that an `f64` holds to its full precision.
    fn number(&mut self) -> Option<(f64, Place)> {
        self.skip_spaces();
        let start = self.at;
        if !self.skip_digits() || (self.take(b'.') && !self.skip_digits()) {
            return None;
        } else if self.take(b'e') || self.take(b'E') {
            _ = self.take(b'-') || self.take(b'+');
            self.skip_digits();
        }
        let digits = &self.text[start..self.at];
        let value: f64 = digits.parse().ok()?;
        (value.is_normal() || matches!(digits, "0" | "0.0")).then_some((value, Place::new(start, self.at)))
    }
}
