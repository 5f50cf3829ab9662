//! Expected counts of a structured model's weights. A weight's count is its product with the forward tensor before its
//! pass and the backward tensor after it.

use super::products::{Product, Visitor};
use super::tiles::{self, Counter};
use super::wide::{self, planes, power_of_two};
use super::{Action, View, in_order, room};
use crate::error::Result;
use crate::memory::zeros;
use crate::model::tables::Matrix;
use crate::number::simd::Processor;
use crate::number::vector::Doubles;
use crate::number::vector::store_at;
use crate::number::wide::{Packed, Wide};
use alloc::vec::Vec;

#[derive(Debug, Default)]
pub(crate) struct PassCounts {
    /// For each pass, the slots of its weights: the sums that are still to be multiplied by them, and those from wide steps.
    slots: Vec<[Vec<f64>; 2]>,
    /// The forward tensor before each pass and after the last, with room to be wide.
    forward: Vec<Vec<f64>>,
    backward: [Vec<f64>; 2],
}

impl PassCounts {
    /// Counts of 0, for a forward matrix.
    pub fn new(matrix: &Matrix<'_, f64>) -> Result<Self> {
        let lens: Vec<_> = in_order(matrix).map(|view| view.lens[0]).chain([matrix.states]).collect();
        let slots = |view: &View<'_>| zeros(view.weights.len() * view.slots_per_weight());
        let tensor = |len: usize| zeros(2 * room(len));
        let largest = lens.iter().copied().max().unwrap_or(0);
        Ok(PassCounts {
            slots: in_order(matrix).map(|view| Ok([slots(&view)?, slots(&view)?])).collect::<Result<_>>()?,
            forward: lens.iter().copied().map(tensor).collect::<Result<_, _>>()?,
            backward: [tensor(largest)?, tensor(largest)?],
        })
    }

    /// For each pass, the count of each weight.
    pub fn totals(&self, matrix: &Matrix<'_, f64>) -> Vec<Vec<f64>> {
        let total = |(view, [plain, wide]): (View<'_>, &[Vec<f64>; 2])| {
            let sum = |slots: &[f64], at: usize| {
                slots[at * view.slots_per_weight()..][..view.slots_per_weight()].iter().sum::<f64>()
            };
            view.weights.iter().enumerate().map(|(at, weight)| weight * sum(plain, at) + sum(wide, at)).collect()
        };
        in_order(matrix).zip(&self.slots).map(total).collect()
    }

    /// One step, from vectors whose product with the matrix is 1.
    pub fn add(&mut self, processor: Processor, matrix: &Matrix<'_, f64>, forward: &[f64], backward: &[f64]) {
        let (states, [after, before]) = (matrix.states, &mut self.backward);
        self.forward[0][..states].copy_from_slice(&forward[..states]);
        after[..states].copy_from_slice(&backward[..states]);
        after[states..room(states)].fill(0.0);
        for (at, view) in in_order(matrix).enumerate().take(matrix.passes.len() - 1) {
            let [from, to] = &mut self.forward[at..at + 2] else { unreachable!("a tensor on each side") };
            tiles::apply(processor, &view, Action::Sum, from, to);
        }
        for (at, pass) in matrix.passes.iter().enumerate().rev() {
            let counter = Counter { forward: &self.forward[at], slots: &mut self.slots[at][0] };
            tiles::count_back(processor, &View::of(pass, matrix), after, before, counter);
            core::mem::swap(after, before);
        }
    }

    /// One step, from wide vectors in any units.
    pub fn add_wide(
        &mut self,
        processor: Processor,
        matrix: &Matrix<'_, f64>,
        forward: &[Packed],
        backward: &[Packed],
    ) {
        let [after, before] = &mut self.backward;
        wide::unpack(forward, &mut self.forward[0]);
        wide::unpack(backward, after);
        for (at, view) in in_order(matrix).enumerate() {
            let [from, to] = &mut self.forward[at..at + 2] else { unreachable!("a tensor on each side") };
            wide::apply(processor, &view, false, from, to);
        }
        let (mantissas, exponents) = planes(&self.forward[matrix.passes.len()], matrix.states);
        let terms =
            || backward.iter().zip(mantissas.iter().zip(exponents)).map(|(entry, (m, e))| (entry[0] * m, entry[1] + e));
        let unit = terms().fold(f64::NEG_INFINITY, |unit, term| if term.1 > unit { term.1 } else { unit });
        let sum: f64 = terms().map(|(mantissa, exponent)| Wide { mantissa, exponent }.in_units(unit)).sum();
        for (at, pass) in matrix.passes.iter().enumerate().rev() {
            let view = View::of(pass, matrix);
            let tensors = [planes(&self.forward[at], view.lens[0]), planes(after, view.lens[1])];
            if !view.weights.is_empty() {
                view.for_each_product(
                    processor,
                    Widely { tensors, unit, scale: 1.0 / sum, slots: &mut self.slots[at][1] },
                );
            }
            if at > 0 {
                wide::apply(processor, &view, true, after, before);
                core::mem::swap(after, before);
            }
        }
    }
}

struct Widely<'a> {
    tensors: [(&'a [f64], &'a [f64]); 2],
    unit: f64,
    scale: f64,
    slots: &'a mut [f64],
}

impl Visitor for Widely<'_> {
    #[cfg_attr(optimized, inline(always))]
    fn visit<V: Doubles>(&mut self, product: Product<V>) {
        let [before, after] = self.tensors;
        let exponent = product.read(0, before.1).plus(product.read(1, after.1)).shifted(-self.unit);
        let mantissa = product.read(0, before.0).times(product.read(1, after.0)).scaled(self.scale);
        let count = power_of_two(exponent).times(product.weight).times(mantissa);
        store_at(self.slots, product.slot, count.plus(V::load_at(count.proof(), self.slots, product.slot)));
    }
}
