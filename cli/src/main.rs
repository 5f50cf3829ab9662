//! The `kronmark` command.

fn main() -> std::process::ExitCode {
    kronmark_cli::run(&Vec::from_iter(std::env::args_os()))
}
