//! Lays out a sparse elimination as a tree of small dense ones.

use super::Moves;
use super::ordering::minimum_degree;
use crate::sorting::{sort_by, sort_distinct};
use alloc::{vec, vec::Vec};

/// The most numbers that the factors may hold: 4 GB of them.
const MAX_ENTRIES: f64 = 5e8;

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
        } else {
            let neighbours = neighbours(moves);
            // A state that touches very many would make the ordering quadratic, and would come last anyway.
            let crowd = 10 * states.isqrt();
            let held: Vec<bool> =
                (0..states).map(|state| neighbours[state].len() > crowd || Some(state) == last).collect();
            let widest = libm::cbrt(3.0 * limit).min(libm::sqrt(MAX_ENTRIES));
            let mut groups = minimum_degree(&neighbours, &held, widest as usize)?;
            groups.push(ending_with((0..states).filter(|&state| held[state]), last));
            groups.retain(|group| !group.is_empty());
            arrange(groups, &neighbours)
        };
        let cost = fronts.iter().map(Front::cost).sum();
        let entries = fronts.iter().map(|front| (front.pivots * (front.states.len() + front.boundary().len())) as f64);
        (cost <= limit && entries.sum::<f64>() <= MAX_ENTRIES).then_some(Plan { fronts, cost })
    }
}

fn ending_with(states: impl Iterator<Item = usize>, last: Option<usize>) -> Vec<u32> {
    states.filter(|&state| Some(state) != last).chain(last).map(|state| state as u32).collect()
}

/// For each state, those that it moves to or is entered from, in increasing order.
fn neighbours(moves: &Moves) -> Vec<Vec<u32>> {
    let reversed = moves.transposed();
    let both_ways = |state| {
        let mut all = [moves.targets(state), reversed.targets(state)].concat();
        sort_distinct(&mut all);
        all
    };
    (0..moves.states()).map(both_ways).collect()
}

/// Finds what each group touches when its turn comes.
fn arrange(groups: Vec<Vec<u32>>, neighbours: &[Vec<u32>]) -> Vec<Front> {
    let mut turns = vec![0; neighbours.len()];
    for (turn, group) in groups.iter().enumerate() {
        group.iter().for_each(|&state| turns[state as usize] = turn);
    }
    let (mut fronts, mut waiting) = (Vec::<Front>::new(), vec![Vec::<usize>::new(); groups.len()]);
    let (mut seen, mut room) = (vec![usize::MAX; neighbours.len()], 0);
    for (turn, group) in groups.into_iter().enumerate() {
        let mut children = core::mem::take(&mut waiting[turn]);
        let inherited = children.iter().flat_map(|&child| fronts[child].boundary());
        let touched = group.iter().flat_map(|&state| &neighbours[state as usize]).chain(inherited).copied();
        let mut boundary: Vec<u32> = touched
            .filter(|&state| {
                turns[state as usize] > turn && core::mem::replace(&mut seen[state as usize], turn) != turn
            })
            .collect();
        sort_by(&mut boundary, |&state| turns[state as usize] as u64);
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
        if let Some(&next) = boundary.first() {
            waiting[turns[next as usize]].push(fronts.len());
        }
        front.pivots += group.len();
        front.states.extend(group.into_iter().chain(boundary));
        front.children.append(&mut children);
        fronts.push(front);
    }
    fronts
}
