//! The procedural macro behind `hmm!`, `chain!`, `san!` and `include_model!` of the `kronmark` crate. Use those instead.

use proc_macro::TokenStream;

/// Expands `[path of the kronmark crate] name_of_macro { input }`.
#[proc_macro]
pub fn hmm(input: TokenStream) -> TokenStream {
    kronmark_compiler::expand_macro(input.into()).into()
}
