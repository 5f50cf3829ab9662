//! Generated code in unkind surroundings: under strict lints, among types that hide the standard ones, and in a function.

#![forbid(unsafe_code)]
#![deny(warnings, missing_docs, missing_debug_implementations, missing_copy_implementations, unreachable_pub)]
#![deny(future_incompatible, nonstandard_style, rust_2018_idioms, rust_2024_compatibility, unused)]
#![deny(trivial_casts, trivial_numeric_casts, unused_lifetimes, unused_qualifications, unused_results)]
#![deny(clippy::all, clippy::pedantic, clippy::nursery)]
#![deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

/// Declares two or more models through each macro, and a function `answers` that asks each of them something.
macro_rules! models {
    () => {
        ::markov::include_model!("die");
        ::markov::include_model!("lamp");
        ::markov::include_model!("flip");
        ::markov::hmm! { pub DieFile = "models/die.km" }
        ::markov::san! { pub LampFile = "models/lamp.km" with wear = 3 }
        ::markov::chain! { pub FlipFile = "models/flip.km" }
        ::markov::hmm! {
            pub Outcome {
                states { Ok, Err, Self_, Option }
                signals { None, Some, Error, Cell[0..2][1..=2], "two words" }
                start Ok;
                transitions { _ => uniform }
                emissions { _ => uniform }
            }
        }
        ::markov::hmm! {
            #[float(f32)]
            pub Level {
                states 0..2;
                start 0;
                transitions { _ => uniform }
                emissions { 0 => exponential(rate: 0.5), 1 => normal(mean: 3, sd: 1) }
            }
        }
        ::markov::hmm! {
            pub Pair {
                chain Left { states { Off, On } start Off; transitions { _ => uniform } }
                chain Right { states 0..3; start 0; transitions { _ => uniform } }
                signals { Low, High }
                emissions { _ => if Left == On && Right > 0 { [0.1, 0.9] } else { [0.7, 0.3] } }
            }
        }
        ::markov::san! {
            pub Shop {
                param wear = 1;
                let broken = count(i in 0..3: Machine[i] == Down);
                automaton Machine[i in 0..3] { states { Up, Down } Up -> Down at wear; Down -> Up on mend[i]; }
                event mend[i in 0..3] = 1 / max(broken, 1);
                measure all_down = broken == 3;
                measure down[i in 0..3] = Machine[i] == Down;
                result percent = 100 * all_down;
            }
        }
        ::markov::chain! {
            pub Link {
                param loss = 0.1;
                states { Good, Bad }
                start Good;
                transitions { Good => { Bad: loss, Good: _ }, Bad => [0.4, 0.6] }
                measure bad = state == Bad;
            }
        }

        /// Pairs of an answer and what it should be.
        #[must_use]
        pub fn answers() -> [(::core::option::Option<f64>, f64); 11] {
            use ::core::default::Default as _;
            use ::markov::prelude::*;
            [
                (Die.log_likelihood_iter("66".chars()).ok().map(f64::exp), 1.0 / 18.0),
                (DieFile.log_likelihood_iter("6".chars()).ok().map(f64::exp), 1.0 / 6.0),
                (Outcome.log_likelihood(&[OutcomeSignal::None]).ok().map(f64::exp), 0.125),
                (Level.log_likelihood(&[0.0]).ok().map(f64::exp), 0.5),
                (Pair.log_likelihood(&[PairSignal::Low]).ok().map(f64::exp), 0.7),
                (Lamp::default().steady_state().ok().map(|run| run.measure(LampMeasure::Dark)), 0.1),
                (LampFile::default().steady_state().ok().map(|run| run.measure(LampFileMeasure::Dark)), 0.25),
                (Shop::default().steady_state().ok().map(|run| run.measure(ShopMeasure::Percent)), 37.5),
                (Flip.steady_state().ok().map(|run| run.measure(FlipMeasure::Second)), 0.2),
                (FlipFile.mean_sojourn_time(2).ok(), 0.25),
                (Link::default().mean_sojourn_time(LinkState::Bad).ok(), 2.5),
            ]
        }
    };
}

/// The models as a library would export them.
pub mod exported {
    models!();
}

/// The models where the standard names mean something else.
#[allow(dead_code, non_camel_case_types, unused_macros)]
pub mod shadowed {
    macro_rules! shadow {
        ($($name:ident)*) => { $(struct $name;)* };
    }
    shadow!(Result Ok Err Option Some None Vec Box String Default Clone Copy Debug Display Error Model Label Network);
    shadow!(From Into TryFrom Iterator IntoIterator AsRef AsMut PartialEq Eq Ord Send Sync Sized Fn FnMut Drop);
    shadow!(core std alloc kronmark serde);
    shadow!(A B C D E F G M N O S T V);
    macro_rules! vec {
        () => {};
    }
    macro_rules! write {
        () => {};
    }
    macro_rules! matches {
        () => {};
    }

    models!();
}

/// The models where the standard names mean nothing.
#[no_implicit_prelude]
pub mod unnamed {
    models!();
}

/// The answers of models that are declared inside a function.
#[must_use]
#[allow(unreachable_pub)]
pub fn local_answers() -> [(Option<f64>, f64); 11] {
    models!();
    answers()
}
