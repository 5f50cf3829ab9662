//! Works out a chunk's emissions from its observations, each step's over its greatest.

use super::density::Block;
use super::direct::emissions::logs_len;
use super::evidence::{Places, Source, UNLABELLED};
use super::feed::{Domain, Engine, Feed, on_grid};
use super::stage::Part;
use crate::error::Result;
use crate::model::tables::{BLOCK, padded};
use crate::number::elementary::{exp, ln};
use crate::number::simd::DoublesTask;
use crate::number::vector::{Doubles, MAX_WIDTH, cells, cells_mut};

/// The columns whose log-likelihoods are held at a time.
const AT_ONCE: usize = 128;

/// The buffers for computed emissions. A column is one step of one lane; the lanes of a step are neighbours.
pub(crate) struct Columns<'a> {
    pitch: usize,
    /// The columns held at a time.
    held: usize,
    /// For each state, the log-likelihoods of those; and two more rows to work in.
    logs: &'a mut [f64],
    /// What was taken out of each column.
    pub greatest: &'a mut [f64],
    /// For each component, every column's.
    values: &'a mut [f64],
}

impl<'a> Columns<'a> {
    /// Rows a power of two apart would compete for the same few cache lines.
    pub const fn pitch(columns: usize) -> usize {
        if columns == 1 { 1 } else { columns + MAX_WIDTH }
    }

    pub fn work_len(engine: &Engine<'_>, columns: usize) -> usize {
        let (logs, dimension) = ((engine.states() + 2) * Self::held(engine, columns), engine.dimension());
        // A step taken alone works here too.
        (logs + (1 + dimension) * Self::pitch(columns)).max(logs_len(engine) + dimension)
    }

    #[inline]
    fn held(engine: &Engine<'_>, columns: usize) -> usize {
        if engine.computes_outputs() { 2 } else { columns.min(AT_ONCE) }
    }

    /// `columns` is a power of two; unless they are for outputs, 1 or at least a block.
    #[inline]
    pub fn new(engine: &Engine<'_>, columns: usize, work: &'a mut [f64]) -> Self {
        let (logs, rest) = work.split_at_mut((engine.states() + 2) * Self::held(engine, columns));
        let (greatest, values) = rest.split_at_mut(Self::pitch(columns));
        Columns { pitch: Self::pitch(columns), held: columns.min(AT_ONCE), logs, greatest, values }
    }
}

/// Where emissions go: a row for each state.
pub(crate) enum Output<'a> {
    Doubles(Domain, &'a mut [f64]),
    Singles(&'a mut [f32]),
}

impl Feed<'_> {
    /// Works out the emissions of the parts, and returns a bound below those that are not truly 0.
    #[inline(never)]
    pub fn compute(&self, parts: &[Part], width: usize, output: Output<'_>, columns: Columns<'_>) -> Result<f64> {
        let (dimension, pitch) = (self.engine.dimension(), columns.pitch);
        let used = if pitch == 1 { 1 } else { (parts[0].steps * width).next_multiple_of(BLOCK) };
        // Idle columns are missing observations.
        let busy = if parts.len() == width { parts[width - 1].steps * width } else { 0 };
        columns.values.chunks_mut(pitch).take(dimension).for_each(|row| row[busy..used].fill(f64::NAN));
        for (lane, part) in parts.iter().enumerate().filter(|(_, part)| part.steps > 0) {
            let places = Places { values: &mut columns.values[lane..], stride: width, pitch, dimension };
            self.evidence.observe(part.sequence, part.start, part.steps, places)?;
        }
        if self.engine.computes_outputs() {
            return self.compute_outputs(parts[0], (columns.values, pitch), output, columns.greatest, columns.logs);
        }
        let job = Job { feed: self, parts, width, used, output, columns };
        let least =
            if cfg!(feature = "arrays") && pitch > 1 { self.processor.run_doubles(job) } else { job.run::<f64>(()) };
        // One of several steps is found by taking them again one at a time.
        least.map(exp::<f64, false>).ok_or(self.engine.source.invalid().at(parts[0].start))
    }
}

struct Job<'a> {
    feed: &'a Feed<'a>,
    parts: &'a [Part],
    width: usize,
    used: usize,
    output: Output<'a>,
    columns: Columns<'a>,
}

impl DoublesTask for Job<'_> {
    /// The least logarithm that is not -∞, if every observation is valid.
    type Output = Option<f64>;

    #[cfg_attr(optimized, inline(always))]
    fn run<V: Doubles>(mut self, token: V::Token) -> Option<f64> {
        let mut least = V::fill(token, 0.0);
        for first in (0..self.used).step_by(self.columns.held) {
            let vectors = self.columns.held.min(self.used - first) / V::WIDTH;
            let (engine, Columns { pitch, held, logs, greatest, values }) = (&self.feed.engine, &mut self.columns);
            let (rows, shared) =
                (logs.split_at_mut(engine.states() * *held), &mut greatest[first..][..vectors * V::WIDTH]);
            find_logs::<V>(token, engine, (&values[first..], *pitch), rows, shared)?;
            if self.feed.engine.is_labelled {
                self.keep_labelled(first, vectors * V::WIDTH);
            }
            least = least.lesser(self.deliver::<V>(token, first, vectors));
        }
        Some(least.least_lane())
    }
}

