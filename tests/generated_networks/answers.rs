//! The example models against values from enumeration in extended precision.
#![allow(clippy::unreadable_literal)]

use crate::assert_close;
use kronmark::prelude::*;
use kronmark_demo::{
    HeadsOrTails, HeadsOrTailsMeasure, Line, LineMeasure, Philosophers, PhilosophersMeasure, Ruin, RuinMeasure,
    Sharing, SharingMeasure, Stiff, StiffMeasure, Switch, SwitchState, TwoAutomata, TwoAutomataMeasure,
    TwoAutomataState, TwoOrOne, TwoOrOneMeasure, Weather, WeatherState,
};

kronmark::san! { SharingFromFile = "models/sharing.km" }
kronmark::san! { TwoOrOneFromFile = "models/two_or_one.km" }
kronmark::chain! { WeatherFromFile = "models/weather.km" }

kronmark::san! {
    InlineLine {
        const ROOM = 7;
        param arrival = 0.9;
        automaton Queue[k in 0..3] {
            states 0..=ROOM;
            for n in 0..ROOM { n -> n + 1 on enter[k]; n + 1 -> n on enter[k + 1]; }
        }
        event enter[k in 0..=3] = if k == 0 { arrival } else { 1 + k / 20 };
        measure lost = Queue[0] == ROOM;
    }
}

#[test]
fn long_run_measures() {
    let sharing = Sharing::default().steady_state().unwrap();
    assert_eq!(sharing.state_count(), 163.0);
    assert_close(sharing.measure(SharingMeasure::InUse), 3.0430979208389544);
    assert_close(sharing.measure(SharingMeasure::FirstServed), 0.4976609705254966);
    assert_close(Philosophers.steady_state().unwrap().measure(PhilosophersMeasure::Eating), 1.100669797570977);
    assert_close(Line::default().steady_state().unwrap().measure(LineMeasure::Delay), 9.248879477136823);
    assert_close(Ruin.steady_state().unwrap().measure(RuinMeasure::Rich), 0.12825234881275274);
    assert_close(Stiff.steady_state().unwrap().measure(StiffMeasure::OverflowWhenFast), 9.668137098941966e-15);
    assert_close(Weather.steady_state().unwrap().probability(&WeatherState::Sunny), 6.0 / 11.0);
    assert_close(
        TwoAutomata.steady_state().unwrap().probability(&TwoAutomataState { first: 0, second: 1 }),
        0.004004672117470382,
    );
}

#[test]
fn params_are_fields() {
    let quick = HeadsOrTails { toss_rate: 2.0, win_rate: 5.0, loss_rate: 10.0 };
    assert_close(quick.steady_state().unwrap().measure(HeadsOrTailsMeasure::Wins), 0.415335463258786);
    let mut solver = TwoOrOne::solver();
    for (second, wins) in [(0.5, 0.06521739130434782), (0.1, 0.08279387041295484), (0.9, 0.029672494459492733)] {
        let solution = solver.steady_state(&TwoOrOne { first: 0.9, second }).unwrap();
        assert_close(solution.measure(TwoOrOneMeasure::Wins(3)), wins);
    }
}

#[test]
fn params_are_checked_at_each_solve() {
    let error = Sharing { demand: -1.0 }.steady_state().unwrap_err().to_string();
    assert!(error.contains("acquire[") && error.contains("Idle"), "{error}");
    assert!(TwoOrOne { first: 1.5, ..TwoOrOne::default() }.steady_state().is_err());
}

#[test]
fn transient_measures_and_mean_times() {
    assert_close(TwoAutomata.transient(0.7).unwrap().measure(TwoAutomataMeasure::Total), 0.7291076279743133);
    assert_close(Sharing::default().transient(0.25).unwrap().measure(SharingMeasure::Full), 0.25304371992873037);
    assert_close(Switch.transient(1.0).unwrap().probability(&SwitchState::Off), 0.6832623561226222);
    assert_close(Line::default().mean_time_until(LineMeasure::Lost).unwrap(), 41.22884785479017);
    // A discrete chain counts steps.
    assert_close(Weather.transient(2.0).unwrap().probability(&WeatherState::Rainy), 0.14);
}

#[test]
fn the_macros_agree_with_the_build_script() {
    let unnamed = |definition: &kronmark::network::Definition| kronmark::network::Definition {
        name: String::new(),
        ..definition.clone()
    };
    assert_eq!(unnamed(&SharingFromFile::default().definition()), unnamed(&Sharing::default().definition()));
    assert_eq!(unnamed(&TwoOrOneFromFile::default().definition()), unnamed(&TwoOrOne::default().definition()));
    assert_eq!(unnamed(&WeatherFromFile.definition()), unnamed(&Weather.definition()));
    assert_close(InlineLine::default().steady_state().unwrap().measure(InlineLineMeasure::Lost), 0.08975649450631523);
}
