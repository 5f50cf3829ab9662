//! `kronmark score`, in bounded memory.

use super::loaded::{Index, Loaded};
use crate::arguments::Score;
use crate::data::{Batch, Filled, Origin, Signal, Source};
use crate::failure::Result;
use crate::output::{Listing, Out, json_number};
use kronmark_runtime::Inference;
use std::io::{self, Write};

/// The steps in a batch, and in the longest sequence that is held whole.
const STEPS: usize = 1 << 22;

pub fn run<I: Index, S: Signal>(loaded: &Loaded<I, S>, options: &Score, json: bool, out: &mut Out) -> Result<()> {
    let mut reader = S::open(&options.data, loaded.model)?;
    let mut listing = Listing::new(json, "    log-likelihood       steps  sequence\n", "");
    let mut batch = Batch::new();
    loop {
        let filled = batch.fill(&mut *reader, STEPS, STEPS)?;
        let sequences = batch.sequences();
        let scores = loaded.hmm.log_likelihood_batch(&sequences);
        let scores = scores.map_err(|error| reader.refusal(error, &batch.origins))?;
        for ((origin, sequence), score) in batch.origins.iter().zip(sequences).zip(scores) {
            write(out, &mut listing, origin, sequence.len(), score)?;
        }
        match filled {
            Filled::Full => {}
            Filled::Last => return Ok(listing.finish(out)?),
            Filled::Before(origin, beginning) => {
                let (steps, score) = stream(loaded, &mut *reader, &origin, beginning)?;
                write(out, &mut listing, &origin, steps, score)?;
            }
        }
    }
}

/// The length and the score of a sequence of which only the beginning has been read.
fn stream<I: Index, S: Signal>(
    loaded: &Loaded<I, S>,
    reader: &mut dyn Source<S>,
    origin: &Origin,
    beginning: Vec<Option<S>>,
) -> Result<(usize, f64)> {
    let (mut steps, mut goes_on) = (beginning.len(), Ok(true));
    let rest = std::iter::from_fn(|| {
        let mut chunk = Vec::with_capacity(1 << 17);
        while chunk.len() < 1 << 16 && matches!(goes_on, Ok(true)) {
            goes_on = reader.read(&mut chunk);
        }
        steps += chunk.len();
        (!chunk.is_empty()).then_some(chunk)
    });
    let mut chunks = std::iter::once(beginning).chain(rest);
    let score = loaded.hmm.log_likelihood_iter(chunks.by_ref().flatten());
    // Scoring may stop once a sequence is impossible, but the rest must still be checked and passed.
    chunks.for_each(drop);
    goes_on?;
    Ok((steps, score.map_err(|error| reader.refusal(error, std::slice::from_ref(origin)))?))
}

fn write(out: &mut Out, listing: &mut Listing, origin: &Origin, steps: usize, score: f64) -> io::Result<()> {
    listing.begin_sequence(out)?;
    if listing.json {
        origin.write_fields(out, steps)?;
        out.write_all(b"\"log_likelihood\":")?;
        json_number(out, score)
    } else {
        writeln!(out, "{score:>18.6}  {steps:>10}  {origin}")
    }
}
