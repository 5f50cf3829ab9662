//! What a caller can choose about a solve.

use alloc::sync::Arc;
use core::fmt;
use core::ops::ControlFlow;

/// A way to solve a network.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Method {
    /// Elimination where that is cheap, and otherwise BiCGStab, with aggregation if the chain is stiff.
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
    /// The Krylov method BiCGStab, preconditioned by a Gauss-Seidel sweep.
    BiCgStab,
    /// Reported by transient solutions: a Poisson mixture of steps.
    Uniformization,
    /// Reported by transient solutions of small chains over long times: repeated squaring.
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
            Self::BiCgStab => f.write_str("BiCGStab"),
            Self::Uniformization => f.write_str("uniformization"),
            Self::Squaring => f.write_str("repeated squaring"),
        }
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
}

impl Default for Options {
    fn default() -> Options {
        let method = Method::Automatic;
        Options { method, tolerance: 1e-9, max_iterations: 1_000_000, memory: None, budget: None, progress: None }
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
