//! Each of these would otherwise overflow the stack, fill the memory or run for hours.

use crate::{RAINY, accepted, errors, refused, with_row};

fn with_const(value: &str) -> String {
    with_row(&format!("const X = {value};"), "uniform")
}

#[test]
fn deep_nesting() {
    for (open, close) in [("(", ")"), ("[", "]"), ("-", ""), ("abs(", ")"), ("if ", " { true } else { true }")] {
        refused(&with_const(&format!("{}1{}", open.repeat(20_000), close.repeat(20_000))), "limit of 64");
    }
    refused(&with_row("", &format!("{} uniform", "normalize ".repeat(20_000))), "limit of 64");
}

#[test]
fn long_expressions_are_not_deep() {
    let sum = accepted(&with_row("", &format!("[{}0, _, 0]", "0.00001 + ".repeat(50_000))));
    assert_eq!(sum.definition.emissions[0].get(0), 0.5);
    let choice = accepted(&with_row("", &format!("[({} {{ 1 }}), _, 0]", "if false { 0 } else ".repeat(5_000))));
    assert_eq!(choice.definition.emissions[0].get(0), 1.0);
}

#[test]
fn long_chains_of_definitions() {
    let chain = |link: fn(usize) -> String| with_row(&(0..2_000).map(link).collect::<String>(), "uniform");
    let forward = chain(|n| format!("const C{n} = sum(i in 0..1: C{});", n + 1)) + "const C2000 = 1;";
    assert!(errors(&forward)[0].contains("limit of 256"));
    let lists = chain(|n| format!("const C{} = [C{n}];", n + 1)) + "const C0 = 1;";
    refused(&lists, "lists nest past the limit of 64");
}

#[test]
fn huge_loops_sets_and_numbers() {
    refused(&with_const("sum(i in 0..1e12: i)"), "limit of 100000000 steps");
    refused(&with_const("sum(i in -9e18..=9e18: i)"), "limit of 100000000 steps");
    refused(&with_const("sum(i in 0..1e30: i)"), "too large");
    refused(&with_const("pow(10, 1000000000)"), "limit of 8192 bits");
    refused(&with_const("1e999999999"), "limit of 8192 bits");
    for signals in ["0..1e9;", "{ S[0..1e9][0..1e9][0..1e9] }", r"{ '\0'..='\u{10ffff}' }"] {
        refused(&format!("{RAINY} signals {signals} emissions {{ _ => uniform }}"), "limit of 1048576");
    }
}

#[test]
fn a_default_row_counts_once_for_each_state() {
    let body = "states 0..100000; signals 0..1000; start 0; transitions { _ => uniform }
        emissions { _ => normalize [for k in 0..1000 { k }] }";
    refused(body, "limit of 16777216 stored entries");
}

#[test]
fn diagnostics_stop_at_a_hundred() {
    let found = errors(&with_const(&format!("[{}]", "Nowhere, ".repeat(5_000))));
    assert_eq!(found.len(), 100);
    assert!(found[99].contains("stopping after 100"));
}

#[test]
fn a_loop_that_may_not_come_again_is_no_runaway() {
    let values = [
        "sum(i in 0..20000: if i == 0 { sum(j in 0..20000: 1) } else { 0 })",
        "count(i in 0..20000: i == 0 && all(j in 0..20000: true))",
        "any(i in 0..20000, j in 0..20000: j == 3)",
        "sum(i in 0..20000, j in 0..20000 * (i == 0): 1)",
        "sum(i in 0..20000: LATER); const LATER = sum(j in 0..20000: 1)",
    ];
    values.into_iter().for_each(|value| drop(accepted(&with_const(value))));
    refused(&with_const("sum(i in 0..20000: sum(j in 0..20000: 1))"), "limit of 100000000 steps");
}

#[test]
fn a_mistake_in_a_long_line_is_shown_briefly_at_its_column() {
    let (before, name) = ("1, ".repeat(100_000), "é".repeat(100_000));
    let error = crate::attempt(&with_const(&format!("[{before}{name}, {before}]"))).unwrap_err().to_string();
    assert!(error.len() < 5000 && error.contains("unknown name `éé") && error.contains("m.km:2:300012\n"), "{error}");
}
