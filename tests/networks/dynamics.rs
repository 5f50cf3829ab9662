//! Transient and accumulated measures, first passages, and simulation.

use crate::long_run::widen;
use crate::models::{Draft, line, sharing};
use crate::reference::random_network;
use crate::{assert_near, by, distance};
use kronmark::network::*;
use kronmark_runtime::chain::numeric::{Horizon, Moves, squared};

/// Off to on at 1, and back at 2. Measures: `off`, `on`.
fn switch() -> Draft {
    let mut draft = Draft::new([2]);
    draft.at(1.0, [(0, 0, 1)]);
    draft.at(2.0, [(0, 1, 0)]);
    for (state, name) in [(0, "off"), (1, "on")] {
        let function = draft.is(0, state);
        draft.0.add_measure(name, function);
    }
    draft
}

#[test]
fn a_switch_follows_its_formula_at_any_time() {
    let mut wide = switch();
    widen(&mut wide);
    wide.0.add_automaton("Last", States::Range { first: 0, count: 5 });
    wide.at(1.0, (0..5).map(|state| (4, state, (state + 1) % 5)));
    let times = [1.0, 0.0, 1e-12, 1000.0, 1e12, 1e300];
    for network in [switch().finish(), wide.finish()] {
        for (time, solution) in times.into_iter().zip(network.transients(&times).unwrap()) {
            assert_near(solution.measure(1), -(-3.0 * time).exp_m1() / 3.0, 1e-9);
            assert!(solution.quality.iterations < 10_000 && solution.quality.error <= 1e-9, "{solution:?}");
            let expected = 2.0 * time / 3.0 - (-3.0 * time).exp_m1() / 9.0;
            assert_near(network.accumulated(time).unwrap().measure(0), expected, 1e-9);
        }
        for time in [-1.0, f64::NAN, f64::INFINITY] {
            assert!(matches!(network.transient(time), Err(Error::Argument(_))));
        }
    }
}

#[test]
fn uniformization_is_within_its_bound_on_random_networks() {
    for (seed, definition) in (0..150).map(|seed| (seed, random_network(seed))) {
        let first: Vec<u32> = definition.automata.iter().map(|automaton| automaton.start[0].0).collect();
        let network = San::new(definition).unwrap();
        let descriptor = network.descriptor().unwrap();
        if descriptor.state_count() <= 300 {
            let (mut rows, mut start) =
                (vec![Vec::new(); descriptor.state_count()], vec![0.0; descriptor.state_count()]);
            descriptor.entries().filter(|it| it.0 != it.1).for_each(|(from, to, rate)| rows[from].push((to, rate)));
            start[descriptor.index_of(&first).unwrap()] = 1.0;
            let moves = Moves::from_rows(rows);
            let exact =
                |is_accumulated| squared(&moves, &start, 1.0, Horizon { is_accumulated, is_discrete: false }).unwrap();
            for (found, expected) in [(network.transient(1.0), exact(false)), (network.accumulated(1.0), exact(true))] {
                let found = found.unwrap();
                assert!(
                    distance(found.probabilities().unwrap(), &expected) <= found.quality.error + 1e-13,
                    "seed {seed}"
                );
            }
        }
    }
}

#[test]
fn a_large_stiff_chain_reaches_any_time_in_few_steps() {
    // Three slow modes in a cycle, whose rates depend on a switch that depends on them.
    let modes = || {
        let mut draft = Draft::new([3, 2]);
        let (slow, fast) = (draft.table(1, &[1e-6, 5e-6]), draft.table(0, &[1.0, 2.0, 7.0]));
        draft.0.add_event("", slow, (0..3).map(|mode| (0, mode, (mode + 1) % 3)));
        draft.0.add_event("", fast, [(1, 0, 1)]);
        draft.at(3.0, [(1, 1, 0)]);
        draft
    };
    let mut wide = modes();
    widen(&mut wide);
    let (small, wide, times) = (modes().finish(), wide.finish(), [0.5, 3e5, 1e15]);
    let both = |network: &San| [network.transients(&times).unwrap(), vec![network.accumulated(3e5).unwrap()]].concat();
    for (found, exact) in both(&wide).into_iter().zip(both(&small)) {
        let marginals =
            |solution: &Solution<San>| [0, 1].map(|automaton| solution.marginal(automaton).unwrap()).concat();
        let error = distance(&marginals(&found), &marginals(&exact)) / marginals(&exact).iter().sum::<f64>();
        assert!(error <= found.quality.error + 1e-14 && found.quality.iterations < 50_000, "{error:e}: {found:?}");
    }
}

