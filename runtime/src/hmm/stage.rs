//! Prepares a chunk of steps for a kernel: finds each signal's row of emissions, or works emissions out.

#![allow(clippy::needless_range_loop, reason = "one index runs through several arrays of a constant length")]

use super::density::Block;
use super::evidence::{Places, Source, UNLABELLED};
use super::feed::{Domain, Engine, Feed, on_grid};
use super::kernel::{CHUNK, Codes, Emissions};
use crate::error::Result;
use crate::model::tables::{OVERHANG, padded};
use crate::number::elementary::{exp, ln_scaled};
use crate::number::float::Float;
use crate::number::simd::Task;
use crate::number::vector::{MAX_WIDTH, Vector};

/// The observations whose densities are worked out together.
pub(crate) const BLOCK: usize = 32;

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
        let per_step = if engine.is_computed() { engine.states() + engine.dimension() } else { stride };
        let least = if room == 0 { 1 } else { BLOCK / width };
        let steps = 1 << (room / width / per_step).clamp(least, CHUNK).ilog2();
        let staging = Columns::pitch(steps * width) * stride + OVERHANG;
        Plan { steps, width, staging, work: Columns::work_len(engine, steps * width) }
    }
}

/// The buffers for computed emissions. A column is one step of one lane; the lanes of a step are neighbours.
pub(crate) struct Columns<'a> {
    pitch: usize,
    /// For each state, the log-likelihoods of a block of columns.
    logs: &'a mut [f64],
    greatest: &'a mut [f64],
    /// For each component, every column's.
    values: &'a mut [f64],
}

impl<'a> Columns<'a> {
    /// Rows a power of two apart would compete for the same few cache lines.
    const fn pitch(columns: usize) -> usize {
        if columns == 1 { 1 } else { columns + MAX_WIDTH }
    }

    fn work_len(engine: &Engine<'_>, columns: usize) -> usize {
        engine.states() * columns.min(BLOCK) + (1 + engine.dimension()) * Self::pitch(columns)
    }

