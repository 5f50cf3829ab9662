//! The automata and the events of a `san`.

use super::network::{Lowering, add_automaton, group};
use super::rows::{self, Subject};
use super::sets;
use crate::diagnostics::{Failed, Outcome};
use crate::evaluate::{Entity, Evaluator};
use crate::limits;
use crate::model::{Group, Set};
use crate::syntax::tree::{self, Body, Header, Side, Trigger};
use kronmark_runtime::network::{Event, Formula, Move, Part};

/// Declares each automaton with its states, and the names of the events.
pub(super) fn declare(evaluator: &mut Evaluator, header: &Header, body: &Body) -> Outcome<()> {
    for automaton in &body.automata {
        let group =
            group(evaluator, &automaton.family, evaluator.network.automata.count, limits::AUTOMATA, "automata")?;
        evaluator.network.automata.push(group.clone());
        for member in group.members() {
            let states = |this: &mut Evaluator| sets::set(this, Some(&automaton.states), Side::State);
            evaluator.with_indices(&automaton.family, &group, member, states)?;
            add_automaton(evaluator, &evaluator.network.automata.name(member))?;
            if !have_one_type(&evaluator.network.locals[group.first].set, &evaluator.network.locals[member].set) {
                let help = "only a range of numbers may depend on the automaton's index";
                let message = format!("the members of `{}` must have the same named states", group.name);
                return Err(evaluator.report.error_with_help(automaton.states.keyword, message, help));
            }
        }
    }
    if evaluator.network.automata.count == 0 {
        let help = "add one, such as `automaton Lamp { states { Off, On } Off -> On at 1; }`";
        return Err(evaluator.report.error_with_help(
            header.place,
            format!("`{}` has no `automaton`", header.name),
            help,
        ));
    }
    for (index, automaton) in body.automata.iter().enumerate() {
        evaluator.declare_entity(automaton.family.name, Entity::Automaton(index))?;
    }
    for event in &body.events {
        let group = group(evaluator, &event.family, evaluator.network.events.count, limits::MOVES, "events")?;
        if evaluator.network.event_symbols.contains(&event.family.name.symbol) {
            return Err(evaluator.report.error(group.place, format!("`{}` is declared twice as an event", group.name)));
        }
        evaluator.network.event_symbols.push(event.family.name.symbol);
        evaluator.network.events.push(group);
    }
    Ok(())
}

fn have_one_type(first: &Set, other: &Set) -> bool {
    first.groups.iter().map(|group| &group.axes).eq(other.groups.iter().map(|group| &group.axes))
}

/// Adds the events with their rates and moves. The named ones come first.
pub(super) fn lower(evaluator: &mut Evaluator, lowering: &mut Lowering) {
    let body = lowering.body;
    for (event, group) in body.events.iter().zip(evaluator.network.events.groups.clone()) {
        for member in group.members() {
            let rate =
                evaluator.with_indices(&event.family, &group, member, |this| lowering.evaluate(this, &event.value));
            let name = evaluator.network.events.name(member);
            evaluator.graph.definition.events.push(Event { name, rate, parts: Vec::new() });
        }
    }
    for (automaton, group) in body.automata.iter().zip(evaluator.network.automata.groups.clone()) {
        for member in group.members() {
            evaluator.enter(member);
            let mut reader = Reader { lowering, automaton: member, has_start: false, takes_part: false };
            let walked = evaluator.with_indices(&automaton.family, &group, member, |this| {
                this.walk(&automaton.parts, &mut |this, part| reader.part(this, part))
            });
            if walked.is_ok() && !reader.takes_part {
                let message = format!("`{}` takes part in no event", evaluator.network.automata.name(member));
                let help = "it has no move once `for` and `if` are expanded; `blocks EVENT;` takes part without one";
                evaluator.report.error_with_help(group.place, message, help);
            }
        }
    }
    // A move in error may have been the use of an event.
    let is_sound = !evaluator.report.has_errors();
    for (Group { name, place, .. }, members) in
        evaluator.network.events.groups.iter().map(|group| (group, group.members()))
    {
        let events = &mut evaluator.graph.definition.events[members];
        if is_sound && !events.is_empty() && events.iter().all(|event| event.parts.is_empty()) {
            let help = format!("name it in a move, as in `A -> B on {name};`, or remove it");
            evaluator.report.error_with_help(*place, format!("no automaton takes part in `{name}`"), help);
        }
        // A family may have members to spare, such as the diagonal of `send[i][j]`. They never fire.
        for event in events.iter_mut().filter(|event| event.parts.is_empty()) {
            event.parts.push(Part { automaton: 0, moves: Vec::new() });
        }
    }
}

/// Reads the body of one automaton.
struct Reader<'r, 'a> {
    lowering: &'r mut Lowering<'a>,
    automaton: usize,
    has_start: bool,
    takes_part: bool,
}

impl Reader<'_, '_> {
    fn part(&mut self, evaluator: &mut Evaluator, part: &tree::Part) -> Outcome<()> {
        match part {
            tree::Part::States(section) => {
                Err(evaluator.report.error(section.keyword, "`states` is given once, outside any `for` or `if`"))
            }
            tree::Part::Start(section) if std::mem::replace(&mut self.has_start, true) => {
                Err(evaluator.fail(section.keyword, "`start` is given twice".into(), None))
            }
            tree::Part::Start(section) => {
                let (row, states) =
                    (rows::row(evaluator, &section.content, Subject::Start)?, evaluator.set(Side::State).count);
                evaluator.graph.definition.automata[self.automaton].start = row.positive(states).collect();
                Ok(())
            }
            tree::Part::Blocks(event) => evaluator.event(event).map(|event| self.join(evaluator, event, None)),
            tree::Part::Move(step) => self.step(evaluator, step),
        }
    }

    fn step(&mut self, evaluator: &mut Evaluator, step: &tree::Move) -> Outcome<()> {
        self.lowering.make_room(evaluator, 1, step.place)?;
        let ends = [&step.from, &step.to].map(|end| evaluator.member(end, Side::State));
        let mut probability = Formula { expr: evaluator.graph.constant(1.0), origin: self.lowering.origin(step.place) };
        let event = match &step.trigger {
            Trigger::Rate(rate) => {
                let rate = self.lowering.evaluate(evaluator, rate);
                let events = &mut evaluator.graph.definition.events;
                events.push(Event { name: String::new(), rate, parts: Vec::new() });
                events.len() - 1
            }
            Trigger::Event(event, routing) => {
                probability =
                    routing.as_ref().map_or(probability, |routing| self.lowering.evaluate(evaluator, routing));
                evaluator.event(event)?
            }
        };
        let [Ok(from), Ok(to)] = ends else { return Err(Failed) };
        self.join(evaluator, event, Some(Move { from, to, probability }));
        Ok(())
    }

    fn join(&mut self, evaluator: &mut Evaluator, event: usize, step: Option<Move>) {
        self.takes_part = true;
        // Automata are read in order, so this one's part, if it has one yet, is the last.
        let parts = &mut evaluator.graph.definition.events[event].parts;
        match parts.last_mut() {
            Some(part) if part.automaton == self.automaton => part.moves.extend(step),
            _ => parts.push(Part { automaton: self.automaton, moves: step.into_iter().collect() }),
        }
    }
}
