//! Evaluates one row, and checks that it is a distribution.

use super::tables::Table;
use crate::diagnostics::{Failed, Outcome, Place, counted};
use crate::evaluate::{Evaluator, Term, Value};
use crate::number::Number;
use crate::syntax::tree::{self, Node, RowKind, Side, Slot};
use kronmark_runtime::model::Row;
use kronmark_runtime::model::rules::{SUM_TOLERANCE, is_probability, sums_to_one};

/// Which row of a model this is.
#[derive(Clone, Copy)]
pub(super) enum Subject {
    Start,
    Arm(Table, u32),
    Default(Table),
    /// The row of an arm whose state is in error.
    Unnamed(Table),
}

impl Subject {
    fn table(self) -> Option<Table> {
        match self {
            Subject::Start => None,
            Subject::Arm(table, _) | Subject::Default(table) | Subject::Unnamed(table) => Some(table),
        }
    }

    fn columns(self) -> Side {
        if self.table() == Some(Table::Emissions) { Side::Signal } else { Side::State }
    }

    pub fn describe(self, evaluator: &Evaluator) -> String {
        let kind = self.table().map_or("", Table::noun);
        match self {
            Subject::Start => "the start row".to_owned(),
            Subject::Arm(_, state) => {
                format!("the {kind} row of `{}`", evaluator.set(Side::State).source_name(state as usize))
            }
            Subject::Default(_) => format!("the default {kind} row"),
            Subject::Unnamed(_) => format!("this {kind} row"),
        }
    }
}

/// Stands in for a member's index in the entry `_: w`, which therefore sorts last.
pub(super) const UNNAMED: u32 = u32::MAX;

pub(super) struct Entry {
    pub member: u32,
    /// How many members have this value: 1, except for `_: w`.
    pub copies: usize,
    /// In a chain, what is known only at run time. `exact` is then its value at the params' defaults.
    pub term: Option<Term>,
    pub exact: Number,
    value: f64,
    pub key: Place,
    pub place: Place,
}

/// A row while its entries are being gathered.
pub(super) struct Draft {
    subject: Subject,
    width: usize,
    pub place: Place,
    pub is_uniform: bool,
    /// Whether the entries are weights, under `normalize`.
    pub weights: bool,
    pub entries: Vec<Entry>,
    /// The member whose value is `_`.
    pub blank: Option<u32>,
    out_of_range: bool,
}

pub(super) fn uniform(members: usize) -> Row {
    Row { fill: 1.0 / members as f64, entries: Vec::new() }
}

pub(super) fn row(evaluator: &mut Evaluator, row: &tree::Row, subject: Subject) -> Outcome<Row> {
    Draft::gather(evaluator, row, subject)?.into_row(evaluator)
}

impl Draft {
    pub fn new(subject: Subject, width: usize, place: Place) -> Draft {
        let (is_uniform, weights, out_of_range) = (false, false, false);
        Draft { subject, width, place, is_uniform, weights, entries: Vec::new(), blank: None, out_of_range }
    }

    pub fn gather(evaluator: &mut Evaluator, mut row: &tree::Row, subject: Subject) -> Outcome<Draft> {
        let mut draft = Draft::new(subject, evaluator.set(subject.columns()).count, row.place);
        loop {
            draft.place = row.place;
            match &row.kind {
                RowKind::Uniform => break draft.is_uniform = true,
                RowKind::Normalize(inner) => (row, draft.weights) = (inner, true),
                RowKind::If(choice) => row = evaluator.choose(choice)?,
                RowKind::Listed(slots) => break draft.listed(evaluator, slots)?,
                RowKind::Keyed(pairs) => break draft.keyed(evaluator, pairs)?,
                RowKind::Value(expr) => break draft.computed(evaluator, expr)?,
                RowKind::Silent => {
                    let help = "only the states of a flat `hmm` can be, by an arm `State => silent` of its `emissions`";
                    return Err(draft.fail(evaluator, row.place, "cannot be `silent`", Some(help.into())));
                }
                RowKind::Distribution(..) | RowKind::Mixture(_) => {
                    let help = "a distribution is an emission of an `hmm` that has no `signals`";
                    return Err(draft.fail(evaluator, row.place, "cannot be a distribution", Some(help.into())));
                }
            }
        }
        Ok(draft)
    }

