//! Jobs of several ranks under `mpirun`, on this machine alone.

use crate::Desk;
use serde_json::Value;
use std::process::{Command, Output, Stdio};

impl Desk {
    /// A job with these arguments for each rank. One that hangs is ended, and fails its test.
    pub fn job(&self, lines: &[&str]) -> Command {
        let mut command = Command::new("mpirun");
        let local = "--oversubscribe --bind-to none --mca btl self,vader --mca oob_tcp_if_include lo --timeout 240";
        command.args(local.split(' ')).current_dir(self.0.path()).stdin(Stdio::null());
        command.env("OMPI_ALLOW_RUN_AS_ROOT", "1").env("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
        // Jobs that start at once would race to make one folder.
        command.env("TMPDIR", self.0.path());
        for (rank, line) in lines.iter().enumerate() {
            command.args((rank > 0).then_some(":")).args(["-np", "1", env!("CARGO_BIN_EXE_kronmark")]);
            command.args(line.split_whitespace()).arg("--mpi");
        }
        command
    }

    #[track_caller]
    pub fn json_on(&self, ranks: usize, line: &str) -> Value {
        let Output { status, stdout, stderr } = self.job(&vec![&*format!("{line} --json"); ranks]).output().unwrap();
        assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
        serde_json::from_slice(&stdout).unwrap()
    }

    /// The job fails, and says these words once.
    #[track_caller]
    fn job_fails(&self, lines: &[&str], status: i32, words: &str) {
        let output = self.job(lines).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        let errors = stderr.lines().filter(|line| line.starts_with("error:")).count();
        assert_eq!((output.status.code(), stderr.matches(words).count(), errors), (Some(status), 1, 1), "{stderr}");
    }
}

/// The same shape and text, and numbers that differ only by rounding or within a solver's tolerance.
#[track_caller]
fn assert_alike(found: &Value, wanted: &Value) {
    match (found, wanted) {
        (Value::Number(one), Value::Number(other)) => {
            let (one, other) = (one.as_f64().unwrap(), other.as_f64().unwrap());
            assert!((one - other).abs() <= 1e-8 * other.abs().max(1.0), "{one} is not {other}");
        }
        (Value::Array(these), Value::Array(those)) if these.len() == those.len() => {
            these.iter().zip(those).for_each(|(one, other)| assert_alike(one, other));
        }
        (Value::Object(these), Value::Object(those)) if these.len() == those.len() => {
            those.iter().for_each(|(key, other)| assert_alike(&found[key], other));
        }
        _ => assert_eq!(found, wanted),
    }
}

fn with_samples(model: &str, options: &str) -> Desk {
    let desk = Desk::example(model);
    desk.write("data.txt", desk.stdout(&format!("sample model.km {options}")));
    desk
}

#[test]
fn solutions_do_not_depend_on_the_ranks() {
    let questions = [
        ("sharing", "--set N=16 --set P=8 --distribution"),
        ("sharing", "--set N=16 --set P=8 --at 0.5"),
        ("line", "--set K=5 --at 3 --accumulated"),
        ("line", "--set K=4 --until lost"),
        ("weather", "--distribution"),
    ];
    for (at, (model, options)) in questions.into_iter().enumerate() {
        let (desk, line) = (Desk::example(model), format!("solve model.km {options}"));
        let (wanted, found) = (desk.json(&line), desk.json_on(2 + (at + 2) % 3, &line));
        for key in ["states", "measures", "distribution", "mean_time"] {
            assert_alike(&found[key], &wanted[key]);
        }
    }
}

#[test]
fn scores_keep_their_order() {
    let (desk, line) = (with_samples("gc", "--count 50"), "score model.km data.txt");
    (1..=4).for_each(|ranks| assert_alike(&desk.json_on(ranks, line), &desk.json(line)));
    desk.write("a.fa", ">one\nACG\nT\n>two\nA\n").write("a.csv", "g,x\na,A\nb,C\na,G\nc,T\n");
    for line in ["score model.km a.fa", "score model.km a.csv --group g"] {
        assert_alike(&desk.json_on(4, line), &desk.json(line));
    }
}

#[test]
fn every_method_trains_the_same_model() {
    let methods = ["baum-welch --restarts 2", "viterbi", "baldi-chauvin", "variational", "gibbs", "ensemble"];
    let cases = [("soda", "--count 40"), ("regimes", "--count 9"), ("earthquakes", "--count 2")];
    for (at, (model, samples)) in cases.into_iter().enumerate() {
        let desk = with_samples(model, samples);
        for method in methods {
            let line = format!("train model.km data.txt -o out.json --iterations 5 --method {method}");
            let written = || serde_json::from_str::<Value>(&desk.read("out.json")).unwrap();
            let (wanted, model) = (desk.json(&line), written());
            assert_alike(&desk.json_on(2 + at, &line), &wanted);
            assert_alike(&written(), &model);
        }
    }
}

#[test]
fn structured_models_train_alike() {
    let office = Desk::with_model(crate::structured::OFFICE);
    office.write("data.txt", office.stdout("sample model.km --count 5"));
    for (desk, options) in [(office, "--group sequence"), (with_samples("house", "--count 2"), "")] {
        let line = format!("train model.km data.txt -o out.km --iterations 4 {options}");
        assert_alike(&desk.json_on(3, &line), &desk.json(&line));
    }
}

#[test]
fn any_failure_ends_the_job_with_one_message() {
    let desk = with_samples("gaps", "--count 30");
    let data = desk.read("data.txt");
    desk.write("word.txt", format!("{data}1 many\n")).write("negative.txt", format!("{data}1 -1\n"));
    let train = |data: &str| format!("train model.km {data} -o out.km");
    desk.job_fails(&["solve absent.km"; 3], 1, "cannot read absent.km");
    desk.job_fails(&["solve model.km --no-such"; 3], 2, "unexpected argument");
    desk.job_fails(&["score model.km -"; 2], 2, "must be a file");
    desk.job_fails(&[&train("data.txt"), &train("data.txt"), &train("absent.txt")], 1, "cannot read absent.txt");
    desk.job_fails(&[&train("data.txt"), &train("negative.txt")], 1, "not the same file");
    desk.job_fails(&[&*train("word.txt"); 3], 1, "word.txt:31: step 2: `many`");
    desk.job_fails(&[&*train("negative.txt"); 3], 1, "negative.txt:31: step 2");
    desk.job_fails(&["train model.km data.txt -o absent/out.km"; 2], 1, "cannot write absent/out.km");
    assert!(!desk.0.path().join("out.km").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_killed_rank_ends_the_job_and_leaves_no_file() {
    let desk = with_samples("regimes", "--count 30");
    let line = "train model.km data.txt -o out.km --tolerance 0 --iterations 1000000000";
    let job = desk.job(&[line; 3]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let ranks = || std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", job.id())).unwrap();
    crate::wait_until(|| ranks().split_whitespace().count() == 3);
    std::thread::sleep(std::time::Duration::from_secs(2));
    crate::signal("KILL", ranks().split_whitespace().nth(1).unwrap());
    let output = job.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(128 + 9), "{}", String::from_utf8_lossy(&output.stderr));
    let names = std::fs::read_dir(desk.0.path()).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(names.filter(|name| name.to_string_lossy().contains("out.km")).count(), 0);
}

#[cfg(unix)]
#[test]
fn a_checkpoint_resumes_on_another_number_of_ranks() {
    use crate::checkpoints::{SLOW, assert_resumed, interrupt};
    let desk = Desk::example("line");
    interrupt(&desk, desk.job(&[&*format!("{SLOW} --checkpoint saved --checkpoint-every 0"); 3]), "USR1");
    assert_resumed(&desk, &desk.json_on(2, &format!("{SLOW} --checkpoint saved --resume")));
}
