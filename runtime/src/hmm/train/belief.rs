//! Conjugate posteriors of the distributions' parameters. With no prior weight, their modes are maximum likelihood.

use super::space::{Pool, Space};
use crate::hmm::sampling::{log_gamma_draw, normal_draw};
use crate::model::{Distribution, Spread};
use crate::number::cholesky;
use alloc::vec;
use alloc::vec::Vec;
use rand_core::Rng;
use special::Gamma;

/// Less weight than this is no data.
pub(super) const NO_WEIGHT: f64 = 1e-200;

/// A prior, as imagined observations.
pub(super) struct Prior<'a> {
    /// For each component, the distribution that they come from.
    pub parts: &'a [Distribution],
    /// For each component, how many.
    pub weights: &'a [f64],
}

/// The normal-inverse-Wishart posterior of a pool: its covariance, and each member's mean given that.
#[derive(Clone, Debug)]
pub(super) struct NormalBelief {
    pub size: usize,
    /// The sum of squares about the means, real and imagined.
    pub scatter: Vec<f64>,
    /// Each member's mean, and the observations behind it.
    pub means: Vec<(Vec<f64>, f64)>,
}

fn normal(distribution: &Distribution) -> (&[f64], &Spread) {
    match distribution {
        Distribution::Normal { mean, spread } => (mean, spread),
        _ => unreachable!("a pool's members are normal"),
    }
}

/// A member's weight, its first moments, and the lower triangle of its second ones.
pub(super) fn moments<'a>(
    space: &Space,
    pool: &Pool,
    (part, first): (usize, usize),
    statistics: &'a [f64],
) -> (f64, &'a [f64], &'a [f64]) {
    let sums = &statistics[space.offsets[part]..space.offsets[part + 1]];
    let sums =
        if matches!(normal(&space.start.parts[part]).1, Spread::Deviations(_)) { &sums[1 + 3 * first..] } else { sums };
    (sums[0], &sums[1..=pool.size], &sums[1 + pool.size..])
}

impl NormalBelief {
    /// The statistics were taken under `current`.
    pub fn new(space: &Space, pool: &Pool, prior: &Prior<'_>, current: &[Distribution], statistics: &[f64]) -> Self {
        let size = pool.size;
        let mut belief = NormalBelief { size, scatter: vec![0.0; size * size], means: Vec::new() };
        for &(part, first) in &pool.members {
            let ((prior_mean, prior_spread), imagined) = (normal(&prior.parts[part]), prior.weights[part]);
            let (centre, (weight, firsts, seconds)) =
                (&normal(&current[part]).0[first..], moments(space, pool, (part, first), statistics));
            let weight = if weight > NO_WEIGHT { weight } else { 0.0 };
            let shift = |place: usize| if weight > 0.0 { firsts[place] / weight } else { 0.0 };
            // From the data's mean to the prior's.
            let gap = |place: usize| prior_mean[first + place] - centre[place] - shift(place);
            let pull = if imagined > 0.0 { imagined / (imagined + weight) } else { 0.0 };
            for (row, column) in (0..size).flat_map(|row| (0..=row).map(move |column| (row, column))) {
                let own =
                    if weight > 0.0 { seconds[row * size + column] - weight * shift(row) * shift(column) } else { 0.0 };
                let sum = belief.scatter[row * size + column]
                    + if row == column { own.max(0.0) } else { own }
                    + imagined * prior_spread.covariance(first + row, first + column)
                    + pull * weight * gap(row) * gap(column);
                (belief.scatter[row * size + column], belief.scatter[column * size + row]) = (sum, sum);
            }
            let mean = (0..size).map(|place| (centre[place] + shift(place) + pull * gap(place)).clamp(-1e150, 1e150));
            belief.means.push((mean.collect(), imagined + weight));
        }
        belief
    }

    /// The observations behind the covariance.
    pub fn weight(&self) -> f64 {
        self.means.iter().map(|mean| mean.1).sum()
    }

    /// Enough that the mean of the covariance is the scatter over the weight.
    pub fn freedom(&self) -> f64 {
        self.weight() + self.size as f64 + 1.0
    }

    pub fn scatter_over(&self, divisor: f64) -> Vec<f64> {
        self.scatter.iter().map(|sum| sum / divisor).collect()
    }

    fn factor(&self) -> Vec<f64> {
        let mut factor = self.scatter.clone();
        super::distributions::regularize(&mut factor, &vec![0.0; self.size]);
        cholesky::factor(&mut factor, self.size);
        factor
    }

