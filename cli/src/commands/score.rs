//! `kronmark score`, in bounded memory.

use super::loaded::{Index, Loaded};
use crate::arguments::Score;
use crate::data::{Batch, Batches, Origin, Signal, refusal};
use crate::failure::Result;
use crate::output::{Listing, Out, csv_number, csv_text, json_number};
use kronmark_runtime::Inference;
use std::io::{self, Write};

/// The bytes in a batch, and in the longest sequence that is held whole.
const BYTES: usize = 1 << 23;

pub fn run<I: Index, S: Signal>(loaded: &Loaded<I, S>, options: &Score, json: bool, out: &mut Out) -> Result<()> {
    let steps = BYTES / size_of::<Option<S>>();
    let (batches, mut batch) = (Batches::new(S::open(&options.data, loaded.model)?, steps, steps), Batch::default());
    let heading =
        if options.csv { "sequence,steps,log_likelihood\n" } else { "    log-likelihood       steps  sequence\n" };
    let mut listing = Listing::new(json, heading, "");
    while batches.next(&mut batch)? {
        let scores =
            if batch.is_part { vec![stream(loaded, &batches, &mut batch)?] } else { whole(loaded, &batches, &batch)? };
        for (origin, score) in batch.origins.iter().zip(scores) {
            write(out, &mut listing, options.csv, origin, score)?;
        }
    }
    Ok(listing.finish(out)?)
}

/// The length and the score of each sequence.
fn whole<I: Index, S: Signal>(
    loaded: &Loaded<I, S>,
    batches: &Batches<S>,
    batch: &Batch<S>,
) -> Result<Vec<(usize, f64)>> {
    let sequences = batch.sequences();
    let scores = loaded.hmm.log_likelihood_batch(&sequences);
    let scores = scores.map_err(|error| refusal(&batches.path, error, &batch.origins))?;
    Ok(sequences.iter().map(|sequence| sequence.len()).zip(scores).collect())
}

/// The length and the score of a sequence that comes in parts, from its first part to its last.
fn stream<I: Index, S: Signal>(
    loaded: &Loaded<I, S>,
    batches: &Batches<S>,
    part: &mut Batch<S>,
) -> Result<(usize, f64)> {
    let (mut steps, mut is_first, mut read) = (0, true, Ok(true));
    let mut chunks = std::iter::from_fn(|| {
        if !std::mem::take(&mut is_first) {
            (part.is_part && matches!(read, Ok(true))).then(|| read = batches.next(part))?;
        }
        steps += part.observations.len();
        Some(std::mem::take(&mut part.observations))
    });
    let score = loaded.hmm.log_likelihood_iter(chunks.by_ref().flatten());
    // Scoring may stop once a sequence is impossible, but the rest must still be checked and passed.
    chunks.for_each(drop);
    read?;
    Ok((steps, score.map_err(|error| refusal(&batches.path, error, &part.origins))?))
}

fn write(
    out: &mut Out,
    listing: &mut Listing,
    csv: bool,
    origin: &Origin,
    (steps, score): (usize, f64),
) -> io::Result<()> {
    listing.begin_sequence(out)?;
    if listing.json {
        origin.write_fields(out, steps)?;
        out.write_all(b"\"log_likelihood\":")?;
        json_number(out, score)
    } else if csv {
        write!(out, "{},{steps},", csv_text(&origin.key()))?;
        csv_number(out, score)?;
        out.write_all(b"\n")
    } else {
        writeln!(out, "{score:>18.6}  {steps:>10}  {origin}")
    }
}
