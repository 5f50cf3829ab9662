//! Runs `for` and `if`, in folds and around the items of a block.

use super::{Evaluator, Value};
use crate::diagnostics::{Failed, Outcome, Place};
use crate::limits;
use crate::model::quote;
use crate::number::Number;
use crate::syntax::tree::{Binder, Choice, Domain, Letters, Node, Range, Side};
use std::rc::Rc;

/// One turn of a loop, which says whether the loop should go on.
type Turn<'t, E> = &'t mut dyn FnMut(&mut E) -> Outcome<bool>;

/// What a loop runs over.
enum Values {
    From(i128),
    Items(Rc<[Value]>),
    Letters(Letters),
    /// The named ones of an automaton.
    States(usize),
    Members(super::Members),
}

impl Evaluator<'_> {
    /// The first number of a range, and how many it holds.
    pub fn range(&mut self, range: &Range) -> Outcome<(i64, u64)> {
        let (from, to) = (self.integer(&range.from), self.integer(&range.to));
        let count = i128::from(to?) - i128::from(from?) + i128::from(range.inclusive);
        Ok((from?, count.clamp(0, i128::from(u64::MAX)) as u64))
    }

    pub fn choose<'c, T>(&mut self, choice: &'c Choice<T>) -> Outcome<&'c T> {
        self.repeats = 1;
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
                    let looped = self.each(binders, false, &mut |this| {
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
    pub(super) fn each(&mut self, binders: &[Binder], may_stop: bool, turn: Turn<Self>) -> Outcome<bool> {
        let [binder, inner @ ..] = binders else { return turn(self) };
        let reads = self.local_reads;
        let (count, values) = self.domain(binder)?;
        // A loop that reads no variable is as long each time. Counting those to come refuses a runaway at once.
        let repeats = if self.local_reads == reads { self.repeats } else { 1 };
        let ahead = count.saturating_mul(2).saturating_mul(repeats);
        let is_runaway = ahead > limits::STEPS;
        self.charge(if is_runaway { ahead } else { 2 * count }, binder.place)?;
        if self.depth >= limits::EVALUATION_DEPTH {
            return Err(self.too_deep(binder.place));
        }
        let (slot, outer) = (self.locals.len(), self.repeats);
        self.locals.push((binder.name.symbol, Value::Truth(false)));
        self.depth += 2;
        let (mut at, mut going) = (0, Ok(true));
        while at < count && matches!(going, Ok(true)) {
            going = match self.nth(&values, at, binder.place) {
                Ok(_) if self.steps > limits::STEPS => self.charge(0, binder.place).map(|()| false),
                Ok(value) => {
                    self.locals[slot].1 = value;
                    self.repeats = if may_stop { 1 } else { (repeats - 1) * count + (count - at) };
                    self.each(inner, may_stop, turn)
                }
                Err(failed) => Err(failed),
            };
            at += 1;
        }
        (self.depth, self.repeats) = (self.depth - 2, outer);
        self.locals.truncate(slot);
        going
    }

    fn domain(&mut self, binder: &Binder) -> Outcome<(u64, Values)> {
        Ok(match &binder.domain {
            Domain::Range(range) => self.range(range).map(|(first, count)| (count, Values::From(first.into())))?,
            Domain::List(list) => match self.value(list)? {
                Value::List(items, _) => (items.len() as u64, Values::Items(items)),
                other => return Err(self.mismatch(list.place, "a range or a list", &other)),
            },
            _ if !self.sets_ready => {
                return Err(self.report.error(binder.place, "the size of a set cannot depend on members"));
            }
            Domain::Letters(letters) => (letters.clone().count() as u64, Values::Letters(letters.clone())),
            &Domain::Members(side) => match (self.set(side).count as u64, self.set(side).first_number) {
                (0, _) => {
                    return Err(self
                        .report
                        .error(binder.place, format!("there are no {}s to run over here", side.noun())));
                }
                (count, Some(first)) => (count, Values::From(first.into())),
                (count, None) => {
                    (count, self.network.current.map_or_else(|| Values::Members(self.members(side)), Values::States))
                }
            },
        })
    }

    fn nth(&mut self, values: &Values, at: u64, place: Place) -> Outcome<Value> {
        Ok(match values {
            Values::From(first) => Value::Number(Number::Small(first + at as i128, 1)),
            Values::Items(items) => items[at as usize].clone(),
            Values::Letters(letters) => {
                return self.spelled(&letters.clone().nth(at as usize).map(String::from).unwrap_or_default(), place);
            }
            Values::States(automaton) => self.label_at(*automaton, at as usize),
            Values::Members(members) => Value::Member(members[at as usize]),
        })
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
