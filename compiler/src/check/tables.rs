//! Gathers the arms of `transitions` or `emissions` into one row for each state.

use super::rows::{Subject, row};
use crate::diagnostics::{Failed, Outcome, Place, list_names};
use crate::evaluate::Evaluator;
use crate::syntax::tree::{Arm, Node, Section, Side, Slot};
use kronmark_runtime::model::Row;
use kronmark_runtime::model::rules::MAX_ENTRIES;

/// The rows of a table whose columns are the members of `columns`.
pub(super) fn table(
    evaluator: &mut Evaluator,
    section: Option<&Section<Vec<Node<Arm>>>>,
    columns: Side,
) -> Outcome<Vec<Row>> {
    let section = section.ok_or(Failed)?;
    let name = if columns == Side::State { "transitions" } else { "emissions" };
    let mut rows: Vec<Option<Outcome<Row>>> = vec![None; evaluator.set(Side::State).count];
    let mut default = None;
    let mut stored = 0;
    let mut store = |evaluator: &mut Evaluator, entries: usize, place: Place| {
        let was_full = stored > MAX_ENTRIES;
        stored = entries.saturating_add(stored);
        match stored > MAX_ENTRIES {
            true if was_full => Err(Failed),
            true => {
                let message = format!("the {name} pass the limit of {MAX_ENTRIES} stored entries");
                Err(evaluator.report.error_with_help(
                    place,
                    message,
                    "`uniform` and `_: w` store nothing for each member",
                ))
            }
            false => Ok(()),
        }
    };

    // The walk fails only if some arm's state is unknown. Any state may be the intended one, so none is missing then.
    let walked = evaluator.walk(&section.content, &mut |evaluator, arm| {
        let (subject, slot) = match &arm.state {
            Slot::Blank(_) => (Subject::Default(columns), &mut default),
            Slot::Given(expr) => match evaluator.member(expr, Side::State) {
                Ok(state) => (Subject::Arm(columns, state), &mut rows[state as usize]),
                Err(failed) => return row(evaluator, &arm.row, Subject::Unnamed(columns)).and(Err(failed)),
            },
        };
        if slot.is_some() {
            let message = format!("{} is given twice", subject.describe(evaluator));
            return Err(evaluator.fail(arm.state.place(), message, None));
        }
        let row = row(evaluator, &arm.row, subject);
        let is_default = matches!(subject, Subject::Default(_));
        *slot = Some(row.and_then(|row| {
            store(evaluator, if is_default { 0 } else { row.entries.len() }, arm.row.place)?;
            Ok(row)
        }));
        Ok(())
    });
    walked?;

    let missing: Vec<_> = (0..rows.len()).filter(|&state| rows[state].is_none()).collect();
    let default = match default {
        Some(row) => row?,
        None if missing.is_empty() => Row::default(),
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
    store(evaluator, default.entries.len().saturating_mul(missing.len()), section.keyword)?;
    rows.into_iter().map(|row| row.unwrap_or_else(|| Ok(default.clone()))).collect()
}
