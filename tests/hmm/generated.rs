//! Generated models go through the same battery, and agree with their run-time twins path for path.

use crate::battery::{DOUBLE, SINGLE, Subject};
use crate::random;
use crate::reference::Numbers;
use kronmark::prelude::*;
use kronmark::{Label, seeded};

fn check<M: Model<State: PartialEq, Signal: Label>>(subject: Subject<M>, long: usize) {
    let (numbers, rng) = (&subject.numbers, &mut seeded(4));
    let twin = Subject::new(numbers.hmm(), numbers.clone(), DOUBLE);
    if numbers.start.len() <= 32 {
        for steps in [1, 2, 3].repeat(3) {
            subject.check_by_enumeration(&random::sequence(numbers, steps, rng));
        }
    }
    for signals in
        [random::sequence(numbers, 70, rng), random::noise(numbers, 70, rng), random::sequence(numbers, long, rng)]
    {
        let path = twin.model.with_gaps().viterbi(&signals).ok().map(|path| path.states);
        assert_eq!(subject.check(&signals), path);
    }
    subject.check_batch(&(0..40).map(|index| random::sequence(numbers, 90 + 3 * index, rng)).collect::<Vec<_>>());
    crate::streams::check(&subject, &random::sequence(numbers, 60, rng));
}

macro_rules! subject {
    ($model:expr, $tolerance:expr) => {{
        let (hmm, definition) = ($model.to_hmm(), $model.to_hmm().definition());
        let end = definition.end.map(|end| end.iter().map(|&state| state as usize).collect());
        let numbers = Numbers::of(&$model, hmm.start().as_slice().unwrap(), end);
        Subject {
            firsts: (definition.first_state, definition.first_signal),
            ..Subject::new($model, numbers, $tolerance)
        }
    }};
}

/// A test for each size of a family. Its weights are irregular, and are 0 where `$is_edge` fails.
macro_rules! families {
    ($($test:ident: $float:ident, $states:literal, $signals:literal, |$from:ident, $to:ident| { $($is_edge:tt)* };)*) => {$(
        #[test]
        fn $test() {
            kronmark::hmm! {
                #[float($float)]
                Family {
                    states 0..$states;
                    signals 0..$signals;
                    start normalize { for i in 0..$states { i: 1 + i % 3 } };
                    transitions {
                        for $from in 0..$states {
                            $from => normalize { for $to in 0..$states { if $($is_edge)* { $to: 1 + (7 * $from + 3 * $to * $to) % 5 } } },
                        }
                    }
                    emissions { for i in 0..$states { i => normalize { for k in 0..$signals { k: 1 + (i * k + 5 * i + k * k) % 7 } } } }
                }
            }
            check(subject!(Family, if size_of::<$float>() == 8 { DOUBLE } else { SINGLE }), 5000);
        }
    )*};
}

families! {
    one_state: f64, 1, 3, |i, j| { i == j };
    three_dense_states: f64, 3, 2, |i, j| { i + j >= 0 };
    five_dense_states_in_f32: f32, 5, 20, |i, j| { i + j >= 0 };
    eight_dense_states: f64, 8, 4, |i, j| { i + j >= 0 };
    twelve_dense_states_in_f32: f32, 12, 300, |i, j| { i + j >= 0 };
    twenty_three_dense_states: f64, 23, 4, |i, j| { i + j >= 0 };
    six_states_left_to_right_in_f32: f32, 6, 4, |i, j| { j == i || j == i + 1 };
    twenty_sparse_states: f64, 20, 4, |i, j| { j == (i + 1) % 20 || (i * j) % 11 == 3 };
    seventy_banded_states: f64, 70, 4, |i, j| { j >= i && j <= i + 2 };
}

#[test]
fn the_bundled_models() {
    use kronmark_demo::*;
    check(subject!(Soda, DOUBLE), 5000);
    check(subject!(GcContent, DOUBLE), 5000);
    check(subject!(GreekSpeller, DOUBLE), 5000);
    check(subject!(Underflow, DOUBLE), 5000);
    check(subject!(Board, DOUBLE), 200);
}

#[test]
fn end_states() {
    kronmark::hmm! {
        Word {
            states { Onset, Vowel, Coda }
            signals { 'a', 'b' }
            start Onset;
            transitions { Onset => [0.4, 0.6, 0], Vowel => [0, 0.5, 0.5], Coda => [0.3, 0, 0.7] }
            emissions { Vowel => [0.9, 0.1], _ => [0.2, 0.8] }
            end { Coda }
        }
    }
    check(subject!(Word, DOUBLE), 5000);
    assert_eq!(Word.viterbi_iter("ba".chars()).unwrap_err().kind, kronmark::ErrorKind::NoEnd);
    assert_eq!(Word.viterbi_iter("baa".chars()).unwrap().states[2], WordState::Coda);
}

#[test]
fn thousands_of_states_with_fifty_thousand_signals() {
    kronmark::hmm! {
        Huge {
            const N = 3000;
            states 0..N;
            signals 0..50_000;
            start uniform;
            transitions { for i in 0..N { i => { (i + 1) % N: 0.75, _: 0.25 / (N - 1) } } }
            emissions { for i in 0..N { i => { 16 * i: 0.5, _: 0.5 / 49_999 } } }
        }
    }
    assert_eq!((Huge::transition(7, 8), Huge.transition(7, 9), Huge::emission(7, 112)), (0.75, 0.25 / 2999.0, 0.5));
    let signals: Vec<u16> = (0..2000).map(|step| 16 * (step + 500)).collect();
    let path = Huge.viterbi(&signals).unwrap();
    assert!(path.states.iter().copied().eq(500..2500));
    let expected = -(3000f64.ln()) + 1999.0 * 0.75f64.ln() + 2000.0 * 0.5f64.ln();
    crate::battery::assert_close("best score", path.log_probability, expected, DOUBLE);
    let subject = Subject::new(
        Huge,
        Numbers {
            emissions: kronmark::ndarray::Array2::from_shape_fn((3000, 40), |(i, k)| Huge.emission(i, k)),
            start: Huge.to_hmm().start(),
            transitions: Huge.to_hmm().transitions(),
            end: None,
        },
        DOUBLE,
    );
    subject.check(&[Some(16), None, Some(3)]);
}
