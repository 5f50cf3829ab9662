//! The worked examples of Espindola (2011), entry by entry.

mod conversions;
mod games;
mod weather;

use kronmark::ndarray::{Array2, ArrayRef2};
use kronmark::prelude::*;

/// A network's generator, with its global states in the order of their local states.
fn generator(network: &impl Network) -> Array2<f64> {
    let descriptor = network.descriptor().unwrap();
    let states: Vec<_> = (0..descriptor.state_count()).map(|index| descriptor.state(index)).collect();
    let rank = |index: usize| states.iter().filter(|&other| *other < states[index]).count();
    let mut matrix = Array2::zeros([states.len(); 2]);
    descriptor.entries().for_each(|(row, column, value)| matrix[[rank(row), rank(column)]] = value);
    matrix
}

/// Compares with a matrix that is written in hundredths.
#[track_caller]
fn assert_entries<const N: usize>(found: &ArrayRef2<f64>, hundredths: &[[i32; N]; N]) {
    assert_eq!(found.dim(), (N, N));
    for ((row, column), value) in found.indexed_iter() {
        let expected = f64::from(hundredths[row][column]) / 100.0;
        assert!((value - expected).abs() < 1e-14, "entry ({row}, {column}) is {value}, not {expected}");
    }
}
