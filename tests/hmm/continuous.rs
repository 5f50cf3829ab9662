//! States that emit from distributions.

use crate::battery::{DOUBLE, SINGLE, Subject, assert_all_close, assert_close, at_every_level};
use crate::random::{self, KINDS, Kind};
use crate::reference::{Numbers, Problem, log_sum};
use kronmark::ndarray::{Array2, arr1, arr2};
use kronmark::prelude::*;
use kronmark::train::Options;
use kronmark::{Custom, Distribution, ErrorKind, Family, Hmm, Observation, Precision, Spread, seeded};
use rand::RngExt;
use std::f64::consts::TAU;

pub fn full(mean: [f64; 2], covariance: [[f64; 2]; 2]) -> Distribution {
    Distribution::Normal { mean: mean.into(), spread: Spread::Covariance(covariance.map(Vec::from).into()) }
}

pub fn diagonal(mean: [f64; 2], sd: [f64; 2]) -> Distribution {
    Distribution::Normal { mean: mean.into(), spread: Spread::Deviations(sd.into()) }
}

/// A model that stays in a state 9 times in 10.
pub fn sticky<O: Observation>(distributions: impl Into<Vec<Distribution>>) -> Hmm<usize, O> {
    let distributions = distributions.into();
    let states = distributions.len();
    let transitions = Array2::eye(states) * 0.9 + 0.1 / states as f64;
    Hmm::with_distributions(&arr1(&vec![1.0 / states as f64; states]), &transitions, distributions).unwrap()
}

/// Three distributions of each family.
pub fn families() -> Vec<Vec<Distribution>> {
    let three = |make: &dyn Fn(f64) -> Distribution| vec![make(1.0), make(2.0), make(3.0)];
    vec![
        three(&|k| Distribution::normal(4.0 * k, 0.5 * k)),
        three(&|k| diagonal([3.0 * k, -k], [1.0, 0.5 * k])),
        three(&|k| full([4.0 * k, k], [[k, 0.6], [0.6, 1.0]])),
        three(&|k| Distribution::Poisson { mean: 5.0 * k * k }),
        three(&|k| Distribution::Exponential { rate: 0.1 * 12f64.powf(k) }),
        three(&|k| Distribution::Dirichlet { alpha: vec![2.0 * k * k, 4.0, 12.0 / k / k] }),
        three(&|k| {
            Distribution::Mixture(vec![
                (0.3, Distribution::normal(12.0 * k, 1.0)),
                (0.7, Distribution::normal(12.0 * k + 5.0, 0.5)),
            ])
        }),
    ]
}

/// ln Γ, by Stirling's series far up and the recurrence down.
pub fn ln_gamma(x: f64) -> f64 {
    let far = x + 30.0;
    let series = 1.0 / (12.0 * far) - 1.0 / (360.0 * far.powi(3)) + 1.0 / (1260.0 * far.powi(5));
    (far - 0.5) * far.ln() - far + 0.5 * TAU.ln() + series - (0..30).map(|step| (x + f64::from(step)).ln()).sum::<f64>()
}

/// The textbook formulas, for vectors of at most two normal components, or three shares with at most the last two missing.
fn log_density(distribution: &Distribution, values: &[Option<f64>]) -> f64 {
    let normal = |x: f64, mean: f64, variance: f64| -0.5 * ((x - mean).powi(2) / variance + (TAU * variance).ln());
    match (distribution, values) {
        _ if values.iter().all(Option::is_none) => 0.0,
        (Distribution::Normal { mean, spread }, [Some(x), Some(y)]) => {
            let slope = spread.covariance(0, 1) / spread.covariance(0, 0);
            normal(*x, mean[0], spread.covariance(0, 0))
                + normal(*y, mean[1] + slope * (x - mean[0]), spread.covariance(1, 1) - slope * spread.covariance(0, 1))
        }
        (Distribution::Normal { mean, spread }, _) => {
            (0..values.len()).filter_map(|at| Some(normal(values[at]?, mean[at], spread.covariance(at, at)))).sum()
        }
        (Distribution::Poisson { mean }, [Some(count)]) => count * mean.ln() - mean - ln_gamma(count + 1.0),
        (Distribution::Exponential { rate }, [Some(time)]) => rate.ln() - rate * time,
        (Distribution::Dirichlet { alpha }, _) => {
            let pairs = match values {
                [Some(first), None, None] => vec![(alpha[0], *first), (alpha[1] + alpha[2], 1.0 - first)],
                _ => alpha.iter().zip(values).map(|(&alpha, share)| (alpha, share.unwrap())).collect(),
            };
            ln_gamma(alpha.iter().sum())
                + pairs.iter().map(|(alpha, share)| (alpha - 1.0) * share.ln() - ln_gamma(*alpha)).sum::<f64>()
        }
        (Distribution::Mixture(parts), _) => {
            log_sum(parts.iter().map(|(weight, part)| weight.ln() + log_density(part, values)))
        }
        _ => unreachable!(),
    }
}

