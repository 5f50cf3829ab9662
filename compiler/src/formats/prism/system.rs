//! A PRISM model with its names resolved and its renamed modules written out.

use super::expressions::Tree;
use super::scope::{Meaning, Scope};
use super::syntax::{self, Declaration, File, Module, Type};
use crate::diagnostics::{Failed, Outcome, Place};
use crate::formats::functions::{Program, Reads, automaton_at, conjuncts, find_reads};
use crate::formats::tokens::Token;
use crate::formats::unknown;
use crate::limits;
use kronmark_runtime::network::{Binary, Expr, Node, States};
use std::collections::{BTreeMap, HashMap, HashSet};

#[derive(Default)]
pub(super) struct System<'a> {
    /// The globals first.
    pub variables: Vec<Variable<'a>>,
    pub modules: Vec<Token<'a>>,
    pub rules: Vec<Rule<'a>>,
    /// For each action, the total rate at which each of its modules offers it. The empty name is for no action.
    pub offers: BTreeMap<&'a str, BTreeMap<usize, Expr>>,
    pub rewards: Vec<Rewards<'a>>,
    /// Whether a note may start a variable at any value.
    pub starts_anywhere: bool,
}

pub(super) struct Variable<'a> {
    pub name: Token<'a>,
    pub module: Option<usize>,
    pub kind: Type,
    pub value: Expr,
    pub low: f64,
    pub high: f64,
    pub init: f64,
}

/// One update of one command.
pub(super) struct Rule<'a> {
    pub module: usize,
    pub action: &'a str,
    /// Conditions that must all hold.
    pub guard: Vec<Expr>,
    pub rate: Expr,
    pub assignments: Vec<(usize, Expr)>,
    pub place: Place,
}

pub(super) struct Rewards<'a> {
    pub name: Option<&'a str>,
    pub of_state: Expr,
    /// What is gained in a unit of time, from the state and from the transitions that leave it.
    pub rate: Expr,
    pub place: Place,
}

impl Variable<'_> {
    /// Its whole range, unless that is too wide to try each value.
    pub fn values(&self) -> Option<Vec<f64>> {
        let is_narrow = self.high - self.low < limits::MOVES as f64;
        is_narrow.then(|| (self.low as i64..=self.high as i64).map(|value| value as f64).collect())
    }
}

impl<'a> System<'a> {
    pub fn resolve(file: &'a File<'a>, scope: &mut Scope<'a>) -> Outcome<Self> {
        let mut system = System { modules: file.modules.iter().map(|it| it.name).collect(), ..System::default() };
        for constant in &file.constants {
            scope.declare(constant.name, Meaning::Constant(constant))?;
        }
        for (name, tree) in &file.formulas {
            scope.declare(*name, Meaning::Formula(tree))?;
        }
        let bodies = bodies(file, scope)?;
        let of_modules =
            bodies.iter().enumerate().map(|(at, body)| (Some(at), &body.variables, &*file.modules[at].renaming));
        let owners: Vec<_> = [(None, &file.globals, &[][..])].into_iter().chain(of_modules).collect();
        for &(module, declarations, renaming) in &owners {
            scope.enter(renaming);
            declarations.iter().try_for_each(|declaration| system.declare(scope, declaration, module))?;
        }
        scope.enter(&[]);
        // In their order, so that a long series of definitions never nests. Errors are reported, and stop us below.
        let defined = file.constants.iter().filter(|it| it.value.is_some()).map(|it| it.name);
        defined.chain(file.formulas.iter().map(|it| it.0)).for_each(|name| _ = scope.name(name.text, name.place));
        let mut variables = system.variables.iter_mut();
        for &(_, declarations, renaming) in &owners {
            scope.enter(renaming);
            declarations.iter().zip(&mut variables).for_each(|(it, variable)| _ = bound(scope, it, variable, file));
        }
        let indices = system.variables.iter().enumerate().map(|(index, it)| (it.name.text, index)).collect();
        for (module, body) in bodies.iter().enumerate() {
            scope.enter(&file.modules[module].renaming);
            body.commands.iter().for_each(|command| _ = system.command(scope, module, command, &indices));
            if system.rules.len() > limits::MOVES {
                return Err(scope.report.past_limit(body.name.place, "updates", limits::MOVES));
            }
        }
        scope.enter(&[]);
        system.total_offers(scope);
        file.rewards.iter().for_each(|rewards| _ = system.add_rewards(scope, rewards));
        if let Some(init) = file.init.as_ref().filter(|_| !scope.report.has_errors()) {
            system.start_at(scope, init)?;
        }
        system.add_labels(scope, file);
        if scope.report.has_errors() { Err(Failed) } else { Ok(system) }
    }

