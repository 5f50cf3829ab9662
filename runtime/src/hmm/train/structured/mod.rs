//! Baum-Welch on a structured model. Each context of a chain or an output gets its own estimate.

mod additive;
mod collect;
mod outputs;
mod small;

use super::belief::NO_WEIGHT;
use super::collect::Data;
use super::options::{Method, Options, Part};
use super::report::{Criteria, Fit, Note, Status, TrainError};
use super::session::Watch;
use crate::model::factored::Weights;
use crate::model::{Cases, Definition, Purpose, Row, Structure};
use alloc::vec;
use alloc::vec::Vec;
use collect::Sums;
use outputs::Estimator;

/// A model while it is being trained.
struct Trainee<'a> {
    structure: Structure,
    /// One for each output.
    estimators: Vec<Estimator>,
    options: &'a Options<'a>,
}

pub(super) fn train(
    structure: &Structure,
    data: Data<'_>,
    options: &Options<'_>,
) -> Result<Fit<Definition>, TrainError> {
    let (mut trainee, steps) = (Trainee::new(structure, options)?, data.steps());
    if steps == 0 {
        return Err(TrainError::NoData);
    }
    let (watch, parameters) = (Watch::new(options.iterations), trainee.free_parameters());
    let (mut history, mut notes, mut status) = (Vec::new(), Vec::new(), Status::IterationLimit);
    let log_likelihood = loop {
        let is_last = history.len() == options.iterations;
        let (sums, origins) = trainee.collect(data, !is_last)?;
        history.push(sums.log_likelihood + trainee.log_prior());
        if history.len() > 1 {
            status = watch.judge(options, &history);
        }
        if is_last || status != Status::IterationLimit {
            break sums.log_likelihood;
        }
        notes = trainee.maximize(&origins, &sums)?;
    };
    Ok(Fit {
        model: trainee.structure.into(),
        status,
        iterations: history.len() - 1,
        log_likelihood,
        history,
        notes,
        estimates: Vec::new(),
        posterior: None,
        criteria: Criteria::new(log_likelihood, parameters, steps),
    })
}

pub(super) fn criteria(structure: &Structure, data: Data<'_>) -> Result<Criteria, TrainError> {
    let options = Options::default();
    let trainee = Trainee::new(structure, &options)?;
    let (sums, _) = trainee.collect(data, false)?;
    Ok(Criteria::new(sums.log_likelihood, trainee.free_parameters(), data.steps()))
}

fn check(structure: &Structure, options: &Options<'_>) -> Result<(), TrainError> {
    options.check()?;
    let unsupported = [
        (options.method != Method::BaumWelch, "method", "Baum-Welch for a structured model"),
        (options.restarts > 0, "restarts", "0 for a structured model"),
        (!options.tied.is_empty(), "tied", "empty for a structured model"),
    ];
    if let Some(&(_, option, needs)) = unsupported.iter().find(|entry| entry.0) {
        return Err(TrainError::Option { option, needs });
    }
    options.frozen.iter().try_for_each(|&part| match part {
        Part::Start | Part::Transitions | Part::Emissions => Ok(()),
        Part::Chain(index) if index < structure.chains.len() => Ok(()),
        Part::Output(index) if index < structure.outputs.len() => Ok(()),
        _ => Err(TrainError::Constraint { part, problem: "is not in the model" }),
    })
}

/// The same table with a case for each context, whose rows list every entry that is not 0.
fn untied(table: &Cases<Row>, len: usize) -> Cases<Row> {
    Cases::new(&*table.reads, table.iter().map(|row| listed(row, len)).collect())
}

fn listed(row: &Row, len: usize) -> Row {
    Row { fill: 0.0, entries: row.positive(len).collect() }
}

/// Sets a row from a count for each of its entries, and returns whether there were any.
fn estimate(row: &mut Row, counts: &[f64], pseudocount: f64) -> bool {
    let seen: f64 = counts.iter().sum();
    let total = seen + pseudocount * counts.len() as f64;
    if total > NO_WEIGHT {
        row.entries.iter_mut().zip(counts).for_each(|(entry, count)| entry.1 = (count + pseudocount) / total);
    }
    seen > NO_WEIGHT || counts.len() == 1
}

impl<'a> Trainee<'a> {
    fn new(structure: &Structure, options: &'a Options<'a>) -> Result<Self, TrainError> {
        check(structure, options)?;
        let mut structure = structure.clone();
        for chain in &mut structure.chains {
            (chain.start, chain.transitions) =
                (listed(&chain.start, chain.states), untied(&chain.transitions, chain.states));
        }
        let is_free =
            |index| !options.frozen.iter().any(|&part| part == Part::Emissions || part == Part::Output(index));
        let estimators =
            structure.outputs.iter().enumerate().map(|(index, output)| Estimator::new(output, is_free(index), options));
        let estimators: Vec<_> = estimators.collect::<Result<_, _>>()?;
        structure.outputs.iter_mut().zip(&estimators).for_each(|(output, estimator)| estimator.write(output));
        Ok(Trainee { structure, estimators, options })
    }

