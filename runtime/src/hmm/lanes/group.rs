//! Sequences that step together, one in each lane.

use crate::error::Result;
use crate::hmm::feed::{Domain, Feed};
use crate::hmm::kernel::{Bounds, CHUNK, Codes, Kernel, Pairs, Run, Tally, scratch_len};
use crate::hmm::pass::Pass;
use crate::hmm::stage::{Part, Plan, Stage};
use crate::hmm::workspace::Buffer;
use crate::model::tables::{Direction, padded};
use crate::number::Total;
use crate::number::float::Float;
use crate::number::vector::MAX_WIDTH;
use core::ops::Range;

/// The floats staged at a time.
const STAGING: usize = 8192;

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
    /// What has been taken out of each lane's computed emissions.
    pub taken: [Total; MAX_WIDTH],
    stores_weighed: bool,
    tally: Option<&'a mut Tally>,
    pub vector: &'a mut [F],
    /// Each lane's vector at its last step, and where the way back starts from.
    pub endings: &'a mut [F],
    pub trellis: &'a mut [F],
    /// For each chunk of time, each lane's states.
    pub paths: &'a mut [Codes],
    pub export: &'a mut [f64],
    factors: &'a mut [F],
    scratch: &'a mut [F],
    stage: Stage<'a, F>,
    /// The time at which the chunk in `codes` starts, and the bounds that go with it.
    loaded: Option<(usize, Bounds<F>)>,
}

impl<'a, F: Float> Group<'a, F> {
    /// The bytes that the trellis takes for each step.
    pub fn step_size(feed: &Feed<'_>) -> usize {
        feed.engine.states() * feed.processor.width::<F>() * size_of::<F>()
    }

