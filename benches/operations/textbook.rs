//! The baseline: each operation as a careful user would write it by hand, scaled, in `f64`, on buffers that are reused.
//! It checks nothing, and can lose a state.

use kronmark::rand_core::Rng;
use kronmark::{Distribution, Hmm, Observation};
use rand::RngExt;
use rand_distr::StandardNormal;

/// An observation, as the baseline reads it.
pub trait Seen: Observation + Copy {
    fn logs(self, model: &Textbook, row: &mut [f64]);
    fn likelihoods(self, model: &Textbook, row: &mut [f64]);
    fn draw(model: &Textbook, state: usize, rng: &mut impl Rng) -> Self;
    /// Sets the emissions from the data's posteriors, and each state's sum of them.
    fn estimate(model: &mut Textbook, data: &[Self], table: &[f64], totals: &[f64]);
}

impl Seen for usize {
    fn logs(self, model: &Textbook, row: &mut [f64]) {
        row.copy_from_slice(&model.log_emits[self * model.states..][..model.states]);
    }

    fn likelihoods(self, model: &Textbook, row: &mut [f64]) {
        row.copy_from_slice(&model.emits[self * model.states..][..model.states]);
    }

    fn draw(model: &Textbook, state: usize, rng: &mut impl Rng) -> usize {
        pick(model.emits[state..].iter().step_by(model.states).copied(), rng.random())
    }

    fn estimate(model: &mut Textbook, data: &[usize], table: &[f64], totals: &[f64]) {
        model.emits.fill(0.0);
        for (signal, row) in data.iter().zip(table.chunks_exact(model.states)) {
            model.emits[signal * model.states..].iter_mut().zip(row).for_each(|(count, share)| *count += share);
        }
        model.emits.iter_mut().zip(totals.iter().cycle()).for_each(|(count, total)| *count /= total);
    }
}

impl<const D: usize> Seen for [f64; D] {
    fn logs(self, model: &Textbook, row: &mut [f64]) {
        for (log, normals) in row.iter_mut().zip(model.normals.as_chunks::<D>().0) {
            let terms =
                normals.iter().zip(self).map(|([mean, scale, peak], x)| peak - 0.5 * ((x - mean) * scale).powi(2));
            *log = terms.sum();
        }
    }

    fn likelihoods(self, model: &Textbook, row: &mut [f64]) {
        self.logs(model, row);
        row.iter_mut().for_each(|log| *log = log.exp());
    }

    fn draw(model: &Textbook, state: usize, rng: &mut impl Rng) -> Self {
        model.normals.as_chunks().0[state].map(|[mean, scale, _]| mean + rng.sample::<f64, _>(StandardNormal) / scale)
    }

    fn estimate(model: &mut Textbook, data: &[Self], table: &[f64], totals: &[f64]) {
        let mut sums = vec![[[0.0; 2]; D]; model.states];
        for (values, row) in data.iter().zip(table.chunks_exact(model.states)) {
            for (sums, share) in sums.iter_mut().zip(row) {
                sums.iter_mut().zip(values).for_each(|(sum, x)| *sum = [sum[0] + share * x, sum[1] + share * x * x]);
            }
        }
        for (at, (normal, [sum, squares])) in model.normals.iter_mut().zip(sums.concat()).enumerate() {
            let mean = sum / totals[at / D];
            *normal = normal_terms(mean, squares / totals[at / D] - mean * mean);
        }
    }
}

fn normal_terms(mean: f64, variance: f64) -> [f64; 3] {
    [mean, 1.0 / variance.sqrt(), -0.5 * (std::f64::consts::TAU * variance).ln()]
}

fn pick(weights: impl Iterator<Item = f64>, mut point: f64) -> usize {
    let mut last = 0;
    for (member, weight) in weights.enumerate() {
        (last, point) = (member, point - weight);
        if point < 0.0 {
            break;
        }
    }
    last
}

fn normalize(vector: &mut [f64]) -> f64 {
    let sum: f64 = vector.iter().sum();
    vector.iter_mut().for_each(|entry| *entry /= sum);
    sum
}

fn weigh(vector: &mut [f64], weights: &[f64]) {
    vector.iter_mut().zip(weights).for_each(|(entry, weight)| *entry *= weight);
}

fn multiply(vector: &[f64], matrix: &[f64], product: &mut [f64]) {
    product.fill(0.0);
    for (entry, row) in vector.iter().zip(matrix.chunks_exact(vector.len())) {
        product.iter_mut().zip(row).for_each(|(sum, weight)| *sum += entry * weight);
    }
}

