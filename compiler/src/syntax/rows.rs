//! The grammar of rows and arms, and of the `for` and `if` that may stand around them.

use super::cursor::{Parser, parse_part};
use super::expressions::operator;
use super::lexer::Kind;
use super::tree::{Arm, Expr, Key, Name, Node, PlainRow, Row, RowKind, Slot};
use crate::diagnostics::{Outcome, Place};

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
        matches!(after, Kind::Arrow | Kind::ThinArrow | Kind::Mark(b':')) || operator(after).is_some()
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
            (Kind::PlainRow, _) => RowKind::Plain(self.plain_row()?),
            (_, "uniform") => {
                self.at += 1;
                RowKind::Uniform
            }
            (_, "normalize") => {
                self.at += 1;
                RowKind::Normalize(Box::new(self.nested(Self::row)?))
            }
            (_, "if") => RowKind::If(self.choice(|parser| parser.enclosed(b'{', Self::row), None)?),
            (_, "silent") if matches!(self.tokens[self.at - 1].kind, Kind::Arrow | Kind::Open(b'{')) => {
                self.at += 1;
                RowKind::Silent
            }
            (_, "mixture") if self.ahead(1) == Kind::Open(b'{') => {
                self.at += 1;
                RowKind::Mixture(self.block(b'{', Self::component)?)
            }
            // The colon tells `normal(mean: …)` from the call of a definition.
            (Kind::Word, _) if (self.ahead(1), self.ahead(3)) == (Kind::Open(b'('), Kind::Mark(b':')) => {
                let name = self.take_name();
                RowKind::Distribution(name, self.enclosed(b'(', |parser| Ok(parser.separated(Self::argument)))?)
            }
            _ => RowKind::Value(self.expression()?),
        };
        self.mentions.has_distribution |= matches!(kind, RowKind::Distribution(..) | RowKind::Mixture(_));
        Ok(Row { kind, place: self.since(place) })
    }

    fn plain_row(&mut self) -> Outcome<PlainRow> {
        self.at += 1;
        let mut row = self.rows.next().unwrap_or_default();
        for cell in &mut row.cells {
            if let Key::Spelled(key) = &mut cell.key {
                *key = self.key(cell.key_place)?;
            }
        }
        Ok(row)
    }

    /// The position of a key among those mentioned. Each spelling is parsed where it first stands.
    fn key(&mut self, place: Place) -> Outcome<u32> {
        let spelling = &self.text[place.range()];
        if let Some(&known) = self.keys.get(spelling) {
            return Ok(known);
        }
        let (mentions, position) = (&mut self.mentions, self.keys.len() as u32);
        parse_part(self.text, place, Vec::new(), self.report, |inner| {
            std::mem::swap(&mut inner.mentions, mentions);
            let key = inner.expression();
            std::mem::swap(&mut inner.mentions, mentions);
            key.map(|key| mentions.keys.push(key))
        })?;
        self.keys.insert(spelling, position);
        Ok(position)
    }

    fn argument(&mut self) -> Outcome<(Name, Expr)> {
        if (self.kind(), self.ahead(1)) != (Kind::Word, Kind::Mark(b':')) {
            return Err(self.expected("a named argument, such as `sd: 1`"));
        }
        let name = self.take_name();
        self.at += 1;
        Ok((name, self.expression()?))
    }

    fn component(&mut self) -> Outcome<(Slot, Row)> {
        let weight = self.slot()?;
        self.expect(Kind::Mark(b':'), "`:`")?;
        Ok((weight, self.row()?))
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
