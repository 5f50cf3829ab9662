//! Follows the best path back through stored scores. Only the path's own predecessors are ever worked out.
//!
//! Of equally good predecessors, the first state wins.

use super::Codes;
use super::machine::gather_columns;
use crate::model::tables::{BLOCK, Direction, FEW_STATES, Form, Tables, padded};
use crate::number::simd::{Processor, Task};
use crate::number::vector::{MAX_WIDTH, Vector, cells, transpose};

/// A run of steps to follow back, within one chunk.
pub(crate) struct Backtrack<'a> {
    pub tables: Tables<'a>,
    /// A row of scores for each step.
    pub trellis: &'a mut [f64],
    pub pitch: usize,
    /// Each lane's state after the run; on return, at its first step.
    pub states: &'a mut [u32],
    /// Receives each lane's path.
    pub paths: &'a mut [Codes],
    /// The steps' places in the chunk.
    pub places: core::ops::Range<usize>,
}

impl Backtrack<'_> {
    pub fn run(self, processor: Processor) {
        let shape = self.tables.shape;
        if shape.lanes[0].form != Form::Dense {
            self.through_lists();
        } else if self.states.len() == 1 && shape.states <= FEW_STATES {
            self.one_by_one();
        } else {
            processor.run(self);
        }
    }

    fn through_lists(self) {
        let lanes = self.states.len();
        for (row, place) in self.trellis.chunks_exact_mut(self.pitch).zip(self.places).rev() {
            score_silent_states(&self.tables, row, lanes);
            for (lane, (state, path)) in self.states.iter_mut().zip(&mut *self.paths).enumerate() {
                *state = best_source(&self.tables, *state as usize, |source| row[source * lanes + lane]) as u32;
                path[place] = *state;
            }
        }
    }

    fn one_by_one(self) {
        let (count, columns) = (self.tables.shape.states, self.matrix(Direction::Backward));
        let mut steps = self.trellis.chunks_exact(self.pitch).zip(&mut self.paths[0][self.places]).rev();
        let mut state = self.states[0] as usize;
        // While the path stays put, the next step need not wait for this one's answer.
        'moves: loop {
            let (stay, column) = (state, &columns[state * padded(count)..][..count]);
            while state == stay {
                let Some((row, place)) = steps.next() else { break 'moves };
                let mut best = Best::NONE;
                column.iter().zip(row).enumerate().for_each(|(source, (log, score))| best.offer(source, score + log));
                state = best.source;
                *place = state as u32;
            }
        }
        self.states[0] = state as u32;
    }
}

struct Best {
    source: usize,
    score: f64,
}

impl Best {
    const NONE: Best = Best { source: 0, score: f64::NEG_INFINITY };

    #[inline(always)]
    fn offer(&mut self, source: usize, score: f64) {
        self.source = core::hint::select_unpredictable(score > self.score, source, self.source);
        self.score = score.greater(self.score);
    }
}

/// Gives each silent state the score of the best path that passes it after this step. Each state has an entry for each lane.
#[inline]
pub(crate) fn score_silent_states(tables: &Tables<'_>, scores: &mut [f64], lanes: usize) {
    for &state in tables.shape.lanes[0].silent.of(tables.indices) {
        let mut best = [f64::NEG_INFINITY; BLOCK];
        tables.matrix(&tables.shape.lanes[0], tables.logs).for_each_stored(state as usize, |source, log| {
            for (best, score) in best.iter_mut().zip(&scores[source * lanes..][..lanes]) {
                *best = best.greater(score + log);
            }
        });
        scores[state as usize * lanes..][..lanes].iter_mut().zip(best).for_each(|(score, best)| *score = best);
    }
}

/// The state of the step from which the best path enters `target`. Any silent states have their scores.
#[inline(always)]
pub(crate) fn best_source(tables: &Tables<'_>, mut target: usize, score: impl Fn(usize) -> f64) -> usize {
    if tables.shape.has_passes() {
        return best_of_joint_sources(tables, target, &score);
    }
    loop {
        let mut best = Best::NONE;
        tables.for_each_source(tables.logs, target, |source, log| best.offer(source, score(source) + log));
        if !tables.is_silent(best.source) || best.score == f64::NEG_INFINITY {
            return best.source;
        }
        target = best.source;
    }
}

