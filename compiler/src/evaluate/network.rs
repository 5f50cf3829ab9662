//! What the names of a network mean: its automata and their states, its events, params and measures.

use super::names::Entity;
use super::terms::{Sort, Term};
use super::{Evaluator, Progress, Scope, Value};
use crate::diagnostics::{Failed, Outcome, Place, list_names};
use crate::model::{Axis, Group, Set, member_count};
use crate::number::Number;
use crate::syntax::Symbol;
use crate::syntax::tree::{self, Family, Formula, Question, Reference, Side};
use kronmark_runtime::network::{Binary, Expr, Node};
use rustc_hash::FxHashMap;

/// The states of one automaton.
pub(crate) struct Local {
    pub set: Set,
    /// The spelling of each state, unless they are a range. States of different automata are equal if these are.
    symbols: Vec<Symbol>,
    indices: FxHashMap<Symbol, u32>,
}

/// A question that an `assert` puts to the solvers.
pub(crate) struct Asked {
    pub question: Question,
    pub time: f64,
    pub subject: Expr,
    pub place: Place,
}

#[derive(Default)]
pub(crate) struct Network<'a> {
    pub automata: Set,
    pub locals: Vec<Local>,
    /// The automaton whose moves are being read.
    pub current: Option<usize>,
    pub events: Set,
    /// By group of `events`.
    pub event_symbols: Vec<Symbol>,
    /// Each event's throughput, once asked for. It is empty until all moves are known.
    pub throughputs: Vec<Option<Expr>>,
    pub measures: Set,
    /// By group of `measures`.
    pub formulas: &'a [Formula],
    /// By member of `measures`.
    pub(super) progress: Vec<Progress>,
    /// Whether a measure's name stands for its function of the state, and not for its expectation.
    pub measures_as_functions: bool,
    pub asked: Vec<Asked>,
    /// In the order of `asked`, once the solvers have run.
    pub answers: Vec<f64>,
}

