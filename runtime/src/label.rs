//! How the types of states and signals map to numbers and to text.

use core::fmt;

/// A type whose values name a model's states or signals: a generated enum, or an unsigned integer.
pub trait Label: Copy + Send + Sync + 'static {
    /// The greatest number that a value has.
    const LAST: u64;

    /// The member's index, or its own value if it is an integer. A value that names no member gives `u64::MAX`.
    fn number(self) -> u64;

    /// The member with this number, which must be one that [`number`](Label::number) gives.
    fn from_number(number: u64) -> Self;
}

/// A signal that can be read from text.
pub trait Parse: Sized {
    /// The signal with this spelling.
    fn parse(text: &str) -> Option<Self>;

    /// The signal that is spelled with this one character.
    fn parse_char(letter: char) -> Option<Self>;
}

macro_rules! integer_labels {
    ($($integer:ty),*) => {$(
        impl Label for $integer {
            const LAST: u64 = <$integer>::MAX as u64;

            #[inline]
            fn number(self) -> u64 {
                self as u64
            }

            #[inline]
            fn from_number(number: u64) -> Self {
                number as $integer
            }
        }

        impl Parse for $integer {
            fn parse(text: &str) -> Option<Self> {
                text.parse().ok()
            }

            #[inline]
            fn parse_char(letter: char) -> Option<Self> {
                letter.to_digit(10).map(|digit| digit as $integer)
            }
        }
    )*};
}
integer_labels!(u8, u16, u32, u64, usize);

/// `?` is a missing observation, unless it is a signal.
impl<S: Parse> Parse for Option<S> {
    fn parse(text: &str) -> Option<Self> {
        S::parse(text).map(Some).or((text == "?").then_some(None))
    }

    #[inline]
    fn parse_char(letter: char) -> Option<Self> {
        S::parse_char(letter).map(Some).or((letter == '?').then_some(None))
    }
}

/// Text, a character or an index that names no member of a generated type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownLabel {
    type_name: &'static str,
}

impl UnknownLabel {
    /// The error for the type with this name.
    #[must_use]
    pub const fn new(type_name: &'static str) -> Self {
        UnknownLabel { type_name }
    }
}

impl fmt::Display for UnknownLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "not a member of `{}`", self.type_name)
    }
}

impl core::error::Error for UnknownLabel {}
