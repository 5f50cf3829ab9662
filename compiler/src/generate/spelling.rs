//! Conversions between a model's members and their names.
//!
//! The names are data, not `match` arms, so that an alphabet of any size compiles quickly: one string, the bounds of
//! each name in it, and a hash table of indices.

use super::labels::Labels;
use super::literal::{array, number};
use crate::model::single_letter;
use proc_macro2::{Literal, TokenStream};
use quote::quote;

/// Marks a vacant place in the lookup tables.
const VACANT: u32 = u32::MAX;

const HASH_FACTOR: u32 = 0x9e37_79b1;

/// Generated code repeats this. The high bits are the well-mixed ones.
fn hash(text: &str) -> u32 {
    text.bytes().fold(1, |hash: u32, byte| (hash.rotate_left(5) ^ u32::from(byte)).wrapping_mul(HASH_FACTOR))
}

/// The indices of the names, each at its hash or in the first vacant place after it.
fn hash_table(names: &[String], bits: u32) -> Vec<u32> {
    let mut slots = vec![VACANT; 1 << bits];
    for (index, name) in (0..).zip(names) {
        let mut slot = (hash(name) >> (32 - bits)) as usize;
        while slots[slot] != VACANT {
            slot = (slot + 1) % slots.len();
        }
        slots[slot] = index;
    }
    slots
}

/// `Display`, `Debug` and `Parse`.
pub(super) fn implementations(labels: &Labels) -> TokenStream {
    let Labels { name, krate, set, .. } = labels;
    let names: Vec<_> = set.names().collect();
    let mut bounds = vec![0];
    let mut letters = Vec::new();
    for (index, name) in (0..).zip(&names) {
        bounds.push(bounds[index as usize] + name.len() as u32);
        if let Some(letter) = single_letter(name).filter(char::is_ascii) {
            letters.resize(letters.len().max(letter as usize + 1), VACANT);
            letters[letter as usize] = index;
        }
    }
    let bits = (2 * names.len()).next_power_of_two().ilog2();
    let statics =
        [("BOUNDS", bounds), ("SLOTS", hash_table(&names, bits)), ("ASCII", letters)].map(|(name, values)| {
            let (name, length, values) = (quote::format_ident!("{name}"), number(values.len()), array(&values, krate));
            quote!(static #name: [u32; #length] = #values;)
        });
    let (text, factor, shift) = (names.concat(), Literal::u32_unsuffixed(HASH_FACTOR), number(32 - bits as usize));
    let member = |index| quote!(::core::option::Option::Some(<#name as #krate::Label>::from_number(#index)));
    let found = member(quote!(index as u64));
    let absent = labels.other.map(number).map_or(quote!(::core::option::Option::None), |other| member(quote!(#other)));
    let (display, debug) = (formatting(labels, ["[", "][", "]"]), formatting(labels, ["(", ", ", ")"]));
    quote! {
        const _: () = {
            static NAMES: &str = #text;
            #(#statics)*

            fn name(index: usize) -> &'static str {
                &NAMES[BOUNDS[index] as usize..BOUNDS[index + 1] as usize]
            }

            impl ::core::fmt::Display for #name { #display }
            impl ::core::fmt::Debug for #name { #debug }

            impl #krate::Parse for #name {
                fn parse(text: &str) -> ::core::option::Option<Self> {
                    let mix = |hash: u32, byte: u8| (hash.rotate_left(5) ^ byte as u32).wrapping_mul(#factor);
                    let mut slot = (text.bytes().fold(1, mix) >> #shift) as usize;
                    loop {
                        match SLOTS[slot] {
                            u32::MAX => return #absent,
                            index if name(index as usize) == text => return #found,
                            _ => slot = (slot + 1) % SLOTS.len(),
                        }
                    }
                }

                #[inline]
                fn parse_char(letter: char) -> ::core::option::Option<Self> {
                    match ASCII.get(letter as usize) {
                        ::core::option::Option::Some(&index) if index != u32::MAX => #found,
                        _ if letter.is_ascii() => #absent,
                        _ => <Self as #krate::Parse>::parse(letter.encode_utf8(&mut [0; 4])),
                    }
                }
            }
        };
    }
}

/// A `fmt` method that puts the indices of a family between these marks, even where they are out of range.
fn formatting(labels: &Labels, [open, between, close]: [&str; 3]) -> TokenStream {
    let families = labels.variants.iter().filter(|variant| !variant.group.axes.is_empty()).map(|variant| {
        let (name, fields) = (&variant.name, variant.fields());
        let format = format!("{}{open}{}{close}", variant.group.name, vec!["{}"; fields.len()].join(between));
        let unlisted = (open == "[").then(|| quote!(if self.index() == usize::MAX));
        quote!(Self::#name(#(#fields),*) #unlisted => ::core::write!(formatter, #format, #(#fields),*))
    });
    let count = number(labels.set.count);
    quote! {
        fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            match *self {
                #(#families,)*
                #[allow(unreachable_patterns)]
                _ => formatter.pad(if self.index() < #count { name(self.index()) } else { "?" }),
            }
        }
    }
}
