//! The order of the reachable states in a vector.
//!
//! The automata are split into a left and a right group. A block is a set of left states, its rows, that all go with
//! the same right states, its columns. Blocks lie one after another, each row by row.

use super::LANES;
use crate::network::definition::Definition;
use crate::network::symbolic::sets::{Set, Sets};
use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::{Ordering, Reverse};

/// The states of one group of automata, in lexicographic order.
pub struct Group {
    width: usize,
    locals: Vec<u32>,
    pub len: usize,
}

impl Group {
    pub fn get(&self, index: usize) -> &[u32] {
        &self.locals[index * self.width..][..self.width]
    }

    pub fn find(&self, state: &[u32]) -> Option<usize> {
        let (mut low, mut high) = (0, self.len);
        while low < high {
            let middle = low.midpoint(high);
            match self.get(middle).cmp(state) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return Some(middle),
                Ordering::Greater => high = middle,
            }
        }
        None
    }

    fn list(sets: &Sets, set: Set, width: usize, mut also: impl FnMut(Set)) -> Group {
        let mut group = Group { width, locals: Vec::new(), len: 0 };
        sets.for_each(set, width, &mut Vec::new(), &mut |state, below| {
            group.locals.extend_from_slice(state);
            group.len += 1;
            also(below);
        });
        group
    }
}

pub struct Block {
    pub offset: usize,
    /// Indices of left states.
    pub rows: Vec<u32>,
    /// An index into the layout's `columns`.
    pub columns: usize,
}

/// Where a left state lies.
#[derive(Clone, Copy, Default)]
pub struct Row {
    pub offset: usize,
    /// An index into the layout's `columns`.
    pub columns: usize,
}

pub struct Layout {
    pub left: Group,
    pub right: Group,
    pub rows: Vec<Row>,
    /// Lists of indices of right states, each in order of `rank`.
    pub columns: Vec<Vec<u32>>,
    rank: Vec<u32>,
    pub blocks: Vec<Block>,
    pub states: usize,
}

/// Where to split the automata, and how many states the two groups then have to list.
pub fn best_split(sets: &Sets, reachable: Set, levels: usize) -> (usize, f64) {
    let (mut frontier, mut best) = (BTreeMap::from([(reachable, 1.0)]), (f64::INFINITY, 0, f64::INFINITY));
    for split in 0..=levels {
        let (mut cost, mut listed, mut next) = (0.0, 0.0, BTreeMap::new());
        for (&set, &rows) in &frontier {
            // In the time of one state: unused lanes, long rows that leave the cache, and the overhead of each list.
            let (columns, lanes) = (sets.size(set), libm::ceil(rows / LANES as f64) * LANES as f64);
            cost += lanes * columns * (1.0 + (columns / 8192.0).min(0.5)) + 60.0 * rows + 20.0 * columns;
            listed += rows + columns;
            sets.branches(set).iter().for_each(|branch| *next.entry(branch.1).or_insert(0.0) += rows);
        }
        if cost < best.0 {
            best = (cost, split, listed);
        }
        frontier = next;
    }
    (best.1, best.2)
}

impl Layout {
    /// Lists both groups. The rows have no places until [`arrange`](Layout::arrange) gives them.
    pub fn new(sets: &mut Sets, reachable: Set, split: usize, levels: usize) -> Layout {
        let (mut indices, mut rows) = (BTreeMap::new(), Vec::new());
        let left = Group::list(sets, reachable, split, |below| {
            let next = indices.len();
            rows.push(Row { offset: 0, columns: *indices.entry(below).or_insert(next) });
        });
        let union = indices.keys().fold(Set::EMPTY, |all, &set| sets.union(all, set));
        let right = Group::list(sets, union, levels - split, |_| {});
        let mut columns = vec![Vec::new(); indices.len()];
        for (&set, &index) in &indices {
            sets.for_each(set, right.width, &mut Vec::new(), &mut |state, _| {
                columns[index].extend(right.find(state).map(|found| found as u32));
            });
        }
        // States that are in the same lists become neighbours, so that what two lists share is a few long runs.
        let mut lists = vec![Vec::new(); right.len];
        for (index, list) in columns.iter().enumerate().filter(|_| columns.len() > 1) {
            list.iter().for_each(|&state| lists[state as usize].push(index as u32));
        }
        let (mut order, mut rank): (Vec<usize>, _) = ((0..right.len).collect(), vec![0; right.len]);
        order.sort_by_key(|&state| (Reverse(lists[state].len()), &lists[state]));
        (0..).zip(order).for_each(|(place, state)| rank[state] = place);
        columns.iter_mut().for_each(|list| list.sort_unstable_by_key(|&state| rank[state as usize]));
        Layout { left, right, rows, columns, rank, blocks: Vec::new(), states: 0 }
    }

