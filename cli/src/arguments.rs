//! The command line.

use clap::{Args, Parser, Subcommand, ValueEnum};
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Checks Markov models, and scores, decodes and samples sequences with them.
#[derive(Parser)]
#[command(name = "kronmark", version, after_help = "Exit status: 0, 1 for a refused model or data, 2 for misuse.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print JSON in place of tables
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report a model's errors and warnings
    Check(ModelFile),
    /// Print the log-likelihood of each sequence
    Score(Score),
    /// Print the most probable path of states for each sequence
    Decode(Decode),
    /// Draw sequences from a model, in the form that `score` and `decode` read
    Sample(Sample),
    /// Print the Rust that a model compiles to
    Expand(ModelFile),
}

#[derive(Args)]
pub struct ModelFile {
    /// A .km file
    #[arg(value_name = "MODEL")]
    pub path: PathBuf,
    /// Give a const a new value; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
}

#[derive(Args)]
pub struct DataFile {
    /// Text with one sequence a line, or FASTA; `-` is standard input
    pub data: PathBuf,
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

#[derive(Args)]
pub struct Score {
    #[command(flatten)]
    pub model: ModelFile,
    #[command(flatten)]
    pub data: DataFile,
}

#[derive(Args)]
pub struct Decode {
    #[command(flatten)]
    pub model: ModelFile,
    #[command(flatten)]
    pub data: DataFile,
    /// Also print each state's probability at each step, given the whole sequence
    #[arg(long)]
    pub posteriors: bool,
    /// Print the K most probable paths
    #[arg(long, value_name = "K")]
    pub best: Option<NonZeroUsize>,
}

#[derive(Args)]
pub struct Sample {
    #[command(flatten)]
    pub model: ModelFile,
    /// The length of each sequence
    #[arg(long, value_name = "N", default_value = "100")]
    pub steps: NonZeroUsize,
    /// The number of sequences
    #[arg(long, value_name = "K", default_value = "1")]
    pub count: NonZeroUsize,
    /// The same seed gives the same sequences
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
    /// Also write the hidden states to this file, one sequence a line
    #[arg(long, value_name = "FILE")]
    pub states: Option<PathBuf>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE, such as N=8")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

impl Command {
    pub fn model(&self) -> &ModelFile {
        match self {
            Command::Check(model)
            | Command::Expand(model)
            | Command::Score(Score { model, .. })
            | Command::Decode(Decode { model, .. })
            | Command::Sample(Sample { model, .. }) => model,
        }
    }
}
