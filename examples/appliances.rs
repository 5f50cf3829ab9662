//! Splits a simulated household's meter reading into twelve appliances, after learning their wattages from it.

use kronmark::prelude::*;
use kronmark::structure::{Additive, Output, Structure};
use kronmark::train::{Options, Part};
use kronmark::{Hmm, Spread, seeded};
use kronmark_demo::{Appliances, AppliancesApplianceState::On, AppliancesState};

/// What the household really has. The model starts from catalogue figures, which are up to a fifth off.
const TRUTH: [(&str, f64); 12] = [
    ("router", 17.0),
    ("lamp", 52.0),
    ("laptop", 71.0),
    ("fridge", 143.0),
    ("television", 185.0),
    ("desktop", 362.0),
    ("blender", 468.0),
    ("toaster", 795.0),
    ("microwave", 1170.0),
    ("heater", 1445.0),
    ("kettle", 2190.0),
    ("oven", 2870.0),
];

/// A reading a minute, for four days.
const MINUTES: usize = 4 * 24 * 60;

type Meter = Hmm<AppliancesState, f64>;

fn meter(structure: &mut Structure) -> &mut Additive {
    let Output::Additive(meter) = &mut structure.outputs[0] else { unreachable!("the mean is a sum") };
    meter
}

/// Learns the wattages, the largest first.
///
/// The 4,096 sums of twelve wattages lie a few watts apart, so a sharp model explains any reading by the wrong
/// appliances and stays there. A blurred one has to follow the large steps, and is sharpened an update at a time.
fn learn(reading: &[f64]) -> Result<Meter, Box<dyn std::error::Error>> {
    let mut structure = Appliances.structure();
    let catalogue = meter(&mut structure).contributions.clone();
    let options = Options { frozen: vec![Part::Start, Part::Transitions], tolerance: 1e-6, ..Options::default() };
    let one_update = Options { iterations: 1, ..options.clone() };
    for blur in (0..17).map(|update| 200.0 * 0.8f64.powi(update)) {
        meter(&mut structure).spread = Spread::Deviations(vec![blur]);
        let fit = Meter::from_structure(structure)?.train(&[reading], &one_update)?;
        structure = fit.model.definition().structure.ok_or("the model has chains")?;
        // What the blur drowns cannot be learned yet.
        for (learned, listed) in meter(&mut structure).contributions.iter_mut().zip(&catalogue) {
            if listed[1][0] < 2.0 * blur {
                learned.clone_from(listed);
            }
        }
    }
    Ok(Meter::from_structure(structure)?.train(&[reading], &options)?.model)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut household = Appliances.structure();
    meter(&mut household).spread = Spread::Deviations(vec![4.0]);
    for (states, (_, watts)) in meter(&mut household).contributions.iter_mut().zip(TRUTH) {
        states[1] = vec![watts];
    }
    let days = Meter::from_structure(household)?.sample(MINUTES, &mut seeded(1))?;

    let model = learn(&days.signals)?;
    let path = model.viterbi(&days.signals)?;
    let mut learned = model.definition().structure.ok_or("the model has chains")?;

    println!("appliance    true W  learned W  true kWh  found kWh  minutes right");
    for (index, (name, watts)) in TRUTH.into_iter().enumerate() {
        let states = &meter(&mut learned).contributions[index];
        let found = states[1][0] - states[0][0];
        let is_on = |state: &AppliancesState| state.appliance[index] == On;
        let energy =
            |states: &[AppliancesState], watts: f64| states.iter().filter(|it| is_on(it)).count() as f64 * watts / 60e3;
        let right = days.states.iter().zip(&path.states).filter(|(truth, found)| is_on(truth) == is_on(found)).count();
        let (used, estimated) = (energy(&days.states, watts), energy(&path.states, found));
        println!(
            "{name:<11}{watts:>8.0}{found:>11.1}{used:>10.2}{estimated:>11.2}{:>14.1}%",
            100.0 * right as f64 / MINUTES as f64
        );
    }
    Ok(())
}
