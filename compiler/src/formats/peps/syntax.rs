//! The grammar of a PEPS model: the union of the dialects of 2003 and 2007.

use super::expressions::{RESERVED, Reference, Signs, Span, Tree, expression, reference, span, value};
use crate::diagnostics::{Outcome, Place};
use crate::formats::tokens::{Kind, Token, Tokens};

pub(super) struct File<'t> {
    pub identifiers: Vec<(Token<'t>, Definition<'t>)>,
    pub events: Vec<Event<'t>>,
    pub is_partial: bool,
    pub reachability: Tree<'t>,
    pub name: Token<'t>,
    pub automata: Vec<Automaton<'t>>,
    pub results: Vec<(Token<'t>, Tree<'t>)>,
    pub signs: Signs,
}

pub(super) enum Definition<'t> {
    Domain(Vec<Span<'t>>),
    Function(Tree<'t>),
}

pub(super) struct Event<'t> {
    pub is_local: bool,
    pub family: Reference<'t>,
    pub rate: Token<'t>,
}

pub(super) struct Automaton<'t> {
    pub family: Reference<'t>,
    pub states: Vec<State<'t>>,
}

/// A `stt`, or a `from` that adds arcs to one.
pub(super) struct State<'t> {
    pub is_new: bool,
    pub family: Reference<'t>,
    pub reward: Option<Token<'t>>,
    pub arcs: Vec<Arc<'t>>,
}

pub(super) struct Arc<'t> {
    pub target: Target<'t>,
    pub condition: Option<Token<'t>>,
    pub labels: Vec<Label<'t>>,
}

pub(super) enum Target<'t> {
    Named(Reference<'t>),
    /// So many states on, within the source's family.
    Relative(i64),
}

pub(super) struct Label<'t> {
    pub event: Reference<'t>,
    pub weight: Option<Token<'t>>,
    pub condition: Option<Token<'t>>,
    pub place: Place,
}

pub(super) fn model<'t>(tokens: &mut Tokens<'t, '_>) -> Outcome<File<'t>> {
    let signs = &mut Signs { of_2003: !tokens.eat("identifiers"), of_2007: false };
    let (mut identifiers, mut events, mut automata, mut results) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    while !tokens.eat("events") {
        let name = assigned(tokens, "events")?;
        identifiers.push((name, definition(tokens, signs)?));
        tokens.expect(";")?;
    }
    while events.is_empty() || tokens.is("loc") || tokens.is("syn") {
        events.push(event(tokens, signs)?);
    }
    let is_partial = tokens.eat("partial");
    ["reachability", "="].iter().try_for_each(|word| tokens.expect(word))?;
    let reachability = expression(tokens, signs)?;
    [";", "network"].iter().try_for_each(|word| tokens.expect(word))?;
    let name = tokens.name(RESERVED)?;
    tokens.expect("(")?;
    if tokens.is("discrete") {
        return Err(tokens.fail("a `discrete` network is not supported; only a `continuous` one can be read"));
    }
    ["continuous", ")"].iter().try_for_each(|word| tokens.expect(word))?;
    while automata.is_empty() || tokens.is("aut") {
        tokens.expect("aut")?;
        let (family, mut states) = (reference(tokens, signs)?, Vec::new());
        while states.is_empty() || tokens.is("stt") || tokens.is("from") {
            states.push(state(tokens, signs)?);
        }
        automata.push(Automaton { family, states });
    }
    signs.of_2007 |= tokens.is_done();
    if !tokens.is_done() && !tokens.eat("results") {
        return Err(tokens.expected("`to`, `stt`, `from`, `aut` or `results`"));
    }
    while !tokens.is_done() {
        results.push((assigned(tokens, "")?, expression(tokens, signs)?));
        tokens.expect(";")?;
    }
    signs.of_2007 |= tokens.saw_block_comment;
    Ok(File { identifiers, events, is_partial, reachability, name, automata, results, signs: *signs })
}

/// Reads `NAME =`, where a keyword may come instead.
fn assigned<'t>(tokens: &mut Tokens<'t, '_>, keyword: &str) -> Outcome<Token<'t>> {
    if tokens.ahead(1) != "=" && !keyword.is_empty() {
        return Err(tokens.expected(&format!("`NAME = …;` or `{keyword}`")));
    }
    let name = tokens.name(RESERVED)?;
    tokens.expect("=").map(|()| name)
}

