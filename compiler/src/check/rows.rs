//! Evaluates the entries of one row.

use super::tables::Table;
use crate::diagnostics::{Failed, Outcome, Place, counted};
use crate::evaluate::{Evaluator, Term, Value};
use crate::number::Number;
use crate::syntax::tree::{self, Cell, Key, Node, PlainRow, RowKind, Side, Slot};
use kronmark_runtime::model::Row;
use kronmark_runtime::model::rules::is_probability;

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
    pub value: f64,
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
                RowKind::Plain(plain) => break draft.plain(evaluator, plain)?,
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
        let side = self.subject.columns();
        let walked = evaluator.walk(pairs, &mut |evaluator, (key, slot)| {
            let member = match key {
                Slot::Given(expr) => evaluator.member(expr, side)?,
                Slot::Blank(_) => UNNAMED,
            };
            // Past this many some member is repeated, and a runaway loop need not fill the memory to show it.
            if self.entries.len() > self.width + 1 { Ok(()) } else { self.take(evaluator, member, key.place(), slot) }
        });
        self.put_in_order(evaluator, walked)
    }

    fn plain(&mut self, evaluator: &mut Evaluator, PlainRow { cells, is_listed }: &PlainRow) -> Outcome<()> {
        evaluator.charge(cells.len() as u64, self.place)?;
        let (side, mut outcome) = (self.subject.columns(), Ok(()));
        let cells_used = &cells[..cells.len().min(self.width + if *is_listed { 0 } else { 2 })];
        self.entries.reserve(cells_used.len());
        for &Cell { key, key_place, value, place } in cells_used {
            let member = match key {
                Key::Index(index) => Ok(index),
                Key::Number(number) => {
                    evaluator.member_of(&Value::Number(Number::Small(number.into(), 1)), side, key_place)
                }
                Key::Spelled(key) => evaluator
                    .value(&evaluator.keys[key as usize])
                    .and_then(|key| evaluator.member_of(&key, side, key_place)),
                Key::Rest => Ok(UNNAMED),
            };
            outcome = outcome
                .and(member.and_then(|member| self.push(evaluator, member, key_place, Number::Float(value), place)));
        }
        if *is_listed {
            self.check_length(evaluator, cells.len()).and(outcome)
        } else {
            self.put_in_order(evaluator, outcome)
        }
    }

    /// Sorts entries that came by key, and refuses a repeated one.
    fn put_in_order(&mut self, evaluator: &mut Evaluator, mut outcome: Outcome<()>) -> Outcome<()> {
        if !self.entries.is_sorted_by(|first, second| first.member < second.member) {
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
