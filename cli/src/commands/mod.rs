//! What each subcommand does.

mod check;
mod checkpoint;
mod convert;
mod decode;
mod graph;
mod loaded;
mod properties;
mod sample;
mod score;
mod solve;
mod sweep;
mod train;

use crate::arguments::{Arguments, Command, ModelFile};
use crate::data::{Code, Numbers, Readable};
use crate::failure::{Failure, Result};
use crate::output::{Out, diagnose};
use clap::CommandFactory;
use kronmark_compiler::{Compiled, HmmModel, Model, Overrides};
use kronmark_runtime::network::BUILD_BUDGET;
use loaded::Index;
use serde_json::json;
use std::io::Write;

pub fn run(Arguments { command, json }: &Arguments, out: &mut Out) -> Result<()> {
    let Some(file) = command.model() else { return complete(command, out) };
    let ranges = sweep::ranges(file)?;
    match command {
        Command::Solve(options) if !ranges.is_empty() || sweep::is_asked(options) => {
            return sweep::run(command, options, ranges, *json, out);
        }
        _ if !ranges.is_empty() => return Err(Failure::Misuse("only `solve` takes a range in `--set`".into())),
        _ => {}
    }
    let compiled = load(command, file, &[])?;
    warn(&compiled);
    match (command, &compiled.model) {
        (Command::Expand(_), _) => expand(&compiled, *json, out),
        (Command::Convert(options), _) => convert::run(&compiled, options, *json, out),
        (Command::Graph(options), _) => graph::run(&compiled, options, *json, out),
        (Command::Solve(options), _) => solve::solve(&compiled, options, *json, out),
        (Command::Simulate(options), _) => solve::simulate(&compiled, options, *json, out),
        (Command::Check(_), _) => check::run(&compiled, *json, out),
        (_, Model::Network(_)) => {
            let path = file.path.display();
            Err(Failure::Refused(format!(
                "{path} is not an `hmm`\nhelp: a chain or a network takes `solve` and `simulate`"
            )))
        }
        (Command::Sample(options), Model::Hmm(model)) => sample::run(model, options, *json, out),
        (_, Model::Hmm(model)) => {
            // Narrow types make a genome take a quarter of the memory.
            let run = match model.definition.dimension() {
                0 if model.states.count() <= 256 && model.signals.count() < 256 => read_data::<u8, Code<u8>>,
                0 => read_data::<u32, Code<u32>>,
                1 => read_data::<u32, Numbers<[f64; 1]>>,
                2 => read_data::<u32, Numbers<[f64; 2]>>,
                3 | 4 => read_data::<u32, Numbers<[f64; 4]>>,
                _ => read_data::<u32, Numbers<Box<[f64]>>>,
            };
            run(command, &compiled, model, *json, out)
        }
    }
}

fn read_data<I: Index, S: Readable>(
    command: &Command,
    compiled: &Compiled,
    model: &HmmModel,
    json: bool,
    out: &mut Out,
) -> Result<()> {
    match command {
        Command::Score(options) => score::run::<I, S>(model, options, json, out),
        Command::Decode(options) => decode::run::<I, S>(model, options, json, out),
        Command::Train(options) => train::run::<I, S>(compiled, model, options, json, out),
        _ => unreachable!("the other commands read no data"),
    }
}

/// `point` has a value for each range among the file's settings.
fn load(command: &Command, file: &ModelFile, point: &[(String, String)]) -> Result<Compiled> {
    let mut overrides = Overrides::new();
    for (name, value) in file.set.iter().chain(point) {
        overrides.set(name, value);
    }
    if let Command::Solve(options) = command {
        options.until.iter().for_each(|condition| _ = overrides.condition(condition));
        if let Some(path) = &options.properties.properties {
            overrides.properties_file(path)?;
        }
        options.properties.property.iter().for_each(|text| _ = overrides.property(text));
    }
    // A solve makes every check itself, so this one need only find the warnings that come cheap.
    if let Command::Solve(_) | Command::Simulate(_) = command {
        overrides.check_budget(BUILD_BUDGET);
    }
    Ok(kronmark_compiler::load(&file.path, &overrides)?)
}

fn warn(compiled: &Compiled) {
    compiled.warnings.iter().for_each(|warning| diagnose(&format_args!("{warning}\n")));
}

fn complete(command: &Command, out: &mut Out) -> Result<()> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    if let Command::Completions { shell } = command {
        clap_complete::generate(*shell, &mut Arguments::command(), "kronmark", &mut script);
    }
    Ok(out.write_all(&script)?)
}

fn expand(compiled: &Compiled, json: bool, out: &mut Out) -> Result<()> {
    let file = syn::parse2(compiled.to_rust()?);
    let file =
        file.map_err(|error| Failure::Refused(format!("an attribute of the model is not valid Rust: {error}")))?;
    let rust = prettyplease::unparse(&file);
    Ok(if json { writeln!(out, "{}", json!({ "rust": rust })) } else { out.write_all(rust.as_bytes()) }?)
}
