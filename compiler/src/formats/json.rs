//! An HMM's names and numbers as versioned JSON.
//!
//! What is read becomes `.km` text, so that it passes the same checks as any other model.

use crate::model::{Axis, Group, HmmModel, Set, member_count};
use crate::syntax::is_name;
use kronmark_runtime::model::rules::MAX_SIGNALS;
use kronmark_runtime::model::{Definition, Layout};
use serde::{Deserialize, Serialize};

const FORMAT: &str = "kronmark-hmm";
const VERSION: u32 = 1;

/// Read first, so that another tool's file or a later version is not refused for its strange fields.
#[derive(Deserialize)]
struct Stamp {
    format: Option<String>,
    version: Option<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    format: String,
    version: u32,
    name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    doc: Option<String>,
    /// Left out where the members are a range, which the definition describes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    states: Vec<Member>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    signals: Vec<Member>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    other: Option<usize>,
    hmm: Definition,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a name, {\"text\"} or {\"name\", \"indices\"}")]
enum Member {
    Name(String),
    Quoted {
        text: String,
    },
    /// The first and the last value of each index.
    Family {
        name: String,
        indices: Vec<(i64, i64)>,
    },
}

impl HmmModel {
    /// The model as versioned JSON, which [`load`](crate::load) reads back exactly.
    ///
    /// There is none for a distribution of the user's own.
    pub fn to_json(&self) -> Option<String> {
        let member = |Group { name, quoted, axes, .. }: Group| match (quoted, &axes[..]) {
            (true, _) => Member::Quoted { text: name },
            (false, []) => Member::Name(name),
            _ => Member::Family { name, indices: axes.iter().map(|axis| (axis.first, axis.last())).collect() },
        };
        let [states, signals] =
            [&self.states, &self.signals].map(|set| set.groups.iter().cloned().map(member).collect());
        let HmmModel { name, doc, other, definition: hmm, .. } = self.clone();
        let stored = Stored { format: FORMAT.into(), version: VERSION, name, doc, states, signals, other, hmm };
        serde_json::to_string(&stored).ok().map(|text| text + "\n")
    }
}

pub(crate) fn to_km(text: &str) -> Result<String, String> {
    match serde_json::from_str(text).map_err(|error| error.to_string())? {
        Stamp { format: Some(format), version: Some(VERSION) } if format == FORMAT => {}
        Stamp { format: Some(format), version: Some(version) } if format == FORMAT => {
            return Err(format!("the model has format version {version}; this release reads version {VERSION}"));
        }
        _ => {
            return Err(format!(
                "this is not a Kronmark model, which has `\"format\": \"{FORMAT}\"` and a `\"version\"`"
            ));
        }
    }
    let Stored { name, doc, states, signals, other, hmm, .. } =
        serde_json::from_str(text).map_err(|error| error.to_string())?;
    Layout::new(&hmm).map_err(|error| error.to_string())?;
    if !is_name(&name) {
        return Err(format!("the model's name, {name:?}, is not an identifier"));
    } else if other.is_some_and(|other| other >= hmm.signals) {
        return Err("`other` is not the index of a signal".into());
    }
    let states = set("states", states, hmm.first_state, hmm.transitions.len())?;
    let signals = set("signals", signals, hmm.first_signal, hmm.signals)?;
    let model =
        HmmModel { name, doc, allows_unused: true, states, signals, other, definition: hmm, ..HmmModel::default() };
    model.to_km().ok_or_else(|| "the model has a distribution that cannot be read".into())
}

fn set(key: &str, members: Vec<Member>, first_number: u64, count: usize) -> Result<Set, String> {
    if members.is_empty() {
        let first_number =
            Some(first_number).filter(|&first| first < 1 << 62).ok_or(format!("the {key} are too large"))?;
        return Ok(Set { first_number: Some(first_number), count, ..Set::default() });
    }
    let mut set = Set::default();
    for member in members {
        let (name, quoted, indices) = match member {
            Member::Quoted { text } => (text, true, Vec::new()),
            Member::Name(name) => (name.clone(), !is_name(&name), Vec::new()),
            Member::Family { name, indices } if is_name(&name) => (name, false, indices),
            Member::Family { name, .. } => return Err(format!("the family {name:?} is not named by an identifier")),
        };
        let axis = |&(first, last): &(i64, i64)| {
            Some(Axis { first, count: usize::try_from(last.checked_sub(first)?).ok()? + 1 })
        };
        let axes =
            indices.iter().map(axis).collect::<Option<Vec<_>>>().filter(|axes| member_count(axes) <= MAX_SIGNALS);
        let axes = axes.ok_or(format!("the indices of {name:?} are empty or too many"))?;
        set.push(Group { name, quoted, axes, first: set.count, doc: None, place: set.place });
    }
    if set.count == count {
        Ok(set)
    } else {
        Err(format!("there are names for {} {key}, but numbers for {count}", set.count))
    }
}