fn best(scores: impl Iterator<Item = f64>) -> (usize, f64) {
    scores.enumerate().fold((0, f64::NEG_INFINITY), |best, one| if one.1 > best.1 { one } else { best })
}

#[derive(Clone)]
pub struct Textbook {
    pub states: usize,
    start: Vec<f64>,
    log_start: Vec<f64>,
    /// A row for each state left, and the same transposed.
    moves: [Vec<f64>; 2],
    log_moves: [Vec<f64>; 2],
    /// A row for each signal.
    emits: Vec<f64>,
    log_emits: Vec<f64>,
    /// For each state and component: the mean, 1 / deviation, and the logarithm of the density's peak.
    normals: Vec<[f64; 3]>,
}

/// Three vectors to work in.
pub type Work = [Vec<f64>; 3];

impl Textbook {
    pub fn new<S: Seen>(model: &Hmm<usize, S>) -> Self {
        let logs = |values: &Vec<f64>| values.iter().map(|value| value.ln()).collect::<Vec<_>>();
        let (start, moves, emits) = (model.start().to_vec(), model.transitions(), model.emissions());
        let (moves, emits) =
            ([moves.view(), moves.t()].map(|it| it.iter().copied().collect()), emits.t().iter().copied().collect());
        let mut normals = Vec::new();
        for distribution in model.distributions() {
            let Distribution::Normal { mean, spread } = distribution else { unreachable!("only normals are timed") };
            normals.extend(mean.iter().enumerate().map(|(at, &mean)| normal_terms(mean, spread.covariance(at, at))));
        }
        let (log_start, log_moves, log_emits) = (logs(&start), moves.each_ref().map(logs), logs(&emits));
        Textbook { states: start.len(), start, log_start, moves, log_moves, emits, log_emits, normals }
    }

    pub fn work(&self) -> Work {
        [(); 3].map(|()| vec![0.0; self.states])
    }

    /// Visits each step's filtered probabilities with the log-likelihood so far, and returns the last of those.
    pub fn forward<S: Seen>(&self, data: &[S], work: &mut Work, mut visit: impl FnMut(usize, &[f64], f64)) -> f64 {
        let ([prior, belief, _], mut total) = (work, 0.0);
        prior.copy_from_slice(&self.start);
        for (step, seen) in data.iter().enumerate() {
            seen.likelihoods(self, belief);
            weigh(belief, prior);
            total += normalize(belief).ln();
            visit(step, belief, total);
            multiply(belief, &self.moves[0], prior);
        }
        total
    }

    /// Visits the steps from the last: their scaled backward variables, the scale's logarithm, and the next step's variables
    /// times its emissions.
    pub fn backward<S: Seen>(&self, data: &[S], work: &mut Work, mut visit: impl FnMut(usize, &[f64], f64, &[f64])) {
        let ([future, weighed, _], mut total) = (work, 0.0);
        future.fill(1.0);
        for (step, seen) in data.iter().enumerate().rev() {
            visit(step, future, total, weighed);
            seen.likelihoods(self, weighed);
            weigh(weighed, future);
            total += normalize(weighed).ln();
            multiply(weighed, &self.moves[1], future);
        }
    }

    pub fn filtered<S: Seen>(&self, data: &[S], work: &mut Work, table: &mut [f64]) -> f64 {
        self.forward(data, work, |step, belief, _| table[step * self.states..][..self.states].copy_from_slice(belief))
    }

    pub fn posteriors<S: Seen>(&self, data: &[S], work: &mut Work, table: &mut [f64]) -> f64 {
        let total = self.filtered(data, work, table);
        self.backward(data, work, |step, future, _, _| {
            let row = &mut table[step * self.states..][..self.states];
            weigh(row, future);
            normalize(row);
        });
        total
    }

    /// Visits each pair of steps' joint posteriors, and the posteriors of each step. `table` is room for the steps.
    pub fn pairs<S: Seen>(
        &self,
        data: &[S],
        (work, table): (&mut Work, &mut [f64]),
        mut visit: impl FnMut(usize, usize, f64, &[f64], &[f64]),
    ) {
        self.filtered(data, work, table);
        self.backward(data, work, |step, future, _, weighed| {
            let row = &mut table[step * self.states..][..self.states];
            let sum: f64 = row.iter().zip(future).map(|(belief, future)| belief * future).sum();
            if step + 1 < data.len() {
                for (source, moves) in self.moves[0].chunks_exact(self.states).enumerate() {
                    visit(step, source, row[source] / sum, moves, weighed);
                }
            }
            row.iter_mut().zip(future).for_each(|(belief, future)| *belief *= future / sum);
        });
    }