#[test]
fn discrete_time_counts_steps() {
    let mut draft = Draft::new([2]);
    draft.0.discrete = true;
    draft.at(0.25, [(0, 0, 1)]);
    let (finished, cost) = (draft.is(0, 1), draft.table(0, &[-2.0, 0.0]));
    let (finished, cost) = (draft.0.add_measure("finished", finished), draft.0.add_measure("cost", cost));
    let network = draft.finish();
    assert_near(network.mean_reward_until(cost, finished).unwrap(), -8.0, 1e-15);
    assert_near(network.transient(2.0).unwrap().measure(finished), 0.4375, 1e-15);
    assert_near(network.accumulated(2.0).unwrap().measure(cost), -3.5, 1e-15);
    assert_near(network.probability_of(Reach::goal(finished).by(1.0)).unwrap(), 0.25, 1e-15);
    assert!(matches!(network.transient(0.5), Err(Error::Argument(_))));
    let estimate =
        network.simulate(&Simulation { time: 2.0, runs: 4000, ..Simulation::default() }).unwrap().measure(cost);
    assert!((estimate.mean + 1.75).abs() < 2.0 * estimate.half_width, "{estimate:?}");
}

#[test]
fn mean_times_agree_by_every_route() {
    let network = line(3, 7).finish();
    for method in [Method::Automatic, Method::Power, Method::GaussSeidel, Method::BiCgStab] {
        assert_near(by(&network, method).mean_time_until(&network, 1).unwrap(), 41.22884785479017, 1e-9);
    }
    // The first queue fills about once in 10^11.
    let mut network = line(4, 7).finish();
    network.set("arrival", 0.03).unwrap();
    let mut exact = by(&network, Method::Gth);
    assert_near(network.mean_time_until(1).unwrap(), exact.mean_time_until(&network, 1).unwrap(), 1e-8);
    assert_near(network.mean_reward_until(0, 1).unwrap(), exact.mean_reward_until(&network, 0, 1).unwrap(), 1e-8);
    network.set("arrival", 0.0).unwrap();
    assert_eq!(network.mean_time_until(1), Ok(f64::INFINITY));
    assert_eq!(switch().finish().mean_time_until(0), Ok(0.0));
    assert!(matches!(network.mean_time_until(9), Err(Error::Argument(_))));
}

#[test]
fn reaching_probabilities_follow_the_gamblers_ruin() {
    let mut draft = Draft::new([11]);
    draft.0.automata[0].start = vec![(3, 1.0)];
    draft.at(0.45, (1..10).map(|purse| (0, purse, purse + 1)));
    draft.at(0.55, (1..10).map(|purse| (0, purse, purse - 1)));
    widen(&mut draft);
    let purse = draft.state(0);
    let conditions = [(Binary::Equal, 10.0), (Binary::Greater, 1.0), (Binary::NotEqual, 3.0)];
    let [rich, above_one, moved] = conditions.map(|(operation, bound)| {
        let condition = draft.with(purse, operation, bound);
        draft.0.add_measure("", condition)
    });
    let (network, odds) = (draft.finish(), |steps| (0.55_f64 / 0.45).powi(steps) - 1.0);
    assert_near(network.probability_of(Reach::goal(rich)).unwrap(), odds(3) / odds(10), 1e-8);
    assert_near(network.probability_of(Reach::goal(rich).holding(above_one)).unwrap(), odds(2) / odds(9), 1e-8);
    assert_near(network.probability_of(Reach::goal(rich).by(1e9)).unwrap(), odds(3) / odds(10), 1e-8);
    assert_near(network.probability_of(Reach::goal(moved).by(2.0)).unwrap(), 1.0 - (-2.0_f64).exp(), 1e-12);
    assert_eq!(network.probability_of(Reach::goal(moved)), Ok(1.0));
    assert_eq!(network.mean_time_until(rich), Ok(f64::INFINITY));
}

