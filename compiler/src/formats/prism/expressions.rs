//! The grammar of PRISM's expressions.

use crate::diagnostics::{Outcome, Place};
use crate::formats::tokens::{Kind, Token, Tokens};

pub(super) const MARKS: &[&str] = &["<=>", "=>", "->", "..", "!=", "<=", ">="];

/// The keywords that could be mistaken for a name. The letters of the property operators are allowed as names.
pub(super) const RESERVED: &str = "bool clock const ctmc double dtmc endinit endmodule endrewards endsystem false \
    formula global init int label max mdp min module rewards system true";

/// From the loosest to the tightest. `!` and `-` at levels of their own are prefixes.
const LEVELS: [&[&str]; 11] = [
    &["=>"],
    &["<=>"],
    &["|"],
    &["&"],
    &["!"],
    &["=", "!="],
    &["<", "<=", ">", ">="],
    &["+", "-"],
    &["*", "/"],
    &["^"],
    &["-"],
];

#[derive(Clone)]
pub(super) struct Tree<'t> {
    pub shape: Shape<'t>,
    pub place: Place,
}

#[derive(Clone)]
pub(super) enum Shape<'t> {
    /// A value, and whether it is written as an integer.
    Number(f64, bool),
    Truth(bool),
    Name(&'t str),
    Label(&'t str),
    Prefix(&'t str, Box<Tree<'t>>),
    /// Operands with operators of one level between them. A list keeps long sums from nesting.
    Chain(Vec<Tree<'t>>, Vec<&'t str>),
    /// `a ? b : c ? d : e` as its conditions with their values, and the last value.
    Choice(Vec<[Tree<'t>; 2]>, Box<Tree<'t>>),
    Call(Token<'t>, Vec<Tree<'t>>),
}

pub(super) fn expression<'t>(tokens: &mut Tokens<'t, '_>) -> Outcome<Tree<'t>> {
    tokens.nested(|tokens| {
        let (first, mut cases) = (tokens.next.place, Vec::new());
        let mut last = operation(tokens, 0)?;
        while tokens.eat("?") {
            cases.push([last, operation(tokens, 0)?]);
            tokens.expect(":")?;
            last = operation(tokens, 0)?;
        }
        Ok(if cases.is_empty() {
            last
        } else {
            Tree { shape: Shape::Choice(cases, last.into()), place: tokens.since(first) }
        })
    })
}

/// An operation of this level or a tighter one.
fn operation<'t>(tokens: &mut Tokens<'t, '_>, loosest: usize) -> Outcome<Tree<'t>> {
    let (first, is_prefix) = (tokens.next, |level: usize| LEVELS[level] == ["!"] || LEVELS[level] == ["-"]);
    let level_of = |mark: &str, prefix| {
        (loosest..LEVELS.len()).find(|&level| LEVELS[level].contains(&mark) && is_prefix(level) == prefix)
    };
    let mut left = match level_of(first.text, true) {
        Some(level) => {
            tokens.take();
            let operand = tokens.nested(|tokens| operation(tokens, level))?;
            Tree { shape: Shape::Prefix(first.text, operand.into()), place: tokens.since(first.place) }
        }
        None => atom(tokens)?,
    };
    while let Some(level) = level_of(tokens.next.text, false) {
        let (mut operands, mut operators) = (vec![left], Vec::new());
        while LEVELS[level].contains(&tokens.next.text) {
            operators.push(tokens.take().text);
            operands.push(operation(tokens, level + 1)?);
        }
        left = Tree { shape: Shape::Chain(operands, operators), place: tokens.since(first.place) };
    }
    Ok(left)
}

fn atom<'t>(tokens: &mut Tokens<'t, '_>) -> Outcome<Tree<'t>> {
    let first = tokens.next;
    let shape = match (first.kind, first.text) {
        (Kind::Number, digits) => Shape::Number(tokens.number()?, digits.bytes().all(|byte| byte.is_ascii_digit())),
        (Kind::Text, _) => Shape::Label(unquoted(tokens.take()).text),
        (_, "true" | "false") => Shape::Truth(tokens.take().text == "true"),
        (_, "(") => {
            tokens.take();
            let inner = expression(tokens)?;
            tokens.expect(")")?;
            inner.shape
        }
        (_, "P" | "S" | "R") if matches!((tokens.ahead(1), tokens.ahead(3)), ("{", _) | (_, "[")) => {
            return Err(tokens.fail(format!("a nested `{}` operator is not supported", first.text)));
        }
        (_, "min" | "max" | "floor" | "ceil" | "round" | "pow" | "mod" | "log" | "func") if tokens.ahead(1) == "(" => {
            let (mut function, _) = (tokens.take(), tokens.take());
            if function.text == "func" {
                function = tokens.name("")?;
                tokens.expect(",")?;
            }
            let arguments = tokens.separated(",", expression)?;
            tokens.expect(")")?;
            Shape::Call(function, arguments)
        }
        (Kind::Word, _) => Shape::Name(tokens.name(RESERVED)?.text),
        _ => return Err(tokens.expected("an expression")),
    };
    Ok(Tree { shape, place: tokens.since(first.place) })
}

pub(super) fn unquoted(token: Token<'_>) -> Token<'_> {
    Token { text: &token.text[1..token.text.len() - 1], ..token }
}
