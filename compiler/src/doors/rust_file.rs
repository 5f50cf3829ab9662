//! Finds a model among the macro invocations of a Rust file.

use super::overrides::Overrides;
use super::with_clause;
use crate::diagnostics::{Error, list_names};
use crate::syntax::tree::ModelKind;
use proc_macro2::{Group, TokenStream, TokenTree};
use std::ops::Range;

pub(super) struct Found {
    pub kind: ModelKind,
    /// The file up to the end of the macro's input, with spaces for all that comes before that input.
    pub text: String,
    /// With the macro's own settings.
    pub overrides: Overrides,
}

/// The model with this name, or else the only one.
pub(super) fn find(path: &str, text: &str, wanted: Option<&str>, overrides: &Overrides) -> Result<Found, Error> {
    let refuse = |line: usize, why: &str| Error::plain(format!("{path}:{line}: {why}"));
    let tokens =
        text.parse().map_err(|error: proc_macro2::LexError| refuse(error.span().start().line, "this is not Rust"))?;
    let mut models = Vec::new();
    for (kind, input) in invocations(tokens) {
        let mut overrides = overrides.clone();
        let trees =
            with_clause::take(input.stream(), &mut overrides).map_err(|(why, span)| refuse(span.start().line, why))?;
        let start = input.span_open().byte_range().end;
        let range = start..trees.last().map_or(start, |last| last.span().byte_range().end);
        models.push((name(&trees), input.span().start().line, kind, range, overrides));
    }
    let names = list_names(models.iter().map(|model| model.0.clone()));
    models.retain(|model| wanted.is_none_or(|wanted| model.0 == wanted || wanted.parse() == Ok(model.1)));
    let is_alone = models.len() == 1;
    Err(Error::plain(match (models.pop(), wanted) {
        (Some((.., kind, Range { start, end }, overrides)), _) if is_alone => {
            return Ok(Found { kind, text: " ".repeat(start) + &text[start..end], overrides });
        }
        (Some((name, ..)), None) => format!("{path} has the models {names}\nhelp: choose one, as in {path}:{name}"),
        (Some((name, line, ..)), _) => {
            format!("several models are named `{name}`\nhelp: choose one by its line, as in {path}:{line}")
        }
        (None, Some(wanted)) if !names.is_empty() => format!("{path} has no model `{wanted}`, but it has {names}"),
        (None, _) => format!("{path} has no `hmm!`, `chain!` or `san!`"),
    }))
}

/// The word before the body or the `=`, so that even a model with mistakes can be chosen.
fn name(trees: &[TokenTree]) -> String {
    let word = |tree: &TokenTree| if let TokenTree::Ident(word) = tree { Some(word.to_string()) } else { None };
    trees.iter().filter_map(word).find(|word| word != "pub").unwrap_or_default()
}

/// In the order of the text. Those in the definition of a macro are only patterns.
fn invocations(tokens: TokenStream) -> Vec<(ModelKind, Group)> {
    let (mut found, mut waiting) = (Vec::new(), vec![tokens]);
    while let Some(stream) = waiting.pop() {
        let trees = Vec::from_iter(stream);
        let call = |at: Option<usize>| match trees.get(at?..)? {
            [TokenTree::Ident(name), TokenTree::Punct(mark), ..] if mark.as_char() == '!' => Some(name.to_string()),
            _ => None,
        };
        for (at, tree) in trees.iter().enumerate() {
            match (tree, call(at.checked_sub(2)).and_then(|name| ModelKind::named(&name))) {
                (TokenTree::Group(input), Some(kind)) => found.push((kind, input.clone())),
                (TokenTree::Group(group), None) if call(at.checked_sub(3)).as_deref() != Some("macro_rules") => {
                    waiting.push(group.stream());
                }
                _ => {}
            }
        }
    }
    found.sort_by_key(|(_, input)| input.span().byte_range().start);
    found
}
