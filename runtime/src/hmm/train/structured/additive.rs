//! Estimates an additive output, by weighted least squares over its contexts.
//!
//! The unknowns are the changes to the base, and to the contribution of each state but a chain's first. Sums are taken
//! about the present means, so that they keep their digits.

use crate::hmm::train::belief::NO_WEIGHT;
use crate::hmm::train::distributions::regularize;
use crate::hmm::train::options::Options;
use crate::hmm::train::report::TrainError;
use crate::model::{Additive, Spread};
use crate::number::simd::{Processor, Task};
use crate::number::vector::Vector;
use crate::threads::ranks::Communicator;
use alloc::vec;
use alloc::vec::Vec;

pub(super) struct Regression {
    pub model: Additive,
    /// The starting model, which is the prior.
    first: Additive,
    /// For each component, each context's mean.
    means: Vec<Vec<f64>>,
}

#[derive(Clone)]
pub(super) struct Residuals {
    /// For each component and context: the weight of the steps that had it, and the sum of their residuals.
    weights: Vec<Vec<f64>>,
    sums: Vec<Vec<f64>>,
    /// For each two components, the sum of the products of their residuals; only a lower triangle, or a diagonal.
    products: Vec<f64>,
    has_partial: bool,
}

impl Residuals {
    pub fn summed_over(mut self, ranks: &dyn Communicator) -> Residuals {
        let mut has_partial = [f64::from(self.has_partial)];
        let sums = self.weights.iter_mut().chain(&mut self.sums).chain([&mut self.products]).map(Vec::as_mut_slice);
        sums.chain([&mut has_partial[..]]).for_each(|sums| ranks.sum(sums));
        Residuals { has_partial: has_partial[0] > 0.0, ..self }
    }

    pub fn add(&mut self, other: &Residuals) {
        let ours = self.weights.iter_mut().chain(&mut self.sums).flatten().chain(&mut self.products);
        ours.zip(other.weights.iter().chain(&other.sums).flatten().chain(&other.products))
            .for_each(|(sum, more)| *sum += more);
        self.has_partial |= other.has_partial;
    }
}

fn all_means(model: &Additive) -> Vec<Vec<f64>> {
    (0..model.base.len()).map(|component| model.means(component)).collect()
}

impl Regression {
    pub fn new(model: &Additive) -> Self {
        Regression { model: model.clone(), first: model.clone(), means: all_means(model) }
    }

    fn unknowns(&self) -> usize {
        1 + self.model.contributions.iter().map(|states| states.len() - 1).sum::<usize>()
    }

    /// The components that one is paired with in the spread.
    fn partners(&self, component: usize) -> core::ops::RangeInclusive<usize> {
        if matches!(self.model.spread, Spread::Covariance(_)) { 0..=component } else { component..=component }
    }

    pub fn free_parameters(&self) -> usize {
        (0..self.means.len()).map(|component| self.unknowns() + self.partners(component).count()).sum()
    }

    pub fn residuals(&self) -> Residuals {
        let zeros = vec![vec![0.0; self.means[0].len()]; self.means.len()];
        Residuals {
            weights: zeros.clone(),
            sums: zeros,
            products: vec![0.0; self.means.len().pow(2)],
            has_partial: false,
        }
    }

    pub fn add(&self, processor: Processor, values: &[f64], shares: &[f64], residuals: &mut Residuals) {
        residuals.has_partial |= values.iter().any(|value| value.is_nan());
        processor.run(Step { regression: self, values, shares, residuals });
    }

