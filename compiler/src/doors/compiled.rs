//! A checked model file, and what can be made of it.

use super::hmm_network::network_of;
use crate::diagnostics::Error;
use crate::generate::{Declaration, generate};
use crate::model::Model;
use crate::property::Property;
use kronmark_runtime::network::{Origin, San};
use proc_macro2::TokenStream;

/// A model file that has passed every check.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The names and the numbers.
    pub model: Model,
    /// Each warning, drawn under its line of the file.
    pub warnings: Vec<String>,
    /// Those that were [asked for](crate::Overrides::property).
    pub properties: Vec<Property>,
    pub(super) declaration: Declaration,
    /// As `file:line`: the model's name, then each place that a network's fault can be about.
    pub(super) origins: Vec<String>,
    pub(super) consts: Vec<String>,
    /// An HMM's conditions wait until it is converted.
    pub(super) conditions: Vec<String>,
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
            Model::Hmm(hmm) => network_of(hmm, &self.conditions).map_err(|why| self.refusal(why))?,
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
