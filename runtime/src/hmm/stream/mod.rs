//! Inference on signals as they arrive, in constant memory. An error leaves a stream as it was.

mod decoder;
mod filter;
#[cfg(feature = "arrays")]
mod scorer;
mod smoother;
mod tracker;

pub use decoder::Decoder;
pub use filter::Filter;
#[cfg(feature = "arrays")]
pub use scorer::Scorer;
pub use smoother::Smoother;

use super::direct::emissions::write_logs;
use super::direct::pitch;
use super::feed::Engine;
use super::model::{self, Model};
use super::workspace::scoring_len;
use crate::error::ErrorKind;
use crate::model::tables::BLOCK;
use crate::observation::{INVALID, Observation};

/// The `f64`s that a [`Smoother`] or a [`Decoder`] with this lag works in. `extent` is the model's
/// [`extent`](crate::Inference::extent), which is usually its number of states.
#[must_use]
pub const fn stream_len(extent: usize, lag: usize) -> usize {
    lag.saturating_add(2)
        .saturating_mul(2 * pitch(extent) + extent + 1)
        .saturating_add(5 * pitch(extent) + scoring_len(extent))
}

fn check_memory(extent: usize, lag: usize, memory: &[f64]) -> Result<(), ErrorKind> {
    let (needed, found) = (stream_len(extent, lag), memory.len());
    if found < needed { Err(ErrorKind::WorkspaceTooSmall { needed, found }) } else { Ok(()) }
}

/// How far into its memory a stream's floats start. Loading what a vector has just stored across two cache lines is slow.
#[derive(Clone, Copy, Debug)]
struct Margin(usize);

impl Margin {
    /// The floats from a cache line's boundary on. If the memory has moved since the last call, it moves them to match.
    #[inline(always)]
    fn align<'a, M: Model>(&mut self, memory: &'a mut [f64]) -> &'a mut [f64] {
        if cfg!(not(feature = "arrays")) || M::IS_SCALAR {
            return memory;
        }
        let (wanted, len) = (memory.as_ptr().addr().wrapping_neg() / size_of::<f64>() % BLOCK, memory.len() - BLOCK);
        if wanted != self.0 {
            memory.copy_within(self.0..self.0 + len, wanted);
            self.0 = wanted;
        }
        &mut memory[wanted..][..len]
    }
}

/// A step's observation.
#[derive(Clone, Copy)]
enum Seen {
    /// A signal's index; for a missing one, the number of signals.
    Signal(usize),
    /// This was taken out of the log-likelihoods that were worked out for it.
    Logs(f64),
}

/// Reads a signal, or a missing one. If its emissions are computed, their logarithms go to the start of `work`, and its
/// components to the end.
#[cfg_attr(optimized, inline(always))]
fn read<M: Model>(engine: &Engine<'_>, signal: Option<&M::Signal>, work: &mut [f64]) -> Result<Seen, ErrorKind> {
    let (shape, dimension) = (engine.tables.shape, engine.dimension());
    if !engine.is_computed() {
        let code = signal.map_or(shape.signals as u32, |signal| model::code::<M>(shape, signal));
        return if code == INVALID { Err(ErrorKind::InvalidSignal) } else { Ok(Seen::Signal(code as usize)) };
    }
    let (work, values) = work.split_at_mut(work.len() - dimension);
    match signal {
        Some(signal) => signal.components(dimension, |component, value| values[component] = value)?,
        None => values.fill(f64::NAN),
    }
    write_logs(engine, M::IS_SCALAR, values, work).map(Seen::Logs)
}

/// Where a stream stands in its ring of recent steps, which has a slot to spare.
#[derive(Clone, Copy, Debug)]
struct Ring {
    lag: usize,
    /// The slot of the next step.
    slot: usize,
    /// It stops at the greatest `usize`.
    steps: usize,
}

impl Ring {
    const fn new(lag: usize) -> Ring {
        Ring { lag, slot: 0, steps: 0 }
    }

    #[inline(always)]
    fn slots(self) -> usize {
        self.lag + 2
    }

    /// The slot of the step `ago` before the next.
    #[inline(always)]
    fn before(self, ago: usize) -> usize {
        if ago <= self.slot { self.slot - ago } else { self.slot + self.slots() - ago }
    }

    /// Counts a step, and returns whether more than `lag` have come.
    #[inline(always)]
    fn turn(&mut self) -> bool {
        (self.slot, self.steps) = (self.before(self.slots() - 1), self.steps.saturating_add(1));
        self.steps > self.lag
    }

    /// The steps that have not been reported on, each by how long ago it was, earliest first.
    fn pending(self) -> impl Iterator<Item = usize> {
        (1..=self.lag.min(self.steps)).rev()
    }
}
