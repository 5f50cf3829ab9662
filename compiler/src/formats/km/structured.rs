//! Writes the chains and the outputs of a structured HMM as `.km` text.

use super::{block, comment, distribution, members, number, row, spread};
use crate::model::{Group, HmmModel, Set, StructureNames};
use kronmark_runtime::model::{Additive, Cases, HiddenChain, Output, Structure};

/// The sections of the model. There is no text for a distribution of the user's own.
pub(super) fn sections(model: &HmmModel, structure: &Structure, names: &StructureNames) -> Option<Vec<String>> {
    let writer = Writer { structure, names };
    let mut sections = Vec::new();
    for group in &names.chains.groups {
        let bodies = group.members().map(|chain| writer.chain(&structure.chains[chain], chain));
        sections.extend(writer.family("chain", group, &names.states, bodies.collect::<Option<_>>()?));
    }
    if names.outputs.count == 0 {
        sections.extend((model.signals.count > 0).then(|| members("signals", &model.signals)));
        sections.extend(model.other.map(|other| format!("other {};", model.signals.source_name(other))));
        sections.push(Part::Emissions.around(&writer.emissions(0)?));
    }
    for group in &names.outputs.groups {
        let bodies = group.members().map(|output| Some(vec![(Part::Emissions, writer.emissions(output)?)]));
        sections.extend(writer.family("output", group, &names.alphabets, bodies.collect::<Option<_>>()?));
    }
    Some(sections)
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Start,
    End,
    Transitions,
    Emissions,
}

impl Part {
    fn around(self, content: &str) -> String {
        let keyword = ["start", "end", "transitions", "emissions"][self as usize];
        match self {
            Part::Start => format!("start {content};"),
            _ => format!("{keyword} {}", block("{", &[content.to_owned()], "}")),
        }
    }
}

struct Writer<'a> {
    structure: &'a Structure,
    names: &'a StructureNames,
}

/// `if` and `else` over some branches, of which the last needs no condition.
fn choice(mut branches: Vec<(String, String)>) -> String {
    let (_, last) = branches.pop().unwrap_or_default();
    let braced = |text: &String| {
        if branches.len() > 1 || text.len() > 40 {
            block("{", std::slice::from_ref(text), "}")
        } else {
            format!("{{ {text} }}")
        }
    };
    let tested = branches.iter().map(|(condition, text)| format!("if {condition} {} else ", braced(text)));
    if branches.is_empty() { last } else { tested.collect::<String>() + &braced(&last) }
}

