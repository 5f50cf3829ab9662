use crate::{RAINY, accepted, refused};

fn with_signals(signals: &str, row: &str) -> String {
    format!("{RAINY} signals {signals} emissions {{ _ => {row} }}")
}

#[test]
fn members_keep_their_order_and_spelling() {
    for (signals, names) in [
        ("3..6;", &["3", "4", "5"][..]),
        (
            "{ Γ, r#type, 'a'..'c', \"any text\", '\\'', r#\"\"q\"\"# }",
            &["Γ", "type", "a", "b", "any text", "'", "\"q\""],
        ),
        ("{ A, P[1..=2][-1..1], Z }", &["A", "P[1][-1]", "P[1][0]", "P[2][-1]", "P[2][0]", "Z"]),
    ] {
        let model = accepted(&with_signals(signals, "uniform"));
        assert_eq!(model.signals.names().collect::<Vec<_>>(), names);
        assert_eq!(model.definition.signals, names.len());
    }
}

#[test]
fn keys_find_their_members() {
    for (signals, key, index) in [
        ("3..6;", "2 + 2", 1),
        ("{ A, P[1..=2][-1..1], Z }", "P[2][-1]", 3),
        ("{ A, P[1..=2][-1..1], Z }", "Z", 5),
        ("{ 'a'..='z' }", "\"c\"", 2),
        ("{ A, C }", "'C'", 1),
        ("{ Sunny, Rainy }", "Rainy", 1),
    ] {
        let model = accepted(&with_signals(signals, &format!("{{ {key}: 1 }}")));
        assert_eq!(model.definition.emissions[0].entries, [(index, 1.0)], "{key}");
    }
}

#[test]
fn a_state_and_a_signal_may_share_a_name() {
    for domain in ["'a'..='c'", "states"] {
        let model = accepted(&format!(
            "states {{ 'a'..='c' }} signals {{ ' ', 'a'..='c' }} start 'a'; transitions {{ _ => uniform }}
             emissions {{ for key in {domain} {{ key => {{ key: 0.7, _: 0.1 }} }} }}"
        ));
        assert_eq!(model.definition.emissions[2].entries, [(3, 0.7)]);
    }
}

#[test]
fn other_names_a_signal_or_adds_one() {
    let listed = accepted(&with_signals("{ Unknown, 'a' } other Unknown;", "uniform"));
    assert_eq!((listed.other, listed.signals.count()), (Some(0), 2));
    let added = accepted(&with_signals("{ 'a' } other Unknown;", "{ Unknown: 0.1, 'a': _ }"));
    assert_eq!((added.other, added.signals.count()), (Some(1), 2));
}

#[test]
fn mistakes() {
    for (signals, row, words) in [
        ("{}", "uniform", "at least one signal"),
        ("5..5;", "uniform", "range is empty"),
        ("-1..5;", "uniform", "cannot begin below 0"),
        ("0..SIZE;", "{ 1: 1 }", "unknown const `SIZE`"),
        ("{ 1, 2, 3 }", "uniform", "a number cannot be a name"),
        ("{ A, A }", "uniform", "`A` is declared twice as a signal"),
        ("{ A, 'A' }", "uniform", "declared twice"),
        ("{ 'a'..='z', 'k'..='p' }", "uniform", "`k` is declared twice"),
        ("{ P, P[0..2] }", "uniform", "declared twice"),
        ("{ P[0..2], \"P[1]\" }", "uniform", "declared twice"),
        ("{ \"\" }", "uniform", "cannot be empty"),
        ("{ Self }", "uniform", "reserved word"),
        ("{ A } const A = 1;", "{ A: 1 }", "`A` is used for two things: a const and a signal"),
        ("{ a }", "{ for a in 0..1 { _: 1 } }", "a signal and a variable"),
        ("{ 'a' }", "{ a: 1 }", "unknown name `a`"),
        ("{ P[1..3] }", "{ P[3]: 1 }", "index 3 is out of range: `P` takes 1..=2"),
        ("{ P[1..3] }", "{ P: 1 }", "takes 1 index, not 0"),
        ("{ P[1..3] }", "{ P[1][1]: 1 }", "takes 1 index, not 2"),
        ("1..3;", "{ 0: 1 }", "signal 0 is out of range: the signals are 1..=2"),
        ("1..3; other 1;", "uniform", "`other` needs named signals"),
        ("{ Unknown } other Unknwon;", "uniform", "unknown name `Unknwon`"),
        ("{ A } end {}", "uniform", "names no state"),
        ("{ A } end { Rainy, Rainy }", "uniform", "names `Rainy` twice"),
        ("{ A } signals { B }", "uniform", "`signals` is given twice"),
    ] {
        refused(&with_signals(signals, row), words);
    }
}
