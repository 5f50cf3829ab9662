//! Networks built at run time: their descriptors, checks, solvers and simulation.

#[path = "../common/channels.rs"]
mod channels;
mod checkpoints;
mod checks;
mod descriptor;
mod dynamics;
mod estimates;
mod extremes;
mod long_run;
mod models;
mod ranks;
mod reference;
mod shortcuts;
mod simulation;
#[path = "../common/wide.rs"]
mod wide;

use kronmark::network::{Method, Network, Options, San, Solver};

#[track_caller]
fn assert_near(found: f64, expected: f64, relative: f64) {
    assert!((found - expected).abs() <= relative * expected.abs(), "found {found:e}, expected {expected:e}");
}

fn by(network: &San, method: Method) -> Solver<San> {
    network.solver().with_options(Options { method, ..Options::default() })
}

/// A limit on memory keeps a network from being listed or taken apart, and has it planned.
fn planned(network: &San, method: Method) -> Solver<San> {
    network.solver().with_options(Options { memory: Some(1 << 40), method, ..Options::default() })
}

/// The default method, with too little memory to eliminate.
fn iterating(network: &San) -> Solver<San> {
    let memory = network.check().reachable_states.map(|states| 250 * states as u64);
    network.solver().with_options(Options { memory, ..Options::default() })
}

/// The sum of the differences between two distributions.
fn distance(left: &[f64], right: &[f64]) -> f64 {
    assert_eq!(left.len(), right.len());
    left.iter().zip(right).map(|(left, right)| (left - right).abs()).sum()
}

/// The long run by the default method, which must be within its own error estimate of elimination's.
#[track_caller]
fn iterate_and_compare(network: &San) -> kronmark::network::Solution<San> {
    let (found, exact) =
        (iterating(network).steady_state(network).unwrap(), by(network, Method::Gth).steady_state(network).unwrap());
    assert_ne!(found.quality.method, Method::Gth);
    let error = distance(found.probabilities().unwrap(), exact.probabilities().unwrap());
    assert!(error <= found.quality.error + 1e-14 && found.quality.error <= 1e-9, "{error:e}: {:?}", found.quality);
    found
}
