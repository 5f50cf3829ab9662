//! Turns modules into automata, and functions of the variables into functions of the automata's states.

use super::automata::{Allowance, Automaton, explore};
use super::syntax::Type;
use super::system::{System, Variable};
use crate::diagnostics::{Outcome, Report};
use crate::evaluate::{Graph, relink};
use crate::formats::draft::Draft;
use crate::formats::functions::{Program, Reads, find_reads, parts};
use crate::formats::notes::Notes;
use crate::formats::sets::as_name;
use crate::formats::tokens::Token;
use crate::limits;
use crate::model::Set;
use kronmark_runtime::network::{Binary, Expr, Node};
use std::collections::HashMap;
use std::ops::Range;

/// A module with more states than this becomes an automaton for each variable, which the solvers can group better.
const MODULE_STATES: usize = 256;

pub(super) struct Lowering<'a> {
    pub system: &'a System<'a>,
    /// The functions of the variables.
    pub source: &'a mut Graph,
    pub draft: &'a mut Draft,
    pub automata: Vec<Automaton>,
    /// The automaton of each variable.
    owners: Vec<usize>,
    reads: Vec<Reads>,
    lowered: HashMap<Expr, Expr>,
}

impl<'a> Lowering<'a> {
    pub fn new(
        system: &'a System,
        source: &'a mut Graph,
        draft: &'a mut Draft,
        notes: &Notes,
        report: &mut Report,
    ) -> Outcome<Self> {
        let (automata, owners, reads, lowered) = Default::default();
        let mut lowering = Lowering { system, source, draft, automata, owners, reads, lowered };
        let mut allowance = Allowance(limits::EXPLORING_STEPS);
        for declared in system.variables.chunk_by(|a, b| a.module == b.module) {
            let (first, module) = (lowering.owners.len(), declared[0].module);
            let variables = first..first + declared.len();
            if let Some(module) = module.filter(|_| declared.len() > 1) {
                let rules = lowering.rules(&variables, Some(module));
                let whole =
                    explore(system, lowering.source.nodes(), variables.clone(), &rules, MODULE_STATES, &mut allowance);
                if let Ok(automaton) = whole {
                    lowering.add(automaton, system.modules[module], None);
                    continue;
                }
            }
            let module = module.filter(|_| declared.len() == 1);
            for variable in variables {
                let (alone, nodes) = (variable..variable + 1, lowering.source.nodes());
                let automaton =
                    explore(system, nodes, alone.clone(), &lowering.rules(&alone, module), 1 << 20, &mut allowance);
                let name = module.map_or(system.variables[variable].name, |module| system.modules[module]);
                let (automaton, declared) =
                    (automaton.map_err(|(place, why)| report.error(place, why))?, &system.variables[variable]);
                lowering.add(
                    automaton,
                    name,
                    notes.names(declared.name.text, (declared.high - declared.low) as usize + 1, report)?,
                );
            }
        }
        Ok(lowering)
    }

    /// The rules of a module, and those that set one of these variables.
    fn rules(&self, variables: &Range<usize>, module: Option<usize>) -> Vec<usize> {
        let rules = self.system.rules.iter().enumerate().filter(|(_, rule)| {
            Some(rule.module) == module || rule.assignments.iter().any(|set| variables.contains(&set.0))
        });
        rules.map(|(index, _)| index).collect()
    }

    /// `labels` names each value in the range of its only variable.
    fn add(&mut self, automaton: Automaton, name: Token, labels: Option<&[String]>) {
        let (states, variables) = (&automaton.states, &self.system.variables[automaton.variables.clone()]);
        let spell = |(&value, variable): (&i32, &Variable)| match (labels, variable.kind) {
            (Some(labels), _) => labels[(f64::from(value) - variable.low) as usize].clone(),
            (None, Type::Bool) => (value != 0).to_string(),
            _ => value.to_string(),
        };
        let names = states.iter().map(|state| state.iter().zip(variables).map(spell).collect::<Vec<_>>().join(","));
        let names: Vec<_> = names.collect();
        let set = if labels.is_some() { Set::named(&names, name.place) } else { Set::of_names(&names, name.place) };
        // A module may have the name of a variable.
        let mut unique = as_name(name.text);
        while self.draft.automata.groups.iter().any(|group| group.name == unique) {
            unique.push('_');
        }
        self.draft.automata.add(&unique, Vec::new(), name.place);
        let index = self.draft.add_states(set);
        self.draft.graph.definition.automata[index].start = vec![(automaton.start, 1.0)];
        self.owners.extend(automaton.variables.clone().map(|_| index));
        self.automata.push(automaton);
    }

    /// A function of the variables, as one of the automata.
    pub fn lower(&mut self, root: Expr) -> Expr {
        find_reads(self.source.nodes(), &mut self.reads, |variable| self.owners[variable]);
        let nodes = &self.source.definition.expressions.nodes;
        let order = parts(nodes, root, |expr| {
            if let (false, Reads::One(automaton)) = (self.lowered.contains_key(&expr), self.reads[expr.0 as usize]) {
                let local = of_one(&mut self.draft.graph, nodes, expr, automaton, &self.automata[automaton]);
                self.lowered.extend(local.map(|local| (expr, local)));
            }
            self.lowered.contains_key(&expr)
        });
        for expr in order {
            if !self.lowered.contains_key(&expr) {
                let node = relink(nodes[expr.0 as usize].clone(), |operand| self.lowered[&operand]);
                self.lowered.insert(expr, self.draft.graph.fold(node));
            }
        }
        self.lowered[&root]
    }
}

/// A function of one automaton's variables, as a table. Where the states are numbers, it keeps its own form.
fn of_one(graph: &mut Graph, nodes: &[Node], root: Expr, index: usize, automaton: &Automaton) -> Option<Expr> {
    let variable = |expr: Expr| match nodes[expr.0 as usize] {
        Node::State(variable) => Some(variable - automaton.variables.start),
        _ => None,
    };
    if let kronmark_runtime::network::States::Range { first, .. } = graph.definition.automata[index].states {
        variable(root)?;
        let state = graph.add(Node::State(index));
        return Some(graph.with_number(Binary::Add, state, first as f64));
    }
    let (mut program, mut inputs) = (Program::new(nodes, root, variable), Vec::new());
    let value = |state: &Vec<i32>| {
        inputs.clear();
        inputs.extend(state.iter().map(|&value| f64::from(value)));
        Some(program.run(&inputs)).filter(|value| value.is_finite())
    };
    Some(graph.table(index, automaton.states.iter().map(value).collect::<Option<_>>()?))
}
