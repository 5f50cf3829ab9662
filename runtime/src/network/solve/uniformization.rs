//! Uniformization: the distribution at a time is a Poisson mixture of those after each number of steps.

use super::checkpoint::Snapshot;
use super::stepper::Stepper;
use super::transient::{Asked, LONG};
use super::{Answer, Problem};
use crate::chain::numeric::Mixture;
use crate::chain::numeric::vectors;
use crate::network::error::{Error, Result};
use crate::network::hash::hash;
use crate::network::options::{Method, Quality};
use alloc::vec;
use alloc::vec::Vec;

/// A tile with less probability than this is emptied, unless a measure turns out small enough for that to matter.
const NEGLIGIBLE: f64 = 1e-30;

/// One time's answer, as a weighted sum of the distributions after each number of steps.
struct Point {
    mixture: Mixture,
    sum: Vec<f64>,
    error: f64,
}

impl Problem<'_> {
    pub(super) fn uniformize(&mut self, times: &[f64], asked: Asked, rate: f64, patience: f64) -> Result<Vec<Answer>> {
        let longest = rate * times.iter().copied().fold(0.0, f64::max);
        self.reserve(if asked.is_measured { 2.0 } else { times.len() as f64 + 2.0 } + f64::from(longest > LONG))?;
        let limit = match (longest > LONG).then(|| self.long_run()) {
            Some(Err(error @ (Error::Cancelled | Error::OverBudget | Error::Checkpoint(_)))) => return Err(error),
            answer => answer.and_then(Result::ok),
        };
        self.buffers.truncate(1);
        // A move this slow cannot come to balance within the steps that are allowed.
        let allowed = self.options.max_iterations as f64;
        let is_hopeless = longest > allowed && self.plan.slowest * allowed < rate;
        let patience = if is_hopeless { patience.min(5.0 * LONG) } else { patience };
        let pass =
            Pass { times, asked, rate, patience, limit, negligible: NEGLIGIBLE, cut: 1e-6 * self.options.tolerance };
        let (answers, lost) = self.pass(&pass)?;
        // The least share that a measure has of its greatest possible size.
        let mut least = 1.0_f64;
        for (answer, _) in answers.iter().zip(times).filter(|it| *it.1 > 0.0) {
            let values = if asked.is_measured { answer.0.clone() } else { self.measured(&answer.0) };
            let sizes = self.watched.iter().zip(values[1..].chunks(2));
            least = sizes.map(|(it, value)| value[1] / (it.bound() * values[0])).fold(least, f64::min);
        }
        let allowed = least * self.options.tolerance;
        let is_cut_short = !asked.horizon.is_discrete && pass.cut > 10.0 * allowed;
        if lost <= allowed && !is_cut_short {
            return Ok(answers);
        }
        drop(answers);
        let (negligible, cut) = (NEGLIGIBLE.min(1e-12 * allowed), pass.cut.min(allowed).max(1e-300));
        Ok(self.pass(&Pass { negligible, cut, ..pass })?.0)
    }

    /// The answers, and the probability that was neglected.
    fn pass(&mut self, pass: &Pass<'_>) -> Result<(Vec<Answer>, f64)> {
        let (&Pass { times, asked, rate, .. }, plan) = (pass, self.plan);
        let parts = |_: &[f64], _, rank| plan.shares.states_of(rank);
        let saved = self.resume(pass.stage(), &parts)?;
        let len = if asked.is_measured { 1 + 2 * self.watched.len() } else { plan.shares.states().len() };
        let point = |&time: &f64| Point {
            mixture: Mixture::new(rate * time, asked.horizon, pass.cut),
            sum: vectors::zeros(len),
            error: 10.0 * pass.cut,
        };
        let mut points: Vec<Point> = times.iter().map(point).collect();
        let mut stepper =
            Stepper::new(plan, rate, [self.start_in(plan.shares.states()), self.buffer()], pass.negligible);
        let mut step = 0;
        match saved {
            Some(snapshot) => step = restore(snapshot, &mut stepper, &mut points, asked),
            None => {
                let first = if asked.is_measured { self.measured(&stepper.vector) } else { Vec::new() };
                for point in &mut points {
                    let weight = point.mixture.weight(0)?;
                    if weight > 0.0 {
                        vectors::add(&mut point.sum, weight, if asked.is_measured { &first } else { &stepper.vector });
                    }
                }
            }
        }
        let longest = points.iter().map(|point| point.mixture.length()).fold(0.0, f64::max);
        (self.meter.method, self.meter.error) = (Method::Uniformization, None);
        let to_go = ((longest + 10.0) as u64).saturating_sub(step);
        self.meter.total = Some(self.meter.iterations.saturating_add(to_go));
        loop {
            if let Some(limit) = pass.limit.as_ref().filter(|_| step % 16 == 0) {
                self.settle_points(limit, &stepper.vector, &mut points, asked);
            }
            if points.iter().all(|point| point.mixture.is_done) {
                break;
            } else if step as f64 > pass.patience {
                return Err(self.meter.not_converged());
            }
            let counted = self.meter.iterate(plan.entries);
            if counted.is_err() || self.is_save_due() {
                let (numbers, vectors) = snapshot(step, &stepper, &points, asked);
                self.save(pass.stage(), &numbers, &vectors, &parts)?;
            }
            counted?;
            step += 1;
            let mut sums = Vec::new();
            for point in points.iter_mut().filter(|point| !point.mixture.is_done) {
                let weight = point.mixture.weight(step)?;
                sums.extend((weight > 0.0).then_some((&mut point.sum[..], weight)));
            }
            stepper.step(self.space, if asked.is_measured { Vec::new() } else { core::mem::take(&mut sums) });
            if !sums.is_empty() {
                let values = self.measured(&stepper.vector);
                sums.into_iter().for_each(|(sum, weight)| vectors::add(sum, weight, &values));
            }
        }
        self.buffers.extend([stepper.vector, stepper.spare]);
        let rounding = (step + 8) as f64 * f64::EPSILON + 2.0 * stepper.lost;
        let finish = |(mut point, &time): (Point, &f64)| {
            let total = if asked.is_measured { point.sum[0] } else { plan.shares.sum(&point.sum) };
            let (total, scale) = (total.max(f64::MIN_POSITIVE), asked.horizon.total(time));
            let least = if asked.is_measured { f64::MIN } else { 0.0 };
            point.sum.iter_mut().for_each(|value| *value = value.max(least) / total * scale);
            let (iterations, error) = (self.meter.iterations, point.error + rounding);
            (point.sum, Quality { iterations, error, ..Quality::exact(Method::Uniformization) })
        };
        Ok((points.into_iter().zip(times).map(finish).collect(), stepper.lost))
    }

    /// Ends the points if the vector has reached the long run. No later step can move it further away.
    fn settle_points(&mut self, (limit, quality): &Answer, vector: &[f64], points: &mut [Point], asked: Asked) {
        let distance = self.plan.shares.distance(vector, limit);
        self.meter.error = Some(distance);
        if distance <= quality.error + self.options.tolerance / 100.0 {
            let values = if asked.is_measured { self.measured(limit) } else { Vec::new() };
            for point in points.iter_mut().filter(|point| !point.mixture.is_done) {
                vectors::add(
                    &mut point.sum,
                    point.mixture.remaining.max(0.0),
                    if asked.is_measured { &values } else { limit },
                );
                (point.mixture.is_done, point.error) = (true, point.error + distance + quality.error);
            }
        }
    }
}

