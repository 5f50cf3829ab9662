use crate::{assert_close, long_run, read, refused};
use kronmark_compiler::{Model, Overrides, compile};
use kronmark_runtime::network::Network;

const BANNER: &str = "%%MatrixMarket matrix coordinate real general\n";

#[test]
fn each_layout_gives_the_chain() {
    for (kind, body, first, is_discrete) in [
        ("coordinate real general", "2 2 4\n1 1 -1\n1 2 1\n2 1 3\n2 2 -3.000001", 0.75, false),
        ("Coordinate Integer General", "% No diagonal\r\n\r\n2 2 3\r\n 1\t2 1\r\n2 1 2\r\n2 1 1\r\n\r\n", 0.75, false),
        ("array real general", "2 2\n-1\n3D0\n1\n-3", 0.75, false),
        ("coordinate real symmetric", "2 2 3\n1 1 -2\n2 1 2\n2 2 -2", 0.5, false),
        ("array real general", "2 2\n.9\n.3\n.1\n.7", 0.75, true),
    ] {
        let compiled = read("m.mtx", &format!("%%MatrixMarket matrix {kind}\n{body}"));
        assert_close(long_run(&compiled)["1"], first);
        assert!(matches!(compiled.model, Model::Network(it) if it.is_chain && it.definition.discrete == is_discrete));
    }
}

#[test]
fn notes_name_the_states_and_give_the_start_and_measures() {
    let notes = "% kronmark: states Up \"in repair\"\n%kronmark: states Lost\n% kronmark: start \"in repair\"\n\
        % kronmark: measure cost = [0, 2, 5][state]\n";
    let text = format!("{BANNER}{notes}3 3 2\n1 2 1\n2 3 4\n");
    let compiled = compile("m.mtx", &text, Overrides::new().condition("state == Lost")).unwrap();
    assert_eq!(Vec::from_iter(long_run(&compiled).into_keys()), ["Lost", "cost", "in repair", "state == Lost"]);
    assert_close(long_run(&compiled)["cost"], 5.0);
    assert_close(compiled.to_network().unwrap().mean_time_until(1).unwrap(), 0.25);
}

#[test]
fn mistakes_are_shown_in_the_file() {
    for (body, words, culprit) in [
        ("2 3 0", "square", "2 3 0"),
        ("9999999999 9999999999 0", "square, with 1 to", "9999999999 9"),
        ("2 2 9999999999", "pass the limit", "2 2 9"),
        ("2 2 2\n1 2 1", "ends after 1 entry", "2 2 2"),
        ("2 2 1\n1 2 1\n2 1 1", "gives only 1 entry", "2 1 1"),
        ("2 2 1\n0 1 1", "in 1..=2", "0 1 1"),
        ("2 2 1\n1 2 0,5", "decimal point", "1 2 0"),
        ("2 2 1\n1 2 -1", "only the diagonal", "1 2 -1"),
        ("2 2 2\n1 1 -1\n1 2 2", "row 1 sums to 1, not 0", "1 1 -1"),
        ("2 2 4\n1 1 -1\n2 1 1\n1 2 3\n2 2 -3", "transpose", "1 1 -1"),
        ("% kronmark: states A\n2 2 0", "1 name for 2 states", "states A"),
        ("% kronmark: states A B\n% kronmark: start C\n2 2 0", "unknown state `C`", "start C"),
    ] {
        refused("m.mtx", &format!("{BANNER}{body}"), words, culprit);
    }
    refused("m.mtx", &BANNER.replace("real", "complex"), "`complex`", "%%");
    refused("m.mtx", "2 2 0", "%%MatrixMarket", "2 2 0");
}
