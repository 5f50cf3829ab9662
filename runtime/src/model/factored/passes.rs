//! Turns the plan of a pass into its offsets and weights.

use super::graph::{Axis, set_of};
use super::plan::Step;
use super::tables::{Mode, Pass};
use crate::model::layout::Pools;
use crate::model::tables::{BLOCK, Span};
use crate::model::{Cases, Row, Structure};
use crate::sorting::sort_by;
use alloc::vec;
use alloc::vec::Vec;
use hashbrown::HashMap;

/// The sizes of tile that the kernels have.
const TILES: [usize; 6] = [8, 5, 4, 3, 2, 1];

/// Which entries of the chains' tables a pass's weights are products of.
#[derive(Debug, Default)]
pub(crate) struct Weights {
    pub chains: Vec<usize>,
    /// For each output, each chain's next state.
    next: Vec<Vec<u32>>,
    /// For each weight of a block, its lane of the input, term and output, unless it only fills up.
    slots: Vec<Option<(u32, u32)>>,
    /// For each block of weights, each chain's case for each lane and term.
    blocks: Vec<Vec<u32>>,
}

impl Weights {
    /// Visits each weight that is not there only to fill up: its place in the pass, and each chain's case and next state.
    pub fn for_each(&self, visit: &mut impl FnMut(usize, &[u32], &[u32])) {
        let count = self.chains.len();
        for (block, cases) in self.blocks.iter().enumerate() {
            for (place, slot) in (block * self.slots.len()..).zip(&self.slots) {
                if let &Some((source, output)) = slot {
                    visit(place, &cases[source as usize * count..][..count], &self.next[output as usize]);
                }
            }
        }
    }
}

/// A tile's outputs, and the terms that any of them needs. In a spread pass, an output is a block of next states.
struct Tile {
    outputs: Vec<Option<usize>>,
    terms: Vec<usize>,
}

struct Builder<'a> {
    structure: &'a Structure,
    step: &'a Step,
    tables: Vec<&'a Cases<Row>>,
}

impl Structure {
    fn axis_size(&self, axis: Axis) -> usize {
        self.chains[axis % self.chains.len()].states
    }

    /// For each combination of `axes`, its offset in a tensor with this layout, which need not have them all.
    fn offsets(&self, axes: &[Axis], layout: &[Axis]) -> Vec<usize> {
        axes.iter().fold(vec![0], |offsets, &axis| {
            let stride =
                layout.iter().position(|&other| other == axis).map_or(0, |at| self.tensor_len(&layout[at + 1..]));
            offsets.iter().flat_map(|offset| (0..self.axis_size(axis)).map(move |at| offset + at * stride)).collect()
        })
    }

    fn tensor_len(&self, axes: &[Axis]) -> usize {
        axes.iter().map(|&axis| self.axis_size(axis)).product()
    }

    pub(super) fn build_pass(&self, step: &Step, pools: &mut Pools) -> (Pass, Weights) {
        let (from_len, to_len, none) = (self.tensor_len(&step.from), self.tensor_len(&step.to), Span::default());
        let pass =
            Pass { mode: step.mode, from_len, to_len, tile: 1, places: none, tiles: none, terms: none, weights: none };
        let tables = step.chains.iter().map(|&chain| &self.chains[chain].transitions).collect();
        let builder = Builder { structure: self, step, tables };
        if step.mode == Mode::Transpose {
            (builder.transpose(pass, pools), Weights::default())
        } else {
            builder.sums(pass, pools)
        }
    }
}

fn except(axes: &[Axis], others: u128) -> Vec<Axis> {
    axes.iter().copied().filter(|axis| others >> axis & 1 == 0).collect()
}

/// Puts places that have the same weights side by side, and gives the others a repeat as their partner.
fn paired(mut places: Vec<[usize; 4]>, may_reorder: bool, may_pair: bool) -> Vec<usize> {
    /// Partners are sought only nearby, where the cache still holds what lies between them.
    const WINDOW: usize = 64;

    places.chunks_mut(if may_reorder { WINDOW } else { 1 }).for_each(|window| sort_by(window, |place| place[2] as u64));
    let (mut pairs, mut places) = (Vec::new(), places.into_iter().peekable());
    while let Some(place @ [from, to, weights, _]) = places.next() {
        pairs.extend(place);
        pairs.extend(places.next_if(|next| may_pair && next[2] == weights).unwrap_or([from, to, weights, BLOCK]));
    }
    pairs
}

