//! A model that is written reads back the same.

use crate::structures::{DIAL, LAMP, structure};
use crate::{accepted, attempt, hmm};
use kronmark_compiler::{Format, HmmModel, Model, Overrides, compile};
use kronmark_runtime::model::{Output, Row};

fn written(model: &HmmModel, format: Format) -> String {
    let mut compiled = attempt(&crate::with_row("", "uniform")).unwrap();
    compiled.model = Model::Hmm(model.clone());
    compiled.convert(format).unwrap().text
}

fn values(model: &HmmModel) -> Vec<f64> {
    let (definition, states) = (&model.definition, model.states.count());
    let over_states = definition.transitions.iter().chain([&definition.start]).flat_map(|row| row.values(states));
    over_states.chain(definition.emissions.iter().flat_map(|row| row.values(definition.signals))).collect()
}

#[track_caller]
pub fn assert_reads_back(model: &HmmModel) {
    for path in ["m.km", "m.json"] {
        let text = written(model, Format::of(path).unwrap());
        let read = hmm(compile(path, &text, &Overrides::new()).unwrap());
        assert_eq!(values(&read), values(model), "{text}");
        assert!(
            read.states.names().eq(model.states.names()) && read.signals.names().eq(model.signals.names()),
            "{text}"
        );
        let rest = |HmmModel { name, other, definition: it, .. }: HmmModel| {
            (name, other, it.distributions, it.end, it.silent, it.precision)
        };
        assert_eq!(rest(read), rest(model.clone()), "{text}");
    }
}

#[test]
fn names_stay_text() {
    let model = r#"states { /** one
        two } */ r#type, P[-1..=1][0..2], silent } signals { 'a'..='z', '\'', "\" } start X; //\n", "if", "\u{202e}", Z }
        other Rest; start uniform; end { P[0][1] } transitions { _ => { silent: 0.5, _: _ } }
        emissions { silent => { Z: 1 }, _ => normalize [for k in 0..32 { pow(1.7, k) }] }"#;
    assert_reads_back(&hmm(attempt(model).unwrap()));
}

#[test]
fn every_float_reads_back_exactly() {
    let mut model =
        hmm(attempt("states 3..4; signals 1..=60; start 3; transitions { 3 => [1] } emissions { 3 => uniform }")
            .unwrap());
    let mut bits = 1_u64;
    for _ in 0..50 {
        let small = (0..58).map(|at| {
            bits = bits.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let exponent = if at % 2 == 0 { 1015 - at } else { (bits >> 20) % 1000 };
            f64::from_bits(exponent << 52 | bits >> 12)
        });
        let mut row: Vec<_> = small.chain([5e-324]).collect();
        row.push(1.0 - row.iter().sum::<f64>());
        model.definition.emissions[0] = Row::from_values(row.into_iter());
        assert_reads_back(&model);
    }
}

#[test]
fn distributions_read_back() {
    let emissions = [
        "mixture { for k in 1..4 { 1 / 7: normal(mean: -k / 3, sd: sqrt(k)) } _: mixture { 0.5: exponential(rate: 1e21), _: exponential(rate: 1e-9) } }",
        "if true { poisson(mean: 1 / 3) } else { poisson(mean: 0) }",
        "normal(mean: [1 / 3, 1e17, 0], covariance: [[2, 1 / 7, 0], [1 / 7, exp(1), -1 / 9], [0, -1 / 9, 1 / 3]])",
        "mixture { 0.25: dirichlet(alpha: [0.1, 7]), 0.75: normal(mean: [0, 1], sd: [1, 2]) }",
    ];
    for emission in emissions {
        assert_reads_back(&hmm(attempt(&format!("{} emissions {{ _ => {emission} }}", crate::RAINY)).unwrap()));
    }
}

#[test]
fn structures_read_back() {
    let bodies = [
        "/** two } */ chain Cell[i in 1..=2][j in 0..2] { states 0..=i; start [0.25, _, if i == 2 { 0.5 }]; end { if j == 0 { 0 } 1 }
            transitions { _ => normalize { 0: 1 + j + Cell[1][j], _: 1 / 3 } } }
        chain i1 { states { 'a', \"b }\" } start uniform; transitions { 'a' => uniform, _ => { 'a': 1 } } }
        signals { X, Y } other Z; emissions { _ => normalize [1, Cell[2][0], i1 == 'a'] }".to_owned(),
        format!(
            "{LAMP} {DIAL} chain Was {{ states {{ Off, On }} start uniform; transitions {{ _ => {{ Lamp: 1 }} }} }}
            output Sum {{ emissions {{ _ => normal(mean: [0.1 - Dial / 3, (Was == On) / 7], covariance: [[2, 1], [1, 2]]) }} }}
            output Tick[k in 0..2] {{ signals 5..7 + k; emissions {{ _ => {{ 5: 1 / (Dial + k), _: _ }} }} }}
            output Wait {{ emissions {{ _ => mixture {{ 0.5: exponential(rate: Dial), _: normal(mean: Lamp == On, sd: 1) }} }} }}"
        ),
    ];
    let spelled_out = |model: &HmmModel| {
        let outputs = structure(model).outputs.iter().map(|output| match output {
            Output::Signals { count, first, rows } => {
                format!("{first} {:?}", Vec::from_iter(rows.iter().flat_map(|row| row.values(*count))))
            }
            Output::Distributions(table) => format!("{:?}", Vec::from_iter(table.iter())),
            // Contributions are differences of means, which may round.
            Output::Additive(sum) => format!("{sum:.13?}"),
        });
        let chains = structure(model).chains.iter().map(|chain| {
            let rows = chain.transitions.iter().chain([&chain.start]).flat_map(|row| row.values(chain.states));
            let ends = Vec::from_iter(
                (0..chain.states as u32).filter(|state| chain.end.as_ref().is_none_or(|end| end.contains(state))),
            );
            format!("{:?} {:?} {ends:?}", chain.transitions.reads, Vec::from_iter(rows))
        });
        (Vec::from_iter(chains.chain(outputs).chain(model.states.names())), model.other)
    };
    for model in bodies.map(|body| accepted(&body)) {
        let text = written(&model, Format::Km);
        let read = hmm(compile("m.km", &text, &Overrides::new()).unwrap_or_else(|error| panic!("{text}\n{error}")));
        assert_eq!(spelled_out(&read), spelled_out(&model), "{text}");
    }
}
