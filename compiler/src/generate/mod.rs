//! From a checked model to Rust items.

mod docs;
mod engine;
mod labels;
mod literal;
mod spelling;

use crate::limits::CONST_ARRAY_ENTRIES;
use crate::model::Model;
use kronmark_runtime::model::{Precision, Row};
use labels::Labels;
use literal::{Element, number};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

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

/// Rust's keywords, other than those that the model language reserves too.
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn enum extern final fn gen impl \
    let loop macro match mod move mut override priv pub ref return static struct trait try type typeof unsafe \
    unsized use virtual where while yield";

fn identifier(name: &str, span: Span) -> Ident {
    let is_keyword = name.starts_with(char::is_lowercase) && KEYWORDS.split(' ').any(|keyword| keyword == name);
    if is_keyword { Ident::new_raw(name, span) } else { Ident::new(name, span) }
}

/// All the items of a model. `krate` is the path of the `kronmark` crate.
pub(crate) fn generate(model: &Model, declaration: &Declaration, krate: &TokenStream) -> Result<TokenStream, String> {
    let Declaration { visibility, attributes, conditions, .. } = declaration;
    // Lints are silent in a macro's own tokens, so the name keeps the user's place but takes the macro's context.
    let span = Span::call_site().located_at(declaration.span);
    let name = identifier(&declaration.name, span);
    let labels = |set, noun: &'static str, other| {
        let name = identifier(&format!("{}{noun}", declaration.name), span);
        Labels::new(set, name, format!("A {} of `{}`.", noun.to_lowercase(), declaration.name), other, krate)
    };
    let (states, signals) = (labels(&model.states, "State", None), labels(&model.signals, "Signal", model.other));
    let engine = engine::generate(&model.definition, krate, &name, &states.name, &signals.name)?;
    let arrays = match model.definition.precision {
        Precision::F64 => arrays(model, |value| value, krate),
        Precision::F32 => arrays(model, |value| value as f32, krate),
    };
    let tables = docs::tables(model);
    let (state_count, signal_count) = (number(model.states.count), number(model.signals.count));
    let (state_type, signal_type) = (states.declaration(visibility), signals.declaration(visibility));
    let (state_impls, signal_impls) = (states.implementations(), signals.implementations());
    let allow = quote!(#[allow(dead_code, non_camel_case_types, clippy::all, clippy::pedantic, clippy::nursery)]);
    Ok(quote! {
        #conditions
        #attributes
        #(#[doc = #tables])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #allow
        #visibility struct #name;

        #conditions #allow #state_type
        #conditions #allow #signal_type

        #conditions
        #allow
        #[allow(deprecated, trivial_numeric_casts, unused_qualifications)]
        const _: () = {
            impl #name {
                /// The number of hidden states.
                pub const STATES: usize = #state_count;
                /// The number of signals.
                pub const SIGNALS: usize = #signal_count;
                #arrays
            }
            #state_impls
            #signal_impls
            #engine
        };
    })
}

/// `START`, `TRANSITIONS` and `EMISSIONS`, each unless it is too large.
fn arrays<T: Element>(model: &Model, convert: fn(f64) -> T, krate: &TokenStream) -> TokenStream {
    let dense = |rows: &[Row], columns: usize| {
        (rows.len().saturating_mul(columns) <= CONST_ARRAY_ENTRIES).then(|| {
            let mut values = Vec::with_capacity(rows.len() * columns);
            for row in rows {
                let first = values.len();
                values.resize(first + columns, convert(row.fill));
                for &(member, value) in &row.entries {
                    values[first + member as usize] = convert(value);
                }
            }
            values
        })
    };
    let (float, definition, states) = (T::name(), &model.definition, number(model.states.count));
    let start = dense(std::slice::from_ref(&definition.start), model.states.count).map(|values| {
        let values = literal::array(&values, krate);
        quote! {
            /// The probability of each state at the first step, by index.
            pub const START: [#float; #states] = #values;
        }
    });
    let table = |name: TokenStream, doc: &str, rows: &[Row], columns: usize| {
        let (values, columns) = (literal::matrix(&dense(rows, columns)?, columns, krate), number(columns));
        Some(quote!(#[doc = #doc] pub const #name: [[#float; #columns]; #states] = #values;))
    };
    let doc = " The probability of going from a state (the row) to a state (the column), by index.";
    let transitions = table(quote!(TRANSITIONS), doc, &definition.transitions, model.states.count);
    let doc = " The probability that a state (the row) emits a signal (the column), by index.";
    let emissions = table(quote!(EMISSIONS), doc, &definition.emissions, model.signals.count);
    quote!(#start #transitions #emissions)
}
