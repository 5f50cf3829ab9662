//! Stochastic automata networks.
#![allow(dead_code)]

mod definition;
mod error;
mod expression;
mod options;

pub use definition::{Automaton, Definition, Event, Formula, Measure, MeasureKind, Move, Origin, Param, Part, States};
pub use error::{Error, Fault, FaultKind, Result};
pub use expression::{Binary, Expr, Expressions, Node, Unary};
pub use options::{Method, Observer, Options, Progress};

/// The traits that give networks their methods.
pub mod prelude {}
