//! An input is JSON for the runtime's `serde` feature: a model, and after a NUL perhaps its counts.

use crate::models_folder;
use kronmark_compiler::{Model, Overrides, load};
use kronmark_runtime::conversion::SanForm;
use kronmark_runtime::model::Definition;
use kronmark_runtime::train::{Counts, Options};
use kronmark_runtime::{Hmm, Inference, Observation, Sweeps, seeded};

fn signals(definition: &Definition) -> [[u64; 3]; 1] {
    [[definition.first_signal; 3]]
}

fn vectors(definition: &Definition) -> [[Vec<f64>; 3]; 1] {
    [[1.0, 2.0, 1.0].map(|value| vec![value; definition.dimension().min(8)])]
}

fn seed<S: Observation>(definition: &Definition, data: &[[S; 3]]) -> Option<Vec<u8>> {
    let hmm = Hmm::<u64, S>::from_definition(definition).ok()?;
    let counts = hmm.counts(data).map(|counts| serde_json::to_string(&counts).unwrap()).unwrap_or_default();
    Some(format!("{}\0{counts}", serde_json::to_string(&hmm).ok()?).into()).filter(|seed: &Vec<u8>| seed.len() <= 4096)
}

pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |entry: std::io::Result<std::fs::DirEntry>| match load(entry.ok()?.path(), &Overrides::new()).ok()?.model
    {
        Model::Hmm(model) if model.states.count() > 64 => None,
        Model::Hmm(model) if model.definition.dimension() == 0 => seed(&model.definition, &signals(&model.definition)),
        Model::Hmm(model) => seed(&model.definition, &vectors(&model.definition)),
        Model::Network(_) => None,
    };
    std::fs::read_dir(models_folder()).unwrap().filter_map(seed).collect()
}

pub fn read(input: &[u8]) {
    let input = String::from_utf8_lossy(input);
    let (model, counts) = input.split_once('\0').unwrap_or((&input, ""));
    let Ok(mut json) = serde_json::from_str::<serde_json::Value>(model) else { return };
    let Some(Ok(definition)) = json.get_mut("hmm").map(|it| serde_json::from_value::<Definition>(it.take())) else {
        return;
    };
    // A definition is plain data, which whatever takes it must check.
    if let Some(structure) = &definition.structure {
        if structure.check().is_ok() && structure.states() > 64 {
            return;
        }
        _ = structure.sample(3, &mut seeded(0));
        _ = structure.gibbs(&vectors(&definition)[0], &Sweeps { kept: 1, burn_in: 0, ..Sweeps::default() });
    }
    _ = (definition.flattened(), SanForm::from_definition(&definition));
    match definition.dimension() {
        0 => run(model, counts, &signals(&definition)),
        _ => run(model, counts, &vectors(&definition)),
    }
}

fn run<S: Observation>(model: &str, counts: &str, data: &[[S; 3]]) {
    let Ok(hmm) = serde_json::from_str::<Hmm<u64, S>>(model) else { return };
    assert!(hmm.log_likelihood_batch(data).iter().flatten().all(|score| !score.is_nan()));
    _ = (hmm.viterbi_batch(data), hmm.posteriors_batch(data));
    if let Ok(mut counts) = serde_json::from_str::<Counts>(counts) {
        _ = (hmm.updated(&counts, &Options::default()), hmm.gradient(&counts, 1.0));
        _ = hmm.counts(data).map(|own| counts.merge(&own));
    }
}
