//! A damaged file is read or refused, and never panics.

use crate::{GARAGE, LICENCES, RETURNS};
use kronmark_compiler::{Overrides, compile};

const PIECES: [&str; 24] = [
    "", "0", "-1", "1e308", "2.5", "999", "(", ")", "[", "]", "{", "}", "\"", "\\", ";", ",", "..", "/", "é", "null",
    "true", "\n", "[]", "at",
];

fn samples() -> Vec<(String, String)> {
    let mut all = vec![("m.sm", GARAGE.replace("int room", "int room = 2")), ("m.san", LICENCES.into())];
    all.push(("m.json", RETURNS.into()));
    #[cfg(feature = "write")]
    for text in [
        include_str!("../../../models/heads_or_tails.km"),
        include_str!("../../../models/weather.km"),
        include_str!("../../../models/soda.km"),
        include_str!("../../../models/house.km"),
    ] {
        let model = crate::read("m.km", text);
        let written = |path| Some((path, model.convert(kronmark_compiler::Format::of(path)?).ok()?.text));
        all.extend(["m.json", "m.sm", "m.san", "m.mtx"].into_iter().filter_map(written));
    }
    all.into_iter().map(|(path, text)| (path.to_owned(), text)).collect()
}

#[test]
fn no_damage_panics() {
    let mut seed = 1_u64;
    let mut below = |count: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % count
    };
    let rounds = std::env::var("MUTATIONS").map_or(150, |rounds| rounds.parse().unwrap());
    for (path, text) in samples() {
        let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let letters: Vec<_> = text.chars().collect();
        let tokens: Vec<String> = letters.chunk_by(|&a, &b| is_word(a) && is_word(b)).map(String::from_iter).collect();
        let mut refusals = 0;
        for _ in 0..rounds {
            let mut damaged: Vec<&str> = tokens.iter().map(|token| &**token).collect();
            for _ in 0..=below(2) {
                damaged[below(tokens.len())] = [PIECES[below(PIECES.len())], &tokens[below(tokens.len())]][below(2)];
            }
            let damaged = damaged.concat();
            let outcome = std::panic::catch_unwind(|| {
                let compiled = compile(&path, &damaged, Overrides::new().check_budget(20_000))?;
                #[cfg(feature = "write")]
                for format in ["m.km", "m.json", "m.sm", "m.san"].map(kronmark_compiler::Format::of) {
                    _ = compiled.convert(format.unwrap());
                }
                compiled.to_rust().map(drop)
            });
            refusals += usize::from(outcome.unwrap_or_else(|_| panic!("{path}:\n{damaged}")).is_err());
        }
        assert!(refusals > rounds / 4, "{path}");
    }
}
