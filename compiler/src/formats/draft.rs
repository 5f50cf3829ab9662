//! A network that a reader is filling in, and its way to a checked model.

use super::Request;
use super::notes::Notes;
use super::sets::as_name;
use crate::check::analysis::describe_deadlocks;
use crate::diagnostics::{Outcome, Place, Report, Severity};
use crate::evaluate::Graph;
use crate::limits;
use crate::model::{Group, NetworkModel, Set};
use kronmark_runtime::network::{self, Binary, Event, Expr, Formula, Measure, MeasureKind, Move, Node, Origin, Part};
use std::collections::BTreeMap;

pub(super) struct Draft {
    pub graph: Graph,
    places: Vec<Place>,
    pub automata: Set,
    locals: Vec<Set>,
    /// The named events, which must be added first.
    pub events: Set,
    moves: usize,
    /// The events that stand for mistakes. Each is named by its complaint.
    traps: Vec<Event>,
}

/// A move from a state to a state, with a weight.
pub(super) type Weighted = (u32, u32, Formula);

impl Draft {
    pub fn new(name: &str, place: Place) -> Draft {
        let mut graph = Graph::default();
        graph.definition.name = as_name(name);
        let [automata, events] = Default::default();
        Draft { graph, places: vec![place], automata, locals: Vec::new(), events, moves: 0, traps: Vec::new() }
    }

    pub fn formula(&mut self, expr: Expr, place: Place) -> Formula {
        if self.places.last() != Some(&place) {
            self.places.push(place);
        }
        Formula { expr, origin: Origin(self.places.len() as u32 - 1) }
    }

    /// Gives its states to the next of `automata`, and returns its index.
    pub fn add_states(&mut self, set: Set) -> usize {
        let (states, name) = (set.to_states(), self.automata.name(self.locals.len()));
        self.locals.push(set);
        self.graph.definition.add_automaton(&name, states)
    }

    /// Counts moves against the limit.
    pub fn make_room(&mut self, moves: usize, place: Place, report: &mut Report) -> Outcome<()> {
        self.moves += moves.max(1);
        if self.moves > limits::MOVES {
            return Err(report.past_limit(place, "moves", limits::MOVES));
        }
        Ok(())
    }

    /// Splits weights that need not sum to 1 into a factor of the event's rate, and routing probabilities that do.
    pub fn route(&mut self, automaton: usize, mut moves: Vec<Weighted>) -> (Expr, Part) {
        let graph = &mut self.graph;
        let (one, count) = (graph.constant(1.0), self.locals[automaton].count);
        for (from, _, weight) in &mut moves {
            if let Node::Table(owner, ref values) = graph.nodes()[weight.expr.0 as usize]
                && owner == automaton
            {
                weight.expr = graph.constant(values[*from as usize]);
            }
        }
        moves.retain(|step| graph.as_constant(step.2.expr) != Some(0.0));
        moves.sort_by_key(|step| step.0);
        let (mut routed, mut sources) = (Vec::new(), BTreeMap::<Expr, Vec<u32>>::new());
        for row in moves.chunk_by(|a, b| a.0 == b.0) {
            let sum = graph.join(Binary::Add, row.iter().map(|step| step.2.expr).collect());
            sources.entry(sum).or_default().push(row[0].0);
            for &(from, to, weight) in row {
                let expr = if row.len() == 1 { one } else { graph.operate(Binary::Divide, weight.expr, sum) };
                routed.push(Move { from, to, probability: Formula { expr, ..weight } });
            }
        }
        let part = Part { automaton, moves: routed };
        if sources.len() <= 1 {
            return (sources.into_keys().next().unwrap_or(one), part);
        }
        let (mut numbers, mut terms) = (vec![0.0; count], Vec::new());
        for (sum, states) in sources {
            if let Some(value) = graph.as_constant(sum).filter(|value| value.is_finite()) {
                states.iter().for_each(|&state| numbers[state as usize] = value);
                continue;
            }
            let current = graph.add(Node::State(automaton));
            let tests = states.iter().map(|&state| graph.with_number(Binary::Equal, current, state.into())).collect();
            let applies = graph.join(Binary::Or, tests);
            terms.push(graph.only_where(applies, sum));
        }
        terms.push(graph.table(automaton, numbers));
        (graph.join(Binary::Add, terms), part)
    }

