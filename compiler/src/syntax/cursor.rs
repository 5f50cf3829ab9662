//! The parser's position in the tokens, and the small steps that all of the grammar takes.

use super::lexer::{Kind, Token, tokenize};
use super::tree::{Attribute, AttributeKind, Mentions, Name, PlainRow};
use super::{Symbol, Symbols};
use crate::diagnostics::{Failed, Outcome, Place, Report};
use crate::limits;
use rustc_hash::FxHashMap;

/// Words that would be misread where a name may stand, or that Rust cannot use as one.
const RESERVED: [&str; 13] =
    ["_", "if", "else", "for", "in", "true", "false", "uniform", "normalize", "self", "Self", "super", "crate"];

pub(super) struct Parser<'a> {
    pub text: &'a str,
    pub tokens: &'a [Token],
    pub at: usize,
    depth: usize,
    /// The local variables in scope, outermost first.
    pub scope: Vec<Symbol>,
    pub mentions: Mentions,
    /// Whether `steady`, `at` and `mean_time` may stand here.
    pub in_assertion: bool,
    /// The plain rows that are still to come.
    pub rows: std::vec::IntoIter<PlainRow>,
    /// The position of each spelling among the keys that have been mentioned.
    pub keys: FxHashMap<&'a str, u32>,
    pub report: &'a mut Report,
}

/// Parses a whole text with one rule of the grammar. It fails if any error was found, even one recovered from.
pub(super) fn parse<T>(text: &str, report: &mut Report, rule: impl FnOnce(&mut Parser) -> Outcome<T>) -> Outcome<T> {
    parse_part(text, Place::new(0, text.len()), Vec::new(), report, rule)
}

/// The same for a part of a text, with the rows that came with it.
pub(super) fn parse_part<T>(
    text: &str,
    part: Place,
    mut rows: Vec<PlainRow>,
    report: &mut Report,
    rule: impl FnOnce(&mut Parser) -> Outcome<T>,
) -> Outcome<T> {
    let tokens = &tokenize(text, part, &mut rows, report)?;
    let ((scope, mentions, keys), rows) = (Default::default(), rows.into_iter());
    let mut parser = Parser { text, tokens, at: 0, depth: 0, scope, mentions, in_assertion: false, rows, keys, report };
    let parsed = rule(&mut parser)?;
    if parser.kind() != Kind::End {
        parser.expected("nothing more");
    }
    if report.has_errors() { Err(Failed) } else { Ok(parsed) }
}

/// Whether a text can be declared as a name without quotes.
pub(crate) fn is_name(text: &str) -> bool {
    let starts_well = text.starts_with(|letter| letter == '_' || unicode_ident::is_xid_start(letter));
    starts_well && text.chars().all(unicode_ident::is_xid_continue) && !RESERVED.contains(&text)
}

impl<'a> Parser<'a> {
    pub fn kind(&self) -> Kind {
        self.tokens[self.at].kind
    }

    pub fn ahead(&self, count: usize) -> Kind {
        self.tokens.get(self.at + count).map_or(Kind::End, |token| token.kind)
    }

    pub fn place(&self) -> Place {
        self.tokens[self.at].place
    }

    /// From `first` to the last token taken.
    pub fn since(&self, first: Place) -> Place {
        first.to(self.tokens[self.at - 1].place)
    }

