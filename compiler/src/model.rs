//! The checked model: names for the states and signals, and the numbers that the runtime takes.

use crate::diagnostics::Place;
use kronmark_runtime::model::{Definition, Structure};
use kronmark_runtime::network::{self, States};

/// A model that has passed every check.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "there is one for each file")]
pub enum Model {
    /// An `hmm`.
    Hmm(HmmModel),
    /// A `san` or a `chain`.
    Network(NetworkModel),
}

/// A stochastic automata network, or a chain as a network of one automaton.
#[derive(Clone, Debug)]
pub struct NetworkModel {
    /// What the solvers take.
    pub definition: network::Definition,
    /// Whether it was declared as a `chain`.
    pub is_chain: bool,
    /// What the check of the reachable states found.
    pub findings: Option<network::Report>,
    pub(crate) automata: Set,
    /// The states of each automaton.
    pub(crate) locals: Vec<Set>,
    /// The named events, which are the first of the definition's.
    pub(crate) events: Set,
    pub(crate) measures: Set,
    pub(crate) param_docs: Vec<Option<String>>,
    /// By origin.
    pub(crate) places: Vec<Place>,
}

/// A hidden Markov model.
#[derive(Clone, Debug, Default)]
pub struct HmmModel {
    /// The name that the model was declared with.
    pub name: String,
    pub(crate) doc: Option<String>,
    pub(crate) allows_unused: bool,
    /// Whether it gives up exact inference, and is for Gibbs sampling only.
    pub is_approximate: bool,
    /// The hidden states. Those of a structured model are the joint ones.
    pub states: Set,
    /// The signals. There are none where states emit from distributions, or there are several outputs.
    pub signals: Set,
    /// The index of the signal that stands for any input outside the alphabet.
    pub other: Option<usize>,
    /// The probabilities, by index.
    pub definition: Definition,
    /// The names for the definition's structure, if it has one.
    pub structure: Option<StructureNames>,
}

impl HmmModel {
    /// The chains and the outputs with their names, unless the model is flat.
    pub fn structured(&self) -> Option<(&Structure, &StructureNames)> {
        self.definition.structure.as_ref().zip(self.structure.as_ref())
    }
}

/// The names in a structured HMM.
#[derive(Clone, Debug, Default)]
pub struct StructureNames {
    /// The chains.
    pub chains: Set,
    /// The states of each.
    pub states: Vec<Set>,
    /// The `output` blocks. There are none where the model itself has the `emissions`.
    pub outputs: Set,
    /// The signals of each output, or of the model's own one. There are none where it emits from distributions.
    pub alphabets: Vec<Set>,
}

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
