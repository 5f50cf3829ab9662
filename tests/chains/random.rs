//! Seeded random chains, against the equations that define each answer.

use crate::{assert_near, assert_relative};
use kronmark::chain::{Chain, MarkovChain, Time};
use kronmark::ndarray::Array2;
use kronmark::{SimdLevel, limit_simd, seeded};
use kronmark_runtime::chain::numeric::{Components, Horizon, Moves, Side, Way, solve_open, squared};
use rand::RngExt;

/// Rows with about `degree` rates each, spread over `decades` powers of ten.
fn rates(seed: u64, states: usize, degree: f64, decades: f64) -> Vec<Vec<(usize, f64)>> {
    let mut rng = seeded(seed);
    let mut entry = |from, to| {
        let is_present = from != to && rng.random::<f64>() * (states as f64) < degree;
        is_present.then(|| (to, 10f64.powf(-decades * rng.random::<f64>())))
    };
    (0..states).map(|from| (0..states).filter_map(|to| entry(from, to)).collect()).collect()
}

/// For each state, `plus` and the weighted values of its targets.
fn gathered(moves: &Moves, values: &[f64], plus: f64) -> Vec<f64> {
    (0..values.len()).map(|state| moves.row(state).fold(plus, |sum, (to, rate)| sum + rate * values[to])).collect()
}

fn leaving(moves: &Moves, values: &[f64], exit: f64) -> Vec<f64> {
    values.iter().enumerate().map(|(state, value)| value * (moves.exit(state) + exit)).collect()
}

#[test]
fn elimination_balances_every_equation_at_every_simd_level() {
    for level in [SimdLevel::Baseline, SimdLevel::Avx2, SimdLevel::Avx512] {
        limit_simd(level);
        for (seed, states) in (0..).zip([1, 2, 7, 24, 25, 33, 64, 65, 130, 301, 700]) {
            for degree in [1.5, 3.0, 12.0, 1000.0] {
                let moves = Moves::from_rows(rates(seed, states, degree, 12.0));
                let solve =
                    |side| solve_open(&moves, &vec![1e-15; states], (side, Way::Any), &vec![1.0; states]).unwrap();
                let (right, left) = (solve(Side::Right), solve(Side::Left));
                assert_relative(&right, &vec![1e15; states], 1e-12);
                assert_relative(&leaving(&moves, &left, 1e-15), &gathered(&moves.transposed(), &left, 1.0), 1e-12);
            }
        }
    }
}

#[test]
fn classes_are_the_sets_that_reach_one_another() {
    for seed in 0..100 {
        let moves = Moves::from_rows(rates(seed, 30, 1.5, 1.0));
        let (components, reach) = (Components::of(&moves), Vec::from_iter((0..30).map(|from| moves.reachable([from]))));
        for (a, from_a) in reach.iter().enumerate() {
            for (b, from_b) in reach.iter().enumerate() {
                assert_eq!(components.class_of[a] == components.class_of[b], from_a[b] && from_b[a]);
                assert!(!from_a[b] || components.class_of[b] <= components.class_of[a]);
            }
            assert_eq!(components.is_recurrent(a), (0..30).all(|b| !from_a[b] || reach[b][a]));
        }
    }
}

#[test]
fn the_long_run_is_where_a_very_long_time_leads() {
    for seed in 0..60 {
        let chain = Chain::from_rows(Time::Continuous, rates(seed, 40, 1.5 + (seed % 3) as f64, 9.0)).unwrap();
        let (long_run, far) = (chain.long_run().unwrap(), chain.distribution_at(1e200).unwrap());
        assert_near(&long_run, &far, 1e-11);
        for (class, probability) in chain.absorption_probabilities().unwrap() {
            let reach = chain.reach_probabilities(|state| class.states.contains(&state)).unwrap();
            assert_relative(&[reach[0]], &[probability], 1e-12);
        }
        for state in (0..40).filter(|&state| long_run[state] == 1.0 || chain.stationary().is_ok()) {
            let cycle = chain.mean_sojourn_time(state).unwrap() / chain.mean_recurrence_time(state).unwrap();
            assert!(long_run[state] == 1.0 || (cycle - long_run[state]).abs() <= 1e-11 * long_run[state]);
        }
    }
}

#[test]
fn sparse_steps_and_dense_squarings_agree() {
    for (seed, time) in (0..).zip([1e-3, 0.7, 30.0, 400.0]) {
        let chain = Chain::from_rows(Time::Continuous, rates(seed, 150, 3.0, 3.0)).unwrap();
        let dense = |is_accumulated| {
            squared(chain.moves(), &chain.start(), time, Horizon { is_accumulated, is_discrete: false }).unwrap()
        };
        assert_near(&chain.distribution_at(time).unwrap(), &dense(false), 1e-12);
        assert_near(&chain.occupancy(time).unwrap(), &dense(true), 1e-12 * time);
    }
}

#[test]
fn powers_and_periods_match_plain_products() {
    for seed in 0..60 {
        let chain = Chain::from_rows(Time::Continuous, rates(seed, 8, 1.6, 1.0)).unwrap().jump_chain().unwrap();
        let (matrix, mut power) = (chain.matrix().unwrap(), Array2::<f64>::eye(8));
        let mut returns = vec![Vec::new(); 8];
        for steps in 1..=24 {
            power = power.dot(&matrix);
            let found = chain.transition_matrix(steps as f64).unwrap();
            assert_relative(found.as_slice().unwrap(), power.as_slice().unwrap(), 1e-12);
            (0..8).filter(|&state| power[[state, state]] > 0.0).for_each(|state| returns[state].push(steps));
        }
        for class in chain.classes().unwrap() {
            let lengths = &returns[class.states[0]];
            let period = (1..=8).rfind(|period| !lengths.is_empty() && lengths.iter().all(|n| n % period == 0));
            assert_eq!(class.period, period);
        }
    }
}
