//! Compiles the text of a `.km` file.

use super::conversion;
use super::overrides::{Overrides, consts};
use crate::check::check;
use crate::diagnostics::{Diagnostic, Error, Failed, Outcome, Place, Report};
use crate::generate::{Declaration, generate};
use crate::limits::SOURCE_BYTES;
use crate::model::Model;
use crate::syntax::parse_file;
use crate::syntax::tree::Header;
use kronmark_runtime::network::{Origin, San};
use proc_macro2::TokenStream;
use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

/// A model file that has passed every check.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The names and the numbers.
    pub model: Model,
    /// Each warning, drawn under its line of the file.
    pub warnings: Vec<String>,
    declaration: Declaration,
    /// As `file:line`: the model's name, then each place that a network's fault can be about.
    origins: Vec<String>,
    pub(super) consts: Vec<String>,
    /// An HMM's conditions wait until it is converted.
    conditions: Vec<String>,
}

/// Reads and checks a `.km` file or, with the `json` feature, an HMM in a `.json` file.
///
/// # Errors
///
/// If the file cannot be read, the model has errors, or an override names no const.
pub fn load(path: impl AsRef<Path>, overrides: &Overrides) -> Result<Compiled, Error> {
    let shown = path.as_ref().display().to_string();
    compile(&shown, &read(path.as_ref(), &shown).map_err(Error::plain)?, overrides)
}

/// Checks the text of a `.km` file, which diagnostics call `path`.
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
    let text = &*as_km(path, text).map_err(Error::plain)?;
    let (compiled, diagnostics) = analyze(path, text, overrides, None)?;
    let rendered: Vec<_> = diagnostics.iter().map(|diagnostic| diagnostic.render(path, without_mark(text))).collect();
    match compiled {
        Ok(compiled) if !diagnostics.iter().any(Diagnostic::is_error) => {
            Ok(Compiled { warnings: rendered, ..compiled })
        }
        _ => Err(Error(rendered.join("\n\n"))),
    }
}

/// Checks a file, under the attributes of the macro that names it. With errors, any model is only a stand-in.
pub(super) fn analyze(
    path: &str,
    text: &str,
    overrides: &Overrides,
    outer: Option<&Header>,
) -> Result<(Outcome<Compiled>, Vec<Diagnostic>), Error> {
    let (text, mut report) = (without_mark(text), Report::default());
    let Ok((mut header, body)) = parse_file(text, &mut report) else { return Ok((Err(Failed), report.finish())) };
    let mut declaration = Declaration::new(&header);
    declaration.add_attributes(&header, |place| {
        let tokens = text[place.range()].parse();
        tokens.map_err(|_| report.error(place, "Rust cannot read this attribute")).unwrap_or_default()
    });
    if let Some(outer) = outer {
        if outer.kind != header.kind {
            let message = format!("this is {}, which needs `{}!`", header.kind.with_article(), header.kind.keyword());
            report.error(header.place, message);
        }
        header.precision = outer.precision.or(header.precision);
        header.attributes.extend(outer.attributes.iter().cloned());
    }
    let compiled = check(&header, &body, &overrides.settings(&body)?, &mut report).map(|model| Compiled {
        origins: origins(&model, header.place, path, text),
        model,
        warnings: Vec::new(),
        declaration,
        conditions: overrides.conditions.clone(),
        consts: consts(&body).map(|(_, name)| name.to_owned()).collect(),
    });
    Ok((compiled, report.finish()))
}

fn origins(model: &Model, name: Place, path: &str, text: &str) -> Vec<String> {
    let places = if let Model::Network(network) = model { &network.places[..] } else { &[name] };
    let breaks: Vec<_> = text.match_indices('\n').map(|found| found.0).collect();
    places
        .iter()
        .map(|place| format!("{path}:{}", 1 + breaks.partition_point(|&at| at < place.range().start)))
        .collect()
}

/// The text of a model in any format, as that of a `.km` file.
pub(super) fn as_km<'t>(path: &str, text: &'t str) -> Result<Cow<'t, str>, String> {
    if !Path::new(path).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
        return Ok(text.into());
    }
    #[cfg(feature = "json")]
    return crate::formats::json::to_km(without_mark(text)).map(Cow::Owned).map_err(|why| format!("{path}: {why}"));
    #[cfg(not(feature = "json"))]
    Err(format!("{path} is JSON, which needs the `json` feature of kronmark-compiler among the build dependencies"))
}

/// Rust, too, ignores a byte-order mark.
pub(super) fn without_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

pub(super) fn read(path: &Path, shown: &str) -> Result<String, String> {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path).map(|file| file.take(SOURCE_BYTES as u64 + 1));
    file.and_then(|mut file| file.read_to_end(&mut bytes)).map_err(|error| format!("cannot read {shown}: {error}"))?;
    if bytes.len() > SOURCE_BYTES {
        return Err(format!("{shown} passes the limit of {SOURCE_BYTES} bytes"));
    }
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
        format!("{shown}:{line}: this is not UTF-8 text; save the model as UTF-8, like a Rust file")
    })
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

    fn refusal(&self, why: impl std::fmt::Display) -> Error {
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

    pub(super) fn into_parts(self) -> (Model, Declaration) {
        (self.model, self.declaration)
    }
}
