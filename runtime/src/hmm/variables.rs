//! The logarithms of the forward and backward variables.

use super::direct::emissions::logs_len;
use super::driver;
use super::evidence::Reversed;
use super::feed::{Domain, Feed};
use super::solo::rows::{Variables, visit_rows};
use super::workspace::Workspace;
use crate::error::Result;
use crate::memory::zeros;
use crate::model::tables::{BLOCK, Direction};
use crate::number::elementary::ln_scaled;
use crate::number::float::Sealed;
use crate::number::simd::{DoublesTask, Processor};
use crate::number::vector::{Doubles, store_at};

/// Any variable times 2^this times any probability is a normal float.
const LIFT: i32 = 900;

/// Writes ln P(signals up to the step, its state).
pub(crate) fn log_forward(feed: Feed<'_>, workspace: &mut Workspace<'_>, logs: &mut [f64]) -> Result<()> {
    let (states, mut logs) = (feed.engine.states(), Logarithms::new(feed.processor, logs));
    let mut row = zeros(logs_len(&feed.engine) + feed.engine.dimension())?;
    visit_rows(feed, Direction::Forward, workspace, &mut |step, variables, taken| {
        if feed.engine.is_computed() {
            let taken = taken + feed.computed_logs(0, step, &mut row)?;
            logs.extend(variables, states, |state| (1.0, taken + row[state]));
        } else {
            feed.signal_row(Domain::Probabilities, (0, step), feed.code(0, step)?, &mut row[..states]);
            logs.extend(variables, states, |state| (row[state], taken));
        }
        Ok(())
    })?;
    logs.flush();
    Ok(())
}

/// Writes ln P(signals after the step, and stopping in an `end` state | its state).
pub(crate) fn log_backward(feed: Feed<'_>, workspace: &mut Workspace<'_>, table: &mut [f64]) -> Result<()> {
    let (states, reversed) = (feed.engine.states(), Reversed(feed.evidence));
    // This finds any fault at its own step, which the reversed recursion would not.
    driver::score(feed, workspace)?;
    let mut logs = Logarithms::new(feed.processor, table);
    visit_rows(Feed { evidence: &reversed, ..feed }, Direction::Backward, workspace, &mut |_, variables, taken| {
        logs.extend(variables, states, |_| (1.0, taken));
        Ok(())
    })?;
    logs.flush();
    table.reverse();
    table.chunks_exact_mut(states).for_each(<[f64]>::reverse);
    Ok(())
}

/// Fills a table in order, taking the logarithms of many entries together.
struct Logarithms<'a> {
    processor: Processor,
    /// What is left to fill.
    table: &'a mut [f64],
    /// For each entry that waits: a float, an exponent of 2 to scale it by, and a term to add to its logarithm.
    waiting: [[f64; Logarithms::AT_ONCE]; 3],
    len: usize,
}

impl<'a> Logarithms<'a> {
    const AT_ONCE: usize = 16 * BLOCK;

    fn new(processor: Processor, table: &'a mut [f64]) -> Self {
        Logarithms { processor, table, waiting: [[0.0; Logarithms::AT_ONCE]; 3], len: 0 }
    }

    /// Adds a row. `more` gives a probability to multiply a state's variable by, and a term for its logarithm.
    #[inline]
    fn extend(&mut self, variables: Variables<'_>, states: usize, more: impl Fn(usize) -> (f64, f64)) {
        let mut first = 0;
        while first < states {
            let len = (states - first).min(Self::AT_ONCE - self.len);
            let [floats, exponents, terms] = self.waiting.each_mut().map(|column| &mut column[self.len..][..len]);
            for at in 0..len {
                let ((float, exponent), (factor, term)) = (variables.scaled(first + at), more(first + at));
                floats[at] = float * f64::power_of_two(LIFT) * factor;
                (exponents[at], terms[at]) = (exponent - f64::from(LIFT), term);
            }
            (first, self.len) = (first + len, self.len + len);
            if self.len == Self::AT_ONCE {
                self.flush();
            }
        }
    }

    fn flush(&mut self) {
        self.processor.run_doubles(&mut self.waiting);
        let len = core::mem::take(&mut self.len);
        self.table.split_off_mut(..len).expect("an entry for each").copy_from_slice(&self.waiting[0][..len]);
    }
}

impl DoublesTask for &mut [[f64; Logarithms::AT_ONCE]; 3] {
    type Output = ();

    #[cfg_attr(optimized, inline(always))]
    fn run<V: Doubles>(self, token: V::Token) {
        let [floats, exponents, terms] = self;
        for at in (0..floats.len() / V::WIDTH).map(|cell| cell * V::WIDTH) {
            let log = ln_scaled(V::load_at(token, floats, at), V::load_at(token, exponents, at));
            store_at(floats, at, log.plus(V::load_at(token, terms, at)));
        }
    }
}
