//! Prepares a chunk of steps for a kernel: finds each signal's row of emissions, or works emissions out.

use super::computed::{Columns, Output};
use super::feed::{Domain, Engine, Feed};
use super::kernel::{CHUNK, Codes, Emissions};
use crate::error::Result;
use crate::model::tables::{BLOCK, OVERHANG, padded};
use crate::number::float::Float;
use crate::number::vector::MAX_WIDTH;

/// A lane's steps in a chunk.
#[derive(Clone, Copy, Default)]
pub(crate) struct Part {
    pub sequence: usize,
    pub start: usize,
    pub steps: usize,
}

/// The sizes of the buffers for a chunk.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    /// The steps in a chunk, a power of two.
    pub steps: usize,
    pub width: usize,
    /// In the kernel's floats.
    pub staging: usize,
    /// In `f64`s.
    pub work: usize,
}

impl Plan {
    /// For `width` lanes and about `room` floats.
    #[inline]
    pub fn new(engine: &Engine<'_>, width: usize, room: usize) -> Plan {
        let stride = padded(engine.states());
        if !engine.needs_staging() {
            return Plan { steps: CHUNK, width, staging: 0, work: stride };
        }
        if engine.computes_outputs() {
            let steps = 1 << (2 * room / stride).clamp(1, CHUNK).ilog2();
            return Plan { steps, width, staging: steps * stride, work: Columns::work_len(engine, steps) };
        }
        let per_step = if engine.is_computed() { engine.states() + engine.dimension() } else { stride };
        let least = if room == 0 || (width == 1 && !engine.is_computed()) { 1 } else { BLOCK };
        let steps = 1 << (room / width / per_step).clamp(least, CHUNK).ilog2();
        let staging = Columns::pitch(steps * width) * stride + OVERHANG;
        Plan { steps, width, staging, work: Columns::work_len(engine, steps * width) }
    }
}

/// The buffers for a chunk.
pub(crate) struct Stage<'a, F> {
    pub plan: Plan,
    /// A chunk for each lane.
    pub codes: &'a mut [Codes],
    pub staging: &'a mut [F],
    pub work: &'a mut [f64],
}

impl<F: Float> Stage<'_, F> {
    /// Loads a part into each of the first lanes; the first part is the longest. Returns a bound below every emission
    /// that is not truly 0.
    #[inline]
    pub fn load(&mut self, feed: &Feed<'_>, domain: Domain, parts: &[Part]) -> Result<f64> {
        if feed.engine.computes_outputs() {
            self.codes[0][..parts[0].steps].iter_mut().zip(0..).for_each(|(code, row)| *code = row);
        }
        if feed.engine.is_computed() {
            let columns = Columns::new(&feed.engine, self.plan.steps * self.plan.width, self.work);
            let output = match size_of::<F>() {
                4 => Output::Singles(bytemuck::cast_slice_mut(self.staging)),
                _ => Output::Doubles(domain, bytemuck::cast_slice_mut(self.staging)),
            };
            return feed.compute(parts, self.plan.width, output, columns).or_else(|error| {
                let Part { sequence, start, steps } = parts[0];
                (start..start + steps)
                    .try_for_each(|step| feed.computed_logs(sequence, step, self.work).map(drop))
                    .and(Err(error))
            });
        }
        for (lane, codes) in self.codes.iter_mut().enumerate() {
            let part = parts.get(lane).copied().unwrap_or_default();
            if part.steps > 0 {
                feed.evidence.encode(part.sequence, part.start, &mut codes[..part.steps])?;
            }
            if feed.engine.needs_staging() {
                stage_rows(feed, domain, part, &mut codes[..part.steps], self.staging, lane * self.plan.steps);
            }
            // An idle lane needs some row to read.
            if part.steps < parts[0].steps {
                codes[part.steps..parts[0].steps].fill(0);
            }
        }
        Ok(feed.engine.tables.shape.least_emission)
    }

    /// What was loaded, from the step at `offset` in the chunk on.
    #[inline]
    pub fn emissions<'b>(&'b self, feed: &Feed<'b>, domain: Domain, offset: usize) -> Emissions<'b, F> {
        let (engine, codes) = (&feed.engine, &*self.codes);
        if engine.is_computed() && !engine.computes_outputs() {
            Emissions {
                table: self.staging,
                stride: Columns::pitch(self.plan.steps * self.plan.width),
                codes: &[],
                offset,
            }
        } else if engine.needs_staging() {
            Emissions { table: self.staging, stride: padded(engine.states()), codes, offset }
        } else {
            let shape = &engine.tables.shape.emissions;
            Emissions { table: shape.rows.of(feed.pool(domain)), stride: shape.stride, codes, offset }
        }
    }

    /// The logarithm that was taken out of one step of one lane.
    #[cfg(feature = "arrays")]
    #[inline]
    pub fn taken_at(&mut self, engine: &Engine<'_>, place: usize, lane: usize) -> f64 {
        Columns::new(engine, self.plan.steps * self.plan.width, self.work).greatest[place * self.plan.width + lane]
    }

    /// For each lane, the sum of the logarithms that were taken out of some steps of the chunk.
    #[inline]
    pub fn taken(&mut self, engine: &Engine<'_>, places: core::ops::Range<usize>) -> [f64; MAX_WIDTH] {
        let (mut sums, width) = ([0.0; MAX_WIDTH], self.plan.width);
        let greatest = Columns::new(engine, self.plan.steps * width, self.work).greatest;
        if places.len() * width == 1 {
            sums[0] = greatest[places.start];
            return sums;
        }
        let (blocks, rest) = greatest[places.start * width..places.end * width].as_chunks::<MAX_WIDTH>();
        blocks.iter().for_each(|block| sums = core::array::from_fn(|at| sums[at] + block[at]));
        sums.iter_mut().zip(rest).for_each(|(sum, value)| *sum += value);
        for lane in (width..MAX_WIDTH).rev() {
            sums[lane - width] += sums[lane];
        }
        sums
    }
}

/// Writes a row for each code, and points the code to it.
fn stage_rows<F: Float>(
    feed: &Feed<'_>,
    domain: Domain,
    part: Part,
    codes: &mut [u32],
    staging: &mut [F],
    first_row: usize,
) {
    let (states, stride) = (feed.engine.states(), padded(feed.engine.states()));
    for (step, (code, row)) in codes.iter_mut().zip(staging[first_row * stride..].chunks_exact_mut(stride)).enumerate()
    {
        let (row, padding) = row.split_at_mut(states);
        padding.fill(F::ZERO);
        feed.signal_row(domain, (part.sequence, part.start + step), *code as usize, row);
        *code = (first_row + step) as u32;
    }
}
