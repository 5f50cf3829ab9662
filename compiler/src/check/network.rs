//! Lowers a `san` or a `chain` to the runtime's definition of a network.

use super::{Settings, analysis, automata, chain};
use crate::diagnostics::{Failed, Outcome, Place, Report};
use crate::evaluate::{Entity, Evaluator, Value};
use crate::limits;
use crate::model::{Axis, Group, NetworkModel, member_count};
use crate::syntax::parse_value;
use crate::syntax::tree::{Body, Expr, Family, Header, ModelKind, Role};
use kronmark_runtime::model::Precision;
use kronmark_runtime::network::{self, Binary, Formula, Measure, MeasureKind, Node, Origin};
use std::collections::BTreeMap;

/// A network while it is being lowered.
pub(super) struct Lowering<'a> {
    pub body: &'a Body,
    /// The place that each origin stands for.
    pub places: Vec<Place>,
    origins: BTreeMap<Place, Origin>,
    moves: usize,
}

/// What a function may read, beside params.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reads {
    State,
    Measures,
}

pub(super) fn check<'a>(
    header: &Header,
    body: &'a Body,
    settings: &Settings,
    mut evaluator: Evaluator<'a>,
) -> Outcome<NetworkModel> {
    let (is_chain, this) = (header.kind == ModelKind::Chain, &mut evaluator);
    if header.precision == Some(Precision::F32) {
        this.report.error(header.place, "`#[float(f32)]` is for an `hmm`; chains and networks are solved in `f64`");
    }
    let mut lowering = Lowering { body, places: vec![header.place], origins: BTreeMap::new(), moves: 0 };
    if is_chain { chain::declare(this, header, body) } else { automata::declare(this, header, body) }?;
    declare_measures(this, body)?;
    if is_chain {
        ["state", &header.name].iter().for_each(|name| this.declare_alias(name, &body.mentions, Entity::Automaton(0)));
    }
    this.sets_ready = true;
    this.check_names(&body.mentions);
    this.check_definitions(&[Role::Const, Role::Param]);
    if is_chain {
        chain::lower(this, &mut lowering)
    } else {
        automata::lower(this, &mut lowering)
    }
    this.leave_automata();
    this.check_definitions(&[Role::Let]);
    lowering.measures(this);
    if let Some(claim) = &body.reachable {
        let value = this.value(&claim.content);
        let value = value.and_then(|value| this.condition_of(&value, claim.content.place)).map(Value::Term);
        this.graph.definition.claim = Some(lowering.formula(this, value, claim.content.place, Reads::State));
    }
    for text in settings.conditions {
        add_condition(this, text, header.place);
    }
    this.graph.definition.name.clone_from(&header.name);
    tabulate_lookups(&mut this.graph.definition);
    let findings = analysis::analyze(this, &lowering, header, settings.budget);

    let doc_of = |param: &network::Param| {
        let named = body.definitions.iter().find(|named| this.symbols.spelling(named.name.symbol) == param.name);
        named.and_then(|named| named.doc.clone())
    };
    let param_docs = this.graph.definition.params.iter().map(doc_of).collect();
    let Evaluator { graph, network, .. } = evaluator;
    Ok(NetworkModel {
        definition: graph.finish(),
        is_chain,
        findings,
        automata: network.automata,
        locals: network.locals.into_iter().map(|local| local.set).collect(),
        events: network.events,
        measures: network.measures,
        param_docs,
        places: lowering.places,
    })
}

/// Turns each list of numbers that an automaton's state indexes into a table, which the solvers read in one step.
fn tabulate_lookups(definition: &mut network::Definition) {
    let nodes = &mut definition.expressions.nodes;
    for at in 0..nodes.len() {
        let node = |expr: network::Expr| &nodes[expr.0 as usize];
        let number = |&expr: &network::Expr| if let Node::Constant(value) = *node(expr) { Some(value) } else { None };
        let Node::Index(mut index, ref list) = nodes[at] else { continue };
        let mut offset = 0.0;
        while let Node::Binary(operation @ (Binary::Add | Binary::Subtract), rest, step) = *node(index)
            && let Some(step) = number(&step)
        {
            (index, offset) = (rest, operation.apply(offset, step));
        }
        if let Node::State(automaton) = *node(index)
            && offset as u32 as f64 == offset
            && let Some(items) =
                list.get(offset as usize..offset as usize + definition.automata[automaton].states.count())
            && let Some(values) = items.iter().map(number).collect()
        {
            nodes[at] = Node::Table(automaton, values);
        }
    }
}

/// The group of a family that is about to join a set with `first` members.
pub(super) fn group(
    evaluator: &mut Evaluator,
    family: &Family,
    first: usize,
    limit: usize,
    noun: &str,
) -> Outcome<Group> {
    let mut axes = Vec::new();
    for range in family.ranges() {
        axes.push(match evaluator.range(range)? {
            (_, 0) => Axis { first: 0, count: 0 },
            (first, count) => Axis { first, count: count.min(limit as u64 + 1) as usize },
        });
    }
    let place = family.name.place;
    if member_count(&axes) > limit - first {
        return Err(evaluator.report.past_limit(place, noun, limit));
    }
    let name = evaluator.symbols.spelling(family.name.symbol).to_owned();
    Ok(Group { name, quoted: false, axes, first, doc: family.doc.clone(), place })
}

