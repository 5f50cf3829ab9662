//! Models with silent states, against a search through every path.

use crate::battery::{DOUBLE, assert_all_close, assert_close, at_every_level};
use crate::random_models::cases;
use crate::random_structures::{Weights, row};
use kronmark::ndarray::Array2;
use kronmark::prelude::*;
use kronmark::train::{Entry, Method, Options};
use kronmark::{Definition, Distribution, Fault, Hmm, Row, Workspace, seeded, workspace_len};
use proptest::prelude::*;
use rand::{Rng, RngExt};

/// A silent state leads only to silent states of a higher rank, so there is no cycle.
fn random_model(states: usize, rng: &mut impl Rng) -> Definition {
    let silent: Vec<u32> = (0..states as u32 - 1).filter(|_| rng.random_bool(0.5)).collect();
    let ranks: Vec<f64> = (0..states).map(|_| rng.random()).collect();
    let is_silent = |state: usize| silent.contains(&(state as u32));
    let end = rng
        .random_bool(0.6)
        .then(|| Vec::from_iter((0..states as u32).filter(|&state| state == 0 || rng.random_bool(0.3))));
    let mut transition = |from: usize| {
        if is_silent(from) && end.iter().flatten().any(|&state| state as usize == from) && rng.random_bool(0.5) {
            return Row::default();
        }
        let allowed: Vec<_> =
            (0..states).filter(|&to| !(is_silent(from) && is_silent(to) && ranks[to] <= ranks[from])).collect();
        let weights = row(Weights::Sparse, allowed.len(), rng);
        Row {
            fill: 0.0,
            entries: weights
                .positive(allowed.len())
                .map(|(at, weight)| (allowed[at as usize] as u32, weight))
                .collect(),
        }
    };
    let transitions = (0..states).map(&mut transition).collect();
    let emissions =
        (0..states).map(|state| if is_silent(state) { Row::default() } else { row(Weights::Dense, 3, rng) }).collect();
    Definition {
        signals: 3,
        start: row(Weights::Sparse, states, rng),
        transitions,
        emissions,
        end,
        silent,
        ..Definition::default()
    }
}

/// Every path that explains the signals, with its probability.
fn paths(model: &Definition, signals: &[Option<usize>]) -> Vec<(Vec<usize>, f64)> {
    let (mut complete, mut open) = (Vec::new(), vec![(Vec::<usize>::new(), 1.0, 0)]);
    while let Some((path, weight, steps)) = open.pop() {
        let may_end = |&state: &usize| model.end.as_ref().is_none_or(|end| end.contains(&(state as u32)));
        if steps == signals.len() && path.last().is_some_and(may_end) {
            complete.push((path, weight));
            continue;
        }
        for (next, more) in
            path.last().map_or(&model.start, |&state| &model.transitions[state]).positive(model.transitions.len())
        {
            let longer = [&path[..], &[next as usize]].concat();
            if model.silent.contains(&next) {
                open.push((longer, weight * more, steps));
            } else if let Some(signal) = signals.get(steps) {
                open.push((
                    longer,
                    weight * more * signal.map_or(1.0, |signal| model.emissions[next as usize].get(signal)),
                    steps + 1,
                ));
            }
        }
    }
    complete
}

