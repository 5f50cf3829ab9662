//! Any HMM as a plain one: with joint states in place of chains, and with silent states summed out.

use super::rules::{MAX_ENTRIES, MAX_STATES};
use super::{Cases, Definition, Distribution, Fault, ModelError, Output, Row, Spread, Structure, Table};
use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

impl Definition {
    /// A model without chains or silent states that gives every sequence the same probability.
    ///
    /// A silent state stays, but nothing leads to it. Several outputs become one only if all are normal.
    ///
    /// # Errors
    /// If the model is not valid, if the result would pass the limits of a flat model, or if there is no such model: a
    /// sequence's last moves through silent states cannot be summed out.
    pub fn flattened(&self) -> Result<Definition, ModelError> {
        self.check()?;
        match &self.structure {
            Some(structure) => {
                let emitting = structure.joint_emissions()?;
                structure.with_joint_chain(Definition { precision: self.precision, ..emitting })
            }
            None if self.silent.is_empty() => Ok(self.clone()),
            None => self.without_silent_states(),
        }
    }

    fn without_silent_states(&self) -> Result<Definition, ModelError> {
        let states = self.transitions.len();
        if self.end.iter().flatten().any(|state| self.silent.binary_search(state).is_ok()) {
            return Err(ModelError::new(Table::End, None, Fault::NotFlat("has a silent state")));
        }
        let mut onward: BTreeMap<u32, Row> = BTreeMap::new();
        let (order, mut stored) = (self.silent_order()?, 0);
        let mut sum_out = |row: &Row, onward: &BTreeMap<u32, Row>| {
            let mut sums = BTreeMap::<u32, f64>::new();
            for (target, weight) in row.positive(states) {
                let alone = [(target, 1.0)];
                let ends = onward.get(&target).map_or(&alone[..], |row| &row.entries);
                ends.iter().for_each(|&(end, share)| *sums.entry(end).or_default() += weight * share);
            }
            stored += sums.len();
            let row = Row { fill: 0.0, entries: sums.into_iter().collect() }.rescaled(states);
            if stored > MAX_ENTRIES { Err(ModelError::too_large(Table::Transitions, stored)) } else { Ok(row) }
        };
        for &state in order.iter().rev() {
            let row = sum_out(&self.transitions[state as usize], &onward)?;
            onward.insert(state, row);
        }
        let mut flat = Definition { start: sum_out(&self.start, &onward)?, silent: Vec::new(), ..self.clone() };
        for row in &mut flat.transitions {
            *row = sum_out(row, &onward)?;
        }
        for &state in self.silent.iter().filter(|_| self.signals > 0) {
            flat.emissions[state as usize] = Row { fill: 1.0 / self.signals as f64, entries: Vec::new() };
        }
        Ok(flat)
    }
}

impl Row {
    /// The same row over its sum. A product of rows can miss 1 by more than each of them may.
    fn rescaled(mut self, len: usize) -> Row {
        let sum = self.sum(len);
        self.entries.iter_mut().for_each(|entry| entry.1 = (entry.1 / sum).min(1.0));
        self
    }
}

