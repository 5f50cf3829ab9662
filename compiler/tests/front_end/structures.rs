//! Models with `chain` blocks, and with silent states.

use crate::{accepted, attempt, errors, hmm, refused};
use kronmark_compiler::{HmmModel, Overrides, compile};
use kronmark_runtime::model::{Output, Structure};

pub const LAMP: &str = "chain Lamp { states { Off, On } start Off; transitions { _ => uniform } }";
pub const DIAL: &str = "chain Dial { states 1..=4; start uniform; transitions { _ => uniform } }";
const COIN: &str = "signals { H, T } emissions { _ => uniform }";

pub fn structure(model: &HmmModel) -> &Structure {
    model.definition.structure.as_ref().expect("it has chains")
}

/// A third chain, of the states `A` and `B`, with these arms.
fn with_arms(definitions: &str, arms: &str) -> String {
    format!(
        "{definitions} {LAMP} {DIAL} chain X {{ states {{ A, B }} start uniform; transitions {{ {arms} }} }} {COIN}"
    )
}

#[test]
fn a_table_has_a_row_for_each_state_of_the_chains_that_it_reads() {
    type Expected = fn(&[u32]) -> f64;
    let cases: [(&str, &str, &[usize], Expected); 9] = [
        ("", "_ => [0.25, _]", &[], |_| 0.25),
        ("", "A => [0.25, _], B => [1, 0]", &[2], |it| [0.25, 1.0][it[2] as usize]),
        ("", "_ => { X: 0.75, _: _ }", &[2], |it| [0.75, 0.25][it[2] as usize]),
        ("", "_ => [Dial / 8 + (Lamp == On) / 4, _]", &[0, 1], |it| f64::from(it[1] + 1 + 2 * it[0]) / 8.0),
        ("let lit = Lamp == On; let share = if lit { 1 / Dial } else { 0 };", "_ => [share, _]", &[0, 1], |it| {
            f64::from(it[0]) / f64::from(it[1] + 1)
        }),
        ("", "if Lamp == On { _ => [1, 0] } else { A => [0, 1], B => uniform }", &[0, 2], |it| {
            if it[0] == 1 { 1.0 } else { f64::from(it[2]) / 2.0 }
        }),
        // A loop's end needs a definite state, and so does a guarded index.
        ("", "_ => [sum(k in 0..Dial: 1 / 8) * (1 + (Lamp == On)), _]", &[0, 1], |it| {
            f64::from((it[1] + 1) * (it[0] + 1)) / 8.0
        }),
        ("const P = [0.1, 0.2];", "_ => [if Dial < 3 { P[Dial - 1] } else { 0 }, _]", &[1], |it| {
            [0.1, 0.2, 0.0, 0.0][it[1] as usize]
        }),
        // In floats, 1/10 + 2/10 is not 3/10.
        ("", "_ => if Dial / 10 + 0.2 * (Lamp == On) == 0.3 { [1, 0] } else { [0, 1] }", &[0, 1], |it| {
            f64::from(it[1] + 2 * it[0] == 2)
        }),
    ];
    for (definitions, arms, reads, expected) in cases {
        let model = accepted(&with_arms(definitions, arms));
        let (structure, table) = (structure(&model), &structure(&model).chains[2].transitions);
        assert_eq!(table.reads, reads, "{arms}");
        for states in (0..16).map(|joint| structure.split(joint)) {
            assert_eq!(table.get(structure.context(reads, &states)).get(0), expected(&states), "{arms} in {states:?}");
        }
    }
}

#[test]
fn contexts_that_agree_on_a_count_share_a_row() {
    let model = accepted(
        "chain Bit[i in 0..16] { states 0..2; start uniform; transitions { _ => uniform } }
        signals 0..2; emissions { _ => [count(i in 0..16: Bit[i] == 1) / 16, _] }",
    );
    let Output::Signals { rows, .. } = &structure(&model).outputs[0] else { panic!("not signals") };
    assert_eq!((rows.cases.len(), rows.get(0b1011_0000_0000_0001).get(0)), (17, 0.25));
    assert_eq!(model.states.name(5), "0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,1");
}

#[test]
fn a_sum_over_chains_is_additive() {
    let output = |emission: &str| {
        structure(&accepted(&format!("{LAMP} {DIAL} emissions {{ _ => {emission} }}"))).outputs[0].clone()
    };
    let Output::Additive(sum) = output("normal(mean: [5 - (Dial * Dial + 3 * (Lamp == On)) / 2, Dial], sd: [1, 2])")
    else {
        panic!("not additive")
    };
    assert_eq!((sum.mean([1, 2]), &sum.contributions[0]), (vec![-1.0, 3.0], &vec![vec![0.0, 0.0], vec![-1.5, 0.0]]));
    for other in [
        "normal(mean: Dial * (Lamp == On), sd: 1)",
        "normal(mean: Dial + (Lamp == On), sd: Dial)",
        "normal(mean: Dial, sd: 1)",
    ] {
        assert!(matches!(output(other), Output::Distributions(_)), "{other}");
    }
}

#[test]
fn signals_may_be_named_like_states() {
    let model = accepted(&format!(
        "{LAMP} signals {{ On, Off, Broken }} emissions {{ _ => normalize {{ for s in signals {{ s: 1 + 7 * (s == Lamp) }} }} }}"
    ));
    let Output::Signals { rows, .. } = &structure(&model).outputs[0] else { panic!("not signals") };
    assert_eq!(Vec::from_iter(rows.get(0).values(3)), [0.1, 0.8, 0.1]);
}

