//! Where a set of states leads and what leads to it, by saturation: the last automata are explored to the end
//! before any event of an earlier one fires, which keeps the diagrams close to their final size.

use super::Symbols;
use super::action::Action;
use super::sets::{Set, Sets};
use crate::network::error::Result;
use crate::network::meter::Meter;
use crate::sorting::sort_by;
use alloc::collections::BinaryHeap;
use alloc::vec;
use alloc::vec::Vec;
use hashbrown::HashMap;

/// A set's branches while it grows.
#[derive(Default)]
struct Growing {
    branches: Vec<(u32, Set)>,
    /// The place of each branch, unless they are still in order.
    places: HashMap<u32, u32>,
}

impl Growing {
    fn place(&self, local: u32) -> Option<usize> {
        match self.places.is_empty() {
            true => self.branches.binary_search_by_key(&local, |branch| branch.0).ok(),
            false => self.places.get(&local).map(|&place| place as usize),
        }
    }

    fn get(&self, local: u32) -> Set {
        self.place(local).map_or(Set::EMPTY, |place| self.branches[place].1)
    }

    /// Adds a branch for a state that has none.
    fn add(&mut self, local: u32, set: Set) {
        let place = self.branches.partition_point(|branch| branch.0 < local);
        if self.places.is_empty() && self.branches.len() - place <= 64 {
            return self.branches.insert(place, (local, set));
        }
        self.branches.push((local, set));
        for place in self.places.len()..self.branches.len() {
            self.places.insert(self.branches[place].0, place as u32);
        }
    }

    fn into_set(mut self, sets: &mut Sets) -> Set {
        sort_by(&mut self.branches, |branch| branch.0.into());
        sets.node(self.branches)
    }
}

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
        let Some(place) = branches.place(local) else {
            branches.add(local, more);
            return true;
        };
        let branch = &mut branches.branches[place].1;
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
        let mut branches = Growing::default();
        for &(local, below) in self.symbols.sets.branches(set).iter() {
            for (to, rest) in self.outcomes(action, level, local)? {
                let reached = self.advance(rest, below, level + 1)?;
                self.grow(&mut branches, to, reached);
            }
        }
        let mut pending = Pending::new(if self.rules[level].is_empty() { &[] } else { &branches.branches });
        while let Some(local) = pending.next() {
            for rule in 0..self.rules[level].len() {
                for (to, rest) in self.outcomes(Some(self.rules[level][rule]), level, local)? {
                    let reached = self.advance(rest, branches.get(local), level + 1)?;
                    if self.grow(&mut branches, to, reached) {
                        pending.add(to);
                    }
                }
            }
        }
        let result = branches.into_set(&mut self.symbols.sets);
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
        let (mut branches, mut edges) = (Growing::default(), Vec::new());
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
        sort_by(&mut edges, |edge| edge.0.into());
        let mut pending = Pending::new(&branches.branches);
        while let Some(to) = pending.next() {
            let entering = edges[edges.partition_point(|edge| edge.0 < to)..].iter().take_while(|edge| edge.0 == to);
            for &(_, local, rest, room) in entering {
                self.meter.spend(1)?;
                if branches.get(local) == room {
                    continue;
                }
                let sources = self.retreat(rest, branches.get(to), room, level + 1)?;
                if self.grow(&mut branches, local, sources) {
                    pending.add(local);
                }
            }
        }
        let result = branches.into_set(&mut self.symbols.sets);
        self.backward.insert((action, set, within), result);
        Ok(result)
    }
}

/// Local states whose branches have grown. They are served up and down in turn, as a lift serves floors, so that
/// a change runs the length of a queue in one pass whichever way it travels.
struct Pending {
    /// Those on the way down, and the complements of those on the way up, so that the nearest is the greatest.
    heaps: [BinaryHeap<u32>; 2],
    last: u32,
    is_rising: bool,
}

impl Pending {
    fn new(branches: &[(u32, Set)]) -> Pending {
        let rising = BinaryHeap::from(Vec::from_iter(branches.iter().map(|branch| !branch.0)));
        Pending { heaps: [BinaryHeap::new(), rising], last: 0, is_rising: true }
    }

    fn add(&mut self, local: u32) {
        let is_above = local > self.last || (local == self.last && self.is_rising);
        self.heaps[usize::from(is_above)].push(if is_above { !local } else { local });
    }

    fn next(&mut self) -> Option<u32> {
        self.is_rising ^= self.heaps[usize::from(self.is_rising)].is_empty();
        let heap = &mut self.heaps[usize::from(self.is_rising)];
        let nearest = heap.pop()?;
        while heap.peek() == Some(&nearest) {
            heap.pop();
        }
        self.last = if self.is_rising { !nearest } else { nearest };
        Some(self.last)
    }
}
