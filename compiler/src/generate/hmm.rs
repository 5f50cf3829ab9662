//! The Rust items of an `hmm`.

use super::labels::Labels;
use super::literal::{self, Element, number};
use super::{Declaration, docs, engine};
use crate::limits::CONST_ARRAY_ENTRIES;
use crate::model::HmmModel;
use kronmark_runtime::model::{Precision, Row};
use proc_macro2::TokenStream;
use quote::quote;

pub(super) fn generate(
    model: &HmmModel,
    declaration: &Declaration,
    krate: &TokenStream,
) -> Result<TokenStream, String> {
    let (name, visibility) = (declaration.ident(""), &declaration.visibility);
    let labels = |set, noun: &'static str, other| {
        let doc = format!("A {} of `{}`.", noun.to_lowercase(), declaration.name);
        Labels::new(set, declaration.ident(noun), doc, other, krate)
    };
    let (states, signals) = (labels(&model.states, "State", None), labels(&model.signals, "Signal", model.other));
    let engine = engine::generate(&model.definition, krate, &name, &states.name, &signals.name)?;
    let arrays = match model.definition.precision {
        Precision::F64 => arrays(model, |value| value, krate),
        Precision::F32 => arrays(model, |value| value as f32, krate),
    };
    let tables = docs::tables(model);
    let (state_count, signal_count) = (number(model.states.count), number(model.signals.count));
    let (state_type, state_impls) = (states.declaration(visibility), states.implementations());
    let (signal_type, signal_impls, signal_size) = match model.definition.distributions.first() {
        Some(distribution) => {
            let (signal, dimension) = (&signals.name, number(distribution.dimension()));
            let float = if model.definition.precision == Precision::F32 { quote!(f32) } else { quote!(f64) };
            let alias = match distribution.dimension() {
                _ if distribution.is_count() => quote!(u32),
                1 => float,
                _ => quote!([#float; #dimension]),
            };
            let doc = format!(" What `{}` observes at one step.", declaration.name);
            let size = quote! {
                /// The number of components in an observation.
                pub const DIMENSION: usize = #dimension;
            };
            (quote!(#[doc = #doc] #visibility type #signal = #alias;), TokenStream::new(), size)
        }
        None => {
            let size = quote! {
                /// The number of signals.
                pub const SIGNALS: usize = #signal_count;
            };
            (signals.declaration(visibility), signals.implementations(), size)
        }
    };
    let hidden = quote! {
        impl #name {
            /// The number of hidden states.
            pub const STATES: usize = #state_count;
            #signal_size
            #arrays
        }
        #state_impls
        #signal_impls
        #engine
    };
    let derives = quote!(Clone, Copy, Debug, Default, PartialEq, Eq, Hash);
    Ok(declaration.items(&tables, &derives, &quote!(;), &[state_type, signal_type], &hidden))
}

/// `START`, `TRANSITIONS` and `EMISSIONS`, each unless it is too large or empty.
fn arrays<T: Element>(model: &HmmModel, convert: fn(f64) -> T, krate: &TokenStream) -> TokenStream {
    let dense = |rows: &[Row], columns: usize| {
        (1..=CONST_ARRAY_ENTRIES).contains(&rows.len().saturating_mul(columns)).then(|| {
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
