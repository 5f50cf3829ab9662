//! Shows who gains from a bias in the game of `models/two_or_one.km`, from section 3.5 of Espindola (2011).

use kronmark_demo::{TwoOrOne, TwoOrOneMeasure};

fn main() -> Result<(), kronmark::network::Error> {
    let mut solver = TwoOrOne::solver();
    println!("Each player's percentage of the wins:");
    for (story, first, second) in [
        ("the first leans to one finger", 0.9, 0.5),
        ("the first two lean opposite ways", 0.9, 0.1),
        ("the first two lean the same way", 0.9, 0.9),
    ] {
        let solution = solver.steady_state(&TwoOrOne { first, second })?;
        let wins = [0, 1, 2, 3].map(|player| solution.measure(TwoOrOneMeasure::Wins(player)));
        let total: f64 = wins.iter().sum();
        println!("{:4.1?} when {story}", wins.map(|own| 100.0 * own / total));
    }
    Ok(())
}
