//! The typed calls.

use super::ascent::{Climber, excesses};
use super::collect::Data;
use super::collector::Paths;
use super::counts::Counts;
use super::guess::Emits;
use super::options::{Ascent, Entry, Method, Options};
use super::report::{Criteria, Fit, Note, TrainError};
use super::run;
use super::space::{Point, Space, lay_out};
use crate::error::{Error, ErrorKind, Result, expect_len};
use crate::hmm::evidence::{Evidence, Missing, Places, UNLABELLED};
use crate::hmm::model::Observed;
use crate::hmm::shares::agree;
use crate::hmm::workspace::Workspace;
use crate::observation::{INVALID, index_of};
use crate::threads::ranks::{Alone, Communicator};
use crate::{Hmm, Label, Model, Observation};
use alloc::vec::Vec;

impl<State: Label, Signal: Observation> Hmm<State, Signal> {
    fn with_data<S: AsRef<[Signal]> + Sync, T>(&self, sequences: &[S], work: impl FnOnce(Data<'_>) -> T) -> T {
        work(Data {
            evidence: &Observed { model: self, sequences },
            count: sequences.len(),
            is_labelled: false,
            ranks: &Alone,
        })
    }

    fn train_on(&self, data: Data<'_>, options: &Options<'_>) -> Result<Fit<Self>, TrainError> {
        let data = Data { ranks: options.ranks(), ..data };
        Ok(run::train(&self.definition(), data, options)?.try_map(|definition| Hmm::from_definition(&definition))?)
    }

    /// Fits the model to sequences, starting from its present numbers. Working memory does not grow with their number.
    ///
    /// # Errors
    /// If an option is wrong, there is no data, or a sequence is invalid or impossible under this model.
    pub fn train<S: AsRef<[Signal]> + Sync>(
        &self,
        sequences: &[S],
        options: &Options<'_>,
    ) -> Result<Fit<Self>, TrainError> {
        self.with_data(sequences, |data| self.train_on(data, options))
    }

    /// As [`train`](Hmm::train), where each step's state is known. A label is a state, or an `Option` of one if only some
    /// steps have one.
    ///
    /// # Errors
    /// As for `train`, and if the labels do not match the sequences or are impossible under this model.
    pub fn train_labelled<S, L, T>(
        &self,
        sequences: &[S],
        labels: &[L],
        options: &Options<'_>,
    ) -> Result<Fit<Self>, TrainError>
    where
        S: AsRef<[Signal]> + Sync,
        L: AsRef<[T]> + Sync,
        T: Copy + Into<Option<State>>,
    {
        let shape = self.tables().shape;
        let index = |label: T| label.into().map(|state| index_of(state, shape.first_state, shape.states as u32));
        let check = || {
            expect_len(sequences.len(), labels.len())?;
            for (sequence, (signals, labels)) in sequences.iter().zip(labels).enumerate() {
                let located = |error: Error| Error { sequence: Some(sequence), ..error };
                expect_len(signals.as_ref().len(), labels.as_ref().len()).map_err(|kind| located(kind.into()))?;
                if let Some(step) = labels.as_ref().iter().position(|&label| index(label) == Some(INVALID)) {
                    return Err(located(ErrorKind::InvalidState.at(step)));
                }
            }
            Ok(())
        };
        agree(options.ranks(), sequences.len(), check())?;
        let label = |sequence: usize, step: usize| index(labels[sequence].as_ref()[step]).unwrap_or(UNLABELLED);
        self.with_data(sequences, |data| {
            self.train_on(Data { evidence: &Labelled(data.evidence, &label), is_labelled: true, ..data }, options)
        })
    }

    /// The expected counts of some sequences: the first half of a Baum-Welch update.
    ///
    /// # Errors
    /// If a sequence is invalid or impossible.
    pub fn counts<S: AsRef<[Signal]> + Sync>(&self, sequences: &[S]) -> Result<Counts, TrainError> {
        let layout = lay_out(self.definition())?;
        self.with_data(sequences, |data| data.collect(layout.tables(), Paths::All, &mut Workspace::new()))
    }

    /// This model's space under the options, once the counts are known to be its own.
    fn space_for(&self, counts: &Counts, options: &Options<'_>) -> Result<Space, TrainError> {
        let (definition, nothing) = (
            self.definition(),
            Data { evidence: &Missing { len: 0, signals: 0 }, count: 0, is_labelled: false, ranks: &Alone },
        );
        let space = Space::new(&definition, options)?;
        let layout = lay_out(definition)?;
        counts.check_like(&nothing.collect(layout.tables(), Paths::None, &mut Workspace::new())?)?;
        counts.check_columns(&layout.tables())?;
        let keeps_forms = space
            .start
            .parts
            .iter()
            .eq(self.distributions().iter().flat_map(|distribution| distribution.parts().map(|part| part.1)));
        let option = if options.spherical_covariance { "spherical_covariance" } else { "tied_covariance" };
        if keeps_forms {
            Ok(space)
        } else {
            Err(TrainError::Option {
                option,
                needs: "off here, since the counts were taken for covariances of another form",
            })
        }
    }

    /// The model that best explains this one's [counts](Hmm::counts): the second half of a Baum-Welch update. The prior,
    /// the floor and the constraints come from the options.
    ///
    /// # Errors
    /// If an option is wrong, or the counts were taken under another model.
    pub fn updated(&self, counts: &Counts, options: &Options<'_>) -> Result<(Self, Vec<Note>), TrainError> {
        let space = self.space_for(counts, options)?;
        let mut point = space.start.clone();
        let mut notes = space.maximize(&mut point, counts, options);
        let definition = space.definition(&point);
        space.review(&definition, counts, &mut notes);
        Ok((Hmm::from_definition(&definition)?, notes))
    }

    /// The slope of the log-likelihood in each entry's weight, where a row is its exp(`temperature` × weight) over their
    /// sum. It is what Baldi-Chauvin training follows. Entries that are 0 have none.
    ///
    /// # Errors
    /// If the counts were taken under another model.
    pub fn gradient(&self, counts: &Counts, temperature: f64) -> Result<Vec<(Entry, f64)>, TrainError> {
        let space = self.space_for(counts, &Options::default())?;
        let slopes = excesses(&space, &space.start, space.simplexes.gather(counts.rows.iter(), 0.0));
        let rows = space.simplexes.rows(&space.start.factors).enumerate();
        let entries = rows.flat_map(|(index, row)| row.entries.into_iter().map(move |entry| (index, entry.0 as usize)));
        Ok(entries
            .zip(slopes)
            .map(|((row, column), slope)| (super::counts::entry(row, column, space.states()), temperature * slope))
            .collect())
    }

    /// The model's log-likelihood, size and information criteria on some sequences.
    ///
    /// # Errors
    /// If a sequence is invalid.
    pub fn criteria<S: AsRef<[Signal]> + Sync>(&self, sequences: &[S]) -> Result<Criteria, TrainError> {
        let definition = self.definition();
        if let Some(structure) = &definition.structure {
            return self.with_data(sequences, |data| super::structured::criteria(structure, data));
        }
        let space = Space::new(&definition, &Options::default())?;
        let layout = space.layout(&space.start)?;
        let counts =
            self.with_data(sequences, |data| data.collect(layout.tables(), Paths::None, &mut Workspace::new()))?;
        Ok(Criteria::new(counts.log_likelihood, space.free_parameters(), counts.steps as usize))
    }

    /// Starts online Baldi-Chauvin training, for sequences that arrive one at a time. The rates are those of the options'
    /// method if that is Baldi-Chauvin, and otherwise the defaults. It learns alone, whatever the communicator.
    ///
    /// # Errors
    /// If an option is wrong.
    pub fn learner<'a>(&self, options: &Options<'a>) -> Result<Learner<'a, State, Signal>, TrainError> {
        let space = Space::new(&self.definition(), options)?;
        let ascent = if let Method::BaldiChauvin(ascent) = options.method { ascent } else { Ascent::default() };
        let climber = Climber::new(&space, Ascent { online: true, ..ascent });
        Ok(Learner {
            first: self.clone(),
            point: space.start.clone(),
            space,
            climber,
            options: options.clone(),
            workspace: Workspace::new(),
        })
    }
}

