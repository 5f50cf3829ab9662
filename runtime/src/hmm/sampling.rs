//! Draws sequences from a model, and paths from a posterior.

use super::driver::explain;
use super::evidence::{Domain, Engine, Feed, Missing};
use super::solo::Solo;
use super::workspace::Workspace;
use crate::error::Result;
use crate::model::{Definition, Row};
use alloc::vec::Vec;
use rand_core::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// A random number generator that gives the same numbers for the same seed on every platform.
#[must_use]
pub fn seeded(seed: u64) -> impl Rng + Clone + Send + core::fmt::Debug {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// Uniform in 0..1.
fn uniform(rng: &mut dyn Rng) -> f64 {
    (rng.next_u64() >> 11) as f64 / (1u64 << 53) as f64
}

/// Draws `count` paths given the observations, and sends out each path's number, a step, and its state there.
pub(crate) fn sample_paths(
    feed: Feed<'_>,
    workspace: &mut Workspace<'_>,
    count: usize,
    rng: &mut dyn Rng,
    sink: &mut dyn FnMut(usize, usize, usize),
) -> Result<()> {
    let (tables, states, len) = (feed.engine.tables, feed.engine.states(), feed.evidence.len(0));
    if len == 0 {
        return Ok(());
    }
    workspace.check_reversal(states, len)?;
    let (mut solo, room, mut spare) = Solo::new(feed, 0, workspace)?;
    let (mut current, mut weights) = (alloc::vec![0; count], Vec::new());
    let vector = solo.start(Domain::Probabilities, room);
    let visited = solo.visit_rows_back(&mut spare, vector, &mut |step, variables, _| {
        if step == len - 1 {
            let mut shares = alloc::vec![0.0; states];
            variables.write_shares(&mut shares);
            weights = shares.into_iter().enumerate().collect();
        }
        for (path, state) in current.iter_mut().enumerate() {
            let sum = if step == len - 1 { 1.0 } else { variables.weigh_sources(&tables, *state, &mut weights) };
            let mut left = uniform(rng) * sum;
            // If rounding leaves some over, the last possible state takes it.
            for &(source, weight) in &weights {
                *state = if left >= 0.0 && weight > 0.0 { source } else { *state };
                left -= weight;
            }
            sink(path, step, *state);
        }
    });
    visited.map_err(|error| explain(&mut solo, room, error))
}

/// A row that is ready to draw from.
#[derive(Clone, Debug)]
struct Lottery {
    row: Row,
    unlisted: usize,
    /// The sum of the entries up to each, and then with the unlisted members too.
    thresholds: Vec<f64>,
}

impl Lottery {
    fn new(row: Row, len: usize) -> Self {
        let unlisted = len - row.entries.len();
        let weights = row.entries.iter().map(|entry| entry.1).chain([row.fill * unlisted as f64]);
        let thresholds = weights.scan(0.0, |sum, weight| Some(*sum + weight).inspect(|&next| *sum = next)).collect();
        Lottery { row, unlisted, thresholds }
    }

    fn draw(&self, rng: &mut dyn Rng) -> usize {
        let entries = &self.row.entries;
        let ticket = uniform(rng) * self.thresholds[entries.len()];
        if let Some(entry) = entries.get(self.thresholds.partition_point(|&threshold| threshold <= ticket)) {
            return entry.0 as usize;
        }
        // The unlisted member of this rank lies past every entry that has no more than `rank` of them before it.
        let rank = (uniform(rng) * self.unlisted as f64) as usize;
        let (mut low, mut high) = (0, entries.len());
        while low < high {
            let middle = low.midpoint(high);
            if entries[middle].0 as usize - middle <= rank { low = middle + 1 } else { high = middle }
        }
        rank + low
    }
}

/// A model's rows, ready to draw from.
#[derive(Clone, Debug)]
pub(crate) struct Lotteries {
    start: Lottery,
    transitions: Vec<Lottery>,
    emissions: Vec<Lottery>,
    has_end: bool,
}

impl Lotteries {
    pub fn new(definition: Definition) -> Self {
        let (states, signals) = (definition.transitions.len(), definition.signals);
        Lotteries {
            start: Lottery::new(definition.start, states),
            transitions: definition.transitions.into_iter().map(|row| Lottery::new(row, states)).collect(),
            emissions: definition.emissions.into_iter().map(|row| Lottery::new(row, signals)).collect(),
            has_end: definition.end.is_some(),
        }
    }

    /// Sends out each step with its state and signal, given that the sequence may stop after `len` steps.
    pub fn sample(
        &self,
        engine: Engine<'_>,
        len: usize,
        rng: &mut dyn Rng,
        sink: &mut dyn FnMut(usize, usize, usize),
    ) -> Result<()> {
        if self.has_end {
            let (missing, mut signals) =
                (Missing { len, signals: engine.tables.shape.signals }, seeded(rng.next_u64()));
            return sample_paths(Feed::new(engine, &missing), &mut Workspace::new(), 1, rng, &mut |_, step, state| {
                sink(step, state, self.emissions[state].draw(&mut signals));
            });
        }
        let mut next = &self.start;
        for step in 0..len {
            let state = next.draw(rng);
            sink(step, state, self.emissions[state].draw(rng));
            next = &self.transitions[state];
        }
        Ok(())
    }
}
