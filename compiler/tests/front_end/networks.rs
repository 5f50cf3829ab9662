//! `san` and `chain`, loaded at run time.

use kronmark_compiler::{Compiled, Error, Model, Overrides, compile};
use kronmark_runtime::network::prelude::*;

const QUEUE: &str = "automaton Queue { states 0..=3; for n in 0..3 { n -> n + 1 at 1; n + 1 -> n at 1; } }";

fn san(body: &str) -> Result<Compiled, Error> {
    compile("m.km", &format!("san M {{\n{body}\n}}"), &Overrides::new())
}

/// The long-run value of the last measure.
#[track_caller]
fn assert_last(compiled: Result<Compiled, Error>, wanted: f64) {
    let solution = compiled.unwrap().to_network().unwrap().steady_state().unwrap();
    let (name, found) = solution.measures().last().unwrap();
    assert!((found - wanted).abs() < 1e-12, "{name} is {found}, not {wanted}");
}

#[test]
fn a_function_of_the_state_has_the_value_that_it_has_for_a_const() {
    let functions = [
        "X * 0.1 == 0.3",
        "0.3 - X / 10 + X * X / 7",
        "(X - 5) % 3 + X / 2 % 1",
        "(X * 0.1 + 0.2) * 10 == 3",
        "if X > 0 { 1 / X } else if X == 0 { 7 } else { ln(X) }",
        "X != 0 && 6 / X > 2 || !(X < 3)",
        "floor(X * 0.7) + ceil(-X / 2) + abs(1 - X) + pow(2, X) + exp(X) + sqrt(X)",
        "min(X, 2, 5 - X) + max([X / 3, 0.5])",
        "count(k in 0..5: k < X || k == 4) + sum(k in 0..3: k * X)",
        "any(k in 0..2: X == k) + 2 * all(k in 0..2: X > k) + 4 * any(k in 0..2: k == 1 || X == 0)",
        "[[1, 2], [3, 4.5]][X % 2][X > 1]",
        "(if X < 2 { [1, 2] } else { [3, 5] })[1]",
    ];
    for function in functions {
        let fixed = format!("let f(X) = {function}; measure gap = abs(f(Queue) - [f(0), f(1), f(2), f(3)][Queue]);");
        assert_last(san(&format!("{QUEUE} {fixed}")), 0.0);
    }
}

#[test]
fn automata_compare_by_name() {
    let cycle = |name: &str, states: &str| {
        format!("automaton {name} {{ states {{ {states} }} for a in states, b in states {{ a -> b at 1; }} }}")
    };
    let automata = cycle("P", "A, B") + &cycle("Q", "C, B, A");
    assert_last(san(&format!("{automata} measure same = P == Q;")), 2.0 / 6.0);
    assert_last(san(&format!("{automata} measure chosen = Q == if P == A {{ C }} else {{ P }};")), 2.0 / 6.0);
}

#[test]
fn blocking_repeats_and_families() {
    let blocked = "automaton A { states 0..2; 0 -> 1 on go; } automaton B { states 0..1; blocks go; } event go = 1;";
    assert_last(san(&format!("{blocked} measure moved = A;")), 0.0);
    assert_last(san("automaton A { states 0..2; 0 -> 1 at 1; 0 -> 1 at 2; 1 -> 0 at 1; } measure up = A;"), 0.75);
    let tokens = "automaton Node[i in 0..3] { states 0..=1 + i; if i == 0 { start 1; }
        for j in 0..3 { if j != i { 1 -> 0 on send[i][j]; 0 -> 1 on send[j][i]; } } }
        event send[i in 0..3][j in 0..3] = 1; measure flow = sum(i in 0..3, j in 0..3: throughput(send[i][j]));";
    assert_last(san(tokens), 2.0);
    assert!(san(tokens).unwrap().warnings[0].contains("`send[0][0]`, `send[1][1]` and `send[2][2]` can never fire"));
    assert_last(san(&format!("{QUEUE} measure n = Queue; result b = 2 * a; result a = n + 1; result c = b + a;")), 7.5);
}

