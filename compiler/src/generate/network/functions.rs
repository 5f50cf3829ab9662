//! A network's functional rates, probabilities and measures, as straight-line Rust.

use super::definition::variant;
use crate::generate::literal::Element;
use crate::limits::COMPILED_OPERATIONS;
use kronmark_runtime::network::{Definition, Expr, MeasureKind, Node};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use std::collections::BTreeSet;

/// The function `__compiled`. What does not fit within the limit is left to the runtime's interpreter.
pub(super) fn generate(definition: &Definition) -> TokenStream {
    let nodes = &definition.expressions.nodes;
    let moves = definition.events.iter().flat_map(|event| &event.parts).flat_map(|part| &part.moves);
    let measures = definition.measures.iter().filter(|measure| measure.kind == MeasureKind::Expectation);
    let rates = definition.events.iter().map(|event| event.rate);
    let formulas = rates.chain(moves.map(|step| step.probability)).chain(measures.map(|measure| measure.formula));
    // Constants come first among the nodes, and need no code.
    let first_table = nodes.partition_point(|node| matches!(node, Node::Constant(_)));
    let roots: BTreeSet<_> =
        formulas.map(|formula| formula.expr).filter(|expr| expr.0 as usize >= first_table).collect();

    let value = |expr: Expr| match nodes[expr.0 as usize] {
        Node::Constant(value) => value.literal(),
        _ => quote::ToTokens::into_token_stream(format_ident!("value{}", expr.0)),
    };
    let statement = |&expr: &Expr| {
        let node = &nodes[expr.0 as usize];
        let operands: Vec<_> = node.operands().map(value).collect();
        let computed = match *node {
            Node::Param(index) => quote!(params[#index]),
            Node::State(automaton) => quote!(state[#automaton] as f64),
            Node::Table(automaton, _) => {
                let table = expr.0 as usize - first_table;
                quote!(__TABLES[#table].1[state[#automaton] as usize])
            }
            Node::Unary(operation, _) => {
                let operation = variant(operation);
                quote!(__network::Unary::#operation.apply(#(#operands),*))
            }
            Node::Binary(operation, ..) => {
                let operation = variant(operation);
                quote!(__network::Binary::#operation.apply(#(#operands),*))
            }
            Node::If(..) => quote!(choose(#(#operands),*)),
            Node::Index(..) => {
                let (index, items) = (&operands[0], &operands[1..]);
                quote!(pick(#index, &[#(#items),*]))
            }
            Node::Constant(_) | Node::Measure(_) => quote!(f64::NAN),
        };
        let name = value(expr);
        quote!(let #name = #computed;)
    };
    let mut room = COMPILED_OPERATIONS;
    let arms = roots.into_iter().map_while(|root| {
        let (mut needed, mut waiting) = (BTreeSet::new(), vec![root]);
        while let Some(expr) = waiting.pop() {
            room = room.checked_sub(1)?;
            if expr.0 as usize >= first_table && needed.insert(expr) {
                waiting.extend(nodes[expr.0 as usize].operands());
            }
        }
        let (number, statements, result) = (root.0, needed.iter().map(statement), value(root));
        Some(quote!(#number => { #(#statements)* #result }))
    });
    quote! {
        #[allow(unused_variables, unreachable_code)]
        fn __compiled(expr: __network::Expr, state: &[u32], params: &[f64]) -> ::core::option::Option<f64> {
            fn choose(condition: f64, then: f64, otherwise: f64) -> f64 {
                if condition.is_nan() { condition } else if condition == 0.0 { otherwise } else { then }
            }
            fn pick(index: f64, items: &[f64]) -> f64 {
                items.get(index as usize).filter(|_| index as usize as f64 == index).map_or(f64::NAN, |&item| item)
            }
            ::core::option::Option::Some(match expr.0 {
                #(#arms)*
                _ => return ::core::option::Option::None,
            })
        }
    }
}
