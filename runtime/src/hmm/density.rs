//! Log-densities of a block of observations. The loops have a constant length and no branches, so they become SIMD code,
//! and they use no fused operations, so every instruction set gives the same bits.

#![allow(clippy::needless_range_loop, reason = "one index runs through several arrays of a constant length")]

use crate::model::tables::{Kind, LN_SQRT_TAU, Tables};
use crate::number::cholesky;
use crate::number::elementary::{exp, ln_scaled};

/// How far from 1 the sum of a Dirichlet observation may be.
const SHARES_TOLERANCE: f64 = 1e-5;

/// Squared distances stop here, so that the farthest outlier is still possible.
const FARTHEST: f64 = 1e290;

const NEVER: f64 = f64::NEG_INFINITY;

/// `B` observations, component by component. A missing component is NaN.
pub(crate) struct Block<'a, const B: usize> {
    values: &'a [f64],
    pitch: usize,
    pub dimension: usize,
    pub has_gaps: bool,
    /// Of the first component, where observations are counts.
    ln_factorials: [f64; B],
}

impl<'a, const B: usize> Block<'a, B> {
    /// Component `d` of the observations starts at `values[d * pitch]`.
    #[cfg_attr(optimized, inline(always))]
    pub fn new(values: &'a [f64], pitch: usize, dimension: usize, are_counts: bool) -> Self {
        let mut block = Block { values, pitch, dimension, has_gaps: false, ln_factorials: [0.0; B] };
        for component in 0..dimension {
            block.has_gaps |= block.column(component).iter().fold(false, |any, value| any | value.is_nan());
        }
        if are_counts {
            let counts = block.column(0);
            for at in 0..B {
                block.ln_factorials[at] = ln_factorial(counts[at]);
            }
        }
        block
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn column(&self, component: usize) -> &'a [f64; B] {
        self.values[component * self.pitch..].first_chunk().expect("a whole block")
    }