/// Leaves out some whole steps, and the later components of some others.
pub fn with_holes(values: Vec<Vec<f64>>, rng: &mut impl rand::Rng) -> Vec<Vec<Option<f64>>> {
    let punch = |values: Vec<f64>| {
        let kept = [0, 1, 9, 9, 9, 9, 9, 9][rng.random_range(0..8)];
        values.into_iter().enumerate().map(|(at, value)| (at < kept).then_some(value)).collect()
    };
    values.into_iter().map(punch).collect()
}

#[test]
fn every_family_goes_through_the_battery() {
    let rng = &mut seeded(20);
    for (distributions, (kind, steps)) in families().into_iter().flat_map(|family| {
        [(Kind::Dense, 5000), (Kind::LeftToRight, 700), (KINDS[3], 40)].map(|case| (family.clone(), case))
    }) {
        let numbers = Numbers { end: None, ..random::model(kind, 3, 1, rng) };
        let model =
            Hmm::<usize, Vec<f64>>::with_distributions(&numbers.start, &numbers.transitions, distributions.clone())
                .unwrap();
        let values = with_holes(sticky::<Vec<f64>>(distributions.clone()).sample(steps, rng).unwrap().signals, rng);
        let emissions =
            Array2::from_shape_fn((steps, 3), |(step, state)| log_density(&distributions[state], &values[step]));
        let problem = Problem { emissions, ..numbers.problem(&[]) };
        let answers = problem.solve();
        for (precision, tolerance) in [(Precision::F64, DOUBLE), (Precision::F32, SINGLE)] {
            let (subject, model) = (
                Subject::new(numbers.hmm(), numbers.clone(), tolerance),
                model.with_precision(precision).unwrap().observing(),
            );
            let (mut paths, pieces): (Vec<_>, Vec<_>) = (Vec::new(), values.chunks(steps / 19).collect());
            at_every_level(|| {
                paths.push(subject.check_as(&model, &values, &problem, &answers));
                let (scores, best) =
                    (model.log_likelihood_batch(&pieces).unwrap(), model.viterbi_batch(&pieces).unwrap());
                for ((piece, table), (score, path)) in
                    pieces.iter().zip(model.posteriors_batch(&pieces).unwrap()).zip(scores.into_iter().zip(best))
                {
                    assert_close("batch", score, model.log_likelihood(piece).unwrap(), tolerance);
                    assert_all_close("batch posteriors", &table, &model.posteriors(piece).unwrap(), tolerance);
                    assert_eq!(path.states, model.viterbi(piece).unwrap().states);
                }
            });
            assert!(paths.windows(2).all(|pair| pair[0] == pair[1]), "the path depends on the SIMD level");

            let (mut filter, mut smoother, answers) =
                (model.filter(), model.smoother(2).unwrap(), answers.as_ref().unwrap());
            let mut last = Vec::new();
            values
                .iter()
                .for_each(|value| assert!(filter.push(value.clone()).is_ok() && smoother.push(value.clone()).is_ok()));
            smoother.finish(|row| last.extend_from_slice(row)).unwrap();
            assert_close("filter", filter.log_likelihood(), answers.log_likelihood, tolerance);
            assert_close(
                "iterator",
                model.log_likelihood_iter(values.clone()).unwrap(),
                answers.log_likelihood,
                tolerance,
            );
            assert_all_close("smoother", &last, answers.posteriors.iter().skip(3 * (steps - 2)), tolerance);
        }
    }
}

#[test]
fn a_far_outlier_is_unlikely_and_not_impossible() {
    let model = sticky::<f64>([Distribution::normal(0.0, 1.0), Distribution::normal(1.0, 1.0)]);
    assert_close("outlier", model.log_likelihood(&[100.0]).unwrap(), -4902.112086, 1e-9);
    for outlier in [1e9, 1e200, f64::MIN] {
        let values = [0.0, outlier, 1.0];
        assert!(model.log_likelihood(&values).unwrap().is_finite() && model.viterbi(&values).is_ok());
        assert_close("posteriors", model.posteriors(&values).unwrap().sum(), 3.0, 1e-12);
    }
    assert!(sticky::<[f64; 2]>(families().remove(2)).log_likelihood(&[[1e308, -1e308]]).unwrap().is_finite());
}

