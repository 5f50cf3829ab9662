//! Works out expressions, and expands `for` and `if`. What reads the state or a `param` is left as a term.
//!
//! This runs unoptimized inside macros, so the common paths neither allocate nor look at text.

mod chains;
mod dependence;
mod expressions;
mod graph;
mod lookup;
mod loops;
mod names;
mod network;
mod terms;

use crate::diagnostics::{Failed, Outcome, Place, Report, Severity};
use crate::limits;
use crate::model::Set;
use crate::number::Number;
use crate::syntax::tree::{Expr, Mentions, Named, Side};
use crate::syntax::{Symbol, Symbols};
use names::Meaning;
use network::Network;
use std::rc::Rc;
use terms::Sort;

pub(crate) use {
    chains::Scope,
    dependence::Keys,
    graph::{Graph, apply, automaton_of, relink},
    names::Entity,
    network::Asked,
    terms::Term,
};

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Number(Number),
    Truth(bool),
    /// A name's index among the states and among the signals. It has at least one of the two.
    Member([Option<u32>; 2]),
    List(Rc<[Value]>, Shape),
    /// A named state of a network's automata, by its spelling.
    Label(Symbol),
    /// The current state of an automaton whose states are named.
    Current(usize),
    Term(Term),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    /// How deeply lists nest in this one.
    depth: usize,
    /// Whether no item waits for run time.
    is_known: bool,
}

impl Value {
    fn is_name(&self) -> bool {
        matches!(self, Value::Label(_) | Value::Current(_) | Value::Term(Term { sort: Sort::Name, .. }))
    }

    fn is_known(&self) -> bool {
        match self {
            Value::List(_, shape) => shape.is_known,
            _ => !matches!(self, Value::Current(_) | Value::Term(_)),
        }
    }
}

type Members = Rc<[[Option<u32>; 2]]>;

/// How far a `const` or `let` has been worked out.
#[derive(Clone)]
enum Progress {
    Waiting,
    Running,
    Done(Outcome<Value>),
}

pub(crate) struct Evaluator<'a> {
    pub report: &'a mut Report,
    pub symbols: Symbols,
    /// The states and the signals, by `Side`. They are empty until declared.
    pub sets: [Set; 2],
    /// Whether the sets are complete, so that expressions may name their members.
    pub sets_ready: bool,
    pub graph: Graph,
    pub network: Network<'a>,
    /// In a structured HMM, the states that the chains are in.
    pub context: Option<chains::Context>,
    definitions: &'a [Named],
    /// What plain rows have for keys.
    pub keys: &'a [Expr],
    progress: Vec<Progress>,
    /// By symbol.
    meanings: Vec<Meaning>,
    /// What a loop over each set visits, once there has been such a loop.
    members: [Option<Members>; 2],
    locals: Vec<(Symbol, Value)>,
    /// Arguments that have been worked out for calls not yet entered.
    arguments: Vec<Value>,
    /// Where the locals of the innermost definition begin.
    frame: usize,
    depth: usize,
    steps: u64,
    /// Whether a limit has been passed, after which nothing more is worked out.
    has_given_up: bool,
    /// How many times, at least, the present code is yet to run. Anything that may go another way next time resets it.
    repeats: u64,
    /// How often a variable has been read.
    local_reads: u64,
}

impl<'a> Evaluator<'a> {
    pub fn new(definitions: &'a [Named], mentions: &'a Mentions, report: &'a mut Report) -> Self {
        let mut evaluator = Evaluator {
            report,
            symbols: mentions.symbols.clone(),
            sets: Default::default(),
            sets_ready: false,
            graph: Graph::default(),
            network: Network::default(),
            context: None,
            definitions,
            keys: &mentions.keys,
            progress: vec![Progress::Waiting; definitions.len()],
            meanings: vec![Meaning::default(); mentions.symbols.count()],
            members: [None, None],
            locals: Vec::new(),
            arguments: Vec::new(),
            frame: 0,
            depth: 0,
            steps: 0,
            has_given_up: false,
            repeats: 1,
            local_reads: 0,
        };
        evaluator.declare_definitions();
        evaluator
    }

    pub fn set(&self, side: Side) -> &Set {
        &self.sets[side as usize]
    }

    /// Gives a const or a param a value in place of its own.
    pub fn replace(&mut self, definition: usize, value: Value) {
        self.progress[definition] = Progress::Done(self.in_role(&self.definitions[definition], value));
    }

    /// Reports an error, with the values that the variables in scope have.
    pub fn fail(&mut self, place: Place, mut message: String, help: Option<String>) -> Failed {
        // Wording an error is slow, and a loop may do it at every turn.
        self.steps += 200;
        let describe = |(symbol, value): &_| format!("{} = {}", self.symbols.spelling(*symbol), self.describe(value));
        let variables: Vec<_> = self.read_states().chain(self.locals[self.frame..].iter().map(describe)).collect();
        if !variables.is_empty() {
            message += &format!(" (where {})", variables.join(", "));
        }
        self.report.add(Severity::Error, place, message, help);
        Failed
    }

