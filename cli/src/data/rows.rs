//! Divides lines into cells. Unlike a CSV reader it reports empty lines, which may be missing observations.

use super::lines::Lines;
use crate::failure::{Failure, Result};
use csv_core::{ReadRecordResult, ReaderBuilder};

/// The most bytes in one row.
const LONGEST: usize = 1 << 24;

pub struct Rows {
    pub lines: Lines,
    /// The line on which the current row begins.
    pub line: u64,
    /// Whether the row has quotes, and so has been copied to `unquoted`.
    pub is_quoted: bool,
    delimiter: u8,
    parser: csv_core::Reader,
    unquoted: Vec<u8>,
    /// Where each cell ends.
    ends: Vec<usize>,
}

impl Rows {
    pub fn new(lines: Lines, delimiter: u8) -> Rows {
        let parser = ReaderBuilder::new().delimiter(delimiter).build();
        Rows { lines, line: 0, is_quoted: false, delimiter, parser, unquoted: Vec::new(), ends: Vec::new() }
    }

    /// Moves to the next row, if there is one.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        if !self.next_whole_line()? {
            return Ok(false);
        }
        (self.line, self.is_quoted) = (self.lines.number, false);
        self.ends.clear();
        let text = self.lines.piece();
        for (at, &byte) in text.iter().enumerate() {
            if byte == b'"' {
                return self.unquote().map(|()| true);
            } else if byte == self.delimiter {
                self.ends.push(at);
            }
        }
        self.ends.push(text.len());
        Ok(true)
    }

    #[inline]
    fn next_whole_line(&mut self) -> Result<bool> {
        let found = self.lines.next_line()?;
        while !self.lines.is_last_piece {
            if self.lines.piece().len() > LONGEST {
                return Err(self.lines.fault(format_args!("a row is longer than {LONGEST} bytes")));
            }
            self.lines.next_piece(0)?;
        }
        Ok(found)
    }

    /// A quoted cell may hold delimiters and line breaks.
    fn unquote(&mut self) -> Result<()> {
        self.is_quoted = true;
        let (mut bytes, mut cells) = (0, 0);
        loop {
            let line = self.lines.piece();
            self.unquoted.resize(bytes + line.len() + 2, 0);
            self.ends.resize(cells + line.len() + 2, 0);
            for text in [line, b"\n"].into_iter().filter(|text| !text.is_empty()) {
                let (result, _, more_bytes, more_cells) =
                    self.parser.read_record(text, &mut self.unquoted[bytes..], &mut self.ends[cells..]);
                (bytes, cells) = (bytes + more_bytes, cells + more_cells);
                if result == ReadRecordResult::Record {
                    self.ends.truncate(cells);
                    return Ok(());
                }
            }
            if bytes > LONGEST || !self.next_whole_line()? {
                return Err(Failure::Refused(format!("{}:{}: a quote is never closed", self.lines.path, self.line)));
            }
        }
    }

    /// The number of cells.
    #[inline]
    pub fn width(&self) -> usize {
        self.ends.len()
    }

    /// The number of cells up to the last that holds something.
    #[inline]
    pub fn filled_width(&self) -> usize {
        (0..self.width()).rposition(|column| !self.cell(column).is_empty()).map_or(0, |last| last + 1)
    }

    /// A cell without the spaces around it.
    #[inline]
    pub fn cell(&self, column: usize) -> &[u8] {
        let (text, gap) = if self.is_quoted { (&self.unquoted[..], 0) } else { (self.lines.piece(), 1) };
        trim(&text[column.checked_sub(1).map_or(0, |before| self.ends[before] + gap)..self.ends[column]])
    }
}

#[inline(always)]
pub fn trim(cell: &[u8]) -> &[u8] {
    let is_plain = |byte: &u8| (b'#'..0x80).contains(byte);
    match cell {
        [first, ..] if is_plain(first) && cell.last().is_some_and(is_plain) => cell,
        [b'"', inner @ .., b'"'] if inner.first().is_some_and(is_plain) && inner.last().is_some_and(is_plain) => inner,
        [] => cell,
        _ => trimmed(cell),
    }
}

/// Also drops the quotes around it, where the parser has not.
fn trimmed(cell: &[u8]) -> &[u8] {
    fn bare(cell: &[u8]) -> &[u8] {
        std::str::from_utf8(cell).map_or(cell.trim_ascii(), |text| text.trim().as_bytes())
    }
    if let [b'"', inner @ .., b'"'] = bare(cell) { bare(inner) } else { bare(cell) }
}
