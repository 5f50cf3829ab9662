//! The curves between states, and room for their labels.

use crate::picture::canvas::{Canvas, Point, point};
use std::f64::consts::TAU;

/// The straight pieces in a curve.
const PIECES: usize = 20;

/// A rectangle with round corners.
#[derive(Clone, Copy)]
pub struct Shape {
    pub centre: Point,
    pub size: Point,
    pub radius: f64,
}

impl Shape {
    /// Negative inside.
    fn distance(&self, place: Point) -> f64 {
        let away = place - self.centre;
        let beyond = point(away.x.abs(), away.y.abs()) - self.size * 0.5 + point(self.radius, self.radius);
        point(beyond.x.max(0.0), beyond.y.max(0.0)).length() + beyond.x.max(beyond.y).min(0.0) - self.radius
    }

    /// Where a curve that is inside at one parameter, and outside at another, crosses the edge.
    fn crossing(&self, curve: impl Fn(f64) -> Point, mut inside: f64, mut outside: f64) -> f64 {
        for _ in 0..24 {
            let middle = (inside + outside) / 2.0;
            *(if self.distance(curve(middle)) < 1.5 { &mut inside } else { &mut outside }) = middle;
        }
        outside
    }

    pub fn edge_towards(&self, direction: Point) -> Point {
        let ray = |reach: f64| self.centre + direction * reach;
        ray(self.crossing(ray, 0.0, self.size.length()))
    }

    pub fn overlap(&self, other: &Shape) -> f64 {
        let (reach, away) = ((self.size + other.size) * 0.5, self.centre - other.centre);
        (reach.x - away.x.abs()).max(0.0) * (reach.y - away.y.abs()).max(0.0)
    }

    /// A box of some size, beside a place in some direction.
    pub fn beside(place: Point, direction: Point, size: Point) -> Shape {
        let reach = (direction.x.abs() * size.x + direction.y.abs() * size.y) / 2.0 + 3.0;
        Shape { centre: place + direction * reach, size, radius: 0.0 }
    }
}

fn sample(curve: impl Fn(f64) -> Point, first: f64, last: f64) -> Vec<Point> {
    (0..=PIECES).map(|at| curve(first + (last - first) * at as f64 / PIECES as f64)).collect()
}

/// A curve from one state to another that passes the rest. With one coming back, each keeps to its left.
pub fn between(shapes: &[Shape], from: usize, to: usize, is_paired: bool) -> Vec<Point> {
    let (start, end) = (shapes[from].centre, shapes[to].centre);
    let (length, side) = ((end - start).length(), (end - start).unit().left());
    let curve = |bend: f64| {
        let at = |t: f64| start + (end - start) * t + side * (4.0 * bend * t * (1.0 - t));
        sample(at, shapes[from].crossing(at, 0.0, 0.5), shapes[to].crossing(at, 1.0, 0.5))
    };
    let is_near = |shape: &&Shape| (shape.centre - (start + end) * 0.5).length() < length / 2.0 + shape.size.length();
    let others: Vec<_> = shapes.iter().filter(is_near).filter(|it| it.centre != start && it.centre != end).collect();
    let hits = |curve: &Vec<Point>| curve.iter().filter(|&&at| others.iter().any(|it| it.distance(at) < 10.0)).count();
    let least = if is_paired { (length * 0.09).clamp(12.0, 26.0) } else { 0.0 };
    let bends = [0.0, 0.1, -0.1, 0.18, -0.18, 0.28, -0.28].into_iter().filter(|&share| !is_paired || share >= 0.0);
    bends.map(|share| curve(least + share * length)).min_by_key(hits).unwrap_or_default()
}

/// The direction that is farthest from those taken, leaning to the one preferred.
pub fn freest(taken: &[Point], preferred: Point) -> Point {
    let room = |direction: &Point| {
        let nearest = taken.iter().map(|other| other.dot(*direction)).fold(0.25, f64::max);
        0.1 * preferred.dot(*direction) - nearest
    };
    let directions = (0..16).map(|at| f64::from(at) * TAU / 16.0).map(|angle| point(angle.cos(), angle.sin()));
    directions.max_by(|a, b| room(a).total_cmp(&room(b))).unwrap_or(preferred)
}

/// A curve from a state back to itself.
pub fn around(shape: &Shape, direction: Point) -> Vec<Point> {
    let foot = shape.edge_towards(direction);
    let slope = |step: Point| shape.distance(foot + step) - shape.distance(foot - step);
    let outward = point(slope(point(4.0, 0.0)), slope(point(0.0, 4.0))).unit();
    let centre = foot + outward * 12.0;
    let at = |t: f64| centre - outward * (15.0 * (t * TAU).cos()) + outward.left() * (15.0 * (t * TAU).sin());
    sample(at, shape.crossing(at, 0.0, 0.5), shape.crossing(at, 1.0, 0.5))
}

pub fn draw(canvas: &mut Canvas, curve: &[Point], colour: &str, width: f64) {
    let (tip, length) = (curve[curve.len() - 1], 7.0 + 1.2 * width);
    let kept = curve.iter().rposition(|&place| (place - tip).length() >= length).unwrap_or(0);
    let back = (curve[kept] - tip).unit();
    let (base, wing) = (tip + back * length, back.left() * (0.4 * length));
    canvas.line(&[&curve[..=kept], &[base]].concat(), colour, width);
    canvas.polygon(&[tip, base + wing, base - wing], colour);
}
