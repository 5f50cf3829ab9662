//! Compiles the models that the examples, tests and benchmarks embed.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    Ok(kronmark_compiler::Build::new().directory("models").compile()?)
}
