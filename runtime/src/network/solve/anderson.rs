//! Anderson's acceleration: the next vector is the mixture of the last few whose changes most nearly cancel.
//!
//! Only differences are remembered, so they can be `f32`s: their rounding is in proportion to the error that is left.

use crate::chain::numeric::vectors::{STRETCH, sum_over, vectorized};
use crate::network::plan::shares::Shares;
use alloc::vec;
use alloc::vec::Vec;

/// The most cycles that are remembered. Each takes a vector, and one more holds the vector before the cycle.
pub const MAX_DEPTH: usize = 8;

/// Brings differences into the middle of `f32`'s range.
const MAGNIFY: f64 = 1e18;

/// A mixture changes no value by more than this factor, so that none falls below 0.
const MAX_FACTOR: f64 = 20.0;

pub struct Anderson {
    /// The vector before the cycle, and then the slots. Each stretch of a slot holds two of `f32`s: the change that
    /// one cycle made, weighted, and the step from its result to that of the next.
    pub vectors: Vec<Vec<f64>>,
    /// The slots in use, the oldest first.
    history: Vec<usize>,
    /// The products of their changes with each other.
    products: Vec<Vec<f64>>,
    /// How much of each one's step the next mixture takes back.
    weights: Vec<f64>,
    /// The slots whose steps those are.
    steps: Vec<usize>,
}

#[inline(always)]
fn halves(slot: &mut [f64], first: usize, len: usize) -> (&mut [f32], &mut [f32]) {
    bytemuck::cast_slice_mut(&mut slot[first..first + len]).split_at_mut(len)
}

impl Anderson {
    pub fn new(vectors: Vec<Vec<f64>>) -> Anderson {
        Anderson { vectors, history: Vec::new(), products: Vec::new(), weights: Vec::new(), steps: Vec::new() }
    }

    /// Forgets all, and goes on from `vector`.
    pub fn restart(&mut self, shares: &Shares, vector: &[f64]) {
        shares.copy(&mut self.vectors[0], vector);
        (self.history, self.products) = (Vec::new(), Vec::new());
    }

    /// Takes note of a cycle's result, which is `vector` times `scale`, and returns the size of the change.
    pub fn observe(&mut self, shares: &Shares, vector: &[f64], scale: f64) -> f64 {
        let (history, is_full) = (self.history.clone(), self.history.len() + 1 == self.vectors.len());
        let own = if is_full { history[0] } else { history.len() + 1 };
        let mut written: Vec<&mut [f64]> = self.vectors.iter_mut().map(|vector| &mut vector[..]).collect();
        let mut sums = shares.run_all(&mut written, &|share, parts| {
            vectorized(
                #[inline(always)]
                || observe(share.of(vector), scale, parts, &history, own),
            )
        });
        let size = sums.pop().unwrap_or(0.0);
        self.products.iter_mut().zip(&sums).for_each(|(row, &product)| row.push(product));
        self.products.push(sums);
        (self.weights, self.steps) = (self.mixture(), history);
        self.history.push(own);
        if is_full {
            self.history.remove(0);
            self.products.remove(0);
            self.products.iter_mut().for_each(|row| _ = row.remove(0));
        }
        size
    }

    /// The least-squares weights of the steps, by elimination from the newest. One that adds nothing new is left out.
    fn mixture(&self) -> Vec<f64> {
        let (products, count) = (&self.products, self.products.len() - 1);
        let along = |step: usize, change: usize| products[step + 1][change] - products[step][change];
        let row =
            |step| (0..count).map(|it| along(step, it + 1) - along(step, it)).chain([along(step, count)]).collect();
        let mut rows: Vec<Vec<f64>> = (0..count).map(row).collect();
        for step in (0..count).rev() {
            let pivot = core::mem::replace(&mut rows[step], vec![0.0; count + 1]);
            if pivot[step] > 1e-11 * (products[step][step] + products[step + 1][step + 1]) {
                for row in &mut rows {
                    let factor = row[step] / pivot[step];
                    row.iter_mut().zip(&pivot).for_each(|(value, other)| *value -= factor * other);
                }
                rows[step] = pivot.iter().map(|value| value / pivot[step]).collect();
            }
        }
        rows.iter().map(|row| if row[count].is_finite() { row[count] } else { 0.0 }).collect()
    }

