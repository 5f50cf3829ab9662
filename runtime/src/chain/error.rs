//! Why a chain was refused, or gave no answer.

use alloc::string::{String, ToString};
use core::fmt;

/// The result of building or analysing a chain.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// What went wrong, and where.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Error {
    /// The cause.
    pub kind: ErrorKind,
    /// The index of the state whose row is at fault.
    pub state: Option<usize>,
    /// The index of the state whose entry is at fault, in that row or in the start.
    pub target: Option<usize>,
    names: [Option<String>; 2],
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The chain has no states, or more than `u32` can number.
    StateCount(usize),
    /// A matrix has these numbers of rows and columns.
    NotSquare(usize, usize),
    /// The value is not one of the chain's states.
    UnknownState,
    /// This value is not between 0 and 1.
    InvalidProbability(f64),
    /// This rate is negative, infinite or not a number.
    InvalidRate(f64),
    /// A row of probabilities has this sum, which is not 1.
    RowSum(f64),
    /// The start has this sum, which is not 1.
    StartSum(f64),
    /// A generator has this diagonal entry, which is neither 0 nor minus the sum of its row's rates.
    Diagonal(f64),
    /// This time is negative or not finite, or is fractional in discrete time.
    InvalidTime(f64),
    /// This reward is infinite or not a number.
    InvalidReward(f64),
    /// The chain has this many closed classes, and a stationary distribution for each.
    NotUnique(usize),
    /// The distribution keeps cycling with this period.
    NoLimit(usize),
    /// The answer depends on numbers that `f64` cannot hold.
    OutOfRange,
    /// The chain is too large to eliminate, and iteration only brought the error below this bound.
    NotConverged(f64),
    /// The answer would take too much time or memory.
    TooLarge,
}

impl ErrorKind {
    pub(crate) fn at(self, state: Option<usize>, target: Option<usize>) -> Error {
        Error { kind: self, state, target, names: [None, None] }
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Error {
        kind.at(None, None)
    }
}

impl Error {
    /// The same error, with a message that spells states by name and not by index.
    #[must_use]
    #[doc(hidden)]
    pub fn named(self, name: impl Fn(usize) -> String) -> Error {
        let target = self.target.filter(|_| self.kind != ErrorKind::UnknownState);
        Error { names: [self.state.map(&name), target.map(&name)], ..self }
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::StateCount(found) => write!(f, "a chain has from 1 to {} states, not {found}", u32::MAX - 1),
            Self::NotSquare(rows, columns) => write!(f, "the matrix is {rows} by {columns}, and must be square"),
            Self::UnknownState => f.write_str("not one of the chain's states"),
            Self::InvalidProbability(value) => write!(f, "the probability {value:?} is not between 0 and 1"),
            Self::InvalidRate(value) => write!(f, "the rate {value:?} is negative or not finite"),
            Self::RowSum(sum) => write!(f, "the row sums to {sum:?}, not 1"),
            Self::StartSum(sum) => write!(f, "the start sums to {sum:?}, not 1"),
            Self::Diagonal(value) => {
                write!(f, "the diagonal entry {value:?} is neither 0 nor minus the sum of the row's other rates")
            }
            Self::InvalidTime(time) => {
                write!(
                    f,
                    "{time:?} is not a time: it must be finite, not negative, and in discrete time a whole number below 2^64"
                )
            }
            Self::InvalidReward(value) => write!(f, "the reward {value:?} is not finite"),
            Self::NotUnique(classes) => write!(
                f,
                "the chain has {classes} closed classes, each with a stationary distribution; `long_run` gives the one that the start leads to"
            ),
            Self::NoLimit(period) => write!(
                f,
                "the distribution has no limit, since it cycles with period {period}; `long_run` gives its average"
            ),
            Self::OutOfRange => f.write_str("the answer depends on numbers beyond the range of f64"),
            Self::NotConverged(f64::INFINITY) => {
                f.write_str("the chain is too large to eliminate, and iteration could not bound the error")
            }
            Self::NotConverged(bound) => {
                write!(
                    f,
                    "the chain is too large to eliminate, and iteration could only bound the error by {bound:.1e}"
                )
            }
            Self::TooLarge => f.write_str("the answer would take too much time or memory for a chain of this size"),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |index: Option<usize>, name: &Option<String>| name.clone().or(index.map(|index| index.to_string()));
        match (spell(self.state, &self.names[0]), spell(self.target, &self.names[1])) {
            (Some(state), Some(target)) => write!(f, "from state `{state}` to `{target}`: ")?,
            (Some(state), None) => write!(f, "state `{state}`: ")?,
            (None, Some(target)) => write!(f, "the start, at state `{target}`: ")?,
            (None, None) => {}
        }
        self.kind.fmt(f)
    }
}

impl core::error::Error for Error {}
