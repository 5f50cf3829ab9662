//! `kronmark graph`.

mod formulas;
mod hmm;
mod network;
mod structured;

use crate::arguments::{Graph, extension};
use crate::failure::{Failure, Result};
use crate::output::{Out, Pending, write_fields};
use kronmark_compiler::{Compiled, Model};
use std::io::Write;

/// How much more a picture can take.
struct Room {
    is_dot: bool,
    /// The most states of one automaton.
    states: usize,
    moves: usize,
    used: usize,
}

impl Room {
    fn new(is_dot: bool) -> Room {
        let (states, moves) = if is_dot { (100_000, 1_000_000) } else { (1000, 5000) };
        Room { is_dot, states, moves, used: 0 }
    }

    fn take_states(&self, name: &str, count: usize) -> Result<()> {
        let problem = || format!("`{name}` has {count} states, and a picture takes {}", self.states);
        if count <= self.states { Ok(()) } else { Err(self.refusal(&problem())) }
    }

    fn take_move(&mut self) -> Result<()> {
        self.used += 1;
        let problem = || format!("there are more than {} moves to draw", self.moves);
        if self.used <= self.moves { Ok(()) } else { Err(self.refusal(&problem())) }
    }

    fn refusal(&self, problem: &str) -> Failure {
        let dot = if self.is_dot { "" } else { ", or write DOT, which takes more" };
        Failure::Refused(format!("{problem}\nhelp: draw less with `--set`, `--automaton` or `--hide-below`{dot}"))
    }
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

pub fn run(compiled: &Compiled, arguments: &Graph, json: bool, out: &mut Out) -> Result<()> {
    let is_dot = match arguments.output.as_deref().map(|path| (extension(path), path.display())) {
        None => arguments.dot,
        Some((kind, _)) if ["svg", "dot", "gv"].contains(&&*kind) => kind != "svg",
        Some((_, path)) => return Err(Failure::Misuse(format!("{path} must end in `.svg`, `.dot` or `.gv`"))),
    };
    let mut room = Room::new(is_dot);
    let mut diagram = match &compiled.model {
        Model::Network(model) => network::diagram(model, arguments, &mut room)?,
        _ if !arguments.automaton.is_empty() => return Err(Failure::Misuse("an `hmm` has no automata".into())),
        Model::Hmm(model) => match model.structured() {
            Some((structure, names)) => {
                structured::diagram(&model.name, structure, names, arguments.hide_below, &mut room)?
            }
            None => hmm::diagram(model, arguments.hide_below, &mut room)?,
        },
    };
    if arguments.hide_below > 0.0 {
        diagram.subtitle += &format!("; moves below {} are not drawn", arguments.hide_below);
    }
    let picture = if is_dot { diagram.to_dot() } else { diagram.to_svg() };
    match &arguments.output {
        Some(path) => Pending::check(path)?.write(picture.as_bytes()),
        None if json => Ok(write_fields(out, json, &[(if is_dot { "dot" } else { "svg" }, picture.into())])?),
        None => Ok(out.write_all(picture.as_bytes())?),
    }
}
