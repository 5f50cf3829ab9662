//! Sequences that step together, one in each lane.

use crate::error::Result;
use crate::hmm::evidence::{Domain, Feed, Slot};
use crate::hmm::kernel::{Bounds, CHUNK, Codes, Kernel, Run, scratch_len};
use crate::hmm::workspace::Buffer;
use crate::model::tables::{Direction, OVERHANG, padded};
use crate::number::Total;
use crate::number::float::Float;
use crate::number::vector::MAX_WIDTH;
use core::ops::Range;

/// The floats staged at a time for each lane.
const STAGING: usize = 1024;

/// The floats exported at a time from each lane.
const EXPORT: usize = 256;

/// A lane's share of the work. Its times count from `start`.
#[derive(Clone, Default)]
pub(crate) struct Lane {
    pub sequence: usize,
    pub start: usize,
    /// The time of its last step.
    pub last: usize,
    /// The times whose results are wanted.
    pub wanted: Range<usize>,
}

pub(crate) struct Group<'a, F> {
    pub feed: Feed<'a>,
    domain: Domain,
    pub width: usize,
    /// The lanes in use, longest first.
    pub lanes: [Lane; MAX_WIDTH],
    pub count: usize,
    pub time: usize,
    pub failed: u32,
    pub shifts: [Total; MAX_WIDTH],
    pub vector: &'a mut [F],
    /// Each lane's vector at its last step, and where the way back starts from.
    pub endings: &'a mut [F],
    pub trellis: &'a mut [F],
    /// For each chunk of time, each lane's states.
    pub paths: &'a mut [Codes],
    pub export: &'a mut [f64],
    factors: &'a mut [F],
    scratch: &'a mut [F],
    staging: &'a mut [F],
    spare: &'a mut [f64],
    codes: &'a mut [Codes],
    chunk_len: usize,
    /// The time at which the chunk in `codes` starts, and the bounds that go with it.
    loaded: Option<(usize, Bounds<F>)>,
}

impl<'a, F: Float> Group<'a, F> {
    /// The bytes that the trellis takes for each step.
    pub fn step_size(feed: &Feed<'_>) -> usize {
        feed.engine.states() * feed.processor.width::<F>() * size_of::<F>()
    }

    /// A group whose trellis has this many rows; with none, it only goes forward.
    pub fn new(feed: Feed<'a>, domain: Domain, rows: usize, buffer: &'a mut Buffer) -> Result<Self> {
        let (states, width, chunk_len) =
            (feed.engine.states(), feed.processor.width::<F>(), feed.engine.chunk_len(STAGING));
        let vector = states * width;
        let staging = if feed.engine.needs_staging() { width * chunk_len * padded(states) + OVERHANG } else { 0 };
        let (paths, factors, export) = match domain {
            _ if rows == 0 => (0, 0, 0),
            Domain::Logs => (rows.div_ceil(CHUNK) * width, 0, 0),
            Domain::Probabilities => (
                0,
                (rows / feed.engine.bounds::<F>(1.0).interval + 1) * width,
                width * (EXPORT.max(padded(states)) + MAX_WIDTH),
            ),
        };
        let floats = 3 * vector + scratch_len(vector) + rows * vector + staging + factors;
        let mut arena =
            buffer.arena(floats * size_of::<F>() / 8 + (paths + width) * size_of::<Codes>() / 8 + export + states)?;
        Ok(Group {
            feed,
            domain,
            width,
            lanes: Default::default(),
            count: 0,
            time: 0,
            failed: 0,
            shifts: [Total::ZERO; MAX_WIDTH],
            vector: arena.take_as(vector),
            scratch: arena.take_as(scratch_len(vector)),
            endings: arena.take_as(2 * vector),
            codes: arena.take_as(width),
            spare: arena.take(states),
            staging: arena.take_as(staging),
            export: arena.take(export),
            factors: arena.take_as(factors),
            paths: arena.take_as(paths),
            trellis: arena.take_as(rows * vector),
            chunk_len,
            loaded: None,
        })
    }

    /// Starts again at time 0, with every lane's vector set from `entry`.
    pub fn begin(&mut self, lanes: impl Iterator<Item = Lane>, entry: impl Fn(usize) -> F) {
        self.count = self.lanes.iter_mut().zip(lanes).map(|(slot, lane)| *slot = lane).count();
        (self.time, self.failed, self.loaded, self.shifts) = (0, 0, None, [Total::ZERO; MAX_WIDTH]);
        for (state, cell) in self.vector.chunks_exact_mut(self.width).enumerate() {
            cell.fill(entry(state));
        }
    }

    pub fn has_failed(&self, lane: usize) -> bool {
        self.failed >> lane & 1 == 1
    }

