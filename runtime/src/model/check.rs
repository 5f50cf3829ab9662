//! Holds a definition to the rules, and says which entry breaks one.

use super::rules::{self, MAX_ENTRIES, MAX_SIGNALS, MAX_STATES};
use super::{Definition, DistributionFault, Row};
use crate::number::Total;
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
}

/// Why a model was refused.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelError {
    /// The part at fault.
    pub table: Table,
    /// Its row, counted from 0, where one row is at fault.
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
        for (table, rows, len) in
            [(Table::Transitions, &self.transitions, states), (Table::Emissions, &self.emissions, self.signals)]
        {
            for (index, row) in rows.iter().enumerate() {
                row.check(len).map_err(|fault| ModelError::new(table, Some(index), fault))?;
            }
        }
        if self.end.as_ref().is_some_and(|end| end.is_empty()) {
            return whole(Table::End, Fault::Empty);
        }
        let stray = self.end.iter().flatten().find(|&&state| state as usize >= states);
        stray.map_or(Ok(()), |&state| whole(Table::End, Fault::Index(state as usize)))
    }
}

impl Row {
    /// The sum of a row of `len` members.
    pub(crate) fn sum(&self, len: usize) -> f64 {
        let mut sum = Total::from(self.fill * (len - self.entries.len()) as f64);
        self.entries.iter().for_each(|entry| sum += entry.1);
        sum.value()
    }

    fn check(&self, len: usize) -> Result<(), Fault> {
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
        f.write_str(match self.table {
            Table::Start => "`start` ",
            Table::Transitions => "`transitions` ",
            Table::Emissions => "`emissions` ",
            Table::End => "`end` ",
        })?;
        match self.fault {
            Fault::Sum(sum) => {
                write!(f, "sums to {sum}, not 1; if its entries are rounded or are weights, divide them by their sum")
            }
            Fault::Entry { column, value } => {
                write!(f, "has {value} in column {column}; a probability is between 0 and 1")
            }
            Fault::Length { expected, found } => {
                write!(f, "has a length of {found}, and the model has {expected} states")
            }
            Fault::Index(index) => write!(f, "has the index {index}, which is out of range, out of order or repeated"),
            Fault::Empty => f.write_str("is empty"),
            Fault::Distribution(fault) => write!(f, "is not a distribution: {fault}"),
            Fault::Unlike => f.write_str("is for another kind of observation than the rest of the model"),
            Fault::TooLarge { counted, found, limit } => write!(f, "has {found} {counted}; the limit is {limit}"),
            Fault::NoLabel(number) => write!(f, "has a member numbered {number}, which its type cannot hold"),
        }
    }
}

impl core::error::Error for ModelError {}
