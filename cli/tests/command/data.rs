//! Data as people save it gives the result of a clean file, or a message with the cause.

use crate::Desk;
use serde_json::Value;

impl Desk {
    /// The length and the score of each sequence. `arguments` begins with the file's name.
    #[track_caller]
    fn scores(&self, arguments: &str, data: impl AsRef<[u8]>) -> Vec<(Value, Value)> {
        self.write(arguments.split(' ').next().unwrap(), data);
        let sequences = self.sequences(&format!("score model.km {arguments}"));
        sequences.iter().map(|found| (found["steps"].clone(), found["log_likelihood"].clone())).collect()
    }

    #[track_caller]
    fn reads_alike(&self, clean: &str, variants: &[(&str, &str)]) {
        let wanted = self.scores("clean.txt", clean);
        for (arguments, data) in variants {
            assert_eq!(self.scores(arguments, data), wanted, "{arguments}: {data:.80?}");
        }
    }

    #[track_caller]
    fn refuses(&self, name: &str, data: impl AsRef<[u8]>, words: &str) {
        self.write(name, data).fails(&format!("score model.km {name}"), 1, words);
    }
}

#[test]
fn words() {
    let desk = Desk::with_signals("{ Cola, Tea }");
    let clean = "Cola ? Tea\nTea Cola\n";
    desk.reads_alike(
        clean,
        &[
            ("a.txt", "\u{feff}Cola ? Tea\r\nTea Cola"),
            ("a.txt", "Cola ? Tea\rTea Cola\r"),
            ("a.txt", "\n  Cola   ?\tTea \n \n\tTea Cola\n\n"),
            ("a.txt", "Cola, ?, Tea\nTea;Cola\n"),
            ("a.txt", "Cola,,Tea\nTea,Cola,\n,,\n"),
            ("a.txt", "Cola NA Tea\nTea Cola"),
            ("a.txt --missing none --missing -", "Cola - Tea\nTea Cola"),
            ("a.txt --split spaces", "Cola\t\t?\t\tTea\nTea Cola"),
            ("a.csv --format text", "Cola,,Tea\nTea,Cola"),
        ],
    );
    desk.reads_alike("? ? Tea", &[("a.txt", ",,Tea")]);
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}").encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    assert_eq!(desk.scores("a.txt", utf16(u16::to_le_bytes)), desk.scores("a.txt", clean));
    assert_eq!(desk.scores("a.txt", utf16(u16::to_be_bytes)), desk.scores("a.txt", clean));
}

#[test]
fn letters_and_fasta() {
    Desk::with_signals("{ A, C, G, T }").reads_alike(
        "A C ? G T\nT T A",
        &[
            ("a.txt", " AC?GT \nTTA\n"),
            ("a.txt --missing -", "AC-GT\nTTA\n"),
            ("a.txt --split letters", "AC? GT\nT,TA\n"),
            ("a.fa", ">one\nACN\nGT\n>two\nTTA"),
            ("a.FASTA", "\u{feff}\r\n>one and more\r\nacn \r\n\r\ngT\r\n>\r\nT TA\r\n"),
            ("a.txt", ">one\nACNGT\n>two\nTTA\n"),
        ],
    );
    Desk::with_signals("{ 'a', N }").reads_alike("a N", &[("a.fa", ">protein\nAn")]);
}

#[test]
fn lines_longer_than_the_buffer() {
    let desk = Desk::with_signals("{ Γ, '中', 'a' }");
    desk.reads_alike(
        &"Γ 中 a ".repeat(30_000),
        &[("a.txt", &"Γ中a".repeat(30_000)), ("a.txt", &"Γ, 中,a,".repeat(30_000))],
    );
    desk.reads_alike("a", &[("a.fa", &format!(">{}\na", "long name ".repeat(30_000)))]);
}

#[test]
fn other_takes_what_is_outside_the_alphabet() {
    let letters = Desk::with_signals("{ 'a'..='z' } other Rest;");
    letters.reads_alike(
        "a Rest b",
        &[("a.txt", "aéb"), ("a.txt --split letters", "a b"), ("a.txt --split spaces", "a word b")],
    );
    letters.refuses("a.txt", "hello world", "a.txt:1: `hello` could be one unknown signal or several");
    letters.refuses("a.txt", ">record\nabc", "pass `--format fasta` or `--format text`");
    letters.refuses("a.txt", b"caf\xe9", "a.txt:1: this is not UTF-8");
    letters.refuses("a.txt", b"a\0b\0", "a.txt:1: this is not UTF-8");

    let words = Desk::with_signals("{ the, cat } other Rest;");
    words.reads_alike("the Rest cat", &[("a.txt", "the fat cat"), ("a.txt --split commas", "the, very fat, cat")]);
    words.refuses("a.txt", "the,cat", "could be one unknown signal or hold a separator");
}

