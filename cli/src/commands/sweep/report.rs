//! The points of a sweep as a table, CSV, JSON or a picture.

use crate::output::{Fields, Out, csv_number, csv_text, joined, one_line, significant};
use crate::picture::{Chart, Series};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use std::io::{self, Write};
use std::path::Path;

pub struct Point {
    settings: Vec<(String, f64)>,
    time: Option<f64>,
    fields: Fields,
}

impl Point {
    /// The points at some settings: one for each time, or else just one.
    pub fn all(settings: &[(String, String)], times: Option<&[f64]>, rows: Vec<Fields>) -> impl Iterator<Item = Point> {
        let number = |(name, text): &(String, String)| (name.clone(), text.parse().unwrap_or(f64::NAN));
        rows.into_iter().enumerate().map(move |(at, fields)| Point {
            settings: settings.iter().map(number).collect(),
            time: times.map(|times| times[at]),
            fields,
        })
    }

    /// What tells it from the other points. The first varies fastest.
    fn keys(&self) -> impl Iterator<Item = (&str, f64)> {
        self.time.map(|time| ("time", time)).into_iter().chain(self.settings.iter().map(|it| (&*it.0, it.1)))
    }

    fn values(&self) -> Vec<(&str, f64)> {
        let mut values = Vec::new();
        for (key, value) in &self.fields {
            match (*key, value) {
                ("mean_time" | "probability", _) => values.push((*key, value.as_f64().unwrap_or(f64::INFINITY))),
                ("measures", Value::Object(measures)) => {
                    values.extend(measures.iter().map(|(name, value)| (&**name, value.as_f64().unwrap_or(f64::NAN))));
                }
                _ => {}
            }
        }
        values
    }

    fn to_json(&self) -> Value {
        let set = (!self.settings.is_empty()).then(|| ("set", Value::from_iter(self.settings.iter().cloned())));
        Value::from_iter(set.into_iter().chain(self.time.map(|time| ("at", json!(time)))).chain(self.fields.clone()))
    }
}

/// Names in the order of their first appearance.
#[derive(Default)]
struct Order {
    names: Vec<String>,
    places: FxHashMap<String, usize>,
}

impl Order {
    fn place(&mut self, name: &str) -> usize {
        self.places.get(name).copied().unwrap_or_else(|| {
            self.places.insert(name.into(), self.names.len());
            self.names.push(name.into());
            self.names.len() - 1
        })
    }
}

pub struct Report {
    title: String,
    is_accumulated: bool,
    pub points: Vec<Point>,
}

impl Report {
    pub fn new(model: &Path, is_accumulated: bool) -> Report {
        let title = model.file_name().unwrap_or_default().to_string_lossy().into();
        Report { title, is_accumulated, points: Vec::new() }
    }

    /// The columns' names and the rows. A const may change which measures there are, and NaN fills the holes.
    fn table(&self) -> (Vec<String>, Vec<Vec<f64>>) {
        let (mut order, mut rows) = (Order::default(), Vec::new());
        for point in &self.points {
            let mut row: Vec<_> = point.keys().map(|key| key.1).collect();
            let keys = row.len();
            for (name, value) in point.values() {
                let at = keys + order.place(name);
                row.resize(row.len().max(at + 1), f64::NAN);
                row[at] = value;
            }
            rows.push(row);
        }
        let names: Vec<_> = self.points[0].keys().map(|key| key.0.to_owned()).chain(order.names).collect();
        rows.iter_mut().for_each(|row| row.resize(names.len(), f64::NAN));
        (names, rows)
    }

    pub fn write(&self, out: &mut Out, json: bool, csv: bool) -> io::Result<()> {
        if json {
            out.write_all(b"{\"points\":[")?;
            joined(out, &self.points, ",", |out, point| write!(out, "\n{}", point.to_json()))?;
            return out.write_all(b"\n]}\n");
        }
        let (names, rows) = self.table();
        if csv {
            joined(out, &names, ",", |out, name| out.write_all(csv_text(name).as_bytes()))?;
            for row in rows {
                out.write_all(b"\n")?;
                joined(out, row, ",", csv_number)?;
            }
            return out.write_all(b"\n");
        }
        let spell = |&value: &f64| if value.is_nan() { "-".into() } else { significant(value) };
        let mut lines = vec![Vec::from_iter(names.into_iter().map(one_line))];
        lines.extend(rows.iter().map(|row| row.iter().map(spell).collect()));
        let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0).min(100);
        let widths: Vec<_> = (0..lines[0].len()).map(width).collect();
        lines.iter().try_for_each(|line| {
            let cells: Vec<_> = line.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}")).collect();
            writeln!(out, "{}", cells.join("  ").trim_end())
        })
    }

    /// A panel for each measure or family of them, over the first key, with a line for each value of the others.
    pub fn draw(&self) -> String {
        let (mut families, mut panels) = (Order::default(), Vec::<(Order, Vec<Series>)>::new());
        for point in &self.points {
            let x = point.keys().next().map_or(0.0, |key| key.1);
            for (name, value) in point.values() {
                let family = family(name);
                let member =
                    (family != name).then(|| name.strip_prefix(&format!("{family} == ")).unwrap_or(name).into());
                let others = point.keys().skip(1).map(|(name, value)| format!("{name} = {}", significant(value)));
                let name = member.into_iter().chain(others).collect::<Vec<String>>().join(", ");
                let at = families.place(family);
                panels.resize_with(families.names.len(), Default::default);
                let (order, series) = &mut panels[at];
                let line = order.place(&name);
                series.resize_with(order.names.len(), || Series { name: name.clone(), points: Vec::new() });
                series[line].points.push((x, value));
            }
        }
        let across = self.points[0].keys().next().map_or("", |key| key.0);
        let kind = if self.is_accumulated { "accumulated measures" } else { "measures" };
        let mut chart = Chart::new(&self.title, &format!("{kind} over {across}"));
        chart.panels(across, &families.names.into_iter().zip(panels.into_iter().map(|it| it.1)).collect::<Vec<_>>());
        chart.finish()
    }
}

/// `wins` for `wins[2]`, and `Server` for `Server == Busy`. A property is no member of a family.
fn family(name: &str) -> &str {
    let is_name = |text: &&str| text.chars().all(|letter| letter.is_alphanumeric() || "_[]".contains(letter));
    let automaton = name.split_once(" == ").map(|parts| parts.0);
    automaton.or(name.split_once('[').map(|parts| parts.0)).filter(is_name).unwrap_or(name)
}
