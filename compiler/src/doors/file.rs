//! Compiles the text of a `.km` file.

use super::overrides::{Overrides, consts};
use crate::check::check;
use crate::diagnostics::{Diagnostic, Error, Failed, Outcome, Report};
use crate::generate::{Declaration, generate};
use crate::limits::SOURCE_BYTES;
use crate::model::Model;
use crate::syntax::parse_file;
use crate::syntax::tree::Header;
use proc_macro2::TokenStream;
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
    /// The place of the model's name, as `file:line`.
    origin: String,
    pub(super) consts: Vec<String>,
}

/// Reads and checks a `.km` file.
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
/// use kronmark_compiler::{Overrides, compile};
///
/// let text = "hmm Die {
///     const SIDES = 6;
///     states { Fair }
///     signals 1..=SIDES;
///     start Fair;
///     transitions { Fair => [1] }
///     emissions { Fair => uniform }
/// }";
/// let die = compile("die.km", text, Overrides::new().set("SIDES", 20))?.model;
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
    let (compiled, diagnostics) = analyze(path, text, overrides, &Header::default())?;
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
    outer: &Header,
) -> Result<(Outcome<Compiled>, Vec<Diagnostic>), Error> {
    let (text, mut report) = (without_mark(text), Report::default());
    let Ok((mut header, body)) = parse_file(text, &mut report) else { return Ok((Err(Failed), report.finish())) };
    let mut declaration = Declaration::new(&header);
    declaration.add_attributes(&header, |place| {
        let tokens = text[place.range()].parse();
        tokens.map_err(|_| report.error(place, "Rust cannot read this attribute")).unwrap_or_default()
    });
    header.precision = outer.precision.or(header.precision);
    header.attributes.extend(outer.attributes.iter().cloned());
    let compiled = check(&header, &body, overrides.values_for(&body)?, &mut report).map(|model| Compiled {
        model,
        warnings: Vec::new(),
        declaration,
        origin: format!("{path}:{}", text[..header.place.end as usize].lines().count()),
        consts: consts(&body).map(|(_, name)| name.to_owned()).collect(),
    });
    Ok((compiled, report.finish()))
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
    /// The model's Rust items, for a crate that depends on `kronmark`.
    ///
    /// # Errors
    ///
    /// If the model's tables are too large to generate.
    pub fn to_rust(&self) -> Result<TokenStream, Error> {
        self.items(&quote::quote!(::kronmark))
    }

    pub(super) fn items(&self, krate: &TokenStream) -> Result<TokenStream, Error> {
        generate(&self.model, &self.declaration, krate).map_err(|why| Error::plain(format!("{}: {why}", self.origin)))
    }

    pub(super) fn into_parts(self) -> (Model, Declaration) {
        (self.model, self.declaration)
    }
}
