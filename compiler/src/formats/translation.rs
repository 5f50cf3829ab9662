//! A model in another format as `.km` text, so that it passes the same checks, with the way back to the file.

use super::json::Json;
use crate::diagnostics::{Outcome, Place, Report};
use crate::model::Set;
use crate::syntax::GIVEN_ROW;
use crate::syntax::tree::{Cell, Key, PlainRow};
use std::fmt::{Display, Write};

/// A place from here on is in the file, and not in the text.
const IN_FILE: u32 = 1 << 31;

#[derive(Default)]
pub(crate) struct Translation {
    pub text: String,
    /// Rows of numbers skip the text, which only says where each goes.
    pub rows: Vec<PlainRow>,
    /// Where each piece of the text begins, and what it came from.
    pieces: Vec<(u32, Place)>,
    /// Names for the states of a chain whose text numbers them.
    pub states: Option<Set>,
}

impl Translation {
    pub fn put(&mut self, source: Place, text: impl Display) {
        self.pieces.push((self.text.len() as u32, source));
        let _ = write!(self.text, "{text} ");
    }

    /// Puts a row that is 0 but for these entries, whose places are in the file.
    pub fn put_row(&mut self, source: Place, mut cells: Vec<Cell>) {
        if cells.is_empty() {
            return self.put(source, "{}");
        }
        let moved = |place: Place| Place { start: place.start + IN_FILE, end: place.end + IN_FILE };
        cells.iter_mut().for_each(|cell| (cell.key_place, cell.place) = (moved(cell.key_place), moved(cell.place)));
        self.rows.push(PlainRow { cells, is_listed: false });
        self.put(source, GIVEN_ROW);
    }

    /// The place in the file that a place in the text came from.
    pub fn source(&self, place: Place) -> Place {
        match place.start.checked_sub(IN_FILE) {
            Some(start) => Place { start, end: place.end - IN_FILE },
            None => self.pieces[self.pieces.partition_point(|piece| piece.0 <= place.start) - 1].1,
        }
    }
}

/// An entry that has one place for its member and its value.
pub(super) fn cell(member: usize, value: f64, place: Place) -> Cell {
    Cell { key: Key::Index(member as u32), key_place: place, value, place }
}

/// Translates JSON. The readers of each kind of file add their own methods.
pub(super) struct Reader<'r> {
    pub km: Translation,
    pub report: &'r mut Report,
}

impl Reader<'_> {
    /// Puts a table that has an item for each state.
    pub fn arms(
        &mut self,
        keyword: &str,
        table: &Json,
        states: &Set,
        arm: impl Fn(&mut Self, usize, &Json) -> Outcome<()>,
    ) -> Outcome<()> {
        self.km.put(table.place, format_args!("{keyword} {{"));
        for (state, row) in table.list_of(states.count, self.report)?.iter().enumerate() {
            self.km.put(row.place, format_args!("{} =>", states.source_name(state)));
            arm(self, state, row)?;
            self.km.put(row.place, ",");
        }
        self.km.put(table.place, "}");
        Ok(())
    }
}
