//! The forward recursion of a stream: in plain floats where that loses no state, and otherwise in wide numbers.

use super::{Seen, read};
use crate::error::ErrorKind;
use crate::hmm::direct::emissions::exponentiate;
use crate::hmm::direct::product::{Dense, KernelStep, is_small};
use crate::hmm::direct::{run, with_cells};
use crate::hmm::feed::{Engine, weigh_by_logs};
use crate::hmm::kernel::{Bounds, KernelFloat, Watch, wide_product, wide_step};
use crate::hmm::model::{self, Model};
use crate::hmm::solo::narrow;
use crate::model::tables::{BLOCK, Direction, Tables, padded};
use crate::number::Total;
use crate::number::elementary::ln_near_one;
use crate::number::float::Float;
use crate::number::simd::{Processor, Task};
use crate::number::vector::{Vector, cells, cells_mut};
use crate::number::wide::{self, Packed, Wide};
use core::f64::consts::LN_2;

/// Below this, the exponent is moved into the logarithm. Until then a processor without doubles needs none.
const LEAST_EXPONENT: i32 = -(1 << 16);

/// What a stream knows beside its buffer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tracker<F> {
    pub steps: u64,
    /// The prediction is held as floats in units of 2^this, or else as wide numbers.
    pub unit: Option<i32>,
    /// The likelihood is `recent` × 2^`exponent` × e^`supplied`.
    recent: F,
    exponent: i32,
    pub supplied: Total,
}

/// The parts of a buffer of `scoring_len` floats. Only the first two last from one signal to the next.
pub(super) struct Parts<'a> {
    pub filtered: &'a mut [f64],
    /// P(next state | signals so far).
    pub predicted: &'a mut [f64],
    /// An observation's log-likelihoods, and its components at the end.
    pub row: &'a mut [f64],
    pub staging: &'a mut [f64],
    pub vector: &'a mut [f64],
    pub scratch: &'a mut [f64],
}

impl<'a> Parts<'a> {
    #[inline(always)]
    pub fn of(buffer: &'a mut [f64], extent: usize) -> Self {
        let stride = padded(extent);
        let (filtered, rest) = buffer.split_at_mut(stride);
        let (predicted, rest) = rest.split_at_mut(2 * stride);
        let (row, rest) = rest.split_at_mut(2 * stride + BLOCK);
        let (staging, rest) = rest.split_at_mut(stride);
        let (vector, scratch) = rest.split_at_mut(2 * stride);
        Parts { filtered, predicted, row, staging, vector, scratch }
    }
}

#[inline(always)]
fn floats<F: Float>(buffer: &mut [f64]) -> &mut [F] {
    bytemuck::must_cast_slice_mut(buffer)
}

#[inline(always)]
fn wides(buffer: &mut [f64], len: usize) -> &mut [Packed] {
    &mut buffer.as_chunks_mut().0[..len]
}

impl<F: KernelFloat> Tracker<F> {
    pub const START: Self = Tracker { steps: 0, unit: None, recent: F::ONE, exponent: 0, supplied: Total::ZERO };

    #[inline]
    pub fn log_likelihood(&self) -> f64 {
        // A processor without doubles is spared their division.
        let recent = if size_of::<F>() == 4 {
            ln_near_one(F::Scalar::fill((), self.recent)).sum_of_lanes().into()
        } else {
            Wide::new(self.recent.into()).ln()
        };
        recent + f64::from(self.exponent) * LN_2 + self.supplied.value()
    }

