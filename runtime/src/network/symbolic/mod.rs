//! Reasoning about sets of states without listing them.

pub(super) mod action;
mod interval;
pub(super) mod residual;
pub(super) mod search;
pub(super) mod sets;
pub(super) mod unfold;

use super::definition::Definition;
use super::error::Result;
use super::meter::Meter;
use crate::sorting::sort_distinct;
use action::{Action, Actions};
use alloc::vec::Vec;
use core::mem::take;
use hashbrown::{HashMap, HashSet};
use residual::Residual;
use sets::{Set, Sets};

/// All the functions, actions and sets that have been made for one network.
pub(super) struct Symbols {
    pub actions: Actions,
    pub sets: Sets,
}

impl Symbols {
    pub fn new() -> Symbols {
        Symbols { actions: Actions::new(), sets: Sets::new() }
    }

    pub fn bytes(&self) -> usize {
        self.actions.bytes() + self.sets.bytes()
    }

    /// Charges the work done since the last call. The caller holds `extra` bytes of its own.
    pub fn charge(&mut self, meter: &mut Meter, extra: usize) -> Result<()> {
        if meter.spend(1 + take(&mut self.actions.residuals.work) + take(&mut self.sets.work))? {
            // A table that grows needs room for its copy.
            meter.reserve(f64::NAN, 3.0 * (self.bytes() + extra) as f64)?;
        }
        Ok(())
    }

    /// The states that the network may start in.
    pub fn start(&mut self, definition: &Definition) -> Set {
        if definition.joint_start.is_empty() {
            return definition.automata.iter().rev().fold(Set::END, |rest, automaton| {
                let mut possible = Vec::from_iter(automaton.start.iter().filter(|it| it.1 > 0.0).map(|it| it.0));
                sort_distinct(&mut possible);
                self.sets.node(possible.iter().map(|&local| (local, rest)).collect())
            });
        }
        definition.joint_start.iter().filter(|start| start.1 > 0.0).fold(Set::EMPTY, |all, (state, _)| {
            let single = self.sets.single(state);
            self.sets.union(all, single)
        })
    }

    /// The first state of `set` where `condition` is not 0.
    pub fn find(&mut self, meter: &mut Meter, set: Set, condition: Residual) -> Result<Option<Vec<u32>>> {
        let mut state = Vec::new();
        Ok(self.descend(meter, set, condition, &mut state, &mut HashSet::new())?.then_some(state))
    }

    fn descend(
        &mut self,
        meter: &mut Meter,
        set: Set,
        condition: Residual,
        state: &mut Vec<u32>,
        seen: &mut HashSet<(Set, Residual)>,
    ) -> Result<bool> {
        if set == Set::EMPTY || condition == Residual::ZERO || !seen.insert((set, condition)) {
            return Ok(false);
        }
        let level = state.len() as u32;
        let branches = match self.actions.residuals.support(condition, level) {
            Some(cases) => cases.iter().map(|case| (case.0, self.sets.child(set, case.0))).collect(),
            None => self.sets.branches(set),
        };
        for &(local, below) in branches.iter() {
            self.charge(meter, 16 * seen.len())?;
            let rest = self.actions.residuals.fix(condition, level, local);
            state.push(local);
            if self.descend(meter, below, rest, state, seen)? {
                return Ok(true);
            }
            state.pop();
        }
        Ok(set == Set::END)
    }

    /// The states of `set` in which `action` happens and changes the state, or happens at all if `has_moved`.
    pub fn select(&mut self, meter: &mut Meter, set: Set, action: Action, has_moved: bool) -> Result<Set> {
        self.filter(meter, (set, action, has_moved), 0, &mut HashMap::new())
    }

    fn filter(&mut self, meter: &mut Meter, query: Query, level: u32, known: &mut HashMap<Query, Set>) -> Result<Set> {
        let (set, action, has_moved) = query;
        if action.is_done() || set == Set::END {
            return Ok(if has_moved { set } else { Set::EMPTY });
        }
        if let Some(&known) = known.get(&query) {
            return Ok(known);
        }
        let (mut branches, mut outcomes) = (self.sets.branches(set).to_vec(), Vec::new());
        for (local, branch) in &mut branches {
            self.charge(meter, 48 * known.len())?;
            self.actions.step(action, level, *local, &mut outcomes);
            let below = core::mem::replace(branch, Set::EMPTY);
            for (to, rest) in outcomes.drain(..) {
                let selected = self.filter(meter, (below, rest, has_moved || to != *local), level + 1, known)?;
                *branch = self.sets.union(*branch, selected);
            }
        }
        let selected = self.sets.node(branches);
        known.insert(query, selected);
        Ok(selected)
    }
}

type Query = (Set, Action, bool);
