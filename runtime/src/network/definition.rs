//! A network as plain data: what the compiler emits, and what a program fills in at run time.

use super::expression::{Binary, Expr, Expressions, Node};
use crate::sorting::{sort_by, sort_distinct};
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};

/// A stochastic automata network. A global state is a slice with the index of each automaton's state.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Definition {
    /// The network's name.
    pub name: String,
    /// The automata.
    pub automata: Vec<Automaton>,
    /// The events, local and synchronizing.
    pub events: Vec<Event>,
    /// The numbers that can change between solves.
    pub params: Vec<Param>,
    /// The measures and the results, in the order of the report.
    pub measures: Vec<Measure>,
    /// A condition that is claimed to hold in every reachable state.
    pub claim: Option<Formula>,
    /// Global states and their probabilities at the start. If empty, each automaton starts by its own `start`.
    pub joint_start: Vec<(Vec<u32>, f64)>,
    /// Whether time passes in whole steps. The rates are then probabilities, and what a state's leave over stays.
    pub discrete: bool,
    /// What every [`Expr`] refers to.
    pub expressions: Expressions,
}

/// A number of the author's choice, such as an index into source positions, that a fault hands back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin(pub u32);

/// An expression, and where it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Formula {
    /// The function.
    pub expr: Expr,
    /// Its place.
    pub origin: Origin,
}

impl From<Expr> for Formula {
    fn from(expr: Expr) -> Formula {
        Formula { expr, origin: Origin::default() }
    }
}

/// One component of a network.
#[derive(Clone, Debug, PartialEq)]
pub struct Automaton {
    /// Its name, such as `Client[3]`.
    pub name: String,
    /// Its local states.
    pub states: States,
    /// The states that it may start in, with their probabilities.
    pub start: Vec<(u32, f64)>,
}

/// How an automaton's states are spelled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum States {
    /// By name.
    Named(Vec<String>),
    /// By consecutive numbers.
    Range {
        /// The number of the state with index 0.
        first: i64,
        /// How many there are.
        count: u32,
    },
}

impl States {
    /// How many states there are.
    #[must_use]
    pub fn count(&self) -> usize {
        match self {
            Self::Named(names) => names.len(),
            Self::Range { count, .. } => *count as usize,
        }
    }

    /// The spelling of the state with this index.
    #[must_use]
    pub fn name(&self, index: u32) -> String {
        match self {
            Self::Named(names) => names.get(index as usize).cloned().unwrap_or_else(|| format!("#{index}")),
            Self::Range { first, .. } => (i128::from(*first) + i128::from(index)).to_string(),
        }
    }
}

/// Something that moves one automaton (a local event) or several at once (a synchronizing event).
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// Its name. An unnamed event has the empty one.
    pub name: String,
    /// Its rate, in the state being left.
    pub rate: Formula,
    /// The automata that take part, each once.
    pub parts: Vec<Part>,
}

/// What one automaton does in an event. In a state from which it has no move, it blocks the event.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// The automaton's index.
    pub automaton: usize,
    /// Its moves. Repeated ones add up.
    pub moves: Vec<Move>,
}

impl Part {
    /// The states from which it has a move, in order.
    pub(super) fn sources(&self) -> Vec<u32> {
        let mut sources = Vec::from_iter(self.moves.iter().map(|step| step.from));
        sort_distinct(&mut sources);
        sources
    }

    /// The same, with the moves in the order of the states that they leave.
    pub(super) fn sorted(&self) -> Part {
        let mut sorted = self.clone();
        sort_by(&mut sorted.moves, |step| step.from.into());
        sorted
    }
}

/// A step of one automaton.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    /// The index of the state that it leaves.
    pub from: u32,
    /// The index of the state that it enters.
    pub to: u32,
    /// The routing probability, in the global state being left.
    pub probability: Formula,
}

/// A number that can change between solves.
#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    /// Its name.
    pub name: String,
    /// Its default value.
    pub value: f64,
}

/// A number that a solution reports.
#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    /// Its name, such as `wins[0]`.
    pub name: String,
    /// How it is worked out.
    pub kind: MeasureKind,
    /// Its function.
    pub formula: Formula,
}

/// How a [`Measure`] is worked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MeasureKind {
    /// The expectation of a function of the state.
    Expectation,
    /// A function of the parameters and of expectations, which it reads through [`Node::Measure`].
    Result,
}

