//! Other tools' files, embedded through the macros.

use kronmark::prelude::*;

kronmark::hmm! { Returns = "../models/returns.hmmlearn.json" }
kronmark::san! { Licences = "../models/licences.san" }
kronmark::san! { Garage = "tests/models/garage.sm" with room = 3, arrival = 3 / 4 }
kronmark::chain! { Pump = "../models/pump.mtx" }

#[track_caller]
fn assert_close(found: f64, wanted: f64) {
    assert!((found - wanted).abs() <= 1e-9 * wanted.abs(), "{found} is not {wanted}");
}

#[test]
fn a_model_of_hmmlearn_scores_as_it_does_there() {
    assert_close(Returns.log_likelihood(&[0.1, -0.3, 4.0, -5.0, 0.2]).unwrap(), -14.69135624788514);
}

#[test]
fn a_peps_network_has_its_product_form_and_its_start() {
    assert_close(Licences.steady_state().unwrap().measure(LicencesMeasure::InUse), 5.0 / 4.5);
    let start = Licences.transient(0.0).unwrap();
    assert_close(start.probability(&LicencesState { designer: [LicencesDesignerState::idle; 4] }), 1.0 / 11.0);
}

#[test]
fn a_prism_model_takes_the_constants_that_are_given() {
    let solution = Garage.steady_state().unwrap();
    assert_eq!(Garage::SIZES, [4, 3, 3]);
    assert_close(solution.measure(GarageMeasure::Served), 0.75 * (1.0 - solution.measure(GarageMeasure::Full)));
    let empty = GarageState { yard: 0, first: 0, second: 0 };
    assert_close(Garage.transient(0.0).unwrap().probability(&empty), 1.0);
}

#[test]
fn a_generator_is_a_chain_with_named_states() {
    assert_eq!(Pump::RATES[PumpState::Worn.index()], [2.0, 0.0, 0.5]);
    assert_close(Pump.mean_time_until(PumpMeasure::Down).unwrap(), 27.0);
}
