use crate::{GARAGE, assert_close, long_run, read, refused};
use kronmark_compiler::{Model, Overrides, compile};

/// The value of a constant expression.
fn value(expression: &str) -> f64 {
    long_run(&read("m.sm", &format!("ctmc module M x : bool; endmodule rewards \"v\" true : {expression}; endrewards")))
        ["v"]
}

#[test]
fn operators_bind_as_in_prism() {
    for (expression, wanted) in [
        ("7 / 2", 3.5),
        ("2 + 3 * 4 - 1 - 1", 12.0),
        ("-2 ^ 2", 4.0),
        ("2 ^ 3 ^ 2", 512.0),
        ("(!1 = 2 & false | true) ? 1 : 0", 1.0),
        ("(false => false => false) ? 1 : 0", 1.0),
        ("(1 < 2 = true <=> true) ? 1 : 0", 1.0),
        ("false ? 1 : false ? 2 : .5e1", 5.0),
        ("mod(-7, 3) + round(-2.5) + ceil(0.1) + func(floor, 1.9)", 2.0),
        ("min(4, 2, 3) * max(1, 1.5) + pow(4, 0.5) + log(8, 2)", 8.0),
    ] {
        assert_close(value(expression), wanted);
    }
}

#[test]
fn the_rates_of_an_action_multiply() {
    let text = "ctmc
        module A a : [0..1]; [go] a = 0 -> 2 : (a' = 1); [back] a = 1 -> (a' = 0); endmodule
        module B b : [0..2]; [go] b = 0 -> 1 : (b' = 1) + 2 : (b' = 2); [back] b > 0 -> b : (b' = 0); endmodule";
    let found = long_run(&read("m.sm", text));
    assert_eq!(found.len(), 3);
    [("0,0", 0.2), ("1,1", 0.4), ("1,2", 0.4)]
        .into_iter()
        .for_each(|(state, wanted)| assert_close(found[state], wanted));
}

#[test]
fn an_action_of_many_modules_stays_a_few_events() {
    let module =
        |i| format!("module M{i} x{i} : bool; [tick] true -> {i} : (x{i}' = true) + 1 : (x{i}' = false); endmodule ");
    let text = format!("ctmc {} label \"last\" = x9;", (1..=9).map(module).collect::<String>());
    let compiled = read("m.sm", &text);
    assert!(matches!(&compiled.model, Model::Network(model) if model.definition.events.len() <= 64));
    assert_close(long_run(&compiled)["last"], 0.9);
}

#[test]
fn updates_read_the_old_values_of_any_variable() {
    let text = "ctmc global pool : [0..3] init 3;
        module A a : [0..3]; [] pool > 0 -> 1 : (a' = pool) & (pool' = a); endmodule
        module B b : [-3..3] init 0; [] a > 0 & b = 0 -> 2 : (b' = b - a); endmodule";
    let found = long_run(&read("m.sm", text));
    assert_eq!(Vec::from_iter(found.keys()), ["0,3,-3", "0,3,0", "3,0,0"]);
    assert_close(found["0,3,-3"], 1.0);
}

#[test]
fn a_large_module_is_split_and_means_the_same() {
    let queue =
        |name| format!("[] {name} < 20 -> 1 : ({name}' = {name} + 1); [] {name} > 0 -> 2 : ({name}' = {name} - 1);");
    let text = format!("ctmc module M x : [0..20]; y : [0..20]; {} {} endmodule", queue("x"), queue("y"));
    let compiled = read("m.sm", &text);
    assert!(matches!(&compiled.model, Model::Network(model) if model.definition.automata.len() == 2));
    assert_close(long_run(&compiled)["1,2"], 0.125 / (2.0 - 0.5_f64.powi(20)).powi(2));
}

#[test]
fn formulas_are_expanded_before_renaming() {
    let text = "ctmc const double up = 1; const double fast = 3; formula off = !x;
        module A x : bool; [] off -> up : (x' = true); [] x -> 1 : (x' = false); endmodule
        module B = A [x = y, up = fast] endmodule label \"a\" = x; label \"b\" = y;";
    let found = long_run(&read("m.sm", text));
    assert_close(found["a"], 0.5);
    assert_close(found["b"], 0.75);
}

#[test]
fn transition_rewards_count_loops_and_an_init_block_gives_the_start() {
    let text = "ctmc module M x : [0..2]; [a] x = 1 -> 3 : true; [] x = 1 -> 5 : (x' = 1); endmodule
        init x > 0 & x < 2 endinit rewards [a] true : 2; [] true : 1 / x; x = 1 : 100; endrewards";
    assert_close(long_run(&read("m.sm", text))["reward1"], 111.0);
}

#[test]
fn constants_can_be_set() {
    let garage = |room| compile("garage.sm", GARAGE, Overrides::new().set("room", room).set("arrival", "1/2"));
    let found = long_run(&garage("2").unwrap());
    assert_close(found["served"], 0.5 * (1.0 - found["full"]));
    assert!(garage("2.5").unwrap_err().to_string().contains("expected an `int`, found a `double`"));
    refused("garage.sm", GARAGE, "`room` has no value", "room; // for");
}

#[test]
fn leaving_a_range_is_an_error_only_where_it_can_happen() {
    let text = "ctmc module A a : [0..1]; [t] true -> (a' = a + 1); endmodule
        module B b : [0..2]; [t] b < 1 -> (b' = b + 1); endmodule";
    assert_close(long_run(&read("m.sm", text))["1,1"], 1.0);
    let words = "takes a out of 0..1 in the reachable state A = 1, B = 1";
    refused("m.sm", &text.replace("b < 1", "b < 2"), words, "(a' =");
    let unchecked = compile("m.sm", &text.replace("b < 1", "b < 2"), Overrides::new().check_budget(0)).unwrap();
    let error = kronmark_runtime::network::Network::steady_state(&unchecked.to_network().unwrap()).unwrap_err();
    assert!(error.to_string().contains("takes a out of 0..1"), "{error}");
}

#[test]
fn mistakes_are_shown_in_the_file() {
    const A: &str = "ctmc module A a : [0..1]; [] a = 0 -> 1 : (a' = 1); endmodule\n";
    for (rest, words, culprit) in [
        ("module B b : bool; [] true -> (a' = 0); endmodule", "belongs to another module", "a' = 0"),
        ("global g : bool; module B [t] true -> (g' = true); endmodule", "is global", "g'"),
        ("module B b : [0..1]; [] b -> true; endmodule", "expected a `bool`, found an `int`", "b ->"),
        ("module B b : [0..1]; [] true -> (b' = 1 / 1); endmodule", "expected an `int`", "1 / 1"),
        ("module B b : [0..1] init 2; endmodule", "outside the range 0..1", "2"),
        ("module B b : [0..a]; endmodule", "reads a variable", "a]"),
        ("module B b : int; [] true -> (b' = b + 1); endmodule", "passes the limit", "b : int"),
        ("module B b : bool; [] true -> a - 1 : (b' = true); endmodule", "is -1 in the reachable state", "a - 1"),
        ("module B = A [b = c] endmodule", "already taken", "B ="),
        ("module B = C [a = c] endmodule", "unknown module `C`", "C"),
        ("formula f = g; formula g = f + 1;", "in terms of itself", "f + 1"),
        ("const speed = 1; label \"l\" = a < sped;", "did you mean `speed`?", "sped"),
        ("rewards [t] true : 1; endrewards", "unknown action `t`", "t]"),
        ("const k = 1\nconst m = 2;", "expected `;`", "1\nconst"),
        ("init true endinit", "gives each variable one value", "true"),
        ("system A endsystem", "`system` is not supported", "system A"),
    ] {
        refused("m.sm", &format!("{A}{rest}"), words, culprit);
    }
    ["mdp", "dtmc", "pta"]
        .iter()
        .for_each(|kind| refused("m.prism", &A.replace("ctmc", kind), &format!("`{kind}`"), kind));
    refused("m.sm", &A[5..], "`mdp`", "module A");
}

#[test]
fn nesting_is_limited_and_length_is_not() {
    assert_close(value(&["1"; 50_000].join(" + ")), 50_000.0);
    let chained: String = (0..3000).map(|i| format!("formula f{i} = f{} + x;", i + 1)).collect();
    for rest in [format!("const k = {}1;", "(".repeat(9999)), format!("const k = {}1;", "-".repeat(9999)), chained] {
        let text = format!("ctmc formula f3000 = 1; module M x : [0..1]; endmodule {rest}");
        assert!(compile("m.sm", &text, &Overrides::new()).unwrap_err().to_string().contains("passes the limit"));
    }
}

#[test]
fn a_note_makes_only_probabilities_discrete() {
    let text = "ctmc module M x : bool; [] true -> 0.5 : (x' = !x) + 0.75 : (x' = x); endmodule\n// kronmark: discrete";
    refused("m.sm", text, "a note says that this is discrete", "ctmc");
    assert_close(long_run(&read("m.sm", &text.replace("0.75", "0.5")))["true"], 0.5);
}
