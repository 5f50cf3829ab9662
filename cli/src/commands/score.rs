//! `kronmark score`, in bounded memory.

use super::loaded::{Index, exact};
use crate::arguments::Score;
use crate::data::{Batch, Batches, Origin, Signal, open_share, refusal};
use crate::failure::Result;
use crate::output::{Listing, Out, csv_number, csv_text, in_turn, json_number};
use kronmark_compiler::HmmModel;
use kronmark_runtime::Inference;
use std::io::{self, Write};

/// The bytes in a batch, and in the longest sequence that is held whole.
const BYTES: usize = 1 << 23;

pub fn run<I: Index, S: Signal>(model: &HmmModel, options: &Score, json: bool, out: &mut Out) -> Result<()> {
    let hmm = exact::<I, Option<S>>(model, &options.model.path)?;
    let steps = BYTES / size_of::<Option<S>>();
    let (source, before) = open_share(&options.data, model)?;
    let (batches, mut batch) = (Batches::new(source, steps, steps), Batch::default());
    let heading =
        if options.csv { "sequence,steps,log_likelihood\n" } else { "    log-likelihood       steps  sequence\n" };
    let mut listing = Listing::new(json, heading, "").continued(before > 0);
    in_turn(out, |out| {
        let mut long = None;
        while batches.next(&mut batch)? {
            let refuse = |error| refusal(&batches.path, error, &batch.origins);
            if batch.is_part || long.is_some() {
                let (scorer, steps) = long.get_or_insert_with(|| (hmm.scorer(), 0));
                scorer.extend(&batch.observations);
                *steps += batch.observations.len();
                if let Some((scorer, steps)) = long.take_if(|_| !batch.is_part) {
                    write(
                        out,
                        &mut listing,
                        options.csv,
                        &batch.origins[0],
                        (steps, scorer.finish().map_err(refuse)?),
                    )?;
                }
                continue;
            }
            let sequences = batch.sequences();
            let scores = hmm.log_likelihood_batch(&sequences).map_err(refuse)?;
            for ((origin, sequence), score) in batch.origins.iter().zip(sequences).zip(scores) {
                write(out, &mut listing, options.csv, origin, (sequence.len(), score))?;
            }
        }
        Ok(())
    })?;
    Ok(listing.finish(out)?)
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
