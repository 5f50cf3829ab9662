//! One update of a structured model equals the flattened model's pair posteriors, summed to each table.

use crate::battery::{assert_all_close, assert_close, at_every_level};
use crate::random_models::cases;
use crate::random_structures::{self as random, KINDS, WEIGHTS, WIRINGS, Weights, Wiring};
use crate::reference::Problem;
use crate::structured::{Vectors, as_signals, with_signals};
use kronmark::ndarray::Array2;
use kronmark::prelude::*;
use kronmark::structure::{Output, Structure};
use kronmark::train::{Method, Note, Options, Part, TrainError};
use kronmark::{Hmm, Row, Spread, seeded};
use proptest::prelude::*;
use proptest::sample::select;

/// The posteriors of states, and the sum of those of pairs.
fn expectations(problem: &Problem) -> Option<(Array2<f64>, Array2<f64>)> {
    let answers = problem.solve().ok()?;
    let pairs = Array2::from_shape_fn(problem.transitions.dim(), |(from, to)| {
        let log = |step: usize| {
            let after = problem.emissions[[step + 1, to]] + answers.log_backward[[step + 1, to]];
            answers.log_forward[[step, from]] + problem.transitions[[from, to]] + after - answers.log_likelihood
        };
        (0..problem.emissions.nrows() - 1).map(|step| log(step).exp()).sum()
    });
    Some((answers.posteriors, pairs))
}

/// Checks a row against counts, to which the pseudocount is added where the row was not 0.
#[track_caller]
fn assert_estimates(found: &Row, before: &Row, counts: &[f64], pseudocount: f64) {
    let counts: Vec<_> = counts
        .iter()
        .enumerate()
        .map(|(at, count)| if before.get(at) > 0.0 { count + pseudocount } else { 0.0 })
        .collect();
    let total: f64 = counts.iter().sum();
    if total > 1e-6 {
        let [found, expected]: [Vec<f64>; 2] =
            [found.values(counts.len()).collect(), counts.iter().map(|count| count / total).collect()];
        assert_all_close("row", &found, &expected, 1e-8);
    }
}

fn check_chains(
    before: &Structure,
    after: &Structure,
    (posteriors, pairs): &(Array2<f64>, Array2<f64>),
    pseudocount: f64,
) {
    let all = random::joint_states(before);
    for (index, (chain, trained)) in before.chains.iter().zip(&after.chains).enumerate() {
        let (mut starts, mut counts) =
            (vec![0.0; chain.states], vec![vec![0.0; chain.states]; chain.transitions.contexts()]);
        all.iter().zip(posteriors.row(0)).for_each(|(states, share)| starts[states[index]] += share);
        for ((from, to), count) in pairs.indexed_iter() {
            counts[random::context(before, &chain.transitions.reads, &all[from])][all[to][index]] += count;
        }
        assert_estimates(&trained.start, &chain.start, &starts, pseudocount);
        for (context, counts) in counts.iter().enumerate() {
            assert_estimates(trained.transitions.get(context), chain.transitions.get(context), counts, pseudocount);
        }
    }
}

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn an_update_estimates_each_table_from_the_joint_counts(wiring in select(&WIRINGS[..]), weights in select(&WEIGHTS[..]), most in 4..220usize, seed: u64) {
        let (rng, pseudocount) = (&mut seeded(seed), (seed % 2) as f64 / 2.0);
        let structure = with_signals(wiring, weights, most, 3, rng);
        let observations = random::observations(&structure, 25, 0.1, rng);
        let Some(expected) = expectations(&random::problem(&structure, &observations)) else { return Ok(()) };
        let (model, signals) = (Hmm::<usize, _>::from_structure(structure.clone()).unwrap(), as_signals(&observations));
        at_every_level(|| {
            let fit = model.train(&[&signals], &Options { iterations: 1, pseudocount, ..Options::default() }).unwrap();
            assert_close("log-likelihood", fit.log_likelihood, fit.model.log_likelihood(&signals).unwrap(), 1e-9);
            let trained = fit.model.definition().structure.unwrap();
            check_chains(&structure, &trained, &expected, pseudocount);
            let [Output::Signals { rows, .. }, Output::Signals { rows: found, .. }] = [&structure.outputs[0], &trained.outputs[0]] else { unreachable!() };
            let (all, mut counts) = (random::joint_states(&structure), vec![[0.0; 3]; rows.contexts()]);
            for ((step, state), share) in expected.0.indexed_iter() {
                signals[step].into_iter().for_each(|signal| counts[random::context(&structure, &rows.reads, &all[state])][signal] += share);
            }
            counts.iter().enumerate().for_each(|(context, counts)| assert_estimates(found.get(context), rows.get(context), counts, pseudocount));
        });
    }

    #[test]
    fn the_likelihood_never_falls_with_outputs_of_any_kind(wiring in select(&WIRINGS[..]), kind in 0..KINDS, sharp: bool, seed: u64) {
        let rng = &mut seeded(seed);
        let chains = random::chains(wiring, Weights::Sparse, 50, rng);
        let outputs = vec![random::numbers(&chains, kind, if sharp { 0.03 } else { 1.0 }, rng), random::signals(&chains, Weights::Dense, 2, rng)];
        let structure = Structure { chains, outputs };
        let observations = random::observations(&structure, 60, if kind == 1 { 0.0 } else { 0.05 }, rng);
        let Some(expected) = expectations(&random::problem(&structure, &observations)) else { return Ok(()) };
        let train = |iterations| Vectors::from_structure(structure.clone()).unwrap().train(&[&observations], &Options { iterations, tolerance: 0.0, ..Options::default() }).unwrap();
        check_chains(&structure, &train(1).model.definition().structure.unwrap(), &expected, 0.0);
        let fit = train(4);
        let is_held = fit.notes.iter().any(|note| matches!(note, Note::Held(_)));
        prop_assert!(is_held || fit.history.windows(2).all(|pair| pair[1] >= pair[0] - 1e-7), "{:?}", fit.history);
    }
}

