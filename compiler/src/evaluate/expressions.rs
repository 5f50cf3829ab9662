//! The value of each kind of expression.

use super::{Evaluator, Shape, Term, Value};
use crate::diagnostics::{Failed, Outcome, Place};
use crate::limits;
use crate::number::{Fault, Number};
use crate::syntax::tree::{Binder, Builtin, Expr, ExprKind, Fold, Operator};
use kronmark_runtime::network::{Binary, Unary};
use std::cmp::Ordering;

/// What a fold has gathered: the values that are known, and those that are not.
#[derive(Default)]
struct Total {
    known: Option<Number>,
    open: Option<Term>,
}

impl Evaluator<'_> {
    pub fn value(&mut self, expr: &Expr) -> Outcome<Value> {
        self.steps += 1;
        match &expr.kind {
            ExprKind::Number(number) => Ok(Value::Number(number.clone())),
            ExprKind::Local(slot) => {
                self.local_reads += 1;
                Ok(self.locals[self.frame + slot].1.clone())
            }
            _ if self.depth >= limits::EVALUATION_DEPTH => Err(self.too_deep(expr.place)),
            _ if self.steps > limits::STEPS => self.charge(0, expr.place).and(Err(Failed)),
            _ => {
                self.depth += 1;
                let value = self.compound(expr);
                self.depth -= 1;
                value
            }
        }
    }

    pub(super) fn too_deep(&mut self, place: Place) -> Failed {
        let limit = limits::EVALUATION_DEPTH;
        self.report.error(place, format!("definitions and expressions nest past the limit of {limit} levels"))
    }

    fn compound(&mut self, expr: &Expr) -> Outcome<Value> {
        let place = expr.place;
        match &expr.kind {
            ExprKind::Chain(first, rest) => self.chain(first, rest),
            ExprKind::Name(symbol) => self.named(*symbol, &[], place),
            ExprKind::Call(symbol, arguments) => self.named(*symbol, arguments, place),
            ExprKind::Quoted(symbol) => self.quoted(*symbol, place),
            ExprKind::Truth(truth) => Ok(Value::Truth(*truth)),
            ExprKind::List(items) => self.list(items, place),
            ExprKind::Index(base, indices) => match base.kind {
                ExprKind::Name(symbol) if self.is_family(symbol) => self.family_member(symbol, indices, place),
                _ => self.index(base, indices),
            },
            ExprKind::Negate(inner) => self.unary(Unary::Negate, inner, place),
            ExprKind::Not(inner) => self.unary(Unary::Not, inner, place),
            ExprKind::If(choice) => self.conditional(choice),
            ExprKind::Throughput(event) => self.throughput(event, place),
            ExprKind::Question(question, arguments) => self.ask(*question, arguments, place),
            ExprKind::Builtin(builtin, arguments) => self.builtin(*builtin, arguments, place),
            ExprKind::Fold(fold, binders, body) => self.fold(*fold, binders, body, place),
            ExprKind::Number(_) | ExprKind::Local(_) => self.value(expr),
        }
    }

    /// Accounts for the result of some arithmetic.
    pub fn computed(&mut self, result: Result<Number, Fault>, place: Place) -> Outcome<Number> {
        match result {
            Ok(number) => {
                self.steps += number.cost();
                Ok(number)
            }
            Err(fault) => Err(self.fail(place, fault.to_string(), None)),
        }
    }

    fn chain(&mut self, first: &Expr, rest: &[(Operator, Expr)]) -> Outcome<Value> {
        let (mut left, mut place) = (self.value(first)?, first.place);
        let mut at = 0;
        while at < rest.len() {
            let (operator, right) = &rest[at];
            left = match operator {
                Operator::And => self.connect(false, left, place, right)?,
                Operator::Or => self.connect(true, left, place, right)?,
                _ => self.binary(*operator, left, place, right)?,
            };
            place.end = right.place.end;
            at += 1;
        }
        Ok(left)
    }

    fn binary(&mut self, operator: Operator, left: Value, left_place: Place, right: &Expr) -> Outcome<Value> {
        let value = self.value(right)?;
        if self.context.is_some() && left.is_name() && matches!(operator, Operator::Equal | Operator::NotEqual) {
            return self.compare_states(operator, [(left, left_place), (value, right.place)]);
        } else if left.is_name()
            || matches!((&left, &value), (Value::Term(_), _) | (_, Value::Term(_) | Value::Current(_)))
        {
            return self.operate(operator, [(left, left_place), (value, right.place)]);
        }
        let a = match (left, operator) {
            (Value::Number(number), _) => number,
            (Value::Member(a), Operator::Equal | Operator::NotEqual) => {
                let equal = match value {
                    Value::Member(b) => a.iter().zip(b).any(|(a, b)| a.is_some() && *a == b),
                    other => return Err(self.mismatch(right.place, "a state or a signal", &other)),
                };
                return Ok(Value::Truth(equal == matches!(operator, Operator::Equal)));
            }
            (other, _) => self.number_of(other, left_place)?,
        };
        let b = self.number_of(value, right.place)?;
        self.steps += a.cost() + b.cost() - 2;
        let result = match operator {
            Operator::Add => a.add(&b),
            Operator::Subtract => a.subtract(&b),
            Operator::Multiply => a.multiply(&b),
            Operator::Divide => a.divide(&b),
            Operator::Remainder => a.remainder(&b),
            _ => {
                let order = self.order(&a, &b, left_place.to(right.place))? as i8;
                return Ok(Value::Truth(match operator {
                    Operator::Equal => order == 0,
                    Operator::NotEqual => order != 0,
                    Operator::Less => order < 0,
                    Operator::AtMost => order <= 0,
                    Operator::Greater => order > 0,
                    _ => order >= 0,
                }));
            }
        };
        match result {
            Ok(number) => Ok(Value::Number(number)),
            Err(fault @ Fault::DivisionByZero) => Err(self.fail(right.place, fault.to_string(), None)),
            Err(fault) => Err(self.fail(left_place.to(right.place), fault.to_string(), None)),
        }
    }

    fn order(&mut self, a: &Number, b: &Number, place: Place) -> Outcome<Ordering> {
        a.compare(b).map_err(|fault| self.fail(place, fault.to_string(), None))
    }

    fn list(&mut self, items: &[Expr], place: Place) -> Outcome<Value> {
        let values: Vec<_> = items.iter().map(|item| self.value(item)).collect();
        let values = values.into_iter().collect::<Outcome<Vec<_>>>()?;
        let depths = values.iter().map(|value| if let Value::List(_, shape) = value { shape.depth } else { 0 });
        match depths.max().unwrap_or(0) {
            limits::NESTING.. => {
                Err(self.report.error(place, format!("lists nest past the limit of {}", limits::NESTING)))
            }
            depth => {
                let shape = Shape { depth: depth + 1, is_known: values.iter().all(Value::is_known) };
                Ok(Value::List(values.into(), shape))
            }
        }
    }

    fn index(&mut self, base: &Expr, indices: &[Expr]) -> Outcome<Value> {
        let mut value = self.value(base)?;
        for index in indices {
            let Value::List(items, _) = &value else { return Err(self.mismatch(base.place, "a list", &value)) };
            let at = match self.value(index)? {
                at @ Value::Term(_) => {
                    value = self.pick(items, &at, 0, index.place)?;
                    continue;
                }
                at => self.integer_of(at, index.place)?,
            };
            let Some(item) = usize::try_from(at).ok().and_then(|at| items.get(at)) else {
                let message = format!("index {at} is out of range: the list takes 0..{}", items.len());
                return Err(self.fail(index.place, message, None));
            };
            value = item.clone();
        }
        Ok(value)
    }

    fn builtin(&mut self, builtin: Builtin, arguments: &[Expr], place: Place) -> Outcome<Value> {
        let first = &arguments[0];
        match builtin {
            Builtin::Fold(fold) => self.fold_arguments(fold, arguments, place),
            Builtin::Len => match self.value(first)? {
                Value::List(items, _) => Ok(Value::Number(Number::Small(items.len() as i128, 1))),
                other => Err(self.mismatch(first.place, "a list", &other)),
            },
            Builtin::Pow => self.power(first, &arguments[1], place),
            Builtin::Unary(operation) => self.unary(operation, first, place),
        }
    }

    fn unary(&mut self, operation: Unary, argument: &Expr, place: Place) -> Outcome<Value> {
        let number = match (self.value(argument)?, operation) {
            (Value::Truth(truth), Unary::Not) => return Ok(Value::Truth(!truth)),
            (value, Unary::Not) | (value @ (Value::Term(_) | Value::Current(_)), _) => {
                let convert = if operation == Unary::Not { Self::condition_of } else { Self::term_of };
                let term = convert(self, &value, argument.place)?;
                return Ok(Value::Term(self.graph.apply(operation, term)));
            }
            (value, _) => self.operand(value, argument.place)?,
        };
        let result = match operation {
            Unary::Negate | Unary::Not => return Ok(Value::Number(number.negate())),
            Unary::Abs => Ok(number.abs()),
            Unary::Floor => number.floor(),
            Unary::Ceil => number.negate().floor().map(|floor| floor.negate()),
            Unary::Exp => number.exp(),
            Unary::Ln => number.ln(),
            Unary::Sqrt => number.sqrt(),
        };
        self.computed(result, place).map(Value::Number)
    }

    fn power(&mut self, base: &Expr, exponent: &Expr, place: Place) -> Outcome<Value> {
        let (a, b) = (self.value(base)?, self.value(exponent)?);
        if let (Value::Term(_), _) | (_, Value::Term(_)) = (&a, &b) {
            let (a, b) = (self.term_of(&a, base.place)?, self.term_of(&b, exponent.place)?);
            return Ok(Value::Term(self.graph.combine(Binary::Pow, a, b)));
        }
        let result = self.operand(a, base.place)?.pow(&self.operand(b, exponent.place)?);
        self.computed(result, place).map(Value::Number)
    }

    /// The argument of a function, whose size is part of the work.
    fn operand(&mut self, value: Value, place: Place) -> Outcome<Number> {
        self.number_of(value, place).inspect(|number| self.steps += number.cost())
    }

    fn fold(&mut self, fold: Fold, binders: &[Binder], body: &Expr, place: Place) -> Outcome<Value> {
        let mut total = Total::default();
        let may_stop = matches!(fold, Fold::Any | Fold::All);
        self.each(binders, may_stop, &mut |this| {
            let value = this.value(body)?;
            this.accumulate(fold, &mut total, value, body.place)
        })?;
        self.folded(fold, total, place)
    }

    /// `min(a, b)` and `sum(list)`.
    fn fold_arguments(&mut self, fold: Fold, arguments: &[Expr], place: Place) -> Outcome<Value> {
        let mut total = Total::default();
        for argument in arguments {
            let value = self.value(argument)?;
            let items = if let Value::List(items, _) = &value { items } else { std::slice::from_ref(&value) };
            for item in items {
                self.charge(1, place)?;
                self.accumulate(fold, &mut total, item.clone(), argument.place)?;
            }
        }
        self.folded(fold, total, place)
    }

    /// Takes one more value into a fold, and says whether further ones could matter.
    fn accumulate(&mut self, fold: Fold, total: &mut Total, value: Value, place: Place) -> Outcome<bool> {
        if let Value::Term(_) | Value::Current(_) = value {
            total.open = Some(self.accumulate_term(fold, total.open, &value, place)?);
            return Ok(true);
        }
        let number = match fold {
            Fold::Count | Fold::Any | Fold::All => Number::Small(self.truth_of(&value, place)? as i128, 1),
            _ => self.number_of(value, place)?,
        };
        let next = match (fold, total.known.take()) {
            (_, None) => number,
            (Fold::Sum | Fold::Count, Some(sum)) => self.computed(sum.add(&number), place)?,
            (_, Some(best)) => {
                self.steps += best.cost() + number.cost();
                let wants_less = matches!(fold, Fold::Min | Fold::All);
                if self.order(&number, &best, place)?.is_lt() == wants_less { number } else { best }
            }
        };
        let decided = matches!((fold, next.sign()), (Fold::Any, 1) | (Fold::All, 0));
        total.known = Some(next);
        Ok(!decided)
    }

    fn accumulate_term(&mut self, fold: Fold, total: Option<Term>, value: &Value, place: Place) -> Outcome<Term> {
        let (term, operation) = match fold {
            Fold::Sum => (self.term_of(value, place)?, Binary::Add),
            Fold::Min => (self.term_of(value, place)?, Binary::Min),
            Fold::Max => (self.term_of(value, place)?, Binary::Max),
            Fold::Count => (self.condition_of(value, place)?, Binary::Add),
            Fold::Any => (self.condition_of(value, place)?, Binary::Or),
            Fold::All => (self.condition_of(value, place)?, Binary::And),
        };
        Ok(match total {
            Some(total) => self.graph.combine(operation, total, term),
            None if matches!(fold, Fold::Any | Fold::All) => term,
            None => term.as_number(),
        })
    }

    fn folded(&mut self, fold: Fold, Total { known, open }: Total, place: Place) -> Outcome<Value> {
        match (fold, &known, open) {
            (_, _, None) => {}
            (Fold::Any | Fold::All, Some(known), _) if (known.sign() > 0) == matches!(fold, Fold::Any) => {}
            (Fold::Any | Fold::All, _, Some(open)) | (_, None, Some(open)) => return Ok(Value::Term(open)),
            (_, Some(known), _) => {
                let fold = if let Fold::Count = fold { Fold::Sum } else { fold };
                return self.accumulate_term(fold, open, &Value::Number(known.clone()), place).map(Value::Term);
            }
        }
        match (fold, known) {
            (Fold::Any | Fold::All, Some(total)) => Ok(Value::Truth(total.sign() > 0)),
            (Fold::Any | Fold::All, None) => Ok(Value::Truth(matches!(fold, Fold::All))),
            (Fold::Min | Fold::Max, None) => Err(self.fail(place, "there are no values to choose from".into(), None)),
            (_, total) => Ok(Value::Number(total.unwrap_or(Number::ZERO))),
        }
    }
}
