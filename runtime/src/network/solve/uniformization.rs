//! Uniformization: the distribution at a time is a Poisson mixture of those after each number of steps.

use super::checkpoint::Snapshot;
use super::stepper::Stepper;
use super::transient::{Horizon, LONG};
use super::{Answer, Problem};
use crate::chain::numeric::Poisson;
use crate::network::error::{Error, Result};
use crate::network::hash::hash;
use crate::network::options::{Method, Quality};
use crate::network::plan::vectors;
use alloc::vec;
use alloc::vec::Vec;

/// A tile with less probability than this is emptied, unless a measure turns out small enough for that to matter.
const NEGLIGIBLE: f64 = 1e-30;

/// One time's answer, as a weighted sum of the distributions after each number of steps.
struct Point {
    /// The mean number of steps.
    steps: f64,
    /// The Poisson weights and their tails, made only once the first that matters is near.
    weights: Option<(Poisson, Vec<f64>)>,
    sum: Vec<f64>,
    /// The weight that the later steps have.
    remaining: f64,
    is_done: bool,
    error: f64,
}

impl Point {
    /// The weight of the distribution after `step` steps.
    fn weight(&mut self, step: u64, horizon: Horizon, tolerance: f64) -> Result<f64> {
        let (exactly, beyond) = if horizon.is_discrete {
            self.is_done = step as f64 >= self.steps;
            (f64::from(self.is_done), f64::from(!self.is_done))
        } else if (step as f64) < self.steps - 12.0 * libm::sqrt(self.steps) {
            (0.0, 1.0)
        } else {
            let (poisson, tails) = match &mut self.weights {
                Some(known) => known,
                unknown => {
                    // An integral over a short time rests on the tail, so the cut-off shrinks with the time.
                    let poisson = Poisson::new(self.steps, 1e-6 * tolerance * self.steps.min(1.0))?;
                    let tails = poisson.tails();
                    self.error = 1e-5 * tolerance;
                    unknown.insert((poisson, tails))
                }
            };
            self.is_done = step >= poisson.right();
            (poisson.weight(step), step.checked_sub(poisson.left).map_or(1.0, |at| tails[at as usize]))
        };
        self.remaining = if horizon.is_accumulated { self.remaining - beyond } else { beyond };
        Ok(if horizon.is_accumulated { beyond } else { exactly })
    }
}

