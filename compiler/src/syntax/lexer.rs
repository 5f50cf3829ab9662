//! Splits text into Rust's tokens.
//!
//! Inside a macro, rustc's own lexer gives no positions for text read from a file, and diagnostics need them.

use super::plain::{self, GIVEN_ROW};
use super::tree::PlainRow;
use crate::diagnostics::{Outcome, Place, Report};
use crate::limits;
use unicode_ident::{is_xid_continue, is_xid_start};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Number,
    Letter,
    Text,
    DocComment,
    /// A whole row of numbers.
    PlainRow,
    /// An opening bracket.
    Open(u8),
    Close,
    /// Any other single ASCII mark.
    Mark(u8),
    Arrow,
    /// `->`, which is one token so that an error can show it whole.
    ThinArrow,
    Equal,
    NotEqual,
    AtMost,
    AtLeast,
    And,
    Or,
    Until,
    Through,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub place: Place,
    /// The index of the next token at the same depth, which for an opening bracket is after its partner.
    pub next: u32,
}

/// The tokens of a part of a text, with balanced brackets and a final `End`.
///
/// `rows` has any that came with the text, and gains those that are in it, so that there is one for each such token.
pub(super) fn tokenize(text: &str, part: Place, rows: &mut Vec<PlainRow>, report: &mut Report) -> Outcome<Vec<Token>> {
    let (mut tokens, mut open) = (Vec::<Token>::new(), Vec::<usize>::new());
    let text = &text[..part.end as usize];
    let bytes = text.as_bytes();
    let (mut start, mut room) = (part.start as usize, limits::TOKENS - 1);
    let (is_translated, mut given) = (!rows.is_empty(), rows.len());
    while start < bytes.len() {
        if let b' ' | b'\t'..=b'\r' = bytes[start] {
            start += 1;
            continue;
        }
        let (mut kind, mut end) = scan(text, start).map_err(|message| {
            let width = text[start..].chars().next().map_or(0, char::len_utf8);
            report.error(Place::new(start, start + width), message)
        })?;
        if let Some(Kind::Open(b'[' | b'{')) = kind {
            // An arm that is directly in a section has no variables in scope.
            let is_arm = open.len() == 2 && tokens[tokens.len() - 1].kind == Kind::Arrow;
            if given > 0 && text[start..].starts_with(GIVEN_ROW) {
                (kind, end, given) = (Some(Kind::PlainRow), start + GIVEN_ROW.len(), given - 1);
            } else if is_arm
                && !is_translated
                && let Some((row, after)) = plain::row(text, start, room)
            {
                (kind, end, room) = (Some(Kind::PlainRow), after, room - row.cells.len());
                rows.push(row);
            }
        }
        let (place, next) = (Place::new(start, end), tokens.len() as u32 + 1);
        match kind {
            Some(_) if room == 0 => return Err(report.past_limit(place, "tokens", limits::TOKENS)),
            Some(Kind::Open(_)) if open.len() == limits::NESTING => return Err(report.too_nested(place)),
            Some(Kind::Open(_)) => open.push(tokens.len()),
            Some(Kind::Close) => {
                let found = bytes[start] as char;
                let partner =
                    open.pop().ok_or_else(|| report.error(place, format!("this `{found}` closes nothing")))?;
                let wanted = closer(bytes[tokens[partner].place.start as usize]);
                if wanted != found {
                    return Err(report.error(place, format!("expected `{wanted}`, found `{found}`")));
                }
                tokens[partner].next = next;
            }
            _ => {}
        }
        if let Some(kind) = kind {
            tokens.push(Token { kind, place, next });
            room -= 1;
        }
        start = end;
    }
    if let Some(unclosed) = open.pop() {
        return Err(report.error(tokens[unclosed].place, "this bracket is never closed"));
    }
    let place = tokens.last().map_or(Place { end: part.start, ..part }, |last| last.place);
    tokens.push(Token { kind: Kind::End, place, next: tokens.len() as u32 });
    Ok(tokens)
}

fn closer(opener: u8) -> char {
    match opener {
        b'(' => ')',
        b'[' => ']',
        _ => '}',
    }
}

fn byte(bytes: &[u8], at: usize) -> u8 {
    if at < bytes.len() { bytes[at] } else { 0 }
}

