//! The distribution of the current state, kept up to date.

use super::with_step;
use crate::error::{ErrorKind, Result, expect_len};
use crate::hmm::chains;
use crate::hmm::feed::{Domain, Engine, Feed};
use crate::hmm::kernel::{Bounds, CHUNK, Emissions, KernelFloat, Pairs, Run, wide_step};
use crate::hmm::model::{self, Model};
use crate::hmm::solo::decode::best_state;
use crate::hmm::solo::{assign_boundary, narrow};
use crate::hmm::stage::{Part, Plan, Stage};
use crate::model::tables::{Direction, padded};
use crate::number::Total;
use crate::number::float::{Float, Sealed};
use crate::number::simd::Processor;
use crate::number::wide::{self, Packed, Wide};
use crate::observation::INVALID;

/// Tracks P(current state | signals so far), one signal at a time. It never allocates, and never loses a state, however
/// improbable that becomes. The model's `end` states play no part, since a stream has no end.
#[derive(Clone, Debug)]
pub struct Filter<M: Model> {
    model: M,
    buffer: M::Buffer,
    progress: Progress<M::Float>,
}

#[derive(Clone, Copy, Debug)]
struct Progress<F> {
    steps: u64,
    /// Whether the prediction is held as floats that sum to 2^TOP, or else as wide numbers that sum to 1.
    is_narrow: bool,
    /// The likelihood is `recent` × 2^`exponent` × e^`supplied`.
    recent: F,
    exponent: i64,
    supplied: Total,
}

impl<F: Float> Progress<F> {
    const START: Self = Progress { steps: 0, is_narrow: false, recent: F::ONE, exponent: 0, supplied: Total::ZERO };

    /// Counts a step of probability `factor` × 2^`exponent`.
    #[inline]
    fn count(&mut self, factor: F, exponent: i64) {
        let product = self.recent * factor;
        self.recent = product * F::power_of_two(-product.exponent());
        self.exponent = self.exponent.saturating_add(exponent).saturating_add(product.exponent().into());
        self.steps += 1;
    }
}

/// The parts of a filter's buffer. Only the first two last from one signal to the next.
struct Parts<'a> {
    filtered: &'a mut [f64],
    /// P(next state | signals so far).
    predicted: &'a mut [f64],
    work: Work<'a>,
}

struct Work<'a> {
    row: &'a mut [f64],
    staging: &'a mut [f64],
    vector: &'a mut [f64],
    scratch: &'a mut [f64],
}

impl<'a> Parts<'a> {
    #[inline]
    fn of(buffer: &'a mut [f64], extent: usize) -> Self {
        let stride = padded(extent);
        let (filtered, rest) = buffer.split_at_mut(stride);
        let (predicted, rest) = rest.split_at_mut(2 * stride);
        let (row, rest) = rest.split_at_mut(2 * stride + 3);
        let (staging, rest) = rest.split_at_mut(stride);
        let (vector, scratch) = rest.split_at_mut(2 * stride);
        Parts { filtered, predicted, work: Work { row, staging, vector, scratch } }
    }
}

#[inline]
fn floats<F: Float>(buffer: &mut [f64], len: usize) -> &mut [F] {
    &mut bytemuck::cast_slice_mut(buffer)[..len]
}

fn wides(buffer: &mut [f64], len: usize) -> &mut [Packed] {
    &mut buffer.as_chunks_mut().0[..len]
}

impl<M: Model> Filter<M> {
    #[doc(hidden)]
    pub const fn new(model: M, buffer: M::Buffer) -> Self {
        Filter { model, buffer, progress: Progress::START }
    }

    /// Takes the next signal.
    ///
    /// # Errors
    /// If it is not a signal, or cannot follow the ones before. The filter is then as it was.
    #[inline]
    pub fn push(&mut self, signal: M::Signal) -> Result<()> {
        self.advance(Some(&signal))
    }