impl<Signal: Observation> Hmm<usize, Signal> {
    /// A model with starting values from the data: k-means++ clusters for distributions, and random rows.
    ///
    /// # Errors
    /// If there are no states, or a sequence is invalid.
    pub fn guess<S: AsRef<[Signal]> + Sync>(
        states: usize,
        emits: &Emits,
        sequences: &[S],
        seed: u64,
    ) -> Result<Self, TrainError> {
        Self::guess_among(states, emits, sequences, seed, &Alone)
    }

    fn guess_among<S: AsRef<[Signal]> + Sync>(
        states: usize,
        emits: &Emits,
        sequences: &[S],
        seed: u64,
        ranks: &dyn Communicator,
    ) -> Result<Self, TrainError> {
        let outline = Self::from_definition(&emits.outline(states))?;
        let space = Space::new(&outline.definition(), &Options::default())?;
        let point = outline.with_data(sequences, |data| {
            let data = Data { ranks, ..data };
            data.collect(space.layout(&space.start)?.tables(), Paths::None, &mut Workspace::new())?;
            space.guess(data, seed)
        })?;
        Ok(Self::from_definition(&space.definition(&point))?)
    }

    /// [Trains](Hmm::train) from a [guess](Hmm::guess), with at least 4 restarts.
    ///
    /// # Errors
    /// As for those two.
    pub fn learn<S: AsRef<[Signal]> + Sync>(
        states: usize,
        emits: &Emits,
        sequences: &[S],
        options: &Options<'_>,
    ) -> Result<Fit<Self>, TrainError> {
        Self::guess_among(states, emits, sequences, options.seed, options.ranks())?
            .train(sequences, &Options { restarts: options.restarts.max(4), ..options.clone() })
    }
}

