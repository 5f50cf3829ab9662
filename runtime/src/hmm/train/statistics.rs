//! The weighted sums that distributions are estimated from.
//!
//! A component's sums start with its weight. Then a diagonal normal has, for each dimension, the weight and the first two
//! moments; a full one the first moments and their matrix of products; a Poisson or an exponential the sum of the values;
//! a Dirichlet the sums of their logarithms. Moments are about the current mean, so that they keep their digits.

use crate::hmm::density::{Block, Plain};
use crate::hmm::kernel::CHUNK;
use crate::model::tables::{Kind, Tables};
use crate::number::chance::uniform;
use crate::number::cholesky;
use crate::number::elementary::{exp, ln};
use crate::number::simd::DoublesTask;
use crate::number::vector::{Doubles, cells, cells_mut};
use alloc::vec;
use alloc::vec::Vec;
use special::Gamma;

/// The floats that [`Accumulate`] works in.
pub(super) const WORK: usize = 6 * CHUNK;

/// Distances stop here, so that their squares are finite.
const FARTHEST: f64 = 1e140;

/// Times stop here, so that their sum is finite.
const LONGEST: f64 = 1e290;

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

/// Adds up to a chunk of steps to the sums, and gives whether any had some of its components missing.
pub(super) struct Accumulate<'a> {
    pub tables: Tables<'a>,
    pub offsets: &'a [usize],
    pub sums: &'a mut [f64],
    /// A chunk for each component, missing from the last step to the end of its vector.
    pub values: &'a [f64],
    pub work: &'a mut [f64],
    pub steps: usize,
    pub shares: Shares<'a>,
}

impl DoublesTask for Accumulate<'_> {
    type Output = bool;

    #[cfg_attr(optimized, inline(always))]
    fn run<V: Doubles>(self, token: V::Token) -> bool {
        let (tables, vectors, zero) = (&self.tables, self.steps.div_ceil(V::WIDTH), V::fill(token, 0.0));
        let [seen, weights, own, whole, spare, points] = self.work.as_chunks_mut::<CHUNK>().0 else {
            unreachable!("six rows")
        };
        let block = Block::<V>::new(
            token,
            (self.values, CHUNK, tables.shape.dimension),
            f64::MIN,
            cells_mut::<V>(seen, vectors),
        );
        for state in 0..tables.shape.states {
            self.shares.write(state, tables.shape.states, weights);
            for (weight, seen) in cells_mut::<V>(weights, vectors).iter_mut().zip(block.seen) {
                *weight = V::load(token, weight).times(V::load(token, seen).lesser(zero.constant(1.0))).array();
            }
            let (components, mut is_drawn) = (tables.components(state), false);
            let is_mixture = components.len() > 1;
            if let (true, Shares::Hard(_, Some((seed, place)))) = (is_mixture, self.shares) {
                points.iter_mut().zip(place..).for_each(|(point, place)| *point = uniform(seed, place));
                is_drawn = true;
            }
            if is_mixture {
                block.state_logs(tables, state, cells_mut::<V>(whole, vectors), cells_mut::<V>(spare, vectors));
            }
            for component in components {
                if is_mixture {
                    block.component_logs(tables, component, cells_mut::<V>(own, vectors));
                    for (at, (own, point)) in
                        cells_mut::<V>(own, vectors).iter_mut().zip(cells_mut::<V>(points, vectors)).enumerate()
                    {
                        let mut share =
                            exp::<V, true>(V::load(token, own).minus(V::load_at(token, whole, at * V::WIDTH)));
                        if is_drawn {
                            let left = V::load(token, point);
                            (*point, share) = (
                                left.minus(share).array(),
                                zero.if_above(left, zero, share.if_above(left, zero.constant(1.0), zero)),
                            );
                        }
                        *own = share.times(V::load_at(token, weights, at * V::WIDTH)).array();
                    }
                }
                let sums = &mut self.sums[self.offsets[component]..self.offsets[component + 1]];
                add_component(
                    tables,
                    &block,
                    component,
                    cells::<V>(if is_mixture { own } else { weights }, vectors),
                    sums,
                );
            }
        }
        block.has_partial
    }
}

