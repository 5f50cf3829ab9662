//! Reads Kronmark's own versioned JSON.

mod network;
mod numbers;
mod structured;

use super::json::{Json, Value};
use super::km::{comment, distribution, members};
use super::translation::{Reader, cell};
use super::{Translation, hmmlearn};
use crate::diagnostics::{Outcome, Place, Report};
use crate::model::{Axis, Group, Set, member_count};
use crate::syntax::is_name;
use crate::syntax::tree::{Cell, Key};
use kronmark_runtime::model::rules::{MAX_SIGNALS, MAX_STATES};
use std::collections::HashSet;

pub(super) const HMM: &str = "kronmark-hmm";
pub(super) const CHAIN: &str = "kronmark-chain";
pub(super) const NETWORK: &str = "kronmark-san";
pub(super) const VERSION: u32 = 1;

/// Ours or hmmlearn's, whichever the text is. `name` is for a model that has none of its own.
pub(crate) fn translate(text: &str, name: &str, report: &mut Report) -> Outcome<Translation> {
    let json = super::json::parse(text, Place::new(0, text.len()), report)?;
    let start = Place { end: json.place.start + 1, ..json.place };
    let Some(format) = json
        .get("format")
        .filter(|it| matches!(&it.value, Value::Text(text) if [HMM, CHAIN, NETWORK].contains(&&**text)))
    else {
        if json.get("startprob_").or(json.get("transmat_")).is_some() {
            return hmmlearn::translate(&json, name, report);
        }
        let help = format!("ours has a `\"format\"` such as \"{HMM}\", and hmmlearn's has `\"startprob_\"`");
        return Err(report.error_with_help(start, "this is not a Kronmark model, nor one of hmmlearn", help));
    };
    let version = json.field("version", report)?;
    let number = version.number(report)?;
    if number != f64::from(VERSION) {
        let message = format!("the model has format version {number}; this release reads version {VERSION}");
        return Err(report.error(version.place, message));
    }
    let (format, mut reader) = (format.text(report)?, Reader { km: Translation::default(), report });
    if let Some(doc) = json.get("doc") {
        reader.km.put(doc.place, comment(Some(doc.text(reader.report)?)));
    }
    match format {
        HMM => reader.hmm(&json),
        CHAIN => network::chain(&mut reader, &json),
        _ => network::network(&mut reader, &json),
    }?;
    reader.km.put(start, "}");
    Ok(reader.km)
}

