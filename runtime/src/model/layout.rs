//! Chooses how to store a model, and fills its pools.

use super::components::Components;
use super::rules::MAX_ENTRIES;
use super::tables::{
    BLOCK, EmissionShape, FEW_STATES, Form, MOST_EVEN_PIECES, MatrixShape, OVERHANG, SCORE_INTERVAL, Shape, Span,
    Tables, padded,
};
use super::{Definition, Distribution, ModelError, Precision, Row, Table};
use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

/// Up to this many entries, every signal gets its own row, however alike the rows are.
const SMALL_EMISSIONS: usize = 1 << 18;

/// A model's [`Tables`], owned.
#[derive(Debug)]
pub struct Layout {
    shape: Shape,
    probabilities: AlignedVec<f64>,
    singles: AlignedVec<f32>,
    logs: AlignedVec<f64>,
    indices: Vec<u32>,
    components: Components,
}

impl Layout {
    /// Checks a definition and lays it out.
    ///
    /// # Errors
    /// If the definition breaks a rule or passes a limit.
    pub fn new(definition: &Definition) -> Result<Layout, ModelError> {
        definition.check()?;
        Self::unchecked(definition, true)
    }

    /// Lays out a definition whose rows may sum to less than 1. Counting transitions needs every one stored, which it
    /// is without `allows_background`.
    pub(crate) fn unchecked(definition: &Definition, allows_background: bool) -> Result<Layout, ModelError> {
        let states = definition.transitions.len();
        let least_transition = least_positive(&definition.transitions, states);
        let least_emission = least_positive(&definition.emissions, definition.signals);
        let grid = score_grid(definition, least_transition, least_emission);
        let mut pools = Pools { grid, ..Pools::default() };

        let start = pools.row(definition.start.values(states));
        let mut end = vec![f64::from(definition.end.is_none()); states];
        definition.end.iter().flatten().for_each(|&state| end[state as usize] = 1.0);
        let end = pools.row(end);
        let transitions = pools.transitions(&definition.transitions, allows_background)?;
        let stored = transitions.lanes[0].weights.of(&pools.probabilities).iter().copied();
        let least_transition = stored.filter(|&weight| weight > 0.0).fold(least_transition, f64::min);
        let emissions = pools.emissions(&definition.emissions, definition.signals)?;
        let (distributions, mut components) = (&definition.distributions, Components::default());
        let owners =
            distributions.iter().enumerate().flat_map(|(state, distribution)| distribution.parts().map(move |_| state));
        let component_starts = pools.starts(distributions.len(), owners);
        let records = pools.indices(
            distributions.iter().flat_map(Distribution::parts).flat_map(|(weight, part)| components.push(weight, part)),
        );

        let has_separate_classes = has_separate_classes(&definition.transitions);
        let singles = if definition.precision == Precision::F32 { &pools.probabilities[..] } else { &[] };
        Ok(Layout {
            shape: Shape {
                states,
                signals: definition.signals,
                dimension: distributions.first().map_or(0, Distribution::dimension),
                is_count: distributions.first().is_some_and(Distribution::is_count),
                component_starts,
                components: records,
                first_state: definition.first_state,
                first_signal: definition.first_signal,
                start,
                end,
                solo: transitions.solo,
                lanes: transitions.lanes,
                whole_weights: transitions.whole_weights,
                emissions,
                has_separate_classes,
                least_transition,
                least_emission,
                grid,
            },
            singles: AlignedVec::new(&singles.iter().map(|&entry| entry as f32).collect::<Vec<_>>()),
            probabilities: AlignedVec::new(&pools.probabilities),
            logs: AlignedVec::new(&pools.logs),
            indices: pools.indices,
            components,
        })
    }

    /// The tables, for reading.
    #[inline]
    #[must_use]
    pub fn tables(&self) -> Tables<'_> {
        Tables {
            shape: &self.shape,
            probabilities: self.probabilities.as_slice(),
            singles: self.singles.as_slice(),
            logs: self.logs.as_slice(),
            indices: &self.indices,
            parameters: &self.components.parameters,
            customs: &self.components.customs,
        }
    }
}

