//! The types of the local and global states of a network, or of the chains of a structured HMM.

use crate::generate::labels::Labels;
use crate::generate::literal::number;
use crate::generate::{Companions, Declaration, identifier, restyle};
use crate::model::Set;
use heck::{ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Literal, Span, TokenStream};
use quote::quote;

/// A global state: one state of each of some automata or chains.
pub(super) struct Composite<'a> {
    pub parts: &'a Set,
    pub locals: &'a [Set],
    /// What a part is called; nothing where the one part is the whole model.
    pub noun: &'a str,
}

impl Composite<'_> {
    /// Adds the types and their implementations. It gives an expression for the state with the indices `locals`, and an array
    /// for each field of `state`, whose items `__index` takes.
    pub fn generate(
        &self,
        declaration: &Declaration,
        krate: &TokenStream,
        companions: &mut Companions,
    ) -> (TokenStream, Vec<TokenStream>) {
        let (global, visibility, automata) =
            (declaration.ident("State"), &declaration.visibility, number(self.locals.len()));
        let firsts = self.locals.iter().map(|set| Literal::u64_unsuffixed(set.first_number.unwrap_or(0)));
        companions.impls.push(quote! {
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
            companions.add_labels(&labels, visibility);
        };
        if self.noun.is_empty() {
            declare(&self.locals[0], global.clone(), &declaration.name);
            return (quote!(__local(locals, 0)), vec![quote!([*state])]);
        }
        let groups: Vec<_> = self.parts.groups.iter().filter(|group| !group.members().is_empty()).collect();
        let names = || groups.iter().map(|group| &*group.name);
        let (mut fields, mut values, mut indices, mut shown) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let styled = restyle(names(), str::to_snake_case).into_iter().zip(restyle(names(), str::to_upper_camel_case));
        for (group, (field, stem)) in groups.iter().zip(styled) {
            let (field, local) = (identifier(&field, Span::call_site()), declaration.ident(&format!("{stem}State")));
            declare(&widest(&self.locals[group.members()]), local.clone(), &group.name);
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
            indices.push(members.clone());
            shown.push(quote! {
                for local in &#members {
                    ::core::write!(formatter, "{}{}", ::core::mem::replace(&mut comma, ","), local)?;
                }
            });
        }
        let doc = format!(" A global state of `{}`: the state of each {}.", declaration.name, self.noun);
        companions.types.push(quote! {
            #[doc = #doc]
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
            #visibility struct #global { #(#fields),* }
        });
        companions.impls.push(quote! {
            impl ::core::fmt::Display for #global {
                fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    let (state, mut comma) = (self, "");
                    #(#shown)*
                    ::core::result::Result::Ok(())
                }
            }
        });
        (quote!(#global { #(#values),* }), indices)
    }
}

/// A set whose type serves every member of a family. Only ranges differ between members.
pub(super) fn widest(sets: &[Set]) -> Set {
    let ends = |set: &Set| set.first_number.map(|first| (first, first + set.count as u64));
    match sets.iter().filter_map(ends).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) {
        Some((first, end)) => Set { first_number: Some(first), count: (end - first) as usize, ..Set::default() },
        None => sets[0].clone(),
    }
}