impl Structure {
    /// The product of a row for each chain.
    fn joint_row<'a>(&self, rows: impl Iterator<Item = &'a Row>) -> Row {
        let entries = rows.zip(&self.chains).fold(vec![(0, 1.0)], |so_far, (row, chain)| {
            let extend = |&(joint, weight): &(u32, f64)| {
                row.positive(chain.states)
                    .map(move |(state, more)| (joint * chain.states as u32 + state, weight * more))
            };
            so_far.iter().flat_map(extend).collect()
        });
        Row { fill: 0.0, entries }.rescaled(self.states())
    }

    /// Gives a flat model the start, the transitions and the end states of the joint chain.
    pub(super) fn with_joint_chain(&self, emitting: Definition) -> Result<Definition, ModelError> {
        let (states, mut stored) = (self.flat_states()?, 0);
        let transition = |joint: usize| {
            let locals = self.split(joint);
            let tables = self.chains.iter().map(|chain| &chain.transitions);
            let row = self.joint_row(tables.map(|rows| rows.get(self.context(&rows.reads, &locals))));
            stored += row.entries.len();
            if stored > MAX_ENTRIES { Err(ModelError::too_large(Table::Transitions, stored)) } else { Ok(row) }
        };
        let may_end = |&joint: &u32| {
            let mut locals = self.chains.iter().zip(self.split(joint as usize));
            locals.all(|(chain, state)| chain.end.as_ref().is_none_or(|end| end.contains(&state)))
        };
        let has_end = self.chains.iter().any(|chain| chain.end.is_some());
        Ok(Definition {
            start: self.joint_row(self.chains.iter().map(|chain| &chain.start)),
            transitions: (0..states).map(transition).collect::<Result<_, _>>()?,
            end: has_end.then(|| (0..states as u32).filter(may_end).collect()),
            ..emitting
        })
    }

    fn flat_states(&self) -> Result<usize, ModelError> {
        let fault = Fault::TooLarge { counted: "joint states", found: self.states(), limit: MAX_STATES };
        (self.states() <= MAX_STATES).then(|| self.states()).ok_or(ModelError::new(Table::Transitions, None, fault))
    }

    /// Each joint state's case.
    pub(super) fn by_joint_state<'a, T>(&'a self, cases: &'a Cases<T>) -> impl Iterator<Item = &'a T> {
        (0..self.states()).map(|joint| cases.get(self.context(&cases.reads, &self.split(joint))))
    }

    /// A definition that has only the emissions.
    pub(super) fn joint_emissions(&self) -> Result<Definition, ModelError> {
        self.flat_states()?;
        if let [Output::Signals { count, first, rows }] = &self.outputs[..] {
            let stored = self.by_joint_state(rows).map(|row| row.entries.len()).sum();
            if stored > MAX_ENTRIES {
                return Err(ModelError::too_large(Table::Emissions, stored));
            }
            let emissions = self.by_joint_state(rows).cloned().collect();
            return Ok(Definition { signals: *count, first_signal: *first, emissions, ..Definition::default() });
        }
        let not_flat = ModelError::new(Table::Emissions, None, Fault::NotFlat("are of several kinds"));
        let mut distributions: Vec<Distribution> = Vec::new();
        for output in &self.outputs {
            let more: Vec<_> = match output {
                Output::Signals { .. } => return Err(not_flat),
                Output::Distributions(cases) => self.by_joint_state(cases).cloned().collect(),
                Output::Additive(additive) => self.by_joint_state(&additive.distributions()).cloned().collect(),
            };
            distributions = match distributions.is_empty() {
                true => more,
                false => distributions.iter().zip(&more).map(side_by_side).collect::<Option<_>>().ok_or(not_flat)?,
            };
        }
        Ok(Definition { distributions, ..Definition::default() })
    }
}

/// Two independent normal distributions as one.
fn side_by_side(pair: (&Distribution, &Distribution)) -> Option<Distribution> {
    let (Distribution::Normal { mean: first, spread: one }, Distribution::Normal { mean: second, spread: other }) =
        pair
    else {
        return None;
    };
    let (mean, split) = ([&first[..], second].concat(), first.len());
    let entry = |row: usize, column: usize| match (row < split, column < split) {
        (true, true) => one.covariance(row, column),
        (false, false) => other.covariance(row - split, column - split),
        _ => 0.0,
    };
    let spread = match (one, other) {
        (Spread::Deviations(one), Spread::Deviations(other)) => Spread::Deviations([&one[..], other].concat()),
        _ => Spread::Covariance(
            (0..mean.len()).map(|row| (0..mean.len()).map(|column| entry(row, column)).collect()).collect(),
        ),
    };
    Some(Distribution::Normal { mean, spread })
}
