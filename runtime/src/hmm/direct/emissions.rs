//! One observation's emissions, for all the states.

use super::{pitch, run_doubles, with_cells};
use crate::error::ErrorKind;
use crate::hmm::computed::find_logs;
use crate::hmm::density::normal_log;
use crate::hmm::evidence::Source;
use crate::hmm::feed::{Engine, on_grid};
use crate::hmm::outputs::joint_logs;
use crate::model::tables::{BLOCK, padded};
use crate::number::elementary::exp;
use crate::number::float::Sealed;
use crate::number::simd::{DoublesTask, Processor};
use crate::number::vector::{Doubles, Vector, cells_mut};

const NEVER: f64 = f64::NEG_INFINITY;

/// An emission with a smaller logarithm counts as having underflowed, since its products would be subnormal and slow.
const NEGLIGIBLE: f64 = -620.0;

/// The floats that [`write_logs`] works in.
#[inline(always)]
pub(crate) fn logs_len(engine: &Engine<'_>) -> usize {
    padded(engine.states()) + if engine.computes_outputs() { engine.states() + 4 } else { 0 }
}

/// Whether each state emits one normal distribution with independent components, which are laid out in rows.
#[inline(always)]
pub(crate) fn has_normal_rows(engine: &Engine<'_>) -> bool {
    engine.source == Source::Values && !engine.tables.normals.is_empty()
}

/// Starts `work` with each state's log-likelihood of an observation, less the greatest, and returns that. The rest of
/// the row's last vector is no greater.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn write_logs(
    engine: &Engine<'_>,
    is_scalar: bool,
    values: &[f64],
    work: &mut [f64],
) -> Result<f64, ErrorKind> {
    let (states, mut shared) = (engine.states(), [0.0]);
    let len = if is_scalar { states } else { pitch(states) };
    if has_normal_rows(engine) {
        let row = &mut work[..len];
        return run_doubles(is_scalar, &mut Normals { engine, values, row }).ok_or(ErrorKind::InvalidObservation);
    } else if engine.computes_outputs() {
        let (row, work) = work.split_at_mut(states);
        shared[0] = joint_logs(Processor::current(), &engine.tables, (values, 1), row, work)?;
    } else {
        let rows = (&mut work[..states], &mut [0.0; 2][..]);
        find_logs::<f64>((), engine, (values, 1), rows, &mut shared).ok_or(engine.source.invalid())?;
    }
    work[states..len].fill(NEVER);
    Ok(shared[0] + run_doubles(is_scalar, TakeGreatest(&mut work[..len])))
}

/// Gives the greatest, unless a component is not valid.
pub(crate) struct Normals<'a> {
    pub engine: &'a Engine<'a>,
    pub values: &'a [f64],
    pub row: &'a mut [f64],
}

impl DoublesTask for &mut Normals<'_> {
    type Output = Option<f64>;

    #[cfg_attr(optimized, inline(always))]
    fn run<V: Doubles>(self, token: V::Token) -> Option<f64> {
        with_cells!(V, self.engine.states(), count => self.write::<V>(token, count))
    }
}

impl Normals<'_> {
    #[cfg_attr(optimized, inline(always))]
    #[allow(clippy::needless_range_loop, reason = "a constant range folds away even in a build for size")]
    pub fn write<V: Doubles>(&mut self, token: V::Token, count: usize) -> Option<f64> {
        let Normals { engine, values, row } = self;
        let (dimension, normals) = (engine.tables.shape.dimension, engine.tables.normal_blocks());
        let (values, row) = (&values[..dimension], &mut row[..count * V::WIDTH]);
        for component in 0..dimension {
            (!values[component].is_infinite()).then_some(())?;
        }
        for (cell, logs) in cells_mut::<V>(row, count).iter_mut().enumerate() {
            let (block, at) = (&normals[cell * V::WIDTH / BLOCK * dimension..][..dimension], cell * V::WIDTH % BLOCK);
            let mut log = V::fill(token, 0.0);
            for component in 0..dimension {
                if !values[component].is_nan() {
                    let [means, scales, constants] = &block[component];
                    let terms =
                        [V::load_at(token, means, at), V::load_at(token, scales, at), V::load_at(token, constants, at)];
                    log = normal_log(log, V::fill(token, values[component]), terms);
                }
            }
            *logs = log.array();
        }
        Some(TakeGreatest(row).run::<V>(token))
    }
}

/// Subtracts a row's greatest logarithm from each, unless all are -∞, and gives it.
pub(crate) struct TakeGreatest<'a>(pub &'a mut [f64]);

impl DoublesTask for TakeGreatest<'_> {
    type Output = f64;

    #[cfg_attr(all(optimized, feature = "arrays"), inline(always))]
    #[cfg_attr(not(feature = "arrays"), inline(never))]
    fn run<V: Doubles>(self, token: V::Token) -> f64 {
        let (row, mut top) = (cells_mut::<V>(self.0, self.0.len() / V::WIDTH), V::fill(token, NEVER));
        for logs in &*row {
            top = V::load(token, logs).greater(top);
        }
        let greatest = if top.greatest_lane() > NEVER { top.greatest_lane() } else { 0.0 };
        for logs in row {
            *logs = V::load(token, logs).minus(V::fill(token, greatest)).array();
        }
        greatest
    }
}

/// [`TakeGreatest`] on plain floats.
#[inline]
pub(crate) fn subtract_greatest(logs: &mut [f64]) -> f64 {
    TakeGreatest(logs).run::<f64>(())
}

/// Turns logarithms, none above 0, into probabilities. Returns a bound in each lane below those that are not truly 0.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn exponentiate<V: Vector>(token: V::Token, row: &mut [V::Array]) -> V {
    let (never, one) = (V::fill(token, V::Float::NEG_INFINITY), V::fill(token, V::Float::ONE));
    let mut least = one;
    for entries in row {
        let log = V::load(token, entries);
        let probability = log.if_above(log.constant(NEGLIGIBLE), exp::<V, true>(log), log.constant(0.0));
        (*entries, least) = (probability.array(), least.lesser(log.if_equal(never, one, probability)));
    }
    least
}

/// Rounds logarithms, none above 0, as the kernels' are.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn round_to_grid<V: Vector>(token: V::Token, row: &mut [V::Array], grid: f64) {
    for logs in row {
        *logs = on_grid(V::load(token, logs), grid).array();
    }
}
