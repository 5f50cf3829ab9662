//! Declares the states and the signals.

use crate::diagnostics::{Failed, Outcome, Place, nearest};
use crate::evaluate::Evaluator;
use crate::model::{Axis, Group, member_count};
use crate::syntax::Symbol;
use crate::syntax::tree::{Body, Expr, ExprKind, Member, MemberKind, Members, Range, Section, Side};
use kronmark_runtime::model::rules::{MAX_SIGNALS, MAX_STATES};
use std::collections::HashMap;

/// Fills in both sets, and gives the index of the `other` signal.
pub(super) fn declare(evaluator: &mut Evaluator, body: &Body) -> Outcome<Option<usize>> {
    let states = set(evaluator, body.states.as_ref(), Side::State);
    states.and(signals(evaluator, body))
}

/// Fills in the signals, once the states have been, and gives the index of the `other` signal.
pub(super) fn signals(evaluator: &mut Evaluator, body: &Body) -> Outcome<Option<usize>> {
    if !body.is_continuous() {
        set(evaluator, body.signals.as_ref(), Side::Signal)?;
    }
    let Some(other) = &body.other else {
        evaluator.sets_ready = true;
        return Ok(None);
    };
    if body.is_continuous() {
        return Err(evaluator.report.error(other.keyword, "`other` needs `signals`"));
    } else if evaluator.set(Side::Signal).first_number.is_some() {
        let help = "a range of signals is a plain integer type, which has no value to spare; name the signals";
        return Err(evaluator.report.error_with_help(other.keyword, "`other` needs named signals", help));
    }
    add_other(evaluator, &other.content)?;
    evaluator.sets_ready = true;
    Ok(evaluator.member(&other.content, Side::Signal).ok().map(|signal| signal as usize))
}

/// Makes a new name after `other` the last signal, unless it looks like a misspelling of one.
fn add_other(evaluator: &mut Evaluator, expr: &Expr) -> Outcome<()> {
    let (ExprKind::Name(symbol) | ExprKind::Quoted(symbol)) = expr.kind else { return Ok(()) };
    let quoted = matches!(expr.kind, ExprKind::Quoted(_));
    let peers = evaluator.set(Side::Signal).groups.iter().filter(|group| !group.quoted && !quoted);
    let spelling = evaluator.symbols.spelling(symbol);
    if evaluator.is_declared(symbol)
        || spelling.is_empty()
        || nearest(spelling, peers.map(|group| &*group.name)).is_some()
    {
        return Ok(());
    }
    let member = Member { doc: None, place: expr.place, kind: MemberKind::Quoted(symbol) };
    add(evaluator, Side::Signal, &member, symbol, quoted, Vec::new())
}

pub(super) fn set(evaluator: &mut Evaluator, section: Option<&Section<Members>>, side: Side) -> Outcome<()> {
    let section = section.ok_or(Failed)?;
    evaluator.sets[side as usize].place = section.keyword;
    match &section.content {
        Members::Range(range) => {
            let axis = axis(evaluator, range)?;
            if axis.first < 0 {
                let help = "for negative numbers, use an indexed name such as `{ Level[-2..=2] }`";
                let message = format!("a range of {}s cannot begin below 0", side.noun());
                return Err(evaluator.report.error_with_help(range.from.place, message, help));
            }
            make_room(evaluator, side, axis.count, range.place())?;
            let set = &mut evaluator.sets[side as usize];
            (set.first_number, set.count) = (Some(axis.first as u64), axis.count);
            Ok(())
        }
        Members::Listed(members) if members.is_empty() => {
            Err(evaluator.report.error(section.keyword, format!("a model needs at least one {}", side.noun())))
        }
        Members::Listed(members) => {
            let failures = members.iter().filter(|&listed| member(evaluator, listed, side).is_err()).count();
            if failures > 0 { Err(Failed) } else { distinct_from_families(evaluator, side) }
        }
    }
}

fn member(evaluator: &mut Evaluator, member: &Member, side: Side) -> Outcome<()> {
    match &member.kind {
        MemberKind::Quoted(symbol) => add(evaluator, side, member, *symbol, true, Vec::new()),
        MemberKind::Name(symbol, ranges) => {
            let axes = ranges.iter().map(|range| axis(evaluator, range)).collect::<Outcome<_>>()?;
            add(evaluator, side, member, *symbol, false, axes)
        }
        MemberKind::Letters(letters) => {
            make_room(evaluator, side, letters.clone().count(), member.place)?;
            letters.clone().try_for_each(|letter| {
                evaluator.charge(50, member.place)?;
                let symbol = evaluator.symbols.intern(letter.encode_utf8(&mut [0; 4]));
                add(evaluator, side, member, symbol, true, Vec::new())
            })
        }
    }
}

fn add(
    evaluator: &mut Evaluator,
    side: Side,
    member: &Member,
    symbol: Symbol,
    quoted: bool,
    axes: Vec<Axis>,
) -> Outcome<()> {
    make_room(evaluator, side, member_count(&axes), member.place)?;
    let (name, first) = (evaluator.symbols.spelling(symbol).to_owned(), evaluator.set(side).count);
    evaluator.declare(side, symbol, Group { name, quoted, axes, first, doc: member.doc.clone(), place: member.place });
    Ok(())
}

fn axis(evaluator: &mut Evaluator, range: &Range) -> Outcome<Axis> {
    match evaluator.range(range)? {
        (_, 0) => Err(evaluator.report.error(range.place(), "this range is empty")),
        (first, count) => Ok(Axis { first, count: usize::try_from(count).unwrap_or(usize::MAX) }),
    }
}

fn make_room(evaluator: &mut Evaluator, side: Side, more: usize, place: Place) -> Outcome<()> {
    let limit = if side == Side::State { MAX_STATES } else { MAX_SIGNALS };
    if more > limit - evaluator.set(side).count {
        return Err(evaluator.report.past_limit(place, &format!("{}s", side.noun()), limit));
    }
    Ok(())
}

/// Refuses `"Square[1]"` beside `Square[1..=8]`, since data would spell the two alike.
fn distinct_from_families(evaluator: &mut Evaluator, side: Side) -> Outcome<()> {
    let set = &evaluator.sets[side as usize];
    let suspects = set.groups.iter().filter(|group| group.quoted && group.name.contains('['));
    let suspects: HashMap<_, _> = suspects.map(|group| (&group.name, group.place)).collect();
    let families = set.groups.iter().filter(|group| !group.axes.is_empty() && !suspects.is_empty());
    let mut members = families.flat_map(Group::members);
    match members.find_map(|index| suspects.get_key_value(&set.name(index))) {
        Some((name, &place)) => {
            Err(evaluator.report.error(place, format!("`{name}` is declared twice as a {}", side.noun())))
        }
        None => Ok(()),
    }
}
