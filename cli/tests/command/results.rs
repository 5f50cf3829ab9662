use crate::{Desk, assert_close};
use serde_json::json;

#[test]
fn score_gives_log_likelihoods() {
    let desk = Desk::example("soda");
    desk.write("data.txt", "Fanta Tea Cola\n\nCola ?\n");
    let sequences = desk.sequences("score model.km data.txt");
    assert_close(&sequences[0]["log_likelihood"], 0.0315_f64.ln());
    assert_close(&sequences[1]["log_likelihood"], 0.6_f64.ln());
    let table = "    log-likelihood       steps  sequence
         -3.457768           3  line 1
         -0.510826           2  line 3\n";
    assert_eq!(desk.stdout("score model.km data.txt"), table);
}

#[test]
fn decode_gives_paths_and_posteriors() {
    let desk = Desk::example("soda");
    desk.write("data.txt", "Fanta Tea Cola");
    let decoded = &desk.sequences("decode model.km data.txt --posteriors --best 9")[0];
    assert_eq!(decoded["states"], json!(["PrefersCola", "PrefersTea", "PrefersCola"]));
    assert_close(&decoded["log_probability"], 0.0189_f64.ln());
    assert_close(&decoded["posteriors"][2][0], 0.88);
    let paths = decoded["paths"].as_array().unwrap();
    assert_eq!(paths.len(), 4);
    for (path, probability) in paths.iter().zip([0.0189_f64, 0.00882, 0.00315, 0.00063]) {
        assert_close(&path["log_probability"], probability.ln());
    }
}

#[test]
fn decode_prints_runs_of_one_state() {
    let desk = Desk::example("soda");
    desk.write("data.txt", "Cola Cola Tea");
    let tables = "line 1: log-probability -2.938974
      from          to  state
         1           2  PrefersCola
         3           3  PrefersTea
line 1: posteriors
      step  PrefersCola  PrefersTea  signal
         1     1.000000    0.000000  Cola
         2     0.907407    0.092593  Cola
         3     0.238426    0.761574  Tea\n";
    assert_eq!(desk.stdout("decode model.km data.txt --posteriors"), tables);
}

#[test]
fn an_impossible_sequence_has_a_score_but_no_path() {
    let desk = Desk::example("greek");
    desk.write("data.txt", "Γ Θ Θ Γ\nΩ Ω Ω\n");
    assert!(desk.sequences("score model.km data.txt")[1]["log_likelihood"].is_null());
    desk.fails("decode model.km data.txt", 1, "data.txt:2: step 3: the sequence is impossible");
    desk.fails("decode model.km data.txt --best 2", 1, "data.txt:2: step 3: the sequence is impossible");
}

#[test]
fn ranges_keep_their_numbers_and_end_is_obeyed() {
    let desk = Desk::with_model(
        "hmm M { states 300..=301; signals 1000..2000; start 300; end { 301 }
            transitions { _ => [0.9, 0.1] } emissions { _ => { 1999: 0.5, _: _ } } }",
    );
    desk.write("data.txt", "1999 1999").write("short.txt", "1000");
    let decoded = &desk.sequences("decode model.km data.txt")[0];
    assert_eq!(decoded["states"], json!(["300", "301"]));
    assert_close(&decoded["log_probability"], 0.025_f64.ln());
    desk.fails("decode model.km short.txt", 1, "`end` state");
}

#[test]
fn long_and_many_sequences_keep_their_order() {
    let desk = Desk::with_model(
        "hmm M { states { S } signals { A, C, G } start S; transitions { S => [1] } emissions { S => [0.25, 0.75, 0] } }",
    );
    let long = format!("{}\n", "A".repeat(1000)).repeat(4300);
    desk.write("data.fa", format!(">first\nC\n>long\n{long}{}", ">short\nCC\n".repeat(20_000)));
    let sequences = desk.sequences("score model.km data.fa");
    assert_eq!(
        (sequences.len(), &sequences[1]["name"], &sequences[1]["steps"]),
        (20_002, &json!("long"), &json!(4_300_000))
    );
    assert_close(&sequences[0]["log_likelihood"], 0.75_f64.ln());
    assert_close(&sequences[1]["log_likelihood"], 4.3e6 * 0.25_f64.ln());
    assert_close(&sequences[20_001]["log_likelihood"], 2.0 * 0.75_f64.ln());

    desk.write("data.fa", format!(">impossible, and then misspelt\nG{long}{long}X"));
    desk.fails("score model.km data.fa", 1, "data.fa:8602: unknown signal `X`");
}

