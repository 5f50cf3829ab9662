//! Works out a section's row for every state of the chains that it reads.

use crate::check::rows::Subject;
use crate::check::tables::{Table, table_of};
use crate::diagnostics::{Failed, Outcome, Place, list_names};
use crate::evaluate::{Evaluator, Keys, Scope};
use crate::syntax::tree::{Arm, Node, Row, Section, Slot};
use kronmark_runtime::model::Cases;
use kronmark_runtime::model::rules::MAX_ENTRIES;
use std::collections::{BTreeSet, HashMap};

/// The `transitions` of a chain, or the `emissions` of an output.
pub(super) struct Reading<'n> {
    pub section: Option<&'n Section<Vec<Node<Arm>>>>,
    pub table: Table,
    /// The chain whose states the arms name.
    pub own: Option<usize>,
    /// How many chains the model has.
    pub chains: usize,
}

/// An arm, with the variables of the loops around it.
#[derive(Clone)]
struct Bound<'n> {
    row: &'n Row,
    scope: Scope,
    subject: Subject,
}

type Read<'r, T> = &'r mut dyn FnMut(&mut Evaluator, &Row, Subject) -> Outcome<T>;

/// The first arm that names a state, in any branch.
fn first_named(nodes: &[Node<Arm>]) -> Option<Place> {
    nodes.iter().find_map(|node| match node {
        Node::Item(Arm { state: Slot::Given(expr), .. }) => Some(expr.place),
        Node::Item(_) => None,
        Node::For(_, nodes) => first_named(nodes),
        Node::If(choice) => choice
            .branches
            .iter()
            .map(|branch| &branch.1)
            .chain([&choice.otherwise])
            .find_map(|nodes| first_named(nodes)),
    })
}

/// Moves to the next context, and returns the first place that changed; `None` after the last.
fn advance(states: &mut [u32], reads: &[usize], sizes: &[usize]) -> Option<usize> {
    (0..reads.len()).rfind(|&at| {
        states[reads[at]] = (states[reads[at]] + 1) % sizes[at] as u32;
        states[reads[at]] > 0
    })
}

impl<'n> Reading<'n> {
    /// `size` tells how many entries a case stores.
    pub fn cases<T>(&self, evaluator: &mut Evaluator, read: Read<T>, size: fn(&T) -> usize) -> Outcome<Cases<T>> {
        let section = self.section.ok_or(Failed)?;
        let named = first_named(&section.content);
        if let (Some(place), None) = (named, self.own) {
            let help = "write `_ => ROW`, and read the chains in the row: `_ => if Lamp == On { … } else { … }`";
            return Err(evaluator.report.error_with_help(
                place,
                "the emissions of a structured model have no arm for a state",
                help,
            ));
        }
        let dependence = evaluator.dependence(&section.content);
        let picks = self.own.filter(|_| dependence.as_ref().map_or(named.is_some(), |found| found.names_a_state));
        let mut reads: BTreeSet<_> = dependence.iter().flat_map(|found| found.reads()).chain(picks).collect();
        let mut keys = dependence.map(|found| found.keys(&Vec::from_iter(reads.iter().copied())));
        // Without a dependence, the chains that are read come to light as the rows are worked out.
        loop {
            evaluator.fix_states(self.chains);
            let listed = Vec::from_iter(reads.iter().copied());
            if let Some(cases) = self.enumerate(evaluator, (listed, picks), keys.take(), read, size)? {
                return Ok(cases);
            }
            reads.extend(
                evaluator.context.iter().flat_map(|context| (0..self.chains).filter(|&chain| context.is_read[chain])),
            );
        }
    }

    /// Goes through the contexts of some chains, of which `picks` chooses the arm. It gives up once another chain is read.
    fn enumerate<T>(
        &self,
        evaluator: &mut Evaluator,
        (reads, picks): (Vec<usize>, Option<usize>),
        mut keys: Option<Keys>,
        read: Read<T>,
        size: fn(&T) -> usize,
    ) -> Outcome<Option<Cases<T>>> {
        let (place, noun) = (self.section.ok_or(Failed)?.keyword, self.table.noun());
        let sizes: Vec<_> = reads.iter().map(|&chain| evaluator.network.locals[chain].set.count).collect();
        let contexts: f64 = sizes.iter().map(|&size| size as f64).product();
        if contexts > MAX_ENTRIES as f64 {
            let names = list_names(reads.iter().map(|&chain| evaluator.network.automata.name(chain)));
            let message = format!(
                "these {noun}s read {names}, whose {contexts:.3e} joint states pass the limit of {MAX_ENTRIES}"
            );
            let help = "only the mean of a `normal`, as a sum with a term for each chain, can read any number of them";
            return Err(evaluator.report.error_with_help(place, message, help));
        }
        let (mut table, mut known) = (Cases::new(&*reads, Vec::new()), HashMap::<Vec<u64>, u32>::new());
        let (mut states, mut changed, mut key) = (vec![0; self.chains], Some(0), Vec::new());
        let (mut arms, mut stored) = (None, 0usize);
        while let Some(first) = changed {
            key.clear();
            key.extend(picks.map(|own| u64::from(states[own])));
            let work = keys.as_mut().map_or(0, |keys| keys.write(&states, first, &mut key));
            evaluator.charge(1 + work as u64 / 2, place)?;
            let case = known.get(&key).copied().unwrap_or(table.cases.len() as u32);
            if case as usize == table.cases.len() {
                evaluator.move_chains(&states);
                let Bound { row, scope, subject } =
                    self.arm(evaluator, &mut arms, picks.map_or(0, |own| states[own] as usize))?;
                let value = evaluator.within(&scope, |this| read(this, row, subject))?;
                let is_read = evaluator.context.iter().flat_map(|context| context.is_read.iter().enumerate());
                if is_read.filter(|entry| *entry.1).any(|(chain, _)| reads.binary_search(&chain).is_err()) {
                    return Ok(None);
                }
                stored = stored.saturating_add(1 + size(&value));
                if stored > MAX_ENTRIES {
                    return Err(evaluator
                        .report
                        .error(place, format!("the {noun}s pass the limit of {MAX_ENTRIES} stored entries")));
                }
                table.cases.push(value);
                known.extend(keys.is_some().then(|| (key.clone(), case)));
            }
            table.choices.push(case);
            changed = advance(&mut states, &reads, &sizes);
        }
        if table.cases.len() == table.choices.len() {
            table.choices = Vec::new();
        }
        Ok(Some(table))
    }

    /// The arm for a state. Which arms there are is worked out only once, unless that reads a chain.
    fn arm(&self, evaluator: &mut Evaluator, kept: &mut Option<Vec<Bound<'n>>>, state: usize) -> Outcome<Bound<'n>> {
        if let Some(arms) = kept {
            return Ok(arms[state].clone());
        }
        let reads = |evaluator: &Evaluator| evaluator.context.as_ref().map(|context| context.reads);
        let (before, count) = (reads(evaluator), self.own.map_or(1, |own| evaluator.network.locals[own].set.count));
        let mut bind = |this: &mut Evaluator, row, subject| Ok(Bound { row, scope: this.scope(), subject });
        let arms = table_of(evaluator, self.section, self.table, count, &mut bind, |_| 0, &|_| None)?;
        let arm = arms[state].clone();
        *kept = (reads(evaluator) == before).then_some(arms);
        Ok(arm)
    }
}
