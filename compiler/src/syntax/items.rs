//! The grammar of a whole model: its header, definitions, sets and sections.

use super::Symbols;
use super::cursor::{Parser, parse, parse_part};
use super::lexer::Kind;
use super::tree::{
    Block, Body, Expr, Header, Invocation, Member, MemberKind, Members, Mentions, ModelKind, Named, PlainRow, Role,
    Section,
};
use crate::diagnostics::{Failed, Outcome, Place, Report, nearest};
use kronmark_runtime::model::Precision;

/// The words that begin the items of a model.
fn items(kind: ModelKind) -> &'static [&'static str] {
    match kind {
        ModelKind::Hmm => &[
            "const",
            "let",
            "states",
            "signals",
            "other",
            "start",
            "transitions",
            "emissions",
            "end",
            "chain",
            "output",
        ],
        ModelKind::Chain => &[
            "const",
            "param",
            "let",
            "states",
            "start",
            "transitions",
            "rates",
            "measure",
            "result",
            "reachable",
            "assert",
        ],
        ModelKind::San => &["const", "param", "let", "automaton", "event", "measure", "result", "reachable", "assert"],
    }
}

/// Parses a `.km` file, or a translation with its rows.
pub(crate) fn parse_file(text: &str, rows: Vec<PlainRow>, report: &mut Report) -> Outcome<(Header, Body)> {
    parse_part(text, Place::new(0, text.len()), rows, report, |parser| {
        let mut header = parser.attributes();
        let kind = ModelKind::named(parser.word());
        header.kind = kind.ok_or_else(|| parser.expected("`hmm`, `chain` or `san`, as in `hmm Name { … }`"))?;
        parser.at += 1;
        parser.model_name(&mut header)?;
        let body = parser.body(header.kind)?;
        Ok((header, body))
    })
}

/// Parses the input of `hmm!`, `chain!` or `san!`.
pub(crate) fn parse_invocation(kind: ModelKind, text: &str, report: &mut Report) -> Outcome<(Header, Invocation)> {
    parse(text, report, |parser| {
        let mut header = Header { kind, ..parser.attributes() };
        let first = parser.place();
        if parser.eat_word("pub") {
            if parser.kind() == Kind::Open(b'(') {
                parser.skip();
            }
            header.visibility = Some(parser.since(first));
        }
        parser.model_name(&mut header)?;
        if !parser.eat(Kind::Mark(b'=')) {
            return Ok((header, Invocation::Inline(Box::new(parser.body(kind)?))));
        }
        let place = parser.place();
        let path = parser.quoted()?;
        parser.separator("`;`")?;
        Ok((header, Invocation::File(path, place)))
    })
}

/// Parses an expression that stands alone, such as the new value of a const. It adds to the symbols given.
pub(crate) fn parse_value(text: &str, symbols: Symbols, report: &mut Report) -> Outcome<(Expr, Mentions)> {
    parse(text, report, |parser| {
        parser.mentions.symbols = symbols;
        Ok((parser.expression()?, std::mem::take(&mut parser.mentions)))
    })
}