    /// Lets a step pass unobserved. If every path has stopped in a silent state, the log-likelihood becomes -∞.
    #[inline]
    pub fn push_missing(&mut self) {
        if self.advance(None).is_err() {
            self.progress.supplied = f64::NEG_INFINITY.into();
        }
    }

    #[inline]
    fn advance(&mut self, signal: Option<&M::Signal>) -> Result<()> {
        let (engine, progress) = (model::engine(&self.model), &mut self.progress);
        let (tables, mut parts) = (engine.tables, Parts::of(self.buffer.as_mut(), engine.extent()));
        let code = signal.map_or(tables.shape.signals as u32, |signal| model::code::<M>(tables.shape, signal));
        if progress.is_narrow && !engine.needs_staging() && code != INVALID {
            let (shape, pool) = (&tables.shape.emissions, M::Float::pick(tables.singles, tables.probabilities));
            let emissions = &shape.rows.of(pool)[code as usize * shape.stride..];
            if step_narrow::<M>(&engine, (emissions, tables.shape.least_emission), &mut parts, progress) {
                return Ok(());
            }
        }
        let step = progress.steps as usize;
        with_step(&self.model, signal, |feed| step_carefully::<M>(feed, parts, progress))
            .map_err(|error| error.after(step))
    }

    /// P(current state | signals so far), for each state. Before any signal, the start distribution.
    #[inline]
    pub fn probabilities(&self) -> &[M::Float] {
        let tables = self.model.tables();
        let start = tables.shape.start.of(M::Float::pick(tables.singles, tables.probabilities));
        let shares = if self.progress.steps == 0 { start } else { bytemuck::cast_slice(self.buffer.as_ref()) };
        &shares[..tables.shape.states]
    }

    /// Writes P(a chain's current state | signals so far), for each state of each chain in turn.
    ///
    /// # Errors
    /// If the buffer does not have an entry for each of those.
    pub fn chain_probabilities_into(&self, probabilities: &mut [f64]) -> Result<()> {
        let (tables, mut buffer) = (self.model.tables(), self.model.buffer());
        expect_len(chains::sizes(&tables).sum(), probabilities.len())?;
        let (joint, work) = buffer.as_mut().split_at_mut(tables.shape.states);
        joint.iter_mut().zip(self.probabilities()).for_each(|(to, &share)| *to = share.into());
        chains::write_shares(&tables, joint, work, probabilities);
        Ok(())
    }

    /// The first of the states with the greatest [probability](Self::probabilities).
    pub fn most_likely(&self) -> M::State {
        model::state(&self.model, best_state(self.probabilities().iter().map(|&share| share.into())).0)
    }

    /// ln P(signals so far).
    pub fn log_likelihood(&self) -> f64 {
        Wide::scaled(self.progress.recent.into(), self.progress.exponent as f64).ln() + self.progress.supplied.value()
    }

    /// The number of signals taken, missing ones included.
    pub fn steps(&self) -> u64 {
        self.progress.steps
    }

    /// Forgets every signal.
    pub fn reset(&mut self) {
        self.progress = Progress::START;
    }

    /// Writes P(state `ahead` steps from now | signals so far), for each state. The next step is 1.
    ///
    /// # Errors
    /// If the buffer does not have an entry for each state.
    pub fn forecast_states_into(&self, ahead: usize, probabilities: &mut [M::Float]) -> Result<()> {
        expect_len(self.model.tables().shape.states, probabilities.len())?;
        probabilities.copy_from_slice(self.probabilities());
        let mut future = self.clone();
        for _ in 0..ahead {
            future.push_missing();
            // The start distribution is also that of the first step.
            if future.probabilities() == probabilities && future.steps() > self.steps() + 1 {
                break;
            }
            probabilities.copy_from_slice(future.probabilities());
        }
        Ok(())
    }

