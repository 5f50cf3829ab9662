//! `kronmark sample`, which holds only some steps at a time.

use super::loaded::{Visited, by_index, exact};
use crate::arguments::Sample;
use crate::data::{Alphabet, usual_columns};
use crate::failure::{Failure, Result};
use crate::output::{Listing, Names, Out, Pending, Spelling, Style, csv_text, in_pieces, unwritable};
use crate::{memory, ranks};
use kronmark_compiler::HmmModel;
use kronmark_runtime::model::Structure;
use kronmark_runtime::{Hmm, seeded};
use rand_core::Rng;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::sync::mpsc::sync_channel;

/// About how many values are drawn before they are written.
const VALUES: usize = 1 << 19;

/// Some steps of a sequence.
#[derive(Default)]
struct Block {
    /// How many came before.
    before: usize,
    states: Vec<u32>,
    values: Vec<f64>,
    /// What the states' numbers stand for, unless they are the model's own.
    visited: Option<Visited>,
}

enum Source {
    Exact(Hmm<u32, u32>),
    ExactNumbers(Hmm<u32, Vec<f64>>),
    Approximate(Structure),
}

impl Source {
    fn new(model: &HmmModel, options: &Sample) -> Result<Source> {
        match model.definition.dimension() {
            _ if model.is_approximate => Ok(Source::Approximate(by_index(model).structure.unwrap_or_default())),
            0 => exact(model, &options.model.path).map(Source::Exact),
            _ => exact(model, &options.model.path).map(Source::ExactNumbers),
        }
    }

