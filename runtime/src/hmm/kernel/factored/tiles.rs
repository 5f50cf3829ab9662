//! One pass on plain floats, with a tile's sums held in registers.

#![allow(clippy::needless_range_loop, reason = "the indices are constants once the loops are unrolled")]

use super::{Action, View, room};
use crate::hmm::kernel::machine::Semiring;
use crate::model::factored::Mode;
use crate::model::tables::BLOCK;
use crate::number::simd::{Processor, Task};
use crate::number::vector::{MAX_WIDTH, Vector, transpose};

/// The values of a const parameter.
const SHARED: u8 = Mode::Shared as u8;
const VARYING: u8 = Mode::Varying as u8;
const SPREAD: u8 = Mode::Spread as u8;
const SINGLE: u8 = Mode::Single as u8;

/// Read from `BLOCK - n` on, this is 0 in the first `n` lanes.
pub(super) const AFTER: [f64; 2 * BLOCK] = [0., 0., 0., 0., 0., 0., 0., 0., 1., 1., 1., 1., 1., 1., 1., 1.];

#[cfg_attr(optimized, inline(always))]
pub(super) fn store<V: Vector<Float = f64>>(floats: &mut [f64], at: usize, value: V) {
    floats[at..at + V::WIDTH].copy_from_slice(value.array().as_ref());
}

/// Applies a pass. Going back, it also leaves zeros after the output.
pub(super) fn apply(processor: Processor, view: &View<'_>, action: Action, from: &[f64], to: &mut [f64]) {
    if action == Action::SumBack {
        to[if view.mode == Mode::Transpose { view.lens[0] } else { 0 }..room(view.lens[0])].fill(0.0);
    }
    match (view.mode, action) {
        (Mode::Transpose, _) => processor.run(Transpose { view, is_back: action == Action::SumBack, from, to }),
        (_, Action::Sum) => Tiles::<0> { view, from, to }.start(processor),
        (_, Action::Maximize) => Tiles::<1> { view, from, to }.start(processor),
        (_, Action::SumBack) => Tiles::<2> { view, from, to }.start(processor),
    }
}

struct Tiles<'a, const ACTION: u8> {
    view: &'a View<'a>,
    from: &'a [f64],
    to: &'a mut [f64],
}

impl<const ACTION: u8> Task<f64> for Tiles<'_, ACTION> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<Float = f64>, Row>(self, token: V::Token) {
        match self.view.mode {
            Mode::Shared => self.by_size::<V, SHARED>(token),
            Mode::Varying => self.by_size::<V, VARYING>(token),
            _ => self.by_size::<V, SPREAD>(token),
        }
    }
}

impl<const ACTION: u8> Tiles<'_, ACTION> {
    #[inline(never)]
    fn start(self, processor: Processor) {
        if self.view.mode == Mode::Single { self.by_size::<f64, SINGLE>(()) } else { processor.run(self) }
    }

    #[cfg_attr(optimized, inline(always))]
    fn by_size<V: Vector<Float = f64>, const MODE: u8>(self, token: V::Token) {
        match self.view.tile {
            1 => self.sweep::<V, MODE, 1>(token),
            2 => self.sweep::<V, MODE, 2>(token),
            3 => self.sweep::<V, MODE, 3>(token),
            4 => self.sweep::<V, MODE, 4>(token),
            5 => self.sweep::<V, MODE, 5>(token),
            _ => self.sweep::<V, MODE, 8>(token),
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn sweep<V: Vector<Float = f64>, const MODE: u8, const TILE: usize>(self, token: V::Token) {
        let Tiles { view, from, to } = self;
        let stride = TILE * if MODE == VARYING || MODE == SPREAD { BLOCK } else { 1 };
        for &[input, output, first_weight, repeats] in view.places {
            for part in 0..if MODE == SINGLE { 1 } else { BLOCK / V::WIDTH } {
                let lane = part * V::WIDTH;
                let (input, output) = (input as usize + if MODE == SPREAD { 0 } else { lane }, output as usize + lane);
                let (mut terms, mut weights) = (view.terms, &view.weights[first_weight as usize..]);
                for tile in view.tiles.chunks_exact(TILE + 1) {
                    let (own_terms, own_weights);
                    (own_terms, terms) = terms.split_at(tile[0] as usize);
                    (own_weights, weights) = weights.split_at(own_terms.len() * stride);
                    let tile = Tile::<MODE, TILE> { outputs: &tile[1..], terms: own_terms, weights: own_weights, lane };
                    if const { ACTION == Action::SumBack as u8 } {
                        tile.back::<V>(token, (from, output), (to, input), repeats as usize);
                    } else if const { ACTION == Action::Maximize as u8 } {
                        tile.onward::<V, true>(token, (from, input), (to, output));
                    } else {
                        tile.onward::<V, false>(token, (from, input), (to, output));
                    }
                }
            }
        }
    }
}

/// One tile at one place, from some lane on.
struct Tile<'a, const MODE: u8, const TILE: usize> {
    outputs: &'a [u32],
    terms: &'a [u32],
    weights: &'a [f64],
    lane: usize,
}

