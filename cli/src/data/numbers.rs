//! Numbers as tables and text spell them.

use super::alphabet::{as_text, excerpt};
use super::lines::Lines;
use super::table::Cells;
use super::{Origin, Source};
use crate::arguments::{DataFile, Decimal};
use crate::failure::{Failure, Result};

pub struct Numerals {
    missing: Vec<String>,
    are_counts: bool,
    /// The decimal mark, once the user or the data has settled it.
    mark: Option<char>,
    /// Semicolons are the delimiter where a point groups thousands.
    doubts_points: bool,
}

/// Whether a number such as `1,250` could be a whole one with its thousands set apart.
fn may_be_grouped(text: &str, mark: char) -> bool {
    let Some((whole, rest)) = text.trim_start_matches(['+', '-']).split_once(mark) else { return false };
    (1..=3).contains(&whole.len())
        && !whole.starts_with('0')
        && rest.len() == 3
        && rest.bytes().all(|byte| byte.is_ascii_digit())
}

fn mark_in(text: &str) -> Option<char> {
    text.chars().find(|&letter| matches!(letter, '.' | ','))
}

fn parse(text: &str) -> Option<f64> {
    let number = text.parse().or_else(|_| text.replacen(',', ".", 1).replace('−', "-").parse::<f64>());
    number.ok().filter(|number| number.is_finite())
}

impl Numerals {
    pub fn new(file: &DataFile, are_counts: bool) -> Numerals {
        let missing = file.missing.iter().cloned().chain(["", "?", "NA", "N/A"].map(String::from)).collect();
        let mark = file.decimal.map(|decimal| if decimal == Decimal::Comma { ',' } else { '.' });
        Numerals { missing, are_counts, mark, doubts_points: false }
    }
}

impl Cells for Numerals {
    type Value = f64;

    fn is_value(&self, text: &str) -> bool {
        parse(text).is_some() || self.missing.iter().any(|token| token == text)
    }

    fn survey(&mut self, text: &str, delimiter: u8) {
        self.doubts_points = delimiter == b';';
        let plain_mark = || mark_in(text).filter(|&mark| !may_be_grouped(text, mark) && parse(text).is_some());
        self.mark = self.mark.or_else(plain_mark);
    }

    fn read(&self, text: &str) -> Result<Option<f64>, String> {
        if self.missing.iter().any(|token| token == text) {
            return Ok(None);
        }
        let refuse = |problem: &str, help: &str| Err(format!("{} {problem}\nhelp: {help}", excerpt(text)));
        let Some(number) = parse(text) else {
            let help =
                "write plain numbers, without units or thousands separators; `--missing` names a token for a gap";
            return refuse("is not a finite number", help);
        };
        match (mark_in(text), self.mark) {
            (Some(found), Some(mark)) if found != mark => refuse(
                &format!("has a `{found}`, but the decimal mark here is `{mark}`"),
                "remove any thousands separators",
            ),
            (Some(found), None) if (found == ',' || self.doubts_points) && may_be_grouped(text, found) => refuse(
                "could have decimals or thousands",
                "pass `--decimal comma` or `--decimal point`, and remove any thousands separators",
            ),
            _ if self.are_counts && (number < 0.0 || number.fract() != 0.0) => {
                refuse("is not a count", "this model observes whole numbers from 0 up")
            }
            _ => Ok(Some(number)),
        }
    }
}

/// Text with one sequence of single numbers a line.
pub struct NumberLines {
    lines: Lines,
    numerals: Numerals,
    is_first: bool,
    line: Vec<u8>,
}

impl NumberLines {
    pub fn open(file: &DataFile, numerals: Numerals) -> Result<NumberLines> {
        Ok(NumberLines { lines: Lines::open(&file.data)?, numerals, is_first: true, line: Vec::new() })
    }

    fn read_line(&mut self, into: &mut Vec<Option<f64>>) -> Result<(), String> {
        let line = as_text(&self.line)?.trim().trim_end_matches([',', ';']);
        // A comma separates only where nothing else does, or before a space. Otherwise it is a decimal mark.
        let cells: Vec<_> = if line.contains(';') {
            line.split(';').map(str::trim).collect()
        } else if line.contains(", ") || !(line.contains(char::is_whitespace) || self.numerals.mark == Some(',')) {
            line.split(',').map(str::trim).collect()
        } else {
            line.split_whitespace().collect()
        };
        cells.iter().for_each(|cell| self.numerals.survey(cell, b' '));
        for (step, cell) in (1..).zip(cells) {
            into.push(self.numerals.read(cell).map_err(|problem| format!("step {step}: {problem}"))?);
        }
        Ok(())
    }
}

impl Source<f64> for NumberLines {
    fn path(&self) -> &str {
        &self.lines.path
    }

    fn next_sequence(&mut self) -> Result<Option<Origin>> {
        while self.lines.next_whole_line(&mut self.line)? {
            if !self.line.trim_ascii().is_empty() {
                self.is_first = false;
                return Ok(Some(Origin { line: self.lines.number, name: None }));
            }
        }
        if self.is_first { Err(Failure::Refused(format!("{} holds no sequence", self.lines.path))) } else { Ok(None) }
    }

    fn read(&mut self, into: &mut Vec<Option<f64>>) -> Result<bool> {
        self.read_line(into).map(|()| false).map_err(|message| self.lines.fault(message))
    }
}
