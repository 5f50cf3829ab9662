//! One interface to SIMD vectors of every width, and to a plain float as the vector of width 1.

use super::float::Sealed;
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, f32x16, f64x2, f64x4, f64x8};

/// Marks functions that must be compiled with their caller's instruction set.
///
/// An unoptimized build gains nothing from that, and would spend most of its time on the copies.
macro_rules! inlined {
    ($($function:item)*) => {$(
        #[cfg_attr(optimized, inline(always))]
        #[cfg_attr(not(optimized), inline)]
        $function
    )*};
}

/// The width of the widest vector.
pub const MAX_WIDTH: usize = 16;

/// A vector of floats. Every operation works lane by lane unless its name says otherwise.
#[allow(missing_docs, reason = "public only so that generated steps can be generic over it")]
pub trait Vector: Copy {
    type Float: Sealed + bytemuck::Pod;
    /// The proof that this processor has the vector's instructions.
    type Token: Copy;
    /// The vector as it lies in memory.
    type Array: bytemuck::Pod + AsRef<[Self::Float]> + AsMut<[Self::Float]>;
    const WIDTH: usize;
    /// Whether kernels are worth compiling in several sizes for it. Few x86 processors lack AVX2.
    const IS_USUAL: bool = !cfg!(target_arch = "x86_64") || size_of::<Self::Array>() != 16;

    fn proof(self) -> Self::Token;
    fn fill(token: Self::Token, value: Self::Float) -> Self;
    fn load(token: Self::Token, values: &Self::Array) -> Self;
    /// Loads from `values[start..]`.
    fn load_at(token: Self::Token, values: &[Self::Float], start: usize) -> Self;
    fn array(self) -> Self::Array;

    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn over(self, other: Self) -> Self;
    fn times_plus(self, factor: Self, term: Self) -> Self;
    fn greater(self, other: Self) -> Self;
    fn lesser(self, other: Self) -> Self;
    fn if_equal(self, other: Self, then: Self, otherwise: Self) -> Self;
    fn if_above(self, other: Self, then: Self, otherwise: Self) -> Self;

    /// The lanes of both in turn: the first halves, and the second halves.
    fn zip(self, other: Self) -> (Self, Self);
    /// Lane `i` takes the lane whose bytes are numbered in lane `i` of `choice`.
    fn choose(self, choice: Self) -> Self;
    fn sum_of_lanes(self) -> Self::Float;
    fn greatest_lane(self) -> Self::Float;
    fn least_lane(self) -> Self::Float;
    /// The power of two whose biased exponent stands in the low bits.
    fn low_bits_as_exponent(self) -> Self;

    // For the constants of generated steps.
    inlined! {
        fn constant(self, value: f64) -> Self { Self::fill(self.proof(), Self::Float::from_f64(value)) }
        fn scaled(self, factor: f64) -> Self { self.times(self.constant(factor)) }
        fn plus_scaled(self, other: Self, factor: f64) -> Self { other.times_plus(self.constant(factor), self) }
        fn shifted(self, term: f64) -> Self { self.plus(self.constant(term)) }
    }
}

macro_rules! scalars {
    ($($float:ty),*) => {$(
        impl Vector for $float {
            type Float = $float;
            type Token = ();
            type Array = [$float; 1];
            const WIDTH: usize = 1;

            inlined! {
                fn proof(self) {}
                fn fill((): (), value: $float) -> Self { value }
                fn load((): (), values: &[$float; 1]) -> Self { values[0] }
                fn load_at((): (), values: &[$float], start: usize) -> Self { values[start] }
                fn array(self) -> [$float; 1] { [self] }
                fn plus(self, other: Self) -> Self { self + other }
                fn minus(self, other: Self) -> Self { self - other }
                fn times(self, other: Self) -> Self { self * other }
                fn over(self, other: Self) -> Self { self / other }
                fn times_plus(self, factor: Self, term: Self) -> Self { self * factor + term }
                fn greater(self, other: Self) -> Self { if self > other { self } else { other } }
                fn lesser(self, other: Self) -> Self { if self < other { self } else { other } }
                fn if_equal(self, other: Self, then: Self, otherwise: Self) -> Self { if self == other { then } else { otherwise } }
                fn if_above(self, other: Self, then: Self, otherwise: Self) -> Self { if self > other { then } else { otherwise } }
                fn zip(self, other: Self) -> (Self, Self) { (self, other) }
                fn choose(self, _: Self) -> Self { self }
                fn sum_of_lanes(self) -> Self { self }
                fn greatest_lane(self) -> Self { self }
                fn least_lane(self) -> Self { self }
                fn low_bits_as_exponent(self) -> Self { Self::from_bits(self.to_bits() << (<$float>::MANTISSA_DIGITS - 1)) }
            }
        }
    )*};
}