impl Definition {
    /// Adds an automaton that starts in its first state, and returns its index.
    pub fn add_automaton(&mut self, name: &str, states: States) -> usize {
        self.automata.push(Automaton { name: name.into(), states, start: vec![(0, 1.0)] });
        self.automata.len() - 1
    }

    /// Adds a parameter, and returns the expression that reads it.
    pub fn add_param(&mut self, name: &str, value: f64) -> Expr {
        self.params.push(Param { name: name.into(), value });
        self.expressions.push(Node::Param(self.params.len() - 1))
    }

    /// Adds an event without routing, from its moves as `(automaton, from, to)`, and returns its index.
    pub fn add_event(&mut self, name: &str, rate: Expr, moves: impl IntoIterator<Item = (usize, u32, u32)>) -> usize {
        let probability = self.expressions.constant(1.0).into();
        let mut parts: Vec<Part> = Vec::new();
        for (automaton, from, to) in moves {
            let step = Move { from, to, probability };
            match parts.iter_mut().find(|part| part.automaton == automaton) {
                Some(part) => part.moves.push(step),
                None => parts.push(Part { automaton, moves: vec![step] }),
            }
        }
        self.events.push(Event { name: name.into(), rate: rate.into(), parts });
        self.events.len() - 1
    }

    /// Adds the expectation of `function` to the measures, and returns its index.
    pub fn add_measure(&mut self, name: &str, function: Expr) -> usize {
        self.measures.push(Measure { name: name.into(), kind: MeasureKind::Expectation, formula: function.into() });
        self.measures.len() - 1
    }

    /// Adds the expression that is an event's rate where it can fire, and 0 elsewhere. Its moves must be complete.
    ///
    /// # Panics
    /// If the event, or an automaton that it names, has not been added.
    pub fn throughput(&mut self, event: usize) -> Expr {
        let (event, expressions) = (&self.events[event], &mut self.expressions);
        let mut enabled = expressions.constant(1.0);
        for part in &event.parts {
            let mut has_move = vec![0.0; self.automata[part.automaton].states.count()];
            for step in &part.moves {
                has_move.get_mut(step.from as usize).into_iter().for_each(|flag| *flag = 1.0);
            }
            let has_move = expressions.push(Node::Table(part.automaton, has_move));
            enabled = expressions.binary(Binary::And, enabled, has_move);
        }
        let zero = expressions.constant(0.0);
        expressions.push(Node::If(enabled, event.rate.expr, zero))
    }

    /// The parameters' default values.
    #[must_use]
    #[doc(hidden)]
    pub fn defaults(&self) -> Vec<f64> {
        self.params.iter().map(|param| param.value).collect()
    }

    /// The global states that the network may start in, with their probabilities.
    pub(super) fn starts(&self) -> Vec<(Vec<u32>, f64)> {
        if !self.joint_start.is_empty() {
            return self.joint_start.iter().filter(|start| start.1 > 0.0).cloned().collect();
        }
        self.automata.iter().fold(vec![(Vec::new(), 1.0)], |states, automaton| {
            let pairs = states.iter().flat_map(|state| automaton.start.iter().map(move |start| (state, start)));
            let possible = pairs.filter(|(_, start)| start.1 > 0.0);
            possible.map(|(state, start)| ([&state.0[..], &[start.0]].concat(), state.1 * start.1)).collect()
        })
    }

    /// A global state as its local states joined by commas: `Idle,Using`.
    #[must_use]
    pub fn spell(&self, state: &[u32]) -> String {
        let names = self.automata.iter().zip(state).map(|(automaton, &local)| automaton.states.name(local));
        names.collect::<Vec<_>>().join(",")
    }

    /// A global state with the automata's names: `Queue = 3, Server = Busy`.
    #[must_use]
    #[doc(hidden)]
    pub fn describe(&self, state: &[u32]) -> String {
        let name = |(it, &local): (&Automaton, _)| format!("{} = {}", it.name, it.states.name(local));
        self.automata.iter().zip(state).map(name).collect::<Vec<_>>().join(", ")
    }

    /// An event as a message names it: by its name, or else by its first move.
    #[must_use]
    #[doc(hidden)]
    pub fn describe_event(&self, event: &Event) -> String {
        let first = event.parts.first().and_then(|part| self.automata.get(part.automaton).zip(part.moves.first()));
        match first {
            Some((Automaton { name, states, .. }, step)) if event.name.is_empty() => {
                format!("`{} -> {}` in `{name}`", states.name(step.from), states.name(step.to))
            }
            _ => format!("`{}`", event.name),
        }
    }
}
