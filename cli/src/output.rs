//! Writes results as they come, so that no output is held whole in memory.

use kronmark_compiler::Set;
use kronmark_runtime::Label;
use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write};

pub type Out = BufWriter<StdoutLock<'static>>;

/// Writes to standard error. If that is closed there is nobody to tell.
pub fn diagnose(message: &impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// The spelling of each member of a set, worked out once.
pub struct Names(Vec<String>);

impl Names {
    pub fn spelled(set: &Set, spell: impl FnMut(String) -> String) -> Names {
        Names(set.names().map(spell).collect())
    }

    /// JSON strings, or text that keeps to one line of a table.
    pub fn new(set: &Set, json: bool) -> Names {
        Names::spelled(set, |name| match json {
            true => serde_json::Value::from(name).to_string(),
            false if name.contains(char::is_control) => name.escape_debug().to_string(),
            false => name,
        })
    }

    pub fn all(&self) -> &[String] {
        &self.0
    }

    pub fn get(&self, member: impl Label) -> &str {
        &self.0[member.number() as usize]
    }

    pub fn write_joined(&self, out: &mut impl Write, members: &[impl Label], separator: &str) -> io::Result<()> {
        joined(out, members, separator, |out, &member| out.write_all(self.get(member).as_bytes()))
    }

    /// Writes `"key":[…]`, given names that are JSON strings.
    pub fn write_field(&self, out: &mut Out, key: &str, members: &[impl Label]) -> io::Result<()> {
        write!(out, "\"{key}\":[")?;
        self.write_joined(out, members, ",")?;
        out.write_all(b"]")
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

/// The shortest digits that read back the same, or `null` for the logarithm of 0.
pub fn json_number(out: &mut Out, value: f64) -> io::Result<()> {
    Ok(serde_json::to_writer(out, &value)?)
}

/// The frame around a command's results: `{"sequences":[{…},…]}`, or a table's heading.
pub struct Listing {
    pub json: bool,
    heading: &'static str,
    between: &'static str,
    started: bool,
}

impl Listing {
    /// Nothing is written before the first result, so that refused data leaves no stray heading.
    pub fn new(json: bool, heading: &'static str, between: &'static str) -> Listing {
        let (heading, between) = if json { ("{\"sequences\":[\n{", "},\n{") } else { (heading, between) };
        Listing { json, heading, between, started: false }
    }

    pub fn begin_sequence(&mut self, out: &mut Out) -> io::Result<()> {
        let started = std::mem::replace(&mut self.started, true);
        out.write_all(if started { self.between } else { self.heading }.as_bytes())
    }

    /// There has been at least one sequence.
    pub fn finish(&self, out: &mut Out) -> io::Result<()> {
        out.write_all(if self.json { b"}\n]}\n" } else { b"" })
    }
}
