//! The order of the reachable states in a vector.
//!
//! The automata are split into a left and a right group. A block is a set of left states, its rows, that all go with
//! the same right states, its columns. Blocks lie one after another, each row by row.

use super::{LANES, TERM_BYTES};
use crate::network::definition::Definition;
use crate::network::error::Result;
use crate::network::meter::Meter;
use crate::network::order::Order;
use crate::network::space::Space;
use crate::network::symbolic::Symbols;
use crate::network::symbolic::sets::{Set, Sets};
use crate::sorting::{ranks, sort_lexically, sum_repeats};
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Ordering;
use core::ops::Range;
use hashbrown::HashMap;

/// Up to this many states lie in lexicographic order, however the automata are split.
pub const SMALL: usize = 1024;

/// The states of one group of automata, in lexicographic order.
pub struct Group {
    pub width: usize,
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

    fn list(sets: &Sets, set: Set, width: usize, also: &mut dyn FnMut(Set)) -> Group {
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub offset: usize,
    /// An index into the layout's `columns`.
    pub columns: usize,
}

/// The right states that go with some left ones.
pub struct Columns {
    pub set: Set,
    /// Indices of right states, in order of `rank`.
    pub states: Vec<u32>,
    /// The column of each, taken in lexicographic order.
    pub places: Vec<u32>,
}

pub struct Layout {
    pub reachable: Set,
    pub order: Order,
    pub left: Group,
    pub right: Group,
    pub rows: Vec<Row>,
    pub columns: Vec<Columns>,
    rank: Vec<u32>,
    pub blocks: Vec<Block>,
    pub states: usize,
}

/// Where to split the automata, and how many states the two groups then have to list.
fn best_split(sets: &Sets, reachable: Set, levels: usize) -> (usize, f64) {
    let (mut frontier, mut best) = (vec![(reachable.number() as usize, 1.0)], (f64::INFINITY, 0, f64::INFINITY));
    for split in 0..=levels {
        let (mut cost, mut listed, mut next) = (0.0, 0.0, Vec::new());
        for &(set, rows) in &frontier {
            let set = Set::numbered(set as u32);
            // In the time of one state: unused lanes, long rows that leave the cache, and the overhead of each list.
            let (columns, lanes) = (sets.size(set), libm::ceil(rows / LANES as f64) * LANES as f64);
            cost += lanes * columns * (1.0 + (columns / 8192.0).min(0.5)) + 60.0 * rows + 20.0 * columns;
            listed += rows + columns;
            for same in sets.branches(set).chunk_by(|a, b| a.1 == b.1) {
                next.push((same[0].1.number() as usize, rows * same.len() as f64));
            }
        }
        // A row takes memory for each term that leaves it, and the plan must stay small beside a vector.
        let bytes = frontier.iter().map(|it| it.1).sum::<f64>() * levels as f64 * TERM_BYTES as f64;
        cost *= (bytes / (40e6 + 0.4 * sets.size(reachable)).min(2e9)).max(1.0);
        if cost < best.0 {
            best = (cost, split, listed);
        }
        sum_repeats(&mut next);
        frontier = next;
    }
    (best.1, best.2)
}

impl Layout {
    /// Lists both groups. The rows have no places until [`arrange`](Layout::arrange) gives them.
    pub fn new(symbols: &mut Symbols, meter: &mut Meter, space: &Space, mut order: Order) -> Result<Layout> {
        let (sets, &Space { reachable, levels, .. }) = (&mut symbols.sets, space);
        order.is_lexical |= sets.size(reachable) <= SMALL as f64;
        let (split, listed) = best_split(sets, reachable, levels);
        meter.reserve(sets.size(reachable), listed * (200 + 4 * levels) as f64)?;
        meter.spend(listed as u64)?;
        let (mut indices, mut rows, mut columns) = (HashMap::new(), Vec::new(), Vec::new());
        let left = Group::list(sets, reachable, split, &mut |below| {
            let index = *indices.entry(below).or_insert_with(|| {
                columns.push((below, Vec::new()));
                columns.len() - 1
            });
            rows.push(Row { offset: 0, columns: index });
        });
        let union = columns.iter().fold(Set::EMPTY, |all, list| sets.union(all, list.0));
        let right = Group::list(sets, union, levels - split, &mut |_| {});
        for (set, states) in &mut columns {
            if *set == union {
                states.extend(0..right.len as u32);
                continue;
            }
            sets.for_each(*set, right.width, &mut Vec::new(), &mut |state, _| {
                states.extend(right.find(state).map(|found| found as u32));
            });
        }
        // States that are in the same lists become neighbours, so that what two lists share is a few long runs.
        let mut lists = vec![Vec::new(); right.len];
        for (index, (_, list)) in columns.iter().enumerate().filter(|_| columns.len() > 1 && !order.is_lexical) {
            list.iter().for_each(|&state| lists[state as usize].push(index as u32));
        }
        let (mut ranked, mut rank) = (Vec::from_iter(0..right.len as u32), vec![0; right.len]);
        sort_lexically(&mut ranked, &|state, at| match at.checked_sub(1) {
            None => Some(!(lists[state as usize].len() as u32)),
            Some(at) => lists[state as usize].get(at).copied(),
        });
        (0..).zip(ranked).for_each(|(place, state)| rank[state as usize] = place);
        let columns = Vec::from_iter(columns.iter().map(|&(set, ref listed)| {
            let (places, mut states) = (ranks(listed.len(), &|at| rank[listed[at] as usize].into()), listed.clone());
            places.iter().zip(listed).for_each(|(&place, &state)| states[place as usize] = state);
            Columns { set, states, places }
        }));
        let states = rows.iter().map(|row| columns[row.columns].states.len()).sum();
        Ok(Layout { reachable, order, left, right, rows, columns, rank, blocks: Vec::new(), states })
    }

