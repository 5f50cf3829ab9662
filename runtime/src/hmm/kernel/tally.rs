//! Expected counts of transitions. A transition's is its weight times a dot product over steps, of its source's forward
//! entries and its target's backward ones, so a run's are one small matrix product.

#![allow(clippy::needless_range_loop, reason = "the indices are constants once the loops are unrolled")]

use super::factored::PassCounts;
use super::wide::pass_through;
use super::{CHUNK, Pairs};
use crate::error::Result;
use crate::hmm::workspace::Buffer;
use crate::memory::zeros;
use crate::model::tables::{BLOCK, Form, Matrix, OVERHANG, Tables, padded};
use crate::number::float::Float;
use crate::number::simd::{Processor, Task};
use crate::number::vector::Vector;
use crate::number::wide::{Packed, Wide};
use alloc::vec::Vec;

/// A count for each stored weight of the two forward matrices. The model has no background, and computes in `f64`.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    solo: Vec<f64>,
    lanes: Vec<f64>,
    pairs: Buffer,
    /// In their place, for a structured model.
    pub passes: PassCounts,
}

impl Tally {
    /// Starts again from 0, for these tables.
    pub fn reset(&mut self, tables: &Tables<'_>) -> Result<()> {
        if tables.shape.has_passes() {
            self.passes = PassCounts::new(&tables.matrix(&tables.shape.solo[0], tables.probabilities))?;
        }
        (self.solo, self.lanes) = (zeros(tables.shape.solo[0].weights.1)?, zeros(tables.shape.lanes[0].weights.1)?);
        Ok(())
    }

    /// Visits each count with its source and target, and sets it to 0. A transition can come twice.
    pub fn drain(&mut self, tables: &Tables<'_>, mut visit: impl FnMut(usize, usize, f64)) {
        for (shape, counts) in [(&tables.shape.solo[0], &mut self.solo), (&tables.shape.lanes[0], &mut self.lanes)] {
            tables.matrix(shape, tables.probabilities).for_each_place(|place, source, target| {
                if counts[place] > 0.0 {
                    visit(source, target, core::mem::take(&mut counts[place]));
                }
            });
        }
    }

    /// Counts the transitions of a path, which are all possible.
    pub fn add_path(&mut self, tables: &Tables<'_>, path: &[u32]) {
        let (shape, stride) = (&tables.shape.lanes[0], padded(tables.shape.states));
        for (&from, &to) in path.iter().zip(&path[1..]) {
            let (from, to) = (from as usize, to as usize);
            let place = if shape.form == Form::Dense {
                Some(from * stride + to)
            } else {
                tables.find(shape.starts, shape.sources, to, from)
            };
            self.lanes[place.expect("a possible transition")] += 1.0;
        }
    }

    /// The place where a kernel leaves a run's factors. Lanes keep each cell's steps together; one sequence, each step's cells.
    pub fn pairs<F: Float>(&mut self, states: usize, width: usize, pitch: usize, steps: usize) -> Result<Pairs<'_, F>> {
        let (cell_stride, step_stride, len) = match width {
            1 => (0, pitch, steps * pitch + OVERHANG),
            _ => ((CHUNK + 1) * width, width, (CHUNK + 1) * width * states),
        };
        let floats = self.pairs.arena(2 * len + OVERHANG)?.take_as(2 * len + OVERHANG);
        Ok(Pairs { floats, starts: [OVERHANG, OVERHANG + len], cell_stride, step_stride })
    }

    pub fn add_solo<F: Float>(
        &mut self,
        processor: Processor,
        matrix: Matrix<'_, F>,
        is_compact: bool,
        pitch: usize,
        steps: usize,
    ) {
        let (mut counts, mut passes) = (core::mem::take(&mut self.solo), core::mem::take(&mut self.passes));
        if const { size_of::<F>() == 8 }
            && let Ok(pairs) = self.pairs(matrix.states, 1, pitch, steps)
        {
            let mut product = Product { pairs, matrix, counts: &mut counts, counted: 1, steps, in_lanes: false };
            if matrix.form == Form::Passes {
                product.by_passes(processor, &mut passes)
            } else if is_compact || matrix.form == Form::Sparse {
                product.by_state::<F::Scalar>(())
            } else {
                processor.run(product)
            }
        }
        (self.solo, self.passes) = (counts, passes);
    }

    /// `counted` has a bit for each lane that counts.
    pub fn add_lanes<F: Float>(&mut self, processor: Processor, matrix: Matrix<'_, F>, counted: u32, steps: usize) {
        let mut counts = core::mem::take(&mut self.lanes);
        if const { size_of::<F>() == 8 }
            && let Ok(pairs) = self.pairs(matrix.states, processor.width::<F>(), 0, steps)
        {
            processor.run(Product { pairs, matrix, counts: &mut counts, counted, steps, in_lanes: true });
        }
        self.lanes = counts;
    }

    /// One step, from wide vectors in any units. Their silent states are filled in.
    pub fn add_wide(
        &mut self,
        processor: Processor,
        tables: &Tables<'_>,
        forward: &mut [Packed],
        backward: &mut [Packed],
    ) {
        let matrix = tables.matrix(&tables.shape.lanes[0], tables.probabilities);
        if tables.shape.has_passes() {
            return self.passes.add_wide(processor, &matrix, forward, backward);
        }
        pass_through(&matrix, forward);
        pass_through(&tables.matrix(&tables.shape.lanes[1], tables.probabilities), backward);
        let term = |place: usize, source: usize, target: usize| {
            Wide::from(forward[source]) * Wide::new(matrix.weights[place]) * Wide::from(backward[target])
        };
        // Every path makes one move into an emitting state.
        let mut sum = Wide::ZERO;
        matrix.for_each_place(|place, source, target| {
            sum = if tables.is_silent(target) { sum } else { sum + term(place, source, target) }
        });
        matrix.for_each_place(|place, source, target| {
            self.lanes[place] += (term(place, source, target) / sum).in_units(0.0)
        });
    }
}