impl Builder<'_> {
    fn transpose(&self, pass: Pass, pools: &mut Pools) -> Pass {
        let (structure, Step { from, to, run, .. }) = (self.structure, self.step);
        let along_input = &from[from.len() - run..];
        let along_output = to.rsplit(|axis| along_input.contains(axis)).next().unwrap_or_default();
        // A run of more than a few blocks would push its first rows out of the cache.
        let shortest =
            (0..along_output.len()).rfind(|&first| structure.tensor_len(&along_output[first..]) >= 4 * BLOCK);
        let along_output = &along_output[shortest.unwrap_or(0)..];
        let rest = except(to, set_of(along_input) | set_of(along_output));
        let places = structure.offsets(&rest, from).into_iter().zip(structure.offsets(&rest, to));
        Pass {
            places: pools.indices(places.flat_map(|(from, to)| [from, to, 0, 0])),
            tiles: pools.indices(structure.offsets(along_input, to)),
            terms: pools.indices(structure.offsets(along_output, from)),
            ..pass
        }
    }

    fn sums(&self, mut pass: Pass, pools: &mut Pools) -> (Pass, Weights) {
        let (structure, Step { from, to, run, mode, chains }) = (self.structure, self.step);
        let (gone, fresh, lanes) = (except(from, set_of(to)), except(to, set_of(from)), &from[from.len() - run..]);
        let rest = except(to, set_of(&fresh) | set_of(lanes));
        let contexts =
            |axes: &[Axis]| Vec::from_iter(self.tables.iter().map(|table| structure.offsets(axes, &table.reads)));
        let (by_term, by_rest, by_lane) = (contexts(&gone), contexts(&rest), contexts(lanes));
        let (terms, outputs) = (structure.offsets(&gone, from), structure.offsets(&fresh, to));
        let digits = chains.iter().map(|chain| structure.offsets(&fresh, &[structure.chains.len() + chain]));
        let digits: Vec<_> = digits.collect();
        let next = (0..outputs.len()).map(|output| digits.iter().map(|digits| digits[output] as u32).collect());
        let mut weights = Weights { chains: chains.clone(), next: next.collect(), ..Weights::default() };

        let tiles = self.tiles(&self.needed_terms(&gone, &weights.next));
        pass.tile = tiles[0].outputs.len();
        let block = if *mode == Mode::Spread { BLOCK } else { 1 };
        pass.terms = pools.indices(tiles.iter().flat_map(|tile| &tile.terms).map(|&term| terms[term]));
        pass.tiles = pools.indices(tiles.iter().flat_map(|tile| {
            let offset = |output: &Option<usize>| outputs[output.or(tile.outputs[0]).unwrap_or(0) * block];
            [tile.terms.len()].into_iter().chain(tile.outputs.iter().map(offset)).collect::<Vec<_>>()
        }));
        for (tile, &term) in tiles.iter().flat_map(|tile| tile.terms.iter().map(move |term| (tile, term))) {
            for (output, lane) in
                tile.outputs.iter().flat_map(|output| (0..mode.weight_len()).map(move |lane| (output, lane)))
            {
                let (source, within) =
                    if *mode == Mode::Varying { (lane * terms.len() + term, 0) } else { (term, lane) };
                let output = output.map(|output| output * block + within).filter(|&output| output < outputs.len());
                weights.slots.push(output.map(|output| (source as u32, output as u32)));
            }
        }

        // Places whose contexts have the same cases share their weights.
        let (mut places, mut blocks) = (Vec::new(), HashMap::<Vec<u32>, usize>::new());
        let mut by_context = HashMap::<Vec<usize>, usize>::new();
        let (run_len, varied) = (structure.tensor_len(lanes), if *mode == Mode::Varying { BLOCK } else { 1 });
        let width = if *run > 0 { BLOCK } else { 1 };
        let mut key = Vec::new();
        for (at, (from, to)) in structure.offsets(&rest, from).into_iter().zip(structure.offsets(&rest, to)).enumerate()
        {
            for wanted in (0..run_len).step_by(width) {
                let first = wanted.min(run_len - width);
                key.clear();
                key.extend(by_rest.iter().map(|contexts| contexts[at]).chain((varied > 1).then_some(first)));
                let block = *by_context.entry_ref(&key[..]).or_insert_with(|| {
                    let mut cases = Vec::with_capacity(varied * terms.len() * chains.len());
                    for (lane, term) in
                        (first..first + varied).flat_map(|lane| (0..terms.len()).map(move |term| (lane, term)))
                    {
                        let context = |table: usize| by_rest[table][at] + by_lane[table][lane] + by_term[table][term];
                        cases
                            .extend(self.tables.iter().enumerate().map(|(at, table)| table.choice(context(at)) as u32));
                    }
                    let count = blocks.len();
                    *blocks.entry(cases).or_insert(count)
                });
                places.push([from + first, to + first, block * weights.slots.len(), wanted - first]);
            }
        }
        // A block that runs past its place's outputs must be written before the next place is.
        let overhangs = *mode == Mode::Spread && !outputs.len().is_multiple_of(BLOCK);
        pass.places = pools.indices(paired(places, !overhangs, !overhangs || tiles.len() == 1));
        weights.blocks = vec![Vec::new(); blocks.len()];
        blocks.into_iter().for_each(|(cases, block)| weights.blocks[block] = cases);
        pass.weights = self.store(&weights, pools);
        (pass, weights)
    }

    /// For each output, the terms that have a weight in some context.
    fn needed_terms(&self, gone: &[Axis], next: &[Vec<u32>]) -> Vec<Vec<usize>> {
        let structure = self.structure;
        let allowed = |(table, &chain): (&&Cases<Row>, &usize)| {
            let (states, summed) = (structure.chains[chain].states, except(&table.reads, !set_of(gone)));
            let (mut is_allowed, mut last) = (vec![false; structure.tensor_len(&summed) * states], Vec::new());
            last.resize(table.cases.len(), usize::MAX);
            for (context, own) in structure.offsets(&table.reads, &summed).into_iter().enumerate() {
                let (case, is_allowed) = (table.choice(context), &mut is_allowed[own * states..][..states]);
                if core::mem::replace(&mut last[case], own) != own && is_allowed.contains(&false) {
                    table.cases[case].positive(states).for_each(|(next, _)| is_allowed[next as usize] = true);
                }
            }
            (is_allowed, structure.offsets(gone, &summed), states)
        };
        let allowed: Vec<_> = self.tables.iter().zip(&self.step.chains).map(allowed).collect();
        let is_needed = |term: usize, next: &[u32]| {
            allowed
                .iter()
                .zip(next)
                .all(|((is_allowed, own, states), &next)| is_allowed[own[term] * states + next as usize])
        };
        next.iter()
            .map(|next| (0..structure.tensor_len(gone)).filter(|&term| is_needed(term, next)).collect())
            .collect()
    }

    /// Larger tiles load each term fewer times, and smaller ones skip more zeros.
    fn tiles(&self, needed: &[Vec<usize>]) -> Vec<Tile> {
        let block = if self.step.mode == Mode::Spread { BLOCK } else { 1 };
        let tiling = |size: usize| {
            let tile = |(index, needed): (usize, &[Vec<usize>])| {
                let mut terms = needed.concat();
                terms.sort_unstable();
                terms.dedup();
                let outputs = (0..size).map(|within| (within * block < needed.len()).then_some(index * size + within));
                Tile { outputs: outputs.collect(), terms }
            };
            needed.chunks(size * block).enumerate().map(tile).collect::<Vec<_>>()
        };
        let cost = |tiles: &Vec<Tile>| -> usize {
            tiles.iter().map(|tile| tile.terms.len() * (tile.outputs.len() + 2) + 3 * tile.outputs.len() + 8).sum()
        };
        TILES.into_iter().map(tiling).min_by_key(cost).unwrap_or_default()
    }

    /// A weight's logarithm is the sum of its tables' own, so that it is the same however they are grouped.
    fn store(&self, weights: &Weights, pools: &mut Pools) -> Span {
        let mut entries = vec![(0.0, f64::NEG_INFINITY); weights.blocks.len() * weights.slots.len()];
        weights.for_each(&mut |place, cases, next| {
            entries[place] = (1.0, 0.0);
            for (table, (&case, &next)) in self.tables.iter().zip(cases.iter().zip(next)) {
                let probability = table.cases[case as usize].get(next as usize);
                entries[place] = (entries[place].0 * probability, entries[place].1 + pools.log(probability));
            }
        });
        pools.pairs(entries)
    }
}
