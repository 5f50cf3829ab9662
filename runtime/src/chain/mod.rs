//! Markov chains, in discrete and continuous time.

mod analysis;
#[cfg(feature = "arrays")]
mod arrays;
mod by_state;
mod checked;
mod classes;
mod error;
pub mod numeric;
#[cfg(feature = "arrays")]
mod simulation;

pub use alloc::borrow::Cow;
pub use analysis::MarkovChain;
pub use by_state::ByState;
pub use checked::{Chain, Time};
pub use classes::Class;
pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "arrays")]
pub use simulation::{Visit, Visits};
