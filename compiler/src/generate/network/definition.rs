//! A network's definition as static tables, and the code that rebuilds it from them.
//!
//! A long queue has a move for each place in it, and rustc is quick only over flat arrays of numbers.

use crate::generate::literal::{Element, array, number};
use crate::model::NetworkModel;
use kronmark_runtime::network::{Automaton, Formula, Node, States};
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use std::fmt::Debug;

/// A variant without fields.
pub(super) fn variant(value: impl Debug) -> proc_macro2::Ident {
    format_ident!("{}", format!("{value:?}"))
}

fn table<T: Element>(name: &str, values: &[T], krate: &TokenStream) -> TokenStream {
    let (name, element, length, values) =
        (format_ident!("{name}"), T::name(), number(values.len()), array(values, krate));
    quote!(static #name: [#element; #length] = #values;)
}

/// The statics, and the body of `define`.
pub(super) fn generate(model: &NetworkModel, krate: &TokenStream) -> (TokenStream, TokenStream) {
    let definition = &model.definition;
    let (mut constants, mut tables, mut operations, mut lists) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (at, node) in definition.expressions.nodes.iter().enumerate() {
        let operands: Vec<_> = node.operands().map(|operand| operand.0).collect();
        let exprs = operands.iter().map(|operand| quote!(__network::Expr(#operand)));
        match *node {
            Node::Constant(value) => constants.push(value),
            Node::Table(automaton, ref values) => {
                let values = array(values, krate);
                tables.push(quote!((#automaton, &#values)));
            }
            Node::Param(index) => operations.push(quote!(Param(#index))),
            Node::State(index) => operations.push(quote!(State(#index))),
            Node::Measure(index) => operations.push(quote!(Measure(#index))),
            Node::Unary(operation, _) => {
                let operation = variant(operation);
                operations.push(quote!(Unary(__network::Unary::#operation #(, #exprs)*)));
            }
            Node::Binary(operation, ..) => {
                let operation = variant(operation);
                operations.push(quote!(Binary(__network::Binary::#operation #(, #exprs)*)));
            }
            Node::If(..) => operations.push(quote!(If(#(#exprs),*))),
            // A static cannot hold the list, so this node is replaced.
            Node::Index(..) => {
                let (index, items) = (operands[0], array(&operands[1..], krate));
                operations.push(quote!(Constant(0.0)));
                lists.push(quote!((#at, #index, &#items)));
            }
        }
    }
    // Each event is its rate and its number of parts, each part its automaton and its number of moves.
    let (mut events, mut parts, mut moves) = (Vec::new(), Vec::new(), Vec::new());
    for event in &definition.events {
        events.extend([event.rate.expr.0, event.parts.len() as u32]);
        for part in &event.parts {
            parts.extend([part.automaton as u32, part.moves.len() as u32]);
            moves.extend(part.moves.iter().flat_map(|step| [step.from, step.to, step.probability.expr.0]));
        }
    }
    let arrays = [("__EVENTS", events), ("__PARTS", parts), ("__MOVES", moves)]
        .map(|(name, values)| table(name, &values, krate));
    let constants = table("__CONSTANTS", &constants, krate);
    let event_names = definition.events.iter().map(|event| &event.name).take_while(|name| !name.is_empty());
    let automata = definition.automata.iter().map(|it| automaton(it, krate));
    let params = definition.params.iter().map(|param| {
        let (name, value) = (&param.name, param.value.literal());
        quote!((#name, #value))
    });
    let measures = definition.measures.iter().map(|measure| {
        let (name, kind, expr) = (&measure.name, variant(measure.kind), measure.formula.expr.0);
        quote!((#name, __network::MeasureKind::#kind, #expr))
    });
    let joint_start = definition.joint_start.iter().map(|(state, probability)| {
        let (state, probability) = (array(state, krate), probability.literal());
        quote!((&#state, #probability))
    });
    let statics = quote! {
        #constants
        #(#arrays)*
        static __TABLES: &[(usize, &[f64])] = &[#(#tables),*];
        static __OPERATIONS: &[__network::Node] = &[#(__network::Node::#operations),*];
        static __LISTS: &[(usize, u32, &[u32])] = &[#(#lists),*];
        static __EVENT_NAMES: &[&str] = &[#(#event_names),*];
        static __AUTOMATA: &[(&str, &[&str], u32, &[u32], &[f64])] = &[#(#automata),*];
        static __JOINT_START: &[(&[u32], f64)] = &[#(#joint_start),*];
        static __PARAMS: &[(&str, f64)] = &[#(#params),*];
        static __MEASURES: &[(&str, __network::MeasureKind, u32)] = &[#(#measures),*];
    };
    (statics, rebuild(&definition.name, definition.discrete, definition.claim))
}

/// Its name, the names of its states, their number, and the states that it may start in with their probabilities.
fn automaton(automaton: &Automaton, krate: &TokenStream) -> TokenStream {
    let names = if let States::Named(names) = &automaton.states { &names[..] } else { &[] };
    let (name, count) = (&automaton.name, Literal::usize_unsuffixed(automaton.states.count()));
    let (states, weights): (Vec<u32>, Vec<f64>) = automaton.start.iter().copied().unzip();
    let (states, weights) = (array(&states, krate), array(&weights, krate));
    quote!((#name, &[#(#names),*], #count, &#states, &#weights))
}

fn rebuild(name: &str, discrete: bool, claim: Option<Formula>) -> TokenStream {
    let claim = claim.map(|claim| claim.expr.0).into_iter();
    quote! {
        use __network::{Automaton, Definition, Event, Expr, Formula, Measure, Move, Node, Param, Part, States};

        let formula = |expr: u32| Formula::from(Expr(expr));
        let mut definition = Definition { name: #name.into(), discrete: #discrete, ..Definition::default() };
        for (&(name, names, count, starts, weights), &first) in __AUTOMATA.iter().zip(&__FIRST) {
            let states = match names {
                [] => States::Range { first: first as i64, count },
                _ => States::Named(names.iter().map(|&name| name.into()).collect()),
            };
            let start = starts.iter().copied().zip(weights.iter().copied()).collect();
            definition.automata.push(Automaton { name: name.into(), states, start });
        }
        let nodes = &mut definition.expressions.nodes;
        nodes.extend(__CONSTANTS.iter().map(|&value| Node::Constant(value)));
        nodes.extend(__TABLES.iter().map(|&(automaton, values)| Node::Table(automaton, values.into())));
        nodes.extend_from_slice(__OPERATIONS);
        for &(at, index, items) in __LISTS {
            nodes[at] = Node::Index(Expr(index), items.iter().copied().map(Expr).collect());
        }
        let mut moves = __MOVES.chunks(3).map(|step| Move { from: step[0], to: step[1], probability: formula(step[2]) });
        let mut parts = __PARTS.chunks(2).map(|part| Part {
            automaton: part[0] as usize,
            moves: moves.by_ref().take(part[1] as usize).collect(),
        });
        for (event, &name) in __EVENTS.chunks(2).zip(__EVENT_NAMES.iter().chain(::core::iter::repeat(&""))) {
            let parts = parts.by_ref().take(event[1] as usize).collect();
            definition.events.push(Event { name: name.into(), rate: formula(event[0]), parts });
        }
        definition.joint_start.extend(__JOINT_START.iter().map(|&(state, probability)| (state.into(), probability)));
        definition.params.extend(__PARAMS.iter().map(|&(name, value)| Param { name: name.into(), value }));
        for &(name, kind, expr) in __MEASURES {
            definition.measures.push(Measure { name: name.into(), kind, formula: formula(expr) });
        }
        #(definition.claim = ::core::option::Option::Some(formula(#claim));)*
        definition
    }
}
