//! The models that are timed.

use crate::Settings;
use kronmark::structure::{Additive, Cases, HiddenChain, Output, Structure};
use kronmark::{Hmm, Row, Spread, seeded};
use rand::{Rng, RngExt};

kronmark::hmm! {
    Factorial {
        chain Bit[i in 0..10] {
            states 0..2;
            start uniform;
            transitions { 0 => [0.95 - i / 40, _], 1 => [0.1 + i / 30, _] }
        }
        signals 0..4;
        emissions { _ => normalize [for k in 0..4 { 1 + (sum(i in 0..10: (i + 1) * Bit[i]) + 2 * k) % 7 }] }
    }
}

kronmark::hmm! {
    Triphone {
        const P = 40;
        chain Older { states 0..P; start uniform; transitions { _ => { Last: 1 } } }
        chain Last { states 0..P; start uniform; transitions { _ => { Now: 1 } } }
        chain Now {
            states 0..P;
            start uniform;
            transitions { _ => normalize { for p in 0..P { p: 1 + (3 * Older + 5 * Last + 7 * Now + p * p) % 11 } } }
        }
        signals 0..P;
        emissions { _ => normalize { for s in 0..P { s: 1 + 20 * (s == Now) + 4 * (s == Last) } } }
    }
}

/// A random row that favours one member, and has zeros where `is_allowed` fails.
fn row(len: usize, favoured: usize, is_allowed: impl Fn(usize) -> bool, rng: &mut impl Rng) -> Row {
    let weight = |member| {
        f64::from(is_allowed(member)) * (rng.random_range(0.1..1.0) + if member == favoured { 6.0 } else { 0.0 })
    };
    let weights: Vec<f64> = (0..len).map(weight).collect();
    let sum: f64 = weights.iter().sum();
    Row::from_values(weights.iter().map(|weight| weight / sum))
}

/// Chains that each read themselves and `neighbours` on either side, or only go round in a cycle, under one meter.
fn metered(sizes: &[usize], neighbours: usize, is_cyclic: bool, noise: f64) -> Hmm<usize, f64> {
    let (count, rng) = (sizes.len(), &mut seeded(2));
    let chain = |index: usize| {
        let is_near = |&other: &usize| index.abs_diff(other).min(count - index.abs_diff(other)) <= neighbours;
        let (reads, size): (Vec<_>, _) = ((0..count).filter(is_near).collect(), sizes[index]);
        let stride: usize = reads.iter().filter(|&&other| other > index).map(|&other| sizes[other]).product();
        let contexts = 0..reads.iter().map(|&other| sizes[other]).product();
        let own = contexts.map(|context| context / stride % size);
        let rows =
            own.map(|own| row(size, own, |next| !is_cyclic || next == own || next == (own + 1) % size, rng)).collect();
        HiddenChain {
            states: size,
            start: row(size, 0, |_| true, rng),
            transitions: Cases::new(reads, rows),
            end: None,
        }
    };
    let chains = (0..count).map(chain).collect();
    let contributions =
        sizes.iter().map(|&size| (0..size).map(|_| vec![rng.random_range(0.0..10.0)]).collect()).collect();
    let meter = Additive {
        reads: (0..count).collect(),
        base: vec![0.0],
        contributions,
        spread: Spread::Deviations(vec![noise]),
    };
    Hmm::from_structure(Structure { chains, outputs: vec![Output::Additive(meter)] }).unwrap()
}

pub fn run_all(settings: &Settings) {
    settings.run("factorial-10x2", &Factorial.to_hmm(), 4000, true);
    settings.run("additive-10x2", &metered(&[2; 10], 0, false, 2.0), 4000, true);
    settings.run("ring-10x2", &metered(&[2; 10], 1, false, 2.0), 4000, true);
    settings.run("mixed-3x7x5x2x6", &metered(&[3, 7, 5, 2, 6], 0, false, 2.0), 4000, true);
    settings.run("small-3x2", &metered(&[2; 3], 0, false, 2.0), 100_000, true);
    settings.run("small-6x2", &metered(&[2; 6], 0, false, 2.0), 40_000, true);
    // Observations this sharp put states out of one another's range, where scaled peers lose them.
    settings.run("sharp-5x4", &metered(&[4; 5], 0, true, 0.02), 4000, false);

    if settings.wants("triphone") {
        crate::time_reading("triphone", 40usize.pow(4));
        settings.run("triphone", &Triphone.to_hmm(), 600, false);
        // As after training: no two rows are alike, so the whole table is read at each step.
        let (mut trained, rng) = (Triphone.structure(), &mut seeded(3));
        trained.chains[2].transitions = Cases::new([0, 1, 2], (0..64_000).map(|_| row(40, 0, |_| true, rng)).collect());
        settings.run("triphone-distinct", &Hmm::<usize, usize>::from_structure(trained).unwrap(), 600, false);
    }
    for chains in (4..=20).filter(|chains| settings.wants(&format!("growth-{chains}x2"))) {
        settings.run(
            &format!("growth-{chains}x2"),
            &metered(&vec![2; chains], 0, false, 2.0),
            ((1 << 23) >> chains).max(64),
            false,
        );
    }
}
