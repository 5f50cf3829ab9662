//! Charts, drawn from the top down.

use super::canvas::{Anchor, COLOURS, Canvas, FAINT, Font, HEADING, INK, MUTED, PLAIN, Point, QUIET, colour, point};
use super::{Scale, shorten};

const WIDTH: f64 = 860.0;

/// The room for the numbers at the left of a plot.
const GUTTER: f64 = 48.0;

/// The most panels, and the most lines in one.
const PANELS: usize = 24;
const LINES: usize = 2 * COLOURS;

/// A line, which breaks at any point that is not finite.
pub struct Series {
    pub name: String,
    pub points: Vec<(f64, f64)>,
}

/// A stretch of the horizontal axis, and each colour's share of it.
pub struct Shares {
    pub from: f64,
    pub to: f64,
    pub shares: Vec<f64>,
}

/// The part of the page that two axes span.
#[derive(Clone, Copy)]
struct Frame {
    corner: Point,
    size: Point,
    across: Scale,
    up: Scale,
}

impl Frame {
    fn at(&self, x: f64, y: f64) -> Point {
        self.corner + point(self.size.x * self.across.share(x), self.size.y * (1.0 - self.up.share(y)))
    }

    fn bottom(&self) -> f64 {
        self.corner.y + self.size.y
    }

    fn grid(&self, canvas: &mut Canvas) {
        for (value, label) in self.up.ticks((self.size.y / 26.0).floor()) {
            let left = self.at(f64::MIN, value);
            canvas.line(&[left, left + point(self.size.x, 0.0)], FAINT, 1.0);
            canvas.text(left - point(8.0, 0.0), Anchor::End, Font { size: 11.0, ..QUIET }, &label);
        }
    }

    fn axis(&self, canvas: &mut Canvas, name: &str) {
        let left = point(self.corner.x, self.bottom());
        canvas.line(&[left, left + point(self.size.x, 0.0)], MUTED, 1.0);
        for (value, label) in self.across.ticks((self.size.x / 75.0).floor().max(6.0)) {
            let foot = self.at(value, f64::MIN);
            canvas.line(&[foot, foot + point(0.0, 4.0)], MUTED, 1.0);
            canvas.text(foot + point(0.0, 14.0), Anchor::Middle, Font { size: 11.0, ..QUIET }, &label);
        }
        canvas.text(left + point(self.size.x / 2.0, 32.0), Anchor::Middle, QUIET, name);
    }

    fn curve(&self, canvas: &mut Canvas, series: &Series, colour: &str, width: f64) {
        for run in series.points.split(|(_, y)| !y.is_finite()).filter(|run| !run.is_empty()) {
            let points: Vec<_> = run.iter().map(|&(x, y)| self.at(x, y)).collect();
            canvas.line(&points, colour, width);
            if points.len() == 1 || series.points.len() <= 40 {
                points.iter().for_each(|&place| canvas.dot(place, width + 1.0, colour));
            }
        }
    }

    /// Each colour is drawn from the floor up, the highest first, so that no seam shows between them.
    fn layers(&self, canvas: &mut Canvas, columns: &[Shares]) {
        for layer in (0..columns.first().map_or(0, |first| first.shares.len())).rev() {
            let mut outline = vec![self.at(f64::MIN, 0.0)];
            for column in columns {
                let height = (column.shares[..=layer].iter().sum::<f64>() * 1e3).round() / 1e3;
                let (left, right) = (self.at(column.from, height), self.at(column.to, height));
                if outline.len() == 1 || outline.pop_if(|last| last.y == left.y).is_none() {
                    outline.push(left);
                }
                outline.push(right);
            }
            outline.push(self.at(f64::MAX, 0.0));
            canvas.polygon(&outline, colour(layer));
        }
    }
}

pub struct Chart {
    canvas: Canvas,
    title: String,
    /// Where the next part goes.
    top: f64,
}

/// Draws a swatch and a name for each colour, and gives the height that they take.
fn legend<'a>(canvas: &mut Canvas, corner: Point, width: f64, names: impl Iterator<Item = &'a String>) -> f64 {
    let mut next = point(0.0, 8.0);
    for (index, name) in names.enumerate() {
        let name = shorten(name, 40);
        if next.x > 0.0 && next.x + 16.0 + PLAIN.width(&name) > width {
            next = point(0.0, next.y + 18.0);
        }
        canvas.rectangle(corner + next - point(0.0, 5.5), point(11.0, 11.0), 2.0, colour(index), "none");
        canvas.text(corner + next + point(16.0, 0.0), Anchor::Start, PLAIN, &name);
        next.x += PLAIN.width(&name) + 32.0;
    }
    next.y + 14.0
}

impl Chart {
    pub fn new(title: &str, subtitle: &str) -> Chart {
        Chart { canvas: Canvas::titled(&shorten(title, 80), subtitle), title: title.into(), top: 0.0 }
    }

