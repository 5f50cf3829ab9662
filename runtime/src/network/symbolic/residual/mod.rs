//! Functions of the state, and what remains of them as the automata's states are fixed one by one.
//!
//! Equal remainders are one object, so `count(…) < P` falls into P classes however many automata it reads.

mod fixing;
#[cfg(feature = "arrays")]
pub mod tracker;

use super::interval::Interval;
use crate::network::definition::Definition;
use crate::network::expression::{Binary, Expr, Node, Unary, position};
use crate::sorting::sort_by;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use hashbrown::HashMap;

/// A function of the automata that are not yet fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Residual(u32);

impl Residual {
    pub const ZERO: Residual = Residual(0);
    pub const ONE: Residual = Residual(1);
}

/// A question about a value whose answer is never NaN.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Test {
    /// Above 0 and finite.
    Positive,
    /// Negative or not finite.
    Improper,
    NotFinite,
    /// 0 or NaN.
    False,
}

impl Test {
    pub fn holds(self, value: f64) -> bool {
        match self {
            Test::Positive => value > 0.0 && value.is_finite(),
            Test::Improper => value < 0.0 || !value.is_finite(),
            Test::NotFinite => !value.is_finite(),
            Test::False => value == 0.0 || value.is_nan(),
        }
    }
}

/// Numbers are kept as their bits, to be hashed.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Form {
    Constant(u64),
    /// A function for some states of an automaton, in order, and 0 for the others.
    Cases(u32, Arc<[(u32, Residual)]>),
    Sum(u64, Arc<[Residual]>),
    Unary(Unary, Residual),
    Binary(Binary, Residual, Residual),
    If(Residual, Residual, Residual),
    Index(Residual, Arc<[Residual]>),
    Test(Test, Residual),
}

/// The first and the last automaton that something reads.
#[derive(Clone, Copy)]
pub struct Span {
    pub first: u32,
    pub last: u32,
}

impl Span {
    pub const EMPTY: Span = Span { first: u32::MAX, last: 0 };

    pub fn join(self, other: Span) -> Span {
        Span { first: self.first.min(other.first), last: self.last.max(other.last) }
    }

    pub fn covers(self, automaton: u32) -> bool {
        self.first <= automaton && automaton <= self.last
    }
}

struct Entry {
    form: Form,
    span: Span,
    range: Interval,
    /// The number of operations in it, counting shared ones each time.
    size: u32,
}

pub struct Residuals {
    entries: Vec<Entry>,
    known: HashMap<Form, Residual>,
    fixed: HashMap<(Residual, u32, u32), Residual>,
    /// Operations that have not been charged to a meter yet.
    pub work: u64,
}

impl Residuals {
    pub fn new() -> Residuals {
        let mut residuals = Residuals { entries: Vec::new(), known: HashMap::new(), fixed: HashMap::new(), work: 0 };
        residuals.constant(0.0);
        residuals.constant(1.0);
        residuals
    }

    pub fn bytes(&self) -> usize {
        160 * self.entries.len() + 32 * self.fixed.len()
    }

    /// Every expression of a definition, with numbers in place of the parameters.
    pub fn lower(&mut self, definition: &Definition, params: &[f64]) -> Lowered {
        let mut all = Lowered(Vec::with_capacity(definition.expressions.nodes.len()));
        let mut states = vec![None; definition.automata.len()];
        for node in &definition.expressions.nodes {
            let residual = match *node {
                Node::Constant(value) => self.constant(value),
                Node::Param(param) => self.constant(params[param]),
                Node::State(automaton) => *states[automaton].get_or_insert_with(|| {
                    self.table(automaton, (0..definition.automata[automaton].states.count()).map(|state| state as f64))
                }),
                Node::Table(automaton, ref values) => self.table(automaton, values.iter().copied()),
                Node::Unary(operation, value) => self.unary(operation, all.of(value)),
                Node::Binary(operation, left, right) => self.binary(operation, all.of(left), all.of(right)),
                Node::If(condition, then, otherwise) => self.choose(all.of(condition), all.of(then), all.of(otherwise)),
                Node::Index(index, ref list) => self.index(all.of(index), list.iter().map(|&it| all.of(it)).collect()),
                Node::Measure(_) => self.constant(f64::NAN),
            };
            all.0.push(residual);
        }
        all
    }

    pub fn span(&self, residual: Residual) -> Span {
        self.entries[residual.0 as usize].span
    }

    fn range(&self, residual: Residual) -> Interval {
        self.entries[residual.0 as usize].range
    }

    fn form(&self, residual: Residual) -> &Form {
        &self.entries[residual.0 as usize].form
    }

    /// The value, if it no longer depends on a state.
    pub fn value(&self, residual: Residual) -> Option<f64> {
        if let Form::Constant(bits) = *self.form(residual) { Some(f64::from_bits(bits)) } else { None }
    }

