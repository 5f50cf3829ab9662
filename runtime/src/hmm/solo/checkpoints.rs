//! Visits a sequence backward when its trellis does not fit in memory, by going forward again from saved vectors.

use crate::error::Result;
#[cfg(feature = "arrays")]
use crate::hmm::workspace::Buffer;
use crate::hmm::workspace::{Arena, export_len, reversal_extra, reversal_row};
use crate::model::tables::{BLOCK, padded};
use crate::number::float::Float;
use core::ops::Range;

/// The floats up to which a whole trellis is kept, and which the checkpoints may take: 64 MiB.
#[cfg(feature = "arrays")]
const WHOLE: usize = 1 << 23;

/// The floats in a partial trellis, which then stays in the cache.
#[cfg(feature = "arrays")]
const PARTIAL: usize = 1 << 15;

/// The vectors of a stretch of steps, and the factors that rescaled them. Empty where they are not wanted.
#[derive(Default)]
pub(crate) struct Trellis<'a> {
    pub rows: &'a mut [f64],
    pub factors: &'a mut [f64],
}

impl Trellis<'_> {
    pub fn as_floats<F: Float>(&mut self) -> (&mut [F], &mut [F]) {
        (bytemuck::cast_slice_mut(self.rows), bytemuck::cast_slice_mut(self.factors))
    }
}

/// What is left of a workspace beyond the vectors that scoring needs.
pub(crate) struct Spare<'a> {
    pub floats: &'a mut [f64],
    /// The buffers for a trellis and for lanes, and the least lead-in of a piece.
    #[cfg(feature = "arrays")]
    pub heap: Option<(&'a mut Buffer, &'a mut Buffer, usize)>,
}

/// The memory for visiting steps backward.
pub(crate) struct Room<'a> {
    pub trellis: Trellis<'a>,
    pub checkpoints: &'a mut [f64],
    /// For results on their way to a sink.
    pub export: &'a mut [f64],
}

impl Spare<'_> {
    /// Room for `steps` steps, whose rows are usually `pitch` floats long.
    pub fn room(&mut self, states: usize, pitch: usize, steps: usize) -> Result<Room<'_>> {
        let (stride, checkpoint) = (padded(states), 2 * states + 1);
        let whole = (steps + 1).saturating_mul(pitch).max(4 * stride);
        #[cfg(feature = "arrays")]
        if let Some((buffer, ..)) = &mut self.heap {
            let rows = if whole <= WHOLE { whole } else { PARTIAL.max(32 * stride) };
            // A large model's stretches are short, so it needs more checkpoints to go forward only twice.
            let most = (WHOLE / checkpoint).max((8 * WHOLE / checkpoint).clamp(32, 1024));
            let (factors, checkpoints) = (rows / pitch / 2 + 1, (steps / 32 + 4).min(most) * checkpoint);
            let arena = buffer.arena(rows + factors + checkpoints + export_len(states))?;
            return Ok(Room::carve(arena, states, [rows, factors, checkpoints]));
        }
        let free = self.floats.len().saturating_sub(reversal_extra(states));
        let share = free / reversal_row(states);
        let few = share.min(8) * checkpoint;
        let lens = if whole.saturating_add(steps + 1 + few) <= free {
            [whole, steps + 1, free - whole - steps - 1]
        } else {
            [share * stride, share, share * checkpoint]
        };
        Ok(Room::carve(Arena::new(self.floats, BLOCK)?, states, lens))
    }
}

impl<'a> Room<'a> {
    fn carve(mut arena: Arena<'a>, states: usize, [rows, factors, checkpoints]: [usize; 3]) -> Self {
        Room {
            trellis: Trellis { rows: arena.take(rows), factors: arena.take(factors) },
            export: arena.take(export_len(states)),
            checkpoints: arena.take(checkpoints),
        }
    }
}

/// Takes a vector over some of the steps that it is given, and returns where it stopped.
type Stretcher<'a> = &'a mut dyn FnMut(&mut [f64], Range<usize>) -> Result<usize>;

