//! Markov chains, in discrete and continuous time.
//!
//! [`chain!`](crate::chain!) generates a type, and a [`Chain`] is built at run time. [`MarkovChain`] has the analyses of
//! both.
//!
//! ```
//! use kronmark::prelude::*;
//!
//! kronmark::chain! {
//!     Switch {
//!         states { Off, On }
//!         start Off;
//!         rates { Off => { On: 1 }, On => { Off: 3 } }
//!     }
//! }
//!
//! assert!((Switch.stationary()?[SwitchState::On] - 0.25).abs() < 1e-15);
//! assert_eq!(Switch.mean_passage_times(SwitchState::On)?[SwitchState::Off], 1.0);
//! # Ok::<(), kronmark::chain::Error>(())
//! ```

pub use kronmark_runtime::chain::{ByState, Chain, Class, Error, ErrorKind, MarkovChain, Result, Time, Visit, Visits};

// For generated code.
#[doc(hidden)]
pub use kronmark_runtime::chain::Cow;
