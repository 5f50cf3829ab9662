//! Stochastic automata networks: their checks, descriptors, solvers and simulation.

mod api;
mod check;
mod definition;
mod engine;
mod error;
mod evaluator;
mod expression;
mod hash;
mod listing;
mod meter;
mod options;
mod order;
mod parts;
mod plan;
#[cfg(feature = "arrays")]
mod simulation;
mod single;

mod solve;
mod space;
mod symbolic;
mod validate;

pub use crate::threads::ranks::{Alone, Communicator};
pub use api::*;
pub use check::{BUILD_BUDGET, ClosedClass, Deadlocks, Path, Report, check};
pub use definition::{Automaton, Definition, Event, Formula, Measure, MeasureKind, Move, Origin, Param, Part, States};
pub use error::{Error, Fault, FaultKind, Result};
pub use evaluator::Compiled;
pub use expression::{Binary, Expr, Expressions, Node, Unary};
#[cfg(feature = "std")]
pub use meter::available_memory;
#[cfg(feature = "std")]
pub use options::Checkpoint;
pub use options::{Method, Observer, Options, Progress, Quality};
pub use validate::MAX_AUTOMATA;

/// The traits that give networks their methods.
pub mod prelude {
    pub use super::{Generated, Network};
}
