//! The analyses of a chain.

use crate::{case, check, weight};
use kronmark::chain::{ByState, Chain, MarkovChain, Result, Time};

kronmark::chain! {
    Three {
        states 0..3;
        start 0;
        rates { 0 => { 1: 1 }, 1 => { 0: 1.001, 2: 1 }, 2 => { 1: 1.001 } }
    }
}

fn rates<R: IntoIterator<Item = (usize, f64)>>(states: usize, row: impl Fn(usize) -> R) -> Chain {
    let rows = (0..states).map(|state| row(state).into_iter().filter(move |entry| entry.0 != state));
    Chain::from_rows(Time::Continuous, rows).unwrap()
}

/// The moves of a walk along the axis with this stride.
fn walk(state: usize, stride: usize, len: usize) -> [(usize, f64); 2] {
    let place = state / stride % len;
    [
        (if place > 0 { state - stride } else { state }, 1.001),
        (if place + 1 < len { state + stride } else { state }, 1.0),
    ]
}

fn shaped(shape: &str, size: usize) -> Chain {
    let leap = move |state: usize, by: usize| (state * (2 * by * by + 1) + state / (by + 2) + by) % size;
    match shape {
        "dense" => rates(size, |state| (0..size).map(move |to| (to, weight(state, to)))),
        "line" => rates(size, |state| walk(state, 1, size)),
        "grid" => rates(size * size, |state| [walk(state, 1, size), walk(state, size, size)].concat()),
        _ => rates(size, |state| {
            (1..5).map(move |by| (leap(state, by), weight(state, by))).chain([((state + 1) % size, 1.0)])
        }),
    }
}

fn vector(question: &str, shapes: &[(&str, usize)], ask: impl Fn(&Chain) -> Result<ByState>) {
    for &(shape, size) in shapes {
        let name = format!("chain: {question}, {shape} {size}");
        case(&name, || shaped(shape, size), |chain| ask(chain).unwrap(), |_, result| check(&result));
    }
}

pub fn run() {
    let dense = [("dense", 10), ("dense", 100), ("dense", 1000), ("dense", 3000)];
    let sparse = [("line", 100_000), ("line", 1_000_000), ("grid", 100), ("grid", 316)];
    let random = [("random", 10_000), ("random", 100_000)];
    vector("stationary", &[&[("line", 3)], &dense[..], &sparse, &random].concat(), Chain::stationary);
    case("chain: stationary, line 3, generated", || Three, |it| it.stationary().unwrap(), |_, it| check(&it));
    let some = [dense[0], dense[2], sparse[0], sparse[3], random[1]];
    vector("passage times", &some, |chain| chain.mean_passage_times(0));
    vector("reward until", &[dense[1], sparse[2]], |chain| chain.mean_rewards_until(|it| it == 0, |it| weight(it, 2)));
    vector("time 1", &[("line", 3), dense[1]], |chain| chain.distribution_at(1.0));
    case("chain: time 1, line 3, generated", || Three, |it| it.distribution_at(1.0).unwrap(), |_, it| check(&it));
    vector("time 100", &[sparse[0], sparse[3], ("grid", 1000), random[1]], |chain| chain.distribution_at(100.0));
    vector("time 10000", &[("line", 300)], |chain| chain.distribution_at(1e4));
    vector("occupancy 100", &[sparse[2]], |chain| chain.occupancy(100.0));

    for (shape, size) in [dense[0], sparse[0], random[1]] {
        let name = |question: &str| format!("chain: {question}, {shape} {size}");
        let steps = || shaped(shape, size).jump_chain().unwrap();
        case(&name("200 steps"), steps, |it| it.distribution_at(200.0).unwrap(), |_, it| check(&it));
        case(&name("classes"), steps, |it| it.classes().unwrap(), |_, it| it.len() as f64);
        case(&name("period"), steps, |it| it.period().unwrap(), |_, it| it as f64);
        let path =
            |it: &mut Chain| it.simulate_path(kronmark::seeded(1)).unwrap().take(1_000_000).map(|it| it.state).sum();
        case(&name("a million draws"), steps, path, |_, _: usize| f64::NAN);
    }
    for (shape, size) in [dense[0], sparse[0], sparse[2]] {
        let two_ends = || {
            let (chain, mut rows) = (shaped(shape, size), Vec::new());
            rows.resize(chain.states().len(), Vec::new());
            let last = rows.len() - 1;
            chain.entries().filter(|it| it.0 % last > 0).for_each(|(from, to, rate)| rows[from].push((to, rate)));
            Chain::from_rows(Time::Continuous, rows).unwrap().starting_in(5).unwrap()
        };
        let name = format!("chain: absorption, {shape} {size}");
        case(&name, two_ends, |it| it.absorption_probabilities().unwrap(), |_, it| it[0].1);
    }
    for (shape, size) in [dense[0], ("line", 300), ("dense", 300)] {
        let (name, power) = (format!("chain: matrix at 3, {shape} {size}"), |it: &mut Chain| it.transition_matrix(3.0));
        case(&name, || shaped(shape, size), power, |_, it| check(it.unwrap().as_slice().unwrap()));
    }
}
