//! The error estimate against the true error, on random networks of queues with rates of very different sizes.

use crate::models::Draft;
use crate::{by, distance};
use kronmark::network::*;
use rand::RngExt;

/// Queues that drift, jump and feed each other, at rates that span up to `decades` and read each other's states.
fn rugged(seed: u64, decades: f64) -> San {
    let rng = &mut kronmark::seeded(seed);
    let mut sizes = vec![rng.random_range(2..40)];
    while sizes.iter().product::<u32>() < 700 {
        sizes.push(rng.random_range(2..9));
    }
    sizes.rotate_left(seed as usize % 3 % 2);
    let mut draft = Draft::new(sizes.clone());
    for (queue, &size) in sizes.iter().enumerate() {
        let (pace, leap) = (10_f64.powf(-decades * rng.random::<f64>().powi(3)), rng.random_range(1..size));
        for kind in 0..4 {
            let (read, partner) = (rng.random_range(0..sizes.len()), (queue + 1) % sizes.len());
            let table = Vec::from_iter((0..sizes[read]).map(|_| pace * 10_f64.powf(rng.random_range(-0.7..0.7))));
            let (rate, steps) = (draft.table(read, &table), 0..size - 1);
            let moves: Vec<_> = match kind {
                0 => steps.map(|length| (queue, length, length + 1)).collect(),
                1 => steps.map(|length| (queue, length + 1, length)).collect(),
                _ if rng.random() => continue,
                2 => (leap..size).map(|length| (queue, length, length - leap)).collect(),
                _ => {
                    let taken = (1..sizes[partner]).map(|length| (partner, length - 1, length));
                    steps.map(|length| (queue, length + 1, length)).chain(taken).collect()
                }
            };
            draft.0.add_event("", rate, moves);
        }
    }
    draft.finish()
}

#[test]
fn the_estimate_is_never_below_the_true_error() {
    let mut refused = 0;
    for seed in 0..60 {
        let network = rugged(seed, [0.0, 3.0, 5.0, 12.0][seed as usize % 4]);
        let exact = by(&network, Method::Gth).steady_state(&network).unwrap();
        match by(&network, Method::Anderson).steady_state(&network) {
            Ok(found) => {
                let error = distance(found.probabilities().unwrap(), exact.probabilities().unwrap());
                assert!(error <= found.quality.error, "seed {seed}: {error:e}, {:?}", found.quality);
            }
            // Only the stiffest may be left to the automatic method's other steps.
            Err(Error::NotConverged { .. }) if seed % 4 == 3 => refused += 1,
            Err(error) => panic!("seed {seed}: {error}"),
        }
    }
    assert!(refused <= 6, "{refused}");
}
