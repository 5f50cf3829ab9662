//! A diagram in Graphviz's language.

use super::{Detail, Diagram, Panel};
use crate::picture::canvas::{MUTED, colour};
use crate::picture::{brief, shorten};

/// Lines as one string. Graphviz would expand a backslash or an entity in them.
fn quoted(lines: impl IntoIterator<Item = impl AsRef<str>>, between: &str) -> String {
    let escape = |line: &str| shorten(line, 1000).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", lines.into_iter().map(|line| escape(line.as_ref()) + between).collect::<String>())
}

fn write_panel(dot: &mut String, number: usize, panel: &Panel) {
    let cluster = if panel.name.is_empty() { "" } else { "cluster_" };
    *dot += &format!("  subgraph {cluster}p{number} {{\n    label={};\n", quoted([&panel.name], ""));
    for (at, state) in panel.states.iter().enumerate() {
        let spell = |Detail(text, share): &Detail| share.map_or(text.clone(), |it| format!("{text}: {}", brief(it)));
        let label = quoted([state.name.clone()].into_iter().chain(state.details.iter().map(spell)), "\\n");
        *dot += &format!("    s{number}_{at} [label={label}{}];\n", if state.is_end { ", peripheries=2" } else { "" });
    }
    for (at, label) in panel.starts() {
        *dot += &format!("    start{number}_{at} [shape=none, label={}];\n", quoted([label], ""));
        *dot += &format!("    start{number}_{at} -> s{number}_{at};\n");
    }
    for ((from, to), labels) in &panel.moves {
        for label in labels {
            let (text, ink) = (quoted([&label.text], ""), label.colour.map_or(MUTED, colour));
            *dot += &format!(
                "    s{number}_{from} -> s{number}_{to} [label={text}, color=\"{ink}\", fontcolor=\"{ink}\"];\n"
            );
        }
    }
    *dot += "  }\n";
}

impl Diagram {
    pub fn to_dot(&self) -> String {
        let notes = self.notes.iter().map(|note| format!("{}: {}", note.name, note.text));
        let label = quoted([format!("{}: {}", self.title, self.subtitle)].into_iter().chain(notes), "\\l");
        let mut dot = format!(
            "digraph {} {{\n  graph [rankdir=LR, fontname=Helvetica, label={label}];\n  \
             node [shape=box, style=rounded, fontname=Helvetica];\n  edge [fontname=Helvetica];\n",
            quoted([&self.title], "")
        );
        self.panels.iter().enumerate().for_each(|(number, panel)| write_panel(&mut dot, number, panel));
        dot + "}\n"
    }
}
