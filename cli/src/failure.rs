//! Why the command stops early.

use std::{fmt, io};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Failure {
    Model(kronmark_compiler::Error),
    /// The data, or the work asked for, is refused.
    Refused(String),
    /// The arguments make no sense together with the model.
    Misuse(String),
    Output(io::Error),
    /// A signal has stopped a solve.
    Interrupted,
    /// Another rank knows why, and will say.
    Elsewhere,
}

impl Failure {
    pub fn status(&self) -> u8 {
        match self {
            Failure::Misuse(_) => 2,
            Failure::Interrupted => 130,
            _ => 1,
        }
    }

    /// Says why on standard error, and gives the status.
    pub fn report(&self) -> u8 {
        crate::output::complain(self);
        self.status()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Failure::Model(error) => error.fmt(formatter),
            Failure::Refused(message) | Failure::Misuse(message) => write!(formatter, "error: {message}"),
            Failure::Output(error) => write!(formatter, "error: cannot write the output: {error}"),
            Failure::Interrupted => {
                formatter.write_str("interrupted; the same command goes on from the last checkpoint")
            }
            Failure::Elsewhere => formatter.write_str("error: another rank has failed"),
        }
    }
}

impl From<kronmark_compiler::Error> for Failure {
    fn from(error: kronmark_compiler::Error) -> Failure {
        Failure::Model(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::Output(error)
    }
}
