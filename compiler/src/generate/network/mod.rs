//! The Rust items of a `san` or a `chain`.

mod definition;
mod functions;

use super::docs::escape;
use super::labels::Labels;
use super::literal::{self, Element, number};
use super::{Companions, Declaration, identifier};
use crate::diagnostics::counted;
use crate::limits::CONST_ARRAY_ENTRIES;
use crate::model::{NetworkModel, Set};
use kronmark_runtime::network::Node;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};

pub(super) fn generate(model: &NetworkModel, declaration: &Declaration, krate: &TokenStream) -> TokenStream {
    let (name, state, measure) = (declaration.ident(""), declaration.ident("State"), declaration.ident("Measure"));
    let mut companions = Companions::default();
    let noun = if model.is_chain { "" } else { "automaton" };
    let composite = super::states::Composite { parts: &model.automata, locals: &model.locals, noun };
    let (value, members) = composite.generate(declaration, krate, &mut companions);
    let conversions = quote! {
        fn state_from_locals(locals: &[u32]) -> #state {
            #value
        }

        fn locals_of_state(state: &#state) -> __alloc::vec::Vec<u32> {
            let mut locals = __alloc::vec::Vec::with_capacity(__FIRST.len());
            #(for &local in &#members { locals.push(__index(local, locals.len())); })*
            locals
        }
    };
    let mut enumerate = |set: &Set, noun: &str, doc: String| {
        let (name, visibility) = (declaration.ident(noun), &declaration.visibility);
        if set.count == 0 {
            let doc = format!(" {doc} There are none.");
            return companions.types.push(
                quote!(#[doc = #doc] #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)] #visibility enum #name {}),
            );
        }
        let labels = Labels::new(set, name, doc, None, krate).in_camel_case();
        companions.add_labels(&labels, visibility);
    };
    enumerate(&model.measures, "Measure", format!("A measure or a result of `{}`.", declaration.name));
    if !model.is_chain {
        let doc = format!("A named event of `{}`. Its `index` is its place in the definition.", declaration.name);
        enumerate(&model.events, "Event", doc);
    }

    let params = &model.definition.params;
    let fields: Vec<_> = params.iter().map(|param| identifier(&param.name, Span::call_site())).collect();
    let defaults = params.iter().map(|param| param.value.literal());
    let field_docs = params.iter().zip(&model.param_docs).map(|(param, doc)| {
        format!("{} The default is {}.", doc.as_ref().map_or(String::new(), |doc| format!("{doc}\n\n")), param.value)
    });
    let shape = if fields.is_empty() { quote!(;) } else { quote!({ #(#[doc = #field_docs] pub #fields: f64),* }) };
    let index_of_measure = if model.measures.count == 0 { quote!(match measure {}) } else { quote!(measure.index()) };
    let (statics, define) = definition::generate(model, krate);
    let (functions, sizes) = (functions::generate(&model.definition), sizes(model, krate));
    let as_chain = model.is_chain.then(|| {
        quote! {
            impl #krate::chain::MarkovChain for #name {
                type State = #state;

                fn chain(&self) -> #krate::chain::Result<#krate::chain::Cow<'_, #krate::chain::Chain<#state>>> {
                    let params = __network::Generated::param_values(self);
                    let chain = __network::Network::definition(self).to_chain(&params)?;
                    let state = |index| __local(&[index as u32], 0);
                    let index = |state| ::core::option::Option::Some(__index(state, 0) as usize);
                    ::core::result::Result::Ok(#krate::chain::Cow::Owned(chain.with_states(state, index)))
                }
            }
        }
    });
    let derives = quote!(Clone, Copy, Debug, PartialEq);
    let Companions { types, impls } = companions;
    let hidden = quote! {
        #krate::__needs_alloc!();
        extern crate alloc as __alloc;
        use #krate::network as __network;

        #statics
        #functions
        #(#impls)*

        impl #name {
            #sizes

            /// A solver that keeps its plan and its buffers from one set of params to the next.
            #[must_use]
            pub fn solver() -> __network::Solver<Self> {
                <Self as __network::Generated>::solver()
            }
        }

        impl ::core::default::Default for #name {
            fn default() -> Self {
                Self { #(#fields: #defaults),* }
            }
        }

        impl __network::Generated for #name {
            type Measure = #measure;
            type State = #state;
            const COMPILED: ::core::option::Option<__network::Compiled> = ::core::option::Option::Some(__compiled);

            fn define() -> __network::Definition {
                #define
            }

            fn kept() -> &'static __network::Kept {
                static KEPT: __network::Kept = __network::Kept::new();
                &KEPT
            }

            fn param_values(&self) -> __alloc::vec::Vec<f64> {
                __alloc::vec![#(self.#fields),*]
            }

            fn index_of_measure(measure: #measure) -> usize {
                #index_of_measure
            }

            #conversions
        }

        #as_chain
    };
    declaration.items(&docs(model), &derives, &shape, &types, &hidden)
}