fn emitting(model: &Definition, path: &[usize]) -> Vec<usize> {
    path.iter().copied().filter(|&state| !model.silent.contains(&(state as u32))).collect()
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn small_models_agree_with_path_enumeration(states in 2..=6usize, steps in 1..=3usize, seed: u64) {
        let rng = &mut seeded(seed);
        let definition = random_model(states, rng);
        let signals: Vec<_> = (0..steps).map(|_| rng.random_bool(0.8).then(|| rng.random_range(0..3))).collect();
        let (model, all) = (Hmm::<usize, Option<usize>>::from_definition(&definition).unwrap(), paths(&definition, &signals));
        let (total, best) = (all.iter().map(|path| path.1).sum::<f64>(), all.iter().map(|path| path.1).fold(0.0, f64::max));
        let (mut posteriors, mut moves, mut starts) = (Array2::<f64>::zeros((steps, states)), Array2::<f64>::zeros((states, states)), vec![0.0; states]);
        for (path, weight) in &all {
            emitting(&definition, path).into_iter().enumerate().for_each(|(step, state)| posteriors[[step, state]] += weight / total);
            path.windows(2).for_each(|pair| moves[[pair[0], pair[1]]] += weight / total);
            starts[path[0]] += weight / total;
            assert_close("a path", model.path_log_probability(&signals, path).unwrap(), weight.ln(), DOUBLE);
        }
        prop_assert_eq!(Hmm::from_definition(&model.definition()).unwrap(), model.clone());
        at_every_level(|| {
            let batch = vec![&signals; 17];
            assert_close("log-likelihood", model.log_likelihood(&signals).unwrap(), total.ln(), DOUBLE);
            assert_all_close("batch", &model.log_likelihood_batch(&batch).unwrap(), &[total.ln(); 17], DOUBLE);
            if all.is_empty() {
                return assert!(model.viterbi(&signals).is_err_and(|error| error.is_impossible()));
            }
            assert_all_close("posteriors", &model.posteriors(&signals).unwrap(), &posteriors, DOUBLE);
            assert_all_close("batch posteriors", &model.posteriors_batch(&batch).unwrap()[3], &posteriors, DOUBLE);
            for path in [model.viterbi(&signals).unwrap(), model.viterbi_batch(&batch).unwrap().remove(5), model.best_paths(&signals, 3).unwrap().remove(0)] {
                assert_close("best score", path.log_probability, best.ln(), DOUBLE);
                assert_close("best path", all.iter().find(|other| other.0 == path.states).unwrap().1, best, 1e-12);
            }
            for copies in [1, 17] {
                let counts = model.counts(&batch[..copies]).unwrap();
                moves.indexed_iter().for_each(|((from, to), count)| assert_close("move", counts.get(Entry::Transition(from, to)), count * copies as f64, DOUBLE));
                starts.iter().enumerate().for_each(|(state, count)| assert_close("start", counts.get(Entry::Start(state)), count * copies as f64, DOUBLE));
            }
        });
        if all.is_empty() {
            return Ok(());
        }
        let (mut smoother, mut decoder, mut smoothed, mut decoded) = (model.smoother(3).unwrap(), model.decoder(3).unwrap(), Vec::new(), Vec::new());
        signals.iter().for_each(|&signal| assert!(smoother.push(signal).unwrap().is_none() && decoder.push(signal).unwrap().is_none()));
        smoother.finish(|row| smoothed.extend_from_slice(row)).unwrap();
        decoder.finish(|state| decoded.push(state)).unwrap();
        assert_all_close("smoother", &smoothed, &posteriors, DOUBLE);
        prop_assert_eq!(decoded, emitting(&definition, &model.viterbi(&signals).unwrap().states));
        let drawn = model.sample_paths(&signals, 1500, rng).unwrap();
        let share = |(step, state): (usize, usize)| drawn.iter().filter(|path| path[step] == state).count() as f64 / 1500.0;
        assert_all_close("drawn", &Array2::from_shape_fn((steps, states), share), &posteriors, 0.06);
        if let Ok(flat) = definition.flattened() {
            let flat = Hmm::<usize, Option<usize>>::from_definition(&flat).unwrap();
            assert_close("flattened", flat.log_likelihood(&signals).unwrap(), total.ln(), DOUBLE);
        }
    }
}

/// States `3k`, `3k + 1` and `3k + 2` are column `k`'s insert, match and delete; the last two are an insert and the end.
fn profile(columns: usize, skip: f64) -> Definition {
    let states = 3 * columns + 2;
    let onward = |column: usize, delete: f64| {
        let first = 3 * column as u32;
        let entries = if column == columns {
            vec![(first, 0.1), (first + 1, 0.9)]
        } else {
            vec![(first, 0.1), (first + 1, 0.9 - delete), (first + 2, delete)]
        };
        Row { fill: 0.0, entries }
    };
    let transition = |state: usize| {
        if state == states - 1 {
            Row::default()
        } else {
            onward(state.div_ceil(3), if state % 3 == 2 { skip } else { 0.05 })
        }
    };
    let emission = |state: usize| match state % 3 {
        0 => Row { fill: 0.25, entries: Vec::new() },
        1 if state < states - 1 => Row { fill: 0.02, entries: vec![((state * state / 7 % 4) as u32, 0.94)] },
        _ => Row::default(),
    };
    let emissions: Vec<_> = (0..states).map(emission).collect();
    let silent = (0..states as u32).filter(|&state| emissions[state as usize] == Row::default()).collect();
    let (start, transitions) = (onward(0, 0.05), (0..states).map(transition).collect());
    Definition {
        signals: 4,
        start,
        transitions,
        emissions,
        silent,
        end: Some(vec![states as u32 - 1]),
        ..Definition::default()
    }
}

