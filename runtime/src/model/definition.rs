//! The numbers of an HMM, in the form that every front end produces.

use super::{Distribution, Precision, Structure};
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

    /// The members whose value is above 0, in order, with their values.
    pub fn positive(&self, len: usize) -> impl Iterator<Item = (u32, f64)> + '_ {
        let (all, listed) = if self.fill > 0.0 { (len, &[][..]) } else { (0, &self.entries[..]) };
        (0..).zip(self.values(all)).chain(listed.iter().copied()).filter(|entry| entry.1 > 0.0)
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
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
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
    pub distributions: Vec<Distribution>,
    /// The states that a sequence may stop in; `None` allows all.
    pub end: Option<Vec<u32>>,
    /// The number that stands for the first state, where the states are a range; otherwise 0.
    pub first_state: u64,
    /// The number that stands for the first signal, where the signals are a range; otherwise 0.
    pub first_signal: u64,
    /// The float type of the sums.
    pub precision: Precision,
    /// The states that emit nothing and take no step, in increasing order. Their rows of `emissions` are empty, and their
    /// `distributions` are not used. One that a sequence may stop in may have an empty row of `transitions` too.
    pub silent: Vec<u32>,
    /// The chains and outputs of a structured model, which stand in place of all of the above but `precision`.
    pub structure: Option<Structure>,
}

impl Definition {
    /// The number of components in an observation; 0 where it is one signal.
    #[must_use]
    pub fn dimension(&self) -> usize {
        match &self.structure {
            Some(structure) if structure.alphabet().is_none() => {
                structure.outputs.iter().map(|it| it.dimension()).sum()
            }
            _ => self.distributions.first().map_or(0, Distribution::dimension),
        }
    }

    /// Whether an observation is one count.
    #[must_use]
    pub fn is_count(&self) -> bool {
        match &self.structure {
            Some(structure) => matches!(&structure.outputs[..], [only] if only.is_count()),
            None => self.distributions.first().is_some_and(Distribution::is_count),
        }
    }
}

impl From<Structure> for Definition {
    fn from(structure: Structure) -> Definition {
        Definition { structure: Some(structure), ..Definition::default() }
    }
}