    /// Replaces the result that was last observed by the mixture, and returns its distance from the vector before.
    /// A result that `is_good` is kept as it is, since nothing is known of the mixture's residual.
    pub fn mix(&mut self, shares: &Shares, vector: &mut [f64], scale: f64, is_good: bool) -> f64 {
        if is_good {
            self.steps.clear();
        }
        let own = self.history[self.history.len() - 1];
        let terms: Vec<(usize, f32)> = self.steps.iter().zip(&self.weights).map(|it| (*it.0, -*it.1 as f32)).collect();
        let mut written: Vec<&mut [f64]> = self.vectors.iter_mut().map(|it| &mut it[..]).chain([vector]).collect();
        shares.run_all(&mut written, &|_, parts| {
            vectorized(
                #[inline(always)]
                || vec![mix(parts, scale, &terms, own)],
            )
        })[0]
    }
}

/// The products of the new change with those of `history` and with itself, and then its size.
#[cfg_attr(optimized, inline(always))]
fn observe(vector: &[f64], scale: f64, parts: &mut [&mut [f64]], history: &[usize], own: usize) -> Vec<f64> {
    let (mut sums, mut plain, mut weighted) = (vec![0.0; history.len() + 2], [0.0_f32; STRETCH], [0.0_f32; STRETCH]);
    let product = |left: f32, right: f32| f64::from(left) * f64::from(right);
    for (stretch, new) in vector.chunks(STRETCH).enumerate() {
        let (first, len) = (stretch * STRETCH, new.len());
        let (old, plain, weighted) = (&parts[0][first..first + len], &mut plain[..len], &mut weighted[..len]);
        for at in 0..len {
            plain[at] = ((new[at] * scale - old[at]) * MAGNIFY) as f32;
            // Over the root of the value, so that unlikely states count too.
            weighted[at] = plain[at] / rough_root(((new[at] * scale + old[at]) * MAGNIFY) as f32 + 1e-30);
        }
        sums[history.len() + 1] += sum_over(plain, plain, |change, _| f64::from(change.abs())) / MAGNIFY;
        sums[history.len()] += sum_over(weighted, weighted, product);
        for (sum, &slot) in sums.iter_mut().zip(history) {
            *sum += sum_over(weighted, halves(parts[slot], first, len).0, product);
        }
        if let Some(&latest) = history.last() {
            for (step, change) in halves(parts[latest], first, len).1.iter_mut().zip(&*plain) {
                *step += change;
            }
        }
        halves(parts[own], first, len).0.copy_from_slice(weighted);
    }
    sums
}

/// Within a few percent of the square root, which is enough for a weight, and needs no `std`.
#[inline(always)]
fn rough_root(value: f32) -> f32 {
    f32::from_bits((value.to_bits() >> 1) + (1.0_f32.to_bits() >> 1))
}

/// The vector is the last of `parts`. What is added to it begins the step in the slot `own`.
#[cfg_attr(optimized, inline(always))]
fn mix(parts: &mut [&mut [f64]], scale: f64, terms: &[(usize, f32)], own: usize) -> f64 {
    let Some((vector, parts)) = parts.split_last_mut() else { return 0.0 };
    let (mut distance, mut added) = (0.0, [0.0_f32; STRETCH]);
    for (stretch, values) in vector.chunks_mut(STRETCH).enumerate() {
        let (first, len) = (stretch * STRETCH, values.len());
        let added = &mut added[..len];
        added.fill(0.0);
        for &(slot, weight) in terms {
            for (added, step) in added.iter_mut().zip(&*halves(parts[slot], first, len).1) {
                *added += weight * step;
            }
        }
        for (value, added) in values.iter_mut().zip(&mut *added) {
            let (plain, step) = (*value * scale, f64::from(*added) * (1.0 / MAGNIFY));
            let (least, most) = ((1.0 / MAX_FACTOR - 1.0) * plain, (MAX_FACTOR - 1.0) * plain);
            let step = if step > least { step } else { least };
            let step = if step < most { step } else { most };
            (*value, *added) = (plain + step, (step * MAGNIFY) as f32);
        }
        halves(parts[own], first, len).1.copy_from_slice(added);
        let old = &mut parts[0][first..first + len];
        distance += sum_over(old, values, |old, new| (new - old).abs());
        old.copy_from_slice(values);
    }
    distance
}