    pub fn spelling_at(&self, token: usize) -> &'a str {
        &self.text[self.tokens[token].place.range()]
    }

    pub fn spelling(&self) -> &'a str {
        self.spelling_at(self.at)
    }

    /// The current token if it is a word, and otherwise nothing.
    pub fn word(&self) -> &'a str {
        if let Kind::Word = self.kind() { self.spelling() } else { "" }
    }

    pub fn symbols(&mut self) -> &mut Symbols {
        &mut self.mentions.symbols
    }

    /// Steps over a token, or over a whole bracketed group.
    pub fn skip(&mut self) {
        self.at = self.tokens[self.at].next as usize;
    }

    pub fn at_close(&self) -> bool {
        matches!(self.kind(), Kind::Close | Kind::End)
    }

    pub fn eat(&mut self, kind: Kind) -> bool {
        let found = self.kind() == kind;
        self.at += found as usize;
        found
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.word() == word;
        self.at += found as usize;
        found
    }

    pub fn expected(&mut self, wanted: &str) -> Failed {
        let found = match self.kind() {
            Kind::End => "the end of the text".to_owned(),
            Kind::PlainRow => format!("`{}`", &self.spelling()[..1]),
            _ => format!("`{}`", self.spelling().chars().take(40).collect::<String>()),
        };
        self.report.error(self.place(), format!("expected {wanted}, found {found}"))
    }

    pub fn expect(&mut self, kind: Kind, wanted: &str) -> Outcome<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.expected(wanted)) }
    }

    /// Takes the `,` or `;` that ends an item. It is optional after `}` and before a closing bracket.
    pub fn separator(&mut self, wanted: &str) -> Outcome<()> {
        match self.kind() {
            Kind::Mark(b',' | b';') => self.at += 1,
            _ if self.at_close() || self.spelling_at(self.at - 1).ends_with('}') => {}
            _ => return Err(self.expected(wanted)),
        }
        Ok(())
    }

    /// Runs a rule one level deeper, and afterwards drops the local variables that it introduced.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        if self.depth >= limits::NESTING {
            return Err(self.report.too_nested(self.place()));
        }
        let locals = self.scope.len();
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        self.scope.truncate(locals);
        parsed
    }

    /// Parses what is between brackets, and ends after them even when it fails.
    pub fn enclosed<T>(&mut self, opener: u8, rule: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let after = self.tokens[self.at].next as usize;
        if !self.eat(Kind::Open(opener)) {
            return Err(self.expected(&format!("`{}`", opener as char)));
        }
        let mut parsed = self.nested(rule);
        if parsed.is_ok() && self.at + 1 != after {
            parsed = Err(self.expected(&format!("`{}`", self.spelling_at(after - 1))));
        }
        self.at = after;
        parsed
    }

    /// Parses items up to a closing bracket. After a bad one it goes on from the next comma or semicolon.
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Outcome<T>) -> Vec<T> {
        let mut items = Vec::new();
        while !self.at_close() {
            if let Ok(parsed) = item(self) {
                items.push(parsed);
                if self.separator("`,`").is_ok() {
                    continue;
                }
            }
            while !self.at_close() && !self.eat(Kind::Mark(b',')) && !self.eat(Kind::Mark(b';')) {
                self.skip();
            }
        }
        items
    }

    /// Takes the current word, without the `r#` of a raw identifier.
    pub fn take_name(&mut self) -> Name {
        let (word, place) = (self.spelling(), self.place());
        self.at += 1;
        Name { symbol: self.symbols().intern(word.strip_prefix("r#").unwrap_or(word)), place }
    }

    /// A name that is being declared.
    pub fn new_name(&mut self) -> Outcome<Name> {
        match self.word().trim_start_matches("r#") {
            "" => Err(self.expected("a name")),
            word if RESERVED.contains(&word) => {
                let help = "choose another name; a state or a signal may be quoted";
                Err(self.report.error_with_help(self.place(), format!("`{word}` is a reserved word"), help))
            }
            _ => Ok(self.take_name()),
        }
    }

    /// Brings a loop variable or a parameter into scope.
    pub fn bind(&mut self, name: Name) -> Outcome<()> {
        if self.scope.len() >= limits::NESTING {
            return Err(self.report.error(name.place, format!("more than {} variables are in scope", limits::NESTING)));
        }
        self.scope.push(name.symbol);
        self.mentions.locals.push(name);
        Ok(())
    }

    /// The value of a character or string literal.
    pub fn quoted(&mut self) -> Outcome<String> {
        let value = match self.kind() {
            Kind::Letter => litrs::CharLit::parse(self.spelling()).map(|letter| letter.value().to_string()),
            Kind::Text => litrs::StringLit::parse(self.spelling()).map(|text| text.value().to_owned()),
            _ => return Err(self.expected("quoted text")),
        };
        let value = value.map_err(|error| self.report.error(self.place(), format!("bad literal: {error}")))?;
        self.at += 1;
        Ok(value)
    }

    /// A doc comment or an attribute, if one comes next.
    pub fn attribute(&mut self) -> Option<Attribute> {
        let place = self.place();
        let kind = match self.kind() {
            Kind::DocComment => {
                let comment = self.spelling();
                let end = comment.len() - if comment.starts_with("/*") { 2 } else { 0 };
                AttributeKind::Doc(comment[3..end].to_owned())
            }
            Kind::Mark(b'#') if self.ahead(1) == Kind::Open(b'[') => {
                self.at += 1;
                let inside = self.at + 1..self.tokens[self.at].next as usize - 1;
                match inside.map(|token| self.spelling_at(token)).collect::<Vec<_>>()[..] {
                    ["doc", "=", text] => litrs::StringLit::parse(text)
                        .map_or(AttributeKind::Other, |text| AttributeKind::Doc(text.value().to_owned())),
                    ["cfg", ..] => AttributeKind::Condition,
                    ["allow", ref lints @ ..] if lints.contains(&"unused") => AttributeKind::AllowUnused,
                    _ => AttributeKind::Other,
                }
            }
            _ => return None,
        };
        self.skip();
        Some(Attribute { kind, place: self.since(place) })
    }

    /// The doc comments before a part of a model, where other attributes have no meaning.
    pub fn docs(&mut self) -> Option<String> {
        let mut docs: Option<String> = None;
        while let Some(attribute) = self.attribute() {
            if let AttributeKind::Doc(line) = attribute.kind {
                docs = Some(docs.map_or_else(|| line.clone(), |earlier| earlier + "\n" + &line));
            } else {
                self.report.error(attribute.place, "an attribute belongs before the model's name");
            }
        }
        docs
    }
}