/// One run of steps from the start.
struct Pass<'a> {
    times: &'a [f64],
    asked: Asked,
    rate: f64,
    /// The most steps.
    patience: f64,
    /// The long run, if it is worth knowing.
    limit: Option<Answer>,
    negligible: f64,
    /// The most that the Poisson weights leave out.
    cut: f64,
}

impl Pass<'_> {
    /// What tells its checkpoints from those of the other passes that one question may need.
    fn stage(&self) -> u64 {
        hash(
            self.times
                .iter()
                .chain(&[self.negligible, self.cut, f64::from(self.asked.horizon.is_accumulated)])
                .map(|it| it.to_bits()),
        )
    }
}

fn snapshot<'a>(step: u64, stepper: &'a Stepper<'_>, points: &'a [Point], asked: Asked) -> (Vec<f64>, Vec<&'a [f64]>) {
    let (mut numbers, mut vectors) = (vec![step as f64, stepper.lost], vec![&stepper.vector[..]]);
    for point in points {
        numbers.extend([point.mixture.remaining, f64::from(point.mixture.is_done), point.error]);
        if asked.is_measured { numbers.extend(&point.sum) } else { vectors.push(&point.sum) }
    }
    (numbers, vectors)
}

/// Undoes [`snapshot`], and returns the step.
fn restore(
    Snapshot { numbers, vectors }: Snapshot,
    stepper: &mut Stepper<'_>,
    points: &mut [Point],
    asked: Asked,
) -> u64 {
    let (mut numbers, mut vectors) = (numbers.into_iter(), vectors.into_iter());
    let mut next = || numbers.next().unwrap_or(0.0);
    let step = next() as u64;
    (stepper.lost, stepper.vector) = (next(), vectors.next().unwrap_or_default());
    for point in points {
        (point.mixture.remaining, point.mixture.is_done, point.error) = (next(), next() != 0.0, next());
        if asked.is_measured { point.sum.fill_with(&mut next) } else { point.sum = vectors.next().unwrap_or_default() }
    }
    step
}
