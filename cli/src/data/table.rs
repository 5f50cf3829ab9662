//! CSV and TSV, with one observation a row.

use super::alphabet::{as_text, excerpt};
use super::layout::{Layout, cell, filled_width, records};
use super::lines::{Lines, PIECE};
use super::{Origin, Source};
use crate::arguments::DataFile;
use crate::failure::{Failure, Result};
use crate::output::diagnose;
use csv::ByteRecord;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::io::{self, Cursor, Read};

/// Turns the text of a cell into a value.
pub trait Cells {
    type Value;

    /// Whether this is data, and not the name of a column.
    fn is_value(&self, text: &str) -> bool;

    /// Sees each cell near the top of the table, before any is read.
    fn survey(&mut self, _text: &str, _delimiter: u8) {}

    /// `None` is a missing value.
    fn read(&self, text: &str) -> Result<Option<Self::Value>, String>;
}

/// A file's lines, each ending in LF. The CSV parser would skip an empty one, so that gains a space.
struct Rows {
    lines: Lines,
    line: Cursor<Vec<u8>>,
}

impl Read for Rows {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.line.position() == self.line.get_ref().len() as u64 {
            let line = self.line.get_mut();
            if self.lines.next_whole_line(line).map_err(|failure| io::Error::other(failure.to_string()))? {
                line.extend_from_slice(if line.is_empty() { b" \n" } else { b"\n" });
            }
            self.line.set_position(0);
        }
        self.line.read(buffer)
    }
}

/// Makes an observation of the values in a row.
type Assemble<V, S> = fn(&mut Vec<Option<V>>) -> Option<S>;

pub struct Table<C: Cells, S> {
    path: String,
    input: csv::Reader<io::Chain<Cursor<Vec<u8>>, Rows>>,
    layout: Layout,
    cells: C,
    assemble: Assemble<C::Value, S>,
    record: ByteRecord,
    values: Vec<Option<C::Value>>,
    /// The observed columns that have had no value so far.
    unseen: Vec<usize>,
    /// The sequences not yet handed out, with what has been read of them. Groups may interleave, so all are read first.
    waiting: VecDeque<(Origin, Vec<Option<S>>)>,
    current: Vec<Option<S>>,
    /// For the sequence that begins on each line, the steps that are not on the line after the step before.
    jumps: FxHashMap<u64, Vec<(usize, u64)>>,
    /// The first line, and the number of steps so far, of a table without groups.
    whole: (u64, usize),
}

impl<C: Cells, S> Table<C, S> {
    /// `width` is the number of cells in an observation.
    pub fn open(file: &DataFile, width: usize, mut cells: C, assemble: Assemble<C::Value, S>) -> Result<Self> {
        let lines = Lines::open(&file.data)?;
        let (path, mut rows, mut head) = (lines.path.clone(), Rows { lines, line: Cursor::default() }, Vec::new());
        rows.by_ref().take(4 * PIECE as u64).read_to_end(&mut head).map_err(unreadable)?;
        if head.contains(&0) {
            return Err(Failure::Refused(format!("{path}: {}", as_text(&[0]).err().unwrap_or_default())));
        }
        let layout = Layout::find(&head, file, width, &|text| cells.is_value(text))?;
        for record in records(&head[..], layout.delimiter).into_byte_records().skip(layout.skipped).flatten() {
            let columns = layout.columns.iter().filter(|&&column| column < record.len());
            columns.for_each(|&column| cells.survey(&cell(&record, column), layout.delimiter));
        }
        let mut input = records(Cursor::new(head).chain(rows), layout.delimiter);
        input.byte_records().take(layout.skipped).for_each(drop);
        let (record, values, waiting, current, jumps, whole) = Default::default();
        let unseen = layout.columns.clone();
        let mut table =
            Table { unseen, path, input, layout, cells, assemble, record, values, waiting, current, jumps, whole };
        table.begin()?;
        Ok(table)
    }

    fn begin(&mut self) -> Result<()> {
        let mut groups = FxHashMap::<String, usize>::default();
        while let Some((line, gaps)) = self.next_row()? {
            let Some(column) = self.layout.group else {
                self.whole = (line - gaps as u64, 0);
                self.waiting.push_back((Origin { line: self.whole.0, name: None }, Vec::new()));
                return self.take_row(line, gaps).map(|observations| self.waiting[0].1.extend(observations));
            };
            let name = cell(&self.record, column);
            if name.is_empty() {
                return Err(self.fault(line, column, "this row belongs to no group"));
            }
            let group = groups.get(&*name).copied().unwrap_or_else(|| {
                groups.insert(name.to_string(), self.waiting.len());
                self.waiting.push_back((Origin { line, name: Some(name.to_string()) }, Vec::new()));
                self.waiting.len() - 1
            });
            let observation = self.observation(line)?;
            let (origin, observations) = &mut self.waiting[group];
            note(self.jumps.entry(origin.line).or_default(), observations.len(), line);
            observations.push(observation);
        }
        if self.waiting.is_empty() {
            Err(Failure::Refused(format!("{} has no rows of data", self.path)))
        } else {
            Ok(())
        }
    }

