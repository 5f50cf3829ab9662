//! Where a set of states leads and what leads to it, by saturation: the last automata are explored to the end
//! before any event of an earlier one fires, which keeps the diagrams close to their final size.

use super::Symbols;
use super::action::Action;
use super::sets::Set;
use crate::network::error::Result;
use crate::network::meter::Meter;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec;
use alloc::vec::Vec;
use hashbrown::HashMap;

/// A set's branches while it grows.
type Growing = BTreeMap<u32, Set>;

pub struct Search<'a> {
    pub symbols: &'a mut Symbols,
    pub meter: &'a mut Meter,
    /// The rules, by the first automaton that they read or move.
    rules: Vec<Vec<Action>>,
    forward: HashMap<(Option<Action>, Set), Set>,
    backward: HashMap<(Option<Action>, Set, Set), Set>,
}

impl<'a> Search<'a> {
    pub fn new(symbols: &'a mut Symbols, meter: &'a mut Meter, levels: usize, guards: &[Action]) -> Self {
        let mut rules = vec![Vec::new(); levels];
        guards.iter().for_each(|&rule| rules[symbols.actions.top(rule) as usize].push(rule));
        Search { symbols, meter, rules, forward: HashMap::new(), backward: HashMap::new() }
    }

    /// The states that can be reached from `set`, itself included.
    pub fn descendants(&mut self, set: Set) -> Result<Set> {
        self.advance(None, set, 0)
    }

    /// The states of `within` that can reach `set`. No rule may lead out of `within`.
    pub fn ancestors(&mut self, set: Set, within: Set) -> Result<Set> {
        self.retreat(None, set, within, 0)
    }

    /// The states of `within` that `action` takes into `set`, and their ancestors under this search's rules.
    pub fn sources(&mut self, action: Action, set: Set, within: Set) -> Result<Set> {
        self.retreat(Some(action), set, within, 0)
    }

    fn outcomes(&mut self, action: Option<Action>, level: usize, local: u32) -> Result<Vec<(u32, Option<Action>)>> {
        self.symbols.charge(self.meter, 32 * (self.forward.len() + self.backward.len()))?;
        let Some(action) = action else { return Ok(vec![(local, None)]) };
        let mut outcomes = Vec::new();
        self.symbols.actions.step(action, level as u32, local, &mut outcomes);
        Ok(outcomes.into_iter().map(|(to, rest)| (to, Some(rest))).collect())
    }

    /// Adds to a branch, and says whether it grew.
    fn grow(&mut self, branches: &mut Growing, local: u32, more: Set) -> bool {
        if more == Set::EMPTY {
            return false;
        }
        let branch = branches.entry(local).or_insert(Set::EMPTY);
        let union = self.symbols.sets.union(*branch, more);
        core::mem::replace(branch, union) != union
    }

    /// Applies `action`, if any, and then the rules of this level and below. A set given with an action is saturated.
    fn advance(&mut self, action: Option<Action>, set: Set, level: usize) -> Result<Set> {
        if level == self.rules.len() || action.is_some_and(Action::is_done) {
            return Ok(set);
        }
        if let Some(&known) = self.forward.get(&(action, set)) {
            return Ok(known);
        }
        let mut branches = Growing::new();
        for &(local, below) in self.symbols.sets.branches(set).iter() {
            for (to, rest) in self.outcomes(action, level, local)? {
                let reached = self.advance(rest, below, level + 1)?;
                self.grow(&mut branches, to, reached);
            }
        }
        let mut pending = Pending::new(branches.keys().copied().filter(|_| !self.rules[level].is_empty()));
        while let Some(local) = pending.next() {
            for rule in 0..self.rules[level].len() {
                for (to, rest) in self.outcomes(Some(self.rules[level][rule]), level, local)? {
                    let reached = self.advance(rest, branches[&local], level + 1)?;
                    if self.grow(&mut branches, to, reached) {
                        pending.locals.insert(to);
                    }
                }
            }
        }
        let result = self.symbols.sets.node(branches);
        self.forward.insert((action, set), result);
        Ok(result)
    }

    fn retreat(&mut self, action: Option<Action>, mut set: Set, within: Set, level: usize) -> Result<Set> {
        let action = action.filter(|action| !action.is_done());
        if action.is_none() {
            set = self.symbols.sets.intersection(set, within);
        }
        if level == self.rules.len() || set == Set::EMPTY || (action.is_none() && set == within) {
            return Ok(set);
        }
        if let Some(&known) = self.backward.get(&(action, set, within)) {
            return Ok(known);
        }
        // `edges` has the moves of this level's rules, by the state that they enter.
        let (mut branches, mut edges) = (Growing::new(), Vec::new());
        for &(local, room) in self.symbols.sets.branches(within).iter() {
            for (to, rest) in self.outcomes(action, level, local)? {
                let sources = self.retreat(rest, self.symbols.sets.child(set, to), room, level + 1)?;
                self.grow(&mut branches, local, sources);
            }
            for rule in 0..self.rules[level].len() {
                let outcomes = self.outcomes(Some(self.rules[level][rule]), level, local)?;
                edges.extend(outcomes.into_iter().map(|(to, rest)| (to, local, rest, room)));
            }
        }
        edges.sort_by_key(|edge| edge.0);
        let mut pending = Pending::new(branches.keys().copied());
        while let Some(to) = pending.next() {
            let entering = edges[edges.partition_point(|edge| edge.0 < to)..].iter().take_while(|edge| edge.0 == to);
            for &(_, local, rest, room) in entering {
                self.meter.spend(1)?;
                if branches.get(&local) == Some(&room) {
                    continue;
                }
                let sources = self.retreat(rest, branches[&to], room, level + 1)?;
                if self.grow(&mut branches, local, sources) {
                    pending.locals.insert(local);
                }
            }
        }
        let result = self.symbols.sets.node(branches);
        self.backward.insert((action, set, within), result);
        Ok(result)
    }
}

/// Local states whose branches have grown. They are served up and down in turn, as a lift serves floors, so that
/// a change runs the length of a queue in one pass whichever way it travels.
struct Pending {
    locals: BTreeSet<u32>,
    last: u32,
    is_rising: bool,
}

impl Pending {
    fn new(locals: impl Iterator<Item = u32>) -> Pending {
        Pending { locals: locals.collect(), last: 0, is_rising: true }
    }

    fn next(&mut self) -> Option<u32> {
        let (above, below) = (self.locals.range(self.last..).next(), self.locals.range(..=self.last).next_back());
        self.is_rising = if self.is_rising { above.is_some() } else { below.is_none() };
        self.last = *if self.is_rising { above } else { below }?;
        self.locals.take(&self.last)
    }
}
