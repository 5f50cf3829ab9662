//! The step for a matrix that is read from memory: dense, sparse or banded. These kernels are compiled once, here.

#![allow(clippy::needless_range_loop, reason = "the indices are constants once the loops are unrolled")]

use super::machine::{FORWARD, MAXIMIZE, Machine, SMOOTH, Semiring};
use super::recursion::recurse;
use super::{Kernels, Run, Sums};
use crate::model::tables::{BLOCK, Form, MOST_EVEN_PIECES, Matrix, OVERHANG, padded};
use crate::number::float::Float;
use crate::number::simd::Task;
use crate::number::vector::{Vector, cells_mut};

/// Naming a generic kernel in a constant would compile it in the crate that uses the constant.
macro_rules! precompiled {
    ($($name:ident: $float:ty, $kind:ident, $max:literal;)*) => {$(
        #[inline(never)]
        pub(super) fn $name(run: &mut Run<'_, $float>) -> usize {
            if !run.in_lanes && run.matrix.form == Form::Sparse {
                return start::<$float, $float, $kind, $max, false>((), run);
            }
            run.processor.run(Vectorized::<$float, $kind, $max>(run))
        }
    )*};
}

precompiled! {
    forward_f32: f32, FORWARD, false;
    smooth_f32: f32, SMOOTH, false;
    forward_f64: f64, FORWARD, false;
    smooth_f64: f64, SMOOTH, false;
    maximize: f64, MAXIMIZE, true;
}

impl Sums<f64> {
    pub(crate) const STORED: Self = Sums { forward: forward_f64, smooth: smooth_f64, is_compact: false };
}

impl Kernels {
    /// For a model that computes in `f64`.
    pub const STORED_F64: Kernels = Kernels { singles: None, doubles: Some(Sums::STORED), maximize, is_compact: false };

    /// For a model that computes in `f32`.
    pub const STORED_F32: Kernels = Kernels {
        singles: Some(Sums { forward: forward_f32, smooth: smooth_f32, is_compact: false }),
        ..Self::STORED_F64
    };
}

struct Vectorized<'a, 'b, F, const KIND: u8, const MAX: bool>(&'a mut Run<'b, F>);

impl<F: Float, const KIND: u8, const MAX: bool> Task<F> for Vectorized<'_, '_, F, KIND, MAX> {
    type Output = usize;

    #[inline(always)]
    fn run<Widest, Row>(self, token: Widest::Token) -> usize
    where
        Widest: Vector<Float = F>,
        Row: Vector<Float = F, Token = Widest::Token>,
    {
        if cfg!(feature = "arrays") && self.0.in_lanes {
            start::<F, Widest, KIND, MAX, false>(token, self.0)
        } else {
            start::<F, Row, KIND, MAX, true>(token, self.0)
        }
    }
}

#[cfg_attr(optimized, inline(always))]
fn start<F: Float, V: Vector<Float = F>, const KIND: u8, const MAX: bool, const ACROSS: bool>(
    token: V::Token,
    run: &mut Run<'_, F>,
) -> usize {
    let (states, len) = (run.matrix.states, run.vector.len());
    let count = if ACROSS { states.div_ceil(V::WIDTH) } else { states };
    let scratch = core::mem::take(&mut run.scratch);
    let (current, guarded) = scratch.split_at_mut(len);
    if ACROSS && run.matrix.form == Form::Banded {
        guarded[..OVERHANG].fill(F::ZERO);
        guarded[OVERHANG + count * V::WIDTH..2 * OVERHANG + len].fill(F::ZERO);
    }
    let mut machine = Stored::<V, MAX, ACROSS> {
        token,
        matrix: run.matrix,
        current: cells_mut::<V>(current, count),
        guarded: cells_mut::<V>(guarded, (len + 2 * OVERHANG) / V::WIDTH),
    };
    recurse::<F, V, _, KIND>(token, &mut machine, run)
}

struct Stored<'a, V: Vector, const MAX: bool, const ACROSS: bool> {
    token: V::Token,
    matrix: Matrix<'a, V::Float>,
    current: &'a mut [V::Array],
    /// The weighed vector, with a margin on each side for the diagonals that run off its ends.
    guarded: &'a mut [V::Array],
}

