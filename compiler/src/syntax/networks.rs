//! The grammar of automata, events, measures and assertions.

use super::cursor::Parser;
use super::lexer::Kind;
use super::tree::{
    Automaton, Binder, Domain, Expr, ExprKind, Family, Formula, Move, Node, Part, Question, Reference, Section, Trigger,
};
use crate::diagnostics::{Failed, Outcome, counted};

impl Parser<'_> {
    /// A name and any indices, as in `Client[i in 0..N]`. The indices stay in scope to the end of the level.
    pub fn family(&mut self, doc: Option<String>) -> Outcome<Family> {
        self.at += 1;
        let (name, mut binders) = (self.new_name()?, Vec::<Binder>::new());
        let earlier_uses = self.mentions.uses.len();
        while self.kind() == Kind::Open(b'[') {
            binders.extend(self.enclosed(b'[', |parser| Ok(parser.separated(Self::binder)))?);
        }
        let mut uses = self.mentions.uses[earlier_uses..].iter().map(|used| used.0);
        if let Some(used) = uses.find(|used| binders.iter().any(|binder| binder.name.symbol == used.symbol)) {
            return Err(self.report.error(used.place, "the range of one index cannot depend on another"));
        }
        for binder in &binders {
            if !matches!(binder.domain, Domain::Range(_)) {
                return Err(self.report.error(binder.place, "a family's index takes a range, such as `0..N`"));
            }
            self.bind(binder.name)?;
        }
        Ok(Family { name, doc, binders })
    }

    /// An `event`, a `measure` or a `result`.
    pub fn formula(&mut self, doc: Option<String>) -> Outcome<Formula> {
        self.nested(|parser| {
            let is_result = parser.word() == "result";
            let family = parser.family(doc)?;
            parser.expect(Kind::Mark(b'='), "`=`")?;
            Ok(Formula { family, is_result, value: parser.expression()? })
        })
    }

    pub fn claim(&mut self) -> Outcome<Expr> {
        self.expect(Kind::Mark(b'='), "`=`")?;
        self.expression()
    }

    pub fn assertion(&mut self) -> Outcome<Expr> {
        self.at += 1;
        self.in_assertion = true;
        let condition = self.expression();
        self.in_assertion = false;
        condition
    }

    /// The arguments of `steady`, `at` or `mean_time`, which do not nest.
    pub fn question(&mut self, question: Question) -> Outcome<ExprKind> {
        let keyword = self.at - 1;
        self.in_assertion = false;
        let arguments = self.arguments();
        self.in_assertion = true;
        let (arguments, wanted) = (arguments?, 1 + usize::from(question == Question::At));
        if arguments.len() != wanted {
            let (name, wanted) = (self.spelling_at(keyword), counted(wanted, "argument"));
            let message = format!("`{name}` takes {wanted}, not {}", arguments.len());
            return Err(self.report.error(self.tokens[keyword].place, message));
        }
        Ok(ExprKind::Question(question, arguments))
    }

    pub fn automaton(&mut self, doc: Option<String>) -> Outcome<Automaton> {
        self.nested(|parser| {
            let family = parser.family(doc)?;
            let (mut states, mut parts) = (None, Vec::new());
            for part in parser.block(b'{', Self::part)? {
                match part {
                    Node::Item(Part::States(section)) if states.is_none() => states = Some(section),
                    other => parts.push(other),
                }
            }
            match states {
                Some(states) => Ok(Automaton { family, states, parts }),
                None if parser.report.has_errors() => Err(Failed),
                None => {
                    let help = "add `states { A, B }` or `states 0..N;`, outside any `for` or `if`";
                    Err(parser.report.error_with_help(family.name.place, "this automaton has no `states`", help))
                }
            }
        })
    }

    fn part(&mut self) -> Outcome<Part> {
        let keyword = self.place();
        // A state may be called `start`.
        let word = if self.ahead(1) == Kind::ThinArrow { "" } else { self.word() };
        self.at += usize::from(matches!(word, "states" | "start" | "blocks"));
        match word {
            "states" => Ok(Part::States(Section { keyword, content: self.members()? })),
            "start" => Ok(Part::Start(Section { keyword, content: self.row()? })),
            "blocks" => self.event().map(Part::Blocks),
            _ => self.step().map(Part::Move),
        }
    }

    fn step(&mut self) -> Outcome<Move> {
        let from = self.expression()?;
        self.expect(Kind::ThinArrow, "`->`")?;
        let to = self.expression()?;
        let trigger = if self.eat_word("at") {
            Trigger::Rate(self.expression()?)
        } else if self.eat_word("on") {
            Trigger::Event(self.event()?, self.eat_word("with").then(|| self.expression()).transpose()?)
        } else {
            return Err(self.expected("`at RATE` or `on EVENT`"));
        };
        if let word @ ("at" | "on" | "with") = self.word() {
            let help = "a move is `A -> B at RATE`, `A -> B on EVENT` or `A -> B on EVENT with PROBABILITY`";
            return Err(self.report.error_with_help(self.place(), format!("`{word}` cannot stand here"), help));
        }
        Ok(Move { place: self.since(from.place), from, to, trigger })
    }

    /// An event's name and indices. Events have names of their own, so one may be called like its rate.
    pub fn event(&mut self) -> Outcome<Reference> {
        if self.kind() != Kind::Word {
            return Err(self.expected("the name of an event"));
        }
        let name = self.take_name();
        self.mentions.events.push(name);
        Ok(Reference { name, indices: self.indices()?, place: self.since(name.place) })
    }
}
