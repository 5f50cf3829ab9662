//! Pictures: charts of numbers, and diagrams of states and moves.

mod canvas;
mod chart;
mod graph;
mod scale;

pub use canvas::COLOURS;
pub use chart::{Chart, Series, Shares};
pub use graph::{Detail, Diagram, Label, Note, Panel, State};
pub use scale::Scale;

/// Four significant digits at most, but more for a probability that would round to 1.
pub fn brief(value: f64) -> String {
    let rounded = |digits: usize| format!("{value:.digits$e}").parse().unwrap_or(value);
    let short = (3..17).map(rounded).find(|&short: &f64| short != 1.0).unwrap_or(1.0);
    let short = if (value - 1.0).abs() < 1e-14 { 1.0 } else { short + 0.0 };
    if short == 0.0 || (1e-4..1e6).contains(&short.abs()) { short.to_string() } else { format!("{short:e}") }
}

/// Text of at most so many characters, with anything invisible spelled out.
pub fn shorten(text: &str, most: usize) -> String {
    let mut shown = String::new();
    for letter in text.chars().take(if text.chars().nth(most).is_some() { most - 1 } else { most }) {
        match letter {
            // XML has no way to write these.
            '\0'..' ' | '\u{7f}'..'\u{a0}' | '\u{fffe}' | '\u{ffff}' => shown.extend(letter.escape_debug()),
            _ => shown.push(letter),
        }
    }
    shown + if text.chars().nth(most).is_some() { "…" } else { "" }
}
