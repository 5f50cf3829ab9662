//! One pass on plain floats, with a tile's sums held in registers.

#![allow(clippy::needless_range_loop, reason = "the indices are constants once the loops are unrolled")]

use super::{Action, View, room};
use crate::hmm::kernel::machine::Semiring;
use crate::model::factored::Mode;
use crate::model::tables::BLOCK;
use crate::number::simd::{Processor, Task};
use crate::number::vector::{MAX_WIDTH, Vector, store_at, transpose};

// The values of const parameters.
const SHARED: u8 = Mode::Shared as u8;
const VARYING: u8 = Mode::Varying as u8;
const SPREAD: u8 = Mode::Spread as u8;
const SINGLE: u8 = Mode::Single as u8;
const SUM: u8 = Action::Sum as u8;
const MAXIMIZE: u8 = Action::Maximize as u8;
const BACK: u8 = Action::SumBack as u8;

/// As a tile's size: the pass's own, which is then not a constant.
const ANY: usize = 0;

/// Read from `BLOCK - n` on, this is 0 in the first `n` lanes.
pub(super) const AFTER: [f64; 2 * BLOCK] = [0., 0., 0., 0., 0., 0., 0., 0., 1., 1., 1., 1., 1., 1., 1., 1.];

/// Applies a pass. Going back, it also leaves zeros after the output.
pub(super) fn apply(processor: Processor, view: &View<'_>, action: Action, from: &[f64], to: &mut [f64]) {
    if action == Action::SumBack {
        return count_back(processor, view, from, to, Counter::default());
    }
    match (view.mode, action) {
        (Mode::Transpose, _) => processor.run(Transpose { view, is_back: false, from, to }),
        (_, Action::Maximize) => Tiles::<MAXIMIZE> { view, from, to, counter: Counter::default() }.start(processor),
        _ => Tiles::<SUM> { view, from, to, counter: Counter::default() }.start(processor),
    }
}

/// Where the way back adds, for each weight, the products of the entries on its two sides.
#[derive(Default)]
pub(super) struct Counter<'a> {
    /// The tensor before the pass, going forward.
    pub forward: &'a [f64],
    /// A block for each weight of a [shared](Mode::Shared) pass, and otherwise one number. Empty if nothing is counted.
    pub slots: &'a mut [f64],
}

/// Applies a pass going back, and counts.
pub(super) fn count_back(processor: Processor, view: &View<'_>, from: &[f64], to: &mut [f64], counter: Counter<'_>) {
    if view.mode == Mode::Transpose {
        to[view.lens[0]..room(view.lens[0])].fill(0.0);
        return processor.run(Transpose { view, is_back: true, from, to });
    }
    to[..room(view.lens[0])].fill(0.0);
    Tiles::<BACK> { view, from, to, counter }.start(processor);
}

struct Tiles<'a, 'b, const ACTION: u8> {
    view: &'a View<'a>,
    from: &'a [f64],
    to: &'a mut [f64],
    counter: Counter<'b>,
}

impl<const ACTION: u8> Task<f64> for Tiles<'_, '_, ACTION> {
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

impl<const ACTION: u8> Tiles<'_, '_, ACTION> {
    #[inline(never)]
    fn start(self, processor: Processor) {
        if self.view.mode == Mode::Single { self.by_size::<f64, SINGLE>(()) } else { processor.run(self) }
    }

    #[cfg_attr(optimized, inline(always))]
    fn by_size<V: Vector<Float = f64>, const MODE: u8>(self, token: V::Token) {
        if const { !V::IS_USUAL } {
            return self.sweep::<V, MODE, ANY>(token);
        }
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
        let Tiles { view, from, to, mut counter } = self;
        let (size, together) = (if TILE == ANY { view.tile } else { TILE }, Tile::<V, MODE, TILE>::TOGETHER);
        let stride = size * Tile::<V, MODE, TILE>::WEIGHT_LEN;
        for places in view.places.chunks_exact(together) {
            let (one, other) = (places[0], places[together - 1]);
            if together == 1 && one[3] >= BLOCK as u32 {
                continue;
            }
            for part in 0..if MODE == SINGLE { 1 } else { BLOCK / V::WIDTH } {
                let (lane, repeats) = (part * V::WIDTH, [one[3] as usize, other[3] as usize]);
                let input_lane = if MODE == SPREAD { 0 } else { lane };
                let inputs = [one[0] as usize + input_lane, other[0] as usize + input_lane];
                let outputs = [one[1] as usize + lane, other[1] as usize + lane];
                let (mut terms, mut first_weight) = (view.terms, one[2] as usize);
                for tile in view.tiles.chunks_exact(size + 1) {
                    let own;
                    (own, terms) = terms.split_at(tile[0] as usize);
                    let weights = &view.weights[first_weight..][..own.len() * stride];
                    let tile = Tile::<V, MODE, TILE> {
                        token,
                        inputs,
                        outputs,
                        offsets: &tile[1..],
                        terms: own,
                        weights,
                        lane,
                    };
                    if const { ACTION == BACK } {
                        tile.back(from, to, repeats, &mut counter, first_weight);
                    } else if const { ACTION == MAXIMIZE } {
                        tile.onward::<true>(from, to);
                    } else {
                        tile.onward::<false>(from, to);
                    }
                    first_weight += weights.len();
                }
            }
        }
    }
}

/// One tile at a place or a pair of them, from some lane on.
struct Tile<'a, V: Vector, const MODE: u8, const TILE: usize> {
    token: V::Token,
    inputs: [usize; 2],
    outputs: [usize; 2],
    offsets: &'a [u32],
    terms: &'a [u32],
    weights: &'a [f64],
    lane: usize,
}

