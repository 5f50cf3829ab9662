//! Observations, with their types erased, and the emission rows that the kernels get from them.

use super::kernel::{Bounds, CHUNK, Codes, Kernels};
use crate::error::{ErrorKind, Result};
use crate::model::tables::{Tables, padded};
use crate::number::elementary::exp_in_place;
use crate::number::float::{Float, Sealed};
use crate::number::simd::Processor;
use crate::number::wide::{self, Packed, Wide};

/// One or more sequences of observations. A model's are either all signals or all supplied likelihoods.
pub(crate) trait Evidence: Sync {
    fn len(&self, sequence: usize) -> usize;

    /// Writes the indices of the signals from `start` on; a missing one's is the number of signals.
    fn encode(&self, sequence: usize, start: usize, codes: &mut [u32]) -> Result<()>;

    /// Writes the supplied log-likelihood of each state at one step.
    fn supply(&self, sequence: usize, step: usize, logs: &mut [f64]) -> Result<(), ErrorKind>;
}

/// What inference needs of a model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Engine<'a> {
    pub tables: Tables<'a>,
    pub kernels: &'a Kernels,
    /// Whether the observations are supplied likelihoods.
    pub is_supplied: bool,
}

impl Engine<'_> {
    #[inline]
    pub fn states(&self) -> usize {
        self.tables.shape.states
    }

    /// Whether emission rows have to be written out before a kernel can read them.
    #[inline]
    pub fn needs_staging(&self) -> bool {
        self.is_supplied || !self.tables.has_emission_rows()
    }

    /// The steps in a chunk, where up to `room` floats can be staged for it.
    pub fn chunk_len(&self, room: usize) -> usize {
        if self.needs_staging() { 1 << (room / padded(self.states())).clamp(1, CHUNK).ilog2() } else { CHUNK }
    }

    /// The steps between rescalings, for a range of this many bits. Guessing too many costs time, not accuracy.
    #[inline]
    pub fn interval(&self, range: i32) -> usize {
        let bits = if self.is_supplied { 12 } else { (-self.tables.shape.least_emission.exponent()).min(24) };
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
///
/// Supplied likelihoods are divided by each step's greatest, which [`Feed::supplied_logs`] reports.
#[derive(Clone, Copy)]
pub(crate) struct Feed<'a> {
    pub engine: Engine<'a>,
    pub evidence: &'a dyn Evidence,
    pub processor: Processor,
}

/// The logarithms that were taken out of a step's supplied likelihoods.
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

/// Where one lane's chunk goes.
pub(crate) struct Slot<'a, F> {
    pub codes: &'a mut Codes,
    /// The rows of all lanes, if the engine needs staging.
    pub staging: &'a mut [F],
    pub first_row: usize,
    /// Room for one row.
    pub spare: &'a mut [f64],
}

impl<'a> Feed<'a> {
    pub fn new(engine: Engine<'a>, evidence: &'a dyn Evidence) -> Self {
        Feed { engine, evidence, processor: Processor::current() }
    }

