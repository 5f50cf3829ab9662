//! `kronmark check`: what there is to say of a model that has passed.

use crate::failure::Result;
use crate::output::{Fields, Out, count, write_fields};
use kronmark_compiler::{Compiled, HmmModel, Model, NetworkModel};
use kronmark_runtime::chain::{Class, MarkovChain};
use kronmark_runtime::network::{ClosedClass, Definition, Report};
use serde_json::{Value, json};

pub fn run(compiled: &Compiled, json: bool, out: &mut Out) -> Result<()> {
    let mut fields = match &compiled.model {
        Model::Hmm(model) => hmm(model),
        Model::Network(model) => network(model),
    };
    fields.push(("warnings", compiled.warnings.len().into()));
    Ok(write_fields(out, json, &fields)?)
}

fn hmm(model: &HmmModel) -> Fields {
    let observed = match model.definition.dimension() {
        0 => ("signals", model.signals.count().into()),
        dimension => ("dimension", dimension.into()),
    };
    let mut fields = vec![("name", model.name.clone().into()), ("states", model.states.count().into()), observed];
    if let Some(structure) = &model.definition.structure {
        let cost = structure.cost();
        fields[1].1 = count(cost.states);
        fields.extend([
            ("chains", structure.chains.len().into()),
            ("outputs", structure.outputs.len().into()),
            ("products_a_step", count(cost.products)),
            ("largest_tensor", count(cost.largest_tensor)),
            ("bytes", count(cost.bytes)),
            ("exact", (cost.is_feasible && !model.is_approximate).into()),
        ]);
    }
    fields
}

fn network(model: &NetworkModel) -> Fields {
    let definition = &model.definition;
    let mut fields = vec![("name", definition.name.clone().into())];
    let Some(findings) = &model.findings else { return fields };
    if !model.is_chain {
        let synchronizing = definition.events.iter().filter(|event| event.parts.len() > 1).count();
        fields.push(("automata", definition.automata.len().into()));
        fields.push(("local_events", (definition.events.len() - synchronizing).into()));
        fields.push(("synchronizing_events", synchronizing.into()));
        fields.push(("product_states", count(findings.product_states)));
    }
    fields.push(("states", findings.reachable_states.map_or(Value::Null, count)));
    fields.push(("irreducible", findings.irreducible.into()));
    if model.is_chain {
        fields.push(("classes", classes(definition, findings).into()));
    } else {
        let class =
            |class: &ClosedClass| json!({ "states": count(class.states), "example": definition.spell(&class.example) });
        let closed = findings.closed_classes.as_ref().map(|classes| Vec::from_iter(classes.iter().map(class)));
        fields.push(("closed_classes", closed.into()));
        fields.extend(findings.more_classes.then_some(("more_classes", true.into())));
        let none = if findings.complete { 0.into() } else { Value::Null };
        fields.push(("deadlocks", findings.deadlocks.as_ref().map_or(none, |found| count(found.count))));
        fields.extend(findings.deadlocks.as_ref().map(|found| ("deadlock", definition.spell(&found.state).into())));
    }
    fields.push(("complete", findings.complete.into()));
    fields
}

/// All the communicating classes of a chain, reachable or not.
fn classes(definition: &Definition, findings: &Report) -> Option<Vec<Value>> {
    let describe = |kind: &str, states: &[usize]| json!({ "kind": kind, "states": Vec::from_iter(states.iter().map(|&state| definition.spell(&[state as u32]))) });
    // The check has already found the only class, and continuous time has no periods.
    let count = definition.automata[0].states.count();
    let is_one_class = findings.irreducible == Some(true) && findings.reachable_states == Some(count as f64);
    if is_one_class && count > 1 && !definition.discrete {
        return Some(vec![describe("recurrent", &Vec::from_iter(0..count))]);
    }
    let classes = definition.to_chain(&definition.defaults()).and_then(|chain| chain.classes()).ok()?;
    let describe = |class: &Class| {
        let kind = if class.is_recurrent { "recurrent" } else { "transient" };
        let mut described = describe(if class.is_absorbing() { "absorbing" } else { kind }, &class.states);
        if let (true, Some(period)) = (definition.discrete, class.period) {
            described["period"] = period.into();
        }
        described
    };
    Some(classes.iter().map(describe).collect())
}