    /// Scales or completes the values, and checks their sum.
    pub fn settle(&mut self, evaluator: &mut Evaluator) -> Outcome<()> {
        match self.blank {
            _ if self.weights => self.normalize(evaluator),
            Some(member) => self.complete(evaluator, member),
            None => self.check_sum(evaluator),
        }
    }

    pub fn into_row(mut self, evaluator: &mut Evaluator) -> Outcome<Row> {
        if self.is_uniform {
            return Ok(uniform(self.width));
        }
        self.settle(evaluator)?;
        self.finish(evaluator)
    }

    pub fn fail(&self, evaluator: &mut Evaluator, place: Place, predicate: &str, help: Option<String>) -> Failed {
        let message = format!("{} {predicate}", self.subject.describe(evaluator));
        evaluator.fail(place, message, help)
    }

    fn listed(&mut self, evaluator: &mut Evaluator, slots: &[Node<Slot>]) -> Outcome<()> {
        let (mut length, mut sound) = (0, true);
        evaluator.walk(slots, &mut |evaluator, slot| {
            sound &= length >= self.width || self.take(evaluator, length as u32, slot.place(), slot).is_ok();
            length += 1;
            Ok(())
        })?;
        self.check_length(evaluator, length)?;
        if sound { Ok(()) } else { Err(Failed) }
    }

    fn check_length(&self, evaluator: &mut Evaluator, length: usize) -> Outcome<()> {
        if length == self.width {
            return Ok(());
        }
        let wanted = counted(self.width, self.subject.columns().noun());
        let predicate = format!("has {}, but the model has {wanted}", counted(length, "value"));
        let help = (length < self.width).then(|| "a row in braces, `{ name: value }`, may leave members out".into());
        Err(self.fail(evaluator, self.place, &predicate, help))
    }

    fn keyed(&mut self, evaluator: &mut Evaluator, pairs: &[Node<(Slot, Slot)>]) -> Outcome<()> {
        let (side, mut in_order, mut previous) = (self.subject.columns(), true, None);
        let mut outcome = evaluator.walk(pairs, &mut |evaluator, (key, slot)| {
            let member = match key {
                Slot::Given(expr) => evaluator.member(expr, side)?,
                Slot::Blank(_) => UNNAMED,
            };
            if let Some(previous) = previous.replace(member) {
                in_order &= previous < member;
            }
            // Past this many some member is repeated, and a runaway loop need not fill the memory to show it.
            if self.entries.len() > self.width + 1 { Ok(()) } else { self.take(evaluator, member, key.place(), slot) }
        });
        if !in_order {
            self.entries.sort_by_key(|entry| entry.member);
            for pair in self.entries.windows(2).filter(|pair| pair[0].member == pair[1].member) {
                let predicate = format!("names `{}` twice", self.name(evaluator, pair[1].member));
                outcome = Err(self.fail(evaluator, pair[1].key, &predicate, None));
            }
        }
        outcome?;
        let named = self.entries.len().saturating_sub(1);
        if let Some(last @ Entry { member: UNNAMED, .. }) = self.entries.last_mut() {
            last.copies = self.width - named;
        }
        Ok(())
    }

    fn name(&self, evaluator: &Evaluator, member: u32) -> String {
        if member == UNNAMED { "_".into() } else { evaluator.set(self.subject.columns()).source_name(member as usize) }
    }

    fn computed(&mut self, evaluator: &mut Evaluator, expr: &tree::Expr) -> Outcome<()> {
        match evaluator.value(expr)? {
            Value::List(items, _) => {
                self.check_length(evaluator, items.len())?;
                evaluator.charge(items.len() as u64, expr.place)?;
                (0..).zip(items.iter()).try_for_each(|(member, item)| {
                    self.push_value(evaluator, member, expr.place, item.clone(), expr.place)
                })
            }
            value if matches!(self.subject, Subject::Start) => {
                let state = evaluator.member_of(&value, Side::State, expr.place)?;
                self.push(evaluator, state, expr.place, Number::ONE, expr.place)
            }
            value => {
                let found = evaluator.describe(&value);
                let help = format!("to make `{found}` certain, write `{{ {found}: 1 }}`");
                Err(evaluator.fail(expr.place, format!("expected a row, found `{found}`"), Some(help)))
            }
        }
    }

