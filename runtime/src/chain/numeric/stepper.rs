//! Carries a vector through one jump after another, eight states at a time.

use super::Moves;
use super::cells::{Cell, LANES, Pack};
use crate::number::simd::{Processor, Task};
use crate::number::vector::Vector;
use alloc::{vec, vec::Vec};
use core::ops::Range;

/// Subnormal numbers are slow, and can linger for ever.
const NEGLIGIBLE: f64 = 1e-306;

/// What enters each block of eight states. Places count from a cell of zeros before the first state.
enum Entering {
    /// Eight sources in a row: the place of the first, and the index of their weights. Blocks often repeat those.
    Diagonals(Vec<(u32, u32)>),
    /// Any eight, with the weights of the same index.
    Scattered(Vec<[u32; LANES]>),
}

pub(crate) struct Stepper {
    states: usize,
    entering: Entering,
    /// Where each block's part of that begins.
    starts: Vec<usize>,
    weights: Vec<Cell>,
    /// For each block, the first that it or a later one leads to, and the last that it or an earlier one does.
    reach: Vec<[usize; 2]>,
    /// The blocks outside which both vectors are 0.
    live: Range<usize>,
    /// The vector and the one before it, with a cell of zeros at each end.
    vectors: [Vec<f64>; 2],
}

impl Stepper {
    /// A jump makes each move with its weight over `rate`, and otherwise stays with the probability given.
    pub fn new(moves: &Moves, rate: f64, stays: &[f64]) -> Stepper {
        let (states, reversed) = (moves.states(), moves.transposed());
        let blocks = states.div_ceil(LANES);
        let mut reach = Vec::from_iter((0..blocks).map(|block| [block; 2]));
        for state in 0..states {
            if let ([first, ..], [.., last]) = (moves.targets(state), moves.targets(state)) {
                let [low, high] = reach[state / LANES];
                reach[state / LANES] = [low.min(*first as usize / LANES), high.max(*last as usize / LANES)];
            }
        }
        for (up, down) in (1..blocks).map(|block| (block, blocks - 1 - block)) {
            (reach[up][1], reach[down][0]) =
                (reach[up][1].max(reach[up - 1][1]), reach[down][0].min(reach[down + 1][0]));
        }
        let vectors = [(); 2].map(|()| vec![0.0; (blocks + 2) * LANES]);
        let (entering, starts, weights) = (Entering::Scattered(Vec::new()), Vec::new(), Vec::new());
        let mut stepper = Stepper { states, entering, starts, weights, reach, live: 0..0, vectors };
        if !stepper.lay_diagonals(&reversed, rate, stays) {
            stepper.lay_scattered(&reversed, rate, stays);
        }
        stepper
    }

    /// Says whether the diagonals are full enough to be worth it.
    fn lay_diagonals(&mut self, reversed: &Moves, rate: f64, stays: &[f64]) -> bool {
        let (mut diagonals, mut cells) = (Vec::<(u32, u32)>::with_capacity(self.states), Vec::new());
        let (mut known, mut entries) = (vec![usize::MAX; self.states + LANES + 1], 0);
        self.starts.push(0);
        for block in 0..self.reach.len() {
            let (earlier, first) = (self.starts[block.saturating_sub(1)], diagonals.len());
            for (lane, state) in (block * LANES..self.states).take(LANES).enumerate() {
                let mut enter = |source: usize, weight: f64| {
                    let place = source + LANES - lane;
                    if !(first..diagonals.len()).contains(&known[place]) {
                        known[place] = diagonals.len();
                        diagonals.push((place as u32, 0));
                        cells.push(Cell::ZERO);
                    }
                    cells[known[place] - first].0[lane] = weight;
                };
                enter(state, stays[state]);
                reversed.row(state).for_each(|(source, weight)| enter(source, weight / rate));
                entries += 1 + reversed.targets(state).len();
            }
            for (at, cell) in cells.drain(..).enumerate() {
                let same = diagonals[earlier..first].get(at).filter(|it| self.weights[it.1 as usize] == cell);
                diagonals[first + at].1 = same.map(|it| it.1).unwrap_or_else(|| {
                    self.weights.push(cell);
                    self.weights.len() as u32 - 1
                });
            }
            self.starts.push(diagonals.len());
            if 5 * diagonals.len() > 2 * entries + 500 + self.states / 8 {
                return false;
            }
        }
        self.entering = Entering::Diagonals(diagonals);
        true
    }