impl<F: Float, V: Vector<Float = F>, const MAX: bool, const ACROSS: bool> Machine<V> for Stored<'_, V, MAX, ACROSS> {
    const ACROSS: bool = ACROSS;

    #[cfg_attr(optimized, inline(always))]
    fn cells(&self) -> usize {
        self.current.len()
    }

    #[cfg_attr(optimized, inline(always))]
    fn current(&self, cell: usize) -> V {
        V::load(self.token, &self.current[cell])
    }

    #[cfg_attr(optimized, inline(always))]
    fn set_current(&mut self, cell: usize, value: V) {
        self.current[cell] = value.array();
    }

    #[cfg_attr(optimized, inline(always))]
    fn weighed(&self, cell: usize) -> V {
        V::load(self.token, &self.guarded[OVERHANG / V::WIDTH + cell])
    }

    #[cfg_attr(optimized, inline(always))]
    fn set_weighed(&mut self, cell: usize, value: V) {
        self.guarded[OVERHANG / V::WIDTH + cell] = value.array();
    }

    #[cfg_attr(optimized, inline(always))]
    fn step(&mut self) {
        if (ACROSS || V::WIDTH > 1) && self.matrix.form == Form::Dense {
            return self.dense();
        }
        if ACROSS {
            self.banded()
        } else {
            self.sparse()
        }
        if !self.matrix.background[0].is_empty() {
            self.add_background();
        }
    }
}

