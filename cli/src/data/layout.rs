//! Finds a table's delimiter, its header and the wanted columns, from its first rows.

use super::alphabet::excerpt;
use super::lines::Lines;
use super::rows::Rows;
use crate::arguments::DataFile;
use crate::failure::{Failure, Result};
use kronmark_compiler::nearest;
use std::cmp::Reverse;

/// A tie goes to one that the header has, and then to the earlier one. The comma is last, so that a lone column may hold decimal commas.
const DELIMITERS: [u8; 4] = *b"\t;|,";

/// How many rows of titles and notes may stand above the header.
const PREAMBLE: usize = 200;

pub struct Layout {
    pub delimiter: u8,
    /// How many rows come before the first observation.
    pub skipped: usize,
    /// The header's cells, or numbers where there is no header.
    pub names: Vec<String>,
    pub columns: Vec<usize>,
    pub group: Option<usize>,
    /// Whether the header was found by a name in it.
    pub is_named: bool,
}

type IsValue<'a> = &'a dyn Fn(&str) -> bool;

fn first_rows(head: Lines, delimiter: u8) -> Vec<Vec<String>> {
    let mut rows = Rows::new(head, delimiter);
    let next = || {
        let is_there = rows.advance().unwrap_or(false);
        is_there.then(|| (0..rows.filled_width()).map(|at| String::from_utf8_lossy(rows.cell(at)).into()).collect())
    };
    std::iter::from_fn(next).take(PREAMBLE).collect()
}

/// Whether the first of these rows stands above a header: it is narrower than that, or set apart from it.
fn is_title(rows: &[Vec<String>], is_value: IsValue) -> bool {
    let is_words = |row: &Vec<String>| row.iter().all(|cell| cell.is_empty() || !is_value(cell));
    let mut below = rows[1..].iter().take_while(|row| is_words(row));
    let mut is_apart = false;
    let is_above = below.any(|row| {
        is_apart |= row.is_empty();
        row.len() > rows[0].len() || (is_apart && !row.is_empty())
    });
    // Excel reads the delimiter from such a line.
    rows[0][0].starts_with("sep=") || (is_words(&rows[0]) && is_above)
}

/// The columns with this name: those spelled exactly so, or else those that differ only in case and spacing.
fn find(names: &[String], wanted: &str) -> Vec<usize> {
    let matching = |is_it: &dyn Fn(&str) -> bool| (0..names.len()).filter(|&at| is_it(&names[at])).collect::<Vec<_>>();
    let loosely = |name: &str| name.to_lowercase().replace(|letter: char| letter.is_whitespace() || letter == '_', "");
    let exact = matching(&|name| name == wanted);
    if exact.is_empty() { matching(&|name| loosely(name) == loosely(wanted)) } else { exact }
}

/// The delimiter, the row's index and its cells. The header has the most of the wanted names, and is no title.
fn header(lines: &mut Lines, wanted: &[&String], is_value: IsValue) -> Result<(u8, usize, Vec<String>)> {
    let mut candidates = Vec::new();
    for delimiter in DELIMITERS {
        let rows = first_rows(lines.head()?, delimiter);
        let found = |at: usize| wanted.iter().filter(|name| !find(&rows[at], name).is_empty()).count();
        let filled = (0..rows.len()).filter(|&at| !rows[at].is_empty());
        let best = filled.min_by_key(|&at| (Reverse(found(at)), is_title(&rows[at..], is_value)));
        candidates.extend(best.map(|at| (found(at), delimiter, at, rows[at].clone())));
    }
    let best = candidates
        .into_iter()
        .min_by_key(|(found, _, at, row)| (Reverse((*found, row.len())), *at, row.concat().len()));
    let (_, delimiter, at, row) = best.ok_or_else(|| Failure::Refused(format!("{} holds no rows", lines.path)))?;
    Ok((delimiter, at, row))
}

impl Layout {
    /// `width` is the number of values in an observation, `usual` any names that the model has for them, and `is_value`
    /// tells one from a column's name.
    pub fn find(
        lines: &mut Lines,
        file: &DataFile,
        (width, usual): (usize, &[String]),
        is_value: IsValue,
    ) -> Result<Layout> {
        let given = file.column.len();
        if given != 0 && given != width {
            let message = format!("this model observes {width} value(s) a step, but `--column` names {given}");
            return Err(Failure::Misuse(message));
        }
        let mut chosen = if given == 0 { usual } else { &file.column };
        let wanted: Vec<_> = chosen.iter().chain(&file.group).collect();
        let ((delimiter, at, mut names), path) = (header(lines, &wanted, is_value)?, &lines.path);
        if given == 0 && usual.iter().all(|name| find(&names, name).is_empty()) {
            chosen = &[];
        }
        let listed = names.iter().take(12).map(|name| excerpt(name)).collect::<Vec<_>>().join(", ");
        let column = |name: &String| match find(&names, name)[..] {
            [only] => Ok(only),
            [] => {
                let help = match nearest(name, names.iter().map(String::as_str)) {
                    _ if names.iter().any(|name| name.contains(char::REPLACEMENT_CHARACTER)) => {
                        "the header is not UTF-8; save the data as UTF-8".into()
                    }
                    Some(near) => format!("did you mean `{near}`?"),
                    None => format!("line {} has {listed}", at + 1),
                };
                Err(Failure::Refused(format!("{path} has no column {}\nhelp: {help}", excerpt(name))))
            }
            _ => Err(Failure::Refused(format!("{path}:{}: two columns are called {}", at + 1, excerpt(name)))),
        };
        let group = file.group.as_ref().map(column).transpose()?;
        let mut columns = chosen.iter().map(column).collect::<Result<Vec<_>>>()?;
        if chosen.is_empty() {
            columns = (0..names.len()).filter(|&column| Some(column) != group).collect();
        }
        if columns.len() != width {
            let help = "if each line is a whole sequence, pass `--format text`";
            return Err(Failure::Misuse(format!(
                "{path} has the columns {listed}; choose {width} with `--column`\nhelp: {help}"
            )));
        }
        let is_named = !chosen.is_empty() || group.is_some();
        let has_header = is_named || !names.iter().any(|name| !name.is_empty() && is_value(name));
        if !has_header {
            names = (1..=names.len()).map(|number| number.to_string()).collect();
        }
        Ok(Layout { delimiter, skipped: at + usize::from(has_header), names, columns, group, is_named })
    }

    /// The table's rows, from the first observation on.
    pub fn rows(&self, lines: Lines) -> Result<Rows> {
        let mut rows = Rows::new(lines, self.delimiter);
        (0..self.skipped).try_for_each(|_| rows.advance().map(drop))?;
        Ok(rows)
    }
}
