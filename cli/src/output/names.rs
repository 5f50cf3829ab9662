//! The names of states and signals, as each kind of output spells them.

use super::{Out, csv_text, in_pieces, joined, json_number, one_line, whole};
use crate::data::{Kind, Signal, kinds};
use kronmark_compiler::{HmmModel, Set};
use kronmark_runtime::Label;
use serde_json::Value;

use std::io::{self, Write};

/// The most joint states whose names are worked out beforehand.
const JOINT: usize = 1 << 12;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Tables,
    Json,
    Csv,
    Bed,
}

impl Style {
    pub fn spell(self, name: String) -> String {
        match self {
            Style::Tables => one_line(name),
            Style::Json => Value::from(name).to_string(),
            Style::Csv => csv_text(&name).into(),
            // Its readers divide a line at any white space.
            Style::Bed => name.replace(|letter: char| letter.is_whitespace() || letter.is_control(), "_"),
        }
    }
}

/// The spelling of each member of a set.
pub enum Names {
    Known(Vec<String>),
    /// Joint states can be millions, of which a path visits few.
    Joint(Set, Style),
}

impl Names {
    pub fn new(set: &Set, style: Style) -> Names {
        Names::Known(set.names().map(|name| style.spell(name)).collect())
    }

    pub fn of_states(model: &HmmModel, style: Style) -> Names {
        match model.structure.is_some() && model.states.count() > JOINT {
            true => Names::Joint(model.states.clone(), style),
            false => Names::new(&model.states, style),
        }
    }

    #[inline]
    pub fn write(&self, out: &mut impl Write, member: impl Label) -> io::Result<()> {
        match self {
            Names::Known(names) => out.write_all(names[member.number() as usize].as_bytes()),
            Names::Joint(set, style) => out.write_all(style.spell(set.name(member.number() as usize)).as_bytes()),
        }
    }

    /// The byte of each name, if none has more or fewer.
    pub fn as_bytes(&self) -> Option<Vec<u8>> {
        let Names::Known(names) = self else { return None };
        names.iter().map(|name| name.as_bytes().as_array().map(|&[byte]| byte)).collect()
    }

    pub fn write_joined(&self, out: &mut impl Write, members: &[impl Label], separator: &str) -> io::Result<()> {
        joined(out, members, separator, |out, &member| self.write(out, member))
    }

    /// Writes `"key":[…]`, given names that are JSON strings.
    pub fn write_field(&self, out: &mut Out, key: &str, members: &[impl Label]) -> io::Result<()> {
        write!(out, "\"{key}\":[")?;
        in_pieces(out, (members.len(), 1), &|out, range| {
            out.write_all(if range.start > 0 { b"," } else { b"" })?;
            self.write_joined(out, &members[range], ",")
        })?;
        out.write_all(b"]")
    }
}

enum Component {
    /// With the number of the first.
    Signal(Names, f64),
    Count,
    Number,
}

/// How a model's observations are written.
pub struct Spelling {
    pub signals: Names,
    components: Vec<Component>,
    separator: &'static str,
    gap: &'static str,
}

impl Spelling {
    pub fn new(model: &HmmModel, style: Style) -> Spelling {
        let component = |kind| match kind {
            Kind::Signal(signals, first) => Component::Signal(Names::new(signals, style), first),
            Kind::Count => Component::Count,
            Kind::Number => Component::Number,
        };
        let (separator, gap) = if style == Style::Tables { (" ", "?") } else { (",", "") };
        let components = kinds(model).into_iter().map(component).collect();
        Spelling { signals: Names::new(&model.signals, style), components, separator, gap }
    }

    #[inline]
    pub fn write<S: Signal>(&self, out: &mut Out, observation: &S) -> io::Result<()> {
        match observation.index() {
            Some(index) => self.signals.write(out, index),
            None if self.components.is_empty() => out.write_all(self.gap.as_bytes()),
            None => self.write_numbers(out, observation.numbers()),
        }
    }

    /// Any that is NaN, or past the end, is missing.
    #[inline]
    pub fn write_numbers(&self, out: &mut Out, numbers: &[f64]) -> io::Result<()> {
        if let ([Component::Number], &[number]) = (&self.components[..], numbers)
            && !number.is_nan()
        {
            return json_number(out, number);
        }
        let numbers = (0..).map(|at| numbers.get(at).copied().filter(|number: &f64| !number.is_nan()));
        joined(out, self.components.iter().zip(numbers), self.separator, |out, pair| match pair {
            (_, None) => out.write_all(self.gap.as_bytes()),
            (Component::Signal(names, first), Some(number)) => names.write(out, (number - first) as u32),
            (Component::Count, Some(count @ ..1e15)) => whole(out, count as u64, 0),
            (Component::Count, Some(count)) => write!(out, "{count}"),
            (Component::Number, Some(number)) => json_number(out, number),
        })
    }
}