    pub fn take(&mut self, evaluator: &mut Evaluator, member: u32, key: Place, slot: &Slot) -> Outcome<()> {
        match *slot {
            Slot::Given(ref expr) => {
                let value = evaluator.value(expr)?;
                self.push_value(evaluator, member, key, value, expr.place)
            }
            Slot::Blank(place) if self.weights => {
                Err(self.fail(evaluator, place, "is normalized, so nothing is left for `_`", None))
            }
            Slot::Blank(place) if self.blank.is_some() => {
                let help = "to share what is left among the members not named, write `_: _`".into();
                Err(self.fail(evaluator, place, "has more than one `_` value", Some(help)))
            }
            Slot::Blank(place) => {
                self.blank = Some(member);
                self.push(evaluator, member, key, Number::ZERO, place)
            }
        }
    }

    fn push_value(
        &mut self,
        evaluator: &mut Evaluator,
        member: u32,
        key: Place,
        value: Value,
        place: Place,
    ) -> Outcome<()> {
        let (Value::Term(term), Some(_)) = (&value, self.subject.table()) else {
            let number = evaluator.number_of(value, place)?;
            return self.push(evaluator, member, key, number, place);
        };
        let default = evaluator.graph.default_of(*term).unwrap_or(0.0);
        if !default.is_finite() {
            return Err(self.fail(evaluator, place, &format!("has {default} at the params' defaults"), None));
        }
        self.push(evaluator, member, key, Number::Float(default), place)?;
        self.entries.iter_mut().next_back().into_iter().for_each(|entry| entry.term = Some(*term));
        Ok(())
    }

    fn push(&mut self, evaluator: &mut Evaluator, member: u32, key: Place, exact: Number, place: Place) -> Outcome<()> {
        let (value, is_rate) = (exact.to_f64(), self.subject.table() == Some(Table::Rates));
        if (value <= 0.0 && exact.sign() < 0) || !(self.weights || is_rate || is_probability(value)) {
            // A row of counts without `normalize` is one mistake, however long it is.
            if std::mem::replace(&mut self.out_of_range, true) {
                return Err(Failed);
            } else if self.weights || is_rate {
                let noun = if is_rate { "rate" } else { "weight" };
                return Err(self.fail(evaluator, place, &format!("has a negative {noun}, {exact}"), None));
            }
            let help = (value > 1.0).then(|| "if these are weights, write `normalize` before the row".into());
            return Err(self.fail(evaluator, place, &format!("has {exact}, which is outside 0..=1"), help));
        }
        self.entries.push(Entry { member, copies: 1, term: None, exact, value, key, place });
        Ok(())
    }

    /// The sum, by Kahan's method, which keeps the error of a long row near that of one addition.
    fn float_sum(&self) -> f64 {
        let (mut sum, mut lost) = (0.0, 0.0);
        for entry in &self.entries {
            let term = entry.value * entry.copies as f64 - lost;
            let next = sum + term;
            (sum, lost) = (next, (next - sum) - term);
        }
        sum
    }

    /// The exact sum where that is cheap, or where `is_enough` rejects the rounded one.
    fn sum(&self, evaluator: &mut Evaluator, is_enough: impl Fn(f64) -> bool) -> Outcome<Number> {
        let (mut sum, mut is_small) = (Number::ZERO, true);
        for entry in &self.entries {
            let scaled;
            let term = if entry.copies == 1 {
                &entry.exact
            } else {
                scaled =
                    evaluator.computed(entry.exact.multiply(&Number::Small(entry.copies as i128, 1)), entry.place)?;
                &scaled
            };
            if let Some(next) = sum.add_small(term) {
                sum = next;
                continue;
            } else if std::mem::take(&mut is_small) && is_enough(self.float_sum()) {
                return Ok(Number::Float(self.float_sum()));
            }
            sum = evaluator.computed(sum.add(term), entry.place)?;
            evaluator.charge(0, self.place)?;
        }
        Ok(sum)
    }

