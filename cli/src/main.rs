//! The `kronmark` command: checks and solves models, trains them, and scores, decodes and samples sequences.

mod arguments;
mod commands;
mod data;
mod failure;
mod output;
mod picture;
mod progress;
mod ranks;

use arguments::Arguments;
use clap::Parser;
use failure::{Failure, Result};
use std::io::{self, Write};
use std::process::ExitCode;

fn run(arguments: &Arguments) -> Result<()> {
    let mut out = output::open();
    if !ranks::is_first() {
        progress::stop();
    }
    let outcome = commands::run(arguments, &mut out);
    progress::stop();
    let flushed = out.flush().map_err(Failure::from);
    outcome.and(flushed)
}

fn main() -> ExitCode {
    let wants_mpi = || cfg!(feature = "mpi") && std::env::args_os().any(|argument| argument == "--mpi");
    ExitCode::from(match Arguments::try_parse() {
        // Every rank makes the same mistake, and once is enough to hear of it.
        Err(error) if error.use_stderr() && wants_mpi() => {
            ranks::together(|| Err(Failure::Misuse(error.to_string().trim_start_matches("error: ").trim_end().into())))
        }
        Err(error) => error.exit(),
        Ok(arguments) if arguments.command.is_on_mpi() => ranks::together(|| run(&arguments)),
        Ok(arguments) => match run(&arguments) {
            Ok(()) => 0,
            // Whoever reads the output, such as `head`, has all that it wants.
            Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => 0,
            Err(failure) => failure.report(),
        },
    })
}
