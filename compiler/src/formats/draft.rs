//! A network that a reader is filling in, and its way to a checked model.

use super::Request;
use crate::check::analysis::describe_deadlocks;
use crate::diagnostics::{Outcome, Place, Report, Severity};
use crate::evaluate::Graph;
use crate::limits;
use crate::model::{Axis, Group, NetworkModel, Set};
use crate::syntax::is_name;
use kronmark_runtime::network::{self, Binary, Event, Expr, Formula, Measure, MeasureKind, Move, Node, Origin, Part};
use std::collections::BTreeMap;

pub(super) struct Draft {
    pub graph: Graph,
    places: Vec<Place>,
    pub automata: Set,
    locals: Vec<Set>,
    /// The named events, which must be added first.
    pub events: Set,
    measures: Set,
    moves: usize,
    /// The events that stand for mistakes. Each is named by its complaint.
    traps: Vec<Event>,
}

/// A move from a state to a state, with a weight.
pub(super) type Weighted = (u32, u32, Formula);

impl Set {
    /// Adds a member or a family. What cannot be a Rust name is quoted.
    pub(super) fn add(&mut self, name: &str, axes: Vec<Axis>, place: Place) {
        let quoted = axes.is_empty() && !is_name(name);
        let name = if quoted { name.to_owned() } else { as_name(name) };
        self.push(Group { name, quoted, axes, first: self.count, doc: None, place });
    }
}

/// The nearest thing to a text that Rust and the model language take for a name.
pub(super) fn as_name(text: &str) -> String {
    let words = text.split(|letter: char| letter != '_' && !letter.is_ascii_alphanumeric());
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    [name.clone(), format!("{name}_")].into_iter().find(|name| is_name(name)).unwrap_or_else(|| format!("n{name}"))
}

impl Draft {
    pub fn new(name: &str, place: Place) -> Draft {
        let mut graph = Graph::default();
        graph.definition.name = as_name(name);
        let [automata, events, measures] = Default::default();
        Draft {
            graph,
            places: vec![place],
            automata,
            locals: Vec::new(),
            events,
            measures,
            moves: 0,
            traps: Vec::new(),
        }
    }

    pub fn formula(&mut self, expr: Expr, place: Place) -> Formula {
        if self.places.last() != Some(&place) {
            self.places.push(place);
        }
        Formula { expr, origin: Origin(self.places.len() as u32 - 1) }
    }

    /// Gives its states to the next of `automata`, and returns its index.
    pub fn add_states(&mut self, set: Set) -> usize {
        let states = match set.first_number {
            Some(first) => network::States::Range { first: first as i64, count: set.count as u32 },
            None => network::States::Named(set.names().collect()),
        };
        let name = self.automata.name(self.locals.len());
        self.locals.push(set);
        self.graph.definition.add_automaton(&name, states)
    }

    /// Counts moves against the limit.
    pub fn make_room(&mut self, moves: usize, place: Place, report: &mut Report) -> Outcome<()> {
        self.moves += moves.max(1);
        if self.moves > limits::MOVES {
            return Err(report.error(place, format!("the moves pass the limit of {}", limits::MOVES)));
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

    /// Adds a measure that generated code has a name for, and returns its index.
    pub fn add_measure(&mut self, name: &str, kind: MeasureKind, expr: Expr, place: Place) -> usize {
        let formula = self.formula(expr, place);
        let group = Group { name: as_name(name), quoted: false, axes: Vec::new(), first: 0, doc: None, place };
        self.measures.push(Group { first: self.measures.count, ..group });
        self.graph.definition.measures.push(Measure { name: name.to_owned(), kind, formula });
        self.measures.count - 1
    }

    /// Checks the reachable states.
    pub fn finish(mut self, request: &Request, report: &mut Report) -> Outcome<NetworkModel> {
        if self.measures.count > limits::MEASURES {
            return Err(report.error(self.places[0], format!("the measures pass the limit of {}", limits::MEASURES)));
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
        findings.dead_events.retain(|&event| event < real);
        if let Some(deadlocks) = findings.deadlocks.as_ref().filter(|_| request.warns) {
            report.add(Severity::Warning, self.places[0], describe_deadlocks(&definition, deadlocks), None);
        }
        let Draft { automata, locals, events, measures, places, .. } = self;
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
