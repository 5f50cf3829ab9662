//! Stochastic automata networks: their checks, descriptors, solvers and simulation.
//!
//! `san!` generates a type with the methods of [`Network`]. A [`San`] has the same ones, for a [`Definition`] that is
//! built at run time:
//!
//! ```
//! use kronmark_runtime::network::{Definition, Network, San, States};
//!
//! let mut definition = Definition::default();
//! let switch = definition.add_automaton("Switch", States::Named(vec!["Off".into(), "On".into()]));
//! let (up, down) = (definition.add_param("up", 1.0), definition.expressions.constant(3.0));
//! definition.add_event("rise", up, [(switch, 0, 1)]);
//! definition.add_event("fall", down, [(switch, 1, 0)]);
//! let is_on = definition.expressions.is(switch, 1);
//! let on = definition.add_measure("on", is_on);
//!
//! let network = San::new(definition)?;
//! assert!((network.steady_state()?.measure(on) - 0.25).abs() < 1e-15);
//! assert_eq!(network.mean_time_until(on)?, 1.0);
//! # Ok::<(), kronmark_runtime::network::Error>(())
//! ```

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
pub use options::Checkpoint;
pub use options::{Method, Observer, Options, Progress, Quality};

/// The traits that give networks their methods.
pub mod prelude {
    pub use super::{Generated, Network};
}
#[cfg(feature = "std")]
pub use meter::available_memory;
pub use validate::MAX_AUTOMATA;
