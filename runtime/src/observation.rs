//! The types that can be observed.

use crate::error::{ErrorKind, expect_len};
use crate::label::{Label, Parse};
#[cfg(feature = "alloc")]
use alloc::vec::Vec;

/// The index of a value that is not a signal or a state.
pub(crate) const INVALID: u32 = u32::MAX;

/// What is seen at one step: a signal; a number or a count; an array, slice or `Vec` of numbers; or an `Option` of any of
/// these, where `None` is a missing step. A vector of `Option`s can have some components missing.
pub trait Observation: Sync {
    /// For a signal, the greatest number that it can have.
    #[doc(hidden)]
    const LAST_SIGNAL: Option<u64> = None;

    /// Its index among `count` signals numbered from `first`; `count` if it is missing; `u32::MAX` if it is none.
    #[doc(hidden)]
    #[inline]
    fn code(&self, _first: u64, _count: u32) -> u32 {
        INVALID
    }

    /// Hands out its `dimension` components, a missing one as NaN and a NaN as +∞.
    #[doc(hidden)]
    fn components(&self, dimension: usize, put: impl FnMut(usize, f64)) -> Result<(), ErrorKind>;
}

/// An [`Observation`] that sampling can make.
pub trait Drawn: Observation + Clone {
    /// From a signal's number, or from components.
    #[doc(hidden)]
    fn from_draw(signal: Option<u64>, components: &[f64]) -> Option<Self>;
}

/// A component of a vector: `f64`, `f32`, or an `Option` of one.
pub trait Component: Copy + Sync {
    #[doc(hidden)]
    fn value(self) -> f64;
}

impl<C: Component> Component for Option<C> {
    #[inline]
    fn value(self) -> f64 {
        self.map_or(f64::NAN, C::value)
    }
}

/// The index of a label among `count` that are numbered from `first`, or `u32::MAX`.
#[inline]
pub(crate) fn index_of<L: Label>(label: L, first: u64, count: u32) -> u32 {
    // Narrow arithmetic lets a loop over short labels use SIMD well.
    let (index, overflow) = if size_of::<L>() <= 4 {
        ((label.number() as u32).wrapping_sub(first as u32), 0)
    } else {
        let index = label.number().wrapping_sub(first);
        (index as u32, (index >> 32) as u32)
    };
    if index < count && overflow == 0 { index } else { INVALID }
}

impl<L: Label> Observation for L {
    const LAST_SIGNAL: Option<u64> = Some(L::LAST);

    #[inline]
    fn code(&self, first: u64, count: u32) -> u32 {
        index_of(*self, first, count)
    }

    #[inline]
    fn components(&self, dimension: usize, mut put: impl FnMut(usize, f64)) -> Result<(), ErrorKind> {
        expect_len(dimension, 1).map(|()| put(0, self.number() as f64))
    }
}

impl<L: Label> Drawn for L {
    #[inline]
    fn from_draw(signal: Option<u64>, components: &[f64]) -> Option<L> {
        let count = || components.first().filter(|&&count| count == count as u64 as f64).map(|&count| count as u64);
        signal.or_else(count).filter(|&number| number <= L::LAST && components.len() <= 1).map(L::from_number)
    }
}

impl<O: Observation> Observation for Option<O> {
    const LAST_SIGNAL: Option<u64> = O::LAST_SIGNAL;

    #[inline]
    fn code(&self, first: u64, count: u32) -> u32 {
        self.as_ref().map_or(count, |observation| observation.code(first, count))
    }

    #[inline]
    fn components(&self, dimension: usize, mut put: impl FnMut(usize, f64)) -> Result<(), ErrorKind> {
        match self {
            Some(observation) => observation.components(dimension, put)?,
            None => (0..dimension).for_each(|component| put(component, f64::NAN)),
        }
        Ok(())
    }
}

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl Component for $float {
            #[inline]
            fn value(self) -> f64 {
                if self < <$float>::INFINITY { self.into() } else { f64::INFINITY }
            }
        }

        impl Observation for $float {
            #[inline]
            fn components(&self, dimension: usize, put: impl FnMut(usize, f64)) -> Result<(), ErrorKind> {
                [*self].components(dimension, put)
            }
        }

        impl Drawn for $float {
            #[inline]
            fn from_draw(signal: Option<u64>, components: &[f64]) -> Option<Self> {
                Drawn::from_draw(signal, components).map(|[value]: [$float; 1]| value)
            }
        }

        impl<const D: usize> Drawn for [$float; D] {
            #[inline]
            fn from_draw(_: Option<u64>, components: &[f64]) -> Option<Self> {
                <[f64; D]>::try_from(components).ok().map(|values| values.map(|value| value as $float))
            }
        }

        #[cfg(feature = "alloc")]
        impl Drawn for Vec<$float> {
            fn from_draw(_: Option<u64>, components: &[f64]) -> Option<Self> {
                Some(components.iter().map(|&value| value as $float).collect())
            }
        }
    )*};
}
floats!(f32, f64);

macro_rules! vectors {
    ($($(#[$attribute:meta])* [$($parameter:tt)*] $vector:ty;)*) => {$(
        $(#[$attribute])*
        impl<C: Component, $($parameter)*> Observation for $vector {
            #[inline]
            fn components(&self, dimension: usize, mut put: impl FnMut(usize, f64)) -> Result<(), ErrorKind> {
                expect_len(dimension, self.len())?;
                self.iter().enumerate().for_each(|(place, component)| put(place, component.value()));
                Ok(())
            }
        }
    )*};
}

vectors! {
    [const D: usize] [C; D];
    [] &[C];
    #[cfg(feature = "alloc")] [] Vec<C>;
    #[cfg(feature = "arrays")] [] ndarray::Array1<C>;
    #[cfg(feature = "arrays")] [] ndarray::ArrayView1<'_, C>;
}

/// An item of an iterator that stands for a signal of type `S`: the signal itself, or its spelling.
pub trait IntoSignal<S> {
    /// The signal, if there is one.
    fn into_signal(self) -> Option<S>;
}

impl<S: Observation> IntoSignal<S> for S {
    #[inline]
    fn into_signal(self) -> Option<S> {
        Some(self)
    }
}

impl<S: Observation + Copy> IntoSignal<S> for &S {
    #[inline]
    fn into_signal(self) -> Option<S> {
        Some(*self)
    }
}

impl<S: Parse> IntoSignal<S> for char {
    #[inline]
    fn into_signal(self) -> Option<S> {
        S::parse_char(self)
    }
}

impl<S: Parse> IntoSignal<S> for &str {
    #[inline]
    fn into_signal(self) -> Option<S> {
        S::parse(self)
    }
}
