//! The grammar of a whole model: its header, definitions, sets and sections.

use super::cursor::{Parser, parse};
use super::lexer::Kind;
use super::tree::{Body, Expr, Header, Invocation, Member, MemberKind, Members, Mentions, Named, Section};
use crate::diagnostics::{Failed, Outcome, Report, nearest};
use kronmark_runtime::model::Precision;

const ITEMS: [&str; 9] = ["const", "let", "states", "signals", "other", "start", "transitions", "emissions", "end"];

/// Parses a `.km` file.
pub(crate) fn parse_file(text: &str, report: &mut Report) -> Outcome<(Header, Body)> {
    parse(text, report, |parser| {
        let mut header = parser.attributes();
        if let kind @ ("san" | "chain") = parser.word() {
            return Err(parser.report.error(parser.place(), format!("`{kind}` models are not supported")));
        } else if !parser.eat_word("hmm") {
            return Err(parser.expected("`hmm Name { … }`"));
        }
        parser.model_name(&mut header)?;
        Ok((header, parser.body()?))
    })
}

/// Parses the input of `hmm!`.
pub(crate) fn parse_invocation(text: &str, report: &mut Report) -> Outcome<(Header, Invocation)> {
    parse(text, report, |parser| {
        let mut header = parser.attributes();
        let first = parser.place();
        if parser.eat_word("pub") {
            if parser.kind() == Kind::Open(b'(') {
                parser.skip();
            }
            header.visibility = Some(parser.since(first));
        }
        parser.model_name(&mut header)?;
        if !parser.eat(Kind::Mark(b'=')) {
            return Ok((header, Invocation::Inline(Box::new(parser.body()?))));
        }
        let place = parser.place();
        let path = parser.quoted()?;
        parser.separator("`;`")?;
        Ok((header, Invocation::File(path, place)))
    })
}

/// Parses an expression that stands alone, such as the new value of a const.
pub(crate) fn parse_value(text: &str, report: &mut Report) -> Outcome<(Expr, Mentions)> {
    parse(text, report, |parser| Ok((parser.expression()?, std::mem::take(&mut parser.mentions))))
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

    fn body(&mut self) -> Outcome<Body> {
        let mut body = Body::default();
        self.enclosed(b'{', |parser| {
            while !parser.at_close() {
                parser.docs();
                let first = parser.at;
                if parser.item(&mut body).and_then(|()| parser.separator("`;`")).is_err() {
                    if parser.at == first && !parser.at_close() {
                        parser.skip();
                    }
                    while !parser.at_close() && !ITEMS.contains(&parser.word()) {
                        parser.skip();
                    }
                }
            }
            Ok(())
        })?;
        self.separator("nothing more")?;
        body.mentions = std::mem::take(&mut self.mentions);
        Ok(body)
    }

    fn item(&mut self, body: &mut Body) -> Outcome<()> {
        match self.word() {
            "const" | "let" => self.nested(Self::definition).map(|named| body.definitions.push(named)),
            "states" => self.section(&mut body.states, Self::members),
            "signals" => self.section(&mut body.signals, Self::members),
            "other" => self.section(&mut body.other, Self::expression),
            "start" => self.section(&mut body.start, Self::row),
            "transitions" => self.section(&mut body.transitions, |parser| parser.block(b'{', Self::arm)),
            "emissions" => self.section(&mut body.emissions, |parser| parser.block(b'{', Self::arm)),
            "end" => self.section(&mut body.end, |parser| parser.block(b'{', Self::expression)),
            "chain" => Err(self.report.error(self.place(), "`chain` blocks are not supported")),
            "" => Err(self.expected("a section, such as `states` or `transitions`")),
            word => {
                let help = match nearest(word, ITEMS) {
                    Some(item) => format!("did you mean `{item}`?"),
                    None => format!("an `hmm` has `{}`", ITEMS.join("`, `")),
                };
                Err(self.report.error_with_help(self.place(), format!("unknown section `{word}`"), help))
            }
        }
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

    fn definition(&mut self) -> Outcome<Named> {
        let is_const = self.word() == "const";
        self.at += 1;
        let name = self.new_name()?;
        let mut parameters = Vec::new();
        if !is_const && self.kind() == Kind::Open(b'(') {
            parameters = self.enclosed(b'(', |parser| Ok(parser.separated(Self::new_name)))?;
        }
        for &parameter in &parameters {
            if self.scope.contains(&parameter.symbol) {
                return Err(self.report.error(parameter.place, "this parameter is declared twice"));
            }
            self.bind(parameter)?;
        }
        self.expect(Kind::Mark(b'='), "`=`")?;
        Ok(Named { name, is_const, parameters, value: self.expression()? })
    }

    fn members(&mut self) -> Outcome<Members> {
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