impl<const MODE: u8, const TILE: usize> Tile<'_, MODE, TILE> {
    const WEIGHT_LEN: usize = if MODE == VARYING || MODE == SPREAD { BLOCK } else { 1 };

    #[cfg_attr(optimized, inline(always))]
    fn weight<V: Vector<Float = f64>>(&self, token: V::Token, weights: &[f64], output: usize) -> V {
        match Self::WEIGHT_LEN {
            1 => V::fill(token, weights[output]),
            _ => V::load_at(token, weights, output * BLOCK + self.lane),
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn onward<V: Vector<Float = f64>, const MAX: bool>(
        &self,
        token: V::Token,
        (from, input): (&[f64], usize),
        (to, output): (&mut [f64], usize),
    ) {
        let mut totals = [V::fill(token, Semiring::<MAX>::zero()); TILE];
        for (&term, weights) in self.terms.iter().zip(self.weights.chunks_exact(TILE * Self::WEIGHT_LEN)) {
            let at = input + term as usize;
            let value = if MODE == SPREAD { V::fill(token, from[at]) } else { V::load_at(token, from, at) };
            for within in 0..TILE {
                totals[within] = Semiring::<MAX>::gather(totals[within], value, self.weight(token, weights, within));
            }
        }
        // The outputs that only fill the tile up are overwritten by the first.
        for within in (0..TILE).rev() {
            store(to, output + self.outputs[within] as usize, totals[within]);
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn back<V: Vector<Float = f64>>(
        &self,
        token: V::Token,
        (from, output): (&[f64], usize),
        (to, input): (&mut [f64], usize),
        repeats: usize,
    ) {
        let mut values = [V::fill(token, 0.0); TILE];
        for within in 0..TILE {
            values[within] = V::load_at(token, from, output + self.outputs[within] as usize);
        }
        let is_new = V::load_at(token, &AFTER, BLOCK - repeats % BLOCK + self.lane);
        for (&term, weights) in self.terms.iter().zip(self.weights.chunks_exact(TILE * Self::WEIGHT_LEN)) {
            let (at, mut total) = (input + term as usize, values[0].times(self.weight(token, weights, 0)));
            for within in 1..TILE {
                total = values[within].times_plus(self.weight(token, weights, within), total);
            }
            if MODE == SPREAD {
                to[at] += total.sum_of_lanes();
            } else {
                store(to, at, total.times_plus(is_new, V::load_at(token, to, at)));
            }
        }
    }
}

struct Transpose<'a> {
    view: &'a View<'a>,
    is_back: bool,
    from: &'a [f64],
    to: &'a mut [f64],
}

impl Task<f64> for Transpose<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<Float = f64>, Row>(self, token: V::Token) {
        let Transpose { view, is_back, from, to } = self;
        let (read_rows, written_rows) = if is_back { (view.tiles, view.terms) } else { (view.terms, view.tiles) };
        for place in view.places {
            let (input, output) = (place[usize::from(is_back)] as usize, place[usize::from(!is_back)] as usize);
            // The last square of a run overlaps the one before it.
            for across in (0..written_rows.len()).step_by(V::WIDTH).map(|at| at.min(written_rows.len() - V::WIDTH)) {
                for down in (0..read_rows.len()).step_by(V::WIDTH).map(|at| at.min(read_rows.len() - V::WIDTH)) {
                    let (reads, writes) = (&read_rows[down..][..V::WIDTH], &written_rows[across..][..V::WIDTH]);
                    let mut square = [V::fill(token, 0.0); MAX_WIDTH];
                    for row in 0..V::WIDTH {
                        square[row] = V::load_at(token, from, input + reads[row] as usize + across);
                    }
                    let square = transpose(square);
                    for row in 0..V::WIDTH {
                        store(to, output + writes[row] as usize + down, square[row]);
                    }
                }
            }
        }
    }
}
