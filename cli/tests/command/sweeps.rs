//! `solve` over ranges.

use crate::{Desk, assert_close};

const LAMP: &str = "san Lamp { param wear = 1; const REPAIR = 3;
    automaton Bulb { states { Lit, Out } Lit -> Out at wear; Out -> Lit at REPAIR; }
    measure dark = Bulb == Out; }";

#[test]
fn params_and_consts_make_a_grid() {
    let answer = Desk::with_model(LAMP).json("solve model.km --set wear=0.1..0.3:0.1 --set REPAIR=3..=2");
    let wanted = [3.0, 2.0].map(|repair| [0.1, 0.2, 0.3].map(|wear| (wear, repair))).concat();
    assert_eq!(answer["points"].as_array().unwrap().len(), wanted.len());
    for (at, (wear, repair)) in wanted.into_iter().enumerate() {
        let point = &answer["points"][at];
        assert_eq!([&point["set"]["wear"], &point["set"]["REPAIR"]], [wear, repair]);
        assert_close(&point["measures"]["dark"], wear / (wear + repair));
    }
}

#[test]
fn times_make_rows() {
    let desk = Desk::with_model(LAMP);
    let dark = |time: f64| 0.25 * (1.0 - (-4.0 * time).exp());
    let csv = desk.stdout("solve model.km --at 0..1:0.5 --csv");
    let rows: Vec<_> = csv.lines().map(|row| row.split_once(',').unwrap()).collect();
    assert_eq!((rows.len(), rows[0]), (4, ("time", "dark")));
    rows[1..].iter().for_each(|row| assert_close(&row.1.parse().unwrap(), dark(row.0.parse().unwrap())));
    let last = |options: &str| desk.json(&format!("solve model.km --at 1..2 {options}"))["points"][1].clone();
    assert_close(&last("--accumulated")["measures"]["dark"], 0.5 - dark(2.0) / 4.0);
    assert_close(&last("--until dark")["probability"], 1.0 - (-2.0_f64).exp());
    assert_eq!(desk.stdout("solve model.km --set wear=1..3:2"), "wear  dark\n1     0.25\n3     0.5\n");
}

#[test]
fn a_bad_range_or_point_is_named() {
    let desk = Desk::with_model(LAMP);
    desk.fails("solve model.km --set wear=1..x", 2, "three plain numbers");
    desk.fails("solve model.km --set wear=0..1:0", 2, "at most 100000 points");
    desk.fails("solve model.km --set wear=1..1000 --at 1..1000", 2, "points together");
    desk.fails("check model.km --set wear=1..2", 2, "only `solve`");
    desk.fails("solve model.km --set tear=1..2", 1, "did you mean `wear`?");
    let output = desk.command("solve model.km --set wear=1..-1:2").output().unwrap();
    assert_eq!((output.status.code(), &*output.stdout), (Some(1), &b"wear  dark\n1     0.25\n"[..]));
    assert!(String::from_utf8(output.stderr).unwrap().contains("note: at wear=-1"));
}
