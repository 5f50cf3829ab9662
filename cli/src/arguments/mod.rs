//! The command line.

mod data;
mod examples;
mod files;
mod networks;
mod sequences;
mod steps;

pub use data::{DataFile, Decimal, Format, Split};
pub use files::{Convert, FORMATS, Graph};
pub use networks::{Saving, Simulate, Solve, SolveMethod, Times};
pub use sequences::{Decode, Sample, Score, Train};
pub use steps::Steps;

use clap::{Args, Parser, Subcommand};
use std::path::{Path, PathBuf};

/// Checks, solves and trains Markov models, and scores, decodes and samples sequences with them.
#[derive(Parser)]
#[command(name = "kronmark", version, after_help = examples::ALL)]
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
    #[command(after_help = examples::CHECK)]
    Check(ModelFile),
    /// Print the log-likelihood of each sequence
    #[command(after_help = examples::SCORE)]
    Score(Score),
    /// Print the most probable path of states for each sequence
    #[command(after_help = examples::DECODE)]
    Decode(Decode),
    /// Draw sequences from a model, in the form that `score` and `decode` read
    #[command(after_help = examples::SAMPLE)]
    Sample(Sample),
    /// Fit an HMM to data, starting from its own numbers, and write the result
    #[command(after_help = examples::TRAIN)]
    Train(Train),
    /// Print the measures of a chain or a network, in the long run or at a time
    #[command(after_help = examples::SOLVE)]
    Solve(Solve),
    /// Estimate the measures of a chain or a network by simulation
    #[command(after_help = examples::SIMULATE)]
    Simulate(Simulate),
    /// Draw a model as SVG or DOT
    #[command(after_help = examples::GRAPH)]
    Graph(Graph),
    /// Write a model in another format
    #[command(after_help = examples::CONVERT)]
    Convert(Convert),
    /// Print the Rust that a model compiles to
    #[command(after_help = examples::EXPAND)]
    Expand(ModelFile),
    /// Print a script that completes this command's arguments in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct ModelFile {
    /// A model: .km, .json, PEPS .san, PRISM .sm or .prism, Matrix Market .mtx, or a .rs file with a macro
    #[arg(value_name = "MODEL")]
    pub path: PathBuf,
    /// Give a const or a param a new value, or for `solve` a range such as 0.5..4:0.5; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
}

fn svg_file(text: &str) -> Result<PathBuf, &'static str> {
    Some(PathBuf::from(text)).filter(|path| extension(path) == "svg").ok_or("expected a name that ends in .svg")
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE, such as N=8")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl Command {
    pub fn is_on_mpi(&self) -> bool {
        use Command as C;
        matches!(
            self,
            C::Solve(Solve { mpi: true, .. }) | C::Train(Train { mpi: true, .. }) | C::Score(Score { mpi: true, .. })
        )
    }

    pub fn model(&self) -> Option<&ModelFile> {
        match self {
            Command::Check(model)
            | Command::Expand(model)
            | Command::Score(Score { model, .. })
            | Command::Decode(Decode { model, .. })
            | Command::Train(Train { model, .. })
            | Command::Solve(Solve { model, .. })
            | Command::Simulate(Simulate { model, .. })
            | Command::Convert(Convert { model, .. })
            | Command::Graph(Graph { model, .. })
            | Command::Sample(Sample { model, .. }) => Some(model),
            Command::Completions { .. } => None,
        }
    }
}
