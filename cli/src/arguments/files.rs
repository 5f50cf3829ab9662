//! The arguments of the subcommands that write a model as a file.

use super::ModelFile;
use clap::Args;
use kronmark_compiler::Format;
use std::path::PathBuf;

#[derive(Args)]
pub struct Graph {
    #[command(flatten)]
    pub model: ModelFile,
    /// Where the picture goes: a .svg, .dot or .gv file [default: SVG on standard output]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// Print DOT, for Graphviz
    #[arg(long, conflicts_with = "output")]
    pub dot: bool,
    /// Draw only this automaton, or this family of them; may be repeated
    #[arg(long, value_name = "NAME")]
    pub automaton: Vec<String>,
    /// Leave out the moves with a smaller probability or rate
    #[arg(long, value_name = "X", default_value_t = 0.0)]
    pub hide_below: f64,
}

#[derive(Args)]
pub struct Convert {
    #[command(flatten)]
    pub model: ModelFile,
    /// Where the model goes: .km, .json, .hmmlearn.json, .san (PEPS), .sm or .prism, or .mtx (Matrix Market)
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// The format, whatever OUT is called
    #[arg(long, value_name = "FORMAT", value_parser = FORMATS.map(|format| format.0))]
    pub to: Option<String>,
    /// Write an HMM as its network, also in a format that could hold it as it is
    #[arg(long)]
    pub network: bool,
}

pub const FORMATS: [(&str, Format); 6] = [
    ("km", Format::Km),
    ("json", Format::Json),
    ("hmmlearn", Format::Hmmlearn),
    ("peps", Format::Peps),
    ("prism", Format::Prism),
    ("mtx", Format::MatrixMarket),
];
