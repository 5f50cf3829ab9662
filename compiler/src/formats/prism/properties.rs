//! The grammar of PRISM's properties, and the questions that they ask.

use super::expressions::{Shape, Tree, expression};
use super::scope::Scope;
use super::syntax::{File, Type, quoted};
use super::system::{Rewards, System};
use crate::diagnostics::{Outcome, Place};
use crate::formats::tokens::{Kind, Token, Tokens};
use crate::formats::unknown;
use crate::property::Question;
use kronmark_runtime::network::Expr;

const SUPPORTED: &str = "the properties are `S=?`; `P=?` with `F` or `U`; and `R=?` with `S`, `I=`, `C<=` or `F`";

pub(super) struct Written<'t> {
    pub name: Option<Token<'t>>,
    pub place: Place,
    form: Form<'t>,
}

enum Form<'t> {
    Steady(Tree<'t>),
    /// The condition, the goal, and the earliest and the latest time.
    Until(Option<Tree<'t>>, Tree<'t>, [Option<Tree<'t>>; 2]),
    /// The structure's name or number, and the operator with its operand.
    Reward(Option<Tree<'t>>, &'t str, Option<Tree<'t>>),
}

/// Reads a list of properties, adding its constants and labels to the model's.
pub(super) fn parse<'t>(tokens: &mut Tokens<'t, '_>, file: &mut File<'t>) -> Outcome<Vec<Written<'t>>> {
    let mut all = Vec::new();
    while !tokens.is_done() {
        if tokens.eat(";") || file.definition(tokens)? {
            continue;
        }
        let is_named = tokens.next.kind == Kind::Text && tokens.ahead(1) == ":";
        let name = is_named.then(|| quoted(tokens)).transpose()?;
        tokens.eat(":");
        let first = tokens.next.place;
        let form = form(tokens)?;
        all.push(Written { name, place: tokens.since(first), form });
        if tokens.next.kind == Kind::Mark && !tokens.is(";") {
            return refuse(tokens, &format!("`{}` after a property", tokens.next.text));
        }
    }
    if all.is_empty() { Err(tokens.expected("a property, such as `S=? [ n > 0 ]`")) } else { Ok(all) }
}

fn refuse<T>(tokens: &mut Tokens, what: &str) -> Outcome<T> {
    Err(tokens.report.error_with_help(tokens.next.place, format!("{what} is not supported"), SUPPORTED))
}

fn form<'t>(tokens: &mut Tokens<'t, '_>) -> Outcome<Form<'t>> {
    let operator = tokens.next.text;
    if !matches!(operator, "P" | "S" | "R") {
        return refuse(tokens, &format!("a property that begins with `{operator}`"));
    }
    tokens.take();
    let structure = (operator == "R" && tokens.eat("{")).then(|| expression(tokens)).transpose()?;
    if structure.is_some() {
        tokens.expect("}")?;
    }
    if let mark @ ("<" | "<=" | ">" | ">=" | "min" | "max") = tokens.next.text {
        return refuse(tokens, &format!("`{operator}{mark}`"));
    }
    ["=", "?", "["].iter().try_for_each(|mark| tokens.expect(mark))?;
    let form = match (operator, tokens.next.text, tokens.ahead(1)) {
        ("S", ..) => Form::Steady(expression(tokens)?),
        ("P", ..) => path(tokens)?,
        (_, "S", _) => Form::Reward(structure, tokens.take().text, None),
        (_, kind @ "I", "=") | (_, kind @ "C", "<=") => {
            (_, _) = (tokens.take(), tokens.take());
            Form::Reward(structure, kind, Some(expression(tokens)?))
        }
        (_, "F", "<=" | "<" | ">=" | ">" | "[" | "=") => return refuse(tokens, "`F` with a time, in a reward,"),
        (_, "F", _) => Form::Reward(structure, tokens.take().text, Some(state(tokens)?)),
        (_, "C", _) => return refuse(tokens, "the total reward `C`, without `<=`,"),
        (_, other, _) => return refuse(tokens, &format!("`{other}` in a reward")),
    };
    match tokens.next.text {
        "{" => refuse(tokens, "a filter"),
        "U" | "W" | "R" => refuse(tokens, &format!("the path operator `{}` here", tokens.next.text)),
        _ => tokens.expect("]").map(|()| form),
    }
}

/// A condition on the state, where a path formula could stand.
fn state<'t>(tokens: &mut Tokens<'t, '_>) -> Outcome<Tree<'t>> {
    let opening = (0..8).take_while(|&count| matches!(tokens.ahead(count), "(" | "!")).count();
    match tokens.ahead(opening) {
        operator @ ("G" | "X") => refuse(tokens, &format!("the path operator `{operator}`")),
        "F" => refuse(tokens, "a nested path operator `F`"),
        _ => expression(tokens),
    }
}

fn path<'t>(tokens: &mut Tokens<'t, '_>) -> Outcome<Form<'t>> {
    let holding = (!tokens.eat("F")).then(|| state(tokens)).transpose()?;
    if let (Some(_), operator @ ("W" | "R")) = (&holding, tokens.next.text) {
        return refuse(tokens, &format!("the path operator `{operator}`"));
    } else if holding.is_some() {
        tokens.expect("U")?;
    }
    let mark = tokens.next.text;
    let is_bounded = matches!(mark, "<=" | "<" | ">=" | ">" | "=" | "[") && tokens.eat(mark);
    let first = is_bounded.then(|| expression(tokens)).transpose()?;
    let times = match mark {
        "<=" | "<" => [None, first],
        "=" => [first.clone(), first],
        "[" => {
            tokens.expect(",")?;
            let last = expression(tokens)?;
            tokens.expect("]")?;
            [first, Some(last)]
        }
        _ => [first, None],
    };
    Ok(Form::Until(holding, state(tokens)?, times))
}

impl<'t> Written<'t> {
    pub fn resolve(&self, scope: &mut Scope<'t>, system: &System) -> Outcome<Question<Expr>> {
        Ok(match &self.form {
            Form::Steady(condition) => Question::Steady(scope.typed(condition, Type::Bool)?),
            Form::Until(holding, goal, [earliest, latest]) => {
                let holding = holding.as_ref().map(|tree| scope.typed(tree, Type::Bool)).transpose()?;
                let holding = holding.filter(|&condition| scope.graph.as_constant(condition) != Some(1.0));
                let after = earliest.as_ref().map_or(Ok(0.0), |tree| time(scope, tree))?;
                let by = latest.as_ref().map(|tree| time(scope, tree)).transpose()?;
                if let Some(by) = by.filter(|&by| by < after) {
                    return Err(scope.report.error(self.place, format!("the interval from {after} to {by} is empty")));
                }
                Question::Until { holding, goal: scope.typed(goal, Type::Bool)?, after, by }
            }
            Form::Reward(structure, operator, operand) => {
                let rewards = self.rewards(scope, system, structure.as_ref())?;
                match (*operator, operand) {
                    (_, None) => Question::Steady(rewards.rate),
                    ("I", Some(tree)) => Question::At(rewards.of_state, time(scope, tree)?),
                    ("C", Some(tree)) => Question::Accumulated(rewards.rate, time(scope, tree)?),
                    (_, Some(goal)) => Question::Before { reward: rewards.rate, goal: scope.typed(goal, Type::Bool)? },
                }
            }
        })
    }

    fn rewards<'s>(
        &self,
        scope: &mut Scope<'t>,
        system: &'s System,
        which: Option<&Tree<'t>>,
    ) -> Outcome<&'s Rewards<'s>> {
        if let Some(&Tree { shape: Shape::Label(name), place }) = which {
            let names = system.rewards.iter().filter_map(|rewards| rewards.name);
            let found = system.rewards.iter().find(|rewards| rewards.name == Some(name));
            return found.ok_or_else(|| unknown(scope.report, "reward structure", name, place, names));
        }
        let number = which.map_or(Ok(1.0), |tree| scope.number(tree, Type::Int))?;
        let found = (number as usize).checked_sub(1).and_then(|index| system.rewards.get(index));
        found
            .ok_or_else(|| scope.report.error(self.place, format!("the model has no reward structure number {number}")))
    }
}

fn time<'t>(scope: &mut Scope<'t>, tree: &Tree<'t>) -> Outcome<f64> {
    match scope.number(tree, Type::Double)? {
        time if time >= 0.0 && time.is_finite() => Ok(time),
        time => Err(scope.report.error(tree.place, format!("a time is finite and not negative, but this is {time}"))),
    }
}