    /// A group whose trellis has this many rows; with none, it only goes forward.
    pub fn new<P: Pass>(
        feed: Feed<'a>,
        rows: usize,
        buffer: &'a mut Buffer,
        tally: Option<&'a mut Tally>,
    ) -> Result<Self> {
        let (states, width, domain) = (feed.engine.states(), feed.processor.width::<F>(), P::DOMAIN);
        let (vector, plan) = (states * width, Plan::new(&feed.engine, width, STAGING));
        let (staging, is_sum) = (plan.staging, rows > 0 && domain == Domain::Probabilities);
        let factors = if is_sum { (rows / feed.engine.bounds::<F>(1.0).interval + 1) * width } else { 0 };
        let paths = if size_of::<P::Output>() == size_of::<u32>() { rows.div_ceil(CHUNK) * width } else { 0 };
        let export = if is_sum { width * (EXPORT.max(padded(states)) + MAX_WIDTH) } else { 0 };
        let floats = 3 * vector + scratch_len(vector) + rows * vector + staging + factors;
        let mut arena = buffer
            .arena(floats * size_of::<F>() / 8 + (paths + width) * size_of::<Codes>() / 8 + export + plan.work)?;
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
            stage: Stage {
                plan,
                codes: arena.take_as(width),
                staging: arena.take_as(staging),
                work: arena.take(plan.work),
            },
            export: arena.take(export),
            factors: arena.take_as(factors),
            paths: arena.take_as(paths),
            trellis: arena.take_as(rows * vector),
            taken: [Total::ZERO; MAX_WIDTH],
            stores_weighed: P::STORES_WEIGHED,
            tally,
            loaded: None,
        })
    }

    /// Starts again at time 0, with every lane's vector set from `entry`.
    pub fn begin(&mut self, lanes: impl Iterator<Item = Lane>, entry: impl Fn(usize) -> F) {
        self.count = self.lanes.iter_mut().zip(lanes).map(|(slot, lane)| *slot = lane).count();
        (self.time, self.failed, self.loaded, self.shifts) = (0, 0, None, [Total::ZERO; MAX_WIDTH]);
        self.taken = self.shifts;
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
        let first = time & !(self.stage.plan.steps - 1);
        match self.loaded {
            Some((loaded, bounds)) if loaded == first => (time - first, bounds),
            _ => (time - first, self.load_chunk(first)),
        }
    }

    fn load_chunk(&mut self, first: usize) -> Bounds<F> {
        let parts: [Part; MAX_WIDTH] = core::array::from_fn(|index| {
            let lane = &self.lanes[index];
            Part {
                sequence: lane.sequence,
                start: lane.start + first,
                steps: (lane.last + 1).saturating_sub(first).min(self.stage.plan.steps),
            }
        });
        let least_emission = self.stage.load(&self.feed, self.domain, &parts[..self.count]).unwrap_or_else(|_| {
            // Taking each sequence alone will find the fault. Until then the kernels only need rows to read.
            self.failed = u32::MAX;
            self.stage.codes.fill([0; CHUNK]);
            1.0
        });
        let bounds =
            if self.domain == Domain::Logs { Bounds::scores() } else { self.feed.engine.bounds(least_emission) };
        self.loaded.insert((first, bounds)).1
    }

    /// At this time: what has been taken out of a lane's emissions, its entries in the vector with their emissions, and
    /// room for its two endings.
    #[inline]
    pub fn at_ending(&mut self, lane: usize) -> (Total, impl Iterator<Item = (F, F)> + Clone, &mut [F]) {
        let (place, states, mut taken) = (self.load(self.time).0, self.feed.engine.states(), self.taken[lane]);
        if self.feed.engine.is_computed() {
            taken += self.stage.taken_at(&self.feed.engine, place, lane);
        }
        let (emissions, vector, width) =
            (self.stage.emissions(&self.feed, self.domain, place), &*self.vector, self.width);
        let entries = (0..states).map(move |state| (vector[state * width + lane], emissions.entry(width, lane, state)));
        (taken, entries, &mut self.endings[2 * states * lane..][..2 * states])
    }

    /// Runs a kernel from the current time to another, earlier or later.
    pub fn run_to(&mut self, time: usize, kernel: Kernel<F>) -> Result<()> {
        let (is_onward, within) = (time > self.time, self.stage.plan.steps - 1);
        let direction = if is_onward { Direction::Forward } else { Direction::Backward };
        while self.time != time {
            let (mut first, end) = if is_onward {
                (self.time, time.min((self.time | within) + 1))
            } else {
                (time.max((self.time - 1) & !within), self.time)
            };
            // A run counts a lane's transitions at all of its steps, or at none.
            let mut counted = 0;
            if !is_onward && self.tally.is_some() {
                for (index, lane) in self.lanes[..self.count].iter().enumerate() {
                    first = [lane.wanted.start, lane.wanted.end]
                        .into_iter()
                        .filter(|&edge| edge < end)
                        .fold(first, usize::max);
                    counted |= u32::from(lane.wanted.contains(&(end - 1)) && end <= lane.last) << index;
                }
            }
            let (offset, bounds) = self.load(first);
            let (tables, pitch, pool) = (&self.feed.engine.tables, self.vector.len(), self.feed.pool(self.domain));
            let mut tally = self.tally.as_deref_mut().filter(|_| counted != 0);
            let mut run = Run {
                processor: self.feed.processor,
                in_lanes: true,
                matrix: tables.matrix(&tables.shape.lanes[direction as usize], pool),
                emissions: self.stage.emissions(&self.feed, self.domain, offset),
                first,
                steps: end - first,
                bounds,
                vector: self.vector,
                scratch: self.scratch,
                trellis: self.trellis.get_mut(first * pitch..).unwrap_or_default(),
                stores_weighed: self.stores_weighed,
                pairs: tally.as_mut().map_or(Ok(Pairs::default()), |tally| {
                    tally.pairs(tables.shape.states, self.width, pitch, end - first)
                })?,
                factors: self.factors,
                shifts: &mut self.shifts,
                failed: 0,
            };
            kernel(&mut run);
            self.failed |= run.failed;
            if let Some(tally) = tally {
                tally.add_lanes(self.feed.processor, tables.matrix(&tables.shape.lanes[0], pool), counted, end - first);
            }
            if is_onward && self.feed.engine.is_computed() {
                let taken = self.stage.taken(&self.feed.engine, offset..offset + end - first);
                self.taken[..self.width].iter_mut().zip(taken).for_each(|(total, taken)| *total += taken);
            }
            self.time = if is_onward { end } else { first };
        }
        Ok(())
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
