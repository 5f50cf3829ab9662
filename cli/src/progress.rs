//! Shows how far a long run has come, if standard error is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// One line, which is cleared when the last copy of this is dropped.
#[derive(Clone)]
pub struct Meter(ProgressBar);

impl Meter {
    pub fn new() -> Meter {
        Meter(ProgressBar::no_length().with_finish(ProgressFinish::AndClear))
    }

    /// `describe` runs only if someone can see the line.
    pub fn show(&self, done: u64, total: Option<u64>, describe: impl FnOnce() -> String) {
        if self.0.is_hidden() {
            return;
        }
        if self.0.length() != total || self.0.message().is_empty() {
            let count = if total.is_some() { "{bar:30} {pos}/{len}" } else { "{spinner} {pos}" };
            let style = ProgressStyle::with_template(&format!("{{elapsed}} {count} {{wide_msg}}"));
            self.0.set_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
            total.map_or_else(|| self.0.unset_length(), |total| self.0.set_length(total));
        }
        self.0.set_position(done);
        self.0.set_message(describe());
    }
}
