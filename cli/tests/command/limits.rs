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
        desk.write(name, text).refuses_within(500, &format!("kronmark check {name}"), words);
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
