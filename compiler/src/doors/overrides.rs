//! New values for a model's consts, from a build script or a command line.

use crate::diagnostics::{Error, Report, list_names, nearest};
use crate::evaluate::{Evaluator, Value};
use crate::syntax::parse_value;
use crate::syntax::tree::Body;
use std::collections::BTreeMap;
use std::fmt::Display;

/// Values that replace those of consts.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    values: BTreeMap<String, String>,
}

impl Overrides {
    /// No overrides.
    pub fn new() -> Overrides {
        Overrides::default()
    }

    /// Gives a const a new value: an expression without names, such as `8`, `1/3` or `[0.2, 0.8]`.
    pub fn set(&mut self, name: impl Into<String>, value: impl Display) -> &mut Overrides {
        self.values.insert(name.into(), value.to_string());
        self
    }

    /// The new value of each definition that has one.
    pub(super) fn values_for(&self, body: &Body) -> Result<Vec<(usize, Value)>, Error> {
        let texts = consts(body).filter_map(|(index, name)| Some((index, name, self.values.get(name)?)));
        texts.map(|(index, name, text)| Ok((index, evaluate(name, text)?))).collect()
    }

    /// Fails if a name that was set is not among these consts.
    pub(super) fn check_names(&self, consts: &[String]) -> Result<(), Error> {
        let Some(name) = self.values.keys().find(|name| !consts.contains(name)) else { return Ok(()) };
        let help = match nearest(name, consts.iter().map(String::as_str)) {
            Some(near) => format!("did you mean `{near}`?"),
            None if consts.is_empty() => "there are no consts".to_owned(),
            None => format!("the consts are {}", list_names(consts.iter().cloned())),
        };
        Err(Error::plain(format!("cannot set `{name}`: no const has that name; {help}")))
    }
}

/// Each const's index among the definitions, and its name.
pub(super) fn consts(body: &Body) -> impl Iterator<Item = (usize, &str)> {
    let consts = body.definitions.iter().enumerate().filter(|(_, named)| named.is_const);
    consts.map(|(index, named)| (index, body.mentions.symbols.spelling(named.name.symbol)))
}

fn evaluate(name: &str, text: &str) -> Result<Value, Error> {
    let mut report = Report::default();
    let value = parse_value(text, &mut report).and_then(|(expr, mentions)| {
        let mut evaluator = Evaluator::new(&[], &mentions, &mut report);
        evaluator.value(&expr)
    });
    value.map_err(|_| {
        let reasons: Vec<_> = report.finish().into_iter().map(|diagnostic| diagnostic.message).collect();
        Error::plain(format!("cannot set `{name}` to `{text}`: {}", reasons.join("; ")))
    })
}
