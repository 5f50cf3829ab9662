//! Seeded models of every kind that the kernels tell apart, and sequences for them.

use crate::reference::Numbers;
use kronmark::ndarray::{Array1, Array2};
use rand::{Rng, RngExt};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Dense,
    /// Slow to forget where it began.
    Sticky,
    /// Few values, so that many paths tie.
    Symmetric,
    /// Zeros in every table.
    Sparse,
    LeftToRight,
    /// Left to right, with a jump to any later state.
    Triangular,
    Cyclic,
    /// A few likely moves, and a small chance of any other.
    Background,
    /// Entries down to the least subnormal, and zeros.
    Extreme,
}

pub const KINDS: [Kind; 9] = {
    use Kind::*;
    [Dense, Sticky, Symmetric, Sparse, LeftToRight, Triangular, Cyclic, Background, Extreme]
};

fn rows(shape: (usize, usize), mut weight: impl FnMut(usize, usize) -> f64) -> Array2<f64> {
    let mut table = Array2::from_shape_fn(shape, |(row, column)| weight(row, column));
    for (index, mut row) in table.rows_mut().into_iter().enumerate() {
        if row.sum() < 1e-3 {
            row[index % shape.1] = 1.0;
        }
        row /= row.sum();
    }
    table
}

fn weight(kind: Kind, rng: &mut impl Rng) -> f64 {
    match kind {
        Kind::Symmetric => f64::from(rng.random_range(1..=2)),
        Kind::Sparse if rng.random_bool(0.4) => 0.0,
        Kind::Extreme => [0.0, 5e-324, 1e-300, 1e-150, 1e-40, 1e-16, 0.5, 1.0, 1.0][rng.random_range(0..9)],
        _ => rng.random_range(0.02..1.0),
    }
}

pub fn model(kind: Kind, states: usize, signals: usize, rng: &mut impl Rng) -> Numbers {
    let transitions = rows((states, states), |from, to| match kind {
        Kind::Sticky if from == to => 300.0 * states as f64,
        Kind::Sparse if !rng.random_bool((5.0 / states as f64).min(1.0)) => 0.0,
        Kind::LeftToRight if to != from && to != from + 1 => 0.0,
        Kind::Triangular if to < from => 0.0,
        Kind::Cyclic if to != (from + 1) % states && to != (from + 3) % states => 0.0,
        Kind::Background if to != from && to != (7 * from + 2) % states => 0.01,
        _ => weight(kind, rng),
    });
    let starts_first = matches!(kind, Kind::LeftToRight | Kind::Cyclic);
    let start = rows((1, states), |_, state| if starts_first && state > 0 { 0.0 } else { weight(kind, rng) });
    Numbers {
        start: start.into_iter().collect(),
        transitions,
        emissions: rows((states, signals), |_, _| weight(kind, rng)),
        end: rng
            .random_bool(0.25)
            .then(|| (0..states).filter(|&state| state == states - 1 || rng.random_bool(0.5)).collect()),
    }
}

/// The signals of a path on which every possible move and signal is equally likely, so that even the least are seen.
/// About one in twenty is missing.
pub fn sequence(numbers: &Numbers, steps: usize, rng: &mut impl Rng) -> Vec<Option<usize>> {
    let possible = |row: Array1<f64>| (0..row.len()).filter(|&member| row[member] > 0.0).collect::<Vec<_>>();
    let lists = |table: &Array2<f64>| table.rows().into_iter().map(|row| possible(row.to_owned())).collect::<Vec<_>>();
    let (start, moves, signals) =
        (possible(numbers.start.clone()), lists(&numbers.transitions), lists(&numbers.emissions));
    let mut choices = &start;
    let step = |_| {
        let state = choices[rng.random_range(0..choices.len())];
        choices = &moves[state];
        rng.random_bool(0.95).then(|| signals[state][rng.random_range(0..signals[state].len())])
    };
    (0..steps).map(step).collect()
}

/// Signals that owe nothing to the model, and may be impossible under it.
pub fn noise(numbers: &Numbers, steps: usize, rng: &mut impl Rng) -> Vec<Option<usize>> {
    (0..steps).map(|_| Some(rng.random_range(0..numbers.emissions.ncols()))).collect()
}