impl Writer<'_> {
    /// One declaration for all the members of a family, which choose their own text by their indices where it differs.
    fn family(&self, keyword: &str, group: &Group, sets: &[Set], bodies: Vec<Vec<(Part, String)>>) -> Option<String> {
        let variables: Vec<_> = (0..group.axes.len()).map(|at| self.variable(at)).collect();
        let condition = |member: usize| {
            let tests =
                variables.iter().zip(group.indices(member)).map(|(variable, index)| format!("{variable} == {index}"));
            tests.collect::<Vec<_>>().join(" && ")
        };
        let by_member = |texts: Vec<String>| match texts.iter().all(|text| *text == texts[0]) {
            true => texts[0].clone(),
            false => choice(group.members().map(condition).zip(texts).collect()),
        };
        let (sets, noun) = (&sets[group.members()], if keyword == "chain" { "states" } else { "signals" });
        let mut lines = Vec::new();
        if sets.first()?.first_number.is_some() {
            let [first, last] =
                [0, 1].map(|end| by_member(sets.iter().map(|set| set.name(end * (set.count - 1))).collect()));
            let bracketed = |text: String| if text.starts_with("if") { format!("({text})") } else { text };
            lines.push(format!("{noun} {}..={};", bracketed(first), bracketed(last)));
        } else if sets[0].count > 0 {
            lines.push(members(noun, &sets[0]));
        }
        for (at, &(part, _)) in bodies[0].iter().enumerate() {
            lines.push(part.around(&by_member(bodies.iter().map(|body| body[at].1.clone()).collect())));
        }
        let axes = variables
            .iter()
            .zip(&group.axes)
            .map(|(variable, axis)| format!("[{variable} in {}..={}]", axis.first, axis.last()));
        Some(format!(
            "{}{keyword} {}{} {}",
            comment(group.doc.as_deref()),
            group.name,
            axes.collect::<String>(),
            block("{", &lines, "}")
        ))
    }

    /// A name for a family's index that the model does not use.
    fn variable(&self, at: usize) -> String {
        let StructureNames { chains, states, outputs, alphabets } = self.names;
        let sets = || states.iter().chain(alphabets).chain([chains, outputs]);
        let mut name = if at == 0 { "i".to_owned() } else { format!("i{at}") };
        while sets().flat_map(|set| &set.groups).any(|group| group.name == name) {
            name.push('_');
        }
        name
    }

    fn chain(&self, chain: &HiddenChain, index: usize) -> Option<Vec<(Part, String)>> {
        let (states, table) = (&self.names.states[index], &chain.transitions);
        let mut parts = vec![(Part::Start, row(&chain.start, states, 16))];
        let group = self.names.chains.groups.iter().find(|group| group.members().contains(&index))?;
        if group.members().any(|member| self.structure.chains[member].end.is_some()) {
            let end = chain.end.clone().unwrap_or_else(|| (0..chain.states as u32).collect());
            parts.push((
                Part::End,
                end.iter().map(|&state| states.source_name(state as usize) + ",").collect::<Vec<_>>().join(" "),
            ));
        }
        let mut known = vec![0; self.structure.chains.len()];
        let others: Vec<_> = table.reads.iter().copied().filter(|&read| read != index).collect();
        let mut arm = |state: usize, name: String| {
            known[index] = state as u32;
            Some(format!(
                "{name} => {},",
                self.by_context(table, &others, &mut known, &|case| Some(row(case, states, 32)))?
            ))
        };
        let arms: Vec<_> = match table.reads[..] {
            [source] if source != index && self.copies(chain, source, index) => {
                vec![format!("_ => {{ {}: 1 }},", self.names.chains.name(source))]
            }
            _ if table.reads.contains(&index) => {
                (0..chain.states).map(|state| arm(state, states.source_name(state))).collect::<Option<_>>()?
            }
            _ => vec![arm(0, "_".into())?],
        };
        parts.push((Part::Transitions, arms.join("\n")));
        Some(parts)
    }

    /// Whether a chain goes to the state with the name that another is in.
    fn copies(&self, chain: &HiddenChain, source: usize, index: usize) -> bool {
        let mut rows = (0..).zip(chain.transitions.iter());
        self.names.states[source].names().eq(self.names.states[index].names())
            && rows.all(|(state, row)| row.positive(chain.states).eq([(state, 1.0)]))
    }

    /// A case for each state of these chains. Equal ones are written again, so that the text reads the same chains.
    fn by_context<T>(
        &self,
        table: &Cases<T>,
        chains: &[usize],
        known: &mut [u32],
        write: &dyn Fn(&T) -> Option<String>,
    ) -> Option<String> {
        let [chain, rest @ ..] = chains else { return write(table.get(self.structure.context(&table.reads, known))) };
        let branch = |state: usize| {
            known[*chain] = state as u32;
            Some((self.is_in(*chain, state), self.by_context(table, rest, known, write)?))
        };
        Some(choice((0..self.structure.chains[*chain].states).map(branch).collect::<Option<_>>()?))
    }

    fn is_in(&self, chain: usize, state: usize) -> String {
        format!("{} == {}", self.names.chains.name(chain), self.names.states[chain].source_name(state))
    }

    fn emissions(&self, index: usize) -> Option<String> {
        let known = &mut vec![0; self.structure.chains.len()];
        let text = match &self.structure.outputs[index] {
            Output::Signals { rows, .. } => {
                self.by_context(rows, &rows.reads, known, &|case| Some(row(case, &self.names.alphabets[index], 32)))
            }
            Output::Distributions(table) => self.by_context(table, &table.reads, known, &|case| distribution(case, 32)),
            Output::Additive(additive) => Some(self.additive(additive)),
        };
        Some(format!("_ => {},", text?))
    }

    fn additive(&self, Additive { reads, base, contributions, spread: own }: &Additive) -> String {
        let sum = |component: usize| {
            let terms = reads.iter().zip(contributions).flat_map(|(&chain, by_state)| {
                let needed =
                    by_state.iter().enumerate().filter(move |(state, adds)| *state > 0 || adds[component] != 0.0);
                needed.map(move |(state, adds)| {
                    let sign = if adds[component] < 0.0 { '-' } else { '+' };
                    format!("\n    {sign} {} * ({})", number(&adds[component].abs()), self.is_in(chain, state))
                })
            });
            number(&base[component]) + &terms.collect::<String>()
        };
        let mean = if base.len() == 1 {
            sum(0)
        } else {
            block("[", &Vec::from_iter((0..base.len()).map(|at| sum(at) + ",")), "]")
        };
        block("normal(", &[format!("mean: {mean},"), spread(own) + ","], ")")
    }
}
