//! `kronmark convert`.

use crate::arguments::ModelFile;
use crate::failure::{Failure, Result};
use crate::output::{Out, Pending, diagnose, write_fields};
use kronmark_compiler::{Compiled, Format};
use std::path::PathBuf;

#[derive(clap::Args)]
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

const FORMATS: [(&str, Format); 6] = [
    ("km", Format::Km),
    ("json", Format::Json),
    ("hmmlearn", Format::Hmmlearn),
    ("peps", Format::Peps),
    ("prism", Format::Prism),
    ("mtx", Format::MatrixMarket),
];

pub fn run(compiled: &Compiled, arguments: &Convert, json: bool, out: &mut Out) -> Result<()> {
    let path = &arguments.output;
    let named = FORMATS.into_iter().find(|format| Some(format.0) == arguments.to.as_deref());
    let format = named.map(|format| format.1).or_else(|| Format::of(path)).ok_or_else(|| {
        let help = "end it in .km, .json, .hmmlearn.json, .san, .sm, .prism or .mtx, or give `--to`";
        Failure::Misuse(format!("the name {} stands for no format\nhelp: {help}", path.display()))
    })?;
    let file = Pending::check(path)?;
    let converted = if arguments.network { compiled.convert_network(format) } else { compiled.convert(format) }?;
    converted.warnings.iter().for_each(|warning| diagnose(&format_args!("warning: {warning}")));
    file.write(converted.text.as_bytes())?;
    Ok(write_fields(out, json, &[("written", path.display().to_string().into())])?)
}
