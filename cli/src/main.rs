//! The `kronmark` command: checks and solves models, trains them, and scores, decodes and samples sequences.

mod arguments;
mod commands;
mod data;
mod failure;
mod output;
mod picture;
mod progress;

use clap::Parser;
use failure::Failure;
use std::io::{self, Write};
use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments = arguments::Arguments::parse();
    let mut out = output::open();
    let outcome = commands::run(&arguments, &mut out);
    progress::stop();
    let flushed = out.flush().map_err(Failure::from);
    match outcome.and(flushed) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever reads the output, such as `head`, has all that it wants.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(failure) => {
            output::diagnose(&failure);
            ExitCode::from(failure.status())
        }
    }
}
