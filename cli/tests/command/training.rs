//! `kronmark train`, and the files that it writes.

use crate::{Desk, assert_close};
use std::fs;

const DRINKS: &str = "Cola Tea Fanta Tea Tea Cola\nFanta Cola Cola Tea\n";

fn total_score(desk: &Desk, arguments: &str) -> f64 {
    desk.sequences(&format!("score {arguments}"))
        .iter()
        .map(|sequence| sequence["log_likelihood"].as_f64().unwrap())
        .sum()
}

#[test]
fn the_written_model_has_the_reported_likelihood() {
    for (model, data) in
        [("soda", "data.txt"), ("greek", "data.txt"), ("regimes", "data.txt"), ("geyser", "data.csv --group sequence")]
    {
        let desk = Desk::example(model);
        desk.write(&data[..8], desk.stdout("sample model.km --steps 60 --count 4"));
        let before = total_score(&desk, &format!("model.km {data}"));
        let [km, json] = ["fit.km", "fit.json"].map(|out| {
            let fit = desk.json(&format!("train model.km {data} -o {out} --iterations 3 --tolerance 0"));
            assert!(fit["status"] == "iteration limit" && fit["iterations"] == 3, "{fit}");
            let score = total_score(&desk, &format!("{out} {data}"));
            assert_close(&fit["log_likelihood"], score);
            score
        });
        assert!(km == json && km > before, "{model}: {before}, {km}, {json}");
    }
}

#[test]
fn every_method_repeats_with_its_seed() {
    let desk = Desk::example("soda");
    desk.write("data.txt", DRINKS);
    for method in ["baum-welch", "baldi-chauvin", "variational", "gibbs", "ensemble", "viterbi"] {
        let [first, second] = [(); 2].map(|()| {
            let fit =
                desk.json(&format!("train model.km data.txt -o fit.km --method {method} --seed 3 --pseudocount 0.5"));
            assert_close(&fit["log_likelihood"], total_score(&desk, "fit.km data.txt"));
            fs::read(desk.0.path().join("fit.km")).unwrap()
        });
        assert_eq!(first, second, "{method}");
    }
}

#[test]
fn a_failure_leaves_the_old_file() {
    let desk = Desk::example("soda");
    desk.write("fit.km", "old").write("bad.txt", "Cola\nCoffee").write("data.txt", DRINKS);
    desk.fails("train model.km bad.txt -o fit.km", 1, "bad.txt:2");
    desk.fails("train model.km data.txt -o absent/fit.km", 1, "cannot write absent/fit.km");
    desk.fails("train model.km data.txt -o data.txt", 2, "must end in");
    desk.fails("train model.km data.txt -o fit.km --pseudocount -1", 2, "from 0 up");
    assert_eq!(fs::read_to_string(desk.0.path().join("fit.km")).unwrap(), "old");
    assert_eq!(fs::read_dir(desk.0.path()).unwrap().count(), 4);
}

#[test]
fn damaged_json_is_refused() {
    let desk = Desk::example("soda");
    desk.write("data.txt", DRINKS).stdout("train model.km data.txt -o fit.json --iterations 0");
    let text = fs::read_to_string(desk.0.path().join("fit.json")).unwrap();
    let damage = [
        ("\"version\": 1", "\"version\": 2", "format version 2"),
        ("kronmark-hmm", "other", "not a Kronmark model"),
        ("\"Soda\"", "\"Soda { } //\"", "not an identifier"),
        ("\"Cola\",", "", "names for 2 signals, but numbers for 3"),
        ("\"Cola\"", "\"Tea\"", "declared twice"),
        ("0.7", "0.8", "sum"),
        ("null}", "null", "the end of the text"),
    ];
    for (old, new, words) in damage {
        desk.write("bad.json", text.replacen(old, new, 1)).fails("check bad.json", 1, words);
    }
}
