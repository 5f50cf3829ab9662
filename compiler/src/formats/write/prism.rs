//! Writes a network as a PRISM `ctmc`, with a module of one variable for each automaton.

use super::moves::{Cause, Moves, Run, event_name};
use super::names::Names;
use super::notes::Notes;
use super::speller::Speller;
use super::text::Syntax::Prism;
use super::{Written, start};
use crate::formats::functions::Reads;
use crate::limits::Budget;
use kronmark_runtime::network::{Binary, Definition, Expr, MeasureKind, Node, States, check};

/// The keywords of PRISM and of Storm, and the labels that both have built in.
const RESERVED: &str = "A C E F G I P R S U W X LRA T Pmax Pmin Rmax Rmin Pmaxmax Pmaxmin Pminmax Pminmin Rmaxmax Rmaxmin \
    Rminmax Rminmin bool ceil clock const ctmc ctmdp deadlock double dtmc endinit endinvariant endmodule endobservables \
    endplayer endrewards endsystem false filter floor formula func global init int invariant label log ma max maxmax \
    maxmin mdp min minmax minmin mod module multi nondeterministic observable observables player pomdp popta pow prob \
    probabilistic pta quantile rate rewards round smg stochastic system true atLeastOneOf atMostOneOf exactlyOneOf";

/// A command that changes nothing, for a network that has deadlocks.
pub(crate) const IDLING: &str = "    [] true -> 1 : true; // Storm counts no reward in a state without a transition.\n";

pub(super) fn write(definition: &Definition, warnings: &mut Vec<String>) -> Written<String> {
    let (moves, start) = (Moves::new(definition), start::single(definition, "PRISM", warnings)?);
    let mut speller = Speller::new(definition, Prism, Names::new(RESERVED));
    let names = &mut speller.names;
    speller.measures = definition.measures.iter().map(|measure| names.fresh(&measure.name)).collect();
    speller.params = definition.params.iter().map(|param| names.fresh(&param.name)).collect();
    let modules: Vec<_> = definition.automata.iter().map(|automaton| names.fresh(&automaton.name)).collect();
    speller.automata = modules.iter().map(|module| names.fresh(&heck::AsSnakeCase(module).to_string())).collect();
    let actions: Vec<_> = moves.events.iter().map(|event| names.fresh(event_name(event))).collect();
    for automaton in &definition.automata {
        let first = if let States::Range { first, .. } = automaton.states { first } else { 0 };
        let last = i32::try_from(first + automaton.states.count() as i64 - 1);
        let last =
            last.map_err(|_| format!("the states of `{}` pass the range of PRISM's integers", automaton.name))?;
        speller.states.push((first..=last.into()).map(|value| value.to_string()).collect());
    }

    let mut body = String::new();
    for (at, (automaton, runs)) in definition.automata.iter().zip(&moves.runs).enumerate() {
        let (variable, values, mut notes) = (&speller.automata[at], &speller.states[at], Notes::default());
        if let States::Named(_) = automaton.states {
            notes.states(&format!("{variable}: "), &automaton.states);
        }
        let (low, high, init) = (&values[0], &values[values.len() - 1], &values[start[at] as usize]);
        body += &format!(
            "\nmodule {}\n{}    {variable} : [{low}..{high}] init {init};\n",
            modules[at],
            notes.text("    //")
        );
        for run in runs {
            let (action, factors) = match run.cause {
                Cause::Rate(rate) => ("", [Some(rate), None]),
                Cause::Event(index, probability) => {
                    let event = moves.events[index];
                    (&*actions[index], [(event.parts[0].automaton == at).then_some(event.rate.expr), probability])
                }
            };
            body +=
                &command(&mut speller, at, run, factors)?.map_or(String::new(), |it| format!("    [{action}] {it};\n"));
        }
        // A module with no command for an action would not hold it back.
        for (event, action) in
            moves.events.iter().zip(&actions).filter(|it| it.0.parts.iter().any(|part| part.automaton == at))
        {
            let own = &body[body.rfind("\nmodule ").unwrap_or(0)..];
            if event.parts.len() > 1 && !own.contains(&format!("[{action}]")) {
                body += &format!("    [{action}] false -> 1 : true;\n");
            }
        }
        if at == 0 && !definition.discrete && check(definition, Budget::RUN_TIME.checks).deadlocks.is_some() {
            body += IDLING;
        }
        body += "endmodule\n";
    }
    for (index, measure) in definition.measures.iter().enumerate().filter(|it| it.1.kind == MeasureKind::Expectation) {
        let (function, name) = (speller.spell(measure.formula.expr)?, &speller.measures[index]);
        body += &match function.is_truth {
            true => {
                format!("\nlabel \"{name}\" = {0};\nrewards \"{name}\"\n    {0} : 1;\nendrewards\n", function.within(1))
            }
            false => format!("\nrewards \"{name}\"\n    true : {};\nendrewards\n", function.within(1)),
        };
    }
    let mut notes = Notes::default();
    notes.timing(definition, start::listed(definition).is_some_and(|start| start.len() == 1), warnings);
    notes.measures(&mut speller)?;

    let params = speller
        .params
        .iter()
        .zip(&definition.params)
        .map(|(name, it)| format!("const double {name} = {:?};\n", it.value));
    let formulas = speller.definitions.iter().map(|(name, text)| format!("formula {name} = {text};\n"));
    Ok(super::paragraphs(&["ctmc\n".into(), params.collect(), formulas.collect(), body, notes.text("//")]))
}

