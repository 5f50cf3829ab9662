//! The checks that every kind of model goes through.

use crate::reference::{Answers, Numbers, Problem};
use kronmark::prelude::*;
use kronmark::{Label, SimdLevel, Workspace, limit_simd, workspace_len};
use std::sync::{Mutex, PoisonError};

pub const DOUBLE: f64 = 1e-9;
pub const SINGLE: f64 = 2e-4;

/// Runs a check at each SIMD level that this processor has.
pub fn at_every_level(mut check: impl FnMut()) {
    static LEVEL: Mutex<()> = Mutex::new(());
    let _held = LEVEL.lock().unwrap_or_else(PoisonError::into_inner);
    for level in [SimdLevel::Baseline, SimdLevel::Avx2, SimdLevel::Avx512] {
        if limit_simd(level) == level {
            check();
        }
    }
}

/// Within the tolerance, relative to the expected value or to 1.
#[track_caller]
pub fn assert_close(what: &str, found: f64, expected: f64, tolerance: f64) {
    let is_close = if expected.is_finite() {
        (found - expected).abs() <= tolerance * expected.abs().max(1.0)
    } else {
        found == expected
    };
    assert!(is_close, "{what}: found {found}, expected {expected}");
}

#[track_caller]
pub fn assert_all_close<'a>(
    what: &str,
    found: impl IntoIterator<Item = &'a f64>,
    expected: impl IntoIterator<Item = &'a f64>,
    tolerance: f64,
) {
    let (found, expected): (Vec<_>, Vec<_>) = (found.into_iter().collect(), expected.into_iter().collect());
    assert_eq!(found.len(), expected.len(), "{what}");
    for (&found, &expected) in found.into_iter().zip(expected) {
        assert_close(what, found, expected, tolerance);
    }
}

/// A model under test, with the numbers that it should stand for.
pub struct Subject<M> {
    pub model: M,
    pub numbers: Numbers,
    pub tolerance: f64,
    /// The numbers of the first state and of the first signal.
    pub firsts: (u64, u64),
}

impl<M: Model<State: PartialEq, Signal: Label>> Subject<M> {
    pub fn new(model: M, numbers: Numbers, tolerance: f64) -> Self {
        Subject { model, numbers, tolerance, firsts: (0, 0) }
    }

    pub fn typed(&self, signals: &[Option<usize>]) -> Vec<Option<M::Signal>> {
        signals.iter().map(|signal| signal.map(|index| M::Signal::from_number(self.firsts.1 + index as u64))).collect()
    }

    pub fn indices(&self, states: &[M::State]) -> Vec<usize> {
        states.iter().map(|state| (state.number() - self.firsts.0) as usize).collect()
    }

    /// Checks every result on a sequence, given as signals and as supplied likelihoods, and returns the best path.
    pub fn check(&self, signals: &[Option<usize>]) -> Option<Vec<usize>> {
        let (problem, typed) = (self.numbers.problem(signals), self.typed(signals));
        let answers = problem.solve();
        let rows: Vec<Vec<f64>> = problem.emissions.rows().into_iter().map(|row| row.to_vec()).collect();
        let mut paths = Vec::new();
        at_every_level(|| {
            paths.push(self.check_as(&self.model.with_gaps(), &typed, &problem, &answers));
            self.check_as(&self.model.with_log_likelihoods(), &rows, &problem, &answers);
        });
        assert!(paths.windows(2).all(|pair| pair[0] == pair[1]), "the path depends on the SIMD level");
        paths.remove(0)
    }

    pub fn check_as<A: Model<State = M::State>>(
        &self,
        model: &A,
        signals: &[A::Signal],
        problem: &Problem,
        answers: &Result<Answers, usize>,
    ) -> Option<Vec<usize>> {
        let answers = match answers {
            Ok(answers) => answers,
            Err(step) => {
                assert_eq!(model.log_likelihood(signals), Ok(f64::NEG_INFINITY));
                for error in
                    [model.viterbi(signals).err(), model.posteriors(signals).err(), model.best_paths(signals, 2).err()]
                {
                    assert_eq!(error.map(|error| (error.is_impossible(), error.step)), Some((true, Some(*step))));
                }
                return None;
            }
        };
        let (tolerance, states) = (self.tolerance, model.state_count());
        assert_close("log-likelihood", model.log_likelihood(signals).unwrap(), answers.log_likelihood, tolerance);
        assert_all_close("posteriors", &model.posteriors(signals).unwrap(), &answers.posteriors, tolerance);
        assert_all_close("filtered", &model.filtered(signals).unwrap(), &answers.filtered, tolerance);
        assert_all_close("forward", &model.log_forward(signals).unwrap(), &answers.log_forward, tolerance);
        assert_all_close("backward", &model.log_backward(signals).unwrap(), &answers.log_backward, tolerance);
        let likeliest = self.indices(&model.most_likely_states(signals).unwrap());
        for (row, state) in answers.posteriors.rows().into_iter().zip(likeliest) {
            assert_close("most likely state", row[state], row.fold(0.0, |top, &share| share.max(top)), tolerance);
        }

        let path = model.viterbi(signals).unwrap();
        let indices = self.indices(&path.states);
        assert_close("best score", path.log_probability, answers.best, DOUBLE);
        assert_close("best path", problem.path_log_probability(&indices), answers.best, DOUBLE);
        assert_close(
            "path's own score",
            model.path_log_probability(signals, &path.states).unwrap(),
            path.log_probability,
            2e-12,
        );

        // With a short slice of NaN: no lanes, no tilting, and checkpoints.
        let mut floats = vec![f64::NAN; workspace_len(model.extent(), signals.len())];
        let (mut workspace, mut again) = (Workspace::fixed(&mut floats), path.states.clone());
        again.reverse();
        assert_close(
            "fixed score",
            model.viterbi_into(signals, &mut again, &mut workspace).unwrap(),
            answers.best,
            DOUBLE,
        );
        assert!(again == path.states, "the path depends on the workspace");
        let mut table = vec![f64::NAN; signals.len() * states];
        let log_likelihood = model.posteriors_into(signals, &mut table, &mut workspace).unwrap();
        assert_close("fixed log-likelihood", log_likelihood, answers.log_likelihood, tolerance);
        assert_all_close("fixed posteriors", &table, &answers.posteriors, tolerance);
        Some(indices)
    }

