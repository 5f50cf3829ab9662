//! The numerical methods beneath chains and networks, on plain slices.
//!
//! States are indices here, and the input is taken as valid: a slice of the wrong length panics. [`Chain`](super::Chain)
//! is the checked way in. Probabilities and rates are treated alike, since `P` and `P - I` have the same long run and
//! the same mean times.

mod band;
mod components;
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
mod system;
mod transient;

pub use components::Components;
pub use elimination::{Elimination, elimination_cost};
pub use hitting::{reach_probabilities, reward_until};
pub use long_run::{long_run, stationary};
pub use moves::Moves;
pub use poisson::Poisson;
pub use squaring::{dense_steps, dense_transient};
pub use transient::Transient;

pub(crate) use band::{Band, Edge};
pub(crate) use long_run::{absorption, long_run_over};
#[cfg(feature = "arrays")]
pub(crate) use squaring::transition_matrix;
pub(crate) use transient::{Horizon, Stepper, evolve};

use crate::number::Total;

/// A sum that does not drift.
pub(crate) fn total(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut sum = Total::ZERO;
    values.into_iter().for_each(|value| sum += value);
    sum.value()
}

/// Scales values that are not all 0 so that they add up to `sum`.
fn rescale(values: &mut [f64], sum: f64) {
    let found = total(values.iter().copied());
    if found > 0.0 {
        values.iter_mut().for_each(|value| *value = *value / found * sum);
    }
}
