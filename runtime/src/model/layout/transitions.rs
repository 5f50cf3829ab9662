//! Chooses how to store a transition matrix.

use super::Pools;
use crate::model::rules::MAX_ENTRIES;
use crate::model::tables::{BLOCK, FEW_STATES, Form, MOST_EVEN_PIECES, MatrixShape, Span, padded};
use crate::model::{ModelError, Row, Table};
use crate::sorting::sort_by;
use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

/// Whether two states that can each stay put do not both reach the other.
pub(super) fn has_separate_classes(rows: &[Row]) -> bool {
    let lasting = || (0..rows.len()).filter(|&state| rows[state].get(state) > 0.0);
    let Some(first) =
        lasting().next().filter(|_| rows.iter().all(|row| row.fill == 0.0 && row.entries.len() < rows.len()))
    else {
        return false;
    };
    let mut neighbours = [vec![Vec::new(); rows.len()], vec![Vec::new(); rows.len()]];
    for (source, target) in rows.iter().enumerate().flat_map(|(source, row)| {
        row.entries.iter().filter(|entry| entry.1 > 0.0).map(move |entry| (source, entry.0 as usize))
    }) {
        neighbours[0][source].push(target);
        neighbours[1][target].push(source);
    }
    neighbours.iter().any(|neighbours| {
        let (mut is_reached, mut pending) = (vec![false; rows.len()], vec![first]);
        while let Some(state) = pending.pop() {
            if !core::mem::replace(&mut is_reached[state], true) {
                pending.extend_from_slice(&neighbours[state]);
            }
        }
        lasting().any(|state| !is_reached[state])
    })
}

/// A transition that is not the least of its row.
#[derive(Clone, Copy)]
struct Edge {
    source: usize,
    target: usize,
    probability: f64,
    /// What it adds to the background.
    excess: f64,
}

pub(super) struct Transitions {
    pub solo: [MatrixShape; 2],
    pub lanes: [MatrixShape; 2],
    pub whole_weights: Span,
}

impl Pools {
    /// `silent` are the silent states, each before those that it leads to.
    pub(super) fn transitions(
        &mut self,
        rows: &[Row],
        silent: &[u32],
        allows_background: bool,
    ) -> Result<Transitions, ModelError> {
        let (states, allows_background) = (rows.len(), allows_background && silent.is_empty());
        let least: Vec<f64> = rows
            .iter()
            .map(|row| row.distinct(states).fold(f64::from(allows_background), |least, entry| entry.1.min(least)))
            .collect();
        let above = |(row, &least): (&Row, &f64)| {
            let unlisted = if row.fill > least { states - row.entries.len() } else { 0 };
            unlisted + row.entries.iter().filter(|entry| entry.1 > least).count()
        };
        let edges = rows.iter().zip(&least).map(above).fold(0, usize::saturating_add);
        let has_background = least.iter().any(|&least| least > 0.0);
        let area = states.saturating_mul(states);

        // A listed entry costs about two dense ones, and each list a few more.
        let sparse_cost = edges.saturating_mul(2).saturating_add(states * if has_background { 8 } else { 4 });
        if edges > MAX_ENTRIES {
            return Err(ModelError::too_large(Table::Transitions, edges));
        }
        if silent.is_empty() && (states <= FEW_STATES || (sparse_cost >= area && area <= MAX_ENTRIES)) {
            let dense = self.dense(rows);
            return Ok(Transitions { solo: dense, lanes: dense, whole_weights: dense[0].weights });
        }

        let mut forward = Vec::with_capacity(edges);
        for (source, (row, &least)) in rows.iter().zip(&least).enumerate() {
            let mut add = |(target, probability): (usize, f64)| {
                if probability > least {
                    forward.push(Edge { source, target, probability, excess: probability - least });
                }
            };
            if row.fill > least {
                row.values(states).enumerate().for_each(&mut add);
            } else {
                row.distinct(states).for_each(&mut add);
            }
        }
        let backward: Vec<Edge> =
            forward.iter().map(|&edge| Edge { source: edge.target, target: edge.source, ..edge }).collect();
        sort_by(&mut forward, |edge| edge.target as u64);
        let background =
            if has_background { [self.row(least), self.row(vec![1.0; states])] } else { Default::default() };
        let directions = [(&forward, background), (&backward, [background[1], background[0]])];

        let mut lanes = directions.map(|(edges, background)| self.sparse(states, edges, background));
        lanes[0].silent = self.indices(silent.iter().map(|&state| state as usize));
        lanes[1].silent = self.indices(silent.iter().rev().map(|&state| state as usize));
        let whole_weights =
            if has_background { self.row(forward.iter().map(|edge| edge.probability)) } else { lanes[0].weights };
        // In cycles a step: one for a listed entry, two for a piece of a diagonal, one for a dozen dense entries.
        let (listed, banded, dense) = (edges + 3 * states, 2 * pieces(&forward).len() + states / 2, area / 12);
        let solo = if !silent.is_empty() {
            lanes
        } else if dense < listed.min(banded) && area <= MAX_ENTRIES / 16 {
            self.dense(rows)
        } else if banded < listed {
            directions.map(|(edges, background)| self.banded(states, edges, background))
        } else {
            lanes
        };
        Ok(Transitions { solo, lanes, whole_weights })
    }

