//! Valid observations of any size, under models that do not expect them.

use super::{one_of, precisions};
use crate::battery::assert_close;
use crate::continuous::{families, sticky};
use crate::random_models::cases;
use crate::training::{all_methods, exactly};
use kronmark::prelude::*;
use kronmark::{Distribution, Hmm, seeded};
use proptest::prelude::*;
use rand::{Rng, RngExt};

const SIZES: [f64; 11] = [0.0, 5e-324, 1e-300, 1e-160, 1e-16, 1.0, 1e16, 1e39, 1e160, 1e300, f64::MAX];

fn observation(like: &Distribution, sizes: &[f64], rng: &mut impl Rng) -> Vec<f64> {
    match like {
        Distribution::Poisson { .. } => vec![one_of(sizes, rng).min(u32::MAX.into()).floor()],
        Distribution::Exponential { .. } => vec![one_of(sizes, rng)],
        Distribution::Dirichlet { .. } => {
            let slivers = [(); 2].map(|()| one_of(sizes, rng).clamp(5e-324, 0.25));
            let mut shares = vec![slivers[0], slivers[1], 1.0 - slivers[0] - slivers[1]];
            shares.rotate_left(rng.random_range(0..3));
            shares
        }
        _ => (0..like.dimension()).map(|_| one_of(sizes, rng) * one_of(&[-1.0, 1.0], rng)).collect(),
    }
}

type Sequence = Vec<Vec<f64>>;

/// A model of one family, and ten short sequences of observations that have a few sizes among them.
fn case(family: usize, seed: u64) -> (Hmm<usize, Vec<f64>>, Vec<Sequence>) {
    let (distributions, rng) = (families().remove(family), &mut seeded(seed));
    let sizes: Vec<f64> = (0..rng.random_range(1..=3)).map(|_| one_of(&SIZES, rng)).collect();
    let sequences =
        (1..=10).map(|steps| (0..steps).map(|_| observation(&distributions[0], &sizes, rng)).collect()).collect();
    (sticky(distributions), sequences)
}

proptest! {
    #![proptest_config(cases(150))]

    #[test]
    fn inference_gives_distributions_and_the_streams_agree(family in 0..families().len(), seed: u64) {
        let (model, sequences) = case(family, seed);
        let values = sequences.concat();
        for (model, tolerance) in precisions(&model) {
            let (log_likelihood, path) = (model.log_likelihood(&values).unwrap(), model.viterbi(&values).unwrap());
            assert!(log_likelihood.is_finite() && path.log_probability.is_finite());
            assert_close("the best path is no likelier than all", path.log_probability.max(log_likelihood), log_likelihood, tolerance);
            let (posteriors, filtered) = (model.posteriors(&values).unwrap(), model.filtered(&values).unwrap());
            let (mut filter, mut smoother) = (model.filter(), model.smoother(0).unwrap());
            for (step, value) in values.iter().enumerate() {
                filter.push(value.clone()).unwrap();
                let smoothed = smoother.push(value.clone()).unwrap().unwrap();
                assert_close("posteriors", posteriors.row(step).sum(), 1.0, tolerance);
                assert_close("filtered", filtered.row(step).sum(), 1.0, tolerance);
                assert_close("filter", filter.probabilities().iter().sum(), 1.0, tolerance);
                assert_close("smoother", smoothed.iter().sum(), 1.0, tolerance);
            }
            assert_close("filter's log-likelihood", filter.log_likelihood(), log_likelihood, tolerance);
        }
    }

    #[test]
    fn every_method_gives_a_valid_model_and_its_likelihood(family in 0..families().len(), seed: u64) {
        let (model, sequences) = case(family, seed);
        for method in all_methods() {
            let fit = model.train(&sequences, &exactly(3, method)).unwrap_or_else(|error| panic!("{method:?} on {:?}: {error}", sequences[3]));
            let what = format!("{method:?} on {:?}", sequences[3]);
            assert!(fit.log_likelihood.is_finite() && fit.history.iter().all(|objective| !objective.is_nan()), "{what}: {:?}", fit.history);
            let rebuilt = Hmm::<usize, Vec<f64>>::from_definition(&fit.model.definition()).unwrap();
            assert_close(&what, fit.log_likelihood, rebuilt.log_likelihood_batch(&sequences).unwrap().iter().sum(), 1e-9);
        }
    }
}
