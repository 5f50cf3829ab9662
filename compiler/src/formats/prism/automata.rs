//! Finds the states and the moves of the automaton that holds some variables.
//!
//! Its states are the values that its own commands can reach from the start, if other automata allow anything.

use super::system::{System, Variable};
use crate::diagnostics::Place;
use crate::formats::functions::{Program, automaton_at, parts};
use crate::limits;
use kronmark_runtime::network::{Expr, Node};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

pub(super) struct Automaton {
    pub variables: Range<usize>,
    /// The variables' values in each state, in increasing order.
    pub states: Vec<Vec<i32>>,
    pub start: u32,
    /// By the index of the rule.
    pub effects: BTreeMap<usize, Effect>,
}

/// What a rule does to an automaton.
pub(super) struct Effect {
    /// The parts of the guard that the cases already respect.
    pub settled: Vec<Expr>,
    pub cases: Vec<Case>,
}

/// The moves for one set of values of what an update reads in other automata.
pub(super) struct Case {
    pub given: Vec<(Expr, f64)>,
    pub moves: Vec<(u32, u32)>,
    /// For a variable, the states from which the update would take it out of its range.
    pub overflows: BTreeMap<usize, Vec<u32>>,
}

/// A rule, ready to be tried in a state. The inputs are the automaton's variables, and then a case's `given`.
struct Trial {
    guard: Vec<Program>,
    assignments: Vec<(usize, Program)>,
    cost: usize,
    effect: Effect,
}

/// Why there is no automaton, and the rule or variable at fault.
pub(super) type Refusal = (Place, String);

/// The work that is left for all the automata of a model.
pub(super) struct Allowance(pub u64);

/// Explores with these rules, up to `most` states.
pub(super) fn explore(
    system: &System,
    nodes: &[Node],
    variables: Range<usize>,
    rules: &[usize],
    most: usize,
    allowance: &mut Allowance,
) -> Result<Automaton, Refusal> {
    let own = &system.variables[variables.clone()];
    let too_large = |what: String| (own[0].name.place, format!("`{}` passes the limit of {what}", own[0].name.text));
    let trials = rules.iter().map(|&rule| trial(system, nodes, &variables, rule, most));
    let mut trials = trials.collect::<Result<Vec<_>, _>>()?;
    let cost: u64 = trials.iter().map(|trial| (trial.cost * trial.effect.cases.len()) as u64).sum();
    let mut states = vec![own.iter().map(|variable| variable.init as i32).collect::<Vec<_>>()];
    if let ([only], true) = (own, system.starts_anywhere) {
        states.extend(
            only.values().into_iter().flatten().filter(|&value| value != only.init).map(|value| vec![value as i32]),
        );
    }
    let mut indices: HashMap<_, _> = states.iter().cloned().zip(0..).collect();
    let (mut inputs, mut target, mut moves, mut from) = (Vec::new(), Vec::new(), 0, 0);
    while from < states.len() {
        allowance.0 = allowance
            .0
            .checked_sub(cost)
            .ok_or_else(|| too_large(format!("{} steps in finding its values", limits::EXPLORING_STEPS)))?;
        inputs.clear();
        inputs.extend(states[from].iter().map(|&value| f64::from(value)));
        for Trial { guard, assignments, effect, .. } in &mut trials {
            for case in &mut effect.cases {
                inputs.truncate(own.len());
                inputs.extend(case.given.iter().map(|given| given.1));
                if guard.iter_mut().any(|condition| condition.run(&inputs) == 0.0) {
                    continue;
                }
                moves += 1;
                target.clone_from(&states[from]);
                if let Err(variable) = assign(own, assignments, &inputs, &mut target) {
                    case.overflows.entry(variables.start + variable).or_default().push(from as u32);
                    continue;
                }
                let to = indices.get(&target).copied().unwrap_or_else(|| {
                    states.push(target.clone());
                    indices.insert(target.clone(), states.len() as u32 - 1);
                    states.len() as u32 - 1
                });
                case.moves.push((from as u32, to));
            }
        }
        if states.len() > most {
            return Err(too_large(format!("{most} values")));
        } else if moves > limits::MOVES {
            return Err(too_large(format!("{} moves", limits::MOVES)));
        }
        from += 1;
    }
    let effects = rules.iter().copied().zip(trials.into_iter().map(|trial| trial.effect)).collect();
    Ok(sorted(Automaton { variables, states, start: 0, effects }))
}

