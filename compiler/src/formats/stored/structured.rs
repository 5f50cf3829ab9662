//! Reads a structured HMM from Kronmark's own JSON.

use super::{Reader, numbers};
use crate::diagnostics::Outcome;
use crate::formats::json::Json;
use crate::model::{HmmModel, Set, StructureNames};
use kronmark_runtime::model::{Definition, Output, Precision};

pub(super) fn hmm(reader: &mut Reader, json: &Json, hmm: &Json, given: &Json) -> Outcome<()> {
    json.allow("format version name doc approximate chains states outputs alphabets other hmm", reader.report)?;
    hmm.allow("structure precision", reader.report)?;
    let precision = match hmm.get("precision").map(|it| Ok((it, it.text(reader.report)?))).transpose()? {
        None | Some((_, "f64")) => Precision::F64,
        Some((_, "f32")) => Precision::F32,
        Some((other, _)) => return Err(other.expected("\"f32\" or \"f64\"", reader.report)),
    };
    let structure = numbers::structure(given, reader.report)?;
    structure.check().map_err(|why| reader.report.error(given.place, why.to_string()))?;
    let signals = |output: &Output| if let Output::Signals { count, .. } = *output { count } else { 0 };
    let has_own_output = structure.outputs.len() == 1 && json.get("outputs").is_none();
    let names = StructureNames {
        chains: blocks(reader, json, "chains", structure.chains.len())?,
        states: sets(reader, json, "states", structure.chains.iter().map(|chain| chain.states).collect())?,
        outputs: if has_own_output {
            Set::default()
        } else {
            blocks(reader, json, "outputs", structure.outputs.len())?
        },
        alphabets: sets(reader, json, "alphabets", structure.outputs.iter().map(signals).collect())?,
    };
    let definition = Definition { structure: Some(structure), precision, ..Definition::default() };
    let signals = if has_own_output { names.alphabets[0].clone() } else { Set::default() };
    let name = json.field("name", reader.report)?;
    let model = HmmModel {
        name: reader.identifier(name)?.to_owned(),
        other: json.get("other").map(|other| other.index(signals.count, reader.report)).transpose()?,
        is_approximate: json.get("approximate").map_or(Ok(false), |it| it.truth(reader.report))?,
        allows_unused: true,
        signals,
        definition,
        structure: Some(names),
        ..HmmModel::default()
    };
    // The caller closes the model.
    reader.km.put(given.place, model.to_km().unwrap_or_default().strip_suffix("}\n").unwrap_or_default());
    Ok(())
}

/// The names of the chains, or of the outputs.
fn blocks(reader: &mut Reader, json: &Json, key: &str, count: usize) -> Outcome<Set> {
    let list = json.field(key, reader.report)?;
    let set = reader.members(list)?;
    match set.count == count && set.groups.iter().all(|group| !group.quoted) {
        true => Ok(set),
        false => Err(reader.report.error(list.place, format!("expected identifiers for {count} {key}"))),
    }
}

/// Sets of these sizes. That of an output without signals is empty.
fn sets(reader: &mut Reader, json: &Json, key: &str, counts: Vec<usize>) -> Outcome<Vec<Set>> {
    let list = json.field(key, reader.report)?.list_of(counts.len(), reader.report)?;
    let set = |(json, count): (&Json, usize)| {
        let set = if count == 0 { Set::default() } else { reader.members_or_range(json)? };
        if set.count == count {
            Ok(set)
        } else {
            Err(reader.report.error(json.place, format!("expected {count} members")))
        }
    };
    list.iter().zip(counts).map(set).collect()
}
