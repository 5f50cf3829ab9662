//! Named members in order: states, signals, automata, events or measures.

use crate::diagnostics::Place;
use kronmark_runtime::network::States;

/// The states or the signals of a model, in their declared order.
#[derive(Clone, Debug, Default)]
pub struct Set {
    pub(crate) count: usize,
    /// The first member, where the members are a range of numbers. There are no groups then.
    pub(crate) first_number: Option<u64>,
    pub(crate) groups: Vec<Group>,
    pub(crate) place: Place,
    /// If there are any, a member is one of each of these, the last varying fastest.
    pub(crate) factors: Vec<Set>,
}

/// One member, or one family of indexed members.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub name: String,
    pub quoted: bool,
    /// The ranges of the indices, the last varying fastest.
    pub axes: Vec<Axis>,
    /// The index of the first member in the whole set.
    pub first: usize,
    pub doc: Option<String>,
    pub place: Place,
}

/// The values that one index of a family takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Axis {
    pub first: i64,
    pub count: usize,
}

impl Axis {
    pub fn last(self) -> i64 {
        self.first + (self.count as i64 - 1)
    }

    /// The complaint about an index outside this axis of a family.
    pub fn excludes(self, index: i64, family: &str) -> String {
        format!("index {index} is out of range: `{family}` takes {}..={}", self.first, self.last())
    }
}

impl Group {
    /// The indices of the member at this position in the whole set.
    pub fn indices(&self, member: usize) -> impl Iterator<Item = i64> {
        let offset =
            move |at: usize, axis: &Axis| (member - self.first) / member_count(&self.axes[at + 1..]) % axis.count;
        self.axes.iter().enumerate().map(move |(at, axis)| axis.first + offset(at, axis) as i64)
    }

    /// The positions of its members in the whole set.
    pub fn members(&self) -> std::ops::Range<usize> {
        self.first..self.first + member_count(&self.axes)
    }

    /// The complaint about the wrong number of indices.
    pub fn takes_indices(&self, given: usize) -> String {
        let noun = if self.axes.len() == 1 { "index" } else { "indices" };
        format!("`{}` takes {} {noun}, not {given}", self.name, self.axes.len())
    }
}

/// The number of members that these indices make.
pub(crate) fn member_count(axes: &[Axis]) -> usize {
    axes.iter().fold(1, |count, axis| count.saturating_mul(axis.count))
}

impl Set {
    pub(crate) fn product(factors: Vec<Set>) -> Set {
        Set { count: factors.iter().fold(1, |count, set| count.saturating_mul(set.count)), factors, ..Set::default() }
    }

    /// The number of members, or `usize::MAX` if there are more.
    pub fn count(&self) -> usize {
        self.count
    }

    /// A member as data and output spell it: `Cola`, `Square[2][7]`, `12`, or quoted text without its quotes. A joint
    /// state is its chains' states, joined by commas.
    pub fn name(&self, mut index: usize) -> String {
        if !self.factors.is_empty() {
            let mut next = |set: &Set| {
                let own = index % set.count;
                index /= set.count;
                set.name(own)
            };
            let names: Vec<_> = self.factors.iter().rev().map(&mut next).collect();
            return names.into_iter().rev().collect::<Vec<_>>().join(",");
        }
        let Some(group) = self.group(index) else {
            return (self.first_number.unwrap_or(0) + index as u64).to_string();
        };
        group.indices(index).fold(group.name.clone(), |name, index| format!("{name}[{index}]"))
    }

    /// The names of all the members, in order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = String> {
        (0..self.count).map(|index| self.name(index))
    }

    /// A member as a model spells it.
    pub(crate) fn source_name(&self, index: usize) -> String {
        match self.group(index) {
            Some(group) if group.quoted => quote(&group.name),
            _ => self.name(index),
        }
    }

    /// The members as an automaton's states.
    pub(crate) fn to_states(&self) -> States {
        match self.first_number {
            Some(first) => States::Range { first: first as i64, count: self.count as u32 },
            None => States::Named(self.names().collect()),
        }
    }

    pub(crate) fn push(&mut self, group: Group) {
        self.count += member_count(&group.axes);
        self.groups.push(group);
    }

    pub(crate) fn place_of(&self, index: usize) -> Place {
        self.group(index).map_or(self.place, |group| group.place)
    }

    fn group(&self, index: usize) -> Option<&Group> {
        self.groups[..self.groups.partition_point(|group| group.first <= index)].last()
    }
}

/// The only character of a text.
pub(crate) fn single_letter(text: &str) -> Option<char> {
    text.parse().ok()
}

/// A text as a character or string literal.
pub(crate) fn quote(text: &str) -> String {
    single_letter(text).map_or_else(|| format!("{text:?}"), |letter| format!("{letter:?}"))
}
