//! New parameters for the states' distributions, from their statistics.

use super::belief::{GammaBelief, NO_WEIGHT, NormalBelief, Prior, SharesBelief, moments};
use super::report::Note;
use super::space::{Pool, Space};
use crate::model::{Distribution, Spread};
use crate::number::cholesky;
use alloc::vec;
use alloc::vec::Vec;
use rand_core::Rng;

/// A Poisson mean or an exponential rate stays within these.
const RATE_LIMITS: (f64, f64) = (1e-100, 1e100);

/// The posterior of every free component.
#[derive(Clone, Debug)]
pub(super) struct Beliefs {
    pools: Vec<NormalBelief>,
    /// The components that are not normal, by index.
    others: Vec<(usize, Other)>,
    /// The least variance in each dimension.
    floors: Vec<f64>,
}

#[derive(Clone, Debug)]
enum Other {
    Gamma(GammaBelief),
    Shares(SharesBelief),
    /// The statistics of a custom family.
    Custom(Vec<f64>),
}

/// Which parameters to take from a posterior.
pub(super) enum Choice<'a> {
    /// The mean; which is the maximum-likelihood estimate from the real and the imagined observations.
    Mean,
    /// Those whose log-density is the expected one, but for a constant. It receives each component's constant.
    Expected(&'a mut [f64]),
    Drawn(&'a mut dyn Rng),
}

impl Beliefs {
    /// The statistics were taken under `current`.
    pub fn new(
        space: &Space,
        prior: &Prior<'_>,
        current: &[Distribution],
        statistics: &[f64],
        variance_floor: f64,
    ) -> Self {
        let other = |part: usize| {
            let (sums, imagined) = (&statistics[space.offsets[part]..space.offsets[part + 1]], prior.weights[part]);
            match &prior.parts[part] {
                _ if sums[0] + imagined <= NO_WEIGHT => None,
                Distribution::Dirichlet { alpha } => Some(Other::Shares(SharesBelief::new(alpha, imagined, sums))),
                Distribution::Custom(_) => Some(Other::Custom(sums.to_vec())),
                rated => GammaBelief::new(rated, imagined, sums).map(Other::Gamma),
            }
        };
        Beliefs {
            pools: space.pools.iter().map(|pool| NormalBelief::new(space, pool, prior, current, statistics)).collect(),
            others: space.free_parts().filter_map(|part| Some((part, other(part)?))).collect(),
            floors: data_variances(space, current, statistics)
                .into_iter()
                .map(|variance| variance * variance_floor)
                .collect(),
        }
    }

    /// Changes the components that have any weight, and notes the limits that it meets.
    pub fn apply(&self, space: &Space, parts: &mut [Distribution], mut choice: Choice<'_>, notes: &mut Vec<Note>) {
        for (pool, belief) in space.pools.iter().zip(&self.pools).filter(|(_, belief)| belief.weight() > 0.0) {
            let own_means = || belief.means.iter().map(|mean| mean.0.clone()).collect();
            let (covariance, means) = match &mut choice {
                Choice::Mean => (belief.scatter_over(belief.weight()), own_means()),
                Choice::Expected(scales) => {
                    pool.members
                        .iter()
                        .enumerate()
                        .for_each(|(member, &(part, _))| scales[part] += belief.log_scale(member));
                    (belief.scatter_over(belief.freedom()), own_means())
                }
                Choice::Drawn(rng) => belief.draw(*rng),
            };
            self.set_pool(space, pool, parts, covariance, means, notes);
        }
        for (part, other) in &self.others {
            let mut limit = |name, index, value: f64, (low, high): (f64, f64)| {
                notes.extend((value <= low || value >= high).then(|| Note::Floor(space.parameter(*part, name, index))));
                value.clamp(low, high)
            };
            match (other, &mut parts[*part], &mut choice) {
                (Other::Gamma(belief), Distribution::Poisson { mean }, Choice::Expected(scales)) => {
                    *mean = limit("mean", 0, libm::exp(belief.mean_log()), RATE_LIMITS);
                    scales[*part] = *mean - belief.mean();
                }
                (Other::Gamma(belief), Distribution::Exponential { rate }, Choice::Expected(scales)) => {
                    *rate = limit("rate", 0, belief.mean(), RATE_LIMITS);
                    scales[*part] = belief.mean_log() - libm::log(*rate);
                }
                (Other::Gamma(belief), distribution, choice) => {
                    let value = if let Choice::Drawn(rng) = choice { belief.draw(*rng) } else { belief.mean() };
                    *distribution = match distribution.is_count() {
                        true => Distribution::Poisson { mean: limit("mean", 0, value, RATE_LIMITS) },
                        false => Distribution::Exponential { rate: limit("rate", 0, value, RATE_LIMITS) },
                    };
                }
                (Other::Shares(belief), Distribution::Dirichlet { alpha }, choice) => {
                    if let Choice::Drawn(rng) = choice {
                        belief.wander(alpha, *rng)
                    } else {
                        belief.climb(alpha)
                    };
                    alpha
                        .iter_mut()
                        .enumerate()
                        .for_each(|(index, alpha)| *alpha = limit("alpha", index, *alpha, SharesBelief::LIMITS));
                }
                (Other::Custom(sums), Distribution::Custom(family), _) if sums[0] > NO_WEIGHT => {
                    let fitted = family.fit(sums[0], &sums[1..]);
                    let outline = |family: &crate::model::Custom| {
                        (family.dimension(), family.is_count(), family.statistics_len())
                    };
                    *family =
                        fitted.filter(|fitted| outline(fitted) == outline(family)).unwrap_or_else(|| family.clone());
                }
                _ => {}
            }
        }
    }

    fn set_pool(
        &self,
        space: &Space,
        pool: &Pool,
        parts: &mut [Distribution],
        mut covariance: Vec<f64>,
        means: Vec<Vec<f64>>,
        notes: &mut Vec<Note>,
    ) {
        let floor = |place: usize| {
            pool.members.iter().map(|member| self.floors[member.1 + place]).fold(f64::INFINITY, f64::min)
        };
        let is_raised = regularize(&mut covariance, &(0..pool.size).map(floor).collect::<Vec<_>>());
        for (&(part, first), new_mean) in pool.members.iter().zip(means) {
            let Distribution::Normal { mean, spread } = &mut parts[part] else { continue };
            mean[first..][..pool.size].copy_from_slice(&new_mean);
            match spread {
                Spread::Deviations(deviations) => {
                    deviations[first] = libm::sqrt(covariance[0]);
                    notes.extend(is_raised.then(|| Note::Floor(space.parameter(part, "sd", first))));
                }
                Spread::Covariance(rows) => {
                    *rows = covariance.chunks_exact(pool.size).map(<[f64]>::to_vec).collect();
                    notes.extend(is_raised.then(|| Note::Regularized(space.parameter(part, "covariance", 0))));
                }
            }
        }
    }

    /// The Kullback-Leibler divergence from the prior. A parameter that gets a single value adds its negated log-prior,
    /// relative to that of its starting value.
    pub fn divergence(&self, prior: &Beliefs, space: &Space, parts: &[Distribution]) -> f64 {
        let others = self.others.iter().zip(&prior.others).map(|((part, ours), (_, theirs))| {
            match (ours, theirs, &parts[*part], &space.start.parts[*part]) {
                (Other::Gamma(ours), Other::Gamma(theirs), ..) => ours.divergence(*theirs),
                (
                    _,
                    Other::Shares(theirs),
                    Distribution::Dirichlet { alpha },
                    Distribution::Dirichlet { alpha: first },
                ) => theirs.log_density(first) - theirs.log_density(alpha),
                _ => 0.0,
            }
        });
        self.pools.iter().zip(&prior.pools).map(|(ours, theirs)| ours.divergence(theirs)).chain(others).sum()
    }
}

/// Raises a covariance's diagonal until it is positive definite with room for these floors, and returns whether it had to.
pub(super) fn regularize(covariance: &mut [f64], floors: &[f64]) -> bool {
    let size = floors.len();
    if size == 1 {
        let held = covariance[0].clamp(floors[0].clamp(1e-290, 1e290), 1e290);
        return core::mem::replace(&mut covariance[0], held) != held;
    }
    let floors: Vec<f64> = floors
        .iter()
        .zip(covariance.iter().step_by(size + 1))
        .map(|(floor, variance)| floor.max(1e-12 * variance).max(1e-290))
        .collect();
    let shifted = |covariance: &[f64], times: f64| {
        let mut shifted = covariance.to_vec();
        shifted.iter_mut().step_by(size + 1).zip(&floors).for_each(|(variance, floor)| *variance += times * floor);
        shifted
    };
    if cholesky::factor(&mut shifted(covariance, -1.0), size) {
        return false;
    }
    // Where the data has no spread, rounding can leave a negative variance, or a correlation far beyond 1.
    let deviations: Vec<f64> =
        covariance.iter().step_by(size + 1).map(|variance| libm::sqrt(variance.max(0.0))).collect();
    for (at, entry) in covariance.iter_mut().enumerate() {
        let most = deviations[at / size] * deviations[at % size];
        *entry = if at / size == at % size { entry.max(0.0) } else { entry.max(-most).min(most) };
    }
    let times = (0..32)
        .map(|power| libm::scalbn(1.0, 2 * power))
        .find(|&times| cholesky::factor(&mut shifted(covariance, times / 2.0), size));
    covariance.copy_from_slice(&shifted(covariance, times.unwrap_or(1.0)));
    true
}

/// Each dimension's variance over the data that the free normal components explain. Where that does not vary, a variance
/// that is small for its size stands in.
fn data_variances(space: &Space, current: &[Distribution], statistics: &[f64]) -> Vec<f64> {
    // The weight, the mean, and the sum of squares about it.
    let mut totals = vec![(0.0, 0.0, 0.0); current.first().map_or(0, Distribution::dimension)];
    for (pool, &(part, first)) in
        space.pools.iter().flat_map(|pool| pool.members.iter().map(move |member| (pool, member)))
    {
        let (weight, firsts, seconds) = moments(space, pool, (part, first), statistics);
        let Distribution::Normal { mean: centre, .. } = &current[part] else { continue };
        for (place, (so_far, mean, squares)) in
            totals[first..][..pool.size].iter_mut().enumerate().filter(|_| weight > NO_WEIGHT)
        {
            let (shift, share) = (firsts[place] / weight, weight / (*so_far + weight));
            let gap = centre[first + place] + shift - *mean;
            *squares +=
                (seconds[place * (pool.size + 1)] - weight * shift * shift).max(0.0) + *so_far * share * gap * gap;
            (*so_far, *mean) = (*so_far + weight, *mean + share * gap);
        }
    }
    let variance = |(weight, mean, squares): (f64, f64, f64)| {
        if squares > 1e-24 * weight * mean * mean { squares / weight } else { 1e-6 * (mean * mean).max(1.0) }
    };
    totals.into_iter().map(variance).collect()
}
