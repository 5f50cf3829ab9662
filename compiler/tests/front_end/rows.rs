use crate::{RAINY, accepted, attempt, errors, refused, with_row};

#[test]
fn every_form_gives_the_nearest_floats() {
    for (row, values) in [
        ("[0.7, 0.2, 0.1]", [0.7, 0.2, 0.1]),
        ("[0.7, _, 0.1]", [0.7, 0.2, 0.1]),
        ("{ C: 0.25, A: _ }", [0.75, 0.0, 0.25]),
        ("{ _: 0.1, B: 0.8 }", [0.1, 0.8, 0.1]),
        ("{ B: _, _: 0.1 }", [0.1, 0.8, 0.1]),
        ("{ B: 0.4, _: _ }", [0.3, 0.4, 0.3]),
        ("{ A: 0, _: _ }", [0.0, 0.5, 0.5]),
        ("{ A: 1, B: 0, C: 0, _: 0.5 }", [1.0, 0.0, 0.0]),
        ("uniform", [1.0 / 3.0; 3]),
        ("normalize [1, 2, 7]", [0.1, 0.2, 0.7]),
        ("normalize [0.1, 0.2, 0.7]", [0.1, 0.2, 0.7]),
        ("normalize { A: 6, _: 2 }", [0.6, 0.2, 0.2]),
        ("normalize [1e400, 3e400, 0]", [0.25, 0.75, 0.0]),
        ("normalize [1e-400, 3e-400, 0]", [0.25, 0.75, 0.0]),
        ("normalize [sqrt(4), 1, 1]", [0.5, 0.25, 0.25]),
        ("normalize WEIGHTS", [0.125, 0.25, 0.625]),
        ("normalize [for i in 1..=3 { i * i - 1 }]", [0.0, 3.0 / 11.0, 8.0 / 11.0]),
        ("[if false { 1 } else { 0.5 }, if true { 1 } else { 0 } / 4, _]", [0.5, 0.25, 0.25]),
        ("{ if false { A } else { B }: 0.5, if false { A: 0.5 } else { C: 0.5 } }", [0.0, 0.5, 0.5]),
        ("if 1 > 2 { uniform } else { { C: 1 } }", [0.0, 0.0, 1.0]),
        ("{ for s in [A, C] { s: 0.5 } }", [0.5, 0.0, 0.5]),
        ("[0.99999999999999999999, _, 0]", [1.0, 1e-20, 0.0]),
        ("[1e-300, _, 5e-324]", [1e-300, 1.0, 5e-324]),
        ("[0.12345678901234568, 0.8765432109876543, 0]", [0.12345678901234568, 0.8765432109876543, 0.0]),
    ] {
        let model = accepted(&with_row("const WEIGHTS = [1, 2, 5];", row));
        assert_eq!(model.definition.emissions[1].values(3).collect::<Vec<_>>(), values, "{row}");
    }
}

#[test]
fn a_sum_may_miss_1_by_a_trillionth() {
    assert!(attempt(&with_row("", "[0.5, 0.4999999999991, 0]")).is_ok());
    refused(&with_row("", "[0.5, 0.4999999999989, 0]"), "sums to 0.9999999999989, not 1");
}

#[test]
fn mistakes() {
    for (row, words) in [
        ("[0.5, 0.4, 0]", "sums to 0.9, not 1"),
        ("{}", "sums to 0, not 1"),
        ("{ A: 0.5, B: 0.2, C: 0.2, _: _ }", "sums to 0.9, not 1"),
        ("[30, 20, 50]", "has 30, which is outside 0..=1"),
        ("[1, -1e-400, 0]", "outside 0..=1"),
        ("[0.5, 0.5]", "has 2 values, but the model has 3 signals"),
        ("[0.5, 0.5, 0, 0]", "has 4 values"),
        ("{ A: 0.5, A: 0.5 }", "names `A` twice"),
        ("{ for i in 0..1000 { B: 0.001 } }", "names `B` twice"),
        ("{ _: 0.1, _: 0.1 }", "names `_` twice"),
        ("[_, _, 0]", "more than one `_`"),
        ("[0.7, 0.7, _]", "sums to 1.4 without its `_`"),
        ("normalize [1, _, 1]", "nothing is left"),
        ("normalize [0, 0, 0]", "no weight above 0"),
        ("normalize [1, -1, 1]", "negative weight"),
        ("[1e-400, _, 0]", "too small for `f64`"),
        ("normalize [exp(-800), 1, 1]", "too small for `f64`"),
        ("normalize [1e-200, 1e200, 0]", "too small for `f64`"),
        ("{ Rainy: 1 }", "`Rainy` is a state, not a signal"),
        ("{ 0: 1 }", "expected a signal, found `0`"),
        ("A", "expected a row"),
        ("silent", "every state is silent"),
        ("normal(mean: 0, sd: 1)", "cannot be a distribution"),
        ("mixture { 1: normal(mean: 0, sd: 1) }", "cannot be a distribution"),
    ] {
        refused(&with_row("", row), words);
    }
}

