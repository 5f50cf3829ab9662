//! Places states so that their distances on the page follow the number of moves between them.

use crate::picture::canvas::{Point, point};
use std::collections::VecDeque;
use std::f64::consts::{PI, TAU};

const ROUNDS: usize = 150;

/// The fewest moves, in either direction, between each two states.
fn distances(count: usize, moves: &[(usize, usize)]) -> Vec<Vec<f64>> {
    let mut neighbours = vec![Vec::new(); count];
    for &(from, to) in moves {
        neighbours[from].push(to);
        neighbours[to].push(from);
    }
    let from = |source: usize| {
        let (mut hops, mut queue) = (vec![f64::NAN; count], VecDeque::from([source]));
        hops[source] = 0.0;
        while let Some(state) = queue.pop_front() {
            for &next in &neighbours[state] {
                if hops[next].is_nan() {
                    hops[next] = hops[state] + 1.0;
                    queue.push_back(next);
                }
            }
        }
        hops
    };
    let mut all: Vec<_> = (0..count).map(from).collect();
    let apart = all.iter().flatten().copied().fold(0.0, f64::max) / 2.0 + 1.0;
    all.iter_mut().flatten().filter(|hops| hops.is_nan()).for_each(|hops| *hops = apart);
    all
}

fn greatest(count: usize, score: impl Fn(usize) -> f64) -> usize {
    (0..count).rev().max_by(|&a, &b| score(a).total_cmp(&score(b))).unwrap_or(0)
}

/// A first guess from the distances to two pairs of states that are far apart.
fn from_landmarks(distances: &[Vec<f64>]) -> Vec<Point> {
    let count = distances.len();
    let east = &distances[greatest(count, |at| distances[0][at])];
    let west = &distances[greatest(count, |at| east[at])];
    let middle = |at: usize| east[at].min(west[at]);
    let some = &distances[greatest(count, middle)];
    let north = &distances[greatest(count, |at| some[at].min(middle(at)))];
    let south = &distances[greatest(count, |at| north[at].min(middle(at)))];
    // The last term parts states that the landmarks cannot tell apart.
    let place = |at: usize| point(west[at] - east[at], north[at] - south[at] + (at as f64).sin() / 10.0) * 0.5;
    (0..count).map(place).collect()
}

fn circle(count: usize) -> Vec<Point> {
    let (turn, radius) = (TAU / count as f64, 0.5 / (PI / count.max(2) as f64).sin());
    let angle = |at: usize| (at as f64 - 0.5) * turn - PI / 2.0;
    (0..count).map(|at| point(angle(at).cos(), angle(at).sin()) * radius).collect()
}

/// Lessens the stress by majorization, and gives what is left.
fn relax(places: &mut [Point], distances: &[Vec<f64>]) -> f64 {
    let mut stress = 0.0;
    for _ in 0..ROUNDS {
        stress = 0.0;
        for (at, wanted) in distances.iter().enumerate() {
            let (mut sum, mut weights) = (Point::default(), 0.0);
            for (&other, &wanted) in places.iter().zip(wanted).filter(|pair| *pair.1 > 0.0) {
                let (away, weight) = (places[at] - other, 1.0 / (wanted * wanted));
                (sum, weights) = (sum + (other + away.unit() * wanted) * weight, weights + weight);
                stress += weight * (away.length() - wanted).powi(2);
            }
            places[at] = sum * (1.0 / weights);
        }
    }
    stress
}

/// Turns the picture to lie along the page, or a lattice to lie square, with the first state at the top left.
fn orient(places: &mut [Point], moves: &[(usize, usize)]) {
    let centre = places.iter().fold(Point::default(), |sum, &place| sum + place) * (1.0 / places.len() as f64);
    places.iter_mut().for_each(|place| *place = *place - centre);
    // The mean direction of some vectors, of which so many make a full turn, and how well they agree on it.
    let direction = |vectors: &mut dyn Iterator<Item = Point>, folds: f64| {
        let (sum, total) = vectors.fold((Point::default(), 1e-12), |(sum, total), vector| {
            let (angle, weight) = (folds * vector.y.atan2(vector.x), vector.dot(vector));
            (sum + point(angle.cos(), angle.sin()) * weight, total + weight)
        });
        (sum.y.atan2(sum.x) / folds, sum.length() / total)
    };
    let (long, elongation) = direction(&mut places.iter().copied(), 2.0);
    let (square, _) = direction(&mut moves.iter().map(|&(from, to)| places[to] - places[from]), 4.0);
    let angle = if elongation > 0.15 { long } else { square };
    let along = point(angle.cos(), angle.sin());
    let flip = |axis: Point| if places[0].dot(axis) > 0.0 { axis * -1.0 } else { axis };
    let (across, down) = (flip(along), flip(along.left()));
    places.iter_mut().for_each(|place| *place = point(place.dot(across), place.dot(down)));
}

/// The states in order, if their moves make one line.
fn as_line(distances: &[Vec<f64>]) -> Option<Vec<usize>> {
    let count = distances.len();
    let end = distances.iter().find(|hops| hops.contains(&(count as f64 - 1.0)))?;
    let mut order = Vec::from_iter(0..count);
    order.sort_by(|&a, &b| end[a].total_cmp(&end[b]));
    Some(order)
}

/// Places no two of which are within 1 both across and down. A line of states winds after `row` of them.
pub fn place(count: usize, moves: &[(usize, usize)], row: usize) -> Vec<Point> {
    let distances = distances(count, moves);
    if let Some(order) = as_line(&distances) {
        let (mut places, row) = (vec![Point::default(); count], count.div_ceil(count.div_ceil(row)));
        for (at, state) in order.into_iter().enumerate() {
            let column = if (at / row).is_multiple_of(2) { at % row } else { row - 1 - at % row };
            places[state] = point(column as f64, (at / row) as f64);
        }
        return places;
    }
    let mut places = circle(count);
    if distances.iter().flatten().sum::<f64>() > 1.25 * (count * (count - 1)) as f64 {
        let mut other = from_landmarks(&distances);
        if relax(&mut other, &distances) < 0.98 * relax(&mut places, &distances) {
            places = other;
        }
        orient(&mut places, moves);
    }
    let gap = |a: Point, b: Point| (a.x - b.x).abs().max((a.y - b.y).abs());
    let gaps = (0..count).flat_map(|a| (0..a).map(move |b| (a, b))).map(|(a, b)| gap(places[a], places[b]));
    let least = gaps.fold(f64::MAX, f64::min).max(0.2);
    places.iter().map(|&place| place * (1.0 / least)).collect()
}
