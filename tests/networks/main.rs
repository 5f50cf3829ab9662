//! Networks built at run time: their descriptors, checks, solvers and simulation.

#[path = "../common/channels.rs"]
mod channels;
mod checkpoints;
mod checks;
mod descriptor;
mod dynamics;
mod estimates;
mod long_run;
mod models;
mod ranks;
mod reference;

use kronmark::network::{Method, Network, Options, San, Solver};

#[track_caller]
fn assert_near(found: f64, expected: f64, relative: f64) {
    assert!((found - expected).abs() <= relative * expected.abs(), "found {found:e}, expected {expected:e}");
}

fn by(network: &San, method: Method) -> Solver<San> {
    network.solver().with(Options { method, ..Options::default() })
}

/// The sum of the differences between two distributions.
fn distance(left: &[f64], right: &[f64]) -> f64 {
    assert_eq!(left.len(), right.len());
    left.iter().zip(right).map(|(left, right)| (left - right).abs()).sum()
}

/// The long run by the default method, which must be within its own error estimate of elimination's.
#[track_caller]
fn iterate_and_compare(network: &San) -> kronmark::network::Solution<San> {
    let (found, exact) = (network.steady_state().unwrap(), by(network, Method::Gth).steady_state(network).unwrap());
    assert_ne!(found.quality.method, Method::Gth);
    let error = distance(found.probabilities(), exact.probabilities());
    assert!(error <= found.quality.error + 1e-14 && found.quality.error <= 1e-9, "{error:e}: {:?}", found.quality);
    found
}
