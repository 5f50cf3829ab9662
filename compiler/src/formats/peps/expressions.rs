//! The grammar of PEPS's expressions.

use crate::diagnostics::{Outcome, Place};
use crate::formats::tokens::{Kind, Token, Tokens};

pub(super) const MARKS: &[&str] = &["...", "<->", "..", "==", "!=", "<=", ">=", "=<", "=>", "&&", "||", "->"];

/// The words that both dialects reserve.
pub(crate) const RESERVED: &str = "identifiers events loc syn partial reachability network continuous discrete aut stt \
    from to results st nb rw sum_rw prod_rw min max";

/// From the loosest to the tightest, as in C. PEPS has no precedence; this finds where that matters.
const LEVELS: [&[&str]; 9] = [
    &["<->"],
    &["->"],
    &["||"],
    &["&&"],
    &["^"],
    &["==", "!="],
    &["<", "<=", "=<", ">", ">=", "=>"],
    &["+", "-"],
    &["*", "/", "div", "mod"],
];

pub(super) struct Tree<'t> {
    pub shape: Shape<'t>,
    pub place: Place,
}

pub(super) enum Shape<'t> {
    Number(f64),
    Name(Reference<'t>),
    Prefix(&'t str, Box<Tree<'t>>),
    /// Operands, and the operators that apply to them from left to right. `min` and `max` are among those.
    Chain(Vec<Tree<'t>>, Vec<&'t str>),
    /// `st` or `rw`, of an automaton.
    Current(&'t str, Reference<'t>),
    /// `nb`, `sum_rw` or `prod_rw`, over some automata and perhaps only those in a state.
    Fold(&'t str, Option<[Reference<'t>; 2]>, Option<Reference<'t>>),
}

/// A name, and what follows it in brackets.
#[derive(Clone)]
pub(super) struct Reference<'t> {
    pub name: Token<'t>,
    pub indices: Vec<Span<'t>>,
}

/// A first and a last number or name. A single one is both.
pub(super) type Span<'t> = [Token<'t>; 2];

/// What a file has shown of its dialect.
#[derive(Clone, Copy, Default)]
pub(super) struct Signs {
    pub of_2003: bool,
    pub of_2007: bool,
}

pub(super) fn expression<'t>(tokens: &mut Tokens<'t, '_>, signs: &mut Signs) -> Outcome<Tree<'t>> {
    let (first, mut marks) = (tokens.next.place, Vec::new());
    let mut operands = vec![term(tokens, signs)?];
    let level = |mark: &str| LEVELS.iter().position(|level| level.contains(&mark));
    while let Some(tightness) = level(tokens.next.text) {
        let mark = tokens.take();
        signs.of_2007 |= mark.kind == Kind::Word;
        if let Some(&before) = marks.last().filter(|&&before| level(before) < Some(tightness)) {
            let message = format!("PEPS applies the `{before}` before this `{}`, though C would not", mark.text);
            return Err(tokens.report.error_with_help(mark.place, message, "add parentheses to say which is meant"));
        }
        marks.push(mark.text);
        operands.push(term(tokens, signs)?);
    }
    Ok(if marks.is_empty() {
        operands.swap_remove(0)
    } else {
        Tree { shape: Shape::Chain(operands, marks), place: tokens.since(first) }
    })
}

fn term<'t>(tokens: &mut Tokens<'t, '_>, signs: &mut Signs) -> Outcome<Tree<'t>> {
    let first = tokens.next;
    let is_keyword =
        ["(", "+", "-", "!", "min", "max", "st", "rw", "@", "%", "nb", "sum_rw", "prod_rw"].contains(&first.text);
    let shape = match first.kind {
        Kind::Number => Shape::Number(tokens.number()?),
        _ if is_keyword => tokens.nested(|tokens| compound(tokens, signs))?,
        Kind::Word => Shape::Name(reference(tokens, signs)?),
        _ => return Err(tokens.expected("an expression")),
    };
    signs.of_2007 |= matches!(first.text, "at" | "sts" | "std");
    Ok(Tree { shape, place: tokens.since(first.place) })
}

fn compound<'t>(tokens: &mut Tokens<'t, '_>, signs: &mut Signs) -> Outcome<Shape<'t>> {
    let keyword = tokens.take().text;
    signs.of_2003 |= matches!(keyword, "@" | "%");
    Ok(match keyword {
        "(" => (expression(tokens, signs)?.shape, tokens.expect(")")?).0,
        "+" | "-" | "!" => Shape::Prefix(keyword, term(tokens, signs)?.into()),
        "min" | "max" => {
            tokens.expect("(")?;
            let operands = tokens.separated(",", |tokens| expression(tokens, signs))?;
            tokens.expect(")")?;
            let marks = vec![keyword; operands.len() - 1];
            Shape::Chain(operands, marks)
        }
        "st" | "@" => Shape::Current("st", reference(tokens, signs)?),
        "rw" | "%" => Shape::Current("rw", reference(tokens, signs)?),
        _ => {
            let group = (keyword != "nb" || tokens.is("[")).then(|| group(tokens, signs)).transpose()?;
            let ends = ["div", "mod", "network", "results"].contains(&tokens.next.text);
            let has_state = keyword == "nb" || (tokens.next.kind == Kind::Word && !ends);
            Shape::Fold(keyword, group, has_state.then(|| reference(tokens, signs)).transpose()?)
        }
    })
}

/// `[A..B]`, or `[P[D]]` with that as both ends.
fn group<'t>(tokens: &mut Tokens<'t, '_>, signs: &mut Signs) -> Outcome<[Reference<'t>; 2]> {
    tokens.expect("[")?;
    let first = reference(tokens, signs)?;
    let is_range = tokens.eat("..") || tokens.eat("...");
    signs.of_2007 |= !is_range;
    let last = if is_range { reference(tokens, signs)? } else { first.clone() };
    tokens.expect("]").map(|()| [first, last])
}

pub(super) fn reference<'t>(tokens: &mut Tokens<'t, '_>, signs: &mut Signs) -> Outcome<Reference<'t>> {
    let (name, mut indices) = (tokens.name(RESERVED)?, Vec::new());
    while tokens.eat("[") {
        let index = span(tokens)?;
        signs.of_2003 |= index[0].place != index[1].place;
        indices.push(index);
        tokens.expect("]")?;
    }
    signs.of_2007 |= indices.len() > 1;
    Ok(Reference { name, indices })
}

pub(super) fn span<'t>(tokens: &mut Tokens<'t, '_>) -> Outcome<Span<'t>> {
    let first = value(tokens)?;
    Ok([first, if tokens.eat("..") || tokens.eat("...") { value(tokens)? } else { first }])
}

/// A name or a number.
pub(super) fn value<'t>(tokens: &mut Tokens<'t, '_>) -> Outcome<Token<'t>> {
    let token = tokens.next;
    match token.kind {
        Kind::Number => tokens.number().map(|_| token),
        Kind::Word => tokens.name(RESERVED),
        _ => Err(tokens.expected("a name or a number")),
    }
}
