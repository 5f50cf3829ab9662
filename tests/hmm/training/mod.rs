//! Training.

mod bayesian;
mod constraints;
mod counts;
mod pitfalls;
mod ranks;
mod recovery;
mod running;
mod structured;

use kronmark::ndarray::{arr1, arr2};
use kronmark::train::{Method, Options};
use kronmark::{Distribution, Hmm};

fn discrete<const N: usize, const M: usize>(
    start: [f64; N],
    transitions: [[f64; N]; N],
    emissions: [[f64; M]; N],
) -> Hmm {
    Hmm::new(&arr1(&start), &arr2(&transitions), &arr2(&emissions)).unwrap()
}

/// Exactly this many updates.
pub fn exactly(iterations: usize, method: Method) -> Options<'static> {
    Options { method, iterations, tolerance: 0.0, ..Default::default() }
}

pub fn all_methods() -> impl Iterator<Item = Method> {
    let online = Method::BaldiChauvin(kronmark::train::Ascent { online: true, ..Default::default() });
    Method::NAMES
        .into_iter()
        .map(|name| name.parse().unwrap())
        .chain([online, Method::Ensemble(kronmark::train::Members::Sequences(10))])
}

/// Every number of a distribution, with covariances in full.
fn numbers(distribution: &Distribution) -> Vec<f64> {
    match distribution {
        Distribution::Normal { mean, spread } => mean
            .iter()
            .copied()
            .chain((0..mean.len().pow(2)).map(|at| spread.covariance(at / mean.len(), at % mean.len())))
            .collect(),
        Distribution::Poisson { mean: value } | Distribution::Exponential { rate: value } => vec![*value],
        Distribution::Dirichlet { alpha } => alpha.clone(),
        Distribution::Mixture(parts) => {
            parts.iter().flat_map(|(weight, part)| [vec![*weight], numbers(part)].concat()).collect()
        }
        _ => unreachable!(),
    }
}

#[track_caller]
pub fn assert_never_falls(history: &[f64]) {
    assert!(history.windows(2).all(|pair| pair[1] >= pair[0] - 1e-10 * pair[0].abs()), "{history:?}");
}
