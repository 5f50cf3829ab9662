//! Expands the automata and the events of a PEPS model.

use super::families::{Families, Family};
use super::scope::{Local, Scope, find};
use super::syntax::{Arc, File, Target};
use crate::diagnostics::{Outcome, Severity};
use crate::formats::draft::Weighted;
use crate::formats::notes::Notes;
use crate::limits;
use crate::model::{Axis, Set};
use kronmark_runtime::model::rules::MAX_STATES;
use kronmark_runtime::network::{Binary, Event};
use std::collections::BTreeMap;

/// For each event, the weighted moves of each automaton that names it.
type Uses = Vec<BTreeMap<usize, Vec<Weighted>>>;

/// Adds a family to a set: whole if it is the only one of its name and its indices run without gaps.
fn add_family(set: &mut Set, family: &Family, families: &Families) {
    let axis = |values: &Vec<i64>| {
        values.is_sorted_by(|a, b| a + 1 == *b).then(|| Axis { first: values[0], count: values.len() })
    };
    let is_alone = || families.all.iter().filter(|other| other.name.text == family.name.text).count() == 1;
    match family.domains.iter().map(axis).collect::<Option<Vec<_>>>().filter(|axes| axes.is_empty() || is_alone()) {
        Some(axes) => set.add(family.name.text, axes, family.name.place),
        None => family.members.clone().for_each(|at| set.add(&families.names[at], Vec::new(), family.name.place)),
    }
}

pub(super) fn declare<'a>(scope: &mut Scope<'a>, file: &File<'a>, notes: &Notes) -> Outcome<()> {
    for automaton in &file.automata {
        let domains = scope.domains(&automaton.family)?;
        scope.automata.add(automaton.family.name, domains, ("automata", limits::AUTOMATA), scope.report)?;
    }
    for family in &scope.automata.all {
        add_family(&mut scope.draft.automata, family, &scope.automata);
    }
    for (at, automaton) in file.automata.iter().enumerate() {
        for _ in scope.automata.all[at].members.clone() {
            let (mut states, mut set) = (Families::default(), Set::default());
            for state in automaton.states.iter().filter(|state| state.is_new) {
                states.add(state.family.name, scope.domains(&state.family)?, ("states", MAX_STATES), scope.report)?;
            }
            let name = automaton.family.name;
            scope.spend(8 * states.count(), name.place)?;
            match notes.names(name.text, states.count(), scope.report)? {
                _ if states.count() == 0 => return Err(scope.report.error(name.place, "this automaton has no `stt`")),
                Some(names) => set = Set::of_names(names, name.place),
                None => states.all.iter().for_each(|family| add_family(&mut set, family, &states)),
            }
            scope.draft.add_states(set);
            scope.locals.push(Local { states, rewards: Vec::new() });
        }
    }
    add_rewards(scope, file)
}

/// A member's position in its family, or in the whole where it is not replicated.
fn position(families: &Families, member: usize) -> Option<usize> {
    let family = families.family_of(member);
    Some(if family.domains.is_empty() { member } else { member - family.members.start })
}

fn add_rewards<'a>(scope: &mut Scope<'a>, file: &File<'a>) -> Outcome<()> {
    for (at, declared) in file.automata.iter().enumerate() {
        for automaton in scope.automata.all[at].members.clone() {
            let mut rewards = Vec::new();
            for (at, declared) in declared.states.iter().filter(|state| state.is_new).enumerate() {
                for state in scope.locals[automaton].states.all[at].members.clone() {
                    scope.position =
                        [position(&scope.automata, automaton), position(&scope.locals[automaton].states, state), None];
                    rewards.push(match declared.reward.map(|reward| scope.value(reward)).transpose()? {
                        Some(reward) if file.is_of_2007() => scope.truncate(reward),
                        Some(reward) => reward,
                        None => scope.draft.graph.constant(state as f64),
                    });
                }
            }
            scope.locals[automaton].rewards = rewards;
        }
    }
    Ok(())
}

impl File<'_> {
    fn is_of_2007(&self) -> bool {
        self.signs.of_2007 && !self.signs.of_2003
    }
}