#[test]
fn a_long_run_of_deletions_is_not_lost() {
    // Skipping 1,500 columns has a probability far below the least float.
    let model: Hmm = Hmm::from_definition(&profile(1500, 0.3)).unwrap();
    let (signals, states) = ([1, 2, 0, 3, 3, 1, 0, 2, 2, 1], model.state_count());
    let (score, path) = (model.log_likelihood(&signals).unwrap(), model.viterbi(&signals).unwrap());
    assert!(score < -1500.0 && score > path.log_probability && score < path.log_probability + 100.0, "{score}");
    assert_eq!(path.states.iter().filter(|&&state| state % 3 > 0).count(), 1501);
    assert_close(
        "the path's own score",
        model.path_log_probability(&signals, &path.states).unwrap(),
        path.log_probability,
        DOUBLE,
    );
    let (mut floats, mut table) = (vec![0.0; workspace_len(states, 10)], vec![0.0; 10 * states]);
    assert_close(
        "without a heap",
        model.posteriors_into(&signals, &mut table, &mut Workspace::fixed(&mut floats)).unwrap(),
        score,
        DOUBLE,
    );
    assert_all_close("posteriors", &model.posteriors(&signals).unwrap(), &table, DOUBLE);
    let counts = model.counts(&[signals]).unwrap();
    let into = |to: usize| {
        counts.get(Entry::Start(to))
            + (to.saturating_sub(5)..to).map(|from| counts.get(Entry::Transition(from, to))).sum::<f64>()
    };
    for column in [0, 700, 1499] {
        assert_close("each column is passed once", into(3 * column + 1) + into(3 * column + 2), 1.0, 1e-8);
    }
}

#[test]
fn every_method_trains_a_profile() {
    let (truth, start): (Hmm, Hmm) =
        (Hmm::from_definition(&profile(12, 0.6)).unwrap(), Hmm::from_definition(&profile(12, 0.1)).unwrap());
    let rng = &mut seeded(1);
    let sequences: Vec<_> = (0..40).map(|at| truth.sample(6 + at % 5, rng).unwrap().signals).collect();
    let before: f64 = start.log_likelihood_batch(&sequences).unwrap().iter().sum();
    for name in Method::NAMES {
        let options = Options { method: name.parse().unwrap(), iterations: 8, pseudocount: 0.01, ..Options::default() };
        let fit = start.train(&sequences, &options).unwrap();
        assert!(fit.log_likelihood > before + 20.0, "{name}: {} against {before}", fit.log_likelihood);
        assert_eq!(fit.model.definition().silent, start.definition().silent);
    }
}

#[test]
fn silent_states_work_between_distributions() {
    let certain = |state| Row { fill: 0.0, entries: vec![(state, 1.0)] };
    let definition = Definition {
        start: certain(1),
        transitions: vec![certain(1), Row::from_values([0.25, 0.0, 0.75].into_iter()), certain(1)],
        distributions: [0.0, 0.0, 50.0].map(|mean| Distribution::normal(mean, 1.0)).to_vec(),
        silent: vec![1],
        ..Definition::default()
    };
    let model = Hmm::<usize, Option<f64>>::from_definition(&definition).unwrap();
    let path = model.viterbi(&[Some(0.0), None, Some(50.0)]).unwrap();
    assert_eq!(path.states, [1, 0, 1, 2, 1, 2]);
    assert_close("score", path.log_probability, (0.25 * 0.75 * 0.75 / std::f64::consts::TAU).ln(), DOUBLE);
}

#[test]
fn a_cycle_of_silent_states_is_refused() {
    let mut definition = profile(3, 0.5);
    definition.transitions[8] = Row { fill: 0.0, entries: vec![(5, 0.5), (10, 0.5)] };
    let error = Hmm::<usize, usize>::from_definition(&definition).unwrap_err();
    assert!(matches!(error.fault, Fault::Cycle(5 | 8)), "{error}");
}
