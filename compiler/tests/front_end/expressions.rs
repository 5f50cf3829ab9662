use crate::{accepted, refused, with_row};

const DEFINITIONS: &str = "const N = 2 * HALF; const HALF = 4; const TABLE = [[1, 2], [3, 4]];
    let left(i) = (i - 1) % N; let plus(a, b) = a + b; let triangle(n) = sum(i in 1..=n: i);";

fn check(condition: &str) -> String {
    with_row(DEFINITIONS, &format!("[({condition}), _, 0]"))
}

#[track_caller]
fn hold(conditions: &[&str]) {
    for condition in conditions {
        assert_eq!(accepted(&check(condition)).definition.emissions[0].get(0), 1.0, "{condition}");
        assert_eq!(accepted(&check(&format!("!({condition})"))).definition.emissions[0].get(0), 0.0);
    }
}

#[test]
fn arithmetic_is_exact() {
    hold(&[
        "0.1 + 0.2 == 0.3",
        "1/3 * 3 == 1",
        "1_000 == 1e3 && 2.5E-1 == 1/4 && 1. == 1 && 1e+2 == 100",
        "1 + 1e-30 > 1",
        "1e-400 * 1e400 == 1",
        "0.123456789012345678901234567890123456789012 * 1e42 % 1000 == 12",
        "pow(2, 600) % 7 == 1",
        "pow(2, 127) - 1 + 1 == pow(4, 63) * 2",
        "-pow(-2, 127) == pow(2, 127)",
        "pow(2/3, -2) == 9/4 && pow(0, 0) == 1 && pow(-2, 3) == -8 && pow(2/2, 1000000000) == 1",
        "pow(0.9, 60) * pow(10, 60) == pow(9, 60)",
        "1 / -4 == -0.25",
        "sum(k in 1..=200: 1 / (k * (k + 1))) > 0.995",
    ]);
}

#[test]
fn operators_have_rusts_precedence() {
    hold(&[
        "2 + 3 * 4 == 14",
        "10 - 4 - 3 == 3 && 24 / 4 / 2 == 3 && 2 * 7 % 4 == 2",
        "-2 * -3 == 6",
        "true || false && false",
        "!false && 1 < 2 && 2 <= 2 && 3 > 2 && 3 >= 3 && 1 != 2",
        "(1 < 2) + (2 < 3) == 2",
    ]);
}

#[test]
fn remainders_are_never_negative() {
    hold(&["left(0) == 7", "-7 % 3 == 2 && 7 % -3 == 1 && -7 % -3 == 2", "-0.25 % 1 == 0.75"]);
}

#[test]
fn only_the_needed_side_is_evaluated() {
    hold(&[
        "true || 1 / 0 == 1",
        "!(false && 1 / 0 == 1)",
        "if N == 1 { 1 / 0 } else if N == 8 { 5 } else { 1 / 0 } == 5",
        "any(i in 0..5: 1 / (1 - i) == 1)",
    ]);
}

#[test]
fn functions() {
    hold(&[
        "min(3, 1, 2) == 1 && max(3, 1, 2) == 3 && max(TABLE[1]) == 4 && sum(TABLE[0]) == 3 && len(TABLE) == 2",
        "abs(-2.5) == 2.5 && floor(-2.5) == -3 && ceil(-2.5) == -2 && ceil(2) == 2 && floor(sqrt(10)) == 3",
        "sqrt(16) == 4 && TABLE[sqrt(1)][0] == 3 && exp(0) == 1 && ln(1) == 0",
        "abs(ln(exp(2.5)) - 2.5) < 1e-15 && abs(pow(2, 0.5) - sqrt(2)) < 1e-15",
        "exp(-800) > 0 && 1 - 10 * exp(-800) == 1",
        "abs(ln(pow(0.999, 100000)) + 100.05003335835335) < 1e-10",
    ]);
}

#[test]
fn folds() {
    hold(&[
        "sum(i in 1..=4, j in 0..i: 1) == 10 && sum(i in 3..1: i) == 0",
        "count(i in 0..N: i % 2 == 0) == 4",
        "all(i in 0..0: false) && !any(i in 0..0: true) && !all(i in 0..3: i < 2)",
        "min(x in [4, 2, 9]: x) == 2 && max(i in 0..N: left(i)) == 7",
        "count(s in states: s == Sunny) == 1 && count(s in signals: s != A) == 2",
    ]);
}

#[test]
fn calls_keep_their_variables_apart() {
    hold(&[
        "plus(100, sum(i in 0..3: i)) == 103",
        "sum(i in 1..=3: triangle(i) * i) == 25",
        "plus(plus(1, 2), plus(3, 4)) == 10",
    ]);
}

#[test]
fn mistakes() {
    for (expression, words) in [
        ("1 / (N - 8)", "division by zero"),
        ("1 % 0", "division by zero"),
        ("pow(0, -1)", "division by zero"),
        ("TABLE[2][0]", "index 2 is out of range"),
        ("TABLE[0][-1]", "index -1 is out of range"),
        ("TABLE[0.5][0]", "expected a whole number, found `0.5`"),
        ("sum(i in 0..2.5: i)", "expected a whole number"),
        ("count(i in 0..2: i)", "expected a truth value, found `0` (where i = 0)"),
        ("min(i in 0..0: i)", "no values"),
        ("ln(0)", "above 0"),
        ("sqrt(-1)", "not negative"),
        ("pow(-8, 1/3)", "whole powers"),
        ("exp(1000)", "outside the range"),
        ("exp(-800) * 1e300", "outside the range"),
        ("Rainy + 1", "expected a number, found `Rainy`"),
        ("left(1, 2)", "takes 1 argument, not 2"),
        ("left", "takes 1 argument, not 0"),
        ("pow(2)", "takes 2 arguments, not 1"),
        ("if true { 1 } else { Nowhere }", "unknown name `Nowhere`"),
        ("log(2)", "unknown function `log`"),
        ("1 < 2 < 3", "cannot be chained"),
        ("2 ^ 3", "not an operator"),
        ("0x1f", "in decimal"),
        ("0.5f64", "without a suffix"),
        (".5", "digit before its point"),
    ] {
        refused(&check(expression), words);
    }
}

#[test]
fn a_definition_cannot_refer_to_itself() {
    refused(&with_row("const X = Y; const Y = X;", "[X, Y, _]"), "refers to itself");
    refused(&with_row("let f(n) = f(n - 1);", "[f(1), 0, _]"), "`f` refers to itself");
}
