//! The rules and limits that hold for every model, whether it is compiled or built at run time.

/// How far from 1 the sum of a row may be.
pub const SUM_TOLERANCE: f64 = 1e-12;

/// The same for rows of rounded numbers, whose exact sum may have been within that.
#[cfg(feature = "alloc")]
pub(crate) const STORED_SUM_TOLERANCE: f64 = SUM_TOLERANCE + 4.0 * f64::EPSILON;

/// How far from 1 the sum of a row of `f32` values may be. Such a row is then rescaled.
pub const SUM_TOLERANCE_F32: f64 = 1e-5;

/// The most states that a model may have.
pub const MAX_STATES: usize = 1 << 20;

/// The most signals that a model may have.
pub const MAX_SIGNALS: usize = 1 << 20;

/// The most components that an observation may have.
pub const MAX_DIMENSION: usize = 1024;

/// The most entries that the transitions, or the emissions, may need stored.
pub const MAX_ENTRIES: usize = 1 << 24;

/// The most chains that a structured model may have.
pub const MAX_CHAINS: usize = 1 << 12;

/// The most states that one of them may have.
pub const MAX_CHAIN_STATES: usize = 1 << 12;

/// The most joint states that exact inference takes.
pub const MAX_JOINT_STATES: usize = 1 << 22;

/// The most entries of a tensor within one of its steps.
pub const MAX_TENSOR: usize = 1 << 24;

/// The most weights that such a step may need stored.
pub const MAX_WEIGHTS: usize = 1 << 25;

/// The most products in such a step.
pub const MAX_PRODUCTS: u64 = 1 << 32;

/// Whether a value may stand in a row.
pub fn is_probability(value: f64) -> bool {
    (0.0..=1.0).contains(&value)
}

/// Whether a row with this sum is a distribution.
pub fn sums_to_one(sum: f64, tolerance: f64) -> bool {
    (sum - 1.0).abs() <= tolerance
}