    /// The same from a flat model's sums, each about the mean of the context that it comes with.
    pub fn gather<'a>(&self, states: impl Iterator<Item = (usize, &'a [f64])>, has_partial: bool) -> Residuals {
        let (mut residuals, size) = (Residuals { has_partial, ..self.residuals() }, self.means.len());
        for ((context, sums), row) in states.flat_map(|state| (0..size).map(move |row| (state, row))) {
            let (weight, sum, products) = match self.model.spread {
                Spread::Deviations(_) => (sums[1 + 3 * row], sums[2 + 3 * row], &sums[3 + 3 * row..]),
                Spread::Covariance(_) => (sums[0], sums[1 + row], &sums[1 + size + row * size..]),
            };
            residuals.weights[row][context] += weight;
            residuals.sums[row][context] += sum;
            self.partners(row).zip(products).for_each(|(column, more)| residuals.products[row * size + column] += more);
        }
        residuals
    }

    /// Returns how many contributions had no data, and whether the spread was held at its floor.
    pub fn maximize(&mut self, residuals: &Residuals, options: &Options<'_>) -> Result<(usize, bool), TrainError> {
        let (size, is_full) = (self.means.len(), matches!(self.model.spread, Spread::Covariance(_)));
        if is_full && residuals.has_partial {
            return Err(TrainError::Option {
                option: "covariance",
                needs: "replaced by `sd` to train an additive output on partly missing vectors",
            });
        }
        let residuals = self.with_prior(residuals.clone(), options.prior_weight);
        let fits: Vec<_> =
            (0..size).map(|component| self.fit(&residuals.weights[component], &residuals.sums[component])).collect();
        let mut covariance: Vec<_> =
            (0..size * size).map(|at| self.model.spread.covariance(at / size, at % size)).collect();
        let mut floors = vec![0.0; size];
        for (row, fit) in fits.iter().enumerate().filter(|(_, fit)| fit.weight > NO_WEIGHT) {
            for column in self.partners(row) {
                let explained: f64 =
                    fit.changes.iter().zip(&fits[column].moments).map(|(change, moment)| change * moment).sum();
                covariance[row * size + column] = (residuals.products[row * size + column] - explained) / fit.weight;
                covariance[column * size + row] = covariance[row * size + column];
            }
            floors[row] = options.variance_floor * self.data_variance(row, &residuals, fit.weight);
        }
        let is_held = if is_full {
            regularize(&mut covariance, &floors)
        } else {
            (0..size).filter(|&at| regularize(&mut covariance[at * (size + 1)..][..1], &floors[at..=at])).count() > 0
        };
        self.model.spread = match is_full {
            true => Spread::Covariance(covariance.chunks(size).map(<[f64]>::to_vec).collect()),
            false => {
                Spread::Deviations(covariance.iter().step_by(size + 1).map(|&variance| libm::sqrt(variance)).collect())
            }
        };
        for (component, fit) in fits.iter().enumerate() {
            let contributions = self.model.contributions.iter_mut().flat_map(|states| &mut states[1..]);
            let vectors = [&mut self.model.base].into_iter().chain(contributions);
            vectors.zip(&fit.changes).for_each(|(vector, change)| vector[component] += change);
        }
        self.means = all_means(&self.model);
        Ok((fits.iter().map(|fit| fit.undetermined).max().unwrap_or(0), is_held))
    }

    /// Adds `weight` observations of the starting model for each unknown, shared evenly among the contexts.
    fn with_prior(&self, mut residuals: Residuals, weight: f64) -> Residuals {
        let (size, total) = (self.means.len(), weight * self.unknowns() as f64);
        let (each, firsts) =
            (total / self.means[0].len() as f64, if weight > 0.0 { all_means(&self.first) } else { Vec::new() });
        let gaps =
            |component: usize| firsts[component].iter().zip(&self.means[component]).map(|(first, mean)| first - mean);
        for row in 0..firsts.len() {
            residuals.weights[row].iter_mut().for_each(|weight| *weight += each);
            residuals.sums[row].iter_mut().zip(gaps(row)).for_each(|(sum, gap)| *sum += each * gap);
            for column in self.partners(row) {
                let between: f64 = gaps(row).zip(gaps(column)).map(|(one, other)| one * other).sum();
                residuals.products[row * size + column] +=
                    each * between + total * self.first.spread.covariance(row, column);
            }
        }
        residuals
    }

    /// Where that does not vary, a variance that is small for its size stands in.
    fn data_variance(&self, component: usize, residuals: &Residuals, weight: f64) -> f64 {
        let contexts =
            || self.means[component].iter().zip(residuals.weights[component].iter().zip(&residuals.sums[component]));
        let centre = contexts().map(|(mean, (weight, sum))| mean * weight + sum).sum::<f64>() / weight;
        let between: f64 =
            contexts().map(|(mean, (weight, sum))| (mean - centre) * ((mean - centre) * weight + 2.0 * sum)).sum();
        let variance = (between + residuals.products[component * (self.means.len() + 1)]) / weight;
        if variance > 1e-24 * centre * centre { variance } else { 1e-6 * (centre * centre).max(1.0) }
    }

    /// Solves one component's normal equations.
    fn fit(&self, weights: &[f64], sums: &[f64]) -> Solution {
        let count = self.unknowns();
        let (mut matrix, mut moments, mut active) = (vec![0.0; count * count], vec![0.0; count], Vec::new());
        for (mut context, (weight, sum)) in weights.iter().zip(sums).enumerate().filter(|entry| *entry.1.0 > 0.0) {
            let mut first = count;
            active.clear();
            active.push(0);
            for size in self.model.contributions.iter().rev().map(Vec::len) {
                first -= size - 1;
                active.extend((context % size).checked_sub(1).map(|state| first + state));
                context /= size;
            }
            for &row in &active {
                moments[row] += sum;
                active.iter().for_each(|column| matrix[row * count + column] += weight);
            }
        }
        let weight = matrix[0];
        let (changes, undetermined) = solve(&mut matrix, moments.clone());
        Solution { changes, moments, weight, undetermined }
    }
}