/// What follows a command's action. There is none if its rate is 0.
fn command(speller: &mut Speller, automaton: usize, run: &Run, factors: [Option<Expr>; 2]) -> Written<Option<String>> {
    let sources: Vec<_> = run.moves().map(|step| step.0).collect();
    let (mut guard, mut rate, mut splits) = (speller.is_among(automaton, &sources), None, 0);
    // Conditions go from the rate to the guard, since PRISM refuses a command that is enabled at a rate of 0.
    let mut waiting: Vec<_> = factors.into_iter().rev().flatten().collect();
    let mut divisors = Vec::new();
    while let Some(factor) = waiting.pop() {
        let is_fixed = speller.reads[factor.0 as usize] == Reads::Nothing;
        match *speller.node(factor) {
            Node::Constant(0.0) => return Ok(None),
            Node::Constant(1.0) => {}
            Node::If(test, then, otherwise) if *speller.node(otherwise) == Node::Constant(0.0) => {
                let test = speller.truth(test)?;
                guard = Prism.infix(Binary::And, guard, test);
                waiting.push(then);
            }
            Node::Binary(Binary::Divide, left, right)
                if !is_fixed && speller.reads[right.0 as usize] == Reads::Nothing =>
            {
                divisors.push(speller.number(right)?);
                waiting.push(left);
            }
            Node::Binary(Binary::Multiply, left, right) if !is_fixed && splits < 16 => {
                splits += 1;
                waiting.extend([right, left]);
            }
            _ => {
                let text = speller.spell(factor)?;
                if !is_fixed || text.is_truth {
                    let zero = Prism.constant(0.0);
                    let test =
                        if text.is_truth { text.clone() } else { Prism.infix(Binary::NotEqual, text.clone(), zero) };
                    guard = Prism.infix(Binary::And, guard, test);
                }
                if !text.is_truth {
                    rate = Some(rate.map_or(text.clone(), |all| Prism.infix(Binary::Multiply, all, text)));
                }
            }
        }
    }
    let rate = rate.unwrap_or_else(|| Prism.constant(1.0));
    let rate = divisors.into_iter().fold(rate, |rate, divisor| Prism.infix(Binary::Divide, rate, divisor));
    let variable = &speller.automata[automaton];
    let target = match (run.step, &sources[..]) {
        (0, _) => variable.clone(),
        (step, &[only]) => speller.states[automaton][(only as i64 + step) as usize].clone(),
        (step, _) => format!("{variable} {} {}", if step < 0 { '-' } else { '+' }, step.abs()),
    };
    Ok(Some(format!("{} -> {} : ({variable}' = {target})", guard.text, rate.within(5))))
}