#[test]
fn refusals_name_the_line_and_the_cause() {
    let soda = Desk::with_signals("{ Cola, Tea }");
    soda.refuses("a.txt", "Cola\r\n\r\nTea Coffee", "a.txt:3: unknown signal `Coffee`");
    soda.refuses("a.txt", "cola", "did you mean `Cola`?");
    soda.refuses("a.txt", "Cola\u{a0}Tea", r"`Cola\u{a0}Tea`");
    soda.refuses("a.txt", "Cola\t\tTea", "could be an empty cell");
    soda.refuses("a.txt", "\n \n", "a.txt holds no sequence");
    soda.refuses("a.txt", "Cola".repeat(50_000), "a word is longer");
    soda.write("a.csv", "Cola,Tea\nTea,Tea").fails("score model.km a.csv", 2, "pass `--format text`");

    let bits = Desk::with_signals("0..2;");
    bits.refuses("a.txt", "1 10 1", "`10` could be one unknown signal or several");
    bits.refuses("a.fa", "0110", "a.fa:1: FASTA begins with a `>` line");
    bits.refuses("a.fa", ">x\n01\n0R", "a.fa:3: unknown signal `R`");
}

#[test]
fn standard_input() {
    let desk = Desk::example("soda");
    let file = std::fs::File::open(desk.write("a.txt", "Cola Tea").0.path().join("a.txt")).unwrap();
    let piped = desk.command("score model.km -").stdin(file).output().unwrap();
    assert_eq!(piped.stdout, desk.stdout("score model.km a.txt").as_bytes());
}

#[test]
fn gzip_in_one_member_or_many() {
    let gzip = |text: &str| {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        std::io::Write::write_all(&mut packer, text.as_bytes()).unwrap();
        packer.finish().unwrap()
    };
    let desk = Desk::with_signals("{ A, C, G, T }");
    let (wanted, packed) = (desk.scores("a.txt", "AC?GT"), [gzip(">x\nacn"), gzip("GT\n"), gzip("")].concat());
    assert_eq!(desk.scores("a.fa.gz", &packed), wanted);
    assert_eq!(desk.scores("unnamed", &packed), wanted);
    assert_eq!(desk.scores("a.csv.gz", gzip("base\nA\nC\nNA\nG\nT\n")), wanted);
    desk.refuses("a.fa.gz", &packed[..packed.len() - 30], "damaged or cut short");
}

#[test]
fn a_sequence_longer_than_a_batch_scores_the_same_in_parts() {
    let desk = Desk::with_model(
        "hmm M { states 0..1; start 0; transitions { 0 => [1] } emissions { 0 => exponential(rate: 1) } }",
    );
    let long = "0.5 1.5 ".repeat(700_000);
    let scores = desk.scores("a.txt", format!("1\n{long}\n2 2\n{long}"));
    for ((steps, score), (length, sum)) in
        scores.iter().zip([(1, 1.0), (1_400_000, 1.4e6), (2, 4.0), (1_400_000, 1.4e6)])
    {
        assert_eq!(steps, length);
        crate::assert_close(score, -sum);
    }
    desk.refuses("a.txt", format!("{long} many"), "a.txt:1: step 1400001: `many`");
}

#[test]
fn results_as_csv_and_bed() {
    let desk = Desk::with_model(
        "hmm M { states { Low, \"very high\" } signals { A, C } start [0.5, _];
            transitions { _ => uniform } emissions { Low => [1, 0], \"very high\" => [0, 1] } }",
    );
    desk.write("a.fa", format!(">chr1 long\n{}CC\n>chr2\nC\n", "A".repeat(70))).write("a.txt", "\nAC");
    let bed = "chr1\t0\t70\tLow\nchr1\t70\t72\tvery_high\nchr2\t0\t1\tvery_high\n";
    assert_eq!(desk.stdout("decode model.km a.fa --bed"), bed);
    let steps = "sequence,step,signal,state,P(Low),P(very high)\n2,1,A,Low,1.0,0.0\n2,2,C,very high,0.0,1.0\n";
    assert_eq!(desk.stdout("decode model.km a.txt --csv --posteriors"), steps);
    assert!(desk.stdout("score model.km a.txt --csv").starts_with("sequence,steps,log_likelihood\n2,2,-1.386294361"));
}
