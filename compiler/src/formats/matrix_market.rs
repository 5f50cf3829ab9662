//! Reads a generator, or a matrix of transition probabilities, in the Matrix Market format.

use super::notes::Notes;
use super::sets::as_name;
use super::translation::cell;
use super::{TOLERANCE, Translation};
use crate::diagnostics::{Failed, Outcome, Place, Report, counted};
use crate::limits;
use crate::model::Set;
use crate::syntax::is_name;
use crate::syntax::tree::{Cell, Key};
use kronmark_runtime::model::rules::MAX_STATES;
use kronmark_runtime::network::{Definition, States};

/// A row's entries in the order of their columns, each with the line that it is on.
type Row = Vec<Cell>;

fn column(cell: &Cell) -> usize {
    if let Key::Index(column) = cell.key { column as usize } else { usize::MAX }
}

/// The lines that are not blank, without the spaces around them.
fn lines(text: &str) -> impl Iterator<Item = (&str, Place)> {
    let (ending, mut end) = (if text.contains('\n') { '\n' } else { '\r' }, 0);
    text.split_inclusive(ending).filter_map(move |line| {
        let (content, start) = (line.trim(), end + line.len() - line.trim_start().len());
        end += line.len();
        (!content.is_empty()).then_some((content, Place::new(start, start + content.len())))
    })
}

/// `conditions` may use the names of states.
pub(crate) fn translate(text: &str, name: &str, conditions: &[String], report: &mut Report) -> Outcome<Translation> {
    let mut lines = lines(text);
    let (banner, header) = lines.next().unwrap_or_default();
    let (is_dense, is_symmetric) = layout(banner, header, report)?;
    let rows = entries(&mut lines.filter(|line| !line.0.starts_with('%')), is_dense, is_symmetric, header, report)?;
    let notes = Notes::read(text, Place::new(0, text.len()), "%", report)?;
    let is_stochastic = is_stochastic(&rows, report)?;

    let numbered = Set { first_number: Some(1), count: rows.len(), ..Set::default() };
    let states = notes.names("", rows.len(), report)?.map_or(numbered, |names| Set::of_names(names, header));
    let mut chain = Definition::default();
    chain.add_automaton("state", States::Named(states.names().collect()));
    notes.set_start(&mut chain, report)?;

    let (mut km, first) = (Translation::default(), states.first_number.unwrap_or(0) as usize);
    km.put(
        header,
        format_args!("chain {} {{ states {first}..{}; start normalize {{", as_name(name), first + rows.len()),
    );
    for (state, weight) in &chain.automata[0].start {
        km.put(header, format_args!("{}: {weight:?},", first + *state as usize));
    }
    let is_discrete = is_stochastic || notes.discrete.is_some();
    km.put(header, if is_discrete { "} transitions {" } else { "} rates {" });
    for (from, mut row) in rows.into_iter().enumerate() {
        let place = row.first().map_or(header, |cell| cell.place);
        row.retain(|cell| is_stochastic || column(cell) != from);
        km.put(place, format_args!("{} => {}", first + from, if is_stochastic { "normalize" } else { "" }));
        if is_discrete && !is_stochastic {
            // What is left for staying takes exact arithmetic, or 0.7, 0.2 and 0.1 would leave a little.
            km.put(place, "{");
            row.iter().for_each(|cell| km.put(cell.place, format_args!("{}: {:?},", first + column(cell), cell.value)));
            km.put(place, format_args!("{}: _ }}", first + from));
        } else {
            km.put_row(place, row);
        }
        km.put(place, ",");
    }
    km.put(header, "}");
    notes
        .measures
        .iter()
        .for_each(|&place| km.put(place, format_args!("{}\n;", text[place.range()].trim_end_matches(';'))));
    let formulas = notes.measures.iter().map(|place| &text[place.range()]).chain(conditions.iter().map(|it| &**it));
    let words: std::collections::HashSet<_> =
        formulas.flat_map(|text| text.split(|letter: char| !unicode_ident::is_xid_continue(letter))).collect();
    for (index, name) in states.names().enumerate().filter(|it| words.contains(&*it.1) && is_name(&it.1)) {
        km.put(header, format_args!("let {name} = {index};"));
    }
    km.put(header, "}");
    km.states = Some(states);
    Ok(km)
}

/// Whether the entries are listed without their indices, and whether only those of the lower triangle are.
fn layout(banner: &str, place: Place, report: &mut Report) -> Outcome<(bool, bool)> {
    let banner = banner.to_lowercase();
    let ["%%matrixmarket", "matrix", layout, field, symmetry] = banner.split_whitespace().collect::<Vec<_>>()[..]
    else {
        return Err(report.error(place, "expected a first line like `%%MatrixMarket matrix coordinate real general`"));
    };
    let known = [(layout, "coordinate array"), (field, "real double integer"), (symmetry, "general symmetric")];
    match known.into_iter().find(|(word, known)| known.split(' ').all(|it| it != *word)) {
        Some((word, known)) => {
            let help = format!("that word can be `{}`", known.replace(' ', "` or `"));
            Err(report.error_with_help(place, format!("a `{word}` matrix is not supported"), help))
        }
        None => Ok((layout == "array", symmetry == "symmetric")),
    }
}