#[test]
fn intervals_cover_the_truth_as_often_as_they_claim() {
    let mut draft = switch();
    let (off, on) = (draft.0.expressions.push(Node::Measure(0)), draft.0.expressions.push(Node::Measure(1)));
    let formula = draft.0.expressions.binary(Binary::Divide, off, on).into();
    draft.0.measures.push(Measure { name: "odds".into(), kind: MeasureKind::Result, formula });
    let network = draft.finish();
    assert_near(network.steady_state().unwrap().measure(2), 2.0, 1e-15);
    let simulate =
        |seed| network.simulate(&Simulation { time: 60.0, warm_up: 10.0, runs: 5, seed, confidence: 0.9 }).unwrap();
    for (measure, truth) in [(1, 1.0 / 3.0), (2, 2.0)] {
        let covers = |estimate: &Estimate| (estimate.mean - truth).abs() <= estimate.half_width;
        let covered = (0..1000).map(|seed| simulate(seed).measure(measure)).filter(covers).count();
        assert!((870..=930).contains(&covered), "{covered}");
    }
    assert_eq!(simulate(7).measure(0), simulate(7).measure(0));
    assert!(matches!(network.simulate(&Simulation { runs: 1, ..Simulation::default() }), Err(Error::Argument(_))));
}

#[test]
fn a_network_too_large_to_solve_is_simulated() {
    let simulation = Simulation { time: 20.0, warm_up: 2.0, confidence: 0.999, ..Simulation::default() };
    let estimate = sharing(31, 15).finish().simulate(&simulation).unwrap().measure(0);
    assert!(
        (estimate.mean - 13.882692597327825).abs() <= estimate.half_width && estimate.half_width < 0.1,
        "{estimate:?}"
    );
}

#[test]
fn measures_at_many_times_need_no_distributions() {
    let (network, times) = (line(4, 5).finish(), [2.0, 0.0, 0.3, 1e5]);
    for accumulated in [false, true] {
        for (time, found) in times.into_iter().zip(network.solver().measures_at(&network, &times, accumulated).unwrap())
        {
            let solution = if accumulated { network.accumulated(time) } else { network.transient(time) }.unwrap();
            found.iter().zip(solution.measures()).for_each(|(&found, expected)| assert_near(found, expected.1, 1e-9));
        }
    }
}

#[test]
fn a_goal_may_count_only_after_a_time() {
    // Waiting ends at 1 and failing at 0.5; a goal is left again at 2.
    for is_discrete in [false, true] {
        let (mut draft, unit) = (Draft::new([3]), if is_discrete { 0.25 } else { 1.0 });
        draft.0.discrete = is_discrete;
        [(1.0, 0, 1), (0.5, 0, 2), (2.0, 1, 0)].into_iter().for_each(|it| _ = draft.at(unit * it.0, [(0, it.1, it.2)]));
        let [waiting, goal] = [0, 1].map(|state| {
            let function = draft.is(0, state);
            draft.0.add_measure("", function)
        });
        let network = draft.finish();
        let chance = |reach| network.probability_of(reach).unwrap();
        // In steps, one that enters the goal at the earliest time counts.
        let waits = if is_discrete { 0.625_f64.powi(2) } else { (-4.5_f64).exp() };
        let ends = if is_discrete { 1.0 - 0.625_f64.powi(3) } else { 1.0 - (-3.0_f64).exp() };
        let late = Reach::goal(goal).holding(waiting).after(3.0);
        assert_near(chance(late), waits / 1.5, 1e-12);
        assert_near(chance(late.by(5.0)), waits * ends / 1.5, 1e-12);
        assert_near(chance(Reach::goal(goal).after(3.0).by(3.0)), network.transient(3.0).unwrap().measure(goal), 1e-12);
        assert!(matches!(network.probability_of(late.by(2.0)), Err(Error::Argument(_))));
    }
}

#[test]
fn a_measure_that_lives_in_negligible_states_keeps_its_digits() {
    let mut draft = Draft::new([40, 64]);
    draft.at(1.0, (0..39).map(|state| (0, state, state + 1)));
    draft.at(500.0, (0..64).map(|state| (1, state, (state + 1) % 64)));
    let far = draft.is(0, 32);
    draft.0.add_measure("far", far);
    let poisson = (1..=32).fold((-1.0_f64).exp(), |weight, count| weight / f64::from(count));
    assert_near(draft.finish().transient(1.0).unwrap().measure(0), poisson, 1e-8);
}
