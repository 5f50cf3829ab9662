use crate::Desk;
use std::process::Stdio;

#[test]
fn check_reports_the_size_after_overrides() {
    let answer = Desk::example("board").stdout("check model.km --set SIDE=2*4 --json");
    assert_eq!(answer, "{\"name\":\"Board\",\"states\":64,\"signals\":8,\"warnings\":0}\n");
}

#[test]
fn a_warning_goes_to_standard_error() {
    let desk = Desk::with_model(
        "hmm M { states { A, B } signals { X } start A; transitions { _ => [1, 0] } emissions { _ => [1] } }",
    );
    let output = desk.command("sample model.km --steps 3").output().unwrap();
    assert_eq!((output.status.code(), &*output.stdout), (Some(0), &b"XXX\n"[..]));
    assert!(String::from_utf8(output.stderr).unwrap().starts_with("warning: state `B` cannot be reached"));
}

#[test]
fn a_refusal_exits_1_and_misuse_2() {
    let desk = Desk::example("soda");
    desk.write("data.txt", "Cola").write("bad.km", "hmm M {\n  sates { A }\n}");
    desk.fails("check bad.km", 1, "bad.km:2:3");
    desk.fails("check absent.km", 1, "cannot read absent.km");
    desk.fails("score model.km absent.txt", 1, "cannot read absent.txt");
    desk.fails("check model.km --set N=1", 1, "cannot set `N`");

    desk.fails("decode model.km data.txt --best 1000000000000", 1, "pass the limit");
    desk.fails("check model.km --set N", 2, "NAME=VALUE");
    desk.fails("score model.km", 2, "<DATA>");
    desk.fails("decode model.km data.txt --best 0", 2, "--best");
    desk.fails("score model.km data.txt --missing Tea", 2, "one of the model's signals");
}

#[test]
fn expand_prints_formatted_rust() {
    let rust = Desk::example("soda").stdout("expand model.km");
    assert!(rust.contains("\npub enum SodaSignal {\n    Cola,\n    Tea,\n    Fanta,\n}\n"), "{rust}");
    assert!(rust.contains("/// | PrefersTea | 0.1 | 0.7 | 0.2 |\n"), "{rust}");
}

#[test]
fn a_closed_pipe_is_quiet() {
    let desk = Desk::example("soda");
    let mut command = desk.command("sample model.km --count 10000");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), &[][..]));
}

#[test]
fn shells_have_completions() {
    let desk = Desk::example("soda");
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(desk.stdout(&format!("completions {shell}")).contains("posteriors"));
    }
}

#[cfg(unix)]
#[test]
fn a_link_or_a_pipe_is_written_through_and_not_replaced() {
    let desk = Desk::example("soda");
    let path = |name: &str| desk.0.path().join(name);
    std::os::unix::fs::symlink("old.txt", path("link")).unwrap();
    desk.write("old.txt", "old").stdout("sample model.km --steps 1 --states link");
    assert!(path("link").is_symlink() && desk.read("old.txt") == "PrefersCola\n");
    assert!(std::process::Command::new("mkfifo").arg(path("pipe")).status().unwrap().success());
    let mut child = desk.command("sample model.km --steps 1 --states pipe").stdout(Stdio::null()).spawn().unwrap();
    assert_eq!(desk.read("pipe"), "PrefersCola\n");
    assert!(child.wait().unwrap().success() && !path("pipe").is_file());
}