impl Evaluator<'_> {
    /// Hands the states that were just declared to a new automaton, so that the next may use their names too.
    pub fn add_automaton(&mut self) -> Outcome<&Set> {
        let set = std::mem::take(&mut self.sets[Side::State as usize]);
        let named = if set.first_number.is_some() { 0 } else { set.count };
        self.charge(50 * named as u64, set.place)?;
        let symbols: Vec<_> = set.names().take(named).map(|name| self.symbols.intern(&name)).collect();
        self.release_states(&set, &symbols);
        self.network.locals.push(Local { indices: symbols.iter().copied().zip(0..).collect(), symbols, set });
        Ok(&self.network.locals[self.network.locals.len() - 1].set)
    }

    /// Makes `states`, and the ends of moves, refer to this automaton.
    pub fn enter(&mut self, automaton: usize) {
        self.sets[Side::State as usize] = self.network.locals[automaton].set.clone();
        self.network.current = Some(automaton);
    }

    /// Marks the end of the moves, after which throughputs are known. `states` keeps its meaning if it has one.
    pub fn leave_automata(&mut self) {
        self.network.throughputs = vec![None; self.network.events.count];
        if self.network.automata.count > 1 {
            (self.sets[Side::State as usize], self.network.current) = Default::default();
        }
    }

    pub(super) fn label_at(&self, automaton: usize, index: usize) -> Value {
        Value::Label(self.network.locals[automaton].symbols[index])
    }

    /// The index of a named state in an automaton.
    pub(super) fn local_index(&mut self, automaton: usize, label: Symbol, place: Place) -> Outcome<u32> {
        let Local { set, indices, .. } = &self.network.locals[automaton];
        if let Some(&index) = indices.get(&label) {
            return Ok(index);
        }
        let (name, help) = (self.network.automata.name(automaton), format!("it has {}", list_names(set.names())));
        Err(self.fail(place, format!("`{}` is not a state of `{name}`", self.symbols.spelling(label)), Some(help)))
    }

    /// An automaton's current state.
    fn current(&mut self, automaton: usize) -> Value {
        let Some(first) = self.network.locals[automaton].set.first_number else { return Value::Current(automaton) };
        let (index, first) = (self.graph.add(Node::State(automaton)), self.graph.constant(first as f64));
        Value::Term(Term::number(self.graph.binary(Binary::Add, index, first)))
    }

    /// A named state as a term.
    pub(super) fn name_of(&mut self, value: &Value, place: Place) -> Outcome<Term> {
        let node = match *value {
            Value::Term(term) if term.sort == Sort::Name => return Ok(term),
            Value::Label(symbol) => Node::Constant(symbol.0 as f64),
            Value::Current(automaton) => {
                self.charge(self.network.locals[automaton].symbols.len() as u64, place)?;
                Node::Table(
                    automaton,
                    self.network.locals[automaton].symbols.iter().map(|name| name.0 as f64).collect(),
                )
            }
            _ => return Err(self.mismatch(place, "the name of a state", value)),
        };
        Ok(Term::new(self.graph.add(node), Sort::Name))
    }

    pub(super) fn compare_names(&mut self, operation: Binary, sides: [(Value, Place); 2]) -> Outcome<Value> {
        self.charge(50, sides[0].1)?;
        let (left, right) = match sides {
            [(Value::Label(a), _), (Value::Label(b), _)] => {
                return Ok(Value::Truth((a == b) == (operation == Binary::Equal)));
            }
            [(Value::Current(automaton), _), (Value::Label(label), place)]
            | [(Value::Label(label), place), (Value::Current(automaton), _)] => {
                let index = self.local_index(automaton, label, place)?;
                (self.graph.add(Node::State(automaton)), self.graph.constant(index.into()))
            }
            [(a, a_place), (b, b_place)] => (self.name_of(&a, a_place)?.expr, self.name_of(&b, b_place)?.expr),
        };
        Ok(Value::Term(Term::new(self.graph.binary(operation, left, right), Sort::Truth)))
    }

    /// The state of some automaton that has this name and these indices.
    pub(super) fn indexed_label(&mut self, symbol: Symbol, indices: &[tree::Expr], place: Place) -> Outcome<Value> {
        self.steps += 50;
        let mut spelling = self.symbols.spelling(symbol).to_owned();
        for index in indices {
            spelling += &format!("[{}]", self.integer(index)?);
        }
        let found = self.symbols.find(&spelling).and_then(|symbol| self.meanings.get(symbol.0)?.as_member(symbol));
        found.ok_or_else(|| self.fail(place, format!("there is no state `{spelling}`"), None))
    }

    /// The value of an automaton or a measure, or of a member of a family of them.
    pub(super) fn entity(&mut self, entity: Entity, indices: &[tree::Expr], place: Place) -> Outcome<Value> {
        let (set, group) = match entity {
            Entity::Automaton(group) => (&self.network.automata, group),
            Entity::Measure(group) => (&self.network.measures, group),
        };
        let family = set.groups[group].clone();
        self.family_value(&family, indices, place, &mut |this, member| match entity {
            Entity::Automaton(_) => Ok(this.current(member)),
            Entity::Measure(_) => this.mention_measure(group, member, place),
        })
    }

    /// Applies `member` to the member at these indices or, where one is known only at run time, to each candidate.
    fn family_value(
        &mut self,
        family: &Group,
        indices: &[tree::Expr],
        place: Place,
        member: Lookup<Self>,
    ) -> Outcome<Value> {
        self.check_index_count(family, indices.len(), place)?;
        self.descend(family, family.first, indices, member)
    }

    fn descend(
        &mut self,
        family: &Group,
        first: usize,
        indices: &[tree::Expr],
        member: Lookup<Self>,
    ) -> Outcome<Value> {
        let [index, rest @ ..] = indices else { return member(self, first) };
        let axes = &family.axes[family.axes.len() - indices.len()..];
        let (axis, stride, value) = (axes[0], member_count(&axes[1..]), self.value(index)?);
        if let Value::Term(_) = value {
            let items = (0..axis.count).map(|at| self.descend(family, first + at * stride, rest, member));
            let items = items.collect::<Outcome<Vec<_>>>()?;
            return self.pick(&items, &value, axis.first, index.place);
        }
        let at = self.offset(family, axis, value, index.place)?;
        self.descend(family, first + at * stride, rest, member)
    }

    fn offset(&mut self, family: &Group, axis: Axis, index: Value, place: Place) -> Outcome<usize> {
        match self.integer_of(index, place)? {
            index if (axis.first..=axis.last()).contains(&index) => Ok((index - axis.first) as usize),
            index => Err(self.fail(place, axis.excludes(index, &family.name), None)),
        }
    }

    fn check_index_count(&mut self, family: &Group, given: usize, place: Place) -> Outcome<()> {
        if given == family.axes.len() { Ok(()) } else { Err(self.fail(place, family.takes_indices(given), None)) }
    }

    fn event_family(&self, reference: &Reference) -> Outcome<Group> {
        let group = self.network.event_symbols.iter().position(|&symbol| symbol == reference.name.symbol);
        Ok(self.network.events.groups[group.ok_or(Failed)?].clone())
    }

    /// The index of the event that a move names.
    pub fn event(&mut self, reference: &Reference) -> Outcome<usize> {
        let family = self.event_family(reference)?;
        self.check_index_count(&family, reference.indices.len(), reference.place)?;
        let mut offset = 0;
        for (&axis, index) in family.axes.iter().zip(&reference.indices) {
            let value = self.value(index)?;
            offset = offset * axis.count + self.offset(&family, axis, value, index.place)?;
        }
        Ok(family.first + offset)
    }

    pub(super) fn throughput(&mut self, reference: &Reference, place: Place) -> Outcome<Value> {
        let family = self.event_family(reference)?;
        self.family_value(&family, &reference.indices, reference.place, &mut |this, event| {
            let Some(known) = this.network.throughputs.get_mut(event) else {
                return Err(this.fail(place, "only a measure or a claim can read a `throughput`".into(), None));
            };
            Ok(Value::Term(Term::number(*known.get_or_insert_with(|| this.graph.throughput(event)))))
        })
    }

    /// Runs `work` with the indices of one member of a family as the only variables.
    pub fn with_indices<T>(
        &mut self,
        family: &Family,
        group: &Group,
        member: usize,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let indices = group.indices(member).map(|index| Value::Number(Number::Small(index.into(), 1)));
        self.within(&Scope(family.binders.iter().map(|binder| binder.name.symbol).zip(indices).collect()), work)
    }

    fn mention_measure(&mut self, group: usize, member: usize, place: Place) -> Outcome<Value> {
        if self.network.formulas[group].is_result || self.network.measures_as_functions {
            return self.measure(group, member, place);
        }
        Ok(Value::Term(Term::number(self.graph.add(Node::Measure(member)))))
    }

    /// The function of a measure or a result, worked out once.
    pub fn measure(&mut self, group: usize, member: usize, place: Place) -> Outcome<Value> {
        self.network.progress.resize(self.network.measures.count, Progress::Waiting);
        match &self.network.progress[member] {
            Progress::Done(value) => return value.clone(),
            Progress::Running => {
                return Err(self
                    .report
                    .error(place, format!("`{}` refers to itself", self.network.measures.name(member))));
            }
            Progress::Waiting => (self.network.progress[member], self.repeats) = (Progress::Running, 1),
        }
        let (formula, group) = (&self.network.formulas[group], self.network.measures.groups[group].clone());
        let value = self.with_indices(&formula.family, &group, member, |this| this.value(&formula.value));
        self.network.progress[member] = Progress::Done(value.clone());
        value
    }

    /// Notes a question of an `assert`, and gives its answer, which is NaN until the solvers have run.
    pub(super) fn ask(&mut self, question: Question, arguments: &[tree::Expr], place: Place) -> Outcome<Value> {
        let [times @ .., subject] = arguments else { return Err(Failed) };
        let time = times.first().map_or(Ok(0.0), |time| self.at_defaults(time))?;
        self.network.measures_as_functions = question == Question::MeanTime;
        let value = self.value(subject);
        self.network.measures_as_functions = false;
        let term = self.term_of(&value?, subject.place)?;
        let (expr, facts) = (self.graph.plain(term), self.graph.facts(term.expr));
        if facts.reads_measure && (facts.reads_state || question == Question::MeanTime) {
            let message = "this must read either the state or the expectations of measures";
            let message = if facts.reads_state { message } else { "a result has no value in a single state" };
            return Err(self.fail(subject.place, message.into(), None));
        }
        let answer = self.network.answers.get(self.network.asked.len()).copied().unwrap_or(f64::NAN);
        self.network.asked.push(Asked { question, time, subject: expr, place });
        Ok(Value::Term(Term::number(self.graph.constant(answer))))
    }

    /// A number that may read params, at their defaults.
    fn at_defaults(&mut self, expr: &tree::Expr) -> Outcome<f64> {
        let value = self.value(expr)?;
        let term = self.term_of(&value, expr.place)?;
        self.graph.default_of(term).ok_or_else(|| self.mismatch(expr.place, "a time", &value))
    }
}

/// Gives the value of the member of a family that has this index in its set.
type Lookup<'l, E> = &'l mut dyn FnMut(&mut E, usize) -> Outcome<Value>;
