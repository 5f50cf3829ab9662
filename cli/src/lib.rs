//! The `kronmark` command: checks and solves models, trains them, and scores, decodes and samples sequences.

mod arguments;
mod commands;
mod data;
mod failure;
mod memory;
mod output;
mod picture;
mod progress;
mod ranks;

use arguments::Arguments;
use clap::Parser;
use failure::{Failure, Result};
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

fn execute(arguments: &Arguments) -> Result<()> {
    let mut out = output::open();
    if !ranks::is_first() {
        progress::stop();
    }
    let outcome = commands::run(arguments, &mut out);
    progress::stop();
    let flushed = out.flush().map_err(Failure::from);
    outcome.and(flushed)
}

/// Runs a command line, whose first word is the program's name, on the process's standard streams.
pub fn run(words: &[OsString]) -> ExitCode {
    let wants_mpi = || cfg!(feature = "mpi") && words.iter().any(|word| word == "--mpi");
    ExitCode::from(match Arguments::try_parse_from(words) {
        // Every rank makes the same mistake, and once is enough to hear of it.
        Err(error) if error.use_stderr() && wants_mpi() => {
            ranks::together(|| Err(Failure::Misuse(error.to_string().trim_start_matches("error: ").trim_end().into())))
        }
        Err(error) => error.exit(),
        Ok(arguments) if arguments.command.is_on_mpi() => ranks::together(|| execute(&arguments)),
        Ok(arguments) => match execute(&arguments) {
            Ok(()) => 0,
            // Whoever reads the output, such as `head`, has all that it wants.
            Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => 0,
            Err(failure) => failure.report(),
        },
    })
}
