//! Distributions at a time, Poisson weights and simulation.

use crate::structure::stiff;
use crate::{assert_close, assert_near, assert_relative, continuous, discrete};
use kronmark::chain::{Chain, MarkovChain, Time};
use kronmark::seeded;
use kronmark_runtime::chain::numeric::{Horizon, Poisson, squared};

#[test]
fn a_switch_is_right_at_every_time() {
    let chain = continuous([[0.0, 1.0], [2.0, 0.0]]);
    for time in [0.0, 1e-40, 1e-9, 1.0, 1000.0, 1e12, 1e300_f64] {
        let on = -(-3.0 * time).exp_m1() / 3.0;
        assert_close(&chain.distribution_at(time).unwrap(), &[1.0 - on, on]);
        let spent = [(2.0 * time + on) / 3.0, (time - on) / 3.0];
        assert_near(&chain.occupancy(time).unwrap(), &spent, 1e-13 * time);
        let horizon = Horizon { is_accumulated: true, is_discrete: false };
        assert_near(&squared(chain.moves(), &[1.0, 0.0], time, horizon).unwrap(), &spent, 1e-13 * time);
    }
}

#[test]
fn a_stiff_chain_is_right_on_its_slow_scale() {
    for time in [1e3, 1e10, 1e11, 1e14_f64] {
        let slow = -0.25 * (-4e-11 * time).exp_m1();
        assert_close(&stiff().distribution_at(time).unwrap(), &[1.0 - slow, 1.0 - slow, slow, slow].map(|p| p / 2.0));
    }
}

#[test]
fn a_chain_that_never_moves_stays_at_its_start() {
    let chain = continuous([[0.0; 2]; 2]).starting_in(1).unwrap();
    for time in [2.0, 1e300] {
        assert_close(&chain.distribution_at(time).unwrap(), &[0.0, 1.0]);
        assert_close(&chain.occupancy(time).unwrap(), &[0.0, time]);
    }
}

#[test]
fn steps_are_counted_exactly() {
    let cycle = Chain::from_rows(Time::Discrete, [1, 2, 0].map(|next| [(next, 1.0)])).unwrap();
    assert_close(&cycle.occupancy(0.0).unwrap(), &[0.0; 3]);
    assert_close(&cycle.occupancy(5.0).unwrap(), &[2.0, 2.0, 1.0]);

    assert_close(&cycle.distribution_at(3e9 + 1.0).unwrap(), &[0.0, 1.0, 0.0]);
    assert_close(&cycle.occupancy(3e9 + 1.0).unwrap(), &[1e9 + 1.0, 1e9, 1e9]);
}

#[test]
fn poisson_weights_keep_to_their_bound() {
    for mean in [0.0, 1e-20, 0.5, 1.0, 7.0, 150.25_f64] {
        let poisson = Poisson::new(mean, 1e-10).unwrap();
        let exact = |count| (1..=count).fold((-mean).exp(), |weight, k| weight * mean / k as f64);
        let lost: f64 = (0..400).filter(|&count| poisson.weight(count) == 0.0).map(exact).sum();
        assert!(lost <= poisson.error * (1.0 + 1e-12) && poisson.error <= 1e-10, "{mean}: {lost} {poisson:?}");
        assert_relative(&poisson.weights, &Vec::from_iter((poisson.left..=poisson.right()).map(exact)), 2e-10);
    }
    let huge = Poisson::new(1e9, 1e-14).unwrap();
    assert_relative(&[huge.left as f64 + huge.tails().iter().sum::<f64>()], &[1e9], 1e-13);
}

#[test]
fn simulation_repeats_and_matches_the_long_run() {
    let steps = discrete([[0.4, 0.3, 0.3], [0.2, 0.6, 0.2], [0.1, 0.1, 0.8]]);
    for chain in [steps, continuous([[0.0, 1.0, 4.0], [2.0, 0.0, 0.0], [0.0, 0.5, 0.0]])] {
        let path = || chain.simulate_path(seeded(1)).unwrap().take(100_000);
        assert!(path().eq(path()));
        let (mut spent, end) = ([0.0; 3], path().last().unwrap().time);
        path().for_each(|visit| spent[visit.state] += visit.duration / end);
        assert_near(&spent, &chain.stationary().unwrap(), 0.02);
    }
    let ending: Vec<_> = continuous([[0.0, 1.0], [0.0, 0.0]]).simulate_path(seeded(1)).unwrap().collect();
    assert_eq!((ending.len(), ending[1].time, ending[1].duration), (2, ending[0].duration, f64::INFINITY));
}
