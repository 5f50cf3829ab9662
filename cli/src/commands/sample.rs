//! `kronmark sample`.

use super::loaded::{Index, Visited, by_index, exact};
use crate::arguments::Sample;
use crate::data::{Alphabet, usual_columns};
use crate::failure::{Failure, Result};
use crate::output::{Listing, Names, Out, Pending, Spelling, Style, csv_text, joined, unwritable};
use kronmark_compiler::HmmModel;
use kronmark_runtime::{Drawn, Inference, seeded};
use std::io::{self, Write};

/// Takes the hidden states of a sequence.
type Hidden<'a, I> = &'a mut dyn FnMut(&Names, &[I]) -> Result<()>;

pub fn run<I: Index>(model: &HmmModel, options: &Sample, json: bool, out: &mut Out) -> Result<()> {
    let Some(path) = &options.states else { return observed::<I>(model, options, json, out, &mut |_, _| Ok(())) };
    let sets = model.structure.as_ref().map_or(std::slice::from_ref(&model.states), |names| &names.states);
    let separator = if sets.iter().flat_map(|set| set.names()).any(|name| name.contains(' ')) { "\t" } else { " " };
    Pending::check(path)?.fill(|mut file| {
        observed::<I>(model, options, json, out, &mut |names, states| {
            let written = names.write_joined(&mut file, states, separator).and_then(|()| file.write_all(b"\n"));
            written.map_err(|error| unwritable(path, &error))
        })
    })
}

fn observed<I: Index>(model: &HmmModel, options: &Sample, json: bool, out: &mut Out, hidden: Hidden<I>) -> Result<()> {
    let (dimension, spelling) =
        (model.definition.dimension(), Spelling::new(model, if json { Style::Json } else { Style::Csv }));
    if dimension == 0 {
        let (names, separator) = if json { (spelling.signals, ",") } else { as_data::<I>(model)? };
        return draw::<I, I>(model, options, Listing::new(json, "", ""), out, hidden, &|out, _, signals| {
            names.write_joined(out, signals, separator)?;
            out.write_all(if json { b"" } else { b"\n" })
        });
    }
    // Single numbers go one sequence a line, and vectors into a table.
    let mut columns = usual_columns(model);
    columns.extend((columns.len()..dimension).map(|at| format!("x{}", at + 1)));
    let heading = format!("sequence,{}\n", columns.iter().map(|name| csv_text(name)).collect::<Vec<_>>().join(","));
    let listing = Listing::new(json, if dimension > 1 { &heading } else { "" }, "");
    draw::<I, Vec<f64>>(model, options, listing, out, hidden, &|out, sequence, steps| {
        let (open, separator, close) = match (json, dimension) {
            (true, 1) => (String::new(), ",", ""),
            (true, _) => ("[".into(), ",", "]"),
            (false, 1) => (String::new(), " ", ""),
            (false, _) => (format!("{sequence},"), "\n", ""),
        };
        joined(out, steps, separator, |out, values| {
            out.write_all(open.as_bytes())?;
            spelling.write_numbers(out, values)?;
            out.write_all(close.as_bytes())
        })?;
        out.write_all(if json { b"" } else { b"\n" })
    })
}

/// Writes the observations of the sequence with this number, from 1.
type WriteSignals<'w, D> = &'w dyn Fn(&mut Out, usize, &[D]) -> io::Result<()>;

fn draw<I: Index, D: Drawn>(
    model: &HmmModel,
    options: &Sample,
    listing: Listing,
    out: &mut Out,
    hidden: Hidden<I>,
    write: WriteSignals<D>,
) -> Result<()> {
    let (steps, mut random) = (options.steps.get(), seeded(options.seed));
    let refuse = |why: &dyn std::fmt::Display| Failure::Refused(format!("cannot sample {steps} steps: {why}"));
    let hmm = (!model.is_approximate).then(|| exact::<I, D>(model, &options.model.path)).transpose()?;

    let structure = model.is_approximate.then(|| by_index(model).structure).flatten().unwrap_or_default();
    let styles = [Style::Json, Style::Tables];
    let mut names = styles.map(|style| Names::of_states(model, style));
    for sequence in 1..=options.count.get() {
        let (states, signals) = if let Some(hmm) = &hmm {
            hmm.sample(steps, &mut random).map(|it| (it.states, it.signals)).map_err(|error| refuse(&error.kind))?
        } else {
            let (states, values) = structure.sample(steps, &mut random).map_err(|error| refuse(&error))?;
            let (visited, states) = Visited::of::<I>(&states);
            model.structure.iter().for_each(|chains| names = styles.map(|style| visited.names(chains, style)));
            (states, values.rows().into_iter().filter_map(|row| D::from_draw(None, &row.to_vec())).collect())
        };
        hidden(&names[1], &states)?;
        listing.begin_sequence(out, sequence - 1)?;
        if listing.json {
            names[0].write_field(out, "states", &states)?;
            out.write_all(b",\"signals\":[")?;
        }
        write(out, sequence, &signals)?;
        out.write_all(if listing.json { b"]" } else { b"" })?;
    }
    Ok(listing.finish(out)?)
}

/// The spellings, and the separator, with which the reader gets the same signals back.
fn as_data<I: Index>(model: &HmmModel) -> Result<(Names, &'static str)> {
    let alphabet = Alphabet::<I>::new(model, &[])?;
    let separator = if alphabet.is_lettered { Some("") } else { alphabet.separators.first().copied() };
    let Some(separator) = separator.filter(|_| !model.signals.names().any(|name| name.contains(['\n', '\r']))) else {
        return Err(Failure::Refused(
            "these signals cannot be written one sequence a line\nhelp: pass `--json`".into(),
        ));
    };
    // Among letters that are run together, the `other` signal must be one letter too: any outside the alphabet.
    let outsider = (char::REPLACEMENT_CHARACTER..).find(|&letter| alphabet.find_letter(letter).is_none());
    let spell = |name: String| match outsider {
        Some(letter) if alphabet.is_lettered && name.chars().count() > 1 => letter.into(),
        _ => name,
    };
    Ok((Names::Known(model.signals.names().map(spell).collect()), separator))
}
