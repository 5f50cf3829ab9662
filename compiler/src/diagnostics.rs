//! Errors and warnings: gathering them, and drawing them under the text that they are about.

use crate::limits;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

/// Why a model was refused. It displays every diagnostic, with its file, line, column and snippet.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(pub(crate) String);

impl Error {
    /// An error that has no place in a model's text.
    pub(crate) fn plain(message: impl fmt::Display) -> Error {
        Error(format!("error: {message}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

// A build script's `?` and `unwrap` print with `Debug`, and the snippets must survive that.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "\n{self}")
    }
}

impl std::error::Error for Error {}

/// A range of bytes in a model's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub start: u32,
    pub end: u32,
}

impl Place {
    /// Offsets fit in `u32` because texts are no longer than [`limits::SOURCE_BYTES`].
    pub fn new(start: usize, end: usize) -> Place {
        Place { start: start as u32, end: end as u32 }
    }

    pub fn to(self, last: Place) -> Place {
        Place { start: self.start, end: last.end }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Stands for a result whose error has been reported, so that nothing which follows from it is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Failed;

pub(crate) type Outcome<T> = Result<T, Failed>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    pub severity: Severity,
    pub place: Place,
    pub message: String,
    pub help: Option<String>,
    /// How many later diagnostics fell on the same place, as they do in loops.
    pub repeats: usize,
}

impl Diagnostic {
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    fn footers(&self) -> impl Iterator<Item = (&'static str, String)> {
        let plural = if self.repeats == 1 { "" } else { "s" };
        let repeats = (self.repeats > 0).then(|| ("note", format!("this fails {} more time{plural}", self.repeats)));
        self.help.clone().map(|help| ("help", help)).into_iter().chain(repeats)
    }

    /// The words alone, for rustc to draw.
    pub fn words(&self) -> String {
        self.footers().fold(self.message.clone(), |words, (kind, footer)| format!("{words}\n{kind}: {footer}"))
    }

    /// The diagnostic drawn as rustc would, under its line of the file.
    pub fn render(&self, path: &str, text: &str) -> String {
        // The renderer indexes all that it is given, and a file may be one line of millions of bytes.
        let Range { start, end } = self.place.range();
        let line_start = text[..start].rfind('\n').map_or(0, |before| before + 1);
        let first = boundary(text, start.saturating_sub(MARGIN).max(line_start));
        let end = boundary(text, end.min(start + 16 * MARGIN));
        let shown = &text[first..boundary(text, end + MARGIN)];
        let line = 1 + text[..line_start].matches('\n').count();

        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let snippet = Snippet::source(shown).path(path).line_start(line);
        let snippet = snippet.annotation(AnnotationKind::Primary.span(start - first..end - first));
        let footers = self.footers().map(|(kind, footer)| Level::NOTE.with_name(kind).message(footer));
        let drawing =
            Renderer::plain().render(&[level.primary_title(&self.message).element(snippet).elements(footers)]);
        let origin = |from: usize| format!(":{line}:{}\n", 1 + text[from..start].chars().count());
        drawing.replacen(&origin(first), &origin(line_start), 1)
    }
}

/// The bytes of a line that are kept on each side of a place, and of a message at each of its ends.
const MARGIN: usize = 1000;

/// The last offset between characters that is no later than this one.
fn boundary(text: &str, offset: usize) -> usize {
    (0..=offset.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0)
}

/// A message may quote a name of any length.
fn shortened(mut message: String) -> String {
    if message.len() > 3 * MARGIN {
        message.replace_range(boundary(&message, MARGIN)..boundary(&message, message.len() - MARGIN), "…");
        message.shrink_to_fit();
    }
    message
}

/// The diagnostics of one model, at most one of a severity for each place.
#[derive(Default)]
pub(crate) struct Report {
    found: BTreeMap<(Severity, Place), Diagnostic>,
}

impl Report {
    pub fn add(&mut self, severity: Severity, place: Place, message: String, help: Option<String>) {
        let full = self.is_full();
        if let Some(first) = self.found.get_mut(&(severity, place)) {
            first.repeats += 1;
        } else if !full {
            let (message, help) = (shortened(message), help.map(shortened));
            self.found.insert((severity, place), Diagnostic { severity, place, message, help, repeats: 0 });
        }
    }

    pub fn error(&mut self, place: Place, message: impl Into<String>) -> Failed {
        self.add(Severity::Error, place, message.into(), None);
        Failed
    }

    pub fn error_with_help(&mut self, place: Place, message: impl Into<String>, help: impl Into<String>) -> Failed {
        self.add(Severity::Error, place, message.into(), Some(help.into()));
        Failed
    }

    /// Says that there are too many of some things.
    pub fn past_limit(&mut self, place: Place, things: &str, limit: usize) -> Failed {
        self.error(place, format!("the {things} pass the limit of {limit}"))
    }

    pub fn too_nested(&mut self, place: Place) -> Failed {
        self.error(place, format!("nesting passes the limit of {}", limits::NESTING))
    }

    pub fn warn(&mut self, place: Place, message: String) {
        let help = "if that is intended, put `#[allow(unused)]` on the model";
        self.add(Severity::Warning, place, message, Some(help.into()));
    }

    pub fn has_errors(&self) -> bool {
        self.found.keys().next().is_some_and(|key| key.0 == Severity::Error)
    }

    pub fn is_full(&self) -> bool {
        self.found.len() >= limits::DIAGNOSTICS
    }

    /// The errors and then the warnings, each in the order of the text.
    pub fn finish(self) -> Vec<Diagnostic> {
        let full = self.is_full();
        let mut all: Vec<_> = self.found.into_values().collect();
        if let (true, Some(last)) = (full, all.last_mut()) {
            last.message += &format!(" (stopping after {} diagnostics)", limits::DIAGNOSTICS);
        }
        all
    }
}

/// The candidate that `name` is most likely a misspelling of, if any is close.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = (name.chars().count() / 3).min(3);
    let lowered = name.to_lowercase();
    let similar_length = |other: &&str| other.len().abs_diff(name.len()) <= 2 * allowed && other.len() <= 100;
    let distances = candidates.into_iter().filter(similar_length);
    let distances = distances.map(|other| (strsim::osa_distance(&lowered, &other.to_lowercase()), other));
    distances.filter(|&(distance, _)| distance <= allowed).min_by_key(|&(distance, _)| distance).map(|found| found.1)
}

/// The first few names in backticks, joined as in a sentence.
pub(crate) fn list_names(mut names: impl ExactSizeIterator<Item = String>) -> String {
    let mut shown: Vec<_> = names.by_ref().take(5).map(|name| format!("`{name}`")).collect();
    let last = if names.len() > 0 { format!("{} more", names.len()) } else { shown.pop().unwrap_or_default() };
    if shown.is_empty() { last } else { format!("{} and {last}", shown.join(", ")) }
}

/// A count with its noun, such as "1 state" or "2 states".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
