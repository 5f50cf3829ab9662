//! Empty and invalid input.

use crate::battery::assert_close;
use kronmark::prelude::*;
use kronmark::{Error, ErrorKind, Workspace, seeded, workspace_len};
use kronmark_demo::{Board, BoardState, GreekSpeller, Soda, SodaSignal, SodaState};

#[track_caller]
fn assert_error<T>(result: Result<T, Error>, kind: ErrorKind, step: Option<usize>) {
    assert_eq!(result.err().map(|error| (error.kind, error.step)), Some((kind, step)));
}

#[test]
fn an_empty_sequence_is_certain() {
    assert_eq!(
        (Soda.log_likelihood(&[]), Soda.log_likelihood_iter("".chars()), Soda.path_log_probability(&[], &[])),
        (Ok(0.0), Ok(0.0), Ok(0.0))
    );
    assert_eq!(Soda.viterbi(&[]).map(|path| (path.states, path.log_probability)), Ok((vec![], 0.0)));
    assert_eq!(Soda.best_paths(&[], 3).unwrap().len(), 1);
    for table in [Soda.posteriors(&[]), Soda.filtered(&[]), Soda.log_forward(&[]), Soda.log_backward(&[])] {
        assert_eq!(table.unwrap().dim(), (0, 2));
    }
    assert_eq!(Soda.pair_posteriors(&[]).unwrap().dim(), (0, 2, 2));
    assert_eq!(Soda.sample(0, &mut seeded(0)).unwrap().signals, []);
    assert_eq!(Soda.sample_paths(&[], 2, &mut seeded(0)).unwrap(), [[], []]);
    assert_eq!(Soda.best_paths(&[SodaSignal::Tea], 0).unwrap(), []);
}

#[test]
fn a_value_out_of_range_is_named_wherever_it_stands() {
    for (len, step) in [(1, 0), (5, 4), (300, 128), (20_000, 0), (20_000, 12_345), (20_000, 19_999)] {
        let mut signals = vec![0; len];
        signals[step] = 20;
        // The zeros before it are impossible too, which must not hide it.
        let invalid = |result| assert_error(result, ErrorKind::InvalidSignal, Some(step));
        invalid(Board.log_likelihood(&signals).map(drop));
        invalid(Board.log_likelihood_iter(&signals).map(drop));
        invalid(Board.viterbi(&signals).map(drop));
        invalid(Board.posteriors(&signals).map(drop));
        invalid(Board.log_backward(&signals).map(drop));
        invalid(Board.best_paths(&signals, 2).map(drop));
        let mut signals = vec![1; len];
        signals[step] = 1 << 32;
        invalid(Soda.to_hmm().with_labels::<u8, u64>().unwrap().viterbi(&signals).map(drop));
    }
    assert_error(Soda.viterbi_iter(["Cola", "Coffee"]), ErrorKind::InvalidSignal, Some(1));
    assert_error(Board.filter().push(20), ErrorKind::InvalidSignal, Some(0));
}

#[test]
fn a_path_is_checked() {
    let signals = "ΓΘ".chars().map(|letter| letter.try_into().unwrap()).collect::<Vec<_>>();
    assert_close(
        "possible",
        GreekSpeller.path_log_probability(&signals, &[1, 4]).unwrap(),
        (0.2f64 * 0.7 * 0.7).ln(),
        1e-14,
    );
    assert_eq!(GreekSpeller.path_log_probability(&signals, &[1, 3]), Ok(f64::NEG_INFINITY));
    assert_error(GreekSpeller.path_log_probability(&signals, &[1, 0]), ErrorKind::InvalidState, Some(1));
    assert_error(
        GreekSpeller.path_log_probability(&signals, &[1]),
        ErrorKind::WrongLength { expected: 2, found: 1 },
        None,
    );
    assert_error(Board.path_log_probability(&[0], &[BoardState::Square(0, 21)]), ErrorKind::InvalidState, Some(0));
}

#[test]
fn supplied_likelihoods_are_checked() {
    let (plain, logs) = (Soda.with_likelihoods(), Soda.with_log_likelihoods());
    assert_close("as a signal", plain.log_likelihood(&[[0.3, 0.2], [0.1, 0.7]]).unwrap(), (0.3f64 * 0.28).ln(), 1e-14);
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        assert_error(plain.viterbi(&[[0.5, 0.5], [bad, 0.5]]), ErrorKind::InvalidLikelihood, Some(1));
    }
    assert_error(plain.posteriors(&[[0.5, 0.5], [0.0, 0.0]]), ErrorKind::Impossible, Some(1));
    assert_error(
        logs.posteriors(&[vec![0.0, 0.0], vec![0.0f32]]),
        ErrorKind::WrongLength { expected: 2, found: 1 },
        Some(1),
    );
}

#[test]
fn huge_supplied_logarithms_give_no_nan() {
    for huge in [-1e9, -1e30, -1e300, f64::MIN] {
        let (model, rows) = (Soda.with_log_likelihoods(), [[huge, 0.0], [-1.0, -2.0], [0.0, huge], [-2.0, -1.0]]);
        assert_close("log-likelihood", model.log_likelihood(&rows).unwrap(), huge, 1e-8);
        let expected = model.posteriors(&[[0.0, 0.0], rows[1], [0.0, f64::NEG_INFINITY], rows[3]]).unwrap();
        crate::battery::assert_all_close("posteriors", &model.posteriors(&rows).unwrap(), &expected, 1e-9);
        assert_eq!(model.viterbi(&rows).unwrap().states[2], SodaState::PrefersCola);
    }
}

#[test]
fn buffers_of_the_wrong_size_are_refused() {
    let (signals, mut states, mut floats) =
        ([SodaSignal::Tea; 100], [SodaState::PrefersTea; 100], [0.0; workspace_len(2, 100)]);
    let wrong_length = ErrorKind::WrongLength { expected: 100, found: 99 };
    assert_error(Soda.viterbi_into(&signals, &mut states[1..], &mut Workspace::fixed(&mut floats)), wrong_length, None);
    let error = Soda.viterbi_into(&signals, &mut states, &mut Workspace::fixed(&mut floats[..50])).unwrap_err();
    let ErrorKind::WorkspaceTooSmall { needed, found: 50 } = error.kind else { panic!("{error}") };
    assert!(Soda.viterbi_into(&signals, &mut states, &mut Workspace::fixed(&mut floats[1..=needed])).is_ok());
    assert_error(Soda.smoother(usize::MAX), ErrorKind::OutOfMemory, None);
    assert_error(Soda.sample(usize::MAX, &mut seeded(0)), ErrorKind::OutOfMemory, None);
}
