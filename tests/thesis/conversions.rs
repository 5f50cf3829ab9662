//! Chapter 6: two HMMs, each by the three routes of chapter 5.

use crate::{assert_entries, generator};
use kronmark::conversion::SanForm;
use kronmark::prelude::*;
use kronmark_demo::{GreekSpeller, Soda};

/// Checks every route, for the generated model and for its run-time copy.
#[track_caller]
fn assert_routes<const N: usize>(generated: &impl Model, run_time: &impl Model, hundredths: &[[i32; N]; N]) {
    for form in [SanForm::of(generated).unwrap(), SanForm::of(run_time).unwrap()] {
        assert_entries(&form.chain().unwrap().to_continuous().unwrap().matrix().unwrap(), hundredths);
        assert_entries(&form.generator().unwrap(), hundredths);
        assert_entries(&generator(&form.network().unwrap()), hundredths);
    }
}

#[test]
fn the_soda_machine_has_its_generator() {
    #[rustfmt::skip]
    let expected = [
        [-58,   7,  21,  18,   3,   9],
        [ 42, -93,  21,  18,   3,   9],
        [ 42,   7, -79,  18,   3,   9],
        [  5,  35,  10, -95,  35,  10],
        [  5,  35,  10,   5, -65,  10],
        [  5,  35,  10,   5,  35, -90],
    ];
    assert_routes(&Soda, &Soda.to_hmm(), &expected);
}

#[test]
fn the_greek_speller_has_its_generator() {
    #[rustfmt::skip]
    let expected = [
        [-100,    0,    0,    0,   21,    9,    0,    0,    0,    0,   49,   21,    0,    0,    0],
        [   0, -100,    0,    0,   21,    9,    0,    0,    0,    0,   49,   21,    0,    0,    0],
        [   0,    0, -100,    0,   21,    9,    0,    0,    0,    0,   49,   21,    0,    0,    0],
        [   0,    0,    0, -100,   21,    9,    0,    0,    0,    0,   49,   21,    0,    0,    0],
        [  10,    0,   10,    0, -100,    0,    0,    0,    0,    0,    0,    0,    0,   40,   40],
        [  10,    0,   10,    0,    0, -100,    0,    0,    0,    0,    0,    0,    0,   40,   40],
        [  10,    0,   10,    0,    0,    0, -100,    0,    0,    0,    0,    0,    0,   40,   40],
        [  10,    0,   10,    0,    0,    0,    0, -100,    0,    0,    0,    0,    0,   40,   40],
        [   0,   21,    7,   42,    0,    9,    3,   18, -100,    0,    0,    0,    0,    0,    0],
        [   0,   21,    7,   42,    0,    9,    3,   18,    0, -100,    0,    0,    0,    0,    0],
        [   0,    0,    0,    0,    0,    0,    0,    0,    0,  100, -100,    0,    0,    0,    0],
        [   0,    0,    0,    0,    0,    0,    0,    0,    0,  100,    0, -100,    0,    0,    0],
        [   0,    0,    0,    0,    0,    0,    0,    0,    0,  100,    0,    0, -100,    0,    0],
        [   0,    0,    0,    0,    0,   14,    0,    6,   28,   12,    0,   28,   12, -100,    0],
        [   0,    0,    0,    0,    0,   14,    0,    6,   28,   12,    0,   28,   12,    0, -100],
    ];
    assert_routes(&GreekSpeller, &GreekSpeller.to_hmm(), &expected);
}

#[test]
fn the_greek_speller_never_reaches_five_pairs() {
    let form = SanForm::of(&GreekSpeller).unwrap();
    assert_eq!(form.operator().unwrap().shape(), (20, 20));
    let missing = (0..20).map(|pair| (pair / 4, pair % 4)).filter(|pair| !form.pairs().contains(pair));
    let spelled = missing.map(|(state, signal)| format!("{},{}", state + 1, ['Γ', 'Δ', 'Ω', 'Θ'][signal]));
    assert_eq!(Vec::from_iter(spelled), ["3,Γ", "3,Ω", "4,Ω", "5,Δ", "5,Θ"]);
}
