//! Gathers the arms of `transitions`, `rates` or `emissions` into one row for each state.

use super::rows::Subject;
use crate::diagnostics::{Failed, Outcome, Place, list_names};
use crate::evaluate::Evaluator;
use crate::syntax::tree::{Arm, Node, Row, RowKind, Section, Side, Slot};
use kronmark_runtime::model::rules::MAX_ENTRIES;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Table {
    Transitions,
    Rates,
    Emissions,
}

impl Table {
    pub fn noun(self) -> &'static str {
        ["transition", "rate", "emission"][self as usize]
    }
}

/// What `row` makes of each arm of `states` states. `size` tells how many entries that stores, and `spare` what a state gets
/// that may go without an arm.
pub(super) fn table_of<'n, T: Clone>(
    evaluator: &mut Evaluator,
    section: Option<&'n Section<Vec<Node<Arm>>>>,
    table: Table,
    states: usize,
    row: &mut dyn FnMut(&mut Evaluator, &'n Row, Subject) -> Outcome<T>,
    size: fn(&T) -> usize,
    spare: &dyn Fn(usize) -> Option<T>,
) -> Outcome<Vec<T>> {
    let section = section.ok_or(Failed)?;
    let name = format!("{}s", table.noun());
    let mut rows: Vec<Option<Outcome<T>>> = vec![None; states];
    let mut default = None;
    let mut stored = 0;
    let mut store = |evaluator: &mut Evaluator, entries: usize, place: Place| {
        stored = entries.saturating_add(stored);
        if stored <= MAX_ENTRIES {
            return Ok(());
        }
        let message = format!("the {name} pass the limit of {MAX_ENTRIES} stored entries");
        Err(evaluator.give_up(place, message, Some("`uniform` and `_: w` store nothing for each member")))
    };

    // The walk fails only if some arm's state is unknown. Any state may be the intended one, so none is missing then.
    let walked = evaluator.walk(&section.content, &mut |evaluator, arm| {
        let (subject, slot) = match &arm.state {
            Slot::Blank(_) => (Subject::Default(table), &mut default),
            Slot::Given(expr) => match evaluator.member(expr, Side::State) {
                Ok(state) => (Subject::Arm(table, state), &mut rows[state as usize]),
                Err(failed) => return row(evaluator, &arm.row, Subject::Unnamed(table)).and(Err(failed)),
            },
        };
        if slot.is_some() {
            let message = format!("{} is given twice", subject.describe(evaluator));
            return Err(evaluator.fail(arm.state.place(), message, None));
        }
        let row = row(evaluator, &arm.row, subject);
        let is_default = matches!(subject, Subject::Default(_));
        *slot = Some(row.and_then(|row| {
            store(evaluator, if is_default { 0 } else { size(&row) }, arm.row.place)?;
            Ok(row)
        }));
        Ok(())
    });
    walked?;

    if default.is_none() {
        rows.iter_mut().enumerate().filter(|row| row.1.is_none()).for_each(|(state, row)| *row = spare(state).map(Ok));
    }
    let missing: Vec<_> = (0..rows.len()).filter(|&state| rows[state].is_none()).collect();
    let default = match default {
        Some(row) => Some(row?),
        None if missing.is_empty() => None,
        None => {
            let names = list_names(missing.iter().map(|&state| evaluator.set(Side::State).source_name(state)));
            let help = "give each state an arm, or add `_ => ROW` for the rest";
            return Err(evaluator.report.error_with_help(
                section.keyword,
                format!("`{name}` has no row for {names}"),
                help,
            ));
        }
    };
    store(evaluator, default.as_ref().map_or(0, size).saturating_mul(missing.len()), section.keyword)?;
    rows.into_iter().map(|row| row.unwrap_or_else(|| default.clone().ok_or(Failed))).collect()
}

/// The same for the states in scope, which all need an arm.
pub(super) fn table<T: Clone>(
    evaluator: &mut Evaluator,
    section: Option<&Section<Vec<Node<Arm>>>>,
    table: Table,
    row: &mut dyn FnMut(&mut Evaluator, &Row, Subject) -> Outcome<T>,
    size: fn(&T) -> usize,
) -> Outcome<Vec<T>> {
    let states = evaluator.set(Side::State).count;
    table_of(evaluator, section, table, states, &mut |this, arm, subject| row(this, arm, subject), size, &|_| None)
}

/// The row that any `if`s lead to.
pub(super) fn chosen<'n>(evaluator: &mut Evaluator, mut row: &'n Row) -> Outcome<&'n Row> {
    while let RowKind::If(choice) = &row.kind {
        row = evaluator.choose(choice)?;
    }
    Ok(row)
}
