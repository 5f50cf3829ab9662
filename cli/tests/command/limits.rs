//! Mistakes of size are refused within a cap on memory and on processor time, and name the limit.

use crate::Desk;
use std::process::{Command, Output};

impl Desk {
    /// Runs a line of the shell, in which each process has so many megabytes and 20 seconds.
    fn capped(&self, megabytes: usize, line: &str) -> Output {
        let mut shell = self.shell(&format!("ulimit -v {}; ulimit -t 20; {line}", megabytes * 1000));
        // Each thread reserves addresses, so a larger machine would need a larger cap.
        shell.env("RAYON_NUM_THREADS", "2").env("MALLOC_ARENA_MAX", "1").output().unwrap()
    }

    #[track_caller]
    fn refuses_within(&self, megabytes: usize, line: &str, words: &str) {
        let Output { status, stderr, .. } = self.capped(megabytes, line);
        let stderr = String::from_utf8_lossy(&stderr);
        assert!(matches!(status.code(), Some(1 | 2)) && stderr.contains(words), "{line}: {status}: {stderr:.2000}");
        assert!(stderr.len() < 10_000, "{line}: the message has {} bytes", stderr.len());
    }

    #[track_caller]
    fn refuses_model(&self, name: &str, text: &str, words: &str) {
        self.write(name, text).refuses_within(500, &format!("kronmark check {name}"), words);
    }
}

const HMM: &str = "start uniform; signals 0..2; emissions { _ => uniform }";

#[test]
fn huge_consts() {
    let dense = "states 0..N; transitions { for i in 0..N { i => normalize [for j in 0..N { 1 + (i == j) }] } }";
    let complete = "automaton A { states 0..N; for i in 0..N, j in 0..N { i -> j at 1; } }";
    let models = [
        (format!("hmm M {{ {HMM} {dense}"), "1e9", "the states pass the limit of 1048576"),
        (format!("hmm M {{ {HMM} {dense}"), "1e5", "the limit of 100000000 steps"),
        (format!("hmm M {{ {HMM} {dense}"), "pow(9, 1e9)", "the limit of 8192 bits"),
        ("hmm M { states 0..1; signals 0..N;".into(), "1e9", "the signals pass the limit of 1048576"),
        (format!("san M {{ {complete}"), "3000", "the moves pass the limit of 4194304"),
        (
            "chain M { states 0..N; start 0; transitions { _ => { 0: 0.5, _: _ } }".into(),
            "1e5",
            "the moves pass the limit",
        ),
        (
            "san M { automaton A[i in 0..N] { states 0..2; 0 -> 1 at 1; }".into(),
            "1001",
            "the automata pass the limit of 1000",
        ),
    ];
    for (model, value, words) in models {
        let desk = Desk::with_model(&format!("{model} const N = 2; }}"));
        desk.refuses_within(300, &format!("kronmark check model.km --set 'N={value}'"), words);
    }
}

