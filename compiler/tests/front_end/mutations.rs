//! Damages a model at random. The compiler must refuse it or give a sound one, and never panic.

use kronmark_compiler::{Compiled, Model, Overrides, compile, expand_macro};

/// Uses most of the language, with a space between tokens.
const MODEL: &str = r#"#[float(f32)] hmm M { const N = 3 ; const W = [ 1 , 2 , 0.5 ] ; let near ( i , j ) = abs ( i - j ) <= 1 ;
    states { Idle , P [ 0 .. N ] [ 1 ..= 2 ] } signals { 'a' ..= 'c' , "é b" , Rest } other Rest ; start Idle ; end { Idle }
    transitions { _ => uniform , for i in 0 .. N , k in 1 ..= 2 { P [ i ] [ k ] => normalize { Idle : exp ( - i ) ,
        for j in 0 .. N { if near ( i , j ) && true { P [ j ] [ k ] : W [ j ] * pow ( 0.9 , j ) } else { } } } } }
    emissions { Idle => [ 1 / 3 , _ , 0 , 1e-3 , sum ( c in 'a' ..= 'b' : c == 'a' ) % 1 ] , _ => { 'a' : 0.5 , _ : _ } } }"#;

const NETWORK: &str = r#"san M { const N = 2 ; param p = 0.5 ; let busy = count ( i in 0 .. N : C [ i ] == On ) ;
    automaton C [ i in 0 .. N ] { states { Off , On , L [ 0 .. 2 ] } start On ; Off -> On on go [ i ] with p ; Off -> L [ 1 ] on go [ i ] with 1 - p ;
        for s in states { if s != Off { s -> Off at [ 1 , 2 , 3 ] [ Q - 1 ] } } }
    automaton Q { states 1 ..= 3 ; for n in 1 .. 3 { n -> n + 1 on go [ 0 ] ; n + 1 -> n at 1 / 3 + ( C [ Q % 2 ] == C [ 0 ] ) } blocks go [ 0 ] }
    event go [ i in 0 .. N ] = if busy < 2 { 1 } else { p } ; measure m [ i in 0 .. N ] = throughput ( go [ i ] ) ; result r = m [ 0 ] / 2 ;
    reachable = Q > 0 ; assert steady ( r ) < 9 && mean_time ( busy == 0 ) >= 0 ; }"#;

const CHAIN: &str = r#"chain M { param p = 0.5 ; states 0 .. 3 ; start [ 0.5 , _ , 0 ] ; measure m = state * M ;
    transitions { 0 => { 1 : p , _ : _ } , 1 => normalize [ 1 , p , state ] , _ => uniform } assert at ( 2 , m ) < 9 ; }"#;

const CONTINUOUS: &str = r#"hmm M { states 0 .. 2 ; start 0 ; transitions { _ => uniform } emissions { 0 => dirichlet ( alpha : [ 1 , 2 ] ) ,
    _ => mixture { 0.5 : normal ( mean : [ 0 , 1 ] , sd : [ 1 , 2 ] ) , _ : normal ( mean : [ 0 , 1 ] , covariance : [ [ 1 , 0 ] , [ 0 , 1 ] ] ) } } }"#;

const ODDITIES: [&str; 22] = [
    "0",
    "-1",
    "1e30",
    "1e-400",
    "9223372036854775807",
    "-9223372036854775808",
    "170141183460469231731687303715884105727",
    "'",
    "\"",
    "r#",
    "r#\"",
    "/*",
    "/** é */",
    "/// é\n",
    "#",
    "#[doc]",
    "\u{feff}",
    "é",
    "\\",
    "states",
    "Self",
    "\0",
];

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }
}

fn mutant(model: &str, random: &mut Random) -> String {
    let mut tokens: Vec<_> = model.split(' ').collect();
    for _ in 0..=random.below(2) {
        let (at, other) = (random.below(tokens.len()), tokens[random.below(tokens.len())]);
        match random.below(6) {
            0 => tokens[at] = "",
            1 => tokens.insert(at, other),
            2 => tokens[at] = other,
            3 => tokens[at] = ODDITIES[random.below(ODDITIES.len())],
            _ => {
                let number = tokens[at..].iter_mut().find(|token| token.parse::<f64>().is_ok());
                number.into_iter().for_each(|number| *number = ODDITIES[random.below(7)]);
            }
        }
    }
    tokens.join(" ")
}

fn assert_sound(compiled: &Compiled, text: &str) {
    let Model::Hmm(model) = &compiled.model else { return assert!(compiled.to_network().is_ok(), "{text}") };
    let definition = &model.definition;
    let over_states = definition.transitions.iter().chain([&definition.start]).map(|row| (row, model.states.count()));
    for (row, width) in over_states.chain(definition.emissions.iter().map(|row| (row, model.signals.count()))) {
        assert!(row.values(width).all(|value| (0.0..=1.0).contains(&value)), "{text}");
        assert!((row.values(width).sum::<f64>() - 1.0).abs() < 1e-11, "{text}");
    }
}

#[test]
fn damaged_models_never_panic() {
    for (kind, model) in [("hmm", MODEL), ("san", NETWORK), ("chain", CHAIN), ("hmm", CONTINUOUS)] {
        compile("m.km", model, &Overrides::new()).unwrap();
        damage(kind, model);
    }
}

fn damage(kind: &str, model: &str) {
    let (mut random, mut accepted) = (Random(2), 0);
    for round in 0..4_000 {
        let text = mutant(model, &mut random);
        match compile("m.km", &text, &Overrides::new()) {
            Ok(compiled) => {
                assert_sound(&compiled, &text);
                accepted += 1;
            }
            Err(error) => assert!(error.to_string().contains("--> m.km:"), "{error}"),
        }
        let call = format!("[kronmark] {kind} {{ {} }}", text.replacen(&format!("{kind} M"), "pub M", 1));
        if let (0, Ok(tokens)) = (round % 16, call.parse()) {
            assert!(!expand_macro(tokens).is_empty(), "{text}");
        }
    }
    assert!((200..3_000).contains(&accepted), "{accepted} mutants were accepted");
}