    /// Makes Baum-Welch updates, and returns the log-likelihood after them. The logarithms are left as they were.
    pub fn train<S: Seen>(mut self, data: &[S], updates: usize) -> f64 {
        let (states, mut work, mut table) = (self.states, self.work(), vec![0.0; data.len() * self.states]);
        for _ in 0..updates {
            let (mut counts, mut totals) = (vec![0.0; states * states], vec![0.0; states]);
            self.pairs(data, (&mut work, &mut table), |_, source, share, _, weighed| {
                counts[source * states..].iter_mut().zip(weighed).for_each(|(count, entry)| *count += share * entry);
            });
            weigh(&mut counts, &self.moves[0]);
            counts.chunks_mut(states).for_each(|row| _ = normalize(row));
            self.moves =
                [counts.clone(), (0..counts.len()).map(|at| counts[at % states * states + at / states]).collect()];
            self.start.copy_from_slice(&table[..states]);
            for row in table.chunks_exact(states) {
                totals.iter_mut().zip(row).for_each(|(total, share)| *total += share);
            }
            S::estimate(&mut self, data, &table, &totals);
        }
        self.forward(data, &mut work, |_, _, _| {})
    }

    /// Sets `scores` to the best path's score for each state with this observation, and `reach` to those of the next step.
    fn maximize<S: Seen>(&self, seen: S, reach: &mut [f64], scores: &mut [f64]) {
        seen.logs(self, scores);
        scores.iter_mut().zip(&*reach).for_each(|(score, reach)| *score += reach);
        reach.fill(f64::NEG_INFINITY);
        for (score, row) in scores.iter().zip(self.log_moves[0].chunks_exact(self.states)) {
            reach.iter_mut().zip(row).for_each(|(top, log)| *top = if score + log > *top { score + log } else { *top });
        }
    }

    fn best_source(&self, scores: &[f64], target: usize) -> usize {
        best(scores.iter().zip(&self.log_moves[1][target * self.states..]).map(|(score, log)| score + log)).0
    }

    pub fn viterbi<S: Seen>(&self, data: &[S], work: &mut Work, table: &mut [f64], path: &mut [usize]) -> f64 {
        work[0].copy_from_slice(&self.log_start);
        for (&seen, scores) in data.iter().zip(table.chunks_exact_mut(self.states)) {
            self.maximize(seen, &mut work[0], scores);
        }
        let mut rows = table.chunks_exact(self.states).zip(path).rev();
        let (scores, last) = rows.next().expect("a step");
        let (mut state, score) = best(scores.iter().copied());
        *last = state;
        for (scores, place) in rows {
            state = self.best_source(scores, state);
            *place = state;
        }
        score
    }

    /// Visits, after each step, the best path's state `lag` steps before. The way back stops where it meets the last one.
    pub fn decode_late<S: Seen>(&self, data: &[S], lag: usize, mut visit: impl FnMut(usize)) {
        let (states, slots) = (self.states, (lag + 1).next_power_of_two());
        let (mut reach, mut ring, mut path) = (self.log_start.clone(), vec![0.0; slots * states], vec![0; slots]);
        for (step, &seen) in data.iter().enumerate() {
            let scores = &mut ring[(step & (slots - 1)) * states..][..states];
            self.maximize(seen, &mut reach, scores);
            let mut state = best(scores.iter().copied()).0;
            path[step & (slots - 1)] = state;
            for slot in (step.saturating_sub(lag)..step).rev().map(|past| past & (slots - 1)) {
                state = self.best_source(&ring[slot * states..][..states], state);
                if std::mem::replace(&mut path[slot], state) == state {
                    break;
                }
            }
            step.checked_sub(lag).into_iter().for_each(|past| visit(path[past & (slots - 1)]));
        }
    }

