//! Sparse chains of up to 10⁵ states, against closed forms.

use crate::{assert_near, assert_relative};
use kronmark::chain::{Chain, ErrorKind, MarkovChain, Time};
use kronmark_runtime::chain::numeric::elimination_cost;

const STATES: usize = 100_000;

fn line(states: usize, up: impl Fn(usize) -> f64, down: impl Fn(usize) -> f64) -> Chain {
    let row = |n: usize| [(n + 1 < states).then(|| (n + 1, up(n))), (n > 0).then(|| (n - 1, down(n)))];
    Chain::from_rows(Time::Continuous, (0..states).map(|n| row(n).into_iter().flatten())).unwrap()
}

fn geometric(states: usize, ratio: f64) -> Vec<f64> {
    (0..states as i32).map(|n| ratio.powi(n) * (1.0 - ratio) / (1.0 - ratio.powi(states as i32))).collect()
}

/// Two independent queues, each served at rate 1.
fn grid(side: usize, arrival: f64) -> Chain {
    let queue = line(side, |_| arrival, |_| 1.0);
    let row = |state: usize| {
        let (first, second) = (state / side, state % side);
        let along = queue.moves().row(second).map(move |(to, rate)| (first * side + to, rate));
        queue.moves().row(first).map(move |(to, rate)| (to * side + second, rate)).chain(along)
    };
    Chain::from_rows(Time::Continuous, (0..side * side).map(row)).unwrap()
}

#[test]
fn a_long_queue_is_right_whichever_way_it_leans() {
    let mut expected = geometric(STATES, 0.5);
    let draining = line(STATES, |_| 1.0, |_| 2.0);
    assert_relative(&draining.stationary().unwrap().into_vec()[..900], &expected[..900], 1e-12);
    assert_near(&draining.distribution_at(1e12).unwrap(), &expected, 1e-10);
    assert_eq!(draining.mean_passage_times(STATES - 1).unwrap_err().kind, ErrorKind::OutOfRange);
    expected.reverse();
    assert_near(&line(STATES, |_| 2.0, |_| 1.0).stationary().unwrap(), &expected, 1e-12);
}

#[test]
fn two_wells_are_weighed_across_a_barrier_beyond_f64() {
    let pull = |is_towards_well| if is_towards_well { 4.0 } else { 1.0 };
    let shares = line(4001, |n| pull(n >= 2000), |n| pull(n <= 2000)).stationary().unwrap();
    assert_relative(&[shares[0], shares[4000]], &[0.375, 0.375], 1e-12);
}

#[test]
fn a_long_fair_game_has_its_closed_forms() {
    let last = STATES - 1;
    let game = line(STATES, |n| f64::from(n > 0), |n| f64::from(n < last)).jump_chain().unwrap();
    let each = |value: fn(f64, f64) -> f64| Vec::from_iter((0..STATES).map(|n| value(n as f64, last as f64)));
    assert_relative(&game.reach_probabilities(|n| n == last).unwrap(), &each(|n, last| n / last), 1e-10);
    assert_relative(&game.mean_absorption_times().unwrap(), &each(|n, last| n * (last - n)), 1e-10);
    assert_relative(&[game.starting_in(33_333).unwrap().long_run().unwrap()[last]], &[1.0 / 3.0], 1e-10);
}

#[test]
fn a_grid_has_its_product_form() {
    for (side, arrival) in [(316, 0.9), (150, 1e-4)] {
        let queue = geometric(side, arrival);
        let expected: Vec<f64> = queue.iter().flat_map(|a| queue.iter().map(move |b| a * b)).collect();
        assert_near(&grid(side, arrival).stationary().unwrap(), &expected, 1e-12);
    }
}

#[test]
fn a_state_that_all_others_enter_is_no_obstacle() {
    let aging = Chain::from_rows(Time::Discrete, (0..STATES).map(|n| [(0, 0.001), ((n + 1) % STATES, 0.999)])).unwrap();
    assert_relative(&aging.stationary().unwrap(), &geometric(STATES, 0.999), 1e-9);
}

#[test]
fn a_long_cycle_needs_no_deep_stack() {
    let cycle = Chain::from_rows(Time::Discrete, (0..STATES).map(|n| [((n + 1) % STATES, 1.0)])).unwrap();
    assert_eq!(cycle.period(), Ok(STATES));
    assert_eq!(cycle.distribution_at(100.0).unwrap()[100], 1.0);
    assert_relative(&[cycle.mean_recurrence_time(5).unwrap()], &[STATES as f64], 1e-12);
}

#[test]
fn a_chain_that_elimination_would_fill_in_is_iterated() {
    // Every permutation keeps the uniform distribution, so the time in a state goes with its mean stay.
    let stay = |n: usize| (1 + n % 7) as f64;
    let row = |n: usize| [n + 1, 7919 * n + 3, 104_729 * n + 11].map(|to| (to % STATES, 1.0 / stay(n)));
    let chain = Chain::from_rows(Time::Continuous, (0..STATES).map(row)).unwrap();
    assert_eq!(elimination_cost(chain.moves(), 5e10), None);
    let total: f64 = (0..STATES).map(stay).sum();
    assert_near(&chain.stationary().unwrap(), &Vec::from_iter((0..STATES).map(|n| stay(n) / total)), 1e-9);
    assert_relative(&[chain.mean_recurrence_time(0).unwrap()], &[total / 3.0], 1e-8);
}

#[test]
fn a_stiff_chain_is_iterated_to_full_accuracy() {
    // Sixteen independent switches, of which the first is a billion times slower than the others.
    let rate = |state: usize, bit: usize| [1.0, 3.0][state >> bit & 1] * if bit == 0 { 1e-9 } else { 1.1 };
    let row = |state: usize| (0..16).map(move |bit| (state ^ (1 << bit), rate(state, bit)));
    let chain = Chain::from_rows(Time::Continuous, (0..1 << 16).map(row)).unwrap();
    assert_eq!(elimination_cost(chain.moves(), 3e12), None);
    let share = |state: u32| 0.75_f64.powi(16) / 3_f64.powi(state.count_ones() as i32);
    assert_near(&chain.stationary().unwrap(), &Vec::from_iter((0..1 << 16).map(share)), 1e-10);
    assert_relative(&[chain.mean_rewards_until(|state| state % 2 == 1, |_| 1.0).unwrap()[0]], &[1e9], 1e-9);
}
