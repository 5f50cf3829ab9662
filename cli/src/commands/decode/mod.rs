//! `kronmark decode`.

mod plot;
mod print;

use super::loaded::{Index, Visited, by_index, exact};
use crate::arguments::Decode;
use crate::data::{Batch, Batches, Origin, Readable, Signal, refusal};
use crate::failure::{Failure, Result};
use crate::output::Out;
use crate::{memory, progress};
use kronmark_compiler::HmmModel;
use kronmark_runtime::ndarray::Array2;
use kronmark_runtime::train::TrainError;
use kronmark_runtime::{Error, Hmm, Inference, Path, Sweeps};
use plot::Plot;
use print::Printer;
use std::num::NonZeroUsize;
use std::ops::Range;

/// About how many values the results of one batch hold.
const VALUES: usize = 1 << 22;

/// The most states in all the paths of one sequence, when several are asked for.
const RANKED_STATES: usize = 1 << 28;

/// All that is printed of one sequence.
struct Decoded<'a, I, S> {
    origin: &'a Origin,
    observations: &'a [S],
    /// The best first. There is at least one.
    paths: &'a [Path<I>],
    posteriors: Option<&'a Array2<f64>>,
    /// Those of each chain of a structured model, if they are wanted.
    chains: &'a [Array2<f64>],
    /// From Gibbs sampling: what the path's numbers stand for, and how far the runs disagree.
    sampled: Option<(&'a Visited, f64)>,
}

/// Where the results go.
struct Outlets<'a> {
    printer: Printer<'a>,
    plot: Option<Plot<'a>>,
    out: &'a mut Out,
}

impl Outlets<'_> {
    fn take<I: Index, S: Signal>(&mut self, all: &[Decoded<I, S>]) -> Result<()> {
        self.plot.iter_mut().for_each(|plot| all.iter().for_each(|decoded| plot.add(decoded)));
        Ok(self.printer.write(self.out, all)?)
    }
}

/// The runs of one state in a path, with their steps from 0. A silent state's run has none.
fn segments<I: Index>(states: &[I], silent: &[u32]) -> impl Iterator<Item = (Range<usize>, I)> {
    let (mut rest, mut done) = (states, 0);
    std::iter::from_fn(move || {
        let (start, &state) = (done, rest.first()?);
        // A whole block is compared without a branch, and so on vectors.
        let is_same = |block: &&[I; 32]| block.iter().fold(true, |same, &other| same & (other == state));
        let blocks = 32 * rest.as_chunks().0.iter().take_while(is_same).count();
        let length = blocks + rest[blocks..].iter().take_while(|&&other| other == state).count();
        rest = &rest[length..];
        done += if silent.binary_search(&(state.number() as u32)).is_ok() { 0 } else { length };
        Some((start..done, state))
    })
}

pub fn run<I: Index, S: Readable>(model: &HmmModel, options: &Decode, json: bool, out: &mut Out) -> Result<()> {
    let is_sampled = options.gibbs || model.is_approximate;
    if model.structure.is_none() && (options.gibbs || options.chain_posteriors) {
        return Err(Failure::Misuse("`--gibbs` and `--chain-posteriors` are for a model with `chain` blocks".into()));
    } else if is_sampled && (options.posteriors || options.best.is_some()) {
        let help = "it estimates one path, and `--chain-posteriors`";
        return Err(Failure::Misuse(format!("Gibbs sampling gives no `--posteriors` or `--best`\nhelp: {help}")));
    }
    let hmm = (!is_sampled).then(|| exact::<I, S>(model, &options.model.path)).transpose()?;
    let plot = options.plot.as_deref().map(|path| Plot::new(path, model)).transpose()?;
    let mut outlets = Outlets { printer: Printer::new(model, options, json), plot, out };
    let (columns, paths) = (outlets.printer.columns(), options.best.map_or(1, NonZeroUsize::get));
    let steps = (VALUES / columns.max(paths).max(model.definition.dimension())).max(1);
    let (batches, mut batch) = (Batches::new(S::open(&options.data, model)?, steps, usize::MAX), Batch::default());
    let mut decode = || {
        while batches.next(&mut batch)? {
            let results = (batch.observations.len() as u64).saturating_mul((size_of::<I>() + 8 * columns) as u64);
            let (path, line) = (&batches.path, batch.origins.last().map_or(1, |origin| origin.line));
            memory::check(
                results.saturating_add(batch.bytes()),
                format_args!("{path}:{line}: this sequence and its results"),
            )?;
            match &hmm {
                Some(hmm) => decode_exactly(hmm, model, options, (&batches.path, &batch), &mut outlets)?,
                None => decode_by_sampling::<I, S>(model, options, (&batches.path, &batch), &mut outlets)?,
            }
        }
        Ok(())
    };
    let outcome = decode();
    // The picture is still wanted when `head` has seen enough.
    if let (Some(plot), Ok(()) | Err(Failure::Output(_))) = (outlets.plot, &outcome) {
        plot.finish()?;
    }
    outcome.and_then(|()| Ok(outlets.printer.finish(outlets.out)?))
}

