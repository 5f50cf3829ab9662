//! Why inference gave no answer.

use core::fmt;

/// The result of inference.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// What went wrong, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// The cause.
    pub kind: ErrorKind,
    /// The step at fault, counted from 0.
    pub step: Option<usize>,
    /// In a batch, the first sequence at fault, counted from 0.
    pub sequence: Option<usize>,
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No path explains the signals up to this step.
    Impossible,
    /// Every path that explains the signals stops outside the model's `end` states.
    NoEnd,
    /// Gibbs sampling found no path that explains the signals. There may be none.
    NoPathFound,
    /// The value is not one of the model's signals.
    InvalidSignal,
    /// The value is not one of the model's states.
    InvalidState,
    /// The value cannot come from the model's distributions: it is not finite, not a count, or not shares that sum to 1.
    InvalidObservation,
    /// A supplied likelihood is negative, infinite or not a number.
    InvalidLikelihood,
    /// A buffer, a path or a row of likelihoods has the wrong length.
    WrongLength {
        /// The length that the call needs.
        expected: usize,
        /// The length that it was given.
        found: usize,
    },
    /// The caller's working memory is too small.
    WorkspaceTooSmall {
        /// The least number of `f64`s that would do.
        needed: usize,
        /// The number that the call was given.
        found: usize,
    },
    /// The model's observations cannot be drawn, or do not fit the type that was asked for.
    CannotSample,
    /// The answer does not fit in memory.
    OutOfMemory,
}

impl ErrorKind {
    #[inline]
    pub(crate) fn at(self, step: usize) -> Error {
        Error { kind: self, step: Some(step), sequence: None }
    }
}

impl From<ErrorKind> for Error {
    #[inline]
    fn from(kind: ErrorKind) -> Error {
        Error { kind, step: None, sequence: None }
    }
}

impl Error {
    /// Whether the input was valid, but has probability 0.
    #[inline]
    #[must_use]
    pub fn is_impossible(&self) -> bool {
        matches!(self.kind, ErrorKind::Impossible | ErrorKind::NoEnd)
    }

    /// The same error, in a sequence that has `steps` more steps before it.
    #[inline]
    pub(crate) fn after(self, steps: usize) -> Error {
        Error { step: self.step.map(|step| step.wrapping_add(steps)), ..self }
    }
}

#[inline]
pub(crate) fn expect_len(expected: usize, found: usize) -> Result<(), ErrorKind> {
    if expected == found { Ok(()) } else { Err(ErrorKind::WrongLength { expected, found }) }
}

/// Turns "impossible" into the logarithm of 0.
#[inline]
pub(crate) fn impossible_as_zero(log_probability: Result<f64>) -> Result<f64> {
    log_probability.or_else(|error| if error.is_impossible() { Ok(f64::NEG_INFINITY) } else { Err(error) })
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Impossible => f.write_str("the sequence is impossible: no path explains it this far"),
            Self::NoEnd => f.write_str("the sequence is impossible: no path that explains it stops in an `end` state"),
            Self::NoPathFound => f.write_str("no path was found that explains this step; the sequence may be impossible"),
Self::InvalidSignal => f.write_str("not one of the model's signals"),
            Self::InvalidState => f.write_str("not one of the model's states"),
            Self::InvalidObservation => f.write_str("not a valid observation: a number must be finite, a count whole and not negative, and shares must sum to 1"),
Self::CannotSample => f.write_str("the model's observations cannot be drawn as this type"),
Self::InvalidLikelihood => f.write_str("a likelihood is negative, infinite or not a number"),
            Self::WrongLength { expected, found } => write!(f, "expected a length of {expected}, found {found}"),
            Self::WorkspaceTooSmall { needed, found } => {
                write!(f, "the workspace holds {found} numbers, and this call needs at least {needed}")
            }
            Self::OutOfMemory => f.write_str("the answer does not fit in memory"),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.sequence, self.step) {
            (Some(sequence), Some(step)) => write!(f, "sequence {sequence}, step {step}: ")?,
            (Some(sequence), None) => write!(f, "sequence {sequence}: ")?,
            (None, Some(step)) => write!(f, "step {step}: ")?,
            (None, None) => {}
        }
        self.kind.fmt(f)
    }
}

impl core::error::Error for Error {}
