//! Products and sweeps, a tile at a time.
//!
//! A move of the left automata adds one contiguous row to another. For moves of the right automata the tile is
//! transposed, so that each entry of their matrix works on all its rows at once.

mod lanes;

use super::vectors::room;
use super::{Inner, LANES, Lanes, Link, Plan, Tile};
use crate::number::simd::{Processor, Task};
use crate::number::vector::Vector;
use alloc::vec::Vec;
use lanes::{Cell, Pack, add_rows, from_lanes, to_lanes};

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

impl Plan {
    /// Works out one of this rank's tiles.
    pub(super) fn work(&self, job: Job<'_>, tile: &Tile, rows: Rows<'_>, scratch: &mut Scratch, output: &mut [f64]) {
        Processor::current().run(Pass { plan: self, job, tile, rows, scratch, output });
    }
}

struct Pass<'a> {
    plan: &'a Plan,
    job: Job<'a>,
    tile: &'a Tile,
    rows: Rows<'a>,
    scratch: &'a mut Scratch,
    output: &'a mut [f64],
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
    spare: Spare,
}

#[derive(Default)]
struct Spare {
    gathered: Vec<f64>,
    cells: Vec<Cell>,
}

/// The tile at hand, with a cell for every column.
struct Cells<'a> {
    own: &'a mut [Cell],
    inflow: &'a mut [Cell],
    slots: &'a [Cell],
    spare: &'a mut Spare,
}

impl Task<f64> for Pass<'_> {
    type Output = ();

    #[cfg_attr(optimized, inline(always))]
    fn run<V: Vector<Float = f64>, Row>(self, token: V::Token) {
        let Pass { plan, job, tile, rows, scratch: Scratch { own, inflow, slots, spare }, output } = self;
        let worker = Worker::<V> { token, plan, tile, rows, place: tile.offset - plan.shares.states().start };
        let (own, inflow) = (room(own, tile.columns, Cell::ZERO), room(inflow, tile.columns, Cell::ZERO));
        to_lanes::<V>(token, &rows.old[worker.place..][..output.len()], own);
        worker.fill_slots(slots);
        match job {
            Job::Product { keep, scale } => worker.product(keep, scale, Cells { own, inflow, slots, spare }, output),
            Job::Sweep(sweep) => worker.sweep(sweep, Cells { own, inflow, slots, spare }, output),
        }
    }
}

#[derive(Clone, Copy)]
struct Worker<'a, V: Vector> {
    token: V::Token,
    plan: &'a Plan,
    tile: &'a Tile,
    rows: Rows<'a>,
    /// Where the tile begins in this rank's part of a vector.
    place: usize,
}

impl<'a, V: Vector<Float = f64>> Worker<'a, V> {
    #[cfg_attr(optimized, inline(always))]
    fn product(self, keep: f64, scale: f64, Cells { own, inflow, slots, spare }: Cells<'_>, output: &mut [f64]) {
        let Worker { token, tile, .. } = self;
        let entering = &self.plan.inner[tile.block].entering;
        self.exits(inflow);
        for (column, (cell, value)) in inflow.iter_mut().zip(&*own).enumerate() {
            let (value, exit) = (Pack::<V>::load(token, value), Pack::load(token, cell));
            let kept = exit.times_plus(Pack::fill(token, -scale), Pack::fill(token, keep)).times(value);
            let inflow = self.gather(entering.column(column), slots, own, Pack::fill(token, 0.0));
            *cell = inflow.times_plus(Pack::fill(token, scale), kept).cell();
        }
        self.add_scattered(scale, spare, inflow);
        // Clearing first claims the cache lines without reading them from memory.
        output.fill(0.0);
        from_lanes::<V>(token, inflow, output);
        self.add_straight(scale, output);
    }

    #[cfg_attr(optimized, inline(always))]
    fn sweep(self, sweep: Sweep<'_>, Cells { own, inflow, slots, spare }: Cells<'_>, output: &mut [f64]) {
        let Worker { token, tile, .. } = self;
        output.fill(0.0);
        let sources = &sweep.sources[sweep.sources.partition_point(|source| source.0 < tile.offset)..];
        for &(state, weight) in sources.iter().take_while(|source| source.0 < tile.offset + tile.rows * tile.columns) {
            output[state - tile.offset] = weight * sweep.feed;
        }
        self.add_straight(1.0, output);
        to_lanes::<V>(token, output, inflow);
        self.add_scattered(1.0, spare, inflow);

        let exits = room(&mut spare.cells, tile.columns, Cell::ZERO);
        self.exits(exits);
        // A state that takes no part is marked by an exit rate of 0.
        for (lane, active) in
            sweep.active.iter().flat_map(|all| all[self.place..][..output.len()].chunks(tile.columns)).enumerate()
        {
            exits.iter_mut().zip(active).for_each(|(exit, &is_active)| exit.0[lane] *= f64::from(is_active));
        }
        let (Inner { entering, order, .. }, one) = (&self.plan.inner[tile.block], Pack::<V>::fill(token, 1.0));
        let is_successive = matches!(sweep.relaxation, Relaxation::Successive(_));
        for column in order.iter().map(|&column| column as usize) {
            let exit = Pack::load(token, &exits[column]);
            let (keep, gain) = match sweep.relaxation {
                Relaxation::Uniform(rate) => {
                    (exit.times_plus(Pack::fill(token, -1.0 / rate), one), Pack::fill(token, 1.0 / rate))
                }
                Relaxation::Simultaneous(fraction) | Relaxation::Successive(fraction) => {
                    (Pack::fill(token, 1.0 - fraction), Pack::fill(token, fraction).over(exit))
                }
            };
            let total = self.gather(entering.column(column), slots, own, Pack::load(token, &inflow[column]));
            let value = total.times_plus(gain.where_positive(exit), keep.times(Pack::load(token, &own[column])));
            *if is_successive { &mut own[column] } else { &mut inflow[column] } = value.cell();
        }
        from_lanes::<V>(token, if is_successive { own } else { inflow }, output);
    }

