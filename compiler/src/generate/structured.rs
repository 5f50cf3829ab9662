//! The Rust items of a structured `hmm`.

use super::hmm::Observed;
use super::labels::Labels;
use super::literal::number;
use super::states::{Composite, widest};
use super::{Companions, Declaration, docs, engine, identifier, restyle};
use crate::diagnostics::counted;
use crate::model::{HmmModel, StructureNames};
use heck::{ToSnakeCase, ToUpperCamelCase};
use kronmark_runtime::model::{Layout, Structure};
use proc_macro2::{Span, TokenStream};
use quote::quote;

pub(super) fn generate(
    model: &HmmModel,
    (structure, names): (&Structure, &StructureNames),
    declaration: &Declaration,
    krate: &TokenStream,
) -> Result<TokenStream, String> {
    let (name, state, signal) = (declaration.ident(""), declaration.ident("State"), declaration.ident("Signal"));
    let mut companions = Companions::default();
    let joint = Composite { parts: &names.chains, locals: &names.states, noun: "chain" };
    let (value, members) = joint.generate(declaration, krate, &mut companions);
    let size = if structure.outputs.len() == 1 {
        Observed::of(model).generate(model, declaration, krate, &mut companions)
    } else {
        observation(model, (structure, names), declaration, krate, &mut companions)
    };
    let (chains, sizes) = (number(structure.chains.len()), structure.sizes().into_iter().map(number));
    companions.impls.push(quote! {
        impl #name {
            /// The number of states of each chain.
            pub const CHAINS: [usize; #chains] = [#(#sizes),*];
            #size

            #krate::__with_alloc! {
                /// The chains and the outputs as plain data, which is what Gibbs sampling takes.
                #[must_use]
                pub fn structure(self) -> #krate::structure::Structure {
                    __KRONMARK_TABLES.structure()
                }
            }
        }

        impl #state {
            /// The joint state in which each chain is in the state with its index here.
            ///
            /// # Panics
            /// If there is not an index for each chain.
            #[must_use]
            pub fn from_indices(locals: &[u32]) -> Self {
                #value
            }
        }
    });
    if model.is_approximate {
        companions
            .impls
            .push(engine::tables(&Layout::describing(structure).map_err(|error| error.to_string())?.tables(), krate)?);
    } else {
        let (states, last) = (number(structure.states()), number(structure.states() - 1));
        companions.impls.push(engine::generate(&model.definition, krate, &name, &state, &signal)?);
        companions.impls.push(quote! {
            impl #name {
                /// The number of joint states.
                pub const STATES: usize = #states;
            }

            impl #state {
                /// The position among the joint states, with the last chain varying fastest. It is `usize::MAX` if a chain's
                /// state is out of range.
                #[must_use]
                pub fn index(self) -> usize {
                    let (state, mut chain, mut joint) = (self, 0, 0usize);
                    #(for &local in &#members {
                        let (index, size) = (__index(local, chain) as usize, #name::CHAINS[chain]);
                        if index >= size {
                            return usize::MAX;
                        }
                        (joint, chain) = (joint * size + index, chain + 1);
                    })*
                    let _ = chain;
                    joint
                }
            }

            impl #krate::Label for #state {
                const LAST: u64 = #last;

                #[inline]
                fn number(self) -> u64 {
                    self.index() as isize as u64
                }

                #[inline]
                fn from_number(number: u64) -> Self {
                    let (mut locals, mut rest) = ([0; #chains], number as u32);
                    for (local, size) in locals.iter_mut().zip(#name::CHAINS).rev() {
                        (*local, rest) = (rest % size as u32, rest / size as u32);
                    }
                    Self::from_indices(&locals)
                }
            }
        });
    }
    let derives = quote!(Clone, Copy, Debug, Default, PartialEq, Eq, Hash);
    let Companions { types, impls } = companions;
    Ok(declaration.items(&summary(model, structure, names), &derives, &quote!(;), &types, &quote!(#(#impls)*)))
}

/// Adds the struct that has a field for each output, and gives the model's constant for its size.
fn observation(
    model: &HmmModel,
    (structure, names): (&Structure, &StructureNames),
    declaration: &Declaration,
    krate: &TokenStream,
    companions: &mut Companions,
) -> TokenStream {
    let (signal, visibility) = (declaration.ident("Signal"), &declaration.visibility);
    let groups: Vec<_> = names.outputs.groups.iter().filter(|group| !group.members().is_empty()).collect();
    let spellings = || groups.iter().map(|group| &*group.name);
    let styled =
        restyle(spellings(), str::to_snake_case).into_iter().zip(restyle(spellings(), str::to_upper_camel_case));
    let (mut fields, mut written, mut drawn, mut dimension) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for (group, (field, stem)) in groups.iter().zip(styled) {
        let (field, output, alphabet) = (
            identifier(&field, Span::call_site()),
            &structure.outputs[group.first],
            widest(&names.alphabets[group.members()]),
        );
        let item = if alphabet.count > 0 {
            let labels = Labels::new(
                &alphabet,
                declaration.ident(&format!("{stem}Signal")),
                format!("A signal of `{}`.", group.name),
                None,
                krate,
            );
            companions.add_labels(&labels, visibility);
            let name = labels.name;
            quote!(#name)
        } else {
            Observed { dimension: output.dimension(), is_count: output.is_count() }.value_type(model)
        };
        let (first, size, count) = (number(dimension), number(output.dimension()), number(group.members().len()));
        let doc = group.doc.clone().unwrap_or_else(|| format!(" What `{}` observes.", group.name));
        let draw =
            quote!(|at: usize| <#item as #krate::Drawn>::from_draw(None, &components[#first + at * #size..][..#size]));
        let members = if group.axes.is_empty() {
            fields.push(quote!(#[doc = #doc] pub #field: #item));
            drawn.push(quote!(#field: (#draw)(0)?));
            quote!([self.#field])
        } else {
            fields.push(quote!(#[doc = #doc] pub #field: [#item; #count]));
            drawn.push(quote!(#field: {
                let mut members = [(#draw)(0)?; #count];
                for at in 1..#count {
                    members[at] = (#draw)(at)?;
                }
                members
            }));
            quote!(self.#field)
        };
        written.push(quote! {
            for (at, member) in #members.iter().enumerate() {
                #krate::Observation::components(member, #size, |place, value| put(#first + at * #size + place, value))?;
            }
        });
        dimension += group.members().len() * output.dimension();
    }
    let (doc, dimension) =
        (format!(" What `{}` observes at one step: each of its outputs.", declaration.name), number(dimension));
    companions.types.push(
        quote!(#[doc = #doc] #[derive(Clone, Copy, Debug, PartialEq)] #visibility struct #signal { #(#fields),* }),
    );
    companions.impls.push(quote! {
        impl #krate::Observation for #signal {
            #[inline]
            fn components(&self, dimension: usize, mut put: impl ::core::ops::FnMut(usize, f64)) -> #krate::Result<(), #krate::ErrorKind> {
                if dimension != #dimension {
                    return ::core::result::Result::Err(#krate::ErrorKind::WrongLength { expected: dimension, found: #dimension });
                }
                #(#written)*
                ::core::result::Result::Ok(())
            }
        }

        impl #krate::Drawn for #signal {
            fn from_draw(_: ::core::option::Option<u64>, components: &[f64]) -> ::core::option::Option<Self> {
                use ::core::option::Option::{None, Some};
                let components = components.get(..#dimension)?;
                Some(#signal { #(#drawn),* })
            }
        }
    });
    quote! {
        /// The number of components in an observation: those of each output in turn, where a signal is one.
        pub const DIMENSION: usize = #dimension;
    }
}

/// Lines of Markdown, to follow the user's own docs.
fn summary(model: &HmmModel, structure: &Structure, names: &StructureNames) -> Vec<String> {
    /// The most chains that are listed.
    const SHOWN: usize = 24;

    let parts =
        format!("{} and {}", counted(structure.chains.len(), "chain"), counted(structure.outputs.len(), "output"));
    let cost = match model.is_approximate {
        true => "Its hidden paths are drawn by Gibbs sampling.".to_owned(),
        false => format!("Exact inference needs {}.", structure.cost()),
    };
    let mut lines = vec![format!("A structured hidden Markov model with {parts}. {cost}"), String::new()];
    lines.extend(["| Chain | States | Reads |", "|---|--:|---|"].map(String::from));
    let name = |chain: usize| docs::escape(&names.chains.name(chain));
    for (index, chain) in structure.chains.iter().enumerate().take(SHOWN) {
        let reads: Vec<_> = chain.transitions.reads.iter().map(|&read| name(read)).collect();
        lines.push(format!("| {} | {} | {} |", name(index), chain.states, reads.join(", ")));
    }
    lines
}
