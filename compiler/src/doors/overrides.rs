//! New values for a model's consts and params, from a build script or a command line.

use super::text::{read, without_mark};
use crate::check::Settings;
use crate::diagnostics::{Error, Report, list_names, nearest};
use crate::evaluate::{Evaluator, Value};
use crate::limits::Budget;
use crate::syntax::tree::{Body, Role};
use crate::syntax::{Symbols, parse_value};
use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

/// What a caller changes in a model: the values of consts, the defaults of params, and a few things besides.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub(super) values: BTreeMap<String, String>,
    pub(super) conditions: Vec<String>,
    /// Each text, with the name of its file if it is from one.
    pub(super) properties: Vec<(Option<String>, String)>,
    budget: Option<Budget>,
}

impl Overrides {
    /// No overrides.
    pub fn new() -> Overrides {
        Overrides::default()
    }

    /// Gives a const or a param a new value: an expression without names, such as `8`, `1/3` or `[0.2, 0.8]`.
    pub fn set(&mut self, name: impl Into<String>, value: impl Display) -> &mut Overrides {
        self.values.insert(name.into(), value.to_string());
        self
    }

    /// Adds a measure to the model's network, after its own and named by this text.
    ///
    /// The text is a function of the state, such as `Queue[0] == ROOM`, in which a measure stands for its function.
    pub fn condition(&mut self, text: impl Into<String>) -> &mut Overrides {
        self.conditions.push(text.into());
        self
    }

    /// Asks a property in PRISM's language, such as `S=? [ n > 0 ]`. It comes back in [`Compiled::properties`].
    ///
    /// The network's measures are then only the functions that the properties need.
    ///
    /// [`Compiled::properties`]: crate::Compiled::properties
    pub fn property(&mut self, text: impl Into<String>) -> &mut Overrides {
        self.properties.push((None, text.into()));
        self
    }

    /// Asks each property of a PRISM properties file, whose constants can be [set](Self::set) like the model's.
    ///
    /// # Errors
    ///
    /// If the file cannot be read.
    pub fn properties_file(&mut self, path: impl AsRef<Path>) -> Result<&mut Overrides, Error> {
        let shown = path.as_ref().display().to_string();
        let text = read(path.as_ref(), &shown).map_err(Error::plain)?;
        self.properties.push((Some(shown), without_mark(&text).to_owned()));
        Ok(self)
    }

    /// Limits the operations that checking a network's reachable states may take. Every solve checks them anyway.
    pub fn check_budget(&mut self, operations: u64) -> &mut Overrides {
        self.budget = Some(Budget { checks: operations, ..Budget::RUN_TIME });
        self
    }

    pub(super) fn with_budget(&self, budget: Budget) -> Overrides {
        Overrides { budget: Some(budget), ..self.clone() }
    }

    pub(super) fn settings(&self, body: &Body) -> Result<Settings<'_>, Error> {
        let texts = consts(body).filter_map(|(index, name)| Some((index, name, self.values.get(name)?)));
        let values = texts.map(|(index, name, text)| Ok((index, evaluate(name, text)?))).collect::<Result<_, _>>()?;
        Ok(Settings { values, conditions: &self.conditions, budget: self.budget() })
    }

    pub(super) fn budget(&self) -> Budget {
        self.budget.unwrap_or(Budget::RUN_TIME)
    }

    /// Fails if a name that was set is not among these consts.
    pub(super) fn check_names(&self, consts: &[String]) -> Result<(), Error> {
        let Some(name) = self.values.keys().find(|name| !consts.contains(name)) else { return Ok(()) };
        let help = match nearest(name, consts.iter().map(String::as_str)) {
            Some(near) => format!("did you mean `{near}`?"),
            None if consts.is_empty() => "there are none".to_owned(),
            None => format!("there are {}", list_names(consts.iter().cloned())),
        };
        Err(Error::plain(format!("cannot set `{name}`: no const or param has that name; {help}")))
    }
}

/// The index among the definitions, and the name, of each const and param.
pub(super) fn consts(body: &Body) -> impl Iterator<Item = (usize, &str)> {
    let consts = body.definitions.iter().enumerate().filter(|(_, named)| named.role != Role::Let);
    consts.map(|(index, named)| (index, body.mentions.symbols.spelling(named.name.symbol)))
}

fn evaluate(name: &str, text: &str) -> Result<Value, Error> {
    let mut report = Report::default();
    let value = parse_value(text, Symbols::default(), &mut report).and_then(|(expr, mentions)| {
        let mut evaluator = Evaluator::new(&[], &mentions, &mut report);
        evaluator.value(&expr)
    });
    value.map_err(|_| {
        let reasons: Vec<_> = report.finish().into_iter().map(|diagnostic| diagnostic.message).collect();
        Error::plain(format!("cannot set `{name}` to `{text}`: {}", reasons.join("; ")))
    })
}
