//! A chain or a network with its functions spelled in the model language, which `.km` text and JSON both need.

use super::moves::{Moves, event_name};
use super::names::Names;
use super::speller::Speller;
use super::text::Syntax::Km;
use super::{Written, start};
use crate::diagnostics::Place;
use crate::formats::sets::family;
use crate::model::{Axis, Group, Set};
use crate::syntax::is_name;
use kronmark_runtime::network::{Binary, Definition, MeasureKind, Node, States};
use std::collections::BTreeMap;

/// The words that mean something in an expression.
const RESERVED: &str = "abs all any at ceil count exp floor len ln max mean_time min on pow signals sqrt start state states \
    steady sum throughput with blocks i0 i1 i2 i3 i4 i5 i6 i7";

pub(super) struct Outline<'a> {
    pub speller: Speller<'a>,
    pub sets: Vec<Set>,
    pub starts: Vec<Vec<(u32, f64)>>,
    pub moves: Moves<'a>,
    pub events: Vec<String>,
    measures: Set,
}

/// A measure or a result, or a family of them.
pub(super) struct Measures {
    pub keyword: &'static str,
    pub name: String,
    pub axes: Vec<Axis>,
    pub functions: Vec<String>,
}

impl Measures {
    pub fn to_km(&self) -> String {
        let (Measures { keyword, name, functions, .. }, (head, index)) = (self, family(&self.axes));
        match self.axes.is_empty() {
            true => format!("{keyword} {name} = {};", functions[0]),
            false => format!("{keyword} {name}{head} = [{}][{index}];", functions.join(", ")),
        }
    }
}

impl<'a> Outline<'a> {
    /// `is_chain` says whether the only automaton is called `state`.
    pub fn new(definition: &'a Definition, is_chain: bool, warnings: &mut Vec<String>) -> Written<Self> {
        let mut speller = Speller::new(definition, Km, Names::new(RESERVED));
        let (names, mut sets) = (&mut speller.names, Vec::new());
        for automaton in &definition.automata {
            let set = match automaton.states {
                States::Range { first, count } => {
                    Set { first_number: Some(first as u64), count: count as usize, ..Set::default() }
                }
                States::Named(ref states) => Set::named(states, Place::default()),
            };
            set.groups.iter().for_each(|group| names.reserve(&group.name));
            speller.states.push((0..set.count).map(|state| set.source_name(state)).collect());
            sets.push(set);
        }
        names.reserve(if is_chain { &definition.name } else { "" });
        let mut measures = Set::default();
        let wanted: Vec<_> = definition.measures.iter().map(|measure| &measure.name).collect();
        for group in Set::named(&wanted, Place::default()).groups {
            // A measure may have the name of a function.
            let is_free =
                RESERVED.split(' ').any(|word| word == group.name) && group.name != "state" && is_name(&group.name);
            let name = if is_free { group.name.clone() } else { names.fresh(&group.name) };
            if name != group.name {
                warnings.push(format!("the measure `{}` is written as `{name}`", group.name));
            }
            measures.push(Group { name, quoted: false, ..group });
        }
        speller.measures = measures.names().collect();
        speller.params = definition.params.iter().map(|param| names.fresh(&param.name)).collect();
        let automata = definition.automata.iter();
        speller.automata = automata.map(|it| if is_chain { "state".into() } else { names.fresh(&it.name) }).collect();
        let (moves, mut event_names) = (Moves::new(definition), Names::new("with"));
        let events = moves.events.iter().map(|event| event_names.fresh(event_name(event))).collect();
        let starts = match definition.joint_start.is_empty() {
            true => definition.automata.iter().map(|automaton| automaton.start.clone()).collect(),
            false => {
                start::single(definition, "a `san`", warnings)?.into_iter().map(|state| vec![(state, 1.0)]).collect()
            }
        };
        Ok(Outline { speller, sets, starts, moves, events, measures })
    }

    pub fn measures(&mut self) -> Written<Vec<Measures>> {
        let measures = &self.speller.definition.measures;
        let mut family = |group: &Group| {
            let functions = measures[group.members()].iter().map(|it| Ok(self.speller.spell(it.formula.expr)?.text));
            let keyword = if measures[group.first].kind == MeasureKind::Result { "result" } else { "measure" };
            Ok(Measures {
                keyword,
                name: group.name.clone(),
                axes: group.axes.clone(),
                functions: functions.collect::<Written<_>>()?,
            })
        };
        self.measures.groups.iter().map(&mut family).collect()
    }

    pub fn claim(&mut self) -> Written<Option<String>> {
        self.speller.definition.claim.map(|claim| Ok(self.speller.truth(claim.expr)?.text)).transpose()
    }

    /// A chain's entries, by row.
    pub fn rows(&mut self) -> Written<Vec<Vec<(usize, String)>>> {
        let (definition, speller) = (self.speller.definition, &mut self.speller);
        let mut rows = vec![BTreeMap::<_, Vec<_>>::new(); self.sets[0].count];
        for event in &definition.events {
            for step in event.parts[0].moves.iter().filter(|step| definition.discrete || step.from != step.to) {
                let factors = [event.rate.expr, step.probability.expr];
                let factors: Vec<_> =
                    factors.into_iter().filter(|&it| *speller.node(it) != Node::Constant(1.0)).collect();
                let texts = factors.into_iter().map(|factor| speller.spell(factor)).collect::<Written<Vec<_>>>()?;
                let product = if texts.is_empty() { Km.constant(1.0) } else { Km.join(Binary::Multiply, texts) };
                rows[step.from as usize].entry(step.to as usize).or_default().push(product);
            }
        }
        let entries =
            |row: BTreeMap<_, _>| row.into_iter().map(|(to, terms)| (to, Km.join(Binary::Add, terms).text)).collect();
        Ok(rows.into_iter().map(entries).collect())
    }
}
