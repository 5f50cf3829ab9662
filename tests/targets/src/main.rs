//! Asks a little of every kind of model. Each processor must give the host's answers.

mod hmms;
mod networks;
mod report;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // WebAssembly has no standard error.
    std::panic::set_hook(Box::new(|panic| report::print(&panic.to_string())));
    hmms::run().and_then(|()| networks::run()).inspect_err(|error| report::print(&error.to_string()))
}
