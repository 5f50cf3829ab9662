//! Inference on distributions that are extremely narrow, wide, near or far.

use super::{lopsided, one_of, precisions};
use crate::battery::{DOUBLE, assert_all_close, assert_close, at_every_level};
use crate::continuous::ln_gamma;
use crate::random_models::cases;
use crate::reference::{Numbers, Problem};
use kronmark::ndarray::{Array2, arr1};
use kronmark::prelude::*;
use kronmark::{Distribution, Hmm, seeded};
use proptest::prelude::*;
use rand::RngExt;
use std::f64::consts::TAU;

const STEPS: usize = 60;

/// Checks every door against the recursions on `log_density(state, value)`.
fn check(numbers: &Numbers, distributions: Vec<Distribution>, values: &[f64], log_density: impl Fn(usize, f64) -> f64) {
    let (states, last) = (distributions.len(), values.len() - 1);
    let emissions = Array2::from_shape_fn((values.len(), states), |(step, state)| log_density(state, values[step]));
    let problem = Problem { emissions, ..numbers.problem(&[]) };
    let answers = problem.solve().unwrap();
    let model = Hmm::<usize, f64>::with_distributions(&numbers.start, &numbers.transitions, distributions).unwrap();
    for (model, tolerance) in precisions(&model) {
        at_every_level(|| {
            assert_close("log-likelihood", model.log_likelihood(values).unwrap(), answers.log_likelihood, tolerance);
            assert_all_close("posteriors", &model.posteriors(values).unwrap(), &answers.posteriors, tolerance);
            assert_all_close(
                "batch",
                &model.posteriors_batch(&[values; 17]).unwrap()[5],
                &answers.posteriors,
                tolerance,
            );
            let path = model.viterbi(values).unwrap();
            assert_close("best score", path.log_probability, answers.best, DOUBLE);
            assert_close("best path", problem.path_log_probability(&path.states), answers.best, DOUBLE);

            let (mut filter, mut smoother, mut decoder) =
                (model.filter(), model.smoother(2).unwrap(), model.decoder(last + 1).unwrap());
            let (mut smoothed, mut decoded) = (Vec::new(), Vec::new());
            for (&value, expected) in values.iter().zip(answers.filtered.rows()) {
                filter.push(value).unwrap();
                assert_all_close("filter", filter.probabilities(), expected, tolerance);
                smoothed = smoother.push(value).unwrap().unwrap_or_default().to_vec();
                assert_eq!(decoder.push(value), Ok(None));
            }
            decoder.finish(|state| decoded.push(state)).unwrap();
            assert_close("filter's log-likelihood", filter.log_likelihood(), answers.log_likelihood, tolerance);
            assert_all_close("smoother", &smoothed, answers.posteriors.row(last - 2), tolerance);
            assert_close("decoder", problem.path_log_probability(&decoded), answers.best, DOUBLE);
        });
    }
}

/// ln Poisson(count; mean), arranged so that nothing large cancels where the count is near the mean.
fn log_poisson(count: f64, mean: f64) -> f64 {
    if count < 1000.0 || mean < 1000.0 {
        return count * mean.ln() - mean - ln_gamma(count + 1.0);
    }
    let deviance = count * ((count - mean) / mean).ln_1p() - (count - mean);
    -deviance - 0.5 * (TAU * count).ln() - 1.0 / (12.0 * count) + 1.0 / (360.0 * count.powi(3))
}

#[test]
fn a_parameter_whose_square_would_leave_the_floats_is_refused() {
    for size in [5e-324, 1e-300, 1e300] {
        for distribution in [
            Distribution::normal(0.0, size),
            Distribution::Poisson { mean: size },
            Distribution::Exponential { rate: size },
        ] {
            let error =
                Hmm::<usize, f64>::with_distributions(&arr1(&[1.0]), &Array2::eye(1), vec![distribution]).unwrap_err();
            assert!(error.to_string().contains("must be between 1e-150 and 1e150"), "{error}");
        }
    }
}

proptest! {
    #![proptest_config(cases(100))]

    #[test]
    fn normal_distributions_of_any_width(states in 1..=5usize, is_one_scale: bool, seed: u64) {
        let rng = &mut seeded(seed);
        let scales = [2e-150, 1e-100, 1e-45, 1e-16, 1.0, 1e16, 1e39, 1e100, 1e140];
        let (shared, offset) = (one_of(&scales, rng), one_of(&[0.0, 1e9], rng));
        let shapes: Vec<(f64, f64)> = (0..states).map(|_| {
            let scale = if is_one_scale { shared } else { one_of(&scales, rng) };
            (scale * (offset + rng.random_range(-3.0..3.0)), scale * rng.random_range(0.5..2.0))
        }).collect();
        let values: Vec<f64> = (0..STEPS).map(|_| {
            let (mean, sd) = one_of(&shapes, rng);
            mean + sd * one_of(&[0.0, 1.0, 1.0, 40.0], rng) * rng.random_range(-1.0..1.0)
        }).collect();
        let distributions = shapes.iter().map(|&(mean, sd)| Distribution::normal(mean, sd)).collect();
        check(&lopsided(states, 1, 0.0, rng), distributions, &values, |state, value| {
            let (mean, sd) = shapes[state];
            -0.5 * (((value - mean) / sd).powi(2) + TAU.ln()) - sd.ln()
        });
    }

    #[test]
    fn exponential_distributions_of_any_rate(states in 1..=5usize, seed: u64) {
        let rng = &mut seeded(seed);
        let rates: Vec<f64> =
            (0..states).map(|_| one_of(&[1e-150, 1e-40, 1.0, 1e40, 3e149], rng) * rng.random_range(1.0..3.0)).collect();
        let values: Vec<f64> = (0..STEPS).map(|_| one_of(&[0.0, 1e-16, 0.5, 2.0, 800.0], rng) / one_of(&rates, rng)).collect();
        let distributions = rates.iter().map(|&rate| Distribution::Exponential { rate }).collect();
        check(&lopsided(states, 1, 0.0, rng), distributions, &values, |state, time| rates[state].ln() - rates[state] * time);
    }

    #[test]
    fn poisson_distributions_of_any_mean(states in 1..=5usize, seed: u64) {
        let rng = &mut seeded(seed);
        let scales = [1e-150f64, 1e-16, 3.0, 1e4, 1e6, 4e9];
        let shared = one_of(&scales, rng);
        let means: Vec<f64> = (0..states).map(|_| {
            let scale = one_of(&[shared, shared, one_of(&scales, rng)], rng);
            scale + scale.sqrt().min(scale) * rng.random_range(0.0..2.0)
        }).collect();
        let counts: Vec<f64> = (0..STEPS).map(|_| {
            let mean = one_of(&means, rng);
            (mean + mean.sqrt().max(1.0) * rng.random_range(0.0..2.0)).floor()
        }).collect();
        let distributions = means.iter().map(|&mean| Distribution::Poisson { mean }).collect();
        check(&lopsided(states, 1, 0.0, rng), distributions, &counts, |state, count| log_poisson(count, means[state]));
    }
}
