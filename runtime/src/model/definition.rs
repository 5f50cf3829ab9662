//! The numbers of an HMM, in the form that every front end produces.

use super::{Distribution, Precision};
use alloc::vec::Vec;

/// A probability row, stored as one common value and its exceptions, so that long rows stay small.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct Row {
    /// The value of every member that `entries` does not list.
    pub fill: f64,
    /// Members and their values, in increasing order of member.
    pub entries: Vec<(u32, f64)>,
}

impl Row {
    /// The row with these values.
    pub fn from_values(values: impl Iterator<Item = f64> + Clone) -> Row {
        let fill = values.clone().reduce(f64::min).unwrap_or(0.0);
        Row { fill, entries: (0..).zip(values).filter(|&(_, value)| value != fill).collect() }
    }

    /// The value of one member.
    pub fn get(&self, member: usize) -> f64 {
        let found = self.entries.binary_search_by_key(&member, |entry| entry.0 as usize);
        found.map_or(self.fill, |at| self.entries[at].1)
    }

    /// The values of all `len` members, in order.
    pub fn values(&self, len: usize) -> impl Iterator<Item = f64> + Clone + '_ {
        let mut entries = self.entries.iter().peekable();
        (0..len)
            .map(move |member| entries.next_if(|entry| entry.0 as usize == member).map_or(self.fill, |entry| entry.1))
    }

    /// Each distinct stored value, with the first member that has it: the entries, then the fill if any member has it.
    pub(crate) fn distinct(&self, len: usize) -> impl Iterator<Item = (usize, f64)> + '_ {
        let listed = self.entries.iter().map(|&(member, value)| (member as usize, value));
        let first_gap = listed.clone().enumerate().take_while(|&(at, (member, _))| at == member).count();
        listed.chain((first_gap < len).then_some((first_gap, self.fill)))
    }
}

/// An HMM. States and signals are indices here; their names stay with the front end.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct Definition {
    /// The number of signals, or 0 if states emit from `distributions`. The number of states is that of the transition rows.
    pub signals: usize,
    /// The distribution of the first state.
    pub start: Row,
    /// For each state, the distribution of the next one.
    pub transitions: Vec<Row>,
    /// For each state, the distribution of its signal.
    pub emissions: Vec<Row>,
    /// Or else, for each state, the distribution of its observation.
    #[cfg_attr(feature = "serde", serde(default))]
    pub distributions: Vec<Distribution>,
    /// The states that a sequence may stop in; `None` allows all.
    pub end: Option<Vec<u32>>,
    /// The number that stands for the first state, where the states are a range; otherwise 0.
    pub first_state: u64,
    /// The number that stands for the first signal, where the signals are a range; otherwise 0.
    pub first_signal: u64,
    /// The float type of the sums.
    pub precision: Precision,
}
