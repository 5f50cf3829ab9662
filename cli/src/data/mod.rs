//! Reads sequences from text, FASTA and tables, a bounded piece at a time.

mod alphabet;
mod batch;
mod groups;
mod layout;
mod letters;
mod lines;
mod number_lines;
mod numbers;
mod origin;
mod reader;
mod rows;
mod table;
mod words;

pub use alphabet::Alphabet;
pub use batch::{Batch, Batches};
pub use origin::{Origin, refusal};

use crate::arguments::{DataFile, Format};
use crate::failure::{Failure, Result};
use crate::output::Names;
use kronmark_compiler::HmmModel;
use kronmark_runtime::{Label, Observation};
use number_lines::NumberLines;
use numbers::Numerals;
use origin::StepLines;
use reader::Reader;
use std::borrow::Cow;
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
}

/// What the command holds one observation in: a signal's index, a number, or a vector with gaps.
pub trait Signal: Observation + Clone + Send + 'static {
    fn open(file: &DataFile, model: &HmmModel) -> Result<Box<dyn Source<Self>>>;

    fn spell<'a>(&self, signals: &'a Names) -> Cow<'a, str>;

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
        return Ok(Box::new(Table::open(file, 1, Alphabet::<S>::new(model, &file.missing)?)?));
    }
    Ok(Box::new(Reader::open(file, model)?))
}

macro_rules! indices {
    ($($index:ty),*) => {$(
        impl Signal for $index {
            fn open(file: &DataFile, model: &HmmModel) -> Result<Box<dyn Source<Self>>> {
                open_signals(file, model)
            }

            fn spell<'a>(&self, signals: &'a Names) -> Cow<'a, str> {
                signals.get(*self).into()
            }
        }
    )*};
}
indices!(u8, u32);

impl Signal for f64 {
    fn open(file: &DataFile, model: &HmmModel) -> Result<Box<dyn Source<Self>>> {
        let numerals = Numerals::new(file, model.definition.distributions[0].is_count());
        if is_table(file) {
            return Ok(Box::new(Table::open(file, 1, numerals)?));
        }
        Ok(Box::new(NumberLines::open(file, numerals)?))
    }

    fn spell<'a>(&self, _: &'a Names) -> Cow<'a, str> {
        self.to_string().into()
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
        let (width, numerals) = (model.definition.distributions[0].dimension(), Numerals::new(file, false));
        Ok(Box::new(Table::open(file, width, numerals)?))
    }

    fn spell<'a>(&self, signals: &'a Names) -> Cow<'a, str> {
        self.iter()
            .map(|value| value.map_or("?".into(), |value| value.spell(signals)))
            .collect::<Vec<_>>()
            .join(" ")
            .into()
    }

    fn numbers(&self) -> impl Iterator<Item = Option<f64>> {
        self.iter().copied()
    }
}