    #[inline]
    pub fn pool<F: Float>(&self, domain: Domain) -> &'a [F] {
        let tables = &self.engine.tables;
        F::pick(tables.singles, if domain == Domain::Logs { tables.logs } else { tables.probabilities })
    }

    /// The table that loaded codes refer to, and the length of its rows.
    #[inline]
    pub fn emissions<'b, F: Float>(&self, domain: Domain, staging: &'b [F]) -> (&'b [F], usize)
    where
        'a: 'b,
    {
        let shape = &self.engine.tables.shape.emissions;
        if self.engine.needs_staging() {
            (staging, padded(self.engine.states()))
        } else {
            (shape.rows.of(self.pool(domain)), shape.stride)
        }
    }

    /// Prepares `steps` steps for a kernel. Returns a bound below every emission in them that is not truly 0.
    #[inline]
    pub fn load<F: Float>(
        &self,
        domain: Domain,
        sequence: usize,
        start: usize,
        steps: usize,
        slot: Slot<'_, F>,
    ) -> Result<f64> {
        if !self.engine.is_supplied {
            self.evidence.encode(sequence, start, &mut slot.codes[..steps])?;
        }
        if self.engine.needs_staging() {
            self.stage(domain, sequence, start, steps, slot)
        } else {
            Ok(self.engine.tables.shape.least_emission)
        }
    }

    fn stage<F: Float>(
        &self,
        domain: Domain,
        sequence: usize,
        start: usize,
        steps: usize,
        slot: Slot<'_, F>,
    ) -> Result<f64> {
        let (tables, states, stride) = (&self.engine.tables, self.engine.states(), padded(self.engine.states()));
        let rows = &mut slot.staging[slot.first_row * stride..][..steps * stride];
        let mut least = 0.0;
        for (step, (row, code)) in rows.chunks_exact_mut(stride).zip(slot.codes).enumerate() {
            let (row, padding) = row.split_at_mut(states);
            padding.fill(F::ZERO);
            if self.engine.is_supplied {
                let logs = &mut slot.spare[..states];
                self.supplied_logs(sequence, start + step, logs)?;
                for (entry, &log) in row.iter_mut().zip(&*logs) {
                    least = if log < least && log > f64::NEG_INFINITY { log } else { least };
                    *entry = F::from_f64(if domain == Domain::Logs { on_grid(log, tables.shape.grid) } else { log });
                }
            } else {
                tables.emission_row(
                    self.pool(domain),
                    *code as usize,
                    if domain == Domain::Logs { F::ZERO } else { F::ONE },
                    row,
                );
            }
            *code = (slot.first_row + step) as u32;
        }
        if !self.engine.is_supplied {
            return Ok(tables.shape.least_emission);
        }
        if domain == Domain::Probabilities {
            exp_in_place(self.processor, rows);
        }
        Ok(Wide::exp(least).in_units(0.0))
    }

    /// Writes a step's supplied log-likelihoods less the greatest, and returns that.
    pub fn supplied_logs(&self, sequence: usize, step: usize, logs: &mut [f64]) -> Result<f64> {
        self.evidence.supply(sequence, step, logs).map_err(|kind| kind.at(step))?;
        Ok(subtract_greatest(logs))
    }

    pub fn code(&self, sequence: usize, step: usize) -> Result<usize> {
        let mut code = [0];
        self.evidence.encode(sequence, step, &mut code).map(|()| code[0] as usize)
    }

    /// Writes one step's emissions as the maximizing kernel sees them.
    pub fn log_row(&self, sequence: usize, step: usize, row: &mut [f64]) -> Result<()> {
        let tables = &self.engine.tables;
        if self.engine.is_supplied {
            self.supplied_logs(sequence, step, row)?;
            row.iter_mut().for_each(|log| *log = on_grid(*log, tables.shape.grid));
        } else {
            tables.emission_row(tables.logs, self.code(sequence, step)?, 0.0, row);
        }
        Ok(())
    }

    /// Multiplies a vector by one step's emissions.
    pub fn weigh(&self, sequence: usize, step: usize, vector: &mut [Packed], spare: &mut [f64]) -> Result<Taken> {
        /// Callers rule a state out with logarithms like -1e30, beside which an exponent would lose its digits.
        const HUGE: f64 = -1e4;

        let (tables, row) = (&self.engine.tables, &mut spare[..vector.len()]);
        if !self.engine.is_supplied {
            tables.emission_row(tables.probabilities, self.code(sequence, step)?, 1.0, row);
            wide::multiply(vector, row.iter().map(|&entry| Wide::new(entry)));
            return Ok(Taken::default());
        }
        let greatest = self.supplied_logs(sequence, step, row)?;
        row.iter_mut().zip(&*vector).filter(|(_, entry)| entry[0] == 0.0).for_each(|(log, _)| *log = f64::NEG_INFINITY);
        let further = if row.iter().all(|&log| log < HUGE) { subtract_greatest(row) } else { 0.0 };
        wide::multiply(vector, row.iter().map(|&log| Wide::exp(log)));
        Ok(Taken { greatest, further })
    }

    /// Checks every observation, and returns the sum of the logarithms that are taken out of supplied likelihoods.
    pub fn survey(&self, sequence: usize, spare: &mut [f64]) -> Result<f64> {
        let (len, mut total) = (self.evidence.len(sequence), crate::number::Total::ZERO);
        if self.engine.is_supplied {
            for step in 0..len {
                total += self.supplied_logs(sequence, step, &mut spare[..self.engine.states()])?;
            }
        } else {
            for start in (0..len).step_by(CHUNK) {
                self.evidence.encode(sequence, start, &mut [0; CHUNK][..CHUNK.min(len - start)])?;
            }
        }
        Ok(total.value())
    }
}

/// Subtracts the greatest value from each, unless all are -∞, and returns it.
pub(crate) fn subtract_greatest(logs: &mut [f64]) -> f64 {
    let greatest = logs.iter().fold(f64::NEG_INFINITY, |greatest, &log| if log > greatest { log } else { greatest });
    let greatest = if greatest > f64::NEG_INFINITY { greatest } else { 0.0 };
    logs.iter_mut().for_each(|log| *log -= greatest);
    greatest
}

/// Rounds a logarithm, not positive, to a multiple of the grid.
#[inline]
fn on_grid(log: f64, grid: f64) -> f64 {
    let rounder = grid * (1u64 << 52) as f64;
    (log - rounder) + rounder
}

/// A sequence, last step first.
pub(crate) struct Reversed<'a>(pub &'a dyn Evidence);

impl Evidence for Reversed<'_> {
    fn len(&self, sequence: usize) -> usize {
        self.0.len(sequence)
    }

    fn encode(&self, sequence: usize, start: usize, codes: &mut [u32]) -> Result<()> {
        self.0.encode(sequence, self.len(sequence) - start - codes.len(), codes)?;
        codes.reverse();
        Ok(())
    }

    fn supply(&self, sequence: usize, step: usize, logs: &mut [f64]) -> Result<(), ErrorKind> {
        self.0.supply(sequence, self.len(sequence) - 1 - step, logs)
    }
}

/// A sequence in which every observation is missing.
pub(crate) struct Missing {
    pub len: usize,
    pub signals: usize,
}

impl Evidence for Missing {
    fn len(&self, _: usize) -> usize {
        self.len
    }

    fn encode(&self, _: usize, _: usize, codes: &mut [u32]) -> Result<()> {
        codes.fill(self.signals as u32);
        Ok(())
    }

    fn supply(&self, _: usize, _: usize, logs: &mut [f64]) -> Result<(), ErrorKind> {
        logs.fill(0.0);
        Ok(())
    }
}

/// A sequence of signals that are already valid indices.
pub(crate) struct Encoded<'a>(pub &'a [u32]);

impl Evidence for Encoded<'_> {
    fn len(&self, _: usize) -> usize {
        self.0.len()
    }

    fn encode(&self, _: usize, start: usize, codes: &mut [u32]) -> Result<()> {
        codes.copy_from_slice(&self.0[start..][..codes.len()]);
        Ok(())
    }

    fn supply(&self, _: usize, _: usize, _: &mut [f64]) -> Result<(), ErrorKind> {
        Err(ErrorKind::InvalidLikelihood)
    }
}
