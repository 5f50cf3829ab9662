//! The filter, the fixed-lag smoother and the fixed-lag decoder.

use crate::battery::{DOUBLE, Subject, assert_all_close, assert_close, at_every_level};
use crate::random::{self, Kind};
use crate::random_models::{cases, kinds, subjects};
use crate::reference::Numbers;
use kronmark::prelude::*;
use kronmark::{ErrorKind, Label, seeded, stream_len};
use kronmark_demo::{GreekSpeller, GreekSpellerSignal, Soda, Underflow, UnderflowSignal, UnderflowState};
use proptest::prelude::*;

const LAG: usize = 3;

#[test]
fn a_scorer_takes_slices_of_any_length() {
    let model = GreekSpeller.observing::<Option<GreekSpellerSignal>>();
    let signals: Vec<_> = GreekSpeller.sample(5000, &mut seeded(1)).unwrap().signals.into_iter().map(Some).collect();
    for length in [1, 2, 700, 5000] {
        let mut scorer = model.scorer();
        signals.chunks(length).for_each(|slice| [slice, &[]].iter().for_each(|slice| scorer.extend(slice)));
        assert!((scorer.finish().unwrap() / model.log_likelihood(&signals).unwrap() - 1.0).abs() < 1e-12);
    }
    let mut scorer = Soda.observing::<u8>().scorer();
    [&[0, 1, 2][..], &[9, 0], &[8]].iter().for_each(|slice| scorer.extend(slice));
    assert_eq!(scorer.finish().unwrap_err().step, Some(3));
}

/// Checks each stream, after each signal, against the whole-sequence answer for the signals so far.
pub fn check<M: Model<State: PartialEq, Signal: Label>>(subject: &Subject<M>, signals: &[Option<usize>]) {
    let (endless, typed) = (Numbers { end: None, ..subject.numbers.clone() }, subject.typed(signals));
    let prefixes: Vec<_> = (1..=signals.len()).map(|len| endless.problem(&signals[..len]).solve().unwrap()).collect();
    let twin = endless.hmm().with_gaps();
    let paths: Vec<_> = (1..=signals.len()).map(|len| twin.viterbi(&signals[..len]).unwrap().states).collect();
    let (problem, tolerance, model) = (subject.numbers.problem(signals), subject.tolerance, &subject.model);
    at_every_level(|| {
        let (mut filter, mut supplied) = (model.filter(), model.with_log_likelihoods().filter());
        let (mut smoother, mut decoder) = (model.smoother(LAG).unwrap(), model.decoder(LAG).unwrap());
        let mut supplied_smoother = model.with_log_likelihoods().smoother(LAG).unwrap();
        for (step, (&signal, answers)) in typed.iter().zip(&prefixes).enumerate() {
            let (smoothed, decided) = match signal {
                Some(signal) => (smoother.push(signal).unwrap(), decoder.push(signal).unwrap()),
                None => (smoother.push_missing(), decoder.push_missing()),
            };
            match signal {
                Some(signal) => filter.push(signal).unwrap(),
                None => filter.push_missing(),
            }
            supplied.push(problem.emissions.row(step)).unwrap();
            for (shares, log_likelihood) in [
                (filter.probabilities(), filter.log_likelihood()),
                (supplied.probabilities(), supplied.log_likelihood()),
            ] {
                let shares: Vec<f64> = shares.iter().map(|&share| share.into()).collect();
                assert_all_close("filter", &shares, answers.filtered.row(step), tolerance);
                assert_close("filter's log-likelihood", log_likelihood, answers.log_likelihood, tolerance);
            }
            let past = step.checked_sub(LAG);
            for smoothed in [smoothed, supplied_smoother.push(problem.emissions.row(step)).unwrap()] {
                assert_all_close(
                    "smoother",
                    smoothed.into_iter().flatten(),
                    past.into_iter().flat_map(|past| answers.posteriors.row(past)),
                    tolerance,
                );
            }
            assert_eq!(decided.map(|state| subject.indices(&[state])[0]), past.map(|past| paths[step][past]));
        }

        let (mut rows, mut states, pending) = (Vec::new(), Vec::new(), signals.len().saturating_sub(LAG));
        let results = [smoother.finish(|row| rows.extend_from_slice(row)), decoder.finish(|state| states.push(state))];
        match problem.solve() {
            Ok(answers) => {
                assert_all_close(
                    "last posteriors",
                    &rows,
                    answers.posteriors.rows().into_iter().skip(pending).flatten(),
                    tolerance,
                );
                assert!(states == model.with_gaps().viterbi(&typed).unwrap().states[pending..]);
            }
            Err(_) => assert_eq!(results.map(|result| result.unwrap_err().kind), [ErrorKind::NoEnd; 2]),
        }
    });
}

