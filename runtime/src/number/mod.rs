//! Arithmetic beneath the models: float types, SIMD vectors, wide exponents and careful sums.

#[cfg(feature = "inference")]
pub(crate) mod elementary;
#[cfg(feature = "inference")]
pub(crate) mod float;
#[cfg(feature = "inference")]
pub(crate) mod simd;
#[cfg(any(feature = "alloc", feature = "inference"))]
mod total;
#[cfg(feature = "inference")]
pub(crate) mod vector;
#[cfg(feature = "inference")]
pub(crate) mod wide;

#[cfg(any(feature = "alloc", feature = "inference"))]
pub(crate) use total::Total;