impl Reader<'_> {
    /// Puts some words, and then the `name` of an object.
    pub fn named(&mut self, words: &str, object: &Json) -> Outcome<()> {
        let name = object.field("name", self.report)?;
        let text = self.identifier(name)?;
        self.km.put(name.place, format_args!("{words} {text}"));
        Ok(())
    }

    pub fn identifier<'j>(&mut self, json: &'j Json) -> Outcome<&'j str> {
        let text = json.text(self.report)?;
        if is_name(text) {
            Ok(text)
        } else {
            Err(self.report.error(json.place, format!("{text:?} is not an identifier")))
        }
    }

    /// The first and the last value of each index of a family.
    pub fn axes(&mut self, family: &Json) -> Outcome<Vec<Axis>> {
        let mut axes = Vec::new();
        for range in family.list_at("indices", self.report)? {
            let ends = range.numbers(2, self.report)?;
            axes.push(Axis { first: ends[0] as i64, count: (ends[1] - ends[0] + 1.0) as usize });
            if ends.iter().any(|end| end.fract() != 0.0 || end.abs() > 1e15) || ends[1] < ends[0] {
                return Err(self.report.error(range.place, "these indices are fractional, empty or beyond 1e15"));
            } else if member_count(&axes) > MAX_SIGNALS {
                return Err(self.report.past_limit(range.place, "members", MAX_SIGNALS));
            }
        }
        Ok(axes)
    }

    /// The set that a list of members makes.
    pub fn members(&mut self, list: &Json) -> Outcome<Set> {
        let mut set = Set::default();
        for member in list.list(self.report)? {
            let (name, quoted) = match (&member.value, member.get("text")) {
                (Value::Text(name), _) => (&**name, !is_name(name)),
                (_, Some(text)) => (text.text(self.report)?, true),
                _ => (member.field("name", self.report).and_then(|name| self.identifier(name))?, false),
            };
            if let Value::Object(_) = member.value {
                member.allow(if quoted { "text" } else { "name indices" }, self.report)?;
            }
            let axes = self.axes(member)?;
            set.push(Group { name: name.into(), quoted, axes, first: set.count, doc: None, place: member.place });
        }
        if set.count == 0 { Err(list.expected("at least one name", self.report)) } else { Ok(set) }
    }

    pub fn members_or_range(&mut self, json: &Json) -> Outcome<Set> {
        let Value::Object(_) = json.value else { return self.members(json) };
        json.allow("first count", self.report)?;
        let (first, count) = (json.field("first", self.report)?, json.field("count", self.report)?);
        match count.index(MAX_STATES + 1, self.report)? {
            0 => Err(count.expected("at least 1", self.report)),
            count => Ok(Set { first_number: Some(first.index(1 << 53, self.report)? as u64), count, ..Set::default() }),
        }
    }

    /// Puts an HMM's states or signals: named in the model, or else a range that its numbers describe.
    fn set(&mut self, model: &Json, numbers: &Json, noun: &str, count: usize) -> Outcome<Set> {
        let names =
            model.get(&format!("{noun}s")).filter(|names| !matches!(&names.value, Value::List(all) if all.is_empty()));
        let first = numbers.get(&format!("first_{noun}")).map_or(Ok(0), |first| first.index(1 << 53, self.report))?;
        let range = Set { first_number: Some(first as u64), count, ..Set::default() };
        let (set, place) = (names.map_or(Ok(range), |names| self.members(names))?, names.unwrap_or(numbers).place);
        if set.count != count || count == 0 {
            return Err(self
                .report
                .error(place, format!("there are names for {} {noun}s, but numbers for {count}", set.count)));
        }
        self.km.put(place, members(&format!("{noun}s"), &set));
        Ok(set)
    }

    fn hmm(&mut self, json: &Json) -> Outcome<()> {
        let hmm = json.field("hmm", self.report)?;
        if let Some(structure) = hmm.get("structure") {
            return structured::hmm(self, json, hmm, structure);
        }
        json.allow("format version name doc states signals other hmm", self.report)?;
        hmm.allow(
            "signals start transitions emissions distributions end silent structure first_state first_signal precision",
            self.report,
        )?;
        if let Some(precision) = hmm.get("precision") {
            let name = self.identifier(precision)?;
            self.km.put(precision.place, format_args!("#[float({name})]"));
        }
        self.named("#[allow(unused)] hmm", json)?;
        self.km.put(hmm.place, "{");
        let transitions = hmm.field("transitions", self.report)?;
        let count = transitions.list(self.report)?.len().min(MAX_STATES + 1);
        let states = self.set(json, hmm, "state", count)?;
        let start = hmm.field("start", self.report)?;
        self.km.put(start.place, "start");
        self.row(start, &states)?;
        let silent = hmm.list_at("silent", self.report)?.iter().map(|state| state.index(count, self.report));
        let silent = silent.collect::<Outcome<HashSet<_>>>()?;
        self.arms("transitions", transitions, &states, |this, _, row| this.row(row, &states))?;
        if let Some(end) = hmm.get("end") {
            let names = end.list(self.report)?.iter().map(|it| Ok(states.source_name(it.index(count, self.report)?)));
            self.km.put(end.place, format_args!("end {{ {} }}", names.collect::<Outcome<Vec<_>>>()?.join(", ")));
        }
        let signals = hmm.field("signals", self.report)?.index(MAX_SIGNALS + 1, self.report)?;
        let unused = if signals == 0 { hmm.get("emissions") } else { hmm.get("distributions") };
        unused.map(|list| list.list_of(0, self.report)).transpose()?;
        if let Some(other) = json.get("other") {
            other.index(signals, self.report)?;
        }
        if signals == 0 {
            let distributions = hmm.field("distributions", self.report)?;
            return self.arms("emissions", distributions, &states, |this, state, it| {
                if silent.contains(&state) { this.word("silent", it) } else { this.distribution(it) }
            });
        }
        let (signals, emissions) = (self.set(json, hmm, "signal", signals)?, hmm.field("emissions", self.report)?);
        if let Some(other) = json.get("other") {
            let name = signals.source_name(other.index(signals.count, self.report)?);
            self.km.put(other.place, format_args!("other {name};"));
        }
        self.arms("emissions", emissions, &states, |this, state, row| {
            if silent.contains(&state) { this.word("silent", row) } else { this.row(row, &signals) }
        })
    }

    fn word(&mut self, word: &str, source: &Json) -> Outcome<()> {
        self.km.put(source.place, word);
        Ok(())
    }

    /// The cells of `[[index, number], …]`.
    pub fn cells(&mut self, entries: &Json, columns: &Set) -> Outcome<Vec<Cell>> {
        let entries = entries.list(self.report)?;
        let mut cells = Vec::with_capacity(entries.len() + 1);
        for entry in entries {
            let pair = entry.list_of(2, self.report)?;
            let (member, value) = (pair[0].index(columns.count, self.report)?, pair[1].number(self.report)?);
            cells.push(Cell { key_place: pair[0].place, ..cell(member, value, pair[1].place) });
        }
        Ok(cells)
    }

    fn row(&mut self, row: &Json, columns: &Set) -> Outcome<()> {
        row.allow("fill entries", self.report)?;
        let (fill, entries) = (row.field("fill", self.report)?, row.field("entries", self.report)?);
        let (mut cells, value) = (self.cells(entries, columns)?, fill.number(self.report)?);
        if value != 0.0 && cells.len() < columns.count {
            cells.push(Cell { key: Key::Rest, ..cell(0, value, fill.place) });
        }
        self.km.put_row(row.place, cells);
        Ok(())
    }

    pub fn number(&mut self, json: &Json) -> Outcome<()> {
        json.number(self.report).map(|number| self.km.put(json.place, format_args!("{number:?}")))
    }

    fn distribution(&mut self, json: &Json) -> Outcome<()> {
        let text = distribution(&numbers::distribution(json, self.report)?, 0);
        self.word(&text.unwrap_or_default(), json)
    }
}
