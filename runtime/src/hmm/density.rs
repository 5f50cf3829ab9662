//! Log-densities of a block of observations, a SIMD vector of them at a time. No operation is fused, so every instruction
//! set gives the same bits.

use super::poisson::{large_poisson_log, log_factorial};
use crate::model::tables::{Kind, LN_SQRT_TAU, Shape, Tables};
use crate::number::cholesky;
use crate::number::elementary::{ROUNDER, exp, ln};
use crate::number::vector::{Doubles, cells};

/// How far from 1 the sum of a Dirichlet observation may be.
const SHARES_TOLERANCE: f64 = 1e-5;

/// Squared distances stop here, so that the farthest outlier is still possible.
pub(super) const FARTHEST: f64 = 1e290;

const NEVER: f64 = f64::NEG_INFINITY;

/// Adds the log-density of one component of a normal distribution, given as [`Kind::Diagonal`] stores it.
#[cfg_attr(optimized, inline(always))]
pub(super) fn normal_log<V: Doubles>(before: V, value: V, [mean, scale, constant]: [V; 3]) -> V {
    let distance = value.minus(mean).times(scale);
    before.plus(constant).minus(distance.times(distance).lesser(value.constant(FARTHEST)))
}

/// Some vectors of observations, component by component. A missing component is NaN.
pub(crate) struct Block<'a, V: Doubles> {
    pub token: V::Token,
    values: &'a [f64],
    pitch: usize,
    pub dimension: usize,
    /// How many components each observation has.
    pub seen: &'a [V::Array],
    /// Whether any has none, and whether any has only some.
    pub has_gaps: bool,
    pub has_partial: bool,
    /// Whether every component is below +∞, and not below the `lowest` allowed.
    pub is_in_range: bool,
}

impl<'a, V: Doubles> Block<'a, V> {
    /// Component `d` starts at `values[d * pitch]`. There are as many vectors as `seen` has room for.
    #[cfg_attr(optimized, inline(always))]
    pub fn new(
        token: V::Token,
        (values, pitch, dimension): (&'a [f64], usize, usize),
        lowest: f64,
        seen: &'a mut [V::Array],
    ) -> Self {
        let (zero, one) = (V::fill(token, 0.0), V::fill(token, 1.0));
        let (mut least, mut greatest, mut fewest, mut partial) = (zero, zero, V::fill(token, dimension as f64), zero);
        for (at, seen) in seen.iter_mut().enumerate() {
            let mut count = zero;
            for component in 0..dimension {
                let value = V::load_at(token, values, component * pitch + at * V::WIDTH);
                let known = value.if_equal(value, value, zero);
                (least, greatest, count) =
                    (least.lesser(known), greatest.greater(known), count.plus(value.if_equal(value, one, zero)));
            }
            (*seen, fewest) = (count.array(), fewest.lesser(count));
            partial = partial.greater(count.times(count.constant(dimension as f64).minus(count)));
        }
        let is_in_range = least.least_lane() >= lowest && greatest.greatest_lane() < f64::INFINITY;
        Block {
            token,
            values,
            pitch,
            dimension,
            seen,
            has_gaps: fewest.least_lane() == 0.0,
            has_partial: partial.greatest_lane() > 0.0,
            is_in_range,
        }
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn column(&self, component: usize) -> &'a [V::Array] {
        cells::<V>(&self.values[component * self.pitch..], self.seen.len())
    }

    /// Sets each of `results` from itself and one component.
    #[cfg_attr(optimized, inline(always))]
    pub fn update(&self, results: &mut [V::Array], component: usize, update: impl Fn(V, V) -> V) {
        for (result, values) in results.iter_mut().zip(self.column(component)) {
            *result = update(V::load(self.token, result), V::load(self.token, values)).array();
        }
    }

    /// The observations, without their vector type.
    pub fn plain(&self) -> Plain<'a> {
        Plain { values: self.values, pitch: self.pitch, dimension: self.dimension }
    }

    /// Writes ln P(observation | state), but for a term that counts share, and returns whether the state's distribution
    /// takes them all. An observation that is wholly missing gets any value.
    #[cfg_attr(optimized, inline(always))]
    pub fn state_logs(&self, tables: &Tables<'_>, state: usize, logs: &mut [V::Array], spare: &mut [V::Array]) -> bool {
        let (components, mut are_valid) = (tables.components(state), true);
        for component in components.clone() {
            let is_first = component == components.start;
            are_valid &= self.component_logs(tables, component, if is_first { &mut *logs } else { &mut *spare });
            for (log, more) in logs.iter_mut().zip(if is_first { &[][..] } else { &*spare }) {
                let (one, other) = (V::load(self.token, log), V::load(self.token, more));
                let high = one.greater(other);
                *log = high.plus(ln(exp::<V, false>(one.lesser(other).minus(high)).shifted(1.0))).array();
            }
        }
        are_valid
    }

