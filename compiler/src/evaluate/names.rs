//! What each name means: declaring names, and checking their uses.

use super::{Evaluator, Progress, Value};
use crate::diagnostics::{Failed, Outcome, Place, Severity, counted, nearest};
use crate::model::{Group, Set, quote};
use crate::syntax::Symbol;
use crate::syntax::tree::{BUILTINS, Builtin, Mentions, Name, Question, Side, Usage};

/// Searching a large alphabet for a near name is slow, so only the first unknown names get a suggestion.
const SUGGESTIONS: usize = 12;

/// Everything that one spelling stands for. A state and a signal may share one: their place tells them apart.
#[derive(Clone, Copy, Default)]
pub(super) struct Meaning {
    pub definition: Option<usize>,
    /// The set in which it is declared without quotes.
    pub bare: Option<Side>,
    /// Its index among the states and among the signals.
    pub member: [Option<u32>; 2],
    /// The group of the family with this name, among the states and among the signals.
    pub family: [Option<usize>; 2],
    /// Whether a state of some automaton is spelled so.
    is_label: bool,
    /// Whether some automaton declares it without quotes, as a state or as a family of them.
    pub is_bare_label: bool,
    pub entity: Option<Entity>,
}

/// An automaton or a measure, or a family of them, by its group in the network's set of those.
#[derive(Clone, Copy)]
pub(crate) enum Entity {
    Automaton(usize),
    Measure(usize),
}

impl Entity {
    fn with_article(self) -> &'static str {
        if let Entity::Automaton(_) = self { "an automaton" } else { "a measure" }
    }
}

impl Meaning {
    pub fn is_member(&self) -> bool {
        self.is_label || matches!(self.member, [Some(_), _] | [_, Some(_)])
    }

    pub fn as_member(&self, symbol: Symbol) -> Option<Value> {
        if self.is_label { Some(Value::Label(symbol)) } else { self.is_member().then_some(Value::Member(self.member)) }
    }

    pub fn is_family(&self) -> bool {
        matches!(self.family, [Some(_), _] | [_, Some(_)])
    }
}

impl Evaluator<'_> {
    pub(super) fn declare_definitions(&mut self) {
        for (index, named) in self.definitions.iter().enumerate() {
            let what = named.role.with_article();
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
        let defined = meaning.definition.map(|at| self.definitions[at].role.with_article());
        let defined =
            defined.or(meaning.entity.map(Entity::with_article)).or(meaning.is_bare_label.then_some("a state"));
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
        set.push(group);
    }

    /// Turns the members of a set into states that any automaton may have.
    pub(super) fn release_states(&mut self, set: &Set, spellings: &[Symbol]) {
        self.meanings.resize(self.symbols.count(), Meaning::default());
        for group in &set.groups {
            let meaning = &mut self.meanings[self.symbols.intern(&group.name).0];
            (meaning.member, meaning.family, meaning.bare) = Default::default();
            meaning.is_bare_label |= !group.quoted;
        }
        spellings.iter().for_each(|symbol| self.meanings[symbol.0].is_label = true);
    }

    /// Declares an automaton or a measure, once all states have been.
    pub fn declare_entity(&mut self, name: Name, entity: Entity) -> Outcome<()> {
        self.meanings.resize(self.symbols.count(), Meaning::default());
        if let Some(earlier) = self.role(name.symbol) {
            return Err(self.clash(name, &earlier, entity.with_article()));
        }
        self.meanings[name.symbol.0].entity = Some(entity);
        Ok(())
    }

    /// Gives an automaton another name, unless the model has its own use for it.
    pub fn declare_alias(&mut self, spelling: &str, mentions: &Mentions, entity: Entity) {
        if let Some(symbol) = self.symbols.find(spelling)
            && self.role(symbol).is_none()
            && mentions.locals.iter().all(|local| local.symbol != symbol)
        {
            self.meanings[symbol.0].entity = Some(entity);
        }
    }

    /// The first name of a measure or a result within a place.
    pub fn measure_within(&self, mentions: &Mentions, place: Place) -> Option<Place> {
        let is_measure = |name: &Name| matches!(self.meanings[name.symbol.0].entity, Some(Entity::Measure(_)));
        let mut inside =
            mentions.uses.iter().map(|used| used.0).filter(|name| place.range().contains(&name.place.range().start));
        inside.find(is_measure).map(|name| name.place)
    }

    /// Whether a spelling has been declared as anything.
    pub fn is_declared(&self, symbol: Symbol) -> bool {
        let meaning = self.meanings[symbol.0];
        meaning.definition.is_some() || meaning.is_member() || meaning.is_family()
    }

    /// Reports each name that is unknown or misused. Evaluation then fails on those without a word.
    pub fn check_names(&mut self, mentions: &Mentions) {
        self.meanings.resize(self.symbols.count(), Meaning::default());
        for name in mentions.events.iter().filter(|name| !self.network.event_symbols.contains(&name.symbol)) {
            let spelling = self.symbols.spelling(name.symbol);
            let help = match nearest(spelling, self.network.events.groups.iter().map(|group| &*group.name)) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("a `san` declares it as `event {spelling} = RATE;`"),
            };
            self.report.error_with_help(name.place, format!("unknown event `{spelling}`"), help);
        }
        for &local in &mentions.locals {
            // Where variables run, a measure has no value, so one may well be called `n`.
            let is_measure = matches!(self.meanings[local.symbol.0].entity, Some(Entity::Measure(_)));
            if let Some(role) = self.role(local.symbol).filter(|_| !is_measure) {
                self.clash(local, &role, "a variable");
            }
        }
        let mut unknown = 0;
        for &(name, usage) in &mentions.uses {
            let meaning = self.meanings[name.symbol.0];
            let given = if let Usage::Call { arguments } = usage { arguments } else { 0 };
            match (usage, meaning.definition) {
                (Usage::Quoted, _) if meaning.is_member() => {}
                (Usage::Plain, None) if meaning.bare.is_some() || meaning.is_bare_label || meaning.entity.is_some() => {
                }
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
        let network = &self.network;
        let sets = self.sets.iter().chain([&network.automata, &network.measures]);
        let groups = sets.chain(network.locals.iter().map(|local| &local.set)).flat_map(|set| &set.groups);
        let (message, suggestion) = match usage {
            Usage::Call { .. } if Question::named(spelling).is_some() => {
                (format!("`{spelling}` can stand only in an `assert`, and not inside another such question"), None)
            }
            Usage::Plain if network.event_symbols.contains(&name.symbol) => {
                (format!("`{spelling}` is an event, which has no value"), Some(format!("throughput({spelling})")))
            }
            Usage::Call { .. } if meaning.is_family() || meaning.entity.is_some() => {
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
}