    /// Adds to `total` what the inner terms bring into one column.
    #[cfg_attr(optimized, inline(always))]
    fn gather(self, entries: &[(u32, u32)], slots: &[Cell], own: &[Cell], mut total: Pack<V>) -> Pack<V> {
        for &(source, slot) in entries {
            let rate = Pack::load(self.token, &slots[slot as usize]);
            total = Pack::load(self.token, &own[source as usize]).times_plus(rate, total);
        }
        total
    }

    #[cfg_attr(optimized, inline(always))]
    fn fill_slots(self, slots: &mut Vec<Cell>) {
        slots.clear();
        for &(term, value) in &self.plan.inner[self.tile.block].slots {
            let factors = Pack::<V>::load(self.token, &Cell(self.tile.factors[term]));
            slots.push(factors.times(Pack::fill(self.token, value)).cell());
        }
    }

    /// Writes the rates of leaving, from up to four profiles in each pass.
    #[cfg_attr(optimized, inline(always))]
    fn exits(self, cells: &mut [Cell]) {
        for (pass, exits) in self.tile.exits.chunks(4).enumerate() {
            match exits.len() {
                1 => self.add_exits::<1>(exits, pass == 0, cells),
                2 => self.add_exits::<2>(exits, pass == 0, cells),
                3 => self.add_exits::<3>(exits, pass == 0, cells),
                _ => self.add_exits::<4>(exits, pass == 0, cells),
            }
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn add_exits<const N: usize>(self, exits: &[(usize, Lanes)], is_first: bool, cells: &mut [Cell]) {
        let zero = Pack::<V>::fill(self.token, 0.0);
        let (mut profiles, mut factors) = ([&[][..]; N], [zero; N]);
        for at in 0..N {
            profiles[at] = &self.plan.terms.profiles[exits[at].0][..cells.len()];
            factors[at] = Pack::load(self.token, &Cell(exits[at].1));
        }
        for (column, cell) in cells.iter_mut().enumerate() {
            let mut sum = if is_first { zero } else { Pack::load(self.token, cell) };
            for at in 0..N {
                sum = factors[at].times_plus(Pack::fill(self.token, profiles[at][column]), sum);
            }
            *cell = sum.cell();
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn add_straight(self, scale: f64, output: &mut [f64]) {
        for links in self.tile.straight.chunk_by(|a, b| (a.row, a.factor) == (b.row, b.factor)) {
            let row = &mut output[links[0].row as usize * self.tile.columns..];
            for run in self.plan.matrix(&links[0]).runs.iter().flatten() {
                self.add_links(links, run.source, scale * run.scale, &run.weights, &mut row[run.target..][..run.len]);
            }
        }
    }

    /// Sums the source rows of each matrix before applying it, as the shuffle algorithm does.
    #[cfg_attr(optimized, inline(always))]
    fn add_scattered(self, scale: f64, spare: &mut Spare, inflow: &mut [Cell]) {
        let token = self.token;
        for links in self.tile.scattered.chunk_by(|a, b| a.factor == b.factor) {
            let matrix = self.plan.matrix(&links[0]);
            let gathered = room(&mut spare.gathered, LANES * matrix.sources, 0.0);
            gathered.fill(0.0);
            for links in links.chunk_by(|a, b| a.row == b.row) {
                let row = &mut gathered[links[0].row as usize * matrix.sources..][..matrix.sources];
                self.add_links(links, 0, scale, &[], row);
            }
            let transposed = room(&mut spare.cells, matrix.sources, Cell::ZERO);
            to_lanes::<V>(token, gathered, transposed);
            for (column, cell) in inflow.iter_mut().enumerate() {
                let mut total = Pack::<V>::load(token, cell);
                for &(source, value) in matrix.entering.column(column) {
                    total = Pack::load(token, &transposed[source as usize]).times_plus(Pack::fill(token, value), total);
                }
                *cell = total.cell();
            }
        }
    }

    /// Adds the links' rows, from the column `first` on, up to four in each pass.
    #[cfg_attr(optimized, inline(always))]
    fn add_links(self, links: &[Link], first: usize, scale: f64, weights: &[f64], output: &mut [f64]) {
        for links in links.chunks(4) {
            let source = |at: usize| (self.rows.from(links[at].held + first), scale * links[at].rate);
            match links.len() {
                1 => add_rows::<V, 1>(self.token, [source(0)], weights, output),
                2 => add_rows::<V, 2>(self.token, [source(0), source(1)], weights, output),
                3 => add_rows::<V, 3>(self.token, [source(0), source(1), source(2)], weights, output),
                _ => add_rows::<V, 4>(self.token, [source(0), source(1), source(2), source(3)], weights, output),
            }
        }
    }
}