#[test]
fn an_invalid_value_is_named_wherever_it_stands() {
    let cases = [
        (0, vec![1.0], vec![f64::NAN]),
        (0, vec![1.0], vec![f64::NEG_INFINITY]),
        (2, vec![1.0, 1.0], vec![0.0, f64::INFINITY]),
        (3, vec![2.0], vec![2.5]),
        (3, vec![2.0], vec![-1.0]),
        (5, vec![0.2, 0.3, 0.5], vec![0.2, 0.3, 0.4]),
        (5, vec![0.2, 0.3, 0.5], vec![-0.2, 0.7, 0.5]),
    ];
    for ((family, good, bad), step) in cases.into_iter().flat_map(|case| [0, 77, 2999].map(|step| (case.clone(), step)))
    {
        let (model, mut values) = (sticky::<Vec<f64>>(families().remove(family)), vec![good; 3000]);
        values[step] = bad;
        for error in [
            model.log_likelihood(&values).err(),
            model.viterbi(&values).err(),
            model.posteriors_batch(&[&values; 9]).err(),
        ] {
            assert_eq!(error.map(|error| (error.kind, error.step)), Some((ErrorKind::InvalidObservation, Some(step))));
        }
    }
    let error = sticky::<[f64; 3]>(families().remove(1)).log_likelihood(&[[0.0; 3]]).unwrap_err();
    assert_eq!((error.kind, error.step), (ErrorKind::WrongLength { expected: 2, found: 3 }, Some(0)));
    assert_eq!(sticky::<f64>(families().remove(4)).log_likelihood(&[1.0, -1.0]), Ok(f64::NEG_INFINITY));
}

#[test]
fn bad_parameters_are_refused_by_name() {
    let refusal = |second: Distribution| {
        let distributions = vec![diagonal([0.0; 2], [1.0; 2]), second];
        Hmm::<usize, [f64; 2]>::with_distributions(&arr1(&[1.0, 0.0]), &arr2(&[[0.5; 2]; 2]), distributions)
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        refusal(full([0.0; 2], [[1.0, 2.0], [2.0, 4.0]])),
        "row 1 of `emissions` is not a distribution: `covariance` is not positive definite"
    );
    assert!(refusal(full([0.0; 2], [[1.0, 0.1], [0.2, 4.0]])).ends_with("`covariance` is not symmetric"));
    assert!(refusal(diagonal([0.0; 2], [1.0, f64::NAN])).ends_with("`sd` must be above 0"));
    assert!(refusal(Distribution::Mixture(vec![(0.9, diagonal([0.0; 2], [1.0; 2]))])).ends_with("do not sum to 1"));
    assert!(refusal(Distribution::Poisson { mean: 1.0 }).contains("another kind of observation"));
}

#[test]
fn distributions_survive_the_tables_and_serde() {
    for distributions in families() {
        let text = serde_json::to_string(&sticky::<Vec<f64>>(distributions.clone())).unwrap();
        assert_eq!(serde_json::from_str::<Hmm<usize, Vec<f64>>>(&text).unwrap().distributions(), distributions);
    }
}

/// The number of failures before a success.
#[derive(Debug)]
struct Geometric(f64);

impl Family for Geometric {
    fn is_count(&self) -> bool {
        true
    }

    fn log_density(&self, observation: &[f64]) -> f64 {
        self.0.ln() + observation[0] * (1.0 - self.0).ln()
    }

    fn sample(&self, uniform: &mut dyn FnMut() -> f64, observation: &mut [f64]) -> bool {
        observation[0] = ((1.0 - uniform()).ln() / (1.0 - self.0).ln()).floor();
        true
    }

    fn statistics_len(&self) -> usize {
        1
    }

    fn accumulate(&self, observation: &[f64], weight: f64, statistics: &mut [f64]) {
        statistics[0] += weight * observation[0];
    }

    fn fit(&self, weight: f64, statistics: &[f64]) -> Option<Custom> {
        Some(Custom::new(Geometric(weight / (weight + statistics[0]))))
    }
}

#[test]
fn a_family_of_the_users_own_is_sampled_scored_and_trained() {
    let model =
        |chances: [f64; 2]| sticky::<u32>(chances.map(|chance| Distribution::Custom(Custom::new(Geometric(chance)))));
    assert_close("score", model([0.5, 0.1]).log_likelihood(&[2]).unwrap(), (0.5f64 * 0.125 + 0.5 * 0.081).ln(), 1e-14);
    let counts = model([0.5, 0.05]).sample(20_000, &mut seeded(21)).unwrap().signals;
    let fit = model([0.3, 0.2]).train(&[counts], &Options::default()).unwrap();
    for (distribution, chance) in fit.model.distributions().iter().zip([0.5, 0.05]) {
        let Distribution::Custom(family) = distribution else { panic!("{distribution:?}") };
        assert_close("chance", family.log_density(&[0.0]).exp() / chance, 1.0, 0.04);
    }
}
