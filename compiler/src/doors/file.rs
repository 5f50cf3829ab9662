//! Compiles a model file.

use super::compiled::Compiled;
use super::overrides::Overrides;
use super::reading::{self, Reading};
use super::text::{read, rust_path};
use crate::diagnostics::Error;
use std::path::Path;

/// Reads and checks a model file. Its extension gives its [`Format`](crate::Format), which is otherwise `.km`.
///
/// With the `rust-files` feature, `main.rs` stands for the only model in that file's macros, and `main.rs:Name` for one
/// of several.
///
/// # Errors
///
/// If the file cannot be read, the model has errors, or an override names no const.
pub fn load(path: impl AsRef<Path>, overrides: &Overrides) -> Result<Compiled, Error> {
    let shown = path.as_ref().display().to_string();
    let file = if let Some((file, Some(_))) = rust_path(&shown) { Path::new(file) } else { path.as_ref() };
    compile(&shown, &read(file, &shown).map_err(Error::plain)?, overrides)
}

/// Checks the text of a model file. `path` gives its format, and its name in diagnostics.
///
/// ```
/// use kronmark_compiler::{Model, Overrides, compile};
///
/// let text = "hmm Die {
///     const SIDES = 6;
///     states { Fair }
///     signals 1..=SIDES;
///     start Fair;
///     transitions { Fair => [1] }
///     emissions { Fair => uniform }
/// }";
/// let Model::Hmm(die) = compile("die.km", text, Overrides::new().set("SIDES", 20))?.model else { unreachable!() };
/// assert_eq!(die.signals.count(), 20);
/// assert_eq!(die.definition.emissions[0].get(7), 0.05);
/// # Ok::<(), kronmark_compiler::Error>(())
/// ```
///
/// # Errors
///
/// If the model has errors, or an override names no const.
pub fn compile(path: &str, text: &str, overrides: &Overrides) -> Result<Compiled, Error> {
    let compiled = compile_leniently(path, text, overrides)?;
    overrides.check_names(&compiled.consts)?;
    Ok(compiled)
}

/// Like [`compile`], but overrides may name the consts of other files.
pub(super) fn compile_leniently(path: &str, text: &str, overrides: &Overrides) -> Result<Compiled, Error> {
    let Reading { compiled, diagnostics } = reading::analyze(path, text, overrides, None)?;
    let is_sound = !diagnostics.iter().any(|(diagnostic, _)| diagnostic.is_error());
    let drawings: Vec<_> = diagnostics.into_iter().map(|(_, drawing)| drawing).collect();
    match compiled {
        Ok(compiled) if is_sound => Ok(Compiled { warnings: drawings, ..compiled }),
        _ => Err(Error(drawings.join("\n\n"))),
    }
}
