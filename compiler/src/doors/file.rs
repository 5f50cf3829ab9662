//! Compiles a model file.

use super::conversion;
use super::overrides::Overrides;
use super::reading::{self, Reading};
use super::text::{read, rust_path};
use crate::diagnostics::Error;
use crate::generate::{Declaration, generate};
use crate::model::Model;
use crate::property::Property;

use kronmark_runtime::network::{Origin, San};
use proc_macro2::TokenStream;
use std::path::Path;

/// A model file that has passed every check.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The names and the numbers.
    pub model: Model,
    /// Each warning, drawn under its line of the file.
    pub warnings: Vec<String>,
    /// Those that were [asked for](Overrides::property).
    pub properties: Vec<Property>,
    pub(super) declaration: Declaration,
    /// As `file:line`: the model's name, then each place that a network's fault can be about.
    pub(super) origins: Vec<String>,
    pub(super) consts: Vec<String>,
    /// An HMM's conditions wait until it is converted.
    pub(super) conditions: Vec<String>,
}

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

impl Compiled {
    /// The model as a network to solve at run time. That of an HMM has the automata `State` and `Signal`.
    ///
    /// ```
    /// use kronmark_compiler::{Overrides, compile};
    /// # use kronmark_runtime::network::prelude::*;
    ///
    /// let text = "san Lamp {
    ///     param wear = 1;
    ///     automaton Bulb { states { Lit, Out } Lit -> Out at wear; Out -> Lit at 9; }
    ///     measure dark = Bulb == Out;
    /// }";
    /// let mut lamp = compile("lamp.km", text, &Overrides::new())?.to_network()?;
    /// lamp.set("wear", 3.0)?;
    /// assert!((lamp.steady_state()?.measure(lamp.measure("dark")?) - 0.25).abs() < 1e-12);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// For an HMM with continuous emissions, or one too large to convert, or a mistake in its conditions.
    pub fn to_network(&self) -> Result<San, Error> {
        let definition = match &self.model {
            Model::Network(network) => network.definition.clone(),
            Model::Hmm(hmm) => conversion::network_of(hmm, &self.conditions).map_err(|why| self.refusal(why))?,
        };
        San::new(definition).map_err(|why| self.refusal(why))
    }

    /// Where the function that a solver's fault is about was written, as `file:line`.
    pub fn locate(&self, origin: Origin) -> &str {
        self.origins.get(origin.0 as usize).unwrap_or(&self.origins[0])
    }

    pub(super) fn refusal(&self, why: impl std::fmt::Display) -> Error {
        Error::plain(format!("{}: {why}", self.origins[0]))
    }

    /// The model's Rust items, for a crate that depends on `kronmark`.
    ///
    /// # Errors
    ///
    /// If the model's tables are too large to generate.
    pub fn to_rust(&self) -> Result<TokenStream, Error> {
        self.items(&quote::quote!(::kronmark))
    }

    pub(super) fn items(&self, krate: &TokenStream) -> Result<TokenStream, Error> {
        generate(&self.model, &self.declaration, krate).map_err(|why| self.refusal(why))
    }
}
