//! Continuous models, and data in tables.

use crate::{Desk, assert_close};

/// The log-likelihood of 0.1, -0.4, a gap, 2.6, -3.1, 500, 0.2 and 0.05 under `regimes.km`.
const REGIMES: f64 = -31387.701218543425;

const CHANGES: &str = "day,change\n1,0.1\n2,-0.4\n3,\n4,2.6\n5,-3.1\n6,500\n7,0.2\n8,0.05\n";

fn score(desk: &Desk, arguments: &str) -> serde_json::Value {
    desk.sequences(&format!("score model.km {arguments}"))[0]["log_likelihood"].clone()
}

#[test]
fn a_table_may_be_saved_in_many_ways() {
    let desk = Desk::example("regimes");
    let european = CHANGES.replace(',', ";").replace('.', ",");
    let forms = [
        CHANGES.to_owned(),
        CHANGES.replace(',', "\t").replace('\n', "\r\n"),
        CHANGES.replace(',', " , ").replace('\n', "\r"),
        CHANGES.replace("3,\n", "3,NA\n\n").replace("change", "\"Change\""),
        format!("\u{feff}Daily changes,\n,\n{CHANGES},\n,\n"),
        format!("sep=;\n{european}"),
    ];
    for form in forms {
        assert_close(&score(desk.write("data.csv", &form), "data.csv --column change"), REGIMES);
    }
    let lone = "0.1\n-0.4\n?\n2.6\n-3.1\n500\n0.2\n0.05\n";
    assert_close(&score(desk.write("data.csv", lone), "data.csv"), REGIMES);
    assert_close(&score(desk.write("data.csv", format!("x\n{lone}").replace('?', "\"\"")), "data.csv"), REGIMES);
    assert_close(&score(desk.write("data.csv", format!("Changes, daily\n\nx\n{lone}")), "data.csv"), REGIMES);
    assert_close(&score(desk.write("data.csv", lone.replace('?', "-999.0")), "data.csv --missing -999"), REGIMES);
    assert_close(
        &score(desk.write("data.csv", format!("sep=,\nx,\n{}", lone.replace('\n', ",\n"))), "data.csv"),
        REGIMES,
    );
    let noted = CHANGES.replace("\n2,", "\n\"two,\n\n\"\"lines\"\"\",");
    assert_close(&score(desk.write("data.csv", noted), "data.csv --column change"), REGIMES);
    for separator in [" ", ",", ", ", ";"] {
        assert_close(&score(desk.write("data.txt", lone.replace('\n', separator)), "data.txt"), REGIMES);
    }
}

#[test]
fn a_bad_cell_is_named() {
    let faults = [
        ("earthquakes", "n,x\r\n1,2\r\n\r\n2,many\r\n", "data.csv:4:2: in column `x`: `many` is not a finite number"),
        ("earthquakes", "n,x\n1,2.5\n", "data.csv:2:2: in column `x`: `2.5` is not a count"),
        ("earthquakes", "n;x\n1;1.000\n", "could have decimals or thousands"),
        ("earthquakes", "n,x\n1,2\nTotal,2\n", "data.csv:3:1"),
        ("gaps", "n,x\n1,0,5\n", "data.csv:2: this row has 3"),
        ("gaps", "n,x\n1,0.5\n2,\"1,250\"\n", "the decimal mark here is `.`"),
        ("gaps", "n,x\n1,inf\n", "not a finite number"),
        ("gaps", "n,x\n1,1\n\n2,-1\n", "data.csv:4: step 2"),
        ("gaps", "x\n1\n\n2\n", "data.csv:3:1: in column `x`: an empty line"),
        ("gaps", "n,x\n1,1\n\"2,2\n3,3\n", "data.csv:3: a quote is never closed"),
        ("gaps", "n,y\n1,1\n", "has no column `x`"),
        ("gaps", "x,x\n1,1\n", "two columns"),
        ("gaps", "n,x\n", "no rows of data"),
        ("soda", "x\nCola\nCoffee\n", "data.csv:3:1: in column `x`: unknown signal `Coffee`"),
    ];
    for (model, data, words) in faults {
        Desk::example(model).write("data.csv", data).fails("decode model.km data.csv --column x", 1, words);
    }
    Desk::example("geyser").write("data.csv", CHANGES).fails("score model.km data.csv --column day", 2, "observes 2");
}