    pub fn describe(&self, value: &Value) -> String {
        match value {
            Value::Number(number) => number.to_string(),
            Value::Truth(truth) => truth.to_string(),
            Value::Member([Some(state), _]) => self.sets[0].source_name(*state as usize),
            Value::Member([_, signal]) => self.sets[1].source_name(signal.unwrap_or(0) as usize),
            Value::List(items, _) => format!("a list of {}", items.len()),
            Value::Label(symbol) => self.symbols.spelling(*symbol).to_owned(),
            Value::Current(automaton) => format!("the named state of `{}`", self.network.automata.name(*automaton)),
            Value::Term(term) => {
                let noun = ["a number", "a truth value", "a named state"][term.sort as usize];
                match self.graph.facts(term.expr) {
                    facts if facts.reads_state => format!("{noun} that depends on the state"),
                    facts if facts.reads_param => format!("{noun} that depends on a `param`"),
                    _ => format!("{noun} that is known only after solving"),
                }
            }
        }
    }

    pub fn mismatch(&mut self, place: Place, wanted: &str, found: &Value) -> Failed {
        let quote = if let Value::List(..) | Value::Current(_) | Value::Term(_) = found { "" } else { "`" };
        self.fail(place, format!("expected {wanted}, found {quote}{}{quote}", self.describe(found)), None)
    }

    /// Like `mismatch`, where the value must be known during the build.
    fn not_fixed(&mut self, place: Place, wanted: &str, found: &Value) -> Failed {
        if !matches!(found, Value::Current(_) | Value::Term(_)) || self.context.is_some() {
            return self.mismatch(place, wanted, found);
        }
        let message = format!("expected {wanted} that is fixed at build time, found {}", self.describe(found));
        let help = "only rates, probabilities and measures may read a `param` or the state";
        self.fail(place, message, Some(help.into()))
    }

    /// Counts work, and fails once there has been too much.
    pub fn charge(&mut self, steps: u64, place: Place) -> Outcome<()> {
        self.steps = self.steps.saturating_add(steps).min(2 * limits::STEPS);
        if self.steps <= limits::STEPS {
            return Ok(());
        }
        let message = format!("evaluating this model passes the limit of {} steps", limits::STEPS);
        Err(self.give_up(place, message, Some("`uniform`, `_: w` and `_ =>` fill rows without a loop")))
    }

    /// Reports the first limit that is passed, and stops every loop.
    pub fn give_up(&mut self, place: Place, message: String, help: Option<&str>) -> Failed {
        self.steps = 2 * limits::STEPS;
        if !std::mem::replace(&mut self.has_given_up, true) {
            self.report.add(Severity::Error, place, message, help.map(str::to_owned));
        }
        Failed
    }

    /// How many times, at least, the present code is yet to run, counting this one.
    pub fn repeats(&self) -> u64 {
        self.repeats
    }

    pub fn number_of(&mut self, value: Value, place: Place) -> Outcome<Number> {
        match value {
            Value::Number(number) => Ok(number),
            Value::Truth(truth) => Ok(Number::Small(truth as i128, 1)),
            _ => Err(self.not_fixed(place, "a number", &value)),
        }
    }

    pub fn integer(&mut self, expr: &Expr) -> Outcome<i64> {
        let value = self.value(expr)?;
        self.integer_of(value, expr.place)
    }

    fn integer_of(&mut self, value: Value, place: Place) -> Outcome<i64> {
        let number = self.number_of(value, place)?;
        match number.to_integer() {
            Some(whole) => Ok(whole),
            None if number.to_f64().abs() > 1e15 => Err(self.fail(place, "this number is too large".into(), None)),
            None => Err(self.mismatch(place, "a whole number", &Value::Number(number))),
        }
    }

    fn truth_of(&mut self, value: &Value, place: Place) -> Outcome<bool> {
        if let Value::Truth(truth) = value { Ok(*truth) } else { Err(self.not_fixed(place, "a truth value", value)) }
    }

    fn truth(&mut self, expr: &Expr) -> Outcome<bool> {
        let value = self.value(expr)?;
        self.truth_of(&value, expr.place)
    }

    /// The index of the state or signal that a value names.
    pub fn member_of(&mut self, value: &Value, side: Side, place: Place) -> Outcome<u32> {
        let Set { first_number, count, .. } = self.sets[side as usize];
        match (value, self.network.current) {
            (Value::Current(_), _) if self.context.is_some() => {
                return self.member_of(&self.settled(value), side, place);
            }
            (&Value::Label(label), _) if side == Side::Signal => return self.signal_index(label, place),
            (&Value::Label(label), Some(automaton)) => return self.local_index(automaton, label, place),
            _ => {}
        }
        let number = match (value, first_number) {
            (Value::Member(indices), _) if indices[side as usize].is_some() => {
                return indices[side as usize].ok_or(Failed);
            }
            (Value::Member(_), _) => {
                let other = if side == Side::State { Side::Signal } else { Side::State };
                let message = format!("`{}` is a {}, not a {}", self.describe(value), other.noun(), side.noun());
                return Err(self.fail(place, message, None));
            }
            (Value::Number(number), Some(_)) => number.to_integer(),
            (Value::Truth(truth), Some(_)) => Some(*truth as i64),
            _ => return Err(self.not_fixed(place, &format!("a {}", side.noun()), value)),
        };
        let first = first_number.unwrap_or(0) as i64;
        match number {
            Some(number) if number >= first && number - first < count as i64 => Ok((number - first) as u32),
            _ => {
                let (noun, last) = (side.noun(), first + (count as i64 - 1));
                let message =
                    format!("{noun} {} is out of range: the {noun}s are {first}..={last}", self.describe(value));
                Err(self.fail(place, message, None))
            }
        }
    }

    pub fn member(&mut self, expr: &Expr, side: Side) -> Outcome<u32> {
        let value = self.value(expr)?;
        self.member_of(&value, side, expr.place)
    }
}
