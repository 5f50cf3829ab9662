//! From a checked model to Rust items.

mod docs;
mod engine;
mod hmm;
mod labels;
mod literal;
mod network;
mod spelling;
mod states;
mod structured;

use crate::model::Model;
use labels::Labels;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use std::collections::HashSet;

/// How the user declared a model's type.
#[derive(Clone, Debug)]
pub(crate) struct Declaration {
    pub name: String,
    pub span: Span,
    pub visibility: TokenStream,
    /// Docs and attributes for the model's own type.
    pub attributes: TokenStream,
    /// The `#[cfg]` attributes, for every item.
    pub conditions: TokenStream,
}

/// What is generated beside a model's own type.
#[derive(Default)]
struct Companions {
    /// Those that the user can name.
    types: Vec<TokenStream>,
    impls: Vec<TokenStream>,
}

impl Companions {
    fn add_labels(&mut self, labels: &Labels, visibility: &TokenStream) {
        self.types.push(labels.declaration(visibility));
        self.impls.push(labels.implementations());
    }
}

/// Rust's keywords, other than those that the model language reserves too.
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn enum extern final fn gen impl \
    let loop macro match mod move mut override priv pub ref return static struct trait try type typeof unsafe \
    unsized use virtual where while yield";

fn identifier(name: &str, span: Span) -> Ident {
    let is_keyword = name.starts_with(char::is_lowercase) && KEYWORDS.split(' ').any(|keyword| keyword == name);
    if is_keyword { Ident::new_raw(name, span) } else { Ident::new(name, span) }
}

/// Names in another case. One that would be no identifier, or the same as an earlier one, gains underscores.
fn restyle<'a>(names: impl Iterator<Item = &'a str>, case: fn(&str) -> String) -> Vec<String> {
    let mut taken: HashSet<_> =
        ["_", "self", "Self", "super", "crate", "if", "else", "for", "in", "true", "false"].map(String::from).into();
    let style = |name| {
        let mut styled = case(name);
        if !styled.starts_with(unicode_ident::is_xid_start) || !styled.chars().all(unicode_ident::is_xid_continue) {
            styled = name.to_owned();
        }
        while !taken.insert(styled.clone()) {
            styled.push('_');
        }
        styled
    };
    names.map(style).collect()
}

/// All the items of a model. `krate` is the path of the `kronmark` crate.
pub(crate) fn generate(model: &Model, declaration: &Declaration, krate: &TokenStream) -> Result<TokenStream, String> {
    match model {
        Model::Hmm(hmm) => match hmm.structured() {
            Some(parts) => structured::generate(hmm, parts, declaration, krate),
            None => hmm::generate(hmm, declaration, krate),
        },
        Model::Network(network) => Ok(network::generate(network, declaration, krate)),
    }
}

impl Declaration {
    /// The model's name, with a suffix for one of its other types.
    fn ident(&self, suffix: &str) -> Ident {
        // Lints are silent in a macro's own tokens, so the name keeps the user's place but takes the macro's context.
        identifier(&format!("{}{suffix}", self.name), Span::call_site().located_at(self.span))
    }

    /// The model's struct, with `docs` after the user's own; its other types; and what has no name outside.
    fn items(
        &self,
        docs: &[String],
        derives: &TokenStream,
        fields: &TokenStream,
        types: &[TokenStream],
        hidden: &TokenStream,
    ) -> TokenStream {
        let (Declaration { visibility, attributes, conditions, .. }, name) = (self, self.ident(""));
        // Like the lines of a doc comment, each begins with a space.
        let docs = docs.iter().map(|line| if line.is_empty() { String::new() } else { format!(" {line}") });
        let allow = quote!(#[allow(dead_code, nonstandard_style, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]);
        quote! {
            #conditions
            #attributes
            #[doc = ""]
            #(#[doc = #docs])*
            #[derive(#derives)]
            #allow
            #visibility struct #name #fields

            #(#conditions #allow #types)*

            #conditions
            #allow
            #[allow(deprecated, trivial_numeric_casts, unused_extern_crates, unused_imports, unused_qualifications)]
            const _: () = {
                // The user's module may have no prelude.
                use ::core::{cmp::Ord as _, convert::{From as _, Into as _}, default::Default as _};
                use ::core::iter::{Extend as _, IntoIterator as _, Iterator as _};
                #hidden
            };
        }
    }
}
