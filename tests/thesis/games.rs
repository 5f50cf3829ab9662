//! Sections 3.4 and 3.5.

use crate::{assert_entries, generator};
use kronmark::prelude::*;
use kronmark_demo::{HeadsOrTails, TwoOrOne, TwoOrOneMeasure};

#[test]
fn heads_or_tails_has_its_generator_at_unit_rates() {
    #[rustfmt::skip]
    let expected = [
        [-100,    0,   18,   72,    0,    0,    2,    8],
        [   0, -100,   18,   72,    0,    0,    2,    8],
        [ 100,    0, -100,    0,    0,    0,    0,    0],
        [   0,  100,    0, -100,    0,    0,    0,    0],
        [   0,    0,   18,   72, -100,    0,    2,    8],
        [   0,    0,   18,   72,    0, -100,    2,    8],
        [   0,    0,    0,    0,    0,  100, -100,    0],
        [   0,    0,    0,    0,  100,    0,    0, -100],
    ];
    assert_entries(&generator(&HeadsOrTails::default()), &expected);
}

#[test]
fn heads_or_tails_has_its_generator_at_other_rates() {
    #[rustfmt::skip]
    let expected = [
        [-200,    0,   36,   144,    0,    0,     4,   16],
        [   0, -200,   36,   144,    0,    0,     4,   16],
        [ 500,    0, -500,     0,    0,    0,     0,    0],
        [   0, 1000,    0, -1000,    0,    0,     0,    0],
        [   0,    0,   36,   144, -200,    0,     4,   16],
        [   0,    0,   36,   144,    0, -200,     4,   16],
        [   0,    0,    0,     0,    0, 1000, -1000,    0],
        [   0,    0,    0,     0,  500,    0,     0, -500],
    ];
    assert_entries(&generator(&HeadsOrTails { toss_rate: 2.0, win_rate: 5.0, loss_rate: 10.0 }), &expected);
}

/// Each player's share of the wins, when the first two show one finger with these probabilities.
fn shares(first: f64, second: f64) -> [f64; 4] {
    let solution = TwoOrOne { first, second }.steady_state().unwrap();
    let wins = [0, 1, 2, 3].map(|player| solution.measure(TwoOrOneMeasure::Wins(player)));
    wins.map(|own| own / wins.iter().sum::<f64>())
}

#[test]
fn one_biased_player_changes_nothing() {
    for bias in [0.05, 0.3, 0.9] {
        assert!(shares(bias, 0.5).iter().all(|share| (share - 0.25).abs() < 1e-10));
    }
}

#[test]
fn two_players_with_opposite_biases_lose_more() {
    for (first, second) in [(0.9, 0.1), (0.6, 0.3)] {
        let [a, b, c, d] = shares(first, second);
        assert!(a.max(b) + 1e-3 < c.min(d), "{a} {b} {c} {d}");
    }
}

#[test]
fn two_players_with_the_same_bias_win_more() {
    for (first, second) in [(0.9, 0.9), (0.7, 0.6), (0.2, 0.2)] {
        let [a, b, c, d] = shares(first, second);
        assert!(a.min(b) > c.max(d) + 1e-3, "{a} {b} {c} {d}");
    }
}