#[test]
fn an_additive_update_leaves_residuals_that_no_contribution_can_reduce() {
    let rng = &mut seeded(2);
    for kind in [0, 1] {
        let mut structure = with_signals(Wiring::Independent, Weights::Dense, 200, 2, rng);
        structure.outputs = std::iter::repeat_with(|| random::numbers(&structure.chains, kind, 1.0, rng))
            .filter(|it| it.reads().len() > 1)
            .take(1)
            .collect();
        let observations = random::observations(&structure, 200, 0.0, rng);
        let (model, all) = (Vectors::from_structure(structure.clone()).unwrap(), random::joint_states(&structure));
        let fit = model.train(&[&observations], &Options { iterations: 1, ..Options::default() }).unwrap();
        let Output::Additive(found) = fit.model.definition().structure.unwrap().outputs.remove(0) else {
            unreachable!()
        };
        let (mut slopes, mut variance) = (vec![[0.0; 17]; structure.chains.len()], 0.0);
        for ((step, state), share) in model.posteriors(&observations).unwrap().indexed_iter() {
            let mean = found.mean(found.reads.iter().map(|&chain| all[state][chain]));
            let residual = |component: usize| observations[step][component].unwrap() - mean[component];
            found.reads.iter().for_each(|&chain| slopes[chain][all[state][chain]] += share * residual(kind));
            variance += share * residual(0) * residual(kind) / 200.0;
        }
        assert!(slopes.as_flattened().iter().all(|slope| slope.abs() < 1e-8), "{slopes:?}");
        assert_close("covariance", Spread::covariance(&found.spread, 0, kind), variance, 1e-10);
    }
}

#[test]
fn frozen_parts_stay_and_other_methods_are_refused() {
    let rng = &mut seeded(3);
    let structure = with_signals(Wiring::Ring, Weights::Dense, 100, 3, rng);
    let model: Hmm = Hmm::from_structure(structure.clone()).unwrap();
    let sequences: Vec<_> = (0..20).map(|_| model.sample(3, rng).unwrap().signals).collect();
    let fit = model
        .train(
            &sequences,
            &Options { iterations: 2, frozen: vec![Part::Chain(0), Part::Output(0)], ..Options::default() },
        )
        .unwrap();
    let (before, after) = (model.definition().structure.unwrap(), fit.model.definition().structure.unwrap());
    assert_eq!((&after.chains[0].transitions, &after.outputs), (&before.chains[0].transitions, &before.outputs));
    assert_ne!(after.chains[1].transitions, before.chains[1].transitions);
    assert_close("criteria", fit.model.criteria(&sequences).unwrap().log_likelihood, fit.log_likelihood, 1e-12);

    let refusal = model.train(&sequences, &Options { method: Method::Variational, ..Options::default() });
    assert!(matches!(refusal, Err(TrainError::Option { option: "method", .. })));
    assert!(matches!(model.counts(&sequences), Err(TrainError::Option { option: "method", .. })));
    assert!(
        matches!(model.train(&[[0, 7]], &Options::default()), Err(TrainError::Data(error)) if error.step == Some(1))
    );
}
