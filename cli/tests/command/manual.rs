//! The models and the command lines in the manual, and in `--help`, work as they are written.

use crate::Desk;
use std::fs;
use std::path::Path;

const PAGES: [&str; 6] = ["language", "formats", "command", "data", "pictures", "limits"];

fn checkout() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// The blocks of a page that are marked with this language.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(checkout().join(format!("docs/{page}.md"))).unwrap();
    let blocks = text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    blocks.filter(|block| block.0 == language).map(|block| block.1.to_owned()).collect()
}

/// A folder like a checkout, with the files that examples take a reader to have.
fn desk() -> Desk {
    let desk = Desk::example("soda");
    for folder in ["models", "data"] {
        std::os::unix::fs::symlink(checkout().join(folder), desk.0.path().join(folder)).unwrap();
    }
    fs::create_dir_all(desk.0.path().join("docs/pictures")).unwrap();
    let prices = "ticker,change\nA,0.1\nB,-2\nA,0.3\n";
    desk.write("prices.csv", prices).write("prices.csv.gz", prices).write("drinks.txt", "Cola Tea Fanta");
    desk
}

/// Gives how many of the lines ran the command.
fn run_each(desk: &Desk, lines: &str) -> usize {
    let is_run = |line: &&str| line.starts_with("kronmark ") || line.starts_with("echo ");
    let run = |line: &str| {
        let output = desk.shell(line).output().unwrap();
        assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
    };
    lines.lines().map(str::trim).filter(is_run).map(run).count()
}

#[test]
fn the_command_lines_run() {
    let count: usize = PAGES.iter().map(|page| run_each(&desk(), &blocks(page, "sh").concat())).sum();
    assert!(count >= 12, "{count}");
}

#[test]
fn the_examples_in_help_run() {
    let desk = desk();
    for command in
        ["", "check", "score", "decode", "sample", "train", "solve", "simulate", "graph", "convert", "expand"]
    {
        assert!(run_each(&desk, &desk.stdout(&format!("{command} --help"))) > 0, "{command}");
    }
}

#[test]
fn the_models_pass_without_a_warning() {
    let (desk, mut count) = (desk(), 0);
    for (page, extension) in PAGES.iter().flat_map(|page| ["km", "mtx"].map(|extension| (page, extension))) {
        for model in blocks(page, extension) {
            let name = format!("m.{extension}");
            assert_eq!(desk.write(&name, &model).json(&format!("check {name}"))["warnings"], 0, "{model}");
            count += 1;
        }
    }
    assert!(count >= 5, "{count}");
}