fn sizes(model: &NetworkModel, krate: &TokenStream) -> TokenStream {
    let counts: Vec<_> = model.locals.iter().map(|set| set.count).collect();
    if model.is_chain {
        let (states, arrays) = (number(counts[0]), chain_arrays(model, krate));
        return quote! {
            /// The number of states.
            pub const STATES: usize = #states;
            #arrays
        };
    }
    let (automata, product) =
        (number(counts.len()), counts.iter().map(|&count| count as f64).product::<f64>().literal());
    let counts = counts.into_iter().map(number);
    let reachable = match model.findings.as_ref().and_then(|findings| findings.reachable_states) {
        Some(states) => {
            let states = states.literal();
            quote!(Some(#states))
        }
        None => quote!(None),
    };
    quote! {
        /// The number of automata.
        pub const AUTOMATA: usize = #automata;
        /// The number of states of each automaton.
        pub const SIZES: [usize; #automata] = [#(#counts),*];
        /// The product of the sizes, which may pass any integer type.
        pub const PRODUCT_STATES: f64 = #product;
        /// The number of reachable states at the params' defaults, if the build could count them.
        pub const REACHABLE_STATES: ::core::option::Option<f64> = ::core::option::Option::#reachable;
    }
}

/// `START`, and `TRANSITIONS` or `RATES` if they are constant and not too many.
fn chain_arrays(model: &NetworkModel, krate: &TokenStream) -> TokenStream {
    let (definition, count) = (&model.definition, model.locals[0].count);
    let dense = |length: usize, entries: &mut dyn Iterator<Item = Option<(usize, f64)>>| {
        let mut values = (length <= CONST_ARRAY_ENTRIES).then(|| vec![0.0; length])?;
        for entry in entries {
            values[entry?.0] += entry?.1;
        }
        Some(values)
    };
    let mut start = definition.automata[0].start.iter().map(|&(state, weight)| Some((state as usize, weight)));
    let mut moves = definition.events.iter().flat_map(|event| {
        event.parts[0].moves.iter().map(|step| {
            let value = if definition.discrete { step.probability } else { event.rate };
            let Node::Constant(value) = definition.expressions.nodes[value.expr.0 as usize] else { return None };
            Some((step.from as usize * count + step.to as usize, value))
        })
    });
    let states = number(count);
    let start = dense(count, &mut start).map(|values| literal::array(&values, krate)).into_iter();
    let matrix =
        dense(count.saturating_mul(count), &mut moves).map(|values| literal::matrix(&values, count, krate)).into_iter();
    let (name, noun) = if definition.discrete { ("TRANSITIONS", "probability") } else { ("RATES", "rate") };
    let (name, doc) = (
        format_ident!("{name}"),
        format!(" The {noun} of going from a state (the row) to a state (the column), by index."),
    );
    quote! {
        #(
            /// The probability of each state at the start, by index.
            pub const START: [f64; #states] = #start;
        )*
        #(#[doc = #doc] pub const #name: [[f64; #states]; #states] = #matrix;)*
    }
}

/// Lines of Markdown, to follow the user's own docs.
fn docs(model: &NetworkModel) -> Vec<String> {
    if model.is_chain {
        let time = if model.definition.discrete { "discrete" } else { "continuous" };
        return vec![format!("A Markov chain in {time} time, with {}.", counted(model.locals[0].count, "state"))];
    }
    let mut lines = vec!["A stochastic automata network.".into(), String::new()];
    lines.extend(["| Automaton | Copies | States |", "|---|--:|---|"].map(String::from));
    for group in model.automata.groups.iter().filter(|group| !group.members().is_empty()) {
        let states = &model.locals[group.first];
        let shown: Vec<_> = states.names().take(12).map(|name| escape(&name)).collect();
        let more = if states.count > shown.len() { format!(", … ({} in all)", states.count) } else { String::new() };
        lines.push(format!("| {} | {} | {}{more} |", escape(&group.name), group.members().len(), shown.join(", ")));
    }
    lines
}
