//! Random numbers that are a function of their place, so that steps can be drawn in any order, and again.

/// The finalizer of SplitMix64.
#[inline(always)]
fn mix(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// The seed of one of many independent streams.
#[inline(always)]
pub(crate) fn stream(seed: u64, index: usize) -> u64 {
    mix(skipping(seed, index.wrapping_add(1)))
}

/// The seed whose streams are those of another from some index on.
#[inline(always)]
pub(crate) fn skipping(seed: u64, streams: usize) -> u64 {
    seed.wrapping_add((streams as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// A stream's number at some place: uniform in 0..1, and far enough below 1 that a multiple of it stays below the whole.
#[inline(always)]
pub(crate) fn uniform(seed: u64, place: usize) -> f64 {
    f64::from_bits(1f64.to_bits() | stream(seed, place) >> 12) - 1.0
}

/// The member within whose weight a point falls, when the weights are laid end to end. If rounding leaves it past them
/// all, the last one with any weight.
#[inline]
pub(crate) fn pick(weights: impl Iterator<Item = (usize, f64)>, point: f64) -> usize {
    let step = |(chosen, before): (usize, f64), (member, weight)| {
        (core::hint::select_unpredictable((before <= point) & (weight > 0.0), member, chosen), before + weight)
    };
    weights.fold((0, 0.0), step).0
}
