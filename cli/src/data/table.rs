//! CSV and TSV, with one observation a row.

use super::alphabet::excerpt;
use super::groups::Groups;
use super::layout::Layout;
use super::lines::{Lines, PIECE};
use super::origin::StepLines;
use super::plain::{Blocks, Row};
use super::rows::Rows;
use super::signal::{Assemble, append_gaps};
use super::{Origin, Source, usual_columns};
use crate::arguments::DataFile;
use crate::failure::{Failure, Result};
use crate::memory;
use crate::output::diagnose;
use kronmark_compiler::HmmModel;
use std::path::{Path, PathBuf};

/// About the most bytes that are held of groups before it is worth reading a file twice.
const HELD: usize = 1 << 27;

/// About what a group takes before it has any steps.
const GROUP_BYTES: usize = 400;

/// Turns the text of a cell into a value.
pub trait Cells: Send + Sync {
    type Value: Send;

    /// Whether this is data, and not the name of a column.
    fn is_value(&self, text: &str) -> bool;

    /// Whether any text at all is read as some value.
    fn takes_anything(&self) -> bool {
        false
    }

    /// Sees each cell near the top of the table, before any is read.
    fn survey(&mut self, _place: usize, _text: &[u8], _delimiter: u8) {}

    /// `place` is that of the value in its observation. `None` is a missing value.
    fn read(&self, place: usize, text: &[u8]) -> Result<Option<Self::Value>, String>;
}

pub struct Table<C, S> {
    rows: Rows,
    layout: Layout,
    cells: C,
    groups: Groups<S>,
    blocks: Blocks<S>,
    /// The file, if it can be read again and has not been.
    again: Option<PathBuf>,
    /// How many bytes may be held before that.
    room: usize,
    /// How many steps are held for later groups, and the size of one.
    held: usize,
    step_bytes: usize,
    /// For each observed column, whether it has had a value.
    seen: Vec<bool>,
    /// Whether the first column is neither observed nor the group.
    has_labels: bool,
}

impl<C: Cells, S: Assemble<C::Value>> Table<C, S> {
    pub fn open(file: &DataFile, model: &HmmModel, mut cells: C) -> Result<Self> {
        let mut lines = Lines::open(&file.data)?;
        let (width, usual) = (model.definition.dimension().max(1), usual_columns(model));
        let layout = Layout::find(&mut lines, file, (width, &usual), &|text| cells.is_value(text))?;
        if cells.takes_anything() && layout.skipped > 0 && !layout.is_named {
            let (path, name) = (&lines.path, excerpt(&layout.names[0]));
            return Err(Failure::Refused(format!(
                "{path}: {name} could be a header or an unknown signal\nhelp: name the header with `--column`"
            )));
        }
        let mut head = layout.rows(lines.head()?)?;
        while head.advance().unwrap_or(false) {
            let columns = layout.columns.iter().enumerate().filter(|(_, column)| **column < head.width());
            columns.for_each(|(place, &column)| cells.survey(place, head.cell(column), layout.delimiter));
        }
        let mut table = Table {
            rows: layout.rows(lines)?,
            cells,
            groups: Groups::new(),
            blocks: Blocks::new(),
            again: file.can_be_read_again().then(|| file.data.clone()),
            room: HELD,
            held: 0,
            step_bytes: size_of::<S>().max(if width > 1 { 8 * width } else { 0 }),
            seen: vec![false; width],
            has_labels: !layout.columns.contains(&0) && layout.group != Some(0),
            layout,
        };
        let may_be_title = table.layout.skipped > 0 && width == 1 && !table.layout.is_named;
        let hint = |failure| match failure {
            Failure::Refused(message) if may_be_title => {
                Failure::Refused(message + "\nhelp: if the header is under a title, name it with `--column`")
            }
            failure => failure,
        };
        match table.take_row(None).map_err(hint)? {
            true => Ok(table),
            false => Err(Failure::Refused(format!("{} has no rows of data", table.path()))),
        }
    }