struct Product<'a, F> {
    pairs: Pairs<'a, F>,
    matrix: Matrix<'a, F>,
    counts: &'a mut [f64],
    counted: u32,
    steps: usize,
    in_lanes: bool,
}

impl<F: Float> Task<F> for Product<'_, F> {
    type Output = ();

    #[inline(always)]
    fn run<Widest, Row>(mut self, token: Widest::Token)
    where
        Widest: Vector<Float = F>,
        Row: Vector<Float = F, Token = Widest::Token>,
    {
        if self.in_lanes { self.by_state::<Widest>(token) } else { self.across::<Row>(token) }
    }
}

impl<F: Float> Product<'_, F> {
    /// For each of `I` places among the forward entries and `J` among the backward ones, the sum over steps of their
    /// product. With `SPREAD`, a forward entry is one float for all lanes.
    #[cfg_attr(optimized, inline(always))]
    fn dots<V: Vector<Float = F>, const I: usize, const J: usize, const SPREAD: bool>(
        &self,
        token: V::Token,
        sources: [usize; I],
        targets: [usize; J],
    ) -> [[V; J]; I] {
        let (Pairs { floats, starts, step_stride, .. }, zero) = (&self.pairs, V::fill(token, F::ZERO));
        let len = (self.steps - 1) * step_stride + V::WIDTH;
        let mut totals = [[zero; J]; I];
        let (mut forward, mut backward) = ([&floats[..0]; I], [&floats[..0]; J]);
        for source in 0..I {
            forward[source] = &floats[starts[0].wrapping_add(sources[source])..][..len];
        }
        for target in 0..J {
            backward[target] = &floats[starts[1] + targets[target]..][..len];
        }
        let mut at = 0;
        while at < len {
            for source in 0..I {
                let value =
                    if SPREAD { V::fill(token, forward[source][at]) } else { V::load_at(token, forward[source], at) };
                for target in 0..J {
                    totals[source][target] =
                        value.times_plus(V::load_at(token, backward[target], at), totals[source][target]);
                }
            }
            at += step_stride;
        }
        totals
    }

    fn by_passes(&self, processor: Processor, counts: &mut PassCounts) {
        let (Pairs { floats, starts, step_stride, .. }, matrix) = (&self.pairs, self.matrix);
        let Matrix { form, states, starts: lists, list_len, sources, silent, passes, .. } = matrix;
        let (floats, weights) = (bytemuck::cast_slice(floats), bytemuck::cast_slice(matrix.weights));
        let matrix =
            Matrix { form, states, starts: lists, list_len, sources, weights, background: [&[]; 2], silent, passes };
        for at in (0..self.steps).map(|step| step * step_stride) {
            counts.add(processor, &matrix, &floats[starts[0] + at..], &floats[starts[1] + at..]);
        }
    }

    /// Gives each silent state, at each step, the forward entry that passes it after that step.
    #[cfg_attr(optimized, inline(always))]
    fn pass_through<V: Vector<Float = F>>(&mut self, token: V::Token) {
        let Pairs { floats, starts, cell_stride, step_stride } = &mut self.pairs;
        let (matrix, stride) = (self.matrix, (*cell_stride).max(1));
        for step in 0..if matrix.silent.is_empty() { 0 } else { self.steps } {
            let entries = &mut floats[starts[0] + step * *step_stride..];
            for state in matrix.silent.iter().map(|&state| state as usize) {
                let mut total = V::fill(token, F::ZERO);
                for place in matrix.starts[state] as usize..matrix.starts[state + 1] as usize {
                    let entry = V::load_at(token, entries, matrix.sources[place] as usize * stride);
                    total = entry.times_plus(V::fill(token, matrix.weights[place]), total);
                }
                entries[state * stride..][..V::WIDTH].copy_from_slice(total.array().as_ref());
            }
        }
    }

    /// A cell is one state.
    #[cfg_attr(optimized, inline(always))]
    fn by_state<V: Vector<Float = F>>(&mut self, token: V::Token) {
        if self.matrix.form == Form::Sparse {
            self.pass_through::<V>(token);
            self.lists::<V>(token);
        } else if const { size_of::<V::Array>() < 64 } || self.matrix.states <= 2 {
            self.tiles::<V, 2>(token);
        } else if matches!(self.matrix.states, 3 | 5 | 6 | 9) {
            self.tiles::<V, 3>(token);
        } else {
            self.tiles::<V, 4>(token);
        }
    }

    /// Adds the lanes that count to one weight's count.
    #[cfg_attr(optimized, inline(always))]
    fn count<V: Vector<Float = F>>(&mut self, place: usize, total: V, counted: V) {
        let zero = V::fill(total.proof(), F::ZERO);
        self.counts[place] += (counted.if_above(zero, total, zero).sum_of_lanes() * self.matrix.weights[place]).into();
    }

    #[cfg_attr(optimized, inline(always))]
    fn counted<V: Vector<Float = F>>(&self, token: V::Token) -> V {
        let mut lanes = V::fill(token, F::ZERO).array();
        for (lane, flag) in lanes.as_mut().iter_mut().enumerate() {
            *flag = if self.counted >> lane & 1 == 1 { F::ONE } else { F::ZERO };
        }
        V::load(token, &lanes)
    }

    #[cfg_attr(optimized, inline(always))]
    fn tiles<V: Vector<Float = F>, const T: usize>(&mut self, token: V::Token) {
        let (states, stride, counted) = (self.matrix.states, self.pairs.cell_stride.max(1), self.counted::<V>(token));
        let cells = |first: usize| core::array::from_fn(|within| (first + within).min(states - 1) * stride);
        for first_source in (0..states).step_by(T) {
            for first_target in (0..states).step_by(T) {
                let totals = self.dots::<V, T, T, false>(token, cells(first_source), cells(first_target));
                for (source, totals) in (first_source..states).zip(totals) {
                    for (target, total) in (first_target..states).zip(totals) {
                        self.count(source * padded(states) + target, total, counted);
                    }
                }
            }
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn lists<V: Vector<Float = F>>(&mut self, token: V::Token) {
        let (matrix, stride, counted) = (self.matrix, self.pairs.cell_stride.max(1), self.counted::<V>(token));
        for (target, ends) in matrix.starts.windows(2).enumerate() {
            let end = ends[1] as usize;
            for first in (ends[0] as usize..end).step_by(4) {
                let sources =
                    core::array::from_fn(|within| matrix.sources[(first + within).min(end - 1)] as usize * stride);
                for (place, [total]) in (first..end).zip(self.dots::<V, 4, 1, false>(token, sources, [target * stride]))
                {
                    self.count(place, total, counted);
                }
            }
        }
    }

    /// A cell is neighbouring states, of the one sequence.
    #[cfg_attr(optimized, inline(always))]
    fn across<V: Vector<Float = F>>(&mut self, token: V::Token) {
        let (matrix, states) = (self.matrix, self.matrix.states);
        if matrix.form == Form::Dense {
            for first in (0..states).step_by(BLOCK) {
                let sources = core::array::from_fn(|within| (first + within).min(states - 1));
                for target in (0..states).step_by(V::WIDTH) {
                    for (source, [total]) in
                        (first..states).zip(self.dots::<V, BLOCK, 1, true>(token, sources, [target]))
                    {
                        self.count_across(source * padded(states) + target, total);
                    }
                }
            }
        }
        for (block, ends) in matrix.starts.windows(2).enumerate() {
            let end = ends[1] as usize;
            for (first, part) in (ends[0] as usize..end)
                .step_by(2)
                .flat_map(|first| (0..BLOCK).step_by(V::WIDTH).map(move |part| (first, part)))
            {
                let sources = core::array::from_fn(|within| {
                    (matrix.sources[(first + within).min(end - 1)] as usize + part).wrapping_sub(BLOCK)
                });
                for (item, [total]) in
                    (first..end).zip(self.dots::<V, 2, 1, false>(token, sources, [block * BLOCK + part]))
                {
                    self.count_across(item * BLOCK + part, total);
                }
            }
        }
    }

    /// Padding has no weight, and may hold anything.
    #[cfg_attr(optimized, inline(always))]
    fn count_across<V: Vector<Float = F>>(&mut self, place: usize, total: V) {
        let (weights, zero) = (V::load_at(total.proof(), self.matrix.weights, place), V::fill(total.proof(), F::ZERO));
        let counts = weights.if_above(zero, total.times(weights), zero).array();
        self.counts[place..][..V::WIDTH]
            .iter_mut()
            .zip(counts.as_ref())
            .for_each(|(count, &more)| *count += more.into());
    }
}
