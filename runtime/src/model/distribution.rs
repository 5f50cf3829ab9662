//! What a state emits when there is no list of signals.

use super::family::Custom;
use super::rules::{self, MAX_DIMENSION};
use crate::number::cholesky;
use alloc::vec::Vec;
use core::fmt;

/// The distribution of a state's observations.
///
/// ```
/// # mod kronmark { pub use kronmark_runtime::{model::*, *}; }
/// use kronmark::{Distribution, Hmm, Inference, ndarray::array};
///
/// let levels = vec![Distribution::normal(0.0, 1.0), Distribution::normal(5.0, 2.0)];
/// let model = Hmm::with_distributions(&array![0.5, 0.5], &array![[0.9, 0.1], [0.1, 0.9]], levels)?;
/// assert_eq!(model.viterbi(&[0.2, 6.0])?.states, [0, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase", deny_unknown_fields)
)]
#[non_exhaustive]
pub enum Distribution {
    /// A number, or a vector of them.
    Normal {
        /// The mean of each component.
        mean: Vec<f64>,
        /// How they vary.
        spread: Spread,
    },
    /// A count.
    Poisson {
        /// Its mean, above 0.
        mean: f64,
    },
    /// A waiting time.
    Exponential {
        /// One over its mean.
        rate: f64,
    },
    /// Shares that sum to 1.
    Dirichlet {
        /// A concentration for each, above 0.
        alpha: Vec<f64>,
    },
    /// One of several distributions, none of them a mixture, each with its probability.
    Mixture(Vec<(f64, Distribution)>),
    /// A distribution of the user's own. It cannot be serialized.
    #[cfg_attr(feature = "serde", serde(skip))]
    Custom(Custom),
}

/// How the components of a normal distribution vary.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum Spread {
    /// Independently, with these standard deviations.
    Deviations(Vec<f64>),
    /// Together, with this covariance matrix.
    Covariance(Vec<Vec<f64>>),
}

/// Why a distribution was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DistributionFault {
    /// In a mixture, the component at fault, counted from 0.
    pub component: Option<usize>,
    /// The parameter at fault, as the model language names it.
    pub parameter: &'static str,
    /// What is wrong with it.
    pub problem: &'static str,
}

impl fmt::Display for DistributionFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {}", self.parameter, self.problem)?;
        self.component.map_or(Ok(()), |component| write!(f, ", in component {component} of the mixture"))
    }
}

impl core::error::Error for DistributionFault {}

fn require(holds: bool, parameter: &'static str, problem: &'static str) -> Result<(), DistributionFault> {
    if holds { Ok(()) } else { Err(DistributionFault { component: None, parameter, problem }) }
}

/// The range keeps squares and reciprocals finite.
fn require_positive(values: &[f64], parameter: &'static str) -> Result<(), DistributionFault> {
    require(values.iter().all(|&value| value > 0.0), parameter, "must be above 0")?;
    require(values.iter().all(|value| (1e-150..=1e150).contains(value)), parameter, "must be between 1e-150 and 1e150")
}

impl Distribution {
    /// A normal distribution of one number.
    #[must_use]
    pub fn normal(mean: f64, sd: f64) -> Self {
        Distribution::Normal { mean: alloc::vec![mean], spread: Spread::Deviations(alloc::vec![sd]) }
    }

    /// The number of components in an observation.
    #[must_use]
    pub fn dimension(&self) -> usize {
        match self {
            Self::Normal { mean: vector, .. } | Self::Dirichlet { alpha: vector } => vector.len(),
            Self::Poisson { .. } | Self::Exponential { .. } => 1,
            Self::Mixture(parts) => parts.first().map_or(0, |part| part.1.dimension()),
            Self::Custom(family) => family.dimension(),
        }
    }

    pub(crate) fn has_large_counts(&self) -> bool {
        self.parts()
            .any(|(_, part)| matches!(*part, Distribution::Poisson { mean } if mean > super::tables::LARGE_COUNT))
    }

    /// Whether observations are counts.
    #[must_use]
    pub fn is_count(&self) -> bool {
        match self {
            Self::Mixture(parts) => parts.first().is_some_and(|part| part.1.is_count()),
            Self::Custom(family) => family.is_count(),
            _ => matches!(self, Self::Poisson { .. }),
        }
    }