    /// Moves to the next row that holds something, and gives the number of missing steps just before it.
    #[inline]
    fn next_row(&mut self) -> Result<Option<usize>> {
        let (mut gaps, mut blank) = (0, None);
        let width = self.layout.names.len();
        while self.rows.advance()? {
            let (line, cells, filled) = (self.rows.line, self.rows.width(), self.rows.filled_width());
            if filled == 0 {
                // Where there are other columns, a missing step would still have something in those.
                gaps += usize::from(self.layout.columns.len() == width && cells >= width);
                // In a lone column, only `""` is surely a cell.
                blank = blank.or((width == 1 && cells == 1 && !self.rows.is_quoted).then_some(line));
                continue;
            } else if let Some(blank) = blank {
                let problem = "an empty line could be a gap or just spacing\n\
                    help: write `?` for a missing observation, or remove the line";
                return Err(fault(&self.rows, &self.layout, (blank, 0), problem));
            } else if filled > width || cells < width {
                let problem = format!("this row has {cells} cell(s), but the header has {width}");
                return Err(Failure::Refused(format!("{}:{line}: {problem}", self.path())));
            } else if self.has_labels && is_total(self.rows.cell(0)) {
                let problem = "this looks like a row of totals, which is no observation\nhelp: remove it";
                return Err(fault(&self.rows, &self.layout, (line, 0), problem));
            }
            return Ok(Some(gaps));
        }
        for (seen, &column) in self.seen.iter_mut().zip(&self.layout.columns) {
            if !std::mem::replace(seen, true) && !self.groups.open.is_empty() {
                let (path, name) = (&self.rows.lines.path, excerpt(&self.layout.names[column]));
                diagnose(&format_args!("warning: {path}: column {name} has no values"));
            }
        }
        Ok(None)
    }

    /// Reads a row, if there is one. Its steps go to `first` if they are the first group's, and are otherwise held.
    #[inline]
    fn take_row(&mut self, first: Option<&mut Vec<S>>) -> Result<bool> {
        let Some(gaps) = self.next_row()? else { return Ok(false) };
        let Table { rows, layout, cells, groups, seen, .. } = self;
        let key = layout.group.map_or(&[][..], |column| rows.cell(column));
        if let Some(column) = layout.group.filter(|_| key.is_empty()) {
            return Err(fault(rows, layout, (rows.line, column), "this row belongs to no group"));
        }
        let observation = S::assemble(layout.columns.iter().zip(seen).enumerate().map(|(place, (&column, seen))| {
            let value =
                cells.read(place, rows.cell(column)).map_err(|why| fault(rows, layout, (rows.line, column), &why))?;
            *seen |= value.is_some();
            Ok::<_, Failure>(value)
        }))?;
        let at = groups.find(key, rows.line - gaps as u64);
        let group = &mut groups.open[at];
        group.origin.steps.note_run(group.steps + gaps, rows.line, 1);
        group.steps += gaps + 1;
        let first = first.filter(|_| at == 0);
        self.held += if first.is_none() { gaps + 1 } else { 0 };
        let into = first.unwrap_or(&mut group.held);
        append_gaps(into, gaps).map_err(|why| fault(rows, layout, (rows.line, 0), &why))?;
        into.push(observation);

        Ok(true)
    }

    /// As `take_row`, for as many ordinary rows as come next.
    fn take_block(&mut self, first: &mut Vec<S>) -> Result<bool> {
        let Table { rows, layout, cells, groups, blocks, held, has_labels, .. } = self;
        let read = |row: &Row| {
            let is_filled = |column: usize| !row.cell(column).is_empty();
            let is_number = row.begins_with_digit();
            let is_ordinary =
                layout.group.map_or_else(|| is_number || (0..layout.names.len()).any(is_filled), is_filled)
                    && (is_number || !(*has_labels && is_total(row.cell(0))));
            let values = layout.columns.iter().enumerate().map(|(place, &column)| cells.read(place, row.cell(column)));
            S::assemble(values).ok().filter(|_| is_ordinary)
        };
        blocks.take(rows, layout, read, |key, line, run| {
            let at = groups.find(key, line);
            let (group, count) = (&mut groups.open[at], run.len());
            group.origin.steps.note_run(group.steps, line, count);
            group.steps += count;
            *held += if at > 0 { count } else { 0 };
            if at > 0 { &mut group.held } else { &mut *first }.extend_from_slice(run);
        })
    }
}