/// A stack of saved vectors, each behind its step's number.
pub(crate) struct Reversal<'a> {
    store: &'a mut [f64],
    entry_len: usize,
    len: usize,
    /// The steps from here on have been visited.
    end: usize,
}

impl<'a> Reversal<'a> {
    /// `vector` is that of the first step.
    pub fn new(store: &'a mut [f64], vector: &[f64], steps: Range<usize>) -> Self {
        let mut reversal = Reversal { store, entry_len: vector.len() + 1, len: 0, end: steps.end };
        reversal.push(steps.start, vector);
        reversal
    }

    /// Finds the last stretch that has not been visited, runs it, and returns its steps, with `vector` at their end.
    pub fn next(&mut self, vector: &mut [f64], stretch: Stretcher<'_>) -> Result<Option<Range<usize>>> {
        let Some(top) = self.len.checked_sub(1) else { return Ok(None) };
        let mut start = self.step(top);
        vector.copy_from_slice(&self.store[top * self.entry_len + 1..][..self.entry_len - 1]);
        loop {
            let reached = stretch(vector, start..self.end)?;
            if reached == self.end {
                self.len -= 1;
                return Ok(Some(start..core::mem::replace(&mut self.end, start)));
            }
            start = reached;
            self.push(start, vector);
        }
    }

    fn step(&self, entry: usize) -> usize {
        self.store[entry * self.entry_len] as usize
    }

    fn push(&mut self, step: usize, vector: &[f64]) {
        if (self.len + 1) * self.entry_len > self.store.len() {
            self.thin(step);
        }
        let entry = &mut self.store[self.len * self.entry_len..][..self.entry_len];
        entry[0] = step as f64;
        entry[1..].copy_from_slice(vector);
        self.len += 1;
    }

    /// Frees at least one entry, and about an eighth. An entry is dropped when the gap that this leaves is small for its
    /// distance from the end: by the time a far gap is crossed, the entries after it are free again.
    fn thin(&mut self, now: usize) {
        let goal = self.len - 1 - self.len / 8;
        let mut ratio = 1.0 / self.len as f64;
        while self.len > goal {
            let mut kept = 1;
            for entry in 1..self.len {
                let next = if entry + 1 < self.len { self.step(entry + 1) } else { now };
                let gap = next - self.step(kept - 1);
                let is_enough = kept + (self.len - entry) <= goal;
                if is_enough || gap as f64 > ratio * (self.end - self.step(entry)) as f64 {
                    self.store.copy_within(entry * self.entry_len..(entry + 1) * self.entry_len, kept * self.entry_len);
                    kept += 1;
                }
            }
            self.len = kept;
            ratio *= 1.25;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the number of steps run forward.
    fn reverse(steps: usize, stretch_len: usize, store: &mut [f64]) -> usize {
        let (mut vector, mut work, mut unvisited) = ([0.0], 0, steps);
        let mut reversal = Reversal::new(store, &vector, 0..steps);
        let mut stretch = |vector: &mut [f64], steps: Range<usize>| {
            assert_eq!(vector[0], steps.start as f64);
            let len = steps.len().min(stretch_len);
            (vector[0], work) = (vector[0] + len as f64, work + len);
            Ok(steps.start + len)
        };
        while let Some(visited) = reversal.next(&mut vector, &mut stretch).unwrap() {
            assert_eq!((visited.end, vector[0]), (unvisited, unvisited as f64));
            unvisited = visited.start;
        }
        assert_eq!(unvisited, 0);
        work
    }

    #[test]
    fn enough_checkpoints_cost_one_more_pass() {
        assert_eq!(reverse(10_000, 100, &mut [0.0; 200]), 19_900);
        assert_eq!(reverse(100, 100, &mut [0.0; 200]), 100);
    }

    #[test]
    fn the_fewest_checkpoints_allowed_cost_a_logarithmic_factor() {
        let work = reverse(1 << 16, 1, &mut [0.0; 2 * 22]);
        assert!(work < 20 << 16, "{} passes", work >> 16);
    }
}