    fn declare(&mut self, scope: &mut Scope<'a>, declaration: &Declaration<'a>, module: Option<usize>) -> Outcome<()> {
        let (name, kind) = (scope.renamed(declaration.name), declaration.kind);
        if self.variables.len() == limits::VARIABLES {
            return Err(scope.report.past_limit(name.place, "variables", limits::VARIABLES));
        } else if let Some(owner) = module.map(|at| self.modules[at]).filter(|_| scope.has(name.text)) {
            let message = format!("the variable `{}` of `{}` has a name that is already taken", name.text, owner.text);
            return Err(scope.report.error(name.place.max(owner.place), message));
        }
        // The graph wants an automaton behind each `State`.
        let index = scope.graph.definition.add_automaton("", States::Range { first: 0, count: u32::MAX });
        let value = scope.graph.add(Node::State(index));
        let (low, high) = if kind == Type::Bool { (0.0, 1.0) } else { (i32::MIN.into(), i32::MAX.into()) };
        self.variables.push(Variable { name, module, kind, value, low, high, init: 0.0 });
        scope.declare(name, Meaning::Variable(value, kind))
    }

    fn command(
        &mut self,
        scope: &mut Scope<'a>,
        module: usize,
        command: &syntax::Command<'a>,
        indices: &HashMap<&'a str, usize>,
    ) -> Outcome<()> {
        let action = command.action.map_or("", |name| scope.renamed(name).text);
        let guard = scope.typed(&command.guard, Type::Bool)?;
        for update in &command.updates {
            let rate = update.rate.as_ref().map(|rate| scope.typed(rate, Type::Double)).transpose()?;
            let mut assignments = Vec::new();
            for (name, value) in &update.assignments {
                let Token { text: name, place, .. } = scope.renamed(*name);
                let missing = || unknown(scope.report, "variable", name, place, indices.keys().copied());
                let &index = indices.get(name).ok_or_else(missing)?;
                let complaint = match self.variables[index].module {
                    Some(owner) if owner != module => "belongs to another module, and can only be read here",
                    None if !action.is_empty() => "is global, so a command with an action cannot change it",
                    _ if assignments.iter().any(|&(other, _)| other == index) => "is set twice in one update",
                    _ => "",
                };
                if !complaint.is_empty() {
                    return Err(scope.report.error(place, format!("`{name}` {complaint}")));
                }
                assignments.push((index, scope.typed(value, self.variables[index].kind)?));
            }
            let (rate, guard) =
                (rate.unwrap_or_else(|| scope.graph.constant(1.0)), conjuncts(scope.graph.nodes(), guard));
            self.rules.push(Rule { module, action, guard, rate, assignments, place: update.place });
        }
        Ok(())
    }

    fn total_offers(&mut self, scope: &mut Scope<'a>) {
        let mut terms = BTreeMap::<_, Vec<_>>::new();
        for rule in &self.rules {
            let guard = scope.graph.join(Binary::And, rule.guard.clone());
            terms.entry((rule.action, rule.module)).or_default().push(scope.graph.only_where(guard, rule.rate));
        }
        for ((action, module), terms) in terms {
            self.offers.entry(action).or_default().insert(module, scope.graph.join(Binary::Add, terms));
        }
    }

    /// How often an action happens in a state, counting the transitions that change nothing.
    fn frequency(&self, scope: &mut Scope<'a>, action: &str) -> Expr {
        let offers = self.offers.get(action).into_iter().flat_map(|offers| offers.values().copied()).collect();
        scope.graph.join(if action.is_empty() { Binary::Add } else { Binary::Multiply }, offers)
    }

    fn add_rewards(&mut self, scope: &mut Scope<'a>, rewards: &syntax::Rewards<'a>) -> Outcome<()> {
        if let Some(name) = rewards.name.filter(|name| self.rewards.iter().any(|it| it.name == Some(name.text))) {
            return Err(scope.report.error(name.place, format!("two reward structures are named `{}`", name.text)));
        }
        let (mut of_state, mut of_transitions) = (Vec::new(), Vec::new());
        for item in &rewards.items {
            let (guard, value) = (scope.typed(&item.guard, Type::Bool)?, scope.typed(&item.value, Type::Double)?);
            let gain = scope.graph.only_where(guard, value);
            let Some(action) = item.action else {
                of_state.push(gain);
                continue;
            };
            if let Some(name) = action.filter(|name| !self.offers.contains_key(name.text)) {
                return Err(unknown(scope.report, "action", name.text, name.place, self.offers.keys().copied()));
            }
            let frequency = self.frequency(scope, action.map_or("", |name| name.text));
            let flow = scope.graph.operate(Binary::Multiply, gain, frequency);
            // A reward need have no value where its transition cannot happen.
            let is_plain = scope.graph.as_constant(value).is_some();
            let happens = scope.graph.with_number(Binary::Greater, frequency, 0.0);
            of_transitions.push(if is_plain { flow } else { scope.graph.only_where(happens, flow) });
        }
        let of_state = scope.graph.join(Binary::Add, of_state);
        of_transitions.push(of_state);
        let rate = scope.graph.join(Binary::Add, of_transitions);
        self.rewards.push(Rewards { name: rewards.name.map(|name| name.text), of_state, rate, place: rewards.place });
        Ok(())
    }

