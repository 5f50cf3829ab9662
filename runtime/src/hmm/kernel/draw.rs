//! Draws a path backward through stored forward vectors, which include their own step's emission.

use super::machine::gather_columns;
use super::{Backtrack, CHUNK};
use crate::model::tables::{Direction, Form, Tables, padded};
use crate::number::chance::uniform;
use crate::number::simd::{Processor, Task};
use crate::number::vector::{MAX_WIDTH, Vector, cells_mut};

/// A run of steps to draw, in lanes. It overwrites the trellis.
pub(crate) struct Draw<'a> {
    pub path: Backtrack<'a>,
    /// Each lane's stream of random numbers, and the place in it of the chunk's first step.
    pub streams: &'a [(u64, usize); MAX_WIDTH],
}

impl Draw<'_> {
    pub fn run(self, processor: Processor) {
        if self.path.tables.shape.lanes[0].form == Form::Dense {
            return processor.run(self);
        }
        let Backtrack { tables, trellis, pitch, states, paths, places } = self.path;
        let lanes = states.len();
        for (row, place) in trellis.chunks_exact(pitch).zip(places).rev() {
            for (lane, ((state, path), &(seed, first))) in
                states.iter_mut().zip(&mut *paths).zip(self.streams).enumerate()
            {
                let weight = |source, transition| row[source * lanes + lane] * transition;
                *state = Self::source(&tables, *state as usize, uniform(seed, first + place), weight) as u32;
                path[place] = *state;
            }
        }
    }

    /// Draws a predecessor of `target`, each by a `weight` of itself and the transition.
    #[inline(always)]
    pub fn source(tables: &Tables<'_>, target: usize, chance: f64, weight: impl Fn(usize, f64) -> f64) -> usize {
        let (mut sum, mut before, mut chosen) = (0.0, 0.0, 0);
        tables.for_each_source(tables.probabilities, target, |source, transition| sum += weight(source, transition));
        tables.for_each_source(tables.probabilities, target, |source, transition| {
            chosen = core::hint::select_unpredictable(before <= chance * sum, source, chosen);
            before += weight(source, transition);
        });
        chosen
    }
}

impl Task<f64> for Draw<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<Float = f64>, Row>(self, token: V::Token) {
        /// A whole number added to this stands in the low bits.
        const WHOLE: f64 = (1u64 << 52) as f64;

        let Backtrack { tables, trellis, pitch, states, paths, places } = self.path;
        let (count, columns) =
            (tables.shape.states, tables.shape.lanes[Direction::Backward as usize].weights.of(tables.probabilities));
        let (states, paths) = (&mut states[..V::WIDTH], &mut paths[..V::WIDTH]);
        let (zero, one) = (V::fill(token, 0.0), V::fill(token, 1.0));
        let (seeds, firsts) = (self.streams.map(|stream| stream.0), self.streams.map(|stream| stream.1));
        let mut chances = [zero.array(); CHUNK];
        for (chances, place) in chances[places.clone()].iter_mut().zip(places.clone()) {
            for (lane, chance) in chances.as_mut().iter_mut().enumerate() {
                *chance = uniform(seeds[lane], firsts[lane] + place);
            }
        }
        for (row, place) in trellis.chunks_exact_mut(pitch).zip(places).rev() {
            let (row, mut starts, mut sum) = (cells_mut::<V>(row, count), [0; MAX_WIDTH], zero);
            for (start, &state) in starts.iter_mut().zip(&*states) {
                *start = state as usize * padded(count);
            }
            for (square, cells) in row.chunks_mut(V::WIDTH).enumerate() {
                let transitions = gather_columns::<V>(token, columns, &starts, square * V::WIDTH);
                for (within, &transition) in transitions[..V::WIDTH].iter().enumerate() {
                    if let Some(cell) = cells.get_mut(within) {
                        sum = V::load(token, cell).times_plus(transition, sum);
                        *cell = sum.array();
                    }
                }
            }
            let (point, mut passed) = (sum.times(V::load(token, &chances[place])), V::fill(token, WHOLE));
            for cell in &row[..count - 1] {
                passed = passed.plus(V::load(token, cell).if_above(point, zero, one));
            }
            for ((state, path), passed) in states.iter_mut().zip(&mut *paths).zip(passed.array().as_ref()) {
                *state = passed.to_bits() as u32;
                path[place] = *state;
            }
        }
    }
}
