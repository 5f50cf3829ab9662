//! One run of cycles towards the solution, and its own estimate of its error.

use super::coarse::Care;
use super::cycle::{Accelerator, FAR, NOISE, Outcome, Smoother};
use crate::network::error::Result;
use crate::network::options::Method;
use alloc::vec::Vec;
use core::mem::take;

/// The factor by which the true amplification of a residual may exceed the greatest that was seen.
pub const MARGIN: f64 = 3.0;

/// Amplification that is seen with a residual below this is never forgotten.
const CLOSE: f64 = 1e-6;

/// Amplification is read from the cycles whose residuals were within this factor of the latest.
const WINDOW: f64 = 1e5;

/// Plain cycles that each leave no more than this share of the residual need no mixing.
const QUICK: f64 = 0.2;

/// The cycles without progress after which Anderson's method takes longer ones.
const PATIENCE: usize = 8;

pub struct Trial<'a, 'b> {
    pub smoother: Smoother<'a, 'b>,
    pub accelerator: Accelerator,
    pub vector: Vec<f64>,
    /// The least amplification to reckon with.
    pub least_amplification: f64,
    history: Vec<Outcome>,
    /// The sweeps of a cycle, or the steps of a Krylov method.
    length: usize,
    /// Whether the margins have been seen to do no good at full strength.
    is_careful: bool,
    /// Whether plain cycles have proved slow enough for Anderson's mixtures to be worth their time and memory.
    is_mixing: bool,
    /// Whether what the accelerator remembers is out of date.
    is_fresh: bool,
    /// When the residual was last halved: its value, the iterations and the cycles.
    best: (f64, u64, usize),
    begun: u64,
}

impl<'a, 'b> Trial<'a, 'b> {
    pub fn new(smoother: Smoother<'a, 'b>, accelerator: Accelerator) -> Self {
        let length = match accelerator {
            Accelerator::Krylov(_) => 200,
            Accelerator::None if smoother.margins.is_none() => 8,
            _ => 3,
        };
        let (vector, history, best) = (Vec::new(), Vec::new(), (f64::INFINITY, 0, 0));
        let (is_careful, is_fresh) = (false, true);
        Trial {
            smoother,
            accelerator,
            vector,
            least_amplification: 1.0,
            history,
            length,
            is_careful,
            is_mixing: false,
            is_fresh,
            best,
            begun: 0,
        }
    }

    /// Sets out from a new vector. The margins are to leave no less than `floor` in a row or a column.
    pub fn begin(&mut self, floor: f64) {
        self.history.clear();
        self.is_mixing = false;
        self.smoother.care = Care { floor, share: 1.0, limit: f64::INFINITY };
        self.go_on();
    }

    /// Takes a vector that is already well on its way, which a bold first correction could spoil.
    pub fn take_up(&mut self) {
        self.adapt();
    }

    /// Starts the count of its patience again.
    pub fn go_on(&mut self) {
        self.begun = self.smoother.problem.meter.iterations;
        (self.best, self.is_fresh) = ((f64::INFINITY, self.begun, self.history.len()), true);
    }

    pub fn latest(&self) -> Outcome {
        self.history.last().copied().unwrap_or(Outcome::UNKNOWN)
    }

    /// The greatest ratio between how far the vector had still to go and its residual then.
    pub fn amplification(&self) -> f64 {
        let (latest, least) = (self.latest().residual, 10.0 * NOISE);
        let (mut amplification, mut way) = (self.least_amplification, 0.0);
        for cycle in self.history.iter().rev() {
            amplification = amplification.max((way + cycle.ahead) / cycle.residual.max(least));
            if cycle.residual > WINDOW * latest.max(least) {
                break;
            }
            way += if cycle.residual > least { cycle.moved } else { 0.0 };
        }
        amplification
    }

    /// The estimate of the error from this trial alone. The first cycles say nothing of the amplification.
    pub fn error(&self) -> f64 {
        let Outcome { residual, shift, .. } = if self.history.len() > 2 { self.latest() } else { Outcome::UNKNOWN };
        (MARGIN * self.amplification() * residual.max(f64::EPSILON)).max(shift)
    }

    /// One cycle towards an error of `target`. Says whether there is hope in another.
    pub fn cycle(&mut self, target: f64) -> Result<bool> {
        let shares = &self.smoother.problem.plan.shares;
        let goal = target / (MARGIN * self.amplification());
        let outcome = match &mut self.accelerator {
            Accelerator::Anderson(_) if !self.is_mixing => self.smoother.plain(&mut self.vector, self.length)?,
            accelerator => {
                if let (Accelerator::Anderson(anderson), true) = (&mut *accelerator, take(&mut self.is_fresh)) {
                    anderson.restart(shares, &self.vector);
                }
                self.smoother.cycle(accelerator, &mut self.vector, self.length, goal)?
            }
        };
        self.history.push(outcome);
        if outcome.residual < CLOSE {
            self.least_amplification = self.amplification();
        }
        self.smoother.problem.meter.error = Some(self.error().min(2.0));
        let problem = &self.smoother.problem;
        let now = problem.meter.iterations;
        if !outcome.residual.is_finite() {
            return Err(problem.meter.not_converged());
        } else if outcome.residual < self.best.0 / 2.0 {
            self.best = (outcome.residual, now, self.history.len());
        }
        let patience = match self.accelerator {
            _ if outcome.residual < 1e3 * NOISE => 100,
            Accelerator::Anderson(_) if problem.options.method == Method::Automatic => 1000,
            _ => 5000 + 4 * (self.best.1 - self.begun),
        };
        self.adapt();
        Ok(now - self.best.1 <= patience)
    }

    /// Takes longer and gentler cycles where progress is slow.
    fn adapt(&mut self) {
        let Smoother { margins, basins, is_damped, care, .. } = &mut self.smoother;
        // Sweeps go on refining the small flows between aggregates after the residual has stopped showing it.
        let (longest, patience) = match self.accelerator {
            Accelerator::Anderson(_) => (48, PATIENCE),
            Accelerator::None if basins.is_some() || margins.is_some() => (16, 2),
            _ => (1 << 14, 1),
        };
        if let [.., before, now] = self.history[..] {
            self.is_mixing |=
                now.residual > QUICK * before.residual && (now.residual < FAR || self.history.len() > PATIENCE);
        }
        let waited = self.history.len() - self.best.2;
        let is_stuck = waited > 0 && waited.is_multiple_of(patience);
        let is_slow = matches!(&self.history[..], [_, _, .., then, _, _, now] if now.residual > 0.15 * then.residual);
        if is_stuck || (is_slow && !self.is_careful && margins.is_some()) {
            (self.length, self.is_careful, self.is_fresh) = ((2 * self.length).min(longest), true, true);
            *is_damped |= is_stuck;
        }
        // An aggregated chain knows nothing of bursts. It spreads more slowly than the true one, and so overshoots.
        (care.share, care.limit) = if self.is_careful { (0.5, 3.0) } else { (1.0, 10.0) };
    }
}
