//! An input is a model's text. After a NUL may come a property, or a condition for a format that has none.

use crate::{kronmark, models_folder, save};
use kronmark_compiler::{Compiled, Format, HmmModel, Model, Overrides, compile, load};
use std::fs;

const FORMATS: [&str; 6] = ["m.km", "m.json", "m.hmmlearn.json", "m.san", "m.sm", "m.mtx"];

/// The most states of a model that is run.
const SMALL: usize = 64;

fn overrides() -> Overrides {
    Overrides::new().check_budget(20_000).clone()
}

/// The project's models, as they are written and as they convert.
pub fn seeds(extension: &str) -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for path in fs::read_dir(models_folder()).unwrap().map(|entry| entry.unwrap().path()) {
        seeds.extend(path.extension().is_some_and(|own| own == extension).then(|| fs::read(&path).unwrap()));
        let Ok(model) = load(&path, &overrides()) else { continue };
        if matches!(&model.model, Model::Hmm(hmm) if hmm.states.count() > SMALL) {
            continue;
        }
        let formats = FORMATS.into_iter().filter(|name| name.ends_with(extension)).filter_map(Format::of);
        seeds.extend(formats.filter_map(|format| Some(model.convert(format).ok()?.text.into_bytes())));
    }
    seeds.retain(|seed| seed.len() <= 4096);
    seeds
}

pub fn read(extension: &str, input: &[u8]) {
    let (input, name, mut overrides) = (String::from_utf8_lossy(input), format!("m.{extension}"), overrides());
    let (text, question) = input.split_once('\0').unwrap_or((&input, ""));
    match question {
        "" => &overrides,
        _ if extension == "sm" => overrides.property(question),
        _ => overrides.condition(question),
    };
    let Ok(compiled) = compile(&name, text, &overrides) else { return };
    let states = match &compiled.model {
        Model::Hmm(model) => model.states.count().max(model.signals.count()),
        Model::Network(model) => model.findings.as_ref().map_or(usize::MAX, |found| found.product_states as usize),
    };
    if states > SMALL {
        return;
    }
    // One use an input keeps the fuzzer quick, and it varies the length for free.
    let (path, choice) = (save(&name, text.as_bytes()), input.len());
    match (choice % 8, &compiled.model) {
        (0, _) => drop(compiled.to_rust()),
        (1..=3, _) => write_back(&compiled, FORMATS[choice / 8 % FORMATS.len()]),
        (4, _) => _ = kronmark(&format!("graph {path}")),
        (5, _) => _ = kronmark(&format!("check {path}")),
        (_, Model::Hmm(model)) if choice % 32 != 7 => run_hmm(model, &path, choice / 8),
        _ if extension == "sm" && !question.is_empty() => {
            kronmark(&format!("solve {path} --properties {}", save("m.props", question.as_bytes())));
        }
        _ => {
            let uses = ["solve", "solve --at 2", "solve --distribution", "solve --at 1 --accumulated"];
            kronmark(&format!("{} {path}", uses[choice / 8 % uses.len()]));
        }
    }
}

/// What is written must read back, unless that takes more steps than fuzzing allows.
fn write_back(compiled: &Compiled, name: &str) {
    if let Ok(written) = compiled.convert(Format::of(name).unwrap())
        && let Err(error) = compile(name, &written.text, &overrides())
        && !error.to_string().contains("steps")
    {
        panic!("{name} does not read back: {error}");
    }
}

fn run_hmm(model: &HmmModel, path: &str, choice: usize) {
    let rows = match model.definition.dimension() {
        0 => Vec::from_iter((0..6).map(|step| model.signals.name(step * step % model.signals.count()))),
        width => Vec::from_iter(["0", "1", "?", "3", "1", "0"].map(|value| vec![value; width].join("\t"))),
    };
    let (data, fitted) = (save("m.tsv", rows.join("\n").as_bytes()), save("fitted.km", b""));
    let uses = [
        format!("sample {path} --steps 5"),
        format!("score {path} {data}"),
        format!("decode {path} {data} --posteriors --best 2"),
        format!("train {path} {data} --iterations 2 -o {fitted}"),
    ];
    kronmark(&uses[choice % uses.len()]);
}
