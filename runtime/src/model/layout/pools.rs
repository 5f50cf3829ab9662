//! The pools while they are being filled.

use crate::model::components::Components;
use crate::model::rules::MAX_ENTRIES;
use crate::model::tables::{BLOCK, EmissionShape, Kind, OVERHANG, Shape, Span, padded};
use crate::model::{Distribution, ModelError, Row, Table};
use crate::number::wide::Wide;
use crate::sorting::sort_by;
use alloc::vec;
use alloc::vec::Vec;

/// Up to this many entries, every signal gets its own row, however alike the rows are.
const SMALL_EMISSIONS: usize = 1 << 18;

#[derive(Default)]
pub(in crate::model) struct Pools {
    pub(super) probabilities: Vec<f64>,
    pub(super) logs: Vec<f64>,
    pub(super) indices: Vec<u32>,
    pub(super) components: Components,
    pub(super) grid: f64,
    /// Rows repeat their fill, and the logarithm is the dear part of a build.
    last_log: (f64, f64),
}

impl Pools {
    pub fn new(grid: f64) -> Self {
        Pools { grid, last_log: (1.0, 0.0), ..Pools::default() }
    }

    /// A probability's logarithm, on the grid.
    pub fn log(&mut self, probability: f64) -> f64 {
        if probability != self.last_log.0 {
            self.last_log = (probability, libm::rint(libm::log(probability) / self.grid) * self.grid);
        }
        self.last_log.1
    }

    /// Stores weights for sums beside the probabilities whose logarithms serve for maxima, padded to a whole block.
    pub fn weights(&mut self, entries: impl IntoIterator<Item = (f64, f64)>) -> Span {
        let start = self.probabilities.len();
        for (weight, probability) in entries {
            let log = self.log(probability);
            self.probabilities.push(weight);
            self.logs.push(log);
        }
        self.pad(start)
    }

    /// The same, given the logarithms.
    pub fn pairs(&mut self, entries: Vec<(f64, f64)>) -> Span {
        let start = self.probabilities.len();
        self.probabilities.extend(entries.iter().map(|entry| entry.0));
        self.logs.extend(entries.iter().map(|entry| entry.1));
        self.pad(start)
    }

    fn pad(&mut self, start: usize) -> Span {
        let len = padded(self.probabilities.len() - start);
        self.probabilities.resize(start + len, 0.0);
        self.logs.resize(start + len, f64::NEG_INFINITY);
        Span(start, len)
    }

    /// Stores a row whose entries may be too small for a float, and if any is, the whole row among the parameters too.
    pub fn wide_row(&mut self, values: &[Wide], logs: &[f64]) -> (Span, Span) {
        let is_tiny = |value: &Wide| !value.is_zero() && value.exponent < -1000.0;
        let plain = values.iter().map(|value| if is_tiny(value) { f64::MIN_POSITIVE } else { value.in_units(0.0) });
        let kept = if values.iter().any(is_tiny) { values } else { &[] };
        (
            self.pairs(plain.zip(logs.iter().copied()).collect()),
            self.parameters(kept.iter().flat_map(|value| value.pack())),
        )
    }

    pub fn parameters(&mut self, values: impl IntoIterator<Item = f64>) -> Span {
        let parameters = &mut self.components.parameters;
        let start = parameters.len();
        parameters.extend(values);
        Span(start, parameters.len() - start)
    }

    /// Stores a distribution for each state of a shape.
    pub fn distributions(&mut self, distributions: &[Distribution], shape: Shape) -> Shape {
        let owners =
            distributions.iter().enumerate().flat_map(|(state, distribution)| distribution.parts().map(move |_| state));
        let parts = distributions.iter().flat_map(Distribution::parts);
        let records: Vec<_> = parts.flat_map(|(weight, part)| self.components.push(weight, part)).collect();
        Shape {
            dimension: distributions.first().map_or(0, Distribution::dimension),
            is_count: distributions.first().is_some_and(Distribution::is_count),
            has_large_counts: distributions.iter().any(Distribution::has_large_counts),
            component_starts: self.starts(distributions.len(), owners),
            kinds: records.iter().step_by(2).fold(0, |kinds, kind| kinds | 1 << kind),
            components: self.indices(records),
            ..shape
        }
    }