struct Solution {
    changes: Vec<f64>,
    /// The right-hand side.
    moments: Vec<f64>,
    weight: f64,
    undetermined: usize,
}

/// Solves a positive semidefinite system. An unknown that the earlier ones leave nothing to decide stays 0, and is counted.
fn solve(matrix: &mut [f64], mut values: Vec<f64>) -> (Vec<f64>, usize) {
    let count = values.len();
    let least: Vec<_> = matrix.iter().step_by(count + 1).map(|diagonal| (1e-10 * diagonal).max(NO_WEIGHT)).collect();
    for pivot in 0..count {
        let (done, rest) = matrix.split_at_mut((pivot + 1) * count);
        let own = &done[pivot * count..];
        for (row, entries) in (pivot + 1..).zip(rest.chunks_mut(count)).filter(|_| own[pivot] > least[pivot]) {
            let ratio = entries[pivot] / own[pivot];
            entries.iter_mut().zip(own).skip(pivot).for_each(|(entry, above)| *entry -= ratio * above);
            values[row] -= ratio * values[pivot];
        }
    }
    let is_decided = |row: usize| matrix[row * (count + 1)] > least[row];
    for row in (0..count).rev() {
        let known: f64 = (row + 1..count).map(|column| matrix[row * count + column] * values[column]).sum();
        values[row] = if is_decided(row) { (values[row] - known) / matrix[row * (count + 1)] } else { 0.0 };
    }
    (values, (0..count).filter(|&row| !is_decided(row)).count())
}

struct Step<'a> {
    regression: &'a Regression,
    values: &'a [f64],
    shares: &'a [f64],
    residuals: &'a mut Residuals,
}

impl Task<f64> for Step<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<Float = f64>, Row>(self, token: V::Token) {
        /// Residuals stop here, so that their squares are finite.
        const FARTHEST: f64 = 1e140;

        let Step { regression, values, shares, residuals } = self;
        let bounded = |component: usize| values[component].clamp(-FARTHEST, FARTHEST);
        for row in (0..values.len()).filter(|&row| !values[row].is_nan()) {
            let (value, means) = (bounded(row), &regression.means[row]);
            let totals = residuals.weights[row].iter_mut().zip(&mut residuals.sums[row]);
            for ((weight, sum), (share, mean)) in totals.zip(shares.iter().zip(means)) {
                (*weight, *sum) = (*weight + share, *sum + share * (value - mean));
            }
            for column in regression.partners(row) {
                let (other, others, whole) =
                    (bounded(column), &regression.means[column], shares.len() / V::WIDTH * V::WIDTH);
                let mut total = V::fill(token, 0.0);
                for at in (0..whole).step_by(V::WIDTH) {
                    let product = V::load_at(token, means, at)
                        .shifted(-value)
                        .times(V::load_at(token, others, at).shifted(-other));
                    total = product.times_plus(V::load_at(token, shares, at), total);
                }
                let rest: f64 =
                    (whole..shares.len()).map(|at| shares[at] * (means[at] - value) * (others[at] - other)).sum();
                residuals.products[row * values.len() + column] += total.sum_of_lanes() + rest;
            }
        }
    }
}