#[derive(Debug)]
struct AlignedVec<T> {
    items: Vec<T>,
    skipped: usize,
}

impl<T: Copy + Default> AlignedVec<T> {
    fn new(values: &[T]) -> Self {
        let mut items: Vec<T> = Vec::with_capacity(values.len() + OVERHANG);
        let skipped = items.as_ptr().align_offset(64).min(OVERHANG);
        items.resize(skipped, T::default());
        items.extend_from_slice(values);
        AlignedVec { items, skipped }
    }

    #[inline]
    fn as_slice(&self) -> &[T] {
        &self.items[self.skipped..]
    }
}

fn positive_entries(rows: &[Row], len: usize) -> impl Iterator<Item = f64> {
    rows.iter().flat_map(move |row| row.distinct(len)).map(|entry| entry.1).filter(|&value| value > 0.0)
}

fn least_positive(rows: &[Row], len: usize) -> f64 {
    positive_entries(rows, len).fold(1.0, f64::min)
}

/// The finest grid on which scores stay exact between two normalizations, or a finer one if a step can cost so
/// little that rounding would otherwise pass 1e-9 of it.
fn score_grid(definition: &Definition, least_transition: f64, least_emission: f64) -> f64 {
    let (transition, emission) = (-libm::log(least_transition), -libm::log(least_emission));
    let emission = if definition.signals == 0 { 6.0 } else { emission };
    let range = SCORE_INTERVAL as f64 * (emission.min(12.0) + 2.0) + 2.0 * (transition + emission);
    let exact = libm::ilogb(range) + 1 - 53;

    let (moves, states) = (&definition.transitions, definition.transitions.len());
    let (emits, signals) = (&definition.emissions, definition.signals);
    // The two likeliest entries of a table: a certain one costs nothing, and so bounds nothing.
    let likeliest = |rows, len| {
        positive_entries(rows, len).fold([0.0, 0.0], |[any, uncertain]: [f64; 2], entry| {
            [any.max(entry), if entry < 1.0 { uncertain.max(entry) } else { uncertain }]
        })
    };
    let ([any_move, uncertain_move], [any_signal, uncertain_signal]) =
        (likeliest(moves, states), likeliest(emits, signals));
    let cheapest = -libm::log((any_move * uncertain_signal).max(uncertain_move * any_signal).max(0.5));
    libm::scalbn(1.0, exact.min(libm::ilogb(cheapest) - 31))
}

