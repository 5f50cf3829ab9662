//! Reads a definition back out of its tables.

use super::tables::{Form, Tables};
use super::{Definition, Precision, Row};
use alloc::vec::Vec;

impl Tables<'_> {
    /// The same model, entry for entry, in time and memory proportional to the tables.
    #[must_use]
    pub fn definition(&self) -> Definition {
        let shape = self.shape;
        if shape.chains > 0 {
            return self.structure().into();
        }
        let (transitions, (start, end)) = (self.transition_rows(), self.start_and_end(shape.states));
        // A state with nowhere to go must be a declared end, even where all are.
        let end = end.or_else(|| transitions.contains(&Row::default()).then(|| (0..shape.states as u32).collect()));
        Definition {
            signals: shape.signals,
            start,
            transitions,
            emissions: if shape.signals > 0 { self.emission_rows() } else { Vec::new() },
            distributions: self.distributions(),
            end,
            first_state: shape.first_state,
            first_signal: shape.first_signal,
            precision: if self.singles.is_empty() { Precision::F64 } else { Precision::F32 },
            silent: (0..shape.states as u32).filter(|&state| self.is_silent(state as usize)).collect(),
            structure: None,
        }
    }

    pub(super) fn start_and_end(&self, states: usize) -> (Row, Option<Vec<u32>>) {
        let [start, end] = self.shape.declared_ends.map(|span| &span.of(self.probabilities)[..states]);
        let allowed = (0..).zip(end).filter(|entry| *entry.1 > 0.0).map(|entry| entry.0);
        (Row::from_values(start.iter().copied()), end.contains(&0.0).then(|| allowed.collect()))
    }

    fn transition_rows(&self) -> Vec<Row> {
        let (matrix, states) = (&self.shape.lanes[0], self.shape.states);
        if matrix.form == Form::Dense {
            return (0..states).map(|from| Row::from_values((0..states).map(|to| self.transition(from, to)))).collect();
        }
        let fills = matrix.background[0].of(self.probabilities);
        self.rows_from_columns(
            fills,
            matrix.starts.of(self.indices),
            matrix.sources.of(self.indices),
            self.shape.whole_weights.of(self.probabilities),
        )
    }

    pub(super) fn emission_rows(&self) -> Vec<Row> {
        let (shape, table) = (self.shape, &self.shape.emissions);
        if self.has_emission_rows() {
            return (0..shape.states)
                .map(|state| Row::from_values((0..shape.signals).map(|signal| self.emission(state, signal))))
                .collect();
        }
        let fills = table.rows.of(self.probabilities);
        self.rows_from_columns(
            fills,
            table.starts.of(self.indices),
            table.states.of(self.indices),
            table.exceptions.of(self.probabilities),
        )
    }

    fn rows_from_columns(&self, fills: &[f64], starts: &[u32], states: &[u32], values: &[f64]) -> Vec<Row> {
        let fill = |state| fills.get(state).copied().unwrap_or(0.0);
        let mut rows: Vec<Row> =
            (0..self.shape.states).map(|state| Row { fill: fill(state), entries: Vec::new() }).collect();
        for (column, list) in (0..).zip(starts.windows(2)) {
            (list[0] as usize..list[1] as usize)
                .for_each(|at| rows[states[at] as usize].entries.push((column, values[at])));
        }
        rows
    }
}
