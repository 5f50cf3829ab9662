//! The expansions of `hmm!`, `chain!`, `san!` and `include_model!`.

use super::build::{FACADE, output_path};
use super::compiled::Compiled;
use super::inline::Inline;
use super::overrides::Overrides;
use super::reading::{Reading, analyze};
use super::text::read;
use super::with_clause;
use crate::check::{Settings, check};
use crate::diagnostics::{Diagnostic, Failed, Outcome, Place, Report, Severity};
use crate::generate::{Declaration, generate};
use crate::limits::{Budget, SOURCE_BYTES};
use crate::model::Model;
use crate::syntax::parse_invocation;
use crate::syntax::tree::{Header, Invocation, ModelKind};
use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use std::path::{Path, PathBuf};

/// Expands a macro of the `kronmark` crate.
///
/// The input is `[path of that crate] hmm { … }`, likewise for `chain` and `san`, or
/// `[path of that crate] include_model { "stem" }`.
/// Errors in a model come back as `compile_error!` calls.
pub fn expand_macro(input: TokenStream) -> TokenStream {
    if let [TokenTree::Group(krate), TokenTree::Ident(name), TokenTree::Group(input)] = &Vec::from_iter(input)[..] {
        if let Some(kind) = ModelKind::named(&name.to_string()) {
            return model(kind, &krate.stream(), input.stream());
        } else if name == "include_model" {
            return include_model(&krate.stream(), &input.stream()).unwrap_or_else(|why| error(&why, everywhere()));
        }
    }
    error("call this through a macro of the `kronmark` crate", everywhere())
}

fn everywhere() -> (Span, Span) {
    (Span::call_site(), Span::call_site())
}

fn model(kind: ModelKind, krate: &TokenStream, input: TokenStream) -> TokenStream {
    let mut overrides = Overrides::new().with_budget(Budget::MACRO);
    let input = match with_clause::take(input, &mut overrides) {
        Ok(trees) => TokenStream::from_iter(trees),
        Err((why, span)) => return error(why, (span, span)),
    };
    let Some(inline) = Inline::new(input) else {
        return error(&format!("this model's text passes the limit of {SOURCE_BYTES} bytes"), everywhere());
    };
    let (mut report, mut output) = (Report::default(), TokenStream::new());
    let mut conditions = TokenStream::new();
    if let Ok((header, invocation)) = parse_invocation(kind, &inline.text, &mut report) {
        let mut declaration = Declaration::new(&header);
        declaration.span = inline.spans(header.place).0;
        declaration.visibility = header.visibility.map(|place| inline.tokens(place)).unwrap_or_default();
        declaration.add_attributes(&header, |place| inline.tokens(place));
        let model = match invocation {
            Invocation::Inline(body) => {
                let settings = Settings { values: Vec::new(), conditions: &[], budget: Budget::MACRO };
                check(&header, &body, &settings, &mut report)
            }
            Invocation::File(path, place) => {
                let file = File { path, place, spans: inline.spans(place), overrides };
                file.model(&header, &mut declaration, &mut report, &mut output)
            }
        };
        match model.map(|model| generate(&model, &declaration, krate)) {
            Ok(Ok(items)) => output.extend(items),
            Ok(Err(why)) => _ = report.error(header.place, why),
            Err(_) => {}
        }
        conditions = declaration.conditions;
    }
    for diagnostic in report.finish() {
        output.extend(raise(&diagnostic, &diagnostic.words(), inline.spans(diagnostic.place), &conditions));
    }
    output
}

/// The file that a macro names, and where it does so.
struct File {
    path: String,
    place: Place,
    spans: (Span, Span),
    overrides: Overrides,
}

impl File {
    fn model(
        &self,
        header: &Header,
        declaration: &mut Declaration,
        report: &mut Report,
        output: &mut TokenStream,
    ) -> Outcome<Model> {
        let full = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join(&self.path);
        let help = "the path is relative to the crate's Cargo.toml";
        let text = read(&full, &self.path).map_err(|why| {
            report.add(Severity::Error, self.place, why, (!full.exists()).then(|| help.to_owned()));
            Failed
        })?;
        // Only an inclusion makes Cargo watch the file.
        let watched = std::path::absolute(&full).unwrap_or(full).to_string_lossy().into_owned();
        output.extend(quote!(
            const _: &[u8] = ::core::include_bytes!(#watched);
        ));
        let Reading { compiled, diagnostics } = analyze(&self.path, &text, &self.overrides, Some(header))
            .map_err(|error| report.error(self.place, error.0.trim_start_matches("error: ")))?;
        for (diagnostic, rendered) in diagnostics {
            // A span cannot point into the file, so the message carries the snippet. rustc adds the first word.
            let words = rendered.split_once(": ").map_or(&*rendered, |(_, words)| words);
            output.extend(raise(&diagnostic, words, self.spans, &declaration.conditions));
        }
        let compiled = compiled?;
        if let Err(error) = self.overrides.check_names(&compiled.consts) {
            report.error(self.place, error.0.trim_start_matches("error: "));
        }
        let Compiled { model, declaration: own, .. } = compiled;
        if !declaration.attributes.is_empty() {
            declaration.attributes.extend(quote!(#[doc = ""]));
        }
        declaration.attributes.extend(own.attributes);
        declaration.conditions.extend(own.conditions);
        Ok(model)
    }
}

fn raise(diagnostic: &Diagnostic, words: &str, spans: (Span, Span), conditions: &TokenStream) -> TokenStream {
    if diagnostic.is_error() {
        return error(words, spans);
    }
    // Using a deprecated item is the only way in which a macro can warn on stable Rust.
    let name = Ident::new("MODEL_WARNING", spans.0);
    quote!(#conditions const _: () = { #[deprecated(note = #words)] const #name: () = (); #name };)
}

/// rustc underlines from the first token of the call to the last.
fn error(message: &str, (first, last): (Span, Span)) -> TokenStream {
    let mut argument = Group::new(Delimiter::Brace, quote!(#message));
    argument.set_span(last);
    quote_spanned!(first=> ::core::compile_error! #argument)
}

/// Includes the output of `Build` in a module of its own, where it finds the crate whatever that is called.
fn include_model(krate: &TokenStream, stem: &TokenStream) -> Result<TokenStream, String> {
    let stem = litrs::StringLit::parse(stem.to_string()).map_err(|_| "expected a file's stem, such as \"soda\"")?;
    let stem = stem.value();
    let built = std::env::var_os("OUT_DIR").map(|folder| output_path(Path::new(&folder), stem));
    let built = built.filter(|path| path.is_file()).ok_or_else(|| {
        format!("no model `{stem}` was built\nhelp: in build.rs, give `{stem}.km` to `kronmark_compiler::Build`")
    })?;
    let built = built.to_string_lossy();
    let spell = |byte: u8| if byte.is_ascii_lowercase() { char::from(byte).to_string() } else { format!("{byte:03}") };
    let (module, facade) =
        (format_ident!("__model_{}", stem.bytes().map(spell).collect::<String>()), format_ident!("{FACADE}"));
    Ok(quote! {
        #[allow(unused_imports, unreachable_pub, clippy::wildcard_imports)]
        mod #module {
            use super::*;
            use #krate as #facade;
            ::core::include!(#built);
        }
        #[allow(unused_imports, unreachable_pub)]
        pub use #module::*;
    })
}
