//! Very long sequences, and ones made to defeat the shortcuts.

use crate::battery::{DOUBLE, Subject, assert_close};
use crate::random::{self, Kind};
use crate::reference::Numbers;
use kronmark::ndarray::{arr1, arr2};
use kronmark::prelude::*;
use kronmark::{Definition, Hmm, Row, Workspace, seeded};

fn subject(numbers: Numbers) -> Subject<Hmm> {
    Subject::new(numbers.hmm(), numbers, DOUBLE)
}

#[test]
fn a_hundred_million_steps_in_f32_stay_accurate() {
    kronmark::hmm! {
        #[float(f32)]
        Blind {
            states 0..2;
            signals 0..3;
            start uniform;
            transitions { 0 => [0.9, 0.1], 1 => [0.3, 0.7] }
            emissions { _ => [0.6, 0.3, 0.1] }
        }
    }
    let signals = (0..100_000_000u32).map(|step| (step % 2) as u8);
    assert_close("log-likelihood", Blind.log_likelihood_iter(signals.clone()).unwrap(), 5e7 * 0.18f64.ln(), 2e-7);
    let mut filter = Blind.filter();
    signals.for_each(|signal| filter.push(signal).unwrap());
    assert_close("filter", filter.log_likelihood(), 5e7 * 0.18f64.ln(), 2e-7);
}

#[test]
fn a_piece_that_starts_in_a_long_gap_is_not_trusted() {
    let numbers = Numbers {
        start: arr1(&[0.5, 0.5]),
        transitions: arr2(&[[0.9999, 0.0001], [0.0002, 0.9998]]),
        emissions: arr2(&[[0.99, 0.01], [0.01, 0.99]]),
        end: None,
    };
    let signal = |step: usize| (step % 9000 < 7000).then_some(step / 1700 % 2);
    subject(numbers).check(&(0..60_000).map(signal).collect::<Vec<_>>());
}

/// The filter forgets at once here, while the way back depends on a signal far ahead.
pub fn late_evidence() -> (Numbers, impl Fn(usize) -> usize) {
    let numbers = Numbers {
        start: arr1(&[1.0, 0.0, 0.0]),
        transitions: arr2(&[[0.6, 0.3, 0.1], [0.001, 0.999, 0.0], [0.001, 0.0, 0.999]]),
        emissions: arr2(&[[1.0, 0.0, 0.0, 0.0], [0.0, 0.9, 0.1, 0.0], [0.0, 0.9, 0.0, 0.1]]),
        end: None,
    };
    // Runs of 1 that only their last signal tells apart, each starting just before a multiple of 64.
    let signal = |step: usize| match step % 1024 {
        0..=60 | 1001.. => 0,
        1000 => 2 + step / 1024 % 2,
        _ => 1,
    };
    (numbers, signal)
}

#[test]
fn a_piece_whose_way_back_was_guessed_wrong_is_done_again() {
    let (numbers, signal) = late_evidence();
    let subject = subject(numbers);
    for steps in [3000, 9000, 40_000] {
        subject.check(&(0..steps).map(|step| Some(signal(step))).collect::<Vec<_>>());
    }
}

#[test]
fn a_left_to_right_model_goes_back_to_a_state_that_was_far_behind() {
    let numbers = Numbers {
        start: arr1(&[1.0, 0.0, 0.0]),
        transitions: arr2(&[[0.9, 0.1, 0.0], [0.0, 0.9, 0.1], [0.0, 0.0, 1.0]]),
        emissions: arr2(&[[0.98, 0.01, 0.01], [0.01, 0.98, 0.01], [0.01, 0.01, 0.98]]),
        end: None,
    };
    let signals = [vec![Some(2); 2000], vec![Some(0); 5000], vec![Some(1); 100]].concat();
    assert_eq!(subject(numbers).check(&signals).unwrap()[1000], 0);
}

#[test]
fn a_thousand_left_to_right_states() {
    let rng = &mut seeded(9);
    let numbers = Numbers { end: None, ..random::model(Kind::LeftToRight, 1000, 4, rng) };
    subject(numbers.clone()).check(&random::noise(&numbers, 600, rng));
}