#[inline(never)]
fn best_of_joint_sources(tables: &Tables<'_>, target: usize, score: &dyn Fn(usize) -> f64) -> usize {
    let mut best = Best::NONE;
    tables.for_each_joint_source(target, &mut |source, log| best.offer(source, score(source) + log));
    best.source
}

impl Task<f64> for Backtrack<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<Float = f64>, Row>(self, token: V::Token) {
        let count = self.tables.shape.states;
        match count {
            _ if cfg!(not(feature = "arrays")) || self.states.len() == 1 => self.across::<V>(token),
            // Two lanes have no fast way to choose.
            _ if V::WIDTH == 2 || count > V::WIDTH => self.gathering::<V>(token),
            1..=2 => self.choosing::<V, 2>(token),
            3..=4 => self.choosing::<V, 4>(token),
            _ => self.choosing::<V, 8>(token),
        }
    }
}

/// A score and its state in each lane.
type Candidates<V> = (V, V);

#[cfg_attr(optimized, inline(always))]
fn better<V: Vector>(first: Candidates<V>, second: Candidates<V>) -> Candidates<V> {
    (first.0.greater(second.0), second.0.if_above(first.0, second.1, first.1))
}

/// The best of the first `count` candidates, a power of two, by a tournament.
#[cfg_attr(optimized, inline(always))]
fn best_of<V: Vector, const N: usize>(mut field: [Candidates<V>; N], count: usize) -> Candidates<V> {
    for round in 1..=count.ilog2() {
        for pair in 0..count >> round {
            field[pair] = better(field[2 * pair], field[2 * pair + 1]);
        }
    }
    field[0]
}

/// Each lane's best predecessor of the state that it chooses. `logs` has a row of the matrix for each source.
#[cfg_attr(optimized, inline(always))]
fn best_choice<V: Vector<Float = f64>, const N: usize>(
    token: V::Token,
    scores: &[V::Array],
    logs: &[V; N],
    choice: V,
) -> V {
    let mut field = [(choice, choice); N];
    for source in 0..N {
        let score = V::load(token, &scores[source.min(scores.len() - 1)]);
        field[source] = (score.plus(logs[source].choose(choice)), carry(token, byte_numbers(source)));
    }
    best_of(field, N).1
}

/// A state's number carried in the bits of a float, which is never computed with.
#[cfg_attr(optimized, inline(always))]
fn carry<V: Vector<Float = f64>>(token: V::Token, bits: u64) -> V {
    V::fill(token, f64::from_bits(bits))
}

/// The numbers of the bytes of lane `state`, which make [`Vector::choose`] pick that lane.
const fn byte_numbers(state: usize) -> u64 {
    u64::from_ne_bytes([0, 1, 2, 3, 4, 5, 6, 7]) + 0x0808_0808_0808_0808 * state as u64
}

