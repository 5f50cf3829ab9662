//! Identifiers for a file that is being written.

use crate::formats::sets::as_name;
use std::collections::{HashMap, HashSet};

pub(super) struct Names {
    taken: HashSet<String>,
    /// How often each name has been asked for.
    asked: HashMap<String, usize>,
}

impl Names {
    /// `reserved` has spaces between its words.
    pub fn new(reserved: &str) -> Names {
        Names { taken: reserved.split_whitespace().map(String::from).collect(), asked: HashMap::new() }
    }

    pub fn reserve(&mut self, name: &str) {
        self.taken.insert(name.to_owned());
    }

    /// An ASCII identifier like `wanted` that nothing else has.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let stem = as_name(wanted);
        loop {
            let count = self.asked.entry(stem.clone()).or_default();
            *count += 1;
            let name = if *count == 1 { stem.clone() } else { format!("{stem}_{count}") };
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

/// A text as a JSON string, which is also how a note quotes it. It is all ASCII, and on one line.
pub(super) fn quoted(text: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ (b'"' | b'\\')) => format!("\\{}", char::from(byte)),
        Ok(byte @ b' '..=b'~') => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    format!("\"{}\"", text.encode_utf16().map(escape).collect::<String>())
}