    /// The states of `automaton` outside which the function is 0, if it is given that way.
    pub fn support(&self, residual: Residual, automaton: u32) -> Option<Arc<[(u32, Residual)]>> {
        match self.form(residual) {
            Form::Cases(own, cases) if *own == automaton => Some(cases.clone()),
            _ => None,
        }
    }

    fn intern(&mut self, form: Form, span: Span, range: Interval) -> Residual {
        if range.low == range.high && !matches!(form, Form::Constant(_)) {
            return self.constant(range.low);
        }
        self.work += 1;
        *self.known.entry(form).or_insert_with_key(|form| {
            let size = |operand: &Residual| self.entries[operand.0 as usize].size;
            let size = match form {
                Form::Constant(_) | Form::Cases(..) => 0,
                Form::Sum(_, terms) => terms.iter().map(size).fold(0, u32::saturating_add),
                Form::Unary(_, value) | Form::Test(_, value) => size(value),
                Form::Binary(_, left, right) => size(left).saturating_add(size(right)),
                Form::If(condition, then, otherwise) => {
                    [condition, then, otherwise].map(size).into_iter().fold(0, u32::saturating_add)
                }
                Form::Index(..) => u32::MAX,
            };
            self.entries.push(Entry { form: form.clone(), span, range, size: size.saturating_add(1) });
            Residual(self.entries.len() as u32 - 1)
        })
    }

    fn span_of(&mut self, operands: impl IntoIterator<Item = Residual>) -> Span {
        operands.into_iter().fold(Span::EMPTY, |span, operand| {
            self.work += 1;
            span.join(self.span(operand))
        })
    }

    pub fn constant(&mut self, value: f64) -> Residual {
        if self.entries.len() > 1 && (value == 0.0 || value == 1.0) {
            return Residual(value as u32);
        }
        // Adding 0 turns -0 into 0.
        self.intern(Form::Constant((value + 0.0).to_bits()), Span::EMPTY, Interval::point(value))
    }

    fn table(&mut self, automaton: usize, values: impl Iterator<Item = f64>) -> Residual {
        let cases: Vec<_> = (0..).zip(values).filter(|case| case.1 != 0.0).collect();
        let cases = cases.into_iter().map(|(state, value)| (state, self.constant(value))).collect();
        self.cases(automaton as u32, cases)
    }

    /// The function that is given for some states of an automaton, in order, and is 0 for the others.
    pub fn cases(&mut self, automaton: u32, mut cases: Vec<(u32, Residual)>) -> Residual {
        cases.iter_mut().for_each(|(state, value)| *value = self.fix(*value, automaton, *state));
        cases.retain(|case| case.1 != Residual::ZERO);
        let span = self.span_of(cases.iter().map(|case| case.1)).join(Span { first: automaton, last: automaton });
        let range = cases.iter().fold(Interval::point(0.0), |range, case| range.hull(self.range(case.1)));
        self.intern(Form::Cases(automaton, cases.into()), span, range)
    }

    pub fn sum(&mut self, operands: &[Residual]) -> Residual {
        let (mut constant, mut terms) = (0.0, Vec::new());
        for &operand in operands {
            match self.form(operand) {
                Form::Constant(bits) => constant = Binary::Add.apply(constant, f64::from_bits(*bits)),
                Form::Sum(bits, inner) => {
                    constant = Binary::Add.apply(constant, f64::from_bits(*bits));
                    terms.extend_from_slice(inner);
                }
                _ => terms.push(operand),
            }
        }
        sort_by(&mut terms, |term| term.0.into());
        // Repeats become a multiple, or a sum that is doubled again and again would grow without bound.
        if terms.windows(2).any(|pair| pair[0] == pair[1]) {
            let repeats = terms.chunk_by(|a, b| a == b).map(|same| self.scaled(same.len() as f64, same[0]));
            terms = repeats.collect();
        }
        match terms[..] {
            [] => self.constant(constant),
            [only] if constant == 0.0 => only,
            _ => {
                let add = |range: Interval, &term| range.binary(Binary::Add, self.range(term));
                let range = terms.iter().fold(Interval::point(constant), add);
                let span = self.span_of(terms.iter().copied());
                self.intern(Form::Sum(constant.to_bits(), terms.into()), span, range)
            }
        }
    }

    fn scaled(&mut self, factor: f64, value: Residual) -> Residual {
        let factor = self.constant(factor);
        self.binary(Binary::Multiply, factor, value)
    }

    pub fn unary(&mut self, operation: Unary, value: Residual) -> Residual {
        match self.value(value) {
            Some(value) => self.constant(operation.apply(value)),
            None => self.intern(Form::Unary(operation, value), self.span(value), self.range(value).unary(operation)),
        }
    }

