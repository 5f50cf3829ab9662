//! Prints the descriptor and the generators of `models/heads_or_tails.km`, from section 3.4 of Espindola (2011).

use kronmark::prelude::*;
use kronmark_demo::{HeadsOrTails, HeadsOrTailsMeasure};

fn main() -> Result<(), kronmark::network::Error> {
    println!("{}", HeadsOrTails::default().descriptor()?);

    for game in [HeadsOrTails::default(), HeadsOrTails { toss_rate: 2.0, win_rate: 5.0, loss_rate: 10.0 }] {
        println!("{game:?}");
        let descriptor = game.descriptor()?;
        let mut order: Vec<usize> = (0..descriptor.state_count()).collect();
        order.sort_by_key(|&index| descriptor.state(index));
        for &from in &order {
            // A row of the generator is its product with a unit vector.
            let (mut unit, mut row) = (vec![0.0; order.len()], vec![0.0; order.len()]);
            unit[from] = 1.0;
            descriptor.multiply(&unit, &mut row)?;
            let row: Vec<f64> = order.iter().map(|&to| row[to]).collect();
            println!("{:>12} {row:6.2?}", game.definition().spell(&descriptor.state(from)));
        }
        println!("wins a unit of time: {:.4}\n", game.steady_state()?.measure(HeadsOrTailsMeasure::Wins));
    }
    Ok(())
}
