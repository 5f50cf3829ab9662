//! Feeds libFuzzer's inputs to the reader that the variable `READER` names, and runs whatever loads.

#![no_main]

mod data;
mod models;
mod stored;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::{env, fs, panic};

static READER: LazyLock<String> = LazyLock::new(|| env::var("READER").expect("READER names a reader"));

/// The place and the message of the current input's first panic, on any thread.
static PANIC: Mutex<Option<(String, String)>> = Mutex::new(None);

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
    _ = panic::catch_unwind(|| match &**READER { "data" => data::read(input), "stored" => stored::read(input), extension => models::read(extension, input) });
    if let Some((place, message)) = PANIC.lock().unwrap().take() {
        keep(&place, &message, input);
    }
});

fn start() {
    let seeds = match &**READER {
        "data" => data::seeds(),
        "stored" => stored::seeds(),
        extension => models::seeds(extension),
    };
    for (number, seed) in seeds.iter().enumerate() {
        fs::write(format!("corpus/{}/seed-{number}", *READER), seed).expect("the corpus has a folder");
    }
    // A run goes on after a panic, so that a shallow one does not hide the rest.
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|place| format!("{}-{}", place.file(), place.line())).unwrap_or_default();
        let place = place.rsplit("src/").next().unwrap_or_default().replace('/', "-");
        PANIC.lock().unwrap().get_or_insert((place, panic.to_string()));
    }));
}

/// Keeps the shortest input for each place.
fn keep(place: &str, message: &str, input: &[u8]) {
    let path = format!("findings/{}-{place}", *READER);
    if fs::read(&path).map_or(true, |old| input.len() < old.len()) {
        fs::write(&path, input).and_then(|()| fs::write(path + ".why", message)).expect("the findings have a folder");
    }
}

/// Writes a scratch file, and gives its path.
fn save(name: &str, bytes: &[u8]) -> String {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| env::temp_dir().join(format!("kronmark-fuzz-{}", *READER)));
    let path = FOLDER.join(name);
    fs::create_dir_all(&*FOLDER).and_then(|()| fs::write(&path, bytes)).expect("there is a scratch folder");
    path.display().to_string()
}

/// Runs the command in this process, and says whether it succeeded.
fn kronmark(line: &str) -> bool {
    let words = Vec::from_iter(["kronmark"].into_iter().chain(line.split_whitespace()).map(OsString::from));
    kronmark_cli::run(&words) == std::process::ExitCode::SUCCESS
}

fn models_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../models")
}
