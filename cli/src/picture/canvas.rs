//! Shapes and text in SVG. All text passes through here, and is escaped.

use super::shorten;
use std::ops::{Add, Mul, Sub};

pub const COLOURS: usize = 10;

/// The first ones stay apart for colour-blind readers. The last is for the rest of a crowd.
const PALETTE: [&str; COLOURS] =
    ["#2b6cb0", "#e08a1e", "#1f9d7a", "#c8473f", "#8461b8", "#4fb3d9", "#c9649f", "#8a6a3d", "#93a528", "#9aa3ad"];

pub const INK: &str = "#1f2933";
pub const MUTED: &str = "#616e7c";
pub const FAINT: &str = "#e1e5ea";

pub fn colour(index: usize) -> &'static str {
    PALETTE[index % COLOURS]
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

pub fn point(x: f64, y: f64) -> Point {
    Point { x, y }
}

impl Add for Point {
    type Output = Point;
    fn add(self, other: Point) -> Point {
        point(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Point;
    fn sub(self, other: Point) -> Point {
        self + other * -1.0
    }
}

impl Mul<f64> for Point {
    type Output = Point;
    fn mul(self, factor: f64) -> Point {
        point(self.x * factor, self.y * factor)
    }
}

impl Point {
    pub fn length(self) -> f64 {
        (self.x * self.x + self.y * self.y).sqrt()
    }

    pub fn unit(self) -> Point {
        self * (1.0 / self.length().max(1e-12))
    }

    /// A quarter turn to the left, as seen on the page.
    pub fn left(self) -> Point {
        point(self.y, -self.x)
    }

    pub fn dot(self, other: Point) -> f64 {
        self.x * other.x + self.y * other.y
    }
}

impl std::fmt::Display for Point {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:.1},{:.1}", self.x, self.y)
    }
}

#[derive(Clone, Copy)]
pub struct Font {
    pub size: f64,
    pub colour: &'static str,
    pub is_bold: bool,
}

pub const TITLE: Font = Font { size: 18.0, colour: INK, is_bold: true };
pub const HEADING: Font = Font { size: 13.0, colour: INK, is_bold: true };
pub const PLAIN: Font = Font { size: 12.0, colour: INK, is_bold: false };
pub const QUIET: Font = Font { size: 12.0, colour: MUTED, is_bold: false };

impl Font {
    /// An estimate on the wide side, since the viewer chooses the typeface.
    pub fn width(self, text: &str) -> f64 {
        let ems = |letter: char| match letter {
            'i' | 'j' | 'l' | 'f' | 't' | 'r' | 'I' | ' ' | '.' | ',' | ':' | ';' | '(' | ')' | '[' | ']' | '-' => 0.34,
            'm' | 'w' | 'M' | 'W' | '…' | '\u{2e80}'.. => 1.0,
            _ if letter.is_uppercase() => 0.72,
            _ => 0.58,
        };
        text.chars().map(ems).sum::<f64>() * self.size * if self.is_bold { 1.07 } else { 1.0 }
    }
}

#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

/// A drawing that knows how far it reaches.
pub struct Canvas {
    body: String,
    pub low: Point,
    pub high: Point,
}

fn escape(text: &str) -> String {
    shorten(text, usize::MAX).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

impl Canvas {
    pub fn new() -> Canvas {
        Canvas { body: String::new(), low: point(f64::MAX, f64::MAX), high: point(f64::MIN, f64::MIN) }
    }

    /// A canvas with a title, and any subtitle, above the origin.
    pub fn titled(title: &str, subtitle: &str) -> Canvas {
        let mut canvas = Canvas::new();
        canvas.text(point(0.0, if subtitle.is_empty() { -20.0 } else { -42.0 }), Anchor::Start, TITLE, title);
        canvas.text(point(0.0, -20.0), Anchor::Start, QUIET, subtitle);
        canvas
    }

    pub fn cover(&mut self, place: Point) {
        self.low = point(self.low.x.min(place.x), self.low.y.min(place.y));
        self.high = point(self.high.x.max(place.x), self.high.y.max(place.y));
    }

    pub fn size(&self) -> Point {
        self.high - self.low
    }

    /// `place` is halfway up the text.
    pub fn text(&mut self, place: Point, anchor: Anchor, font: Font, text: &str) {
        let (name, before) = match anchor {
            _ if text.is_empty() => return,
            Anchor::Start => ("start", 0.0),
            Anchor::Middle => ("middle", 0.5),
            Anchor::End => ("end", 1.0),
        };
        let (width, Font { size, colour, .. }) = (font.width(text), font);
        self.cover(place - point(width * before, size * 0.6));
        self.cover(place + point(width * (1.0 - before), size * 0.6));
        let (x, y, weight) = (place.x, place.y + 0.35 * size, if font.is_bold { " font-weight=\"bold\"" } else { "" });
        self.body += &format!(
            "<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{name}\" font-size=\"{size}\" fill=\"{colour}\"{weight}>{}</text>\n",
            escape(text)
        );
    }

    pub fn rectangle(&mut self, corner: Point, size: Point, radius: f64, fill: &str, stroke: &str) {
        self.cover(corner);
        self.cover(corner + size);
        let (Point { x, y }, Point { x: width, y: height }) = (corner, size);
        self.body += &format!(
            "<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" rx=\"{radius:.1}\" fill=\"{fill}\" stroke=\"{stroke}\"/>\n"
        );
    }

    fn spell(&mut self, points: &[Point]) -> String {
        points.iter().for_each(|&place| self.cover(place));
        points.iter().map(Point::to_string).collect::<Vec<_>>().join(" ")
    }

    pub fn line(&mut self, points: &[Point], stroke: &str, width: f64) {
        let points = self.spell(points);
        self.body +=
            &format!("<polyline points=\"{points}\" fill=\"none\" stroke=\"{stroke}\" stroke-width=\"{width:.1}\"/>\n");
    }

    pub fn polygon(&mut self, points: &[Point], fill: &str) {
        let points = self.spell(points);
        self.body += &format!("<polygon points=\"{points}\" fill=\"{fill}\"/>\n");
    }

    pub fn dot(&mut self, centre: Point, radius: f64, fill: &str) {
        self.rectangle(centre - point(radius, radius), point(radius, radius) * 2.0, radius, fill, "none");
    }

    /// Draws another canvas with its top left at `corner`.
    pub fn place(&mut self, other: &Canvas, corner: Point) {
        self.cover(corner);
        self.cover(corner + other.size());
        self.body += &format!("<g transform=\"translate({})\">\n{}</g>\n", corner - other.low, other.body);
    }

    /// The file. Its white ground keeps it legible on a dark page.
    pub fn finish(self, title: &str) -> String {
        let margin = point(20.0, 20.0);
        let (Point { x, y }, Point { x: width, y: height }) = (self.low - margin, self.size() + margin * 2.0);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" \
             viewBox=\"{x:.0} {y:.0} {width:.0} {height:.0}\" font-family=\"Helvetica, Arial, sans-serif\" \
             stroke-linejoin=\"round\" stroke-linecap=\"round\" role=\"img\">\n<title>{}</title>\n\
             <rect x=\"{x:.0}\" y=\"{y:.0}\" width=\"{width:.0}\" height=\"{height:.0}\" fill=\"#fff\"/>\n{}</svg>\n",
            escape(title),
            self.body
        )
    }
}
