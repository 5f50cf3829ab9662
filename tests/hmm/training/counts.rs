//! Expected counts, against the reference recursions and against slopes of the log-likelihood.

use super::{discrete, exactly};
use crate::battery::{assert_all_close, assert_close, at_every_level};
use crate::random::{self, KINDS, Kind};
use crate::reference::Numbers;
use kronmark::ndarray::Array2;
use kronmark::prelude::*;
use kronmark::train::{Counts, Entry, Method, Options, TrainError};
use kronmark::{Distribution, Hmm, seeded};
use rand::RngExt;

fn with_gaps(numbers: &Numbers) -> Hmm<usize, Option<usize>> {
    numbers.hmm().with_labels().unwrap()
}

fn check(numbers: &Numbers, sequences: &[Vec<Option<usize>>]) {
    let (states, signals) = numbers.emissions.dim();
    let (mut start, mut moves, mut emitted) =
        (vec![0.0; states], Array2::zeros((states, states)), Array2::zeros((states, signals)));
    for sequence in sequences {
        let problem = numbers.problem(sequence);
        let answers = problem.solve().unwrap();
        for ((step, state), &share) in answers.posteriors.indexed_iter() {
            start[state] += if step == 0 { share } else { 0.0 };
            sequence[step].inspect(|&signal| emitted[[state, signal]] += share);
            for from in (0..states).filter(|_| step > 0) {
                let after =
                    problem.emissions[[step, state]] + answers.log_backward[[step, state]] - answers.log_likelihood;
                moves[[from, state]] +=
                    (answers.log_forward[[step - 1, from]] + problem.transitions[[from, state]] + after).exp();
            }
        }
    }
    at_every_level(|| {
        let counts = with_gaps(numbers).counts(sequences).unwrap();
        let table = |shape, entry: fn(usize, usize) -> Entry| {
            Array2::from_shape_fn(shape, |(row, column)| counts.get(entry(row, column)))
        };
        assert_all_close("starts", &table((1, states), |_, state| Entry::Start(state)), &start, 1e-9);
        assert_all_close("transitions", &table(moves.dim(), Entry::Transition), &moves, 1e-6);
        assert_all_close("emissions", &table(emitted.dim(), Entry::Emission), &emitted, 1e-9);
    });
}

#[test]
fn counts_agree_with_the_recursions() {
    let rng = &mut seeded(30);
    for (kind, states) in KINDS.into_iter().flat_map(|kind| [1, 2, 5, 7, 11, 37].map(|states| (kind, states))) {
        let numbers = random::model(kind, states, 4, rng);
        let lens: Vec<usize> =
            (0..20).map(|_| rng.random_range(1..200)).chain([if states < 12 { 9000 } else { 1500 }]).collect();
        let sequences = lens.into_iter().map(|len| random::sequence(&numbers, len, rng));
        check(&numbers, &sequences.filter(|sequence| numbers.problem(sequence).solve().is_ok()).collect::<Vec<_>>());
    }
}

#[test]
fn counts_from_a_wrong_guess_are_thrown_away() {
    let (numbers, signal) = crate::extremes::late_evidence();
    check(&numbers, &[(0..40_000).map(|step| Some(signal(step))).collect()]);
}

#[test]
fn the_gradient_agrees_with_finite_differences() {
    let (rng, temperature) = (&mut seeded(31), 1.7);
    let numbers = Numbers { end: None, ..random::model(Kind::Sparse, 4, 3, rng) };
    let sequences: Vec<_> = (0..3).map(|_| random::sequence(&numbers, 25, rng)).collect();
    let gradient = with_gaps(&numbers).gradient(&with_gaps(&numbers).counts(&sequences).unwrap(), temperature).unwrap();
    assert!(gradient.iter().filter(|slope| slope.1.abs() > 0.1).count() > 8);
    for (entry, slope) in gradient {
        let nudged = |weight: f64| {
            let mut numbers = numbers.clone();
            let (mut row, column) = match entry {
                Entry::Start(state) => (numbers.start.view_mut(), state),
                Entry::Transition(from, to) => (numbers.transitions.row_mut(from), to),
                Entry::Emission(state, signal) => (numbers.emissions.row_mut(state), signal),
            };
            row[column] *= (temperature * weight).exp();
            row /= row.sum();
            with_gaps(&numbers).log_likelihood_batch(&sequences).unwrap().iter().sum::<f64>()
        };
        assert_close("slope", slope, (nudged(1e-5) - nudged(-1e-5)) / 2e-5, 1e-7);
    }
}

