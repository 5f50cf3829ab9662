//! Sets of global states as decision diagrams, with a level for each automaton.

use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use hashbrown::HashMap;

/// A set of states of the automata from some level on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Set(u32);

impl Set {
    pub const EMPTY: Set = Set(0);
    /// The set below the last level that is not empty.
    pub const END: Set = Set(1);

    pub fn number(self) -> u32 {
        self.0
    }

    pub fn numbered(number: u32) -> Set {
        Set(number)
    }
}

/// Local states in order, each with the set that may follow it, which is not empty.
pub type Branches = Arc<[(u32, Set)]>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operation {
    Union,
    Intersection,
    Difference,
}

pub struct Sets {
    /// Each set's branches and size.
    nodes: Vec<(Branches, f64)>,
    known: HashMap<Branches, Set>,
    combined: HashMap<(Operation, Set, Set), Set>,
    branches: usize,
    /// Operations that have not been charged to a meter yet.
    pub work: u64,
}

impl Sets {
    pub fn new() -> Sets {
        let nodes = vec![(Branches::default(), 0.0), (Branches::default(), 1.0)];
        Sets { nodes, known: HashMap::new(), combined: HashMap::new(), branches: 0, work: 0 }
    }

    pub fn bytes(&self) -> usize {
        96 * self.nodes.len() + 8 * self.branches + 32 * self.combined.len()
    }

    /// The set with these branches, which are in order.
    pub fn node(&mut self, mut branches: Vec<(u32, Set)>) -> Set {
        branches.retain(|branch| branch.1 != Set::EMPTY);
        if branches.is_empty() {
            return Set::EMPTY;
        }
        self.work += 2 + branches.len() as u64 / 2;
        *self.known.entry(branches.into()).or_insert_with_key(|branches| {
            let size = branches.iter().map(|branch| self.nodes[branch.1.0 as usize].1).sum();
            self.branches += branches.len();
            self.nodes.push((branches.clone(), size));
            Set(self.nodes.len() as u32 - 1)
        })
    }

    pub fn single(&mut self, state: &[u32]) -> Set {
        state.iter().rev().fold(Set::END, |rest, &local| self.node(vec![(local, rest)]))
    }

    pub fn branches(&self, set: Set) -> Branches {
        self.nodes[set.0 as usize].0.clone()
    }

    pub fn size(&self, set: Set) -> f64 {
        self.nodes[set.0 as usize].1
    }

    pub fn child(&self, set: Set, local: u32) -> Set {
        let branches = &self.nodes[set.0 as usize].0;
        branches.binary_search_by_key(&local, |branch| branch.0).map_or(Set::EMPTY, |at| branches[at].1)
    }

    /// The set that may follow the first automata being in `states`.
    pub fn below(&self, set: Set, states: &[u32]) -> Set {
        states.iter().fold(set, |set, &local| self.child(set, local))
    }

    /// The last member, where a one-way model is most likely to have ended up.
    pub fn member(&self, mut set: Set) -> Vec<u32> {
        let mut state = Vec::new();
        while let Some(&(local, rest)) = self.nodes[set.0 as usize].0.last() {
            state.push(local);
            set = rest;
        }
        state
    }

    /// Visits in order each way to fix the next `depth` automata, with the set that may follow.
    pub fn for_each(&self, set: Set, depth: usize, prefix: &mut Vec<u32>, visit: &mut dyn FnMut(&[u32], Set)) {
        if depth == 0 {
            return visit(prefix, set);
        }
        for &(local, rest) in self.nodes[set.0 as usize].0.iter() {
            prefix.push(local);
            self.for_each(rest, depth - 1, prefix, visit);
            prefix.pop();
        }
    }

    pub fn union(&mut self, left: Set, right: Set) -> Set {
        self.combine(Operation::Union, left.min(right), left.max(right))
    }

    pub fn intersection(&mut self, left: Set, right: Set) -> Set {
        self.combine(Operation::Intersection, left.min(right), left.max(right))
    }

    pub fn difference(&mut self, left: Set, right: Set) -> Set {
        self.combine(Operation::Difference, left, right)
    }

    fn combine(&mut self, operation: Operation, left: Set, right: Set) -> Set {
        if left == right || left == Set::EMPTY || right == Set::EMPTY {
            return match operation {
                Operation::Union => left.max(right),
                Operation::Intersection => left.min(right),
                Operation::Difference if left == right => Set::EMPTY,
                Operation::Difference => left,
            };
        }
        self.work += 1;
        if let Some(&known) = self.combined.get(&(operation, left, right)) {
            return known;
        }
        let (lefts, rights) = (self.branches(left), self.branches(right));
        let (mut lefts, mut rights, mut merged) = (lefts.iter().peekable(), rights.iter().peekable(), Vec::new());
        while let Some(local) = lefts.peek().into_iter().chain(rights.peek()).map(|branch| branch.0).min() {
            let [left, right] = [&mut lefts, &mut rights]
                .map(|side| side.next_if(|branch| branch.0 == local).map_or(Set::EMPTY, |branch| branch.1));
            merged.push((local, self.combine(operation, left, right)));
        }
        self.work += merged.len() as u64;
        let set = self.node(merged);
        self.combined.insert((operation, left, right), set);
        set
    }
}
