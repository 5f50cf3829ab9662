//! A diagram as SVG.

use super::arrows::{self, Shape};
use super::{Detail, Diagram, Label, Panel, State, layout};
use crate::picture::canvas::{Anchor, Canvas, FAINT, Font, HEADING, INK, MUTED, PLAIN, Point, QUIET, colour, point};
use crate::picture::{brief, shorten};

/// The width at which panels, and lines of states, wrap.
const PAGE: f64 = 980.0;

const LINE: f64 = 16.0;
const BAR: f64 = 50.0;
const NAME: usize = 40;

/// The most labels of one arrow.
const LABELS: usize = 4;

fn shape_of(state: &State) -> Shape {
    let name = HEADING.width(&shorten(&state.name, NAME));
    let width = |Detail(text, share): &Detail| PLAIN.width(text) + share.map_or(0.0, |_| BAR + 62.0);
    let (size, radius) = match state.details.iter().map(width).reduce(f64::max) {
        Some(details) => (point(details.max(name) + 24.0, 42.0 + LINE * state.details.len() as f64), 9.0),
        None => (point((name + 24.0).max(36.0), 36.0), 18.0),
    };
    Shape { centre: Point::default(), size, radius }
}

fn draw_state(canvas: &mut Canvas, state: &State, shape: &Shape, ink: &'static str) {
    let corner = shape.centre - shape.size * 0.5;
    canvas.rectangle(corner, shape.size, shape.radius, "#f5f8fb", ink);
    if state.is_end {
        canvas.rectangle(corner + point(3.0, 3.0), shape.size - point(6.0, 6.0), shape.radius - 3.0, "none", ink);
    }
    canvas.text(point(shape.centre.x, corner.y + 18.0), Anchor::Middle, HEADING, &shorten(&state.name, NAME));
    for (row, Detail(text, share)) in state.details.iter().enumerate() {
        let left = corner + point(12.0, 41.0 + LINE * row as f64);
        canvas.text(left, Anchor::Start, PLAIN, text);
        if let Some(share) = *share {
            let bar = left + point(shape.size.x - 24.0 - BAR - 52.0, -4.0);
            canvas.rectangle(bar, point(BAR, 8.0), 1.0, FAINT, "none");
            canvas.rectangle(bar, point(BAR * share, 8.0), 1.0, ink, "none");
            canvas.text(bar + point(BAR + 7.0, 4.0), Anchor::Start, QUIET, &brief(share));
        }
    }
}

/// The lines of text beside an arrow.
fn lines_of(labels: &[Label]) -> Vec<(String, Font)> {
    let font = |label: &Label| Font { colour: label.colour.map_or(INK, colour), ..PLAIN };
    let shown = if labels.len() > LABELS { LABELS - 1 } else { LABELS };
    let more = (labels.len() > LABELS).then(|| (format!("and {} more", labels.len() - shown), QUIET));
    labels.iter().take(shown).map(|label| (shorten(&label.text, NAME), font(label))).chain(more).collect()
}

fn size_of(lines: &[(String, Font)]) -> Point {
    point(lines.iter().map(|(text, font)| font.width(text)).fold(0.0, f64::max), 14.0 * lines.len() as f64)
}

fn arrange(panel: &Panel) -> Vec<Shape> {
    let mut shapes: Vec<_> = panel.states.iter().map(shape_of).collect();
    let largest = |sizes: &mut dyn Iterator<Item = Point>| {
        sizes.fold(Point::default(), |most, size| point(most.x.max(size.x), most.y.max(size.y)))
    };
    let state = largest(&mut shapes.iter().map(|shape| shape.size));
    let label = largest(&mut panel.moves.values().map(|labels| size_of(&lines_of(labels))));
    let pitch = state + point((label.x + 30.0).max(state.y * 0.9).max(60.0), 2.0 * label.y + 62.0);
    let moves: Vec<_> = panel.moves.keys().copied().filter(|(from, to)| from != to).collect();
    let row = ((PAGE / pitch.x) as usize).max(4).max(shapes.len().isqrt());
    for (place, shape) in layout::place(shapes.len(), &moves, row).into_iter().zip(&mut shapes) {
        shape.centre = point(place.x * pitch.x, place.y * pitch.y);
        // Cards look better all of one width.
        shape.size.x = if shape.size.y > 36.0 { state.x } else { shape.size.x };
    }
    shapes
}

struct Arrow {
    curve: Vec<Point>,
    /// The places that the label could have, the best first, each with its direction from there.
    spots: Vec<(Point, Point)>,
    lines: Vec<(String, Font)>,
    ink: &'static str,
    width: f64,
}

impl Arrow {
    fn new(curve: Vec<Point>, labels: &[Label]) -> Arrow {
        let spot = |at: usize, side: f64| (curve[at], (curve[at + 1] - curve[at - 1]).unit().left() * side);
        let spots = [1.0, -1.0].into_iter().flat_map(|side| [10, 8, 12, 6, 14, 4].map(|at| spot(at, side))).collect();
        let is_one_colour = labels.iter().all(|label| label.colour == labels[0].colour);
        let ink = labels[0].colour.filter(|_| is_one_colour).map_or(MUTED, colour);
        let width = labels[0].probability.map_or(1.4, |probability| 1.0 + 1.6 * probability);
        Arrow { curve, spots, lines: lines_of(labels), ink, width }
    }
}

