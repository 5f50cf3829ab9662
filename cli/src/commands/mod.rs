//! What each subcommand does.

mod decode;
mod loaded;
mod sample;
mod score;

use crate::arguments::{Arguments, Command, ModelFile};
use crate::failure::{Failure, Result};
use crate::output::{Out, diagnose};
use kronmark_compiler::{Compiled, Overrides};
use loaded::{Index, Loaded};
use serde_json::json;
use std::io::Write;

pub fn run(arguments: &Arguments, out: &mut Out) -> Result<()> {
    let file = arguments.command.model();
    let compiled = load(file)?;
    // Narrow indices make a genome take a quarter of the memory.
    if compiled.model.states.count().max(compiled.model.signals.count()) <= 256 {
        run_with::<u8>(arguments, &compiled, out)
    } else {
        run_with::<u32>(arguments, &compiled, out)
    }
}

fn run_with<I: Index>(arguments: &Arguments, compiled: &Compiled, out: &mut Out) -> Result<()> {
    let loaded = || Loaded::<I>::new(&compiled.model, &arguments.command.model().path);
    match &arguments.command {
        Command::Check(_) => loaded().and_then(|_| summarize(compiled, arguments.json, out)),
        Command::Score(options) => score::run(&loaded()?, options, arguments.json, out),
        Command::Decode(options) => decode::run(&loaded()?, options, arguments.json, out),
        Command::Sample(options) => sample::run(&loaded()?, options, arguments.json, out),
        Command::Expand(_) => expand(compiled, arguments.json, out),
    }
}

fn load(file: &ModelFile) -> Result<Compiled> {
    let mut overrides = Overrides::new();
    for (name, value) in &file.set {
        overrides.set(name, value);
    }
    let compiled = kronmark_compiler::load(&file.path, &overrides)?;
    compiled.warnings.iter().for_each(|warning| diagnose(&format_args!("{warning}\n")));
    Ok(compiled)
}

fn summarize(compiled: &Compiled, json: bool, out: &mut Out) -> Result<()> {
    let model = &compiled.model;
    let (name, states, signals, warnings) =
        (&model.name, model.states.count(), model.signals.count(), compiled.warnings.len());
    if json {
        writeln!(out, "{}", json!({ "name": name, "states": states, "signals": signals, "warnings": warnings }))?;
    } else {
        writeln!(out, "model     {name}\nstates    {states}\nsignals   {signals}\nwarnings  {warnings}")?;
    }
    Ok(())
}

fn expand(compiled: &Compiled, json: bool, out: &mut Out) -> Result<()> {
    let file = syn::parse2(compiled.to_rust()?);
    let file =
        file.map_err(|error| Failure::Refused(format!("an attribute of the model is not valid Rust: {error}")))?;
    let rust = prettyplease::unparse(&file);
    Ok(if json { writeln!(out, "{}", json!({ "rust": rust })) } else { out.write_all(rust.as_bytes()) }?)
}
