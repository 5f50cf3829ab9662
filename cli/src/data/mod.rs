//! Reads sequences from text, FASTA and tables, a bounded piece at a time.

mod alphabet;
mod batch;
mod components;
mod groups;
mod input;
mod layout;
mod letters;
mod lines;
mod marks;
mod number_lines;
mod numbers;
mod origin;
mod plain;
mod reader;
mod rows;
mod share;
mod signal;
mod table;
mod words;

pub use alphabet::Alphabet;
pub use batch::{Batch, Batches};
pub use components::{Kind, kinds, usual_columns};
pub use origin::{Origin, refusal};
pub use share::open_share;
pub use signal::{Code, Numbers, Signal};

use crate::arguments::{DataFile, Format};
use crate::failure::{Failure, Result};
use components::Components;
use kronmark_compiler::HmmModel;
use kronmark_runtime::Label;
use number_lines::NumberLines;
use numbers::Numerals;
use origin::StepLines;
use reader::Reader;
use signal::Room;
use table::Table;

/// A file that is being divided into sequences. It holds at least one.
pub trait Source<S>: Send {
    fn path(&self) -> &str;

    /// Begins the next sequence, once the last has been ended.
    fn next_sequence(&mut self) -> Result<Option<Origin>>;

    /// Appends some more of the current sequence, and says whether it may go on.
    fn read(&mut self, into: &mut Vec<S>) -> Result<bool>;

    /// Ends the current sequence, once `read` has finished it, and says where its steps were.
    fn end_sequence(&mut self) -> StepLines {
        StepLines::default()
    }

    /// Passes over the current sequence and ends it, and gives some measure of its size.
    fn skip(&mut self) -> Result<u64> {
        let (mut piece, mut steps, mut goes_on) = (Vec::new(), 0, true);
        while goes_on {
            goes_on = self.read(&mut piece)?;
            steps += piece.drain(..).len() as u64;
        }
        self.end_sequence();
        Ok(steps)
    }
}

fn is_table(file: &DataFile) -> bool {
    let is_named_so = ["csv", "tsv"].contains(&&*file.extension());
    file.format.map_or(is_named_so || !file.column.is_empty() || file.group.is_some(), |format| format == Format::Table)
}

/// An observation that files can be read into.
pub trait Readable: Signal {
    fn open(file: &DataFile, model: &HmmModel) -> Result<Box<dyn Source<Self>>>;
}

impl<L: Label> Readable for Code<L> {
    fn open(file: &DataFile, model: &HmmModel) -> Result<Box<dyn Source<Self>>> {
        if is_table(file) {
            return Ok(Box::new(Table::open(file, model, Alphabet::<L>::new(model, &file.missing)?)?));
        }
        Ok(Box::new(Reader::open(file, model)?))
    }
}

impl<R: Room> Readable for Numbers<R> {
    fn open(file: &DataFile, model: &HmmModel) -> Result<Box<dyn Source<Self>>> {
        let numerals = || Numerals::new(file, model.definition.is_count());
        if const { R::MOST == 1 } {
            Ok(if is_table(file) {
                Box::new(Table::open(file, model, numerals())?)
            } else {
                Box::new(NumberLines::open(file, numerals())?)
            })
        } else if file.format.is_some_and(|format| format != Format::Table) {
            Err(Failure::Misuse("this model observes vectors, which are read only from a table".into()))
        } else {
            Ok(Box::new(Table::open(file, model, Components::new(file, model)?)?))
        }
    }
}
