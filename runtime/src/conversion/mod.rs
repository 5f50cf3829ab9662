//! An HMM as a stochastic automata network, after chapter 5 of Espindola (2011).
//!
//! A global state `(j, l)` pairs the *next* hidden state with the signal that the *previous* one emitted, so a step
//! from `(i, k)` to `(j, l)` has the probability `a[i][j] × b[i][l]`.

mod error;
mod structured;
#[cfg(feature = "tensor")]
mod tensor;

pub use error::{Error, Result};

use crate::chain::{Chain, Time};
use crate::model::{Definition, Row};
use crate::network::{self, Event, Move, Node, Part, San, States};
use crate::sorting::{pair, sort_by};
use alloc::string::ToString;
use alloc::{vec, vec::Vec};

/// The most entries or moves that any form may have.
const MAX_ENTRIES: usize = 1 << 24;

/// The members of a row that are not 0, with their probabilities.
type Support = Vec<(usize, f64)>;

/// An HMM with discrete signals, seen as a chain of pairs of hidden state and signal.
///
/// It starts just after the first signal, and runs for ever: the HMM's `end` states play no part. Silent states are summed
/// out, and a structured model's states are its joint ones; `Structure::to_network` keeps its chains apart.
#[derive(Clone, Debug)]
pub struct SanForm {
    transitions: Vec<Support>,
    emissions: Vec<Support>,
    /// The pairs that can be reached, in order, and the probability of starting in each.
    pairs: Vec<(usize, usize)>,
    start: Vec<f64>,
    states: States,
    signals: States,
}

fn check_size(entries: usize) -> Result<()> {
    if entries <= MAX_ENTRIES { Ok(()) } else { Err(Error::TooLarge { entries, limit: MAX_ENTRIES }) }
}

/// The rows are scaled to sum to 1, since their products could otherwise miss that by more than a row may.
fn supports(rows: &[Row], len: usize) -> Result<Vec<Support>> {
    check_size(
        rows.iter().map(|row| if row.fill > 0.0 { len } else { row.entries.len() }).fold(0, usize::saturating_add),
    )?;
    let support = |row: &Row| {
        let (sum, listed) = (row.sum(len), row.entries.iter().map(|&(member, value)| (member as usize, value)));
        let all: Support = if row.fill > 0.0 { row.values(len).enumerate().collect() } else { listed.collect() };
        all.into_iter().filter(|entry| entry.1 > 0.0).map(|(member, value)| (member, value / sum)).collect()
    };
    Ok(rows.iter().map(support).collect())
}

impl SanForm {
    /// The form of a generated or run-time HMM. Its states and signals are spelled as numbers.
    ///
    /// # Errors
    /// If it has no discrete signals, or is too large.
    #[cfg(feature = "inference")]
    pub fn of(model: &impl crate::Model) -> Result<SanForm> {
        Self::from_definition(&model.tables().definition())
    }

    /// The form of the HMM with this definition.
    ///
    /// # Errors
    /// If it is not a valid HMM with discrete signals, or is too large.
    pub fn from_definition(hmm: &Definition) -> Result<SanForm> {
        if hmm.dimension() > 0 {
            return Err(Error::NoSignals);
        }
        let hmm = &Definition { end: None, ..hmm.clone() }.flattened()?;
        let numbered = |first: u64, count: usize| match i64::try_from(first) {
            Ok(first) => States::Range { first, count: count as u32 },
            Err(_) => States::Named((0..count as u128).map(|index| (u128::from(first) + index).to_string()).collect()),
        };
        let states = hmm.transitions.len();
        let mut form = SanForm {
            transitions: supports(&hmm.transitions, states)?,
            emissions: supports(&hmm.emissions, hmm.signals)?,
            pairs: Vec::new(),
            start: Vec::new(),
            states: numbered(hmm.first_state, states),
            signals: numbered(hmm.first_signal, hmm.signals),
        };
        form.explore(&supports(core::slice::from_ref(&hmm.start), states)?[0])?;
        Ok(form)
    }

    /// Finds the pairs that the hidden states reachable from `first` lead to.
    fn explore(&mut self, first: &Support) -> Result<()> {
        let hidden = crate::chain::numeric::Moves::from_rows(self.transitions.iter().cloned());
        let reachable = hidden.reachable(first.iter().map(|entry| entry.0));
        let sources = || (0..reachable.len()).filter(|&state| reachable[state]);
        check_size(sources().map(|state| self.step_count(state)).fold(0, usize::saturating_add))?;
        let mut pairs = Vec::new();
        for (next, _) in sources().flat_map(|state| self.steps(state)) {
            pairs.push(next);
        }
        sort_by(&mut pairs, |&(state, signal)| pair(state as u32, signal as u32));
        pairs.dedup();
        let mut start = vec![0.0; pairs.len()];
        for &(state, weight) in first {
            for (next, probability) in self.steps(state) {
                let share = &mut start[pairs.partition_point(|&other| other < next)];
                *share = f64::min(*share + weight * probability, 1.0);
            }
        }
        (self.pairs, self.start) = (pairs, start);
        Ok(())
    }