fn entries(
    lines: &mut dyn Iterator<Item = (&str, Place)>,
    is_dense: bool,
    is_symmetric: bool,
    header: Place,
    report: &mut Report,
) -> Outcome<Vec<Row>> {
    let (line, heading) = lines.next().ok_or_else(|| report.error(header, "the line of sizes is missing"))?;
    let sizes: Result<Vec<usize>, _> = line.split_whitespace().map(str::parse).collect();
    let (size, count) = match (sizes.as_deref(), is_dense) {
        (Ok(&[rows, columns, ..]), _) if rows != columns || !(1..=MAX_STATES).contains(&rows) => {
            let message =
                format!("a generator is square, with 1 to {MAX_STATES} rows, but this is {rows} by {columns}");
            return Err(report.error(heading, message));
        }
        (Ok(&[size, _]), true) => (size, if is_symmetric { size * (size + 1) / 2 } else { size * size }),
        (Ok(&[size, _, count]), false) => (size, count),
        (_, true) => return Err(report.error(heading, "expected the numbers of rows and of columns")),
        (_, false) => return Err(report.error(heading, "expected the numbers of rows, of columns and of entries")),
    };
    if count > limits::MOVES + size {
        return Err(report.past_limit(heading, "entries", limits::MOVES));
    }
    let mut in_order =
        (0..size).flat_map(|column| (if is_symmetric { column } else { 0 }..size).map(move |row| (row, column)));
    let mut rows = vec![Row::new(); size];
    for read in 0..count {
        let missing = || report.error(heading, format!("the file ends after {}", counted(read, "entry line")));
        let (line, place) = lines.next().ok_or_else(missing)?;
        let mut words = line.split_ascii_whitespace();
        let mut index = || words.next()?.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < size);
        let position = if is_dense { in_order.next() } else { index().zip(index()) };
        // Fortran writes exponents with a `D`.
        let value =
            words.next().and_then(|word| word.parse::<f64>().or_else(|_| word.replace(['d', 'D'], "e").parse()).ok());
        let (Some((row, column)), Some(value), None) = (position, value.filter(|it| it.is_finite()), words.next())
        else {
            let indices = if is_dense { String::new() } else { format!("a row and a column in 1..={size}, and ") };
            return Err(report.error(place, format!("expected {indices}a finite number with a decimal point")));
        };
        if value < 0.0 && row != column {
            return Err(report.error(place, "only the diagonal of a generator is negative"));
        } else if is_symmetric && row < column {
            return Err(report.error(place, "a symmetric matrix lists only its lower triangle"));
        }
        let mirror = (is_symmetric && row != column).then_some((column, row));
        for (row, column) in [(row, column)].into_iter().chain(mirror).filter(|_| value != 0.0) {
            rows[row].push(cell(column, value, place));
        }
    }
    match lines.next() {
        Some((_, place)) => {
            Err(report.error(place, format!("the line of sizes gives only {}", counted(count, "entry line"))))
        }
        None => rows.into_iter().map(|row| merged(row, report)).collect(),
    }
}

/// Sorts a row, and adds up its repeated entries.
fn merged(mut row: Row, report: &mut Report) -> Outcome<Row> {
    row.sort_by_key(column);
    row.dedup_by(|later, first| {
        first.value += if later.key == first.key { later.value } else { 0.0 };
        later.key == first.key
    });
    match row.iter().find(|cell| cell.value.is_infinite()) {
        Some(cell) => Err(report.error(cell.place, "with its repeats, this entry is too large for `f64`")),
        None => Ok(row),
    }
}

/// Whether the rows sum to 1. Otherwise they must sum to 0, unless the whole diagonal is left out.
fn is_stochastic(rows: &[Row], report: &mut Report) -> Result<bool, Failed> {
    let sum = |row: &Row| row.iter().map(|cell| cell.value).sum::<f64>();
    let own = |state: usize| rows[state].iter().find(|cell| column(cell) == state);
    let diagonal = |state: usize| own(state).map_or(0.0, |cell| cell.value);
    let states = || 0..rows.len();
    let target = if states().all(|state| diagonal(state) >= 0.0) { 1.0 } else { 0.0 };
    let is_off = |state: usize, sum: f64| (sum - target).abs() > TOLERANCE * f64::max(target, -diagonal(state));
    let Some(state) = states().find(|&state| is_off(state, sum(&rows[state]))) else { return Ok(target == 1.0) };
    if states().all(|state| diagonal(state) == 0.0) {
        return Ok(false);
    }
    let mut columns = vec![0.0; rows.len()];
    rows.iter().flatten().for_each(|cell| columns[column(cell)] += cell.value);
    let help = match states().any(|state| is_off(state, columns[state])) {
        true => "the rows of a generator sum to 0, and those of transition probabilities to 1",
        false => "the columns do; transpose the matrix, so that each row is the state being left",
    };
    let place = own(state).or(rows[state].first()).map_or(Place::default(), |cell| cell.place);
    Err(report.error_with_help(place, format!("row {} sums to {}, not {target}", state + 1, sum(&rows[state])), help))
}
