//! The tables and steps that inference runs on.

mod steps;

use super::literal::{self, Element, number};
use kronmark_runtime::model::{Definition, Layout, Precision};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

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
    // A shape holds only integers, finite floats and its own types, so its `Debug` form is a Rust expression.
    let shape: TokenStream =
        format!("{:?}", tables.shape).parse().map_err(|_| "the model's layout cannot be written")?;
    let pools = [
        pool(quote!(probabilities), tables.probabilities, krate),
        pool(quote!(singles), tables.singles, krate),
        pool(quote!(logs), tables.logs, krate),
        pool(quote!(indices), tables.indices, krate),
        pool(quote!(parameters), tables.parameters, krate),
    ];
    let (float, stored, unrolled) = match definition.precision {
        Precision::F32 => (quote!(f32), quote!(STORED_F32), quote!(unrolled_f32)),
        Precision::F64 => (quote!(f64), quote!(STORED_F64), quote!(unrolled_f64)),
    };
    let (steps, kernels, step) = match steps::unroll(&tables, &private) {
        Some(steps) => (
            steps,
            quote!(#private::Kernels::#unrolled::<__KronmarkSteps, #states>()),
            quote! {
                #[inline]
                fn step(vector: &mut [#float]) -> bool {
                    #private::step_unrolled::<__KronmarkSteps, #float, #states>(vector)
                }
            },
        ),
        None => (quote!(), quote!(#private::Kernels::#stored), quote!()),
    };
    Ok(quote! {
        const __KRONMARK_TABLES: #private::tables::Tables<'static> = {
            #[allow(unused_imports)]
            use #private::tables::{Aligned, EmissionShape, Form::*, MatrixShape, Shape, Span, Tables};
            Tables { shape: &#shape, customs: &[], #(#pools),* }
        };
        static __KRONMARK_KERNELS: #private::Kernels = #kernels;

        #steps

        impl #krate::Model for #model {
            type State = #state;
            type Signal = #signal;
            type Float = #float;
            type Buffer = [f64; #private::scoring_len(#extent)];

            #[inline]
            fn tables(&self) -> #private::tables::Tables<'_> {
                __KRONMARK_TABLES
            }

            #[inline]
            fn kernels(&self) -> &'static #private::Kernels {
                &__KRONMARK_KERNELS
            }

            #[inline]
            fn buffer(&self) -> Self::Buffer {
                [0.0; #private::scoring_len(#extent)]
            }

            #step
        }

        impl #model {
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

            /// A filter that takes one signal at a time, and never allocates.
            #[must_use]
            pub const fn filter(self) -> #krate::Filter<Self> {
                #krate::Filter::new(self, [0.0; #private::scoring_len(#extent)])
            }

            #krate::__with_alloc! {
                /// The same model as a value, which takes the same signals and gives the same states.
                #[must_use]
                pub fn to_hmm(self) -> #krate::Hmm<#state, #signal> {
                    #krate::Hmm::compiled(__KRONMARK_TABLES, &__KRONMARK_KERNELS)
                }
            }
        }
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
