//! Data on which trainers commonly return nonsense, or say nothing.

use super::{discrete, exactly, numbers};
use crate::battery::{assert_all_close, assert_close};
use crate::continuous::{families, full, sticky};
use kronmark::prelude::*;
use kronmark::train::{Entry, Method, Note, Options, Parameter, Part, Status, TrainError};
use kronmark::{Distribution, ErrorKind};

#[test]
fn a_state_seen_only_last_keeps_its_row() {
    let fit = discrete([1.0, 0.0], [[0.5, 0.5], [0.3, 0.7]], [[1.0, 0.0], [0.0, 1.0]])
        .train(&[[0, 0, 0, 1]], &Options::default())
        .unwrap();
    assert_all_close("transitions", &fit.model.transitions(), &[2.0 / 3.0, 1.0 / 3.0, 0.3, 0.7], 1e-15);
    assert_eq!(fit.notes, [Note::NoData(Part::TransitionsFrom(1))]);
}

#[test]
fn an_unused_state_keeps_its_parameters() {
    let fit = sticky::<f64>([Distribution::normal(0.0, 1.0), Distribution::normal(1000.0, 1.0)])
        .train(&[[-1.0, 0.0, 1.0]], &Options::default())
        .unwrap();
    assert_eq!(fit.model.distributions()[1], Distribution::normal(1000.0, 1.0));
    assert!(fit.notes.contains(&Note::NoData(Part::EmissionsOf(1))), "{:?}", fit.notes);
}

#[test]
fn a_collapsing_variance_stops_at_a_floor() {
    let model = sticky::<f64>([Distribution::normal(5.0, 1.0), Distribution::normal(0.0, 1.0)]);
    let fit = model.train(&[[5.0, 5.0, 5.0, 5.0, -1.0, 0.0, 1.0]], &Options::default()).unwrap();
    let variance = 102.0 / 7.0 - (20.0f64 / 7.0).powi(2);
    assert_close("floor", numbers(&fit.model.distributions()[0])[1] / variance * 1e9, 1.0, 1e-9);
    assert!(fit.notes.contains(&Note::Floor(Parameter::Distribution {
        state: 0,
        component: None,
        name: "sd",
        index: 0
    })));
    assert!(model.train(&[[7.0; 5]], &Options::default()).unwrap().log_likelihood.is_finite());
}

#[test]
fn a_singular_covariance_is_regularized() {
    let model = sticky::<[f64; 2]>([full([0.0; 2], [[1.0, 0.0], [0.0, 1.0]])]);
    let fit = model.train(&[[[1.0, 2.0], [2.0, 4.0], [3.0, 6.0]]], &Options::default()).unwrap();
    assert_all_close(
        "fit",
        &numbers(&fit.model.distributions()[0]),
        &[2.0, 4.0, 2.0 / 3.0, 4.0 / 3.0, 4.0 / 3.0, 8.0 / 3.0],
        1e-8,
    );
    assert_eq!(fit.notes[0].to_string(), "the covariance of state 0 was regularized to be positive definite");
}

#[test]
fn points_that_differ_only_by_rounding_still_give_a_covariance() {
    let model = sticky(families().remove(2));
    for steps in 1..=10 {
        let points: Vec<_> = (0..steps).map(|step| vec![5e-324, if step == 0 { -5e-324 } else { 5e-324 }]).collect();
        let fit = model.train(&[points], &exactly(3, Method::BaumWelch)).unwrap();
        assert!(fit.notes.iter().any(|note| matches!(note, Note::Regularized(_))), "{:?}", fit.notes);
    }
}

#[test]
fn degenerate_counts_times_and_shares_still_give_a_valid_model() {
    let cases = [(3, vec![0.0]), (4, vec![0.0]), (5, vec![0.2, 0.3, 0.5])];
    for ((family, value), method) in
        cases.into_iter().flat_map(|case| super::all_methods().map(move |method| (case.clone(), method)))
    {
        let fit = sticky::<Vec<f64>>(crate::continuous::families().remove(family))
            .train(&[vec![value; 6]], &exactly(8, method))
            .unwrap();
        assert!(fit.log_likelihood.is_finite(), "{family} {method:?}");
        assert!(
            method != Method::BaumWelch || fit.notes.iter().any(|note| matches!(note, Note::Floor(_))),
            "{family}: {:?}",
            fit.notes
        );
    }
}

#[test]
fn running_out_of_iterations_is_not_converging() {
    let model = discrete([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.9, 0.1], [0.2, 0.8]]);
    let fit =
        model.train(&[[0, 1, 1, 0, 0]], &Options { iterations: 1, tolerance: 1e-12, ..Default::default() }).unwrap();
    assert_eq!(
        (fit.status, fit.status.to_string().as_str(), fit.iterations, fit.history.len()),
        (Status::IterationLimit, "iteration limit", 1, 2)
    );
    assert_close(
        "of the model returned",
        fit.log_likelihood,
        fit.model.log_likelihood(&[0, 1, 1, 0, 0]).unwrap(),
        1e-14,
    );
    assert_eq!(model.train(&[[0, 1, 1, 0, 0]], &Options::default()).unwrap().status, Status::Converged);
}

#[test]
fn an_unseen_signal_is_reported_and_an_unknown_one_refused() {
    let model = discrete([1.0], [[1.0]], [[0.3, 0.3, 0.4]]);
    let fit = model.train(&[[0, 2, 0]], &Options::default()).unwrap();
    assert_eq!(fit.notes, [Note::SignalLost(1), Note::Zeroed(vec![Entry::Emission(0, 1)])]);
    let Err(TrainError::Data(error)) = model.train(&[vec![0], vec![0, 3]], &Options::default()) else { panic!() };
    assert_eq!((error.kind, error.sequence, error.step), (ErrorKind::InvalidSignal, Some(1), Some(1)));
}

#[test]
fn bad_options_and_data_are_refused_by_every_method() {
    let model = discrete([1.0, 0.0], [[1.0, 0.0], [0.0, 1.0]], [[1.0, 0.0], [0.0, 1.0]]);
    for method in super::all_methods() {
        let options = Options { method, ..Default::default() };
        assert!(
            model
                .train(&[vec![0], vec![0, 0, 1]], &options)
                .unwrap_err()
                .to_string()
                .starts_with("sequence 1, step 2: the sequence is impossible")
        );
        assert_eq!(model.train(&[[0; 0]], &options).err(), Some(TrainError::NoData));
        assert_eq!(model.train(&[[0]], &exactly(0, method)).unwrap().model, model);
    }
    let error = model.train(&[[0]], &Options { pseudocount: -0.5, ..Default::default() }).unwrap_err();
    assert_eq!(error.to_string(), "`pseudocount` must be a number from 0 to 1e100");
}

#[test]
fn identical_states_are_reported_and_restarts_separate_them() {
    let model = discrete([0.5; 2], [[0.5; 2]; 2], [[0.5; 2]; 2]);
    let signals: Vec<usize> = (0..200).map(|step| step / 20 % 2).collect();
    let stuck = model.train(&[&signals], &Options::default()).unwrap();
    assert_eq!(stuck.notes, [Note::Inseparable(0, 1)]);
    let restarted = || model.train(&[&signals], &Options { restarts: 3, seed: 7, ..Default::default() }).unwrap();
    assert!(
        restarted().log_likelihood > stuck.log_likelihood + 90.0
            && !restarted().notes.contains(&Note::Inseparable(0, 1))
    );
    assert_eq!(restarted().model, restarted().model);
}
