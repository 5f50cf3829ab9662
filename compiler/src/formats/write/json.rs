//! Writes Kronmark's own versioned JSON.

use super::Written;
use super::moves::Cause;
use super::outline::{Measures, Outline};
use crate::formats::stored::{CHAIN, HMM, NETWORK, VERSION};
use crate::model::{Axis, Group, HmmModel, Set};
use kronmark_runtime::network::Definition;
use serde_json::{Map, Value, json};

impl HmmModel {
    /// The model as versioned JSON, which [`load`](crate::load) reads back exactly.
    ///
    /// There is none for a distribution of the user's own.
    pub fn to_json(&self) -> Option<String> {
        let hmm = serde_json::to_value(&self.definition).ok()?;
        let mut json =
            json!({ "format": HMM, "version": VERSION, "name": self.name, "doc": self.doc, "other": self.other });
        if let Some(names) = &self.structure {
            let sets = |sets: &[Set]| sets.iter().map(members_or_range).collect();
            (json["chains"], json["states"]) = (members(&names.chains), sets(&names.states));
            (json["outputs"], json["alphabets"]) = (members(&names.outputs), sets(&names.alphabets));
            json["approximate"] = self.is_approximate.then_some(true).into();
            json["hmm"] = json!({ "structure": hmm["structure"], "precision": hmm["precision"] });
        } else {
            (json["states"], json["signals"], json["hmm"]) = (members(&self.states), members(&self.signals), hmm);
        }
        Some(text(json))
    }
}

/// An object, with a line for each key that has something in it.
pub(super) fn text(object: Value) -> String {
    let fields = object.as_object().into_iter().flatten();
    let fields = fields.filter(|(_, value)| ![json!(null), json!([]), json!({})].contains(value));
    let lines: Vec<_> = fields.map(|(key, value)| format!("  \"{key}\": {value}")).collect();
    format!("{{\n{}\n}}\n", lines.join(",\n"))
}

fn indices(axes: &[Axis]) -> Value {
    axes.iter().map(|axis| json!([axis.first, axis.last()])).collect()
}

/// There are none for a range.
fn members(set: &Set) -> Value {
    let member = |Group { name, quoted, axes, .. }: &Group| match (quoted, &axes[..]) {
        (true, _) => json!({ "text": name }),
        (false, []) => json!(name),
        _ => json!({ "name": name, "indices": indices(axes) }),
    };
    set.groups.iter().map(member).collect()
}

fn function(text: String) -> Value {
    text.parse::<serde_json::Number>().map_or(text.into(), Value::Number)
}

fn members_or_range(set: &Set) -> Value {
    set.first_number.map_or_else(|| members(set), |first| json!({ "first": first, "count": set.count }))
}

fn automaton(outline: &Outline, at: usize) -> [(String, Value); 2] {
    [("states".into(), members_or_range(&outline.sets[at])), ("start".into(), json!(outline.starts[at]))]
}

pub(super) fn write(definition: &Definition, is_chain: bool, warnings: &mut Vec<String>) -> Written<String> {
    let mut outline = Outline::new(definition, is_chain, warnings)?;
    let mut body = Map::new();
    if is_chain {
        let row =
            |entries: Vec<_>| entries.into_iter().map(|(to, text)| json!([to, function(text)])).collect::<Value>();
        body.extend(automaton(&outline, 0));
        body.insert(
            if definition.discrete { "transitions" } else { "rates" }.into(),
            outline.rows()?.into_iter().map(row).collect(),
        );
    } else {
        let automata = (0..outline.sets.len()).map(|at| {
            let mut object = Map::from_iter([("name".into(), json!(outline.speller.automata[at]))]);
            object.extend(automaton(&outline, at));
            object.insert("moves".into(), moves(&mut outline, at)?);
            Ok(Value::Object(object))
        });
        body.insert("automata".into(), automata.collect::<Written<_>>()?);
        let events = outline.events.iter().zip(&outline.moves.events);
        let events = events.map(|(name, event)| Ok((name, function(outline.speller.spell(event.rate.expr)?.text))));
        body.insert("events".into(), events.collect::<Written<_>>()?);
    }
    let measures = outline.measures()?.into_iter().map(|Measures { keyword, name, axes, functions }| match &axes[..] {
        [] => json!({ "name": name, keyword: functions[0] }),
        _ => json!({ "name": name, "indices": indices(&axes), keyword: functions }),
    });
    body.extend([("measures".into(), measures.collect()), ("reachable".into(), json!(outline.claim()?))]);
    let params: Value = outline.speller.params.iter().zip(definition.defaults()).collect();
    let lets: Value = outline.speller.definitions.iter().cloned().collect();
    let format = if is_chain { CHAIN } else { NETWORK };
    let mut all =
        json!({ "format": format, "version": VERSION, "name": definition.name, "params": params, "lets": lets });
    body.into_iter().for_each(|(key, value)| all[key] = value);
    Ok(text(all))
}

fn moves(outline: &mut Outline, automaton: usize) -> Written<Value> {
    let mut all = Vec::new();
    for run in &outline.moves.runs[automaton] {
        let (event, key, value) = match run.cause {
            Cause::Rate(rate) => (None, "rate", Some(rate)),
            Cause::Event(event, probability) => {
                (Some(("event", json!(outline.events[event]))), "probability", probability)
            }
        };
        let value = value.map(|expr| outline.speller.spell(expr)).transpose()?.map(|it| (key, function(it.text)));
        let cause = || event.iter().chain(&value).cloned();
        all.extend(
            run.moves().map(|(from, to)| {
                Value::from_iter([("from", json!(from)), ("to", json!(to))].into_iter().chain(cause()))
            }),
        );
    }
    Ok(if all.is_empty() { json!([{ "from": 0, "to": 0, "rate": 0 }]) } else { all.into() })
}
