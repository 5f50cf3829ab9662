//! A model's probabilities in terms of free ones, once zeros, frozen entries and ties are taken out.
//!
//! The free ones, the factors, form simplexes. A row without ties has one, of its free entries. Rows with ties share one,
//! of their tied groups and of "the rest", and each has its own for how the rest divides. An entry is a constant times
//! at most two factors, so every method only ever needs to estimate a simplex from counts.

use super::counts::{entry, place};
use super::options::{Entry, Options, Part};
use super::report::TrainError;
use crate::model::rules::MAX_ENTRIES;
use crate::model::{ModelError, Row, Table};
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
use core::ops::Range;

/// An entry that is not a structural zero.
#[derive(Clone, Copy, Debug)]
struct Cell {
    column: u32,
    constant: f64,
    factors: [Option<u32>; 2],
}

#[derive(Clone, Debug)]
pub(super) struct Simplexes {
    /// The start, each state's transitions, then each state's signals or components.
    rows: Vec<Vec<Cell>>,
    /// Each simplex's factors.
    pub ranges: Vec<Range<usize>>,
}

fn refuse<T>(part: Part, problem: &'static str) -> Result<T, TrainError> {
    Err(TrainError::Constraint { part, problem })
}

/// Whether the options freeze a whole row.
pub(super) fn is_frozen(options: &Options<'_>, row: usize, states: usize) -> bool {
    options.frozen.iter().any(|&part| match (part, entry(row, 0, states)) {
        (Part::Start, Entry::Start(_))
        | (Part::Transitions, Entry::Transition(..))
        | (Part::Emissions, Entry::Emission(..)) => true,
        (Part::TransitionsFrom(frozen), Entry::Transition(state, _))
        | (Part::EmissionsOf(frozen), Entry::Emission(state, _)) => frozen == state,
        _ => false,
    })
}

impl Simplexes {
    /// Each row comes with its length.
    pub fn new(rows: &[(&Row, usize)], options: &Options<'_>) -> Result<Self, TrainError> {
        let states = rows.len() / 2;
        let size = rows
            .iter()
            .map(|&(row, len)| if row.fill > 0.0 { len } else { row.entries.len() })
            .fold(0, usize::saturating_add);
        if size > MAX_ENTRIES {
            return Err(ModelError::too_large(Table::Emissions, size).into());
        }
        let locate = |at: Entry| match place(at, states).filter(|&(row, column)| column < rows[row].1) {
            Some(place) => Ok(place),
            None => refuse(Part::Entry(at), "is not in the model"),
        };
        let mut frozen = BTreeSet::new();
        for &part in &options.frozen {
            match part {
                Part::Entry(at) => _ = frozen.insert(locate(at)?),
                Part::TransitionsFrom(state) | Part::EmissionsOf(state) if state >= states => {
                    return refuse(part, "is not in the model");
                }
                Part::Chain(_) | Part::Output(_) => return refuse(part, "is only in a structured model"),
                _ => {}
            }
        }
        let mut groups = BTreeMap::new();
        for (group, at) in
            options.tied.iter().enumerate().flat_map(|(group, entries)| entries.iter().map(move |&at| (group, at)))
        {
            let (row, column) = locate(at)?;
            if rows[row].0.get(column) == 0.0 || frozen.contains(&(row, column)) || is_frozen(options, row, states) {
                return refuse(Part::Entry(at), "is tied, but is 0 or frozen");
            } else if groups.insert((row, column), group).is_some() {
                return refuse(Part::Entry(at), "is tied twice");
            }
        }

        let mut simplexes = Simplexes { rows: Vec::new(), ranges: Vec::new() };
        let mut shared = BTreeMap::new();
        for (index, &(row, len)) in rows.iter().enumerate() {
            let values: Vec<(u32, f64)> =
                if row.fill > 0.0 { (0..).zip(row.values(len)).collect() } else { row.entries.clone() };
            let (is_fixed, mut cells) = (is_frozen(options, index, states), Vec::new());
            let mut roles = Vec::new();
            for (column, value) in values.into_iter().filter(|entry| entry.1 > 0.0) {
                let at = (index, column as usize);
                cells.push(Cell { column, constant: value, factors: [None; 2] });
                roles.push(if is_fixed || frozen.contains(&at) {
                    Role::Frozen
                } else {
                    groups.get(&at).map_or(Role::Free, |&group| Role::Tied(group))
                });
            }
            simplexes
                .add_row(cells, &roles, &mut shared)
                .or_else(|column| refuse(Part::Entry(entry(index, column, states)), Pattern::PROBLEM))?;
        }
        Ok(simplexes)
    }

    fn add_simplex(&mut self, len: usize) -> usize {
        let first = self.len();
        self.ranges.extend((len > 0).then_some(first..first + len));
        first
    }