    /// A long sequence is drawn on a thread of its own, while its last block is written.
    fn draw(
        &self,
        steps: usize,
        random: &mut (impl Rng + Send),
        write: &mut dyn FnMut(&Block) -> Result<()>,
    ) -> Result<()> {
        let mut written = Ok(());
        let mut send = |block: Block| {
            written = write(&block);
            written.is_ok()
        };
        let drawn = if steps <= VALUES || ranks::threads() == 1 {
            self.blocks(steps, random, &mut send)
        } else {
            std::thread::scope(|scope| {
                let (sender, blocks) = sync_channel(1);
                let drawer = scope.spawn(move || self.blocks(steps, random, &mut |block| sender.send(block).is_ok()));
                blocks.into_iter().all(send);
                drawer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        };
        written.and(drawn)
    }

    /// Goes on for as long as `send` wants more.
    fn blocks(&self, steps: usize, random: &mut impl Rng, send: &mut dyn FnMut(Block) -> bool) -> Result<()> {
        let refuse = |why: &dyn std::fmt::Display| Failure::Refused(format!("cannot sample {steps} steps: {why}"));
        let (mut block, mut is_wanted) = (Block::default(), true);
        let take = |states: &[u32], values: &[f64]| {
            block.states.extend_from_slice(states);
            block.values.extend_from_slice(values);
            if block.values.len() >= VALUES {
                let (states, values) = (Vec::with_capacity(block.states.len()), Vec::with_capacity(block.values.len()));
                let next = Block { before: block.before + block.states.len(), states, values, visited: None };
                is_wanted = send(std::mem::replace(&mut block, next));
            }
            if is_wanted { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        match self {
            Source::Exact(hmm) => hmm.sample_in_blocks(steps, random, take).map_err(|error| refuse(&error.kind))?,
            Source::ExactNumbers(hmm) => {
                hmm.sample_in_blocks(steps, random, take).map_err(|error| refuse(&error.kind))?
            }
            Source::Approximate(structure) => {
                let (states, values) = structure.sample(steps, random).map_err(|error| refuse(&error))?;
                let (visited, states) = Visited::of(&states);
                block = Block { before: 0, states, values: values.into_raw_vec_and_offset().0, visited: Some(visited) };
            }
        }
        if is_wanted {
            send(block);
        }
        Ok(())
    }
}

pub fn run(model: &HmmModel, options: &Sample, json: bool, out: &mut Out) -> Result<()> {
    // Some models are drawn whole: towards their `end` states, or chain by chain.
    let chains = model.definition.structure.iter().flat_map(|structure| &structure.chains);
    let step_bytes = match chains.clone().any(|chain| chain.end.is_some()) || model.definition.end.is_some() {
        _ if model.is_approximate => 16 * chains.count() + 8 * model.definition.dimension() + 80,
        has_end => 4 * usize::from(has_end),
    };
    memory::check((options.steps.get() as u64).saturating_mul(step_bytes as u64), "a sequence of that many steps")?;
    let Some(path) = &options.states else { return sequences(model, options, json, out, None) };
    let sets = model.structure.as_ref().map_or(std::slice::from_ref(&model.states), |names| &names.states);
    let separator = if sets.iter().flat_map(|set| set.names()).any(|name| name.contains(' ')) { "\t" } else { " " };
    let names = Names::of_states(model, Style::Tables);
    Pending::check(path)?.fill(|mut file| {
        let mut hidden = |block: Option<&Block>| {
            let written = match block {
                Some(block) => write_states(&mut file, model, (&names, Style::Tables), block, separator),
                None => file.write_all(b"\n"),
            };
            written.map_err(|error| unwritable(path, &error))
        };
        sequences(model, options, json, out, Some(&mut hidden))
    })
}

/// Takes the hidden states of each block, and then `None` at the end of their sequence.
type Hidden<'a> = &'a mut dyn FnMut(Option<&Block>) -> Result<()>;

fn write_states(
    out: &mut impl Write,
    model: &HmmModel,
    (names, style): (&Names, Style),
    block: &Block,
    separator: &str,
) -> io::Result<()> {
    let own =
        block.visited.as_ref().zip(model.structure.as_ref()).map(|(visited, chains)| visited.names(chains, style));
    out.write_all(if block.before > 0 && !block.states.is_empty() { separator } else { "" }.as_bytes())?;
    own.as_ref().unwrap_or(names).write_joined(out, &block.states, separator)
}

fn sequences(model: &HmmModel, options: &Sample, json: bool, out: &mut Out, mut hidden: Option<Hidden>) -> Result<()> {
    let (source, steps, mut random) = (Source::new(model, options)?, options.steps.get(), seeded(options.seed));
    let (layout, names) = (Layout::new(model, json)?, Names::of_states(model, Style::Json));
    for sequence in 0..options.count.get() {
        if json {
            // The states come first, so the sequence is drawn twice.
            source.draw(steps, &mut random.clone(), &mut |block| {
                if block.before == 0 {
                    layout.listing.begin_sequence(out, sequence).and_then(|()| out.write_all(b"\"states\":["))?;
                }
                Ok(write_states(out, model, (&names, Style::Json), block, ",")?)
            })?;
            out.write_all(b"],\"signals\":[")?;
        }
        source.draw(steps, &mut random, &mut |block| {
            if block.before == 0 && !json {
                layout.listing.begin_sequence(out, sequence)?;
            }
            hidden.iter_mut().try_for_each(|hidden| hidden(Some(block)))?;
            Ok(layout.write(out, sequence, block)?)
        })?;
        hidden.iter_mut().try_for_each(|hidden| hidden(None))?;
        out.write_all(if json { b"]" } else { b"\n" })?;
    }
    Ok(layout.listing.finish(out)?)
}

/// Signals and single numbers go one sequence a line, and vectors into a table.
struct Layout {
    listing: Listing,
    spelling: Spelling,
    dimension: usize,
    separator: &'static str,
    /// Each signal's byte, if they are run together and all have just one.
    letters: Option<Vec<u8>>,
}

impl Layout {
    fn new(model: &HmmModel, json: bool) -> Result<Layout> {
        let (dimension, mut columns) = (model.definition.dimension(), usual_columns(model));
        let mut spelling = Spelling::new(model, if json { Style::Json } else { Style::Csv });
        let separator = match dimension {
            _ if json => ",",
            0 => as_data(model).map(|(names, separator)| (spelling.signals = names, separator).1)?,
            1 => " ",
            _ => "\n",
        };
        columns.extend((columns.len()..dimension).map(|at| format!("x{}", at + 1)));
        let heading = format!("sequence,{}\n", columns.iter().map(|name| csv_text(name)).collect::<Vec<_>>().join(","));
        let letters = spelling.signals.as_bytes().filter(|_| separator.is_empty());
        Ok(Layout {
            letters,
            listing: Listing::new(json, if dimension > 1 { &heading } else { "" }, ""),
            spelling,
            dimension,
            separator,
        })
    }

    fn write(&self, out: &mut Out, sequence: usize, block: &Block) -> io::Result<()> {
        if let Some(letters) = &self.letters {
            return out.write_all(&Vec::from_iter(block.values.iter().map(|&signal| letters[signal as u32 as usize])));
        }
        let (open, close) = match (self.listing.json, self.dimension) {
            (_, 0 | 1) => (String::new(), ""),
            (true, _) => ("[".into(), "]"),
            (false, _) => (format!("{},", sequence + 1), ""),
        };
        in_pieces(out, (block.states.len(), self.dimension), &|out, mut steps| {
            steps.try_for_each(|step| {
                if !self.separator.is_empty() && block.before + step > 0 {
                    out.write_all(self.separator.as_bytes())?;
                }
                if self.dimension == 0 {
                    return self.spelling.signals.write(out, block.values[step] as u32);
                }
                out.write_all(open.as_bytes())?;
                self.spelling.write_numbers(out, &block.values[step * self.dimension..][..self.dimension])?;
                out.write_all(close.as_bytes())
            })
        })
    }
}

/// The spellings, and the separator, with which the reader gets the same signals back.
fn as_data(model: &HmmModel) -> Result<(Names, &'static str)> {
    let alphabet = Alphabet::<u32>::new(model, &[])?;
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