    /// One lane of the vector.
    pub fn entries(&self, lane: usize) -> impl Iterator<Item = F> {
        self.vector[lane..].iter().step_by(self.width).copied()
    }

    /// Loads the chunk that holds `time`, and returns the time's place in it.
    #[inline]
    fn load(&mut self, time: usize) -> (usize, Bounds<F>) {
        let first = time & !(self.chunk_len - 1);
        match self.loaded {
            Some((loaded, bounds)) if loaded == first => (time - first, bounds),
            _ => (time - first, self.load_chunk(first)),
        }
    }

    fn load_chunk(&mut self, first: usize) -> Bounds<F> {
        let steps_of = |lane: &Lane| (lane.last + 1).saturating_sub(first).min(self.chunk_len);
        let (longest, mut least_emission) = (steps_of(&self.lanes[0]), 1.0);
        for (index, (codes, lane)) in self.codes.iter_mut().zip(&self.lanes).enumerate() {
            let mut steps = if index < self.count { steps_of(lane) } else { 0 };
            if steps > 0 {
                let slot = Slot { codes, staging: self.staging, first_row: index * self.chunk_len, spare: self.spare };
                match self.feed.load(self.domain, lane.sequence, lane.start + first, steps, slot) {
                    Ok(least) => least_emission = least.min(least_emission),
                    Err(_) => (steps, self.failed) = (0, self.failed | 1 << index),
                }
            }
            // An idle lane needs some row to read.
            if steps < longest {
                codes[steps..longest].fill(0);
            }
        }
        let bounds =
            if self.domain == Domain::Logs { Bounds::scores() } else { self.feed.engine.bounds(least_emission) };
        self.loaded.insert((first, bounds)).1
    }

    /// A lane's entries in the vector, its emissions at this time, and room for its two endings.
    #[inline]
    pub fn at_ending(&mut self, lane: usize) -> (impl Iterator<Item = (F, F)> + Clone, &mut [F]) {
        let (place, states) = (self.load(self.time).0, self.feed.engine.states());
        let (table, stride) = self.feed.emissions(self.domain, self.staging);
        let emissions = &table[self.codes[lane][place] as usize * stride..][..states];
        let (vector, width) = (&*self.vector, self.width);
        let entries =
            emissions.iter().enumerate().map(move |(state, &emission)| (vector[state * width + lane], emission));
        (entries, &mut self.endings[2 * states * lane..][..2 * states])
    }

    /// Runs a kernel from the current time to another, earlier or later.
    pub fn run_to(&mut self, time: usize, kernel: Kernel<F>) {
        let direction = if time > self.time { Direction::Forward } else { Direction::Backward };
        while self.time != time {
            let (first, end) = match direction {
                Direction::Forward => (self.time, time.min((self.time | (self.chunk_len - 1)) + 1)),
                Direction::Backward => (time.max((self.time - 1) & !(self.chunk_len - 1)), self.time),
            };
            let (offset, bounds) = self.load(first);
            let (tables, pitch) = (&self.feed.engine.tables, self.vector.len());
            let (emissions, emission_stride) = self.feed.emissions(self.domain, self.staging);
            let mut run = Run {
                processor: self.feed.processor,
                in_lanes: true,
                matrix: tables.matrix(&tables.shape.lanes[direction as usize], self.feed.pool(self.domain)),
                emissions,
                emission_stride,
                codes: self.codes,
                offset,
                first,
                steps: end - first,
                bounds,
                vector: self.vector,
                scratch: self.scratch,
                trellis: self.trellis.get_mut(first * pitch..).unwrap_or_default(),
                factors: self.factors,
                shifts: &mut self.shifts,
                failed: 0,
            };
            kernel(&mut run);
            self.failed |= run.failed;
            self.time = if direction == Direction::Forward { end } else { first };
        }
    }

    /// The times from the earliest that any lane wants to the latest.
    pub fn wanted(&self) -> Range<usize> {
        let wanted = self.lanes[..self.count].iter().map(|lane| &lane.wanted).filter(|wanted| !wanted.is_empty());
        wanted.cloned().reduce(|all, one| all.start.min(one.start)..all.end.max(one.end)).unwrap_or_default()
    }

    /// For each lane that wants some of these times: its index, itself, and those times.
    pub fn wanting(&self, times: Range<usize>) -> impl Iterator<Item = (usize, &Lane, Range<usize>)> {
        let lanes = self.lanes[..self.count].iter().enumerate();
        let overlaps = lanes.map(move |(index, lane)| {
            (index, lane, times.start.max(lane.wanted.start)..times.end.min(lane.wanted.end))
        });
        overlaps.filter(|(_, _, times)| !times.is_empty())
    }
}
