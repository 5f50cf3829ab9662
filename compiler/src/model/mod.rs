//! The checked model: names for the states and signals, and the numbers that the runtime takes.

mod set;

pub use set::Set;
pub(crate) use set::{Axis, Group, member_count, quote, single_letter};

use crate::diagnostics::Place;
use kronmark_runtime::model::{Definition, Structure};
use kronmark_runtime::network;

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