    /// Makes it an error that a reachable state has this automaton in one of these states, and meets a condition.
    pub fn forbid(&mut self, complaint: String, automaton: usize, states: &[u32], condition: Expr, place: Place) {
        let (one, invalid) = (self.graph.constant(1.0), self.graph.constant(-1.0));
        let rate = self.graph.only_where(condition, invalid);
        let (rate, probability) = (self.formula(rate, place), self.formula(one, place));
        let moves = states.iter().map(|&state| Move { from: state, to: state, probability }).collect();
        self.traps.push(Event { name: complaint, rate, parts: vec![Part { automaton, moves }] });
    }

    /// Adds a measure, and returns its index.
    pub fn add_measure(&mut self, name: &str, kind: MeasureKind, expr: Expr, place: Place) -> usize {
        let (formula, measures) = (self.formula(expr, place), self.graph.definition.measures.len());
        self.graph.definition.measures.push(Measure { name: name.to_owned(), kind, formula });
        measures
    }

    /// Follows a note that renames a measure, or that works out a result from some.
    pub fn add_noted(&mut self, text: &str, name: &str, function: Expr, place: Place) {
        match self.graph.nodes()[function.0 as usize] {
            Node::Measure(index) if text[place.range()].starts_with("measure") => {
                self.graph.definition.measures[index].name = name.to_owned();
            }
            _ => _ = self.add_measure(name, MeasureKind::Result, function, place),
        }
    }

    /// The function of the measure with this name.
    pub fn expectation(&self, name: &str) -> Option<Expr> {
        let mut measures = self.graph.definition.measures.iter();
        measures.find(|it| it.name == name.trim() && it.kind == MeasureKind::Expectation).map(|it| it.formula.expr)
    }

    /// Takes the start, and the kind of time, from a file's notes.
    pub fn follow(&mut self, notes: &Notes, report: &mut Report) -> Outcome<()> {
        if let Some(place) = notes.discrete.filter(|_| self.locals.len() > 1) {
            return Err(report.error(place, "only a single automaton can be discrete"));
        }
        self.graph.definition.discrete = notes.discrete.is_some();
        notes.set_start(&mut self.graph.definition, report)
    }

    /// Checks the reachable states.
    pub fn finish(mut self, request: &Request, report: &mut Report) -> Outcome<NetworkModel> {
        if self.graph.definition.measures.len() > limits::MEASURES {
            return Err(report.past_limit(self.places[0], "measures", limits::MEASURES));
        }
        let real = self.graph.definition.events.len();
        self.graph.definition.events.append(&mut self.traps);
        let mut definition = self.graph.finish();
        let mut findings = network::check(&definition, request.budget.checks);
        for fault in &findings.faults {
            let reword = |trap: &Event| {
                let rest = fault.message.strip_prefix(&format!("the rate of `{}` is -1", trap.name))?;
                Some(format!("there is {}{rest}", trap.name))
            };
            let message = definition.events[real..].iter().find_map(reword);
            report.error(self.places[fault.origin.0 as usize], message.unwrap_or_else(|| fault.message.clone()));
        }
        if findings.complete {
            definition.events.truncate(real);
        }
        if definition.discrete
            && !report.has_errors()
            && let Err(why) = definition.to_chain(&[])
        {
            return Err(report.error(self.places[0], format!("a note says that this is discrete, but {why}")));
        }
        findings.dead_events.retain(|&event| event < real);
        if let Some(deadlocks) = findings.deadlocks.as_ref().filter(|_| request.warns) {
            report.add(Severity::Warning, self.places[0], describe_deadlocks(&definition, deadlocks), None);
        }
        let Draft { mut automata, locals, mut events, places, .. } = self;
        let mut measures = Set::named(&Vec::from_iter(definition.measures.iter().map(|it| &it.name)), places[0]);
        // Generated code has a field or a variant for each of these.
        for group in [&mut automata, &mut events, &mut measures].into_iter().flat_map(|set| &mut set.groups) {
            *group = Group { name: as_name(&group.name), quoted: false, ..group.clone() };
        }
        let (findings, param_docs) = (Some(findings), Vec::new());
        Ok(NetworkModel {
            definition,
            is_chain: false,
            findings,
            automata,
            locals,
            events,
            measures,
            param_docs,
            places,
        })
    }
}
