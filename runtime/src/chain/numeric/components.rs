//! Strongly connected classes, by Tarjan's algorithm with a stack of its own.

use super::Moves;
use alloc::{vec, vec::Vec};

const NONE: u32 = u32::MAX;

/// The communicating classes, numbered so that no move leads to a class with a higher number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Components {
    /// For each state, its class.
    pub class_of: Vec<u32>,
    /// For each class, whether no move leaves it.
    pub is_closed: Vec<bool>,
}

/// A state on the path of the search.
struct Visit {
    state: usize,
    /// Where its successors begin among those that are pending.
    first: usize,
    /// The earliest rank that it is known to reach within its class.
    low: u32,
    /// Whether it, or a descendant in its class, moves to another class.
    leaks: bool,
}

/// Whether a few passes show that state 0 leads to every state, and every state to it. They usually do if it is so.
fn is_plainly_irreducible(moves: &Moves) -> bool {
    let states = moves.states();
    let mut is_marked = vec![0_u8; states];
    // `visit` deals with a state if it can, and says whether it did. The others wait for a pass the other way.
    fn all(is_marked: &mut [u8], mut visit: impl FnMut(&mut [u8], usize) -> bool) -> bool {
        is_marked.fill(0);
        is_marked[0] = 1;
        let mut waiting = Vec::new();
        (0..is_marked.len()).for_each(|state| waiting.extend((!visit(is_marked, state)).then_some(state as u32)));
        for _ in 0..12 {
            waiting.reverse();
            let before = waiting.len();
            waiting.retain(|&state| !visit(is_marked, state as usize));
            if waiting.len() == before {
                break;
            }
        }
        waiting.is_empty()
    }
    let mut unseen = states.saturating_sub(1);
    states > 0
        && all(&mut is_marked, |is_marked, state| {
            let leads_back = state == 0 || moves.targets(state).iter().any(|&next| is_marked[next as usize] > 0);
            is_marked[state] = u8::from(leads_back);
            leads_back
        })
        && all(&mut is_marked, |is_marked, state| {
            if is_marked[state] > 0 && unseen > 0 {
                for &next in moves.targets(state) {
                    unseen -= usize::from(1 - core::mem::replace(&mut is_marked[next as usize], 1));
                }
            }
            is_marked[state] > 0
        })
}

impl Components {
    /// The classes of these moves.
    #[must_use]
    pub fn of(moves: &Moves) -> Self {
        if is_plainly_irreducible(moves) {
            return Components { class_of: vec![0; moves.states()], is_closed: vec![true] };
        }
        Self::search(moves.states(), &mut |state, successors| successors.extend_from_slice(moves.targets(state)))
    }

    /// The classes of a graph. `successors` is called once for each state, and pushes the states that it moves to.
    pub fn search(states: usize, successors: &mut dyn FnMut(usize, &mut Vec<u32>)) -> Self {
        let (mut class_of, mut is_closed) = (vec![NONE; states], Vec::new());
        // A state's rank is its place in `open`, which holds the visited states that have no class yet.
        let (mut ranks, mut open) = (vec![NONE; states], Vec::<u32>::new());
        let (mut path, mut pending) = (Vec::<Visit>::new(), Vec::new());
        for root in 0..states {
            let mut entering = (ranks[root] == NONE).then_some(root);
            loop {
                if let Some(state) = entering.take() {
                    ranks[state] = open.len() as u32;
                    open.push(state as u32);
                    path.push(Visit { state, first: pending.len(), low: ranks[state], leaks: false });
                    successors(state, &mut pending);
                }
                let Some(visit) = path.last_mut() else { break };
                let (mut low, mut leaks) = (visit.low, visit.leaks);
                let unvisited = pending[visit.first..].iter().rposition(|&next| {
                    let (rank, is_done) = (ranks[next as usize], class_of[next as usize] != NONE);
                    (low, leaks) = (if is_done { low } else { low.min(rank) }, leaks | is_done);
                    rank == NONE
                });
                entering = unvisited.map(|at| pending[visit.first + at] as usize);
                pending.truncate(visit.first + unvisited.unwrap_or(0));
                if entering.is_some() {
                    (visit.low, visit.leaks) = (low, leaks);
                    continue;
                }
                let is_root = low == ranks[visit.state];
                path.pop();
                if is_root {
                    open.drain(low as usize..).for_each(|state| class_of[state as usize] = is_closed.len() as u32);
                    is_closed.push(!leaks);
                }
                if let Some(parent) = path.last_mut() {
                    parent.low = parent.low.min(low);
                    parent.leaks |= leaks || is_root;
                }
            }
        }
        Components { class_of, is_closed }
    }

    /// The states of each class, in increasing order.
    #[must_use]
    pub fn members(&self) -> Vec<Vec<usize>> {
        if self.is_closed.len() == 1 {
            return vec![Vec::from_iter(0..self.class_of.len())];
        }
        let mut members = vec![Vec::new(); self.is_closed.len()];
        self.class_of.iter().enumerate().for_each(|(state, &class)| members[class as usize].push(state));
        members
    }

    /// Whether the state's class is closed.
    #[must_use]
    pub fn is_recurrent(&self, state: usize) -> bool {
        self.is_closed[self.class_of[state] as usize]
    }
}
