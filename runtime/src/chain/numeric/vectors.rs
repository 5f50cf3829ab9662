//! Loops over plain slices, compiled for the processor's instruction set.

use crate::number::Total;
use crate::number::simd::{Processor, Task};
use crate::number::vector::Vector;
use alloc::vec::Vec;

/// The partial sums of a loop, which let it use SIMD.
const WIDTH: usize = 16;

/// The values that are added up before a sum joins its total, which keeps rounding from building up.
pub const STRETCH: usize = 1024;

/// Runs `work`, which must be marked `#[inline(always)]`, with the widest vectors.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    struct Work<F>(F);
    impl<T, F: FnOnce() -> T> Task<f64> for Work<F> {
        type Output = T;

        #[inline(always)]
        fn run<V: Vector, Row>(self, _: V::Token) -> T {
            (self.0)()
        }
    }
    Processor::current().run(Work(work))
}

/// The sum of `term` over two slices of one length.
#[cfg_attr(optimized, inline(always))]
pub fn sum_over<A: Copy, B: Copy>(left: &[A], right: &[B], term: impl Fn(A, B) -> f64) -> f64 {
    let ((lefts, left), (rights, right)) = (left.as_chunks::<WIDTH>(), right.as_chunks::<WIDTH>());
    let (mut lanes, mut rest) = ([0.0; WIDTH], 0.0);
    for (left, right) in lefts.iter().zip(rights) {
        for lane in 0..WIDTH {
            lanes[lane] += term(left[lane], right[lane]);
        }
    }
    for (&left, &right) in left.iter().zip(right) {
        rest += term(left, right);
    }
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] += lanes[lane + half];
        }
    }
    lanes[0] + rest
}

/// As [`sum_over`], for slices of any size.
#[inline(always)]
pub fn total_over(left: &[f64], right: &[f64], term: impl Fn(f64, f64) -> f64 + Copy) -> f64 {
    vectorized(
        #[inline(always)]
        || {
            let mut total = Total::ZERO;
            for (left, right) in left.chunks(STRETCH).zip(right.chunks(STRETCH)) {
                total += sum_over(left, right, term);
            }
            total.value()
        },
    )
}

pub fn sum(values: &[f64]) -> f64 {
    if values.len() < WIDTH {
        return values.iter().fold(0.0, |sum, value| sum + value);
    }
    total_over(values, values, |value, _| value)
}

/// Over the length of `left`.
#[inline]
pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    if left.len() < 2 * WIDTH {
        left.iter().zip(right).fold(0.0, |sum, (left, right)| sum + left * right)
    } else {
        long_dot(left, right)
    }
}

fn long_dot(left: &[f64], right: &[f64]) -> f64 {
    total_over(left, &right[..left.len()], |left, right| left * right)
}

/// Calls `update` on each value with the one beside it in `other`.
#[inline(always)]
pub fn update(values: &mut [f64], other: &[f64], update: impl Fn(f64, f64) -> f64) {
    vectorized(
        #[inline(always)]
        || {
            for (value, &other) in values.iter_mut().zip(other) {
                *value = update(*value, other);
            }
        },
    );
}

pub fn distance(left: &[f64], right: &[f64]) -> f64 {
    total_over(left, right, |left, right| (left - right).abs())
}

/// As [`add`], with the instruction set of its caller.
#[inline(always)]
pub fn add_here(values: &mut [f64], factor: f64, other: &[f64]) {
    values.iter_mut().zip(other).for_each(|(value, other)| *value += factor * other);
}

/// Adds `factor` times `other`, as far as both go.
#[inline]
pub fn add(values: &mut [f64], factor: f64, other: &[f64]) {
    if values.len() < WIDTH { add_here(values, factor, other) } else { long_add(values, factor, other) }
}

fn long_add(values: &mut [f64], factor: f64, other: &[f64]) {
    update(values, other, move |value, other| value + factor * other);
}

pub fn scale(values: &mut [f64], factor: f64) {
    vectorized(
        #[inline(always)]
        || {
            for value in values {
                *value *= factor;
            }
        },
    );
}

/// Copies `new` over `old`, and returns its sum and that of the sizes of the changes.
pub fn replace(old: &mut [f64], new: &[f64]) -> [f64; 2] {
    vectorized(
        #[inline(always)]
        || {
            let (mut sum, mut change) = (Total::ZERO, 0.0);
            for (old, new) in old.chunks_mut(STRETCH).zip(new.chunks(STRETCH)) {
                change += sum_over(old, new, |old, new| (new - old).abs());
                sum += sum_over(new, new, |new, _| new);
                old.copy_from_slice(new);
            }
            [sum.value(), change]
        },
    )
}

/// The first `len` values of a buffer that only ever grows.
pub fn room<T: Clone>(buffer: &mut Vec<T>, len: usize, filler: T) -> &mut [T] {
    if buffer.len() < len {
        buffer.resize(len, filler);
    }
    &mut buffer[..len]
}

/// Zeros, on huge pages where the system has them.
pub fn zeros(len: usize) -> Vec<f64> {
    #[cfg(feature = "arrays")]
    if let Ok(zeros) = crate::memory::zeros(len) {
        return zeros;
    }
    alloc::vec![0.0; len]
}