    /// `columns` is 1 or a multiple of a block.
    #[inline]
    pub fn new(engine: &Engine<'_>, columns: usize, work: &'a mut [f64]) -> Self {
        let (logs, rest) = work.split_at_mut(engine.states() * columns.min(BLOCK));
        let (greatest, values) = rest.split_at_mut(Self::pitch(columns));
        Columns { pitch: Self::pitch(columns), logs, greatest, values }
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
        if feed.engine.is_computed() {
            let columns = Columns::new(&feed.engine, self.plan.steps * self.plan.width, self.work);
            return feed.compute(parts, self.plan.width, Some((domain, self.staging)), columns);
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
        if engine.is_computed() {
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
        let (blocks, rest) = greatest[places.start * width..places.end * width].as_chunks::<MAX_WIDTH>();
        for block in blocks.iter().map(|block| &block[..]).chain([rest]) {
            sums.iter_mut().zip(block).for_each(|(sum, value)| *sum += value);
        }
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

impl Feed<'_> {
    /// Works out the emissions of the parts, over each step's greatest, and returns a bound below those that are not
    /// truly 0. Without a place for them, it stops at the first block's log-likelihoods.
    pub fn compute<F: Float>(
        &self,
        parts: &[Part],
        width: usize,
        output: Option<(Domain, &mut [F])>,
        columns: Columns<'_>,
    ) -> Result<f64> {
        let (dimension, pitch) = (self.engine.dimension(), columns.pitch);
        let used = if pitch == 1 { 1 } else { (parts[0].steps * width).next_multiple_of(BLOCK) };
        // Idle columns are missing observations.
        let busy = if parts.len() == width { parts[width - 1].steps * width } else { 0 };
        columns.values.chunks_mut(pitch).take(dimension).for_each(|row| row[busy..used].fill(f64::NAN));
        for (lane, part) in parts.iter().enumerate().filter(|(_, part)| part.steps > 0) {
            let places = Places { values: &mut columns.values[lane..], stride: width, pitch, dimension };
            self.evidence.observe(part.sequence, part.start, part.steps, places)?;
        }
        let job = Job { feed: self, parts, width, used, output, columns };
        let least = if cfg!(feature = "arrays") && pitch > 1 { self.processor.run(job) } else { job.run_blocks::<1>() };
        least.map(exp).map_err(|column| self.engine.source.invalid().at(parts[0].start + column / width))
    }
}

struct Job<'a, F> {
    feed: &'a Feed<'a>,
    parts: &'a [Part],
    width: usize,
    used: usize,
    output: Option<(Domain, &'a mut [F])>,
    columns: Columns<'a>,
}

impl<F: Float> Task<F> for Job<'_, F> {
    /// The least logarithm that is not -∞, or the first column that is not valid.
    type Output = Result<f64, usize>;

    #[inline(always)]
    fn run<Widest: Vector<Float = F>, Row>(self, _: Widest::Token) -> Self::Output {
        self.run_blocks::<BLOCK>()
    }
}

impl<F: Float> Job<'_, F> {
    #[cfg_attr(optimized, inline(always))]
    fn run_blocks<const B: usize>(mut self) -> Result<f64, usize> {
        let (engine, pitch) = (&self.feed.engine, self.columns.pitch);
        let (states, grid) = (engine.states(), engine.tables.shape.grid);
        let mut least = [0.0; B];
        for first in (0..self.used).step_by(B) {
            let greatest = self.block_logs::<B>(first).map_err(|at| first + at)?;
            let Some((domain, staging)) = &mut self.output else { break };
            self.columns.greatest[first..][..B].copy_from_slice(&greatest);
            for (state, logs) in self.columns.logs.as_chunks::<B>().0.iter().enumerate() {
                let row = staging[state * pitch + first..].first_chunk_mut::<B>().expect("a whole block");
                if *domain == Domain::Logs {
                    for at in 0..B {
                        row[at] = F::from_f64(on_grid(logs[at] - greatest[at], grid));
                    }
                    continue;
                }
                for at in 0..B {
                    let log = logs[at] - greatest[at];
                    least[at] = if log < least[at] && log > f64::NEG_INFINITY { log } else { least[at] };
                    row[at] = F::from_f64(exp(log));
                }
            }
            // One sequence's kernel reads whole vectors of states.
            for state in states..if self.width == 1 { padded(states) } else { 0 } {
                staging[state * pitch + first..][..B].fill(F::ZERO);
            }
        }
        Ok(least.into_iter().fold(0.0, |least, log| if log < least { log } else { least }))
    }

    /// Works out a block's log-likelihoods, and returns each column's greatest; or else its first invalid column.
    #[cfg_attr(optimized, inline(always))]
    fn block_logs<const B: usize>(&mut self, first: usize) -> Result<[f64; B], usize> {
        let (engine, logs) = (&self.feed.engine, self.columns.logs.as_chunks_mut::<B>().0);
        let are_counts = engine.source == Source::Values && engine.tables.shape.is_count;
        let block = Block::<B>::new(&self.columns.values[first..], self.columns.pitch, engine.dimension(), are_counts);
        // Whatever is invalid makes its column of this NaN or +∞.
        let mut faults = [0.0; B];
        let lowest = match engine.source {
            Source::LogLikelihoods => f64::NEG_INFINITY,
            Source::Likelihoods => 0.0,
            _ => f64::MIN,
        };
        for component in 0..block.dimension {
            let values = block.column(component);
            for at in 0..B {
                faults[at] =
                    if values[at] < lowest || values[at] == f64::INFINITY { f64::INFINITY } else { faults[at] };
            }
        }
        let mut greatest = [f64::NEG_INFINITY; B];
        for (state, logs) in logs.iter_mut().enumerate() {
            *logs = if engine.source == Source::Values {
                block.state_logs(&engine.tables, state)
            } else {
                supplied_logs(&block, state, engine.source)
            };
            for at in 0..B {
                faults[at] += if logs[at] < 0.0 { 0.0 } else { logs[at] - logs[at] };
                greatest[at] = if logs[at] > greatest[at] { logs[at] } else { greatest[at] };
            }
        }
        if faults.iter().fold(false, |any, &fault| any | (fault != 0.0)) {
            return Err(faults.iter().take_while(|&&fault| fault == 0.0).count());
        }
        if engine.is_labelled {
            self.keep_labelled(first, &mut greatest);
        }
        for at in 0..B {
            greatest[at] = if greatest[at] > f64::NEG_INFINITY { greatest[at] } else { 0.0 };
        }
        Ok(greatest)
    }

    #[inline(never)]
    fn keep_labelled(&mut self, first: usize, greatest: &mut [f64]) {
        let block = greatest.len();
        for (at, greatest) in greatest.iter_mut().enumerate() {
            let (step, lane) = ((first + at) / self.width, (first + at) % self.width);
            let part = self.parts.get(lane).filter(|part| step < part.steps);
            let label = part.map_or(UNLABELLED, |part| self.feed.evidence.label(part.sequence, part.start + step));
            if label != UNLABELLED {
                *greatest = self.columns.logs[label as usize * block + at];
                self.columns.logs[at..].iter_mut().step_by(block).for_each(|log| *log = f64::NEG_INFINITY);
                self.columns.logs[label as usize * block + at] = *greatest;
            }
        }
    }
}

/// A missing likelihood is 1.
#[cfg_attr(optimized, inline(always))]
fn supplied_logs<const B: usize>(block: &Block<'_, B>, state: usize, source: Source) -> [f64; B] {
    let (values, mut logs) = (block.column(state), *block.column(state));
    if source == Source::Likelihoods {
        for at in 0..B {
            logs[at] = ln_scaled(values[at], 0.0);
        }
    }
    for at in 0..B {
        logs[at] = if values[at].is_nan() { 0.0 } else { logs[at] };
    }
    logs
}
