//! The ways in: a file, a build script and the macros.

mod build;
mod compiled;
#[cfg(feature = "write")]
mod convert;
mod file;
mod hmm_network;
mod inline;
mod macros;
mod overrides;
mod reading;
#[cfg(feature = "rust-files")]
mod rust_file;
mod text;
mod with_clause;

pub use build::Build;
pub use compiled::Compiled;
#[cfg(feature = "write")]
pub use convert::Converted;
pub use file::{compile, load};
pub use macros::expand_macro;
pub use overrides::Overrides;

use crate::diagnostics::Place;
use crate::generate::Declaration;
use crate::syntax::tree::{AttributeKind, Header};
use proc_macro2::{Span, TokenStream};

impl Declaration {
    /// A public type, with the name in a header.
    fn new(header: &Header) -> Declaration {
        Declaration {
            name: header.name.clone(),
            span: Span::call_site(),
            visibility: quote::quote!(pub),
            attributes: TokenStream::new(),
            conditions: TokenStream::new(),
        }
    }

    /// Adds a header's attributes, given the tokens at each place in its text.
    fn add_attributes(&mut self, header: &Header, mut tokens: impl FnMut(Place) -> TokenStream) {
        for attribute in &header.attributes {
            let list =
                if attribute.kind == AttributeKind::Condition { &mut self.conditions } else { &mut self.attributes };
            list.extend(tokens(attribute.place));
        }
    }
}