    /// Takes a signal, or a missing one, and returns whether plain floats did. An error changes nothing that lasts.
    #[cfg_attr(optimized, inline(always))]
    pub fn advance<M: Model>(
        &mut self,
        model: &M,
        signal: Option<&M::Signal>,
        buffer: &mut [f64],
    ) -> Result<bool, ErrorKind> {
        let engine = model::engine(model);
        let (tables, parts) = (&engine.tables, Parts::of(buffer, engine.extent()));
        let seen = read::<M>(&engine, signal, parts.row)?;
        if self.exponent < LEAST_EXPONENT {
            self.add(f64::from(LEAST_EXPONENT) * LN_2);
            self.exponent -= LEAST_EXPONENT;
        }
        if let Some(unit) = self.unit {
            let (states, pool) = (engine.states(), F::pick(tables.singles, tables.probabilities));
            let (staging, mut stored) = (floats::<F>(parts.staging), None);
            match seen {
                Seen::Signal(code) if tables.has_emission_rows() => {
                    stored = Some(&tables.shape.emissions.rows.of(pool)[code * tables.shape.emissions.stride..]);
                }
                Seen::Signal(code) => {
                    tables.emission_row(pool, code, F::ONE, &mut staging[..states]);
                    staging[states..padded(states)].fill(F::ZERO);
                }
                Seen::Logs(_) => {}
            }
            let step = &mut Narrow {
                engine: &engine,
                stored,
                logs: matches!(seen, Seen::Logs(_)).then_some(parts.row),
                staging,
                filtered: floats(parts.filtered),
                predicted: floats(parts.predicted),
                vector: floats(parts.vector),
                scratch: parts.scratch,
            };
            if let Some(sum) = run(M::IS_SCALAR, step) {
                self.count(sum, unit);
                self.unit = Some(-F::TOP);
                if let Seen::Logs(taken) = seen {
                    self.add(taken);
                }
                return Ok(true);
            }
        }
        // Where `F` holds every number of the model, firmware needs no other copy of them.
        let is_possible = match tables.shape.fits_singles {
            true => self.advance_wide::<M, F>(model, seen, buffer),
            false => self.advance_wide::<M, f64>(model, seen, buffer),
        };
        if is_possible { Ok(false) } else { Err(ErrorKind::Impossible) }
    }

    /// Counts a step of probability `factor` × 2^`exponent`.
    #[inline(always)]
    fn count(&mut self, factor: F, exponent: i32) {
        let product = self.recent * factor;
        self.recent = product * F::power_of_two(-product.exponent());
        self.exponent += exponent + product.exponent();
        self.steps += 1;
    }

    #[cfg_attr(feature = "arrays", inline)]
    #[cfg_attr(not(feature = "arrays"), inline(never))]
    fn add(&mut self, log: f64) {
        self.supplied += log;
    }

    /// Writes the prediction as wide numbers. `pool` is the model's, in any float that holds them all.
    #[cfg_attr(optimized, inline(always))]
    pub fn widen<P: Float>(&self, (tables, pool): (&Tables<'_>, &[P]), predicted: &mut [f64], vector: &mut [Packed]) {
        if let Some(unit) = self.unit {
            let entries = vector.iter_mut().zip(&*floats::<F>(predicted));
            entries.for_each(|(to, &entry)| *to = Wide::scaled(entry.into(), unit.into()).pack());
        } else if self.steps == 0 {
            vector
                .iter_mut()
                .zip(tables.boundary_in(pool, Direction::Forward))
                .for_each(|(to, entry)| *to = entry.pack());
        } else {
            vector.copy_from_slice(wides(predicted, vector.len()));
        }
    }

    /// Reads the tables in `P`, and returns whether the step is possible.
    #[cold]
    #[inline(never)]
    fn advance_wide<M: Model, P: Float>(&mut self, model: &M, seen: Seen, buffer: &mut [f64]) -> bool {
        let (engine, processor) = (model::engine(model), Processor::current());
        let (tables, states, parts) = (&engine.tables, engine.states(), Parts::of(buffer, engine.extent()));
        let pool = P::pick(tables.singles, tables.probabilities);
        let (vector, row, mut taken) = (wides(parts.vector, states), &mut parts.row[..states], 0.0);
        self.widen((tables, pool), parts.predicted, vector);
        match seen {
            Seen::Logs(greatest) if engine.is_computed() => {
                taken = greatest + weigh_by_logs::<F>(processor, vector, row)
            }
            Seen::Signal(code) if !engine.is_computed() => {
                let row = &mut floats::<P>(row)[..states];
                tables.emission_row(pool, code, P::ONE, row);
                wide::multiply(vector, row.iter().map(|&entry| Wide::new(entry.into())));
            }
            _ => {}
        }
        let sum = wide::sum(vector);
        if sum.is_zero() {
            return false;
        }
        let mantissa = F::from_f64(sum.mantissa);
        let inverse = Wide { mantissa: (F::ONE / mantissa).into(), exponent: -sum.exponent };
        for (entry, share) in vector.iter_mut().zip(floats::<F>(parts.filtered)) {
            *share = F::from_f64(Wide::from(*entry).in_units(sum.exponent)) / mantissa;
            *entry = (Wide::from(*entry) * inverse).pack();
        }
        if tables.shape.has_passes() {
            wide_step(processor, tables, Direction::Forward, vector, parts.scratch);
        } else {
            wide_product(&tables.matrix(&tables.shape.lanes[0], pool), vector, parts.scratch);
        }

        self.unit = narrow(vector, &mut floats::<F>(parts.predicted)[..padded(states)]).map(|unit| unit as i32);
        if self.unit.is_none() {
            wides(parts.predicted, states).copy_from_slice(vector);
        }
        self.count(mantissa, 0);
        // An exponent from supplied likelihoods can pass any integer.
        self.add(taken + sum.exponent * LN_2);
        true
    }
}

/// A step in plain floats. It gives the step's probability, in the prediction's units; or changes nothing that lasts, if it
/// could lose a state.
struct Narrow<'a, F> {
    engine: &'a Engine<'a>,
    /// The emissions are in a table, or these are their logarithms, or else they are staged.
    stored: Option<&'a [F]>,
    logs: Option<&'a [f64]>,
    staging: &'a mut [F],
    filtered: &'a mut [F],
    predicted: &'a mut [F],
    vector: &'a mut [F],
    scratch: &'a mut [f64],
}

