//! The methods that climb to a single model: Baum-Welch, Viterbi training, and Baldi-Chauvin.

use super::ascent::Climber;
use super::collect::Data;
use super::collector::Paths;
use super::options::Method;
use super::report::TrainError;
use super::session::{Outcome, Session};
use super::space::Point;
use crate::hmm::evidence::Selection;
use crate::hmm::workspace::Workspace;
use crate::number::chance::stream;

impl Session<'_> {
    pub fn climb(&self, point: Point, method: Method) -> Result<Outcome, TrainError> {
        let (space, options, mut workspace) = (self.space, self.options, Workspace::new());
        let paths = if method == Method::Viterbi { Paths::Best } else { Paths::All };
        let mut climber =
            if let Method::BaldiChauvin(ascent) = method { Some(Climber::new(space, ascent)) } else { None };
        let imagined = space.concentrations(None, options);
        let log_prior = |point: &Point| -> f64 {
            imagined
                .iter()
                .zip(&point.factors)
                .filter(|pair| *pair.0 > 1.0)
                .map(|(imagined, &factor)| (imagined - 1.0) * libm::log(factor))
                .sum()
        };

        let mut outcome = Outcome::at(point);
        let mut counts = self.count(&outcome.point, paths, &mut workspace)?;
        outcome.history.push(counts.log_likelihood + log_prior(&outcome.point));
        while outcome.iterations < options.iterations {
            outcome.notes = match &mut climber {
                None => space.maximize(&mut outcome.point, &counts, options),
                Some(climber) if climber.ascent.online => {
                    self.sweep(climber, &mut outcome.point, outcome.iterations, &mut workspace)?
                }
                Some(climber) => climber.step(space, &mut outcome.point, &counts, options, 1.0),
            };
            // Nothing will be estimated from the next counts, after the last update or in online training.
            let is_unused = outcome.iterations + 1 == options.iterations
                || climber.as_ref().is_some_and(|climber| climber.ascent.online);
            let next = self.count(
                &outcome.point,
                if is_unused && paths == Paths::All { Paths::None } else { paths },
                &mut workspace,
            )?;
            let objective = next.log_likelihood + log_prior(&outcome.point);
            if is_unused {
                counts.log_likelihood = next.log_likelihood;
            } else {
                outcome.counts = Some(core::mem::replace(&mut counts, next));
            }
            if self.record(&mut outcome, objective) {
                break;
            }
        }
        outcome.log_likelihood = (paths == Paths::All).then_some(counts.log_likelihood);
        if outcome.counts.is_none() || outcome.iterations == options.iterations {
            outcome.counts = Some(counts);
        }
        outcome.definition = space.definition(&outcome.point);
        Ok(outcome)
    }

    /// Updates after each sequence. They come in a seeded order, in case the data is sorted.
    fn sweep(
        &self,
        climber: &mut Climber,
        point: &mut Point,
        pass: usize,
        workspace: &mut Workspace<'_>,
    ) -> Result<alloc::vec::Vec<super::Note>, TrainError> {
        let (own, count) = self.data.place();
        let (seed, mut notes) = (stream(self.options.seed, pass), alloc::vec::Vec::new());
        // A prime beyond any count steps through every sequence once.
        let stride = (((1u128 << 61) - 1) % count as u128) as usize;
        let mut sequence = (seed % count as u64) as usize;
        for _ in 0..count {
            sequence = (sequence + stride) % count;
            let one = Session {
                data: Data {
                    evidence: &Selection { evidence: self.data.evidence, sequence: &|_| sequence - own.start },
                    count: own.contains(&sequence).into(),
                    ..self.data
                },
                ..*self
            };
            let counts = one.count(point, Paths::All, workspace)?;
            notes = climber.step(self.space, point, &counts, self.options, 1.0 / count as f64);
        }
        Ok(notes)
    }
}
