//! Emission distributions of the user's own.

#[cfg(feature = "alloc")]
use alloc::sync::Arc;

/// A distribution that a state can emit from, beside the built-in ones.
///
/// An observation is a slice of [`dimension`](Family::dimension) components, in which a missing one is NaN. It is never
/// wholly missing. Only the density is needed for inference; a family that keeps the other defaults is not trained.
///
/// ```
/// # mod kronmark { pub use kronmark_runtime::{model::*, *}; }
/// use kronmark::{Custom, Distribution, Family, Hmm, Inference, ndarray::array};
///
/// #[derive(Debug)]
/// struct Laplace(f64);
///
/// impl Family for Laplace {
///     fn log_density(&self, observation: &[f64]) -> f64 {
///         -(observation[0] - self.0).abs() - 2f64.ln()
///     }
/// }
///
/// let levels = [0.0, 9.0].map(|centre| Distribution::Custom(Custom::new(Laplace(centre))));
/// let model = Hmm::with_distributions(&array![0.5, 0.5], &array![[0.9, 0.1], [0.1, 0.9]], levels.into())?;
/// assert_eq!(model.viterbi(&[0.2, 8.0])?.states, [0, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[cfg(feature = "alloc")]
pub trait Family: core::fmt::Debug + Send + Sync {
    /// The number of components in an observation.
    fn dimension(&self) -> usize {
        1
    }

    /// Whether observations are whole numbers from 0 up, and the density a probability.
    fn is_count(&self) -> bool {
        false
    }

    /// The logarithm of the density. NaN refuses the observation as invalid.
    fn log_density(&self, observation: &[f64]) -> f64;

    /// Draws an observation from numbers that are uniform in 0..1, and returns whether it can.
    fn sample(&self, _uniform: &mut dyn FnMut() -> f64, _observation: &mut [f64]) -> bool {
        false
    }

    /// The number of free parameters, for information criteria.
    fn parameter_count(&self) -> usize {
        0
    }

    /// The number of sums that [`fit`](Family::fit) needs.
    fn statistics_len(&self) -> usize {
        0
    }

    /// Adds an observation, with a weight, to those sums.
    fn accumulate(&self, _observation: &[f64], _weight: f64, _statistics: &mut [f64]) {}

    /// The member of the family that best explains observations with this total weight and these sums; `None` keeps this one.
    fn fit(&self, _weight: f64, _statistics: &[f64]) -> Option<Custom> {
        None
    }
}

/// A shared `Family`. Two are equal if one is a clone of the other.
#[derive(Clone, Debug)]
pub struct Custom(#[cfg(feature = "alloc")] Arc<dyn Family>);

#[cfg(feature = "alloc")]
impl Custom {
    /// Shares a distribution.
    pub fn new(family: impl Family + 'static) -> Self {
        Custom(Arc::new(family))
    }
}

#[cfg(feature = "alloc")]
impl core::ops::Deref for Custom {
    type Target = dyn Family;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

#[cfg(feature = "alloc")]
impl PartialEq for Custom {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