impl Parser<'_> {
    fn attributes(&mut self) -> Header {
        let mut header = Header::default();
        loop {
            let first = self.at;
            let Some(attribute) = self.attribute() else { return header };
            match (first..self.at).map(|token| self.spelling_at(token)).collect::<Vec<_>>()[..] {
                ["#", "[", "float", "(", "f32", ")", "]"] => header.precision = Some(Precision::F32),
                ["#", "[", "float", "(", "f64", ")", "]"] => header.precision = Some(Precision::F64),
                ["#", "[", "approximate", "]"] => header.is_approximate = true,
                ["#", "[", "float", ..] => {
                    self.report.error(attribute.place, "expected `#[float(f32)]` or `#[float(f64)]`");
                }
                _ => header.attributes.push(attribute),
            }
        }
    }

    fn model_name(&mut self, header: &mut Header) -> Outcome<()> {
        let name = self.new_name()?;
        (header.name, header.place) = (self.symbols().spelling(name.symbol).to_owned(), name.place);
        Ok(())
    }

    fn body(&mut self, kind: ModelKind) -> Outcome<Body> {
        let mut body = self.sections(kind.with_article(), items(kind))?;
        self.separator("nothing more")?;
        body.mentions = std::mem::take(&mut self.mentions);
        Ok(body)
    }

    /// The items in braces of something that has those which begin with these words.
    fn sections(&mut self, owner: &str, items: &[&str]) -> Outcome<Body> {
        let mut body = Body::default();
        self.enclosed(b'{', |parser| {
            while !parser.at_close() {
                let doc = parser.docs();
                let first = parser.at;
                let item = if items.contains(&parser.word()) {
                    parser.item(doc, &mut body)
                } else {
                    Err(parser.unknown_item(owner, items))
                };
                if item.and_then(|()| parser.separator("`;`")).is_err() {
                    if parser.at == first && !parser.at_close() {
                        parser.skip();
                    }
                    while !parser.at_close() && !items.contains(&parser.word()) {
                        parser.skip();
                    }
                }
            }
            Ok(())
        })?;
        Ok(body)
    }

    fn block_of(&mut self, doc: Option<String>, owner: &str, items: &[&str]) -> Outcome<Block> {
        self.nested(|parser| Ok(Block { family: parser.family(doc)?, sections: parser.sections(owner, items)? }))
    }

    fn item(&mut self, doc: Option<String>, body: &mut Body) -> Outcome<()> {
        let arms = |parser: &mut Self| parser.block(b'{', Self::arm);
        match self.word() {
            "chain" => self
                .block_of(doc, "a `chain` block", &["states", "start", "transitions", "end"])
                .map(|chain| body.chains.push(chain)),
            "output" => {
                self.block_of(doc, "an `output`", &["signals", "emissions"]).map(|output| body.outputs.push(output))
            }
            "states" => self.section(&mut body.states, Self::members),
            "signals" => self.section(&mut body.signals, Self::members),
            "other" => self.section(&mut body.other, Self::expression),
            "start" => self.section(&mut body.start, Self::row),
            "transitions" => self.section(&mut body.transitions, arms),
            "emissions" => self.section(&mut body.emissions, arms),
            "rates" => self.section(&mut body.rates, arms),
            "end" => self.section(&mut body.end, |parser| parser.block(b'{', Self::expression)),
            "reachable" => self.section(&mut body.reachable, Self::claim),
            "automaton" => self.automaton(doc).map(|automaton| body.automata.push(automaton)),
            "event" => self.formula(doc).map(|event| body.events.push(event)),
            "measure" | "result" => self.formula(doc).map(|measure| body.measures.push(measure)),
            "assert" => self.assertion().map(|condition| body.assertions.push(condition)),
            _ => self.nested(|parser| parser.definition(doc)).map(|named| body.definitions.push(named)),
        }
    }

    fn unknown_item(&mut self, owner: &str, items: &[&str]) -> Failed {
        let word = self.word();
        match word {
            "" if items.contains(&"automaton") => return self.expected("an item, such as `automaton` or `event`"),
            "" if items.contains(&"states") => return self.expected("a section, such as `states` or `transitions`"),
            "" => return self.expected("`signals` or `emissions`"),
            _ => {}
        }
        let help = match nearest(word, items.iter().copied()) {
            Some(item) => format!("did you mean `{item}`?"),
            None => format!("{owner} has `{}`", items.join("`, `")),
        };
        self.report.error_with_help(self.place(), format!("unknown section `{word}`"), help)
    }

    fn section<T>(&mut self, slot: &mut Option<Section<T>>, rule: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<()> {
        let keyword = self.place();
        if slot.is_some() {
            return Err(self.report.error(keyword, format!("`{}` is given twice", self.word())));
        }
        self.at += 1;
        *slot = Some(Section { keyword, content: rule(self)? });
        Ok(())
    }

    fn definition(&mut self, doc: Option<String>) -> Outcome<Named> {
        let role = match self.word() {
            "const" => Role::Const,
            "param" => Role::Param,
            _ => Role::Let,
        };
        self.at += 1;
        let name = self.new_name()?;
        let mut parameters = Vec::new();
        if role == Role::Let && self.kind() == Kind::Open(b'(') {
            parameters = self.enclosed(b'(', |parser| Ok(parser.separated(Self::new_name)))?;
        }
        for &parameter in &parameters {
            if self.scope.contains(&parameter.symbol) {
                return Err(self.report.error(parameter.place, "this parameter is declared twice"));
            }
            self.bind(parameter)?;
        }
        self.expect(Kind::Mark(b'='), "`=`")?;
        Ok(Named { name, role, doc, parameters, value: self.expression()? })
    }

    pub fn members(&mut self) -> Outcome<Members> {
        if self.kind() == Kind::Open(b'{') {
            self.enclosed(b'{', |parser| Ok(Members::Listed(parser.separated(Self::member))))
        } else {
            self.range().map(Members::Range)
        }
    }

    fn member(&mut self) -> Outcome<Member> {
        let doc = self.docs();
        let first = self.place();
        let kind = match self.kind() {
            _ if self.at_letters() => MemberKind::Letters(self.letters()?),
            Kind::Letter | Kind::Text => match self.quoted()?.as_str() {
                "" => return Err(self.report.error(first, "a name cannot be empty")),
                text => MemberKind::Quoted(self.symbols().intern(text)),
            },
            Kind::Number => return Err(self.number_as_member()),
            _ => {
                let (name, mut axes) = (self.new_name()?, Vec::new());
                while self.kind() == Kind::Open(b'[') {
                    axes.push(self.enclosed(b'[', Self::range)?);
                }
                if axes.len() > crate::limits::NESTING {
                    return Err(self.report.error(first, format!("more than {} indices", crate::limits::NESTING)));
                }
                MemberKind::Name(name.symbol, axes)
            }
        };
        Ok(Member { doc, place: self.since(first), kind })
    }

    fn number_as_member(&mut self) -> Failed {
        let help = "write a range without braces, as in `signals 1..=6;`, or quote the number";
        let failed = self.report.error_with_help(self.place(), "a number cannot be a name", help);
        // The other members are likely to be numbers too.
        while !self.at_close() {
            self.skip();
        }
        failed
    }
}