    pub fn heading(&mut self, name: &str, facts: &str) {
        let name = shorten(name, 60);
        self.canvas.text(point(0.0, self.top + 8.0), Anchor::Start, HEADING, &name);
        self.canvas.text(point(WIDTH, self.top + 8.0), Anchor::End, QUIET, facts);
        self.top += 26.0;
    }

    pub fn legend(&mut self, names: &[String]) {
        self.top += legend(&mut self.canvas, point(GUTTER, self.top), WIDTH - GUTTER, names.iter());
    }

    /// Takes the whole width for a plot under a title.
    fn frame(&mut self, title: &str, height: f64, across: Scale, up: Scale) -> Frame {
        self.canvas.text(point(GUTTER, self.top + 10.0), Anchor::Start, QUIET, title);
        let frame = Frame { corner: point(GUTTER, self.top + 22.0), size: point(WIDTH - GUTTER, height), across, up };
        self.top = frame.bottom() + 8.0;
        frame
    }

    /// A word for each step, if they fit.
    pub fn words(&mut self, title: &str, words: &[String]) {
        let pitch = (WIDTH - GUTTER) / words.len() as f64;
        let size = words.iter().map(|word| PLAIN.size * pitch * 0.95 / PLAIN.width(word)).fold(PLAIN.size, f64::min);
        if size >= 7.0 {
            let frame = self.frame(title, 12.0, Scale::UNIT, Scale::UNIT);
            for (at, word) in words.iter().enumerate() {
                let place = frame.corner + point(pitch * (at as f64 + 0.5), 6.0);
                self.canvas.text(place, Anchor::Middle, Font { size: size.floor(), ..PLAIN }, word);
            }
        }
    }

    pub fn trace(&mut self, title: &str, across: Scale, series: Series) {
        let up = Scale::spanning(series.points.iter().map(|point| point.1));
        let frame = self.frame(title, 130.0, across, up);
        frame.grid(&mut self.canvas);
        frame.curve(&mut self.canvas, &series, INK, if series.points.len() > 400 { 0.6 } else { 1.2 });
    }

    pub fn strip(&mut self, title: &str, across: Scale, columns: &[Shares]) {
        self.frame(title, 26.0, across, Scale::UNIT).layers(&mut self.canvas, columns);
    }

    /// Shares that add up to 1, over a named axis.
    pub fn stack(&mut self, title: &str, axis: &str, across: Scale, columns: &[Shares]) {
        let frame = self.frame(title, 120.0, across, Scale::UNIT);
        frame.grid(&mut self.canvas);
        frame.layers(&mut self.canvas, columns);
        frame.axis(&mut self.canvas, axis);
        self.top += 48.0;
    }

    /// Plots of lines side by side, each with its own title and vertical axis.
    pub fn panels(&mut self, axis: &str, panels: &[(String, Vec<Series>)]) {
        let points = panels.iter().flat_map(|panel| &panel.1).flat_map(|series| &series.points);
        let across = Scale::spanning(points.map(|point| point.0));
        let (columns, height) = if panels.len() == 1 { (1, 280.0) } else { (2, 170.0) };
        let pitch = (WIDTH + 30.0) / columns as f64;
        for row in panels[..panels.len().min(PANELS)].chunks(columns) {
            let mut above = 0.0_f64;
            for (column, (title, lines)) in row.iter().enumerate() {
                let corner = point(column as f64 * pitch + GUTTER, self.top);
                let part =
                    if lines.len() > LINES { format!(" (first {LINES} of {})", lines.len()) } else { String::new() };
                self.canvas.text(corner + point(0.0, 10.0), Anchor::Start, HEADING, &(shorten(title, 48) + &part));
                if lines.iter().any(|line| !line.name.is_empty()) {
                    let names = lines.iter().take(LINES).map(|line| &line.name);
                    above = above.max(legend(&mut self.canvas, corner + point(0.0, 22.0), pitch - 80.0, names));
                }
            }
            self.top += above + 28.0;
            for (column, (_, lines)) in row.iter().enumerate() {
                let lines = &lines[..lines.len().min(LINES)];
                let up = Scale::spanning(lines.iter().flat_map(|line| &line.points).map(|point| point.1)).rounded(5.0);
                let corner = point(column as f64 * pitch + GUTTER, self.top);
                let frame = Frame { corner, size: point(pitch - GUTTER - 30.0, height), across, up };
                frame.grid(&mut self.canvas);
                frame.axis(&mut self.canvas, axis);
                for (index, line) in lines.iter().enumerate() {
                    frame.curve(&mut self.canvas, line, colour(index), if index < COLOURS { 2.0 } else { 1.0 });
                }
            }
            self.top += height + 52.0;
        }
        if panels.len() > PANELS {
            let note = format!("{} more measures are not drawn", panels.len() - PANELS);
            self.canvas.text(point(0.0, self.top), Anchor::Start, QUIET, &note);
        }
    }

    pub fn finish(self) -> String {
        self.canvas.finish(&self.title)
    }
}
