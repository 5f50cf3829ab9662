use crate::{LICENCES, assert_close, long_run, read, refused};
use kronmark_compiler::{Overrides, compile};

/// Two switches that list their states in different orders. `A` is on a quarter of the time, and `B` half.
fn switches(identifiers: &str, results: &str) -> String {
    format!(
        "identifiers one = 1; three = 3; {identifiers}
        events loc a1 (one); loc a0 (three); loc b (one);
        reachability = 1;
        network N (continuous)
        aut A stt Off (three) to (On) a1 stt On to (Off) a0
        aut B stt On to (Off) b stt Off to (On) b
        results {results}"
    )
}

#[test]
fn expressions_have_their_meaning() {
    for (expression, wanted) in [
        ("7 / 2 - 1 - 1", 1.5),
        ("(-7 div 2) * 10 + (-7 mod 2)", -31.0),
        ("(2 => 2) + (2 =< 1) + (0 -> 0) + (2 <-> 3) + (1 ^ 1) + !5", 3.0),
        ("max(1, min(5, 4))", 4.0),
        ("st A", 0.25),
        ("On == st A", 0.25),
        ("(st A == On) && (@B == Off)", 0.125),
        ("rw A", 2.5),
        ("nb On", 0.75),
        ("nb [B..B] Off", 0.5),
        ("sum_rw [A..B]", 3.0),
        ("sum_rw [A...B] Off", 2.75),
        ("prod_rw [A..B]", 1.25),
    ] {
        assert_close(long_run(&read("m.san", &switches("", &format!("v = {expression};"))))["v"], wanted);
    }
}

#[test]
fn weights_are_not_normalized() {
    let text = "events syn go 2; loc back 1; loc p 1; reachability = 1; network N (continuous)
        aut A stt X to (Y) go(0.25) to (Z) go(0.25) stt Y to (X) back stt Z to (X) back
        aut B stt Only to (Only) go to (Only) go(3)
        results x = st A == X;";
    assert_close(long_run(&read("m.san", text))["x"], 0.2);
}

#[test]
fn copies_have_their_own_events_and_identifiers_can_be_set() {
    assert_close(long_run(&read("m.san", LICENCES))["in_use"], 5.0 / 4.5);
    let other = compile("m.san", LICENCES, Overrides::new().set("Designers", "[1..2]").set("me", "at + 1")).unwrap();
    assert_close(long_run(&other)["in_use"], 2.0 / 3.0);
}

#[test]
fn relative_targets_stop_at_the_ends_and_conditions_drop_arcs() {
    let text = "identifiers K = [1..2, 5..6]; r = 1; low = std < 3; /* 2007 */
        events loc up (r); loc down (r); partial reachability = st Q == s[1]; network N (continuous)
        aut Q stt s[K] to (++/low) up to (--) down from s[5] to (-2) down
        results first = st Q == s[1];";
    let found = long_run(&read("m.san", text));
    assert_eq!(Vec::from_iter(found.keys()), ["first", "s[1]", "s[2]", "s[5]"]);
    assert_close(found["first"], 0.5);
}

#[test]
fn a_shared_local_event_follows_the_dialect() {
    let shared = |domain: &str, extra: &str| {
        let text = format!(
            "identifiers r = 1; D = [0..1]; {extra} events loc flip (r); partial reachability = nb X == 2;
            network N (continuous) aut P[{domain}] stt X to (Y) flip stt Y to (X) flip results both = nb X == 2;"
        );
        let compiled = read("m.san", &text);
        ((long_run(&compiled)["both"] * 100.0).round(), compiled.warnings.len())
    };
    assert_eq!([shared("0..1", ""), shared("D", "me = at;"), shared("D", "")], [(25.0, 0), (50.0, 1), (25.0, 1)]);
}

#[test]
fn the_start_is_even_over_the_reachability() {
    let text = "events loc go 1; partial reachability = (st A != Z) && (st A != X); network N (continuous)
        aut A stt X to (X) go stt Y to (X) go stt Z to (Z) go stt W to (Z) go results x = st A == X;";
    let compiled = read("m.san", text);
    assert_close(long_run(&compiled)["x"], 0.5);
    assert!(compiled.warnings[0].contains("deadlock"));
    let many = compile("m.san", LICENCES, Overrides::new().set("Designers", "[0..13]").set("licences", 5)).unwrap();
    assert_eq!(long_run(&many).len(), 3473 + 2);
}

#[test]
fn mistakes_are_shown_in_the_file() {
    for (identifiers, results, words, culprit) in [
        ("", "v = 2 + 3 * 4;", "parentheses", "* 4"),
        ("", "v = st A == On && st B == On;", "parentheses", "== On;"),
        ("", "v = st A == Of;", "unknown state `Of`", "Of;"),
        ("", "v = st C;", "unknown automaton `C`", "C;"),
        ("", "v = nb Lost;", "counts no automaton", "nb Lost"),
        ("", "v = at;", "has no value", "at;"),
        ("", "v = 1 w = 2;", "expected `;`", "1 w"),
        ("f = f + 1;", "v = f;", "in terms of itself", "f + 1"),
        ("On = 1;", "v = st B == On;", "both a state and an identifier", "On;"),
    ] {
        refused("m.san", &switches(identifiers, results), words, culprit);
    }
    for (old, new, words, culprit) in [
        ("continuous", "discrete", "`discrete`", "discrete"),
        ("nb working <= licences", "nb working < licences", "claim is false", "nb working < licences;"),
        ("nb working <= licences", "nb working > 9", "no state meets", "nb working > 9"),
        ("Designer[Designers]", "Designer[4]", "not a domain", "4]"),
        ("give[me]", "give[done] (-1)", "a name or a number", "-1"),
        ("me = at", "me = at + 1", "unknown event `take[4]`", "take[me]"),
        ("[0..3]", "[0..9999999]", "passes the limit", "0..9999999"),
        ("done = 1", "done = 0 - 1", "is -1 in the reachable state", "done)"),
    ] {
        refused("m.san", &LICENCES.replace(old, new), words, culprit);
    }
    let deep = switches("", &format!("v = {}1;", "!(".repeat(9999)));
    assert!(compile("m.san", &deep, &Overrides::new()).unwrap_err().to_string().contains("nesting passes the limit"));
}