impl<F: KernelFloat> Task<F> for &mut Narrow<'_, F> {
    type Output = Option<F>;

    #[cfg_attr(optimized, inline(always))]
    fn run<Widest, V>(self, token: Widest::Token) -> Option<F>
    where
        Widest: Vector<Float = F>,
        V: Vector<Float = F, Token = Widest::Token>,
    {
        with_cells!(V, self.engine.states(), count => self.take::<V>(token, count))
    }
}

impl<F: KernelFloat> Narrow<'_, F> {
    #[cfg_attr(optimized, inline(always))]
    fn take<V: Vector<Float = F>>(&mut self, token: V::Token, count: usize) -> Option<F> {
        let Narrow { engine, stored, logs, staging, filtered, predicted, vector, scratch } = self;
        let (tables, shape) = (&engine.tables, engine.tables.shape);
        let mut least = F::from_f64(shape.least_emission);
        if let Some(logs) = *logs {
            let row = cells_mut::<V>(staging, count);
            for (cell, entries) in row.iter_mut().enumerate() {
                for (entry, &log) in entries.as_mut().iter_mut().zip(&logs[cell * V::WIDTH..][..V::WIDTH]) {
                    // Only a true 0 may keep a logarithm of -∞.
                    let least = if log == f64::NEG_INFINITY { F::NEG_INFINITY } else { F::ZERO - F::MAX };
                    *entry = if F::from_f64(log) > least { F::from_f64(log) } else { least };
                }
            }
            least = exponentiate::<V>(token, row).least_lane();
        }
        let bounds = Bounds::<F>::from_least(F::from_f64(shape.least_transition) * least, 2);

        let (weighed, next) = vector.split_at_mut(padded(shape.states));
        let (predicted, mut sum) = (cells_mut::<V>(predicted, count), V::fill(token, F::ZERO));
        let emissions = cells::<V>(stored.unwrap_or(staging), count);
        for (cell, entries) in cells_mut::<V>(weighed, count).iter_mut().enumerate() {
            let product = V::load(token, &predicted[cell]).times(V::load(token, &emissions[cell]));
            (*entries, sum) = (product.array(), if cell == 0 { product } else { sum.plus(product) });
        }
        if !is_small(shape) {
            next[..shape.states].copy_from_slice(&weighed[..shape.states]);
            let step = KernelStep { vector: next, spare: staging, scratch };
            step.sum(engine, Direction::Forward, bounds.excused == F::ZERO);
        }
        let matrix = Dense::<V>::new(token, shape, Direction::Forward, F::pick(tables.singles, tables.probabilities));
        let (next, mut watch) =
            (cells_mut::<V>(next, count), Watch::<V>::new(token, bounds.excused, Some(shape.states)));
        for (cell, entries) in next.iter_mut().enumerate() {
            let product = if is_small(shape) { matrix.sum(weighed, cell) } else { V::load(token, entries) };
            watch.see(product, true, cell + 1 == count);
            *entries = product.array();
        }
        let sum = sum.sum_of_lanes();
        // An emission that would be subnormal became 0 above, and what that lost must be below the rounding of every entry.
        let lost = if logs.is_some() { F::TOP + F::LEAST_EXPONENT + 25 } else { F::FLOOR };
        let floor = F::power_of_two(lost.max(F::FLOOR));
        if !(sum >= floor && watch.least.least_lane() >= floor) {
            return None;
        }
        let (inverse, top) = (V::fill(token, F::ONE / sum), V::fill(token, F::power_of_two(F::TOP)));
        let (filtered, weighed) = (cells_mut::<V>(filtered, count), cells::<V>(weighed, count));
        for cell in 0..count {
            predicted[cell] = V::load(token, &next[cell]).times(inverse.times(top)).array();
            filtered[cell] = V::load(token, &weighed[cell]).times(inverse).array();
        }
        Some(sum)
    }
}
