//! Counts a run's work against its limits, and reports its progress.

use super::error::{Error, Result};
use super::options::{Method, Observer, Options, Progress};
use super::plan::shares::Team;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(super) struct Meter {
    budget: u64,
    spent: u64,
    observer: Option<Observer>,
    max_iterations: u64,
    memory: Option<f64>,
    team: Team,
    /// Whether this rank wants to stop. Ranks only stop together, after an iteration.
    is_cancelled: AtomicBool,
    pub stage: &'static str,
    pub iterations: u64,
    pub total: Option<u64>,
    pub error: Option<f64>,
    pub method: Method,
}

/// Work of this size is taken to fit, which saves small solves from asking the system.
const ALWAYS_AVAILABLE: f64 = 32e6;

impl Meter {
    pub fn new(options: &Options) -> Meter {
        Meter {
            budget: options.budget.unwrap_or(u64::MAX),
            spent: 0,
            observer: options.progress.clone(),
            max_iterations: options.max_iterations,
            memory: options.memory.map(|bytes| bytes as f64),
            team: Team::default(),
            is_cancelled: AtomicBool::new(false),
            stage: "exploring",
            iterations: 0,
            total: None,
            error: None,
            method: options.method,
        }
    }

    /// The meter of work that the ranks share. They agree on the memory, so that they make the same choices.
    pub fn shared(options: &Options, team: Team) -> Meter {
        let mut meter = Meter::new(options);
        if team.ranks().size() > 1 {
            let own = meter.memory.unwrap_or_else(|| system_memory() / team.ranks().neighbours() as f64);
            meter.memory = Some(team.least(own));
        }
        Meter { team, ..meter }
    }

    /// Counts operations, and says whether a round number of them has just passed.
    pub fn spend(&mut self, operations: u64) -> Result<bool> {
        let before = self.spent;
        self.spent = before.saturating_add(operations);
        if self.spent > self.budget {
            return Err(Error::OverBudget);
        }
        let is_round = before >> 18 != self.spent >> 18;
        if is_round {
            self.report()?;
        }
        Ok(is_round)
    }

    /// Counts one product or sweep over a matrix with this many entries.
    pub fn iterate(&mut self, entries: usize) -> Result<()> {
        if self.iterations >= self.max_iterations {
            return Err(self.not_converged());
        }
        self.iterations += 1;
        if !self.spend(entries as u64 / 4 + 16)? {
            self.report()?;
        }
        if self.team.least(f64::from(!self.is_cancelled.load(Relaxed))) == 0.0 { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub fn not_converged(&self) -> Error {
        let error = self.error.unwrap_or(f64::INFINITY);
        Error::NotConverged { method: self.method, iterations: self.iterations, error }
    }

    pub fn report(&self) -> Result<()> {
        self.tell(Progress { stage: self.stage, iterations: self.iterations, total: self.total, error: self.error })
    }

    /// Reports steps that it has not counted, and says whether to go on.
    pub fn poll(&self, iterations: u64, total: u64) -> bool {
        self.tell(Progress { stage: "solving", iterations, total: Some(total), error: None }).is_ok()
    }

    /// Fails if a report has been answered with `Break`.
    pub fn expect_going(&self) -> Result<()> {
        if self.is_cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    fn tell(&self, progress: Progress) -> Result<()> {
        let is_cancelled = self.observer.as_ref().is_some_and(|observer| observer(&progress).is_break());
        self.is_cancelled.fetch_or(is_cancelled, Relaxed);
        if is_cancelled && self.team.ranks().size() == 1 { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Refuses work that needs more bytes than there are.
    pub fn reserve(&mut self, states: f64, needed: f64) -> Result<()> {
        if self.memory.is_none() && needed <= ALWAYS_AVAILABLE {
            return Ok(());
        }
        let available = *self.memory.get_or_insert_with(system_memory);
        if needed <= available { Ok(()) } else { Err(Error::TooLarge { states, needed, available }) }
    }
}

fn system_memory() -> f64 {
    available_memory().unwrap_or(16e9).min(isize::MAX as f64)
}

/// The bytes that Linux says can be had, within any limit of the container's or of `ulimit -v`.
#[cfg(feature = "std")]
#[doc(hidden)]
pub fn available_memory() -> Option<f64> {
    let number = |path: &str, label: &str| -> Option<f64> {
        std::fs::read_to_string(path).ok()?.split_once(label)?.1.split_whitespace().next()?.parse().ok()
    };
    let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    let free = number("/proc/meminfo", "MemAvailable:")? * 1024.0;
    Some(
        limits
            .iter()
            .filter_map(|path| number(path, ""))
            .chain(number("/proc/self/limits", "Max address space"))
            .fold(free, f64::min),
    )
}

#[cfg(not(feature = "std"))]
fn available_memory() -> Option<f64> {
    None
}