macro_rules! vectors {
    ($($vector:ident: [$float:ty; $width:literal]),*) => {$(
        impl<S: Simd> Vector for $vector<S> {
            type Float = $float;
            type Token = S;
            type Array = [$float; $width];
            const WIDTH: usize = $width;

            inlined! {
                fn proof(self) -> S { self.simd }
                fn fill(token: S, value: $float) -> Self { Self::splat(token, value) }
                fn load(token: S, values: &Self::Array) -> Self { Self::load_array_ref(token, values) }
                fn load_at(token: S, values: &[$float], start: usize) -> Self { Self::from_slice(token, &values[start..start + $width]) }
                fn array(self) -> Self::Array { self.to_array() }
                fn plus(self, other: Self) -> Self { self + other }
                fn minus(self, other: Self) -> Self { self - other }
                fn times(self, other: Self) -> Self { self * other }
                fn over(self, other: Self) -> Self { self / other }
                fn times_plus(self, factor: Self, term: Self) -> Self { self.mul_add(factor, term) }
                fn greater(self, other: Self) -> Self { self.max(other) }
                fn lesser(self, other: Self) -> Self { self.min(other) }
                fn if_equal(self, other: Self, then: Self, otherwise: Self) -> Self { self.simd_eq(other).select(then, otherwise) }
                fn if_above(self, other: Self, then: Self, otherwise: Self) -> Self { self.simd_gt(other).select(then, otherwise) }
                fn zip(self, other: Self) -> (Self, Self) { self.interleave(other) }
                fn choose(self, choice: Self) -> Self { self.swizzle_dyn(choice.to_bytes()) }
                fn sum_of_lanes(self) -> $float { self.reduce_sum() }
                fn greatest_lane(self) -> $float { self.reduce_max() }
                fn least_lane(self) -> $float { self.reduce_min() }
                fn low_bits_as_exponent(self) -> Self { Self::from_bits(self.to_bits() << (<$float>::MANTISSA_DIGITS - 1)) }
            }
        }
    )*};
}

scalars!(f32, f64);
vectors!(f32x4: [f32; 4], f32x8: [f32; 8], f32x16: [f32; 16], f64x2: [f64; 2], f64x4: [f64; 4], f64x8: [f64; 8]);

/// A vector of `f64`s, with the operations on its bits that `ln` needs.
pub(crate) trait Doubles: Vector<Float = f64> {
    /// A positive normal number as a mantissa between 1/√2 and √2, and an exponent.
    fn split_near_one(self) -> (Self, Self);
}

macro_rules! doubles {
    ($([$($simd:tt)*] $vector:ty),*) => {$(
        impl<$($simd)*> Doubles for $vector {
            inlined! {
                fn split_near_one(self) -> (Self, Self) {
                    const WHOLE: f64 = (1u64 << 52) as f64;
                    let biased = (self.to_bits() + (2f64.to_bits() - core::f64::consts::SQRT_2.to_bits())) >> 52;
                    let mantissa = Self::from_bits(self.to_bits() + 1f64.to_bits() - (biased << 52));
                    (mantissa, Self::from_bits(biased + WHOLE.to_bits()).shifted(-(WHOLE + 1023.0)))
                }
            }
        }
    )*};
}

doubles!([S: Simd] f64x2<S>, [S: Simd] f64x4<S>, [S: Simd] f64x8<S>);

impl Doubles for f64 {
    inlined! {
        fn split_near_one(self) -> (f64, f64) {
            let biased = self.to_bits().wrapping_add(2f64.to_bits() - core::f64::consts::SQRT_2.to_bits()) >> 52;
            (f64::from_bits(self.to_bits().wrapping_add(1f64.to_bits()).wrapping_sub(biased << 52)), f64::from(biased as i32 - 1023))
        }
    }
}

/// Transposes the square made of the first `V::WIDTH` vectors.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn transpose<V: Vector>(mut rows: [V; MAX_WIDTH]) -> [V; MAX_WIDTH] {
    // Written out, since the rounds must be unrolled for the square to stay in registers.
    macro_rules! rounds {
        ($($width:literal)*) => {$(
            if V::WIDTH >= $width {
                let before = rows;
                for pair in 0..V::WIDTH / 2 {
                    (rows[2 * pair], rows[2 * pair + 1]) = before[pair].zip(before[pair + V::WIDTH / 2]);
                }
            }
        )*};
    }
    rounds!(2 4 8 16);
    rows
}

/// A slice of floats as whole vectors.
#[inline(always)]
pub(crate) fn cells<V: Vector>(values: &[V::Float], count: usize) -> &[V::Array] {
    &bytemuck::cast_slice(&values[..count * V::WIDTH])[..count]
}

/// A slice of floats as whole vectors.
#[inline(always)]
pub(crate) fn cells_mut<V: Vector>(values: &mut [V::Float], count: usize) -> &mut [V::Array] {
    &mut bytemuck::cast_slice_mut(&mut values[..count * V::WIDTH])[..count]
}

/// Stores to `values[start..]`.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn store_at<V: Vector>(values: &mut [V::Float], start: usize, vector: V) {
    values[start..start + V::WIDTH].copy_from_slice(vector.array().as_ref());
}
