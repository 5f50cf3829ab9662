//! Writes Kronmark's own versioned JSON.

use super::Written;
use super::moves::Cause;
use super::outline::{Measures, Outline};
use crate::formats::stored::{CHAIN, HMM, NETWORK, VERSION};
use crate::model::{Axis, Group, HmmModel, Set};
use kronmark_runtime::network::Definition;
use serde_json::{Map, Value, json, to_string};

impl HmmModel {
    /// The model as versioned JSON, which [`load`](crate::load) reads back exactly.
    ///
    /// There is none for a distribution of the user's own.
    pub(super) fn to_json(&self) -> Option<String> {
        let mut json =
            json!({ "format": HMM, "version": VERSION, "name": self.name, "doc": self.doc, "other": self.other });
        if let Some(names) = &self.structure {
            let sets = |sets: &[Set]| sets.iter().map(members_or_range).collect();
            (json["chains"], json["states"]) = (members(&names.chains), sets(&names.states));
            (json["outputs"], json["alphabets"]) = (members(&names.outputs), sets(&names.alphabets));
            json["approximate"] = self.is_approximate.then_some(true).into();
            let (structure, precision) =
                (to_string(&self.definition.structure).ok()?, json!(self.definition.precision));
            return Some(text(json, &[("hmm", format!("{{\"structure\":{structure},\"precision\":{precision}}}"))]));
        }
        (json["states"], json["signals"]) = (members(&self.states), members(&self.signals));
        Some(text(json, &[("hmm", to_string(&self.definition).ok()?)]))
    }
}

/// An object, with a line for each key that has something in it. Its tables come as text, since a `Value` takes 72 bytes
/// for each number.
pub(super) fn text(object: Value, tables: &[(&str, String)]) -> String {
    let fields = object.as_object().into_iter().flatten();
    let fields = fields.filter(|(_, value)| ![json!(null), json!([]), json!({})].contains(value));
    let mut text = String::from("{");
    fields.for_each(|(key, value)| text += &format!("\n  \"{key}\": {value},"));
    tables.iter().for_each(|(key, table)| text.extend(["\n  \"", key, "\": ", table, ","]));
    text.pop();
    text + "\n}\n"
}

/// A list whose items are made one at a time.
pub(super) fn list(items: impl Iterator<Item = Value>) -> String {
    let mut text = String::from("[");
    items.for_each(|item| text.extend([if text.len() > 1 { "," } else { "" }, &item.to_string()]));
    text + "]"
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
    let (mut body, mut tables) = (Map::new(), Vec::new());
    if is_chain {
        let row =
            |entries: Vec<_>| entries.into_iter().map(|(to, text)| json!([to, function(text)])).collect::<Value>();
        body.extend(automaton(&outline, 0));
        tables.push((
            if definition.discrete { "transitions" } else { "rates" },
            list(outline.rows()?.into_iter().map(row)),
        ));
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
    Ok(text(all, &tables))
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
