//! The grammar of a PRISM model.

use super::expressions::{RESERVED, Tree, expression, unquoted};
use crate::diagnostics::{Outcome, Place};
use crate::formats::tokens::{Kind, Token, Tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Int,
    Double,
    Bool,
}

#[derive(Default)]
pub(super) struct File<'t> {
    /// The word `ctmc`.
    pub keyword: Option<Place>,
    pub constants: Vec<Constant<'t>>,
    pub formulas: Vec<(Token<'t>, Tree<'t>)>,
    pub labels: Vec<(Token<'t>, Tree<'t>)>,
    pub globals: Vec<Declaration<'t>>,
    pub modules: Vec<Module<'t>>,
    pub rewards: Vec<Rewards<'t>>,
    pub init: Option<Tree<'t>>,
}

pub(super) struct Constant<'t> {
    pub name: Token<'t>,
    pub kind: Type,
    pub value: Option<Tree<'t>>,
}

pub(super) struct Declaration<'t> {
    pub name: Token<'t>,
    pub kind: Type,
    pub range: Option<[Tree<'t>; 2]>,
    pub init: Option<Tree<'t>>,
}

pub(super) struct Module<'t> {
    pub name: Token<'t>,
    /// The module that this one is a renamed copy of.
    pub base: Option<Token<'t>>,
    pub renaming: Vec<[Token<'t>; 2]>,
    pub variables: Vec<Declaration<'t>>,
    pub commands: Vec<Command<'t>>,
}

pub(super) struct Command<'t> {
    pub action: Option<Token<'t>>,
    pub guard: Tree<'t>,
    pub updates: Vec<Update<'t>>,
}

pub(super) struct Update<'t> {
    pub rate: Option<Tree<'t>>,
    pub assignments: Vec<(Token<'t>, Tree<'t>)>,
    pub place: Place,
}

pub(super) struct Rewards<'t> {
    pub name: Option<Token<'t>>,
    pub items: Vec<Reward<'t>>,
    pub place: Place,
}

pub(super) struct Reward<'t> {
    /// `None` for a state's reward, and `Some(None)` for that of the commands without an action.
    pub action: Option<Option<Token<'t>>>,
    pub guard: Tree<'t>,
    pub value: Tree<'t>,
}

pub(super) fn model<'t>(tokens: &mut Tokens<'t, '_>) -> Outcome<File<'t>> {
    let (mut file, first) = (File::default(), tokens.next.place);
    while !tokens.is_done() {
        let word = tokens.next.text;
        match word {
            _ if file.definition(tokens)? => {}
            "ctmc" | "stochastic" if file.keyword.is_none() => file.keyword = Some(tokens.take().place),
            kind @ ("dtmc" | "probabilistic" | "mdp" | "nondeterministic" | "pta" | "pomdp" | "popta" | "ctmdp"
            | "smg" | "csg" | "ma" | "lts") => {
                return Err(tokens.fail(format!("`{kind}` models are not supported; only a `ctmc` can be read")));
            }
            word @ ("system" | "observables" | "observable" | "player") => {
                return Err(tokens.fail(format!("`{word}` is not supported")));
            }
            "global" => {
                tokens.take();
                file.globals.push(declaration(tokens)?);
            }
            "module" => file.modules.push(module(tokens)?),
            "rewards" => file.rewards.push(rewards(tokens)?),
            "init" if file.init.is_none() => {
                tokens.take();
                file.init = Some(expression(tokens)?);
                tokens.expect("endinit")?;
            }
            _ => return Err(tokens.expected("`const`, `formula`, `label`, `global`, `module` or `rewards`")),
        }
    }
    match file.keyword {
        Some(_) => Ok(file),
        None if first.range().is_empty() => Err(tokens.expected("a PRISM model")),
        None => Err(tokens.report.error_with_help(
            first,
            "a PRISM model without a type is an `mdp`, which is not supported",
            "if its numbers are rates, begin the file with `ctmc`",
        )),
    }
}

impl<'t> File<'t> {
    /// Reads a constant, a formula or a label, if one comes next.
    pub fn definition(&mut self, tokens: &mut Tokens<'t, '_>) -> Outcome<bool> {
        if !["const", "rate", "prob", "formula", "label"].contains(&tokens.next.text) {
            return Ok(false);
        }
        let keyword = tokens.take().text;
        if let "formula" | "label" = keyword {
            let name = if keyword == "label" { quoted(tokens) } else { tokens.name(RESERVED) }?;
            tokens.expect("=")?;
            let list = if keyword == "label" { &mut self.labels } else { &mut self.formulas };
            list.push((name, expression(tokens)?));
        } else {
            let kind = match keyword {
                "const" if tokens.eat("bool") => Type::Bool,
                "const" if tokens.eat("int") || !tokens.eat("double") => Type::Int,
                _ => Type::Double,
            };
            let name = tokens.name(RESERVED)?;
            let value = tokens.eat("=").then(|| expression(tokens)).transpose()?;
            self.constants.push(Constant { name, kind, value });
        }
        tokens.expect(";").map(|()| true)
    }
}

