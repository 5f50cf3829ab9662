use crate::assert_close;
use kronmark_compiler::{Answers, Error, Overrides, compile};

/// From 0 to 1 at rate 1 or to 2 at rate 3; from 1 to 3 at rate 2; and from 2 to 3 at rate 1.
const FORK: &str = "ctmc const double T = 0.5;
    module M x : [0..3];
        [] x = 0 -> 1 : (x' = 1) + 3 : (x' = 2);
        [end] x = 1 -> 2 : (x' = 3);
        [end] x = 2 -> 1 : (x' = 3);
    endmodule
    label \"done\" = x = 3;
    rewards \"waiting\" x = 0 : 1; endrewards
    rewards \"both\" x = 0 : 4; [end] true : 10; endrewards";

fn answers(path: &str, text: &str, overrides: &Overrides) -> Result<Vec<(String, f64)>, Error> {
    let compiled = compile(path, text, overrides)?;
    let network = compiled.to_network()?;
    let mut answers = Answers::new(&network, network.solver());
    Ok(compiled.properties.iter().map(|property| (property.name.clone(), answers.value(property).unwrap())).collect())
}

#[test]
fn each_operator_has_its_closed_form() {
    let stay = (-2.0_f64).exp();
    for (property, wanted) in [
        ("S=? [ \"done\" ]", 1.0),
        ("S=?[\"deadlock\" & !\"init\"]", 1.0),
        ("P=? [ F x = 1 ]", 0.25),
        ("P=? [ x != 1 U \"done\" ]", 0.75),
        ("P=? [ F<=T x > 0 ]", 1.0 - stay),
        ("P=? [ x = 0 U<T (x = 2) ]", 0.75 * (1.0 - stay)),
        ("P=? [ F[T,T] x = 0 ]", stay),
        ("P=? [ F=T x = 0 ]", stay),
        ("P=? [ x = 0 U>=T x = 1 ]", 0.25 * stay),
        ("P=? [ x = 0 U[T,2*T] x = 2 ]", 0.75 * stay * (1.0 - stay)),
        ("P=? [ F>=T x = 0 ]", stay),
        ("R=? [ I=T ]", stay),
        ("R{\"both\"}=? [ I=T ]", 4.0 * stay),
        ("R{1}=? [ C<=T ]", (1.0 - stay) / 4.0),
        ("R{\"both\"}=? [ F \"done\" ]", 11.0),
        ("R{2}=? [ F x = 1 ]", f64::INFINITY),
        ("R=? [ S ]", 0.0),
    ] {
        let found = answers("m.sm", FORK, Overrides::new().property(property)).unwrap();
        assert_eq!(found[0].0, property);
        assert_close(found[0].1, wanted);
    }
}

#[test]
fn a_file_has_constants_labels_and_names() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("fork.csl");
    let text = "\u{feff}const int k;\r\nlabel \"hit\" = x = k;\r\n// Chance\r\n\"reach\": P=? [ F \"hit\" ];\r\nS=? [ x = 3 ]\r\n";
    std::fs::write(&path, text).unwrap();
    let found = answers("m.sm", FORK, Overrides::new().set("k", 2).properties_file(&path).unwrap()).unwrap();
    assert_eq!([&found[0].0, &found[1].0], ["reach", "S=? [ x = 3 ]"]);
    assert_close(found[0].1, 0.75);
    let error = answers("m.sm", FORK, Overrides::new().properties_file(&path).unwrap()).unwrap_err().to_string();
    assert!(error.contains("`k` has no value") && error.contains("fork.csl:1:11"), "{error}");
}

#[test]
fn what_is_not_supported_is_named() {
    for (property, words) in [
        ("P=? [ G x < 3 ]", "`G`"),
        ("P=? [ X x = 1 ]", "`X`"),
        ("P=? [ F (G x = 1) ]", "`G`"),
        ("P=? [ x = 0 W x = 1 ]", "`W`"),
        ("P>=0.5 [ F x = 1 ]", "`P>=`"),
        ("Pmax=? [ F x = 1 ]", "`Pmax`"),
        ("filter(max, S=? [ x = 1 ])", "`filter`"),
        ("P=? [ F x = 1 {x = 0} ]", "a filter"),
        ("S=? [ P>0.5 [ F x = 1 ] ]", "a nested `P`"),
        ("R=? [ C ]", "total reward `C`"),
        ("R{\"wating\"}=? [ S ]", "did you mean `waiting`?"),
        ("R{3}=? [ S ]", "no reward structure number 3"),
        ("P=? [ F[2,1] x = 1 ]", "is empty"),
        ("P=? [ F<=-1 x = 1 ]", "not negative"),
        ("", "expected a property"),
    ] {
        let error = answers("m.sm", FORK, Overrides::new().property(property)).unwrap_err().to_string();
        assert!(error.contains(words) && error.contains("the property:1"), "{error}");
    }
}

#[test]
#[cfg(feature = "write")]
fn other_formats_take_properties_of_their_measures() {
    let text = "san M { param up = 1; automaton A { states 0..2; 0 -> 1 at up; } measure on = A == 1; }";
    let found = answers("m.km", text, Overrides::new().set("up", 2).property("P=? [ F<=1 \"on\" ]")).unwrap();
    assert_close(found[0].1, 1.0 - (-2.0_f64).exp());
    assert_close(answers("m.km", text, Overrides::new().property("S=? [ \"deadlock\" ]")).unwrap()[0].1, 1.0);
}
