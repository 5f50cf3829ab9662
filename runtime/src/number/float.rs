//! What `f32` and `f64` have in common, for code that is written once for both.

use super::vector::Vector;
use core::fmt::Debug;
use core::ops::{Add, Div, Mul, Sub};
use fearless_simd::{Simd, f32x4, f32x8, f32x16, f64x2, f64x4, f64x8};

/// `f32` or `f64`.
pub trait Float:
    bytemuck::Pod
    + Debug
    + Default
    + PartialOrd
    + Send
    + Sync
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Sealed
{
}

impl Float for f32 {}
impl Float for f64 {}

/// The part of [`Float`] that is not for users.
pub trait Sealed: Sized + 'static {
    type Scalar: Vector<Float = Self, Token = ()>;
    type Bits128<S: Simd>: Vector<Float = Self, Token = S>;
    type Bits256<S: Simd>: Vector<Float = Self, Token = S>;
    type Bits512<S: Simd>: Vector<Float = Self, Token = S>;
    /// Eight entries, the widest vector that divides a padded row.
    type Block<S: Simd>: Vector<Float = Self, Token = S>;

    const ZERO: Self;
    const ONE: Self;
    const MAX: Self;
    const NEG_INFINITY: Self;
    /// The exponent of the least normal number.
    const LEAST_EXPONENT: i32;
    /// A scaled vector has its largest entry at 2^TOP.
    const TOP: i32;
    /// An entry of at least 2^FLOOR is far above anything that underflow can have dropped from it.
    const FLOOR: i32;
    /// The relative difference up to which two ways of computing one vector count as agreeing.
    const AGREEMENT: f64;

    fn from_f64(value: f64) -> Self;

    /// The exponent of a positive normal number.
    fn exponent(self) -> i32;

    /// A normal power of two.
    fn power_of_two(exponent: i32) -> Self;

    /// Whichever of the two is of this type.
    fn pick<'a>(singles: &'a [f32], doubles: &'a [f64]) -> &'a [Self];
}

macro_rules! float {
    ($float:ty, $bits:ty, [$v128:ident, $v256:ident, $v512:ident, $block:ident], $($rest:tt)*) => {
        impl Sealed for $float {
            type Scalar = $float;
            type Bits128<S: Simd> = $v128<S>;
            type Bits256<S: Simd> = $v256<S>;
            type Bits512<S: Simd> = $v512<S>;
            type Block<S: Simd> = $block<S>;

            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const MAX: Self = <$float>::MAX;
            const NEG_INFINITY: Self = <$float>::NEG_INFINITY;
            const LEAST_EXPONENT: i32 = <$float>::MIN_EXP - 1;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn exponent(self) -> i32 {
                (self.to_bits() >> (<$float>::MANTISSA_DIGITS - 1)) as i32 - (<$float>::MAX_EXP - 1)
            }

            #[inline(always)]
            fn power_of_two(exponent: i32) -> Self {
                <$float>::from_bits(((exponent + <$float>::MAX_EXP - 1) as $bits) << (<$float>::MANTISSA_DIGITS - 1))
            }

            $($rest)*
        }
    };
}

float! {
    f64, u64, [f64x2, f64x4, f64x8, f64x8],
    const TOP: i32 = 0;
    const FLOOR: i32 = -800;
    const AGREEMENT: f64 = 5e-13;

    #[inline(always)]
    fn pick<'a>(_: &'a [f32], doubles: &'a [f64]) -> &'a [f64] {
        doubles
    }
}

float! {
    f32, u32, [f32x4, f32x8, f32x16, f32x8],
    // TOP - FLOOR must be a normal exponent, since it may be one rescaling.
    const TOP: i32 = 37;
    const FLOOR: i32 = -90;
    const AGREEMENT: f64 = 2e-5;

    #[inline(always)]
    fn pick<'a>(singles: &'a [f32], _: &'a [f64]) -> &'a [f32] {
        singles
    }
}
