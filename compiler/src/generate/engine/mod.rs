//! The tables and steps that inference runs on.

use kronmark_runtime::model::Definition;
use proc_macro2::{Ident, TokenStream};

/// The model's implementation of inference, or why it cannot have one.
pub(crate) fn generate(
    definition: &Definition,
    krate: &TokenStream,
    model: &Ident,
    state: &Ident,
    signal: &Ident,
) -> Result<TokenStream, String> {
    let _ = (definition, krate, model, state, signal);
    Ok(TokenStream::new())
}
