//! Seeded properties on numbers at the edges of `f64` and `f32`.

mod densities;
mod probabilities;
mod training;
mod wild_data;

use crate::reference::Numbers;
use kronmark::ndarray::Array2;
use kronmark::{Hmm, Label, Observation, Precision};
use rand::{Rng, RngExt};

/// Subnormal and barely normal in each precision, and what leaves a row's largest entry a rounding short of 1.
const SLIVERS: [f64; 10] = [5e-324, 1e-310, 3e-308, 1e-300, 1e-160, 1e-45, 2e-38, 1e-16, 3e-8, 0.1];

fn one_of<T: Copy>(choices: &[T], rng: &mut impl Rng) -> T {
    choices[rng.random_range(0..choices.len())]
}

/// Rows of slivers and, with that chance, zeros. One entry of each takes the rest.
fn lopsided_rows(shape: (usize, usize), zeros: f64, rng: &mut impl Rng) -> Array2<f64> {
    let mut table =
        Array2::from_shape_simple_fn(shape, || if rng.random_bool(zeros) { 0.0 } else { one_of(&SLIVERS, rng) });
    for mut row in table.rows_mut() {
        let largest = rng.random_range(0..shape.1);
        row[largest] = 0.0;
        row[largest] = 1.0 - row.sum();
    }
    table
}

fn lopsided(states: usize, signals: usize, zeros: f64, rng: &mut impl Rng) -> Numbers {
    Numbers {
        start: lopsided_rows((1, states), zeros, rng).into_iter().collect(),
        transitions: lopsided_rows((states, states), zeros, rng),
        emissions: lopsided_rows((states, signals), zeros, rng),
        end: None,
    }
}

/// The model in each precision, with the tolerance of its results.
fn precisions<S: Label, O: Observation>(model: &Hmm<S, O>) -> [(Hmm<S, O>, f64); 2] {
    use crate::battery::{DOUBLE, SINGLE};
    [(model.clone(), DOUBLE), (model.with_precision(Precision::F32).unwrap(), SINGLE)]
}
