//! Networks with rates 15 orders apart, or as low as 1e-300, by every way of solving them.

use crate::models::Draft;
use crate::planned;
use crate::reference::enumerate;
use crate::wide::{Reference, extreme, has_digits};
use kronmark::network::*;
use rand::RngExt;

/// Queues whose rates each read another queue. Measure `k` is whether the network is in its state `k`, for the first
/// two, the middle one and the last; and a fifth is a reward. The start is the last state, or else the first.
fn queues(seed: u64, sizes: &[u32], rarity: u32, starts_last: bool) -> (San, Reference, [usize; 4]) {
    let (rng, mut draft) = (&mut kronmark::seeded(seed), Draft::new(sizes.iter().copied()));
    for (queue, &size) in sizes.iter().enumerate() {
        for [from, to] in [[0, 1], [1, 0]] {
            let read = rng.random_range(0..sizes.len());
            let rate = draft.table(read, &Vec::from_iter((0..sizes[read]).map(|_| extreme(rng, rarity))));
            draft.0.add_event("", rate, (0..size - 1).map(|length| (queue, length + from, length + to)));
        }
        draft.0.automata[queue].start = vec![(if starts_last { size - 1 } else { 0 }, 1.0)];
    }
    draft.tie();
    let generator = enumerate(&draft.0);
    let states = Vec::from_iter(generator.keys());
    let index = |state| states.binary_search(&state).unwrap();
    let rows = Vec::from_iter(generator.values().map(|row| row.iter().map(|(to, &rate)| (index(to), rate)).collect()));
    let watched = [0, 1, states.len() / 2, states.len() - 1];
    for state in watched.map(|state| states[state]) {
        let matches = draft.sum(0..sizes.len(), |draft, queue| draft.is(queue, state[queue]));
        let function = draft.with(matches, Binary::Equal, sizes.len() as f64);
        draft.0.add_measure("", function);
    }
    let (last, second) = (draft.state(sizes.len() - 1), draft.0.measures[1].formula.expr);
    let holding = draft.with(second, Binary::Equal, 0.0);
    [last, holding].into_iter().for_each(|function| _ = draft.0.add_measure("", function));
    (draft.finish(), Reference::new(&rows), watched)
}

const SIZES: [&[u32]; 4] = [&[2, 2], &[3, 2, 2], &[12, 4], &[3, 3, 3, 4]];

/// Solves by default, planned, and by an iterative method, which alone may refuse.
fn expect_right_or_refused(seed: u64, sizes: &[u32], rarity: u32, (method, iterations): (Method, u64)) {
    let (network, reference, watched) = queues(seed, sizes, rarity, true);
    let (shares, last) = (reference.stationary(), watched[3]);
    let reward = |state: usize| (state as u32 % sizes[sizes.len() - 1]).into();
    let expected =
        [reference.until(&[0.0], |_| 1.0), reference.until(&[0.0], reward), reference.until(&[1.0, 0.0], |_| 0.0)];
    let is_endless = expected[0][last] > 1e290;
    let mut forced = planned(&network, method);
    forced.options.max_iterations = iterations;
    for (way, mut solver) in [network.solver(), planned(&network, Method::Automatic), forced].into_iter().enumerate() {
        // Iteration holds a probability to its tolerance, and not to its digits.
        let (slack, may_refuse) = if way == 2 { (1e-8, true) } else { (0.0, false) };
        let judge = |what: &str, found: Result<f64>, expected: f64, slack: f64| match found {
            Ok(found) => {
                let is_right = has_digits(found, expected, 1e-8) || (found - expected).abs() < slack;
                assert!(is_right, "{what}, seed {seed}, way {way}: {found:e} for {expected:e}");
            }
            Err(error) => {
                assert!(may_refuse || (is_endless && what != "long run"), "{what}, seed {seed}, way {way}: {error}")
            }
        };
        let solution = solver.steady_state(&network);
        for (measure, state) in watched.into_iter().enumerate() {
            judge("long run", solution.clone().map(|it| it.measure(measure)), shares[state], slack);
        }
        judge("time", solver.mean_time_until(&network, 0), expected[0][last], 0.0);
        judge("reward", solver.mean_reward_until(&network, 4, 0), expected[1][last], 0.0);
        judge("reaching", solver.probability_of(&network, Reach::goal(0).holding(5)), expected[2][last], slack);
    }
}

#[test]
fn long_runs_and_first_passages_are_right_or_refused_by_every_method() {
    let iterative = [Method::Anderson, Method::BiCgStab, Method::GaussSeidel, Method::Power];
    for seed in 0..160 {
        let method = (iterative[seed / 4 % 4], 2000);
        expect_right_or_refused(seed as u64, SIZES[seed % 4], [1, 1, 6][seed % 3], method);
    }
}