    /// The same for one component, with its weight.
    #[cfg_attr(optimized, inline(always))]
    pub fn component_logs(&self, tables: &Tables<'_>, index: usize, logs: &mut [V::Array]) -> bool {
        let (component, zero) = (tables.component(index), V::fill(self.token, 0.0));
        // Asking the shape lets a constant one drop the kinds that it lacks.
        let (numbers, weight) = (component.numbers, zero.constant(component.ln_weight));
        let is = |kind: Kind| tables.shape.has_kind(kind) && component.kind == kind;
        match component.kind {
            _ if is(Kind::Diagonal) => {
                for (place, &[mean, _, scale, constant]) in numbers.as_chunks().0[..self.dimension].iter().enumerate() {
                    self.update(
                        logs,
                        place,
                        #[inline(always)]
                        |log, value| {
                            // A missing component adds 0. Keeping the old value would compile to a masked store, which is slow.
                            let (mean, constant) =
                                (zero.constant(mean), value.if_equal(value, zero.constant(constant), zero));
                            let before = if place == 0 { weight } else { log };
                            normal_log(
                                before,
                                value.if_equal(value, value, mean),
                                [mean, zero.constant(scale), constant],
                            )
                        },
                    );
                }
            }
            _ if is(Kind::Poisson) && !tables.shape.has_large_counts => self.update(
                logs,
                0,
                #[inline(always)]
                |_, count| count.scaled(numbers[1]).shifted(-numbers[0]).plus(weight),
            ),
            _ if is(Kind::Exponential) => self.update(
                logs,
                0,
                #[inline(always)]
                |_, time| {
                    zero.if_above(
                        time,
                        zero.constant(NEVER),
                        weight.shifted(numbers[1]).minus(time.scaled(numbers[0]).lesser(zero.constant(FARTHEST))),
                    )
                },
            ),
            _ if is(Kind::Full) => self.full_logs(numbers, logs),
            _ if is(Kind::Dirichlet) => self.dirichlet_logs(numbers, logs),
            _ => {}
        }
        let is_large = is(Kind::Poisson) && tables.shape.has_large_counts;
        let is_done = !(is_large || is(Kind::Full) || is(Kind::Dirichlet) || is(Kind::Custom));
        let (seen, logs) = (bytemuck::cast_slice(self.seen), bytemuck::cast_slice_mut(logs));
        is_done || self.plain().finish(tables, index, self.has_partial, seen, logs)
    }

    #[cfg_attr(optimized, inline(always))]
    fn full_logs(&self, numbers: &[f64], logs: &mut [V::Array]) {
        let (size, zero) = (self.dimension, V::fill(self.token, 0.0));
        let (mean, inverse) = (&numbers[1..=size], &numbers[1 + size + size * size..][..size * size]);
        for (at, log) in logs.iter_mut().enumerate() {
            let mut square = zero;
            for (row, weights) in inverse.chunks_exact(size).enumerate() {
                let mut distance = zero;
                for (component, (&weight, &mean)) in weights[..=row].iter().zip(mean).enumerate() {
                    distance = distance.plus(
                        V::load_at(self.token, self.values, component * self.pitch + at * V::WIDTH)
                            .shifted(-mean)
                            .scaled(weight),
                    );
                }
                square = square.plus(distance.times(distance));
            }
            // An overflow can leave NaN.
            *log = zero
                .constant(FARTHEST)
                .if_above(square, square, zero.constant(FARTHEST))
                .scaled(-0.5)
                .shifted(numbers[0])
                .array();
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn dirichlet_logs(&self, numbers: &[f64], logs: &mut [V::Array]) {
        let zero = V::fill(self.token, 0.0);
        for (at, log) in logs.iter_mut().enumerate() {
            let (mut total, mut excess) = (zero.constant(numbers[0]), zero.constant(-1.0));
            for (component, &alpha) in numbers[1..=self.dimension].iter().enumerate() {
                let share = V::load_at(self.token, self.values, component * self.pitch + at * V::WIDTH);
                (total, excess) = (total.plus(share_log(alpha, share)), excess.plus(share));
            }
            *log = excess
                .times(excess)
                .if_above(zero.constant(SHARES_TOLERANCE * SHARES_TOLERANCE), zero.constant(f64::NAN), total)
                .array();
        }
    }

    /// Writes -ln `count`!, the term that Poisson components share, and returns whether all are counts. Where counts are
    /// large, each component has the term already, and this writes 0.
    #[cfg_attr(optimized, inline(always))]
    pub fn count_terms(&self, shape: &Shape, terms: &mut [V::Array]) -> bool {
        let zero = V::fill(self.token, 0.0);
        let mut faults = zero;
        for (term, counts) in terms.iter_mut().zip(self.column(0)) {
            let count = V::load(self.token, counts);
            let count = count.if_equal(count, count, zero);
            let whole = count.greater(zero).lesser(zero.constant(1e15)).shifted(ROUNDER).shifted(-ROUNDER);
            faults = whole.if_equal(count, faults, zero.constant(1.0));
            *term = if shape.has_large_counts { zero } else { zero.minus(log_factorial(whole)) }.array();
        }
        faults.greatest_lane() == 0.0
    }
}

/// A block's observations, for work that goes one at a time.
#[derive(Clone, Copy)]
pub(crate) struct Plain<'a> {
    values: &'a [f64],
    pitch: usize,
    dimension: usize,
}

impl<'a> Plain<'a> {
    pub fn observation(self, at: usize) -> impl Iterator<Item = f64> + Clone + use<'a> {
        self.values[at..].iter().step_by(self.pitch).take(self.dimension).copied()
    }

