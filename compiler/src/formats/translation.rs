//! A model in another format as `.km` text, so that it passes the same checks, with the way back to the file.

use super::json::Json;
use crate::diagnostics::{Outcome, Place, Report};
use crate::model::Set;
use std::fmt::{Display, Write};

#[derive(Default)]
pub(crate) struct Translation {
    pub text: String,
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

    /// The place in the file that a place in the text came from.
    pub fn source(&self, place: Place) -> Place {
        self.pieces[self.pieces.partition_point(|piece| piece.0 <= place.start) - 1].1
    }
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
