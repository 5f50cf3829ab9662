//! The numerical methods beneath chains and networks, on plain slices.
//!
//! States are indices here, and the input is taken as valid: a slice of the wrong length panics. [`Chain`](super::Chain)
//! is the checked way in. Probabilities and rates are treated alike, since `P` and `P - I` have the same long run and
//! the same mean times.

#[cfg(feature = "arrays")]
pub(crate) mod alias;
mod band;
pub(crate) mod cells;
mod components;
mod dissection;
mod elimination;
mod front;
mod hitting;
mod krylov;
mod long_run;
mod moves;
mod ordering;
mod plan;
mod poisson;
mod product;
mod squaring;
mod stepper;
mod system;
mod transient;
pub(crate) mod vectors;
mod wide;

pub use components::Components;
pub use elimination::elimination_cost;
pub use hitting::{reach_probabilities, reward_until};
pub use long_run::{long_run, stationary};
pub use moves::Moves;
pub use poisson::Poisson;
pub use squaring::squared;
pub use system::{Side, Way, solve_open};
pub use transient::Horizon;

pub(crate) use band::{Band, Edge};
pub(crate) use long_run::{absorption, long_run_over};
pub(crate) use squaring::error as squaring_error;
#[cfg(feature = "arrays")]
pub(crate) use transient::transition_matrix;
pub(crate) use {poisson::Mixture, stepper::Stepper, transient::EXACT, transient::Evolution};

use crate::number::Total;

/// A sum that does not drift.
pub(crate) fn total(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut sum = Total::ZERO;
    values.into_iter().for_each(|value| sum += value);
    sum.value()
}

/// Scales values that are not all 0 so that they add up to `sum`.
fn rescale(values: &mut [f64], sum: f64) {
    let found = vectors::sum(values);
    if found > 0.0 {
        match sum / found {
            factor if factor.is_normal() => vectors::scale(values, factor),
            _ => values.iter_mut().for_each(|value| *value = *value / found * sum),
        }
    }
}
