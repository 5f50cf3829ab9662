//! Splits the phage lambda genome into GC-rich and AT-rich segments, with the model in `models/gc.km`.

use kronmark::prelude::*;
use kronmark_demo::{GcContent, GcContentSignal, lambda_phage};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let genome = lambda_phage().map(GcContentSignal::try_from).collect::<Result<Vec<_>, _>>()?;
    let path = GcContent.viterbi(&genome)?;
    println!("{} bases, log-likelihood {:.2}", genome.len(), GcContent.log_likelihood(&genome)?);

    let mut start = 0;
    for segment in path.states.chunk_by(PartialEq::eq) {
        let end = start + segment.len();
        let strong = genome[start..end].iter().filter(|base| matches!(base, GcContentSignal::G | GcContentSignal::C));
        let percent = 100.0 * strong.count() as f64 / segment.len() as f64;
        println!("{:>6} to {end:>6}  {}  {percent:.1}% GC", start + 1, segment[0]);
        start = end;
    }
    Ok(())
}
