//! What each name means: declaring names, checking their uses, and looking them up.

use super::{Evaluator, Progress, Value};
use crate::diagnostics::{Failed, Outcome, Place, Severity, counted, nearest};
use crate::model::{Group, quote};
use crate::syntax::Symbol;
use crate::syntax::tree::{BUILTINS, Builtin, Expr, Name, Side, Usage};

/// Searching a large alphabet for a near name is slow, so only the first unknown names get a suggestion.
const SUGGESTIONS: usize = 12;

/// Everything that one spelling stands for. A state and a signal may share one: their place tells them apart.
#[derive(Clone, Copy, Default)]
pub(super) struct Meaning {
    definition: Option<usize>,
    /// The set in which it is declared without quotes.
    bare: Option<Side>,
    /// Its index among the states and among the signals.
    pub member: [Option<u32>; 2],
    /// The group of the family with this name, among the states and among the signals.
    family: [Option<usize>; 2],
}

impl Meaning {
    pub fn is_member(&self) -> bool {
        matches!(self.member, [Some(_), _] | [_, Some(_)])
    }

    fn is_family(&self) -> bool {
        matches!(self.family, [Some(_), _] | [_, Some(_)])
    }
}

impl Evaluator<'_> {
    pub(super) fn declare_definitions(&mut self) {
        for (index, named) in self.definitions.iter().enumerate() {
            let what = if named.is_const { "a const" } else { "a `let`" };
            if !named.parameters.is_empty() && Builtin::named(self.symbols.spelling(named.name.symbol)).is_some() {
                self.clash(named.name, "a built-in function", what);
            } else if let Some(earlier) = self.role(named.name.symbol) {
                self.clash(named.name, &earlier, what);
            } else {
                self.meanings[named.name.symbol.0].definition = Some(index);
            }
        }
    }

    /// What a name without quotes has been declared as.
    fn role(&self, symbol: Symbol) -> Option<String> {
        let meaning = self.meanings[symbol.0];
        let defined = meaning.definition.map(|at| if self.definitions[at].is_const { "a const" } else { "a `let`" });
        defined.map(str::to_owned).or_else(|| meaning.bare.map(|side| format!("a {}", side.noun())))
    }

    fn clash(&mut self, name: Name, first: &str, second: &str) -> Failed {
        let spelling = self.symbols.spelling(name.symbol).escape_debug();
        let message = if first == second {
            format!("`{spelling}` is declared twice as {first}")
        } else {
            format!("`{spelling}` is used for two things: {first} and {second}")
        };
        self.report.error(name.place, message)
    }

    /// Adds a member or a family to a set. It is left out if the set has one of that name.
    pub fn declare(&mut self, side: Side, symbol: Symbol, group: Group) {
        self.meanings.resize(self.symbols.count(), Meaning::default());
        let (name, known, at) = (Name { symbol, place: group.place }, self.meanings[symbol.0], side as usize);
        let what = if side == Side::State { "a state" } else { "a signal" };
        let bare_twin = !group.quoted && (known.bare == Some(side) || known.family[at].is_some());
        if bare_twin || (group.axes.is_empty() && known.member[at].is_some()) {
            self.clash(name, what, what);
            return;
        }
        if let (false, Some(definition)) = (group.quoted, known.definition) {
            self.clash(name, &self.role(symbol).unwrap_or_default(), what);
            // Either meaning could be the intended one, so no use of the name says anything more.
            self.progress[definition] = Progress::Done(Err(Failed));
        }
        let (meaning, set) = (&mut self.meanings[symbol.0], &mut self.sets[at]);
        if !group.quoted {
            meaning.bare = Some(side);
        }
        if group.axes.is_empty() {
            meaning.member[at] = Some(set.count as u32);
        } else {
            meaning.family[at] = Some(set.groups.len());
        }
        set.count += crate::model::member_count(&group.axes);
        set.groups.push(group);
    }

    /// Whether a spelling has been declared as anything.
    pub fn is_declared(&self, symbol: Symbol) -> bool {
        let meaning = self.meanings[symbol.0];
        meaning.definition.is_some() || meaning.is_member() || meaning.is_family()
    }

    /// Reports each name that is unknown or misused. Evaluation then fails on those without a word.
    pub fn check_names(&mut self) {
        for &local in &self.mentions.locals {
            if let Some(role) = self.role(local.symbol) {
                self.clash(local, &role, "a variable");
            }
        }
        let mut unknown = 0;
        for &(name, usage) in &self.mentions.uses {
            let meaning = self.meanings[name.symbol.0];
            let given = if let Usage::Call { arguments } = usage { arguments } else { 0 };
            match (usage, meaning.definition) {
                (Usage::Quoted, _) if meaning.is_member() => {}
                (Usage::Plain, None) if meaning.bare.is_some() => {}
                (Usage::Plain | Usage::Call { .. }, Some(index)) => {
                    let (wanted, spelling) =
                        (self.definitions[index].parameters.len(), self.symbols.spelling(name.symbol));
                    if wanted != given {
                        let message = format!("`{spelling}` takes {}, not {given}", counted(wanted, "argument"));
                        self.report.error(name.place, message);
                    }
                }
                _ => {
                    unknown += 1;
                    self.unknown(name, usage, unknown <= SUGGESTIONS);
                }
            }
        }
    }

    fn unknown(&mut self, name: Name, usage: Usage, suggest: bool) {
        let (spelling, meaning) = (self.symbols.spelling(name.symbol), self.meanings[name.symbol.0]);
        let defined = self.definitions.iter().map(|named| self.symbols.spelling(named.name.symbol));
        let groups = self.sets.iter().flat_map(|set| &set.groups);
        let (message, suggestion) = match usage {
            Usage::Call { .. } if meaning.is_family() => {
                (format!("`{spelling}` takes its indices in square brackets"), Some(format!("{spelling}[…]")))
            }
            Usage::Call { .. } => {
                let near = suggest.then(|| nearest(spelling, defined.chain(BUILTINS.map(|builtin| builtin.0))));
                (format!("unknown function `{spelling}`"), near.flatten().map(str::to_owned))
            }
            Usage::Quoted => {
                let near = suggest.then(|| nearest(spelling, groups.map(|group| &*group.name)));
                (format!("unknown name `{}`", quote(spelling)), near.flatten().map(quote))
            }
            Usage::Plain if meaning.is_member() => (format!("unknown name `{spelling}`"), Some(quote(spelling))),
            Usage::Plain => {
                let bare = groups.filter(|group| !group.quoted).map(|group| &*group.name);
                let near = suggest.then(|| nearest(spelling, bare.chain(defined).chain(["uniform"])));
                (format!("unknown name `{spelling}`"), near.flatten().map(str::to_owned))
            }
        };
        let help = suggestion.map(|near| format!("did you mean `{near}`?"));
        self.report.add(Severity::Error, name.place, message, help);
    }

    /// Works out every definition without parameters, so that an unused one is checked too.
    pub fn check_definitions(&mut self) {
        for (index, named) in self.definitions.iter().enumerate() {
            if named.parameters.is_empty() {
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
            None if meaning.bare.is_none() || !arguments.is_empty() => Err(Failed),
            None if meaning.is_member() => Ok(Value::Member(meaning.member)),
            None => self.family_member(symbol, &[], place),
        }
    }

    pub(super) fn quoted(&mut self, symbol: Symbol, place: Place) -> Outcome<Value> {
        match self.meanings[symbol.0] {
            _ if !self.sets_ready => Err(self.not_ready(symbol, place)),
            meaning if meaning.is_member() => Ok(Value::Member(meaning.member)),
            _ => Err(Failed),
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
            Progress::Done(value) => return value.clone(),
            Progress::Running => {
                let message = format!("`{}` refers to itself", self.symbols.spelling(named.name.symbol));
                return Err(self.report.error(place, message));
            }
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
        let value = self.value(&named.value);
        self.progress[index] = if arguments.is_empty() { Progress::Done(value.clone()) } else { Progress::Waiting };
        self.locals.truncate(self.frame);
        self.frame = caller;
        value
    }

    pub(super) fn is_family(&self, symbol: Symbol) -> bool {
        let meaning = &self.meanings[symbol.0];
        self.sets_ready && meaning.is_family() && meaning.definition.is_none()
    }

    /// The member of a family that has these indices, in each set that has one.
    pub(super) fn family_member(&mut self, symbol: Symbol, indices: &[Expr], place: Place) -> Outcome<Value> {
        let families = self.meanings[symbol.0].family;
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
        let (name, wanted) = (&group.name, group.axes.len());
        let (place, message) = match offsets[side] {
            Err((place, value, axis)) => {
                (place, format!("index {value} is out of range: `{name}` takes {}..={}", axis.first, axis.last()))
            }
            Ok(_) if wanted == 1 => (place, format!("`{name}` takes 1 index, not {}", indices.len())),
            Ok(_) => (place, format!("`{name}` takes {wanted} indices, not {}", indices.len())),
        };
        Err(self.fail(place, message, None))
    }
}
