//! Runs the command as a user would.

#[cfg(unix)]
mod checkpoints;
mod data;
mod formats;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(unix)]
mod manual;
mod networks;
mod pictures;
mod pitfalls;
#[cfg(feature = "mpi")]
mod ranks;
mod results;
mod structured;
mod sweeps;
mod tables;
mod training;
mod tutorial;
mod usage;

use serde_json::Value;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};
use tempfile::TempDir;

/// A folder with `model.km` in it.
struct Desk(TempDir);

impl Desk {
    fn with_model(text: &str) -> Desk {
        let desk = Desk(tempfile::tempdir().unwrap());
        desk.write("model.km", text);
        desk
    }

    /// One of the example models.
    fn example(name: &str) -> Desk {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../models/{name}.km"));
        Desk::with_model(&fs::read_to_string(path).unwrap())
    }

    /// A model whose score depends on every signal and on their order.
    fn with_signals(signals: &str) -> Desk {
        Desk::with_model(&format!(
            "hmm M {{ states {{ Up, Down }} signals {signals} start [0.6, _];
                transitions {{ Up => [0.7, _], Down => [0.4, _] }}
                const COUNT = count(s in signals: true);
                emissions {{ Up => normalize [for k in 0..COUNT {{ k + 1 }}], Down => uniform }} }}"
        ))
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Desk {
        fs::write(self.0.path().join(name), contents).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kronmark"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// A line of the shell, which finds the command by its name.
    #[cfg(unix)]
    fn shell(&self, line: &str) -> Command {
        let folder = Path::new(env!("CARGO_BIN_EXE_kronmark")).parent().unwrap().display();
        let mut shell = Command::new("sh");
        shell
            .args(["-c", line])
            .env("PATH", format!("{folder}:{}", std::env::var("PATH").unwrap()))
            .current_dir(self.0.path());
        shell
    }

    #[track_caller]
    fn stdout(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.stdout(&format!("{line} --json"))).unwrap()
    }

    #[track_caller]
    fn sequences(&self, line: &str) -> Vec<Value> {
        self.json(line)["sequences"].as_array().unwrap().clone()
    }

    #[track_caller]
    fn fails(&self, line: &str, status: i32, words: &str) {
        let output = self.command(line).output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), &*output.stdout), (Some(status), &[][..]), "{stderr}");
        assert!(stderr.contains(words), "wanted {words:?} in {stderr}");
    }
}

#[cfg(unix)]
fn wait_until(holds: impl Fn() -> bool) {
    let pause = |_: &u32| std::thread::sleep(std::time::Duration::from_millis(1));
    assert!((0..120_000).inspect(pause).any(|_| holds()), "it never came to that");
}

#[cfg(unix)]
fn signal(name: &str, process: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -s {name} {process}")]).status().unwrap().success());
}

#[track_caller]
fn assert_close(found: &Value, wanted: f64) {
    assert!((found.as_f64().unwrap() - wanted).abs() <= 1e-9 * wanted.abs(), "{found} is not {wanted}");
}
