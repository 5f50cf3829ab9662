//! Runs one pass of the shuffle algorithm in SIMD.
//!
//! Each entry of the small matrix scales a run of neighbouring elements. For the last factors those runs are shorter
//! than a vector, so several stretches of the vector are interleaved first, one in each lane.

use super::Side;
use super::matrix::Matrix;
use super::shuffle::{Keys, Pass};
use crate::number::simd::{Processor, Task};
use crate::number::vector::{MAX_WIDTH, Vector, cells, cells_mut, transpose};
use alloc::vec::Vec;
use core::ops::Range;

/// How much of a run is taken through all the rows at once, so that the input stays in the cache.
const STRIP: usize = 512;

/// The least and the greatest length of an interleaved stretch.
const STRETCH: Range<usize> = 256..8192;

/// A matrix as the terms of each output that has any.
#[derive(Clone, Debug)]
struct Outputs {
    /// Each output's index, and where its terms lie.
    sums: Vec<(usize, Range<usize>)>,
    /// An input's index and its weight.
    terms: Vec<(usize, f64)>,
}

impl Outputs {
    fn new(matrix: &Matrix) -> Outputs {
        let (mut sums, mut terms) = (Vec::new(), Vec::new());
        for row in matrix.entries.chunk_by(|a, b| a.0 == b.0) {
            sums.push((row[0].0, terms.len()..terms.len() + row.len()));
            terms.extend(row.iter().map(|&(_, input, weight)| (input, weight)));
        }
        Outputs { sums, terms }
    }
}

/// A pass, laid out for vectors on one side.
#[derive(Clone, Debug)]
pub(super) struct Kernel {
    outer: usize,
    inputs: usize,
    outputs: usize,
    inner: usize,
    cases: Vec<Outputs>,
    choices: Vec<u32>,
    outer_keys: Keys,
    inner_keys: Keys,
    /// Whether some output has no terms.
    has_gaps: bool,
    most_terms: usize,
}

impl Kernel {
    pub fn new(pass: Pass, side: Side) -> Kernel {
        let Pass { outer, inner, mut cases, choices, outer_keys, inner_keys, .. } = pass;
        if side == Side::Left {
            cases = cases.iter().map(Matrix::transposed).collect();
        }
        let ((outputs, inputs), cases) = (cases[0].shape(), Vec::from_iter(cases.iter().map(Outputs::new)));
        let has_gaps = cases.iter().any(|case| case.sums.len() < outputs);
        let most_terms = cases.iter().map(|case| case.terms.len()).max().unwrap_or(0);
        Kernel { outer, inputs, outputs, inner, cases, choices, outer_keys, inner_keys, has_gaps, most_terms }
    }

    pub fn output_len(&self) -> usize {
        self.outer * self.outputs * self.inner
    }

    /// Writes the product to `y`, or adds it.
    pub fn apply(&self, x: &[f64], y: &mut [f64], adds: bool, scratch: &mut Vec<f64>) {
        if self.has_gaps && !adds {
            y.fill(0.0);
        }
        Processor::current().run(Apply { kernel: self, x, y, adds: adds || self.has_gaps, scratch });
    }

    /// The length of the runs that share a matrix.
    fn run_len(&self) -> usize {
        self.inner_keys.run.min(self.inner)
    }

    /// How many outer blocks make a stretch, if interleaving `width` stretches is worth its two transpositions.
    ///
    /// The matrices repeat every `period` blocks, and every stretch must meet them in the same order.
    fn blocks_in_stretch(&self, width: usize, period: usize) -> Option<usize> {
        let (run, len) = (self.run_len(), self.inputs.max(self.outputs));
        let blocks = period * STRETCH.start.div_ceil(period * len * self.inner);
        let is_short = run < 4 * width && (run < 2 * width || !run.is_multiple_of(width));
        (is_short && 2 * self.most_terms >= len && blocks * len * self.inner <= STRETCH.end).then_some(blocks)
    }

    fn case(&self, outer_key: usize, inner_key: usize) -> &Outputs {
        let key = self.outer_keys.values[outer_key] + self.inner_keys.values[inner_key];
        &self.cases[self.choices[key as usize] as usize]
    }

