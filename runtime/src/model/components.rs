//! Lays distributions out with their constants worked out, and reads them back.

use super::distribution::{Distribution, Spread};
use super::family::Custom;
use super::tables::{Kind, LN_SQRT_TAU, Tables};
use crate::number::cholesky;
use alloc::vec::Vec;

/// The pools for distributions. [`Kind`] says what each component's parameters are.
#[derive(Debug, Default)]
pub(crate) struct Components {
    pub parameters: Vec<f64>,
    pub customs: Vec<Custom>,
}

impl Components {
    /// Stores a component, and returns its kind and where its numbers start.
    pub fn push(&mut self, weight: f64, distribution: &Distribution) -> [usize; 2] {
        let (start, numbers) = (self.parameters.len(), &mut self.parameters);
        numbers.extend([weight, libm::log(weight)]);
        let kind = match distribution {
            Distribution::Normal { mean, spread: Spread::Deviations(deviations) } => {
                for (&mean, &sd) in mean.iter().zip(deviations) {
                    numbers.extend([mean, sd, core::f64::consts::FRAC_1_SQRT_2 / sd, -libm::log(sd) - LN_SQRT_TAU]);
                }
                Kind::Diagonal
            }
            Distribution::Normal { mean, spread: Spread::Covariance(rows) } => {
                let (size, mut factor) = (mean.len(), rows.concat());
                cholesky::factor(&mut factor, size);
                numbers.push(-cholesky::half_log_determinant(&factor, size) - size as f64 * LN_SQRT_TAU);
                numbers.extend(mean.iter().chain(rows.iter().flatten()).chain(&cholesky::invert(&factor, size)));
                Kind::Full
            }
            Distribution::Poisson { mean: value } | Distribution::Exponential { rate: value } => {
                numbers.extend([*value, libm::log(*value)]);
                if distribution.is_count() { Kind::Poisson } else { Kind::Exponential }
            }
            Distribution::Dirichlet { alpha } => {
                numbers.push(
                    libm::lgamma(alpha.iter().sum()) - alpha.iter().map(|&alpha| libm::lgamma(alpha)).sum::<f64>(),
                );
                numbers.extend(alpha);
                Kind::Dirichlet
            }
            Distribution::Custom(family) => {
                numbers.push(self.customs.len() as f64);
                self.customs.push(family.clone());
                Kind::Custom
            }
            Distribution::Mixture(_) => unreachable!("mixtures are not nested"),
        };
        [kind as usize, start]
    }
}

impl Tables<'_> {
    /// Each state's distribution; none for a model with signals. A mixture of one part comes back as that part.
    pub(crate) fn distributions(&self) -> Vec<Distribution> {
        let states = self.shape.component_starts.1.saturating_sub(1);
        (0..states).map(|state| self.state_distribution(state)).collect()
    }

    pub(super) fn state_distribution(&self, state: usize) -> Distribution {
        let mut parts: Vec<_> =
            self.components(state).map(|index| (self.component(index).weight, self.distribution(index))).collect();
        if parts.len() == 1 { parts.remove(0).1 } else { Distribution::Mixture(parts) }
    }

    fn distribution(&self, index: usize) -> Distribution {
        let (component, size) = (self.component(index), self.shape.dimension);
        let numbers = component.numbers;
        match component.kind {
            Kind::Diagonal => {
                let column = |at: usize| numbers[at..].iter().step_by(4).take(size).copied().collect();
                Distribution::Normal { mean: column(0), spread: Spread::Deviations(column(1)) }
            }
            Kind::Full => {
                let rows = numbers[1 + size..].chunks(size).take(size).map(<[f64]>::to_vec).collect();
                Distribution::Normal { mean: numbers[1..=size].to_vec(), spread: Spread::Covariance(rows) }
            }
            Kind::Poisson => Distribution::Poisson { mean: numbers[0] },
            Kind::Exponential => Distribution::Exponential { rate: numbers[0] },
            Kind::Dirichlet => Distribution::Dirichlet { alpha: numbers[1..=size].to_vec() },
            Kind::Custom => Distribution::Custom(self.customs[numbers[0] as usize].clone()),
        }
    }
}