#[test]
fn a_fault_needs_a_reachable_witness() {
    let unreached = "automaton Queue { states 0..=3; 0 -> 1 at 1; for n in 1..=3 { n -> 0 at 2 - Queue; } }";
    assert_last(san(&format!("{unreached} measure busy = [0, 1][Queue];")), 0.5);
    let error = san(&format!("{QUEUE} measure big = [1, 2, 3][Queue] > 1;")).unwrap_err().to_string();
    assert!(error.contains("Queue = 3"), "{error}");
}

#[test]
fn mistakes_are_named() {
    let mistakes = [
        ("const A = Queue;", "a const cannot read"),
        ("param a = 1; param b = a;", "fixed at build time"),
        ("param a = [1, 2];", "expected a number"),
        ("measure m = if Queue { 1 } else { 0 };", "expected a truth value"),
        ("measure m = steady(Queue);", "only in an `assert`"),
        ("measure m = 1; assert m < 2;", "cannot read the state or a measure directly"),
        ("measure m = 1; result r = m; assert mean_time(r) < 2;", "no value in a single state"),
        ("assert at(-1, Queue) < 2;", "cannot be solved"),
        ("measure Queue = 1;", "used for two things"),
        ("measure m = Queue[0];", "takes 0 indices"),
        ("measure m[i in 0..2, j in 0..i] = 1;", "cannot depend on another"),
        ("automaton A { states 0..2; 0 -> 1 on e; } event e = 1; measure m = e;", "throughput(e)"),
        ("automaton A { states 0..2; 0 -> 1 on e; } event e = throughput(e);", "only a measure"),
        ("automaton A { states 0..2; 0 -> 1 on e[2]; } event e[i in 0..2] = 1;", "index 2 is out of range"),
        ("automaton A { states { X, Y } X -> Y at A; }", "the named state of `A`"),
        ("automaton A { states 0..2; if Queue > 0 { 0 -> 1 at 1; } }", "depends on the state"),
        ("automaton A[i in 0..1e9] { states 0..2; }", "pass the limit"),
        ("automaton A { 0 -> 1 at 1; }", "has no `states`"),
    ];
    for (mistake, words) in mistakes {
        let error = san(&format!("{QUEUE} {mistake}")).map(drop).expect_err(mistake).to_string();
        assert!(error.contains(words) && error.matches("error:").count() == 1, "{mistake}: {error}");
    }
}

#[test]
fn checks_past_the_budget_run_at_the_first_solve() {
    let text = format!("san M {{\n{QUEUE}\nreachable = Queue < 3; }}");
    let compiled = compile("m.km", &text, Overrides::new().check_budget(1)).unwrap();
    assert!(matches!(&compiled.model, Model::Network(model) if !model.findings.as_ref().unwrap().complete));
    let Err(kronmark_runtime::network::Error::Fault(fault)) = compiled.to_network().unwrap().steady_state() else {
        panic!()
    };
    assert_eq!((compiled.locate(fault.origin), &fault.witness[..]), ("m.km:3", &[3][..]));
}

#[test]
fn overrides_reach_params_and_add_conditions() {
    let text = format!("san M {{ const A = 1; param p = 2 * A; {QUEUE} measure full = Queue == 3; result r = p; }}");
    assert_last(compile("m.km", &text, Overrides::new().set("A", 4)), 8.0);
    assert_last(compile("m.km", &text, Overrides::new().set("p", "1/4")), 0.25);
    assert_last(compile("m.km", &text, Overrides::new().condition("full || Queue == A")), 0.5);
    let error = compile("m.km", &text, Overrides::new().condition("ful")).unwrap_err().to_string();
    assert!(error.contains("in the condition `ful`") && error.contains("did you mean `full`?"), "{error}");
}
