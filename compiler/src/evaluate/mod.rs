//! Works out expressions, and expands `for` and `if`.
//!
//! This runs unoptimized inside macros, so the common paths neither allocate nor look at text.

mod expressions;
mod loops;
mod names;

use crate::diagnostics::{Failed, Outcome, Place, Report, Severity};
use crate::limits;
use crate::model::Set;
use crate::number::Number;
use crate::syntax::tree::{Expr, Mentions, Named, Side};
use crate::syntax::{Symbol, Symbols};
use names::Meaning;
use std::rc::Rc;

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Number(Number),
    Truth(bool),
    /// A name's index among the states and among the signals. It has at least one of the two.
    Member([Option<u32>; 2]),
    /// The items, and how deeply lists nest in this one.
    List(Rc<[Value]>, usize),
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
    mentions: &'a Mentions,
    definitions: &'a [Named],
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
    out_of_steps: bool,
}

impl<'a> Evaluator<'a> {
    pub fn new(definitions: &'a [Named], mentions: &'a Mentions, report: &'a mut Report) -> Self {
        let mut evaluator = Evaluator {
            report,
            symbols: mentions.symbols.clone(),
            sets: Default::default(),
            sets_ready: false,
            mentions,
            definitions,
            progress: vec![Progress::Waiting; definitions.len()],
            meanings: vec![Meaning::default(); mentions.symbols.count()],
            members: [None, None],
            locals: Vec::new(),
            arguments: Vec::new(),
            frame: 0,
            depth: 0,
            steps: 0,
            out_of_steps: false,
        };
        evaluator.declare_definitions();
        evaluator
    }

    pub fn set(&self, side: Side) -> &Set {
        &self.sets[side as usize]
    }

    /// Gives a const a value in place of its own.
    pub fn replace(&mut self, definition: usize, value: Value) {
        self.progress[definition] = Progress::Done(Ok(value));
    }

    /// Reports an error, with the values that the variables in scope have.
    pub fn fail(&mut self, place: Place, mut message: String, help: Option<String>) -> Failed {
        // Wording an error is slow, and a loop may do it at every turn.
        self.steps += 200;
        let describe = |(symbol, value): &_| format!("{} = {}", self.symbols.spelling(*symbol), self.describe(value));
        let variables: Vec<_> = self.locals[self.frame..].iter().map(describe).collect();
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
        }
    }

    pub fn mismatch(&mut self, place: Place, wanted: &str, found: &Value) -> Failed {
        let quote = if let Value::List(..) = found { "" } else { "`" };
        self.fail(place, format!("expected {wanted}, found {quote}{}{quote}", self.describe(found)), None)
    }

    /// Counts work, and fails once there has been too much.
    pub fn charge(&mut self, steps: u64, place: Place) -> Outcome<()> {
        self.steps = self.steps.saturating_add(steps).min(2 * limits::STEPS);
        if self.steps <= limits::STEPS {
            return Ok(());
        } else if !std::mem::replace(&mut self.out_of_steps, true) {
            let message = format!("evaluating this model passes the limit of {} steps", limits::STEPS);
            self.report.error_with_help(place, message, "`uniform`, `_: w` and `_ =>` fill rows without a loop");
        }
        Err(Failed)
    }

    pub fn number_of(&mut self, value: Value, place: Place) -> Outcome<Number> {
        match value {
            Value::Number(number) => Ok(number),
            Value::Truth(truth) => Ok(Number::Small(truth as i128, 1)),
            _ => Err(self.mismatch(place, "a number", &value)),
        }
    }

    pub fn number(&mut self, expr: &Expr) -> Outcome<Number> {
        match self.value(expr) {
            Ok(Value::Number(number)) => Ok(number),
            other => self.number_of(other?, expr.place),
        }
    }

    pub fn integer(&mut self, expr: &Expr) -> Outcome<i64> {
        let number = self.number(expr)?;
        match number.to_integer() {
            Some(whole) => Ok(whole),
            None if number.to_f64().abs() > 1e15 => Err(self.fail(expr.place, "this number is too large".into(), None)),
            None => Err(self.mismatch(expr.place, "a whole number", &Value::Number(number))),
        }
    }

    fn truth_of(&mut self, value: &Value, place: Place) -> Outcome<bool> {
        if let Value::Truth(truth) = value { Ok(*truth) } else { Err(self.mismatch(place, "a truth value", value)) }
    }

    fn truth(&mut self, expr: &Expr) -> Outcome<bool> {
        let value = self.value(expr)?;
        self.truth_of(&value, expr.place)
    }

    /// The index of the state or signal that a value names.
    pub fn member_of(&mut self, value: &Value, side: Side, place: Place) -> Outcome<u32> {
        let Set { first_number, count, .. } = self.sets[side as usize];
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
            _ => return Err(self.mismatch(place, &format!("a {}", side.noun()), value)),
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
