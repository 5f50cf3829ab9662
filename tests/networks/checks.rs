//! Faults, deadlocks, classes and budgets.

use crate::models::{Draft, line, philosophers, sharing};
use crate::reference::{enumerate, outcomes, random_network};
use kronmark::network::*;
use kronmark_runtime::chain::numeric::{Components, Moves};
use kronmark_runtime::network::{BUILD_BUDGET, check};

fn only_fault(definition: &Definition) -> Fault {
    let report = check(definition, BUILD_BUDGET);
    assert_eq!(report.faults.len(), 1, "{report:?}");
    report.faults[0].clone()
}

/// A counter from 0 to `top` among four states, whose every step down is routed by `n/2` and `1 - n/2`.
fn routed(top: u32) -> Draft {
    let mut draft = Draft::new([4]);
    draft.at(1.0, (0..top).map(|n| (0, n, n + 1)));
    let (n, one) = (draft.state(0), draft.number(1.0));
    let half = draft.with(n, Binary::Divide, 2.0);
    let rest = draft.0.expressions.binary(Binary::Subtract, one, half);
    let step = |from, to, expr, origin| Move { from, to, probability: Formula { expr, origin: Origin(origin) } };
    let moves = (0..4).flat_map(|n| [step(n, 0, half, 7), step(n, n, rest, 8)]).collect();
    draft.0.events.push(Event { name: "reset".into(), rate: one.into(), parts: vec![Part { automaton: 0, moves }] });
    draft
}

#[test]
fn a_negative_probability_comes_with_its_place_state_and_value() {
    let fault = only_fault(&routed(3).0);
    assert_eq!(
        (fault.kind, fault.origin, &fault.witness[..], fault.value),
        (FaultKind::Probability, Origin(8), &[3][..], -0.5)
    );
    assert_eq!(fault.message, "the routing probability of `3 -> 3` on `reset` is -0.5 in the reachable state A[0] = 3");
    let network = routed(3).finish();
    assert_eq!(network.steady_state().unwrap_err(), fault.clone().into());
    assert_eq!(network.simulate(&Simulation::default()).unwrap_err(), fault.into());
}

#[test]
fn a_bad_value_in_an_unreachable_state_is_no_fault() {
    assert_eq!(check(&routed(2).0, BUILD_BUDGET).faults, []);
    assert_eq!(routed(2).finish().steady_state().unwrap().state_count() as usize, 3);
}

#[test]
fn finds_bad_sums_rates_measures_and_claims() {
    let mut draft = routed(2);
    draft.0.events[1].parts[0].moves[1].probability = draft.number(0.9).into();
    let fault = only_fault(&draft.0);
    assert_eq!((fault.kind, fault.origin, fault.value), (FaultKind::RoutingSum, Origin(7), 0.9));

    let inverse = |draft: &mut Draft| {
        let (one, second) = (draft.number(1.0), draft.state(1));
        draft.0.expressions.binary(Binary::Divide, one, second)
    };
    let mut draft = line(2, 3);
    draft.0.events[0].rate = inverse(&mut draft).into();
    let fault = only_fault(&draft.0);
    assert_eq!((fault.kind, fault.witness[1], fault.value), (FaultKind::Rate, 0, f64::INFINITY));

    // The last queue serves only when it is not empty.
    let mut draft = line(2, 3);
    draft.0.events[2].rate = inverse(&mut draft).into();
    assert!(draft.finish().steady_state().is_ok());

    let mut draft = line(2, 3);
    draft.0.measures[0].formula = inverse(&mut draft).into();
    assert_eq!(only_fault(&draft.0).kind, FaultKind::Measure);

    let mut draft = sharing(8, 4);
    let busy = draft.0.measures[0].formula.expr;
    draft.0.claim = Some(draft.with(busy, Binary::LessOrEqual, 4.0).into());
    assert_eq!(check(&draft.0, BUILD_BUDGET).faults, []);
    draft.0.claim = Some(draft.with(busy, Binary::Less, 4.0).into());
    let fault = only_fault(&draft.0);
    assert_eq!((fault.kind, fault.witness.iter().sum()), (FaultKind::Claim, 4));
}

#[test]
fn a_malformed_definition_is_a_fault_and_no_panic() {
    let damages: [fn(&mut Definition); 8] = [
        |it| it.automata.clear(),
        |it| it.automata[0].start = vec![(9, 1.0)],
        |it| it.events[0].parts[0].moves[0].to = 4,
        |it| it.events[1].parts[1].automaton = 0,
        |it| it.events[0].rate = Expr(999).into(),
        |it| it.expressions.nodes[1] = Node::Unary(Unary::Not, Expr(1)),
        |it| it.measures[0].kind = MeasureKind::Result,
        |it| it.joint_start = vec![(vec![0], 1.0)],
    ];
    for damage in damages {
        let mut definition = line(2, 3).0;
        damage(&mut definition);
        assert_eq!(only_fault(&definition).kind, FaultKind::Malformed);
        assert!(San::new(definition).is_err());
    }
}

