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
