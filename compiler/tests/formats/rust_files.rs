use crate::{assert_close, long_run, read, refused};
use kronmark_compiler::{Overrides, compile};

const SOURCE: &str = r#"//! san! { InAComment {} }
macro_rules! make { ($name:ident) => { kronmark::chain! { $name { } } } }
fn quote<'a>(_: &'a str) -> (char, &'a str) { ('}', "hmm! { InText {} } é") }
mod inner {
    kronmark::chain! {
        /// Doc
        #[allow(unused)] pub(crate) Lamp { const UP = 1; states { Off, On } start Off; rates { Off => { On: UP }, On => { Off: 3 } } }
    }
}
san!(Garage = "../kronmark/tests/models/garage.sm" with room = 1 + 1, arrival = 1e-3);
"#;

#[test]
fn a_model_is_chosen_by_its_name_or_its_line() {
    assert_close(long_run(&read("src/a.rs:Lamp", SOURCE))["On"], 0.25);
    assert_close(long_run(&compile("src/a.rs:5", SOURCE, Overrides::new().set("UP", 3)).unwrap())["On"], 0.5);
    assert_close(long_run(&read("src/a.rs", &SOURCE.replace("san!(", "other!(")))["On"], 0.25);
    for (path, text, words) in [
        ("a.rs", SOURCE, "has the models `Lamp` and `Garage`"),
        ("a.rs:Lamb", SOURCE, "no model `Lamb`"),
        ("a.rs", "fn main() {}", "has no `hmm!`"),
        ("a.rs", "fn main() {\n(}", "a.rs:2: this is not Rust"),
    ] {
        let error = compile(path, text, &Overrides::new()).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_file_is_followed_with_the_macros_settings() {
    assert_eq!(long_run(&read("src/a.rs:Garage", SOURCE)).len(), 27 + 3);
    let larger = compile("src/a.rs:Garage", SOURCE, Overrides::new().set("room", 3)).unwrap();
    assert_eq!(long_run(&larger).len(), 36 + 3);
}

#[test]
fn a_mistake_is_shown_in_the_rust_file() {
    refused("a.rs", &SOURCE.replace("san!(", "other!(").replace("Off: 3", "Of: 3"), "`Of`", "Of: 3");
}
