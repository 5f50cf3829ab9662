//! `kronmark score`, in bounded memory.

use super::loaded::{Index, exact};
use crate::arguments::Score;
use crate::data::{Batch, Batches, Origin, Readable, open_share, refusal};
use crate::failure::Result;
use crate::output::{Listing, Out, csv_number, in_pieces, in_turn, json_number, six_places, whole};
use kronmark_compiler::HmmModel;
use kronmark_runtime::Inference;
use std::io::{self, Write};

/// The bytes in a batch, and in the longest sequence that is held whole.
const BYTES: usize = 1 << 23;

pub fn run<I: Index, S: Readable>(model: &HmmModel, options: &Score, json: bool, out: &mut Out) -> Result<()> {
    let hmm = exact::<I, S>(model, &options.model.path)?;
    let steps = BYTES / size_of::<S>().max(8 * model.definition.dimension());
    let (source, mut before) = open_share::<S>(&options.data, model)?;
    let (batches, mut batch) = (Batches::new(source, steps, steps), Batch::default());
    let heading =
        if options.csv { "sequence,steps,log_likelihood\n" } else { "    log-likelihood       steps  sequence\n" };
    let listing = Listing::new(json, heading, "");
    in_turn(out, |out| {
        let mut long = None;
        while batches.next(&mut batch)? {
            let refuse = |error| refusal(&batches.path, error, &batch.origins);
            let mut results = Vec::new();
            if batch.is_part || long.is_some() {
                let (scorer, steps) = long.get_or_insert_with(|| (hmm.scorer(), 0));
                scorer.extend(&batch.observations);
                *steps += batch.observations.len();
                if let Some((scorer, steps)) = long.take_if(|_| !batch.is_part) {
                    results.push((steps, scorer.finish().map_err(refuse)?));
                }
            } else {
                let sequences = batch.sequences();
                let scores = hmm.log_likelihood_batch(&sequences).map_err(refuse)?;
                results.extend(sequences.iter().map(|sequence| sequence.len()).zip(scores));
            }
            in_pieces(out, (results.len(), 8), &|out, mut range| {
                range.try_for_each(|at| {
                    listing.begin_sequence(out, before + at)?;
                    write(out, (json, options.csv), &batch.origins[at], results[at])
                })
            })?;
            before += results.len();
        }
        Ok(())
    })?;
    Ok(listing.finish(out)?)
}

fn write(out: &mut Out, (json, csv): (bool, bool), origin: &Origin, (steps, score): (usize, f64)) -> io::Result<()> {
    if json {
        origin.write_fields(out, steps)?;
        out.write_all(b"\"log_likelihood\":")?;
        json_number(out, score)
    } else if csv {
        out.write_all(origin.cell().as_bytes())?;
        out.write_all(b",")?;
        whole(out, steps as u64, 0)?;
        out.write_all(b",")?;
        csv_number(out, score)?;
        out.write_all(b"\n")
    } else {
        six_places(out, score, 18)?;
        out.write_all(b"  ")?;
        whole(out, steps as u64, 10)?;
        writeln!(out, "  {origin}")
    }
}
