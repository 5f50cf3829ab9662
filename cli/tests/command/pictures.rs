//! Diagrams and plots are well-formed, and say what the model and the results say.

use crate::Desk;

const AWKWARD: &str = r#"hmm M {
    states { "<b>&amp;", "say \"\\N\"", "bell\u{7}" } signals { "=1+1", "a,b" } start uniform;
    transitions { _ => uniform } emissions { _ => [0.25, _] } }"#;

/// The texts in a picture, as an XML parser reads them.
#[track_caller]
fn texts(svg: &str) -> Vec<String> {
    assert!(!svg.contains("NaN"), "{svg}");
    let document = roxmltree::Document::parse(svg).unwrap();
    document.descendants().filter(|node| node.has_tag_name("text")).map(|node| node.text().unwrap().into()).collect()
}

#[track_caller]
fn assert_shows(svg: &str, wanted: &[&str]) {
    let found = texts(svg);
    wanted.iter().for_each(|text| assert!(found.iter().any(|it| it == text), "{text} is not in {found:?}"));
}

#[test]
fn diagrams_name_states_and_rates() {
    let drawn = |model, options| Desk::example(model).stdout(&format!("graph model.km {options}"));
    assert_shows(&drawn("soda", ""), &["PrefersCola", "Fanta", "0.7", "start"]);
    assert_shows(&drawn("gc", ""), &["0.9998", "0.0002", "start 0.5"]);
    assert_shows(&drawn("weather", ""), &["Rainy", "0.8", "discrete-time chain, 3 states"]);
    assert_shows(&drawn("line", ""), &["Queue[2]", "7", "enter[1]", "rate 1.05; synchronizes Queue[0], Queue[1]"]);
    let one = texts(&drawn("sharing", "--automaton Client[1]"));
    assert!(one.contains(&"2.25".into()) && !one.contains(&"Client[0]".into()), "{one:?}");
    assert!(!texts(&drawn("weather", "--hide-below 0.15")).contains(&"0.1".into()));
    assert!(drawn("weather", "--dot").contains("s0_2 -> s0_0 [label=\"0.1\""));
}

#[test]
fn names_stay_text() {
    let desk = Desk::with_model(AWKWARD);
    let names = ["<b>&amp;", "say \"\\N\"", "bell\\u{7}"];
    assert_shows(&desk.stdout("graph model.km"), &names);
    let dot = desk.stdout("graph model.km --dot");
    assert!(dot.contains(r#"label="<b>&amp;amp;\n"#) && dot.contains(r#"label="say \"\\N\"\n"#), "{dot}");
    desk.write("a.csv", "who,x\n@me,=1+1\n@me,\"a,b\"\n");
    let csv = desk.stdout("decode model.km a.csv --group who --column x --csv --plot a.svg");
    assert_eq!(csv, "sequence,step,x,state\n'@me,1,'=1+1,\"<b>&amp;\"\n'@me,2,\"a,b\",\"<b>&amp;\"\n");
    assert_shows(&desk.read("a.svg"), &names);
}

#[test]
fn too_large_a_diagram_is_refused() {
    let desk = Desk::example("line");
    desk.fails("graph model.km --set ROOM=2000 --set K=1", 1, "has 2001 states");
    assert!(desk.stdout("graph model.km --set ROOM=2000 --set K=1 --dot").contains("s0_1999 -> s0_2000"));
    desk.fails("graph model.km -o a.png", 2, "must end in");
    desk.fails("graph model.km --automaton Queue[9]", 2, "no automaton `Queue[9]`");
}

#[test]
fn a_plot_changes_nothing_that_is_printed() {
    let cases = [
        ("gc", "decode model.km data.txt", &["AtRich", "most probable path", "posterior probability"][..]),
        ("regimes", "decode model.km data.txt", &["observed", "step"]),
        ("soda", "train model.km data.txt -o out.km", &["objective", "update"]),
        ("line", "solve model.km --at 10", &["waiting", "time"]),
        ("weather", "solve model.km --at 10", &["Rainy", "Sunny"]),
        ("sharing", "solve model.km --set demand=1..3 --set P=2..3", &["in_use", "demand", "P = 3"]),
    ];
    for (model, line, wanted) in cases {
        let desk = Desk::example(model);
        if line.contains("data.txt") {
            desk.write("data.txt", desk.stdout("sample model.km --steps 2000 --count 2"));
        }
        assert_eq!(desk.stdout(&format!("{line} --plot a.svg")), desk.stdout(line));
        assert_shows(&desk.read("a.svg"), wanted);
    }
    Desk::example("line").fails("solve model.km --plot a.svg", 2, "needs `--at`");
}