    /// The components of one observation.
    pub fn observation(&self, at: usize) -> impl Iterator<Item = f64> + Clone + use<'a, B> {
        self.values[at..].iter().step_by(self.pitch).take(self.dimension).copied()
    }

    /// How many components each observation has.
    #[cfg_attr(optimized, inline(always))]
    pub fn seen(&self) -> [f64; B] {
        let mut seen = [0.0; B];
        for component in 0..self.dimension {
            self.add_observed(&mut seen, component, |_, _| 1.0);
        }
        seen
    }

    /// ln P(observation | state). NaN marks an observation that the distribution refuses.
    #[cfg_attr(optimized, inline(always))]
    pub fn state_logs(&self, tables: &Tables<'_>, state: usize) -> [f64; B] {
        let (components, mut logs) = (tables.components(state), [NEVER; B]);
        for component in components.clone() {
            let more = self.component_logs(tables, component);
            if component == components.start {
                logs = more;
                continue;
            }
            for at in 0..B {
                let (high, low) = if logs[at] > more[at] { (logs[at], more[at]) } else { (more[at], logs[at]) };
                let sum = high + ln_scaled(1.0 + exp(low - high), 0.0);
                logs[at] = if low.is_nan() { low } else { sum };
            }
        }
        // Variational training has weights that do not sum to 1, which a missing step must not pay for.
        if self.has_gaps {
            let seen = self.seen();
            for at in 0..B {
                logs[at] = if seen[at] == 0.0 { 0.0 } else { logs[at] };
            }
        }
        logs
    }

    /// ln P(observation, component | its state).
    #[cfg_attr(optimized, inline(always))]
    pub fn component_logs(&self, tables: &Tables<'_>, index: usize) -> [f64; B] {
        let (component, size) = (tables.component(index), self.dimension);
        let (numbers, mut logs) = (component.numbers, [component.ln_weight; B]);
        match component.kind {
            Kind::Diagonal => {
                for (place, &[mean, _, scale, constant]) in numbers.as_chunks().0[..size].iter().enumerate() {
                    self.add_observed(&mut logs, place, |_, value| {
                        let distance = (value - mean) * scale;
                        constant - at_most(distance * distance, FARTHEST)
                    });
                }
            }
            Kind::Poisson => {
                self.add_observed(&mut logs, 0, |at, count| count * numbers[1] - numbers[0] - self.ln_factorials[at])
            }
            Kind::Exponential => {
                self.add_observed(&mut logs, 0, |_, time| {
                    if time < 0.0 { NEVER } else { numbers[1] - at_most(numbers[0] * time, FARTHEST) }
                });
            }
            Kind::Full | Kind::Dirichlet => {
                let mut whole =
                    if component.kind == Kind::Full { self.full_logs(numbers) } else { self.dirichlet_logs(numbers) };
                if self.has_gaps {
                    self.marginalize(component.kind, numbers, &mut whole);
                }
                for at in 0..B {
                    logs[at] += whole[at];
                }
            }
            #[cfg(feature = "alloc")]
            Kind::Custom => self.add_custom(&tables.customs[numbers[0] as usize], &mut logs),
            #[cfg(not(feature = "alloc"))]
            Kind::Custom => unreachable!("a custom family needs a heap"),
        }
        logs
    }

    #[cfg_attr(optimized, inline(always))]
    fn add_observed(&self, logs: &mut [f64; B], component: usize, log: impl Fn(usize, f64) -> f64) {
        let values = self.column(component);
        for at in 0..B {
            let term = log(at, values[at]);
            logs[at] += if values[at].is_nan() { 0.0 } else { term };
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn full_logs(&self, numbers: &[f64]) -> [f64; B] {
        let size = self.dimension;
        let (mean, inverse) = (&numbers[1..=size], &numbers[1 + size + size * size..][..size * size]);
        let mut squares = [0.0; B];
        for (row, weights) in inverse.chunks_exact(size).enumerate() {
            let mut distances = [0.0; B];
            for (component, (&weight, &mean)) in weights[..=row].iter().zip(mean).enumerate() {
                let values = self.column(component);
                for at in 0..B {
                    distances[at] += weight * (values[at] - mean);
                }
            }
            for at in 0..B {
                squares[at] += distances[at] * distances[at];
            }
        }
        for at in 0..B {
            squares[at] = numbers[0] - 0.5 * at_most(squares[at], FARTHEST);
        }
        squares
    }

    #[cfg_attr(optimized, inline(always))]
    fn dirichlet_logs(&self, numbers: &[f64]) -> [f64; B] {
        let (mut logs, mut sums) = ([numbers[0]; B], [0.0; B]);
        for (component, &alpha) in numbers[1..=self.dimension].iter().enumerate() {
            let shares = self.column(component);
            for at in 0..B {
                logs[at] += share_log(alpha, shares[at]);
                sums[at] += shares[at];
            }
        }
        for at in 0..B {
            logs[at] = if (sums[at] - 1.0).abs() <= SHARES_TOLERANCE { logs[at] } else { f64::NAN };
        }
        logs
    }

    /// Replaces the log-density of each observation with gaps by that of the components that it has.
    #[inline(never)]
    fn marginalize(&self, kind: Kind, numbers: &[f64], logs: &mut [f64; B]) {
        for (at, log) in logs.iter_mut().enumerate() {
            let seen = self.observation(at).enumerate().filter(|entry| !entry.1.is_nan());
            *log = match seen.clone().count() {
                0 => 0.0,
                count if count == self.dimension => *log,
                count if kind == Kind::Full => normal_marginal(numbers, self.dimension, seen, count),
                _ => dirichlet_marginal(&numbers[1..=self.dimension], seen),
            };
        }
    }

    #[cfg(feature = "alloc")]
    #[inline(never)]
    fn add_custom(&self, family: &crate::model::Custom, logs: &mut [f64; B]) {
        with_floats(self.dimension, |observation| {
            for (at, log) in logs.iter_mut().enumerate() {
                observation.iter_mut().zip(self.observation(at)).for_each(|(to, value)| *to = value);
                if observation.iter().any(|value| !value.is_nan()) {
                    *log += family.log_density(observation);
                }
            }
        });
    }
}

/// Also turns NaN, from an overflow, into the limit.
#[inline(always)]
fn at_most(value: f64, limit: f64) -> f64 {
    if value < limit { value } else { limit }
}

/// The logarithm of `share`^(`alpha` - 1); NaN for a negative share.
#[inline(always)]
fn share_log(alpha: f64, share: f64) -> f64 {
    let log = if alpha == 1.0 { 0.0 } else { (alpha - 1.0) * ln_scaled(share, 0.0) };
    if share >= 0.0 { log } else { f64::NAN }
}

/// ln `count`!, or NaN for a value that is not a count. Stirling's series is taken at `count` + 16, where it is exact.
#[inline(always)]
fn ln_factorial(count: f64) -> f64 {
    const WHOLE: f64 = (1u64 << 52) as f64;
    let (mut between, far) = (1.0, count + 16.0);
    for step in 1..=16 {
        between *= count + f64::from(step);
    }
    let (inverse, square) = (1.0 / far, 1.0 / (far * far));
    let series = inverse
        * (1.0 / 12.0 - square * (1.0 / 360.0 - square * (1.0 / 1260.0 - square * (1.0 / 1680.0 - square / 1188.0))));
    let log = (far + 0.5) * ln_scaled(far, 0.0) - far + LN_SQRT_TAU + series - ln_scaled(between, 0.0);
    let log = if count <= 1.0 { 0.0 } else { log };
    if (0.0..WHOLE).contains(&count) && (count + WHOLE) - WHOLE == count { log } else { f64::NAN }
}

/// Lends out `len` floats: from the stack if they are few, else from the heap. Without one, gives `None`.
fn with_floats<T>(len: usize, work: impl FnOnce(&mut [f64]) -> T) -> Option<T> {
    /// Enough to marginalize over 16 components.
    const FEW: usize = 16 * 17;
    #[cfg(feature = "alloc")]
    if len > FEW {
        return Some(work(&mut alloc::vec![0.0; len]));
    }
    [0.0; FEW].get_mut(..len).map(work)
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
        let square = at_most(distances.iter().map(|distance| distance * distance).sum(), FARTHEST);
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
    let rest = if rest >= -SHARES_TOLERANCE { rest.max(0.0) } else { rest };
    log + share_log(rest_alpha, rest) - libm::lgamma(rest_alpha)
}

#[cfg(test)]
mod tests {
    #[test]
    fn ln_factorial_agrees_with_libm() {
        for count in (0..300).chain([1000, 123_456, u32::MAX]).map(f64::from) {
            let (ours, theirs) = (super::ln_factorial(count), libm::lgamma(count + 1.0));
            assert!((ours - theirs).abs() <= 2e-14 + 1e-15 * theirs, "{count}: {ours} against {theirs}");
        }
        assert!([-1.0, 0.5, 1e300].map(super::ln_factorial).iter().all(|log| log.is_nan()));
    }
}