    pub fn binary(&mut self, operation: Binary, left: Residual, right: Residual) -> Residual {
        let (left_range, right_range) = (self.range(left), self.range(right));
        match (operation, self.value(left), self.value(right)) {
            (_, Some(left), Some(right)) => return self.constant(operation.apply(left, right)),
            (Binary::Add, ..) => return self.sum(&[left, right]),
            (Binary::Subtract, ..) => {
                let negated = self.unary(Unary::Negate, right);
                return self.sum(&[left, negated]);
            }
            (Binary::Multiply, None, Some(_)) => return self.binary(operation, right, left),
            (Binary::Multiply, Some(1.0), _) => return right,
            (Binary::And, Some(0.0), _) => return Residual::ZERO,
            (Binary::Or, ..) if left_range.excludes_zero() => return Residual::ONE,
            (Binary::And, ..) if left_range.excludes_zero() => return self.truth(right),
            (Binary::And, ..) if right_range.excludes_zero() => return self.truth(left),
            (Binary::Or, Some(0.0), _) => return self.truth(right),
            (Binary::Or, _, Some(0.0)) => return self.truth(left),
            _ => {}
        }
        let span = self.span_of([left, right]);
        self.intern(Form::Binary(operation, left, right), span, left_range.binary(operation, right_range))
    }

    /// 1 where the value is not 0.
    fn truth(&mut self, value: Residual) -> Residual {
        use Binary::{And, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual, Or};
        match self.form(value) {
            Form::Binary(Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | And | Or, ..)
            | Form::Unary(Unary::Not, _)
            | Form::Test(..) => value,
            _ => self.binary(NotEqual, value, Residual::ZERO),
        }
    }

    pub fn and(&mut self, left: Residual, right: Residual) -> Residual {
        self.binary(Binary::And, left, right)
    }

    fn choose(&mut self, condition: Residual, then: Residual, otherwise: Residual) -> Residual {
        let bounds = self.range(condition);
        match self.value(condition) {
            Some(0.0) => otherwise,
            Some(value) if value.is_nan() => condition,
            Some(_) => then,
            None if bounds.excludes_zero() || (bounds.is_finite() && then == otherwise) => then,
            None => {
                let range = if bounds.is_finite() { self.range(then).hull(self.range(otherwise)) } else { bounds };
                let span = self.span_of([condition, then, otherwise]);
                self.intern(Form::If(condition, then, otherwise), span, range)
            }
        }
    }

    fn index(&mut self, index: Residual, list: Arc<[Residual]>) -> Residual {
        if let Some(index) = self.value(index) {
            return position(index, list.len()).map_or_else(|| self.constant(f64::NAN), |at| list[at]);
        }
        let span = self.span_of(list.iter().copied().chain([index]));
        self.intern(Form::Index(index, list), span, Interval::ANY)
    }

    /// 1 where the value passes the test. Numbers are dropped where they can be, so that a change of parameters
    /// that leaves the same rates positive gives the same function.
    pub fn test(&mut self, test: Test, value: Residual) -> Residual {
        let range = self.range(value);
        let is_settled = range.is_finite()
            && test.holds(range.low) == test.holds(range.high)
            && (range.excludes_zero() || test.holds(range.low) == test.holds(0.0));
        match *self.form(value) {
            Form::Constant(bits) => self.constant(f64::from(test.holds(f64::from_bits(bits)))),
            _ if is_settled => self.constant(f64::from(test.holds(range.low))),
            Form::Binary(Binary::Multiply, factor, rest)
                if test == Test::Positive && range.is_finite() && self.range(factor).low > 0.0 =>
            {
                self.test(test, rest)
            }
            Form::Binary(Binary::Multiply, rest, factor)
                if test == Test::Positive && range.is_finite() && self.range(factor).low > 0.0 =>
            {
                self.test(test, rest)
            }
            Form::If(condition, then, Residual::ZERO) if test == Test::Positive && range.is_finite() => {
                let then = self.test(test, then);
                self.and(condition, then)
            }
            _ => self.intern(Form::Test(test, value), self.span(value), Interval::TRUTH),
        }
    }

    /// The function as a positive number times a simpler one.
    pub fn factor(&self, residual: Residual) -> (f64, Residual) {
        let (factor, rest) = match *self.form(residual) {
            Form::Binary(Binary::Multiply, factor, rest) => (factor, rest),
            _ => (residual, Residual::ONE),
        };
        self.value(factor).filter(|&value| Test::Positive.holds(value)).map_or((1.0, residual), |value| (value, rest))
    }

    /// The number and the terms of a sum.
    pub fn terms(&self, residual: Residual) -> Option<(f64, Arc<[Residual]>)> {
        if let Form::Sum(bits, terms) = self.form(residual) {
            Some((f64::from_bits(*bits), terms.clone()))
        } else {
            None
        }
    }

    /// The function as a number plus a simpler one.
    pub fn offset(&mut self, residual: Residual) -> (f64, Residual) {
        match self.form(residual).clone() {
            Form::Constant(bits) => (f64::from_bits(bits), Residual::ZERO),
            Form::Sum(bits, terms) => (f64::from_bits(bits), self.sum(&terms)),
            _ => (0.0, residual),
        }
    }
}

/// The residual of each expression of a definition.
pub struct Lowered(Vec<Residual>);

impl Lowered {
    pub fn of(&self, expr: Expr) -> Residual {
        self.0[expr.0 as usize]
    }
}