#[test]
fn groups_may_interleave() {
    let desk = Desk::example("soda");
    desk.write("data.tsv", "who\tdrink\nb\tCola\na\tTea\nb\t\nb\tFanta\na\tTea\n")
        .write("data.txt", "Cola ? Fanta\nTea Tea");
    desk.write("one.csv", "drink\nTea");
    assert_eq!(desk.sequences("score model.km ./one.csv")[0]["name"], "one.csv");
    let (grouped, lines) =
        (desk.sequences("score model.km data.tsv --group who"), desk.sequences("score model.km data.txt"));
    assert_eq!([&grouped[0]["name"], &grouped[1]["name"]], ["b", "a"]);
    assert!(grouped.iter().zip(&lines).all(|(a, b)| a["log_likelihood"] == b["log_likelihood"]));
}

#[test]
fn a_missing_component_is_marginalized() {
    let model = |emission| {
        format!("hmm M {{ states 0..1; start 0; transitions {{ 0 => [1] }} emissions {{ 0 => {emission} }} }}")
    };
    let pair = Desk::with_model(&model("normal(mean: [0, 1], covariance: [[1, 0.5], [0.5, 4]])"));
    let density = -0.5 - (2.0 * std::f64::consts::TAU.sqrt()).ln();
    assert_close(&score(pair.write("data.csv", "b,a\n3,\n,\n3,?\n"), "data.csv --column a --column b"), 2.0 * density);
}

#[test]
fn samples_read_back() {
    for (model, file, options) in
        [("earthquakes", "s.txt", ""), ("regimes", "s.txt", ""), ("shares", "s.csv", "--group sequence")]
    {
        let desk = Desk::example(model);
        desk.write(file, desk.stdout("sample model.km --steps 7 --count 3"));
        let decoded = desk.sequences(&format!("decode model.km {file} {options}"));
        assert!(decoded.len() == 3 && decoded.iter().all(|sequence| sequence["steps"] == 7), "{model}");
        assert_eq!(desk.sequences("sample model.km --steps 7")[0]["signals"].as_array().unwrap().len(), 7);
    }
}

#[test]
fn a_large_table_reads_the_same_in_blocks_as_row_by_row() {
    let desk = Desk::example("gaps");
    let table = |row: &dyn Fn(usize, usize, f64) -> String| {
        let group = |at: usize| if at < 150_000 { at / 70_001 } else { at % 3 };
        String::from("n,g,x\n") + &(0..300_000).map(|at| row(at, group(at), (at % 97) as f64 / 8.0)).collect::<String>()
    };
    let scores = |text: &str| {
        let sequences = desk.write("a.csv", text).sequences("score model.km a.csv --column x --group g");
        sequences
            .iter()
            .map(|it| (it["name"].clone(), it["steps"].clone(), it["log_likelihood"].clone()))
            .collect::<Vec<_>>()
    };
    let (wanted, plain) =
        (scores(&table(&|at, g, x| format!("\"{at},\",{g},{x}\n"))), table(&|at, g, x| format!("{at},{g},{x}\n")));
    let odd = |at| if at % 99_991 == 5 { ["\r", "\n\n", "\r\n", ",\n"][at / 99_991] } else { "\n" };
    for text in [
        &plain,
        plain.trim_end(),
        &table(&|at, g, x| format!("\"{at}\",\" {g}\",\"{x}\"\r\n")),
        &plain.replace('\n', "\r\n"),
        &table(&|at, g, x| format!("{at}, {g} ,{x}{}", odd(at))),
    ] {
        assert_eq!(scores(text), wanted);
    }
    for (at, cell, words) in [
        (140_000, "-1", "a.csv:140002: step 70000"),
        (250_000, "-1", "a.csv:250002: step"),
        (250_000, "x", "a.csv:250002:3"),
    ] {
        desk.write(
            "a.csv",
            table(&|row, g, x| if row == at { format!("{row},{g},{cell}\n") } else { format!("{row},{g},{x}\n") }),
        );
        desk.fails("decode model.km a.csv --column x --group g", 1, words);
    }
}
