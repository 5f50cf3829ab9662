//! Warns of states that no path visits and of signals that no state emits.

use crate::diagnostics::{Place, Report, list_names};
use crate::model::{HmmModel, Set, StructureNames};
use kronmark_runtime::model::{Output, Row, Structure};
use std::collections::BTreeMap;

pub(super) fn warn_of_unused(model: &HmmModel, report: &mut Report) {
    let definition = &model.definition;
    let mut states = Unseen::new(model.states.count);
    states.visit(&definition.start);
    while let Some(state) = states.fresh.pop() {
        states.visit(&definition.transitions[state as usize]);
    }
    states.warn(&model.states, "state", "cannot be reached from the start", report);

    let mut signals = Unseen::new(model.signals.count);
    definition.emissions.iter().for_each(|row| signals.visit(row));
    signals.warn(&model.signals, "signal", "can never be emitted", report);
}

/// The same for each chain and each output, taking any state of the other chains to be possible.
pub(super) fn warn_of_unused_in(structure: &Structure, names: &StructureNames, report: &mut Report) {
    for (index, (chain, set)) in structure.chains.iter().zip(&names.states).enumerate() {
        let (table, mut states) = (&chain.transitions, Unseen::new(chain.states));
        let own = table.reads.iter().position(|&read| read == index);
        let (stride, size) =
            own.map_or((table.contexts(), 1), |own| (structure.contexts(&table.reads[own + 1..]), chain.states));
        states.visit(&chain.start);
        while let Some(state) = states.fresh.pop().filter(|_| states.count > 0) {
            let firsts = (state as usize % size * stride..table.contexts()).step_by(size * stride);
            firsts.flat_map(|first| first..first + stride).for_each(|context| states.visit(table.get(context)));
        }
        // The members of a family may each have states to spare.
        if names.chains.groups.iter().any(|group| group.first == index && group.axes.is_empty()) {
            states.warn(set, "state", "cannot be reached from the start", report);
        }
    }
    if let ([Output::Signals { count, rows, .. }], [set]) = (&structure.outputs[..], &names.alphabets[..]) {
        let mut signals = Unseen::new(*count);
        rows.cases.iter().for_each(|row| signals.visit(row));
        signals.warn(set, "signal", "can never be emitted", report);
    }
}

/// The members that no row has yet given a probability above 0.
struct Unseen {
    seen: Vec<bool>,
    count: usize,
    /// Every unseen member and some seen ones. Keeping it short makes filled rows cheap to visit.
    candidates: Vec<u32>,
    /// Members seen but not yet followed up.
    fresh: Vec<u32>,
}

impl Unseen {
    fn new(count: usize) -> Unseen {
        Unseen { seen: vec![false; count], count, candidates: (0..count as u32).collect(), fresh: Vec::new() }
    }

    fn visit(&mut self, row: &Row) {
        if self.count == 0 {
            return;
        }
        if row.fill > 0.0 {
            let candidates = std::mem::take(&mut self.candidates).into_iter();
            let (given, denied): (Vec<_>, _) = candidates.partition(|&member| row.get(member as usize) > 0.0);
            self.candidates = denied;
            given.into_iter().for_each(|member| self.see(member));
        } else {
            row.entries.iter().for_each(|&(member, _)| self.see(member));
        }
    }

    fn see(&mut self, member: u32) {
        if !std::mem::replace(&mut self.seen[member as usize], true) {
            self.count -= 1;
            self.fresh.push(member);
        }
    }

    /// One warning for each declaration with unseen members, or one for all if there are many.
    fn warn(&self, set: &Set, noun: &str, predicate: &str, report: &mut Report) {
        let unseen: Vec<_> = (0..set.count).filter(|&member| !self.seen[member]).collect();
        let mut by_place = BTreeMap::<Place, Vec<usize>>::new();
        for &member in &unseen {
            by_place.entry(set.place_of(member)).or_default().push(member);
        }
        if by_place.len() > 5 {
            by_place = BTreeMap::from([(set.place_of(unseen[0]), unseen)]);
        }
        for (place, members) in by_place {
            let names = list_names(members.iter().map(|&member| set.source_name(member)));
            let message = format!("{noun}{} {names} {predicate}", if members.len() == 1 { "" } else { "s" });
            report.warn(place, message);
        }
    }
}
