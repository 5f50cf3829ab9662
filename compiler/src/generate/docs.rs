//! The tables in a model's rustdoc.

use crate::diagnostics::counted;
use crate::formats::km::distribution;
use crate::model::{HmmModel, Set};
use kronmark_runtime::model::Row;

/// The most rows, and the most columns, that a table shows.
const SHOWN: usize = 12;

/// Lines of Markdown, to follow the user's own docs.
pub(super) fn tables(model: &HmmModel) -> Vec<String> {
    let HmmModel { states, signals, definition, .. } = model;
    let observed = if signals.count == 0 { "a distribution for each".into() } else { counted(signals.count, "signal") };
    let mut lines = vec![format!("A hidden Markov model with {} and {observed}.", counted(states.count, "state"))];
    let state = |index| escape(&states.name(index));
    table(&mut lines, "Start", std::slice::from_ref(&definition.start), &|_| "Probability".into(), states);
    table(&mut lines, "Transitions", &definition.transitions, &state, states);
    if definition.distributions.is_empty() {
        table(&mut lines, "Emissions", &definition.emissions, &state, signals);
    } else {
        lines.extend(["", "# Emissions", ""].map(String::from));
        for (index, emission) in definition.distributions.iter().enumerate().take(SHOWN) {
            let text = distribution(emission, 0)
                .filter(|_| !definition.silent.contains(&(index as u32)))
                .unwrap_or("silent".into());
            let words: Vec<_> = text.split_whitespace().take(100).collect();
            lines.push(format!("- {}: `{}`", state(index), words.join(" ")));
        }
    }
    if let Some(end) = &definition.end {
        let shown: Vec<_> = end.iter().take(SHOWN).map(|&index| state(index as usize)).collect();
        let more = if end.len() > SHOWN { ", …" } else { "" };
        lines.extend([String::new(), format!("A sequence must end in one of: {}{more}", shown.join(", "))]);
    }
    lines
}

fn table(lines: &mut Vec<String>, title: &str, rows: &[Row], label: &dyn Fn(usize) -> String, columns: &Set) {
    let width = columns.count.min(SHOWN);
    let line = |first: &str, cell: &dyn Fn(usize) -> String| {
        format!("| {first} | {} |", (0..width).map(cell).collect::<Vec<_>>().join(" | "))
    };
    lines.extend([String::new(), format!("# {title}"), String::new()]);
    lines.push(line("", &|column| escape(&columns.name(column))));
    lines.push(line("---", &|_| "--:".into()));
    for (index, row) in rows.iter().enumerate().take(SHOWN) {
        lines.push(line(&label(index), &|column| probability(row.get(column))));
    }
    if rows.len() > SHOWN || columns.count > SHOWN {
        let (height, all) = (rows.len().min(SHOWN), format!("{} × {}", rows.len(), columns.count));
        lines.extend([String::new(), format!("These are the first {height} × {width} of {all} entries.")]);
    }
}

/// Six significant digits at most.
fn probability(value: f64) -> String {
    let short = format!("{value:.5e}").parse().unwrap_or(value);
    if short != 0.0 && short < 1e-4 { format!("{short:e}") } else { short.to_string() }
}

/// Text that Markdown shows as it is, with anything invisible spelled out.
pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        match letter {
            ' ' => escaped.push('␣'),
            _ if letter.is_ascii_punctuation() => escaped.extend(['\\', letter]),
            _ => escaped.extend(letter.escape_debug()),
        }
    }
    escaped
}
