//! The command line.

use crate::commands::{Convert, Properties};
use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, ValueEnum};
use kronmark_runtime::train::Method;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

/// Checks, solves and trains Markov models, and scores, decodes and samples sequences with them.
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
    /// Report a model's errors and warnings, its size, and its classes and deadlocks
    Check(ModelFile),
    /// Print the log-likelihood of each sequence
    Score(Score),
    /// Print the most probable path of states for each sequence
    Decode(Decode),
    /// Draw sequences from a model, in the form that `score` and `decode` read
    Sample(Sample),
    /// Fit an HMM to data, starting from its own numbers, and write the result
    Train(Train),
    /// Print the measures of a chain or a network, in the long run or at a time
    Solve(Solve),
    /// Estimate the measures of a chain or a network by simulation
    Simulate(Simulate),
    /// Write a model in another format
    Convert(Convert),
    /// Print the Rust that a model compiles to
    Expand(ModelFile),
}

#[derive(Args)]
pub struct ModelFile {
    /// A .km file, or an HMM that `train` wrote as JSON
    #[arg(value_name = "MODEL")]
    pub path: PathBuf,
    /// Give a const or a param a new value; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
}

#[derive(Args)]
pub struct DataFile {
    /// Text with one sequence a line, FASTA, or CSV or TSV with one observation a row; `-` is standard input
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

#[derive(Args)]
pub struct Train {
    #[command(flatten)]
    pub model: ModelFile,
    #[command(flatten)]
    pub data: DataFile,
    /// Where the fitted model goes: a .km or a .json file
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// How to fit
    #[arg(long, value_name = "M", default_value = "baum-welch", value_parser = PossibleValuesParser::new(Method::NAMES))]
    pub method: String,
    /// The most updates [default: 500]
    #[arg(long, value_name = "K")]
    pub iterations: Option<usize>,
    /// Stop once an update changes the objective by less than this share of it; 0 runs every update [default: 1e-8]
    #[arg(long, value_name = "X", value_parser = not_negative, allow_negative_numbers = true)]
    pub tolerance: Option<f64>,
    /// Add this to every count that is not a structural zero
    #[arg(long, value_name = "C", value_parser = not_negative, allow_negative_numbers = true)]
    pub pseudocount: Option<f64>,
    /// Also fit from this many random starting values, and keep the best
    #[arg(long, value_name = "K")]
    pub restarts: Option<usize>,
    /// The same seed gives the same model
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
}

#[derive(Args)]
pub struct Solve {
    #[command(flatten)]
    pub model: ModelFile,
    /// Solve for this time, or this step of a discrete chain, and not for the long run
    #[arg(long, value_name = "T")]
    pub at: Option<f64>,
    /// Integrate the measures from time 0 to that of `--at`
    #[arg(long, requires = "at", conflicts_with = "distribution")]
    pub accumulated: bool,
    /// Print the mean time until a condition or a measure holds, and the probability that it comes to
    #[arg(long, value_name = "EXPR")]
    pub until: Option<String>,
    /// Also print the probability of every reachable state
    #[arg(long)]
    pub distribution: bool,
    /// The method for long-run results and mean times
    #[arg(long, value_name = "M", default_value = "auto")]
    pub method: SolveMethod,
    /// The factor of `--method sor`, between 0 and 2
    #[arg(long, value_name = "W", default_value_t = 1.1)]
    pub relaxation: f64,
    /// The most that the errors of all the probabilities may add up to [default: 1e-9]
    #[arg(long, value_name = "X")]
    pub tolerance: Option<f64>,
    #[command(flatten)]
    pub properties: Properties,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum SolveMethod {
    Auto,
    Gth,
    Power,
    Jacobi,
    GaussSeidel,
    Sor,
    Bicgstab,
}

#[derive(Args)]
pub struct Simulate {
    #[command(flatten)]
    pub model: ModelFile,
    /// The length of each run
    #[arg(long, value_name = "T", default_value_t = 1000.0)]
    pub time: f64,
    /// The time at the start of a run that is left out of the averages [default: a tenth of the run]
    #[arg(long, value_name = "T")]
    pub warm_up: Option<f64>,
    /// The number of independent runs
    #[arg(long, value_name = "K", default_value_t = 32)]
    pub runs: usize,
    /// The probability that an interval holds the true average
    #[arg(long, value_name = "P", default_value_t = 0.95)]
    pub confidence: f64,
    /// The same seed gives the same estimates
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
}

fn not_negative(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.0..f64::INFINITY).contains(value)).ok_or("expected a number from 0 up")
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE, such as N=8")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl Command {
    pub fn model(&self) -> &ModelFile {
        match self {
            Command::Check(model)
            | Command::Expand(model)
            | Command::Score(Score { model, .. })
            | Command::Decode(Decode { model, .. })
            | Command::Train(Train { model, .. })
            | Command::Solve(Solve { model, .. })
            | Command::Simulate(Simulate { model, .. })
            | Command::Convert(Convert { model, .. })
            | Command::Sample(Sample { model, .. }) => model,
        }
    }
}
