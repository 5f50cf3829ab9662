//! Arithmetic on values that are known only at run time, because they read the state, a `param` or a measure.
//!
//! A fraction of whole numbers stays one, over a fixed denominator, so that `Queue * 0.1 == 0.3` holds at 3.

use super::graph::{EXACT, Graph};
use super::{Evaluator, Shape, Value};
use crate::diagnostics::{Outcome, Place};
use crate::number::Number;
use crate::syntax::tree::{self, Choice, Operator};
use kronmark_runtime::network::{Binary, Expr, Node, Unary};
use num_integer::Integer;

/// The value `expr / denominator`. The denominator is 1 unless `expr` is whole.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    pub(super) expr: Expr,
    denominator: u64,
    pub(super) sort: Sort,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Number,
    Truth,
    /// The number of a state's symbol.
    Name,
}

impl Term {
    pub(super) fn new(expr: Expr, sort: Sort) -> Term {
        Term { expr, denominator: 1, sort }
    }

    pub fn number(expr: Expr) -> Term {
        Term::new(expr, Sort::Number)
    }

    pub(super) fn as_number(self) -> Term {
        Term { sort: Sort::Number, ..self }
    }
}

impl Graph {
    pub fn exact(&mut self, number: &Number) -> Term {
        if let Number::Small(top, bottom) = *number {
            let common = top.gcd(&bottom);
            if (top / common).unsigned_abs().max((bottom / common) as u128) < 1 << 24 {
                let expr = self.constant((top / common) as f64);
                return Term { expr, denominator: (bottom / common) as u64, sort: Sort::Number };
            }
        }
        Term::number(self.constant(number.to_f64()))
    }

    /// A term as one expression.
    pub fn plain(&mut self, term: Term) -> Expr {
        if term.denominator == 1 {
            return term.expr;
        }
        let denominator = self.constant(term.denominator as f64);
        self.binary(Binary::Divide, term.expr, denominator)
    }

    /// The value at the params' defaults, unless it reads the state or a measure.
    pub fn default_of(&self, term: Term) -> Option<f64> {
        let facts = self.facts(term.expr);
        (!facts.reads_state && !facts.reads_measure).then_some(facts.value / term.denominator as f64)
    }

    /// The terms' numerators over a common denominator, which is 1 if they cannot all stay exact.
    fn align(&mut self, terms: &[Term]) -> (Vec<Expr>, u64) {
        let widen = |common: u64, term: &Term| (common / common.gcd(&term.denominator)).checked_mul(term.denominator);
        let fits = |&common: &u64| {
            let scaled = |term: &Term| Some(self.facts(term.expr).whole? * (common / term.denominator) as f64);
            (common as f64) < EXACT && terms.iter().all(|term| scaled(term).is_some_and(|bound| bound < EXACT / 8.0))
        };
        match terms.iter().try_fold(1, widen).filter(fits) {
            None | Some(1) => (terms.iter().map(|&term| self.plain(term)).collect(), 1),
            Some(common) => {
                let scale = |term: &Term| {
                    let factor = self.constant((common / term.denominator) as f64);
                    self.binary(Binary::Multiply, term.expr, factor)
                };
                (terms.iter().map(scale).collect(), common)
            }
        }
    }

    pub fn combine(&mut self, operation: Binary, left: Term, right: Term) -> Term {
        let product = |a: Option<f64>, b: Option<f64>| Some(a? * b?).filter(|&product| product < EXACT);
        let bounds = product(self.facts(left.expr).whole, self.facts(right.expr).whole);
        let denominator = product(Some(left.denominator as f64), Some(right.denominator as f64));
        match (operation, bounds.and(denominator), self.as_constant(right.expr)) {
            (Binary::Multiply, Some(denominator), _) => {
                let expr = self.binary(operation, left.expr, right.expr);
                Term { expr, denominator: denominator as u64, sort: Sort::Number }
            }
            (Binary::Divide, Some(_), Some(divisor @ 1.0..)) => {
                let expr = self.constant(right.denominator as f64);
                self.combine(Binary::Multiply, left, Term { expr, denominator: divisor as u64, sort: Sort::Number })
            }
            (Binary::Multiply | Binary::Pow, ..) => {
                let (left, right) = (self.plain(left), self.plain(right));
                Term::number(self.binary(operation, left, right))
            }
            _ => {
                let (sides, denominator) = self.align(&[left, right]);
                let expr = self.binary(operation, sides[0], sides[1]);
                match operation {
                    Binary::Divide => Term::number(expr),
                    Binary::Add | Binary::Subtract | Binary::Remainder | Binary::Min | Binary::Max => {
                        Term { expr, denominator, sort: Sort::Number }
                    }
                    _ => Term::new(expr, Sort::Truth),
                }
            }
        }
    }

    pub(super) fn apply(&mut self, operation: Unary, term: Term) -> Term {
        match operation {
            Unary::Not => Term::new(self.add(Node::Unary(operation, term.expr)), Sort::Truth),
            Unary::Negate | Unary::Abs => {
                Term { expr: self.add(Node::Unary(operation, term.expr)), sort: Sort::Number, ..term }
            }
            _ => {
                let value = self.plain(term);
                Term::number(self.add(Node::Unary(operation, value)))
            }
        }
    }
}

