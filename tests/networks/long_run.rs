//! Long-run results, by every method, on the kinds of chain that defeat a naive solver.

use crate::models::{Draft, line, philosophers, sharing};
use crate::reference::{random_network, value};
use crate::{assert_near, by, distance, iterate_and_compare};
use kronmark::network::*;
use std::ops::ControlFlow;
use std::sync::Arc;

const ITERATIVE: [Method; 6] =
    [Method::Power, Method::Jacobi, Method::GaussSeidel, Method::Sor(1.1), Method::BiCgStab, Method::Anderson];

/// Adds three cycles of 8 states, which make a network too wide for the default method to eliminate first.
pub fn widen(draft: &mut Draft) {
    for wheel in 0..3 {
        let automaton = draft.0.add_automaton(&format!("Wheel[{wheel}]"), States::Range { first: 0, count: 8 });
        draft.at(1.0 + f64::from(wheel), (0..8).map(|state| (automaton, state, (state + 1) % 8)));
    }
    draft.tie();
}

#[test]
fn every_method_gives_the_known_measures() {
    let cases =
        [(sharing(8, 4), 3.0430979208389544), (philosophers(6), 1.100669797570977), (line(3, 7), 7.576859229441859)];
    for (network, expected) in cases.map(|(draft, expected)| (draft.finish(), expected)) {
        let exact = network.steady_state().unwrap();
        assert_eq!(exact.quality.method, Method::Gth);
        assert_near(exact.measure(0), expected, 1e-12);
        for method in ITERATIVE {
            let solution = by(&network, method).steady_state(&network).unwrap();
            let (quality, error) =
                (solution.quality, distance(solution.probabilities().unwrap(), exact.probabilities().unwrap()));
            assert!(
                quality.method == method && quality.iterations > 0 && error <= quality.error,
                "{error:e}: {quality:?}"
            );
            assert_near(solution.measure(0), expected, 1e-8);
        }
    }
}

#[test]
fn iteration_agrees_with_elimination_on_random_networks() {
    for seed in 0..200 {
        let definition = random_network(seed);
        let network = San::new(definition.clone()).unwrap();
        let exact = by(&network, Method::Gth).steady_state(&network).unwrap();
        let planned = crate::planned(&network, Method::Gth).steady_state(&network).unwrap();
        assert!(distance(planned.probabilities().unwrap(), exact.probabilities().unwrap()) < 1e-13, "seed {seed}");
        let function = definition.measures[0].formula.expr;
        let expectation: f64 = exact.distribution().map(|(state, it)| it * value(&definition, function, &state)).sum();
        assert_near(exact.measure(0), expectation, 1e-12);
        assert_near(exact.marginal(0).unwrap().iter().sum(), 1.0, 1e-12);
        for method in [Method::Anderson, Method::BiCgStab, ITERATIVE[seed as usize % 4]] {
            let solution =
                by(&network, method).steady_state(&network).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            let error = distance(solution.probabilities().unwrap(), exact.probabilities().unwrap());
            assert!(error <= solution.quality.error + 1e-13, "seed {seed}: {error:e}, {:?}", solution.quality);
        }
    }
}

#[test]
fn a_periodic_chain_needs_no_special_settings() {
    let mut draft = Draft::new([3]);
    draft.at(1.0, [(0, 0, 1), (0, 2, 1)]);
    [0, 2].into_iter().for_each(|to| _ = draft.at(0.5, [(0, 1, to)]));
    let network = draft.finish();
    for method in ITERATIVE.into_iter().chain([Method::Automatic]) {
        let solution = by(&network, method).steady_state(&network).unwrap();
        assert!(distance(&solution.marginal(0).unwrap(), &[0.25, 0.5, 0.25]) < 1e-9, "{method}");
    }
}

pub fn slow_switch() -> Draft {
    let mut draft = Draft::new([2, 2]);
    draft.at(1.0, [(0, 0, 1), (0, 1, 0)]);
    draft.at(1e-11, [(1, 0, 1)]);
    draft.at(3e-11, [(1, 1, 0)]);
    draft
}

#[test]
fn a_slow_automaton_is_solved_or_refused_but_never_wrong() {
    let network = slow_switch().finish();
    assert_near(network.steady_state().unwrap().marginal(1).unwrap()[0], 0.75, 1e-14);
    let mut wide = slow_switch();
    widen(&mut wide);
    let wide = wide.finish();
    assert_near(iterate_and_compare(&wide).marginal(1).unwrap()[0], 0.75, 1e-9);
    for (network, method) in [&network, &wide].into_iter().flat_map(|network| ITERATIVE.map(|method| (network, method)))
    {
        match by(network, method).steady_state(network) {
            Ok(solution) => assert_near(solution.marginal(1).unwrap()[0], 0.75, 1e-8),
            Err(error) => assert!(matches!(error, Error::NotConverged { .. }), "{error}"),
        }
    }
}