fn arrows_of(panel: &Panel, shapes: &[Shape]) -> Vec<Arrow> {
    let (mut all, mut taken) = (Vec::new(), vec![Vec::new(); shapes.len()]);
    for (&(from, to), labels) in panel.moves.iter().filter(|((from, to), _)| from != to) {
        let curve = arrows::between(shapes, from, to, panel.moves.contains_key(&(to, from)));
        taken[from].push((curve[0] - shapes[from].centre).unit());
        taken[to].push((curve[curve.len() - 1] - shapes[to].centre).unit());
        all.push(Arrow::new(curve, labels));
    }
    for (&(at, _), labels) in panel.moves.iter().filter(|((from, to), _)| from == to) {
        let direction = arrows::freest(&taken[at], point(0.0, -1.0));
        taken[at].push(direction);
        all.push(Arrow::new(arrows::around(&shapes[at], direction), labels));
    }
    for (at, text) in panel.starts() {
        let outward = if shapes[at].centre.x > shapes[0].centre.x { 1.0 } else { -1.0 };
        let direction = arrows::freest(&taken[at], point(outward, 0.0));
        let tip = shapes[at].edge_towards(direction);
        let (tail, lines) = (tip + direction * 24.0, vec![(text, QUIET)]);
        all.push(Arrow { curve: vec![tail, tip], spots: vec![(tail, direction)], lines, ink: MUTED, width: 1.2 });
    }
    all
}

fn draw_panel(panel: &Panel) -> Canvas {
    let (mut canvas, shapes) = (Canvas::new(), arrange(panel));
    let all = arrows_of(panel, &shapes);
    all.iter().for_each(|arrow| arrows::draw(&mut canvas, &arrow.curve, arrow.ink, arrow.width));
    for (at, (state, shape)) in panel.states.iter().zip(&shapes).enumerate() {
        // A hidden state has the colour that it has in a decoded sequence.
        let is_coloured = !state.details.is_empty() && shapes.len() <= crate::picture::COLOURS;
        draw_state(&mut canvas, state, shape, colour(if is_coloured { at } else { 0 }));
    }
    let mut obstacles = shapes;
    if all.len() <= 200 {
        let speck = |&centre: &Point| Shape { centre, size: point(3.0, 3.0), radius: 0.0 };
        obstacles.extend(all.iter().flat_map(|arrow| arrow.curve.iter().map(speck)));
    }
    for arrow in &all {
        let boxes =
            arrow.spots.iter().map(|&(place, direction)| Shape::beside(place, direction, size_of(&arrow.lines)));
        let crowding = |shape: &Shape| obstacles.iter().map(|other| other.overlap(shape)).sum::<f64>() as u64;
        let Some(chosen) = boxes.min_by_key(crowding) else { continue };
        for (row, (text, font)) in arrow.lines.iter().enumerate() {
            let place = chosen.centre + point(0.0, 14.0 * (row as f64 + 0.5) - chosen.size.y / 2.0);
            canvas.text(place, Anchor::Middle, *font, text);
        }
        obstacles.push(chosen);
    }
    canvas
}

/// A panel in a frame with its name, if it has one.
fn framed(panel: &Panel) -> Canvas {
    let (inside, name) = (draw_panel(panel), shorten(&panel.name, NAME));
    if name.is_empty() {
        return inside;
    }
    let (mut canvas, width) = (Canvas::new(), inside.size().x.max(HEADING.width(&name)));
    canvas.rectangle(Point::default(), point(width + 28.0, inside.size().y + 50.0), 8.0, "none", FAINT);
    canvas.text(point(14.0, 18.0), Anchor::Start, HEADING, &name);
    canvas.place(&inside, point(14.0, 36.0));
    canvas
}

impl Diagram {
    pub fn to_svg(&self) -> String {
        let (mut canvas, mut next) = (Canvas::titled(&shorten(&self.title, 80), &self.subtitle), Point::default());
        let panels: Vec<_> = self.panels.iter().map(framed).collect();
        let area: f64 = panels.iter().map(|panel| panel.size().x * panel.size().y).sum();
        for panel in panels {
            if next.x > 0.0 && next.x + panel.size().x > PAGE.max(area.sqrt()) {
                next = point(0.0, canvas.high.y + 14.0);
            }
            canvas.place(&panel, next);
            next.x += panel.size().x + 14.0;
        }
        let indent = self.notes.iter().map(|note| HEADING.width(&shorten(&note.name, NAME))).fold(0.0, f64::max);
        let top = canvas.high.y + 24.0;
        for (row, note) in self.notes.iter().enumerate() {
            let left = point(0.0, top + 19.0 * row as f64);
            let font = Font { size: 12.0, colour: note.colour.map_or(INK, colour), ..HEADING };
            canvas.text(left, Anchor::Start, font, &shorten(&note.name, NAME));
            canvas.text(left + point(indent + 10.0, 0.0), Anchor::Start, PLAIN, &shorten(&note.text, 160));
        }
        canvas.finish(&self.title)
    }
}
