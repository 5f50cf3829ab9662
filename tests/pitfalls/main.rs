//! The mistakes that tools for chains and networks are known for, each through a macro and through a loaded model.
//! `cli/tests/command/pitfalls.rs` takes the same files through the command.

use kronmark::chain::{Chain, Time};
use kronmark::network::{Error, FaultKind, San};
use kronmark::prelude::*;
use kronmark_compiler::{Compiled, Overrides};
use kronmark_demo::Switch;

kronmark::chain! { Periodic = "tests/pitfalls/periodic.km" }
kronmark::san! { Slow = "tests/pitfalls/slow.km" }
kronmark::chain! { Fork = "tests/pitfalls/fork.km" }
kronmark::chain! { Leak = "tests/pitfalls/leak.km" }
kronmark::san! { Deadlock = "tests/pitfalls/deadlock.km" }
kronmark::san! { Forty = "tests/pitfalls/forty.km" }
kronmark::chain! { Cost = "tests/pitfalls/cost.km" }
kronmark::san! { Routing = "tests/pitfalls/routing.km" }

fn compiled(name: &str) -> Compiled {
    kronmark_compiler::load(format!("{}/tests/pitfalls/{name}.km", env!("CARGO_MANIFEST_DIR")), &Overrides::default())
        .unwrap()
}

fn loaded(name: &str) -> San {
    compiled(name).to_network().unwrap()
}

fn steps<const N: usize>(matrix: [[f64; N]; N]) -> Chain {
    Chain::from_rows(Time::Discrete, matrix.map(|row| row.into_iter().enumerate())).unwrap()
}

#[track_caller]
fn assert_all(found: &[&[f64]], expected: &[f64]) {
    for found in found {
        let is_near = |(found, expected): (&f64, &f64)| (found - expected).abs() <= 1e-12 * expected.abs();
        assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_near), "{found:?} for {expected:?}");
    }
}

/// The long run of the first automaton.
fn shares(network: &impl Network) -> Vec<f64> {
    network.steady_state().unwrap().marginal(0).unwrap()
}

#[test]
fn a_periodic_chain_has_its_long_run_and_its_period() {
    let built = steps([[0.0, 1.0, 0.0], [0.5, 0.0, 0.5], [0.0, 1.0, 0.0]]);
    let (generated, plain) = (Periodic.stationary().unwrap(), built.stationary().unwrap());
    assert_all(&[&generated, &plain, &shares(&Periodic), &shares(&loaded("periodic"))], &[0.25, 0.5, 0.25]);
    assert_eq!((Periodic.period(), built.period()), (Ok(2), Ok(2)));
}

#[test]
fn a_slow_automaton_beside_a_quick_one_is_not_taken_as_settled() {
    let generated = Slow.steady_state().unwrap().measure(SlowMeasure::First);
    assert_all(&[&[generated], &[loaded("slow").steady_state().unwrap().measure(0)]], &[0.75]);
}

#[test]
fn two_absorbing_states_share_the_long_run_and_are_both_reported() {
    let built = steps([[0.0, 0.3, 0.7], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
    let (generated, plain) = (Fork.long_run().unwrap(), built.long_run().unwrap());
    assert_all(&[&generated, &plain, &shares(&Fork), &shares(&loaded("fork"))], &[0.0, 0.3, 0.7]);
    assert_eq!((Fork.absorbing_states().unwrap().len(), built.absorbing_states()), (2, Ok(vec![1, 2])));
    assert_eq!([Fork.check(), loaded("fork").check()].map(|report| report.deadlocks.unwrap().count), [2.0; 2]);
}

#[test]
fn tiny_exits_are_added_and_never_taken_from_one() {
    let built = steps([[1.0, 1e-20, 3e-20], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
    let (generated, plain) = (Leak.long_run().unwrap(), built.long_run().unwrap());
    assert_all(&[&generated, &plain, &shares(&Leak), &shares(&loaded("leak"))], &[0.0, 0.25, 0.75]);
}

#[test]
fn a_switch_is_right_at_once_and_after_a_very_long_time() {
    let built = Chain::from_rows(Time::Continuous, [[(1, 1.0)], [(0, 2.0)]]).unwrap();
    let network = loaded("../../models/switch");
    for (time, off) in [(0.0, 1.0), (1.0, 0.683_262_356_122_621_3), (1e3, 2.0 / 3.0), (1e12, 2.0 / 3.0)] {
        let (generated, solution) = (Switch.transient(time).unwrap(), network.transient(time).unwrap());
        assert!(generated.quality.iterations.max(solution.quality.iterations) < 10_000);
        let chains = [Switch.distribution_at(time).unwrap().to_vec(), built.distribution_at(time).unwrap().to_vec()];
        let networks = [generated.marginal(0).unwrap(), solution.marginal(0).unwrap()];
        assert_all(&[&chains[0], &chains[1], &networks[0], &networks[1]], &[off, 1.0 - off]);
    }
}

#[test]
fn a_state_with_no_way_out_is_named_with_a_path_to_it() {
    let definition = Deadlock.definition();
    for report in [Deadlock.check(), loaded("deadlock").check()] {
        let deadlocks = report.deadlocks.unwrap();
        let events = Vec::from_iter(deadlocks.path.unwrap().steps.iter().map(|step| &*definition.events[step.0].name));
        assert_eq!((&*definition.spell(&deadlocks.state), &events[..]), ("Stuck", &["begin", "jam"][..]));
    }
}

#[test]
fn forty_independent_automata_are_solved_part_by_part_or_refused_with_their_size() {
    let (generated, solution) = (Forty.steady_state().unwrap(), loaded("forty").steady_state().unwrap());
    let generated = [FortyMeasure::On, FortyMeasure::All].map(|measure| generated.measure(measure));
    assert_all(&[&generated, &[solution.measure(0), solution.measure(1)]], &[10.0, 0.25_f64.powi(40)]);
    assert_eq!(solution.state_count(), 2_f64.powi(40));
    assert!(matches!(Forty.accumulated(1.0), Err(Error::TooLarge { states, .. }) if states == 2_f64.powi(40)));
}

#[test]
fn a_reward_may_be_negative() {
    let built = steps([[0.75, 0.25], [0.0, 1.0]]).mean_rewards_until(|state| state == 1, |_| -2.0).unwrap();
    let by_state = Cost.mean_rewards_until(|state| state == CostState::Done, |_| -2.0).unwrap();
    let generated = Cost.mean_reward_until(CostMeasure::Reward, CostMeasure::Done).unwrap();
    let network = loaded("cost").mean_reward_until(0, 1).unwrap();
    assert_all(&[&[built[0]], &[by_state[CostState::Working]], &[generated], &[network]], &[-8.0]);
}

/// `kronmark/tests/ui/negative_routing.rs` has the same mistake when it stops the build.
#[test]
fn a_negative_routing_probability_comes_with_its_place_state_and_value() {
    let (compiled, mut network) = (compiled("routing"), loaded("routing"));
    network.set("half", 2.0).unwrap();
    let errors = [Routing { half: 2.0 }.steady_state().unwrap_err(), network.steady_state().unwrap_err()];
    let [generated, fault] =
        errors.map(|error| if let Error::Fault(fault) = error { fault } else { panic!("{error}") });
    for fault in [&generated, &fault] {
        assert_eq!((fault.kind, &fault.witness[..], fault.value), (FaultKind::Probability, &[3][..], -0.5));
    }
    assert!(compiled.locate(fault.origin).contains("routing.km:7"), "{}", compiled.locate(fault.origin));
}
