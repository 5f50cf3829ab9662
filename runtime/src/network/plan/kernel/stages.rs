//! The stages of a tile's work. Products and sweeps share them, so each is compiled once for each instruction set.

use super::lanes::{add_rows, from_lanes, to_lanes};
use super::{Relaxation, Worker};
use crate::chain::numeric::cells::{Cell, Pack};
use crate::network::plan::matrix::{Entering, Run};
use crate::network::plan::{Inner, Lanes, Link};
use crate::number::simd::Task;
use crate::number::vector::Vector;

pub(super) enum Stage<'a> {
    ToLanes(&'a [f64], &'a mut [Cell]),
    FromLanes(&'a [Cell], &'a mut [f64]),
    /// Writes the rates that the entries of the inner terms name.
    Slots(&'a mut [Cell]),
    /// Writes the rates of leaving.
    Exits(&'a mut [Cell]),
    /// Adds the links' rows to those of `output`, along the runs of their matrices or else along `whole`.
    Links {
        links: &'a [Link],
        whole: Option<&'a Run>,
        scale: f64,
        output: &'a mut [f64],
    },
    /// Adds a matrix's product with `sources`.
    Scatter {
        entering: &'a Entering<f64>,
        sources: &'a [Cell],
        inflow: &'a mut [Cell],
    },
    /// Replaces the rates of leaving by the product with the diagonal and the inner terms.
    Multiply {
        keep: f64,
        scale: f64,
        own: &'a [Cell],
        slots: &'a [Cell],
        exits: &'a mut [Cell],
    },
    /// Writes the new values over `own` in a successive sweep, and otherwise over `inflow`.
    Relax {
        relaxation: Relaxation,
        own: &'a mut [Cell],
        inflow: &'a mut [Cell],
        slots: &'a [Cell],
        exits: &'a [Cell],
    },
}

impl Worker<'_> {
    #[inline(never)]
    pub(super) fn run(&self, stage: Stage<'_>) {
        self.processor.run((self, stage));
    }
}

impl Task<f64> for (&Worker<'_>, Stage<'_>) {
    type Output = ();

    #[cfg_attr(optimized, inline(always))]
    fn run<V: Vector<Float = f64>, Row>(self, token: V::Token) {
        let (worker, stage) = self;
        let inner = &worker.plan.inner[worker.tile.block];
        match stage {
            Stage::ToLanes(rows, cells) => to_lanes::<V>(token, rows, cells),
            Stage::FromLanes(cells, rows) => from_lanes::<V>(token, cells, rows),
            Stage::Slots(slots) => {
                for (slot, &(term, value)) in slots.iter_mut().zip(&inner.slots) {
                    let factors = Pack::<V>::load(token, &Cell(worker.tile.factors[term]));
                    *slot = factors.times(Pack::fill(token, value)).cell();
                }
            }
            Stage::Exits(cells) => {
                for (pass, exits) in worker.tile.exits.chunks(4).enumerate() {
                    let profiles = &worker.plan.terms.profiles;
                    match exits.len() {
                        1 => add_exits::<V, 1>(token, profiles, exits, pass == 0, cells),
                        2 => add_exits::<V, 2>(token, profiles, exits, pass == 0, cells),
                        _ => add_exits::<V, 4>(token, profiles, exits, pass == 0, cells),
                    }
                }
            }
            Stage::Links { links, whole, scale, output } => add_links::<V>(token, worker, links, whole, scale, output),
            Stage::Scatter { entering, sources, inflow } => scatter::<V>(token, entering, sources, inflow),
            Stage::Multiply { keep, scale, own, slots, exits } => {
                multiply::<V>(token, inner, [keep, scale], own, slots, exits);
            }
            Stage::Relax { relaxation, own, inflow, slots, exits } => {
                relax::<V>(token, inner, relaxation, own, inflow, [slots, exits]);
            }
        }
    }
}

#[cfg_attr(optimized, inline(always))]
fn multiply<V: Vector<Float = f64>>(
    token: V::Token,
    inner: &Inner,
    [keep, scale]: [f64; 2],
    own: &[Cell],
    slots: &[Cell],
    exits: &mut [Cell],
) {
    for (column, (cell, value)) in exits.iter_mut().zip(own).enumerate() {
        let (value, exit) = (Pack::<V>::load(token, value), Pack::load(token, cell));
        let kept = exit.times_plus(Pack::fill(token, -scale), Pack::fill(token, keep)).times(value);
        let inflow = gather(token, inner.entering.column(column), slots, own, Pack::<V>::fill(token, 0.0));
        *cell = inflow.times_plus(Pack::fill(token, scale), kept).cell();
    }
}