/// The token that begins at `start`, or `None` for a comment or a space, and where it ends.
fn scan(text: &str, start: usize) -> Result<(Option<Kind>, usize), String> {
    let bytes = text.as_bytes();
    let (kind, length) = match (bytes[start], byte(bytes, start + 1)) {
        (b'0'..=b'9', _) => (Kind::Number, number_end(text, start) - start),
        (bracket @ (b'(' | b'[' | b'{'), _) => (Kind::Open(bracket), 1),
        (b')' | b']' | b'}', _) => (Kind::Close, 1),
        (b'/', b'/' | b'*') => return comment(text, start),
        (b'"', _) => (Kind::Text, quoted_length(&bytes[start..]).ok_or("this text has no closing `\"`")?),
        (b'\'', _) => (Kind::Letter, quoted_length(&bytes[start..]).ok_or("this character has no closing `'`")?),
        (b'r', b'"' | b'#') => raw(&text[start..]).ok_or("this raw text is not closed")?,
        (b'a'..=b'z' | b'A'..=b'Z' | b'_', _) => (Kind::Word, word_end(text, start) - start),
        (b'=', b'>') => (Kind::Arrow, 2),
        (b'-', b'>') => (Kind::ThinArrow, 2),
        (b'=', b'=') => (Kind::Equal, 2),
        (b'!', b'=') => (Kind::NotEqual, 2),
        (b'<', b'=') => (Kind::AtMost, 2),
        (b'>', b'=') => (Kind::AtLeast, 2),
        (b'&', b'&') => (Kind::And, 2),
        (b'|', b'|') => (Kind::Or, 2),
        (b'.', b'.') if byte(bytes, start + 2) == b'=' => (Kind::Through, 3),
        (b'.', b'.') => (Kind::Until, 2),
        (mark @ b'!'..=b'~', _) => (Kind::Mark(mark), 1),
        _ => match text[start..].chars().next().unwrap_or_default() {
            letter if is_xid_start(letter) => (Kind::Word, word_end(text, start) - start),
            letter if letter.is_whitespace() => return Ok((None, start + letter.len_utf8())),
            letter => return Err(format!("unexpected character {letter:?}; quote a name that is not an identifier")),
        },
    };
    Ok((Some(kind), start + length))
}

pub(super) fn word_end(text: &str, mut at: usize) -> usize {
    let bytes = text.as_bytes();
    loop {
        match byte(bytes, at) {
            b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_' => at += 1,
            0x80.. => return text[at..].find(|letter| !is_xid_continue(letter)).map_or(text.len(), |more| at + more),
            _ => return at,
        }
    }
}

fn number_end(text: &str, start: usize) -> usize {
    let bytes = text.as_bytes();
    let mut end = word_end(text, start);
    if byte(bytes, end) == b'.' && !matches!(byte(bytes, end + 1), b'.' | b'_' | b'a'..=b'z' | b'A'..=b'Z') {
        end = word_end(text, end + 1);
    }
    if let (b'e' | b'E', b'+' | b'-') = (bytes[end - 1], byte(bytes, end)) { word_end(text, end + 1) } else { end }
}

/// The length of a literal that ends with the quote that it begins with.
pub(super) fn quoted_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    while *bytes.get(at)? != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

/// A raw string or a raw identifier.
fn raw(text: &str) -> Option<(Kind, usize)> {
    let body = text[1..].trim_start_matches('#');
    let opening = text.len() - body.len();
    match body.strip_prefix('"') {
        Some(body) => Some((Kind::Text, body.find(&format!("\"{}", &text[1..opening]))? + 2 * opening + 1)),
        None if opening == 2 && body.starts_with(is_xid_start) => Some((Kind::Word, word_end(text, 2))),
        None => None,
    }
}

fn comment(text: &str, start: usize) -> Result<(Option<Kind>, usize), String> {
    let rest = &text[start..];
    if rest.starts_with("//") {
        let line = rest.lines().next().unwrap_or(rest);
        return Ok((
            (line.starts_with("///") && !line.starts_with("////")).then_some(Kind::DocComment),
            start + line.len(),
        ));
    }
    let (mut depth, mut at) = (1, 2);
    while depth > 0 {
        match rest.as_bytes().get(at..at + 2).ok_or("this comment is never closed")? {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    let is_doc = rest.starts_with("/**") && !rest.starts_with("/***") && at > 4;
    Ok((is_doc.then_some(Kind::DocComment), start + at))
}
