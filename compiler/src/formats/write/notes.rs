//! Writes the comments that keep, for Kronmark, what another tool's format cannot say.

use super::names::quoted;
use super::speller::Speller;
use super::{Written, start};
use crate::formats::notes::MARK;
use kronmark_runtime::network::{Definition, MeasureKind, States};

/// The most names on one line. The format of Matrix Market limits its lines to 1,024 characters.
const NAMES: usize = 8;

/// Lines of notes. The caller adds the marks of a comment.
#[derive(Default)]
pub(super) struct Notes(pub Vec<String>);

impl Notes {
    /// `owner` is a name and a colon, or empty.
    pub fn states(&mut self, owner: &str, states: &States) {
        let names: Vec<_> = (0..states.count() as u32).map(|state| quoted(&states.name(state))).collect();
        self.0.extend(names.chunks(NAMES).map(|names| format!("states {owner}{}", names.join(" "))));
    }

    /// Notes the start unless `is_native`, and that time is discrete if it is.
    pub fn timing(&mut self, definition: &Definition, is_native: bool, warnings: &mut Vec<String>) {
        match start::listed(definition).filter(|_| !is_native) {
            Some(start) => self.0.extend(start.iter().map(|(state, weight)| {
                let names = definition.automata.iter().zip(state).map(|(it, &local)| quoted(&it.states.name(local)));
                format!("start {} = {weight:?}", names.collect::<Vec<_>>().join(" "))
            })),
            None if !is_native => {
                warnings.push("the start has too many states to note, so Kronmark will start there too".into())
            }
            None => {}
        }
        if definition.discrete {
            self.0.push("discrete".into());
            warnings.push(
                "other tools will take the chain's steps at rate 1, which keeps all results but those at a given time"
                    .into(),
            );
        }
    }

    /// Notes the results, and the names of the measures that had to be spelled in another way.
    pub fn measures(&mut self, speller: &mut Speller) -> Written<()> {
        for (index, measure) in speller.definition.measures.iter().enumerate() {
            if measure.kind == MeasureKind::Result {
                self.0.push(format!(
                    "result {} = {}",
                    quoted(&measure.name),
                    speller.number(measure.formula.expr)?.text
                ));
            } else if speller.measures[index] != measure.name {
                self.0.push(format!("measure {} = {}", quoted(&measure.name), speller.measures[index]));
            }
        }
        Ok(())
    }

    pub fn text(&self, comment: &str) -> String {
        self.0.iter().map(|note| format!("{comment} {MARK} {note}\n")).collect()
    }
}
