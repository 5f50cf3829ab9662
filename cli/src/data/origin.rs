//! Where a sequence and its steps are in the data.

use crate::failure::Failure;
use kronmark_runtime::Error;

use std::fmt;

/// Where a sequence begins.
#[derive(Clone, Default)]
pub struct Origin {
    pub line: u64,
    /// The first word of a FASTA record's header, or a table's group, or else its file.
    pub name: Option<String>,
    pub steps: StepLines,
}

/// The line of each step in a table, as runs of evenly spaced lines.
#[derive(Clone, Default)]
pub struct StepLines(Vec<Run>);

#[derive(Clone, Copy)]
struct Run {
    step: usize,
    line: u64,
    stride: u64,
}

impl Run {
    fn line_of(self, step: usize) -> u64 {
        self.line + (step - self.step) as u64 * self.stride
    }
}

impl StepLines {
    /// Notes some steps on adjacent lines, after all the earlier ones.
    pub fn note_run(&mut self, step: usize, line: u64, count: usize) {
        // Three settle the stride of the run that the rest are in.
        (0..count.min(3)).for_each(|at| self.note(step + at, line + at as u64));
    }

    #[inline]
    fn note(&mut self, step: usize, line: u64) {
        match self.0.last_mut() {
            Some(run) if run.line_of(step) == line => {}
            Some(run) if run.step + 1 == step => run.stride = line - run.line,
            _ => self.0.push(Run { step, line, stride: 1 }),
        }
    }
}

impl Origin {
    pub fn at(line: u64, name: Option<String>) -> Origin {
        Origin { line, name, steps: StepLines::default() }
    }

    fn line_of(&self, step: usize) -> u64 {
        self.steps.0.iter().rfind(|run| run.step <= step).map_or(self.line, |run| run.line_of(step))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) if name.contains(char::is_control) => name.escape_debug().fmt(formatter),
            Some(name) => formatter.write_str(name),
            None => write!(formatter, "line {}", self.line),
        }
    }
}

/// An error of inference on some sequences, at its place in the data. Steps count from 1 there.
pub fn refusal(path: &str, error: Error, origins: &[Origin]) -> Failure {
    let origin = origins.get(error.sequence.unwrap_or(0));
    let line = origin.map(|origin| format!(":{}", origin.line_of(error.step.unwrap_or(0))));
    let step = error.step.map(|step| format!("step {}: ", step + 1)).unwrap_or_default();
    Failure::Refused(format!("{path}{}: {step}{}", line.unwrap_or_default(), error.kind))
}
