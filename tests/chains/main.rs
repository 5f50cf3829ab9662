//! Chain analysis, against closed forms and slow references.

mod conversion;
mod dynamics;
mod extremes;
mod input;
mod large;
mod random;
mod structure;
#[path = "../common/wide.rs"]
mod wide;

use kronmark::chain::{Chain, Time};
use kronmark::ndarray::arr2;

fn discrete<const N: usize>(matrix: [[f64; N]; N]) -> Chain {
    Chain::from_matrix(Time::Discrete, &arr2(&matrix)).unwrap()
}

fn continuous<const N: usize>(matrix: [[f64; N]; N]) -> Chain {
    Chain::from_matrix(Time::Continuous, &arr2(&matrix)).unwrap()
}

/// Each value must be within `tolerance` of its own size, however small that is.
#[track_caller]
fn assert_relative(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        let is_close = expected.is_finite() && (found - expected).abs() <= tolerance * expected.abs();
        assert!(found == expected || is_close, "entry {at} is {found:e}, not {expected:e}");
    }
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    assert_relative(found, expected, 1e-12);
}

/// The sum of the differences must be within `tolerance`.
#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    let distance: f64 = found.iter().zip(expected).map(|(found, expected)| (found - expected).abs()).sum();
    assert!(distance <= tolerance, "the distance is {distance:e}");
}
