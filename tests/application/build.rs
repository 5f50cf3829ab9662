//! Compiles the models for `include_model!`.

fn main() -> Result<(), kronmark_compiler::Error> {
    kronmark_compiler::Build::new().directory("models").compile()
}
