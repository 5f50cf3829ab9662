use kronmark_compiler::{Overrides, compile, load};
use kronmark_runtime::model::Precision;

const COIN: &str = "/// A coin. /* Not a comment.
#[float(f32)]
hmm Coin { // Fair /* or */ not.
    const P = 0.5; /* A /* nested */ comment. */
    states { Only }
    signals { Heads, Tails }
    start Only;
    transitions { Only => [1] }
    emissions { Only => [P, _] }
}";

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let plain = compile("coin.km", COIN, &Overrides::new()).unwrap();
    let windows = compile("coin.km", &format!("\u{feff}{}", COIN.replace('\n', "\r\n")), &Overrides::new()).unwrap();
    assert_eq!(crate::hmm(plain.clone()).definition.precision, Precision::F32);
    assert_eq!(plain.to_rust().unwrap().to_string(), windows.to_rust().unwrap().to_string());
}

#[test]
fn utf_16_is_read_and_latin_1_is_refused() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("encoded.km");
    let saved = |bytes: Vec<u8>| {
        std::fs::write(&path, bytes).unwrap();
        load(&path, &Overrides::new())
    };
    let text = format!("\u{feff}{}", COIN.replace("Heads", "Tête"));
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(crate::hmm(saved(text.encode_utf16().flat_map(order).collect()).unwrap()).signals.name(0), "Tête");
    }
    let error = saved(text.chars().skip(1).map(|letter| letter as u8).collect()).unwrap_err().to_string();
    assert!(error.contains("encoded.km:6: this is not UTF-8 text"), "{error}");
}

#[test]
fn an_error_shows_its_file_line_column_and_snippet() {
    let error = compile("models/coin.km", &COIN.replace("start Only", "start Onyl"), &Overrides::new()).unwrap_err();
    let wanted = "error: unknown name `Onyl`
 --> models/coin.km:7:11
  |
7 |     start Onyl;
  |           ^^^^
  |
  = help: did you mean `Only`?";
    assert_eq!(error.to_string(), wanted);
}

#[test]
fn overrides_replace_consts() {
    let with = |name, value| compile("coin.km", COIN, Overrides::new().set(name, value));
    assert_eq!(crate::hmm(with("P", "1/4").unwrap()).definition.emissions[0].get(1), 0.75);
    for (name, value, words) in [
        ("p", "0.1", "did you mean `P`?"),
        ("P", "", "expected an expression"),
        ("P", "1/0", "division by zero"),
        ("P", "half", "unknown const `half`"),
        ("P", "2", "outside 0..=1"),
    ] {
        let error = with(name, value).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn broken_files_say_what_is_wrong() {
    for (text, words) in [
        ("", "as in `hmm Name { … }`, found the end of the text"),
        ("san M {}", "has no `automaton`"),
        ("chain M {}", "no `transitions` or `rates`"),
        ("hmm M {}", "has no `states` and no `signals`"),
        ("hmm M { states { A }", "never closed"),
        ("hmm M { start [1) }", "expected `]`, found `)`"),
        ("hmm M { states { \"A } }", "no closing `\"`"),
        ("hmm M { states { “A” } }", "unexpected character '“'"),
        ("hmm M {} hmm N {}", "expected nothing more"),
        ("#[float(f16)] hmm M {}", "expected `#[float(f32)]`"),
    ] {
        let error = compile("m.km", text, &Overrides::new()).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn docs_show_the_tables_and_escape_names() {
    let text = COIN.replace("Heads, Tails", r#""<b>|[x]", '\n'"#).replace("0.5", "1/3");
    let rust = compile("coin.km", &text, &Overrides::new()).unwrap().to_rust().unwrap().to_string();
    for line in [r" |  | \<b\>\|\[x\] | \n |", " | Only | 0.333333 | 0.666667 |", " A coin. /* Not a comment."] {
        assert!(rust.contains(&format!("{line:?}")), "{line}");
    }
}