impl<'a> Backtrack<'a> {
    #[cfg_attr(optimized, inline(always))]
    fn matrix(&self, direction: Direction) -> &'a [f64] {
        self.tables.shape.lanes[direction as usize].weights.of(self.tables.logs)
    }

    /// One sequence, with its states across the vectors.
    #[cfg_attr(optimized, inline(always))]
    fn across<V: Vector<Float = f64>>(self, token: V::Token) {
        let (count, columns) = (self.tables.shape.states, self.matrix(Direction::Backward));
        let vectors = count.div_ceil(V::WIDTH);
        let numbers = V::load_at(token, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0], 0);
        let (nothing, width) = (V::fill(token, f64::NEG_INFINITY), V::fill(token, V::WIDTH as f64));
        let mut state = self.states[0] as usize;
        for (row, place) in self.trellis.chunks_exact(self.pitch).zip(&mut self.paths[0][self.places]).rev() {
            let (mut best, mut sources) = ((nothing, numbers), numbers);
            for (scores, logs) in
                cells::<V>(row, vectors).iter().zip(cells::<V>(&columns[state * padded(count)..], vectors))
            {
                best = better(best, (V::load(token, scores).plus(V::load(token, logs)), sources));
                sources = sources.plus(width);
            }
            state =
                best.0.if_equal(V::fill(token, best.0.greatest_lane()), best.1, sources).least_lane() as u32 as usize;
            *place = state as u32;
        }
        self.states[0] = state as u32;
    }

    /// A sequence in each lane, with at most `N` states. A row of the matrix fits a vector, and each lane chooses from it.
    #[cfg_attr(optimized, inline(always))]
    fn choosing<V: Vector<Float = f64>, const N: usize>(self, token: V::Token) {
        let (count, matrix) = (self.tables.shape.states, self.matrix(Direction::Forward));
        let mut logs = [V::fill(token, f64::NEG_INFINITY); N];
        for (source, logs) in logs.iter_mut().enumerate() {
            if source < count {
                *logs = V::load_at(token, matrix, source * padded(count));
            }
        }
        let (states, paths) = (&mut self.states[..V::WIDTH], &mut self.paths[..V::WIDTH]);
        let mut choice = logs[0].array();
        for (bytes, &state) in choice.as_mut().iter_mut().zip(&*states) {
            *bytes = f64::from_bits(byte_numbers(state as usize));
        }
        let mut choice = V::load(token, &choice);
        let state_of = |bytes: f64| (bytes.to_bits() as u32 & 0xff) / 8;
        let mut rows = cells::<V>(self.trellis, self.places.len() * count).rchunks_exact(count);
        let mut chosen = [choice.array(); BLOCK];
        for first in
            (self.places.start / V::WIDTH..self.places.end.div_ceil(V::WIDTH)).rev().map(|square| square * V::WIDTH)
        {
            let within = self.places.start.saturating_sub(first)..V::WIDTH.min(self.places.end - first);
            for (chosen, scores) in chosen[within].iter_mut().rev().zip(&mut rows) {
                choice = if const { N == 2 } {
                    // Both targets' answers take fewer cycles than waiting to know the target.
                    let (first, second) = (carry(token, byte_numbers(0)), carry(token, byte_numbers(1)));
                    choice.if_equal(
                        first,
                        best_choice(token, scores, &logs, first),
                        best_choice(token, scores, &logs, second),
                    )
                } else {
                    best_choice(token, scores, &logs, choice)
                };
                *chosen = choice.array();
            }
            let mut square = [choice; MAX_WIDTH];
            for (row, chosen) in square.iter_mut().zip(&chosen[..V::WIDTH]) {
                *row = V::load(token, chosen);
            }
            // Places before the run are yet to be written; those after it must be kept.
            let len = V::WIDTH.min(self.places.end - first);
            for (path, chosen) in paths.iter_mut().zip(transpose(square)) {
                for (within, (place, &bytes)) in
                    path[first..first + V::WIDTH].iter_mut().zip(chosen.array().as_ref()).enumerate()
                {
                    *place = if within < len { state_of(bytes) } else { *place };
                }
            }
        }
        states.iter_mut().zip(choice.array().as_ref()).for_each(|(state, &bytes)| *state = state_of(bytes));
    }

    /// A sequence in each lane, each reading its own column of the matrix.
    #[cfg_attr(optimized, inline(always))]
    fn gathering<V: Vector<Float = f64>>(self, token: V::Token) {
        let (count, columns) = (self.tables.shape.states, self.matrix(Direction::Backward));
        let (states, paths) = (&mut self.states[..V::WIDTH], &mut self.paths[..V::WIDTH]);
        let none = (V::fill(token, f64::NEG_INFINITY), carry::<V>(token, 0));
        for (row, place) in self.trellis.chunks_exact(self.pitch).zip(self.places).rev() {
            let scores = cells::<V>(row, count);
            let mut starts = [0; MAX_WIDTH];
            for (start, &state) in starts.iter_mut().zip(&*states) {
                *start = state as usize * padded(count);
            }
            let mut best = none;
            for first in (0..count).step_by(V::WIDTH) {
                let logs = gather_columns::<V>(token, columns, &starts, first);
                let mut field = [none; MAX_WIDTH];
                for within in 0..V::WIDTH {
                    // Past the last state the logarithms are -∞, so any score will do.
                    let score = V::load(token, &scores[(first + within).min(count - 1)]);
                    field[within] = (score.plus(logs[within]), carry(token, (first + within) as u64));
                }
                best = better(best, best_of(field, V::WIDTH));
            }
            for ((state, path), source) in states.iter_mut().zip(&mut *paths).zip(best.1.array().as_ref()) {
                *state = source.to_bits() as u32;
                path[place] = *state;
            }
        }
    }
}
