//! One call of training: restarts, the method, and the report. Nothing here is generic, so it is compiled once.

use super::collect::Data;
use super::collector::Paths;
use super::options::{Members, Method, Options};
use super::report::{Criteria, Fit, Status, TrainError};
use super::session::{Outcome, Session, Watch};
use super::space::{Space, lay_out};
use crate::hmm::workspace::Workspace;
use crate::model::Definition;
use crate::number::chance::stream;

pub(super) fn train(
    definition: &Definition,
    data: Data<'_>,
    options: &Options<'_>,
) -> Result<Fit<Definition>, TrainError> {
    if let Some(structure) = &definition.structure {
        return super::structured::train(structure, data, options);
    }
    let (space, steps) = (&Space::new(definition, options)?, data.steps());
    if steps == 0 {
        return Err(TrainError::NoData);
    }
    let (iterations, starts) = (options.iterations, options.restarts + 1);
    let (climbs, more) = match options.method {
        Method::Gibbs(chains) => (
            if starts > 1 { starts } else { 0 },
            chains.burn_in(iterations).saturating_add(iterations).saturating_mul(chains.count),
        ),
        Method::Ensemble(Members::Resamples(members)) => (starts, iterations.saturating_mul(members)),
        Method::Ensemble(Members::Sequences(members)) => {
            (if starts > 1 { starts } else { 0 }, iterations.saturating_mul(members.min(data.place().1)))
        }
        _ => (starts, 0),
    };
    let session =
        Session { space, data, options, watch: &Watch::new(iterations.saturating_mul(climbs).saturating_add(more)) };

    let best = if climbs > 0 { session.best_of_starts()? } else { Outcome::at(space.start.clone()) };
    let outcome = match options.method {
        Method::Gibbs(chains) => session.sample(best.point, chains)?,
        Method::Ensemble(members) => session.combine(best, members)?,
        _ => best,
    };

    let Outcome { definition, status, iterations, history, counts, mut notes, estimates, posterior, .. } = outcome;
    let count = |paths| data.collect(lay_out(definition.clone())?.tables(), paths, &mut Workspace::new());
    let log_likelihood =
        outcome.log_likelihood.map_or_else(|| count(Paths::None).map(|counts| counts.log_likelihood), Ok)?;
    if let Some(counts) = counts.or_else(|| count(Paths::All).ok()).filter(|_| iterations > 0) {
        space.review(&definition, &counts, &mut notes);
    }
    let criteria = Criteria::new(log_likelihood, space.free_parameters(), steps);
    Ok(Fit { model: definition, status, iterations, log_likelihood, history, notes, estimates, posterior, criteria })
}

impl Session<'_> {
    /// Fits from the starting model and from each restart, and keeps the first of the best.
    fn best_of_starts(&self) -> Result<Outcome, TrainError> {
        let fit = |point| match self.options.method {
            Method::Variational => self.approximate(point),
            Method::Gibbs(_) | Method::Ensemble(_) => self.climb(point, Method::BaumWelch),
            method => self.climb(point, method),
        };
        if self.options.restarts > 0 {
            // Guessing takes the data to be valid.
            self.count(&self.space.start, Paths::None, &mut Workspace::new())?;
        }
        let outcomes = self.data.map(self.options.restarts + 1, |restart| match restart {
            0 => Some(fit(self.space.start.clone())),
            _ => (!self.is_cancelled())
                .then(|| self.space.guess(self.data, stream(self.options.seed, restart)).and_then(fit)),
        });
        let mut outcomes = outcomes.into_iter().flatten();
        let first = outcomes.next().expect("the starting model is always fitted")?;
        let mut best = outcomes.try_fold(first, |best, next| {
            next.map(|next| if next.objective() > best.objective() { next } else { best })
        })?;
        if self.is_cancelled() && self.options.restarts > 0 {
            best.status = Status::Cancelled;
        }
        Ok(best)
    }
}
