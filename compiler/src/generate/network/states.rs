//! The types of a network's local and global states.

use crate::generate::labels::Labels;
use crate::generate::literal::number;
use crate::generate::{Declaration, identifier, restyle};
use crate::model::{NetworkModel, Set};
use heck::{ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Literal, Span, TokenStream};
use quote::quote;

/// Adds the types and their implementations, and gives the two conversions that `Generated` asks for.
pub(super) fn generate(
    model: &NetworkModel,
    declaration: &Declaration,
    krate: &TokenStream,
    types: &mut Vec<TokenStream>,
    impls: &mut Vec<TokenStream>,
) -> TokenStream {
    let (global, visibility, automata) =
        (declaration.ident("State"), &declaration.visibility, number(model.locals.len()));
    let firsts = model.locals.iter().map(|set| Literal::u64_unsuffixed(set.first_number.unwrap_or(0)));
    impls.push(quote! {
        static __FIRST: [u64; #automata] = [#(#firsts),*];

        fn __local<T: #krate::Label>(locals: &[u32], automaton: usize) -> T {
            T::from_number(__FIRST[automaton] + locals[automaton] as u64)
        }

        fn __index<T: #krate::Label>(local: T, automaton: usize) -> u32 {
            local.number().wrapping_sub(__FIRST[automaton]).min(u32::MAX as u64) as u32
        }
    });
    let mut declare = |set: &Set, name, owner: &str| {
        let labels = Labels::new(set, name, format!("A state of `{owner}`."), None, krate);
        types.push(labels.declaration(visibility));
        impls.push(labels.implementations());
    };
    let (value, indices) = if model.is_chain {
        declare(&model.locals[0], global.clone(), &declaration.name);
        (quote!(__local(locals, 0)), quote!(locals.push(__index(*state, 0));))
    } else {
        let groups: Vec<_> = model.automata.groups.iter().filter(|group| !group.members().is_empty()).collect();
        let names = || groups.iter().map(|group| &*group.name);
        let (mut fields, mut values, mut indices, mut shown) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let styled = restyle(names(), str::to_snake_case).into_iter().zip(restyle(names(), str::to_upper_camel_case));
        for (group, (field, stem)) in groups.iter().zip(styled) {
            let (field, local) = (identifier(&field, Span::call_site()), declaration.ident(&format!("{stem}State")));
            declare(&widest(&model.locals[group.members()]), local.clone(), &group.name);
            let (first, count) = (number(group.first), number(group.members().len()));
            let doc = group.doc.clone().unwrap_or_else(|| format!(" The state of `{}`.", group.name));
            let members = if group.axes.is_empty() {
                fields.push(quote!(#[doc = #doc] pub #field: #local));
                values.push(quote!(#field: __local(locals, #first)));
                quote!([state.#field])
            } else {
                let order = " Its members are in declared order from 0, the last index varying fastest.";
                fields.push(quote!(#[doc = #doc] #[doc = ""] #[doc = #order] pub #field: [#local; #count]));
                values.push(quote!(#field: ::core::array::from_fn(|at| __local(locals, #first + at))));
                quote!(state.#field)
            };
            indices.push(quote!(for &local in &#members { locals.push(__index(local, locals.len())); }));
            shown.push(quote! {
                for local in &#members {
                    ::core::write!(formatter, "{}{}", ::core::mem::replace(&mut comma, ","), local)?;
                }
            });
        }
        let doc = format!(" A global state of `{}`: the state of each automaton.", declaration.name);
        types.push(quote! {
            #[doc = #doc]
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
            #visibility struct #global { #(#fields),* }
        });
        impls.push(quote! {
            impl ::core::fmt::Display for #global {
                fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    let (state, mut comma) = (self, "");
                    #(#shown)*
                    ::core::result::Result::Ok(())
                }
            }
        });
        (quote!(#global { #(#values),* }), quote!(#(#indices)*))
    };
    quote! {
        fn state_from_locals(locals: &[u32]) -> #global {
            #value
        }

        fn locals_of_state(state: &#global) -> __alloc::vec::Vec<u32> {
            let mut locals = __alloc::vec::Vec::with_capacity(#automata);
            #indices
            locals
        }
    }
}

/// A set whose type serves every member of a family. Only ranges differ between members.
fn widest(sets: &[Set]) -> Set {
    let ends = |set: &Set| set.first_number.map(|first| (first, first + set.count as u64));
    match sets.iter().filter_map(ends).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) {
        Some((first, end)) => Set { first_number: Some(first), count: (end - first) as usize, ..Set::default() },
        None => sets[0].clone(),
    }
}
