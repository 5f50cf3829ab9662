//! The tutorial's commands print what it shows, and train the model that it embeds.

use crate::Desk;
use std::fs;

const TUTORIAL: &str = include_str!("../../../docs/tutorial.md");

fn words(text: &str) -> Vec<&str> {
    text.split(|letter: char| letter.is_whitespace() || ",()".contains(letter))
        .filter(|word| !word.is_empty())
        .collect()
}

/// Whether `found` has the words of `shown`, in which `…` stands for any, and numbers may be rounded.
fn reads_as(found: &[&str], shown: &[&str]) -> bool {
    let is_same = |found: &str, shown: &str| match (found.parse::<f64>(), shown.parse::<f64>()) {
        (Ok(found), Ok(shown)) => (found - shown).abs() <= 1e-4 * shown.abs(),
        _ => found == shown,
    };
    match (found, shown) {
        (_, ["…", rest @ ..]) => (0..=found.len()).any(|skipped| reads_as(&found[skipped..], rest)),
        ([word, found @ ..], [wanted, shown @ ..]) => is_same(word, wanted) && reads_as(found, shown),
        _ => found.is_empty() && shown.is_empty(),
    }
}

#[test]
fn the_tutorial_works_as_written() {
    let blocks = |opening| TUTORIAL.split(opening).skip(1).map(|rest: &str| rest.split_once("```").unwrap().0);
    let desk = Desk::example("motor");
    desk.write("guess.km", blocks("```km\n").next().unwrap())
        .write("motor.csv", include_str!("../../../data/motor.csv"));
    fs::create_dir(desk.0.path().join("models")).unwrap();
    for (line, shown) in blocks("```console\n$ kronmark ").map(|block| block.split_once('\n').unwrap()) {
        let printed = desk.stdout(line);
        assert!(reads_as(&words(&printed), &words(shown)), "{line}\n{printed}");
    }
    let (trained, embedded) = (desk.read("models/motor.km"), desk.read("model.km"));
    assert!(reads_as(&words(&trained), &words(&embedded)), "{trained}");
}
