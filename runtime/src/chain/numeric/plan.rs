//! Lays out a sparse elimination as a tree of small dense ones.

use super::Moves;
use super::dissection::dissect;
use super::ordering::minimum_degree;
use crate::sorting::sort_distinct;
use alloc::{vec, vec::Vec};

/// The most numbers that the factors may hold: 4 GB of them.
const MAX_ENTRIES: f64 = 5e8;

/// A band that reaches no further than this from the diagonal needs no better order.
const NARROW: usize = 64;

/// One dense step: it eliminates some states, and hands the moves that this adds among the others on to its parent.
#[derive(Clone, Debug)]
pub(super) struct Front {
    /// The states that it eliminates, and then those that they touch.
    pub states: Vec<u32>,
    pub pivots: usize,
    /// The earlier fronts whose remainders it takes in.
    pub children: Vec<usize>,
}

impl Front {
    fn boundary(&self) -> &[u32] {
        &self.states[self.pivots..]
    }

    /// Multiply-adds, with an allowance for assembly, which runs at the speed of memory.
    fn cost(&self) -> f64 {
        let (size, rest) = (self.states.len() as f64, self.boundary().len() as f64);
        (size * size * size - rest * rest * rest) / 3.0 + 10.0 * size * size
    }
}

/// The fronts, in the order to eliminate them.
pub(super) struct Plan {
    pub fronts: Vec<Front>,
    pub cost: f64,
}

impl Plan {
    /// A plan that ends with the state `last`, if one is found that costs no more than `limit` and fits in memory.
    pub fn new(moves: &Moves, last: Option<usize>, limit: f64) -> Option<Plan> {
        let states = moves.states();
        let fronts = if states <= 24 || moves.len() as f64 > 0.2 * states as f64 * states as f64 {
            vec![Front { states: ending_with(0..states, last), pivots: states, children: Vec::new() }]
        } else if let Some(fronts) = along_band(moves).filter(|_| last.is_none()) {
            fronts
        } else {
            let neighbours = Neighbours::new(moves);
            let groups = last.is_none().then(|| dissect(&neighbours)).flatten();
            arrange(groups.or_else(|| by_degree(&neighbours, last, limit))?, &neighbours)
        };
        let cost = fronts.iter().map(Front::cost).sum();
        let entries = fronts.iter().map(|front| (front.pivots * (front.states.len() + front.boundary().len())) as f64);
        (cost <= limit && entries.sum::<f64>() <= MAX_ENTRIES).then_some(Plan { fronts, cost })
    }
}

/// Fronts that follow the states' own order, if no move goes further than a few places.
fn along_band(moves: &Moves) -> Option<Vec<Front>> {
    let (states, mut reach) = (moves.states(), 0);
    for state in 0..states {
        if let ([first, ..], [.., last]) = (moves.targets(state), moves.targets(state)) {
            reach = reach.max(state.abs_diff(*first as usize)).max(state.abs_diff(*last as usize));
        }
        if reach > NARROW {
            return None;
        }
    }
    let step = if reach <= 2 { 16 } else { 24 };
    let front = |first: usize| Front {
        states: Vec::from_iter(first as u32..states.min(first + step + reach) as u32),
        pivots: step.min(states - first),
        children: Vec::from_iter((first / step).checked_sub(1)),
    };
    Some((0..states).step_by(step).map(front).collect())
}

/// The most states that are equally far from the first, which is about as many as a front would have to hold.
pub(super) fn breadth(moves: &Moves) -> usize {
    let (mut is_seen, mut ring, mut widest) = (vec![false; moves.states()], vec![0], 0);
    while !ring.is_empty() {
        widest = widest.max(ring.len());
        for state in core::mem::take(&mut ring) {
            for &next in moves.targets(state as usize) {
                if !core::mem::replace(&mut is_seen[next as usize], true) {
                    ring.push(next);
                }
            }
        }
    }
    widest
}

