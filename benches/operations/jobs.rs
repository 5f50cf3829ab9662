//! Each operation, in Kronmark and in the baseline. A job returns a number on which the two must agree.

use crate::textbook::{Seen, Textbook};
use kronmark::prelude::*;
use kronmark::{Drawn, Label, Workspace, seeded};

/// The steps that every job covers, as one sequence or as many short ones.
pub const STEPS: usize = 10_000;
const LAG: usize = 15;
const PATHS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Filter,
    Decoder,
    Smoother,
    Score,
    Viterbi,
    Posteriors,
    ViterbiAllocating,
    PosteriorsAllocating,
    BestPaths,
    PathScore,
    Filtered,
    LogForward,
    LogBackward,
    Pairs,
    Sample,
    SamplePath,
    SamplePaths,
}

use Operation::*;

/// Each row's name, its operation, and the length of its sequences.
pub const ROWS: [(&str, Operation, usize); 24] = [
    ("filter", Filter, STEPS),
    ("decoder, lag 15", Decoder, STEPS),
    ("smoother, lag 15", Smoother, STEPS),
    ("score", Score, 10),
    ("Viterbi", Viterbi, 10),
    ("posteriors", Posteriors, 10),
    ("Viterbi, allocating", ViterbiAllocating, 10),
    ("posteriors, allocating", PosteriorsAllocating, 10),
    ("score", Score, 100),
    ("Viterbi", Viterbi, 100),
    ("posteriors", Posteriors, 100),
    ("score", Score, 1000),
    ("Viterbi", Viterbi, 1000),
    ("posteriors", Posteriors, 1000),
    ("10 best paths", BestPaths, 1000),
    ("a path's probability", PathScore, 1000),
    ("filtered", Filtered, 1000),
    ("log forward", LogForward, 1000),
    ("log backward", LogBackward, 1000),
    ("pair posteriors", Pairs, 1000),
    ("sample", Sample, 10),
    ("sample", Sample, STEPS),
    ("draw a path", SamplePath, 1000),
    ("draw 10 paths", SamplePaths, 1000),
];

impl Operation {
    pub fn is_random(self) -> bool {
        matches!(self, Sample | SamplePath | SamplePaths)
    }
}

/// Takes one sequence, and the states that emitted it.
pub type Job<'a, State, Signal> = Box<dyn FnMut(&[State], &[Signal]) -> f64 + 'a>;

fn mean<L: Label>(path: &[L]) -> f64 {
    path.iter().step_by(4).map(|state| state.number()).sum::<u64>() as f64 / path.len() as f64
}

pub fn ours<M: Model<Signal: Drawn>>(model: &M, operation: Operation, len: usize) -> Job<'_, M::State, M::Signal> {
    let (states, mut workspace, mut rng) = (model.state_count(), Workspace::new(), seeded(2));
    let mut table = vec![0.0; if operation == Pairs { (len - 1) * states * states } else { len * states }];
    let mut paths = vec![vec![M::State::from_number(0); len]; if operation == SamplePaths { PATHS } else { 1 }];
    Box::new(move |truth, data| {
        let (workspace, each) = (&mut workspace, data.iter().cloned());
        let number = match operation {
            Filter => {
                let mut filter = model.filter();
                each.map(|seen| filter.push(seen).map(|()| filter.probabilities()[0].into())).sum()
            }
            Decoder => {
                let mut decoder = model.decoder(LAG).unwrap();
                each.map(|seen| Ok(decoder.push(seen)?.map_or(0.0, |state| state.number() as f64))).sum()
            }
            Smoother => {
                let mut smoother = model.smoother(LAG).unwrap();
                each.map(|seen| Ok(smoother.push(seen)?.map_or(0.0, |row| row[0]))).sum()
            }
            Score => model.log_likelihood(data),
            Viterbi => model.viterbi_into(data, &mut paths[0], workspace),
            Posteriors => model.posteriors_into(data, &mut table, workspace).map(|_| table[0]),
            ViterbiAllocating => model.viterbi(data).map(|path| path.log_probability),
            PosteriorsAllocating => model.posteriors(data).map(|table| table[[0, 0]]),
            BestPaths => model.best_paths(data, PATHS).map(|paths| paths[PATHS - 1].log_probability),
            PathScore => model.path_log_probability(data, truth),
            Filtered => model.filtered_into(data, &mut table).map(|()| table[9 * states]),
            LogForward => model.log_forward_into(data, &mut table, workspace).map(|()| table[9 * states]),
            LogBackward => model.log_backward_into(data, &mut table, workspace).map(|()| table[0]),
            Pairs => model.pair_posteriors_into(data, &mut table, workspace).map(|_| table[0]),
            Sample => model.sample(len, &mut rng).map(|sample| mean(&sample.states)),
            SamplePath | SamplePaths => {
                model.sample_paths_into(data, &mut paths, &mut rng, workspace).map(|()| mean(&paths[0]))
            }
        };
        number.unwrap()
    })
}

pub fn baseline<S: Seen>(model: &Textbook, operation: Operation, len: usize) -> Job<'_, usize, S> {
    let (states, mut work, mut rng) = (model.states, model.work(), seeded(2));
    let (mut table, mut path) = (vec![0.0; len * states], vec![0; len]);
    let mut pairs = vec![0.0; if operation == Pairs { len * states * states } else { 0 }];
    Box::new(move |truth, data| {
        let (work, mut sum) = (&mut work, 0.0);
        let mut write_logs = |step: usize, row: &[f64], scale: f64| {
            table[step * states..].iter_mut().zip(row).for_each(|(log, entry)| *log = entry.ln() + scale)
        };
        match operation {
            Filter => _ = std::hint::black_box(model.forward(data, work, |_, belief, _| sum += belief[0])),
            Decoder => model.decode_late(data, LAG, |state| sum += state as f64),
            Smoother => model.smooth_late(data, LAG, |row| sum += row[0]),
            Score => sum = model.forward(data, work, |_, _, _| {}),
            Viterbi => sum = model.viterbi(data, work, &mut table, &mut path),
            Posteriors => sum = (model.posteriors(data, work, &mut table), table[0]).1,
            ViterbiAllocating => {
                path = vec![0; len];
                sum = model.viterbi(data, work, &mut vec![0.0; len * states], &mut path);
            }
            PosteriorsAllocating => {
                table = vec![0.0; len * states];
                sum = (model.posteriors(data, work, &mut table), table[0]).1;
            }
            BestPaths => sum = model.best_paths(data, PATHS)[PATHS - 1].1,
            PathScore => sum = model.path_score(data, truth, work),
            Filtered => sum = (model.filtered(data, work, &mut table), table[9 * states]).1,
            LogForward => sum = (model.forward(data, work, write_logs), table[9 * states]).1,
            LogBackward => {
                model.backward(data, work, |step, row, scale, _| write_logs(step, row, scale));
                sum = table[0];
            }
            Pairs => {
                model.pairs(data, (work, &mut table), |step, source, share, moves, weighed| {
                    let row = pairs[(step * states + source) * states..].iter_mut();
                    row.zip(moves.iter().zip(weighed)).for_each(|(pair, (a, b))| *pair = share * a * b);
                });
                sum = pairs[0];
            }
            Sample => sum = mean(&std::hint::black_box(model.sample::<S>(len, &mut rng)).0),
            SamplePath | SamplePaths => {
                model.filtered(data, work, &mut table);
                for _ in 0..if operation == SamplePaths { PATHS } else { 1 } {
                    model.draw_path(&table, work, &mut rng, &mut path);
                }
                sum = mean(&path);
            }
        }
        sum
    })
}
