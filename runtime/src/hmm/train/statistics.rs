//! The weighted sums that distributions are estimated from.
//!
//! A component's sums start with its weight. Then a diagonal normal has, for each dimension, the weight and the first two
//! moments; a full one the first moments and their matrix of products; a Poisson or an exponential the sum of the values;
//! a Dirichlet the sums of their logarithms. Moments are about the current mean, so that they keep their digits.

#![allow(clippy::needless_range_loop, reason = "one index runs through several arrays of a constant length")]

use crate::hmm::density::Block;
use crate::hmm::stage::BLOCK;
use crate::model::tables::{Kind, Tables};
use crate::number::chance::uniform;
use crate::number::cholesky;
use crate::number::elementary::{exp, ln_scaled};
use crate::number::simd::Task;
use crate::number::vector::Vector;
use alloc::vec;
use alloc::vec::Vec;
use special::Gamma;

type Column = [f64; BLOCK];

/// Where each component's sums start, and where the last one's end.
pub(super) fn offsets(tables: &Tables<'_>) -> Vec<usize> {
    let (size, count) = (tables.shape.dimension, tables.shape.components.1 / 2);
    let lens = (0..count).map(|index| tables.component(index)).map(|component| match component.kind {
        Kind::Diagonal => 3 * size,
        Kind::Full => size + size * size,
        Kind::Poisson | Kind::Exponential | Kind::Dirichlet => size,
        Kind::Custom => tables.customs[component.numbers[0] as usize].statistics_len(),
    });
    let mut offsets = vec![0];
    lens.for_each(|len| offsets.push(offsets[offsets.len() - 1] + 1 + len));
    offsets
}

/// How much of each step belongs to each state.
#[derive(Clone, Copy)]
pub(super) enum Shares<'a> {
    /// A row a step.
    Soft(&'a [f64]),
    /// A state a step. With a stream and the place in it of the first step, a mixture's component is drawn too.
    Hard(&'a [u32], Option<(u64, usize)>),
}

/// Adds some steps to the sums, and gives whether any had some of its components missing.
pub(super) struct Accumulate<'a> {
    pub tables: Tables<'a>,
    pub offsets: &'a [usize],
    pub sums: &'a mut [f64],
    /// Component after component, `pitch` apart, and missing from the last step to the end of its block.
    pub values: &'a [f64],
    pub pitch: usize,
    pub steps: usize,
    pub shares: Shares<'a>,
}

impl Task<f64> for Accumulate<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<V: Vector<Float = f64>, Row>(mut self, _: V::Token) -> bool {
        let (shape, mut has_partial) = (self.tables.shape, false);
        for first in (0..self.steps).step_by(BLOCK) {
            let block = Block::<BLOCK>::new(&self.values[first..], self.pitch, shape.dimension, false);
            let seen = if block.has_gaps { block.seen() } else { [shape.dimension as f64; BLOCK] };
            let is_partial = block.has_gaps && seen.iter().any(|&seen| seen > 0.0 && seen < shape.dimension as f64);
            for state in 0..shape.states {
                let mut weights = self.weights(state, first);
                for at in 0..BLOCK {
                    weights[at] = if seen[at] > 0.0 { weights[at] } else { 0.0 };
                }
                self.add_state(&block, state, first, &weights, is_partial);
            }
            has_partial |= is_partial;
        }
        has_partial
    }
}

/// The sum of `term` over a block, in an order that does not depend on the instruction set.
#[cfg_attr(optimized, inline(always))]
fn total(terms: Column) -> f64 {
    let mut sums = [0.0; 8];
    for at in 0..8 {
        sums[at] = (terms[at] + terms[at + 8]) + (terms[at + 16] + terms[at + 24]);
    }
    ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))
}

/// Each value times its weight; 0 where the weight is 0 or the value is missing.
#[cfg_attr(optimized, inline(always))]
fn weighed(weights: &Column, values: &Column) -> Column {
    let mut products = [0.0; BLOCK];
    for at in 0..BLOCK {
        products[at] = if weights[at] > 0.0 && !values[at].is_nan() { weights[at] * values[at] } else { 0.0 };
    }
    products
}

#[cfg_attr(optimized, inline(always))]
fn mapped(values: &Column, map: impl Fn(f64) -> f64) -> Column {
    let mut results = *values;
    for at in 0..BLOCK {
        results[at] = map(values[at]);
    }
    results
}

