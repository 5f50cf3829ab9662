//! The arguments of the subcommands for HMMs.

use super::{DataFile, ModelFile, svg_file};
use clap::Args;
use clap::builder::PossibleValuesParser;
use kronmark_runtime::train::Method;
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(Args)]
pub struct Score {
    #[command(flatten)]
    pub model: ModelFile,
    #[command(flatten)]
    pub data: DataFile,
    /// Print CSV, with a row for each sequence
    #[arg(long, conflicts_with = "json")]
    pub csv: bool,
    /// Share the work among the ranks that mpirun or srun starts
    #[arg(long)]
    pub mpi: bool,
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
    /// Also print the posteriors of each chain of a structured model
    #[arg(long)]
    pub chain_posteriors: bool,
    /// Estimate a structured model's path by Gibbs sampling, as an #[approximate] one always does
    #[arg(long)]
    pub gibbs: bool,
    /// The sweeps that each run of Gibbs sampling counts, after as many that it does not
    #[arg(long, value_name = "K", default_value = "100")]
    pub sweeps: NonZeroUsize,
    /// The same seed gives the same estimates
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
    /// Print the K most probable paths
    #[arg(long, value_name = "K")]
    pub best: Option<NonZeroUsize>,
    /// Print CSV, with a row for each step
    #[arg(long, conflicts_with = "json")]
    pub csv: bool,
    /// Print the runs of one state as BED
    #[arg(long, conflicts_with_all = ["json", "csv", "posteriors", "chain_posteriors", "best"])]
    pub bed: bool,
    /// Also draw the first sequences, with their paths and posteriors
    #[arg(long, value_name = "FILE.svg", value_parser = svg_file)]
    pub plot: Option<PathBuf>,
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
    /// Share the work among the ranks that mpirun or srun starts
    #[arg(long)]
    pub mpi: bool,
    /// Also draw the objective after each update
    #[arg(long, value_name = "FILE.svg", value_parser = svg_file)]
    pub plot: Option<PathBuf>,
}

fn not_negative(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.0..f64::INFINITY).contains(value)).ok_or("expected a number from 0 up")
}