    /// Fails with the column of a tied entry whose other rows are unlike this one.
    fn add_row(
        &mut self,
        mut cells: Vec<Cell>,
        roles: &[Role],
        shared: &mut BTreeMap<usize, (Pattern, usize)>,
    ) -> Result<(), usize> {
        let frozen: f64 =
            cells.iter().zip(roles).filter(|pair| *pair.1 == Role::Frozen).map(|pair| pair.0.constant).sum();
        let unfrozen: f64 =
            cells.iter().zip(roles).filter(|pair| *pair.1 != Role::Frozen).map(|pair| pair.0.constant).sum();
        let free = roles.iter().filter(|&&role| role == Role::Free).count();
        let mut pattern =
            Pattern { groups: BTreeMap::new(), has_rest: free > 0, mass: if frozen > 0.0 { unfrozen } else { 1.0 } };
        for role in roles {
            if let Role::Tied(group) = role {
                *pattern.groups.entry(*group).or_default() += 1;
            }
        }

        let mut top = None;
        if let Some(tied) = roles.iter().position(|role| matches!(role, Role::Tied(_))) {
            let (first_pattern, first) = match pattern.groups.keys().find_map(|group| shared.get(group)) {
                Some((known, first)) if known.is_like(&pattern) => (known.clone(), *first),
                Some(_) => return Err(cells[tied].column as usize),
                None => (pattern.clone(), self.add_simplex(pattern.groups.len() + usize::from(pattern.has_rest))),
            };
            shared.extend(pattern.groups.keys().map(|&group| (group, (first_pattern.clone(), first))));
            (top, pattern) = (Some(first), first_pattern);
        }
        let mut next = self.add_simplex(free);
        let factor = |index: usize| Some(index as u32);
        for (cell, role) in cells.iter_mut().zip(roles) {
            match (role, top) {
                (Role::Tied(group), Some(top)) => {
                    let rank = pattern.groups.range(..group).count();
                    (cell.constant, cell.factors) =
                        (pattern.mass / pattern.groups[group] as f64, [factor(top + rank), None]);
                }
                (Role::Free, _) => {
                    (cell.constant, cell.factors) =
                        (pattern.mass, [factor(next), top.and_then(|top| factor(top + pattern.groups.len()))]);
                    next += 1;
                }
                _ => {}
            }
        }
        self.rows.push(cells);
        Ok(())
    }

    /// The number of factors.
    pub fn len(&self) -> usize {
        self.ranges.last().map_or(0, |range| range.end)
    }

    pub fn free_parameters(&self) -> usize {
        self.len() - self.ranges.len()
    }

    /// For each factor, the sum over its entries of their values in `rows` and of `extra`.
    pub fn gather<'a>(&self, rows: impl Iterator<Item = &'a Row>, extra: f64) -> Vec<f64> {
        let mut sums = alloc::vec![0.0; self.len()];
        for (cells, row) in self.rows.iter().zip(rows) {
            let mut entries = row.entries.iter().peekable();
            for cell in cells {
                while entries.next_if(|entry| entry.0 < cell.column).is_some() {}
                let value = entries.next_if(|entry| entry.0 == cell.column).map_or(row.fill, |entry| entry.1);
                cell.factors.iter().flatten().for_each(|&factor| sums[factor as usize] += value + extra);
            }
        }
        sums
    }

    /// Sets each simplex to its weights over their sum, unless that is 0.
    pub fn normalize(&self, weights: &[f64], factors: &mut [f64]) {
        for range in &self.ranges {
            let sum = crate::number::sum(&weights[range.clone()]);
            if sum > 1e-290 {
                range.clone().for_each(|factor| factors[factor] = weights[factor] / sum);
            }
        }
    }

    /// The rows that these factors give. Every entry that is not a structural zero is listed.
    pub fn rows<'a>(&'a self, factors: &'a [f64]) -> impl Iterator<Item = Row> + 'a {
        let value = |cell: &Cell| {
            cell.factors
                .iter()
                .flatten()
                .fold(cell.constant, |value, &factor| value * factors[factor as usize])
                .min(1.0)
        };
        self.rows
            .iter()
            .map(move |cells| Row { fill: 0.0, entries: cells.iter().map(|cell| (cell.column, value(cell))).collect() })
    }

    /// An entry's own factor, or its tied group's.
    pub fn factor(&self, at: Entry) -> Option<usize> {
        let (row, column) = place(at, self.rows.len() / 2)?;
        let cells = &self.rows[row];
        cells[cells.binary_search_by_key(&column, |cell| cell.column as usize).ok()?].factors[0]
            .map(|factor| factor as usize)
    }

    /// Whether training can change a row.
    pub fn is_free(&self, row: usize) -> bool {
        self.rows[row].iter().filter(|cell| cell.factors[0].is_some()).nth(1).is_some()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Frozen,
    Free,
    Tied(usize),
}

/// What rows that are tied together must have in common.
#[derive(Clone)]
struct Pattern {
    /// How many of the row's entries each group has.
    groups: BTreeMap<usize, usize>,
    has_rest: bool,
    /// What frozen entries leave.
    mass: f64,
}

impl Pattern {
    const PROBLEM: &str =
        "is tied to a row that has other tied groups, another frozen sum, or no free entry to take up the rest";

    fn is_like(&self, other: &Pattern) -> bool {
        self.groups == other.groups && self.has_rest == other.has_rest && (self.mass - other.mass).abs() <= 1e-13
    }
}