    /// Whether the two describe the same kind of observation.
    pub(crate) fn observes_like(&self, other: &Self) -> bool {
        (self.dimension(), self.is_count()) == (other.dimension(), other.is_count())
    }

    /// A mixture's parts with their weights; any other distribution is its own only part.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (f64, &Distribution)> + Clone {
        let (parts, alone) =
            if let Self::Mixture(parts) = self { (&parts[..], None) } else { (&[][..], Some((1.0, self))) };
        parts.iter().map(|(weight, part)| (*weight, part)).chain(alone)
    }

    /// Checks the parameters.
    ///
    /// # Errors
    /// With the first one that is out of range, or does not fit the others.
    pub fn check(&self) -> Result<(), DistributionFault> {
        match self {
            Self::Normal { mean, spread } => {
                require((1..=MAX_DIMENSION).contains(&mean.len()), "mean", "must have from 1 to 1024 components")?;
                require(mean.iter().all(|value| value.abs() <= 1e150), "mean", "must be between -1e150 and 1e150")?;
                spread.check(mean.len())
            }
            Self::Poisson { mean } => require_positive(&[*mean], "mean"),
            Self::Exponential { rate } => require_positive(&[*rate], "rate"),
            Self::Dirichlet { alpha } => {
                require((2..=MAX_DIMENSION).contains(&alpha.len()), "alpha", "must have from 2 to 1024 components")?;
                require_positive(alpha, "alpha")
            }
            Self::Custom(family) => {
                require((1..=MAX_DIMENSION).contains(&family.dimension()), "dimension", "must be from 1 to 1024")
            }
            Self::Mixture(parts) => {
                for (component, (weight, part)) in parts.iter().enumerate() {
                    require(!matches!(part, Self::Mixture(_)), "mixture", "cannot hold another mixture")
                        .and_then(|()| require(rules::is_probability(*weight), "mixture", "has a weight outside 0..1"))
                        .and_then(|()| part.check())
                        .and_then(|()| {
                            require(part.observes_like(self), "mixture", "mixes different kinds of observation")
                        })
                        .map_err(|fault| DistributionFault { component: Some(component), ..fault })?;
                }
                let sum = parts.iter().map(|part| part.0).sum();
                require(
                    rules::sums_to_one(sum, rules::STORED_SUM_TOLERANCE),
                    "mixture",
                    "has weights that do not sum to 1",
                )
            }
        }
    }
}

impl Spread {
    /// The covariance of two components.
    #[must_use]
    pub fn covariance(&self, row: usize, column: usize) -> f64 {
        match self {
            Spread::Deviations(deviations) if row == column => deviations[row] * deviations[row],
            Spread::Deviations(_) => 0.0,
            Spread::Covariance(rows) => rows[row][column],
        }
    }
    fn check(&self, dimension: usize) -> Result<(), DistributionFault> {
        match self {
            Spread::Deviations(deviations) => {
                require(deviations.len() == dimension, "sd", "must have as many components as `mean`")?;
                require_positive(deviations, "sd")
            }
            Spread::Covariance(rows) => {
                let is_square = rows.len() == dimension && rows.iter().all(|row| row.len() == dimension);
                require(is_square, "covariance", "must have a row and a column for each component of `mean`")?;
                let is_bounded = rows.iter().flatten().all(|value| value.abs() <= 1e300);
                require(is_bounded, "covariance", "must have entries between -1e300 and 1e300")?;
                let agree = |i: usize, j: usize| {
                    (rows[i][j] - rows[j][i]).abs()
                        <= 1e-12 * libm::sqrt(rows[i][i].abs()) * libm::sqrt(rows[j][j].abs())
                };
                require((0..dimension).all(|i| (0..i).all(|j| agree(i, j))), "covariance", "is not symmetric")?;
                let is_definite =
                    (0..dimension).all(|i| rows[i][i] >= 1e-300) && cholesky::factor(&mut rows.concat(), dimension);
                require(is_definite, "covariance", "is not positive definite")
            }
        }
    }
}
