//! Builds an application outside the workspace, edits its models, and builds it again.

use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

const BUILD_SCRIPT: &str = r#"
fn main() -> Result<(), kronmark_compiler::Error> {
    kronmark_compiler::Build::new().directory("built").file("extra.km").set("SCALE", 10).compile()
}"#;

const MAIN: &str = r#"
#![forbid(unsafe_code)]
#![deny(warnings)]
use renamed::prelude::*;

renamed::include_model!("coin");
renamed::include_model!("extra");
renamed::hmm! { Read = "read.km" }

fn main() {
    let built = Coin.log_likelihood(&[CoinSignal::Heads]).unwrap().exp();
    let read = Read.log_likelihood(&[ReadSignal::Heads]).unwrap().exp();
    print!("{built:.2} {read:.2} {}", Extra::EMISSIONS[0][0]);
}"#;

fn coin(name: &str, heads: &str) -> String {
    format!(
        "hmm {name} {{ const SCALE = 100; states {{ Only }} signals {{ Heads, Tails }} start Only;
transitions {{ Only => [1] }} emissions {{ Only => [{heads} / SCALE, _] }} }}"
    )
}

/// What the application prints, and what Cargo does.
fn run(folder: &Path) -> (String, String) {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("outside");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--offline", "--color=never"]).current_dir(folder).env("CARGO_TARGET_DIR", target);
    let output = cargo.output().unwrap();
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

/// An empty application that knows `kronmark`, with only these features, by another name.
fn application(features: &[&str]) -> TempDir {
    let (folder, facade) = (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")));
    let compiler = facade.join("../compiler");
    let manifest = format!(
        "[package]\nname = 'outside{}'\nedition = '2021'\n[workspace]\n[profile.dev]\ndebug = false\n[dependencies]\n\
         renamed = {{ package = 'kronmark', path = {facade:?}, default-features = false, features = {features:?} }}\n\
         [build-dependencies]\nkronmark-compiler.path = {compiler:?}\n",
        features.concat()
    );
    write(&folder, "Cargo.toml", &manifest);
    write(&folder, "Cargo.lock", &fs::read_to_string(facade.join("../Cargo.lock")).unwrap());
    folder
}

fn write(folder: &TempDir, path: &str, text: &str) {
    let path = folder.path().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[test]
fn networks_need_only_a_heap() {
    let library = r#"#![no_std]
        #![deny(warnings, missing_docs)]
        //! Has no `std`.
        renamed::include_model!("lamp");
        renamed::chain! { pub Flip { states { A, B } start A; rates { A => { B: 1 }, B => { A: 4 } } measure b = state == B; } }"#;
    let main = r#"use {outsidealloc::*, renamed::prelude::*};
        fn main() {
            let dark = Lamp::default().steady_state().unwrap().measure(LampMeasure::Dark);
            print!("{dark:.2} {:.2}", Flip.steady_state().unwrap().measure(FlipMeasure::B));
        }"#;
    let lamp = "san Lamp { param wear = 1; automaton Bulb { states 0..2; 0 -> 1 at wear; 1 -> 0 at 9; }
        measure dark = Bulb; assert steady(dark) < 0.3; }";
    let script = |budget: u64| {
        format!(
            "fn main() {{ kronmark_compiler::Build::new().file(\"lamp.km\").set(\"wear\", 3).budget({budget}).compile().unwrap() }}"
        )
    };
    let folder = application(&["alloc"]);
    for (path, text) in
        [("src/lib.rs", library), ("src/main.rs", main), ("lamp.km", lamp), ("build.rs", &script(1 << 20))]
    {
        write(&folder, path, text);
    }
    let (stdout, stderr) = run(folder.path());
    assert_eq!(stdout, "0.25 0.20", "{stderr}");

    write(&folder, "build.rs", &script(1));
    let (_, stderr) = run(folder.path());
    assert!(stderr.contains("lamp.km:2") && stderr.contains("raise it with `Build::budget`"), "{stderr}");
}

#[test]
fn editing_a_model_changes_the_answer() {
    let folder = application(&[]);
    let write = |path: &str, text: &str| write(&folder, path, text);
    let expect = |answer: &str, diagnostics: &[&str]| {
        let (stdout, stderr) = run(folder.path());
        assert_eq!(stdout, answer, "{stderr}");
        assert!(diagnostics.iter().all(|words| stderr.contains(words)), "{stderr}");
    };
    write("build.rs", BUILD_SCRIPT);
    write("src/main.rs", MAIN);
    write("built/coin.km", &coin("Coin", "3"));
    write("extra.km", &coin("Extra", "5"));
    write("read.km", &coin("Coin", "25"));
    expect("0.30 0.25 0.5", &[]);

    write("built/coin.km", &coin("Coin", "10"));
    expect("1.00 0.25 0.5", &["signal `Tails` can never be emitted", "coin.km:1:"]);

    write("read.km", &coin("Coin", "75"));
    expect("1.00 0.75 0.5", &[]);

    write("extra.km", &coin("Extra", "11"));
    expect("", &["--> extra.km:2:50", "has 1.1, which is outside 0..=1", "[11 / SCALE, _]"]);
}
