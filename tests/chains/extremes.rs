//! Chains with probabilities of 1e-300 and 1 - 1e-16, and with rates 15 orders apart, on each way of solving them.

use crate::wide::{Reference, extreme, has_digits};
use kronmark::chain::{Chain, ErrorKind, MarkovChain, Result, Time};
use rand::RngExt;
use std::ops::Deref;

type Rows = Vec<Vec<(usize, f64)>>;

/// An irreducible chain that is dense, a narrow band, a grid or a tangle, which are each eliminated in their own way.
fn shaped(seed: u64, is_small: bool, rarity: u32) -> Rows {
    let (rng, shape) = (&mut kronmark::seeded(seed), seed % 4);
    let states = if is_small { rng.random_range(3..9) } else { [40, 60, 280, 150][shape as usize] };
    let row = |state: usize| {
        let mut targets = match shape {
            0 => Vec::from_iter((0..states).filter(|_| rng.random())),
            1 => vec![state + 2],
            2 => vec![state + 70, state.wrapping_sub(70)],
            _ => vec![rng.random_range(0..states), 0],
        };
        targets.extend([state + 1, state.wrapping_sub(1)]);
        targets.retain(|&target| target < states && target != state);
        targets.iter().map(|&target| (target, extreme(rng, rarity) / states as f64 / 2.0)).collect()
    };
    (0..states).map(row).collect()
}

/// The same rows as rates, and as probabilities that stay with what is left.
fn both_times(rows: &Rows) -> [Chain; 2] {
    let stay = |row: &[(usize, f64)]| 1.0 - row.iter().map(|entry| entry.1).sum::<f64>();
    let steps = rows.iter().enumerate().map(|(state, row)| [&row[..], &[(state, stay(row))]].concat());
    [Chain::from_rows(Time::Continuous, rows.clone()).unwrap(), Chain::from_rows(Time::Discrete, steps).unwrap()]
}

/// Only an answer that an `f64` cannot hold may be refused.
#[track_caller]
fn compare(what: &str, seed: u64, found: Result<impl Deref<Target = [f64]>>, expected: &[f64]) {
    match found {
        Ok(found) => {
            for (state, (&found, &expected)) in found.iter().zip(expected).enumerate() {
                assert!(
                    has_digits(found, expected, 1e-9),
                    "{what}, seed {seed}, state {state}: {found:e} for {expected:e}"
                );
            }
        }
        Err(error) => {
            let overflows = expected.iter().any(|value| value.is_infinite());
            assert!(error.kind == ErrorKind::OutOfRange && overflows, "{what}, seed {seed}: {error}");
        }
    }
}

#[test]
fn long_runs_times_rewards_and_absorption_keep_their_digits() {
    for seed in 0..600 {
        let mut rows = shaped(seed, seed >= 100, [1, 4, 30][seed as usize % 3]);
        let (reference, reward) = (Reference::new(&rows), |state: usize| [1.0, 0.0, 1e-12][state % 3]);
        let (shares, first) = (reference.stationary(), reference.until(&[1.0, 0.0], |_| 0.0));
        let (times, rewards) = (reference.until(&[0.0], |_| 1.0), reference.until(&[0.0], reward));
        for chain in both_times(&rows) {
            compare("long run", seed, chain.stationary(), &shares);
            compare("times", seed, chain.mean_passage_times(0), &times);
            compare("rewards", seed, chain.mean_rewards_until(|state| state == 0, reward), &rewards);
        }
        rows[..2].fill(Vec::new());
        for chain in both_times(&rows) {
            compare("reaching", seed, chain.reach_probabilities(|state| state == 0), &first);
            let last = rows.len() - 1;
            compare("absorption", seed, chain.starting_in(last).unwrap().long_run(), &first[last..]);
        }
    }
}

#[test]
fn distributions_and_occupancies_keep_their_digits_at_any_time() {
    for seed in 0..120 {
        let rows = shaped(seed, true, [1, 4][seed as usize / 4 % 2]);
        let (reference, [chain, _]) = (Reference::new(&rows), both_times(&rows));
        for time in [1e-12, 1.0, 300.0, 1e4, 1e15, 1e40] {
            let [distribution, occupancy] = reference.at(time);
            // Each jump can lose to underflow, so the least share that has all its digits grows with the time.
            let shares =
                |values: &[f64], total: f64| Vec::from_iter(values.iter().map(|it| it / total + 1e-300 * time));
            let (at, until) = (chain.distribution_at(time), chain.occupancy(time));
            compare(&format!("at {time:e}"), seed, at.map(|it| shares(&it, 1.0)), &shares(&distribution, 1.0));
            compare(&format!("until {time:e}"), seed, until.map(|it| shares(&it, time)), &shares(&occupancy, time));
        }
    }
}

#[test]
fn a_stay_of_nearly_one_decays_at_the_rate_of_its_exit() {
    for exit in [1e-16, 1e-18] {
        let [_, chain] = both_times(&vec![vec![(1, exit)], vec![]]);
        for mean in [1e-3_f64, 1.0, 15.0] {
            compare("steps", 0, chain.distribution_at((mean / exit).round()), &[(-mean).exp(), -(-mean).exp_m1()]);
        }
    }
}

#[test]
fn both_far_ends_of_a_queue_that_only_grows_keep_their_digits() {
    let rows = Vec::from_iter((0..900).map(|state| Vec::from_iter((state < 899).then_some((state + 1, 1.0)))));
    for time in [0.5_f64, 250.0] {
        let mut poisson = vec![(-time).exp()];
        (1..899).for_each(|count| poisson.push(poisson[count - 1] * time / count as f64));
        compare(
            "arrivals",
            0,
            Chain::from_rows(Time::Continuous, rows.clone()).unwrap().distribution_at(time),
            &poisson,
        );
    }
}

/// The ring is large enough for steps to be tried before squaring, and settles long before the rare state fills.
#[test]
fn a_rare_and_slow_state_is_not_taken_as_settled() {
    let row = |state: usize| vec![((state + 1) % 600, 1.0), ((state * 7 + 3) % 600, 1.0), (600, 1e-20)];
    let chain = Chain::from_rows(Time::Continuous, (0..600).map(row).chain([vec![(0, 1e-8)]])).unwrap();
    let rare = chain.distribution_at(1e6).unwrap()[600];
    assert!(has_digits(rare, -1e-12 * (-0.01_f64).exp_m1(), 1e-9), "{rare:e}");
}

/// Each side of the well is 2,000 steps against the drift, and the first of them is three times as likely on the right.
#[test]
fn the_way_out_of_a_well_is_found_where_the_time_in_it_overflows() {
    let row = |state: usize| match state {
        0 | 4000 => vec![],
        2000 => vec![(1999, 0.1), (2001, 0.3)],
        ..2000 => vec![(state - 1, 0.2), (state + 1, 0.4)],
        _ => vec![(state + 1, 0.2), (state - 1, 0.4)],
    };
    for chain in both_times(&(0..=4000).map(row).collect()) {
        let ends = chain.starting_in(2000).unwrap().long_run().map(|shares| vec![shares[0], shares[4000]]);
        compare("ends", 0, ends, &[0.25, 0.75]);
    }
}