#[test]
fn a_trellis_too_large_to_keep_gives_the_same_results() {
    let rng = &mut seeded(10);
    let numbers = Numbers { end: None, ..random::model(Kind::LeftToRight, 40, 4, rng) };
    let (model, signals) = (numbers.hmm().with_gaps(), random::noise(&numbers, 250_000, rng));
    let mut floats = vec![0.0; 45 * signals.len()];
    let mut states = vec![0; signals.len()];
    let score = model.viterbi_into(&signals, &mut states, &mut Workspace::fixed(&mut floats)).unwrap();
    let best = model.best_paths(&signals, 3).unwrap();
    assert!(
        model.viterbi(&signals).unwrap().states == states
            && best[0].states == states
            && best[1].states != best[2].states
    );
    assert_close("score", best[0].log_probability, score, 1e-12);
}

#[test]
fn nearly_certain_steps_still_rank_paths() {
    let numbers = Numbers {
        start: arr1(&[0.5, 0.5]),
        transitions: arr2(&[[1.0 - 3e-15, 3e-15], [1e-15, 1.0 - 1e-15]]),
        emissions: arr2(&[[1.0], [1.0]]),
        end: None,
    };
    assert_eq!(numbers.hmm().viterbi(&vec![0; 1_000_000]).unwrap().states[0], 1);
}

/// A dense step would be 4 × 10^10 products, on a matrix of 320 GB.
#[test]
fn a_left_to_right_step_costs_its_moves_alone() {
    let states = 200_000;
    let row = |entries: &[(u32, f64)]| Row { fill: 0.0, entries: entries.to_vec() };
    let moves = (1..states).map(|next| row(&[(next - 1, 0.75), (next, 0.25)])).chain([row(&[(states - 1, 1.0)])]);
    let model: Hmm = Hmm::from_definition(&Definition {
        signals: 2,
        start: row(&[(0, 1.0)]),
        transitions: moves.collect(),
        emissions: vec![Row { fill: 0.5, entries: Vec::new() }; states as usize],
        ..Default::default()
    })
    .unwrap();
    assert_close("log-likelihood", model.log_likelihood(&[0; 20]).unwrap(), 20.0 * 0.5f64.ln(), DOUBLE);
    assert_eq!(model.viterbi(&[0; 20]).unwrap().states, [0; 20]);
}

/// State 1 is far behind the others, and is reached best through an emission that is too small for a float.
#[test]
fn a_state_far_behind_is_fed_by_an_emission_below_every_float() {
    let moves = arr2(&[[0.0, 1.0, 0.0], [0.0, 1.0, 0.0], [0.5, 0.0, 0.5]]);
    let model = Hmm::new(&arr1(&[0.5, 1e-200, 0.5]), &moves, &arr2(&[[1.0]; 3])).unwrap();
    let logs = [vec![-720.0, -350.0, 0.0], vec![f64::NEG_INFINITY, 0.0, f64::NEG_INFINITY]];
    let model = model.with_log_likelihoods();
    assert_close("log-likelihood", model.log_likelihood(&logs).unwrap(), 0.5f64.ln() - 720.0, DOUBLE);
    assert_close("posterior", model.posteriors(&logs).unwrap()[[0, 0]], 1.0, DOUBLE);
}

#[test]
fn a_filter_in_f32_keeps_what_an_emission_below_its_floats_passes_on() {
    kronmark::hmm! {
        #[float(f32)]
        Fed {
            states 0..3;
            signals 0..1;
            start [0, 1e-20, _];
            transitions { 0 => [0, 1, 0], 1 => [0, 1, 0], 2 => [0.5, 0, 0.5] }
            emissions { _ => [1] }
        }
    }
    let mut filter = Fed.with_log_likelihoods::<[f64; 3]>().filter();
    for logs in [[0.0; 3], [-87.1, -41.5, 0.0], [f64::NEG_INFINITY, 0.0, f64::NEG_INFINITY]] {
        filter.push(logs).unwrap();
    }
    let expected = (0.5 * (-87.1f64).exp() + 1e-20 * (-41.5f64).exp()).ln();
    assert_close("log-likelihood", filter.log_likelihood(), expected, 1e-6);
}