pub(super) fn add_events<'a>(scope: &mut Scope<'a>, file: &File<'a>, warns: bool) -> Outcome<()> {
    let mut events = Families::default();
    for event in &file.events {
        events.add(event.family.name, scope.domains(&event.family)?, ("events", limits::PEPS_EVENTS), scope.report)?;
    }
    let mut uses: Uses = vec![BTreeMap::new(); events.count()];
    for (at, declared) in file.automata.iter().enumerate() {
        for automaton in scope.automata.all[at].members.clone() {
            for state in &declared.states {
                scope.position = [position(&scope.automata, automaton), None, None];
                for from in scope.members(&state.family, Some(automaton))? {
                    state.arcs.iter().try_for_each(|arc| add_arc(scope, &events, &mut uses, automaton, from, arc))?;
                }
            }
        }
    }
    scope.position = [None; 3];
    let (mut uses, mut further) = (uses.into_iter(), Vec::new());
    for (declared, family) in file.events.iter().zip(&events.all) {
        add_family(&mut scope.draft.events, family, &events);
        let rate = scope.value(declared.rate)?;
        for (member, users) in family.members.clone().zip(&mut uses) {
            let (name, is_shared) = (&events.names[member], declared.is_local && users.len() > 1);
            if is_shared && warns && !file.signs.of_2003 {
                let meaning = if file.is_of_2007() { "together, as in PEPS 2007" } else { "apart, as in PEPS 2003" };
                let message = format!("the local event `{name}` is in several automata, which it moves {meaning}");
                let help = "the dialects differ; write `syn`, or give each automaton an event of its own";
                scope.report.add(Severity::Warning, family.name.place, message, Some(help.into()));
            }
            let mut routed: Vec<_> =
                users.into_iter().map(|(automaton, moves)| scope.draft.route(automaton, moves)).collect();
            if routed.is_empty() {
                routed.push(scope.draft.route(0, Vec::new()));
            }
            let together = if is_shared && !file.is_of_2007() { 1 } else { routed.len() };
            for (nth, group) in routed.chunks(together).enumerate() {
                let (factors, parts): (Vec<_>, _) = group.iter().cloned().unzip();
                let expr = scope.draft.graph.join(Binary::Multiply, [vec![rate], factors].concat());
                let (name, rate) = (
                    if nth == 0 { name.clone() } else { String::new() },
                    scope.draft.formula(expr, declared.rate.place),
                );
                if nth == 0 { &mut scope.draft.graph.definition.events } else { &mut further }.push(Event {
                    name,
                    rate,
                    parts,
                });
            }
        }
    }
    scope.draft.graph.definition.events.extend(further);
    Ok(())
}

fn add_arc<'a>(
    scope: &mut Scope<'a>,
    events: &Families<'a>,
    uses: &mut Uses,
    automaton: usize,
    from: usize,
    arc: &Arc<'a>,
) -> Outcome<()> {
    (scope.position[1], scope.position[2]) = (position(&scope.locals[automaton].states, from), None);
    let targets = match arc.target {
        Target::Named(ref reference) => scope.members(reference, Some(automaton))?,
        Target::Relative(steps) => {
            let states = &scope.locals[automaton].states;
            let family = states.family_of(from);
            let range = if family.domains.is_empty() { 0..states.count() } else { family.members.clone() };
            from.checked_add_signed(steps as isize).filter(|to| range.contains(to)).into_iter().collect()
        }
    };
    for to in targets {
        scope.position[2] = position(&scope.locals[automaton].states, to);
        for label in &arc.labels {
            let mut conditions = [arc.condition, label.condition].into_iter().flatten();
            if !conditions.try_fold(true, |holds, condition| Ok(holds && scope.constant(condition)? != 0.0))? {
                continue;
            }
            let weight = label.weight.map(|weight| scope.value(weight)).transpose()?;
            let weight = weight.unwrap_or_else(|| scope.draft.graph.constant(1.0));
            let weight = scope.draft.formula(weight, label.place);
            for indices in scope.choices(&label.event)? {
                let event = find(events, label.event.name, &indices, "event", scope.report)?;
                scope.draft.make_room(1, label.place, scope.report)?;
                uses[event].entry(automaton).or_default().push((from as u32, to as u32, weight));
            }
        }
    }
    Ok(())
}