#[inline]
fn is_total(label: &[u8]) -> bool {
    label.first().is_some_and(u8::is_ascii_alphabetic)
        && ["total", "totals", "grand total"].iter().any(|word| label.eq_ignore_ascii_case(word.as_bytes()))
}

#[cold]
fn fault(rows: &Rows, layout: &Layout, (line, column): (u64, usize), problem: &str) -> Failure {
    let name = excerpt(&layout.names[column]);
    Failure::Refused(format!("{}:{line}:{}: in column {name}: {problem}", rows.lines.path, column + 1))
}

impl<C: Cells, S: Assemble<C::Value>> Source<S> for Table<C, S> {
    fn path(&self) -> &str {
        &self.rows.lines.path
    }

    fn next_sequence(&mut self) -> Result<Option<Origin>> {
        if self.groups.open.is_empty() {
            self.take_row(None)?;
        }
        // Without groups, the sequence is the whole file.
        let file = || Some(Path::new(self.path()).file_name()?.to_string_lossy().into());
        Ok(self.groups.open.front().map(|group| Origin::at(group.origin.line, group.origin.name.clone().or_else(file))))
    }

    fn read(&mut self, into: &mut Vec<S>) -> Result<bool> {
        let bytes = self.held * self.step_bytes + self.groups.open.len() * GROUP_BYTES;
        // Vectors that grow by doubling may take twice their size.
        let held = format_args!("{}:{}: the groups that wait for their turn", self.rows.lines.path, self.rows.line);
        memory::check(2 * bytes as u64, held)?;
        if let Some(column) = self.layout.group.filter(|_| bytes >= self.room)
            && let Some(path) = self.again.take()
        {
            self.groups.look_ahead(self.layout.rows(Lines::open(&path)?)?, &self.layout, column)?;
        }
        let group = &mut self.groups.open[0];
        self.held -= group.held.len();
        into.append(&mut group.held);
        let last_line = group.last_line;
        if self.rows.line < last_line && self.seen.iter().all(|&seen| seen) && self.take_block(into)? {
            return Ok(true);
        }
        for _ in 0..PIECE / 16 {
            if self.rows.line >= last_line || !self.take_row(Some(into))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn end_sequence(&mut self) -> StepLines {
        self.groups.close_first().unwrap_or_default().steps
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::numbers::Numerals;
    use crate::data::{Batch, Numbers, Signal};

    #[test]
    fn groups_are_let_go_where_they_end() {
        let folder = tempfile::tempdir().unwrap();
        let file = DataFile { data: folder.path().join("a.csv"), group: Some("g".into()), ..DataFile::default() };
        std::fs::write(&file.data, "g,x\na,1\nb,2\na,3\nc,4\nb,5\nd,6\nd,7\n").unwrap();
        let mut table = Table::open(&file, &HmmModel::default(), Numerals::new(&file, false)).unwrap();
        let values = |steps: &[Numbers<[f64; 1]>]| Vec::from_iter(steps.iter().map(|step| step.numbers()[0]));
        let mut first = Vec::new();
        table.room = 0;
        assert!(table.next_sequence().unwrap().is_some());
        while table.read(&mut first).unwrap() {}
        assert_eq!(values(&first), [1.0, 3.0]);
        assert!(table.groups.open.iter().map(|group| group.last_line).eq([4, 6, 5, 8]));
        table.end_sequence();
        let rest = Batch::of_all(&mut table).unwrap();
        assert!(rest.sequences().into_iter().map(values).eq([&[2.0, 5.0][..], &[4.0], &[6.0, 7.0]]));
    }
}
