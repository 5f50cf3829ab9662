//! The grammar of rows and arms, and of the `for` and `if` that may stand around them.

use super::cursor::Parser;
use super::expressions::operator;
use super::lexer::Kind;
use super::tree::{Arm, Node, Row, RowKind, Slot};
use crate::diagnostics::Outcome;

const DISTRIBUTIONS: [&str; 5] = ["normal", "poisson", "exponential", "dirichlet", "mixture"];

impl Parser<'_> {
    /// Bracketed items, with any `for` and `if` around them.
    pub fn block<T>(&mut self, opener: u8, item: fn(&mut Self) -> Outcome<T>) -> Outcome<Vec<Node<T>>> {
        self.enclosed(opener, |parser| {
            Ok(parser.separated(|parser| {
                parser.docs();
                match parser.word() {
                    "" => item(parser).map(Node::Item),
                    "for" => parser.nested(|parser| {
                        parser.at += 1;
                        Ok(Node::For(parser.binders()?, parser.block(b'{', item)?))
                    }),
                    "if" if !parser.if_is_operand() => {
                        parser.choice(|parser| parser.block(b'{', item), Some(Vec::new())).map(Node::If)
                    }
                    _ => item(parser).map(Node::Item),
                }
            }))
        })
    }

    /// Whether the `if` that comes next begins a key or a longer expression, rather than standing around items.
    fn if_is_operand(&self) -> bool {
        let mut at = self.at;
        loop {
            let token = self.tokens[at];
            at = token.next as usize;
            match token.kind {
                Kind::Close | Kind::End => return false,
                Kind::Open(b'{') if self.spelling_at(at) != "else" => break,
                _ => {}
            }
        }
        let after = self.tokens[at].kind;
        matches!(after, Kind::Arrow | Kind::Mark(b':')) || operator(after).is_some()
    }

    pub fn arm(&mut self) -> Outcome<Arm> {
        let state = self.slot()?;
        self.expect(Kind::Arrow, "`=>`")?;
        Ok(Arm { state, row: self.row()? })
    }

    pub fn row(&mut self) -> Outcome<Row> {
        let place = self.place();
        let kind = match (self.kind(), self.word()) {
            (Kind::Open(b'['), _) => RowKind::Listed(self.block(b'[', Self::slot)?),
            (Kind::Open(b'{'), _) => RowKind::Keyed(self.block(b'{', Self::entry)?),
            (_, "uniform") => {
                self.at += 1;
                RowKind::Uniform
            }
            (_, "normalize") => {
                self.at += 1;
                RowKind::Normalize(Box::new(self.nested(Self::row)?))
            }
            (_, "if") => RowKind::If(self.choice(|parser| parser.enclosed(b'{', Self::row), None)?),
            (_, "silent") if self.tokens[self.at - 1].kind == Kind::Arrow => {
                return Err(self.report.error(place, "silent states are not supported"));
            }
            (_, word) if DISTRIBUTIONS.contains(&word) && self.at_distribution_arguments() => {
                let message = format!("`{word}` emissions are not supported");
                return Err(self.report.error_with_help(place, message, "declare `signals` and give each state a row"));
            }
            _ => RowKind::Value(self.expression()?),
        };
        Ok(Row { kind, place: self.since(place) })
    }

    /// Tells `normal(mean: …)` and `mixture { … }` from a definition that happens to have such a name.
    fn at_distribution_arguments(&self) -> bool {
        matches!((self.ahead(1), self.ahead(3)), (Kind::Open(b'('), Kind::Mark(b':')) | (Kind::Open(b'{'), _))
    }

    fn entry(&mut self) -> Outcome<(Slot, Slot)> {
        let key = self.slot()?;
        self.expect(Kind::Mark(b':'), "`:`")?;
        Ok((key, self.slot()?))
    }

    fn slot(&mut self) -> Outcome<Slot> {
        if matches!(self.kind(), Kind::Word) && self.eat_word("_") {
            return Ok(Slot::Blank(self.tokens[self.at - 1].place));
        }
        self.expression().map(Slot::Given)
    }
}