    /// The pass over whole outer blocks, from the first that has this key, with `lanes` numbers for each element.
    #[cfg_attr(optimized, inline(always))]
    fn by_runs<V: Vector<Float = f64>>(&self, token: V::Token, stretch: Stretch<'_>, lanes: usize) {
        let Stretch { x, y, adds, mut outer_key } = stretch;
        let (inner, run, mut held) = (self.inner * lanes, self.run_len() * lanes, 0);
        for (x, y) in x.chunks_exact(self.inputs * inner).zip(y.chunks_exact_mut(self.outputs * inner)) {
            let (mut inner_key, mut start) = (0, 0);
            while start < inner {
                let (case, end) = (self.case(outer_key, inner_key), start + run);
                while start < end {
                    let len = if end - start < 2 * STRIP { end - start } else { STRIP };
                    for (output, terms) in &case.sums {
                        let sums = &mut y[output * inner + start..][..len];
                        combine::<V>(token, &case.terms[terms.clone()], &x[start..], inner, sums, adds);
                    }
                    start += len;
                }
                inner_key = self.inner_keys.after(inner_key);
            }
            held += 1;
            if held == self.outer_keys.run {
                (outer_key, held) = (self.outer_keys.after(outer_key), 0);
            }
        }
    }

    /// The pass over blocks that share an outer key, when runs are too short for vectors. Each term is taken through
    /// many places that have the same matrix: along the inner axis if it has enough, and otherwise across blocks.
    fn by_strides(&self, Stretch { x, y, adds, outer_key }: Stretch<'_>) {
        if !adds {
            y.fill(0.0);
        }
        let (period, pitches) = (self.inner_keys.period(), [self.inputs * self.inner, self.outputs * self.inner]);
        let sweep = |x: &[f64], y: &mut [f64], places: usize, [from, to]: [usize; 2], count: usize| {
            for place in 0..places {
                let case = self.case(outer_key, place % period / self.inner_keys.run);
                for (output, terms) in &case.sums {
                    for &(input, weight) in &case.terms[terms.clone()] {
                        let (x, y) = (&x[input * self.inner + place..], &mut y[output * self.inner + place..]);
                        (0..count).for_each(|at| y[at * to] += weight * x[at * from]);
                    }
                }
            }
        };
        if period > 1 && self.inner >= 8 * period {
            for (x, y) in x.chunks_exact(pitches[0]).zip(y.chunks_exact_mut(pitches[1])) {
                let strip = period * STRIP.div_ceil(period).max(8);
                for start in (0..self.inner).step_by(strip) {
                    sweep(&x[start..], &mut y[start..], period, [period; 2], strip.min(self.inner - start) / period);
                }
            }
        } else {
            let blocks = (4 * STRIP / pitches[0]).max(8);
            for (x, y) in x.chunks(blocks * pitches[0]).zip(y.chunks_mut(blocks * pitches[1])) {
                sweep(x, y, self.inner, pitches, x.len() / pitches[0]);
            }
        }
    }
}

/// Whole outer blocks of the input and the output.
struct Stretch<'a> {
    x: &'a [f64],
    y: &'a mut [f64],
    adds: bool,
    /// The key of the first block.
    outer_key: usize,
}

/// Writes or adds the weighted sum of some runs of `x`, which begin `pitch` apart, to `sums`.
#[cfg_attr(optimized, inline(always))]
fn combine<V: Vector<Float = f64>>(
    token: V::Token,
    terms: &[(usize, f64)],
    x: &[f64],
    pitch: usize,
    sums: &mut [f64],
    adds: bool,
) {
    let mut done = combine_vectors::<V, 4>(token, terms, x, pitch, sums, adds);
    done += combine_vectors::<V, 1>(token, terms, &x[done..], pitch, &mut sums[done..], adds);
    for (at, sum) in sums.iter_mut().enumerate().skip(done) {
        let first = if adds { *sum } else { 0.0 };
        *sum = terms.iter().fold(first, |sum, &(input, weight)| sum + weight * x[input * pitch + at]);
    }
}

/// The same for as many groups of `N` vectors as fit. Returns how many numbers that was.
#[cfg_attr(optimized, inline(always))]
fn combine_vectors<V: Vector<Float = f64>, const N: usize>(
    token: V::Token,
    terms: &[(usize, f64)],
    x: &[f64],
    pitch: usize,
    sums: &mut [f64],
    adds: bool,
) -> usize {
    let mut done = 0;
    for sums in sums.chunks_exact_mut(N * V::WIDTH) {
        let (sums, mut totals) = (cells_mut::<V>(sums, N), [V::fill(token, 0.0); N]);
        for &(input, weight) in terms {
            let weight = V::fill(token, weight);
            for (total, values) in totals.iter_mut().zip(cells::<V>(&x[input * pitch + done..], N)) {
                *total = V::load(token, values).times_plus(weight, *total);
            }
        }
        for (sum, total) in sums.iter_mut().zip(totals) {
            *sum = if adds { V::load(token, sum).plus(total) } else { total }.array();
        }
        done += N * V::WIDTH;
    }
    done
}

