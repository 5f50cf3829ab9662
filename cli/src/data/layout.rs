//! Finds a table's delimiter, its header and the wanted columns, from its first rows.

use super::alphabet::excerpt;
use crate::arguments::DataFile;
use crate::failure::{Failure, Result};
use csv::ByteRecord;
use kronmark_compiler::nearest;
use std::cmp::Reverse;
use std::io::Read;

/// A tie goes to the earlier one. The comma is last, so that a lone column may hold decimal commas.
const DELIMITERS: [u8; 4] = *b"\t;|,";

/// How many rows of titles and notes may stand above the header.
const PREAMBLE: usize = 50;

pub struct Layout {
    pub delimiter: u8,
    /// How many rows come before the first observation.
    pub skipped: usize,
    /// The header's cells, or numbers where there is no header.
    pub names: Vec<String>,
    pub columns: Vec<usize>,
    pub group: Option<usize>,
}

pub fn records<R: Read>(input: R, delimiter: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(input)
}

/// A cell without the spaces around it, and without the quotes that a space before them left in place.
pub fn cell(record: &ByteRecord, column: usize) -> std::borrow::Cow<'_, str> {
    match std::str::from_utf8(&record[column]) {
        Ok(text) => {
            let text = text.trim();
            text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text).into()
        }
        Err(_) => String::from_utf8_lossy(record[column].trim_ascii()),
    }
}

/// The number of cells up to the last that holds something.
pub fn filled_width(record: &ByteRecord) -> usize {
    (0..record.len()).rposition(|column| !cell(record, column).is_empty()).map_or(0, |last| last + 1)
}

fn first_rows(head: &[u8], delimiter: u8) -> Vec<Vec<String>> {
    let rows = records(head, delimiter).into_byte_records().take(PREAMBLE).flatten();
    rows.map(|row| (0..filled_width(&row)).map(|column| cell(&row, column).into_owned()).collect()).collect()
}

/// The columns with this name: those spelled exactly so, or else those that differ only in case.
fn find(names: &[String], wanted: &str) -> Vec<usize> {
    let matching = |is_it: &dyn Fn(&str) -> bool| (0..names.len()).filter(|&at| is_it(&names[at])).collect::<Vec<_>>();
    let exact = matching(&|name| name == wanted);
    if exact.is_empty() { matching(&|name| name.to_lowercase() == wanted.to_lowercase()) } else { exact }
}

impl Layout {
    /// `width` is the number of values in an observation, and `is_value` tells one from a column's name.
    pub fn find(head: &[u8], file: &DataFile, width: usize, is_value: &dyn Fn(&str) -> bool) -> Result<Layout> {
        let (path, given) = (file.data.display(), file.column.len());
        if given != 0 && given != width {
            let message = format!("this model observes {width} value(s) a step, but `--column` names {given}");
            return Err(Failure::Misuse(message));
        }
        let wanted: Vec<_> = file.column.iter().chain(&file.group).collect();
        let found = |row: &[String]| wanted.iter().filter(|name| !find(row, name).is_empty()).count();
        let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
            first_rows(head, delimiter).into_iter().enumerate().map(move |(at, row)| (delimiter, at, row))
        });
        // The header has the most of the wanted names. Without any to look for, it is the first row.
        let filled = candidates.filter(|(.., row)| !row.is_empty());
        let best = filled.min_by_key(|(_, at, row)| (Reverse(found(row)), *at, Reverse(row.len())));
        let (delimiter, at, mut names) = best.ok_or_else(|| Failure::Refused(format!("{path} holds no rows")))?;
        let listed = names.iter().take(12).map(|name| excerpt(name)).collect::<Vec<_>>().join(", ");
        let column = |name: &String| match find(&names, name)[..] {
            [only] => Ok(only),
            [] => {
                let help = match nearest(name, names.iter().map(String::as_str)) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => format!("line {} has {listed}", at + 1),
                };
                Err(Failure::Refused(format!("{path} has no column {}\nhelp: {help}", excerpt(name))))
            }
            _ => Err(Failure::Refused(format!("{path}:{}: two columns are called {}", at + 1, excerpt(name)))),
        };
        let group = file.group.as_ref().map(column).transpose()?;
        let mut columns = file.column.iter().map(column).collect::<Result<Vec<_>>>()?;
        if given == 0 {
            columns = (0..names.len()).filter(|&column| Some(column) != group).collect();
        }
        if columns.len() != width {
            let help = "if each line is a whole sequence, pass `--format text`";
            return Err(Failure::Misuse(format!(
                "{path} has the columns {listed}; choose {width} with `--column`\nhelp: {help}"
            )));
        }
        let has_header = !wanted.is_empty() || !names.iter().all(|name| is_value(name));
        if !has_header {
            names = (1..=names.len()).map(|number| number.to_string()).collect();
        }
        Ok(Layout { delimiter, skipped: at + usize::from(has_header), names, columns, group })
    }
}
