//! Building, checking and storing an `Hmm`.

use crate::random::{self, KINDS};
use kronmark::ndarray::{Array2, arr1, arr2};
use kronmark::prelude::*;
use kronmark::{Hmm, seeded};
use kronmark_demo::{GreekSpeller, Soda, SodaSignal, SodaState};

fn refusal(emissions: &[[f64; 3]]) -> String {
    Hmm::new(&arr1(&[0.5, 0.5]), &Array2::eye(2), &arr2(emissions)).unwrap_err().to_string()
}

#[test]
fn a_bad_row_is_refused_by_name() {
    let good = [0.7, 0.2, 0.1];
    assert!(Hmm::new(&arr1(&[0.5, 0.5]), &Array2::eye(2), &arr2(&[good, good])).is_ok());
    assert!(refusal(&[good, [0.333; 3]]).starts_with("row 1 of `emissions` sums to 0.999"));
    assert!(refusal(&[[1.0, -0.2, 0.2], good]).starts_with("row 0 of `emissions` has -0.2 in column 1"));
    assert!(refusal(&[good, [0.5, 0.5, f64::NAN]]).starts_with("row 1 of `emissions` has NaN in column 2"));
    assert!(refusal(&[good, [f64::NAN; 3]]).starts_with("row 1 of `emissions` has NaN in column 0"));
    assert_eq!(refusal(&[good]), "`emissions` has a length of 1, and the model calls for 2");
    let empty = Array2::<f64>::zeros((0, 0));
    assert_eq!(Hmm::new(&arr1(&[]), &empty, &empty).unwrap_err().to_string(), "`transitions` is empty");
}

#[test]
fn rows_of_f32_are_rescaled() {
    let model = Hmm::new(&arr1(&[1f32]), &arr2(&[[1f32]]), &arr2(&[[0.333_333f32; 3]])).unwrap();
    assert!((model.emission(0, 1) - 1.0 / 3.0).abs() < 1e-15);
    assert!(Hmm::new(&arr1(&[1f32]), &arr2(&[[1f32]]), &arr2(&[[0.333f32; 3]])).is_err());
}

#[test]
fn labels_must_hold_every_member() {
    let model = random::model(KINDS[0], 2, 300, &mut seeded(0)).hmm();
    assert!(model.with_labels::<SodaState, u16>().is_ok());
    assert!(model.with_labels::<u8, u8>().is_err() && model.with_labels::<u8, SodaSignal>().is_err());
    assert!(model.with_end(&[2]).is_err() && model.with_end(&[]).is_err());
}

#[test]
fn every_number_survives_the_tables_and_serde() {
    let rng = &mut seeded(11);
    for (kind, states) in KINDS.into_iter().flat_map(|kind| [(kind, 3), (kind, 40)]) {
        let numbers = random::model(kind, states, 5, rng);
        let back: Hmm = serde_json::from_str(&serde_json::to_string(&numbers.hmm()).unwrap()).unwrap();
        assert_eq!(
            (back.start(), back.transitions(), back.emissions()),
            (numbers.start.clone(), numbers.transitions.clone(), numbers.emissions.clone())
        );
        assert_eq!(back, numbers.hmm());
    }
    let back = serde_json::from_str(&serde_json::to_string(&GreekSpeller.to_hmm()).unwrap()).unwrap();
    assert_eq!(GreekSpeller.to_hmm(), back);
}

#[test]
fn format_version_1_opens_and_is_checked() {
    let stored = include_str!("soda-version-1.json");
    let read = |text: &str| serde_json::from_str::<Hmm<SodaState, SodaSignal>>(text).map_err(|error| error.to_string());
    assert_eq!(read(stored), Ok(Soda.to_hmm()));
    assert!(read(&stored.replace("0.6", "0.5")).unwrap_err().starts_with("row 0 of `emissions` sums to 0.9"));
    assert!(read(&stored.replace("[2, 0.2]", "[7, 0.2]")).unwrap_err().contains("index 7"));
    assert!(read(&stored.replace("\"version\": 1", "\"version\": 2")).unwrap_err().contains("format version 2"));
}