impl<F: Float, V: Vector<Float = F>, const MAX: bool, const ACROSS: bool> Stored<'_, V, MAX, ACROSS> {
    #[cfg_attr(optimized, inline(always))]
    fn nothing(&self) -> V {
        V::fill(self.token, Semiring::<MAX>::zero())
    }

    /// A cell's entries from a row that has one for each state.
    #[cfg_attr(optimized, inline(always))]
    fn entries(&self, row: &[F], cell: usize) -> V {
        if ACROSS { V::load_at(self.token, row, cell * V::WIDTH) } else { V::fill(self.token, row[cell]) }
    }

    /// Enough running totals to keep the arithmetic units busy, and few enough for the registers.
    #[cfg_attr(optimized, inline(always))]
    fn dense(&mut self) {
        let (count, mut cell) = (self.cells(), 0);
        while const { !ACROSS && size_of::<V::Array>() == 64 } && cell + 16 <= count {
            cell = self.dense_cells::<16, 1>(cell);
        }
        while cell + 8 <= count {
            cell = self.dense_cells::<8, 1>(cell);
        }
        if const { !V::IS_USUAL } {
            while cell < count {
                cell = self.dense_cells::<1, 4>(cell);
            }
            return;
        }
        if cell + 4 <= count {
            cell = self.dense_cells::<4, 2>(cell);
        }
        match count - cell {
            3 => self.dense_cells::<3, 2>(cell),
            2 => self.dense_cells::<2, 4>(cell),
            1 => self.dense_cells::<1, 4>(cell),
            _ => cell,
        };
    }

    /// Computes `CELLS` cells from `first` on, each as `PARTS` separate totals, and returns the next cell.
    #[cfg_attr(optimized, inline(always))]
    fn dense_cells<const CELLS: usize, const PARTS: usize>(&mut self, first: usize) -> usize {
        let (states, stride) = (self.matrix.states, padded(self.matrix.states));
        let (source_len, cell_len) = if ACROSS { (1, V::WIDTH) } else { (V::WIDTH, 1) };
        let mut sources = &bytemuck::cast_slice::<_, F>(self.guarded)[OVERHANG..][..states * source_len];
        let mut at = first * cell_len;
        let mut totals = [[self.nothing(); CELLS]; PARTS];
        while sources.len() >= PARTS * source_len {
            for part in 0..PARTS {
                self.add_source(&mut totals[part], &sources[part * source_len..], at + part * stride);
            }
            (sources, at) = (&sources[PARTS * source_len..], at + PARTS * stride);
        }
        for part in 0..PARTS - 1 {
            if sources.len() >= (part + 1) * source_len {
                self.add_source(&mut totals[part], &sources[part * source_len..], at + part * stride);
            }
        }
        let current = &mut self.current[first..first + CELLS];
        for cell in 0..CELLS {
            let mut parts = PARTS;
            while parts > 1 {
                parts /= 2;
                for part in 0..parts {
                    totals[part][cell] = Semiring::<MAX>::join(totals[part][cell], totals[part + parts][cell]);
                }
            }
            current[cell] = totals[0][cell].array();
        }
        first + CELLS
    }

    #[cfg_attr(optimized, inline(always))]
    fn add_source<const CELLS: usize>(&self, totals: &mut [V; CELLS], source: &[F], at: usize) {
        let value = if ACROSS { V::fill(self.token, source[0]) } else { V::load_at(self.token, source, 0) };
        let weights = &self.matrix.weights[at..at + CELLS * if ACROSS { V::WIDTH } else { 1 }];
        for cell in 0..CELLS {
            totals[cell] = Semiring::<MAX>::gather(totals[cell], value, self.entries(weights, cell));
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn sparse(&mut self) {
        let (token, matrix, weighed) = (self.token, self.matrix, &mut self.guarded[OVERHANG / V::WIDTH..]);
        // What enters a silent state goes straight on, as though it had been there at this step.
        for &state in matrix.silent {
            weighed[state as usize] = Self::list(token, &matrix, &matrix.starts[state as usize..], weighed).array();
        }
        for (target, ends) in self.current.iter_mut().zip(matrix.starts.windows(2)) {
            *target = Self::list(token, &matrix, ends, weighed).array();
        }
    }

    /// The total of the list between the first two of `ends`.
    #[cfg_attr(optimized, inline(always))]
    fn list(token: V::Token, matrix: &Matrix<'_, F>, ends: &[u32], weighed: &[V::Array]) -> V {
        let list = ends[0] as usize..ends[1] as usize;
        let (sources, last_source) = matrix.sources[list.clone()].as_chunks::<2>();
        let (weights, last_weight) = matrix.weights[list].as_chunks::<2>();
        let mut totals = [V::fill(token, Semiring::<MAX>::zero()); 2];
        for (sources, weights) in sources.iter().zip(weights) {
            for part in 0..2 {
                let (value, weight) = (V::load(token, &weighed[sources[part] as usize]), V::fill(token, weights[part]));
                totals[part] = Semiring::<MAX>::gather(totals[part], value, weight);
            }
        }
        if let ([source], [weight]) = (last_source, last_weight) {
            let (value, weight) = (V::load(token, &weighed[*source as usize]), V::fill(token, *weight));
            totals[0] = Semiring::<MAX>::gather(totals[0], value, weight);
        }
        Semiring::<MAX>::join(totals[0], totals[1])
    }

    #[cfg_attr(optimized, inline(always))]
    fn banded(&mut self) {
        if const { !V::IS_USUAL } {
            return self.bands::<0>();
        }
        // With lists this short, looping over them would cost more than their products.
        match self.matrix.list_len {
            2 => self.bands::<2>(),
            MOST_EVEN_PIECES => self.bands::<MOST_EVEN_PIECES>(),
            _ => self.bands::<0>(),
        }
    }

    /// Every block has `LEN` pieces, unless that is 0.
    #[cfg_attr(optimized, inline(always))]
    fn bands<const LEN: usize>(&mut self) {
        let (token, matrix, nothing) = (self.token, self.matrix, self.nothing());
        let (shifted, pieces) =
            (&bytemuck::cast_slice::<_, F>(self.guarded)[OVERHANG - BLOCK..], matrix.weights.as_chunks::<BLOCK>().0);
        let parts = BLOCK / V::WIDTH;
        for (block, targets) in self.current.chunks_mut(parts).enumerate() {
            let list = if LEN > 0 {
                block * LEN..block * LEN + LEN
            } else {
                matrix.starts[block] as usize..matrix.starts[block + 1] as usize
            };
            let mut totals = [nothing; BLOCK];
            for (&source, weights) in matrix.sources[list.clone()].iter().zip(&pieces[list]) {
                let values = &shifted[source as usize..source as usize + BLOCK];
                for part in 0..parts {
                    let at = part * V::WIDTH;
                    totals[part] = Semiring::<MAX>::gather(
                        totals[part],
                        V::load_at(token, values, at),
                        V::load_at(token, weights, at),
                    );
                }
            }
            for part in 0..parts {
                if let Some(target) = targets.get_mut(part) {
                    *target = totals[part].array();
                }
            }
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn add_background(&mut self) {
        let [from, to] = self.matrix.background;
        let mut total = self.nothing();
        for cell in 0..self.cells() {
            total = Semiring::<MAX>::join(total, Semiring::<MAX>::weigh(self.weighed(cell), self.entries(from, cell)));
        }
        if ACROSS {
            total = Semiring::<MAX>::join_lanes(total);
        }
        for cell in 0..self.cells() {
            self.set_current(cell, Semiring::<MAX>::gather(self.current(cell), total, self.entries(to, cell)));
        }
    }
}
