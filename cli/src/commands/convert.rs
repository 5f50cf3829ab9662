//! `kronmark convert`.

use crate::arguments::{ModelFile, extension};
use crate::failure::{Failure, Result};
use crate::output::{Out, Pending, write_fields};
use kronmark_compiler::{Compiled, Model};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Convert {
    #[command(flatten)]
    pub model: ModelFile,
    /// Where the model goes; its extension chooses the format
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
}

pub fn run(compiled: &Compiled, arguments: &Convert, json: bool, out: &mut Out) -> Result<()> {
    let path = &arguments.output;
    let text = match (&compiled.model, &*extension(path)) {
        (Model::Hmm(model), "km") => model.to_km(),
        (Model::Hmm(model), "json") => model.to_json(),
        _ => None,
    };
    let text = text.ok_or_else(|| Failure::Refused(format!("this model cannot be written as {}", path.display())))?;
    Pending::check(path)?.write(text.as_bytes())?;
    Ok(write_fields(out, json, &[("written", path.display().to_string().into())])?)
}
