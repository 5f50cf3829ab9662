//! Turns the soda machine and the Greek speller into networks, as in chapter 6 of Espindola (2011).

use kronmark::conversion::SanForm;
use kronmark::prelude::*;
use kronmark_demo::{GreekSpeller, Soda};
use std::error::Error;

fn show(form: &SanForm) -> Result<(), Box<dyn Error>> {
    let direct = form.chain()?.to_continuous()?.matrix()?;
    println!("The generator, entry by entry:\n{direct:5.2}");

    let difference = (form.generator()? - &direct).abs().sum();
    println!("The tensor product A ⊗ B(A) - I differs from it by {difference:.0e}.");

    let network = form.network()?;
    println!("The network of two automata:\n{}", network.descriptor()?);
    for (pair, share) in network.steady_state()?.distribution() {
        println!("{:>18} {share:.5}", network.definition().spell(&pair));
    }
    println!();
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    show(&SanForm::of(&Soda)?.with_names(["PrefersCola", "PrefersTea"], ["Cola", "Tea", "Fanta"])?)?;
    show(&SanForm::of(&GreekSpeller)?.with_names(1..=5, "ΓΔΩΘ".chars())?)
}
