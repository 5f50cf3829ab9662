//! Reads sequences from text, FASTA and tables, a bounded piece at a time.

mod alphabet;
mod batch;
mod components;
mod groups;
mod input;
mod layout;
mod letters;
mod lines;
mod number_lines;
mod numbers;
mod origin;
mod plain;
mod reader;
mod rows;
mod share;
mod table;
mod words;

pub use alphabet::Alphabet;
pub use batch::{Batch, Batches};
pub use components::{Kind, kinds, usual_columns};
pub use origin::{Origin, refusal};
pub use share::open_share;

use crate::arguments::{DataFile, Format};
use crate::failure::{Failure, Result};
use components::Components;
use kronmark_compiler::HmmModel;
use kronmark_runtime::{Label, Observation};
use number_lines::NumberLines;
use numbers::Numerals;
use origin::StepLines;
use reader::Reader;
use table::Table;

/// A file that is being divided into sequences. It holds at least one.
pub trait Source<S>: Send {
    fn path(&self) -> &str;

    /// Begins the next sequence, once the last has been ended.
    fn next_sequence(&mut self) -> Result<Option<Origin>>;

    /// Appends some more of the current sequence, and says whether it may go on.
    fn read(&mut self, into: &mut Vec<Option<S>>) -> Result<bool>;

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

/// What the command holds one observation in: a signal's index, a number, or a vector with gaps.
pub trait Signal: Observation + Clone + Send + 'static {
    fn open(file: &DataFile, model: &HmmModel) -> Result<Box<dyn Source<Self>>>;

    /// The index, where it is a signal.
    fn index(&self) -> Option<u32> {
        None
    }

    /// The components, where they are numbers.
    fn numbers(&self) -> impl Iterator<Item = Option<f64>> {
        std::iter::empty()
    }
}

fn is_table(file: &DataFile) -> bool {
    let is_named_so = ["csv", "tsv"].contains(&&*file.extension());
    file.format.map_or(is_named_so || !file.column.is_empty() || file.group.is_some(), |format| format == Format::Table)
}

fn open_signals<S: Label>(file: &DataFile, model: &HmmModel) -> Result<Box<dyn Source<S>>> {
    if is_table(file) {
        return Ok(Box::new(Table::open(file, model, Alphabet::<S>::new(model, &file.missing)?)?));
    }
    Ok(Box::new(Reader::open(file, model)?))
}

macro_rules! indices {
    ($($index:ty),*) => {$(
        impl Signal for $index {
            fn open(file: &DataFile, model: &HmmModel) -> Result<Box<dyn Source<Self>>> {
                open_signals(file, model)
            }

            fn index(&self) -> Option<u32> {
                Some(self.number() as u32)
            }
        }
    )*};
}
indices!(u8, u32);

impl Signal for f64 {
    fn open(file: &DataFile, model: &HmmModel) -> Result<Box<dyn Source<Self>>> {
        let numerals = Numerals::new(file, model.definition.is_count());
        if is_table(file) {
            return Ok(Box::new(Table::open(file, model, numerals)?));
        }
        Ok(Box::new(NumberLines::open(file, numerals)?))
    }

    fn numbers(&self) -> impl Iterator<Item = Option<f64>> {
        std::iter::once(Some(*self))
    }
}

impl Signal for Vec<Option<f64>> {
    fn open(file: &DataFile, model: &HmmModel) -> Result<Box<dyn Source<Self>>> {
        if file.format.is_some_and(|format| format != Format::Table) {
            return Err(Failure::Misuse("this model observes vectors, which are read only from a table".into()));
        }
        Ok(Box::new(Table::open(file, model, Components::new(file, model)?)?))
    }

    fn numbers(&self) -> impl Iterator<Item = Option<f64>> {
        self.iter().copied()
    }
}
