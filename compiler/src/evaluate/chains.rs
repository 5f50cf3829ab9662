//! Evaluation with each chain of a structured HMM in a definite state.

use super::{Evaluator, Progress, Value};
use crate::diagnostics::{Outcome, Place};
use crate::model::{Set, member_count};
use crate::number::Number;
use crate::syntax::Symbol;
use crate::syntax::tree::{Expr, Operator, Role, Side};
use std::collections::HashMap;

/// The chains' states, and what has been read of them.
#[derive(Default)]
pub(crate) struct Context {
    pub states: Vec<u32>,
    /// For each chain, whether anything has read it. Errors name the states of those.
    pub is_read: Vec<bool>,
    /// How often any has been read.
    pub reads: u64,
    /// The `let`s whose kept values hold for these states only.
    pub(super) volatile: Vec<usize>,
    /// The signals of the output that is being read, unless they are a range.
    signals: HashMap<Symbol, u32>,
}

/// The variables that are in scope at some place.
#[derive(Clone, Default)]
pub(crate) struct Scope(pub(super) Vec<(Symbol, Value)>);

impl Evaluator<'_> {
    /// From now on the chains are all in their first states, and nothing has read them.
    pub fn fix_states(&mut self, chains: usize) {
        self.forget_lets();
        let named = self.set(Side::Signal).names().take(if self.set(Side::Signal).first_number.is_some() {
            0
        } else {
            usize::MAX
        });
        let signals = named.zip(0..).filter_map(|(name, index)| Some((self.symbols.find(&name)?, index))).collect();
        self.context =
            Some(Context { states: vec![0; chains], is_read: vec![false; chains], signals, ..Context::default() });
    }

    pub fn forget_lets(&mut self) {
        let lets = self.definitions.iter().zip(&mut self.progress).filter(|(named, _)| named.role == Role::Let);
        lets.for_each(|(_, progress)| *progress = Progress::Waiting);
    }

    /// Puts the chains in other states.
    pub fn move_chains(&mut self, states: &[u32]) {
        let Some(context) = &mut self.context else { return };
        context.states.copy_from_slice(states);
        context.volatile.drain(..).for_each(|definition| self.progress[definition] = Progress::Waiting);
    }

    /// Makes `states` refer to one automaton's and `signals` to another's, or to nothing.
    pub fn enter_table(&mut self, states: Option<usize>, signals: Option<usize>) {
        let set =
            |automaton: Option<usize>| automaton.map(|at| self.network.locals[at].set.clone()).unwrap_or_default();
        (self.sets, self.network.current) = ([set(states), set(signals)], states.or(signals));
    }

    pub fn scope(&self) -> Scope {
        Scope(self.locals[self.frame..].to_vec())
    }

    /// Runs `work` with these as the only variables.
    pub fn within<T>(&mut self, scope: &Scope, work: impl FnOnce(&mut Self) -> T) -> T {
        let caller = std::mem::replace(&mut self.frame, self.locals.len());
        self.locals.extend_from_slice(&scope.0);
        let done = work(self);
        self.locals.truncate(self.frame);
        self.frame = caller;
        done
    }

    /// The state of the chain with these indices. A named one stays the chain's own, so that comparisons are checked.
    pub(super) fn chain_state(&mut self, group: usize, indices: &[Expr], place: Place) -> Outcome<Value> {
        let mut chain = self.network.automata.groups[group].first;
        if indices.len() != self.network.automata.groups[group].axes.len() {
            return Err(self.fail(place, self.network.automata.groups[group].takes_indices(indices.len()), None));
        }
        for (at, index) in indices.iter().enumerate() {
            let (value, family) = (self.integer(index)?, &self.network.automata.groups[group]);
            let axis = family.axes[at];
            if !(axis.first..=axis.last()).contains(&value) {
                return Err(self.fail(index.place, axis.excludes(value, &family.name), None));
            }
            chain += (value - axis.first) as usize * member_count(&family.axes[at + 1..]);
        }
        let Some(context) = &mut self.context else { return Ok(Value::Current(chain)) };
        (context.is_read[chain], context.reads) = (true, context.reads + 1);
        Ok(match self.network.locals[chain].set.first_number {
            Some(first) => Value::Number(Number::Small(i128::from(first) + i128::from(context.states[chain]), 1)),
            None => Value::Current(chain),
        })
    }

    /// A chain's named state as its name; any other value as it is.
    pub(super) fn settled(&self, value: &Value) -> Value {
        match (value, &self.context) {
            (&Value::Current(chain), Some(context)) => self.label_at(chain, context.states[chain] as usize),
            _ => value.clone(),
        }
    }

    /// `==` or `!=` with a name on the left.
    pub(super) fn compare_states(&mut self, operator: Operator, sides: [(Value, Place); 2]) -> Outcome<Value> {
        if let [(Value::Current(chain), _), (Value::Label(label), place)]
        | [(Value::Label(label), place), (Value::Current(chain), _)] = sides
        {
            // A signal that a loop comes to need not be a state.
            if self.context.as_ref().is_none_or(|context| !context.signals.contains_key(&label)) {
                self.local_index(chain, label, place)?;
            }
        }
        match (self.settled(&sides[0].0), self.settled(&sides[1].0)) {
            (Value::Label(one), Value::Label(other)) => {
                Ok(Value::Truth((one == other) == (operator == Operator::Equal)))
            }
            _ => Err(self.mismatch(sides[1].1, "the name of a state", &sides[1].0)),
        }
    }

    /// The index of a name among the signals of the output that is being read.
    pub(super) fn signal_index(&mut self, label: Symbol, place: Place) -> Outcome<u32> {
        let found = self.context.as_ref().and_then(|context| context.signals.get(&label).copied());
        found.ok_or_else(|| self.fail(place, format!("`{}` is not a signal here", self.symbols.spelling(label)), None))
    }

    /// The states of the chains that have been read, as `Name = state`.
    pub(super) fn read_states(&self) -> impl Iterator<Item = String> {
        let chains = self.context.iter().flat_map(|context| context.states.iter().zip(&context.is_read).enumerate());
        chains.filter(|(_, (_, is_read))| **is_read).map(|(chain, (&state, _))| {
            let states: &Set = &self.network.locals[chain].set;
            format!("{} = {}", self.network.automata.name(chain), states.source_name(state as usize))
        })
    }
}