/// Spreads `V::WIDTH` equal stretches over the lanes.
#[cfg_attr(optimized, inline(always))]
fn interleave<V: Vector<Float = f64>>(token: V::Token, stretches: &[f64], lanes: &mut [f64]) {
    let len = stretches.len() / V::WIDTH;
    let whole = len - len % V::WIDTH;
    for first in (0..whole).step_by(V::WIDTH) {
        let mut square = [V::fill(token, 0.0); MAX_WIDTH];
        for (lane, row) in square[..V::WIDTH].iter_mut().enumerate() {
            *row = V::load_at(token, stretches, lane * len + first);
        }
        let square = transpose(square);
        for (to, row) in cells_mut::<V>(&mut lanes[first * V::WIDTH..], V::WIDTH).iter_mut().zip(&square) {
            *to = row.array();
        }
    }
    (whole * V::WIDTH..lanes.len()).for_each(|at| lanes[at] = stretches[at % V::WIDTH * len + at / V::WIDTH]);
}

/// Undoes [`interleave`], writing or adding.
#[cfg_attr(optimized, inline(always))]
fn separate<V: Vector<Float = f64>>(token: V::Token, lanes: &[f64], stretches: &mut [f64], adds: bool) {
    let len = stretches.len() / V::WIDTH;
    let whole = len - len % V::WIDTH;
    for first in (0..whole).step_by(V::WIDTH) {
        let mut square = [V::fill(token, 0.0); MAX_WIDTH];
        for (row, from) in square.iter_mut().zip(cells::<V>(&lanes[first * V::WIDTH..], V::WIDTH)) {
            *row = V::load(token, from);
        }
        for (lane, &row) in transpose(square)[..V::WIDTH].iter().enumerate() {
            let to = &mut cells_mut::<V>(&mut stretches[lane * len + first..], 1)[0];
            *to = if adds { V::load(token, to).plus(row) } else { row }.array();
        }
    }
    for (at, value) in lanes.iter().enumerate().skip(whole * V::WIDTH) {
        let to = &mut stretches[at % V::WIDTH * len + at / V::WIDTH];
        *to = if adds { *to + value } else { *value };
    }
}

struct Apply<'a> {
    kernel: &'a Kernel,
    x: &'a [f64],
    y: &'a mut [f64],
    adds: bool,
    scratch: &'a mut Vec<f64>,
}

impl Task<f64> for Apply<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<Float = f64>, Row>(self, token: V::Token) {
        let Apply { kernel, x, y, adds, scratch } = self;
        let (keys, pitches) = (&kernel.outer_keys, [kernel.inputs, kernel.outputs].map(|len| len * kernel.inner));
        // Blocks that share an outer key are taken by themselves if there are enough to fill the lanes.
        let shared = keys.run.min(kernel.outer);
        let is_shared = keys.period() == 1 || shared * pitches[0] >= 2 * STRETCH.start * V::WIDTH;
        let (part, period) = if is_shared { (shared, 1) } else { (kernel.outer, keys.period()) };
        for (index, (mut x, mut y)) in x.chunks(part * pitches[0]).zip(y.chunks_mut(part * pitches[1])).enumerate() {
            let outer_key = index % keys.values.len();
            if let Some(blocks) = kernel.blocks_in_stretch(V::WIDTH, period) {
                let [inputs, outputs] = pitches.map(|pitch| blocks * pitch * V::WIDTH);
                scratch.resize(scratch.len().max(inputs + outputs + V::WIDTH), 0.0);
                let aligned = scratch.as_ptr().align_offset(size_of::<V::Array>()).min(V::WIDTH);
                let (before, after) = scratch[aligned..][..inputs + outputs].split_at_mut(inputs);
                for (x, y) in x.chunks_exact(inputs).zip(y.chunks_exact_mut(outputs)) {
                    interleave::<V>(token, x, before);
                    if kernel.has_gaps {
                        after.fill(0.0);
                    }
                    kernel.by_runs::<V>(token, Stretch { x: before, y: after, adds: false, outer_key }, V::WIDTH);
                    separate::<V>(token, after, y, adds);
                }
                let groups = x.len() / inputs;
                (x, y) = (&x[groups * inputs..], &mut y[groups * outputs..]);
            }
            let repeats = part.max(kernel.inner / kernel.inner_keys.period().max(kernel.run_len()));
            let (rest, run) = (Stretch { x, y, adds, outer_key }, kernel.run_len());
            if is_shared && repeats >= 8 && run < 2 * V::WIDTH && run != V::WIDTH {
                kernel.by_strides(rest);
            } else {
                kernel.by_runs::<V>(token, rest, 1);
            }
        }
    }
}
