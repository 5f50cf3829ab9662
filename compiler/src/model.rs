//! The checked model: names for the states and signals, and the numbers that the runtime takes.

use crate::diagnostics::Place;
use kronmark_runtime::model::Definition;

/// A hidden Markov model that has passed every check.
#[derive(Clone, Debug)]
pub struct Model {
    /// The name that the model was declared with.
    pub name: String,
    /// The hidden states.
    pub states: Set,
    /// The signals.
    pub signals: Set,
    /// The index of the signal that stands for any input outside the alphabet.
    pub other: Option<usize>,
    /// The probabilities, by index.
    pub definition: Definition,
}

/// The states or the signals of a model, in their declared order.
#[derive(Clone, Debug, Default)]
pub struct Set {
    pub(crate) count: usize,
    /// The first member, where the members are a range of numbers. There are no groups then.
    pub(crate) first_number: Option<u64>,
    pub(crate) groups: Vec<Group>,
    pub(crate) place: Place,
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

/// The values that one index of a family takes. There is at least one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    pub first: i64,
    pub count: usize,
}

impl Axis {
    pub fn last(self) -> i64 {
        self.first + (self.count as i64 - 1)
    }
}

/// The number of members that these indices make.
pub(crate) fn member_count(axes: &[Axis]) -> usize {
    axes.iter().fold(1, |count, axis| count.saturating_mul(axis.count))
}

impl Set {
    /// The number of members.
    pub fn count(&self) -> usize {
        self.count
    }

    /// A member as data and output spell it: `Cola`, `Square[2][7]`, `12`, or quoted text without its quotes.
    pub fn name(&self, index: usize) -> String {
        let Some(group) = self.group(index) else {
            return (self.first_number.unwrap_or(0) + index as u64).to_string();
        };
        let mut name = group.name.clone();
        for (at, axis) in group.axes.iter().enumerate() {
            let offset = (index - group.first) / member_count(&group.axes[at + 1..]) % axis.count;
            name += &format!("[{}]", axis.first + offset as i64);
        }
        name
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
