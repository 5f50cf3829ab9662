//! The `with NAME = VALUE, …` that may follow a file's path in a macro.

use super::overrides::Overrides;
use proc_macro2::{Span, TokenStream, TokenTree};

fn is_mark(tree: &TokenTree, mark: char) -> bool {
    matches!(tree, TokenTree::Punct(found) if found.as_char() == mark)
}

/// Adds a macro's settings to `overrides`, unless it has those names, and gives the input before them.
pub(super) fn take(input: TokenStream, overrides: &mut Overrides) -> Result<Vec<TokenTree>, (&'static str, Span)> {
    let mut trees = Vec::from_iter(input);
    let begins =
        |three: &[TokenTree]| is_mark(&three[0], '=') && matches!(&three[2], TokenTree::Ident(word) if word == "with");
    let Some(at) = trees.windows(3).position(begins) else { return Ok(trees) };
    let settings = trees.split_off(at + 2);
    for setting in settings[1..].split(|tree| is_mark(tree, ',') || is_mark(tree, ';')) {
        match setting {
            [] if settings.len() > 1 => {}
            [TokenTree::Ident(name), equals, value @ ..] if is_mark(equals, '=') && !value.is_empty() => {
                let value = TokenStream::from_iter(value.iter().cloned()).to_string();
                overrides.values.entry(name.to_string()).or_insert(value);
            }
            _ => return Err(("expected `NAME = VALUE`", setting.first().unwrap_or(&settings[0]).span())),
        }
    }
    Ok(trees)
}