pub(super) fn definition<'t>(tokens: &mut Tokens<'t, '_>, signs: &mut Signs) -> Outcome<Definition<'t>> {
    if !tokens.eat("[") {
        return expression(tokens, signs).map(Definition::Function);
    }
    let spans = tokens.separated(",", span)?;
    signs.of_2007 |= spans.len() > 1 || spans[0].iter().any(|bound| bound.kind == Kind::Word);
    tokens.expect("]").map(|()| Definition::Domain(spans))
}

/// A name or a number in parentheses, if one comes next.
fn bracketed<'t>(tokens: &mut Tokens<'t, '_>, signs: &mut Signs) -> Outcome<Option<Token<'t>>> {
    if !tokens.eat("(") {
        return Ok(None);
    }
    let token = value(tokens)?;
    signs.of_2003 |= token.kind == Kind::Number;
    if !tokens.eat(")") {
        return Err(tokens.expected("`)`, since an expression needs a name under `identifiers`"));
    }
    Ok(Some(token))
}

fn is_name(tokens: &Tokens) -> bool {
    tokens.next.kind == Kind::Word && RESERVED.split(' ').all(|word| !tokens.is(word))
}

fn event<'t>(tokens: &mut Tokens<'t, '_>, signs: &mut Signs) -> Outcome<Event<'t>> {
    let is_local = tokens.is("loc");
    if !tokens.eat("loc") && !tokens.eat("syn") {
        return Err(tokens.expected("`loc` or `syn`"));
    }
    let family = reference(tokens, signs)?;
    let rate = bracketed(tokens, signs)?.map_or_else(|| value(tokens), Ok)?;
    signs.of_2003 |= rate.kind == Kind::Number || is_name(tokens);
    // The list of automata that may follow says nothing that the arcs do not.
    while is_name(tokens) {
        reference(tokens, signs)?;
        tokens.eat(",");
    }
    tokens.eat(";");
    Ok(Event { is_local, family, rate })
}

fn state<'t>(tokens: &mut Tokens<'t, '_>, signs: &mut Signs) -> Outcome<State<'t>> {
    let is_new = !tokens.eat("from");
    if is_new {
        tokens.expect("stt")?;
    }
    let (family, mut arcs) = (reference(tokens, signs)?, Vec::new());
    let reward = if is_new { bracketed(tokens, signs)? } else { None };
    while tokens.eat("to") {
        let is_bracketed = tokens.eat("(");
        signs.of_2007 |= !is_bracketed;
        let (target, condition, mut labels) = (target(tokens, signs)?, condition(tokens, signs)?, Vec::new());
        if is_bracketed {
            tokens.expect(")")?;
        }
        while labels.is_empty() || is_name(tokens) {
            let (first, event) = (tokens.next.place, reference(tokens, signs)?);
            let weight = bracketed(tokens, signs)?;
            labels.push(Label {
                event,
                weight,
                condition: self::condition(tokens, signs)?,
                place: tokens.since(first),
            });
        }
        arcs.push(Arc { target, condition, labels });
    }
    Ok(State { is_new, family, reward, arcs })
}

fn target<'t>(tokens: &mut Tokens<'t, '_>, signs: &mut Signs) -> Outcome<Target<'t>> {
    if tokens.eat("==") {
        return Ok(Target::Relative(0));
    } else if !tokens.is("+") && !tokens.is("-") {
        return reference(tokens, signs).map(Target::Named);
    }
    let (sign, place) = (tokens.take().text, tokens.next.place);
    match if tokens.eat(sign) { 1.0 } else { tokens.number()? } {
        steps if steps.fract() == 0.0 => {
            Ok(Target::Relative(steps.min(u32::MAX.into()) as i64 * if sign == "+" { 1 } else { -1 }))
        }
        _ => Err(tokens.report.error(place, "expected a whole number of states")),
    }
}

fn condition<'t>(tokens: &mut Tokens<'t, '_>, signs: &mut Signs) -> Outcome<Option<Token<'t>>> {
    signs.of_2007 |= tokens.is("/");
    tokens.eat("/").then(|| tokens.name(RESERVED)).transpose()
}