    /// Also gives where each pass's weights come from.
    fn collect(&self, data: Data<'_>, counts: bool) -> Result<(Sums, Vec<Weights>), TrainError> {
        if self.structure.is_small() {
            return Ok((small::collect(&self.structure, &self.estimators[0], data, counts)?, Vec::new()));
        }
        let layout = self.structure.lay_out(Purpose::Counting)?;
        Ok((Sums::collect(&layout, &self.estimators, data, counts)?, layout.weights))
    }

    fn starts_freely(&self) -> bool {
        !self.options.frozen.contains(&Part::Start)
    }

    fn moves_freely(&self, chain: usize) -> bool {
        !self.options.frozen.iter().any(|&part| part == Part::Transitions || part == Part::Chain(chain))
    }

    fn free_rows(&self) -> impl Iterator<Item = &Row> {
        self.structure.chains.iter().enumerate().flat_map(|(index, chain)| {
            let rows = if self.moves_freely(index) { &chain.transitions.cases[..] } else { &[] };
            rows.iter().chain(self.starts_freely().then_some(&chain.start))
        })
    }

    fn free_parameters(&self) -> usize {
        self.free_rows()
            .map(|row| row.entries.len() - 1)
            .chain(self.estimators.iter().map(Estimator::free_parameters))
            .sum()
    }

    fn log_prior(&self) -> f64 {
        if self.options.pseudocount == 0.0 {
            return 0.0;
        }
        let entries = self.free_rows().flat_map(|row| &row.entries).map(|entry| entry.1);
        self.options.pseudocount
            * entries.chain(self.estimators.iter().flat_map(Estimator::probabilities)).map(libm::log).sum::<f64>()
    }

    fn maximize(&mut self, origins: &[Weights], sums: &Sums) -> Result<Vec<Note>, TrainError> {
        let (chains, pseudocount, mut notes) = (&self.structure.chains, self.options.pseudocount, Vec::new());
        let mut counts: Vec<_> =
            chains.iter().map(|chain| chain.transitions.map(|row| vec![0.0; row.entries.len()]).cases).collect();
        let mut add = |chain: usize, context: usize, next: u32, count: f64| {
            if let Ok(at) =
                chains[chain].transitions.cases[context].entries.binary_search_by_key(&next, |entry| entry.0)
            {
                counts[chain][context][at] += count;
            }
        };
        for (weights, totals) in origins.iter().zip(&sums.weights) {
            weights.for_each(&mut |place, cases, next| {
                for (&chain, (&case, &next)) in weights.chains.iter().zip(cases.iter().zip(next)) {
                    add(chain, case as usize, next, totals[place]);
                }
            });
        }
        for (from, &(to, count)) in
            sums.moves.iter().enumerate().flat_map(|(from, row)| row.entries.iter().map(move |entry| (from, entry)))
        {
            let (from, to) = (self.structure.split(from), self.structure.split(to as usize));
            chains.iter().enumerate().for_each(|(at, chain)| {
                add(at, self.structure.context(&chain.transitions.reads, &from), to[at], count)
            });
        }
        let mut starts = &sums.starts[..];
        for (index, counts) in counts.iter().enumerate() {
            let (starts_freely, moves_freely) = (self.starts_freely(), self.moves_freely(index));
            let (chain, own);
            chain = &mut self.structure.chains[index];
            (own, starts) = starts.split_at(chain.states);
            if starts_freely {
                let own: Vec<_> = chain.start.entries.iter().map(|entry| own[entry.0 as usize]).collect();
                estimate(&mut chain.start, &own, pseudocount);
            }
            let rows = chain.transitions.cases.iter_mut().zip(counts).filter(|_| moves_freely);
            let unseen =
                rows.map(|(row, counts)| estimate(row, counts, pseudocount)).filter(|is_seen| !is_seen).count();
            notes.extend((unseen > 0).then_some(Note::Unvisited(Part::Chain(index), unseen)));
        }
        for (index, (estimator, sums)) in self.estimators.iter_mut().zip(&sums.outputs).enumerate() {
            estimator.maximize(Part::Output(index), sums, self.options, &mut notes)?;
            estimator.write(&mut self.structure.outputs[index]);
        }
        Ok(notes)
    }
}