#[test]
fn a_stiff_ring_is_solved_by_aggregation() {
    const CELLS: usize = 11;
    let mut draft = Draft::new([2; CELLS + 1]);
    let (first, second) = (draft.table(1, &[0.0, 4e-9]), draft.state(2));
    let both = draft.0.expressions.binary(Binary::Multiply, first, second);
    let slowing = draft.with(both, Binary::Add, 1e-9);
    draft.0.add_event("", slowing, [(0, 0, 1)]);
    draft.at(3e-9, [(0, 1, 0)]);
    for cell in 0..CELLS {
        let (on, off) = (draft.table(1 + (cell + CELLS - 1) % CELLS, &[1.0, 2.0]), draft.table(0, &[5.0, 2.0]));
        draft.0.add_event("", on, [(1 + cell, 0, 1)]);
        draft.0.add_event("", off, [(1 + cell, 1, 0)]);
    }
    iterate_and_compare(&draft.finish());
}

#[test]
fn a_slow_population_that_no_one_automaton_holds_is_solved() {
    let mut draft = line(4, 7);
    draft.0.params[0].value = 1e-10;
    draft.0.events[4].rate = draft.number(2e-10).into();
    draft.at(1.0, (0..7).flat_map(|length| [(3, length + 1, length), (0, length, length + 1)]));
    iterate_and_compare(&draft.finish());
}

#[test]
fn two_wells_with_no_small_rate_are_not_mistaken_for_one() {
    let mut draft = Draft::new([41, 4]);
    for state in 0..40 {
        let (up, down) = if state < 20 { (1.0, 5.0) } else { (5.2, 1.0) };
        draft.at(up, [(0, state, state + 1)]);
        draft.at(down, [(0, state + 1, state)]);
    }
    draft.0.automata[0].start = vec![(20, 1.0)];
    for wheel in 2..4 {
        draft.0.add_automaton("Wheel", States::Range { first: 0, count: 4 });
        draft.at(1.0, (0..4).map(|state| (wheel, state, (state + 1) % 4)));
    }
    draft.at(1.0, (0..4).map(|state| (1, state, (state + 1) % 4)));
    draft.tie();
    let network = draft.finish();
    let (found, exact) = (network.steady_state().unwrap(), by(&network, Method::Gth).steady_state(&network).unwrap());
    assert!(distance(found.probabilities().unwrap(), exact.probabilities().unwrap()) < 1e-9);
    assert!(matches!(by(&network, Method::GaussSeidel).steady_state(&network), Err(Error::NotConverged { .. })));
}

#[test]
fn wells_in_a_chain_too_wide_to_eliminate_are_found() {
    // Spins that all pull each other into line, with a slight lean upwards. The chain is reversible.
    const SPINS: usize = 16;
    let (pull, lean) = (0.3, 0.02);
    let mut draft = Draft::new([2; SPINS]);
    let total = draft.sum(0..SPINS, |draft, spin| draft.table(spin, &[-1.0, 1.0]));
    for (from, sign, bias) in [(0, 1.0, lean), (1, -1.0, 0.0)] {
        let field = draft.with(total, Binary::Multiply, sign * pull);
        let exponent = draft.with(field, Binary::Add, bias);
        let rate = draft.0.expressions.push(Node::Unary(Unary::Exp, exponent));
        (0..SPINS).for_each(|spin| _ = draft.0.add_event("", rate, [(spin, from, 1 - from)]));
    }
    let solution = draft.finish().steady_state().unwrap();
    let weight = |up: f64| (pull * (2.0 * up - SPINS as f64).powi(2) / 2.0 + lean * up).exp();
    let (weights, found): (Vec<f64>, Vec<f64>) =
        solution.distribution().map(|(state, it)| (weight(state.iter().sum::<u32>().into()), it)).unzip();
    let sum: f64 = weights.iter().sum();
    let error = distance(&found, &weights.iter().map(|weight| weight / sum).collect::<Vec<_>>());
    assert!(error <= solution.quality.error, "{error:e}: {solution:?}");
}

#[test]
fn a_reducible_chain_is_shared_out_from_its_start() {
    for (scale, is_wide) in [(1.0, false), (1e-20, false), (1.0, true), (1e-20, true)] {
        let mut draft = Draft::new([3, 2]);
        draft.at(0.3 * scale, [(0, 0, 1)]);
        draft.at(0.7 * scale, [(0, 0, 2)]);
        if is_wide {
            draft.at(1.0, [(1, 0, 1), (1, 1, 0)]);
            widen(&mut draft);
        }
        let network = draft.finish();
        let solution = if is_wide { iterate_and_compare(&network) } else { network.steady_state().unwrap() };
        assert!(distance(&solution.marginal(0).unwrap(), &[0.0, 0.3, 0.7]) < 1e-9, "{solution:?}");
        let report = network.check();
        assert_eq!(report.deadlocks.map_or(0, |it| it.count as usize) + report.closed_classes.unwrap().len(), 2);
    }
}