/// Gives the states that were just declared to a new automaton.
pub(super) fn add_automaton(evaluator: &mut Evaluator, name: &str) -> Outcome<()> {
    let states = evaluator.add_automaton()?.to_states();
    evaluator.graph.definition.add_automaton(name, states);
    Ok(())
}

fn declare_measures<'a>(evaluator: &mut Evaluator<'a>, body: &'a Body) -> Outcome<()> {
    evaluator.network.formulas = &body.measures;
    for (index, measure) in body.measures.iter().enumerate() {
        let group = group(evaluator, &measure.family, evaluator.network.measures.count, limits::MEASURES, "measures")?;
        evaluator.declare_entity(measure.family.name, Entity::Measure(index))?;
        evaluator.network.measures.push(group);
    }
    Ok(())
}

/// Adds a measure that was given apart from the model's text, and is named by its own.
fn add_condition(evaluator: &mut Evaluator, text: &str, place: Place) {
    let outer = std::mem::take(evaluator.report);
    let function = parse_value(text, evaluator.symbols.clone(), evaluator.report).and_then(|(expr, mentions)| {
        evaluator.symbols = mentions.symbols.clone();
        evaluator.check_names(&mentions);
        evaluator.network.measures_as_functions = true;
        let value = evaluator.value(&expr);
        evaluator.network.measures_as_functions = false;
        let term = evaluator.term_of(&value?, expr.place)?;
        let function = evaluator.graph.plain(term);
        if evaluator.graph.facts(function).reads_measure {
            return Err(evaluator.report.error(expr.place, "a result has no value in a single state"));
        }
        Ok(function)
    });
    let inner: Report = std::mem::replace(evaluator.report, outer);
    match (inner.finish().first(), function) {
        (Some(first), _) => _ = evaluator.report.error(place, format!("in the condition `{text}`: {}", first.words())),
        (None, Ok(function)) => _ = evaluator.graph.definition.add_measure(text, function),
        (None, Err(Failed)) => {}
    }
}

impl Lowering<'_> {
    pub fn origin(&mut self, place: Place) -> Origin {
        *self.origins.entry(place).or_insert_with(|| {
            self.places.push(place);
            Origin(self.places.len() as u32 - 1)
        })
    }

    /// Counts moves against the limit, which those that loops are sure to add may already pass.
    pub fn make_room(&mut self, evaluator: &mut Evaluator, moves: usize, place: Place) -> Outcome<()> {
        if self.moves as u64 + moves as u64 * evaluator.repeats() > limits::MOVES as u64 {
            return Err(evaluator.give_up(place, format!("the moves pass the limit of {}", limits::MOVES), None));
        }
        self.moves += moves;
        Ok(())
    }

    pub fn evaluate(&mut self, evaluator: &mut Evaluator, expr: &Expr) -> Formula {
        let value = evaluator.value(expr);
        self.formula(evaluator, value, expr.place, Reads::State)
    }

    /// A value as a function for the runtime. If it is in error, 0 stands in.
    pub fn formula(&mut self, evaluator: &mut Evaluator, value: Outcome<Value>, place: Place, reads: Reads) -> Formula {
        let term = value.and_then(|value| evaluator.term_of(&value, place));
        let expr = match term {
            Ok(term) => evaluator.graph.plain(term),
            Err(Failed) => evaluator.graph.constant(0.0),
        };
        let facts = evaluator.graph.facts(expr);
        if reads == Reads::State && facts.reads_measure {
            let help = "to compute with expectations, declare a `result`; to share a function of the state, a `let`";
            let place = evaluator.measure_within(&self.body.mentions, place).unwrap_or(place);
            evaluator.report.error_with_help(place, "a measure has no value until the model is solved", help);
        } else if reads == Reads::Measures && facts.reads_state {
            let help = "declare the function of the state as a `measure`, and name that here";
            evaluator.report.error_with_help(place, "a `result` cannot read the state", help);
        }
        Formula { expr, origin: self.origin(place) }
    }

    fn measures(&mut self, evaluator: &mut Evaluator) {
        for (group, measure) in self.body.measures.iter().enumerate() {
            let (kind, reads) = match measure.is_result {
                true => (MeasureKind::Result, Reads::Measures),
                false => (MeasureKind::Expectation, Reads::State),
            };
            for member in evaluator.network.measures.groups[group].members() {
                let value = evaluator.measure(group, member, measure.family.name.place);
                let formula = self.formula(evaluator, value, measure.value.place, reads);
                let name = evaluator.network.measures.name(member);
                evaluator.graph.definition.measures.push(Measure { name, kind, formula });
            }
        }
    }
}