fn ending_with(states: impl Iterator<Item = usize>, last: Option<usize>) -> Vec<u32> {
    states.filter(|&state| Some(state) != last).chain(last).map(|state| state as u32).collect()
}

fn by_degree(neighbours: &Neighbours, last: Option<usize>, limit: f64) -> Option<Vec<Vec<u32>>> {
    // A state that touches very many would make the ordering quadratic, and would come last anyway.
    let (states, crowd) = (0..neighbours.states(), 10 * neighbours.states().isqrt());
    let held = Vec::from_iter(states.clone().map(|state| neighbours.of(state).len() > crowd || Some(state) == last));
    let widest = libm::cbrt(3.0 * limit).min(libm::sqrt(MAX_ENTRIES));
    let mut groups = minimum_degree(neighbours, &held, widest as usize)?;
    groups.push(ending_with(states.filter(|&state| held[state]), last));
    groups.retain(|group| !group.is_empty());
    Some(groups)
}

/// For each state, those that it moves to or is entered from, in increasing order.
pub(super) struct Neighbours {
    starts: Vec<usize>,
    all: Vec<u32>,
}

impl Neighbours {
    fn new(moves: &Moves) -> Neighbours {
        let (reversed, mut both) = (moves.transposed(), Vec::new());
        let (mut starts, mut all) = (vec![0; moves.states() + 1], Vec::with_capacity(moves.len()));
        for state in 0..moves.states() {
            both.clear();
            both.extend_from_slice(moves.targets(state));
            if reversed.targets(state) != both {
                both.extend_from_slice(reversed.targets(state));
                sort_distinct(&mut both);
            }
            all.extend_from_slice(&both);
            starts[state + 1] = all.len();
        }
        Neighbours { starts, all }
    }

    pub fn states(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn of(&self, state: usize) -> &[u32] {
        &self.all[self.starts[state]..self.starts[state + 1]]
    }
}

/// Finds what each group touches when its turn comes.
fn arrange(groups: Vec<Vec<u32>>, neighbours: &Neighbours) -> Vec<Front> {
    let mut turns = vec![0; neighbours.states()];
    for (turn, group) in groups.iter().enumerate() {
        group.iter().for_each(|&state| turns[state as usize] = turn);
    }
    let (mut fronts, mut waiting) = (Vec::<Front>::new(), vec![Vec::<usize>::new(); groups.len()]);
    let (mut seen, mut room, mut boundary) = (vec![usize::MAX; neighbours.states()], 0, Vec::new());
    for (turn, group) in groups.into_iter().enumerate() {
        let mut children = core::mem::take(&mut waiting[turn]);
        boundary.clear();
        let mut touch = |states: &[u32]| {
            for &state in states {
                if turns[state as usize] > turn && core::mem::replace(&mut seen[state as usize], turn) != turn {
                    boundary.push(state);
                }
            }
        };
        group.iter().for_each(|&state| touch(neighbours.of(state as usize)));
        children.iter().for_each(|&child| touch(fronts[child].boundary()));

        // A front takes in its parent when that adds few zeros, since a wide block of pivots is much faster.
        let follows_child = children.last().is_some_and(|&child| child + 1 == fronts.len());
        let size = group.len() + boundary.len();
        let mut front = match fronts.pop_if(|child| follows_child && child.pivots + size <= room) {
            Some(mut child) => {
                children.pop();
                child.states.truncate(child.pivots);
                child
            }
            None => {
                room = (size + size / 4).max(8);
                Front { states: Vec::with_capacity(room), pivots: 0, children: Vec::new() }
            }
        };
        if let Some(next) = boundary.iter().map(|&state| turns[state as usize]).min() {
            waiting[next].push(fronts.len());
        }
        front.pivots += group.len();
        front.states.extend_from_slice(&group);
        front.states.extend_from_slice(&boundary);
        front.children.append(&mut children);
        fronts.push(front);
    }
    fronts
}
