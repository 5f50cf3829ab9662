//! Why an HMM has no network form.

use crate::model::ModelError;
use alloc::string::{String, ToString};
use core::fmt;

/// The result of a conversion.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// Why an HMM has no network form.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// Its observations are not a finite set of signals.
    NoSignals,
    /// It is not a valid HMM.
    Model(ModelError),
    /// The number of names is wrong.
    Names {
        /// Whose names they are.
        named: &'static str,
        /// How many the HMM has.
        expected: usize,
        /// How many were given.
        found: usize,
    },
    /// The form would have too many entries.
    TooLarge {
        /// How many it would have.
        entries: usize,
        /// How many it may have.
        limit: usize,
    },
    /// The chain, operator or network refused the numbers, with this message.
    Refused(String),
}

impl Error {
    pub(super) fn refused(cause: impl fmt::Display) -> Error {
        Error::Refused(cause.to_string())
    }
}

impl From<ModelError> for Error {
    fn from(error: ModelError) -> Error {
        Error::Model(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSignals => {
                f.write_str("only an HMM with `signals` has a network form, since they become an automaton's states")
            }
            Self::Model(error) => error.fmt(f),
            Self::Names { named, expected, found } => {
                write!(f, "the HMM has {expected} {named}, and {found} names were given")
            }
            Self::TooLarge { entries, limit } => {
                write!(f, "this form of the HMM would have {entries} entries; the limit is {limit}")
            }
            Self::Refused(message) => f.write_str(message),
        }
    }
}

impl core::error::Error for Error {}