/// Fails with a variable that would leave its range.
fn assign(own: &[Variable], all: &mut [(usize, Program)], inputs: &[f64], target: &mut [i32]) -> Result<(), usize> {
    for (variable, program) in all {
        let value = program.run(inputs);
        target[*variable] = value as i32;
        if f64::from(value as i32) != value || value < own[*variable].low || value > own[*variable].high {
            return Err(*variable);
        }
    }
    Ok(())
}

fn sorted(mut automaton: Automaton) -> Automaton {
    let mut numbered: Vec<_> = automaton.states.into_iter().zip(0..).collect();
    numbered.sort_unstable();
    let mut rank = vec![0; numbered.len()];
    (0..).zip(&numbered).for_each(|(new, &(_, old))| rank[old] = new);
    for case in automaton.effects.values_mut().flat_map(|effect| &mut effect.cases) {
        case.moves.iter_mut().for_each(|step| *step = (rank[step.0 as usize], rank[step.1 as usize]));
        case.moves.sort_unstable();
        case.overflows.values_mut().flatten().for_each(|state| *state = rank[*state as usize]);
    }
    Automaton { states: numbered.into_iter().map(|state| state.0).collect(), start: rank[0], ..automaton }
}

/// The largest parts of an expression that read only other variables than these.
fn foreign_parts(nodes: &[Node], root: Expr, variables: &Range<usize>) -> Vec<Expr> {
    let mut reads_own = BTreeSet::new();
    for expr in parts(nodes, root, |_| false) {
        let is_own = automaton_at(nodes, expr).is_some_and(|variable| variables.contains(&variable));
        if is_own || nodes[expr.0 as usize].operands().any(|operand| reads_own.contains(&operand)) {
            reads_own.insert(expr);
        }
    }
    let is_foreign = |expr: Expr| !reads_own.contains(&expr) && !matches!(nodes[expr.0 as usize], Node::Constant(_));
    parts(nodes, root, is_foreign).into_iter().filter(|&expr| is_foreign(expr)).collect()
}

fn trial(
    system: &System,
    nodes: &[Node],
    variables: &Range<usize>,
    rule: usize,
    most: usize,
) -> Result<Trial, Refusal> {
    let rule = &system.rules[rule];
    let assignments = || rule.assignments.iter().filter(|assignment| variables.contains(&assignment.0));
    let read = assignments().flat_map(|assignment| foreign_parts(nodes, assignment.1, variables));
    let given = Vec::from_iter(read.collect::<BTreeSet<_>>());
    let mut cases = vec![Vec::new()];
    for &part in &given {
        let program = Program::new(nodes, part, |expr| automaton_at(nodes, expr));
        let values = program.possible_values(|variable| system.variables[variable].values());
        let values = values.filter(|values| values.len() * cases.len() <= most).ok_or_else(|| {
            (rule.place, format!("what this update reads of other variables passes the limit of {most} values"))
        })?;
        let extend = |case: &Vec<_>, value| [&case[..], &[(part, value)]].concat();
        cases = cases.iter().flat_map(|case| values.iter().map(|&value| extend(case, value))).collect();
    }
    let compile = |root: Expr| {
        let foreign = foreign_parts(nodes, root, variables);
        let input = |expr: Expr| match (foreign.binary_search(&expr), given.binary_search(&expr)) {
            (Ok(_), Ok(index)) => Some(variables.len() + index),
            (Ok(_), Err(_)) => Some(usize::MAX),
            (Err(_), _) => automaton_at(nodes, expr).map(|variable| variable - variables.start),
        };
        (Program::new(nodes, root, input), foreign.iter().all(|part| given.contains(part)))
    };
    let (mut guard, mut settled) = (Vec::new(), Vec::new());
    for &condition in &rule.guard {
        let (program, is_settled) = compile(condition);
        guard.push(program);
        settled.extend(is_settled.then_some(condition));
    }
    let assignments: Vec<_> = assignments().map(|&(at, value)| (at - variables.start, compile(value).0)).collect();
    let cost = guard.iter().chain(assignments.iter().map(|it| &it.1)).map(Program::cost).sum();
    let cases = cases.into_iter().map(|given| Case { given, moves: Vec::new(), overflows: BTreeMap::new() }).collect();
    Ok(Trial { guard, assignments, cost, effect: Effect { settled, cases } })
}
