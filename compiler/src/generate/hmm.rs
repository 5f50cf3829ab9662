//! The Rust items of an `hmm`.

use super::labels::Labels;
use super::literal::{self, Element, number};
use super::{Companions, Declaration, docs, engine};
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
    let (name, signal) = (declaration.ident(""), declaration.ident("Signal"));
    let states = Labels::new(
        &model.states,
        declaration.ident("State"),
        format!("A state of `{}`.", declaration.name),
        None,
        krate,
    );
    let mut companions = Companions::default();
    companions.add_labels(&states, &declaration.visibility);
    let signal_size = Observed::of(model).generate(model, declaration, krate, &mut companions);
    let engine = engine::generate(&model.definition, krate, &name, &states.name, &signal)?;
    let arrays = match model.definition.precision {
        Precision::F64 => arrays(model, |value| value, krate),
        Precision::F32 => arrays(model, |value| value as f32, krate),
    };
    let state_count = number(model.states.count);
    let Companions { types, impls } = companions;
    let hidden = quote! {
        impl #name {
            /// The number of hidden states.
            pub const STATES: usize = #state_count;
            #signal_size
            #arrays
        }
        #(#impls)*
        #engine
    };
    let derives = quote!(Clone, Copy, Debug, Default, PartialEq, Eq, Hash);
    Ok(declaration.items(&docs::tables(model), &derives, &quote!(;), &types, &hidden))
}

/// What a model with one output observes: a signal, where the dimension is 0, or numbers.
pub(super) struct Observed {
    pub dimension: usize,
    pub is_count: bool,
}

impl Observed {
    pub fn of(model: &HmmModel) -> Observed {
        Observed { dimension: model.definition.dimension(), is_count: model.definition.is_count() }
    }

    pub fn value_type(&self, model: &HmmModel) -> TokenStream {
        let float = if model.definition.precision == Precision::F32 { quote!(f32) } else { quote!(f64) };
        match (self.dimension, number(self.dimension)) {
            _ if self.is_count => quote!(u32),
            (1, _) => float,
            (_, dimension) => quote!([#float; #dimension]),
        }
    }

    /// Adds the type of an observation, and gives the model's constant for its size.
    pub fn generate(
        &self,
        model: &HmmModel,
        declaration: &Declaration,
        krate: &TokenStream,
        companions: &mut Companions,
    ) -> TokenStream {
        let (signal, visibility) = (declaration.ident("Signal"), &declaration.visibility);
        if self.dimension == 0 {
            let labels =
                Labels::new(&model.signals, signal, format!("A signal of `{}`.", declaration.name), model.other, krate);
            companions.add_labels(&labels, visibility);
            let count = number(model.signals.count);
            return quote! {
                /// The number of signals.
                pub const SIGNALS: usize = #count;
            };
        }
        let (doc, alias) = (format!(" What `{}` observes at one step.", declaration.name), self.value_type(model));
        companions.types.push(quote!(#[doc = #doc] #visibility type #signal = #alias;));
        let dimension = number(self.dimension);
        quote! {
            /// The number of components in an observation.
            pub const DIMENSION: usize = #dimension;
        }
    }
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
