//! A model together with its observations, and their emissions one step at a time.

use super::direct::emissions::{logs_len, subtract_greatest, write_logs};
use super::evidence::{Evidence, Places, Source, UNLABELLED};
use super::kernel::{Bounds, CHUNK, Kernels};
use crate::error::Result;
use crate::model::tables::Tables;
use crate::number::float::{Float, Sealed};
use crate::number::simd::Processor;
use crate::number::vector::Vector;
use crate::number::wide::{self, Packed, Wide};

/// What inference needs of a model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Engine<'a> {
    pub tables: Tables<'a>,
    pub kernels: &'a Kernels,
    pub source: Source,
    /// Whether the evidence knows some of the states.
    pub is_labelled: bool,
}

impl Engine<'_> {
    #[inline]
    pub fn states(&self) -> usize {
        self.tables.shape.states
    }

    /// The components of an observation; 0 for a signal.
    #[inline]
    pub fn dimension(&self) -> usize {
        match self.source {
            Source::Signals => 0,
            Source::Values => self.tables.shape.dimension,
            Source::Likelihoods | Source::LogLikelihoods => self.states(),
        }
    }

    /// What the sizes of buffers follow.
    #[inline]
    pub fn extent(&self) -> usize {
        self.tables.shape.extent()
    }

    /// Whether emissions are worked out from each observation. They are then divided by each step's greatest.
    #[inline]
    pub fn is_computed(&self) -> bool {
        self.source != Source::Signals
    }

    /// Whether they are worked out from a structured model's outputs, with a row for each step.
    #[inline]
    pub fn computes_outputs(&self) -> bool {
        self.tables.shape.has_passes() && self.source == Source::Values
    }

    /// Whether emissions have to be written out before a kernel can read them.
    #[inline]
    pub fn needs_staging(&self) -> bool {
        self.is_computed() || self.is_labelled || !self.tables.has_emission_rows()
    }

    /// The steps between rescalings, for a range of this many bits. Guessing too many costs time, not accuracy.
    #[inline]
    pub fn interval(&self, range: i32) -> usize {
        let bits = if self.is_computed() { 12 } else { (-self.tables.shape.least_emission.exponent()).min(24) };
        1 << (range * 3 / 5 / (bits + 2)).clamp(1, 64).ilog2()
    }

    #[inline]
    pub fn bounds<F: Float>(&self, least_emission: f64) -> Bounds<F> {
        Bounds::plain(self.tables.shape.least_transition * least_emission, self.interval(F::TOP - F::FLOOR))
    }
}

/// Probabilities for sums, or their logarithms for maxima.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Domain {
    Probabilities,
    Logs,
}

/// A model and its observations.
#[derive(Clone, Copy)]
pub(crate) struct Feed<'a> {
    pub engine: Engine<'a>,
    pub evidence: &'a dyn Evidence,
    pub processor: Processor,
    /// Decides the paths that are drawn.
    #[cfg(feature = "arrays")]
    pub seed: u64,
}

impl<'a> Feed<'a> {
    #[inline]
    pub fn new(engine: Engine<'a>, evidence: &'a dyn Evidence) -> Self {
        Feed {
            engine,
            evidence,
            processor: Processor::current(),
            #[cfg(feature = "arrays")]
            seed: 0,
        }
    }

