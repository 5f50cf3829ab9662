//! A solve that is interrupted goes on from where it was.

use crate::{Desk, signal, wait_until};
use serde_json::Value;
use std::process::{Command, Stdio};

/// It takes thousands of iterations.
pub const SLOW: &str = "solve model.km --set K=5 --method power";

/// Sends a signal once the file `saved` is there.
pub fn interrupt(desk: &Desk, mut command: Command, name: &str) {
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| desk.0.path().join("saved").exists());
    signal(name, &child.id().to_string());
    let output = child.wait_with_output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!((output.status.code(), stderr.matches("interrupted").count()), (Some(130), 1), "{stderr}");
}

pub fn assert_resumed(desk: &Desk, answer: &Value) {
    let [found, wanted] = [answer, &desk.json(SLOW)].map(|it| it["measures"]["waiting"].as_f64().unwrap());
    assert!((found - wanted).abs() < 1e-7, "{found} is not {wanted}");
}

#[test]
fn ctrl_c_leaves_a_checkpoint_for_this_solve_only() {
    let (desk, line) = (Desk::example("line"), format!("{SLOW} --checkpoint saved"));
    desk.fails(&format!("{line} --resume"), 1, "saved");
    interrupt(&desk, desk.command(&format!("{line} --checkpoint-every 0")), "INT");
    let saved = std::fs::read(desk.0.path().join("saved")).unwrap();
    desk.fails(&format!("{line} --set arrival=0.8"), 1, "another");
    desk.write("saved", &saved[..saved.len() - 9]).fails(&line, 1, "cut short");
    assert_resumed(&desk, &desk.write("saved", saved).json(&line));
}

#[test]
fn another_file_is_never_replaced() {
    let desk = Desk::example("line");
    desk.write("notes", "mine").fails(&format!("{SLOW} --checkpoint notes --checkpoint-every 0"), 1, "notes");
    assert_eq!(desk.read("notes"), "mine");
    desk.fails("solve model.km --checkpoint saved --set K=1..2", 2, "for one point");
}
