//! What rustc prints for each mistake in a model. `TRYBUILD=overwrite` records new wording.

use std::fs;
use std::path::Path;

#[test]
fn each_mistake_gets_its_diagnostic() {
    // trybuild compiles the cases in a crate of its own, and model files are found from that crate's manifest.
    let models = Path::new(env!("CARGO_TARGET_TMPDIR")).join("../tests/trybuild/kronmark/models");
    fs::create_dir_all(&models).unwrap();
    for entry in fs::read_dir("tests/ui/models").unwrap() {
        let entry = entry.unwrap();
        fs::copy(entry.path(), models.join(entry.file_name())).unwrap();
    }
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}

/// The macro runs unoptimized, and must still give up in little memory and time.
#[cfg(target_os = "linux")]
#[test]
fn huge_models_are_refused_under_a_cap() {
    if std::env::var_os("IS_CAPPED").is_some() {
        return trybuild::TestCases::new().compile_fail("tests/ui/limits/*.rs");
    }
    let run = |caps: &str| {
        let line = format!("{caps} exec \"$0\" --exact huge_models_are_refused_under_a_cap");
        let mut shell = std::process::Command::new("sh");
        shell
            .args(["-c", &line])
            .arg(std::env::current_exe().unwrap())
            .env("IS_CAPPED", "")
            .env("MALLOC_ARENA_MAX", "1");
        assert!(shell.status().unwrap().success());
    };
    // The first run builds the dependencies, which the caps are not for.
    run("");
    run("ulimit -v 3000000; ulimit -t 10;");
}