#[test]
fn deadlocks_dead_events_and_classes_agree_with_enumeration() {
    for seed in 0..300 {
        let definition = random_network(seed);
        let (generator, report) = (enumerate(&definition), check(&definition, u64::MAX));
        assert_eq!(
            (&report.faults[..], report.reachable_states),
            (&[][..], Some(generator.len() as f64)),
            "seed {seed}"
        );
        let states: Vec<_> = generator.keys().collect();
        let never_fires =
            |&event: &usize| states.iter().all(|it| outcomes(&definition, &definition.events[event], it).is_empty());
        assert_eq!(
            report.dead_events,
            (0..definition.events.len()).filter(never_fires).collect::<Vec<_>>(),
            "seed {seed}"
        );

        let rows =
            generator.values().map(|row| row.iter().map(|(to, &rate)| (states.binary_search(&to).unwrap(), rate)));
        let components = Components::of(&Moves::from_rows(rows));
        let closed = components.members().into_iter().filter(|members| components.is_recurrent(members[0]));
        let (stuck, mut sizes): (Vec<usize>, Vec<usize>) =
            closed.map(|members| members.len()).partition(|&size| size == 1);
        let mut found: Vec<_> = report.closed_classes.unwrap().iter().map(|class| class.states as usize).collect();
        sizes.sort_unstable();
        found.sort_unstable();
        assert!(found == sizes || (report.more_classes && sizes.len() > found.len()), "seed {seed}");
        assert_eq!(report.irreducible, Some(components.is_closed.len() == 1), "seed {seed}");
        assert_eq!(report.deadlocks.as_ref().map_or(0.0, |it| it.count), stuck.len() as f64, "seed {seed}");

        if let Some(Deadlocks { state, path, .. }) = report.deadlocks {
            let Path { start, steps } = path.unwrap();
            let end = steps.into_iter().fold(start, |from, (event, to)| {
                assert!(
                    outcomes(&definition, &definition.events[event], &from).iter().any(|it| it.0 == to),
                    "seed {seed}"
                );
                to
            });
            assert!(end == state && generator[&end].is_empty(), "seed {seed}");
        }
    }
}

#[test]
fn billions_of_states_are_checked_within_the_build_budget() {
    for (draft, states) in
        [(sharing(31, 15), 2f64.powi(30)), (line(10, 7), 2f64.powi(30)), (philosophers(24), 1_311_738_121.0)]
    {
        let report = check(&draft.0, BUILD_BUDGET);
        assert_eq!((report.complete, report.reachable_states, report.irreducible), (true, Some(states), Some(true)));
    }
}

#[test]
fn what_the_budget_leaves_out_is_checked_at_the_solve() {
    let report = check(&routed(3).0, 10);
    assert_eq!((report.complete, report.faults.len(), report.reachable_states), (false, 0, None));
    let network = line(3, 7).finish();
    let mut solver = network.solver().with_options(Options { budget: Some(1000), ..Options::default() });
    assert_eq!(solver.steady_state(&network).unwrap_err(), Error::OverBudget);
}

#[test]
fn parameters_are_checked_at_each_solve_and_explored_only_when_a_rate_vanishes() {
    let mut network = sharing(6, 3).finish();
    let mut solver = network.solver();
    let mut solve = |demand| {
        network.set("demand", demand).unwrap();
        (solver.steady_state(&network).map(|solution| solution.state_count() as usize), solver.explorations())
    };
    assert_eq!([solve(1.0), solve(2.5), solve(0.0)], [(Ok(42), 1), (Ok(42), 1), (Ok(1), 2)]);
    assert!(matches!(solve(-1.0).0, Err(Error::Fault(fault)) if fault.kind == FaultKind::Rate && fault.value == -1.0));
    assert!(matches!(solve(f64::NAN).0, Err(Error::Argument(text)) if text.contains("demand")));
}

#[test]
fn a_network_too_large_for_memory_is_refused_with_its_size() {
    let mut switches = Draft::new([2; 40]);
    (0..40).for_each(|switch| _ = switches.at(1.0, [(switch, 0, 1), (switch, 1, 0)]));
    switches.at(1.0, (0..40).map(|switch| (switch, 1, 0)));
    let message = switches.finish().steady_state().unwrap_err().to_string();
    assert!(message.contains("1099511627776 reachable states") && message.contains("memory"), "{message}");
    assert!(matches!(sharing(60, 30).finish().transient(1.0), Err(Error::TooLarge { states, .. }) if states > 6e17));
}
