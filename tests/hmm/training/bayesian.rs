//! Variational Bayes, Gibbs sampling and intervals, against exact posteriors.

use super::{assert_never_falls, discrete, exactly};
use crate::battery::assert_close;
use crate::continuous::{full, ln_gamma, sticky};
use crate::reference::log_sum;
use kronmark::prelude::*;
use kronmark::train::{Chains, Entry, Members, Method, Options, Parameter, Status};
use kronmark::{Distribution, Hmm, seeded};

/// ln of the integral of a row's likelihood under a flat prior.
fn row_evidence(counts: &[f64]) -> f64 {
    let len = counts.len() as f64;
    ln_gamma(len) - ln_gamma(len + counts.iter().sum::<f64>())
        + counts.iter().map(|count| ln_gamma(count + 1.0)).sum::<f64>()
}

const TINY: [usize; 9] = [0, 0, 1, 0, 0, 1, 1, 1, 1];

/// It starts in its first state, so that the states cannot swap.
fn anchored() -> Hmm {
    discrete([1.0, 0.0], [[0.7, 0.3], [0.3, 0.7]], [[0.8, 0.2], [0.2, 0.8]])
}

/// For each path of the tiny sequence: ln P(path, signals) with the parameters integrated out, and the counts of each row.
fn tiny_paths() -> Vec<(f64, [[f64; 2]; 4])> {
    let weigh = |bits: usize| {
        let (state, mut rows) = (|step: usize| (bits << 1) >> step & 1, [[0.0; 2]; 4]);
        (1..TINY.len()).for_each(|step| rows[state(step - 1)][state(step)] += 1.0);
        TINY.iter().enumerate().for_each(|(step, &signal)| rows[2 + state(step)][signal] += 1.0);
        (rows.iter().map(|row| row_evidence(row)).sum(), rows)
    };
    (0..1 << (TINY.len() - 1)).map(weigh).collect()
}

#[test]
fn the_bound_is_below_the_exact_evidence_and_exact_when_nothing_is_hidden() {
    let evidence = log_sum(tiny_paths().iter().map(|path| path.0));
    let fit = anchored().train(&[TINY], &exactly(50, Method::Variational)).unwrap();
    assert_never_falls(&fit.history);
    let gap = evidence - fit.posterior.unwrap().lower_bound();
    assert!(gap > 0.0 && gap < 2.5, "{gap}");

    let fit =
        anchored().train_labelled(&[TINY], &[[0, 0, 0, 0, 0, 1, 1, 1, 1]], &exactly(2, Method::Variational)).unwrap();
    let posterior = fit.posterior.unwrap();
    assert_close("labelled", posterior.lower_bound(), tiny_paths()[0b1111_0000].0, 1e-11);
    assert_close("concentration", posterior.concentration(Entry::Transition(0, 0)).unwrap(), 5.0, 1e-12);
}

#[test]
fn with_one_state_the_bound_is_the_conjugate_evidence() {
    let (values, options) = ([3.0, 5.0, 4.0, 9.0], Options { prior_weight: 2.0, ..exactly(2, Method::Variational) });
    let bound = |prior| sticky::<f64>([prior]).train(&[values], &options).unwrap().history[1];
    let gamma = |shape: f64, rate: f64| ln_gamma(shape) - shape * rate.ln();
    let factorials: f64 = values.iter().map(|count| ln_gamma(count + 1.0)).sum();
    assert_close(
        "Poisson",
        bound(Distribution::Poisson { mean: 4.0 }),
        gamma(29.0, 6.0) - gamma(8.0, 2.0) - factorials,
        1e-11,
    );
    assert_close(
        "exponential",
        bound(Distribution::Exponential { rate: 0.5 }),
        gamma(6.0, 25.0) - gamma(2.0, 4.0),
        1e-11,
    );
    let scatter = 2.0 * 4.0 + 20.75 + 2.0 * 4.0 / 6.0 * (5.25f64 - 1.0).powi(2);
    let normal =
        gamma(4.0, scatter / 2.0) - gamma(2.0, 4.0) + 0.5 * (2.0f64 / 6.0).ln() - 2.0 * std::f64::consts::TAU.ln();
    assert_close("normal", bound(Distribution::normal(1.0, 2.0)), normal, 1e-11);
}

