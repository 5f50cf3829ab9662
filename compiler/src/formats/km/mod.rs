//! Writes an HMM as the text of a `.km` file.

mod structured;

use crate::model::{Group, HmmModel, Set, quote, single_letter};
use kronmark_runtime::model::{Distribution, Precision, Row, Spread};

/// A list that would be wider than this is spread over several lines.
const WIDTH: usize = 120;

impl HmmModel {
    /// The model as the text of a `.km` file, with every number as the shortest digits that read back the same.
    ///
    /// There is no text for a distribution of the user's own.
    pub(crate) fn to_km(&self) -> Option<String> {
        let sections = match self.structured() {
            Some((structure, names)) => structured::sections(self, structure, names)?,
            None => self.flat_sections()?,
        };
        let attributes = [
            (self.definition.precision == Precision::F32, "#[float(f32)]\n"),
            (self.allows_unused, "#[allow(unused)]\n"),
            (self.is_approximate, "#[approximate]\n"),
        ];
        let attributes: String =
            attributes.iter().filter(|attribute| attribute.0).map(|attribute| attribute.1).collect();
        Some(format!("{}{attributes}hmm {} {}\n", comment(self.doc.as_deref()), self.name, block("{", &sections, "}")))
    }

    fn flat_sections(&self) -> Option<Vec<String>> {
        let (definition, states, signals) = (&self.definition, &self.states, &self.signals);
        let mut sections = vec![members("states", states)];
        if definition.distributions.is_empty() {
            sections.push(members("signals", signals));
        }
        sections.extend(self.other.map(|other| format!("other {};", signals.source_name(other))));
        sections.push(format!("start {};", row(&definition.start, states, 10)));
        if let Some(end) = &definition.end {
            sections.push(format!("end {}", braces(end.iter().map(|&state| states.source_name(state as usize)), 8)));
        }
        let arms = |keyword: &str, write: &dyn Fn(usize, usize) -> Option<String>| {
            let arm = |state: usize| {
                let name = states.source_name(state);
                Some(format!("{name} => {},", write(state, name.chars().count() + 12)?))
            };
            let arms = (0..states.count).map(arm).collect::<Option<Vec<_>>>()?;
            Some(format!("{keyword} {}", block("{", &arms, "}")))
        };
        sections.push(arms("transitions", &|state, used| Some(row(&definition.transitions[state], states, used)))?);
        sections.push(arms("emissions", &|state, used| match definition.distributions.get(state) {
            _ if definition.silent.binary_search(&(state as u32)).is_ok() => Some("silent".to_owned()),
            Some(emission) => distribution(emission, used),
            None => Some(row(&definition.emissions[state], signals, used)),
        })?);
        Some(sections)
    }
}

/// A doc comment that no line break in the text can leave.
pub(super) fn comment(doc: Option<&str>) -> String {
    doc.into_iter().flat_map(|doc| doc.split(['\n', '\r'])).map(|line| format!("///{line}\n")).collect()
}

/// Lines between brackets, indented. Names are escaped, so every line break in them is ours.
pub(super) fn block(open: &str, lines: &[String], close: &str) -> String {
    let lines = lines.iter().flat_map(|line| line.split('\n')).map(|line| format!("    {line}\n"));
    format!("{open}\n{}{close}", lines.collect::<String>())
}

/// Items on one line if they fit after `used` columns, and otherwise on as many as they need.
pub(super) fn list(open: &str, items: impl Iterator<Item = String>, close: &str, used: usize) -> String {
    let items: Vec<_> = items.collect();
    let flat = items.join(", ");
    if used + flat.chars().count() + 5 <= WIDTH && !flat.contains('\n') {
        return format!("{open}{flat}{close}");
    }
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines.last_mut() {
            Some(line) if line.len() + item.len() + 14 <= WIDTH && !line.contains('\n') && !item.contains('\n') => {
                *line += &format!(" {item},");
            }
            _ => lines.push(item + ","),
        }
    }
    block(open.trim_end(), &lines, close.trim_start())
}

pub(super) fn braces(items: impl Iterator<Item = String>, used: usize) -> String {
    list("{ ", items, " }", used)
}

pub(crate) fn members(keyword: &str, set: &Set) -> String {
    if let Some(first) = set.first_number {
        return format!("{keyword} {first}..={};", first + (set.count as u64 - 1));
    }
    let letter =
        |group: &Group| single_letter(&group.name).filter(|_| group.quoted && group.doc.is_none()).map(u32::from);
    let runs = set.groups.chunk_by(|a, b| letter(a).is_some_and(|a| letter(b) == Some(a + 1)));
    let items = runs.flat_map(|run| match run {
        [first, _, _, .., last] => vec![format!("{}..={}", quote(&first.name), quote(&last.name))],
        _ => run.iter().map(member).collect(),
    });
    format!("{keyword} {}", braces(items, 12))
}

fn member(group: &Group) -> String {
    let name = if group.quoted { quote(&group.name) } else { group.name.clone() };
    let axes = group.axes.iter().map(|axis| format!("[{}..={}]", axis.first, axis.last()));
    comment(group.doc.as_deref()) + &name + &axes.collect::<String>()
}

pub(super) fn number(value: &f64) -> String {
    let text = format!("{value:?}");
    text.strip_suffix(".0").unwrap_or(&text).to_owned()
}

fn row(row: &Row, columns: &Set, used: usize) -> String {
    let entry = |(member, value): (usize, f64)| format!("{}: {}", columns.source_name(member), number(&value));
    if *row == Row::default() {
        "{}".to_owned()
    } else if row.entries.is_empty() && row.fill == 1.0 / columns.count as f64 && columns.count > 1 {
        "uniform".to_owned()
    } else if row.fill > 0.0 && columns.count - row.entries.len() <= 3 {
        braces(row.values(columns.count).enumerate().filter(|entry| entry.1 > 0.0).map(entry), used)
    } else {
        let rest = (row.fill > 0.0).then(|| format!("_: {}", number(&row.fill)));
        braces(row.entries.iter().map(|&(member, value)| entry((member as usize, value))).chain(rest), used)
    }
}

fn vector(values: &[f64]) -> String {
    list("[", values.iter().map(number), "]", 24)
}

fn bare(values: &[f64]) -> String {
    if let [only] = values { number(only) } else { vector(values) }
}

fn spread(spread: &Spread) -> String {
    match spread {
        Spread::Deviations(deviations) => format!("sd: {}", bare(deviations)),
        Spread::Covariance(rows) => format!("covariance: {}", list("[", rows.iter().map(|row| vector(row)), "]", 24)),
    }
}

pub(crate) fn distribution(distribution: &Distribution, used: usize) -> Option<String> {
    let (family, arguments) = match distribution {
        Distribution::Normal { mean, spread: own } => ("normal", vec![format!("mean: {}", bare(mean)), spread(own)]),
        Distribution::Poisson { mean } => ("poisson", vec![format!("mean: {}", number(mean))]),
        Distribution::Exponential { rate } => ("exponential", vec![format!("rate: {}", number(rate))]),
        Distribution::Dirichlet { alpha } => ("dirichlet", vec![format!("alpha: {}", vector(alpha))]),
        Distribution::Mixture(parts) => {
            let part = |(weight, part): &_| Some(format!("{}: {},", number(weight), self::distribution(part, 34)?));
            return Some(block("mixture {", &parts.iter().map(part).collect::<Option<Vec<_>>>()?, "}"));
        }
        _ => return None,
    };
    Some(list(&format!("{family}("), arguments.into_iter(), ")", used + family.len()))
}
