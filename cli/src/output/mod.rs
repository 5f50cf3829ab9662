//! Writes results as they come, so that no output is held whole in memory.

mod files;
mod names;
mod numbers;
mod origin;
mod parallel;
mod spreadsheet;
mod stdout;

pub use files::{Pending, unwritable};
pub use names::{Names, Spelling, Style};
pub use numbers::{count, json_number, significant, six_places, whole};
pub use parallel::{PIECE, in_pieces};
pub use spreadsheet::{csv_number, csv_text};
pub use stdout::{Out, in_turn, open};

use crate::{progress, ranks};
use serde_json::Value;
use std::fmt::Display;
use std::io::{self, Write};

/// The keys and values of a report.
pub type Fields = Vec<(&'static str, Value)>;

/// Writes to standard error. If that is closed there is nobody to tell.
pub fn complain(message: &impl Display) {
    let _ = progress::aside(|| writeln!(io::stderr(), "{message}"));
}

/// Writes a warning or a note, which every rank has.
pub fn diagnose(message: &impl Display) {
    if ranks::is_first() {
        complain(message);
    }
}

/// Text that keeps to one line of a table.
pub fn one_line(text: String) -> String {
    if text.contains(char::is_control) { text.escape_debug().to_string() } else { text }
}

/// Writes one JSON object, or a table with a line for each field and indented ones for the parts of a field.
pub fn write_fields(out: &mut Out, json: bool, fields: &[(&str, Value)]) -> io::Result<()> {
    if json {
        return writeln!(out, "{}", Value::from_iter(fields.iter().cloned()));
    }
    let mut lines = Vec::new();
    for (key, value) in fields {
        let key = key.replace('_', " ");
        match value {
            Value::Object(parts) if parts.is_empty() => {}
            Value::Object(parts) => {
                lines.push((key, String::new()));
                lines.extend(parts.iter().map(|(name, part)| (format!("  {name}"), in_words(part))));
            }
            Value::Array(parts) => {
                lines.push((key, parts.len().to_string()));
                lines.extend(parts.iter().map(|part| (String::new(), in_words(part))));
            }
            _ => lines.push((key, in_words(value))),
        }
    }
    let width = lines.iter().map(|line| line.0.chars().count()).max().unwrap_or(0).min(100);
    lines
        .into_iter()
        .try_for_each(|(key, value)| writeln!(out, "{}", one_line(format!("{key:width$}  {value}")).trim_end()))
}

fn in_words(value: &Value) -> String {
    match value {
        Value::Null => "unknown".into(),
        Value::Bool(truth) => if *truth { "yes" } else { "no" }.into(),
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        Value::Array(items) if items.len() > 20 => {
            format!("{} … ({} in all)", in_words(&items[..20].into()), items.len())
        }
        Value::Array(items) => items.iter().map(in_words).collect::<Vec<_>>().join(" "),
        Value::Object(parts) => {
            parts.iter().map(|(key, part)| format!("{key}: {}", in_words(part))).collect::<Vec<_>>().join("; ")
        }
    }
}

pub fn joined<W: Write, T>(
    out: &mut W,
    items: impl IntoIterator<Item = T>,
    separator: &str,
    mut write: impl FnMut(&mut W, T) -> io::Result<()>,
) -> io::Result<()> {
    let mut before = "";
    for item in items {
        out.write_all(std::mem::replace(&mut before, separator).as_bytes())?;
        write(out, item)?;
    }
    Ok(())
}

/// The frame around a command's results: `{"sequences":[{…},…]}`, or a table's heading.
pub struct Listing {
    pub json: bool,
    heading: String,
    between: &'static str,
}

impl Listing {
    /// Nothing is written before the first result, so that refused data leaves no stray heading.
    pub fn new(json: bool, heading: &str, between: &'static str) -> Self {
        let (heading, between) = if json { ("{\"sequences\":[\n{", "},\n{") } else { (heading, between) };
        Listing { json, heading: heading.into(), between }
    }

    /// Begins the result for the sequence that has so many before it.
    pub fn begin_sequence(&self, out: &mut Out, before: usize) -> io::Result<()> {
        out.write_all(if before > 0 { self.between } else { &self.heading }.as_bytes())
    }

    /// There has been at least one sequence.
    pub fn finish(&self, out: &mut Out) -> io::Result<()> {
        out.write_all(if self.json { b"}\n]}\n" } else { b"" })
    }
}
