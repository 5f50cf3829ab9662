//! Comments in another tool's file that keep what its format cannot say. Each begins with `kronmark:`.

use super::json::unescape;
use super::tokens::{Kind, Token, Tokens};
use super::unknown;
use crate::diagnostics::{Outcome, Place, Report, counted};
use kronmark_runtime::network::Definition;
use std::collections::{HashMap, HashSet};

pub(super) const MARK: &str = "kronmark:";

#[derive(Default)]
pub(super) struct Notes<'t> {
    /// The names of some states, by what they are the states of. That is empty for a chain.
    pub states: HashMap<&'t str, (Vec<String>, Place)>,
    /// Global states with their probabilities.
    pub start: Vec<(Vec<String>, f64, Place)>,
    pub discrete: Option<Place>,
    /// The notes that begin with `measure`, `result` or `let`, which each reader reads in its own way.
    pub measures: Vec<Place>,
}

impl<'t> Notes<'t> {
    /// The notes among the lines that begin with `comment`.
    pub fn read(text: &'t str, part: Place, comment: &str, report: &mut Report) -> Outcome<Self> {
        let (mut notes, whole, mut done) = (Notes::default(), &text[part.range()], 0);
        // `contains` passes over a large file without notes far faster than a search that says where.
        for (at, _) in whole.contains(MARK).then(|| whole.match_indices(MARK)).into_iter().flatten() {
            if at < done {
                continue;
            }
            let line_start = whole[..at].rfind(['\n', '\r']).map_or(0, |before| before + 1);
            done = whole[at..].find(['\n', '\r']).map_or(whole.len(), |length| at + length);
            if whole[line_start..at].trim() == comment {
                let body = &whole[at + MARK.len()..done];
                let start = part.start as usize + done - body.trim_start().len();
                notes.add(text, Place::new(start, start + body.trim().len()), report)?;
            }
        }
        Ok(notes)
    }

    fn add(&mut self, text: &'t str, place: Place, report: &mut Report) -> Outcome<()> {
        let tokens = &mut Tokens::new(text, place, &[], report);
        if tokens.is("measure") || tokens.is("result") || tokens.is("let") {
            self.measures.push(place);
            return Ok(());
        } else if tokens.eat("discrete") {
            self.discrete = Some(place);
        } else if tokens.eat("states") {
            let owner = if tokens.ahead(1) == ":" { (tokens.take().text, tokens.take()).0 } else { "" };
            self.states.entry(owner).or_insert((Vec::new(), place)).0.extend(names(tokens)?);
        } else if tokens.eat("start") {
            let state = names(tokens)?;
            self.start.push((state, if tokens.eat("=") { tokens.number()? } else { 1.0 }, place));
        } else {
            return Err(tokens.expected("`states`, `start`, `discrete`, `measure` or `result`"));
        }
        tokens.expect_end()
    }

    /// The names that are given to the states of `owner`, which has `count` of them.
    pub fn names(&self, owner: &str, count: usize, report: &mut Report) -> Outcome<Option<&[String]>> {
        let (Some((names, place)), mut seen) = (self.states.get(owner), HashSet::new()) else { return Ok(None) };
        match names.iter().find(|name| !seen.insert(*name)) {
            Some(name) => Err(report.error(*place, format!("two states are named `{name}`"))),
            None if names.len() == count => Ok(Some(names)),
            None => {
                Err(report.error(*place, format!("{} for {}", counted(names.len(), "name"), counted(count, "state"))))
            }
        }
    }

    /// Gives a network the start that is noted, if one is.
    pub fn set_start(&self, definition: &mut Definition, report: &mut Report) -> Outcome<()> {
        let Some(&(.., first)) = self.start.first() else { return Ok(()) };
        let numbered = |count: usize| 0..count as u32;
        let automata = definition.automata.iter().map(|automaton| &automaton.states);
        let indices: Vec<HashMap<_, _>> = automata
            .map(|states| numbered(states.count()).map(|index| (states.name(index), index)).collect())
            .collect();
        let total: f64 = self.start.iter().map(|start| start.1).sum();
        if (total - 1.0).abs() > super::TOLERANCE {
            return Err(report.error(first, format!("the probabilities of the start sum to {total}, not 1")));
        }
        let mut start = std::collections::BTreeMap::<Vec<u32>, f64>::new();
        for (names, weight, place) in &self.start {
            if names.len() != indices.len() {
                return Err(report.error(*place, format!("expected {}", counted(indices.len(), "state"))));
            }
            let index = |(name, known): (&String, &HashMap<String, u32>)| {
                known
                    .get(name)
                    .copied()
                    .ok_or_else(|| unknown(report, "state", name, *place, known.keys().map(|it| &**it)))
            };
            *start.entry(names.iter().zip(&indices).map(index).collect::<Outcome<_>>()?).or_default() += weight / total;
        }
        start.retain(|_, weight| *weight > 0.0);
        set_start(definition, start.into_iter().collect());
        Ok(())
    }
}

/// Starts a network in these global states. It has a joint start only if its automata cannot each have their own.
pub(super) fn set_start(definition: &mut Definition, start: Vec<(Vec<u32>, f64)>) {
    let is_joint = start.len() > 1 && definition.automata.len() > 1;
    for (at, automaton) in definition.automata.iter_mut().enumerate().filter(|_| !is_joint) {
        automaton.start = start.iter().map(|(state, weight)| (state[at], *weight)).collect();
    }
    definition.joint_start = if is_joint { start } else { Vec::new() };
}

/// Reads `measure "name" =` or `result "name" =`, and gives the name.
pub(super) fn measure_name(tokens: &mut Tokens) -> Outcome<String> {
    tokens.take();
    let shown = name(tokens)?;
    tokens.expect("=").map(|()| shown)
}

fn name(tokens: &mut Tokens) -> Outcome<String> {
    match tokens.next {
        Token { kind: Kind::Text, text, .. } => match unescape(text) {
            Some(name) => Ok((tokens.take(), name).1),
            None => Err(tokens.fail("this text has a bad escape")),
        },
        Token { kind: Kind::Word | Kind::Number, .. } => Ok(tokens.take().text.to_owned()),
        _ => Err(tokens.expected("a name, in quotes unless it is a word or a number")),
    }
}

fn names(tokens: &mut Tokens) -> Outcome<Vec<String>> {
    let mut names = Vec::new();
    while names.is_empty() || !(tokens.is_done() || tokens.is("=")) {
        names.push(name(tokens)?);
        tokens.eat(",");
    }
    Ok(names)
}
