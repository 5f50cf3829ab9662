//! Looks over a finished fit for what its user should know.

use super::belief::NO_WEIGHT;
use super::counts::{Counts, entry};
use super::options::{Entry, Part};
use super::report::{Note, Parameter};
use super::space::Space;
use crate::model::{Definition, Row};
use alloc::vec::Vec;

impl Space {
    /// Whether training can change a parameter.
    pub(super) fn is_free(&self, parameter: Parameter) -> bool {
        match parameter {
            Parameter::Entry(at) => {
                self.simplexes.factor(at).is_some()
                    && super::counts::place(at, self.states()).is_some_and(|place| self.simplexes.is_free(place.0))
            }
            Parameter::Distribution { state, .. } => self.emits_freely(state),
        }
    }

    fn emits_freely(&self, state: usize) -> bool {
        self.owners
            .get(self.owners.partition_point(|owner| owner.0 < state))
            .map_or(self.simplexes.is_free(1 + self.states() + state), |owner| owner.2)
    }

    pub(super) fn review(&self, fitted: &Definition, counts: &Counts, notes: &mut Vec<Note>) {
        let (states, start) = (self.states(), self.definition(&self.start));
        let is_empty = |row: usize| counts.rows[row].entries.iter().map(|entry| entry.1).sum::<f64>() <= NO_WEIGHT;
        for state in 0..states {
            notes.extend(
                (is_empty(1 + state) && self.simplexes.is_free(1 + state))
                    .then_some(Note::NoData(Part::TransitionsFrom(state))),
            );
            notes.extend(
                (is_empty(1 + states + state) && self.emits_freely(state))
                    .then_some(Note::NoData(Part::EmissionsOf(state))),
            );
        }
        for &(state, component, is_free) in &self.owners {
            let unused = component.filter(|&component| {
                is_free && !is_empty(1 + states + state) && counts.get(Entry::Emission(state, component)) <= NO_WEIGHT
            });
            notes.extend(unused.map(|component| Note::NoData(Part::Entry(Entry::Emission(state, component)))));
        }

        let emitted = |definition: &Definition| {
            let mut is_emitted = alloc::vec![false; definition.signals];
            definition
                .emissions
                .iter()
                .flat_map(|row| &row.entries)
                .for_each(|&(signal, value)| is_emitted[signal as usize] |= value > 0.0);
            is_emitted
        };
        let lost = emitted(&start)
            .into_iter()
            .zip(emitted(fitted))
            .enumerate()
            .filter(|&(_, (before, after))| before && !after);
        notes.extend(lost.map(|(signal, _)| Note::SignalLost(signal)));
        let rows = [&fitted.start].into_iter().chain(&fitted.transitions).chain(&fitted.emissions).enumerate();
        let zeroed: Vec<Entry> = rows
            .flat_map(|(index, row)| {
                row.entries.iter().filter(|entry| entry.1 == 0.0).map(move |zero| entry(index, zero.0 as usize, states))
            })
            .collect();
        notes.extend((!zeroed.is_empty()).then_some(Note::Zeroed(zeroed)));

        let is_candidate = |state: usize| self.emits_freely(state) && !is_empty(1 + states + state);
        for other in (0..states).filter(|&state| is_candidate(state)) {
            let twin = (0..other)
                .find(|&one| are_alike(&start, one, other) && are_alike(fitted, one, other) && is_candidate(one));
            notes.extend(twin.map(|one| Note::Inseparable(one, other)));
        }
    }
}

/// Whether two states emit the same, but for rounding.
fn are_alike(definition: &Definition, one: usize, other: usize) -> bool {
    let are_close = |a: f64, b: f64| (a - b).abs() <= 1e-7 * a.abs().max(b.abs());
    let same_row = |a: &Row, b: &Row| {
        a.entries.len() == b.entries.len()
            && a.entries.iter().zip(&b.entries).all(|(a, b)| a.0 == b.0 && are_close(a.1, b.1))
    };
    if definition.signals > 0 {
        return same_row(&definition.emissions[one], &definition.emissions[other]);
    }
    let [ours, theirs] = [one, other].map(|state| super::summary::numbers(&definition.distributions[state]));
    !ours.is_empty()
        && ours.len() == theirs.len()
        && ours.iter().zip(&theirs).all(|(&a, &b)| are_close(a, b) || (a - b).abs() <= 1e-12)
}
