//! Values worked out by hand, where HMM libraries commonly go wrong.

use crate::battery::{assert_all_close, assert_close};
use kronmark::ErrorKind;
use kronmark::prelude::*;

kronmark::hmm! {
    Small {
        states 0..2;
        signals { A, B }
        start [0.6, 0.4];
        transitions { 0 => [0.7, 0.3], 1 => [0.4, 0.6] }
        emissions { 0 => [0.9, 0.1], 1 => [0.2, 0.8] }
    }
}
use SmallSignal::{A, B};

#[test]
fn a_gap_is_a_step() {
    assert_close("a ? b", Small.with_gaps().log_likelihood(&[Some(A), None, Some(B)]).unwrap().exp(), 0.2363, 1e-12);
    assert_close("as text", Small.with_gaps().log_likelihood_iter("A?B".chars()).unwrap().exp(), 0.2363, 1e-12);
    assert_close("a b", Small.log_likelihood_iter(["A", "B"]).unwrap().exp(), 0.209, 1e-12);
}

#[test]
fn sequences_of_a_batch_are_not_joined() {
    let total: f64 = Small.log_likelihood_batch(&[&[A, B][..], &[B]]).unwrap().iter().sum();
    assert_close("a b, b", total.exp(), 0.07942, 1e-12);
}

#[test]
fn filtering_is_not_smoothing() {
    let mut filter = Small.filter();
    let firsts = [A, B, B].map(|signal| filter.push(signal).map(|()| filter.probabilities()[0]).unwrap());
    assert_all_close("filter", &firsts, &[0.870968, 0.196172, 0.095833], 1e-6);
    assert_close("filtered", Small.filtered(&[A, B, B]).unwrap()[[0, 0]], 0.870968, 1e-6);
    assert_close("smoothed", Small.posteriors(&[A, B, B]).unwrap()[[0, 0]], 0.790547, 1e-6);
}

#[test]
fn the_next_signal_is_forecast() {
    let mut filter = Small.filter();
    filter.push(A).unwrap();
    assert_close("next is a", filter.forecast_signals(1)[0], 0.662903, 1e-6);
}

#[test]
fn an_impossible_sequence_names_its_step() {
    use kronmark::ndarray::{Array2, arr1};
    let model = kronmark::Hmm::new(&arr1(&[1.0, 0.0]), &Array2::eye(2), &Array2::eye(2)).unwrap();
    assert_eq!(model.log_likelihood(&[0, 0, 1]), Ok(f64::NEG_INFINITY));
    assert_eq!((model.log_likelihood(&[0, 0]), model.viterbi(&[0, 0]).unwrap().log_probability), (Ok(0.0), 0.0));
    for error in [
        model.viterbi(&[0, 0, 1]).unwrap_err(),
        model.posteriors(&[0, 0, 1]).unwrap_err(),
        model.log_backward(&[0, 0, 1]).unwrap_err(),
    ] {
        assert_eq!((error.kind, error.step), (ErrorKind::Impossible, Some(2)));
    }
}

#[test]
fn two_thousand_coin_tosses() {
    kronmark::hmm! {
        Coins {
            states 0..2;
            signals 0..2;
            start 0;
            transitions { 0 => [0.9, 0.1], 1 => [0.1, 0.9] }
            emissions { _ => uniform }
        }
    }
    let signals: Vec<u8> = (0..2000).map(|step| (step % 3 == 0).into()).collect();
    assert_close("log-likelihood", Coins.log_likelihood(&signals).unwrap(), -1386.294361, 1e-9);
    let path = Coins.viterbi(&signals).unwrap();
    assert_close("best path", path.log_probability, -1596.910032, 1e-9);
    assert_eq!(path.states, [0; 2000]);
}

#[test]
fn the_macro_gives_the_worked_answers() {
    use kronmark_demo::*;
    let soda = Soda.viterbi_iter("Fanta Tea Cola".split(' ')).unwrap();
    assert_eq!(soda.states, [SodaState::PrefersCola, SodaState::PrefersTea, SodaState::PrefersCola]);
    assert_close("soda", soda.log_probability, -3.9685933569165406, 1e-12);
    assert_close("soda", Soda.log_likelihood_iter("Fanta Tea Cola".split(' ')).unwrap(), -3.4577677331505496, 1e-12);

    let greek = GreekSpeller.viterbi_iter("ΓΘΘΓΩΔΘΔ".chars()).unwrap();
    assert_eq!(greek.states, [1, 4, 3, 1, 2, 5, 4, 3]);
    assert_close("greek", greek.log_probability, -8.144165328293935, 1e-12);
    assert_close("greek", GreekSpeller.log_likelihood_iter("ΩΓΔΔΓ".chars()).unwrap(), -8.95551212439548, 1e-12);
    assert_eq!(GreekSpeller.log_likelihood_iter("ΩΩΩ".chars()), Ok(f64::NEG_INFINITY));

    assert_close("board", Board.log_likelihood(&[3, 8, 5, 1, 3]).unwrap(), -10.944191232637202, 1e-12);
    assert_close("board", Board.viterbi(&[3, 8, 5, 1, 3]).unwrap().log_probability, -16.98804920762411, 1e-12);
    assert_close("board", Board.posteriors(&[3, 8, 5, 1, 3]).unwrap()[[0, 3]], 0.033967096948732275, 1e-12);

    let genome: Vec<GcContentSignal> = lambda_phage().map(|base| base.try_into().unwrap()).collect();
    assert_close("lambda", GcContent.log_likelihood(&genome).unwrap(), -66685.13018617107, 1e-12);
    assert_close("lambda", GcContent.viterbi(&genome).unwrap().log_probability, -66708.6557650825, 1e-11);
    assert_close("lambda", GcContent.posteriors(&genome).unwrap()[[24251, 1]], 0.0008519997118332334, 1e-12);

    let alarm = [vec![UnderflowSignal::Quiet; 400], vec![UnderflowSignal::Alarm]].concat();
    assert_close("underflow", Underflow.log_likelihood(&alarm).unwrap(), -2763.7962592737485, 1e-12);
    assert_close("underflow", Underflow.viterbi(&alarm).unwrap().log_probability, -2763.7962592737485, 1e-12);
    assert_all_close("underflow", &Underflow.posteriors(&alarm).unwrap(), &[0.0, 1.0].repeat(401), 1e-12);
}
