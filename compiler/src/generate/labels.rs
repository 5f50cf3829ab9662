//! The type of a model's states or signals, and its conversions to and from indices.

use super::literal::number;
use super::{docs, identifier, restyle, spelling};
use crate::model::{Axis, Group, Set, member_count};
use heck::ToUpperCamelCase;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote};

/// rustc is slow over this many variants, so past it quoted members share one, and a table stands in for a `match`.
const MANY_VARIANTS: usize = 512;

pub(super) struct Labels<'a> {
    pub name: Ident,
    pub set: &'a Set,
    pub other: Option<usize>,
    pub krate: &'a TokenStream,
    pub variants: Vec<Variant<'a>>,
    doc: String,
}

/// A name, a family, a quoted member, or a run of quoted members numbered by one field.
pub(super) struct Variant<'a> {
    pub name: Ident,
    pub group: &'a Group,
    pub axes: Vec<Axis>,
}

impl Variant<'_> {
    /// Names for the fields.
    pub fn fields(&self) -> Vec<Ident> {
        (0..self.axes.len()).map(|at| format_ident!("index{at}")).collect()
    }

    /// How far apart in the whole set two members are whose index `at` differs by one.
    fn stride(&self, at: usize) -> Literal {
        number(member_count(&self.axes[at + 1..]))
    }

    fn declaration(&self) -> TokenStream {
        let name = &self.name;
        let ranges: Vec<_> = self.axes.iter().map(|axis| format!("`{}..={}`", axis.first, axis.last())).collect();
        let attribute = match self.group.doc.clone() {
            _ if self.group.quoted => Some(quote!(#[doc(hidden)])),
            None if ranges.is_empty() => None,
            doc => {
                let doc = doc.unwrap_or_else(|| format!(" Indexed by {}.", ranges.join(", ")));
                Some(quote!(#[doc = #doc]))
            }
        };
        let types = self.axes.iter().map(|axis| integer_type(axis.first, axis.last()));
        if self.axes.is_empty() { quote!(#attribute #name) } else { quote!(#attribute #name(#(#types),*)) }
    }

    /// A `match` arm from this variant to its index.
    fn to_index(&self) -> TokenStream {
        let (name, first, fields) = (&self.name, number(self.group.first), self.fields());
        if fields.is_empty() {
            return quote!(Self::#name => #first);
        }
        let bound = Literal::i64_unsuffixed;
        let lows: Vec<_> = self.axes.iter().map(|axis| bound(axis.first)).collect();
        let highs = self.axes.iter().map(|axis| bound(axis.last()));
        let strides = (0..fields.len()).map(|at| self.stride(at));
        quote!(Self::#name(#(#fields @ #lows..=#highs),*) => #first #(+ (#fields as i64 - #lows) as usize * #strides)*)
    }

    /// A `match` arm from `index` to this variant. The last arm also takes every index that is not valid.
    fn arm_from_index(&self, is_last: bool) -> TokenStream {
        let (name, first) = (&self.name, number(self.group.first));
        let last = number(self.group.first + member_count(&self.axes) - 1);
        let fields = self.axes.iter().enumerate().map(|(at, axis)| {
            let (stride, count, low) = (self.stride(at), number(axis.count), Literal::i64_unsuffixed(axis.first));
            quote!((((index - #first) / #stride % #count) as i64 + #low) as _)
        });
        let (pattern, value) = match self.axes.is_empty() {
            true => (quote!(#first), quote!(Self::#name)),
            false => (quote!(#first..=#last), quote!(Self::#name(#(#fields),*))),
        };
        if is_last { quote!(_ => #value) } else { quote!(#pattern => #value) }
    }
}

/// The smallest integer type that holds a range, unsigned if it can be.
fn integer_type(low: i64, high: i64) -> Ident {
    let fits = |bits: &u32| if low < 0 { low.min(!high) >> (bits - 1) == -1 } else { high >> bits == 0 };
    format_ident!("{}{}", if low < 0 { "i" } else { "u" }, [8, 16, 32].into_iter().find(fits).unwrap_or(64))
}

fn variants(set: &Set) -> Vec<Variant<'_>> {
    let quoted = set.groups.iter().filter(|group| group.quoted).count();
    let share = quoted > MANY_VARIANTS && set.groups.len() - quoted <= MANY_VARIANTS;
    let mut prefix = "Quoted".to_owned();
    while quoted > 0 && set.groups.iter().any(|group| !group.quoted && group.name.starts_with(&prefix)) {
        prefix.push('_');
    }
    let runs = set.groups.chunk_by(|a, b| share && a.quoted && b.quoted);
    runs.filter(|run| !run[0].members().is_empty())
        .map(|run| match &run[0] {
            group if group.quoted => {
                let axes = if share { vec![Axis { first: 0, count: run.len() }] } else { Vec::new() };
                Variant { name: format_ident!("{prefix}{}", group.first), group, axes }
            }
            group => Variant { name: identifier(&group.name, Span::call_site()), group, axes: group.axes.clone() },
        })
        .collect()
}

impl<'a> Labels<'a> {
    pub fn new(set: &'a Set, name: Ident, doc: String, other: Option<usize>, krate: &'a TokenStream) -> Self {
        Labels { name, set, other, krate, variants: variants(set), doc }
    }

    /// For measures and events, whose names are written like those of variables.
    pub fn in_camel_case(mut self) -> Self {
        let names = restyle(self.variants.iter().map(|variant| &*variant.group.name), str::to_upper_camel_case);
        for (variant, name) in self.variants.iter_mut().zip(names) {
            variant.name = identifier(&name, Span::call_site());
        }
        self
    }

    fn is_fieldless(&self) -> bool {
        self.variants.iter().all(|variant| variant.axes.is_empty())
    }

    pub fn declaration(&self, visibility: &TokenStream) -> TokenStream {
        let (name, mut doc) = (&self.name, format!(" {}", self.doc));
        let (first, count) = (self.set.first_number.unwrap_or(0) as i64, self.set.count as i64);
        let (last, integer) = (first + (count - 1), integer_type(first, first + (count - 1)));
        if self.set.first_number.is_some() {
            doc += &format!(" It is a number in `{first}..={last}`.");
            return quote!(#[doc = #doc] #visibility type #name = #integer;);
        }
        let mut quoted = self.set.groups.iter().filter(|group| group.quoted).map(|group| docs::escape(&group.name));
        let shown: Vec<_> = quoted.by_ref().take(64).collect();
        if !shown.is_empty() {
            let more = if quoted.next().is_some() { " …" } else { "" };
            doc += &format!("\n\n These members are reached with `parse` or `try_from`: {}{more}", shown.join(" "));
        }
        let representation = self.is_fieldless().then(|| quote!(#[repr(#integer)]));
        let variants = self.variants.iter().map(Variant::declaration);
        quote! {
            #[doc = #doc]
            #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
            #[allow(missing_docs)]
            #representation
            #visibility enum #name { #(#variants),* }
        }
    }

    fn to_index(&self) -> TokenStream {
        if self.is_fieldless() {
            return quote!(self as usize);
        }
        let arms = self.variants.iter().map(Variant::to_index);
        quote!(match self { #(#arms,)* #[allow(unreachable_patterns)] _ => usize::MAX })
    }

    fn value_from_index(&self) -> TokenStream {
        let (name, count) = (&self.name, number(self.set.count));
        if self.is_fieldless() && self.set.count > MANY_VARIANTS {
            let variants = self.variants.iter().map(|variant| &variant.name);
            return quote!(static ALL: [#name; #count] = [#(#name::#variants),*]; ALL[index as usize]);
        }
        let arms = (1..).zip(&self.variants).map(|(nth, variant)| variant.arm_from_index(nth == self.variants.len()));
        quote!(match index { #(#arms),* })
    }

    /// The methods and trait implementations. A variant hides an associated item, so they name none through `Self`.
    pub fn implementations(&self) -> TokenStream {
        if self.set.first_number.is_some() {
            return TokenStream::new();
        }
        let Labels { name, krate, .. } = self;
        let (count, to_index, from_index) = (number(self.set.count), self.to_index(), self.value_from_index());
        let (type_name, spelling) = (name.to_string(), spelling::implementations(self));
        let unknown = quote!(#krate::UnknownLabel);
        let result = quote!(::core::result::Result<Self, #unknown>);
        let conversions = [
            (quote!(usize), quote!((value < #count).then(|| <Self as #krate::Label>::from_number(value as u64)))),
            (quote!(char), quote!(<Self as #krate::Parse>::parse_char(value))),
            (quote!(&str), quote!(<Self as #krate::Parse>::parse(value))),
        ];
        let (sources, lookups): (Vec<_>, Vec<_>) = conversions.into_iter().unzip();
        quote! {
            impl #name {
                /// The number of members.
                pub const COUNT: usize = #count;

                /// The position in the declaration, from 0. It is `usize::MAX` if a field is out of range.
                #[inline]
                #[must_use]
                pub const fn index(self) -> usize {
                    #to_index
                }

                /// Every member, in the order of the declaration.
                pub fn iter() -> impl ::core::iter::ExactSizeIterator<Item = Self>
                    + ::core::iter::DoubleEndedIterator
                    + ::core::clone::Clone
                {
                    (0..#count).map(|index: u32| <Self as #krate::Label>::from_number(index as u64))
                }
            }

            impl #krate::Label for #name {
                const LAST: u64 = Self::COUNT as u64 - 1;

                #[inline]
                fn number(self) -> u64 {
                    // Extending the sign makes `usize::MAX` into `u64::MAX` on narrow targets too.
                    self.index() as isize as u64
                }

                #[inline]
                fn from_number(index: u64) -> Self {
                    #from_index
                }
            }

            #(impl ::core::convert::TryFrom<#sources> for #name {
                type Error = #unknown;

                #[inline]
                fn try_from(value: #sources) -> #result {
                    #lookups.ok_or(#unknown::new(#type_name))
                }
            })*

            impl ::core::str::FromStr for #name {
                type Err = #unknown;

                fn from_str(text: &str) -> #result {
                    ::core::convert::TryFrom::try_from(text)
                }
            }

            #spelling
            #krate::__serde_by_name!(#name);
        }
    }
}
