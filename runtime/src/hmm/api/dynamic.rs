//! An HMM whose numbers arrive at run time.

use crate::hmm::kernel::Kernels;
use crate::hmm::lotteries::Prepared;
use crate::hmm::model::Model;
use crate::hmm::workspace::scoring_len;
use crate::label::Label;
use crate::model::tables::{Shape, Tables};
use crate::model::{Definition, Distribution, Fault, Layout, ModelError, Precision, Row, Structure, Table, rules};
use crate::number::float::Float;
use crate::observation::Observation;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;
use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2};

/// An HMM built at run time. It obeys the same rules as a compiled one, and has the same [methods](crate::Inference).
///
/// Its states and signals are indices, unless it came from a generated model. Clones share the tables.
///
/// ```
/// # use kronmark_runtime as kronmark;
/// use kronmark::{Hmm, Inference, ndarray::array};
///
/// let (transitions, emissions) = (array![[0.7, 0.3], [0.4, 0.6]], array![[0.9, 0.1], [0.2, 0.8]]);
/// let model = Hmm::new(&array![0.6, 0.4], &transitions, &emissions)?;
/// assert_eq!(model.viterbi(&[0, 1, 1])?.states, [0, 1, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Hmm<State = usize, Signal = usize> {
    source: Source,
    kernels: &'static Kernels,
    labels: PhantomData<fn(Signal) -> State>,
}

#[derive(Clone)]
enum Source {
    Compiled(Tables<'static>, &'static Prepared),
    Built(Arc<(Layout, Prepared)>),
}

impl Hmm {
    /// Checks a model and prepares it. `transitions` and `emissions` have a row for each state.
    ///
    /// A row of `f64`s must sum to 1 within 1e-12. A row of `f32`s must do so within 1e-5, and is then rescaled.
    ///
    /// # Errors
    /// If a shape is wrong, an entry is not a probability, or a row does not sum to 1.
    pub fn new<F: Float>(
        start: &ArrayRef1<F>,
        transitions: &ArrayRef2<F>,
        emissions: &ArrayRef2<F>,
    ) -> Result<Self, ModelError> {
        let emitting =
            Definition { signals: emissions.ncols(), emissions: rows(emissions), ..chain(start, transitions)? };
        Hmm::from_definition(&emitting)
    }
}

impl<Signal: Observation> Hmm<usize, Signal> {
    /// As [`new`](Hmm::new), for states that each emit from a distribution. `Signal` is then `f64`, `u32` for counts, or a
    /// vector such as `[f64; 3]`.
    ///
    /// # Errors
    /// As for `new`, and if a distribution's parameters are wrong or the distributions observe different things.
    pub fn with_distributions<F: Float>(
        start: &ArrayRef1<F>,
        transitions: &ArrayRef2<F>,
        distributions: Vec<Distribution>,
    ) -> Result<Self, ModelError> {
        Hmm::from_definition(&Definition { distributions, ..chain(start, transitions)? })
    }
}

/// A definition without emissions.
fn chain<F: Float>(start: &ArrayRef1<F>, transitions: &ArrayRef2<F>) -> Result<Definition, ModelError> {
    let states = transitions.nrows();
    for (table, row, found) in [(Table::Start, None, start.len()), (Table::Transitions, Some(0), transitions.ncols())] {
        if found != states {
            return Err(ModelError::new(table, row, Fault::Length { expected: states, found }));
        }
    }
    Ok(Definition { start: row(start), transitions: rows(transitions), ..Definition::default() })
}

fn rows<F: Float>(table: &ArrayRef2<F>) -> Vec<Row> {
    table.rows().into_iter().map(|values| row(&values)).collect()
}

fn row<F: Float>(values: &ArrayRef1<F>) -> Row {
    let mut row = Row::from_values(values.iter().map(|&value| value.into()));
    let sum = row.sum(values.len());
    if size_of::<F>() == 4 && rules::sums_to_one(sum, rules::SUM_TOLERANCE_F32) {
        row.fill /= sum;
        row.entries.iter_mut().for_each(|entry| entry.1 /= sum);
    }
    row
}

impl<State: Label, Signal: Observation> Hmm<State, Signal> {
    /// Checks a definition and prepares it. This is the way to build a large model from sparse rows.
    ///
    /// # Errors
    /// If the definition breaks a rule, or `State` or `Signal` has no value for one of its members.
    pub fn from_definition(definition: &Definition) -> Result<Self, ModelError> {
        let layout = Layout::new(definition)?;
        check_labels::<State, Signal>(layout.tables().shape)?;
        let kernels = Kernels::for_tables(&layout.tables());
        Ok(Hmm { source: Source::Built(Arc::new((layout, Prepared::new()))), kernels, labels: PhantomData })
    }

    /// Checks a structured model and prepares it. Its states are the joint ones.
    ///
    /// # Errors
    /// As for [`from_definition`](Self::from_definition), and if it is too large for exact inference.
    pub fn from_structure(structure: Structure) -> Result<Self, ModelError> {
        Self::from_definition(&structure.into())
    }

    /// A generated model's `to_hmm`.
    #[doc(hidden)]
    #[must_use]
    pub fn compiled(tables: Tables<'static>, kernels: &'static Kernels, prepared: &'static Prepared) -> Self {
        Hmm { source: Source::Compiled(tables, prepared), kernels, labels: PhantomData }
    }