/// Fills in each state's row of log-likelihoods, and `shared` with the term that they all leave out. That has an entry for
/// each column, and `values` a row of `pitch` for each component. `work` has two rows.
#[cfg_attr(optimized, inline(always))]
pub(super) fn find_logs<V: Doubles>(
    token: V::Token,
    engine: &Engine<'_>,
    (values, pitch): (&[f64], usize),
    (rows, work): (&mut [f64], &mut [f64]),
    shared: &mut [f64],
) -> Option<()> {
    let (held, vectors, zero) = (work.len() / 2, shared.len() / V::WIDTH, V::fill(token, 0.0));
    let (seen, spare) = work.split_at_mut(held);
    let lowest = match engine.source {
        Source::LogLikelihoods => f64::NEG_INFINITY,
        Source::Likelihoods => 0.0,
        _ => f64::MIN,
    };
    let block = Block::<V>::new(token, (values, pitch, engine.dimension()), lowest, cells_mut::<V>(seen, vectors));
    let (shared, mut are_valid) = (cells_mut::<V>(shared, vectors), block.is_in_range);
    if engine.source == Source::Values && engine.tables.shape.is_count {
        are_valid &= block.count_terms(engine.tables.shape, shared);
    } else {
        shared.fill(zero.array());
    }
    are_valid.then_some(())?;

    for (state, row) in rows.chunks_exact_mut(held).enumerate() {
        if engine.tables.is_silent(state) {
            row.fill(f64::NEG_INFINITY);
            continue;
        }
        let logs = cells_mut::<V>(row, vectors);
        // A missing likelihood is 1.
        match engine.source {
            Source::Likelihoods => block.update(
                logs,
                state,
                #[inline(always)]
                |_, value| value.if_equal(value, ln(value), zero),
            ),
            Source::LogLikelihoods => block.update(
                logs,
                state,
                #[inline(always)]
                |_, log| log.if_equal(log, log, zero),
            ),
            _ => block.state_logs(&engine.tables, state, logs, cells_mut::<V>(spare, vectors)).then_some(())?,
        }
        for (log, seen) in logs.iter_mut().zip(if block.has_gaps { block.seen } else { &[] }) {
            *log = V::load(token, seen).if_above(zero, V::load(token, log), zero).array();
        }
    }
    Some(())
}

impl Job<'_> {
    #[inline(never)]
    fn keep_labelled(&mut self, first: usize, columns: usize) {
        for at in 0..columns {
            let (step, lane) = ((first + at) / self.width, (first + at) % self.width);
            let part = self.parts.get(lane).filter(|part| step < part.steps);
            let label = part.map_or(UNLABELLED, |part| self.feed.evidence.label(part.sequence, part.start + step));
            let logs = (0..)
                .zip(self.columns.logs[at..].iter_mut().step_by(self.columns.held).take(self.feed.engine.states()));
            logs.filter(|(state, _)| label != UNLABELLED && *state != label)
                .for_each(|(_, log)| *log = f64::NEG_INFINITY);
        }
    }

    /// Takes each column's greatest out, writes the output, and returns the least of what is left that is not -∞.
    #[cfg_attr(optimized, inline(always))]
    fn deliver<V: Doubles>(&mut self, token: V::Token, first: usize, vectors: usize) -> V {
        let (engine, Columns { pitch, held, logs, greatest, .. }) = (&self.feed.engine, &mut self.columns);
        let (states, grid, zero) = (engine.states(), engine.tables.shape.grid, V::fill(token, 0.0));
        let (never, mut least) = (zero.constant(f64::NEG_INFINITY), zero);
        let output = &mut self.output;
        let (rows, tops) = logs.split_at_mut(states * *held);
        let tops = cells_mut::<V>(tops, vectors);
        for (at, (top, taken)) in tops.iter_mut().zip(cells_mut::<V>(&mut greatest[first..], vectors)).enumerate() {
            let mut greatest = never;
            for row in rows.chunks_exact(*held) {
                greatest = greatest.greater(V::load_at(token, row, at * V::WIDTH));
            }
            greatest = greatest.if_above(never, greatest, zero);
            (*top, *taken) = (greatest.array(), V::load(token, taken).plus(greatest).array());
        }

        // One sequence's kernel reads whole vectors of states.
        for state in 0..if self.width == 1 { padded(states) } else { states } {
            let (place, len) = (state * *pitch + first, vectors * V::WIDTH);
            let Some(row) = rows.get_mut(state * *held..).filter(|row| !row.is_empty()) else {
                match output {
                    Output::Doubles(_, table) => table[place..][..len].fill(0.0),
                    Output::Singles(table) => table[place..][..len].fill(0.0),
                }
                continue;
            };
            if let Output::Doubles(Domain::Logs, table) = output {
                for ((to, log), top) in
                    cells_mut::<V>(&mut table[place..], vectors).iter_mut().zip(cells::<V>(row, vectors)).zip(&*tops)
                {
                    *to = on_grid(V::load(token, log).minus(V::load(token, top)), grid).array();
                }
                continue;
            }
            for (at, (log, top)) in cells::<V>(row, vectors).iter().zip(&*tops).enumerate() {
                let log = V::load(token, log).minus(V::load(token, top));
                least = least.lesser(log.if_equal(never, zero, log));
                let (values, place) = (exp::<V, true>(log).array(), place + at * V::WIDTH);
                match output {
                    Output::Doubles(_, table) => table[place..][..V::WIDTH].copy_from_slice(values.as_ref()),
                    Output::Singles(table) => table[place..][..V::WIDTH]
                        .iter_mut()
                        .zip(values.as_ref())
                        .for_each(|(to, &value)| *to = value as f32),
                }
            }
        }
        least
    }
}
