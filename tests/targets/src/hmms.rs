//! Inference through each kernel, and each way of training.

use crate::report::{exactly, numbers};
use kronmark::ndarray::{Array1, Array2, Axis};
use kronmark::prelude::*;
use kronmark::train::{Method, Options};
use kronmark::{Drawn, Hmm, Label, Precision, seeded};
use std::error::Error;

kronmark::hmm! { Board = "../../models/board.km" }
kronmark::hmm! { Earthquakes = "../../models/earthquakes.km" }
kronmark::hmm! { Geyser = "../../models/geyser.km" }
kronmark::hmm! { House = "../../models/house.km" }
kronmark::hmm! { Motor = "../../models/motor.km" }
kronmark::hmm! { Regimes = "../../models/regimes.km" }
kronmark::hmm! { Shares = "../../models/shares.km" }
kronmark::hmm! { Soda = "../../models/soda.km" }
kronmark::hmm! { Triphone = "../../models/triphone.km" }
kronmark::hmm! { Underflow = "../../models/underflow.km" }

const DOUBLE: f64 = 1e-9;
const SINGLE: f64 = 1e-4;

pub fn run() -> Result<(), Box<dyn Error>> {
    infer("unrolled", &Soda, 20_000, DOUBLE)?;
    infer("sparse", &Board, 300, DOUBLE)?;
    infer("Poisson", &Earthquakes, 300, DOUBLE)?;
    infer("vectors", &Geyser, 300, DOUBLE)?;
    infer("mixture", &Regimes, 300, DOUBLE)?;
    infer("Dirichlet", &Shares, 300, DOUBLE)?;
    infer("normal in f32", &Motor, 3000, SINGLE)?;
    infer("factorial", &House, 300, DOUBLE)?;
    infer("third order", &Triphone, 60, DOUBLE)?;
    let dense = built(19, |from, to| 1 + (3 * from + to * to) % 7)?;
    infer("dense", &dense, 300, DOUBLE)?;
    infer("dense in f32", &dense.with_precision(Precision::F32)?, 300, SINGLE)?;
    infer(
        "left to right",
        &built(40, |from, to| 30 * usize::from(to == from) + usize::from(to == from + 1))?,
        900,
        DOUBLE,
    )?;

    let alarm = [vec![UnderflowSignal::Quiet; 400], vec![UnderflowSignal::Alarm]].concat();
    numbers("a state far behind", DOUBLE, [Underflow.log_likelihood(&alarm)?, Underflow.posteriors(&alarm)?[[0, 1]]]);

    let (drinks, readings) = (Soda.sample(200, &mut seeded(1))?.signals, Geyser.sample(100, &mut seeded(1))?.signals);
    for name in Method::NAMES {
        let options = Options { method: name.parse::<Method>()?, iterations: 3, ..Default::default() };
        let discrete = Soda.to_hmm().train(&drinks.chunks(20).collect::<Vec<_>>(), &options)?;
        let continuous = Geyser.to_hmm().train(&readings.chunks(10).collect::<Vec<_>>(), &options)?;
        numbers(name, DOUBLE, [discrete.log_likelihood, continuous.log_likelihood]);
    }
    Ok(())
}

/// A run-time model of five signals that starts in its first state, with transitions in proportion to `weight`.
fn built(states: usize, weight: impl Fn(usize, usize) -> usize) -> Result<Hmm, Box<dyn Error>> {
    let normalized = |table: Array2<f64>| &table / &table.sum_axis(Axis(1)).insert_axis(Axis(1));
    let start = Array1::from_shape_fn(states, |state| f64::from(state == 0));
    let transitions = Array2::from_shape_fn((states, states), |(from, to)| weight(from, to) as f64);
    let emissions =
        Array2::from_shape_fn((states, 5), |(state, signal)| (1 + (state * (signal + 2)) % 11).pow(3) as f64);
    Ok(Hmm::new(&start, &normalized(transitions), &normalized(emissions))?)
}

fn infer<M: Model<Signal: Drawn + Clone>>(name: &str, model: &M, steps: usize, tolerance: f64) -> kronmark::Result<()> {
    let sample = model.sample(steps, &mut seeded(7))?;
    let (signals, start) = (&sample.signals, &sample.signals[..40]);
    let path =
        |what, states: &[M::State]| exactly(&format!("{name}: {what}"), states.iter().map(|state| state.number()));
    let sums = |what, values: Vec<f64>| numbers(&format!("{name}: {what}"), tolerance, values);
    path("sample", &sample.states);
    sums("log-likelihood", vec![model.log_likelihood(signals)?]);
    path("best path", &model.viterbi(signals)?.states);
    sums("posteriors", model.posteriors(signals)?.sum_axis(Axis(0)).to_vec());
    sums("three best", model.best_paths(start, 3)?.iter().map(|path| path.log_probability).collect());
    path("drawn path", &model.sample_paths(start, 1, &mut seeded(8))?[0]);

    let batch: Vec<_> = (20..29).map(|len| &signals[..len]).collect();
    sums("batch", model.log_likelihood_batch(&batch)?);
    path("batch's paths", &model.viterbi_batch(&batch)?.into_iter().flat_map(|path| path.states).collect::<Vec<_>>());
    sums("batch's posteriors", model.posteriors_batch(&batch)?[4].sum_axis(Axis(0)).to_vec());

    let (mut filter, mut smoother, mut decoder) = (model.filter(), model.smoother(3)?, model.decoder(3)?);
    let (mut smoothed, mut decoded) = (0.0, Vec::new());
    for signal in start {
        filter.push(signal.clone())?;
        smoothed += smoother.push(signal.clone())?.map_or(0.0, |row| row[0]);
        decoded.extend(decoder.push(signal.clone())?);
    }
    sums("streams", vec![filter.log_likelihood(), smoothed]);
    path("decoder", &decoded);
    Ok(())
}