impl Accumulate<'_> {
    #[cfg_attr(optimized, inline(always))]
    fn weights(&self, state: usize, first: usize) -> Column {
        let (mut weights, states) = ([0.0; BLOCK], self.tables.shape.states);
        match self.shares {
            Shares::Soft(rows) => weights
                .iter_mut()
                .zip(rows[first * states..].chunks_exact(states))
                .for_each(|(weight, row)| *weight = row[state]),
            Shares::Hard(path, _) => weights
                .iter_mut()
                .zip(&path[first..])
                .for_each(|(weight, &on)| *weight = f64::from(on as usize == state)),
        }
        weights
    }

    #[cfg_attr(optimized, inline(always))]
    fn add_state(&mut self, block: &Block<'_, BLOCK>, state: usize, first: usize, weights: &Column, is_partial: bool) {
        let components = self.tables.components(state);
        let is_mixture = components.len() > 1;
        let whole = if is_mixture { block.state_logs(&self.tables, state) } else { [0.0; BLOCK] };
        let mut points = None;
        if let (true, Shares::Hard(_, Some((seed, place)))) = (is_mixture, self.shares) {
            points = Some(core::array::from_fn::<_, BLOCK, _>(|at| uniform(seed, place + first + at)));
        }
        for component in components {
            let mut weights = *weights;
            if is_mixture {
                let logs = block.component_logs(&self.tables, component);
                for at in 0..BLOCK {
                    let mut share = exp(logs[at] - whole[at]);
                    if let Some(points) = &mut points {
                        (share, points[at]) = (f64::from((0.0..share).contains(&points[at])), points[at] - share);
                    }
                    weights[at] *= share;
                }
            }
            self.add_component(block, component, &weights, is_partial);
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn add_component(&mut self, block: &Block<'_, BLOCK>, index: usize, weights: &Column, is_partial: bool) {
        let (component, size) = (self.tables.component(index), block.dimension);
        let (weight, sums) =
            self.sums[self.offsets[index]..self.offsets[index + 1]].split_first_mut().expect("a weight");
        let added = total(*weights);
        *weight += added;
        match component.kind {
            _ if added == 0.0 => {}
            Kind::Diagonal => {
                for (place, (sums, numbers)) in
                    sums.as_chunks_mut::<3>().0.iter_mut().zip(component.numbers.as_chunks::<4>().0).enumerate()
                {
                    let distances = mapped(block.column(place), |value| (value - numbers[0]).clamp(-1e140, 1e140));
                    let moments = weighed(weights, &distances);
                    sums[0] += if is_partial {
                        total(weighed(weights, &mapped(&distances, |distance| distance * 0.0 + 1.0)))
                    } else {
                        added
                    };
                    sums[1] += total(moments);
                    sums[2] += total(weighed(weights, &core::array::from_fn(|at| distances[at] * distances[at])));
                }
            }
            Kind::Full | Kind::Dirichlet if is_partial => add_one_by_one(&self.tables, block, index, weights, sums),
            Kind::Custom => add_one_by_one(&self.tables, block, index, weights, sums),
            Kind::Full => {
                let distances = |place: usize| {
                    mapped(block.column(place), |value| (value - component.numbers[1 + place]).clamp(-1e140, 1e140))
                };
                for row in 0..size {
                    let moments = weighed(weights, &distances(row));
                    sums[row] += total(moments);
                    for column in 0..=row {
                        let mut products = distances(column);
                        for at in 0..BLOCK {
                            products[at] = if moments[at] == 0.0 { 0.0 } else { moments[at] * products[at] };
                        }
                        sums[size + row * size + column] += total(products);
                    }
                }
            }
            Kind::Poisson | Kind::Exponential => sums[0] += total(weighed(weights, block.column(0))),
            Kind::Dirichlet => {
                for (place, sum) in sums.iter_mut().enumerate() {
                    *sum += total(weighed(weights, &mapped(block.column(place), share_log)));
                }
            }
        }
    }
}

/// A share of exactly 0 counts as the least normal number.
#[inline(always)]
fn share_log(share: f64) -> f64 {
    ln_scaled(if share > f64::MIN_POSITIVE { share } else { f64::MIN_POSITIVE }, 0.0)
}

/// A missing component adds what it is expected to be, given the others.
#[inline(never)]
fn add_one_by_one(tables: &Tables<'_>, block: &Block<'_, BLOCK>, index: usize, weights: &Column, sums: &mut [f64]) {
    let (component, mut values) = (tables.component(index), Vec::new());
    for (at, &weight) in weights.iter().enumerate().filter(|&(_, &weight)| weight > 0.0) {
        values.clear();
        values.extend(block.observation(at));
        match component.kind {
            Kind::Full => add_completed(&component.numbers[1..], &values, weight, sums),
            Kind::Dirichlet => {
                let alpha = &component.numbers[1..=values.len()];
                let rest = 1.0 - values.iter().filter(|share| !share.is_nan()).sum::<f64>();
                let rest_alpha: f64 =
                    alpha.iter().zip(&values).filter(|(_, share)| share.is_nan()).map(|pair| pair.0).sum();
                for ((sum, &share), &alpha) in sums.iter_mut().zip(&values).zip(alpha) {
                    *sum += weight
                        * if share.is_nan() {
                            share_log(rest) + alpha.digamma() - rest_alpha.digamma()
                        } else {
                            share_log(share)
                        };
                }
            }
            _ => tables.customs[component.numbers[0] as usize].accumulate(&values, weight, sums),
        }
    }
}

/// `numbers` are the mean and the covariance.
fn add_completed(numbers: &[f64], values: &[f64], weight: f64, sums: &mut [f64]) {
    let (size, (mean, covariance)) = (values.len(), numbers.split_at(values.len()));
    let seen: Vec<usize> = (0..size).filter(|&place| !values[place].is_nan()).collect();
    let mut factor: Vec<f64> =
        seen.iter().flat_map(|&row| seen.iter().map(move |&column| covariance[row * size + column])).collect();
    cholesky::factor(&mut factor, seen.len());
    let whitened = |entry: &dyn Fn(usize) -> f64| {
        let mut vector: Vec<f64> = seen.iter().map(|&place| entry(place)).collect();
        cholesky::solve(&factor, &mut vector);
        vector
    };
    let dot = |one: &[f64], other: &[f64]| one.iter().zip(other).map(|(a, b)| a * b).sum::<f64>();
    let evidence = whitened(&|place| (values[place] - mean[place]).clamp(-1e140, 1e140));
    let links: Vec<_> = (0..size).map(|row| whitened(&|place| covariance[row * size + place])).collect();
    let distances: Vec<f64> = links.iter().map(|link| dot(link, &evidence)).collect();
    for row in 0..size {
        sums[row] += weight * distances[row];
        for column in 0..=row {
            let is_unknown = values[row].is_nan() && values[column].is_nan();
            let unexplained =
                if is_unknown { covariance[row * size + column] - dot(&links[row], &links[column]) } else { 0.0 };
            sums[size + row * size + column] += weight * (distances[row] * distances[column] + unexplained);
        }
    }
}