#[test]
fn a_bad_row_is_named_with_its_state() {
    for (arms, words) in [
        ("_ => [Dial / 3, _]", "has 1.3333333333333333, which is outside 0..=1 (where Dial = 4)"),
        (
            "A => [0.5, 0.5 - (Lamp == On && Dial == 2) / 10], B => uniform",
            "row of `A` sums to 0.9, not 1 (where Lamp = On, Dial = 2)",
        ),
        ("_ => [1 / (Dial - 3) / (Dial - 3), _]", "division by zero (where Dial = 3)"),
        ("_ => { Lamp: 1 }", "`Off` is not a state of `X`"),
        ("_ => [Lamp == A, _]", "`A` is not a state of `Lamp`"),
        ("_ => [Lamp, _]", "expected a number, found the named state of `Lamp`"),
        ("A => uniform", "has no row for `B`"),
        ("_ => silent", "cannot be `silent`"),
    ] {
        refused(&with_arms("", arms), words);
    }
}

#[test]
fn misplaced_sections_are_refused() {
    for (body, words) in [
        (format!("{LAMP} {COIN} start Off;"), "has no states of its own"),
        (format!("{LAMP} signals {{ H }} emissions {{ On => [1], _ => [1] }}"), "no arm for a state"),
        (format!("{LAMP} signals {{ H }} emissions {{ _ => {{ On: 1 }} }}"), "`On` is not a signal here"),
        (format!("{LAMP} {LAMP} {COIN}"), "`Lamp` is declared twice"),
        (format!("{LAMP} output Y {{ {COIN} }} emissions {{ _ => uniform }}"), "emits nothing else"),
        (format!("{LAMP} output Y {{ signals 0..2; }}"), "`Y` has no `emissions`"),
        (format!("{LAMP} output Y {{ {COIN} states {{ A }} }}"), "unknown section `states`"),
        (format!("{} {COIN} output Y {{ {COIN} }}", crate::RAINY), "needs a model with `chain` blocks"),
        (format!("chain C {{ states 0..2; start 0; }} {COIN}"), "`C` has no `transitions`"),
        (format!("chain C[i in 0..0] {{ states 0..2; start 0; transitions {{}} }} {COIN}"), "has no chain"),
        (format!("chain C {{ states 0..5000; start 0; transitions {{ _ => uniform }} }} {COIN}"), "limit of 4096"),
        (
            format!("{DIAL} chain C {{ states 1..=4; start Dial; transitions {{ _ => uniform }} }} {COIN}"),
            "`start` cannot read",
        ),
        (format!("const K = Dial; {DIAL} {COIN}"), "a const cannot read"),
    ] {
        refused(&body, words);
    }
}

#[test]
fn a_model_past_the_limits_is_refused_with_its_figures() {
    let bits = "chain Bit[i in 0..40] { states 0..2; start 0; transitions { 0 => [0.9, _], 1 => uniform } }";
    let metered = format!("{bits} emissions {{ _ => normal(mean: sum(i in 0..40: i * Bit[i]), sd: 1) }}");
    refused(&metered, "would need 1.10e12 joint states, 8.80e13 products a step and");
    assert!(
        hmm(compile("m.km", &format!("#[approximate] hmm M {{ {metered} }}"), &Overrides::new()).unwrap())
            .is_approximate
    );
    refused(
        &format!("{bits} emissions {{ _ => poisson(mean: 1 + sum(i in 0..40: Bit[i])) }}"),
        "joint states pass the limit",
    );
}

#[test]
fn the_cost_follows_the_structure() {
    let products = |body: &str| structure(&accepted(&format!("{body} {COIN}"))).cost().products;
    let own = "transitions { for s in states { s => normalize { s: 3, _: 1 } } }";
    assert_eq!(products(&format!("chain C[n in 3..=5] {{ states 0..n; start 0; {own} }}")), 12.0 * 60.0);
    let memory = "chain Past[k in 0..3] { states 0..5; start 0; transitions { _ => if k < 2 { { Past[k + 1]: 1 } } else { normalize [1, 1, 1 + Past[0], 1 + Past[1], 1 + Past[2]] } } }";
    assert_eq!(products(memory), 625.0);
}

#[test]
fn silent_states_are_checked_and_read_back() {
    let model = |end: &str, arms: &str| {
        format!(
            "states {{ A, S, T }} signals {{ X }} start S; {end} transitions {{ A => {{ S: 1 }}, {arms} }} emissions {{ A => [1], _ => silent }}"
        )
    };
    for (end, arms) in [
        ("end { T }", "S => [0.5, 0, 0.5]"),
        ("end { T }", "S => [0.5, 0, 0.5], T => {}"),
        ("", "S => [0, 0, 1], T => [1, 0, 0]"),
    ] {
        let first = accepted(&model(end, arms));
        assert_eq!(first.definition.silent, [1, 2]);
        #[cfg(feature = "write")]
        crate::writing::assert_reads_back(&first);
    }
    refused(&model("", "S => [0.5, 0, 0.5], T => [0.5, 0.5, 0]"), "leads back to itself through silent states");
    refused(&model("end { T }", "S => [0.5, 0, 0.5], T => { T: 1 }"), "the silent state `T` leads back");
    refused(&model("", "S => [0.5, 0, 0.5]"), "has no row for `T`");
    refused(&model("end { T }", "S => [0.5, 0, 0.5]").replace("[1], _", "[0.5], _"), "sums to 0.5");
    assert!(errors(&model("", "S => [0.5, 0, 0.5], T => {}"))[0].contains("sums to 0"));
    assert!(attempt("states { A, S } start A; transitions { _ => { A: 1 } } emissions { A => poisson(mean: 2), S => if true { silent } else { silent } }").is_ok());
}
