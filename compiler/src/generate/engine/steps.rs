//! A small model's forward, backward and Viterbi steps, written out with its numbers in place and its zeros dropped.

use crate::generate::literal::number;
use kronmark_runtime::model::tables::{FEW_STATES, Form, Tables};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

/// Past either of these, loops over stored tables are as fast, and quicker to compile.
const MOST_STATES: usize = 32;
const MOST_TRANSITIONS: usize = 256;

/// Up to this many transitions, one sequence is fastest on plain floats.
const MOST_SCALAR_TRANSITIONS: usize = 40;

/// The other state of a transition, its probability and its logarithm.
type Term = (usize, f64, f64);

/// The type `__KronmarkSteps`, if the model is small enough.
pub(super) fn unroll(tables: &Tables<'_>, private: &TokenStream) -> Option<TokenStream> {
    let states = tables.shape.states;
    if states > MOST_STATES || !tables.shape.is_plain() {
        return None;
    }
    let (mut into, mut out_of) = (vec![Vec::<Term>::new(); states], vec![Vec::<Term>::new(); states]);
    for (target, terms) in into.iter_mut().enumerate() {
        tables.for_each_source(tables.logs, target, |source, log| {
            let probability = tables.transition(source, target);
            if probability > 0.0 {
                terms.push((source, probability, log));
                out_of[source].push((target, probability, log));
            }
        });
    }
    let transitions: usize = into.iter().map(Vec::len).sum();
    // A stored background takes a few products a state, where unrolling would take one for every pair.
    let has_background = tables.shape.lanes[0].form == Form::Sparse && tables.shape.lanes[0].background[0].1 > 0;
    if transitions > MOST_TRANSITIONS || has_background {
        return None;
    }

    let is_scalar = states <= FEW_STATES && transitions <= MOST_SCALAR_TRANSITIONS;
    let states = number(states);
    let function = |name: TokenStream, lists: &[Vec<Term>], entry: fn(&[Term]) -> TokenStream| {
        let entries = lists.iter().map(|terms| entry(terms));
        quote! {
            #[inline(always)]
            fn #name<__V: #private::Vector>(__x: &[__V; #states]) -> [__V; #states] {
                [#(#entries),*]
            }
        }
    };
    let functions = [
        function(quote!(forward), &into, sum),
        function(quote!(backward), &out_of, sum),
        function(quote!(maximize), &into, maximum),
    ];
    Some(quote! {
        struct __KronmarkSteps;

        impl #private::Unrolled<#states> for __KronmarkSteps {
            const IS_SCALAR: bool = #is_scalar;
            #(#functions)*
        }
    })
}

fn operands(state: usize, weight: f64) -> (TokenStream, Literal) {
    let state = number(state);
    (quote!(__x[#state]), Literal::f64_unsuffixed(weight))
}

/// A long sum goes in two halves, which need not wait for each other.
fn sum(terms: &[Term]) -> TokenStream {
    if terms.len() < 4 {
        return products(terms);
    }
    let (first, second) = terms.split_at(terms.len() / 2);
    let (first, second) = (products(first), products(second));
    quote!(#first.plus(#second))
}

fn products(terms: &[Term]) -> TokenStream {
    let Some((&(state, probability, _), rest)) = terms.split_first() else { return quote!(__x[0].constant(0.0)) };
    let (value, weight) = operands(state, probability);
    let first = if probability == 1.0 { value } else { quote!(#value.scaled(#weight)) };
    let rest = rest.iter().map(|&(state, probability, _)| {
        let (value, weight) = operands(state, probability);
        quote!(.plus_scaled(#value, #weight))
    });
    quote!(#first #(#rest)*)
}

fn maximum(terms: &[Term]) -> TokenStream {
    match *terms {
        [] => quote!(__x[0].constant(::core::primitive::f64::NEG_INFINITY)),
        [(state, _, log)] => {
            let (value, weight) = operands(state, log);
            if log == 0.0 { value } else { quote!(#value.shifted(#weight)) }
        }
        _ => {
            let (first, second) = terms.split_at(terms.len() / 2);
            let (first, second) = (maximum(first), maximum(second));
            quote!(#first.greater(#second))
        }
    }
}
