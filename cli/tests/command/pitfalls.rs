//! The models of `tests/pitfalls`, in the same order, through the command.

use crate::{Desk, assert_close};

fn desk(name: &str) -> Desk {
    Desk::example(&format!("../tests/pitfalls/{name}"))
}

#[track_caller]
fn assert_long_run(name: &str, expected: [f64; 3]) {
    let found = desk(name).json("solve model.km --distribution");
    expected.iter().enumerate().for_each(|(state, &it)| assert_close(&found["distribution"][state.to_string()], it));
}

#[test]
fn periodic_slow_and_reducible_models_have_their_long_runs() {
    assert_long_run("periodic", [0.25, 0.5, 0.25]);
    assert_eq!(desk("periodic").json("check model.km")["classes"][0]["period"], 2);
    assert_close(&desk("slow").json("solve model.km")["measures"]["first"], 0.75);
    assert_long_run("fork", [0.0, 0.3, 0.7]);
    let classes = desk("fork").json("check model.km")["classes"].as_array().unwrap().clone();
    assert_eq!(classes.iter().filter(|class| class["kind"] != "transient").count(), 2);
    assert_long_run("leak", [0.0, 0.25, 0.75]);
}

#[test]
fn a_switch_is_right_at_once_and_after_a_very_long_time() {
    for (time, off) in [("0", 1.0), ("1", 0.683_262_356_122_621_3), ("1000", 2.0 / 3.0), ("1e12", 2.0 / 3.0)] {
        let found = Desk::example("switch").json(&format!("solve model.km --at {time} --distribution"));
        assert_close(&found["distribution"]["Off"], off);
    }
}

#[test]
fn a_state_with_no_way_out_is_named_with_a_path_to_it() {
    let desk = desk("deadlock");
    desk.write("model.km", desk.read("model.km").replace("#[allow(unused)]", ""));
    let warning = String::from_utf8(desk.command("check model.km").output().unwrap().stderr).unwrap();
    assert!(warning.contains("Job = Stuck") && warning.contains("`begin`, then `jam`"), "{warning}");
}

#[test]
fn forty_independent_automata_are_solved_part_by_part_or_refused_with_their_size() {
    let found = desk("forty").json("solve model.km");
    assert_eq!(found["states"], 1_u64 << 40);
    assert_close(&found["measures"]["all"], 0.25_f64.powi(40));
    desk("forty").fails("solve model.km --at 1 --accumulated", 1, "1099511627776");
}

#[test]
fn a_reward_may_be_negative() {
    assert_close(&desk("cost").json("solve model.km --at 1000 --accumulated")["measures"]["reward"], -8.0);
}

#[test]
fn a_negative_routing_probability_comes_with_its_place_state_and_value() {
    for words in ["model.km:7", "Queue = 3", "-0.5"] {
        desk("routing").fails("solve model.km --set half=2", 1, words);
    }
}
