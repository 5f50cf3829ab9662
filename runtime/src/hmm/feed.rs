//! A model together with its observations, and their emissions one step at a time.

use super::computed::Columns;
use super::evidence::{Evidence, Source, UNLABELLED};
use super::kernel::{Bounds, CHUNK, Kernels};
use super::stage::Part;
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
        self.source == Source::Values && self.tables.shape.has_passes()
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

/// The logarithms that were taken out of a step's computed emissions.
#[derive(Clone, Copy, Default)]
pub(crate) struct Taken {
    pub greatest: f64,
    /// More, if every state that is still possible has a vanishing likelihood.
    pub further: f64,
}

impl Taken {
    pub fn total(self) -> f64 {
        self.greatest + self.further
    }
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
        let columns = Columns::new(&self.engine, 1, work);
        self.compute(&[Part { sequence, start: step, steps: 1 }], 1, None, columns)?;
        Ok(Columns::new(&self.engine, 1, work).greatest[0] + subtract_greatest(&mut work[..self.engine.states()]))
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

    /// Multiplies a vector by one step's emissions.
    pub fn weigh(&self, sequence: usize, step: usize, vector: &mut [Packed], work: &mut [f64]) -> Result<Taken> {
        /// Callers rule a state out with logarithms like -1e30, beside which an exponent would lose its digits.
        const HUGE: f64 = -1e4;

        if !self.engine.is_computed() {
            let row = &mut work[..vector.len()];
            self.signal_row(Domain::Probabilities, (sequence, step), self.code(sequence, step)?, row);
            wide::multiply(vector, row.iter().map(|&entry| Wide::new(entry)));
            return Ok(Taken::default());
        }
        let (greatest, row) = (self.computed_logs(sequence, step, work)?, &mut work[..vector.len()]);
        row.iter_mut()
            .zip(&*vector)
            .for_each(|(log, entry)| *log = if entry[0] == 0.0 { f64::NEG_INFINITY } else { *log });
        let further = if row.iter().all(|&log| log < HUGE) { subtract_greatest(row) } else { 0.0 };
        wide::multiply_by_exp(self.processor, vector, row);
        Ok(Taken { greatest, further })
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

/// Subtracts the greatest value from each, unless all are -∞, and returns it.
pub(crate) fn subtract_greatest(logs: &mut [f64]) -> f64 {
    // Several running maxima do not wait for one another.
    let (blocks, rest) = logs.as_chunks::<4>();
    let tops = blocks
        .iter()
        .fold([f64::NEG_INFINITY; 4], |tops, block| core::array::from_fn(|at| block[at].greater(tops[at])));
    let greatest = tops.iter().chain(rest).fold(f64::NEG_INFINITY, |greatest, &log| log.greater(greatest));
    let greatest = if greatest > f64::NEG_INFINITY { greatest } else { 0.0 };
    logs.iter_mut().for_each(|log| *log -= greatest);
    greatest
}

/// Rounds a logarithm, not positive, to a multiple of the grid.
#[inline(always)]
pub(crate) fn on_grid<V: Vector>(log: V, grid: f64) -> V {
    let rounder = grid * (1u64 << 52) as f64;
    log.shifted(-rounder).shifted(rounder)
}
