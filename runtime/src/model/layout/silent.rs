//! The silent states that come before a sequence's first step, and after its last.

use super::Pools;
use crate::model::Definition;
use crate::model::tables::Shape;
use crate::number::wide::Wide;
use alloc::vec;
use alloc::vec::Vec;

impl Pools {
    /// Turns the start and the end of a shape into those of the emitting states. `order` has each silent state before
    /// those that it leads to.
    pub(super) fn pass_through(&mut self, definition: &Definition, order: &[u32], shape: &mut Shape) {
        let (states, rows) = (shape.states, &definition.transitions);
        let mut is_silent = vec![false; states];
        order.iter().for_each(|&state| is_silent[state as usize] = true);
        let declared = |pools: &Pools, which: usize| {
            let span = shape.declared_ends[which];
            let sums: Vec<_> = span.of(&pools.probabilities)[..states].iter().copied().map(Wide::new).collect();
            (sums, span.of(&pools.logs)[..states].to_vec())
        };
        let [(mut start, mut start_logs), (mut end, mut end_logs)] = [0, 1].map(|which| declared(self, which));

        for state in order.iter().map(|&state| state as usize) {
            for (next, weight) in rows[state].positive(states).map(|(next, weight)| (next as usize, weight)) {
                start[next] = start[next] + start[state] * Wide::new(weight);
                start_logs[next] = start_logs[next].max(start_logs[state] + self.log(weight));
            }
        }
        // A path stops in the first `end` state that it comes to.
        let emitting = (0..states).filter(|&state| !is_silent[state]);
        for state in order.iter().rev().map(|&state| state as usize).chain(emitting) {
            let onward = rows[state].positive(states).filter(|entry| is_silent[entry.0 as usize]);
            let has_stopped = !end[state].is_zero();
            for (next, weight) in onward.filter(|_| !has_stopped) {
                end[state] = end[state] + end[next as usize] * Wide::new(weight);
                end_logs[state] = end_logs[state].max(end_logs[next as usize] + self.log(weight));
            }
        }
        for state in order.iter().map(|&state| state as usize) {
            (start[state], end[state]) = (Wide::ZERO, Wide::ZERO);
            (start_logs[state], end_logs[state]) = (f64::NEG_INFINITY, f64::NEG_INFINITY);
        }
        (shape.start, shape.wide_ends[0]) = self.wide_row(&start, &start_logs);
        (shape.end, shape.wide_ends[1]) = self.wide_row(&end, &end_logs);
        shape.silent = self.indices(is_silent.into_iter().map(usize::from));

        // Not even a missing signal comes from a silent state.
        let emissions = shape.emissions;
        for &state in order.iter().filter(|_| shape.signals > 0 && emissions.starts.1 == 0) {
            let place = emissions.rows.0 + shape.signals * emissions.stride + state as usize;
            (self.probabilities[place], self.logs[place]) = (0.0, f64::NEG_INFINITY);
        }
    }
}
