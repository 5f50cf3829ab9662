//! Arithmetic beneath the models: float types, SIMD vectors, wide exponents and careful sums.

#![cfg_attr(not(feature = "arrays"), allow(dead_code, unused_imports, reason = "each feature uses its own part"))]

pub(crate) mod chance;
pub(crate) mod cholesky;
pub(crate) mod elementary;
pub(crate) mod float;
pub(crate) mod simd;
mod total;
pub(crate) mod vector;
pub(crate) mod wide;

pub(crate) use total::{Total, sum};
