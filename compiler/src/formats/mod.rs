//! The formats of model files.

mod draft;
mod functions;
mod hmmlearn;
mod json;
pub(crate) mod km;
pub(crate) mod matrix_market;
mod notes;
pub(crate) mod peps;
pub(crate) mod prism;
mod sets;
mod sources;
pub(crate) mod stored;
mod tokens;
mod translation;
#[cfg(feature = "write")]
pub(crate) mod write;

pub(crate) use {sources::Sources, translation::Translation};

use crate::diagnostics::{Failed, Place, Report, Severity, nearest};
use crate::limits::Budget;
use crate::model::NetworkModel;
use crate::property::Property;
use std::collections::BTreeMap;
use std::path::Path;

/// How far from its right value a sum in another tool's file may be, since such files round their numbers.
const TOLERANCE: f64 = 1e-5;

/// A format of model files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// The model language: `.km`.
    Km,
    /// Kronmark's own JSON: `.json`.
    Json,
    /// The attributes of a model of hmmlearn: `.hmmlearn.json`, though any `.json` file is read by what it holds.
    Hmmlearn,
    /// A PEPS network: `.san`.
    Peps,
    /// A PRISM `ctmc`: `.sm` or `.prism`.
    Prism,
    /// A generator in the Matrix Market format: `.mtx`.
    MatrixMarket,
}

impl Format {
    /// The format that a file's extension stands for.
    pub fn of(path: impl AsRef<Path>) -> Option<Format> {
        let name = path.as_ref().file_name()?.to_string_lossy().to_lowercase();
        match name.rsplit_once('.')?.1 {
            "km" => Some(Format::Km),
            "json" if name.ends_with(".hmmlearn.json") => Some(Format::Hmmlearn),
            "san" => Some(Format::Peps),
            "mtx" | "mm" => Some(Format::MatrixMarket),
            "json" => Some(Format::Json),
            // The last two are PRISM's for other types of model, which the reader then refuses by name.
            "sm" | "prism" | "pm" | "nm" => Some(Format::Prism),
            _ => None,
        }
    }
}

/// What a reader of another tool's networks is given. Each place is that of a text among the [`Sources`].
pub(crate) struct Request<'a> {
    pub text: &'a str,
    /// For a model that has none of its own.
    pub name: &'a str,
    pub model: Place,
    /// New values for constants.
    pub values: BTreeMap<&'a str, Place>,
    /// Functions to add to the measures.
    pub conditions: Vec<Place>,
    /// Lists of properties, and whether each was given as a single one.
    pub properties: Vec<(Place, bool)>,
    pub budget: Budget,
    pub warns: bool,
}

pub(crate) struct Read {
    pub model: NetworkModel,
    /// The names that can be given new values.
    pub consts: Vec<String>,
    pub properties: Vec<Property>,
}

/// Reports a name that nothing of its kind has.
fn unknown<'a>(
    report: &mut Report,
    noun: &str,
    name: &str,
    place: Place,
    known: impl Iterator<Item = &'a str>,
) -> Failed {
    let mut known: Vec<_> = known.collect();
    known.sort_unstable();
    let help = nearest(name, known).map(|near| format!("did you mean `{near}`?"));
    report.add(Severity::Error, place, format!("unknown {noun} `{name}`"), help);
    Failed
}