pub(super) fn quoted<'t>(tokens: &mut Tokens<'t, '_>) -> Outcome<Token<'t>> {
    if tokens.next.kind == Kind::Text { Ok(unquoted(tokens.take())) } else { Err(tokens.expected("a name in quotes")) }
}

fn declaration<'t>(tokens: &mut Tokens<'t, '_>) -> Outcome<Declaration<'t>> {
    let name = tokens.name(RESERVED)?;
    tokens.expect(":")?;
    let word = tokens.next.text;
    let (kind, range) = match word {
        _ if tokens.eat("bool") => (Type::Bool, None),
        _ if tokens.eat("int") => (Type::Int, None),
        _ if tokens.eat("[") => {
            let low = expression(tokens)?;
            tokens.expect("..")?;
            let high = expression(tokens)?;
            tokens.expect("]")?;
            (Type::Int, Some([low, high]))
        }
        "clock" => return Err(tokens.fail("a `clock` is not supported")),
        _ => return Err(tokens.expected("a range such as `[0..5]`, `bool` or `int`")),
    };
    let init = tokens.eat("init").then(|| expression(tokens)).transpose()?;
    tokens.expect(";")?;
    Ok(Declaration { name, kind, range, init })
}

fn module<'t>(tokens: &mut Tokens<'t, '_>) -> Outcome<Module<'t>> {
    tokens.take();
    let name = tokens.name(RESERVED)?;
    let mut module = Module { name, base: None, renaming: Vec::new(), variables: Vec::new(), commands: Vec::new() };
    if tokens.eat("=") {
        module.base = Some(tokens.name(RESERVED)?);
        tokens.expect("[")?;
        module.renaming = tokens.separated(",", |tokens| {
            let old = tokens.name("")?;
            tokens.expect("=")?;
            Ok([old, tokens.name("")?])
        })?;
        tokens.expect("]")?;
    } else {
        while tokens.next.kind == Kind::Word && tokens.ahead(1) == ":" {
            module.variables.push(declaration(tokens)?);
        }
        while let Some(action) = action(tokens)? {
            let guard = expression(tokens)?;
            tokens.expect("->")?;
            module.commands.push(Command { action, guard, updates: tokens.separated("+", update)? });
            tokens.expect(";")?;
        }
    }
    tokens.expect("endmodule").map(|()| module)
}

/// `[name]` or `[]`, if one comes next.
fn action<'t>(tokens: &mut Tokens<'t, '_>) -> Outcome<Option<Option<Token<'t>>>> {
    if !tokens.eat("[") {
        return Ok(None);
    }
    let name = (!tokens.is("]")).then(|| tokens.name(RESERVED)).transpose()?;
    tokens.expect("]").map(|()| Some(name))
}

fn update<'t>(tokens: &mut Tokens<'t, '_>) -> Outcome<Update<'t>> {
    let first = tokens.next.place;
    let has_rate = !matches!((tokens.next.text, tokens.ahead(1), tokens.ahead(2)), ("(", _, "'") | ("true", ";", _));
    let rate = has_rate.then(|| expression(tokens)).transpose()?;
    if has_rate {
        tokens.expect(":")?;
    }
    let assignment = |tokens: &mut Tokens<'t, '_>| {
        tokens.expect("(")?;
        let name = tokens.name(RESERVED)?;
        tokens.expect("'")?;
        tokens.expect("=")?;
        let value = expression(tokens)?;
        tokens.expect(")").map(|()| (name, value))
    };
    let assignments = if tokens.eat("true") { Vec::new() } else { tokens.separated("&", assignment)? };
    Ok(Update { rate, assignments, place: tokens.since(first) })
}

fn rewards<'t>(tokens: &mut Tokens<'t, '_>) -> Outcome<Rewards<'t>> {
    let (first, mut items) = (tokens.take().place, Vec::new());
    let name = (tokens.next.kind == Kind::Text).then(|| unquoted(tokens.take()));
    let place = tokens.since(first);
    while !tokens.eat("endrewards") {
        let (action, guard) = (action(tokens)?, expression(tokens)?);
        tokens.expect(":")?;
        items.push(Reward { action, guard, value: expression(tokens)? });
        tokens.expect(";")?;
    }
    Ok(Rewards { name, items, place })
}
