//! Why a network is refused, or a solver gave no answer.

use super::definition::Origin;
use super::options::Method;
use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

/// The result of checking or solving a network.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// A mistake in a network.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fault {
    /// What is wrong.
    pub kind: FaultKind,
    /// The tag of the rate, move, measure or claim at fault.
    pub origin: Origin,
    /// A reachable state in which it happens. Empty if it concerns no state.
    pub witness: Vec<u32>,
    /// The rate, probability, sum or measure in that state.
    pub value: f64,
    /// All of the above, in the network's own names.
    pub message: String,
}

/// The kind of a [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// An index is out of range, a start does not sum to 1, or the like.
    Malformed,
    /// A rate is negative, infinite or not a number.
    Rate,
    /// A routing probability is negative, infinite or not a number.
    Probability,
    /// An automaton's routing probabilities do not sum to 1.
    RoutingSum,
    /// A measure is infinite or not a number.
    Measure,
    /// The `reachable` claim is false.
    Claim,
}

/// Why there is no answer.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// The network is wrong, at these parameters.
    Fault(Box<Fault>),
    /// An argument or an option is out of range.
    Argument(String),
    /// The work does not fit in memory.
    TooLarge {
        /// The number of reachable states, or NaN if memory ran out before they were counted.
        states: f64,
        /// The bytes that it needs, at least.
        needed: f64,
        /// The bytes that it may use.
        available: f64,
    },
    /// The solver could not show that its answer is within the tolerance.
    NotConverged {
        /// The method that was tried last.
        method: Method,
        /// The products and sweeps that were made.
        iterations: u64,
        /// The estimate of the error that remained.
        error: f64,
    },
    /// Elimination or squaring met numbers that `f64` cannot hold, or too much work.
    Numeric(crate::chain::ErrorKind),
    /// A checkpoint could not be written or read, is damaged, or is from another network or question.
    Checkpoint(String),
    /// The budget of operations ran out.
    OverBudget,
    /// The progress callback asked to stop.
    Cancelled,
}

impl Error {
    pub(super) fn overflowing_rates() -> Error {
        Error::Argument("the rates out of a state add up to more than an f64 holds".into())
    }

    pub(super) fn overfull_step() -> Error {
        Error::Argument("in discrete time, the rates out of a state must not add up to more than 1".into())
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Error {
        Error::Fault(Box::new(fault))
    }
}

impl From<crate::chain::Error> for Error {
    fn from(error: crate::chain::Error) -> Error {
        Error::Numeric(error.kind)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

struct Bytes(f64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            bytes if bytes < 1e9 => write!(f, "{:.1} MB", bytes / 1e6),
            bytes if bytes < 1e15 => write!(f, "{:.1} GB", bytes / 1e9),
            bytes => write!(f, "{:.1e} GB", bytes / 1e9),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Fault(ref fault) => fault.fmt(f),
            Self::Argument(ref message) | Self::Checkpoint(ref message) => f.write_str(message),
            Self::TooLarge { states, needed, available } => {
                match states {
                    _ if states.is_nan() => f.write_str("finding the reachable states needs")?,
                    ..9e15 => write!(f, "the network has {states} reachable states, which need")?,
                    _ => write!(f, "the network has {states:.3e} reachable states, which need")?,
                }
                let (needed, available) = (Bytes(needed), Bytes(available));
                write!(f, " at least {needed} of memory, and {available} is available; it can still be simulated")
            }
            Self::NotConverged { method, iterations, error } => {
                write!(f, "{method} did not converge: after {iterations} iterations the error may be {error:.1e}")
            }
            Self::Numeric(kind) => crate::chain::Error::from(kind).fmt(f),
            Self::OverBudget => f.write_str("the budget of operations ran out"),
            Self::Cancelled => f.write_str("cancelled"),
        }
    }
}

impl core::error::Error for Fault {}
impl core::error::Error for Error {}
