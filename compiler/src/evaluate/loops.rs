//! Runs `for` and `if`, in folds and around the items of a block.

use super::{Evaluator, Value};
use crate::diagnostics::{Failed, Outcome, Place};
use crate::limits;
use crate::model::quote;
use crate::number::Number;
use crate::syntax::tree::{Binder, Choice, Domain, Node, Range, Side};

/// One turn of a loop, which says whether the loop should go on.
type Turn<'t, E> = &'t mut dyn FnMut(&mut E) -> Outcome<bool>;

impl Evaluator<'_> {
    /// The first number of a range, and how many it holds.
    pub fn range(&mut self, range: &Range) -> Outcome<(i64, u64)> {
        let (from, to) = (self.integer(&range.from), self.integer(&range.to));
        let count = i128::from(to?) - i128::from(from?) + i128::from(range.inclusive);
        Ok((from?, count.clamp(0, i128::from(u64::MAX)) as u64))
    }

    pub fn choose<'c, T>(&mut self, choice: &'c Choice<T>) -> Outcome<&'c T> {
        for (condition, branch) in &choice.branches {
            if self.truth(condition)? {
                return Ok(branch);
            }
        }
        Ok(&choice.otherwise)
    }

    /// Visits every item of a block. It goes on past failures to find more of them, and fails if there was one.
    pub fn walk<'n, T>(
        &mut self,
        nodes: &'n [Node<T>],
        visit: &mut dyn FnMut(&mut Self, &'n T) -> Outcome<()>,
    ) -> Outcome<()> {
        let mut sound = true;
        for node in nodes {
            self.steps += 1;
            match node {
                Node::Item(item) => sound &= visit(self, item).is_ok(),
                Node::If(choice) => sound &= self.choose(choice).and_then(|body| self.walk(body, visit)).is_ok(),
                Node::For(binders, body) => {
                    let looped = self.each(binders, &mut |this| {
                        sound &= this.walk(body, visit).is_ok();
                        Ok(true)
                    });
                    sound &= looped.is_ok();
                }
            }
        }
        if sound { Ok(()) } else { Err(Failed) }
    }

    /// Takes a turn for each combination of the binders' values, and says whether it reached the last.
    pub(super) fn each(&mut self, binders: &[Binder], turn: Turn<Self>) -> Outcome<bool> {
        let [binder, inner @ ..] = binders else { return turn(self) };
        let numbers =
            |first: i128| move |_: &mut Self, at: u64| Ok(Value::Number(Number::Small(first + at as i128, 1)));
        match &binder.domain {
            Domain::Range(range) => {
                let (first, count) = self.range(range)?;
                self.repeat(binder, count, &numbers(first.into()), inner, turn)
            }
            Domain::List(list) => match self.value(list)? {
                Value::List(items, _) => {
                    self.repeat(binder, items.len() as u64, &|_, at| Ok(items[at as usize].clone()), inner, turn)
                }
                other => Err(self.mismatch(list.place, "a range or a list", &other)),
            },
            _ if !self.sets_ready => Err(self.report.error(binder.place, "the size of a set cannot depend on members")),
            Domain::Letters(letters) => {
                let letter = |at| letters.clone().nth(at as usize).map(String::from).unwrap_or_default();
                let count = letters.clone().count() as u64;
                self.repeat(binder, count, &|this, at| this.spelled(&letter(at), binder.place), inner, turn)
            }
            &Domain::Members(side) if self.set(side).count == 0 => {
                Err(self.report.error(binder.place, format!("there are no {}s to run over here", side.noun())))
            }
            &Domain::Members(side) => {
                let count = self.set(side).count as u64;
                match self.set(side).first_number {
                    Some(first) => self.repeat(binder, count, &numbers(first.into()), inner, turn),
                    None if self.network.current.is_some() => {
                        let automaton = self.network.current.unwrap_or(0);
                        self.repeat(binder, count, &|this, at| Ok(this.label_at(automaton, at as usize)), inner, turn)
                    }
                    None => {
                        let members = self.members(side);
                        self.repeat(binder, count, &|_, at| Ok(Value::Member(members[at as usize])), inner, turn)
                    }
                }
            }
        }
    }

    fn repeat(
        &mut self,
        binder: &Binder,
        count: u64,
        item: &dyn Fn(&mut Self, u64) -> Outcome<Value>,
        inner: &[Binder],
        turn: Turn<Self>,
    ) -> Outcome<bool> {
        // Paying first refuses a huge range at once.
        self.charge(count.saturating_mul(2), binder.place)?;
        if self.depth >= limits::EVALUATION_DEPTH {
            return Err(self.too_deep(binder.place));
        }
        let slot = self.locals.len();
        self.locals.push((binder.name.symbol, Value::Truth(false)));
        self.depth += 2;
        let (mut at, mut going) = (0, Ok(true));
        while at < count && matches!(going, Ok(true)) {
            going = match item(self, at) {
                Ok(_) if self.steps > limits::STEPS => self.charge(0, binder.place).map(|()| false),
                Ok(value) => {
                    self.locals[slot].1 = value;
                    self.each(inner, turn)
                }
                Err(failed) => Err(failed),
            };
            at += 1;
        }
        self.depth -= 2;
        self.locals.truncate(slot);
        going
    }

    /// The member with this spelling.
    fn spelled(&mut self, spelling: &str, place: Place) -> Outcome<Value> {
        self.steps += 20;
        let member = self.symbols.find(spelling).and_then(|symbol| self.meanings[symbol.0].as_member(symbol));
        member.ok_or_else(|| self.report.error(place, format!("{} is neither a state nor a signal", quote(spelling))))
    }

    /// Each member of a named set, with its index in the other set too if that has the same spelling.
    fn members(&mut self, side: Side) -> super::Members {
        let (own, other) = (side as usize, 1 - side as usize);
        let sets = &self.sets;
        let build = || {
            let twins: std::collections::HashMap<_, _> = match sets[other].first_number {
                Some(_) => Default::default(),
                None => sets[other].names().zip(0..).collect(),
            };
            let pair = |(name, index)| {
                let mut member = [Some(index); 2];
                member[other] = twins.get(&name).copied();
                member
            };
            sets[own].names().zip(0..).map(pair).collect()
        };
        self.members[own].get_or_insert_with(build).clone()
    }
}
