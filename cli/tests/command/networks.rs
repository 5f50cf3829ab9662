//! `check`, `solve` and `simulate` on chains and networks.

use crate::{Desk, assert_close};
use serde_json::json;

#[test]
fn solve_gives_measures_and_distributions() {
    let sharing = Desk::example("sharing").json("solve model.km --set N=12 --set P=5 --set demand=0.4");
    assert_eq!(sharing["states"], 1586);
    assert_close(&sharing["measures"]["in_use"], 3.158364324637111);
    assert_close(
        &Desk::example("switch").json("solve model.km --at 1 --distribution")["distribution"]["Off"],
        0.6832623561226222,
    );
    let weather = Desk::example("weather");
    assert_close(&weather.json("solve model.km --at 2 --distribution")["distribution"]["Rainy"], 0.14);
    assert!(weather.stdout("solve model.km").contains("0.54545455      Sunny"));
    weather.fails("solve model.km --at 0.5", 2, "whole");
}

#[test]
fn an_hmm_is_solved_as_its_network() {
    let soda = Desk::example("soda");
    assert_close(&soda.json("solve model.km --distribution")["distribution"]["PrefersTea,Fanta"], 0.09375);
    // Fanta has probability 0.3 from the first state and 0.2 from the second, and the first signal is seen at time 0.
    let wait = soda.json("solve model.km --until Signal==Fanta");
    assert_close(&wait["mean_time"], 98.0 / 37.0);
    assert_eq!(wait["states"], 6);
    soda.fails("solve model.km --until Signal==Coffee", 1, "unknown name `Coffee`");
    Desk::example("gaps").fails("solve model.km", 1, "model.km");
}

#[test]
fn until_takes_a_condition_or_a_measure() {
    let line = Desk::example("line");
    for condition in ["Queue[0]==ROOM", "lost"] {
        assert_close(&line.json(&format!("solve model.km --until {condition}"))["mean_time"], 41.22884785479017);
    }
    line.fails("solve model.km --until Queue[3]==0", 1, "index 3 is out of range");
    let ruin = Desk::example("ruin").json("solve model.km --until rich");
    assert!(ruin["mean_time"].is_null());
    assert_close(&ruin["probability"], 0.12825234881275274);
}

#[test]
fn a_model_too_large_is_refused_and_can_be_simulated() {
    let sharing = Desk::example("sharing");
    sharing.fails("solve model.km --set N=60 --set P=30", 1, "memory");
    let large = sharing.json("simulate model.km --set N=60 --set P=30 --time 2 --warm-up 1 --runs 4");
    assert!((25.0..=30.0).contains(&large["measures"]["in_use"]["mean"].as_f64().unwrap()));
}

#[test]
fn simulation_is_seeded_and_covers_the_answer() {
    let switch = Desk::example("switch");
    let [first, again, other] =
        [1, 1, 2].map(|seed| switch.json(&format!("simulate model.km --seed {seed} --confidence 0.999")));
    assert!(first == again && first != other);
    let [mean, half_width] = ["mean", "half_width"].map(|key| first["measures"]["state == On"][key].as_f64().unwrap());
    assert!((mean - 1.0 / 3.0).abs() < half_width && half_width < 0.02, "{first}");
}

#[test]
fn check_prints_sizes_classes_and_deadlocks() {
    let ruin = Desk::example("ruin").json("check model.km");
    assert_eq!([&ruin["product_states"], &ruin["states"], &ruin["deadlocks"]], [33, 33, 0]);
    assert_eq!(ruin["closed_classes"].as_array().unwrap().len(), 2);
    let stuck = Desk::with_model("san M { automaton A { states { X, Y } X -> Y at 1; } }").json("check model.km");
    assert_eq!([&stuck["deadlocks"], &stuck["deadlock"], &stuck["warnings"]], [&json!(1), &json!("Y"), &json!(1)]);
    let flip = Desk::with_model("chain M { states 0..2; start 0; transitions { 0 => [0, 1], 1 => [1, 0] } }");
    assert_eq!(
        flip.json("check model.km")["classes"],
        json!([{ "kind": "recurrent", "states": ["0", "1"], "period": 2 }])
    );
    flip.fails("sample model.km", 1, "is not an `hmm`");
}

#[test]
fn the_classes_of_a_chain_include_those_that_it_cannot_reach() {
    let desk = Desk::with_model(
        "chain M { param back = 1; const N = 2; states 0..N; start 0; rates { 0 => { 1: 1 }, _ => { 0: back } } }",
    );
    for (settings, classes) in [
        ("", vec![("recurrent", vec!["0", "1"])]),
        ("--set back=0", vec![("absorbing", vec!["1"]), ("transient", vec!["0"])]),
        ("--set N=3", vec![("recurrent", vec!["0", "1"]), ("transient", vec!["2"])]),
    ] {
        let mut found = desk.json(&format!("check model.km {settings}"))["classes"].as_array().unwrap().clone();
        found.sort_by_key(|class| class["kind"].to_string());
        assert_eq!(found, Vec::from_iter(classes.iter().map(|it| json!({ "kind": it.0, "states": it.1 }))));
    }
}
