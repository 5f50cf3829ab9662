//! The arguments that say how to read a data file.

use super::extension;
use clap::{Args, ValueEnum};
use std::path::{Path, PathBuf};

#[derive(Args, Default)]
pub struct DataFile {
    /// Text with one sequence a line, FASTA, or CSV or TSV with one observation a row, plain or gzipped; `-` is standard input
    pub data: PathBuf,
    /// The column of a table that holds the observations; repeat it for vectors
    #[arg(long, value_name = "NAME", conflicts_with = "split")]
    pub column: Vec<String>,
    /// The column of a table that tells its sequences apart
    #[arg(long, value_name = "NAME", conflicts_with = "split")]
    pub group: Option<String>,
    /// The decimal mark, where the numbers leave a doubt
    #[arg(long)]
    pub decimal: Option<Decimal>,
    /// Another spelling, beside `?`, of a missing observation; may be repeated
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    pub missing: Vec<String>,
    /// The form of the data, where its name and first line leave a doubt
    #[arg(long)]
    pub format: Option<Format>,
    /// How a line of text divides into signals, where the line leaves a doubt
    #[arg(long)]
    pub split: Option<Split>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// One sequence a line
    Text,
    /// One sequence a record
    Fasta,
    /// One observation a row
    Table,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Decimal {
    Point,
    Comma,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Split {
    /// Every character is a signal
    Letters,
    /// At spaces and tabs only
    Spaces,
    /// At commas only
    Commas,
}

impl DataFile {
    /// The extension before any `.gz`.
    pub fn extension(&self) -> String {
        match extension(&self.data) {
            packing if packing == "gz" || packing == "bgz" => extension(&self.data.with_extension("")),
            plain => plain,
        }
    }

    /// A pipe cannot.
    pub fn can_be_read_again(&self) -> bool {
        self.data != Path::new("-") && self.data.is_file()
    }
}