#[test]
fn arms_come_from_loops_conditions_and_the_default() {
    let model = accepted(
        "const N = 4; states 0..N; signals 0..1; start N - 1; end { for i in 0..N { if i != 1 { i } } }
         transitions { _ => { 0: 1 }; for i in 0..N { if i % 2 == 0 { i => { (i + 1) % N: 1 } } } }
         emissions { _ => [1] }",
    );
    let definition = model.definition;
    let next: Vec<_> = definition.transitions.iter().map(|row| row.entries[0]).collect();
    assert_eq!(next, [(1, 1.0), (0, 1.0), (3, 1.0), (0, 1.0)]);
    assert_eq!(definition.start.entries, [(3, 1.0)]);
    assert_eq!(definition.end, Some(vec![0, 2, 3]));
}

#[test]
fn filled_rows_are_never_expanded() {
    let model = accepted(
        "states 0..5000; signals 0..50000; start uniform; transitions { _ => uniform }
         emissions { for i in 0..5000 { i => { i: 0.5, _: _ } } }",
    );
    let definition = model.definition;
    assert!(definition.transitions.iter().all(|row| row.entries.is_empty() && row.fill == 0.0002));
    assert!(definition.emissions.iter().all(|row| row.entries.len() == 1 && row.fill == 0.5 / 49999.0));
}

#[test]
fn one_mistake_gives_one_error() {
    let emissions = |arms| format!("{RAINY} signals {{ A, B }} emissions {{ {arms} }}");
    refused(&emissions("Rainy => [1, 0], Suny => [0, 1]"), "unknown name `Suny`");
    refused(&emissions("for i in 0..1/0 { Rainy => [1, 0] }"), "division by zero");
    refused(&emissions("Rainy => [1, 0]"), "`emissions` has no row for `Sunny`");
    refused(&emissions("_ => [1, 0], _ => [0, 1]"), "the default emission row is given twice");
    refused(&with_row("const P = 1 / 0;", "[P, P, P]"), "division by zero");
}

#[test]
fn every_mistake_is_reported_in_order() {
    let found = errors(
        "states { Rainy, Sunny } signals { A, B } start [0.5];
         transitions { Rainy => [0.5, 0.6], Sunny => { Rany: 1 } } emissions { Sunny => [1 / 0, 2] }",
    );
    let wanted = ["has 1 value", "sums to 1.1", "`Rany`", "no row for `Rainy`", "division by zero", "has 2"];
    assert_eq!(found.len(), wanted.len(), "{found:#?}");
    assert!(found.iter().zip(wanted).all(|(found, wanted)| found.contains(wanted)), "{found:#?}");
}

#[test]
fn a_loop_reports_its_mistake_once() {
    let body = "states 0..900; signals 0..1; start 0; emissions { _ => [1] } transitions { for i in 0..900 { i => { i: 0.5 } } }";
    refused(body, "the transition row of `0` sums to 0.5, not 1 (where i = 0)");
    assert!(attempt(body).unwrap_err().to_string().contains("899 more times"));
}

#[test]
fn unreachable_states_and_unemitted_signals_are_warned_of() {
    let warnings = crate::attempt(
        "states { A, B, C, D } signals { X, Y, Z } start A;
         transitions { A => { B: 1 }, B => { D: 0, _: _ }, _ => { C: 1 } } emissions { _ => { Y: 0, _: 0.5 } }",
    )
    .unwrap()
    .warnings;
    let titles: Vec<_> = warnings.iter().filter_map(|warning| warning.lines().next()).collect();
    assert_eq!(
        titles,
        ["warning: state `D` cannot be reached from the start", "warning: signal `Y` can never be emitted"]
    );
    assert!(crate::attempt(&with_row("", "uniform")).unwrap().warnings.is_empty());
}