    /// Writes P(signal `ahead` steps from now | signals so far), for each signal. The next step is 1.
    ///
    /// # Errors
    /// If the buffer does not have an entry for each signal.
    pub fn forecast_signals_into(&self, ahead: usize, probabilities: &mut [M::Float]) -> Result<()> {
        let (tables, mut buffer) = (self.model.tables(), self.model.buffer());
        expect_len(tables.shape.signals, probabilities.len())?;
        let (row, rest) = buffer.as_mut().split_at_mut(tables.shape.states);
        let shares = floats(rest, row.len());
        self.forecast_states_into(ahead, shares)?;
        for (signal, probability) in probabilities.iter_mut().enumerate() {
            tables.emission_row(tables.probabilities, signal, 1.0, row);
            *probability =
                M::Float::from_f64(row.iter().zip(&*shares).map(|(emission, &share)| emission * share.into()).sum());
        }
        Ok(())
    }

    /// [`forecast_states_into`](Self::forecast_states_into) a new vector.
    #[cfg(feature = "arrays")]
    pub fn forecast_states(&self, ahead: usize) -> alloc::vec::Vec<M::Float> {
        let mut probabilities = alloc::vec![M::Float::ZERO; self.model.tables().shape.states];
        self.forecast_states_into(ahead, &mut probabilities).expect("an entry for each state");
        probabilities
    }

    /// [`forecast_signals_into`](Self::forecast_signals_into) a new vector.
    #[cfg(feature = "arrays")]
    pub fn forecast_signals(&self, ahead: usize) -> alloc::vec::Vec<M::Float> {
        let mut probabilities = alloc::vec![M::Float::ZERO; self.model.tables().shape.signals];
        self.forecast_signals_into(ahead, &mut probabilities).expect("an entry for each signal");
        probabilities
    }
}

/// Takes a step in plain floats, given its emissions and a bound below them; or changes nothing if that could lose a state.
#[inline]
fn step_narrow<M: Model>(
    engine: &Engine<'_>,
    (emissions, least): (&[M::Float], f64),
    parts: &mut Parts<'_>,
    progress: &mut Progress<M::Float>,
) -> bool {
    let (states, bounds) =
        (engine.states(), Bounds::<M::Float>::plain(engine.tables.shape.least_transition * least, 2));
    let (predicted, weighed) =
        (floats::<M::Float>(parts.predicted, states), floats::<M::Float>(parts.work.row, states));
    let next = floats::<M::Float>(parts.work.vector, padded(states));
    for ((weighed, &predicted), &emission) in weighed.iter_mut().zip(&*predicted).zip(emissions) {
        *weighed = predicted * emission;
    }
    let sum = sum_of(weighed);
    next[..states].copy_from_slice(weighed);
    let is_trusted = if M::step(next) {
        next[..states].iter().all(|&entry| entry >= bounds.floor || entry == bounds.excused)
    } else {
        next[..states].copy_from_slice(predicted);
        step_stored(engine, emissions, bounds, next, parts.work.scratch)
    };
    if !(is_trusted && sum >= bounds.floor) {
        return false;
    }
    let (inverse, top) = (M::Float::ONE / sum, M::Float::power_of_two(M::Float::TOP));
    predicted.iter_mut().zip(&*next).for_each(|(to, &entry)| *to = entry * (inverse * top));
    floats::<M::Float>(parts.filtered, states).iter_mut().zip(&*weighed).for_each(|(to, &entry)| *to = entry * inverse);
    progress.count(sum, (-M::Float::TOP).into());
    true
}

/// Several running sums, so that a long vector's additions do not wait for one another.
#[inline]
fn sum_of<F: Float>(values: &[F]) -> F {
    let (blocks, rest) = values.as_chunks::<8>();
    let sums = blocks.iter().copied().reduce(|sums, block| core::array::from_fn(|place| sums[place] + block[place]));
    sums.iter().flatten().chain(rest).copied().reduce(|sum, value| sum + value).unwrap_or(F::ZERO)
}

