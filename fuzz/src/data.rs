//! An input is three bytes, which choose a model, a use and the options, and then a data file.

use crate::{kronmark, save};

const HEAD: &str = "states { A, B } start uniform; transitions { A => [0.9, _], B => [0.2, _] }";

/// The rest of each model, and data that it reads.
const MODELS: [(&str, &str); 8] = [
    (
        "signals { 'A', 'C', 'G', 'T' } emissions { A => uniform, B => [0.1, 0.2, 0.3, _] }",
        ">one\nACGT\nNac\n>two\nT\n",
    ),
    ("signals { 'a', 'é', ' ' } emissions { A => uniform, B => [0.1, 0, _] }", "aé a\r\n?éé\r\n"),
    ("signals { Cola, Tea, \"Iced tea\" } emissions { A => uniform, B => [0.1, 0, _] }", "Cola,Tea,,Iced tea\nNA\n"),
    ("signals { Up, Down, other Rest } emissions { A => uniform, B => [0.1, 0, _] }", "Up Down\tsideways ?\n"),
    ("signals 0..300; emissions { A => uniform, B => uniform }", "g,x\na,1\n\"b\",299\na,\n"),
    ("emissions { A => normal(mean: 0, sd: 1), B => normal(mean: 2, sd: 3) }", "x;g\n0,25;a\n-1e3;b\nNA;a\n"),
    ("emissions { A => poisson(mean: 1), B => poisson(mean: 9) }", "1 2 ? 40\n3, 4,,5\n"),
    (
        "emissions { A => normal(mean: [0, 1], sd: [1, 1]), B => normal(mean: [2, 0], sd: [3, 1]) }",
        "Title\n\nx\ty\n1.5\t2\n?\t-3\n",
    ),
];

const USES: [&str; 8] = [
    "score",
    "score --csv",
    "score --json",
    "decode",
    "decode --csv --posteriors",
    "decode --json --best 2",
    "decode --bed",
    "train --iterations 1",
];

const OPTIONS: [&str; 16] = [
    "",
    "--format text",
    "--format fasta",
    "--format table",
    "--column x",
    "--group g",
    "--column x --group g",
    "--column x --column y",
    "--column x --column y --group g",
    "--split letters",
    "--split spaces",
    "--split commas",
    "--decimal comma",
    "--decimal point --format table",
    "--missing -999",
    "--missing - --column x",
];

pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |model: usize, options: usize| {
        [&[model as u8, (model + options) as u8 % 8, options as u8], MODELS[model].1.as_bytes()].concat()
    };
    (0..MODELS.len()).flat_map(|model| (0..OPTIONS.len()).map(move |options| seed(model, options))).collect()
}

pub fn read(input: &[u8]) {
    let [model, usage, options, bytes @ ..] = input else { return };
    let text = format!("hmm M {{ {HEAD} {} }}", MODELS[usize::from(*model) % MODELS.len()].0);
    // The readers work in pieces of 64 kB and more, whose seams only a long file has.
    let copies = if *usage >= 0xf8 { 300_000 / bytes.len().max(1) } else { 1 };
    let (first, rest) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n').map_or(0, |end| end + 1));
    let (model, data) = (save("d.km", text.as_bytes()), save("d", &[first, &rest.repeat(copies)].concat()));
    let usage = if copies > 1 { "score" } else { USES[usize::from(*usage) % USES.len()] };
    let output = if usage.starts_with("train") { format!("-o {}", save("fitted.km", b"")) } else { String::new() };
    kronmark(&format!("{usage} {model} {data} {output} {}", OPTIONS[usize::from(*options) % OPTIONS.len()]));
}