/// The expected values are hmmlearn 0.3.3's, at convergence under the same priors. Its Gaussian bound leaves out
/// -ln √(2π) for each component of each step, which has been put in.
#[test]
fn the_bound_agrees_with_hmmlearn() {
    let sequence = |k: usize| {
        (0..40).map(|i| if (i / 6 + k) % 2 == 1 { (i * i * 7 + i / 9 * 5 + k) % 3 } else { 0 }).collect::<Vec<_>>()
    };
    let model = discrete([0.5; 2], [[0.8, 0.2], [0.2, 0.8]], [[0.8, 0.1, 0.1], [0.3, 0.4, 0.3]]);
    let fit = model.train(&[0, 1, 2].map(sequence), &exactly(500, Method::Variational)).unwrap();
    assert_close("categorical", fit.history[499], -106.70625536275027, 1e-10);

    let point = |i: u32| {
        [
            f64::from(i / 8 % 2 * 4) + f64::from(i * 37 % 11) / 5.0,
            f64::from(i * 17 % 7) / 3.0 + f64::from(i * 37 % 11) / 10.0,
        ]
    };
    let model = sticky::<[f64; 2]>([1.0, 5.0].map(|first| full([first, 1.0], [[1.0, 0.0], [0.0, 1.0]])));
    let fit = model
        .train(
            &[(0..64).map(point).collect::<Vec<_>>()],
            &Options { prior_weight: 2.0, ..exactly(50, Method::Variational) },
        )
        .unwrap();
    assert_close("Gaussian", fit.history[49], -167.56255840323342, 1e-10);
}

#[test]
fn gibbs_sampling_finds_the_enumerated_posterior() {
    let paths = tiny_paths();
    let evidence = log_sum(paths.iter().map(|path| path.0));
    let fit = anchored().train(&[TINY], &exactly(10_000, Method::Gibbs(Chains::default()))).unwrap();
    assert_eq!((fit.status, fit.iterations, fit.estimates().len()), (Status::Converged, 10_000, 8));
    for (estimate, (row, column)) in fit.estimates().iter().zip((0..8).map(|at| (at / 2, at % 2))) {
        let mean = |counts: [f64; 2]| (counts[column] + 1.0) / (counts[0] + counts[1] + 2.0);
        let exact: f64 = paths.iter().map(|(log, rows)| (log - evidence).exp() * mean(rows[row])).sum();
        assert_close("posterior mean", estimate.mean, exact, 0.012);
        assert!(
            estimate.r_hat.unwrap() < 1.01 && (2000.0..60_000.0).contains(&estimate.effective_draws.unwrap()),
            "{estimate:?}"
        );
    }
}

#[test]
fn gibbs_sampling_draws_a_covariance_from_its_conjugate_posterior() {
    let values = [[[1.0, 2.0], [2.0, 1.0], [4.0, 5.0], [1.0, 0.0], [3.0, 4.0], [1.0, 3.0]]];
    let model = sticky::<[f64; 2]>([full([0.0; 2], [[1.0, 0.5], [0.5, 2.0]])]);
    let [drawn, exact] =
        [(Method::Gibbs(Chains::default()), 5000), (Method::Variational, 1)].map(|(method, iterations)| {
            model
                .train(&values, &Options { prior_weight: 4.0, ..exactly(iterations, method) })
                .unwrap()
                .model
                .distributions()
        });
    crate::battery::assert_all_close("means", &super::numbers(&drawn[0]), &super::numbers(&exact[0]), 0.02);
}

#[test]
fn intervals_cover_the_truth_about_as_often_as_they_claim() {
    let truth = sticky::<f64>([Distribution::normal(0.0, 1.0), Distribution::normal(4.0, 1.5)]);
    let true_value = |parameter| match parameter {
        Parameter::Entry(Entry::Transition(from, to)) if from == to => Some(0.95),
        Parameter::Distribution { state, name, .. } => Some([[0.0, 1.0], [4.0, 1.5]][state][usize::from(name == "sd")]),
        _ => None,
    };
    let gibbs = Method::Gibbs(Chains { count: 2, burn_in: Some(20) });
    for (method, count, iterations) in [
        (gibbs, 1, 200),
        (Method::Variational, 1, 20),
        (Method::Ensemble(Members::Resamples(80)), 1, 8),
        (Method::Ensemble(Members::Resamples(80)), 32, 8),
    ] {
        let covers = (0..40).flat_map(|seed| {
            let rng = &mut seeded(seed);
            let sequences: Vec<_> = (0..count).map(|_| truth.sample(640 / count, rng).unwrap().signals).collect();
            let estimates =
                truth.train(&sequences, &Options { seed, ..exactly(iterations, method) }).unwrap().estimates();
            estimates
                .into_iter()
                .filter_map(|estimate| Some((estimate.low..=estimate.high).contains(&true_value(estimate.parameter)?)))
        });
        let covers: Vec<bool> = covers.collect();
        let rate = covers.iter().filter(|&&covers| covers).count() as f64 / 240.0;
        assert!(covers.len() == 240 && (0.86..0.99).contains(&rate), "{method:?} on {count} sequences covers {rate}");
    }
}
