//! Passes on numbers that each have their own exponent. A tensor is its mantissas, and then as much room for its exponents.

use super::products::{Product, Visitor};
use super::tiles::{self};
use super::{Action, View, in_order, room};
use crate::model::factored::Mode;
use crate::model::tables::{BLOCK, Form, Matrix};
use crate::number::elementary::ROUNDER;
use crate::number::simd::{DoublesTask, Processor};
use crate::number::vector::store_at;
use crate::number::vector::{Doubles, cells_mut};
use crate::number::wide::{Packed, Wide};

/// Terms are added with the greatest at this exponent, so that even a subnormal weight leaves them normal.
const LIFT: f64 = 900.0;

const NEVER: f64 = f64::NEG_INFINITY;

/// 2^`exponent`, up to 2^1000. For NaN, and where a weight could make it subnormal and so slow, it is 0.
#[cfg_attr(optimized, inline(always))]
pub(super) fn power_of_two<V: Doubles>(exponent: V) -> V {
    let power = exponent.lesser(exponent.constant(1000.0)).shifted(ROUNDER + 1023.0).low_bits_as_exponent();
    exponent.if_above(exponent.constant(-900.0), power, exponent.constant(0.0))
}

pub(super) fn planes(tensor: &[f64], len: usize) -> (&[f64], &[f64]) {
    tensor[..2 * room(len)].split_at(room(len))
}

fn planes_mut(tensor: &mut [f64], len: usize) -> (&mut [f64], &mut [f64]) {
    tensor[..2 * room(len)].split_at_mut(room(len))
}

pub(super) fn unpack(vector: &[Packed], tensor: &mut [f64]) {
    let (mantissas, exponents) = planes_mut(tensor, vector.len());
    mantissas[vector.len()..].fill(0.0);
    exponents[vector.len()..].fill(NEVER);
    for (entry, (mantissa, exponent)) in vector.iter().zip(mantissas.iter_mut().zip(exponents)) {
        [*mantissa, *exponent] = *entry;
    }
}

/// Multiplies a wide vector by a matrix of passes.
pub(crate) fn wide_passes(processor: Processor, matrix: &Matrix<'_, f64>, vector: &mut [Packed], work: &mut [f64]) {
    let (mut before, mut after) = work.split_at_mut(work.len() / (2 * BLOCK) * BLOCK);
    unpack(vector, before);
    for view in in_order(matrix) {
        apply(processor, &view, matrix.form == Form::PassesBack, before, after);
        core::mem::swap(&mut before, &mut after);
    }
    let (mantissas, exponents) = planes(before, vector.len());
    for (entry, (&mantissa, &exponent)) in vector.iter_mut().zip(mantissas.iter().zip(exponents)) {
        *entry = if mantissa < 1.0 {
            Wide { mantissa: 2.0 * mantissa, exponent: exponent - 1.0 }.pack()
        } else {
            [mantissa, exponent]
        };
    }
}

pub(super) fn apply(processor: Processor, view: &View<'_>, is_back: bool, from: &[f64], to: &mut [f64]) {
    let source = usize::from(is_back);
    let (from, (mantissas, exponents)) = (planes(from, view.lens[source]), planes_mut(to, view.lens[1 - source]));
    mantissas.fill(0.0);
    exponents.fill(NEVER);
    if view.mode == Mode::Transpose {
        let action = if is_back { Action::SumBack } else { Action::Sum };
        tiles::apply(processor, view, action, from.0, mantissas);
        return tiles::apply(processor, view, action, from.1, exponents);
    }
    view.for_each_product(processor, Exponents { source, from: from.1, to: exponents });
    view.for_each_product(processor, Mantissas { source, from, units: exponents, to: mantissas });
    processor.run_doubles(Normalize { mantissas, exponents });
}

/// Finds each sum's greatest exponent.
struct Exponents<'a> {
    source: usize,
    from: &'a [f64],
    to: &'a mut [f64],
}

impl Visitor for Exponents<'_> {
    #[cfg_attr(optimized, inline(always))]
    fn visit<V: Doubles>(&mut self, product: Product<V>) {
        let (weight, at) = (product.weight, product.at[1 - self.source]);
        let exponent =
            weight.if_above(weight.constant(0.0), product.read(self.source, self.from), weight.constant(NEVER));
        if product.is_spread && self.source == 1 {
            self.to[at] = self.to[at].max(exponent.greatest_lane());
        } else {
            store_at(self.to, at, exponent.greater(V::load_at(weight.proof(), self.to, at)));
        }
    }
}

struct Mantissas<'a> {
    source: usize,
    from: (&'a [f64], &'a [f64]),
    units: &'a [f64],
    to: &'a mut [f64],
}

impl Visitor for Mantissas<'_> {
    #[cfg_attr(optimized, inline(always))]
    fn visit<V: Doubles>(&mut self, product: Product<V>) {
        let (source, at) = (self.source, product.at[1 - self.source]);
        let gap = product.read(source, self.from.1).minus(product.read(1 - source, self.units));
        let term = product.read(source, self.from.0).times(power_of_two(gap.shifted(LIFT))).times(product.weight);
        if product.is_spread && source == 1 {
            self.to[at] += term.sum_of_lanes();
        } else {
            store_at(self.to, at, term.plus(V::load_at(term.proof(), self.to, at)));
        }
    }
}

struct Normalize<'a> {
    mantissas: &'a mut [f64],
    exponents: &'a mut [f64],
}

impl DoublesTask for Normalize<'_> {
    type Output = ();

    #[cfg_attr(optimized, inline(always))]
    fn run<V: Doubles>(self, token: V::Token) {
        let (count, zero) = (self.mantissas.len() / V::WIDTH, V::fill(token, 0.0));
        for (mantissa, exponent) in
            cells_mut::<V>(self.mantissas, count).iter_mut().zip(cells_mut::<V>(self.exponents, count))
        {
            let sum = V::load(token, mantissa);
            let (near_one, own) = sum.split_near_one();
            *mantissa = sum.if_above(zero, near_one, zero).array();
            *exponent = V::load(token, exponent).plus(own.shifted(-LIFT)).array();
        }
    }
}
