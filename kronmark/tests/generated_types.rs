//! The types and constants that the macros declare. They must raise none of these lints.
#![forbid(unsafe_code)]
#![deny(warnings, missing_docs, unreachable_pub, unused_qualifications, clippy::pedantic)]

use kronmark::{Label, hmm};

hmm! {
    /// Has members of every kind, and names that are awkward in Rust.
    pub Mixed {
        states {
            /// Shares its name with an associated type.
            Error,
            None,
            type,
            Cell[-1..=1][254..257],
            "two words",
            Δ,
            Quoted12,
        }
        signals { 'a'..='c', 'é', "<b>", N }
        other Unknown;
        start Error;
        transitions { _ => uniform }
        emissions { _ => { 'a': 0.4, _: _ } }
    }
}

hmm! {
    #[float(f32)]
    pub(crate) Wheel {
        const SLOTS = 300;
        states 0..SLOTS;
        signals 1..=255;
        start { 7: 1 };
        transitions { for i in 0..SLOTS { i => { (i + 1) % SLOTS: 0.75, i: _ } } }
        emissions { _ => uniform }
    }
}

hmm! {
    Script {
        states { Only }
        signals { Space, '\u{4e00}'..='\u{9fff}', Stop, "word" }
        start Only;
        transitions { Only => [1] }
        emissions { Only => uniform }
    }
}

