//! What a caller can choose about a solve.

use super::error::{Error, Result};
use crate::threads::ranks::Communicator;
use alloc::format;
use alloc::sync::Arc;
use core::fmt;
use core::ops::ControlFlow;

const MAX_ITERATIONS: u64 = 1_000_000;

/// A way to solve a network.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Method {
    /// Elimination where that is cheap, and otherwise [`Anderson`](Self::Anderson), with other methods if that fails.
    #[default]
    Automatic,
    /// Grassmann, Taksar and Heyman's elimination, which never subtracts.
    Gth,
    /// The power method on the uniformized chain.
    Power,
    /// Jacobi's iteration, damped so that it converges on periodic chains.
    Jacobi,
    /// Gauss-Seidel sweeps.
    GaussSeidel,
    /// Successive over-relaxation, with a factor between 0 and 2.
    Sor(f64),
    /// Gauss-Seidel sweeps with Anderson's acceleration, and aggregation over each group of automata where it helps.
    Anderson,
    /// The Krylov method BiCGStab, preconditioned by a Gauss-Seidel sweep.
    BiCgStab,
    /// Reported by transient solutions: a Poisson mixture of steps.
    Uniformization,
    /// Reported by transient solutions over long times: repeated squaring.
    Squaring,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Automatic => f.write_str("the automatic method"),
            Self::Gth => f.write_str("GTH elimination"),
            Self::Power => f.write_str("the power method"),
            Self::Jacobi => f.write_str("Jacobi"),
            Self::GaussSeidel => f.write_str("Gauss-Seidel"),
            Self::Sor(factor) => write!(f, "SOR({factor})"),
            Self::Anderson => f.write_str("Anderson-accelerated Gauss-Seidel"),
            Self::BiCgStab => f.write_str("BiCGStab"),
            Self::Uniformization => f.write_str("uniformization"),
            Self::Squaring => f.write_str("repeated squaring"),
        }
    }
}

/// How an answer was found, and how good it is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Quality {
    /// The method that gave it.
    pub method: Method,
    /// The products and sweeps that were made.
    pub iterations: u64,
    /// For a long-run answer, the sum of the changes that one more step would make. Otherwise 0.
    pub residual: f64,
    /// An estimate of the sum of the errors of all the probabilities; for accumulated times, divided by their total.
    pub error: f64,
}

impl Quality {
    pub(super) fn exact(method: Method) -> Quality {
        let method = if method == Method::Automatic { Method::Anderson } else { method };
        Quality { method, iterations: 0, residual: 0.0, error: 0.0 }
    }
}

/// How far a long run has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done: "exploring", "planning", "solving" or "simulating".
    pub stage: &'static str,
    /// The products and sweeps so far, or the simulation's finished runs.
    pub iterations: u64,
    /// How many there will be at most, where that is known.
    pub total: Option<u64>,
    /// The current estimate of the error, where there is one.
    pub error: Option<f64>,
}

/// Hears of progress, and cancels the run by returning `Break`.
pub type Observer = Arc<dyn Fn(&Progress) -> ControlFlow<()> + Send + Sync>;

/// Where a long solve saves its work. One file serves one question about one network, on any number of ranks.
#[cfg(feature = "std")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkpoint {
    /// The file, which is replaced atomically. Only rank 0 touches it.
    pub path: std::path::PathBuf,
    /// The time between two saves. A solve that is cancelled or runs out of iterations also saves.
    pub every: core::time::Duration,
    /// Whether to go on from the file, which must then exist.
    pub resume: bool,
}

/// The settings of a solver.
#[derive(Clone)]
pub struct Options {
    /// The method for long-run results, mean times and probabilities of ever reaching a condition.
    pub method: Method,
    /// The most that the errors of all the probabilities may add up to. The default is 1e-9.
    pub tolerance: f64,
    /// The most products and sweeps of one solve. The default is a million.
    pub max_iterations: u64,
    /// The bytes that a solve may use. By default, what the system says is available.
    pub memory: Option<u64>,
    /// The most operations of one solve, each about a microsecond of unoptimized code. By default there is no limit.
    pub budget: Option<u64>,
    /// Called after every iteration, and now and then before the first.
    pub progress: Option<Observer>,
    /// The processes that share the solve, each holding its own part of every vector. By default there is one.
    pub communicator: Option<Arc<dyn Communicator>>,
    /// Where to save the work of a long solve. By default it is not saved.
    #[cfg(feature = "std")]
    pub checkpoint: Option<Checkpoint>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            method: Method::Automatic,
            tolerance: 1e-9,
            max_iterations: MAX_ITERATIONS,
            memory: None,
            budget: None,
            progress: None,
            communicator: None,
            #[cfg(feature = "std")]
            checkpoint: None,
        }
    }
}

impl Options {
    /// The same, without a checkpoint.
    pub(super) fn unsaved(&self) -> Options {
        Options {
            #[cfg(feature = "std")]
            checkpoint: None,
            ..self.clone()
        }
    }

    /// Whether a solve may take short cuts that know nothing of limits, ranks or checkpoints.
    pub(super) fn is_plain(&self) -> bool {
        #[cfg(feature = "std")]
        if self.checkpoint.is_some() {
            return false;
        }
        let is_free = self.budget.is_none() && self.memory.is_none() && self.max_iterations >= MAX_ITERATIONS;
        is_free && matches!(self.method, Method::Automatic | Method::Gth) && self.communicator.is_none()
    }

    pub(super) fn validate(&self) -> Result<()> {
        let complaint = match self.method {
            _ if !(1e-14..1.0).contains(&self.tolerance) => {
                format!("the tolerance is {:e}, and must be at least 1e-14 and below 1", self.tolerance)
            }
            Method::Sor(factor) if !(factor > 0.0 && factor < 2.0) => {
                format!("SOR's factor is {factor}, and must be between 0 and 2")
            }
            Method::Uniformization | Method::Squaring => format!("{} cannot be chosen, only reported", self.method),
            _ => return Ok(()),
        };
        Err(Error::Argument(complaint))
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("method", &self.method)
            .field("tolerance", &self.tolerance)
            .field("max_iterations", &self.max_iterations)
            .field("memory", &self.memory)
            .field("budget", &self.budget)
            .finish_non_exhaustive()
    }
}
