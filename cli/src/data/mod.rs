//! Reads sequences from text, FASTA and tables, a bounded piece at a time.

mod alphabet;
mod batch;
mod layout;
mod letters;
mod lines;
mod numbers;
mod reader;
mod table;
mod words;

pub use alphabet::Alphabet;
pub use batch::{Batch, Filled};
pub use reader::Origin;

use crate::arguments::{DataFile, Format, extension};
use crate::failure::{Failure, Result};
use crate::output::Names;
use kronmark_compiler::HmmModel;
use kronmark_runtime::{Error, Label, Observation};
use numbers::{NumberLines, Numerals};
use reader::Reader;
use table::Table;

/// A file that is being divided into sequences. It holds at least one.
pub trait Source<S> {
    fn path(&self) -> &str;

    /// Begins the next sequence, once `read` has finished the last.
    fn next_sequence(&mut self) -> Result<Option<Origin>>;

    /// Appends some more of the current sequence, and says whether it may go on.
    fn read(&mut self, into: &mut Vec<Option<S>>) -> Result<bool>;

    /// The line that a step is reported at.
    fn line_of(&self, origin: &Origin, _step: usize) -> u64 {
        origin.line
    }

    /// An error of inference on some sequences, at its place in the data. Steps count from 1 there.
    fn refusal(&self, error: Error, origins: &[Origin]) -> Failure {
        let origin = origins.get(error.sequence.unwrap_or(0));
        let line = origin.map(|origin| format!(":{}", self.line_of(origin, error.step.unwrap_or(0))));
        let step = error.step.map(|step| format!("step {}: ", step + 1)).unwrap_or_default();
        Failure::Refused(format!("{}{}: {step}{}", self.path(), line.unwrap_or_default(), error.kind))
    }
}

/// What the command holds one observation in: a signal's index, a number, or a vector with gaps.
pub trait Signal: Observation + Clone + Send + 'static {
    fn open(file: &DataFile, model: &HmmModel) -> Result<Box<dyn Source<Self>>>;

    fn spell(&self, signals: &Names) -> String;
}

fn is_table(file: &DataFile) -> bool {
    let is_named_so = ["csv", "tsv"].contains(&&*extension(&file.data));
    file.format.map_or(is_named_so || !file.column.is_empty() || file.group.is_some(), |format| format == Format::Table)
}

fn open_signals<S: Label>(file: &DataFile, model: &HmmModel) -> Result<Box<dyn Source<S>>> {
    if is_table(file) {
        return Ok(Box::new(Table::open(file, 1, Alphabet::new(model, &file.missing)?, |values| values[0])?));
    }
    Ok(Box::new(Reader::open(file, model)?))
}

macro_rules! indices {
    ($($index:ty),*) => {$(
        impl Signal for $index {
            fn open(file: &DataFile, model: &HmmModel) -> Result<Box<dyn Source<Self>>> {
                open_signals(file, model)
            }

            fn spell(&self, signals: &Names) -> String {
                signals.get(*self).to_owned()
            }
        }
    )*};
}
indices!(u8, u32);

impl Signal for f64 {
    fn open(file: &DataFile, model: &HmmModel) -> Result<Box<dyn Source<Self>>> {
        let numerals = Numerals::new(file, model.definition.distributions[0].is_count());
        if is_table(file) {
            return Ok(Box::new(Table::open(file, 1, numerals, |values| values[0])?));
        }
        Ok(Box::new(NumberLines::open(file, numerals)?))
    }

    fn spell(&self, _: &Names) -> String {
        self.to_string()
    }
}

impl Signal for Vec<Option<f64>> {
    fn open(file: &DataFile, model: &HmmModel) -> Result<Box<dyn Source<Self>>> {
        if file.format.is_some_and(|format| format != Format::Table) {
            return Err(Failure::Misuse("this model observes vectors, which are read only from a table".into()));
        }
        let (width, numerals) = (model.definition.distributions[0].dimension(), Numerals::new(file, false));
        Ok(Box::new(Table::open(file, width, numerals, |values| Some(values.clone()))?))
    }

    fn spell(&self, signals: &Names) -> String {
        self.iter().map(|value| value.map_or("?".into(), |value| value.spell(signals))).collect::<Vec<_>>().join(" ")
    }
}