    /// Checks a short sequence against the list of all its paths.
    pub fn check_by_enumeration(&self, signals: &[Option<usize>]) {
        let (problem, typed, model) = (self.numbers.problem(signals), self.typed(signals), self.model.with_gaps());
        let (paths, (log_likelihood, posteriors, pairs)) = (problem.paths(), problem.enumerate());
        at_every_level(|| {
            // Copies fill the lanes.
            let batch = vec![typed.clone(); 17];
            assert_close("log-likelihood", model.log_likelihood(&typed).unwrap(), log_likelihood, self.tolerance);
            assert_all_close(
                "batch",
                &model.log_likelihood_batch(&batch).unwrap(),
                &[log_likelihood; 17],
                self.tolerance,
            );
            if paths.is_empty() {
                return assert!(model.viterbi(&typed).is_err_and(|error| error.is_impossible()));
            }
            assert_all_close("posteriors", &model.posteriors(&typed).unwrap(), &posteriors, self.tolerance);
            assert_all_close(
                "batch posteriors",
                &model.posteriors_batch(&batch).unwrap()[5],
                &posteriors,
                self.tolerance,
            );
            assert_all_close("pairs", &model.pair_posteriors(&typed).unwrap(), &pairs, self.tolerance);

            let best = model.best_paths(&typed, 12).unwrap();
            assert_eq!(best.len(), paths.len().min(12));
            assert!(best[0].states == model.viterbi(&typed).unwrap().states);
            assert!(best[0].states == model.viterbi_batch(&batch).unwrap()[3].states);
            for (rank, (path, expected)) in best.iter().zip(&paths).enumerate() {
                assert_close("ranked score", path.log_probability, expected.1, DOUBLE);
                assert_close(
                    "ranked path",
                    problem.path_log_probability(&self.indices(&path.states)),
                    expected.1,
                    DOUBLE,
                );
                assert!(best[..rank].iter().all(|before| before.states != path.states), "a path is listed twice");
            }
        });
    }

    /// Checks that a batch gives what its sequences give one by one.
    pub fn check_batch(&self, sequences: &[Vec<Option<usize>>]) {
        let model = self.model.with_gaps();
        let all: Vec<_> = sequences.iter().map(|signals| self.typed(signals)).collect();
        let scores: Vec<f64> = all.iter().map(|signals| model.log_likelihood(signals).unwrap()).collect();
        let possible: Vec<_> =
            all.iter().zip(&scores).filter(|(_, score)| score.is_finite()).map(|pair| pair.0).collect();
        let paths: Vec<_> = possible.iter().map(|signals| model.viterbi(signals).unwrap()).collect();
        let tables: Vec<_> = possible.iter().map(|signals| model.posteriors(signals).unwrap()).collect();
        let supplied = self.model.with_log_likelihoods();
        let rows = |signals: &Vec<Option<usize>>| {
            self.numbers.problem(signals).emissions.rows().into_iter().map(|row| row.to_vec()).collect()
        };
        let rows: Vec<Vec<Vec<f64>>> = sequences.iter().map(rows).collect();
        at_every_level(|| {
            assert_all_close("batch", &model.log_likelihood_batch(&all).unwrap(), &scores, self.tolerance);
            assert_all_close("supplied batch", &supplied.log_likelihood_batch(&rows).unwrap(), &scores, self.tolerance);
            for (found, expected) in model.viterbi_batch(&possible).unwrap().iter().zip(&paths) {
                assert!(found.states == expected.states, "a batch gives another path");
                assert_close("batch score", found.log_probability, expected.log_probability, 1e-13);
            }
            for (found, expected) in model.posteriors_batch(&possible).unwrap().iter().zip(&tables) {
                assert_all_close("batch posteriors", found, expected, self.tolerance);
            }
            let first_impossible = scores.iter().position(|score| !score.is_finite());
            assert_eq!(model.viterbi_batch(&all).err().and_then(|error| error.sequence), first_impossible);
            assert_eq!(supplied.posteriors_batch(&rows).err().and_then(|error| error.sequence), first_impossible);
        });
    }
}
