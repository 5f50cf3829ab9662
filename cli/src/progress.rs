//! Shows how far a long run has come, on one line of standard error if that is a terminal.

use indicatif::{ProgressBar, ProgressStyle};
use std::io::{self, IsTerminal, Read};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A short run shows nothing.
const PATIENCE: Duration = Duration::from_millis(500);

struct Line {
    is_seen: bool,
    began: Instant,
    label: String,
    /// The bar, and how it spells its count.
    shown: Option<(ProgressBar, &'static str)>,
}

static LINE: LazyLock<Mutex<Line>> = LazyLock::new(|| {
    Mutex::new(Line { is_seen: io::stderr().is_terminal(), began: Instant::now(), label: String::new(), shown: None })
});

fn line() -> MutexGuard<'static, Line> {
    LINE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Line {
    fn clear(&mut self) {
        self.shown.take().inspect(|shown| shown.0.finish_and_clear());
    }

    fn draw(&mut self, count: &'static str, done: u64, total: Option<u64>, describe: impl FnOnce() -> String) {
        if !self.is_seen || self.began.elapsed() < PATIENCE {
            return;
        } else if self.shown.as_ref().is_some_and(|shown| (shown.1, shown.0.length()) != (count, total)) {
            self.clear();
        }
        let (bar, _) = self.shown.get_or_insert_with(|| {
            let style = ProgressStyle::with_template(&format!("{{elapsed}} {count} {{wide_msg}}"));
            let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new).with_elapsed(self.began.elapsed());
            (bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner())), count)
        });
        bar.set_position(done);
        bar.set_message(self.label.clone() + &describe());
    }
}

/// `describe` runs only if someone can see the line.
pub fn show(done: u64, total: Option<u64>, describe: impl FnOnce() -> String) {
    line().draw(if total.is_some() { "{bar:30} {pos}/{len}" } else { "{spinner} {pos}" }, done, total, describe);
}

/// Says which of several runs the progress is that of.
pub fn label(label: String) {
    line().label = label;
}

/// Takes the line away, so that `write` can use the terminal.
pub fn aside<T>(write: impl FnOnce() -> T) -> T {
    let mut line = line();
    line.clear();
    if line.is_seen { write() } else { (drop(line), write()).1 }
}

/// Takes the line away for good.
pub fn stop() {
    let mut line = line();
    line.clear();
    line.is_seen = false;
}

/// A file whose reading is shown.
pub struct Watched<R> {
    input: R,
    done: u64,
    size: Option<u64>,
}

impl<R> Watched<R> {
    pub fn new(input: R, size: Option<u64>) -> Watched<R> {
        Watched { input, done: 0, size }
    }
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = if self.size.is_some() { "{bar:30} {bytes}/{total_bytes}" } else { "{spinner} {bytes}" };
        if self.done > 1 << 20 {
            line().draw(count, self.done, self.size, || "reading".into());
        }
        self.input.read(buffer).inspect(|&bytes| self.done += bytes as u64)
    }
}
