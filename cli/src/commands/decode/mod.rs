//! `kronmark decode`.

mod plot;
mod print;

use super::loaded::{Index, Loaded};
use crate::arguments::Decode;
use crate::data::{Batch, Batches, Origin, Signal, refusal};
use crate::failure::{Failure, Result};
use crate::output::Out;
use kronmark_runtime::ndarray::Array2;
use kronmark_runtime::{Error, Inference, Path};
use plot::Plot;
use print::Printer;
use std::num::NonZeroUsize;

/// About how many values the results of one batch hold.
const VALUES: usize = 1 << 22;

/// The most states in all the paths of one sequence, when several are asked for.
const RANKED_STATES: usize = 1 << 28;

/// All that is printed of one sequence.
struct Decoded<'a, I, S> {
    origin: &'a Origin,
    observations: &'a [Option<S>],
    /// The best first. There is at least one.
    paths: &'a [Path<I>],
    posteriors: Option<&'a Array2<f64>>,
}

pub fn run<I: Index, S: Signal>(loaded: &Loaded<I, S>, options: &Decode, json: bool, out: &mut Out) -> Result<()> {
    let (model, hmm) = (loaded.model, &loaded.hmm);
    let mut plot = options.plot.as_deref().map(|path| Plot::new(path, model)).transpose()?;
    let mut printer = Printer::new(model, options, json);
    let columns = if options.posteriors { model.states.count() } else { 1 };
    let steps = (VALUES / columns.max(options.best.map_or(1, NonZeroUsize::get))).max(1);
    let (batches, mut batch) = (Batches::new(S::open(&options.data, model)?, steps, usize::MAX), Batch::default());
    while batches.next(&mut batch)? {
        let sequences = batch.sequences();
        let refuse = |error: Error| refusal(&batches.path, error, &batch.origins);
        let (best, ranked) = match options.best {
            None => (hmm.viterbi_batch(&sequences).map_err(refuse)?, Vec::new()),
            Some(count) => (Vec::new(), best_paths(loaded, &batch, count.get(), &batches.path)?),
        };
        let drawn = plot.as_ref().map_or(0, Plot::room).min(sequences.len());
        let smoothed = if options.posteriors { &sequences } else { &sequences[..drawn] };
        let posteriors = hmm.posteriors_batch(smoothed).map_err(refuse)?;
        for (at, (origin, observations)) in batch.origins.iter().zip(sequences).enumerate() {
            let paths = ranked.get(at).map_or_else(|| &best[at..=at], Vec::as_slice);
            let decoded = Decoded { origin, observations, paths, posteriors: posteriors.get(at) };
            plot.iter_mut().for_each(|plot| plot.add(&decoded));
            let printed = printer.write(out, &decoded);
            // The picture is still wanted when `head` has seen enough.
            if let Err(error) = printed {
                return plot.map_or(Ok(()), Plot::finish).and(Err(error.into()));
            }
        }
    }
    plot.map_or(Ok(()), Plot::finish)?;
    Ok(printer.finish(out)?)
}

fn best_paths<I: Index, S: Signal>(
    loaded: &Loaded<I, S>,
    batch: &Batch<S>,
    count: usize,
    path: &str,
) -> Result<Vec<Vec<Path<I>>>> {
    let rank = |(origin, observations): (&Origin, &[Option<S>])| {
        if count > 1 && count.saturating_mul(observations.len()) > RANKED_STATES {
            let asked = format!("{count} paths of {} steps", observations.len());
            return Err(Failure::Refused(format!(
                "{path}:{}: {asked} pass the limit of {RANKED_STATES} states",
                origin.line
            )));
        }
        let paths = loaded.hmm.best_paths(observations, count);
        paths.map_err(|error| refusal(path, error, std::slice::from_ref(origin)))
    };
    batch.origins.iter().zip(batch.sequences()).map(rank).collect()
}