/// Whether two states that can each stay put do not both reach the other.
fn has_separate_classes(rows: &[Row]) -> bool {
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

struct Transitions {
    solo: [MatrixShape; 2],
    lanes: [MatrixShape; 2],
    whole_weights: Span,
}

#[derive(Default)]
struct Pools {
    probabilities: Vec<f64>,
    logs: Vec<f64>,
    indices: Vec<u32>,
    grid: f64,
}

impl Pools {
    /// Stores weights for sums beside the probabilities whose logarithms serve for maxima, padded to a whole block.
    fn weights(&mut self, entries: impl IntoIterator<Item = (f64, f64)>) -> Span {
        let start = self.probabilities.len();
        // Rows repeat their fill, and the logarithm is the dear part of a build.
        let mut last = (0.0, f64::NEG_INFINITY);
        for (weight, probability) in entries {
            if probability != last.0 {
                last = (probability, libm::rint(libm::log(probability) / self.grid) * self.grid);
            }
            self.probabilities.push(weight);
            self.logs.push(last.1);
        }
        let len = padded(self.probabilities.len() - start);
        self.probabilities.resize(start + len, 0.0);
        self.logs.resize(start + len, f64::NEG_INFINITY);
        Span(start, len)
    }

    fn row(&mut self, values: impl IntoIterator<Item = f64>) -> Span {
        self.weights(values.into_iter().map(|value| (value, value)))
    }

    fn indices(&mut self, values: impl IntoIterator<Item = usize>) -> Span {
        let start = self.indices.len();
        self.indices.extend(values.into_iter().map(|value| value as u32));
        Span(start, self.indices.len() - start)
    }

    /// Stores where each of `count` lists starts, given the list that each item belongs to.
    fn starts(&mut self, count: usize, owners: impl Iterator<Item = usize>) -> Span {
        let mut starts = vec![0; count + 1];
        owners.for_each(|owner| starts[owner + 1] += 1);
        (0..count).for_each(|list| starts[list + 1] += starts[list]);
        self.indices(starts)
    }

    fn transitions(&mut self, rows: &[Row], allows_background: bool) -> Result<Transitions, ModelError> {
        let states = rows.len();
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
        if states <= FEW_STATES || (sparse_cost >= area && area <= MAX_ENTRIES) {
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
        forward.sort_by_key(|edge| edge.target);
        let background =
            if has_background { [self.row(least), self.row(vec![1.0; states])] } else { Default::default() };
        let directions = [(&forward, background), (&backward, [background[1], background[0]])];

        let lanes = directions.map(|(edges, background)| self.sparse(states, edges, background));
        let whole_weights =
            if has_background { self.row(forward.iter().map(|edge| edge.probability)) } else { lanes[0].weights };
        // In cycles a step: one for a listed entry, two for a piece of a diagonal, one for a dozen dense entries.
        let (listed, banded, dense) = (edges + 3 * states, 2 * pieces(&forward).len() + states / 2, area / 12);
        let solo = if dense < listed.min(banded) && area <= MAX_ENTRIES / 16 {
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
        let none = Span::default();
        [forward, backward].map(|weights| MatrixShape {
            form: Form::Dense,
            starts: none,
            list_len: 0,
            sources: none,
            weights,
            background: [none; 2],
        })
    }

    /// The edges are in order of target, then of source.
    fn sparse(&mut self, states: usize, edges: &[Edge], background: [Span; 2]) -> MatrixShape {
        MatrixShape {
            form: Form::Sparse,
            list_len: 0,
            starts: self.starts(states, edges.iter().map(|edge| edge.target)),
            sources: self.indices(edges.iter().map(|edge| edge.source)),
            weights: self.weights(edges.iter().map(|edge| (edge.excess, edge.probability))),
            background,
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
        }
    }

    fn emissions(&mut self, rows: &[Row], signals: usize) -> Result<EmissionShape, ModelError> {
        let states = rows.len();
        let stride = if (1..BLOCK).contains(&states) { states.next_power_of_two() } else { padded(states) };
        let area = states.saturating_mul(signals);
        let listed: usize = rows.iter().map(|row| row.entries.len()).sum();
        let none = Span::default();

        if area <= SMALL_EMISSIONS || (area <= MAX_ENTRIES && listed > area / 8) {
            let mut table = vec![0.0; (signals + 1) * stride + OVERHANG];
            for (state, row) in rows.iter().enumerate() {
                let column = table[state..].iter_mut().step_by(stride);
                column.zip(row.values(signals).chain([1.0])).for_each(|(entry, value)| *entry = value);
            }
            return Ok(EmissionShape { rows: self.row(table), stride, starts: none, states: none, exceptions: none });
        }
        if listed > MAX_ENTRIES {
            return Err(ModelError::too_large(Table::Emissions, listed));
        }
        let entries =
            rows.iter().enumerate().flat_map(|(state, row)| row.entries.iter().map(move |entry| (entry, state)));
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|(entry, _)| entry.0);
        Ok(EmissionShape {
            rows: self.row(rows.iter().map(|row| row.fill)),
            stride,
            starts: self.starts(signals, entries.iter().map(|(entry, _)| entry.0 as usize)),
            states: self.indices(entries.iter().map(|&(_, state)| state)),
            exceptions: self.row(entries.iter().map(|(entry, _)| entry.1)),
        })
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
