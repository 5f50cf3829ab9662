//! A hash that is the same on every machine and in every run, as a file's checksums must be.

/// The hash of some words, and then of one more.
pub(super) fn extend(hash: u64, word: u64) -> u64 {
    (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1)
}

pub(super) fn hash(words: impl Iterator<Item = u64>) -> u64 {
    words.fold(0, extend)
}