    /// The sum of a function over the arguments of the multivariate gamma function.
    fn over_halves(&self, function: impl Fn(f64) -> f64) -> f64 {
        (0..self.size).map(|place| function((self.freedom() - place as f64) / 2.0)).sum()
    }

    /// E[ln density] less ln of the density with a member's mean and the scatter over the freedom.
    pub fn log_scale(&self, member: usize) -> f64 {
        let size = self.size as f64;
        0.5 * (self.over_halves(Gamma::digamma) - size * libm::log(self.freedom() / 2.0) - size / self.means[member].1)
    }

    /// The Kullback-Leibler divergence from a prior.
    pub fn divergence(&self, prior: &NormalBelief) -> f64 {
        let (size, factor, prior_factor) = (self.size, self.factor(), prior.factor());
        let square = |mut vector: Vec<f64>| {
            cholesky::solve(&factor, &mut vector);
            vector.iter().map(|entry| entry * entry).sum::<f64>()
        };
        let column = |column: usize| {
            (0..size).map(|row| if row >= column { prior_factor[row * size + column] } else { 0.0 }).collect()
        };
        let trace: f64 = (0..size).map(|place| square(column(place))).sum();
        let (freedom, prior_freedom, dimension) = (self.freedom(), prior.freedom(), size as f64);
        let covariance = (freedom - prior_freedom) / 2.0 * self.over_halves(Gamma::digamma)
            - self.over_halves(libm::lgamma)
            + prior.over_halves(libm::lgamma)
            + prior_freedom
                * (cholesky::half_log_determinant(&factor, size) - cholesky::half_log_determinant(&prior_factor, size))
            + freedom / 2.0 * (trace - dimension);
        let means = self.means.iter().zip(&prior.means).map(|((mean, weight), (prior_mean, prior_weight))| {
            let (ratio, distance) =
                (prior_weight / weight, square(mean.iter().zip(prior_mean).map(|(a, b)| a - b).collect()));
            0.5 * (dimension * (ratio - 1.0 - libm::log(ratio)) + prior_weight * freedom * distance)
        });
        covariance + means.sum::<f64>()
    }

    /// Draws the covariance, by Bartlett's decomposition, and then each member's mean.
    pub fn draw(&self, rng: &mut dyn Rng) -> (Vec<f64>, Vec<Vec<f64>>) {
        let (size, factor) = (self.size, self.factor());
        let mut bartlett = vec![0.0; size * size];
        for row in 0..size {
            (0..row).for_each(|column| bartlett[row * size + column] = normal_draw(rng));
            bartlett[row * size + row] =
                libm::sqrt(2.0 * libm::exp(log_gamma_draw((self.freedom() - row as f64) / 2.0, rng)));
        }
        // The covariance is this times its transpose.
        let mut root: Vec<f64> =
            (0..size * size).map(|at| if at % size <= at / size { factor[at] } else { 0.0 }).collect();
        root.chunks_exact_mut(size).for_each(|row| cholesky::solve(&bartlett, row));
        let dot =
            |row: usize, other: &[f64]| root[row * size..].iter().zip(&other[..size]).map(|(a, b)| a * b).sum::<f64>();
        let covariance = (0..size * size).map(|at| dot(at / size, &root[at % size * size..])).collect();
        let means = self.means.iter().map(|(mean, weight)| {
            let noise: Vec<f64> = (0..size).map(|_| normal_draw(rng) / libm::sqrt(*weight)).collect();
            (0..size).map(|row| (mean[row] + dot(row, &noise)).clamp(-1e150, 1e150)).collect()
        });
        (covariance, means.collect())
    }
}

/// The gamma posterior of a Poisson mean or an exponential rate.
#[derive(Clone, Copy, Debug)]
pub(super) struct GammaBelief {
    pub shape: f64,
    pub rate: f64,
}

impl GammaBelief {
    /// For a component of one of those families, with its weight and its sum.
    pub fn new(prior: &Distribution, imagined: f64, sums: &[f64]) -> Option<Self> {
        match *prior {
            Distribution::Poisson { mean } => {
                Some(GammaBelief { shape: imagined * mean + sums[1], rate: imagined + sums[0] })
            }
            Distribution::Exponential { rate } => {
                Some(GammaBelief { shape: imagined + sums[0], rate: imagined / rate + sums[1] })
            }
            _ => None,
        }
    }