impl Evaluator<'_> {
    /// A number or a truth value, known or not.
    pub fn term_of(&mut self, value: &Value, place: Place) -> Outcome<Term> {
        // Sharing a node takes about as long as this many steps on known numbers.
        self.charge(20, place)?;
        match value {
            Value::Term(term) if term.sort != Sort::Name => Ok(*term),
            Value::Truth(truth) => Ok(Term::new(self.graph.constant(f64::from(*truth)), Sort::Truth)),
            Value::Number(number) => {
                number.in_range().map_err(|fault| self.fail(place, fault.to_string(), None))?;
                Ok(self.graph.exact(number))
            }
            _ => Err(self.mismatch(place, "a number", value)),
        }
    }

    pub fn condition_of(&mut self, value: &Value, place: Place) -> Outcome<Term> {
        match value {
            Value::Truth(_) | Value::Term(Term { sort: Sort::Truth, .. }) => self.term_of(value, place),
            _ => Err(self.mismatch(place, "a truth value", value)),
        }
    }

    /// An arithmetic operation or a comparison, of which at least one side is not known.
    pub(super) fn operate(&mut self, operator: Operator, sides: [(Value, Place); 2]) -> Outcome<Value> {
        let operation = match operator {
            Operator::Add => Binary::Add,
            Operator::Subtract => Binary::Subtract,
            Operator::Multiply => Binary::Multiply,
            Operator::Divide => Binary::Divide,
            Operator::Remainder => Binary::Remainder,
            Operator::Equal => Binary::Equal,
            Operator::NotEqual => Binary::NotEqual,
            Operator::Less => Binary::Less,
            Operator::AtMost => Binary::LessOrEqual,
            Operator::Greater => Binary::Greater,
            Operator::AtLeast => Binary::GreaterOrEqual,
            Operator::And => Binary::And,
            Operator::Or => Binary::Or,
        };
        if matches!(operation, Binary::Equal | Binary::NotEqual) && sides[0].0.is_name() {
            return self.compare_names(operation, sides);
        }
        let [(left, left_place), (right, right_place)] = sides;
        let (a, b) = (self.term_of(&left, left_place)?, self.term_of(&right, right_place)?);
        if matches!(operation, Binary::Divide | Binary::Remainder)
            && matches!(right, Value::Number(number) if number.sign() == 0)
        {
            return Err(self.fail(right_place, "division by zero".into(), None));
        }
        Ok(Value::Term(self.graph.combine(operation, a, b)))
    }

    /// `&&`, where `decisive` is false, or `||`. The right side is left alone if the left one decides.
    pub(super) fn connect(&mut self, decisive: bool, left: Value, place: Place, right: &tree::Expr) -> Outcome<Value> {
        self.repeats = 1;
        if let Value::Truth(truth) = left {
            let value = if truth == decisive { left } else { self.value(right)? };
            return if let Value::Truth(_) = value {
                Ok(value)
            } else {
                self.condition_of(&value, right.place).map(Value::Term)
            };
        }
        let condition = self.condition_of(&left, place)?;
        match self.value(right)? {
            Value::Truth(truth) => Ok(if truth == decisive { Value::Truth(truth) } else { left }),
            value => {
                let other = self.condition_of(&value, right.place)?;
                Ok(Value::Term(self.graph.combine(if decisive { Binary::Or } else { Binary::And }, condition, other)))
            }
        }
    }

    pub(super) fn conditional(&mut self, choice: &Choice<tree::Expr>) -> Outcome<Value> {
        self.repeats = 1;
        let (mut open, mut last) = (Vec::new(), &choice.otherwise);
        for (condition, branch) in &choice.branches {
            match self.value(condition)? {
                Value::Truth(false) => {}
                Value::Truth(true) => {
                    last = branch;
                    break;
                }
                value => open.push((self.condition_of(&value, condition.place)?, self.value(branch)?, branch.place)),
            }
        }
        let mut value = self.value(last)?;
        while let Some((condition, then, place)) = open.pop() {
            value = self.select(&[then, value], place, &|sides| Node::If(condition.expr, sides[0], sides[1]))?;
        }
        Ok(value)
    }

    /// The item at an index, counted from `first`, that is known only at run time.
    pub(super) fn pick(&mut self, items: &[Value], index: &Value, first: i64, place: Place) -> Outcome<Value> {
        let (index, first) = (self.term_of(index, place)?, self.graph.exact(&Number::Small(first.into(), 1)));
        let offset = self.graph.combine(Binary::Subtract, index, first);
        let offset = self.graph.plain(offset);
        self.select(items, place, &|items| Node::Index(offset, items))
    }

    /// One of several values of one sort, chosen at run time by the node that `choose` makes.
    fn select(&mut self, values: &[Value], place: Place, choose: &dyn Fn(Vec<Expr>) -> Node) -> Outcome<Value> {
        if let Some(Value::List(first, shape)) = values.first() {
            let item = |at: usize| {
                let column = values.iter().map(|value| match value {
                    Value::List(items, _) if items.len() == first.len() => Some(items[at].clone()),
                    _ => None,
                });
                let column = column.collect::<Option<Vec<_>>>();
                let message = "lists that are chosen among at run time must have one length";
                let column = column.ok_or_else(|| self.fail(place, message.into(), None))?;
                self.select(&column, place, choose)
            };
            return Ok(Value::List(
                (0..first.len()).map(item).collect::<Outcome<_>>()?,
                Shape { is_known: false, ..*shape },
            ));
        }
        let by_name = values.first().is_some_and(Value::is_name);
        let term = |value| if by_name { self.name_of(value, place) } else { self.term_of(value, place) };
        let terms = values.iter().map(term).collect::<Outcome<Vec<_>>>()?;
        let sort = terms.iter().map(|term| term.sort).reduce(|a, b| if a == b { a } else { Sort::Number });
        let (items, denominator) = self.graph.align(&terms);
        Ok(Value::Term(Term { expr: self.graph.add(choose(items)), denominator, sort: sort.unwrap_or(Sort::Number) }))
    }
}
