//! What large models are read by gives the answers of the general code.

use crate::{RAINY, accepted, attempt};
use kronmark_compiler::{Model, Overrides, compile};
use kronmark_runtime::network;

/// A comment in a row keeps it from being read in one go.
#[test]
fn a_row_of_plain_numbers_reads_like_any_other() {
    let named = "const K = A; signals { A, B, 'c', \"d: }\", P[-1..=0][1..3] }";
    let rows = [
        (named, "[0.1, 0.2,0.3 ,\n0.4e0, 0, 0.0, 0e5, 0,]"),
        (named, "{ P[-1][2]: 1E-1, \"d: }\": 0.30000000000000004, 'c': 2e-1, K: 0.4 }"),
        (named, "{ B: 0.3, _: 0.1 }"),
        (named, "{ B: 1, A: 1e-320 }"),
        ("signals 3..6;", "{ 5: 0.25, 03: 0.75 }"),
        (named, "{ B: 1, A: 1e-400 }"),
        (named, "{ B: 0.5, B: 0.5 }"),
        (named, "{ B: 0.5, Z: 0.5 }"),
        (named, "{ B: 0.5, Rainy: 0.5 }"),
        (named, "{ B: 0.5, P[1][1]: 0.5 }"),
        (named, "{ B: 0.5, 1: 0.5 }"),
        (named, "{ B: 1.5 }"),
        (named, "{ B: 1e }"),
        (named, "[0.5, 0.5]"),
        ("signals 3..6;", "[0.5, 0.5, 0, 0]"),
        ("signals 3..6;", "[0.333, 0.333, 0.333]"),
        ("signals 3..6;", "{ 6: 1 }"),
        ("signals 3..6;", "{ 99999999999: 1 }"),
    ];
    for (at, (signals, row)) in rows.into_iter().enumerate() {
        let (open, close) = row.split_at(row.len() - 1);
        let [plain, general] = ["    ", "/**/"].map(|gap| {
            let body = format!("{RAINY} {signals} emissions {{ _ => {open}{gap}{close} }}");
            let read = attempt(&body).map(|_| accepted(&body).definition);
            read.map_err(|error| error.to_string().replace("/**/", "    "))
        });
        assert_eq!((plain.is_ok(), &plain), (at < 5, &general), "{row}");
    }
}

#[test]
fn a_large_chain_has_the_findings_of_the_general_check() {
    let tables = [
        "start 0; rates { for n in states { n => { (n + 1) % 1200: 2 } } }",
        "start 5; rates { for n in 0..1100 { n => { n + 1: 1 } } _ => {} } measure m = 1 / (state - 2);",
        "start { 0: 0.5, 1: 0.5 }; transitions { for n in states { n => { (n + 2) % 1200: 1 } } }",
        "start 0; transitions { 0 => { 1: 1 }, _ => { 1: 0.5, 2: 0.5 } } reachable = state < 3;",
    ];
    let read = |table: &str| compile("m.km", &format!("chain M {{ states 0..1200; {table} }}"), &Overrides::new());
    for table in tables {
        let Model::Network(chain) = read(table).unwrap().model else { panic!("not a chain") };
        let [found, wanted] = [chain.findings.unwrap(), network::check(&chain.definition, u64::MAX)].map(|it| {
            (it.complete, it.product_states, it.reachable_states, it.irreducible, it.deadlocks.map(|it| it.count))
        });
        assert_eq!(found, wanted, "{table}");
    }
    for (wrong, words) in [(tables[1].replace("- 2", "- 7"), "state = 7"), (tables[3].replace('3', "2"), "state = 2")] {
        assert!(read(&wrong).unwrap_err().to_string().contains(words));
    }
}

#[test]
fn a_chain_of_too_many_different_rates_to_share_keeps_each() {
    let (count, rate) = (20_000, |state: u32| f64::from(state % 19_000) + 0.5);
    let rows = (0..count).map(|state| format!("{state} => {{ {}: {} }},", (state + 1) % count, rate(state)));
    let text = format!("chain M {{ states 0..{count}; start 0; rates {{ {} }} }}", String::from_iter(rows));
    let Model::Network(chain) = compile("m.km", &text, &Overrides::new()).unwrap().model else { panic!("not a chain") };
    assert_eq!(chain.definition.events.len(), count as usize);
    for event in &chain.definition.events {
        let found = &chain.definition.expressions.nodes[event.rate.expr.0 as usize];
        assert_eq!(*found, network::Node::Constant(rate(event.parts[0].moves[0].from)));
    }
}
