//! Reads chains and networks from Kronmark's own JSON, where a function is a number or a text in the model language.

use super::Reader;
use crate::diagnostics::{Outcome, Report};
use crate::formats::json::{Json, Value};
use crate::formats::km::members;
use crate::formats::sets::family;
use crate::model::{Set, member_count};
use crate::syntax::{Symbols, parse_value};

const COMMON: &str = "format version name doc params lets measures reachable";

pub(super) fn chain(reader: &mut Reader, json: &Json) -> Outcome<()> {
    json.allow(&format!("{COMMON} states start rates transitions"), reader.report)?;
    reader.named("#[allow(unused)] chain", json)?;
    reader.km.put(json.place, "{");
    let states = states(reader, json)?;
    for keyword in ["rates", "transitions"] {
        if let Some(table) = json.get(keyword) {
            reader.arms(keyword, table, &states, |reader, _, entries| row(reader, entries, &states))?;
        }
    }
    functions(reader, json)
}

pub(super) fn network(reader: &mut Reader, json: &Json) -> Outcome<()> {
    json.allow(&format!("{COMMON} automata events"), reader.report)?;
    reader.named("#[allow(unused)] san", json)?;
    reader.km.put(json.place, "{");
    for automaton in json.list_at("automata", reader.report)? {
        automaton.allow("name states start moves", reader.report)?;
        reader.named("automaton", automaton)?;
        reader.km.put(automaton.place, "{");
        let states = states(reader, automaton)?;
        automaton.list_at("moves", reader.report)?.iter().try_for_each(|it| step(reader, it, &states))?;
        reader.km.put(automaton.place, "}");
    }
    definitions(reader, json, "events", "event")?;
    functions(reader, json)
}

/// Puts the states and the start.
fn states(reader: &mut Reader, owner: &Json) -> Outcome<Set> {
    let states = owner.field("states", reader.report)?;
    let set = reader.members_or_range(states)?;
    reader.km.put(states.place, members("states", &set));
    let start = owner.field("start", reader.report)?;
    reader.km.put(start.place, "start");
    row(reader, start, &set).map(|()| set)
}

fn row(reader: &mut Reader, entries: &Json, states: &Set) -> Outcome<()> {
    let is_formula = |entry: &Json| matches!(&entry.value, Value::List(pair) if pair.iter().any(|it| matches!(it.value, Value::Text(_))));
    let list = entries.list(reader.report)?;
    if !list.iter().any(is_formula) {
        return reader.cells(entries, states).map(|cells| reader.km.put_row(entries.place, cells));
    }
    reader.km.put(entries.place, "{");
    for entry in list {
        let pair = entry.list_of(2, reader.report)?;
        let member = states.source_name(pair[0].index(states.count, reader.report)?);
        reader.km.put(pair[0].place, format_args!("{member}:"));
        function(reader, &pair[1])?;
        reader.km.put(entry.place, ",");
    }
    reader.km.put(entries.place, "}");
    Ok(())
}

fn step(reader: &mut Reader, json: &Json, states: &Set) -> Outcome<()> {
    json.allow(if json.get("event").is_some() { "from to event probability" } else { "from to rate" }, reader.report)?;
    let mut end = |key| Ok(states.source_name(json.field(key, reader.report)?.index(states.count, reader.report)?));
    let (from, to) = (end("from")?, end("to")?);
    reader.km.put(json.place, format_args!("{from} -> {to}"));
    let (keyword, value) = match json.get("event") {
        Some(event) => {
            let name = reader.identifier(event)?;
            reader.km.put(event.place, format_args!("on {name}"));
            ("with", json.get("probability"))
        }
        None => ("at", Some(json.field("rate", reader.report)?)),
    };
    if let Some(value) = value {
        reader.km.put(value.place, keyword);
        function(reader, value)?;
    }
    reader.km.put(json.place, ";");
    Ok(())
}

fn function(reader: &mut Reader, json: &Json) -> Outcome<()> {
    let Value::Text(text) = &json.value else { return reader.number(json) };
    // Only an expression may go in, so that a text cannot end its own item and begin another.
    let mut inner = Report::default();
    _ = parse_value(text, Symbols::default(), &mut inner);
    if let Some(first) = inner.finish().first() {
        return Err(reader.report.error(json.place, &first.message));
    }
    reader.km.put(json.place, format_args!("{text}\n"));
    Ok(())
}

/// Puts an item for each key of an object.
fn definitions(reader: &mut Reader, json: &Json, key: &str, keyword: &str) -> Outcome<()> {
    let Some(object) = json.get(key) else { return Ok(()) };
    let Value::Object(fields) = &object.value else { return Err(object.expected("an object", reader.report)) };
    for (name, place, value) in fields {
        reader.identifier(&Json { value: Value::Text(name.as_str().into()), place: *place })?;
        reader.km.put(*place, format_args!("{keyword} {name} ="));
        function(reader, value)?;
        reader.km.put(value.place, ";");
    }
    Ok(())
}

fn functions(reader: &mut Reader, json: &Json) -> Outcome<()> {
    definitions(reader, json, "params", "param")?;
    definitions(reader, json, "lets", "let")?;
    for measure in json.list_at("measures", reader.report)? {
        let keyword = if measure.get("result").is_some() { "result" } else { "measure" };
        measure.allow(&format!("name indices {keyword}"), reader.report)?;
        reader.named(keyword, measure)?;
        let (axes, value) = (reader.axes(measure)?, measure.field(keyword, reader.report)?);
        let (head, index) = family(&axes);
        reader.km.put(measure.place, format_args!("{head} ="));
        if axes.is_empty() {
            function(reader, value)?;
        } else {
            reader.km.put(value.place, "[");
            for member in value.list_of(member_count(&axes), reader.report)? {
                function(reader, member)?;
                reader.km.put(member.place, ",");
            }
            reader.km.put(value.place, format_args!("][{index}]"));
        }
        reader.km.put(value.place, ";");
    }
    if let Some(claim) = json.get("reachable") {
        reader.km.put(claim.place, "reachable =");
        function(reader, claim)?;
        reader.km.put(claim.place, ";");
    }
    Ok(())
}