impl<V: Vector<Float = f64>, const MODE: u8, const TILE: usize> Tile<'_, V, MODE, TILE> {
    const WEIGHT_LEN: usize = if MODE == VARYING || MODE == SPREAD { BLOCK } else { 1 };

    /// Loading the weights takes longer than using them, so where there are registers enough, a pair of places shares that.
    const TOGETHER: usize = if V::WIDTH == BLOCK { 2 } else { 1 };

    #[cfg_attr(optimized, inline(always))]
    fn size(&self) -> usize {
        if TILE == ANY { self.offsets.len() } else { TILE }
    }

    #[cfg_attr(optimized, inline(always))]
    fn weight(&self, weights: &[f64], output: usize) -> V {
        match Self::WEIGHT_LEN {
            1 => V::fill(self.token, weights[output]),
            _ => V::load_at(self.token, weights, output * BLOCK + self.lane),
        }
    }

    /// A term's entries of the tensor before the pass, at each place.
    #[cfg_attr(optimized, inline(always))]
    fn term(&self, tensor: &[f64], term: u32) -> [V; 2] {
        let mut values = [V::fill(self.token, 0.0); 2];
        for place in 0..Self::TOGETHER {
            let at = self.inputs[place] + term as usize;
            values[place] =
                if MODE == SPREAD { V::fill(self.token, tensor[at]) } else { V::load_at(self.token, tensor, at) };
        }
        values
    }

    #[cfg_attr(optimized, inline(always))]
    fn onward<const MAX: bool>(&self, from: &[f64], to: &mut [f64]) {
        let mut totals = [[V::fill(self.token, Semiring::<MAX>::zero()); BLOCK]; 2];
        for (&term, weights) in self.terms.iter().zip(self.weights.chunks_exact(self.size() * Self::WEIGHT_LEN)) {
            let values = self.term(from, term);
            for within in 0..self.size() {
                let weight = self.weight(weights, within);
                for place in 0..Self::TOGETHER {
                    totals[place][within] = Semiring::<MAX>::gather(totals[place][within], values[place], weight);
                }
            }
        }
        for place in 0..Self::TOGETHER {
            // The outputs that only fill the tile up are overwritten by the first.
            for within in (0..self.size()).rev() {
                store_at(to, self.outputs[place] + self.offsets[within] as usize, totals[place][within]);
            }
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn back(&self, from: &[f64], to: &mut [f64], repeats: [usize; 2], counter: &mut Counter<'_>, first_weight: usize) {
        let (token, mut values) = (self.token, [[V::fill(self.token, 0.0); BLOCK]; 2]);
        for place in 0..Self::TOGETHER {
            let is_new = V::load_at(token, &AFTER, BLOCK - repeats[place] + self.lane);
            for within in 0..self.size() {
                values[place][within] =
                    V::load_at(token, from, self.outputs[place] + self.offsets[within] as usize).times(is_new);
            }
        }
        for (&term, weights) in self.terms.iter().zip(self.weights.chunks_exact(self.size() * Self::WEIGHT_LEN)) {
            let mut totals = [V::fill(token, 0.0); 2];
            for within in 0..self.size() {
                let weight = self.weight(weights, within);
                for place in 0..Self::TOGETHER {
                    totals[place] = values[place][within].times_plus(weight, totals[place]);
                }
            }
            for place in 0..Self::TOGETHER {
                let at = self.inputs[place] + term as usize;
                if MODE == SPREAD {
                    to[at] += totals[place].sum_of_lanes();
                } else {
                    store_at(to, at, totals[place].plus(V::load_at(token, to, at)));
                }
            }
        }
        if counter.slots.is_empty() {
            return;
        }
        let (block, first) =
            (if MODE == SINGLE { 1 } else { BLOCK }, first_weight * if MODE == SHARED { BLOCK } else { 1 });
        for (&term, slots) in self.terms.iter().zip(counter.slots[first..].chunks_exact_mut(self.size() * block)) {
            let before = self.term(counter.forward, term);
            for within in 0..self.size() {
                let mut sum = V::load_at(token, slots, within * block + self.lane);
                for place in 0..Self::TOGETHER {
                    sum = before[place].times_plus(values[place][within], sum);
                }
                store_at(slots, within * block + self.lane, sum);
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
                        store_at(to, output + writes[row] as usize + down, square[row]);
                    }
                }
            }
        }
    }
}
