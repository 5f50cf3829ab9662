//! Every way of training, from extreme models and on extreme data.

use super::{lopsided, one_of, precisions};
use crate::battery::{assert_all_close, assert_close};
use crate::continuous::{full, sticky};
use crate::random;
use crate::random_models::cases;
use crate::reference::Numbers;
use crate::training::{all_methods, assert_never_falls, exactly};
use kronmark::prelude::*;
use kronmark::train::{Fit, Method, Options};
use kronmark::{Distribution, Hmm, Observation, seeded};
use proptest::prelude::*;

const UPDATES: usize = 4;

#[track_caller]
fn train<O: Observation>(model: &Hmm<usize, O>, sequences: &[Vec<O>], options: &Options) -> Fit<Hmm<usize, O>> {
    let fit = model.train(sequences, options).unwrap_or_else(|error| panic!("{:?}: {error}", options.method));
    let is_finite = fit.history.iter().chain([&fit.log_likelihood]).all(|objective| objective.is_finite());
    assert!(is_finite, "{:?}: {:?}, then {}", options.method, fit.history, fit.log_likelihood);
    fit
}

/// Trains on data measured in two units. Only the densities may differ, by the ratio of the units.
fn check_units(model_in: impl Fn(f64) -> Vec<Distribution>, unit: f64, seed: u64) {
    let [plain, scaled] = [1.0, unit].map(|unit| sticky::<Vec<f64>>(model_in(unit)));
    let values = plain.sample(200, &mut seeded(seed)).unwrap().signals;
    let sequences = |unit: f64| -> Vec<Vec<Vec<f64>>> {
        let scale = |value: &Vec<f64>| value.iter().map(|component| component * unit).collect();
        values.chunks(20).map(|piece| piece.iter().map(scale).collect()).collect()
    };
    let jacobian = (values.len() * values[0].len()) as f64 * unit.ln();
    for method in all_methods() {
        let (what, options) = (format!("{method:?} in units of {unit:e}"), exactly(UPDATES, method));
        let (expected, found) = (train(&plain, &sequences(1.0), &options), train(&scaled, &sequences(unit), &options));
        assert_all_close(&what, &found.model.transitions(), &expected.model.transitions(), 1e-6);
        assert_close(&what, found.log_likelihood + jacobian, expected.log_likelihood, 1e-6);
    }
}

/// Powers of two, so that a change of unit rounds nothing.
fn units(exponents: &'static [i32]) -> impl Strategy<Value = f64> {
    prop::sample::select(exponents).prop_map(|exponent| 2f64.powi(exponent))
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn lopsided_rows_train_to_a_model_with_the_reported_likelihood(states in 1..=5usize, signals in 1..=4usize, seed: u64) {
        let rng = &mut seeded(seed);
        let numbers = lopsided(states, signals, 0.2, rng);
        let sequences: Vec<_> = (0..9).map(|nth| random::sequence(&numbers, 1 + 7 * nth, rng)).collect();
        for (model, tolerance) in precisions(&numbers.hmm().with_labels::<usize, Option<usize>>().unwrap()) {
            for method in all_methods() {
                let pseudocount = one_of(&[0.0, 0.0, 5e-324, 1e-300, 1e-16, 1e16, 1e100], rng);
                let fit = train(&model, &sequences, &Options { pseudocount, ..exactly(UPDATES, method) });
                let fitted = Numbers::of(&fit.model, &fit.model.start().to_vec(), None);
                let expected = sequences.iter().map(|signals| fitted.problem(signals).solve().unwrap().log_likelihood).sum();
                assert_close(&format!("{method:?}, {pseudocount:e}"), fit.log_likelihood, expected, tolerance);
                for (before, after) in [(&numbers.transitions, &fitted.transitions), (&numbers.emissions, &fitted.emissions)] {
                    assert!(before.iter().zip(after).all(|(&before, &after)| before > 0.0 || after == 0.0), "{method:?}");
                }
                if method == Method::BaumWelch && tolerance < 1e-8 {
                    // Lifted clear of 0, where a relative bound would allow no rounding.
                    assert_never_falls(&fit.history.iter().map(|objective| objective - 1.0).collect::<Vec<_>>());
                }
            }
        }
    }

    #[test]
    fn normal_fits_do_not_depend_on_the_unit(unit in units(&[-450, -140, 140, 450]), is_far: bool, seed: u64) {
        let origin = if is_far { 1e7 } else { 0.0 };
        check_units(|unit| [0.0, 3.0].map(|mean| Distribution::normal((origin + mean) * unit, unit)).into(), unit, seed);
    }

    #[test]
    fn mixture_fits_do_not_depend_on_the_unit(unit in units(&[-450, -140, 140, 450]), seed: u64) {
        let mixture = |mean: f64, unit| Distribution::Mixture([mean, mean + 4.0].map(|mean| (0.5, Distribution::normal(mean * unit, unit))).into());
        check_units(|unit| vec![mixture(0.0, unit), mixture(9.0, unit)], unit, seed);
    }

    #[test]
    fn covariance_fits_do_not_depend_on_the_unit(unit in units(&[-450, -140, 140, 450]), seed: u64) {
        let normal = |mean: f64, unit: f64| full([mean * unit, 0.0], [[2.0, 0.6], [0.6, 1.0]].map(|row| row.map(|entry| entry * unit * unit)));
        check_units(|unit| vec![normal(0.0, unit), normal(4.0, unit)], unit, seed);
    }

    #[test]
    fn exponential_fits_do_not_depend_on_the_unit(unit in units(&[-300, -140, 140, 300]), seed: u64) {
        check_units(|unit| [1.0, 20.0].map(|rate| Distribution::Exponential { rate: rate / unit }).into(), unit, seed);
    }

    #[test]
    fn counts_near_zero_and_in_the_billions_are_told_apart(low in prop::sample::select(&[1e-150, 1e-16, 2.0][..]), seed: u64) {
        let model = sticky::<u32>([low, 4e9].map(|mean| Distribution::Poisson { mean }));
        let counts = model.sample(300, &mut seeded(seed)).unwrap().signals;
        let large: Vec<f64> = counts.iter().map(|&count| count.into()).filter(|&count| count > 1e9).collect();
        let sequences: Vec<_> = counts.chunks(30).map(<[u32]>::to_vec).collect();
        for ((model, _), method) in all_methods().flat_map(|method| precisions(&model).map(|model| (model, method))) {
            let fit = train(&model, &sequences, &exactly(UPDATES, method));
            let [Distribution::Poisson { mean: low }, Distribution::Poisson { mean: high }] = fit.model.distributions()[..] else { panic!() };
            assert!(low < 3.0, "{method:?}: {low}");
            assert_close(&format!("{method:?}"), high, large.iter().sum::<f64>() / large.len() as f64, 1e-5);
        }
    }
}