    /// The pairs that follow a hidden state, with their probabilities.
    fn steps(&self, state: usize) -> impl Iterator<Item = ((usize, usize), f64)> {
        let with_signals =
            move |&(next, a): &(usize, f64)| self.emissions[state].iter().map(move |&(l, b)| ((next, l), a * b));
        self.transitions[state].iter().flat_map(with_signals)
    }

    fn step_count(&self, state: usize) -> usize {
        self.transitions[state].len().saturating_mul(self.emissions[state].len())
    }

    /// The same, with names for the network's local states.
    ///
    /// # Errors
    /// If there is not one name for each.
    pub fn with_names(
        self,
        states: impl IntoIterator<Item = impl ToString>,
        signals: impl IntoIterator<Item = impl ToString>,
    ) -> Result<SanForm> {
        let states = States::Named(states.into_iter().map(|name| name.to_string()).collect());
        let signals = States::Named(signals.into_iter().map(|name| name.to_string()).collect());
        for (named, old, new) in [("states", &self.states, &states), ("signals", &self.signals, &signals)] {
            if old.count() != new.count() {
                return Err(Error::Names { named, expected: old.count(), found: new.count() });
            }
        }
        Ok(SanForm { states, signals, ..self })
    }

    /// The pairs of hidden state and signal that can be reached, as indices. They order the chain and the generator.
    #[must_use]
    pub fn pairs(&self) -> &[(usize, usize)] {
        &self.pairs
    }

    /// The discrete chain over [`pairs`](Self::pairs), built entry by entry (section 5.1). Its `to_continuous` has the
    /// generator `P - I`.
    ///
    /// # Errors
    /// If it would be too large.
    pub fn chain(&self) -> Result<Chain> {
        check_size(self.pairs.iter().map(|pair| self.step_count(pair.0)).fold(0, usize::saturating_add))?;
        let index = |pair| self.pairs.partition_point(|&other| other < pair);
        // The pairs of one hidden state all have the same row.
        let mut by_state = vec![Support::new(); self.transitions.len()];
        for state in self.pairs.chunk_by(|a, b| a.0 == b.0).map(|same| same[0].0) {
            self.steps(state).for_each(|(next, probability)| by_state[state].push((index(next), probability)));
        }
        let rows = self.pairs.iter().map(|pair| by_state[pair.0].iter().copied());
        let start = self.start.iter().copied().enumerate();
        Chain::from_rows(Time::Discrete, rows).and_then(|chain| chain.with_start(start)).map_err(Error::refused)
    }

    /// The network of two automata, `State` and `Signal`, which one event of rate 1 moves together (section 5.3).
    ///
    /// # Errors
    /// If it would be too large: `Signal` has a move between every two signals.
    pub fn network(&self) -> Result<San> {
        San::new(self.definition()?).map_err(Error::refused)
    }

    /// The [`network`](Self::network) as plain data, to which measures can be added.
    ///
    /// # Errors
    /// If it would be too large.
    pub fn definition(&self) -> Result<network::Definition> {
        let (states, signals) = (self.states.count(), self.signals.count());
        check_size(signals.saturating_mul(signals.max(states)))?;
        let mut network = network::Definition { name: "Hmm".into(), ..Default::default() };
        let hidden = network.add_automaton("State", self.states.clone());
        let emitted = network.add_automaton("Signal", self.signals.clone());
        let mut columns = vec![vec![0.0; states]; signals];
        let (mut transitions, mut emissions) = (Vec::new(), Vec::new());
        for (state, row) in self.transitions.iter().enumerate() {
            for &(next, probability) in row {
                let probability = network.expressions.constant(probability).into();
                transitions.push(Move { from: state as u32, to: next as u32, probability });
            }
            self.emissions[state].iter().for_each(|&(signal, probability)| columns[signal][state] = probability);
        }
        for (to, column) in (0..).zip(columns) {
            let probability = network.expressions.push(Node::Table(hidden, column)).into();
            emissions.extend((0..signals as u32).map(|from| Move { from, to, probability }));
        }
        let parts = vec![Part { automaton: hidden, moves: transitions }, Part { automaton: emitted, moves: emissions }];
        network.events.push(Event { name: "step".into(), rate: network.expressions.constant(1.0).into(), parts });
        let start = self.pairs.iter().zip(&self.start).filter(|entry| *entry.1 > 0.0);
        network.joint_start =
            start.map(|(&(state, signal), &share)| (vec![state as u32, signal as u32], share)).collect();
        Ok(network)
    }
}
