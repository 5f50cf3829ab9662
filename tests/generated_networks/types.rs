//! The generated types and consts.

use crate::forms::{Polling, PollingLampState, PollingState};
use kronmark::network::Generated;
use kronmark::prelude::*;
use kronmark_demo::{Sharing, SharingClientState, SharingEvent, SharingState, Switch, TwoOrOneMeasure, Weather};

#[test]
#[allow(clippy::float_cmp)]
fn sizes_are_consts() {
    const CLIENTS: [SharingClientState; Sharing::AUTOMATA] = [SharingClientState::Idle; 8];
    assert_eq!((Sharing::SIZES, Sharing::PRODUCT_STATES, Sharing::REACHABLE_STATES), ([2; 8], 256.0, Some(163.0)));
    assert_eq!(Sharing::locals_of_state(&SharingState { client: CLIENTS }), [0; 8]);
    assert_eq!((Weather::START, Weather::TRANSITIONS[1]), ([0.0, 0.0, 1.0], [0.2, 0.6, 0.2]));
    assert_eq!(Switch::RATES, [[0.0, 1.0], [2.0, 0.0]]);
}

#[test]
fn states_are_typed() {
    let dark = "is dark".parse().unwrap();
    let state = PollingState { pointer: 3, lamp: [dark, PollingLampState::Lit(1), dark] };
    assert_eq!(state.to_string(), "3,is dark,Lit[1],is dark");
    assert_eq!(Polling::state_from_locals(&Polling::locals_of_state(&state)), state);
    let solution = Polling::default().transient(1.0).unwrap();
    assert!(solution.probability(&state) > 0.0);
    assert_eq!(solution.probability(&PollingState { pointer: 0, ..state }).to_bits(), 0);
}

#[test]
fn measures_and_events_are_spelled_as_declared() {
    assert_eq!(TwoOrOneMeasure::Wins(2).to_string(), "wins[2]");
    assert_eq!("wins[1]".parse(), Ok(TwoOrOneMeasure::Wins(1)));
    assert_eq!(Sharing::default().definition().events[SharingEvent::Acquire(5).index()].name, "acquire[5]");
}