    /// Works out what vectors could not, adds the component's weight, and returns whether every observation is valid.
    #[inline(never)]
    fn finish(self, tables: &Tables<'_>, index: usize, has_partial: bool, seen: &[f64], logs: &mut [f64]) -> bool {
        let (component, size) = (tables.component(index), self.dimension);
        if has_partial || matches!(component.kind, Kind::Custom | Kind::Poisson) {
            for (at, (log, &count)) in logs.iter_mut().zip(seen).enumerate().filter(|(_, (_, count))| **count > 0.0) {
                let known = self.observation(at).enumerate().filter(|entry| !entry.1.is_nan());
                *log = match component.kind {
                    #[cfg(feature = "alloc")]
                    Kind::Custom => self.custom_log(&tables.customs[component.numbers[0] as usize], tables.shape, at),
                    Kind::Poisson => large_poisson_log(self.values[at], [component.numbers[0], component.numbers[1]]),
                    _ if count as usize == size => *log,
                    Kind::Full => normal_marginal(component.numbers, size, known, count as usize),
                    _ => dirichlet_marginal(&component.numbers[1..=size], known),
                };
            }
        }
        let mut are_valid = true;
        for (log, &count) in logs.iter_mut().zip(seen) {
            are_valid &= (*log < f64::INFINITY) | (count == 0.0);
            *log += component.ln_weight;
        }
        are_valid
    }

    /// A family of counts gives whole probabilities, so the shared term is taken back out.
    #[cfg(feature = "alloc")]
    fn custom_log(self, family: &crate::model::Custom, shape: &Shape, at: usize) -> f64 {
        let log = with_floats(self.dimension, |observation| {
            observation.iter_mut().zip(self.observation(at)).for_each(|(to, value)| *to = value);
            family.log_density(observation)
                + if family.is_count() && !shape.has_large_counts { libm::lgamma(observation[0] + 1.0) } else { 0.0 }
        });
        log.unwrap_or(f64::NAN)
    }
}

/// The logarithm of `share`^(`alpha` - 1); NaN for a negative share.
#[cfg_attr(optimized, inline(always))]
fn share_log<V: Doubles>(alpha: f64, share: V) -> V {
    let zero = share.constant(0.0);
    zero.if_above(share, share.constant(f64::NAN), if alpha == 1.0 { zero } else { ln(share).scaled(alpha - 1.0) })
}

/// Lends out `len` floats: from the stack if they are few, else from the heap. Without one, gives `None`.
fn with_floats<T>(len: usize, work: impl FnOnce(&mut [f64]) -> T) -> Option<T> {
    /// Enough to marginalize over 16 components.
    const FEW: usize = 16 * 17;
    #[cfg(feature = "alloc")]
    if len > FEW {
        return Some(work(&mut alloc::vec![0.0; len]));
    }
    if len <= 12 { Some(work(&mut [0.0; 12][..len])) } else { [0.0; FEW].get_mut(..len).map(work) }
}

fn normal_marginal(
    numbers: &[f64],
    size: usize,
    seen: impl Iterator<Item = (usize, f64)> + Clone,
    count: usize,
) -> f64 {
    let (mean, covariance) = numbers[1..].split_at(size);
    let log = with_floats(count * (count + 1), |floats| {
        let (distances, factor) = floats.split_at_mut(count);
        for (place, (row, value)) in seen.clone().enumerate() {
            distances[place] = value - mean[row];
            factor[place * count..]
                .iter_mut()
                .zip(seen.clone())
                .for_each(|(to, (column, _))| *to = covariance[row * size + column]);
        }
        cholesky::factor(factor, count);
        cholesky::solve(factor, distances);
        let square = distances.iter().map(|distance| distance * distance).sum::<f64>().min(FARTHEST);
        -0.5 * square - cholesky::half_log_determinant(factor, count) - count as f64 * LN_SQRT_TAU
    });
    log.unwrap_or(f64::NAN)
}

/// The missing shares together are one share, whose concentration is the sum of theirs.
fn dirichlet_marginal(alpha: &[f64], seen: impl Iterator<Item = (usize, f64)>) -> f64 {
    let total = alpha.iter().sum();
    let (mut log, mut rest, mut rest_alpha) = (libm::lgamma(total), 1.0, total);
    for (component, share) in seen {
        log += share_log(alpha[component], share) - libm::lgamma(alpha[component]);
        (rest, rest_alpha) = (rest - share, rest_alpha - alpha[component]);
    }
    let rest = if rest >= -SHARES_TOLERANCE { f64::max(rest, 0.0) } else { rest };
    log + share_log(rest_alpha, rest) - libm::lgamma(rest_alpha)
}
