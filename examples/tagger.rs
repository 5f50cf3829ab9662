//! Trains a part-of-speech tagger on a CoNLL-U file, and tests it on every tenth sentence.
//!
//! Usage: `cargo run --release --example tagger FILE.conllu`

use kronmark::prelude::*;
use kronmark::train::Options;
use kronmark::{Definition, Hmm, Row};
use std::collections::{BTreeMap, HashMap};
use std::error::Error;

/// Each word with its tag.
type Sentence<'a> = Vec<(&'a str, &'a str)>;

fn read_sentences(text: &str) -> Result<Vec<Sentence<'_>>, String> {
    let mut sentences = vec![Vec::new()];
    for (number, line) in
        (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(_, line)| !line.starts_with('#'))
    {
        match line.split('\t').collect::<Vec<_>>()[..] {
            _ if line.trim().is_empty() => sentences.push(Vec::new()),
            // A range or a decimal is a contraction or an empty node, not a word.
            [id, ..] if id.contains(['-', '.']) => {}
            [_, word, _, tag, ..] => sentences.last_mut().expect("never empty").push((word, tag)),
            _ => return Err(format!("line {number}: expected at least 4 columns, separated by tabs")),
        }
    }
    sentences.retain(|sentence| !sentence.is_empty());
    Ok(sentences)
}

/// What a word that was never seen might be taken for, from the most telling guess to the least.
fn word_classes(word: &str) -> [String; 3] {
    let shape = match word.chars().next() {
        _ if word.contains(char::is_numeric) => "digits",
        Some(first) if first.is_uppercase() => "capital",
        Some(first) if first.is_alphabetic() => "lower",
        _ => "symbol",
    };
    let ending: String = word.chars().rev().take(2).collect();
    [format!(" {shape} {ending}"), format!(" {shape}"), " any".into()]
}

/// The signals: the words seen in training, and classes of rare words to stand for the others.
struct Lexicon(HashMap<String, usize>);

impl Lexicon {
    fn add(&mut self, entry: String) -> usize {
        let next = self.0.len();
        *self.0.entry(entry).or_insert(next)
    }

    fn signal(&self, word: &str) -> usize {
        let mut entries = [word.to_string(), word.to_lowercase()].into_iter().chain(word_classes(word));
        entries.find_map(|entry| self.0.get(&entry).copied()).unwrap_or(0)
    }
}

fn commonest<'a>(tags: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut counts = BTreeMap::new();
    tags.for_each(|tag| *counts.entry(tag).or_insert(0) += 1);
    counts.into_iter().max_by_key(|count| count.1).map(|count| count.0)
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("give the path of a CoNLL-U file")?;
    let text = std::fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?;
    let (test, training): (Vec<_>, Vec<_>) =
        read_sentences(&text)?.into_iter().enumerate().partition(|(index, _)| index % 10 == 9);
    let [test, training] = [test, training].map(|part| part.into_iter().map(|pair| pair.1).collect::<Vec<_>>());
    if test.is_empty() {
        return Err(format!("{path}: at least 10 sentences are needed").into());
    }

    let mut tags_of: HashMap<&str, Vec<&str>> = HashMap::new();
    training.iter().flatten().for_each(|&(word, tag)| tags_of.entry(word).or_default().push(tag));
    let mut tags: Vec<&str> = training.iter().flatten().map(|pair| pair.1).collect();
    let default_tag = commonest(tags.iter().copied());
    tags.sort_unstable();
    tags.dedup();

    // Each sentence is learned once as it is, and once more for each class, with that in place of its rarest words.
    let (mut lexicon, mut sequences, mut labels) = (Lexicon(HashMap::new()), Vec::new(), Vec::new());
    for (sentence, class) in
        training.iter().flat_map(|sentence| [None, Some(0), Some(1), Some(2)].map(|class| (sentence, class)))
    {
        let entry = |word: &str| {
            class.filter(|_| tags_of[word].len() == 1).map_or(word.into(), |class| word_classes(word)[class].clone())
        };
        sequences.push(sentence.iter().map(|pair| lexicon.add(entry(pair.0))).collect::<Vec<_>>());
        labels.push(sentence.iter().map(|pair| tags.partition_point(|&tag| tag < pair.1)).collect::<Vec<_>>());
    }
    let uniform = |len: usize| Row { fill: 1.0 / len as f64, entries: Vec::new() };
    let blank = Hmm::<usize, usize>::from_definition(&Definition {
        signals: lexicon.0.len(),
        start: uniform(tags.len()),
        transitions: vec![uniform(tags.len()); tags.len()],
        emissions: vec![uniform(lexicon.0.len()); tags.len()],
        ..Definition::default()
    })?;
    let tagger =
        blank.train_labelled(&sequences, &labels, &Options { pseudocount: 0.001, ..Options::default() })?.model;

    let signals: Vec<Vec<usize>> =
        test.iter().map(|sentence| sentence.iter().map(|pair| lexicon.signal(pair.0)).collect()).collect();
    let tagged =
        tagger.viterbi_batch(&signals)?.into_iter().flat_map(|path| path.states).map(|state| Some(tags[state]));
    let usual = test
        .iter()
        .flatten()
        .map(|pair| tags_of.get(pair.0).map_or(default_tag, |seen| commonest(seen.iter().copied())));
    let words = test.iter().flatten().count();
    let accuracy = |guesses: &mut dyn Iterator<Item = Option<&str>>| {
        100.0 * guesses.zip(test.iter().flatten()).filter(|(guess, truth)| *guess == Some(truth.1)).count() as f64
            / words as f64
    };
    println!("trained on {} sentences, tested on {} with {words} words", training.len(), test.len());
    println!("HMM tagger         {:.1}%", accuracy(&mut { tagged }));
    println!("most frequent tag  {:.1}%", accuracy(&mut { usual }));
    Ok(())
}
