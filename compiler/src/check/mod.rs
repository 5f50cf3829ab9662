//! From a syntax tree to a checked model.

pub(crate) mod analysis;
mod automata;
mod chain;
mod distributions;
mod fixed_chain;
mod hmm;
mod network;
mod rows;
mod sets;
mod structured;
mod sums;
mod tables;
mod usage;

use crate::diagnostics::{Outcome, Report};
use crate::evaluate::{Evaluator, Value};
use crate::limits::Budget;
use crate::model::Model;
use crate::syntax::tree::{Body, Header, ModelKind};

/// What a door adds to a model's text.
pub(crate) struct Settings<'a> {
    /// New values for some of the definitions, by index.
    pub values: Vec<(usize, Value)>,
    /// Expressions to add to a network's measures.
    pub conditions: &'a [String],
    pub budget: Budget,
}

/// Checks a model.
///
/// Once its sets are sound there is a model, even if errors were reported: harmless values stand in for the bad
/// ones, so that a macro can still declare the types that the rest of the program uses.
pub(crate) fn check(header: &Header, body: &Body, settings: &Settings, report: &mut Report) -> Outcome<Model> {
    let mut evaluator = Evaluator::new(&body.definitions, &body.mentions, report);
    for (definition, value) in &settings.values {
        evaluator.replace(*definition, value.clone());
    }
    match header.kind {
        ModelKind::Hmm if !body.chains.is_empty() => structured::check(header, body, evaluator).map(Model::Hmm),
        ModelKind::Hmm => hmm::check(header, body, evaluator).map(Model::Hmm),
        ModelKind::Chain | ModelKind::San => network::check(header, body, settings, evaluator).map(Model::Network),
    }
}

/// Reports the sections that a model lacks, given whether each is present, its keyword and an example.
fn require(header: &Header, sections: &[(bool, &str, &str)], report: &mut Report) {
    let absent: Vec<_> = sections.iter().filter(|section| !section.0).collect();
    if let Some(first) = absent.first() {
        let sections: Vec<_> = absent.iter().map(|section| section.1).collect();
        let message = format!("`{}` has no `{}`", header.name, sections.join("` and no `"));
        report.error_with_help(header.place, message, format!("add a section such as `{}`", first.2));
    }
}

fn wants_warnings(header: &Header, report: &Report) -> bool {
    !report.has_errors() && !header.allows_unused()
}