    /// The model's numbers.
    #[must_use]
    pub fn definition(&self) -> Definition {
        self.tables().definition()
    }

    /// The same model, but a sequence may stop only in these states.
    ///
    /// # Errors
    /// If there are none, or one is not a state.
    pub fn with_end(&self, states: &[State]) -> Result<Self, ModelError> {
        let first = self.tables().shape.first_state;
        let end =
            states.iter().map(|state| u32::try_from(state.number().wrapping_sub(first)).unwrap_or(u32::MAX)).collect();
        Self::from_definition(&Definition { end: Some(end), ..self.definition() })
    }

    /// The same model, computing its sums in another float type.
    ///
    /// # Errors
    /// None that the model's own checks did not already rule out.
    pub fn with_precision(&self, precision: Precision) -> Result<Self, ModelError> {
        Self::from_definition(&Definition { precision, ..self.definition() })
    }

    /// The same model, with other types for its states and signals: `u8`s, say, or a generated model's enums.
    ///
    /// # Errors
    /// If one of them has no value for a member.
    pub fn with_labels<S: Label, O: Observation>(&self) -> Result<Hmm<S, O>, ModelError> {
        check_labels::<S, O>(self.tables().shape)?;
        Ok(Hmm { source: self.source.clone(), kernels: self.kernels, labels: PhantomData })
    }

    /// Each state's distribution; none for a model with signals.
    #[must_use]
    pub fn distributions(&self) -> Vec<Distribution> {
        self.tables().distributions()
    }

    /// The distribution of the first state.
    #[must_use]
    pub fn start(&self) -> Array1<f64> {
        let tables = self.tables();
        tables.shape.start.of(tables.probabilities)[..tables.shape.states].iter().copied().collect()
    }

    /// The transition matrix, with a row for each state that is left.
    #[must_use]
    pub fn transitions(&self) -> Array2<f64> {
        let tables = self.tables();
        Array2::from_shape_fn((tables.shape.states, tables.shape.states), |(from, to)| tables.transition(from, to))
    }

    /// The emission matrix, with a row for each state.
    #[must_use]
    pub fn emissions(&self) -> Array2<f64> {
        let tables = self.tables();
        Array2::from_shape_fn((tables.shape.states, tables.shape.signals), |(state, signal)| {
            tables.emission(state, signal)
        })
    }
}

fn check_labels<State: Label, Signal: Observation>(shape: &Shape) -> Result<(), ModelError> {
    let sets = [
        (Table::Transitions, shape.first_state, shape.states, Some(State::LAST)),
        (Table::Emissions, shape.first_signal, shape.signals, Signal::LAST_SIGNAL),
    ];
    sets.into_iter().filter(|set| set.2 > 0).try_for_each(|(table, first, count, limit)| {
        let last = first.checked_add(count as u64 - 1);
        if last.is_some() && last <= limit {
            Ok(())
        } else {
            Err(ModelError::new(table, None, Fault::NoLabel(last.unwrap_or(u64::MAX))))
        }
    })
}

impl<State: Label, Signal: Observation> Model for Hmm<State, Signal> {
    type State = State;
    type Signal = Signal;
    type Float = f64;
    type Buffer = Vec<f64>;

    #[inline(always)]
    fn tables(&self) -> Tables<'_> {
        match &self.source {
            Source::Compiled(tables, _) => *tables,
            Source::Built(built) => built.0.tables(),
        }
    }

    fn prepared(&self) -> Option<&Prepared> {
        Some(match &self.source {
            Source::Compiled(_, prepared) => prepared,
            Source::Built(built) => &built.1,
        })
    }

    #[inline]
    fn kernels(&self) -> &'static Kernels {
        self.kernels
    }

    fn buffer(&self) -> Vec<f64> {
        alloc::vec![0.0; scoring_len(self.tables().shape.extent())]
    }
}

impl<State, Signal> Clone for Hmm<State, Signal> {
    fn clone(&self) -> Self {
        Hmm { source: self.source.clone(), kernels: self.kernels, labels: PhantomData }
    }
}

impl<State: Label, Signal: Observation> PartialEq for Hmm<State, Signal> {
    fn eq(&self, other: &Self) -> bool {
        let (one, other) = (self.definition(), other.definition());
        let states = one.transitions.len();
        // Equal rows may be stored differently.
        let same = |ours: &[Row], theirs: &[Row], len| {
            ours.iter().zip(theirs).all(|(a, b)| a == b || a.values(len).eq(b.values(len)))
        };
        let outline = |definition: &Definition| {
            let Definition { signals, first_state, first_signal, precision, .. } = *definition;
            (definition.transitions.len(), signals, first_state, first_signal, precision)
        };
        outline(&one) == outline(&other)
            && (&one.start, &one.end, &one.distributions) == (&other.start, &other.end, &other.distributions)
            && (&one.silent, &one.structure) == (&other.silent, &other.structure)
            && same(&one.transitions, &other.transitions, states)
            && same(&one.emissions, &other.emissions, one.signals)
    }
}

impl<State: Label, Signal: Observation> fmt::Debug for Hmm<State, Signal> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Hmm").field(&self.definition()).finish()
    }
}