    fn lay_scattered(&mut self, reversed: &Moves, rate: f64, stays: &[f64]) {
        let mut places = Vec::new();
        (self.starts, self.weights) = (vec![0], Vec::new());
        for block in 0..self.reach.len() {
            let (first, members) = (places.len(), (block * LANES..self.states).take(LANES));
            let len = first + 1 + members.clone().map(|state| reversed.targets(state).len()).max().unwrap_or(0);
            places.resize(len, [0; LANES]);
            self.weights.resize(len, Cell::ZERO);
            for (lane, state) in members.enumerate() {
                self.weights[first].0[lane] = stays[state];
                for (at, (source, weight)) in (first + 1..).zip(reversed.row(state)) {
                    (places[at][lane], self.weights[at].0[lane]) = ((source + LANES) as u32, weight / rate);
                }
            }
            self.starts.push(len);
        }
        self.entering = Entering::Scattered(places);
    }

    /// About the nanoseconds of a step, once all the states have some probability.
    pub fn cost(&self) -> f64 {
        let each = if matches!(self.entering, Entering::Diagonals(_)) { 0.8 } else { 4.0 };
        20.0 + 1.5 * self.reach.len() as f64 + each * self.starts[self.reach.len()] as f64
    }

    /// Sets out from the vector that has these values from the state `first` on.
    pub fn begin(&mut self, first: usize, values: &[f64]) {
        let places = (self.live.start + 1) * LANES..(self.live.end + 1) * LANES;
        self.vectors.iter_mut().for_each(|vector| vector[places.clone()].fill(0.0));
        self.vectors[0][LANES + first..][..values.len()].copy_from_slice(values);
        let held = |value: &f64| *value != 0.0;
        let ends = [values.iter().position(held), values.iter().rposition(held)].map(|it| first + it.unwrap_or(0));
        self.live = ends[0] / LANES..ends[1] / LANES + 1;
    }

    pub fn vector(&mut self) -> &mut [f64] {
        &mut self.vectors[0][LANES..][..self.states]
    }

    /// The states outside which the vector is 0.
    pub fn support(&self) -> Range<usize> {
        self.live.start * LANES..self.states.min(self.live.end * LANES)
    }

    /// The sum of the changes that the last step made.
    pub fn change(&self) -> f64 {
        super::vectors::distance(&self.vectors[0], &self.vectors[1])
    }

    pub fn step(&mut self) {
        let last = self.reach.len() - 1;
        if self.live != (0..last + 1) {
            let is_held = |block: &usize| self.vectors[0][(block + 1) * LANES..][..LANES] != [0.0; LANES];
            if let (Some(low), Some(high)) = (self.live.clone().find(is_held), self.live.clone().rfind(is_held)) {
                self.live = self.live.start.min(self.reach[low][0])..self.live.end.max(self.reach[high][1] + 1);
            }
        }
        Processor::current().run(&mut *self);
        self.vectors.swap(0, 1);
    }
}

impl Task<f64> for &mut Stepper {
    type Output = ();

    #[cfg_attr(optimized, inline(always))]
    fn run<V: Vector<Float = f64>, Row>(self, token: V::Token) {
        let Stepper { entering, starts, weights, live, vectors: [old, new], .. } = self;
        let (old, weights) = (&old[..], &weights[..]);
        let blocks = new.as_chunks_mut::<LANES>().0[live.start + 1..live.end + 1].iter_mut();
        for (block, (new, ends)) in live.clone().zip(blocks.zip(starts[live.start..].windows(2))) {
            let mut sum = Pack::<V>::fill(token, 0.0);
            match entering {
                Entering::Diagonals(diagonals) => {
                    for &(place, index) in &diagonals[ends[0]..ends[1]] {
                        let weight = Pack::load(token, &weights[index as usize]);
                        sum = Pack::load_at(token, old, place as usize).times_plus(weight, sum);
                    }
                }
                Entering::Scattered(places) => {
                    sum = Pack::load_at(token, old, (block + 1) * LANES).times(Pack::load(token, &weights[ends[0]]));
                    for (places, weight) in places[ends[0] + 1..ends[1]].iter().zip(&weights[ends[0] + 1..]) {
                        let mut values = Cell::ZERO;
                        for lane in 0..LANES {
                            values.0[lane] = old[places[lane] as usize];
                        }
                        sum = Pack::load(token, &values).times_plus(Pack::load(token, weight), sum);
                    }
                }
            }
            sum.where_above(sum, NEGLIGIBLE).store_at(new, 0);
        }
    }
}