    /// Reads the next row that holds something. It gives its line, and the number of missing steps just before it.
    fn next_row(&mut self) -> Result<Option<(u64, usize)>> {
        let (mut gaps, mut blank) = (0, None);
        let width = self.layout.names.len();
        while self.input.read_byte_record(&mut self.record).map_err(unreadable)? {
            let (line, filled) = (self.record.position().map_or(0, csv::Position::line), filled_width(&self.record));
            if filled == 0 {
                // Where there are other columns, a missing step would still have something in those.
                gaps += usize::from(self.layout.columns.len() == width && self.record.len() >= width);
                // In a lone column, only `""` is surely a cell.
                blank = blank.or((width == 1 && !self.record.as_slice().is_empty()).then_some(line));
                continue;
            } else if let Some(blank) = blank {
                let help = "write `?` for a missing observation, or remove the line";
                return Err(self.fault(
                    blank,
                    0,
                    &format!("an empty line could be a gap or just spacing\nhelp: {help}"),
                ));
            } else if filled > width || self.record.len() < width {
                let (path, cells) = (&self.path, self.record.len());
                return Err(Failure::Refused(format!(
                    "{path}:{line}: this row has {cells} cell(s), but the header has {width}"
                )));
            }
            let label = cell(&self.record, 0);
            if ["total", "totals", "grand total"].iter().any(|word| label.eq_ignore_ascii_case(word))
                && self.is_unread(0)
            {
                return Err(self.fault(
                    line,
                    0,
                    "this looks like a row of totals, which is no observation\nhelp: remove it",
                ));
            }
            return Ok(Some((line, gaps)));
        }
        for column in self.unseen.drain(..).filter(|_| !self.jumps.is_empty()) {
            diagnose(&format_args!(
                "warning: {}: column {} has no values",
                self.path,
                excerpt(&self.layout.names[column])
            ));
        }
        Ok(None)
    }

    fn is_unread(&self, column: usize) -> bool {
        !self.layout.columns.contains(&column) && self.layout.group != Some(column)
    }

    fn observation(&mut self, line: u64) -> Result<Option<S>> {
        self.values.clear();
        for &column in &self.layout.columns {
            let value = as_text(&self.record[column]).and_then(|_| self.cells.read(&cell(&self.record, column)));
            let value = value.map_err(|problem| self.fault(line, column, &problem))?;
            self.unseen.retain(|&unseen| unseen != column || value.is_none());
            self.values.push(value);
        }
        Ok((self.assemble)(&mut self.values))
    }

    /// The steps that the current row adds to a table without groups.
    fn take_row(&mut self, line: u64, gaps: usize) -> Result<impl Iterator<Item = Option<S>> + use<C, S>> {
        let observation = self.observation(line)?;
        note(self.jumps.entry(self.whole.0).or_default(), self.whole.1 + gaps, line);
        self.whole.1 += gaps + 1;
        Ok(std::iter::repeat_with(|| None).take(gaps).chain([observation]))
    }

    fn fault(&self, line: u64, column: usize, problem: &str) -> Failure {
        let name = excerpt(&self.layout.names[column]);
        Failure::Refused(format!("{}:{line}:{}: in column {name}: {problem}", self.path, column + 1))
    }
}

fn note(jumps: &mut Vec<(usize, u64)>, step: usize, line: u64) {
    if jumps.last().is_none_or(|last| last.1 + (step - last.0) as u64 != line) {
        jumps.push((step, line));
    }
}

fn unreadable(error: impl std::fmt::Display) -> Failure {
    Failure::Refused(error.to_string().trim_start_matches("error: ").to_owned())
}

impl<C: Cells, S> Source<S> for Table<C, S> {
    fn path(&self) -> &str {
        &self.path
    }

    fn next_sequence(&mut self) -> Result<Option<Origin>> {
        Ok(self.waiting.pop_front().map(|(origin, observations)| {
            self.current = observations;
            origin
        }))
    }

    fn read(&mut self, into: &mut Vec<Option<S>>) -> Result<bool> {
        into.append(&mut self.current);
        for _ in 0..PIECE {
            let Some((line, gaps)) = self.next_row()? else { return Ok(false) };
            into.extend(self.take_row(line, gaps)?);
        }
        Ok(true)
    }

    fn line_of(&self, origin: &Origin, step: usize) -> u64 {
        let jumps = self.jumps.get(&origin.line).map_or(&[][..], Vec::as_slice);
        let (first_step, line) = jumps.iter().rfind(|jump| jump.0 <= step).copied().unwrap_or((0, origin.line));
        line + (step - first_step) as u64
    }
}