    fn dense(&mut self, rows: &[Row]) -> [MatrixShape; 2] {
        let (states, stride) = (rows.len(), padded(rows.len()));
        let forward =
            self.row(rows.iter().flat_map(|row| row.values(states).chain(core::iter::repeat_n(0.0, stride - states))));
        let backward = self.row(core::iter::repeat_n(0.0, forward.1));
        for pool in [&mut self.probabilities, &mut self.logs] {
            for (source, target) in (0..states).flat_map(|source| (0..states).map(move |target| (source, target))) {
                pool[backward.0 + target * stride + source] = pool[forward.0 + source * stride + target];
            }
        }
        [forward, backward].map(|weights| MatrixShape { form: Form::Dense, weights, ..MatrixShape::EMPTY })
    }

    /// The edges are in order of target, then of source.
    fn sparse(&mut self, states: usize, edges: &[Edge], background: [Span; 2]) -> MatrixShape {
        MatrixShape {
            form: Form::Sparse,
            starts: self.starts(states, edges.iter().map(|edge| edge.target)),
            sources: self.indices(edges.iter().map(|edge| edge.source)),
            weights: self.weights(edges.iter().map(|edge| (edge.excess, edge.probability))),
            background,
            ..MatrixShape::EMPTY
        }
    }

    fn banded(&mut self, states: usize, edges: &[Edge], background: [Span; 2]) -> MatrixShape {
        let (mut pieces, mut lens) = (pieces(edges), vec![0; states.div_ceil(BLOCK)]);
        pieces.keys().for_each(|key| lens[key.0] += 1);
        let list_len = [2, MOST_EVEN_PIECES].into_iter().find(|even| lens.iter().all(|len| len <= even)).unwrap_or(0);
        for (block, len) in lens.iter_mut().enumerate() {
            // Pieces without weight can lie anywhere.
            let unused: Vec<_> = (block * BLOCK..)
                .filter(|&source| !pieces.contains_key(&(block, source)))
                .take(list_len.saturating_sub(*len))
                .collect();
            pieces.extend(unused.into_iter().map(|source| ((block, source), Default::default())));
        }
        MatrixShape {
            form: Form::Banded,
            list_len,
            starts: self.starts(states.div_ceil(BLOCK), pieces.keys().map(|key| key.0)),
            sources: self.indices(pieces.keys().map(|key| key.1)),
            weights: self.weights(pieces.into_values().flatten()),
            background,
            ..MatrixShape::EMPTY
        }
    }
}

/// The pieces of diagonals that hold the edges, keyed by block of targets and by first source plus [`BLOCK`].
fn pieces(edges: &[Edge]) -> BTreeMap<(usize, usize), [(f64, f64); BLOCK]> {
    let mut pieces: BTreeMap<_, [_; BLOCK]> = BTreeMap::new();
    for edge in edges {
        let (block, place) = (edge.target / BLOCK, edge.target % BLOCK);
        pieces.entry((block, edge.source + BLOCK - place)).or_default()[place] = (edge.excess, edge.probability);
    }
    pieces
}
