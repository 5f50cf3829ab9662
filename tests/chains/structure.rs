//! Classes, periods, the long run and absorption, on chains that are periodic, reducible or stiff.

use crate::{assert_close, continuous, discrete};
use kronmark::chain::{Chain, ErrorKind, MarkovChain, Time};

#[test]
fn a_periodic_chain_has_a_stationary_distribution_and_only_sometimes_a_limit() {
    let chain = discrete([[0.0, 1.0, 0.0], [0.5, 0.0, 0.5], [0.0, 1.0, 0.0]]);
    assert_close(&chain.stationary().unwrap(), &[0.25, 0.5, 0.25]);
    assert_eq!((chain.period(), chain.is_irreducible(), chain.is_ergodic()), (Ok(2), Ok(true), Ok(false)));
    assert_eq!(chain.limiting().unwrap_err().kind, ErrorKind::NoLimit(2));
    assert_close(&chain.distribution_at(1e15 + 1.0).unwrap(), &[0.0, 1.0, 0.0]);
    assert_eq!(chain.to_continuous().unwrap().is_ergodic(), Ok(true));
    assert_close(&chain.with_start([(0, 0.5), (1, 0.5)]).unwrap().limiting().unwrap(), &[0.25, 0.5, 0.25]);
}

#[test]
fn a_limit_depends_on_the_phase_in_which_a_cycle_is_entered() {
    // State 0 enters the cycle at once, or a step later through state 1.
    let entering =
        |at_once| discrete([[0.0, 1.0 - at_once, at_once, 0.0], [0., 0., 1., 0.], [0., 0., 0., 1.], [0., 0., 1., 0.]]);
    assert_close(&entering(0.5).limiting().unwrap(), &[0.0, 0.0, 0.5, 0.5]);
    assert_eq!(entering(0.6).limiting().unwrap_err().kind, ErrorKind::NoLimit(2));
}

#[test]
fn two_absorbing_states_share_the_long_run() {
    let chain = discrete([[0.0, 0.3, 0.7], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
    assert_close(&chain.long_run().unwrap(), &[0.0, 0.3, 0.7]);
    assert_close(&chain.limiting().unwrap(), &[0.0, 0.3, 0.7]);
    assert_eq!(chain.stationary().unwrap_err().kind, ErrorKind::NotUnique(2));
    assert_eq!(chain.stationary_by_class().unwrap(), [[(1, 1.0)], [(2, 1.0)]]);
    assert_eq!((chain.absorbing_states(), chain.transient_states()), (Ok(vec![1, 2]), Ok(vec![0])));
    let classes: Vec<_> = chain.classes().unwrap().into_iter().map(|c| (c.states, c.is_recurrent, c.period)).collect();
    assert_eq!(classes, [(vec![0], false, None), (vec![1], true, Some(1)), (vec![2], true, Some(1))]);
    assert_close(&chain.mean_passage_times(1).unwrap(), &[f64::INFINITY, 0.0, f64::INFINITY]);
}

#[test]
fn the_period_of_a_reducible_chain_covers_all_its_cycles() {
    let chain = Chain::from_rows(Time::Discrete, [1, 0, 3, 4, 2].map(|next| [(next, 1.0)])).unwrap();
    assert_eq!(chain.period(), Ok(6));
    assert_eq!(chain.recurrent_states().unwrap().len(), 5);
}

#[test]
fn tiny_exits_keep_their_proportions() {
    for exit in [1e-20, 1e-300] {
        let chain = discrete([[1.0, exit, 3.0 * exit], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
        let ends = chain.absorption_probabilities().unwrap();
        assert_close(&[ends[0].1, ends[1].1], &[0.25, 0.75]);
        assert_close(&chain.reach_probabilities(|state| state == 2).unwrap(), &[0.75, 0.0, 1.0]);
        assert_close(&chain.mean_absorption_times().unwrap(), &[0.25 / exit, 0.0, 0.0]);
        assert_close(&[chain.mean_sojourn_time(0).unwrap()], &[0.25 / exit]);
        assert_close(&[chain.distribution_at(1e6).unwrap()[1]], &[1e6 * exit]);
    }
}

/// Two independent switches, one a hundred billion times slower than the other.
pub fn stiff() -> Chain {
    continuous([[0.0, 1.0, 1e-11, 0.0], [1.0, 0.0, 0.0, 1e-11], [3e-11, 0.0, 0.0, 1.0], [0.0, 3e-11, 1.0, 0.0]])
}

#[test]
fn a_slow_switch_beside_a_fast_one_is_solved() {
    assert_close(&stiff().stationary().unwrap(), &[0.375, 0.375, 0.125, 0.125]);
}

#[test]
fn rewards_may_be_negative() {
    let chain = discrete([[0.75, 0.25], [0.0, 1.0]]);
    assert_close(&chain.mean_rewards_until(|state| state == 1, |_| -2.0).unwrap(), &[-8.0, 0.0]);
}

#[test]
fn returns_follow_their_closed_forms() {
    let chain = discrete([[0.9, 0.1], [0.4, 0.6]]);
    assert_close(&chain.first_return_probabilities(0, 3).unwrap(), &[0.0, 0.9, 0.04, 0.024]);
    assert_close(&[chain.mean_recurrence_time(1).unwrap(), chain.return_probability(1).unwrap()], &[5.0, 1.0]);
    assert_close(&[0, 1].map(|state| chain.sojourn_probability(state, 3.0).unwrap()), &[0.081, 0.144]);

    let leaking = continuous([[0.0, 3.0, 1.0], [2.0, 0.0, 2.0], [0.0, 0.0, 0.0]]);
    assert_close(&[leaking.return_probability(0).unwrap()], &[0.375]);
    assert_close(&leaking.first_return_probabilities(0, 3).unwrap(), &[0.0, 0.0, 0.375, 0.0]);
    assert_close(&[leaking.path_probability(&[0, 1, 2]).unwrap()], &[0.375]);
    assert_eq!(leaking.mean_recurrence_time(0), Ok(f64::INFINITY));
    assert_eq!(leaking.mean_sojourn_time(2), Ok(f64::INFINITY));
    assert_close(&[continuous([[0.0, 1.0], [2.0, 0.0]]).mean_recurrence_time(0).unwrap()], &[1.5]);
}

#[test]
fn time_converts_both_ways() {
    let chain = continuous([[-1.0, 1.0], [2.0, -2.0]]);
    let entries = |chain: Chain| chain.matrix().unwrap().into_iter().collect::<Vec<_>>();
    assert_close(&entries(chain.to_discrete(0.0).unwrap()), &[0.5, 0.5, 1.0, 0.0]);
    assert_close(&entries(chain.to_discrete(2.0).unwrap()), &[0.75, 0.25, 0.5, 0.5]);
    assert_close(&entries(chain.to_discrete(2.0).unwrap().to_continuous().unwrap()), &[-0.25, 0.25, 0.5, -0.5]);
    assert_close(&entries(chain.jump_chain().unwrap()), &[0.0, 1.0, 1.0, 0.0]);
    assert_close(&entries(continuous([[0.0]]).to_discrete(0.0).unwrap()), &[1.0]);
}