    /// One row, of states that are listed in order.
    pub fn of_list(width: usize, locals: Vec<u32>) -> Layout {
        let (states, set) = (locals.len() / width, Set::EMPTY);
        let all = || Vec::from_iter(0..states as u32);
        Layout {
            reachable: set,
            order: Order::default(),
            left: Group { width: 0, locals: Vec::new(), len: 1 },
            right: Group { width, locals, len: states },
            rows: vec![Row { offset: 0, columns: 0 }],
            columns: vec![Columns { set, states: all(), places: all() }],
            rank: all(),
            blocks: vec![Block { offset: 0, rows: vec![0], columns: 0 }],
            states,
        }
    }

    /// Makes a block of each list of left states, all of which have the same columns.
    pub fn arrange(&mut self, blocks: impl Iterator<Item = Vec<u32>>) {
        let mut end = 0;
        for rows in blocks {
            let (offset, columns) = (end, self.rows[rows[0] as usize].columns);
            for &row in &rows {
                self.rows[row as usize].offset = end;
                end += self.width(row as usize);
            }
            self.blocks.push(Block { offset, rows, columns });
        }
    }

    pub fn size(&self) -> f64 {
        self.states as f64
    }

    /// The number of columns of a left state's row.
    pub fn width(&self, row: usize) -> usize {
        self.columns[self.rows[row].columns].states.len()
    }

    /// The number of automata.
    pub fn levels(&self) -> usize {
        self.left.width + self.right.width
    }

    /// The number of automata in the left group.
    pub fn split(&self) -> usize {
        self.left.width
    }

    /// The place of a right state in one list of columns.
    pub fn column(&self, columns: usize, state: usize) -> Option<usize> {
        self.columns[columns].states.binary_search_by_key(&self.rank[state], |&other| self.rank[other as usize]).ok()
    }

    /// The index of a global state, if it is reachable. Here and below, automata are in the order declared.
    pub fn index_of(&self, state: &[u32]) -> Option<usize> {
        self.locate(&self.order.apply(state))
    }

    fn locate(&self, state: &[u32]) -> Option<usize> {
        let (left, right) = state.split_at_checked(self.split())?;
        let row = self.rows[self.left.find(left)?];
        Some(row.offset + self.column(row.columns, self.right.find(right)?)?)
    }

    /// The global state at an index below `states`.
    pub fn state(&self, index: usize) -> Vec<u32> {
        let block = &self.blocks[self.blocks.partition_point(|block| block.offset <= index) - 1];
        let (columns, within) = (&self.columns[block.columns].states, index - block.offset);
        let (row, column) = (block.rows[within / columns.len()], columns[within % columns.len()]);
        let mut state = [self.left.get(row as usize), self.right.get(column as usize)].concat();
        self.order.restore(&mut state);
        state
    }

    /// Every index, in the lexicographic order of the states, with the automata in their new order.
    pub fn in_order(&self) -> impl Iterator<Item = usize> {
        self.rows
            .iter()
            .flat_map(|row| self.columns[row.columns].places.iter().map(|&place| row.offset + place as usize))
    }

    /// The indices of the states that the network may start in, in order, with their probabilities.
    pub fn start(&self, definition: &Definition) -> Vec<(usize, f64)> {
        let states = definition.starts();
        let total: f64 = states.iter().map(|start| start.1).sum();
        let mut start = Vec::from_iter(states.iter().filter_map(|(state, it)| Some((self.locate(state)?, it / total))));
        sum_repeats(&mut start);
        start
    }

    /// The sum of `vector`, which holds these `states`, where `automaton` is in each of its `count` states.
    pub fn marginal(&self, vector: &[f64], states: Range<usize>, automaton: usize, count: usize) -> Vec<f64> {
        let (mut marginal, automaton) = (vec![0.0; count], self.order.place_of(automaton));
        for (left, row) in self.rows.iter().enumerate().filter(|it| states.contains(&it.1.offset)) {
            let mut part = vector[row.offset - states.start..].iter().zip(&self.columns[row.columns].states);
            match automaton.checked_sub(self.split()) {
                Some(at) => part.for_each(|(value, &it)| marginal[self.right.get(it as usize)[at] as usize] += value),
                None => marginal[self.left.get(left)[automaton] as usize] += part.by_ref().map(|it| it.0).sum::<f64>(),
            }
        }
        marginal
    }
}