/// In these, two trials agree on an empty well, a rare reward, or the wrong way out.
#[test]
fn an_answer_that_both_trials_get_wrong_is_not_given() {
    let cases: [(u64, &[u32], u32, Method); 7] = [
        (192, &[3, 2, 2], 1, Method::BiCgStab),
        (199, &[12, 4], 6, Method::BiCgStab),
        (333, &[4, 4, 4, 3], 6, Method::Anderson),
        (378, &[3, 2, 2], 6, Method::BiCgStab),
        (477, &[4, 4, 4, 3], 6, Method::Anderson),
        (487, &[12, 4], 6, Method::BiCgStab),
        (1074, &[12, 4], 6, Method::GaussSeidel),
    ];
    for (seed, sizes, rarity, method) in cases {
        expect_right_or_refused(seed, sizes, rarity, (method, 20_000));
    }
}

#[test]
fn transient_measures_keep_their_digits_listed_and_planned() {
    for seed in 0..40 {
        let (network, reference, watched) =
            queues(seed, SIZES[seed as usize % 2], [1, 6][seed as usize / 2 % 2], false);
        for time in [1e-9, 1.0, 200.0, 1e15] {
            let expected = reference.at(time);
            for (way, mut solver) in [network.solver(), planned(&network, Method::Automatic)].into_iter().enumerate() {
                let solutions =
                    [solver.transient(&network, time).unwrap(), solver.accumulated(&network, time).unwrap()];
                for ((measure, state), kind) in watched.into_iter().enumerate().flat_map(|it| [(it, 0), (it, 1)]) {
                    let [found, expected] =
                        [solutions[kind].measure(measure), expected[kind][state]].map(|it| it / [1.0, time][kind]);
                    assert!(
                        has_digits(found, expected, 1e-8),
                        "seed {seed}, way {way}, {time:e}: {found:e} for {expected:e}"
                    );
                }
            }
        }
    }
}

/// With too little memory to eliminate, as on a much larger network.
#[test]
fn the_default_iteration_is_right_or_refused_on_stiff_networks() {
    let (seeds, mut answered) = (12, 0);
    // The last two have mean times of 1e200 and 1e300, and do not count as answered.
    let cases = (0..seeds).map(|seed| (seed, 7 - seed as usize % 4 / 2, 1)).chain([(13, 6, 6), (22, 6, 6)]);
    for (seed, count, rarity) in cases {
        let (network, _, _) = queues(seed, &[3; 7][..count], rarity, true);
        let (mut exact, mut solver) = (planned(&network, Method::Gth), network.solver());
        (solver.options.memory, solver.options.max_iterations) =
            (Some(500 * network.check().product_states as u64), 3000);
        if let Ok(found) = solver.steady_state(&network) {
            let expected = exact.steady_state(&network).unwrap();
            let error = crate::distance(found.probabilities().unwrap(), expected.probabilities().unwrap());
            assert!(
                error <= 1e-9 && found.quality.method != Method::Gth,
                "seed {seed}: {error:e}, {:?}",
                found.quality
            );
            answered += u64::from(rarity == 1);
        }
        if let Ok(found) = solver.mean_time_until(&network, 0) {
            let expected = exact.mean_time_until(&network, 0).unwrap();
            assert!(has_digits(found, expected, 1e-8), "seed {seed}: {found:e} for {expected:e}");
            answered += u64::from(rarity == 1);
        }
    }
    assert!(answered >= seeds / 2, "only {answered} were answered");
}

#[test]
fn a_rare_stay_in_discrete_time_is_not_taken_for_none() {
    let mut draft = Draft::new([2]);
    draft.0.discrete = true;
    draft.at(1e-30, [(0, 0, 0)]);
    draft.at(1.0, [(0, 0, 1)]);
    assert!(has_digits(draft.finish().transient(2.0).unwrap().probability(&vec![0]), 1e-60, 1e-12));
}

/// Arrivals fall a hundredfold with each customer, so most of the queue is below every float. No basin hangs on that.
#[test]
fn a_tail_that_underflows_does_not_stop_a_stiff_iteration() {
    let mut draft = Draft::new([40, 2, 2, 2, 2, 2]);
    let arrival = draft.table(0, &Vec::from_iter((0..40).map(|length| 0.01_f64.powi(length))));
    draft.0.add_event("", arrival, (0..39).map(|length| (0, length, length + 1)));
    draft.at(1.0, (0..39).map(|length| (0, length + 1, length)));
    for switch in 1..6 {
        draft.at(1e-9, [(switch, 0, 1)]);
        draft.at(switch as f64 * 1e-9, [(switch, 1, 0)]);
    }
    draft.tie();
    crate::iterate_and_compare(&draft.finish());
}
