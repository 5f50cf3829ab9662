//! Simulation against solved answers, on each way of running it.

use crate::models::{Draft, line, philosophers, sharing};
use crate::reference::random_network;
use kronmark::network::*;

/// A large idle automaton keeps a network from being listed.
fn unlisted(mut definition: Definition) -> San {
    definition.add_automaton("Idle", States::Range { first: 0, count: 5000 });
    San::new(definition).unwrap()
}

#[track_caller]
fn assert_covered(definition: Definition, time: f64, runs: usize) {
    let network = San::new(definition.clone()).unwrap();
    let exact = network.accumulated(time).unwrap();
    for network in [network, unlisted(definition)] {
        let estimates =
            network.simulate(&Simulation { time, runs, confidence: 0.99999, ..Simulation::default() }).unwrap();
        for ((_, found), (_, total)) in estimates.measures().zip(exact.measures()) {
            // What no run has met has an interval of no width.
            let slack = found.half_width + 2e-3 * (1.0 + total / time);
            assert!((found.mean - total / time).abs() <= slack, "{found:?} for {}", total / time);
        }
    }
}

#[test]
fn runs_follow_the_rates_and_routing_of_random_networks() {
    (0..120).for_each(|seed| assert_covered(random_network(seed), 4.0, 500));
}

#[test]
fn runs_follow_shared_conditions_and_synchronizing_events() {
    for draft in [sharing(9, 3), philosophers(6), line(3, 5)] {
        assert_covered(draft.0, 200.0, 64);
    }
}

#[test]
fn runs_follow_a_long_queue_with_a_rate_for_each_length() {
    let mut draft = Draft::new([40, 3]);
    draft.at(0.5, (0..3).map(|mode| (1, mode, (mode + 1) % 3)));
    for length in 1..40 {
        let mode = draft.state(1);
        let rate = draft.with(mode, Binary::Min, f64::from(length) / 10.0);
        draft.at(0.8, [(0, length - 1, length)]);
        draft.0.add_event("", rate, [(0, length, length - 1)]);
    }
    let length = draft.state(0);
    draft.0.add_measure("length", length);
    assert_covered(draft.0, 500.0, 64);
}

#[test]
fn a_discrete_run_stays_with_what_its_rates_leave_and_refuses_too_much() {
    let switch = |up: f64| {
        let mut draft = Draft::new([2]);
        draft.0.discrete = true;
        draft.at(up, [(0, 0, 1)]);
        draft.at(0.3, [(0, 1, 0)]);
        let on = draft.state(0);
        draft.0.add_measure("on", on);
        draft.0
    };
    assert_covered(switch(0.1), 100.0, 500);
    assert!(matches!(unlisted(switch(1.5)).simulate(&Simulation::default()), Err(Error::Argument(_))));
}

#[test]
fn a_tracked_rate_that_turns_negative_is_a_fault_with_its_state() {
    let mut draft = Draft::new([4, 2]);
    draft.at(1.0, (0..3).map(|length| (0, length, length + 1)));
    let rate = draft.table(0, &[1.0, 1.0, 1.0, -0.5]);
    draft.0.add_event("flip", rate, [(1, 0, 1), (1, 1, 0)]);
    let Err(Error::Fault(fault)) = draft.finish().simulate(&Simulation::default()) else { panic!("it was simulated") };
    assert_eq!((fault.kind, fault.witness[0], fault.value), (FaultKind::Rate, 3, -0.5));
}
