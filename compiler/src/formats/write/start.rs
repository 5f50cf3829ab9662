//! A network's start, for formats that cannot say all of it.

use super::Written;
use crate::limits::Budget;
use kronmark_runtime::network::{Definition, check};

/// The most global states that are listed in a file's notes.
const LISTED: usize = 1 << 16;

/// The global states of the start with their probabilities, unless they are too many.
pub(super) fn listed(definition: &Definition) -> Option<Vec<(Vec<u32>, f64)>> {
    if !definition.joint_start.is_empty() {
        return Some(definition.joint_start.clone());
    }
    definition.automata.iter().try_fold(vec![(Vec::new(), 1.0)], |all, automaton| {
        let extend = |(state, weight): &(Vec<u32>, f64), &(local, share): &(u32, f64)| {
            ([state, &[local][..]].concat(), weight * share)
        };
        let pairs = all.iter().flat_map(|first| automaton.start.iter().map(move |next| extend(first, next)));
        (all.len() * automaton.start.len() <= LISTED.max(automaton.start.len())).then(|| pairs.collect())
    })
}

/// One state to stand for the start. If there are several, the long run must be the same from each.
pub(super) fn single(definition: &Definition, reader: &str, warnings: &mut Vec<String>) -> Written<Vec<u32>> {
    fn likeliest<T: Clone + Default>(start: &[(T, f64)]) -> T {
        start.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)).map(|entry| entry.0.clone()).unwrap_or_default()
    }
    let (state, is_certain) = match &definition.joint_start[..] {
        [] => {
            let starts = || definition.automata.iter().map(|automaton| &automaton.start);
            (starts().map(|start| likeliest(start)).collect(), starts().all(|start| start.len() == 1))
        }
        start => (likeliest(start), start.len() == 1),
    };
    if is_certain {
        return Ok(state);
    }
    let findings = check(definition, 10 * Budget::RUN_TIME.checks);
    let deadlocks = findings.deadlocks.map_or(0.0, |deadlocks| deadlocks.count);
    if findings.closed_classes.is_none_or(|classes| classes.len() as f64 + deadlocks != 1.0) {
        return Err(format!(
            "it starts in one of several states, which {reader} cannot, and its long run may depend on which"
        ));
    }
    warnings.push(format!(
        "the model starts in one of several states, but {reader} will start in {}; the long run is the same, and other results are not",
        definition.describe(&state)
    ));
    Ok(state)
}
