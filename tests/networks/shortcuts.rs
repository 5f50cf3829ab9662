//! Networks that are listed, or solved part by part, against the same ones planned as a whole.

use crate::models::{Draft, line};
use crate::reference::random_network;
use crate::{assert_near, distance, planned};
use kronmark::network::*;
use std::collections::BTreeMap;

#[track_caller]
fn assert_alike(found: &Solution<San>, expected: &Solution<San>) {
    assert_eq!(found.state_count(), expected.state_count());
    let states = BTreeMap::from_iter(found.distribution());
    let error: f64 = expected.distribution().map(|(state, it)| (states[&state] - it).abs()).sum();
    assert!(error < 1e-8 && states.len() as f64 == found.state_count(), "{error:e}");
    for (state, probability) in states.iter().step_by(states.len() / 7 + 1) {
        assert_near(found.probability(state), *probability, 1e-12);
    }
    for (found, expected) in found.measures().zip(expected.measures()) {
        assert!((found.1 - expected.1).abs() <= 1e-7 * expected.1.abs() + 1e-12, "{found:?} for {expected:?}");
    }
    for automaton in (0..).take_while(|&automaton| expected.marginal(automaton).is_some()) {
        assert!(distance(&found.marginal(automaton).unwrap(), &expected.marginal(automaton).unwrap()) < 1e-8);
    }
}

fn assert_same_answers(network: &San) {
    let (mut quick, mut whole) = (network.solver(), planned(network, Method::Automatic));
    assert_alike(&quick.steady_state(network).unwrap(), &whole.steady_state(network).unwrap());
    let [found, expected] = [&mut quick, &mut whole].map(|it| it.transients(network, &[0.7, 0.0, 3.0]).unwrap());
    found.iter().zip(&expected).for_each(|(found, expected)| assert_alike(found, expected));
    assert_alike(&quick.accumulated(network, 2.0).unwrap(), &whole.accumulated(network, 2.0).unwrap());
    let [found, expected] = [quick, whole].map(|mut solver| {
        let reaches = [Reach::goal(1), Reach::goal(1).holding(0), Reach::goal(1).holding(0).by(0.5)];
        let mut answers = reaches.map(|reach| solver.probability_of(network, reach).unwrap()).to_vec();
        answers
            .extend([solver.mean_time_until(network, 1), solver.mean_reward_until(network, 0, 1)].map(Result::unwrap));
        answers
    });
    let is_near = |(found, expected): (&f64, &f64)| found == expected || (found / expected - 1.0).abs() < 1e-7;
    assert!(found.iter().zip(&expected).all(is_near), "{found:?} for {expected:?}");
}

#[test]
fn a_listed_network_gives_the_answers_of_its_plan() {
    (0..150).for_each(|seed| assert_same_answers(&San::new(random_network(seed)).unwrap()));
}

#[test]
fn a_long_automaton_is_listed_in_the_order_of_its_descriptor() {
    for sizes in [vec![1500], vec![3, 700], vec![700, 3]] {
        let (long, mut draft) = (usize::from(sizes[0] == 3), Draft::new(sizes.clone()));
        for (queue, &size) in sizes.iter().enumerate() {
            let other = draft.state(0);
            let rate = draft.with(other, Binary::Add, 1.0);
            draft.at(2.0, (1..size).map(|length| (queue, length - 1, length)));
            draft.0.add_event("", rate, (1..size).map(|length| (queue, length, length - 1)));
        }
        for function in [draft.number(1.0), draft.is(long, 5)] {
            draft.0.add_measure("", function);
        }
        let network = draft.finish();
        assert_same_answers(&network);
        let (solution, descriptor) = (network.transient(1.0).unwrap(), network.descriptor().unwrap());
        for (index, &probability) in solution.probabilities().unwrap().iter().enumerate() {
            assert_eq!(solution.probability(&descriptor.state(index)), probability);
        }
    }
}

#[test]
fn independent_parts_give_the_answers_of_the_whole() {
    let mut compared = 0;
    for seed in 0..120 {
        // The measures gain terms that tie the random network to three more queues, of which two are one part.
        let mut draft = Draft(random_network(seed));
        let first = draft.0.automata.len();
        for (queue, count) in (first..).zip([5, 7, 6]) {
            draft.0.add_automaton("", States::Range { first: 0, count });
            let read = draft.state(first + (queue - first) % 2);
            let rate = draft.with(read, Binary::Add, 0.5);
            draft.0.add_event("", rate, (0..count).map(|length| (queue, length, (length + 1) % count)));
        }
        let (total, old) = (draft.sum(0..first + 3, Draft::state), draft.0.measures[0].formula.expr);
        let (is_busy, mixed) =
            (draft.with(total, Binary::Greater, 9.0), draft.0.expressions.binary(Binary::Multiply, old, total));
        [total, is_busy, mixed].into_iter().for_each(|function| _ = draft.0.add_measure("", function));
        let network = draft.finish();
        if (1025.0..6000.0).contains(&network.check().reachable_states.unwrap()) {
            let (found, mut whole) = (network.steady_state().unwrap(), planned(&network, Method::Automatic));
            assert!(found.probabilities().is_none());
            assert_alike(&found, &whole.steady_state(&network).unwrap());
            assert_alike(&network.transient(0.7).unwrap(), &whole.transient(&network, 0.7).unwrap());
            compared += 1;
        }
    }
    assert!(compared >= 10, "{compared}");
}

#[test]
fn a_thousand_switches_are_solved_and_checked_for_faults() {
    let mut draft = Draft::new([2; 1000]);
    let up = draft.0.add_param("up", 1.0);
    for switch in 0..1000 {
        draft.0.add_event("", up, [(switch, 0, 1)]);
        draft.at(3.0, [(switch, 1, 0)]);
    }
    let on = draft.sum(0..1000, Draft::state);
    let none = draft.with(on, Binary::Equal, 0.0);
    [on, none].into_iter().for_each(|function| _ = draft.0.add_measure("", function));
    let mut network = draft.finish();
    let mut solver = network.solver();
    for up in [1.0, 2.0] {
        network.set("up", up).unwrap();
        let solution = solver.steady_state(&network).unwrap();
        assert_eq!(solution.state_count(), 2_f64.powi(1000));
        assert_near(solution.measure(0), 1000.0 * up / (up + 3.0), 1e-12);
        assert_near(solution.measure(1), (3.0 / (up + 3.0)).powi(1000), 1e-11);
    }
    network.set("up", -1.0).unwrap();
    assert!(matches!(solver.steady_state(&network), Err(Error::Fault(fault)) if fault.witness.len() == 1000));
}

#[test]
fn a_part_may_be_large_enough_to_iterate() {
    let (alone, mut beside) = (line(4, 7).finish().steady_state().unwrap(), line(4, 7));
    let switch = beside.0.add_automaton("Switch", States::Range { first: 0, count: 2 });
    beside.at(1e-12, [(switch, 0, 1), (switch, 1, 0)]);
    let solution = beside.finish().steady_state().unwrap();
    assert_eq!((solution.quality.method, solution.state_count()), (Method::Anderson, 2.0 * alone.state_count()));
    (0..3).for_each(|measure| assert_near(solution.measure(measure), alone.measure(measure), 1e-8));
}

#[test]
fn an_automaton_that_never_moves_is_no_part_of_its_own() {
    let mut draft = line(4, 7);
    draft.0.add_automaton("Idle", States::Range { first: 0, count: 3 });
    assert_eq!(draft.finish().steady_state().unwrap().probabilities().map(<[f64]>::len), Some(4096));
}