/// Online training. See [`Hmm::learner`].
pub struct Learner<'a, State, Signal> {
    /// Reads the sequences.
    first: Hmm<State, Signal>,
    space: Space,
    point: Point,
    climber: Climber,
    options: Options<'a>,
    workspace: Workspace<'static>,
}

impl<State: Label, Signal: Observation> Learner<'_, State, Signal> {
    /// Takes a step toward explaining a sequence, and returns its log-likelihood before that step.
    ///
    /// # Errors
    /// If the sequence is invalid or impossible. The learner is then as it was.
    pub fn learn(&mut self, signals: &[Signal]) -> Result<f64, TrainError> {
        let layout = self.space.layout(&self.point)?;
        let counts =
            self.first.with_data(&[signals], |data| data.collect(layout.tables(), Paths::All, &mut self.workspace))?;
        self.climber.step(&self.space, &mut self.point, &counts, &self.options, 0.0);
        Ok(counts.log_likelihood)
    }

    /// The model as it is now.
    ///
    /// # Errors
    /// None that the starting model's checks did not already rule out.
    pub fn model(&self) -> Result<Hmm<State, Signal>, TrainError> {
        Ok(Hmm::from_definition(&self.space.definition(&self.point))?)
    }
}

impl<State, Signal> core::fmt::Debug for Learner<'_, State, Signal> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Learner").field("options", &self.options).finish_non_exhaustive()
    }
}

/// Sequences, with a function from a sequence and a step to its label.
struct Labelled<'a>(&'a dyn Evidence, &'a (dyn Fn(usize, usize) -> u32 + Sync));

impl Evidence for Labelled<'_> {
    fn len(&self, sequence: usize) -> usize {
        self.0.len(sequence)
    }

    fn encode(&self, sequence: usize, start: usize, codes: &mut [u32]) -> Result<()> {
        self.0.encode(sequence, start, codes)
    }

    fn observe(&self, sequence: usize, start: usize, steps: usize, places: Places<'_>) -> Result<()> {
        self.0.observe(sequence, start, steps, places)
    }

    fn label(&self, sequence: usize, step: usize) -> u32 {
        self.1(sequence, step)
    }
}
