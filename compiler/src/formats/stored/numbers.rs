//! The numbers of an HMM, from the JSON that the runtime's `serde` feature writes. They are not yet checked.

use crate::diagnostics::{Outcome, Report};
use crate::formats::json::{Json, Value};
use kronmark_runtime::model::{Additive, Cases, Distribution, HiddenChain, Output, Row, Spread, Structure};

type Decoder<T> = fn(&Json, &mut Report) -> Outcome<T>;

fn all<T>(list: &Json, report: &mut Report, item: Decoder<T>) -> Outcome<Vec<T>> {
    list.list(report)?.iter().map(|json| item(json, report)).collect()
}

fn at<T>(object: &Json, key: &str, report: &mut Report, value: Decoder<T>) -> Outcome<T> {
    value(object.field(key, report)?, report)
}

fn whole(json: &Json, report: &mut Report) -> Outcome<usize> {
    json.index(u32::MAX as usize, report)
}

fn wholes(json: &Json, report: &mut Report) -> Outcome<Vec<usize>> {
    all(json, report, whole)
}

fn indices(object: &Json, key: &str, report: &mut Report) -> Outcome<Option<Vec<u32>>> {
    object.get(key).map(|list| all(list, report, |it, report| Ok(whole(it, report)? as u32))).transpose()
}

fn vector(json: &Json, report: &mut Report) -> Outcome<Vec<f64>> {
    all(json, report, Json::number)
}

fn matrix(json: &Json, report: &mut Report) -> Outcome<Vec<Vec<f64>>> {
    all(json, report, vector)
}

/// The one key of an object, which must be among these, and its value.
fn variant<'j>(json: &'j Json, keys: &str, report: &mut Report) -> Outcome<(&'j str, &'j Json)> {
    json.allow(keys, report)?;
    match &json.value {
        Value::Object(fields) if fields.len() == 1 => Ok((&fields[0].0, &fields[0].2)),
        _ => Err(report.error(json.place, format!("expected just one of the keys {}", keys.replace(' ', ", ")))),
    }
}

fn row(json: &Json, report: &mut Report) -> Outcome<Row> {
    json.allow("fill entries", report)?;
    let entries = all(json.field("entries", report)?, report, |entry, report| {
        let pair = entry.list_of(2, report)?;
        Ok((whole(&pair[0], report)? as u32, pair[1].number(report)?))
    });
    Ok(Row { entries: entries?, fill: at(json, "fill", report, Json::number)? })
}

fn spread(json: &Json, report: &mut Report) -> Outcome<Spread> {
    match variant(json, "deviations covariance", report)? {
        ("deviations", values) => vector(values, report).map(Spread::Deviations),
        (_, rows) => matrix(rows, report).map(Spread::Covariance),
    }
}

pub(super) fn distribution(json: &Json, report: &mut Report) -> Outcome<Distribution> {
    let (family, body) = variant(json, "normal poisson exponential dirichlet mixture", report)?;
    let (keys, distribution) = match family {
        "normal" => {
            let (mean, spread) = (at(body, "mean", report, vector)?, at(body, "spread", report, spread)?);
            ("mean spread", Distribution::Normal { mean, spread })
        }
        "poisson" => ("mean", Distribution::Poisson { mean: at(body, "mean", report, Json::number)? }),
        "exponential" => ("rate", Distribution::Exponential { rate: at(body, "rate", report, Json::number)? }),
        "dirichlet" => ("alpha", Distribution::Dirichlet { alpha: at(body, "alpha", report, vector)? }),
        _ => return all(body, report, component).map(Distribution::Mixture),
    };
    body.allow(keys, report).map(|()| distribution)
}

fn component(json: &Json, report: &mut Report) -> Outcome<(f64, Distribution)> {
    let pair = json.list_of(2, report)?;
    Ok((pair[0].number(report)?, distribution(&pair[1], report)?))
}

fn cases<T>(json: &Json, report: &mut Report, case: Decoder<T>) -> Outcome<Cases<T>> {
    json.allow("reads cases choices", report)?;
    let (reads, cases) = (at(json, "reads", report, wholes)?, all(json.field("cases", report)?, report, case)?);
    Ok(Cases { reads, cases, choices: indices(json, "choices", report)?.unwrap_or_default() })
}

fn rows(json: &Json, report: &mut Report) -> Outcome<Cases<Row>> {
    cases(json, report, row)
}

fn chain(json: &Json, report: &mut Report) -> Outcome<HiddenChain> {
    json.allow("states start transitions end", report)?;
    Ok(HiddenChain {
        states: at(json, "states", report, whole)?,
        start: at(json, "start", report, row)?,
        transitions: at(json, "transitions", report, rows)?,
        end: indices(json, "end", report)?,
    })
}

fn output(json: &Json, report: &mut Report) -> Outcome<Output> {
    match variant(json, "signals distributions additive", report)? {
        ("signals", body) => {
            body.allow("count first rows", report)?;
            let (count, first) =
                (at(body, "count", report, whole)?, body.field("first", report)?.index(1 << 53, report)?);
            Ok(Output::Signals { count, first: first as u64, rows: at(body, "rows", report, rows)? })
        }
        ("distributions", body) => cases(body, report, distribution).map(Output::Distributions),
        (_, body) => {
            body.allow("reads base contributions spread", report)?;
            Ok(Output::Additive(Additive {
                reads: at(body, "reads", report, wholes)?,
                base: at(body, "base", report, vector)?,
                contributions: all(body.field("contributions", report)?, report, matrix)?,
                spread: at(body, "spread", report, spread)?,
            }))
        }
    }
}

pub(super) fn structure(json: &Json, report: &mut Report) -> Outcome<Structure> {
    json.allow("chains outputs", report)?;
    let chains = all(json.field("chains", report)?, report, chain)?;
    Ok(Structure { chains, outputs: all(json.field("outputs", report)?, report, output)? })
}