    #[inline]
    pub fn pool<F: Float>(&self, domain: Domain) -> &'a [F] {
        let tables = &self.engine.tables;
        F::pick(tables.singles, if domain == Domain::Logs { tables.logs } else { tables.probabilities })
    }

    pub fn code(&self, sequence: usize, step: usize) -> Result<usize> {
        let mut code = [0];
        self.evidence.encode(sequence, step, &mut code).map(|()| code[0] as usize)
    }

    /// Writes a signal's emissions, or their logarithms, leaving only the labelled state's if the step has a label.
    #[inline]
    pub fn signal_row<F: Float>(&self, domain: Domain, (sequence, step): (usize, usize), code: usize, row: &mut [F]) {
        let (one, zero) = if domain == Domain::Logs { (F::ZERO, F::NEG_INFINITY) } else { (F::ONE, F::ZERO) };
        self.engine.tables.emission_row(self.pool(domain), code, one, row);
        let label = if self.engine.is_labelled { self.evidence.label(sequence, step) } else { UNLABELLED };
        if let Some(&entry) = row.get(label as usize) {
            row.fill(zero);
            row[label as usize] = entry;
        }
    }

    /// Leaves one step's computed log-likelihoods, less the greatest, at the start of `work`, and returns that.
    pub fn computed_logs(&self, sequence: usize, step: usize, work: &mut [f64]) -> Result<f64> {
        let (states, dimension) = (self.engine.states(), self.engine.dimension());
        let (work, values) = work.split_at_mut(logs_len(&self.engine));
        self.evidence.observe(sequence, step, 1, Places { values, stride: 0, pitch: 1, dimension })?;
        let greatest = write_logs(&self.engine, false, values, work).map_err(|kind| kind.at(step))?;
        let label = if self.engine.is_labelled { self.evidence.label(sequence, step) } else { UNLABELLED };
        let Some(&log) = work[..states].get(label as usize) else { return Ok(greatest) };
        work[..states].fill(f64::NEG_INFINITY);
        work[label as usize] = log;
        Ok(greatest + subtract_greatest(&mut work[..states]))
    }

    /// Leaves one step's emissions at the start of `work`, as the maximizing kernel sees them, and returns the
    /// logarithm that was taken out of them.
    pub fn log_row(&self, sequence: usize, step: usize, work: &mut [f64]) -> Result<f64> {
        let (states, grid) = (self.engine.states(), self.engine.tables.shape.grid);
        if !self.engine.is_computed() {
            self.signal_row(Domain::Logs, (sequence, step), self.code(sequence, step)?, &mut work[..states]);
            return Ok(0.0);
        }
        let greatest = self.computed_logs(sequence, step, work)?;
        work[..states].iter_mut().for_each(|log| *log = on_grid(*log, grid));
        Ok(greatest)
    }

    /// Multiplies a vector by one step's emissions, and returns the logarithm that was taken out of them.
    pub fn weigh(&self, sequence: usize, step: usize, vector: &mut [Packed], work: &mut [f64]) -> Result<f64> {
        if !self.engine.is_computed() {
            let row = &mut work[..vector.len()];
            self.signal_row(Domain::Probabilities, (sequence, step), self.code(sequence, step)?, row);
            wide::multiply(vector, row.iter().map(|&entry| Wide::new(entry)));
            return Ok(0.0);
        }
        let greatest = self.computed_logs(sequence, step, work)?;
        Ok(greatest + weigh_by_logs::<f64>(self.processor, vector, &mut work[..vector.len()]))
    }

    /// Finds the first observation that is not valid.
    pub fn validate(&self, sequence: usize, work: &mut [f64]) -> Result<()> {
        let len = self.evidence.len(sequence);
        if self.engine.is_computed() {
            return (0..len).try_for_each(|step| self.computed_logs(sequence, step, work).map(drop));
        }
        (0..len)
            .step_by(CHUNK)
            .try_for_each(|start| self.evidence.encode(sequence, start, &mut [0; CHUNK][..CHUNK.min(len - start)]))
    }
}

/// Multiplies a vector by the numbers with these logarithms, less the greatest among the states that are still possible,
/// which it returns. Callers rule a state out with logarithms like -1e30, beside which an exponent would lose its digits.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn weigh_by_logs<F>(processor: Processor, vector: &mut [Packed], logs: &mut [f64]) -> f64 {
    for (log, &entry) in logs.iter_mut().zip(&*vector) {
        *log = if Wide::from(entry).is_zero() { f64::NEG_INFINITY } else { *log };
    }
    let taken = subtract_greatest(logs);
    wide::multiply_by_exp::<F>(processor, vector, logs);
    taken
}

/// Rounds a logarithm, not positive, to a multiple of the grid.
#[inline(always)]
pub(crate) fn on_grid<V: Vector>(log: V, grid: f64) -> V {
    let rounder = grid * (1u64 << 52) as f64;
    log.shifted(-rounder).shifted(rounder)
}
