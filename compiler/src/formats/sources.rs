//! A model's text and the texts given beside it, laid end to end so that one [`Place`] can point into any of them.

use crate::diagnostics::{Diagnostic, Place};
use std::borrow::Cow;

pub(crate) struct Sources<'t> {
    pub text: Cow<'t, str>,
    /// What diagnostics call each text, and where it lies.
    parts: Vec<(String, Place)>,
}

impl<'t> Sources<'t> {
    pub fn new(name: &str, text: &'t str) -> Self {
        Sources { text: text.into(), parts: vec![(name.to_owned(), Place::new(0, text.len()))] }
    }

    pub fn add(&mut self, name: &str, text: &str) -> Place {
        self.text.to_mut().extend(["\n", text]);
        let place = Place::new(self.text.len() - text.len(), self.text.len());
        self.parts.push((name.to_owned(), place));
        place
    }

    /// The diagnostic, drawn under its line of the text that it is about.
    pub fn render(&self, diagnostic: &Diagnostic) -> String {
        let Place { start, end } = diagnostic.place;
        let (name, whole) = &self.parts[self.parts.partition_point(|part| part.1.start <= start) - 1];
        let place = Place { start: start - whole.start, end: end.clamp(start, whole.end) - whole.start };
        Diagnostic { place, ..diagnostic.clone() }.render(name, &self.text[whole.range()])
    }
}
