//! The cells of CSV.

use super::{Out, json_number};
use std::borrow::Cow;
use std::io::{self, Write};

/// Text that a spreadsheet would run as a formula gains a `'` in front.
pub fn csv_text(text: &str) -> Cow<'_, str> {
    let is_number = || text.parse().is_ok_and(f64::is_finite);
    let is_formula = text.len() > 1 && text.trim_start().starts_with(['=', '+', '-', '@']) && !is_number();
    let guard = if is_formula { "'" } else { "" };
    if text.contains([',', ';', '"', '\t', '\n', '\r']) || text.trim() != text {
        format!("\"{guard}{}\"", text.replace('"', "\"\"")).into()
    } else if is_formula {
        format!("{guard}{text}").into()
    } else {
        text.into()
    }
}

/// The shortest digits that read back the same; `inf` and `-inf`; and nothing for what is not a number.
pub fn csv_number(out: &mut Out, value: f64) -> io::Result<()> {
    match value {
        _ if value.is_nan() => Ok(()),
        _ if value.is_infinite() => write!(out, "{value}"),
        _ => json_number(out, value),
    }
}
