//! Networks and chains, small enough for elimination and too large for it.

use crate::report::numbers;
use kronmark::chain::{Chain, Time};
use kronmark::network::Simulation;
use kronmark::prelude::*;
use std::error::Error;

kronmark::san! { Few = "../../models/sharing.km" }
kronmark::san! { Many = "../../models/sharing.km" with N = 12, P = 6 }
kronmark::san! { Wide = "../../models/sharing.km" with N = 70, P = 1 }
kronmark::san! { Ruin = "../../models/ruin.km" }

/// Ten times the solvers' own tolerance.
const TOLERANCE: f64 = 1e-8;

pub fn run() -> Result<(), Box<dyn Error>> {
    numbers("elimination", TOLERANCE, [Few::default().steady_state()?.measure(FewMeasure::InUse)]);
    numbers("iteration", TOLERANCE, [Many::default().steady_state()?.measure(ManyMeasure::InUse)]);
    numbers("transient", TOLERANCE, [Many::default().transient(0.3)?.measure(ManyMeasure::InUse)]);
    numbers("a product of 2^70", TOLERANCE, [Wide::default().steady_state()?.measure(WideMeasure::InUse)]);
    numbers("mean time", TOLERANCE, [Few::default().mean_time_until(FewMeasure::Full)?]);
    numbers("closed classes", TOLERANCE, [Ruin.steady_state()?.measure(RuinMeasure::Rich)]);
    let simulated = Few::default().simulate(&Simulation { time: 20.0, runs: 4, ..Default::default() })?;
    numbers("simulation", TOLERANCE, [simulated.measure(FewMeasure::InUse).mean]);

    let rows = (0..300).map(|age| {
        [(0, 0.01), ((age + 1) % 300, 0.5), ((7 * age + 3) % 300, 0.25)].into_iter().filter(move |&(to, _)| to != age)
    });
    let chain = Chain::from_rows(Time::Continuous, rows)?;
    numbers(
        "chain",
        TOLERANCE,
        [chain.stationary()?[5], chain.distribution_at(4.0)?[3], chain.mean_passage_times(9)?[0]],
    );
    Ok(())
}
