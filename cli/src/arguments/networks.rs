//! The arguments of the subcommands for chains and networks.

use super::{ModelFile, Steps, svg_file};

use clap::{Args, ValueEnum};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
pub struct Solve {
    #[command(flatten)]
    pub model: ModelFile,
    /// Solve for this time, or this step of a discrete chain, and not for the long run; or for a range, 0..10:0.5
    #[arg(long, value_name = "T", value_parser = times)]
    pub at: Option<Times>,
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
    /// Print CSV, with a row for each point of a range
    #[arg(long, conflicts_with_all = ["json", "distribution"])]
    pub csv: bool,
    /// Also draw the measures, over time up to `--at` or over a range of `--set`
    #[arg(long, value_name = "FILE.svg", value_parser = svg_file)]
    pub plot: Option<PathBuf>,
    /// Share the work among the ranks that mpirun or srun starts
    #[arg(long)]
    pub mpi: bool,
    #[command(flatten)]
    pub saving: Saving,
    #[command(flatten)]
    pub properties: Properties,
}

#[derive(Args)]
pub struct Saving {
    /// Save the work to this file now and then, and on Ctrl-C; if it exists, go on from it
    #[arg(long, value_name = "FILE", conflicts_with_all = ["until", "plot", "csv"])]
    pub checkpoint: Option<PathBuf>,
    /// The time between two saves
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = seconds, requires = "checkpoint")]
    pub checkpoint_every: Duration,
    /// Fail if there is no checkpoint to go on from
    #[arg(long, requires = "checkpoint")]
    pub resume: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok()).ok_or("expected seconds, from 0 up")
}

#[derive(Args)]
#[group(conflicts_with_all = ["at", "until", "distribution"])]
pub struct Properties {
    /// A PRISM property, such as 'S=? [ n > 0 ]'; may be repeated
    #[arg(long, value_name = "P")]
    pub property: Vec<String>,
    /// A file of PRISM properties
    #[arg(long, value_name = "FILE")]
    pub properties: Option<PathBuf>,
}

impl Properties {
    pub fn are_asked(&self) -> bool {
        !self.property.is_empty() || self.properties.is_some()
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum SolveMethod {
    Auto,
    Gth,
    Power,
    Jacobi,
    GaussSeidel,
    Sor,
    Anderson,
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

/// The value of `--at`.
#[derive(Clone)]
pub enum Times {
    One(f64),
    Range(Steps),
}

fn times(text: &str) -> Result<Times, String> {
    match Steps::parse(text) {
        Some(steps) => steps.map(Times::Range),
        None => text.parse().map(Times::One).map_err(|_| "expected a time, or a range such as 0..10:0.5".into()),
    }
}