impl Shares<'_> {
    /// Writes one state's share of each step.
    fn write(self, state: usize, states: usize, weights: &mut [f64]) {
        match self {
            Shares::Soft(rows) => {
                weights.iter_mut().zip(rows.chunks_exact(states)).for_each(|(weight, row)| *weight = row[state])
            }
            Shares::Hard(path, _) => {
                weights.iter_mut().zip(path).for_each(|(weight, &on)| *weight = f64::from(on as usize == state))
            }
        }
    }
}

/// The sums over a block of `N` terms of a weight and two components, which are left out where either is missing.
#[cfg_attr(optimized, inline(always))]
fn totals<V: Doubles, const N: usize>(
    block: &Block<'_, V>,
    weights: &[V::Array],
    places: [usize; 2],
    terms: impl Fn(V, V) -> [V; N],
) -> [f64; N] {
    let zero = V::fill(block.token, 0.0);
    let mut sums = [zero; N];
    for ((weight, one), other) in weights.iter().zip(block.column(places[0])).zip(block.column(places[1])) {
        let (one, other) = (V::load(block.token, one), V::load(block.token, other));
        let (weight, terms) = (one.if_equal(one, V::load(block.token, weight), zero), terms(one, other));
        for (sum, term) in sums.iter_mut().zip(terms) {
            *sum = weight.if_above(zero, term.times_plus(weight, *sum), *sum);
        }
    }
    let mut totals = [0.0; N];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = sum.sum_of_lanes();
    }
    totals
}

#[cfg_attr(optimized, inline(always))]
fn distance<V: Doubles>(value: V, mean: f64) -> V {
    value.shifted(-mean).lesser(value.constant(FARTHEST)).greater(value.constant(-FARTHEST))
}

#[cfg_attr(optimized, inline(always))]
fn add_component<V: Doubles>(
    tables: &Tables<'_>,
    block: &Block<'_, V>,
    index: usize,
    weights: &[V::Array],
    sums: &mut [f64],
) {
    let (component, size, mut weight) = (tables.component(index), block.dimension, V::fill(block.token, 0.0));
    for more in weights {
        weight = weight.plus(V::load(block.token, more));
    }
    sums[0] += weight.sum_of_lanes();
    let (sums, numbers) = (&mut sums[1..], component.numbers);
    match component.kind {
        _ if weight.greatest_lane() == 0.0 => {}
        Kind::Diagonal => {
            for (place, sums) in sums.as_chunks_mut::<3>().0.iter_mut().enumerate() {
                let mean = numbers[4 * place];
                let more = totals(
                    block,
                    weights,
                    [place; 2],
                    #[inline(always)]
                    |value, _| {
                        let distance = distance(value, mean);
                        [value.constant(1.0), distance, distance.times(distance)]
                    },
                );
                sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
            }
        }
        Kind::Poisson | Kind::Exponential => {
            sums[0] += totals(
                block,
                weights,
                [0; 2],
                #[inline(always)]
                |value, _| [value.lesser(value.constant(LONGEST))],
            )[0]
        }
        Kind::Full if !block.has_partial => {
            for (row, column) in (0..size).flat_map(|row| (0..=row).map(move |column| (row, column))) {
                let means = (numbers[1 + row], numbers[1 + column]);
                let [first, second] = totals(
                    block,
                    weights,
                    [row, column],
                    #[inline(always)]
                    |one, other| [distance(one, means.0), distance(one, means.0).times(distance(other, means.1))],
                );
                sums[row] += if column == 0 { first } else { 0.0 };
                sums[size + row * size + column] += second;
            }
        }
        Kind::Dirichlet if !block.has_partial => {
            for (place, sum) in sums.iter_mut().enumerate() {
                *sum += totals(
                    block,
                    weights,
                    [place; 2],
                    #[inline(always)]
                    |share, _| [share_log(share)],
                )[0];
            }
        }
        _ => add_one_by_one(tables, block.plain(), index, bytemuck::cast_slice(weights), sums),
    }
}

/// A share of exactly 0 counts as the least normal number.
#[cfg_attr(optimized, inline(always))]
fn share_log<V: Doubles>(share: V) -> V {
    ln(share.greater(share.constant(f64::MIN_POSITIVE)))
}

/// A missing component adds what it is expected to be, given the others.
#[inline(never)]
fn add_one_by_one(tables: &Tables<'_>, block: Plain<'_>, index: usize, weights: &[f64], sums: &mut [f64]) {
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
    let evidence = whitened(&|place| distance(values[place], mean[place]));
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