    /// A model's [`normals`](crate::model::tables::Tables::normals).
    pub fn normal_rows(&self, shape: &Shape) -> Vec<f64> {
        let (record, stored) = (2 + 4 * shape.dimension, &self.components.parameters);
        let is_whole = stored.len() == shape.states * record && stored.chunks(record).all(|numbers| numbers[0] == 1.0);
        if shape.kinds != 1 << Kind::Diagonal as u8 || !is_whole || !shape.is_plain() {
            return Vec::new();
        }
        let mut rows = Vec::with_capacity(3 * shape.dimension * padded(shape.states));
        for (block, component) in
            stored.chunks(BLOCK * record).flat_map(|block| (0..shape.dimension).map(move |at| (block, at)))
        {
            for (place, padding) in [(0, 0.0), (2, 0.0), (3, f64::NEG_INFINITY)] {
                rows.extend(block[2 + 4 * component + place..].iter().step_by(record));
                rows.resize(padded(rows.len()), padding);
            }
        }
        rows
    }

    pub fn row(&mut self, values: impl IntoIterator<Item = f64>) -> Span {
        self.weights(values.into_iter().map(|value| (value, value)))
    }

    pub fn indices(&mut self, values: impl IntoIterator<Item = usize>) -> Span {
        let start = self.indices.len();
        self.indices.extend(values.into_iter().map(|value| value as u32));
        Span(start, self.indices.len() - start)
    }

    /// Stores where each of `count` lists starts, given the list that each item belongs to.
    pub fn starts(&mut self, count: usize, owners: impl Iterator<Item = usize>) -> Span {
        let mut starts = vec![0; count + 1];
        owners.for_each(|owner| starts[owner + 1] += 1);
        (0..count).for_each(|list| starts[list + 1] += starts[list]);
        self.indices(starts)
    }

    pub fn emissions(&mut self, rows: &[Row], signals: usize) -> Result<EmissionShape, ModelError> {
        let states = rows.len();
        let stride = if (1..BLOCK).contains(&states) { states.next_power_of_two() } else { padded(states) };
        let area = states.saturating_mul(signals);
        let listed: usize = rows.iter().map(|row| row.entries.len()).sum();
        let none = Span::default();

        if area <= SMALL_EMISSIONS || (area <= MAX_ENTRIES && listed > area / 8) {
            let mut table = vec![0.0; if signals > 0 { (signals + 1) * stride + OVERHANG } else { 0 }];
            for (state, row) in rows.iter().enumerate().filter(|_| signals > 0) {
                let column = table[state..].iter_mut().step_by(stride);
                column.zip(row.values(signals).chain([1.0])).for_each(|(entry, value)| *entry = value);
            }
            return Ok(EmissionShape {
                rows: self.row(table),
                stride,
                starts: none,
                states: none,
                exceptions: none,
                cases: none,
            });
        }
        if listed > MAX_ENTRIES {
            return Err(ModelError::too_large(Table::Emissions, listed));
        }
        let entries =
            rows.iter().enumerate().flat_map(|(state, row)| row.entries.iter().map(move |entry| (entry, state)));
        let mut entries: Vec<_> = entries.collect();
        sort_by(&mut entries, |(entry, _)| entry.0.into());
        Ok(EmissionShape {
            rows: self.row(rows.iter().map(|row| row.fill)),
            stride,
            starts: self.starts(signals, entries.iter().map(|(entry, _)| entry.0 as usize)),
            states: self.indices(entries.iter().map(|&(_, state)| state)),
            exceptions: self.row(entries.iter().map(|(entry, _)| entry.1)),
            cases: none,
        })
    }
}

#[derive(Debug)]
pub(in crate::model) struct AlignedVec<T> {
    items: Vec<T>,
    skipped: usize,
}

impl<T: Copy + Default> AlignedVec<T> {
    pub fn new(values: &[T]) -> Self {
        let mut items: Vec<T> = Vec::with_capacity(values.len() + OVERHANG);
        let skipped = items.as_ptr().align_offset(64).min(OVERHANG);
        items.resize(skipped, T::default());
        items.extend_from_slice(values);
        AlignedVec { items, skipped }
    }

    #[inline]
    pub fn as_slice(&self) -> &[T] {
        &self.items[self.skipped..]
    }
}
