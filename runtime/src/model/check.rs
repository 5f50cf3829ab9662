//! Holds a definition to the rules, and says which entry breaks one.

use super::rules::{self, MAX_ENTRIES, MAX_SIGNALS, MAX_STATES};
use super::{Cost, Definition, DistributionFault, Row};
use crate::number::Total;
use alloc::vec::Vec;
use core::fmt;

/// A part of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Table {
    /// The distribution of the first state.
    Start,
    /// The transition matrix.
    Transitions,
    /// The emission matrix.
    Emissions,
    /// The states that a sequence may stop in.
    End,
    /// The silent states.
    Silent,
    /// The transitions of the chain with this index. Its rows are its cases.
    Chain(usize),
    /// The output with this index. Its rows are its cases.
    Output(usize),
}

/// Why a model was refused.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelError {
    /// The part at fault.
    pub table: Table,
    /// Its row, counted from 0, where one row is at fault. A structure has a `start` and an `end` row for each chain.
    pub row: Option<usize>,
    /// What is wrong with it.
    pub fault: Fault,
}

/// The rule that a model breaks.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Fault {
    /// The row has this sum instead of 1.
    Sum(f64),
    /// An entry is outside 0..=1, or not a number.
    Entry {
        /// Its column.
        column: usize,
        /// Its value.
        value: f64,
    },
    /// The table has the wrong number of rows, or the row the wrong number of entries.
    Length {
        /// The number that the rest of the model calls for.
        expected: usize,
        /// The number that it has.
        found: usize,
    },
    /// This index is out of range, out of order or repeated.
    Index(usize),
    /// The table has no entries.
    Empty,
    /// The table passes a limit.
    TooLarge {
        /// What was counted.
        counted: &'static str,
        /// How many it has.
        found: usize,
        /// How many it may have.
        limit: usize,
    },
    /// A parameter of the state's distribution is wrong.
    Distribution(DistributionFault),
    /// The state emits another kind of observation than the first state, or has both signals and a distribution.
    Unlike,
    /// The type of the states or signals has no value for this number.
    NoLabel(u64),
    /// This silent state leads back to itself through silent states alone.
    Cycle(usize),
    /// Exact inference on the structure would pass the limits.
    TooCostly(Cost),
    /// The model has no plain flat form, or mixes that form with another, for this reason.
    NotFlat(&'static str),
}

impl ModelError {
    pub(crate) fn new(table: Table, row: Option<usize>, fault: Fault) -> Self {
        ModelError { table, row, fault }
    }

    pub(crate) fn too_large(table: Table, found: usize) -> Self {
        Self::new(table, None, Fault::TooLarge { counted: "stored entries", found, limit: MAX_ENTRIES })
    }
}

impl Definition {
    pub(crate) fn check(&self) -> Result<(), ModelError> {
        let Some(structure) = &self.structure else { return self.check_flat() };
        let has_rows = !(self.transitions.is_empty() && self.emissions.is_empty() && self.distributions.is_empty());
        if has_rows || self.start != Row::default() || self.end.is_some() || !self.silent.is_empty() {
            return Err(ModelError::new(
                Table::Transitions,
                None,
                Fault::NotFlat("must be left to the structure, like every flat table"),
            ));
        }
        structure.check()
    }

    /// The silent states, each before those that it leads to.
    ///
    /// # Errors
    /// If some of them form a cycle.
    #[doc(hidden)]
    pub fn silent_order(&self) -> Result<Vec<u32>, ModelError> {
        let place = |state: u32| self.silent.binary_search(&state).ok();
        let onward = |at: usize| self.transitions[self.silent[at] as usize].positive(self.transitions.len());
        let onward = |at: usize| onward(at).filter_map(|(next, _)| place(next));
        let mut waiting = alloc::vec![0; self.silent.len()];
        (0..self.silent.len()).flat_map(onward).for_each(|next| waiting[next] += 1);
        let (mut order, mut done) = (Vec::from_iter((0..waiting.len()).filter(|&at| waiting[at] == 0)), 0);
        while let Some(&at) = order.get(done) {
            for next in onward(at) {
                waiting[next] -= 1;
                order.extend((waiting[next] == 0).then_some(next));
            }
            done += 1;
        }
        let Some(mut at) = waiting.iter().position(|&count| count > 0) else {
            return Ok(order.into_iter().map(|at| self.silent[at]).collect());
        };
        // Each state that is left has a source among them, and going back far enough ends on a cycle.
        let mut sources = alloc::vec![0; waiting.len()];
        (0..waiting.len()).filter(|&at| waiting[at] > 0).for_each(|at| onward(at).for_each(|next| sources[next] = at));
        (0..waiting.len()).for_each(|_| at = sources[at]);
        Err(ModelError::new(Table::Silent, None, Fault::Cycle(self.silent[at] as usize)))
    }

