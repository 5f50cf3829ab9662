//! Arrays of numbers as const expressions. rustc reads a byte string about ten times as fast as the same literals.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};

/// The longest array that is written out as literals.
const SHORT: usize = 256;

/// A number that can stand in a generated array.
pub(crate) trait Element: Copy {
    /// The name of the type.
    fn name() -> TokenStream;
    fn literal(self) -> TokenStream;
    /// Appends the bytes, least significant first.
    fn write(self, bytes: &mut Vec<u8>);
}

macro_rules! elements {
    ($($type:ident: |$value:ident| $literal:expr;)*) => {$(
        impl Element for $type {
            fn name() -> TokenStream {
                quote!($type)
            }

            fn literal(self) -> TokenStream {
                let $value = self;
                $literal
            }

            fn write(self, bytes: &mut Vec<u8>) {
                bytes.extend_from_slice(&self.to_le_bytes());
            }
        }
    )*};
}

elements! {
    f64: |value| non_finite(value, &Self::name()).unwrap_or_else(|| Literal::f64_suffixed(value).into_token_stream());
    f32: |value| non_finite(value.into(), &Self::name()).unwrap_or_else(|| Literal::f32_suffixed(value).into_token_stream());
    u32: |value| Literal::u32_suffixed(value).into_token_stream();
}

fn non_finite(value: f64, float: &TokenStream) -> Option<TokenStream> {
    match value {
        f64::INFINITY => Some(quote!(#float::INFINITY)),
        f64::NEG_INFINITY => Some(quote!(#float::NEG_INFINITY)),
        _ => value.is_nan().then(|| quote!(#float::NAN)),
    }
}

/// A const expression of type `[T; values.len()]`.
pub(crate) fn array<T: Element>(values: &[T], krate: &TokenStream) -> TokenStream {
    if values.len() <= SHORT {
        let literals = values.iter().map(|value| value.literal());
        return quote!([#(#literals),*]);
    }
    let mut bytes = Vec::with_capacity(size_of_val(values));
    for value in values {
        value.write(&mut bytes);
    }
    let (bytes, element, length) = (Literal::byte_string(&bytes), T::name(), number(values.len()));
    quote!({
        #[allow(long_running_const_eval, clippy::large_const_arrays, clippy::large_stack_arrays)]
        const VALUES: [#element; #length] = {
            let values: [#element; #length] = #krate::__private::bytemuck::must_cast(*#bytes);
            #[cfg(target_endian = "big")]
            let values = {
                let (mut values, mut at) = (values, 0);
                while at < values.len() {
                    values[at] = #element::from_le_bytes(values[at].to_ne_bytes());
                    at += 1;
                }
                values
            };
            values
        };
        VALUES
    })
}

/// A const expression of type `[[T; columns]; rows]`, from the values of all the rows in turn.
pub(crate) fn matrix<T: Element>(values: &[T], columns: usize, krate: &TokenStream) -> TokenStream {
    if values.len() <= SHORT {
        let rows = values.chunks(columns).map(|row| array(row, krate));
        return quote!([#(#rows),*]);
    }
    let flat = array(values, krate);
    quote!(#krate::__private::bytemuck::must_cast(#flat))
}

/// A whole number without a suffix, which takes its type from where it stands.
pub(crate) fn number(value: usize) -> Literal {
    Literal::usize_unsuffixed(value)
}
