//! The value of a name: a definition, a state or a signal, or a member of a family.

use super::names::{Entity, Meaning};
use super::{Evaluator, Progress, Term, Value};
use crate::diagnostics::{Failed, Outcome, Place, Severity, nearest};
use crate::syntax::Symbol;
use crate::syntax::tree::{Expr, Named, Role};
use kronmark_runtime::network::{Node, Param};

impl Evaluator<'_> {
    /// Works out these definitions, unless they have parameters, so that an unused one is checked too.
    pub fn check_definitions(&mut self, roles: &[Role]) {
        for (index, named) in self.definitions.iter().enumerate() {
            if named.parameters.is_empty() && roles.contains(&named.role) {
                let _ = self.apply(index, &[], named.name.place);
            }
        }
    }

    /// The value of a name without quotes, given any arguments.
    pub(super) fn named(&mut self, symbol: Symbol, arguments: &[Expr], place: Place) -> Outcome<Value> {
        let meaning = self.meanings[symbol.0];
        match meaning.definition {
            Some(index) => self.apply(index, arguments, place),
            None if !self.sets_ready => Err(self.not_ready(symbol, place)),
            None if !arguments.is_empty() => Err(Failed),
            None if meaning.entity.is_some() => self.family_member(symbol, &[], place),
            None if meaning.bare.is_none() && !meaning.is_bare_label => Err(Failed),
            None => meaning.as_member(symbol).map_or_else(|| self.family_member(symbol, &[], place), Ok),
        }
    }

    pub(super) fn quoted(&mut self, symbol: Symbol, place: Place) -> Outcome<Value> {
        match self.meanings[symbol.0] {
            _ if !self.sets_ready => Err(self.not_ready(symbol, place)),
            meaning => meaning.as_member(symbol).ok_or(Failed),
        }
    }

    fn not_ready(&mut self, symbol: Symbol, place: Place) -> Failed {
        let spelling = self.symbols.spelling(symbol);
        let defined = self.definitions.iter().map(|named| self.symbols.spelling(named.name.symbol));
        let near = if self.report.is_full() { None } else { nearest(spelling, defined) };
        let help = near.map(|near| format!("did you mean `{near}`?"));
        self.report.add(Severity::Error, place, format!("unknown const `{}`", spelling.escape_debug()), help);
        Failed
    }

    fn apply(&mut self, index: usize, arguments: &[Expr], place: Place) -> Outcome<Value> {
        let named = &self.definitions[index];
        if named.parameters.len() != arguments.len() {
            return Err(if self.sets_ready { Failed } else { self.report.error(place, "wrong number of arguments") });
        }
        match &self.progress[index] {
            Progress::Done(value) => {
                self.context
                    .iter_mut()
                    .filter(|context| context.volatile.contains(&index))
                    .for_each(|context| context.reads += 1);
                return value.clone();
            }
            Progress::Running => {
                let message = format!("`{}` refers to itself", self.symbols.spelling(named.name.symbol));
                return Err(self.report.error(place, message));
            }
            // What is kept is worked out only once.
            Progress::Waiting if arguments.is_empty() => self.repeats = 1,
            Progress::Waiting => {}
        }
        // A fold in a later argument expects its variable right after those in scope, so arguments wait apart.
        let waiting = self.arguments.len();
        for argument in arguments {
            let value = self.value(argument).inspect_err(|_| self.arguments.truncate(waiting))?;
            self.arguments.push(value);
        }
        let caller = std::mem::replace(&mut self.frame, self.locals.len());
        let symbols = named.parameters.iter().map(|parameter| parameter.symbol);
        self.locals.extend(symbols.zip(self.arguments.drain(waiting..)));
        self.progress[index] = Progress::Running;
        let reads = self.context.as_ref().map(|context| context.reads);
        let value = self.value(&named.value).and_then(|value| self.in_role(named, value));
        if let Some(context) =
            self.context.as_mut().filter(|context| arguments.is_empty() && Some(context.reads) != reads)
        {
            context.volatile.push(index);
        }
        self.progress[index] = if arguments.is_empty() { Progress::Done(value.clone()) } else { Progress::Waiting };
        self.locals.truncate(self.frame);
        self.frame = caller;
        value
    }

    /// What the name of a definition with this value stands for.
    pub(super) fn in_role(&mut self, named: &Named, value: Value) -> Outcome<Value> {
        let place = named.value.place;
        match named.role {
            Role::Const if !value.is_known() => {
                let message = "a const cannot read a `param`, the state or a measure";
                Err(self.report.error_with_help(place, message, "declare it with `let`"))
            }
            Role::Const | Role::Let => Ok(value),
            Role::Param => {
                let value = self.number_of(value, place)?.in_range();
                let value = value.map_err(|fault| self.fail(place, fault.to_string(), None))?;
                let params = &mut self.graph.definition.params;
                params.push(Param { name: self.symbols.spelling(named.name.symbol).to_owned(), value });
                let index = params.len() - 1;
                Ok(Value::Term(Term::number(self.graph.add(Node::Param(index)))))
            }
        }
    }

    pub(super) fn is_family(&self, symbol: Symbol) -> bool {
        let meaning = &self.meanings[symbol.0];
        let takes_indices = meaning.is_family() || meaning.is_bare_label || meaning.entity.is_some();
        self.sets_ready && takes_indices && meaning.definition.is_none()
    }

    /// The member of a family that has these indices, in each set that has one.
    pub(super) fn family_member(&mut self, symbol: Symbol, indices: &[Expr], place: Place) -> Outcome<Value> {
        let families = match self.meanings[symbol.0] {
            Meaning { entity: Some(Entity::Automaton(group)), .. } if self.context.is_some() => {
                return self.chain_state(group, indices, place);
            }
            Meaning { entity: Some(entity), .. } => return self.entity(entity, indices, place),
            Meaning { is_bare_label: true, .. } => return self.indexed_label(symbol, indices, place),
            meaning => meaning.family,
        };
        // For each set: the offset within the family so far, or the index that was wrong and its value.
        let mut offsets = [Ok(0), Ok(0)];
        for (position, index) in indices.iter().enumerate() {
            let value = self.integer(index)?;
            for side in [0, 1] {
                if let (Some(group), Ok(offset)) = (families[side], offsets[side])
                    && let Some(&axis) = self.sets[side].groups[group].axes.get(position)
                {
                    let inside = value >= axis.first && value <= axis.last();
                    let next = || offset * axis.count + (value - axis.first) as usize;
                    offsets[side] = if inside { Ok(next()) } else { Err((index.place, value, axis)) };
                }
            }
        }
        let mut member = [None, None];
        for side in [0, 1] {
            if let (Some(group), Ok(offset)) = (families[side], offsets[side]) {
                let group = &self.sets[side].groups[group];
                member[side] = (group.axes.len() == indices.len()).then_some((group.first + offset) as u32);
            }
        }
        if let [Some(_), _] | [_, Some(_)] = member {
            return Ok(Value::Member(member));
        }
        let side = usize::from(families[0].is_none());
        let group = &self.sets[side].groups[families[side].ok_or(Failed)?];
        let (place, message) = match offsets[side] {
            Err((place, value, axis)) => (place, axis.excludes(value, &group.name)),
            Ok(_) => (place, group.takes_indices(indices.len())),
        };
        Err(self.fail(place, message, None))
    }
}
