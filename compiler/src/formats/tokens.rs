//! Tokens for other tools' formats, read one at a time.

use crate::diagnostics::{Failed, Outcome, Place, Report};
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Number,
    /// In double quotes, which are part of the token.
    Text,
    Mark,
    End,
}

/// A piece of the text.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'t> {
    pub kind: Kind,
    pub text: &'t str,
    pub place: Place,
}

pub(super) struct Tokens<'t, 'r> {
    text: &'t str,
    /// The format's marks of several characters, the longest first.
    marks: &'static [&'static str],
    pub next: Token<'t>,
    last: Place,
    depth: usize,
    /// How many have been taken, apart from those that only end an item.
    count: usize,
    pub saw_block_comment: bool,
    pub report: &'r mut Report,
}

impl<'t, 'r> Tokens<'t, 'r> {
    /// The tokens of one part of a text.
    pub fn new(text: &'t str, part: Place, marks: &'static [&'static str], report: &'r mut Report) -> Self {
        let last = Place { end: part.start, ..part };
        let next = Token { kind: Kind::End, text: "", place: last };
        let text = &text[..part.end as usize];
        let mut tokens = Tokens { text, marks, next, last, depth: 0, count: 0, saw_block_comment: false, report };
        tokens.take();
        tokens
    }

    /// The first token from an offset on, and whether a block comment comes before it.
    fn scan(&self, offset: u32) -> (Token<'t>, bool) {
        let (mut rest, mut commented) = (self.text[offset as usize..].trim_ascii_start(), false);
        while !matches!(rest.as_bytes().first(), Some(b'0'..=b'~')) {
            rest = rest.trim_start();
            if rest.starts_with("//") {
                rest = rest[rest.find(['\n', '\r']).unwrap_or(rest.len())..].trim_start();
            } else if let Some((_, after)) = rest.strip_prefix("/*").and_then(|body| body.split_once("*/")) {
                (rest, commented) = (after.trim_start(), true);
            } else {
                break;
            }
        }
        let bytes = rest.as_bytes();
        let (kind, length) = match bytes {
            [] => return (Token { kind: Kind::End, text: "", place: Place { start: offset, end: offset } }, commented),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(bytes)),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                (Kind::Word, run(bytes, 0, |byte| byte.is_ascii_alphanumeric() || byte == b'_'))
            }
            [b'"', ..] => text_length(bytes).map_or((Kind::Mark, 1), |length| (Kind::Text, length)),
            _ => match self.marks.iter().find(|mark| rest.starts_with(**mark)) {
                Some(mark) => (Kind::Mark, mark.len()),
                None => (Kind::Mark, rest.chars().next().map_or(1, char::len_utf8)),
            },
        };
        let start = self.text.len() - rest.len();
        (Token { kind, text: &rest[..length], place: Place::new(start, start + length) }, commented)
    }

    #[inline]
    pub fn take(&mut self) -> Token<'t> {
        let end = self.next.place.end as usize;
        // Half of the tokens in a large file are these.
        let mut next = if let Some(b',' | b']') = self.text.as_bytes().get(end) {
            Token { kind: Kind::Mark, text: &self.text[end..=end], place: Place::new(end, end + 1) }
        } else {
            let (next, commented) = self.scan(self.next.place.end);
            (self.saw_block_comment, self.count) = (self.saw_block_comment | commented, self.count + 1);
            next
        };
        if self.count > limits::TOKENS && next.kind != Kind::End {
            self.report.past_limit(self.next.place, "tokens", limits::TOKENS);
            self.text = &self.text[..end];
            next = self.scan(end as u32).0;
        }
        self.last = self.next.place;
        std::mem::replace(&mut self.next, next)
    }

    /// The text of the token that is this many after the next.
    pub fn ahead(&self, count: usize) -> &'t str {
        (0..count).fold(self.next, |token, _| self.scan(token.place.end).0).text
    }

    #[inline]
    pub fn is(&self, text: &str) -> bool {
        self.next.text == text
    }

    pub fn is_done(&self) -> bool {
        self.next.kind == Kind::End
    }

    #[inline]
    pub fn eat(&mut self, text: &str) -> bool {
        self.is(text) && self.take().kind != Kind::End
    }

    pub fn expect(&mut self, text: &str) -> Outcome<()> {
        if self.eat(text) {
            return Ok(());
        } else if text == ";" && self.count <= limits::TOKENS {
            // What follows may be lines away from where the mark was forgotten.
            return Err(self.report.error(self.last, format!("expected `;` after this, found {}", self.found())));
        }
        Err(self.expected(&format!("`{text}`")))
    }

    pub fn expect_end(&mut self) -> Outcome<()> {
        if self.is_done() && self.count <= limits::TOKENS { Ok(()) } else { Err(self.expected("nothing more")) }
    }

    /// A word that is not one of the space-separated `reserved`.
    pub fn name(&mut self, reserved: &str) -> Outcome<Token<'t>> {
        match self.next.kind {
            Kind::Word if reserved.split(' ').any(|word| self.is(word)) => {
                Err(self.fail(format!("expected a name, found the reserved word `{}`", self.next.text)))
            }
            Kind::Word => Ok(self.take()),
            _ => Err(self.expected("a name")),
        }
    }

    pub fn number(&mut self) -> Outcome<f64> {
        match self.next.text.parse::<f64>() {
            Ok(value) if self.next.kind == Kind::Number && value.is_finite() => {
                let digits = || self.next.text.split(['e', 'E']).next().unwrap_or_default();
                if value == 0.0 && digits().contains(|digit| matches!(digit, '1'..='9')) {
                    return Err(self.fail("this number is too small for `f64`"));
                }
                self.take();
                Ok(value)
            }
            _ if self.next.kind == Kind::Number => Err(self.fail("this number is too large for `f64`")),
            _ => Err(self.expected("a number")),
        }
    }

    fn found(&self) -> String {
        match self.next.text {
            "" => "the end of the text".into(),
            "\"" => "a `\"` that is never closed".into(),
            "\u{fffd}" | "\0" => "a byte that is not UTF-8 text".into(),
            text if text.starts_with(char::is_control) => format!("the control character {text:?}"),
            text => format!("`{}`", text.chars().take(40).collect::<String>()),
        }
    }

    pub fn expected(&mut self, what: &str) -> Failed {
        self.fail(format!("expected {what}, found {}", self.found()))
    }

    /// Reports an error at the next token.
    pub fn fail(&mut self, message: impl Into<String>) -> Failed {
        if self.count > limits::TOKENS {
            return Failed;
        }
        self.report.error(if self.is_done() { self.last } else { self.next.place }, message)
    }

    /// From `first` to the last token that was taken.
    pub fn since(&self, first: Place) -> Place {
        Place { start: first.start, end: self.last.end.max(first.start) }
    }

    /// Reads something one level deeper.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        if self.depth == limits::NESTING {
            return Err(self.report.too_nested(self.next.place));
        }
        self.depth += 1;
        let outcome = read(self);
        self.depth -= 1;
        outcome
    }

    /// One or more items with a mark between them.
    pub fn separated<T>(&mut self, mark: &str, mut item: impl FnMut(&mut Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(mark) {
            items.push(item(self)?);
        }
        Ok(items)
    }
}

fn run(bytes: &[u8], start: usize, belongs: impl Fn(u8) -> bool) -> usize {
    start + bytes[start..].iter().take_while(|&&byte| belongs(byte)).count()
}

fn number_length(bytes: &[u8]) -> usize {
    let digits = |start| run(bytes, start, |byte| byte.is_ascii_digit());
    let mut end = digits(0);
    if let [b'.', b'0'..=b'9', ..] = bytes[end..] {
        end = digits(end + 1);
    }
    match bytes[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits(end + 2),
        _ => end,
    }
}

fn text_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    while *bytes.get(at).filter(|&&byte| byte != b'\n')? != b'"' {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}