fn repeated(count: usize, item: fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

#[test]
fn huge_tables_and_parameters() {
    let desk = Desk::example("soda");
    let refuses = |sets: &str, row: &str, words: &str| {
        let body = format!("{sets} start uniform; transitions {{ _ => uniform }} emissions {{ _ => {row} }}");
        desk.refuses_model("m.km", &format!("hmm M {{ {body} }}"), words);
    };
    refuses("states 0..1e5; signals 0..1000;", "normalize [for k in signals { k }]", "16777216 stored entries");
    for (distribution, words) in [
        (&*format!("dirichlet(alpha: [{}])", "1, ".repeat(1025)), "from 2 to 1024 components"),
        (&*format!("normal(mean: [{}], sd: 1)", "1, ".repeat(1025)), "from 1 to 1024 components"),
        ("normal(mean: 0, sd: 1e-151)", "`sd` must be between 1e-150 and 1e150"),
        ("exponential(rate: 1e151)", "`rate` must be between 1e-150 and 1e150"),
        ("poisson(mean: 1e151)", "`mean` must be between 1e-150 and 1e150"),
        ("dirichlet(alpha: [1, 1e151])", "`alpha` must be between 1e-150 and 1e150"),
        ("normal(mean: -1e151, sd: 1)", "`mean` must be between -1e150 and 1e150"),
        ("normal(mean: [0], covariance: [[1e301]])", "between -1e300 and 1e300"),
    ] {
        refuses("states 0..2;", distribution, words);
    }
}

#[test]
fn huge_structures() {
    let desk = Desk::example("soda");
    for (chains, states, row, mean, words) in [
        (4097, 2, "uniform", "0", "the chains pass the limit of 4096"),
        (1, 4097, "uniform", "0", "a chain's states pass the limit of 4096"),
        (30, 2, "uniform", "max(k in 0..30: C[k])", "joint states pass the limit of 16777216"),
        (23, 2, "uniform", "0", "passes the limit of 4194304 joint states"),
        (1100, 2, "uniform", "0", "over 1e308 joint states"),
        (65, 1, "uniform", "0", "passes the limit of 64 chains"),
        (2, 2048, "uniform", "0", "passes the limit of 33554432 stored weights"),
        (4, 45, "{ (C[(i + 1) % 4] + C[(i + 2) % 4]) % 45: 1 }", "0", "limit of 16777216 entries in a tensor"),
    ] {
        let chain =
            format!("chain C[i in 0..{chains}] {{ states 0..{states}; start 0; transitions {{ _ => {row} }} }}");
        desk.refuses_model(
            "m.km",
            &format!("hmm M {{ {chain} emissions {{ _ => normal(mean: {mean}, sd: 1) }} }}"),
            words,
        );
    }
}

#[test]
fn huge_networks() {
    let desk = Desk::example("soda");
    for (items, words) in [
        ("automaton B { states 0..2e6; 0 -> 1 at 1; }", "the states pass the limit of 1048576"),
        ("measure m[i in 0..1e5] = A;", "the measures pass the limit of 65536"),
        ("event e[i in 0..1e7] = 1;", "the events pass the limit of 4194304"),
        (&(repeated(300, |n| format!("const C{n} = sum(i in 0..1: C{});", n + 1)) + "const C300 = 1;"), "256 levels"),
    ] {
        desk.refuses_model("m.km", &format!("san M {{ automaton A {{ states 0..2; 0 -> 1 at 1; }} {items} }}"), words);
    }
}

#[test]
fn checks_past_their_budget_are_left_for_the_first_solve() {
    let rate = "sum(j in 0..60: A[j] * A[(7 * j + i) % 60]) % 7 != 3";
    let automata = format!("automaton A[i in 0..60] {{ states 0..20; for k in 0..19 {{ k -> k + 1 at {rate}; }} }}");
    let output = Desk::with_model(&format!("san M {{ {automata} }}")).capped(1000, "kronmark check model.km");
    assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains("unknown"), "{output:?}");
}

#[test]
fn only_the_first_mistakes_are_shown() {
    let desk =
        Desk::with_model(&format!("hmm M {{ {HMM} states 0..1; transitions {{ _ => [{}] }} }}", "X,".repeat(5000)));
    let stderr = String::from_utf8(desk.capped(200, "kronmark check model.km").stderr).unwrap();
    assert!(stderr.matches("unknown name").count() == 100 && stderr.contains("stopping after 100"), "{stderr:.2000}");
}

#[test]
fn huge_peps_models() {
    let desk = Desk::example("soda");
    let results = format!("aut A stt s to (t) e stt t results {}", repeated(66_000, |n| format!("m{n} = 1;")));
    for (event, network, words) in [
        ("e", "aut A[D] stt s", "the automata pass the limit of 1000"),
        ("e", "aut A stt s[D][D]", "the states pass the limit of 1048576"),
        ("e[D][D]", "aut A stt s", "the events pass the limit of 1048576"),
        ("e", &results, "the measures pass the limit of 65536"),
        ("e", &format!("aut A stt s to (t) e stt t results m = 1{};", " / st A".repeat(3000)), "2048 operations"),
    ] {
        let head = format!("identifiers D = [0..2999]; events loc {event} (1); reachability = 1;");
        desk.refuses_model("m.san", &format!("{head} network N (continuous) {network}"), words);
    }
}

#[test]
fn huge_prism_models() {
    let desk = Desk::example("soda");
    let (variables, guards) =
        (repeated(4097, |n| format!("x{n} : bool;")), repeated(1000, |n| format!("[] x * x + x = -1 - {n} -> true;")));
    for (text, words) in [
        (format!("module M {variables} endmodule"), "the variables pass the limit of 4096"),
        (repeated(4097, |n| format!("module M{n} endmodule ")), "the modules pass the limit of 4096"),
        (repeated(1001, |n| format!("module M{n} x{n} : bool; endmodule ")), "from 1 to 1000 automata"),
        (format!("module M x : int; [] true -> (x' = x + 1); {guards} endmodule"), "limit of 1000000000 steps"),
    ] {
        desk.refuses_model("m.sm", &format!("ctmc {text}"), words);
    }
}