fn step_stored<F: KernelFloat>(
    engine: &Engine<'_>,
    emissions: &[F],
    bounds: Bounds<F>,
    vector: &mut [F],
    scratch: &mut [f64],
) -> bool {
    let (tables, Some(sums)) = (&engine.tables, F::sums(engine.kernels)) else { return false };
    vector[engine.states()..].fill(F::ZERO);
    let mut run = Run {
        processor: Processor::current(),
        in_lanes: false,
        matrix: tables
            .matrix(&tables.shape.solo[Direction::Forward as usize], F::pick(tables.singles, tables.probabilities)),
        emissions: Emissions { table: emissions, stride: 0, codes: &[[0; CHUNK]], offset: 0 },
        stores_weighed: false,
        pairs: Pairs::default(),
        // Not a step that rescales.
        first: 1,
        steps: 1,
        bounds,
        vector,
        scratch: bytemuck::cast_slice_mut(scratch),
        trellis: &mut [],
        factors: &mut [],
        shifts: &mut [Total::ZERO],
        failed: 0,
    };
    (sums.forward)(&mut run) == 1
}

/// Takes a step whose emissions must be staged, or that plain floats could not take.
#[inline(never)]
fn step_carefully<M: Model>(feed: Feed<'_>, mut parts: Parts<'_>, progress: &mut Progress<M::Float>) -> Result<()> {
    let engine = feed.engine;
    if progress.is_narrow && engine.needs_staging() {
        let staging = bytemuck::cast_slice_mut(core::mem::take(&mut parts.work.staging));
        let mut stage =
            Stage { plan: Plan::new(&engine, 1, 0), codes: &mut [[0; CHUNK]], staging, work: parts.work.row };
        let least = stage.load(&feed, Domain::Probabilities, &[Part { sequence: 0, start: 0, steps: 1 }])?;
        let taken = if engine.is_computed() { stage.taken(&engine, 0..1)[0] } else { 0.0 };
        if step_narrow::<M>(&engine, (staging, least), &mut parts, progress) {
            progress.supplied += taken;
            return Ok(());
        }
    }
    step_wide(feed, parts, progress)
}

fn step_wide<F: Float>(feed: Feed<'_>, parts: Parts<'_>, progress: &mut Progress<F>) -> Result<()> {
    let (tables, states) = (&feed.engine.tables, feed.engine.states());
    let vector = wides(parts.work.vector, states);
    if progress.steps == 0 {
        assign_boundary(tables, Direction::Forward, vector);
    } else if progress.is_narrow {
        let predicted = floats::<F>(parts.predicted, states);
        vector
            .iter_mut()
            .zip(predicted)
            .for_each(|(to, entry)| *to = Wide::scaled((*entry).into(), (-F::TOP).into()).pack());
    } else {
        vector.copy_from_slice(wides(parts.predicted, states));
    }
    let taken = feed.weigh(0, 0, vector, parts.work.row)?.total();
    if wide::sum(vector).is_zero() {
        return Err(ErrorKind::Impossible.at(0));
    }
    let sum = wide::normalize(vector, floats::<F>(parts.filtered, states));
    vector.iter_mut().for_each(|entry| *entry = (Wide::from(*entry) / sum).pack());
    wide_step(feed.processor, tables, Direction::Forward, vector, parts.work.scratch);

    let predicted = floats::<F>(parts.predicted, states);
    progress.is_narrow = narrow(vector, predicted).is_some();
    if progress.is_narrow {
        predicted
            .iter_mut()
            .zip(vector)
            .for_each(|(to, entry)| *to = F::from_f64(Wide::from(*entry).in_units((-F::TOP).into())));
    } else {
        wides(parts.predicted, states).copy_from_slice(vector);
    }
    progress.count(F::from_f64(sum.mantissa), 0);
    // An exponent from supplied likelihoods can pass any integer.
    progress.supplied += taken + sum.exponent * core::f64::consts::LN_2;
    Ok(())
}