    pub fn mean(self) -> f64 {
        self.shape / self.rate
    }

    pub fn mean_log(self) -> f64 {
        self.shape.digamma() - libm::log(self.rate)
    }

    pub fn divergence(self, prior: GammaBelief) -> f64 {
        (self.shape - prior.shape) * self.shape.digamma() - libm::lgamma(self.shape)
            + libm::lgamma(prior.shape)
            + prior.shape * (libm::log(self.rate) - libm::log(prior.rate))
            + self.shape * ((prior.rate - self.rate) / self.rate)
    }

    pub fn draw(self, rng: &mut dyn Rng) -> f64 {
        libm::exp(log_gamma_draw(self.shape, rng)) / self.rate
    }
}

/// The posterior of a Dirichlet distribution's concentrations, which has no closed form.
#[derive(Clone, Debug)]
pub(super) struct SharesBelief {
    pub weight: f64,
    /// The weighted sums of the shares' logarithms.
    logs: Vec<f64>,
}

impl SharesBelief {
    /// The concentrations stay within these.
    pub const LIMITS: (f64, f64) = (1e-8, 1e8);

    pub fn new(prior: &[f64], imagined: f64, sums: &[f64]) -> Self {
        let whole = prior.iter().sum::<f64>().digamma();
        SharesBelief {
            weight: imagined + sums[0],
            logs: prior.iter().zip(&sums[1..]).map(|(alpha, sum)| imagined * (alpha.digamma() - whole) + sum).collect(),
        }
    }

    /// Up to a constant.
    pub fn log_density(&self, alpha: &[f64]) -> f64 {
        let terms = alpha.iter().zip(&self.logs).map(|(&alpha, log)| alpha * log - self.weight * libm::lgamma(alpha));
        self.weight * libm::lgamma(alpha.iter().sum()) + terms.sum::<f64>()
    }

    /// Climbs to the mode by Newton's method. The Hessian is a diagonal plus a constant, and the density is log-concave.
    pub fn climb(&self, alpha: &mut Vec<f64>) {
        for _ in 0..200 {
            let whole: f64 = alpha.iter().sum();
            let slopes: Vec<f64> = alpha
                .iter()
                .zip(&self.logs)
                .map(|(alpha, log)| whole.digamma() - alpha.digamma() + log / self.weight)
                .collect();
            let common = alpha.iter().zip(&slopes).map(|(alpha, slope)| slope / alpha.trigamma()).sum::<f64>()
                / (1.0 / whole.trigamma() - alpha.iter().map(|alpha| 1.0 / alpha.trigamma()).sum::<f64>());
            let step = |length: f64| -> Vec<f64> {
                let moved = alpha
                    .iter()
                    .zip(&slopes)
                    .map(|(alpha, slope)| (alpha + length * (slope + common) / alpha.trigamma()).max(alpha / 10.0));
                moved.map(|alpha| alpha.clamp(Self::LIMITS.0, Self::LIMITS.1)).collect()
            };
            let height = self.log_density(alpha);
            match (0..30)
                .map(|halvings| step(libm::scalbn(1.0, -halvings)))
                .find(|next| self.log_density(next) > height)
            {
                Some(next) => *alpha = next,
                None => break,
            }
        }
    }

    /// Metropolis steps on the logarithms: each alone, and all together, since they are strongly correlated.
    pub fn wander(&self, alpha: &mut Vec<f64>, rng: &mut dyn Rng) {
        let height = |alpha: &[f64]| self.log_density(alpha) + alpha.iter().map(|&alpha| libm::log(alpha)).sum::<f64>();
        for turn in 0..10 * (alpha.len() + 1) {
            let (mut next, place) = (alpha.clone(), turn % (alpha.len() + 1));
            let ratio =
                libm::exp(normal_draw(rng) * [2.0, 0.4][turn / (alpha.len() + 1) % 2] / libm::sqrt(1.0 + self.weight));
            next.iter_mut()
                .enumerate()
                .filter(|&(at, _)| at == place || place == alpha.len())
                .for_each(|(_, alpha)| *alpha *= ratio);
            let is_inside = next.iter().all(|alpha| (Self::LIMITS.0..=Self::LIMITS.1).contains(alpha));
            if is_inside && libm::log(crate::hmm::sampling::uniform(rng)) < height(&next) - height(alpha) {
                *alpha = next;
            }
        }
    }
}
