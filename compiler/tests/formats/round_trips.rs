//! What is written reads back with the same results.

use crate::{GARAGE, LICENCES, RETURNS, assert_close, read, values};
use kronmark_compiler::{Compiled, Format, HmmModel, Model, Overrides, load};
use kronmark_runtime::network::Network;

const FILES: [&str; 5] = ["m.km", "m.json", "m.san", "m.sm", "m.mtx"];

fn example(name: &str) -> Compiled {
    load(format!("{}/../models/{name}.km", env!("CARGO_MANIFEST_DIR")), &Overrides::new()).unwrap()
}

#[track_caller]
fn assert_same_network(original: &Compiled, files: &[&str]) {
    let results = |compiled: &Compiled| {
        let network = compiled.to_network().unwrap();
        [network.steady_state(), network.transient(2.0)].map(|solution| values(&network, &solution.unwrap()))
    };
    for path in files {
        let text = original.convert_network(Format::of(path).unwrap()).unwrap().text;
        for (found, wanted) in results(&read(path, &text)).into_iter().zip(results(original)) {
            assert!(found.keys().eq(wanted.keys()), "{found:?} for {wanted:?} from\n{text}");
            found.into_values().zip(wanted.into_values()).for_each(|(found, wanted)| assert_close(found, wanted));
        }
    }
}

#[test]
fn networks_and_chains_go_through_every_format() {
    for name in ["heads_or_tails", "line", "ruin", "sharing", "two_or_one", "weather", "kits", "fleet", "pallets"] {
        assert_same_network(&example(name), &FILES);
    }
    assert_same_network(&read("m.sm", &GARAGE.replace("int room", "int room = 3")), &FILES);
}

#[test]
fn a_joint_start_is_kept_in_notes_and_otherwise_warned_of() {
    for model in [example("soda"), read("m.san", LICENCES)] {
        assert_same_network(&model, &FILES[2..]);
        assert!(model.convert_network(Format::Km).unwrap().warnings[0].contains("the long run is the same"));
    }
    let forks = read("m.km", "chain M { states { A, B } start [0.25, _]; rates { _ => {} } }");
    assert!(forks.convert(Format::Prism).unwrap_err().to_string().contains("may depend on which"));
    assert_same_network(&forks, &["m.km", "m.json", "m.mtx"]);
}

#[test]
fn every_operation_is_spelled() {
    let model = |measures: &str| {
        let text = format!(
            "san M {{ param p = 0.5;
                automaton A {{ states 2..=6; for n in 2..6 {{ n -> n + 1 at p; n + 1 -> n at if B == X {{ n / A }} else {{ 1 }}; }} }}
                automaton B {{ states {{ X, Y, Z }} X -> Y at 1; Y -> Z at A; Z -> X at 1e5 * 1e5 / 1e10; }}
                {measures} }}"
        );
        read("m.km", &text)
    };
    let common = "measure a = abs(A - 4) - -A * (A - 1 - (p - A)); measure b = (A - 5) % 3 + pow(A, -2) + sqrt(A);
        measure c = floor(A / 2) + ceil(A / 4) + exp(-A) + ln(A); measure d = [1, p, A, 4, 7][A - 2];
        measure e = (B == X) == (A > 3) || !(B != Y && A <= 4); measure f = if A > 2 { p / (A - 2) } else { max(A, p) };
        measure g[i in 1..3][j in -1..1] = (B == Z) * i + j > (A == 2) * 1; result h = g[2][0] / a + p;";
    assert_same_network(&model(common), &FILES);
    let beyond_peps = model("measure a = pow(A, p) + (A + (B == Y)) % 2; result b = sqrt(a);");
    assert_same_network(&beyond_peps, &["m.km", "m.json", "m.sm", "m.mtx"]);
    assert!(beyond_peps.convert(Format::Peps).unwrap_err().to_string().contains("PEPS has no"));
}

#[test]
fn names_stay_text() {
    let text = r#"san network { param rate = 2; param to = 3;
        automaton module { states { "a\n\" */ endmodule", r#type, été, 'é', S[0..2], "1", st }
            for s in states { s -> st at rate; st -> s on init with 1 / 8; } }
        automaton P { states { st, n, f } st -> n on init; n -> f at to; f -> st at 1; }
        event init = 1; measure R = module == st; measure formula[i in 0..2] = P == n; result results = R * to; }"#;
    assert_same_network(&read("m.km", text), &FILES);
}

#[test]
fn hmms_go_through_json_and_hmmlearn() {
    let hmm = |compiled: Compiled| if let Model::Hmm(model) = compiled.model { model } else { panic!("not an HMM") };
    let again = |model: &Compiled, path| hmm(read(path, &model.convert(Format::of(path).unwrap()).unwrap().text));
    for name in ["soda", "greek", "earthquakes", "geyser", "regimes", "shares", "house", "contagion"] {
        let (original, copy) = (hmm(example(name)), again(&example(name), "m.json"));
        assert_eq!(copy.definition.flattened(), original.definition.flattened(), "{name}");
        assert!(copy.states.names().eq(original.states.names()) && copy.signals.names().eq(original.signals.names()));
    }
    for model in [example("soda"), example("earthquakes"), read("m.json", RETURNS)] {
        let (copy, original) = (again(&model, "m.hmmlearn.json"), hmm(model));
        assert!(copy.states.names().eq(original.states.names()) && copy.signals.names().eq(original.signals.names()));
        assert_eq!(copy.definition.distributions, original.definition.distributions);
        let tables = |HmmModel { definition: it, states, .. }: HmmModel| {
            let over_states = it.transitions.iter().chain([&it.start]).flat_map(|row| row.values(states.count()));
            over_states.chain(it.emissions.iter().flat_map(|row| row.values(it.signals))).collect::<Vec<_>>()
        };
        assert_eq!(tables(copy), tables(original));
    }
    let silent = "hmm M { states { A, Skip } signals { X } start Skip; transitions { _ => { A: 1 } }
        emissions { A => [1], Skip => silent } }";
    assert_eq!(again(&read("m.km", silent), "m.json").definition.silent, [1]);
    assert!(example("shares").convert(Format::Hmmlearn).unwrap_err().to_string().contains("all Poisson"));
    assert!(example("line").convert(Format::Hmmlearn).unwrap_err().to_string().contains("only hidden Markov"));
}

#[test]
fn a_mistake_in_our_json_is_shown_there() {
    let text = example("line").convert(Format::Json).unwrap().text;
    crate::refused("m.json", &text.replace("\"arrival\",", "\"arival\","), "unknown name `arival`", "\"arival");
    crate::refused("m.json", &text.replace("1.05", "\"1; param q = 2\""), "expected nothing more", "\"1; param");
    crate::refused("m.json", &text.replace("\"version\": 1", "\"version\": 77"), "format version 77", "77");
    let text = example("soda").convert(Format::Json).unwrap().text.replace("[0,0.7]", "[0,0.8]");
    crate::refused("m.json", &text, "sums to 1.1", "{\"fill\":0.0,\"entries\":[[0,0.8]");
}