impl Problem<'_> {
    pub(super) fn uniformize(
        &mut self,
        times: &[f64],
        horizon: Horizon,
        rate: f64,
        patience: f64,
    ) -> Result<Vec<Answer>> {
        let longest = rate * times.iter().copied().fold(0.0, f64::max);
        self.reserve(if horizon.is_measured { 2.0 } else { times.len() as f64 + 2.0 } + f64::from(longest > LONG))?;
        let limit = match (longest > LONG).then(|| self.long_run()) {
            Some(Err(error @ (Error::Cancelled | Error::OverBudget | Error::Checkpoint(_)))) => return Err(error),
            answer => answer.and_then(Result::ok),
        };
        self.buffers.truncate(1);
        // A move this slow cannot come to balance within the steps that are allowed.
        let allowed = self.options.max_iterations as f64;
        let is_hopeless = longest > allowed && self.plan.slowest * allowed < rate;
        let patience = if is_hopeless { patience.min(5.0 * LONG) } else { patience };
        let pass = Pass { times, horizon, rate, patience, limit, negligible: NEGLIGIBLE };
        let (answers, lost) = self.pass(&pass)?;
        let is_swamped = |answer: &Answer| {
            let values = if horizon.is_measured { answer.0.clone() } else { self.measured(&answer.0) };
            let mut sizes = self.watched.iter().zip(values[1..].chunks(2));
            sizes.any(|(it, value)| lost * it.bound() * values[0] > self.options.tolerance * value[1])
        };
        if lost == 0.0 || !answers.iter().any(is_swamped) {
            return Ok(answers);
        }
        drop(answers);
        Ok(self.pass(&Pass { negligible: 0.0, ..pass })?.0)
    }

    /// The answers, and the probability that was neglected.
    fn pass(&mut self, pass: &Pass<'_>) -> Result<(Vec<Answer>, f64)> {
        let (&Pass { times, horizon, rate, .. }, plan, tolerance) = (pass, self.plan, self.options.tolerance);
        let parts = |_: &[f64], _, rank| plan.shares.states_of(rank);
        let saved = self.resume(pass.stage(), &parts)?;
        let len = if horizon.is_measured { 1 + 2 * self.watched.len() } else { plan.shares.states().len() };
        let point = |&time: &f64| {
            let (steps, sum) = ((rate * time).min(1e300), vectors::zeros(len));
            Point { steps, weights: None, sum, remaining: steps, is_done: false, error: 0.0 }
        };
        let mut points: Vec<Point> = times.iter().map(point).collect();
        let mut stepper =
            Stepper::new(plan, rate, [self.start_in(plan.shares.states()), self.buffer()], pass.negligible);
        let mut step = 0;
        match saved {
            Some(snapshot) => step = restore(snapshot, &mut stepper, &mut points, horizon),
            None => {
                let first = if horizon.is_measured { self.measured(&stepper.vector) } else { Vec::new() };
                for point in &mut points {
                    let weight = point.weight(0, horizon, tolerance)?;
                    if weight > 0.0 {
                        vectors::add(
                            &mut point.sum,
                            weight,
                            if horizon.is_measured { &first } else { &stepper.vector },
                        );
                    }
                }
            }
        }
        let longest = points.iter().map(|point| point.steps).fold(0.0, f64::max);
        (self.meter.method, self.meter.error) = (Method::Uniformization, None);
        let to_go = ((longest + 9.0 * libm::sqrt(longest) + 20.0) as u64).saturating_sub(step);
        self.meter.total = Some(self.meter.iterations.saturating_add(to_go));
        loop {
            if let Some(limit) = pass.limit.as_ref().filter(|_| step % 16 == 0) {
                self.settle_points(limit, &stepper.vector, &mut points, horizon);
            }
            if points.iter().all(|point| point.is_done) {
                break;
            } else if step as f64 > pass.patience {
                return Err(self.meter.not_converged());
            }
            let counted = self.meter.iterate(plan.entries);
            if counted.is_err() || self.is_save_due() {
                let (numbers, vectors) = snapshot(step, &stepper, &points, horizon);
                self.save(pass.stage(), &numbers, &vectors, &parts)?;
            }
            counted?;
            step += 1;
            let mut sums = Vec::new();
            for point in points.iter_mut().filter(|point| !point.is_done) {
                let weight = point.weight(step, horizon, tolerance)?;
                sums.extend((weight > 0.0).then_some((&mut point.sum[..], weight)));
            }
            stepper.step(self.space, if horizon.is_measured { Vec::new() } else { core::mem::take(&mut sums) });
            if !sums.is_empty() {
                let values = self.measured(&stepper.vector);
                sums.into_iter().for_each(|(sum, weight)| vectors::add(sum, weight, &values));
            }
        }
        self.buffers.extend([stepper.vector, stepper.spare]);
        let rounding = (step + 8) as f64 * f64::EPSILON + 2.0 * stepper.lost;
        let finish = |(mut point, &time): (Point, &f64)| {
            let total = if horizon.is_measured { point.sum[0] } else { plan.shares.sum(&point.sum) };
            let (total, scale) = (total.max(f64::MIN_POSITIVE), if horizon.is_accumulated { time } else { 1.0 });
            let least = if horizon.is_measured { f64::MIN } else { 0.0 };
            point.sum.iter_mut().for_each(|value| *value = value.max(least) / total * scale);
            let (iterations, error) = (self.meter.iterations, point.error + rounding);
            (point.sum, Quality { iterations, error, ..Quality::exact(Method::Uniformization) })
        };
        Ok((points.into_iter().zip(times).map(finish).collect(), stepper.lost))
    }

    /// Ends the points if the vector has reached the long run. No later step can move it further away.
    fn settle_points(&mut self, (limit, quality): &Answer, vector: &[f64], points: &mut [Point], horizon: Horizon) {
        let distance = self.plan.shares.distance(vector, limit);
        self.meter.error = Some(distance);
        if distance <= quality.error + self.options.tolerance / 100.0 {
            let values = if horizon.is_measured { self.measured(limit) } else { Vec::new() };
            for point in points.iter_mut().filter(|point| !point.is_done) {
                vectors::add(
                    &mut point.sum,
                    point.remaining.max(0.0),
                    if horizon.is_measured { &values } else { limit },
                );
                (point.is_done, point.error) = (true, point.error + distance + quality.error);
            }
        }
    }
}

/// One run of steps from the start.
struct Pass<'a> {
    times: &'a [f64],
    horizon: Horizon,
    rate: f64,
    /// The most steps.
    patience: f64,
    /// The long run, if it is worth knowing.
    limit: Option<Answer>,
    negligible: f64,
}

impl Pass<'_> {
    /// What tells its checkpoints from those of the other passes that one question may need.
    fn stage(&self) -> u64 {
        hash(self.times.iter().chain(&[self.negligible, f64::from(self.horizon.is_accumulated)]).map(|it| it.to_bits()))
    }
}

fn snapshot<'a>(
    step: u64,
    stepper: &'a Stepper<'_>,
    points: &'a [Point],
    horizon: Horizon,
) -> (Vec<f64>, Vec<&'a [f64]>) {
    let (mut numbers, mut vectors) = (vec![step as f64, stepper.lost], vec![&stepper.vector[..]]);
    for point in points {
        numbers.extend([point.remaining, f64::from(point.is_done), point.error]);
        if horizon.is_measured { numbers.extend(&point.sum) } else { vectors.push(&point.sum) }
    }
    (numbers, vectors)
}

/// Undoes [`snapshot`], and returns the step.
fn restore(
    Snapshot { numbers, vectors }: Snapshot,
    stepper: &mut Stepper<'_>,
    points: &mut [Point],
    horizon: Horizon,
) -> u64 {
    let (mut numbers, mut vectors) = (numbers.into_iter(), vectors.into_iter());
    let mut next = || numbers.next().unwrap_or(0.0);
    let step = next() as u64;
    (stepper.lost, stepper.vector) = (next(), vectors.next().unwrap_or_default());
    for point in points {
        (point.remaining, point.is_done, point.error) = (next(), next() != 0.0, next());
        if horizon.is_measured {
            point.sum.fill_with(&mut next)
        } else {
            point.sum = vectors.next().unwrap_or_default()
        }
    }
    step
}
