//! The generator in the form that is multiplied: sums of (left matrix ⊗ right matrix), cut into tiles of rows.

mod build;
mod kernel;
pub(super) mod layout;
mod matrix;
pub(super) mod observable;
pub(super) mod shares;

pub(super) use kernel::{Relaxation, Sweep};

use crate::chain::numeric::Moves;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use layout::Layout;
use matrix::{Entering, Matrix};
use shares::Shares;

/// The rows of a tile.
const LANES: usize = 8;

/// A number for each row of a tile.
type Lanes = [f64; LANES];

/// An entry of a left matrix, into one row of a tile.
struct Link {
    /// The offset of the row that it comes from.
    source: usize,
    rate: f64,
    /// The right matrix that goes with it.
    matrix: u32,
    row: u32,
}

/// The terms of a block that leave the left state as it is, as one matrix whose entries name `slots`.
struct Inner {
    entering: Entering<u32>,
    /// A term, and the value that its factor in each row is multiplied by.
    slots: Vec<(usize, f64)>,
}

/// Up to [`LANES`] rows of one block, with all that flows into them.
struct Tile {
    block: usize,
    offset: usize,
    rows: usize,
    columns: usize,
    /// The factor of each of the block's inner terms.
    factors: Vec<Lanes>,
    /// The links whose matrices have runs, by row and then by matrix.
    straight: Vec<Link>,
    /// The other links, by matrix.
    scattered: Vec<Link>,
    /// The rate of leaving a state is the sum, over these, of a profile's value at its column times its row's factor.
    exits: Vec<(usize, Lanes)>,
}

pub(super) struct Plan {
    pub layout: Arc<Layout>,
    pub shares: Shares,
    tiles: Vec<Tile>,
    inner: Vec<Inner>,
    matrices: Vec<Matrix>,
    profiles: Vec<Vec<f64>>,
    /// The number of moves between different states. Moves by different terms count apart.
    pub entries: usize,
    /// No more than the least rate of a move.
    pub slowest: f64,
}

impl Plan {
    pub fn states(&self) -> usize {
        self.layout.states
    }

    /// Visits each move into `state`, with its source and rate.
    pub fn for_each_entering(&self, state: usize, mut visit: impl FnMut(usize, f64)) {
        let tile = &self.tiles[self.tiles.partition_point(|tile| tile.offset <= state) - 1];
        let (row, column) = ((state - tile.offset) / tile.columns, (state - tile.offset) % tile.columns);
        let inner = &self.inner[tile.block];
        for &(source, slot) in inner.entering.column(column) {
            let (term, value) = inner.slots[slot as usize];
            visit(state - column + source as usize, tile.factors[term][row] * value);
        }
        let straight = &tile.straight[tile.straight.partition_point(|link| (link.row as usize) < row)..];
        let is_mine = |link: &&Link| link.row as usize == row;
        for link in straight.iter().take_while(is_mine).chain(tile.scattered.iter().filter(is_mine)) {
            for &(source, value) in self.matrices[link.matrix as usize].entering.column(column) {
                visit(link.source + source as usize, link.rate * value);
            }
        }
    }

    /// Visits each move between different states, with its source, target and rate.
    pub fn for_each_move(&self, mut visit: impl FnMut(usize, usize, f64)) {
        (0..self.states())
            .for_each(|target| self.for_each_entering(target, |source, rate| visit(source, target, rate)));
    }

    /// The whole matrix, for chains that are small enough to eliminate.
    pub fn moves(&self) -> Moves {
        let (mut entering, mut row) = (Moves::new(), Vec::new());
        for state in 0..self.states() {
            self.for_each_entering(state, |source, rate| row.push((source, rate)));
            entering.push_row(row.drain(..));
        }
        entering.transposed()
    }

    /// Visits the rates of leaving the states, a row at a time, with the row's offset.
    pub fn for_each_exit_row(&self, mut visit: impl FnMut(usize, &[f64])) {
        for tile in &self.tiles {
            let mut exits = vec![0.0; tile.columns];
            for row in 0..tile.rows {
                exits.fill(0.0);
                for (profile, factors) in &tile.exits {
                    exits
                        .iter_mut()
                        .zip(&self.profiles[*profile])
                        .for_each(|(exit, value)| *exit += factors[row] * value);
                }
                visit(tile.offset + row * tile.columns, &exits);
            }
        }
    }

    /// The greatest rate of leaving a state.
    pub fn fastest(&self) -> f64 {
        let mut fastest = 0.0;
        self.for_each_exit_row(|_, exits| fastest = exits.iter().copied().fold(fastest, f64::max));
        fastest
    }
}
