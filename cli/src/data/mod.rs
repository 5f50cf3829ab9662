//! Reads sequences from text and FASTA, a bounded piece at a time.

mod alphabet;
mod batch;
mod letters;
mod lines;
mod reader;
mod words;

pub use alphabet::Alphabet;
pub use batch::{Batch, Filled};
pub use reader::{Origin, Reader};