#[test]
fn a_tiny_probability_keeps_its_digits() {
    let mut draft = line(4, 7);
    draft.0.params[0].value = 0.02;
    let network = draft.finish();
    let exact = by(&network, Method::Gth).steady_state(&network).unwrap().measure(1);
    assert!(exact < 1e-11);
    assert_near(iterate_and_compare(&network).measure(1), exact, 1e-8);
}

#[test]
fn threads_and_short_memory_change_no_answer() {
    let network = sharing(18, 9).finish();
    let mut weights = vec![1.0];
    for ratio in (0..18).map(|client| (1.0 + f64::from(client) / 2.0) / (2.0 + f64::from(client) / 4.0)) {
        weights = (0..10)
            .map(|busy: usize| {
                weights.get(busy).unwrap_or(&0.0) + ratio * weights.get(busy.wrapping_sub(1)).unwrap_or(&0.0)
            })
            .collect();
    }
    for (threads, memory, method) in
        [(1, None, Method::Anderson), (3, Some(7_000_000), Method::Anderson), (2, Some(5_000_000), Method::GaussSeidel)]
    {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let solution = pool
            .install(|| network.solver().with_options(Options { memory, ..Options::default() }).steady_state(&network))
            .unwrap();
        assert_eq!(solution.quality.method, method);
        assert_near(solution.measure(1), weights[9] / weights.iter().sum::<f64>(), 1e-9);
    }
}

#[test]
fn a_run_that_is_cut_short_gives_no_number() {
    let network = line(3, 7).finish();
    let mut solver = by(&network, Method::Power);
    solver.options.max_iterations = 20;
    assert!(matches!(solver.steady_state(&network), Err(Error::NotConverged { iterations: 20, .. })));
    let stop =
        |progress: &Progress| if progress.iterations < 5 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    solver.options.progress = Some(Arc::new(stop));
    assert_eq!(solver.steady_state(&network).unwrap_err(), Error::Cancelled);
    assert!(matches!(by(&network, Method::Sor(2.0)).steady_state(&network), Err(Error::Argument(_))));
}

#[test]
fn long_queues_take_few_sweeps() {
    let network = line(2, 160).finish();
    let solution = iterate_and_compare(&network);
    assert!(solution.quality.iterations < 1000, "{solution:?}");
}

#[test]
fn a_solver_follows_its_parameters() {
    for mut network in [line(2, 9), line(4, 7)].map(Draft::finish) {
        let mut solver = network.solver();
        for arrival in [0.9, 0.91, 3.0, 0.01] {
            network.set("arrival", arrival).unwrap();
            let (again, fresh) = (solver.steady_state(&network).unwrap(), network.steady_state().unwrap());
            assert!(
                distance(again.probabilities().unwrap(), fresh.probabilities().unwrap())
                    <= again.quality.error + fresh.quality.error
            );
        }
        assert_eq!(solver.explorations(), 1);
    }
}

#[test]
fn partners_that_are_declared_far_apart_are_brought_together() {
    // Each of the first half hands a token to its partner in the second, which hands it back.
    let pairs = |count: usize| {
        let mut draft = Draft::new(vec![2; 2 * count]);
        for pair in 0..count {
            draft.0.automata[pair].start = vec![(1, 1.0)];
            draft.at(1.0 + pair as f64, [(pair, 1, 0), (count + pair, 0, 1)]);
            draft.at(2.0, [(pair, 0, 1), (count + pair, 1, 0)]);
        }
        draft
    };
    let report = pairs(40).finish().check();
    assert_eq!(report.reachable_states, Some(2.0_f64.powi(40)));
    assert_eq!(report.closed_classes.unwrap()[0].example, [[1; 40], [0; 40]].concat());
    let solution = pairs(12).finish().steady_state().unwrap();
    assert_near(solution.marginal(12 + 5).unwrap()[1], 0.75, 1e-8);
    for (state, probability) in solution.distribution().step_by(97) {
        let chance = |pair: usize| if state[pair] == 1 { 2.0 } else { 1.0 + pair as f64 } / (3.0 + pair as f64);
        assert!((probability - (0..12).map(chance).product::<f64>()).abs() < 1e-9);
        assert_eq!(solution.probability(&state), probability);
    }
}

#[test]
fn many_closed_classes_are_each_given_their_share() {
    // The first automaton picks a class, in which the second turns or, in the last, is stuck.
    for classes in [5, 80] {
        let mut draft = Draft::new([classes + 1, 2]);
        (1..=classes).for_each(|class| _ = draft.at(class.into(), [(0, 0, class)]));
        let speed = draft.table(0, &Vec::from_iter((0..=classes).map(|class| f64::from(class % classes))));
        draft.0.add_event("", speed, [(1, 0, 1)]);
        draft.at(2.0, [(1, 1, 0)]);
        let network = draft.finish();
        let (found, exact) = (by(&network, Method::Anderson).steady_state(&network), network.steady_state());
        assert!(distance(found.unwrap().probabilities().unwrap(), exact.unwrap().probabilities().unwrap()) < 1e-9);
    }
}
