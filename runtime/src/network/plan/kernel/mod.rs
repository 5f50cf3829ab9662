//! Products and sweeps, a tile at a time.
//!
//! A move of the left automata adds one contiguous row to another. For moves of the right automata the tile is
//! transposed, so that each entry of their matrix works on all its rows at once.

mod lanes;
mod stages;

use super::matrix::Run;
use super::{LANES, Plan, Tile};
use crate::chain::numeric::cells::Cell;
use crate::chain::numeric::vectors::room;
use crate::number::simd::Processor;
use alloc::vec::Vec;
use stages::Stage;

/// How a sweep moves each value towards its inflow over its exit rate.
#[derive(Clone, Copy)]
pub enum Relaxation {
    /// By one step of the chain uniformized at this rate.
    Uniform(f64),
    /// By this fraction of the way, from the old values.
    Simultaneous(f64),
    /// By this fraction of the way, from the newest values.
    Successive(f64),
}

/// One pass over the balance equations.
#[derive(Clone, Copy)]
pub struct Sweep<'a> {
    pub relaxation: Relaxation,
    /// Which of this rank's states take part, if not all do. The others must be 0, and stay so.
    pub active: Option<&'a [bool]>,
    /// Further inflow, by state in order, to be multiplied by `feed`.
    pub sources: &'a [(usize, f64)],
    pub feed: f64,
}

#[derive(Clone, Copy)]
pub enum Job<'a> {
    Product { keep: f64, scale: f64 },
    Sweep(Sweep<'a>),
}

/// Where a tile reads rows.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub old: &'a [f64],
    /// Rows of other ranks, which count as coming after the old ones.
    pub received: &'a [f64],
    /// Newer values than the old ones, from the place `first` on.
    pub new: &'a [f64],
    pub first: usize,
}

impl<'a> Rows<'a> {
    #[inline(always)]
    fn from(self, place: usize) -> &'a [f64] {
        match place.wrapping_sub(self.first) {
            within if within < self.new.len() => &self.new[within..],
            _ if place < self.old.len() => &self.old[place..],
            _ => &self.received[place - self.old.len()..],
        }
    }
}

/// A thread's buffers.
#[derive(Default)]
pub struct Scratch {
    own: Vec<Cell>,
    inflow: Vec<Cell>,
    slots: Vec<Cell>,
    spare: Vec<Cell>,
    gathered: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Worker<'a> {
    processor: Processor,
    plan: &'a Plan,
    tile: &'a Tile,
    rows: Rows<'a>,
}

impl Plan {
    /// Works out one of this rank's tiles.
    pub(super) fn work(&self, job: Job<'_>, tile: &Tile, rows: Rows<'_>, scratch: &mut Scratch, output: &mut [f64]) {
        let worker = Worker { processor: Processor::current(), plan: self, tile, rows };
        let Scratch { own, inflow, slots, spare, gathered } = scratch;
        let (own, inflow) = (room(own, tile.columns, Cell::ZERO), room(inflow, tile.columns, Cell::ZERO));
        let slots = room(slots, self.inner[tile.block].slots.len(), Cell::ZERO);
        let place = tile.offset - self.shares.states().start;
        worker.run(Stage::ToLanes(&rows.old[place..][..output.len()], own));
        worker.run(Stage::Slots(slots));
        let sweep = match job {
            Job::Sweep(sweep) => sweep,
            Job::Product { keep, scale } => {
                worker.run(Stage::Exits(inflow));
                worker.run(Stage::Multiply { keep, scale, own, slots, exits: inflow });
                worker.add_scattered(scale, gathered, spare, inflow);
                // Clearing first claims the cache lines without reading them from memory.
                output.fill(0.0);
                worker.run(Stage::FromLanes(inflow, output));
                return worker.run(Stage::Links { links: &tile.straight, whole: None, scale, output });
            }
        };
        output.fill(0.0);
        let sources = &sweep.sources[sweep.sources.partition_point(|source| source.0 < tile.offset)..];
        for &(state, weight) in sources.iter().take_while(|source| source.0 < tile.offset + tile.len()) {
            output[state - tile.offset] = weight * sweep.feed;
        }
        worker.run(Stage::Links { links: &tile.straight, whole: None, scale: 1.0, output });
        worker.run(Stage::ToLanes(output, inflow));
        worker.add_scattered(1.0, gathered, spare, inflow);

        let exits = room(spare, tile.columns, Cell::ZERO);
        worker.run(Stage::Exits(exits));
        // A state that takes no part is marked by an exit rate of 0.
        let active = sweep.active.map_or(&[][..], |all| &all[place..][..output.len()]);
        for (lane, active) in (0..LANES).zip(active.chunks(tile.columns)) {
            exits.iter_mut().zip(active).for_each(|(exit, &is_active)| exit.0[lane] *= f64::from(is_active));
        }
        worker.run(Stage::Relax { relaxation: sweep.relaxation, own, inflow, slots, exits });
        let is_successive = matches!(sweep.relaxation, Relaxation::Successive(_));
        worker.run(Stage::FromLanes(if is_successive { own } else { inflow }, output));
    }
}

impl Worker<'_> {
    /// Sums the source rows of each matrix before applying it, as the shuffle algorithm does.
    fn add_scattered(&self, scale: f64, gathered: &mut Vec<f64>, spare: &mut Vec<Cell>, inflow: &mut [Cell]) {
        for links in self.tile.scattered.chunk_by(|a, b| a.factor == b.factor) {
            let matrix = self.plan.matrix(&links[0]);
            let whole = Run { source: 0, target: 0, len: matrix.sources, scale: 1.0, weights: Vec::new() };
            let (output, sources) = (room(gathered, LANES * whole.len, 0.0), room(spare, whole.len, Cell::ZERO));
            output.fill(0.0);
            self.run(Stage::Links { links, whole: Some(&whole), scale, output });
            self.run(Stage::ToLanes(output, sources));
            self.run(Stage::Scatter { entering: &matrix.entering, sources, inflow });
        }
    }
}
