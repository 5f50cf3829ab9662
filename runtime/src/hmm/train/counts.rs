//! What a model makes of some data, in a form that adds up.

use super::options::Entry;
use super::report::TrainError;
use crate::hmm::shares::merge;
use crate::model::Row;
use crate::model::tables::Tables;
use crate::number::chance::stream;
use crate::sorting::sort_by;
use crate::threads::ranks::Communicator;
use alloc::vec::Vec;

/// The expected number of times that each start, transition and emission happened, under one model. Counts of separate
/// sequences can be [merged](Counts::merge), so data can be streamed or sharded.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct Counts {
    /// Tells the model that they were taken under, and the layout of this type.
    pub(super) fingerprint: u64,
    pub(super) log_likelihood: f64,
    pub(super) steps: u64,
    /// The start, each state's transitions, then each state's signals or components.
    pub(super) rows: Vec<Row>,
    /// The sums for each component of a distribution.
    pub(super) statistics: Vec<f64>,
    /// Whether any vector had some components missing.
    pub(super) has_partial: bool,
}

/// The row and the column of an entry, in a model with this many states.
pub(super) fn place(entry: Entry, states: usize) -> Option<(usize, usize)> {
    match entry {
        Entry::Start(state) => Some((0, state)),
        Entry::Transition(from, to) => (from < states).then(|| (1 + from, to)),
        Entry::Emission(state, signal) => (state < states).then(|| (1 + states + state, signal)),
    }
}

/// The reverse of [`place`].
pub(super) fn entry(row: usize, column: usize, states: usize) -> Entry {
    match row {
        0 => Entry::Start(column),
        _ if row <= states => Entry::Transition(row - 1, column),
        _ => Entry::Emission(row - 1 - states, column),
    }
}

pub(super) fn fingerprint(tables: &Tables<'_>) -> u64 {
    /// The format version of stored counts.
    const VERSION: u64 = 1;
    let numbers = tables.probabilities.iter().chain(tables.parameters).map(|number| number.to_bits());
    let hash = numbers
        .chain(tables.indices.iter().map(|&index| index.into()))
        .fold(VERSION, |hash, bits| (hash.rotate_left(23) ^ bits).wrapping_mul(0x2545_f491_4f6c_dd1d));
    // Few enough bits that every JSON reader keeps them.
    stream(hash, 0) >> 12
}

impl Counts {
    /// ln P(the sequences) under the model.
    #[must_use]
    pub fn log_likelihood(&self) -> f64 {
        self.log_likelihood
    }

    /// The number of steps in the sequences.
    #[must_use]
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// One expected count; 0 for an entry that the model does not have.
    #[must_use]
    pub fn get(&self, entry: Entry) -> f64 {
        place(entry, self.rows.len() / 2).and_then(|(row, column)| Some(self.rows.get(row)?.get(column))).unwrap_or(0.0)
    }

    /// Adds the counts of other sequences.
    ///
    /// # Errors
    /// If they were taken under another model. These are then as they were.
    pub fn merge(&mut self, other: &Counts) -> Result<(), TrainError> {
        other.check_like(self)?;
        self.add(other);
        Ok(())
    }

    /// Counts may have been read from anywhere.
    pub(super) fn check_like(&self, other: &Counts) -> Result<(), TrainError> {
        let outline = |counts: &Counts| (counts.fingerprint, counts.rows.len(), counts.statistics.len());
        let is_sound = |row: &Row| {
            row.fill == 0.0
                && row.entries.is_sorted_by(|a, b| a.0 < b.0)
                && row.entries.iter().all(|entry| (0.0..f64::MAX).contains(&entry.1))
        };
        let is_like = outline(self) == outline(other)
            && self.rows.iter().all(is_sound)
            && !self.statistics.iter().any(|sum| sum.is_nan());
        if is_like { Ok(()) } else { Err(TrainError::ForeignCounts) }
    }

    /// Refuses a count of a state, a signal or a component that the model does not have.
    pub(super) fn check_columns(&self, tables: &Tables<'_>) -> Result<(), TrainError> {
        let (states, signals) = (tables.shape.states, tables.shape.signals);
        let exists = |row: usize, column: u32| match entry(row, column as usize, states) {
            Entry::Start(state) | Entry::Transition(_, state) => state < states,
            Entry::Emission(state, part) if signals == 0 => part < tables.components(state).len(),
            Entry::Emission(_, signal) => signal < signals,
        };
        let fits = self.rows.iter().enumerate().all(|(at, row)| row.entries.iter().all(|it| exists(at, it.0)));
        if fits { Ok(()) } else { Err(TrainError::ForeignCounts) }
    }

    /// The counts of all the ranks together.
    pub(super) fn summed_over(self, ranks: &dyn Communicator) -> Result<Counts, TrainError> {
        if ranks.size() == 1 {
            return Ok(self);
        }
        // An empty list tells that two ranks have different models.
        let packed = merge(ranks, self.pack(), &|one, other| {
            let pair = Counts::unpack(&one)
                .zip(Counts::unpack(&other))
                .filter(|pair| pair.0.fingerprint == pair.1.fingerprint);
            pair.map_or_else(Vec::new, |(mut one, other)| {
                one.add(&other);
                one.pack()
            })
        });
        Counts::unpack(&packed).ok_or(TrainError::ForeignCounts)
    }

    fn pack(&self) -> Vec<f64> {
        let (fingerprint, steps, sums) = (self.fingerprint as f64, self.steps as f64, self.statistics.len() as f64);
        let mut packed =
            [&[fingerprint, self.log_likelihood, steps, self.has_partial.into(), sums], &self.statistics[..]].concat();
        for row in &self.rows {
            packed.push(row.entries.len() as f64);
            packed.extend(row.entries.iter().flat_map(|&(member, count)| [member.into(), count]));
        }
        packed
    }

    fn unpack(packed: &[f64]) -> Option<Counts> {
        let (&[fingerprint, log_likelihood, steps, has_partial, sums], mut rest) = packed.split_first_chunk()?;
        let (statistics, mut rows) = (rest.split_off(..sums as usize)?.into(), Vec::new());
        while let Some(&len) = rest.split_off_first() {
            let pairs = rest.split_off(..2 * len as usize)?.as_chunks().0;
            rows.push(Row {
                fill: 0.0,
                entries: pairs.iter().map(|&[member, count]| (member as u32, count)).collect(),
            });
        }
        let (fingerprint, steps) = (fingerprint as u64, steps as u64);
        Some(Counts { fingerprint, log_likelihood, steps, rows, statistics, has_partial: has_partial > 0.0 })
    }

    pub(super) fn add(&mut self, other: &Counts) {
        self.log_likelihood += other.log_likelihood;
        self.steps = self.steps.saturating_add(other.steps);
        self.has_partial |= other.has_partial;
        self.statistics.iter_mut().zip(&other.statistics).for_each(|(sum, more)| *sum += more);
        for (row, more) in self.rows.iter_mut().zip(&other.rows) {
            row.entries.extend_from_slice(&more.entries);
            consolidate(row);
        }
    }
}

/// Sorts a row's entries, and adds up those of one member.
pub(super) fn consolidate(row: &mut Row) {
    sort_by(&mut row.entries, |entry| entry.0.into());
    row.entries.dedup_by(|later, kept| {
        kept.1 += if later.0 == kept.0 { later.1 } else { 0.0 };
        later.0 == kept.0
    });
}
