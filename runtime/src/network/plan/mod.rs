//! The generator in the form that is multiplied: sums of (left matrix ⊗ right matrix), cut into tiles of rows.

mod build;
mod direction;
mod kernel;
pub(super) mod layout;
mod matrix;
pub(super) mod observable;
mod schedule;
pub(super) mod shares;
pub(super) mod terms;

pub(super) use kernel::{Relaxation, Sweep};
pub(super) use schedule::{Swept, Workspace};

use crate::chain::numeric::Moves;
use crate::chain::numeric::cells::{LANES, Lanes};
use crate::chain::numeric::vectors;
use crate::sorting::sort_distinct;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;
use layout::Layout;
use matrix::{Entering, Matrix};
use schedule::Schedule;
use shares::{Share, Shares};
use terms::Terms;

/// What a term takes, with all that is derived from it.
const TERM_BYTES: usize = 120;

/// An entry of a left matrix, into one row of a tile.
struct Link {
    /// The offset of the row that it comes from.
    source: usize,
    /// Where this rank finds that row: in its part of the vector or, past the end of that, among those received.
    held: usize,
    rate: f64,
    /// The right factor that goes with it.
    factor: u32,
    row: u32,
}

/// The terms of a block that leave the left state as it is, as one matrix whose entries name `slots`.
struct Inner {
    entering: Entering<u32>,
    /// A term, and the value that its factor in each row is multiplied by.
    slots: Vec<(usize, f64)>,
    /// The right factor of each term.
    factors: Vec<u32>,
    /// The columns, in the order of a sweep.
    order: Vec<u32>,
}

/// Up to [`LANES`] rows of one block, with all that flows into them.
struct Tile {
    block: usize,
    offset: usize,
    rows: usize,
    columns: usize,
    /// Roughly the time that it takes.
    cost: usize,
    /// The factor of each of the block's inner terms.
    factors: Vec<Lanes>,
    /// The links whose matrices have runs, by row and then by matrix.
    straight: Vec<Link>,
    /// The other links, by matrix.
    scattered: Vec<Link>,
    /// The rate of leaving a state is the sum, over these, of a profile's value at its column times its row's factor.
    exits: Vec<(usize, Lanes)>,
}

impl Tile {
    fn len(&self) -> usize {
        self.rows * self.columns
    }

    fn links(&self) -> impl Iterator<Item = &Link> {
        self.straight.iter().chain(&self.scattered)
    }
}

pub(super) struct Plan {
    pub layout: Arc<Layout>,
    pub shares: Shares,
    tiles: Vec<Tile>,
    inner: Vec<Inner>,
    schedule: Schedule,
    pub terms: Terms,
    /// The number of moves between different states. Moves by different terms count apart.
    pub entries: usize,
    /// No more than the least rate of a move.
    pub slowest: f64,
    /// No less than the greatest rate of leaving a state.
    pub exit_bound: f64,
}

impl Plan {
    pub fn states(&self) -> usize {
        self.layout.states
    }

    /// Roughly the memory that it takes, with what solvers derive from it.
    pub fn bytes(&self) -> usize {
        let factors = self.terms.factors.iter().map(|it| 32 * it.matrix.entering.len() + 16 * it.matrix.sources);
        TERM_BYTES * self.terms.all.len() + factors.sum::<usize>()
    }

    fn matrix(&self, link: &Link) -> &Matrix {
        &self.terms.factors[link.factor as usize].matrix
    }

    /// The left states of a share, each with where its row lies within that share.
    pub fn rows_of(&self, share: &Share) -> impl Iterator<Item = (usize, Range<usize>)> {
        let rows = self.layout.blocks[share.tiles.clone()].iter().flat_map(|block| &block.rows);
        rows.scan(0, |end, &row| {
            let start = core::mem::replace(end, *end + self.layout.width(row as usize));
            Some((row as usize, start..*end))
        })
    }

    /// The tile that holds a state.
    pub fn tile_of(&self, state: usize) -> usize {
        self.tiles.partition_point(|tile| tile.offset <= state) - 1
    }

    /// For each tile, itself and those that flow into it.
    pub fn feeders(&self) -> Vec<Vec<u32>> {
        let feeders = |tile: &Tile| {
            let sources = tile.links().map(|link| link.source).chain([tile.offset]);
            let mut feeders: Vec<u32> = sources.map(|state| self.tile_of(state) as u32).collect();
            sort_distinct(&mut feeders);
            feeders
        };
        self.tiles.iter().map(feeders).collect()
    }

    /// Visits each move into `state`, with its source and rate.
    pub fn for_each_entering(&self, state: usize, visit: &mut dyn FnMut(usize, f64)) {
        let tile = &self.tiles[self.tile_of(state)];
        let (row, column) = ((state - tile.offset) / tile.columns, (state - tile.offset) % tile.columns);
        let inner = &self.inner[tile.block];
        for &(source, slot) in inner.entering.column(column) {
            let (term, value) = inner.slots[slot as usize];
            if tile.factors[term][row] > 0.0 {
                visit(state - column + source as usize, tile.factors[term][row] * value);
            }
        }
        let straight = &tile.straight[tile.straight.partition_point(|link| (link.row as usize) < row)..];
        let is_mine = |link: &&Link| link.row as usize == row;
        for link in straight.iter().take_while(is_mine).chain(tile.scattered.iter().filter(is_mine)) {
            for &(source, value) in self.matrix(link).entering.column(column) {
                visit(link.source + source as usize, link.rate * value);
            }
        }
    }

    /// Visits each move between different states, with its source, target and rate.
    pub fn for_each_move(&self, mut visit: impl FnMut(usize, usize, f64)) {
        (0..self.states())
            .for_each(|target| self.for_each_entering(target, &mut |source, rate| visit(source, target, rate)));
    }

    /// The whole matrix, for chains that are small enough to eliminate.
    pub fn moves(&self) -> Moves {
        let mut entering = Moves::new();
        for state in 0..self.states() {
            self.for_each_entering(state, &mut |source, rate| entering.push(source, rate));
            entering.end_row();
        }
        entering.transposed()
    }

    /// The greatest rate of leaving a state.
    pub fn fastest(&self) -> f64 {
        let (mut fastest, mut exits, mut seen) = (0.0, Vec::new(), hashbrown::HashSet::new());
        for tile in &self.tiles[self.shares.tiles_of(self.shares.ranks().rank())] {
            for row in 0..tile.rows {
                if seen.insert(Vec::from_iter(tile.exits.iter().map(|exit| (exit.0, exit.1[row].to_bits())))) {
                    exits.clear();
                    exits.resize(tile.columns, 0.0);
                    tile.exits.iter().for_each(|it| vectors::add(&mut exits, it.1[row], &self.terms.profiles[it.0]));
                    fastest = exits.iter().copied().fold(fastest, f64::max);
                }
            }
        }
        -self.shares.team.least(-fastest)
    }
}
