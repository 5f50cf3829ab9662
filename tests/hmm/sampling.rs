//! Frequencies of what is drawn, against exact probabilities.

use crate::random::{self, KINDS, Kind};
use crate::reference::Numbers;
use kronmark::prelude::*;
use kronmark::{Definition, Hmm, Row, seeded};
use kronmark_demo::{Soda, Underflow, UnderflowSignal, UnderflowState};
use std::collections::BTreeMap;

const DRAWS: usize = 20_000;

/// Each outcome's count is within five standard deviations, and no other outcome was drawn.
fn assert_frequencies<T: Ord + std::fmt::Debug>(
    drawn: impl IntoIterator<Item = T>,
    expected: impl IntoIterator<Item = (T, f64)>,
) {
    let mut counts = BTreeMap::new();
    drawn.into_iter().for_each(|outcome| *counts.entry(outcome).or_insert(0.0) += 1.0);
    let draws: f64 = counts.values().sum();
    for (outcome, probability) in expected.into_iter().filter(|outcome| outcome.1 > 0.0) {
        let (count, mean) = (counts.remove(&outcome).unwrap_or(0.0), draws * probability);
        assert!((count - mean).abs() <= 5.0 * mean.sqrt() + 2.0, "{outcome:?} came {count} times, not about {mean}");
    }
    assert!(counts.is_empty(), "impossible outcomes: {counts:?}");
}

#[test]
fn paths_come_as_often_as_their_posteriors() {
    let rng = &mut seeded(6);
    for (kind, states, steps) in KINDS.into_iter().flat_map(|kind| [(kind, 3, 4), (kind, 15, 2)]) {
        let numbers = Numbers { end: Some((1..states).collect()), ..random::model(kind, states, 3, rng) };
        let signals = random::sequence(&numbers, steps, rng);
        let (problem, drawn) =
            (numbers.problem(&signals), numbers.hmm().with_gaps().sample_paths(&signals, DRAWS, rng));
        let total = problem.enumerate().0;
        assert_eq!(drawn.is_ok(), total.is_finite());
        assert_frequencies(
            drawn.unwrap_or_default(),
            problem.paths().into_iter().map(|(path, log)| (path, (log - total).exp())),
        );
    }
}

#[test]
fn sequences_come_as_often_as_their_probabilities() {
    let rng = &mut seeded(7);
    for end in [None, Some(vec![2])] {
        let numbers = Numbers { end, ..random::model(Kind::Triangular, 3, 2, rng) };
        let (model, total) = (numbers.hmm(), numbers.problem(&[None; 3]).enumerate().0);
        let drawn = (0..DRAWS).map(|_| model.sample(3, rng).unwrap()).map(|sample| (sample.states, sample.signals));
        let expected = (0..8).map(|bits| vec![bits & 1, bits >> 1 & 1, bits >> 2]).flat_map(|signals: Vec<usize>| {
            let paths = numbers.problem(&signals.iter().copied().map(Some).collect::<Vec<_>>()).paths();
            paths.into_iter().map(move |(path, log)| ((path, signals.clone()), (log - total).exp()))
        });
        assert_frequencies(drawn, expected);
    }
}

#[test]
fn the_fill_of_a_long_row_skips_its_exceptions() {
    let (signals, certain) = (1 << 19, Row { fill: 1.0, entries: vec![] });
    let never = (0..signals as u32).filter(|signal| signal % 32_768 > 2).take(40_000).map(|signal| (signal, 0.0));
    let row = Row { fill: 1.0 / (signals - 40_000) as f64, entries: never.collect() };
    let definition = Definition {
        signals,
        start: certain.clone(),
        transitions: vec![certain],
        emissions: vec![row.clone()],
        ..Definition::default()
    };
    let drawn = Hmm::<u8, usize>::from_definition(&definition).unwrap().sample(DRAWS, &mut seeded(8)).unwrap().signals;
    assert!(drawn.iter().all(|&signal| row.get(signal) > 0.0));
    let eighths = (0..8).map(|eighth| (eighth, (eighth << 16..(eighth + 1) << 16).map(|signal| row.get(signal)).sum()));
    assert_frequencies(drawn.iter().map(|signal| signal >> 16), eighths);
}

#[test]
fn a_seed_repeats_and_a_lost_state_is_still_drawn() {
    assert_eq!(Soda.sample(50, &mut seeded(1)), Soda.sample(50, &mut seeded(1)));
    assert_ne!(Soda.sample(50, &mut seeded(1)), Soda.sample(50, &mut seeded(2)));
    let mut signals = vec![UnderflowSignal::Quiet; 3000];
    signals.push(UnderflowSignal::Alarm);
    assert_eq!(Underflow.sample_paths(&signals, 2, &mut seeded(1)).unwrap(), vec![vec![UnderflowState::Rare; 3001]; 2]);
}
