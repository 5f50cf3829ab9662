//! The tables and steps that inference runs on.

mod steps;

use super::literal::{self, Element, number};
use kronmark_runtime::model::tables::Tables;
use kronmark_runtime::model::{Definition, Layout};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

/// Past this extent, where there is a heap, a model's vectors are kept there: they would take a tenth of a thread's stack.
const MOST_ON_STACK: usize = 2560;

/// Up to this many states, a stream's step is fastest on plain floats.
const MOST_SCALAR_STATES: usize = 4;

/// The model's implementation of inference, or why it cannot have one.
pub(crate) fn generate(
    definition: &Definition,
    krate: &TokenStream,
    model: &Ident,
    state: &Ident,
    signal: &Ident,
) -> Result<TokenStream, String> {
    let layout = Layout::new(definition).map_err(|error| error.to_string())?;
    let (tables, private) = (layout.tables(), quote!(#krate::__private));
    let (states, extent) = (number(tables.shape.states), number(tables.shape.extent()));
    let statics = self::tables(&tables, krate)?;
    let (float, stored, unrolled) = match tables.singles.is_empty() {
        false => (quote!(f32), quote!(STORED_F32), quote!(unrolled_f32)),
        true if tables.shape.has_passes() => (quote!(f64), quote!(PASSES), quote!()),
        true => (quote!(f64), quote!(STORED_F64), quote!(unrolled_f64)),
    };
    let len = quote!(#private::scoring_len(#extent));
    let on_stack = (
        quote!(type Buffer = [f64; #len]; #[inline] fn buffer(&self) -> Self::Buffer { [0.0; #len] }),
        quote! {
            /// A filter that takes one signal at a time, and never allocates.
            #[must_use]
            pub const fn filter(self) -> #krate::Filter<Self> {
                #krate::Filter::new(self, [0.0; #len])
            }
        },
    );
    let (buffer, filter) = match on_stack {
        _ if tables.shape.extent() <= MOST_ON_STACK => on_stack,
        (buffer, filter) => (
            quote! {
                #krate::__without_alloc! { #buffer }
                #krate::__with_alloc! {
                    type Buffer = #private::HeapBuffer;
                    fn buffer(&self) -> Self::Buffer { #private::heap_buffer(#len) }
                }
            },
            quote!(#krate::__without_alloc! { #filter }),
        ),
    };
    let (steps, kernels) = match steps::unroll(&tables, &private) {
        Some(steps) => (steps, quote!(#private::Kernels::#unrolled::<__KronmarkSteps, #states>())),
        None => (quote!(), quote!(#private::Kernels::#stored)),
    };
    let is_scalar = tables.shape.extent() <= MOST_SCALAR_STATES && tables.shape.is_plain();
    Ok(quote! {
        #statics
        static __KRONMARK_KERNELS: #private::Kernels = #kernels;
        #krate::__with_alloc! {
            static __KRONMARK_PREPARED: #private::Prepared = #private::Prepared::new();
        }

        #steps

        impl #krate::Model for #model {
            type State = #state;
            type Signal = #signal;
            type Float = #float;
            const IS_SCALAR: bool = #is_scalar;

            #[inline(always)]
            fn tables(&self) -> #private::tables::Tables<'_> {
                __KRONMARK_TABLES
            }

            #[inline(always)]
            fn kernels(&self) -> &'static #private::Kernels {
                &__KRONMARK_KERNELS
            }

            #buffer

            #krate::__with_alloc! {
                fn prepared(&self) -> ::core::option::Option<&#private::Prepared> {
                    ::core::option::Option::Some(&__KRONMARK_PREPARED)
                }
            }
        }

        impl #model {
            /// What to give `workspace_len` and `stream_len` as the number of states.
            pub const EXTENT: usize = #extent;

            /// The probability of moving between the states with these indices; 0 if either is out of range.
            #[must_use]
            pub fn transition(from: usize, to: usize) -> #float {
                __KRONMARK_TABLES.transition(from, to) as #float
            }

            /// The probability that a state emits a signal, both given by index; 0 if either is out of range.
            #[must_use]
            pub fn emission(state: usize, signal: usize) -> #float {
                __KRONMARK_TABLES.emission(state, signal) as #float
            }

            #filter

            #krate::__with_alloc! {
                /// The same model as a value, which takes the same signals and gives the same states.
                #[must_use]
                pub fn to_hmm(self) -> #krate::Hmm<#state, #signal> {
                    #krate::Hmm::compiled(__KRONMARK_TABLES, &__KRONMARK_KERNELS, &__KRONMARK_PREPARED)
                }
            }
        }
    })
}

/// The constant that holds a model's numbers.
pub(crate) fn tables(tables: &Tables<'_>, krate: &TokenStream) -> Result<TokenStream, String> {
    // These hold only integers, finite floats and their own types, so their `Debug` forms are Rust expressions.
    let written = format!("shape: &{:?}, factors: &{:?}, passes: &{:?}", tables.shape, tables.factors, tables.passes);
    let written: TokenStream = written.parse().map_err(|_| "the model's layout cannot be written")?;
    let pools = [
        pool(quote!(probabilities), tables.probabilities, krate),
        pool(quote!(singles), tables.singles, krate),
        pool(quote!(logs), tables.logs, krate),
        pool(quote!(indices), tables.indices, krate),
        pool(quote!(parameters), tables.parameters, krate),
        pool(quote!(normals), tables.normals, krate),
    ];
    Ok(quote! {
        const __KRONMARK_TABLES: #krate::__private::tables::Tables<'static> = {
            #[allow(unused_imports)]
            use #krate::__private::{
                factored::{Factor, FactorKind::*, Mode::*, Pass},
                tables::{Aligned, EmissionShape, Form::*, MatrixShape, Shape, Span, Tables},
            };
            Tables { #written, customs: &[], #(#pools),* }
        };
    })
}

/// A field of `Tables` that borrows a static, so that the numbers are in the program once.
fn pool<T: Element>(field: TokenStream, values: &[T], krate: &TokenStream) -> TokenStream {
    if values.is_empty() {
        return quote!(#field: &[]);
    }
    let (element, len, values) = (T::name(), number(values.len()), literal::array(values, krate));
    quote!(#field: {
        static POOL: Aligned<[#element; #len]> = Aligned(#values);
        &POOL.0
    })
}
