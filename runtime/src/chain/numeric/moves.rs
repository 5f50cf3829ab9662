//! The off-diagonal entries of a chain, as compressed rows.

use super::vectors;
use crate::sorting::sum_repeats;
use alloc::{vec, vec::Vec};

/// The rates or probabilities of the moves between different states. They must be finite and not negative.
#[derive(Clone, Debug, PartialEq)]
pub struct Moves {
    starts: Vec<usize>,
    targets: Vec<u32>,
    weights: Vec<f64>,
}

impl Default for Moves {
    fn default() -> Self {
        Moves { starts: vec![0], targets: Vec::new(), weights: Vec::new() }
    }
}

impl Moves {
    /// No states yet.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn with_room(states: usize, moves: usize) -> Self {
        let mut starts = Vec::with_capacity(states + 1);
        starts.push(0);
        Moves { starts, targets: Vec::with_capacity(moves), weights: Vec::with_capacity(moves) }
    }

    /// Adds the next state's targets and weights. Self-loops and zeros are dropped, and repeats add up.
    pub fn push_row(&mut self, row: impl IntoIterator<Item = (usize, f64)>) {
        for (target, weight) in row {
            self.push(target, weight);
        }
        self.end_row();
    }

    /// As [`push_row`](Self::push_row), and quicker for a long row.
    pub(crate) fn push_listed(&mut self, row: &[(usize, f64)]) {
        let state = self.states();
        for kept in row.split(|&(target, weight)| target == state || weight == 0.0) {
            self.targets.extend(kept.iter().map(|entry| entry.0 as u32));
            self.weights.extend(kept.iter().map(|entry| entry.1));
        }
        self.end_row();
    }

    /// Adds a move to the row that is not yet ended.
    #[inline]
    pub(crate) fn push(&mut self, target: usize, weight: f64) {
        if target != self.states() && weight != 0.0 {
            self.targets.push(target as u32);
            self.weights.push(weight);
        }
    }

    pub(crate) fn end_row(&mut self) {
        let first = self.starts[self.states()];
        let (targets, weights) = (&mut self.targets, &mut self.weights);
        if targets.len() - first <= 16 {
            for next in first + 1..targets.len() {
                let mut at = next;
                while at > first && targets[at - 1] > targets[at] {
                    targets.swap(at - 1, at);
                    weights.swap(at - 1, at);
                    at -= 1;
                }
            }
        }
        if !targets[first..].is_sorted_by(|a, b| a < b) {
            let mut entries = Vec::from_iter((first..targets.len()).map(|at| (targets[at] as usize, weights[at])));
            sum_repeats(&mut entries);
            targets.truncate(first);
            weights.truncate(first);
            for (target, weight) in entries {
                targets.push(target as u32);
                weights.push(weight);
            }
        }
        self.starts.push(targets.len());
    }

    /// The moves with these rows, each as in [`push_row`](Self::push_row).
    pub fn from_rows(rows: impl IntoIterator<Item = impl IntoIterator<Item = (usize, f64)>>) -> Self {
        let mut moves = Moves::new();
        for row in rows {
            moves.push_row(row);
        }
        moves
    }

    /// The moves of a square matrix that is stored row by row. Its diagonal is ignored.
    #[must_use]
    pub fn from_dense(states: usize, matrix: &[f64]) -> Self {
        Self::from_rows((0..states).map(|state| matrix[state * states..][..states].iter().copied().enumerate()))
    }

    /// The number of states.
    #[must_use]
    #[inline]
    pub fn states(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of moves.
    #[must_use]
    pub fn len(&self) -> usize {
        self.targets.len()
    }

    /// Whether no state has a move.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    #[inline]
    pub(crate) fn targets(&self, state: usize) -> &[u32] {
        &self.targets[self.starts[state]..self.starts[state + 1]]
    }

    #[inline]
    pub(crate) fn weights(&self, state: usize) -> &[f64] {
        &self.weights[self.starts[state]..self.starts[state + 1]]
    }

    /// A state's targets, in increasing order, with their weights.
    #[inline]
    pub fn row(&self, state: usize) -> impl Iterator<Item = (usize, f64)> + Clone + '_ {
        self.targets(state).iter().zip(self.weights(state)).map(|(&target, &weight)| (target as usize, weight))
    }

    /// The weight of one move; 0 if there is none.
    #[must_use]
    pub fn weight(&self, from: usize, to: usize) -> f64 {
        self.targets(from).binary_search(&(to as u32)).map_or(0.0, |at| self.weights(from)[at])
    }

    /// The sum of a state's weights.
    #[must_use]
    pub fn exit(&self, state: usize) -> f64 {
        vectors::sum(self.weights(state))
    }

    /// The greatest [`exit`](Self::exit).
    #[must_use]
    pub fn greatest_exit(&self) -> f64 {
        (0..self.states()).map(|state| self.exit(state)).fold(0.0, f64::max)
    }

    /// The sum of a state's weights, each times its target's value.
    #[inline]
    pub(crate) fn weigh(&self, state: usize, values: &[f64]) -> f64 {
        self.row(state).fold(0.0, |sum, (target, weight)| sum + weight * values[target])
    }

    /// The same moves, with each row over its own divisor.
    pub(crate) fn divided(&self, divisor: &dyn Fn(usize) -> f64) -> Moves {
        let mut divided = Moves::with_room(self.states(), self.len());
        for state in 0..self.states() {
            let divisor = divisor(state);
            self.row(state).for_each(|(target, weight)| divided.push(target, weight / divisor));
            divided.starts.push(divided.len());
        }
        divided
    }

    /// The same moves, but for those out of the states that are stopped.
    pub(crate) fn without(&self, is_stopped: &dyn Fn(usize) -> bool) -> Moves {
        self.divided(&|state| if is_stopped(state) { f64::INFINITY } else { 1.0 })
    }

    /// Every move, reversed.
    #[must_use]
    pub fn transposed(&self) -> Moves {
        let mut starts = vec![0; self.starts.len()];
        self.targets.iter().for_each(|&target| starts[target as usize + 1] += 1);
        (1..starts.len()).for_each(|state| starts[state] += starts[state - 1]);
        let (mut next, mut targets, mut weights) = (starts.clone(), vec![0; self.len()], vec![0.0; self.len()]);
        for state in 0..self.states() {
            for (target, weight) in self.row(state) {
                (targets[next[target]], weights[next[target]]) = (state as u32, weight);
                next[target] += 1;
            }
        }
        Moves { starts, targets, weights }
    }

    /// Which states can be reached from these, themselves included. None may be given twice.
    pub fn reachable(&self, from: impl IntoIterator<Item = usize>) -> Vec<bool> {
        self.reachable_within(from, |_| true)
    }

    /// The same, entering only the states that are allowed.
    pub(crate) fn reachable_within(
        &self,
        from: impl IntoIterator<Item = usize>,
        is_allowed: impl Fn(usize) -> bool,
    ) -> Vec<bool> {
        let (mut seen, mut pending) = (vec![false; self.states()], Vec::from_iter(from));
        pending.iter().for_each(|&state| seen[state] = true);
        let mut unseen = self.states() - pending.len();
        while let Some(state) = pending.pop().filter(|_| unseen > 0) {
            for (target, _) in self.row(state) {
                if !seen[target] && is_allowed(target) {
                    (seen[target], unseen) = (true, unseen - 1);
                    pending.push(target);
                }
            }
        }
        seen
    }

    /// The moves among some states, which are in increasing order, and the weight with which each leaves them.
    pub(crate) fn within(&self, members: &[usize]) -> (Moves, Vec<f64>) {
        // A table of places would make many small subsets quadratic.
        let mut places = vec![u32::MAX; if members.len() * 16 < self.states() { 0 } else { self.states() }];
        if !places.is_empty() {
            members.iter().zip(0..).for_each(|(&state, place)| places[state] = place);
        }
        let place = |state: usize| match places.get(state) {
            Some(&place) => (place != u32::MAX).then_some(place as usize),
            None => members.binary_search(&state).ok(),
        };
        let room = members.iter().map(|&state| self.targets(state).len()).sum();
        let (mut inner, mut exits) = (Moves::with_room(members.len(), room), vec![0.0; members.len()]);
        for (&state, exit) in members.iter().zip(&mut exits) {
            let (mut targets, mut weights) = (self.targets(state), self.weights(state));
            while let [first, ..] = *targets {
                let mut len = 1;
                match place(first as usize) {
                    None => *exit += weights[0],
                    Some(place) if targets.len() < 16 => {
                        inner.targets.push(place as u32);
                        inner.weights.push(weights[0]);
                    }
                    // Up to the next state that is left out, every target moves down by as much.
                    Some(place) => {
                        let shift = first - place as u32;
                        let is_in_step = |&it: &u32| members.get((it - shift) as usize) == Some(&(it as usize));
                        len = targets.partition_point(is_in_step);
                        inner.targets.extend(targets[..len].iter().map(|target| target - shift));
                        inner.weights.extend_from_slice(&weights[..len]);
                    }
                }
                (targets, weights) = (&targets[len..], &weights[len..]);
            }
            inner.starts.push(inner.len());
        }
        (inner, exits)
    }
}