proptest! {
    #![proptest_config(cases(100))]

    #[test]
    fn streams_agree_with_whole_sequences(kind in kinds(), states in 1..=20usize, steps in 1..30usize, seed: u64) {
        let rng = &mut seeded(seed);
        for subject in subjects(kind, states, 3, rng) {
            check(&subject, &random::sequence(&subject.numbers, steps, rng));
        }
    }
}

#[test]
fn an_error_leaves_each_stream_as_it_was() {
    use GreekSpellerSignal::*;
    let mut memory = ([0.0; stream_len(5, 1)], [0.0; stream_len(5, 1)]);
    let (mut smoother, mut decoder) =
        (GreekSpeller.smoother_in(1, &mut memory.0).unwrap(), GreekSpeller.decoder_in(1, &mut memory.1).unwrap());
    let mut filter = const { GreekSpeller.filter() };
    for signal in [Ω, Ω] {
        assert!(filter.push(signal).is_ok() && smoother.push(signal).is_ok() && decoder.push(signal).is_ok());
    }
    let before = filter.probabilities().to_vec();
    for error in [filter.push(Ω).unwrap_err(), smoother.push(Ω).unwrap_err(), decoder.push(Ω).unwrap_err()] {
        assert_eq!((error.kind, error.step), (ErrorKind::Impossible, Some(2)));
    }
    assert_eq!((filter.probabilities(), filter.steps()), (&before[..], 2));

    filter.push(Δ).unwrap();
    assert_close("filter", filter.log_likelihood(), GreekSpeller.log_likelihood(&[Ω, Ω, Δ]).unwrap(), DOUBLE);
    assert_all_close(
        "smoother",
        smoother.push(Δ).unwrap().unwrap(),
        GreekSpeller.posteriors(&[Ω, Ω, Δ]).unwrap().row(1),
        DOUBLE,
    );
    assert_eq!(decoder.push(Δ), Ok(Some(GreekSpeller.viterbi(&[Ω, Ω, Δ]).unwrap().states[1])));
}

#[test]
fn a_filter_keeps_a_state_that_falls_far_behind() {
    let mut filter = Underflow.filter();
    (0..100_000).for_each(|_| filter.push(UnderflowSignal::Quiet).unwrap());
    assert_eq!((filter.probabilities(), filter.most_likely()), (&[1.0, 0.0][..], UnderflowState::Usual));
    filter.push(UnderflowSignal::Alarm).unwrap();
    assert_eq!((filter.probabilities(), filter.most_likely()), (&[0.0, 1.0][..], UnderflowState::Rare));
    assert_close("log-likelihood", filter.log_likelihood(), 0.5f64.ln() + 1e5 * 0.001f64.ln() + 0.999f64.ln(), 1e-12);
    filter.reset();
    assert_eq!((filter.probabilities(), filter.log_likelihood()), (&[0.5, 0.5][..], 0.0));
}

#[test]
fn forecasts_are_powers_of_the_transition_matrix() {
    let numbers = random::model(Kind::Sparse, 14, 4, &mut seeded(5));
    let mut filter = numbers.hmm().filter();
    assert_all_close("first step", &filter.forecast_states(1), &numbers.start, DOUBLE);
    assert_all_close("second step", &filter.forecast_states(2), &numbers.start.dot(&numbers.transitions), DOUBLE);
    filter.push(1).unwrap();
    let mut expected = kronmark::ndarray::arr1(filter.probabilities());
    for ahead in 0..6 {
        assert_all_close("states", &filter.forecast_states(ahead), &expected, DOUBLE);
        assert_all_close("signals", &filter.forecast_signals(ahead), &expected.dot(&numbers.emissions), DOUBLE);
        expected = expected.dot(&numbers.transitions);
    }
    assert_all_close("long run", &Soda.filter().forecast_states(usize::MAX), &[0.625, 0.375], DOUBLE);
}
