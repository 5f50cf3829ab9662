//! Models are found again from data that they made.

use super::{all_methods, assert_never_falls, discrete, exactly, numbers};
use crate::battery::{assert_all_close, assert_close};
use crate::continuous::{families, sticky, with_holes};
use kronmark::prelude::*;
use kronmark::train::{Emits, Members, Method, Options, rank};
use kronmark::{Distribution, Hmm, Observation, seeded};

/// The distributions' numbers, whatever the order of the states.
fn sorted_numbers<O: Observation>(model: &Hmm<usize, O>) -> Vec<f64> {
    let mut all: Vec<_> = model.distributions().iter().map(numbers).collect();
    all.sort_by(|one, other| one.partial_cmp(other).unwrap());
    all.concat()
}

#[test]
fn every_method_recovers_a_discrete_model() {
    let truth = discrete([0.5; 2], [[0.95, 0.05], [0.1, 0.9]], [[0.9, 0.08, 0.02], [0.03, 0.27, 0.7]]);
    let (start, rng) =
        (discrete([0.5; 2], [[0.7, 0.3], [0.3, 0.7]], [[0.6, 0.2, 0.2], [0.2, 0.3, 0.5]]), &mut seeded(40));
    let sequences: Vec<_> = (0..100).map(|_| truth.sample(200, rng).unwrap().signals).collect();
    for method in all_methods() {
        let fit = start
            .train(&sequences, &Options { method, iterations: 120, tolerance: 1e-7, ..Default::default() })
            .unwrap();
        assert_all_close(&format!("{method:?}"), &fit.model.transitions(), &truth.transitions(), 0.02);
        assert_all_close(&format!("{method:?}"), &fit.model.emissions(), &truth.emissions(), 0.02);
        assert_close(
            "log-likelihood",
            fit.log_likelihood,
            fit.model.log_likelihood_batch(&sequences).unwrap().iter().sum(),
            1e-12,
        );
        if [Method::BaumWelch, Method::Viterbi, Method::Variational, Method::BaldiChauvin(Default::default())]
            .contains(&method)
        {
            assert_never_falls(&fit.history);
        }
    }

    let mut learner = start.learner(&Options::default()).unwrap();
    (0..3000).for_each(|_| assert!(learner.learn(&truth.sample(100, rng).unwrap().signals).unwrap() < 0.0));
    assert_all_close("online", &learner.model().unwrap().emissions(), &truth.emissions(), 0.02);
}

#[test]
fn every_family_is_recovered_by_the_main_methods() {
    for distributions in families() {
        let (truth, rng) = (sticky::<Vec<f64>>(distributions), &mut seeded(41));
        let sequences: Vec<_> = (0..32).map(|_| truth.sample(500, rng).unwrap().signals).collect();
        // One update from hard labels is a start that is near, and wrong.
        let start = truth.train(&[&sequences[0][..150]], &exactly(1, Method::Viterbi)).unwrap().model;
        let start = sticky::<Vec<f64>>(start.distributions());
        for method in ["baum-welch", "baldi-chauvin", "variational", "gibbs"].map(|name| name.parse().unwrap()) {
            let fit = start.train(&sequences, &Options { iterations: 30, ..exactly(0, method) }).unwrap();
            for (found, expected) in fit.model.distributions().iter().zip(truth.distributions()) {
                assert_all_close(&format!("{method:?}"), &numbers(found), &numbers(&expected), 0.09);
            }
            if !matches!(method, Method::Gibbs(_)) {
                assert_never_falls(&fit.history);
            }
        }
    }
}

#[test]
fn vectors_with_gaps_are_trained_on_without_bias() {
    for family in [1, 2, 5] {
        let (truth, rng) = (sticky::<Vec<f64>>(families().remove(family)), &mut seeded(42));
        let values = [with_holes(truth.sample(20_000, rng).unwrap().signals, rng)];
        let model = truth.with_labels::<usize, Vec<Option<f64>>>().unwrap();
        let fit = model.train(&values, &exactly(12, Method::BaumWelch)).unwrap();
        assert_never_falls(&fit.history);
        assert_all_close("fit", &sorted_numbers(&fit.model), &sorted_numbers(&truth), 0.07);
        assert_eq!(
            model.train(&values, &exactly(1, Method::Variational)).err(),
            Some(kronmark::train::TrainError::PartlyMissing)
        );
    }
}

#[test]
fn the_number_of_states_and_the_starting_values_come_from_the_data() {
    let truth = sticky::<f64>([1e9, 1e9 + 6.0, 1e9 + 15.0].map(|mean| Distribution::normal(mean, 1.0)));
    let sequences: Vec<_> = (0..8).map(|seed| truth.sample(300, &mut seeded(seed)).unwrap().signals).collect();
    let options = Options { tolerance: 1e-6, ..Default::default() };
    let candidates = Hmm::compare_sizes(
        1..=5,
        &Emits::Like(Distribution::normal(0.0, 1.0)),
        &sequences[..6],
        &sequences[6..],
        &options,
    )
    .unwrap();
    let best = candidates.iter().min_by(|one, other| one.fit.criteria.bic.total_cmp(&other.fit.criteria.bic)).unwrap();
    assert_eq!((best.states, best.fit.criteria.parameters, best.fit.criteria.steps), (3, 14, 1800));
    assert_close("AIC", best.fit.criteria.aic, 28.0 - 2.0 * best.fit.log_likelihood, 1e-14);
    assert!(best.held_out > candidates[1].held_out + 100.0);
    assert!(
        sorted_numbers(&best.fit.model)
            .iter()
            .zip(sorted_numbers(&truth))
            .all(|(found, expected)| (found - expected).abs() < 0.2)
    );

    let models: Vec<_> = candidates.into_iter().take(3).map(|candidate| candidate.fit.model).collect();
    let ranking = rank(&models, &sequences[7]).unwrap();
    assert_eq!(ranking.iter().map(|ranked| ranked.index).collect::<Vec<_>>(), [2, 1, 0]);
    assert_close("probability", ranking[0].probability, 1.0, 1e-9);

    let letters = discrete([0.5; 2], [[0.1, 0.9], [0.8, 0.2]], [[0.9, 0.1, 0.0], [0.0, 0.2, 0.8]]);
    let signals = [letters.sample(3000, &mut seeded(43)).unwrap().signals];
    assert!(
        Hmm::learn(2, &Emits::Signals(3), &signals, &options).unwrap().log_likelihood
            >= letters.log_likelihood(&signals[0]).unwrap()
    );
    assert_eq!(letters.criteria(&signals).unwrap().parameters, 5);
}

#[test]
fn an_ensemble_aligns_members_that_swapped_their_states() {
    let truth = sticky::<f64>([Distribution::normal(0.0, 1.0), Distribution::normal(8.0, 1.0)]);
    // Only the first step breaks the symmetry of this start, so each member labels its states by its own first value.
    let start = Hmm::<usize, f64>::with_distributions(
        &kronmark::ndarray::arr1(&[0.9, 0.1]),
        &truth.transitions(),
        vec![Distribution::normal(4.0, 4.0); 2],
    )
    .unwrap();
    let sequences: Vec<_> = (0..10).map(|seed| truth.sample(400, &mut seeded(seed)).unwrap().signals).collect();
    assert!((2..=8).contains(&sequences.iter().filter(|values| values[0] > 4.0).count()));
    let fit = start.train(&sequences, &exactly(100, Method::Ensemble(Members::Sequences(10)))).unwrap();
    assert_all_close("consensus", &sorted_numbers(&fit.model), &sorted_numbers(&truth), 0.1);
}
