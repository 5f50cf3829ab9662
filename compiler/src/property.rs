//! Questions in PRISM's property language, and their answers.

use kronmark_runtime::network::{Reach, Result, San, Solution, Solver};

/// A property that was read with a model. See [`Overrides::property`](crate::Overrides::property).
#[derive(Clone, Debug)]
pub struct Property {
    /// The name that it was given, or else its text.
    pub name: String,
    pub(crate) question: Question<usize>,
}

/// What a property asks about some functions of the state.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Question<F> {
    Steady(F),
    At(F, f64),
    Accumulated(F, f64),
    /// The reward that is gathered before the goal.
    Before {
        reward: F,
        goal: F,
    },
    Until {
        holding: Option<F>,
        goal: F,
        after: f64,
        by: Option<f64>,
    },
}

impl<F> Question<F> {
    pub fn map<G>(self, mut new: impl FnMut(F) -> G) -> Question<G> {
        match self {
            Self::Steady(function) => Question::Steady(new(function)),
            Self::At(function, time) => Question::At(new(function), time),
            Self::Accumulated(function, time) => Question::Accumulated(new(function), time),
            Self::Before { reward, goal } => Question::Before { reward: new(reward), goal: new(goal) },
            Self::Until { holding: None, goal, after, by } if by == Some(after) => Question::At(new(goal), after),
            Self::Until { holding, goal, after, by } => {
                Question::Until { holding: holding.map(&mut new), goal: new(goal), after, by }
            }
        }
    }
}

/// Answers properties. Those that ask about one distribution share it.
#[derive(Debug)]
pub struct Answers<'a> {
    network: &'a San,
    solver: Solver<San>,
    latest: Option<(When, Solution<San>)>,
}

/// The time of a distribution, unless it is the long run, and whether it is accumulated.
type When = (Option<f64>, bool);

impl<'a> Answers<'a> {
    /// For the properties of the model whose network this is.
    pub fn new(network: &'a San, solver: Solver<San>) -> Self {
        Answers { network, solver, latest: None }
    }

    /// A property's value in the initial state.
    ///
    /// # Errors
    ///
    /// Those of the solver.
    pub fn value(&mut self, property: &Property) -> Result<f64> {
        let (measure, wanted) = match property.question {
            Question::Steady(measure) => (measure, (None, false)),
            Question::At(measure, time) => (measure, (Some(time), false)),
            Question::Accumulated(measure, time) => (measure, (Some(time), true)),
            Question::Before { reward, goal } => return self.solver.mean_reward_until(self.network, reward, goal),
            Question::Until { holding, goal, after, by } => {
                let reach = holding.into_iter().fold(Reach::goal(goal).after(after), Reach::holding);
                return self.solver.probability_of(self.network, by.into_iter().fold(reach, Reach::by));
            }
        };
        let solution = match (self.latest.take().filter(|latest| latest.0 == wanted), wanted) {
            (Some((_, known)), _) => known,
            (None, (None, _)) => self.solver.steady_state(self.network)?,
            (None, (Some(time), false)) => self.solver.transient(self.network, time)?,
            (None, (Some(time), true)) => self.solver.accumulated(self.network, time)?,
        };
        Ok(self.latest.insert((wanted, solution)).1.measure(measure))
    }

    /// The distribution that was last needed, if any was.
    pub fn solution(&self) -> Option<&Solution<San>> {
        self.latest.as_ref().map(|latest| &latest.1)
    }
}
