//! Text with one sequence of single numbers a line.

use super::lines::{Lines, PIECE};
use super::marks;
use super::numbers::Numerals;
use super::signal::{Assemble, append_gaps};
use super::table::Cells;
use super::{Origin, Source};
use crate::arguments::DataFile;
use crate::failure::{Failure, Result};

pub struct NumberLines {
    lines: Lines,
    numerals: Numerals,
    is_first: bool,
    /// What divides the current line. A space stands for any run of spaces and tabs.
    separator: u8,
    /// The steps of the current line so far.
    steps: usize,
    /// Empty cells since the last number. Those that end a line are only a spreadsheet's padding.
    gaps: usize,
    /// Of the separators in the current piece.
    places: Vec<u32>,
}

impl NumberLines {
    pub fn open(file: &DataFile, numerals: Numerals) -> Result<NumberLines> {
        let lines = Lines::open(&file.data)?;
        Ok(NumberLines { lines, numerals, is_first: true, separator: b' ', steps: 0, gaps: 0, places: Vec::new() })
    }

    /// A comma separates only where nothing else does, or before a space. Otherwise it is a decimal mark.
    fn separator_of(&self, line: &[u8]) -> u8 {
        let is_spaced = line.iter().any(u8::is_ascii_whitespace) || self.numerals.habits.mark == Some(b',');
        match line {
            _ if line.contains(&b';') => b';',
            _ if !is_spaced || memchr::memmem::find(line, b", ").is_some() => b',',
            _ => b' ',
        }
    }

    /// Appends the numbers in the piece, and gives the number of bytes used.
    fn read_piece<S: Assemble<f64>>(&mut self, into: &mut Vec<S>) -> Result<usize, String> {
        let (piece, separator) = (self.lines.piece(), self.separator);
        let divides = |&byte: &u8| byte == separator || (separator == b' ' && byte == b'\t');
        let end = if self.lines.is_last_piece { Some(piece.len()) } else { piece.iter().rposition(divides) };
        let end = end.ok_or_else(|| format!("a number is longer than {PIECE} bytes"))?;
        let (tab, mut start) = (if separator == b' ' { b'\t' } else { separator }, 0);
        marks::find(&piece[..end], 0, [separator, tab, tab, tab], &mut self.places);
        let ends = self.places.iter().map(|&place| place as usize).chain([end]);
        let cells = ends.map(move |end| piece[std::mem::replace(&mut start, end + 1)..end].trim_ascii());
        if self.numerals.habits.mark.is_none() && memchr::memchr2(b'.', b',', piece).is_some() {
            cells.clone().for_each(|cell| self.numerals.survey(0, cell, b' '));
        }
        for cell in cells {
            if cell.is_empty() {
                self.gaps += usize::from(separator != b' ');
                continue;
            }
            self.steps += self.gaps + 1;
            let value = append_gaps(into, std::mem::take(&mut self.gaps)).and_then(|()| self.numerals.read(0, cell));
            into.push(S::assemble([value].into_iter()).map_err(|problem| format!("step {}: {problem}", self.steps))?);
        }
        Ok(end + 1)
    }
}

impl<S: Assemble<f64>> Source<S> for NumberLines {
    fn path(&self) -> &str {
        &self.lines.path
    }

    fn next_sequence(&mut self) -> Result<Option<Origin>> {
        while self.lines.next_line()? {
            let line = self.lines.piece().trim_ascii();
            if !self.lines.is_last_piece || !line.iter().all(|byte| b",; \t".contains(byte)) {
                (self.is_first, self.separator, self.steps, self.gaps) = (false, self.separator_of(line), 0, 0);
                return Ok(Some(Origin::at(self.lines.number, None)));
            }
        }
        if self.is_first { Err(Failure::Refused(format!("{} holds no sequence", self.lines.path))) } else { Ok(None) }
    }

    fn read(&mut self, into: &mut Vec<S>) -> Result<bool> {
        let used = self.read_piece(into).map_err(|message| self.lines.fault(message))?;
        if self.lines.is_last_piece { Ok(false) } else { self.lines.next_piece(used).map(|()| true) }
    }
}
