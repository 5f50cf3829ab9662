//! HMMs with several chains or outputs, and with silent states.

use crate::{Desk, assert_close};
use serde_json::{Value, json};

pub const OFFICE: &str = "hmm Office {
    chain Room { states { Empty, Full } start uniform; transitions { Empty => [0.9, _], Full => [0.2, _] } }
    chain Heat { states { Off, On } start Off; transitions { _ => { On: if Room == Full { 0.8 } else { 0.1 }, Off: _ } } }
    output Door { signals { Shut, Ajar } emissions { _ => { Ajar: if Room == Full { 0.6 } else { 0.1 }, Shut: _ } } }
    output Floor { signals 3..=4; emissions { _ => [0.25, _] } }
    output Warmth { emissions { _ => normal(mean: 16 + 5 * (Heat == On), sd: 1) } }
}";

const PROFILE: &str = "hmm Profile {
    states { First, Skip, Last } signals { A, B } start First;
    transitions { First => [0.5, 0.5, 0], Skip => { Last: 1 }, Last => { Last: 1 } }
    emissions { First => [1, 0], Skip => silent, Last => [0, 1] }
}";

#[test]
fn outputs_are_read_from_the_columns_with_their_names() {
    let desk = Desk::with_model(OFFICE);
    desk.write("a.csv", "when;warmth;floor;door\n9;17,0;4;Ajar\n").write("b.csv", "Door,Floor,Heat\nAjar,4,17\n");
    let density = (-0.5_f64).exp() / std::f64::consts::TAU.sqrt();
    assert_close(&desk.sequences("score model.km a.csv")[0]["log_likelihood"], (0.35 * 0.75 * density).ln());
    let decoded = "sequence,step,Door,Floor,Warmth,state\na.csv,1,Ajar,4,17.0,\"Full,Off\"\n";
    assert_eq!(desk.stdout("decode model.km a.csv --csv"), decoded);
    desk.fails("score model.km b.csv", 1, "no column `Warmth`");
    desk.write("a.csv", "Door,Floor,Warmth\nOpen,3,1\n").fails(
        "score model.km a.csv",
        1,
        "a.csv:2:1: in column `Door`",
    );
    let checked = desk.json("check model.km");
    assert_eq!([&checked["states"], &checked["chains"], &checked["outputs"]], [4, 2, 3]);
}

#[test]
fn samples_train_a_model_that_reads_them() {
    let desk = Desk::with_model(OFFICE);
    desk.write("a.csv", desk.stdout("sample model.km --steps 300"));
    let fit = desk.json("train model.km a.csv -o out.km --iterations 3");
    assert_close(&desk.sequences("score out.km a.csv")[0]["log_likelihood"], fit["log_likelihood"].as_f64().unwrap());
}

#[test]
fn chain_posteriors_are_sums_of_the_joint_ones_and_gibbs_comes_near() {
    let desk = Desk::with_model(OFFICE);
    desk.write("a.csv", desk.stdout("sample model.km --steps 6"));
    let exact = &desk.sequences("decode model.km a.csv --posteriors --chain-posteriors --plot a.svg")[0];
    let sampled = &desk.sequences("decode model.km a.csv --gibbs --sweeps 4000 --chain-posteriors")[0];
    let number = |value: &Value| value.as_f64().unwrap();
    for step in 0..6 {
        let full = number(&exact["posteriors"][step][2]) + number(&exact["posteriors"][step][3]);
        assert_close(&exact["chain_posteriors"]["Room"][step][1], full);
        assert!((number(&sampled["chain_posteriors"]["Room"][step][1]) - full).abs() < 0.03);
    }
    assert_eq!((&sampled["method"], &sampled["states"]), (&json!("gibbs"), &exact["states"]));
    assert!(desk.read("a.svg").contains("Heat: posterior probability"));
    assert!(desk.stdout("graph model.km --dot").contains("s0_1 -> s0_4"));
}

#[test]
fn an_approximate_model_is_sampled_and_never_scored() {
    let desk = Desk::with_model(
        "#[approximate] hmm Many {
            chain Bit[i in 0..70] { states 0..2; start uniform; transitions { 0 => [0.9, _], 1 => [0.1, _] } }
            emissions { _ => normal(mean: sum(i in 0..70: Bit[i]), sd: 2) } }",
    );
    desk.write("a.txt", desk.stdout("sample model.km --steps 5 --states hidden.txt"));
    assert_eq!(desk.read("hidden.txt").split([' ', ',']).count(), 5 * 70);
    assert!(desk.stdout("decode model.km a.txt --sweeps 5 --plot a.svg").contains("estimated by Gibbs sampling"));
    desk.fails("score model.km a.txt", 1, "no exact likelihood");
    desk.fails("decode model.km a.txt --posteriors", 2, "--chain-posteriors");
    assert_eq!(desk.json("check model.km")["exact"], false);
}

#[test]
fn a_silent_state_is_in_the_path_and_takes_no_step() {
    let desk = Desk::with_model(PROFILE);
    desk.write("a.txt", "AAB");
    assert_eq!(
        desk.sequences("decode model.km a.txt --plot a.svg")[0]["states"],
        json!(["First", "First", "Skip", "Last"])
    );
    assert_eq!(desk.stdout("decode model.km a.txt --bed"), "line_1\t0\t2\tFirst\nline_1\t2\t3\tLast\n");
    assert!(desk.stdout("decode model.km a.txt --csv").ends_with("1,2,A,First\n1,3,B,Last\n"));
    assert!(desk.stdout("decode model.km a.txt").ends_with("-           -  Skip\n         3           3  Last\n"));
}