#[cfg_attr(optimized, inline(always))]
fn relax<V: Vector<Float = f64>>(
    token: V::Token,
    inner: &Inner,
    relaxation: Relaxation,
    own: &mut [Cell],
    inflow: &mut [Cell],
    [slots, exits]: [&[Cell]; 2],
) {
    let (is_successive, one) = (matches!(relaxation, Relaxation::Successive(_)), Pack::<V>::fill(token, 1.0));
    for column in inner.order.iter().map(|&column| column as usize) {
        let exit = Pack::load(token, &exits[column]);
        let (keep, gain) = match relaxation {
            Relaxation::Uniform(rate) => {
                (exit.times_plus(Pack::fill(token, -1.0 / rate), one), Pack::fill(token, 1.0 / rate))
            }
            Relaxation::Simultaneous(fraction) | Relaxation::Successive(fraction) => {
                (Pack::fill(token, 1.0 - fraction), Pack::fill(token, fraction).over(exit))
            }
        };
        let total = gather(token, inner.entering.column(column), slots, own, Pack::<V>::load(token, &inflow[column]));
        let value = total.times_plus(gain.where_above(exit, 0.0), keep.times(Pack::load(token, &own[column])));
        *if is_successive { &mut own[column] } else { &mut inflow[column] } = value.cell();
    }
}

/// Adds to `total` what the inner terms bring into one column.
#[cfg_attr(optimized, inline(always))]
fn gather<V: Vector<Float = f64>>(
    token: V::Token,
    entries: &[(u32, u32)],
    slots: &[Cell],
    own: &[Cell],
    mut total: Pack<V>,
) -> Pack<V> {
    for &(source, slot) in entries {
        let rate = Pack::load(token, &slots[slot as usize]);
        total = Pack::load(token, &own[source as usize]).times_plus(rate, total);
    }
    total
}

#[cfg_attr(optimized, inline(always))]
fn scatter<V: Vector<Float = f64>>(token: V::Token, entering: &Entering<f64>, sources: &[Cell], inflow: &mut [Cell]) {
    for (column, cell) in inflow.iter_mut().enumerate() {
        let mut total = Pack::<V>::load(token, cell);
        for &(source, value) in entering.column(column) {
            total = Pack::load(token, &sources[source as usize]).times_plus(Pack::fill(token, value), total);
        }
        *cell = total.cell();
    }
}

/// Adds up to `N` profiles, each times its factors.
#[cfg_attr(optimized, inline(always))]
fn add_exits<V: Vector<Float = f64>, const N: usize>(
    token: V::Token,
    all: &[alloc::vec::Vec<f64>],
    exits: &[(usize, Lanes)],
    is_first: bool,
    cells: &mut [Cell],
) {
    let zero = Pack::<V>::fill(token, 0.0);
    let (mut profiles, mut factors) = ([&[][..]; N], [zero; N]);
    for at in 0..N {
        let (profile, lanes) = exits.get(at).copied().unwrap_or((exits[0].0, Cell::ZERO.0));
        (profiles[at], factors[at]) = (&all[profile][..cells.len()], Pack::load(token, &Cell(lanes)));
    }
    for (column, cell) in cells.iter_mut().enumerate() {
        let mut sum = if is_first { zero } else { Pack::load(token, cell) };
        for at in 0..N {
            sum = factors[at].times_plus(Pack::fill(token, profiles[at][column]), sum);
        }
        *cell = sum.cell();
    }
}

/// Adds up to four rows in each pass.
#[cfg_attr(optimized, inline(always))]
fn add_links<V: Vector<Float = f64>>(
    token: V::Token,
    worker: &Worker<'_>,
    links: &[Link],
    whole: Option<&Run>,
    scale: f64,
    output: &mut [f64],
) {
    let pitch = whole.map_or(worker.tile.columns, |run| run.len);
    for links in links.chunk_by(|a, b| (a.row, a.factor) == (b.row, b.factor)) {
        let own = worker.plan.matrix(&links[0]).runs.as_deref().unwrap_or_default();
        for run in whole.map_or(own, core::slice::from_ref) {
            let output = &mut output[links[0].row as usize * pitch + run.target..][..run.len];
            for links in links.chunks(4) {
                let source =
                    |at: usize| (worker.rows.from(links[at].held + run.source), scale * run.scale * links[at].rate);
                match links.len() {
                    1 => add_rows::<V, 1>(token, [source(0)], &run.weights, output),
                    2 => add_rows::<V, 2>(token, [source(0), source(1)], &run.weights, output),
                    3 => add_rows::<V, 3>(token, [source(0), source(1), source(2)], &run.weights, output),
                    _ => add_rows::<V, 4>(token, [source(0), source(1), source(2), source(3)], &run.weights, output),
                }
            }
        }
    }
}