    /// Makes a block of each list of left states, all of which have the same columns.
    pub fn arrange(&mut self, blocks: impl Iterator<Item = Vec<u32>>) {
        for rows in blocks {
            let (offset, columns) = (self.states, self.rows[rows[0] as usize].columns);
            for &row in &rows {
                self.rows[row as usize].offset = self.states;
                self.states += self.columns[columns].len();
            }
            self.blocks.push(Block { offset, rows, columns });
        }
    }

    /// The number of automata in the left group.
    pub fn split(&self) -> usize {
        self.left.width
    }

    /// The place of a right state in one list of columns.
    pub fn column(&self, columns: usize, state: usize) -> Option<usize> {
        self.columns[columns].binary_search_by_key(&self.rank[state], |&other| self.rank[other as usize]).ok()
    }

    pub fn index_of(&self, state: &[u32]) -> Option<usize> {
        let (left, right) = state.split_at_checked(self.split())?;
        let row = self.rows[self.left.find(left)?];
        Some(row.offset + self.column(row.columns, self.right.find(right)?)?)
    }

    /// The global state at an index below `states`.
    pub fn state(&self, index: usize) -> Vec<u32> {
        let block = &self.blocks[self.blocks.partition_point(|block| block.offset <= index) - 1];
        let (columns, within) = (&self.columns[block.columns], index - block.offset);
        let (row, column) = (block.rows[within / columns.len()], columns[within % columns.len()]);
        [self.left.get(row as usize), self.right.get(column as usize)].concat()
    }

    /// Every index, in the lexicographic order of the states.
    pub fn in_order(&self) -> impl Iterator<Item = usize> {
        self.rows.iter().flat_map(|row| {
            let mut places: Vec<usize> = (0..self.columns[row.columns].len()).collect();
            places.sort_by_key(|&place| self.columns[row.columns][place]);
            places.into_iter().map(|place| row.offset + place)
        })
    }

    /// The indices of the states that the network may start in, in order, with their probabilities.
    pub fn start(&self, definition: &Definition) -> Vec<(usize, f64)> {
        let mut states = definition.joint_start.clone();
        if states.is_empty() {
            states = definition.automata.iter().fold(vec![(Vec::new(), 1.0)], |states, automaton| {
                let pairs = states.iter().flat_map(|state| automaton.start.iter().map(move |start| (state, start)));
                let possible = pairs.filter(|(_, start)| start.1 > 0.0);
                possible.map(|(state, start)| ([&state.0[..], &[start.0]].concat(), state.1 * start.1)).collect()
            });
        }
        let total: f64 = states.iter().map(|start| start.1).sum();
        let mut start = BTreeMap::new();
        for (index, probability) in states.iter().filter_map(|(state, it)| Some((self.index_of(state)?, it))) {
            *start.entry(index).or_insert(0.0) += probability / total;
        }
        start.into_iter().collect()
    }

    /// The sum of `vector` over the states in which `automaton` is in each of its `count` states.
    pub fn marginal(&self, vector: &[f64], automaton: usize, count: usize) -> Vec<f64> {
        let mut marginal = vec![0.0; count];
        for (left, row) in self.rows.iter().enumerate() {
            let mut part = vector[row.offset..].iter().zip(&self.columns[row.columns]);
            match automaton.checked_sub(self.split()) {
                Some(at) => part.for_each(|(value, &it)| marginal[self.right.get(it as usize)[at] as usize] += value),
                None => marginal[self.left.get(left)[automaton] as usize] += part.by_ref().map(|it| it.0).sum::<f64>(),
            }
        }
        marginal
    }
}