    /// Visits, after each step, the posteriors of the step `lag` before.
    pub fn smooth_late<S: Seen>(&self, data: &[S], lag: usize, mut visit: impl FnMut(&[f64])) {
        let (states, slots) = (self.states, (lag + 1).next_power_of_two());
        let (mut beliefs, mut emissions) = (vec![0.0; slots * states], vec![0.0; slots * states]);
        let ([mut prior, mut future, mut weighed], at) = (self.work(), |step: usize| (step & (slots - 1)) * states);
        prior.copy_from_slice(&self.start);
        for (step, seen) in data.iter().enumerate() {
            let (belief, row) = (&mut beliefs[at(step)..][..states], &mut emissions[at(step)..][..states]);
            seen.likelihoods(self, row);
            belief.copy_from_slice(row);
            weigh(belief, &prior);
            let evidence = normalize(belief);
            row.iter_mut().for_each(|emission| *emission /= evidence);
            multiply(belief, &self.moves[0], &mut prior);
            let Some(past) = step.checked_sub(lag) else { continue };
            future.fill(1.0);
            for later in (past + 1..=step).rev() {
                weighed.iter_mut().zip(future.iter().zip(&emissions[at(later)..])).for_each(|(to, (a, b))| *to = a * b);
                multiply(&weighed, &self.moves[1], &mut future);
            }
            weigh(&mut future, &beliefs[at(past)..]);
            visit(&future);
        }
    }

    /// The list Viterbi algorithm, which keeps the `count` best paths into each state. Gives the paths with their scores.
    pub fn best_paths<S: Seen>(&self, data: &[S], count: usize) -> Vec<(Vec<usize>, f64)> {
        let (states, mut row, mut heads) = (self.states, vec![0.0; self.states], vec![0; self.states]);
        let (mut scores, mut sources) = (vec![f64::NEG_INFINITY; states * count], Vec::new());
        scores.iter_mut().step_by(count).zip(&self.log_start).for_each(|(score, &log)| *score = log);
        let mut merge = |scores: &[f64], logs: &[f64], take: &mut dyn FnMut(usize, f64)| {
            heads.fill(0);
            for _ in 0..count {
                let (source, score) =
                    best((0..states).map(|source| scores[source * count + heads[source]] + logs[source]));
                take(source * count + heads[source], score);
                heads[source] += 1;
            }
        };
        let mut next = Vec::new();
        for (step, seen) in data.iter().enumerate() {
            for logs in self.log_moves[1].chunks_exact(states).filter(|_| step > 0) {
                merge(&scores, logs, &mut |source, score| (sources.push(source), next.push(score)).1);
            }
            if step > 0 {
                scores.clear();
                std::mem::swap(&mut scores, &mut next);
            }
            seen.logs(self, &mut row);
            scores.chunks_mut(count).zip(&row).for_each(|(list, log)| list.iter_mut().for_each(|score| *score += log));
        }
        let mut paths = Vec::new();
        merge(&scores, &vec![0.0; states], &mut |mut entry, score| {
            let mut path = vec![entry / count; data.len()];
            for (place, sources) in path[..data.len() - 1].iter_mut().zip(sources.chunks(states * count)).rev() {
                entry = sources[entry];
                *place = entry / count;
            }
            paths.push((path, score));
        });
        paths
    }

    pub fn path_score<S: Seen>(&self, data: &[S], path: &[usize], work: &mut Work) -> f64 {
        let moves: f64 = path.windows(2).map(|pair| self.log_moves[0][pair[0] * self.states + pair[1]]).sum();
        let mut emitted = |(seen, &state): (&S, &usize)| {
            seen.logs(self, &mut work[0]);
            work[0][state]
        };
        self.log_start[path[0]] + moves + data.iter().zip(path).map(&mut emitted).sum::<f64>()
    }

    pub fn sample<S: Seen>(&self, steps: usize, rng: &mut impl Rng) -> (Vec<usize>, Vec<S>) {
        let mut row = &self.start[..];
        let draw = |_| {
            let state = pick(row.iter().copied(), rng.random());
            row = &self.moves[0][state * self.states..][..self.states];
            (state, S::draw(self, state, rng))
        };
        (0..steps).map(draw).unzip()
    }

    /// Draws a path backward through a table of filtered probabilities.
    pub fn draw_path(&self, table: &[f64], work: &mut Work, rng: &mut impl Rng, path: &mut [usize]) {
        let mut moves: &[f64] = &[];
        for (belief, place) in table.chunks_exact(self.states).zip(path).rev() {
            work[0].copy_from_slice(belief);
            weigh(&mut work[0], moves);
            *place = pick(work[0].iter().copied(), rng.random::<f64>() * work[0].iter().sum::<f64>());
            moves = &self.moves[1][*place * self.states..][..self.states];
        }
    }
}
