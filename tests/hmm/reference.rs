//! Two references that share nothing with the product: enumerating every path, and the textbook recursions on logarithms.

use kronmark::ndarray::{Array1, Array2, Array3};
use kronmark::prelude::*;

const NEVER: f64 = f64::NEG_INFINITY;

/// A model and a sequence, as logarithms.
pub struct Problem {
    pub start: Array1<f64>,
    pub end: Array1<f64>,
    pub transitions: Array2<f64>,
    /// A row for each step.
    pub emissions: Array2<f64>,
}

/// A model's numbers.
#[derive(Clone, Debug)]
pub struct Numbers {
    pub start: Array1<f64>,
    pub transitions: Array2<f64>,
    pub emissions: Array2<f64>,
    pub end: Option<Vec<usize>>,
}

impl Numbers {
    pub fn of<M: Model>(model: &M, start: &[f64], end: Option<Vec<usize>>) -> Numbers {
        let (states, signals) = (model.state_count(), model.signal_count());
        Numbers {
            start: start.iter().copied().collect(),
            transitions: Array2::from_shape_fn((states, states), |(from, to)| model.transition(from, to)),
            emissions: Array2::from_shape_fn((states, signals), |(state, signal)| model.emission(state, signal)),
            end,
        }
    }

    pub fn hmm(&self) -> kronmark::Hmm {
        let hmm = kronmark::Hmm::new(&self.start, &self.transitions, &self.emissions).unwrap();
        self.end.as_ref().map_or(hmm.clone(), |end| hmm.with_end(end).unwrap())
    }

    pub fn problem(&self, signals: &[Option<usize>]) -> Problem {
        let states = self.start.len();
        let may_end = |state| self.end.as_ref().is_none_or(|end| end.contains(&state));
        Problem {
            start: self.start.ln(),
            end: (0..states).map(|state| if may_end(state) { 0.0 } else { NEVER }).collect(),
            transitions: self.transitions.ln(),
            emissions: Array2::from_shape_fn((signals.len(), states), |(step, state)| {
                signals[step].map_or(0.0, |signal| self.emissions[[state, signal]].ln())
            }),
        }
    }
}

pub fn log_sum(logs: impl Iterator<Item = f64> + Clone) -> f64 {
    let top = logs.clone().fold(NEVER, f64::max);
    if top == NEVER {
        NEVER
    } else {
        top + logs.filter(|&log| log > NEVER).map(|log| (log - top).exp()).sum::<f64>().ln()
    }
}

/// What a sequence that is possible gives.
pub struct Answers {
    pub log_likelihood: f64,
    pub best: f64,
    pub log_forward: Array2<f64>,
    pub log_backward: Array2<f64>,
    pub filtered: Array2<f64>,
    pub posteriors: Array2<f64>,
}

impl Problem {
    pub fn path_log_probability(&self, path: &[usize]) -> f64 {
        let moves: f64 = path.windows(2).map(|pair| self.transitions[[pair[0], pair[1]]]).sum();
        let emissions: f64 = path.iter().enumerate().map(|(step, &state)| self.emissions[[step, state]]).sum();
        self.start[path[0]] + moves + emissions + self.end[path[path.len() - 1]]
    }

    /// Every possible path with its log-probability, best first.
    pub fn paths(&self) -> Vec<(Vec<usize>, f64)> {
        let (steps, states) = self.emissions.dim();
        let path = |number: usize| (0..steps as u32).map(|step| number / states.pow(step) % states).collect::<Vec<_>>();
        let weighed =
            (0..states.pow(steps as u32)).map(path).map(|path| (path.clone(), self.path_log_probability(&path)));
        let mut paths: Vec<_> = weighed.filter(|path| path.1 > NEVER).collect();
        paths.sort_by(|one, other| other.1.total_cmp(&one.1));
        paths
    }

    /// The log-likelihood, and the posteriors of states and of pairs, from [`Problem::paths`].
    pub fn enumerate(&self) -> (f64, Array2<f64>, Array3<f64>) {
        let ((steps, states), paths) = (self.emissions.dim(), self.paths());
        let total = log_sum(paths.iter().map(|path| path.1));
        let (mut singles, mut pairs) = (Array2::zeros((steps, states)), Array3::zeros((steps - 1, states, states)));
        for (path, log) in &paths {
            path.iter().enumerate().for_each(|(step, &state)| singles[[step, state]] += (log - total).exp());
            path.windows(2).enumerate().for_each(|(step, pair)| pairs[[step, pair[0], pair[1]]] += (log - total).exp());
        }
        (total, singles, pairs)
    }

    /// The answers, or the step at which the sequence becomes impossible. Rows are kept near 0, so that they stay accurate.
    pub fn solve(&self) -> Result<Answers, usize> {
        let (steps, states) = self.emissions.dim();
        let edges = |into: bool, state: usize| -> Vec<(usize, f64)> {
            let log = |other| self.transitions[if into { [other, state] } else { [state, other] }];
            (0..states).map(|other| (other, log(other))).filter(|edge| edge.1 > NEVER).collect()
        };
        let [into, out_of] = [true, false].map(|into| (0..states).map(|state| edges(into, state)).collect::<Vec<_>>());
        let normalize = |row: Array1<f64>| {
            let total = log_sum(row.iter().copied());
            (row - total, total)
        };

        let (mut filtered, mut log_forward) = (Array2::zeros((steps, states)), Array2::zeros((steps, states)));
        let (mut predicted, mut scores, mut total, mut best) = (self.start.clone(), self.start.clone(), 0.0, NEVER);
        for step in 0..steps {
            let (row, taken) = normalize(&predicted + &self.emissions.row(step));
            if taken == NEVER {
                return Err(step);
            }
            total += taken;
            filtered.row_mut(step).assign(&row);
            log_forward.row_mut(step).assign(&(&row + total));
            predicted = into.iter().map(|edges| log_sum(edges.iter().map(|&(from, log)| row[from] + log))).collect();
            let row = &scores + &self.emissions.row(step);
            best = (&row + &self.end).fold(NEVER, |best, &score| best.max(score));
            scores = into
                .iter()
                .map(|edges| edges.iter().map(|&(from, log)| row[from] + log).fold(NEVER, f64::max))
                .collect();
        }
        let log_likelihood = total + normalize(&filtered.row(steps - 1) + &self.end).1;
        if log_likelihood == NEVER {
            return Err(steps - 1);
        }

        let (mut posteriors, mut log_backward) = (filtered.clone(), filtered.clone());
        let (mut after, mut total) = (self.end.clone(), 0.0);
        for step in (0..steps).rev() {
            log_backward.row_mut(step).assign(&(&after + total));
            posteriors.row_mut(step).assign(&normalize(&after + &filtered.row(step)).0.exp());
            let (row, taken) = normalize(&after + &self.emissions.row(step));
            after = out_of.iter().map(|edges| log_sum(edges.iter().map(|&(to, log)| row[to] + log))).collect();
            total += taken;
        }
        Ok(Answers { log_likelihood, best, log_forward, log_backward, filtered: filtered.exp(), posteriors })
    }
}
