//! The macros. They are declarative so that `$crate` can tell generated code where this crate is.

/// Declares a hidden Markov model, checks it, and compiles it into types with fast inference.
///
/// ```
/// use kronmark::prelude::*;
///
/// kronmark::hmm! {
///     /// The weather, guessed from what a friend did.
///     pub Weather {
///         states { Rainy, Sunny }
///         signals { Walk, Shop, Clean }
///         start [0.6, 0.4];
///         transitions {
///             Rainy => { Rainy: 0.7, Sunny: _ },
///             Sunny => [0.4, 0.6],
///         }
///         emissions {
///             Rainy => normalize [1, 4, 5],
///             Sunny => { Walk: 0.6, Shop: 0.3, Clean: 0.1 },
///         }
///     }
/// }
///
/// use {WeatherSignal::*, WeatherState::*};
/// assert_eq!(Weather.viterbi(&[Walk, Shop, Clean]).unwrap().states, [Sunny, Rainy, Rainy]);
/// assert_eq!(Weather::TRANSITIONS[0], [0.7, 0.3]);
/// ```
///
/// This declares the unit struct `Weather` and the types `WeatherState` and `WeatherSignal`. A mistake in the model,
/// such as a row that does not sum to 1, fails the build. `#[float(f32)]` before the name selects single precision.
///
/// `hmm! { pub Weather = "models/weather.km" }` reads the model from a file, relative to the crate's manifest.
#[macro_export]
macro_rules! hmm {
    ($($model:tt)*) => {
        $crate::__private::expand_hmm! { [$crate] hmm { $($model)* } }
    };
}

/// Declares a stochastic automata network, checks it, and compiles it into types that solve it.
///
/// ```
/// use kronmark::prelude::*;
///
/// kronmark::san! {
///     /// Machines that break down and wait for the one mechanic.
///     pub Shop {
///         const N = 3;
///         param wear = 0.1;
///         let broken = count(i in 0..N: Machine[i] == Down);
///
///         automaton Machine[i in 0..N] {
///             states { Up, Down }
///             Up -> Down at wear;
///             Down -> Up at 1 / broken;
///         }
///         measure all_down = broken == N;
///         assert steady(all_down) < 0.01;
///     }
/// }
///
/// let worn = Shop { wear: 1.0 }.steady_state()?;
/// assert!((worn.measure(ShopMeasure::AllDown) - 6.0 / 16.0).abs() < 1e-12);
/// assert!((worn.probability(&ShopState { machine: [ShopMachineState::Up; 3] }) - 1.0 / 16.0).abs() < 1e-12);
/// # Ok::<(), kronmark::network::Error>(())
/// ```
///
/// This declares the struct `Shop`, with a field for each `param`; `ShopState`, with a field for each automaton; a
/// type for each automaton's states; and the enums `ShopMeasure` and `ShopEvent`. A negative rate in a reachable
/// state, routing that does not sum to 1 or a false `assert` fails the build.
///
/// `san! { pub Shop = "models/shop.km" }` reads the model from a file, relative to the crate's manifest.
#[macro_export]
macro_rules! san {
    ($($model:tt)*) => {
        $crate::__private::expand_hmm! { [$crate] san { $($model)* } }
    };
}

/// Declares a Markov chain, in discrete time with `transitions` or in continuous time with `rates`.
///
/// ```
/// use kronmark::prelude::*;
///
/// kronmark::chain! {
///     pub Link {
///         param loss = 0.1;
///         states { Good, Bad }
///         start Good;
///         transitions {
///             Good => { Bad: loss, Good: _ },
///             Bad => [0.4, 0.6],
///         }
///         measure bad = state == Bad;
///     }
/// }
///
/// let link = Link::default();
/// assert!((link.steady_state()?.measure(LinkMeasure::Bad) - 0.2).abs() < 1e-12);
/// assert!((link.mean_sojourn_time(LinkState::Bad)? - 2.5).abs() < 1e-12);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// The struct has the methods of a network, as from [`san!`], and those of `chain::MarkovChain`.
#[macro_export]
macro_rules! chain {
    ($($model:tt)*) => {
        $crate::__private::expand_hmm! { [$crate] chain { $($model)* } }
    };
}

/// Does nothing, since there is a heap.
#[cfg(feature = "alloc")]
#[doc(hidden)]
#[macro_export]
macro_rules! __needs_alloc {
    () => {};
}

/// Says why a chain or a network does not compile.
#[cfg(not(feature = "alloc"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __needs_alloc {
    () => {
        ::core::compile_error!("chains and networks need the `alloc` feature of `kronmark`");
    };
}

/// Declares the types of a model that a build script compiled with `kronmark_compiler::Build`.
///
/// The argument is the stem of the model's file: `include_model!("soda")` for `models/soda.km`. The types are public.
///
/// ```ignore
/// // build.rs, with kronmark-compiler among the build dependencies
/// fn main() -> Result<(), kronmark_compiler::Error> {
///     kronmark_compiler::Build::new().directory("models").compile()
/// }
///
/// // src/lib.rs
/// kronmark::include_model!("soda");
/// ```
#[macro_export]
macro_rules! include_model {
    ($stem:literal $(,)?) => {
        $crate::__private::expand_hmm! { [$crate] include_model { $stem } }
    };
}

/// Serializes a generated enum by name. A `cfg` in generated code would read the user's features, not this crate's.
#[cfg(feature = "serde")]
#[doc(hidden)]
#[macro_export]
macro_rules! __serde_by_name {
    ($label:ident) => {
        const _: () = {
            use ::core::{fmt, result::Result};
            use $crate::__private::serde::{self, de};

            impl serde::Serialize for $label {
                fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    serializer.collect_str(self)
                }
            }

            struct ByName;

            impl de::Visitor<'_> for ByName {
                type Value = $label;

                fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                    formatter.write_str(::core::concat!("the name of a ", ::core::stringify!($label)))
                }

                fn visit_str<E: de::Error>(self, name: &str) -> Result<$label, E> {
                    $crate::Parse::parse(name).ok_or_else(|| E::invalid_value(de::Unexpected::Str(name), &self))
                }
            }

            impl<'de> serde::Deserialize<'de> for $label {
                fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    deserializer.deserialize_str(ByName)
                }
            }
        };
    };
}

/// Does nothing, since the `serde` feature is off.
#[cfg(not(feature = "serde"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __serde_by_name {
    ($label:ident) => {};
}