#[test]
fn sharded_counts_merge_serialize_and_give_the_same_update() {
    let model = crate::continuous::sticky::<f64>(crate::continuous::families().remove(6));
    let sequences: Vec<_> = (0..6).map(|seed| model.sample(200, &mut seeded(seed)).unwrap().signals).collect();
    let stored = serde_json::to_string(&model.counts(&sequences[2..]).unwrap()).unwrap();
    let mut counts = model.counts(&sequences[..2]).unwrap();
    counts.merge(&serde_json::from_str::<Counts>(&stored).unwrap()).unwrap();
    let (updated, fit) = (
        model.updated(&counts, &Options::default()).unwrap().0,
        model.train(&sequences, &exactly(1, Method::BaumWelch)).unwrap(),
    );
    assert_eq!((counts.steps(), counts.log_likelihood().round()), (1200, fit.history[0].round()));
    assert_all_close("transitions", &updated.transitions(), &fit.model.transitions(), 1e-12);
    assert_all_close(
        "mixture",
        &super::numbers(&updated.distributions()[1]),
        &super::numbers(&fit.model.distributions()[1]),
        1e-12,
    );

    assert_eq!(counts.merge(&updated.counts(&sequences).unwrap()), Err(TrainError::ForeignCounts));
    assert_eq!(updated.updated(&counts, &Options::default()).err(), Some(TrainError::ForeignCounts));
}

#[test]
fn stored_counts_are_checked_before_they_are_used() {
    use serde_json::json;

    let model = discrete([0.5; 2], [[0.5; 2]; 2], [[0.9, 0.1], [0.2, 0.8]]);
    let sound = model.counts(&[[0, 0, 1, 1, 0]]).unwrap();
    for (place, wrong) in [
        ("/fingerprint", json!(1)),
        ("/rows", json!([])),
        ("/statistics", json!([1.0])),
        ("/rows/1/fill", json!(1.0)),
        ("/rows/1/entries", json!([[0, -1.0]])),
        ("/rows/1/entries", json!([[1, 1.0], [0, 1.0]])),
        ("/rows/1/entries", json!([[7, 1.0]])),
        ("/rows/3/entries", json!([[7, 1.0]])),
    ] {
        let mut stored = serde_json::to_value(&sound).unwrap();
        *stored.pointer_mut(place).unwrap() = wrong;
        let counts: Counts = serde_json::from_value(stored).unwrap();
        assert_eq!(model.updated(&counts, &Options::default()).err(), Some(TrainError::ForeignCounts), "{counts:?}");
    }
}

#[test]
fn labels_give_plain_frequencies_and_some_labels_are_enough() {
    let model = discrete([0.5; 2], [[0.5; 2]; 2], [[0.5; 2]; 2]);
    let fit = model.train_labelled(&[[0, 0, 1, 1, 0]], &[[0, 0, 0, 1, 1]], &Options::default()).unwrap();
    assert_all_close("transitions", &fit.model.transitions(), &[2.0 / 3.0, 1.0 / 3.0, 0.0, 1.0], 1e-14);
    assert_all_close("emissions", &fit.model.emissions(), &[2.0 / 3.0, 1.0 / 3.0, 0.5, 0.5], 1e-14);
    let smoothed = model
        .train_labelled(&[[0, 0, 1, 1, 0]], &[[0, 0, 0, 1, 1]], &Options { pseudocount: 1.0, ..Default::default() })
        .unwrap();
    assert_all_close("with a prior", &smoothed.model.transitions(), &[0.6, 0.4, 1.0 / 3.0, 2.0 / 3.0], 1e-14);

    // The states start out alike, so that only the labels can tell which is which.
    let sample = crate::continuous::sticky::<f64>([Distribution::normal(5.0, 1.0), Distribution::normal(0.0, 1.0)])
        .sample(5000, &mut seeded(32))
        .unwrap();
    let labels: Vec<_> =
        sample.states.iter().enumerate().map(|(step, &state)| (step % 50 == 0).then_some(state)).collect();
    let blank = crate::continuous::sticky::<f64>(vec![Distribution::normal(2.0, 3.0); 2]);
    let fit = blank.train_labelled(&[&sample.signals], &[&labels], &Options::default()).unwrap();
    assert_all_close("from some labels", &super::numbers(&fit.model.distributions()[0]), &[5.0, 1.0], 0.08);

    let error = model.train_labelled(&[[0, 1]], &[[0, 2]], &Options::default()).unwrap_err();
    assert_eq!(error.to_string(), "sequence 0, step 1: not one of the model's states");
}