    fn add_labels(&self, scope: &mut Scope<'a>, file: &'a File<'a>) {
        let at_start =
            self.variables.iter().map(|it| scope.graph.with_number(Binary::Equal, it.value, it.init)).collect();
        scope.labels.insert("init", scope.graph.join(Binary::And, at_start));
        let frequencies = self.offers.keys().map(|action| self.frequency(scope, action)).collect();
        let total = scope.graph.join(Binary::Add, frequencies);
        scope.labels.insert("deadlock", scope.graph.with_number(Binary::Equal, total, 0.0));
        for (name, tree) in &file.labels {
            if let Ok(label) = scope.typed(tree, Type::Bool)
                && scope.labels.insert(name.text, label).is_some()
            {
                scope.report.error(name.place, format!("there is already a label `{}`", name.text));
            }
        }
    }

    /// Reads `init … endinit`, which must leave each variable one value.
    fn start_at(&mut self, scope: &mut Scope<'a>, init: &Tree<'a>) -> Outcome<()> {
        let condition = scope.typed(init, Type::Bool)?;
        let (nodes, mut reads) = (scope.graph.nodes(), Vec::new());
        find_reads(nodes, &mut reads, |variable| variable);
        let parts = conjuncts(nodes, condition);
        for (index, variable) in self.variables.iter_mut().enumerate() {
            let mut values = variable.values().unwrap_or_default();
            for &part in parts.iter().filter(|part| reads[part.0 as usize] == Reads::One(index)) {
                let mut program = Program::new(nodes, part, |expr| (expr == variable.value).then_some(0));
                values.retain(|&value| program.run(&[value]) == 1.0);
            }
            let [only] = values[..] else {
                let message = "`init … endinit` is only supported where it gives each variable one value";
                let help = format!("it leaves `{}` {} values", variable.name.text, values.len());
                return Err(scope.report.error_with_help(init.place, message, help));
            };
            variable.init = only;
        }
        let start: Vec<_> = self.variables.iter().map(|variable| variable.init).collect();
        match Program::new(nodes, condition, |expr| automaton_at(nodes, expr)).run(&start) {
            1.0 => Ok(()),
            _ => Err(scope.report.error(init.place, "no state meets this condition")),
        }
    }
}

/// For each module, the one that has its text.
fn bodies<'a>(file: &'a File<'a>, scope: &mut Scope<'a>) -> Outcome<Vec<&'a Module<'a>>> {
    let mut by_name = HashMap::new();
    for module in &file.modules {
        let (mut renamed, name) = (HashSet::new(), module.name);
        if by_name.insert(name.text, module).is_some() {
            return Err(scope.report.error(name.place, format!("two modules are named `{}`", name.text)));
        } else if by_name.len() > limits::VARIABLES {
            return Err(scope.report.past_limit(name.place, "modules", limits::VARIABLES));
        } else if let Some([old, _]) = module.renaming.iter().find(|[old, _]| !renamed.insert(old.text)) {
            return Err(scope.report.error(old.place, format!("`{}` is renamed twice", old.text)));
        }
    }
    let body = |module: &'a Module<'a>| match module.base.map(|base| (base, by_name.get(base.text))) {
        None => Ok(module),
        Some((_, Some(&original))) if original.base.is_none() => Ok(original),
        Some((base, Some(_))) => {
            Err(scope.report.error(base.place, "this module is itself a copy; rename its original"))
        }
        Some((base, None)) => Err(unknown(scope.report, "module", base.text, base.place, by_name.keys().copied())),
    };
    file.modules.iter().map(body).collect()
}

/// Works out a variable's range and its first value.
fn bound<'a>(scope: &mut Scope<'a>, declared: &Declaration<'a>, variable: &mut Variable, file: &File) -> Outcome<()> {
    if let Some([first, last]) = &declared.range {
        let (low, high) = (scope.number(first, Type::Int)?, scope.number(last, Type::Int)?);
        if low > high || low < variable.low || high > variable.high {
            let fault = if low > high { "is empty" } else { "passes that of an `int`" };
            return Err(scope.report.error(first.place.to(last.place), format!("the range {low}..{high} {fault}")));
        }
        (variable.low, variable.high, variable.init) = (low, high, low);
    }
    let Some(init) = &declared.init else { return Ok(()) };
    variable.init = scope.number(init, variable.kind)?;
    let Variable { low, high, init: value, .. } = *variable;
    match (low..=high).contains(&value) {
        _ if file.init.is_some() => Err(scope.report.error(init.place, "the start is also given by `init … endinit`")),
        false => Err(scope.report.error(init.place, format!("{value} is outside the range {low}..{high}"))),
        true => Ok(()),
    }
}