fn decode_exactly<I: Index, S: Signal>(
    hmm: &Hmm<I, S>,
    model: &HmmModel,
    options: &Decode,
    (path, batch): (&str, &Batch<S>),
    outlets: &mut Outlets,
) -> Result<()> {
    let (sequences, refuse) = (batch.sequences(), |error: Error| refusal(path, error, &batch.origins));
    let (best, ranked) = match options.best {
        None => (hmm.viterbi_batch(&sequences).map_err(refuse)?, Vec::new()),
        Some(count) => (Vec::new(), best_paths(hmm, count.get(), (path, batch))?),
    };
    let drawn = outlets.plot.as_ref().map_or(0, Plot::room).min(sequences.len());
    let smoothed = match model.structure {
        _ if options.posteriors => sequences.len(),
        None => drawn,
        Some(_) => 0,
    };
    let posteriors = hmm.posteriors_batch(&sequences[..smoothed]).map_err(refuse)?;
    let chained = match model.structure {
        Some(_) if options.chain_posteriors => sequences.len(),
        Some(_) => drawn,
        None => 0,
    };
    let chains = (0..chained)
        .map(|at| hmm.chain_posteriors(sequences[at]).map_err(|error| refusal(path, error, &batch.origins[at..=at])));
    let chains = chains.collect::<Result<Vec<_>>>()?;
    let decoded = |at: usize| Decoded {
        origin: &batch.origins[at],
        observations: sequences[at],
        paths: ranked.get(at).map_or_else(|| &best[at..=at], Vec::as_slice),
        posteriors: posteriors.get(at),
        chains: chains.get(at).map_or(&[], Vec::as_slice),
        sampled: None,
    };
    outlets.take(&Vec::from_iter((0..sequences.len()).map(decoded)))
}

fn best_paths<I: Index, S: Signal>(
    hmm: &Hmm<I, S>,
    count: usize,
    (path, batch): (&str, &Batch<S>),
) -> Result<Vec<Vec<Path<I>>>> {
    let rank = |(origin, observations): (&Origin, &[S])| {
        if count > 1 && count.saturating_mul(observations.len()) > RANKED_STATES {
            let (asked, line) = (format!("{count} paths of {} steps", observations.len()), origin.line);
            return Err(Failure::Refused(format!("{path}:{line}: {asked} pass the limit of {RANKED_STATES} states")));
        }
        hmm.best_paths(observations, count).map_err(|error| refusal(path, error, std::slice::from_ref(origin)))
    };
    batch.origins.iter().zip(batch.sequences()).map(rank).collect()
}

fn decode_by_sampling<I: Index, S: Signal>(
    model: &HmmModel,
    options: &Decode,
    (path, batch): (&str, &Batch<S>),
    outlets: &mut Outlets,
) -> Result<()> {
    let (structure, kept) = (by_index(model).structure.unwrap_or_default(), options.sweeps.get());
    let sweeps = Sweeps { kept, burn_in: kept, seed: options.seed, ..Sweeps::default() };
    for (done, (origin, observations)) in (0..).zip(batch.origins.iter().zip(batch.sequences())) {
        progress::show(done, Some(batch.origins.len() as u64), || "sampling".into());
        let found = structure.gibbs(observations, &sweeps).map_err(|error| match error {
            TrainError::Data(error) => refusal(path, error, std::slice::from_ref(origin)),
            error => Failure::Refused(format!("{path}:{}: {error}", origin.line)),
        })?;
        let (visited, states) = Visited::of::<I>(&found.states);
        let (paths, chains) = (&[Path { states, log_probability: found.log_probability }], &found.posteriors);
        let sampled = Some((&visited, found.disagreement));
        outlets.take(&[Decoded { origin, observations, paths, posteriors: None, chains, sampled }])?;
    }
    Ok(())
}