    fn normalize(&mut self, evaluator: &mut Evaluator) -> Outcome<()> {
        let in_range = self.entries.iter().all(|entry| entry.value >= f64::MIN_POSITIVE || entry.exact.sign() == 0);
        let sum = self.sum(evaluator, |sum| in_range && sum.is_finite())?;
        if sum.sign() == 0 {
            return Err(self.fail(evaluator, self.place, "has no weight above 0 to normalize", None));
        }
        // A whole sum divides whole weights with one rounding, so floats lose nothing there.
        let divisor = match sum {
            Number::Float(divisor) if in_range => Some(divisor),
            Number::Small(_, 1) if in_range && self.entries.iter().all(|entry| entry.value.fract() == 0.0) => {
                Some(sum.to_f64())
            }
            _ => None,
        };
        for entry in &mut self.entries {
            entry.value = match divisor {
                Some(divisor) => entry.value / divisor,
                None => evaluator.computed(entry.exact.divide(&sum), entry.place)?.to_f64(),
            };
        }
        Ok(())
    }

    /// Gives what is left to the member whose value is `_`.
    fn complete(&mut self, evaluator: &mut Evaluator, member: u32) -> Outcome<()> {
        // Close to 1, a rounded sum would leave few true digits.
        let sum = self.sum(evaluator, |sum| sum < 0.99)?;
        let left = evaluator.computed(Number::ONE.subtract(&sum), self.place)?;
        let at = self.entries.partition_point(|entry| entry.member < member);
        let Entry { copies, place, .. } = self.entries[at];
        if left.sign() < 0 && !sums_to_one(sum.to_f64(), SUM_TOLERANCE) {
            let predicate = format!("sums to {} without its `_`, so nothing is left", rounded(sum.to_f64()));
            return Err(self.fail(evaluator, place, &predicate, None));
        } else if left.sign() > 0 && copies > 0 {
            let share = evaluator.computed(left.divide(&Number::Small(copies as i128, 1)), place)?;
            (self.entries[at].value, self.entries[at].exact) = (share.to_f64(), share);
        }
        self.check_sum(evaluator)
    }

    fn check_sum(&self, evaluator: &mut Evaluator) -> Outcome<()> {
        let sum = self.float_sum();
        if sums_to_one(sum, SUM_TOLERANCE) {
            return Ok(());
        }
        let cure = match self.entries.iter().find_map(|entry| rounded_fraction(entry.value)) {
            Some(fraction) if (sum - 1.0).abs() < 0.03 => {
                format!("write rounded values as fractions, such as `{fraction}`")
            }
            _ if sum < 1.0 => format!("add the missing {}", rounded(1.0 - sum)),
            _ => format!("take away {}", rounded(sum - 1.0)),
        };
        let help =
            format!("{cure}, write `_` for one value to give it what is left, or put `normalize` before the row");
        Err(self.fail(evaluator, self.place, &format!("sums to {}, not 1", rounded(sum)), Some(help)))
    }

    fn finish(self, evaluator: &mut Evaluator) -> Outcome<Row> {
        let fill = self.entries.last().filter(|last| last.member == UNNAMED && last.copies > 0);
        let mut row =
            Row { fill: fill.map_or(0.0, |fill| fill.value), entries: Vec::with_capacity(self.entries.len()) };
        for entry in &self.entries {
            if entry.value == 0.0 && entry.exact.sign() != 0 && entry.copies > 0 {
                let predicate =
                    format!("gives `{}` a probability too small for `f64`", self.name(evaluator, entry.member));
                let help = "it would round to 0 and make paths impossible; write 0, or set a floor with `max`".into();
                return Err(self.fail(evaluator, entry.place, &predicate, Some(help)));
            } else if entry.member != UNNAMED && entry.value != row.fill {
                row.entries.push((entry.member, entry.value));
            }
        }
        Ok(row)
    }
}

/// A sum without the noise in its last digits.
fn rounded(value: f64) -> String {
    format!("{value:.13}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// The simple fraction without a finite decimal that a value seems to be rounded from.
fn rounded_fraction(value: f64) -> Option<String> {
    [3.0, 6.0, 7.0, 9.0].into_iter().find_map(|bottom: f64| {
        let top = (value * bottom).round();
        let error = (top / bottom - value).abs();
        (error < 0.004 && error > 1e-14 && (top / bottom * 2.0).fract() != 0.0).then(|| format!("{top}/{bottom}"))
    })
}