#[test]
fn samples_repeat_with_their_seed_and_read_back() {
    for signals in [
        "{ Cola, Tea }",
        "0..12;",
        "0..2;",
        "{ 'a', ' ', ',', '?', '>' }",
        "{ 'a'..='c' } other Rest;",
        "{ \"New York\", York, \"1;2\" } other Rest;",
        "{ P[0..2][0..2], \",\" }",
    ] {
        let desk = Desk::with_signals(signals);
        let sample =
            |seed| desk.stdout(&format!("sample model.km --steps 40 --count 3 --seed {seed} --states states.txt"));
        assert_ne!(sample(8), sample(7));
        assert_eq!(sample(7), sample(7));
        desk.write("data.txt", sample(7));
        let drawn = desk.sequences("sample model.km --steps 40 --count 3 --seed 7");
        let names = |key: &str| -> Vec<String> {
            let all = drawn.iter().flat_map(|sequence| sequence[key].as_array().unwrap());
            all.map(|name| name.as_str().unwrap().to_owned()).collect()
        };
        // The last column of the posteriors' table is the signal that was read.
        let table = desk.stdout("decode model.km data.txt --posteriors");
        let rows = table.lines().filter(|row| row.get(12..14).is_some_and(|cell| cell == "0." || cell == "1."));
        assert_eq!(rows.map(|row| &row[32..]).collect::<Vec<_>>(), names("signals"), "{signals}");
        let states = std::fs::read_to_string(desk.0.path().join("states.txt")).unwrap();
        assert_eq!(states.split_whitespace().collect::<Vec<_>>(), names("states"));
    }
}

/// Several threads write these, and a piece may begin within a run or at a sequence.
#[test]
fn long_results_join_up() {
    let desk = Desk::with_model(
        "hmm M { states { Low, High } signals { A, C } start uniform;
            transitions { _ => uniform } emissions { Low => [1, 0], High => [0, 1] } }",
    );
    let long = ["A".repeat(100_000), "CA".repeat(40_000), "C".repeat(16_609)].concat();
    for lines in [vec![&*long], ["AC", "C", "CCA"].repeat(4000)] {
        let state = |letter: &u8| if *letter == b'A' { "Low" } else { "High" };
        let (mut bed, mut csv) = (String::new(), String::from("sequence,step,signal,state,P(Low),P(High)\n"));
        for (number, line) in (1..).zip(&lines) {
            let mut start = 0;
            for run in line.as_bytes().chunk_by(u8::eq) {
                bed += &format!("line_{number}\t{start}\t{}\t{}\n", start + run.len(), state(&run[0]));
                start += run.len();
            }
            for (step, letter) in (1..).zip(line.bytes()) {
                csv +=
                    &format!("{number},{step},{}\n", if letter == b'A' { "A,Low,1.0,0.0" } else { "C,High,0.0,1.0" });
            }
        }
        desk.write("a.txt", lines.join("\n"));
        assert!(desk.stdout("decode model.km a.txt --bed") == bed);
        assert!(desk.stdout("decode model.km a.txt --csv --posteriors") == csv);
        let decoded = desk.sequences("decode model.km a.txt --posteriors");
        assert_eq!((decoded.len(), desk.sequences("score model.km a.txt").len()), (lines.len(), lines.len()));
        for (sequence, line) in decoded.iter().zip(lines) {
            assert!(
                sequence["states"].as_array().unwrap().iter().eq(&Vec::from_iter(line.as_bytes().iter().map(state)))
            );
            let certain = |row: &serde_json::Value| if row[0] == 1.0 { b'A' } else { b'C' };
            assert!(sequence["posteriors"].as_array().unwrap().iter().map(certain).eq(line.bytes()));
        }
    }
}

#[test]
fn a_long_sample_is_the_same_in_every_form() {
    let desk = Desk::example("soda");
    let (line, words) = ("sample model.km --steps 600000 --count 2", |list: &serde_json::Value| {
        Vec::from_iter(list.as_array().unwrap().iter().filter_map(|word| word.as_str())).join(" ") + "\n"
    });
    let (text, json) = (desk.stdout(&format!("{line} --states s.txt")), desk.sequences(line));
    assert_eq!(text.split_whitespace().count(), 1_200_000);
    assert!(json.iter().map(|sequence| words(&sequence["signals"])).collect::<String>() == text);
    assert!(json.iter().map(|sequence| words(&sequence["states"])).collect::<String>() == desk.read("s.txt"));
}