hmm! { #[allow(unused)] Reach = "tests/ui/models/unreachable.km"; }

// Had any item escaped the condition, it would clash with the model above.
hmm! { #[cfg(any())] Reach = "tests/ui/models/unreachable.km" }

#[test]
fn members_round_trip_through_indices_and_text() {
    assert_eq!((MixedState::COUNT, MixedState::iter().len(), Mixed::STATES), (15, 15, 15));
    for (index, state) in MixedState::iter().enumerate() {
        assert_eq!((state.index(), state.number()), (index, index as u64));
        assert_eq!(MixedState::try_from(index), Ok(state));
        assert_eq!(state.to_string().parse(), Ok(state));
    }
    assert!(MixedState::iter().is_sorted());
    assert!(MixedState::try_from(15).is_err());
    assert_eq!("Sunny".parse::<MixedState>().unwrap_err().to_string(), "not a member of `MixedState`");
}

#[test]
fn the_last_index_varies_fastest() {
    let cell = MixedState::Cell(0_i8, 256_u16);
    assert_eq!((MixedState::r#type.index(), cell.index()), (2, 8));
    assert_eq!(format!("{cell:>13} {cell:?}"), " Cell[0][256] Cell(0, 256)");
}

#[test]
fn a_variant_out_of_range_has_no_index() {
    let stray = MixedState::Cell(2, 254);
    assert_eq!((stray.index(), stray.number(), &*stray.to_string()), (usize::MAX, u64::MAX, "Cell[2][254]"));
}

#[test]
fn parsing_honours_other() {
    let indices: Vec<_> = "acéNz!中".chars().map(|letter| MixedSignal::try_from(letter).unwrap() as u8).collect();
    assert_eq!(indices, [0, 2, 3, 5, 6, 6, 6]);
    assert_eq!(MixedSignal::try_from("<b>").map(MixedSignal::index), Ok(4));
    assert_eq!("".parse(), Ok(MixedSignal::Unknown));
    assert_eq!(MixedState::try_from('Δ'), Ok(MixedState::Δ));
    assert!(MixedState::try_from('E').is_err());
}

#[test]
fn a_large_alphabet_round_trips() {
    assert_eq!((ScriptSignal::COUNT, ScriptSignal::Stop.index()), (20_995, 20_993));
    assert_eq!(ScriptSignal::try_from('\u{4e01}').map(ScriptSignal::index), Ok(2));
    assert!(
        ScriptSignal::iter()
            .enumerate()
            .all(|(at, signal)| signal.index() == at && signal.to_string().parse() == Ok(signal))
    );
    assert!("words".parse::<ScriptSignal>().is_err());
}

#[test]
fn arrays_hold_the_model_in_its_own_float() {
    let (start, transitions): (&[f32; 300], &[[f32; 300]; 300]) = (&Wheel::START, &Wheel::TRANSITIONS);
    assert_eq!(start[6..9], [0.0, 1.0, 0.0]);
    assert_eq!((transitions[299][0], transitions[299][299], transitions[0][2]), (0.75, 0.25, 0.0));
    assert_eq!(Mixed::EMISSIONS[14][..3], [0.4, 0.1, 0.1]);
    assert_eq!(Reach::TRANSITIONS, [[1.0, 0.0]; 2]);
}

#[test]
fn a_range_is_the_smallest_integer() {
    assert_eq!((WheelState::MAX, WheelSignal::MAX), (u16::MAX, u8::MAX));
    assert_eq!((size_of::<MixedSignal>(), size_of::<Wheel>()), (1, 0));
}

#[test]
fn another_macro_can_declare_a_model_inside_a_function() {
    macro_rules! die {
        ($(#[$attribute:meta])* $visibility:vis $name:ident, $half:expr, $faces:expr) => {
            hmm! {
                $(#[$attribute])*
                $visibility $name {
                    states 0..2 * $half; signals $faces; start 0; transitions { _ => uniform } emissions { _ => uniform }
                }
            }
        };
    }
    die!(#[float(f32)] #[derive(PartialOrd)] pub(crate) Die, 1 + 2, 1..=4);
    die!(Coin, 1, 0..2);
    assert_eq!((Die::STATES, Die::EMISSIONS[0][0], Coin::STATES), (6, 0.25_f32, 2));
    assert!(Die <= Die);
}

#[cfg(feature = "serde")]
#[test]
fn serde_goes_by_name() {
    let states = [MixedState::None, MixedState::Cell(-1, 255), "two words".parse().unwrap()];
    let json = serde_json::to_string(&states).unwrap();
    assert_eq!(json, r#"["None","Cell[-1][255]","two words"]"#);
    assert_eq!(serde_json::from_str::<[MixedState; 3]>(&json).unwrap(), states);
    assert!(serde_json::from_str::<MixedState>(r#""Nil""#).unwrap_err().to_string().contains("MixedState"));
}

kronmark::san! {
    /// Has names that are awkward in Rust, or alike once their case is changed.
    pub Awkward {
        /// Is documented.
        param Rate = 1;
        param r#fn = 2;
        automaton Type { states { None, Some } None -> Some on _1; Some -> None at r#fn; }
        automaton r#type[i in -1..1] { states 5..=300 * (i + 2); 5 -> 6 at 1; 6 -> 5 at 1; }
        automaton Nobody[i in 0..0] { states 0..2; 0 -> 1 at 1; }
        event _1 = Rate;
        measure in_use = Type == Some;
        measure inUse[i in 0..0] = 1;
        result InUse = 2 * in_use;
    }
}

kronmark::chain! { pub(crate) Still { states { Only } start Only; rates { Only => {} } } }

#[test]
fn networks_have_rust_names() {
    use kronmark::prelude::*;

    let solution = Awkward { Rate: 2.0, r#fn: 6.0 }.steady_state().unwrap();
    assert!((solution.measure(AwkwardMeasure::InUse_) - 0.5).abs() < 1e-12);
    let state = AwkwardState { r#type: AwkwardTypeState::Some, type_: [5_u16, 6] };
    assert!((solution.probability(&state) - 1.0 / 16.0).abs() < 1e-12);
    assert_eq!((AwkwardEvent::_1.index(), Awkward::SIZES), (0, [2, 296, 596]));
    assert_eq!(Still.absorbing_states().unwrap(), [StillState::Only]);
}

hmm! { pub Counts { states 0..1; start 0; transitions { _ => uniform } emissions { _ => poisson(mean: 2) } } }
hmm! { pub Waits { states 0..1; start 0; transitions { _ => uniform } emissions { _ => exponential(rate: 2) } } }
hmm! {
    #[float(f32)]
    pub Shares { states 0..1; start 0; transitions { _ => uniform } emissions { _ => dirichlet(alpha: [2, 1]) } }
}

#[test]
fn continuous_observations_are_numbers() {
    use kronmark::prelude::*;

    let scores =
        [Counts.log_likelihood(&[1_u32]), Waits.log_likelihood(&[1_f64]), Shares.log_likelihood(&[[0.25_f32, 0.75]])];
    for (score, wanted) in scores.into_iter().zip([2_f64.ln() - 2.0, 2_f64.ln() - 2.0, 0.5_f64.ln()]) {
        assert!((score.unwrap() - wanted).abs() < 1e-6);
    }
    assert_eq!((Counts::DIMENSION, Shares::DIMENSION), (1, 2));
}
