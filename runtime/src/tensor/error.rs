//! Why a tensor operation was refused.

use core::fmt;

/// The result of a tensor operation.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// Why a tensor operation was refused. Factors are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Error {
    /// There are no factors.
    NoFactors,
    /// This factor has no rows or no columns.
    EmptyFactor(usize),
    /// This factor of a tensor sum is not square.
    NotSquare(usize),
    /// A factor has an entry outside its shape.
    EntryOutOfRange { factor: usize, row: usize, column: usize },
    /// A factor reads itself, or a factor that does not exist.
    InvalidRead { factor: usize, read: usize },
    /// The operators of a sum have these different shapes.
    ShapeMismatch((usize, usize), (usize, usize)),
    /// A vector has the wrong length.
    WrongLength { expected: usize, found: usize },
    /// Normal factors were asked of a sum of this many products.
    NotAProduct(usize),
    /// This factor depends on itself through others, so there is no order for the normal factors.
    Cyclic(usize),
    /// The result would not fit in memory.
    TooLarge,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoFactors => f.write_str("a tensor product or sum needs at least one factor"),
            Self::EmptyFactor(factor) => write!(f, "factor {factor} has no rows or no columns"),
            Self::NotSquare(factor) => write!(f, "factor {factor} of a tensor sum is not square"),
            Self::EntryOutOfRange { factor, row, column } => {
                write!(f, "factor {factor} has an entry at ({row}, {column}), outside its shape")
            }
            Self::InvalidRead { factor, read } => {
                write!(f, "factor {factor} reads factor {read}, which is not one of the others")
            }
            Self::ShapeMismatch(left, right) => write!(f, "cannot add operators of shapes {left:?} and {right:?}"),
            Self::WrongLength { expected, found } => write!(f, "expected a vector of length {expected}, found {found}"),
            Self::NotAProduct(terms) => write!(f, "only one product has normal factors, and this is a sum of {terms}"),
            Self::Cyclic(factor) => write!(
                f,
                "factor {factor} depends on itself through others, so the normal factors have no order; `split` it first"
            ),
            Self::TooLarge => f.write_str("the result would not fit in memory"),
        }
    }
}

impl core::error::Error for Error {}