#[test]
fn a_stored_model_is_checked_like_any_other() {
    let desk = Desk::example("soda");
    desk.stdout("convert model.km -o sound.json");
    for (sound, wrong, words) in [
        ("0.6", "0.5", "0.9"),
        ("[2,0.2]", "[7,0.2]", "7"),
        (r#""PrefersTea""#, r#"{"name": "Many", "indices": [[0, 2000000]]}"#, "the limit of 1048576"),
    ] {
        desk.refuses_model("m.json", &desk.read("sound.json").replace(sound, wrong), words);
    }
}

#[test]
fn huge_pictures() {
    let desk = Desk::with_model(
        "san M { const N = 2; const STEPS = 1;
            automaton A { states 0..N; for i in states, step in 1..=STEPS { i -> (i + step) % N at 1; } } }",
    );
    for (options, words) in [
        ("--set N=1001", "a picture takes 1000"),
        ("--set N=1000 --set STEPS=6", "more than 5000 moves"),
        ("--set N=100001 --dot", "a picture takes 100000"),
        ("--set N=2000 --set STEPS=501 --dot", "more than 1000000 moves"),
    ] {
        desk.refuses_within(1000, &format!("kronmark graph model.km {options}"), words);
    }
}

#[test]
fn huge_models_in_other_formats() {
    let desk = Desk::example("soda");
    let peps = |domain: &str| {
        format!(
            "identifiers D = [0..{domain}]; events loc e (1); reachability = 1; network N (continuous) aut A stt s[D] to (s[D]) e"
        )
    };
    let files = [
        (
            "m.sm",
            "ctmc module M x : [0..2000000000]; [] true -> (x' = x + 1); endmodule".into(),
            "the limit of 1048576 values",
        ),
        ("m.sm", format!("ctmc const N = {}", "(".repeat(1000)), "nesting passes the limit of 64"),
        ("m.sm", format!("ctmc module M x : bool; [] x{} -> true; endmodule", " = x".repeat(3000)), "2048 operations"),
        ("m.san", peps("99999999"), "the limit of 1048576 values"),
        ("m.san", peps("99999"), "the limit of 100000000 steps"),
        ("m.san", format!("identifiers x = {}", "(".repeat(1000)), "nesting passes the limit of 64"),
        ("m.json", "[".repeat(1000), "nesting passes the limit of 64"),
        ("m.km", "[".repeat(20_000_000), "nesting passes the limit of 64"),
        ("m.km", "A".repeat(20_000_000), "expected `hmm`"),
        (
            "m.mtx",
            "%%MatrixMarket matrix array real general\n100000 100000".into(),
            "the entries pass the limit of 4194304",
        ),
    ];
    for (name, text, words) in files {
        desk.refuses_model(name, &text, words);
    }
}

#[test]
fn huge_model_files() {
    let desk = Desk::example("soda");
    std::fs::File::create(desk.0.path().join("sparse.km")).unwrap().set_len(1 << 40).unwrap();
    desk.refuses_within(100, "kronmark check sparse.km", "passes the limit of 268435456 bytes");
    desk.refuses_within(1000, "kronmark check /dev/zero", "passes the limit of 268435456 bytes");
    desk.write("long.km", "1,".repeat(17_000_000)).write("long.json", format!("[{}1]", "1,".repeat(34_000_000)));
    desk.refuses_within(1000, "kronmark check long.km", "the tokens pass the limit of 33554432");
    desk.refuses_within(1500, "kronmark check long.json", "the tokens pass the limit of 33554432");
}

#[test]
fn data_without_end() {
    let (letters, numbers) = (Desk::example("gc"), Desk::example("regimes"));
    let (line, memory) =
        ("tr '\\0' A < /dev/zero | kronmark", "limit of 307 MB, which is three quarters of the memory");
    letters.refuses_within(400, &format!("{line} decode model.km -"), memory);
    letters.refuses_within(400, "yes A | kronmark train model.km - -o out.km", memory);
    numbers.refuses_within(400, "yes 1,2 | kronmark train model.km - -o out.km --format text", memory);
    numbers.refuses_within(400, "(echo g,x; seq -f %.0f,1 99999999) | kronmark score model.km - --group g", memory);
    letters.refuses_within(400, &format!("{line} score model.km - --format table"), "a row is longer than 16777216");
    letters.refuses_within(400, &format!("{line} score model.km - --split spaces"), "a word is longer than 65536");
    numbers.refuses_within(400, &format!("{line} score model.km -"), "a number is longer than 65536");
    numbers.write("gaps.txt", ",".repeat(17_000_000) + "1");
    numbers.refuses_within(400, "kronmark score model.km gaps.txt", "pass the limit of 16777216 in a row");
}

