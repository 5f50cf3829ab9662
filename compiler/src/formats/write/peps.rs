//! Writes a network in what the two dialects of PEPS have in common.

use super::moves::{Cause, Moves, event_name};
use super::names::Names;
use super::notes::Notes;
use super::speller::Speller;
use super::text::Syntax::Peps;
use super::{Written, start};
use crate::formats::peps::RESERVED;
use kronmark_runtime::network::{Binary, Definition, Expr, MeasureKind, States};
use std::collections::btree_map::{BTreeMap, Entry};

struct Writer<'a> {
    speller: Speller<'a>,
    /// The identifier of each rate and weight.
    identifiers: BTreeMap<Expr, String>,
    events: String,
}

pub(super) fn write(definition: &Definition, warnings: &mut Vec<String>) -> Written<String> {
    let (moves, mut notes) = (Moves::new(definition), Notes::default());
    let mut speller = Speller::new(definition, Peps, Names::new(&format!("{RESERVED} at sts std div mod")));
    let names = &mut speller.names;
    speller.measures = definition.measures.iter().map(|measure| names.fresh(&measure.name)).collect();
    speller.params = definition.params.iter().map(|param| names.fresh(&param.name)).collect();
    speller.automata = definition.automata.iter().map(|automaton| names.fresh(&automaton.name)).collect();
    // Automata may share the names of their states.
    let mut spellings = BTreeMap::new();
    for (automaton, owner) in definition.automata.iter().zip(&speller.automata) {
        let own: Vec<_> = (0..automaton.states.count() as u32).map(|state| automaton.states.name(state)).collect();
        let stem = if let States::Range { .. } = automaton.states { "s" } else { "" };
        let spell = |name: &String| {
            spellings.entry(name.clone()).or_insert_with(|| names.fresh(&format!("{stem}{name}"))).clone()
        };
        speller.states.push(own.iter().map(spell).collect());
        if speller.states.last() != Some(&own) {
            notes.states(&format!("{owner}: "), &automaton.states);
        }
    }
    let (title, reachability) = (names.fresh(&definition.name), reachability(&speller, warnings)?);
    notes.timing(definition, reachability.1, warnings);

    let mut writer = Writer { speller, identifiers: BTreeMap::new(), events: String::new() };
    let events = moves.events.iter().map(|it| writer.event(event_name(it), it.parts.len() > 1, Some(it.rate.expr)));
    let events = events.collect::<Written<Vec<_>>>()?;
    let mut network = format!("network {title} (continuous)\n");
    for automaton in 0..definition.automata.len() {
        network += &writer.automaton(automaton, &moves, &events)?;
    }
    let (Writer { mut speller, events, .. }, mut results) = (writer, String::from("results\n"));
    for (index, measure) in definition.measures.iter().enumerate().filter(|it| it.1.kind == MeasureKind::Expectation) {
        let function = speller.spell(measure.formula.expr)?;
        results += &format!("  {} = {};\n", speller.measures[index], function.text);
    }
    notes.measures(&mut speller)?;
    let params =
        speller.params.iter().cloned().zip(definition.params.iter().map(|param| Peps.constant(param.value).text));
    let identifiers: String =
        params.chain(speller.definitions.iter().cloned()).map(|(name, text)| format!("  {name} = {text};\n")).collect();
    Ok(super::paragraphs(&[
        format!("identifiers\n{identifiers}"),
        format!("events\n{events}"),
        format!("partial reachability = {};\n", reachability.0),
        network,
        results,
        notes.text("//"),
    ]))
}

/// The states to start in, and whether that is the whole of the model's start.
fn reachability(speller: &Speller, warnings: &mut Vec<String>) -> Written<(String, bool)> {
    let definition = speller.definition;
    let is_even = definition.automata.iter().all(|it| it.start.iter().all(|start| start.1 == it.start[0].1));
    let is_native = is_even && definition.joint_start.is_empty();
    let states: Vec<Vec<_>> = match is_native {
        true => definition.automata.iter().map(|it| it.start.iter().map(|start| start.0 as usize).collect()).collect(),
        false => start::single(definition, "PEPS", warnings)?.into_iter().map(|state| vec![state as usize]).collect(),
    };
    let tests = states.iter().enumerate().map(|(automaton, states)| speller.is_among(automaton, states));
    Ok((Peps.join(Binary::And, tests.collect()).text, is_native))
}

impl Writer<'_> {
    fn identifier(&mut self, expr: Expr, stem: &str) -> Written<String> {
        if !self.identifiers.contains_key(&expr) {
            let text = self.speller.spell(expr)?;
            let name = if crate::syntax::is_name(&text.text) { text } else { self.speller.define(stem, text) };
            self.identifiers.insert(expr, name.text);
        }
        Ok(self.identifiers[&expr].clone())
    }

    /// Declares an event, whose rate is 1 if none is given, and returns its name.
    fn event(&mut self, name: &str, synchronizes: bool, rate: Option<Expr>) -> Written<String> {
        let (name, one) = (self.speller.names.fresh(name), Peps.constant(1.0));
        let rate = match rate {
            Some(rate) => self.identifier(rate, &format!("{name}_rate"))?,
            None => self.speller.define("one", one).text,
        };
        self.events += &format!("  {} {name} ({rate});\n", if synchronizes { "syn" } else { "loc" });
        Ok(name)
    }

    fn automaton(&mut self, automaton: usize, moves: &Moves, events: &[String]) -> Written<String> {
        let (name, states) = (self.speller.automata[automaton].clone(), self.speller.states[automaton].clone());
        let (mut arcs, mut locals) = (vec![String::new(); states.len()], BTreeMap::new());
        let mut local = |this: &mut Self, rate: Option<Expr>| {
            let kind = if rate.is_some() { "move" } else { "stay" };
            Written::Ok(match locals.entry(rate) {
                Entry::Occupied(known) => String::clone(known.get()),
                Entry::Vacant(new) => new.insert(this.event(&format!("{name}_{kind}"), false, rate)?).clone(),
            })
        };
        for run in &moves.runs[automaton] {
            let label = match run.cause {
                Cause::Rate(rate) => local(self, Some(rate))?,
                Cause::Event(event, None) => events[event].clone(),
                Cause::Event(event, Some(weight)) => format!("{}({})", events[event], self.identifier(weight, "p")?),
            };
            run.moves().for_each(|(from, to)| arcs[from] += &format!("\n      to ({}) {label}", states[to]));
        }
        let mut text = format!("  aut {name}\n");
        for (state, arcs) in states.iter().zip(arcs) {
            // The grammar wants an arc from each state.
            let arcs = if arcs.is_empty() { format!("\n      to ({state}) {}", local(self, None)?) } else { arcs };
            text += &format!("    stt {state}{arcs}\n");
        }
        Ok(text)
    }
}