    fn check_flat(&self) -> Result<(), ModelError> {
        let states = self.transitions.len();
        let whole = |table, fault| Err(ModelError::new(table, None, fault));
        for (table, counted, found, limit) in [
            (Table::Transitions, "states", states, MAX_STATES),
            (Table::Emissions, "signals", self.signals, MAX_SIGNALS),
        ] {
            if found == 0 && (table == Table::Transitions || self.distributions.is_empty()) {
                return whole(table, Fault::Empty);
            } else if found > limit {
                return whole(table, Fault::TooLarge { counted, found, limit });
            }
        }
        let found = self.emissions.len().max(self.distributions.len());
        if found != states {
            return whole(Table::Emissions, Fault::Length { expected: states, found });
        }
        for (state, distribution) in self.distributions.iter().enumerate() {
            let refuse = |fault| ModelError::new(Table::Emissions, Some(state), fault);
            distribution.check().map_err(|fault| refuse(Fault::Distribution(fault)))?;
            if !distribution.observes_like(&self.distributions[0]) || self.signals + self.emissions.len() > 0 {
                return Err(refuse(Fault::Unlike));
            }
        }
        self.start.check(states).or_else(|fault| whole(Table::Start, fault))?;
        check_end(self.end.as_deref(), states).or_else(|fault| whole(Table::End, fault))?;
        let mut next = 0;
        for state in self.silent.iter().map(|&state| state as usize) {
            if !(core::mem::replace(&mut next, state + 1)..states).contains(&state) {
                return whole(Table::Silent, Fault::Index(state));
            }
        }
        if self.silent.len() == states {
            return whole(Table::Emissions, Fault::Empty);
        }
        let may_end = super::layout::end_flags(Some(self.end.as_deref().unwrap_or_default()), states);
        for (table, rows, len) in
            [(Table::Transitions, &self.transitions, states), (Table::Emissions, &self.emissions, self.signals)]
        {
            for (index, row) in rows.iter().enumerate() {
                let (is_silent, is_empty) =
                    (self.silent.binary_search(&(index as u32)).is_ok(), *row == Row::default());
                let checked = match table {
                    Table::Emissions if is_silent => is_empty.then_some(()).ok_or(Fault::Unlike),
                    _ if is_silent && is_empty && may_end[index] > 0.0 => Ok(()),
                    _ => row.check(len),
                };
                checked.map_err(|fault| ModelError::new(table, Some(index), fault))?;
            }
        }
        self.silent_order().map(drop)
    }
}

pub(super) fn check_end(end: Option<&[u32]>, states: usize) -> Result<(), Fault> {
    match end.into_iter().flatten().find(|&&state| state as usize >= states) {
        Some(&stray) => Err(Fault::Index(stray as usize)),
        None if end.is_some_and(<[u32]>::is_empty) => Err(Fault::Empty),
        None => Ok(()),
    }
}

impl Row {
    /// The sum of a row of `len` members.
    pub(crate) fn sum(&self, len: usize) -> f64 {
        let mut sum = Total::from(self.fill * (len - self.entries.len()) as f64);
        self.entries.iter().for_each(|entry| sum += entry.1);
        sum.value()
    }

    pub(super) fn check(&self, len: usize) -> Result<(), Fault> {
        let mut next = 0;
        for &(member, _) in &self.entries {
            if !(next..len).contains(&(member as usize)) {
                return Err(Fault::Index(member as usize));
            }
            next = member as usize + 1;
        }
        if let Some((column, value)) = self.distinct(len).find(|entry| !rules::is_probability(entry.1)) {
            return Err(Fault::Entry { column, value });
        }

        let sum = self.sum(len);
        if rules::sums_to_one(sum, rules::STORED_SUM_TOLERANCE) { Ok(()) } else { Err(Fault::Sum(sum)) }
    }
}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(row) = self.row {
            write!(f, "row {row} of ")?;
        }
        match self.table {
            Table::Start => f.write_str("`start` "),
            Table::Transitions => f.write_str("`transitions` "),
            Table::Emissions => f.write_str("`emissions` "),
            Table::End => f.write_str("`end` "),
            Table::Silent => f.write_str("`silent` "),
            Table::Chain(index) => write!(f, "chain {index} "),
            Table::Output(index) => write!(f, "output {index} "),
        }?;
        match self.fault {
            Fault::Sum(sum) => {
                write!(f, "sums to {sum}, not 1; if its entries are rounded or are weights, divide them by their sum")
            }
            Fault::Entry { column, value } => {
                write!(f, "has {value} in column {column}; a probability is between 0 and 1")
            }
            Fault::Length { expected, found } => {
                write!(f, "has a length of {found}, and the model calls for {expected}")
            }
            Fault::Index(index) => write!(f, "has the index {index}, which is out of range, out of order or repeated"),
            Fault::Empty => f.write_str("is empty"),
            Fault::Distribution(fault) => write!(f, "is not a distribution: {fault}"),
            Fault::Unlike => f.write_str("is for another kind of observation than the rest of the model"),
            Fault::TooLarge { counted, found, limit } => write!(f, "has {found} {counted}; the limit is {limit}"),
            Fault::NoLabel(number) => write!(f, "has a member numbered {number}, which its type cannot hold"),
            Fault::Cycle(state) => write!(f, "has a cycle through state {state}, which would take no step"),
            Fault::TooCostly(cost) => write!(f, "would need, for exact inference, {cost}"),
            Fault::NotFlat(reason) => f.write_str(reason),
        }
    }
}

impl core::error::Error for ModelError {}