#[test]
fn a_file_that_unpacks_past_the_memory_is_scored_but_not_held() {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    std::io::Write::write_all(&mut packer, &vec![b'A'; 1_000_000]).unwrap();
    let (desk, member) = (Desk::example("gc"), packer.finish().unwrap());
    desk.write("long.gz", member.repeat(250)).write("short.gz", member.repeat(20));
    let scored = desk.capped(200, "kronmark score model.km long.gz");
    assert!(
        String::from_utf8(scored.stdout).unwrap().contains(" 250000000 "),
        "{}",
        String::from_utf8_lossy(&scored.stderr)
    );
    desk.refuses_within(200, "kronmark decode model.km long.gz", "long.gz:1: holding the data");
    desk.refuses_within(
        200,
        "kronmark decode model.km short.gz --posteriors",
        "this sequence and its results would pass",
    );
}

#[test]
fn huge_options() {
    let desk = Desk::example("soda");
    desk.write("a.txt", "Cola Tea");
    for (line, words) in [
        ("train model.km a.txt -o out.km --restarts 99999999999", "at most 10,000"),
        ("decode model.km a.txt --best 99999999999", "pass the limit of 268435456"),
        ("simulate model.km --runs 99999999999", "must be from 2 to 10000000"),
        ("solve model.km --at 0..1e12", "at most 100000 points"),
        ("solve model.km --set N=1..1000 --at 1..1000", "more than 100000 points together"),
    ] {
        desk.refuses_within(200, &format!("kronmark {line}"), words);
    }
    assert!(desk.capped(200, "kronmark train model.km a.txt -o out.km --iterations 99999999999").status.success());
}

#[test]
fn a_sample_of_any_length_is_written_as_it_is_drawn() {
    for model in ["soda", "geyser"] {
        let line = "kronmark sample model.km --steps 1000000000000000000 | head -c 300000000 | wc -c";
        assert_eq!(Desk::example(model).capped(200, line).stdout, b"300000000\n");
    }
    Desk::example("profile").refuses_within(200, "kronmark sample model.km --steps 1000000000000", "of the memory");
}

#[test]
fn a_dense_export_takes_little_more_memory_than_its_text() {
    let desk = Desk::with_model(&format!("hmm M {{ {HMM} states 0..2000; transitions {{ _ => uniform }} }}"));
    assert!(desk.capped(250, "kronmark convert model.km -o m.hmmlearn.json").status.success());
}

#[test]
fn what_is_no_text() {
    let desk = Desk::example("soda");
    std::fs::copy(env!("CARGO_BIN_EXE_kronmark"), desk.0.path().join("program")).unwrap();
    for (line, words) in [
        ("check program", "not UTF-8"),
        ("score model.km program", "not UTF-8"),
        ("score model.km /dev/zero --format table", "not UTF-8"),
        ("check .", "Is a directory"),
        ("score model.km .", "Is a directory"),
        ("graph model.km -o absent/a.svg", "cannot write absent/a.svg"),
    ] {
        desk.refuses_within(1000, &format!("kronmark {line}"), words);
    }
}

#[test]
fn a_full_disk_is_an_error_and_spares_the_old_file() {
    let desk = Desk::example("board");
    desk.refuses_within(500, "kronmark sample model.km > /dev/full", "cannot write the output: No space left");
    desk.refuses_within(500, "kronmark sample model.km --states /dev/full", "cannot write /dev/full: No space left");
    let line = "trap '' XFSZ; ulimit -f 1; kronmark convert model.km -o old.json";
    desk.write("old.json", "old").refuses_within(500, line, "cannot write old.json");
    let listed = Command::new("ls").arg("-A").current_dir(desk.0.path()).output().unwrap();
    assert_eq!((&*desk.read("old.json"), &*listed.stdout), ("old", &b"model.km\nold.json\n"[..]));
}
