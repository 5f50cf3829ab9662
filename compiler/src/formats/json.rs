//! JSON values that know their places, so that a mistake in a model can be shown in its file.

use super::tokens::{Kind, Tokens};
use super::unknown;
use crate::diagnostics::{Failed, Outcome, Place, Report};
use std::collections::HashSet;

pub(crate) struct Json {
    pub value: Value,
    pub place: Place,
}

pub(crate) enum Value {
    Null,
    Truth(bool),
    Number(f64),
    Text(Box<str>),
    List(Box<[Json]>),
    /// Each key with its place, and its value.
    Object(Box<[(String, Place, Json)]>),
}

pub(super) fn parse(text: &str, part: Place, report: &mut Report) -> Outcome<Json> {
    let tokens = &mut Tokens::new(text, part, &[], report);
    let json = value(tokens, &mut Vec::new())?;
    tokens.expect_end().map(|()| json)
}

/// The items of the lists that are open wait in `stack`, so that each list is allocated once, at its own size.
fn value(tokens: &mut Tokens, stack: &mut Vec<Json>) -> Outcome<Json> {
    let first = tokens.next;
    let value = match (first.kind, first.text) {
        (Kind::Number, _) => Value::Number(tokens.number()?),
        (Kind::Text, _) => Value::Text(text(tokens)?.into()),
        (_, "[") => {
            let before = stack.len();
            items(tokens, "]", |tokens| value(tokens, stack).map(|item| stack.push(item)))?;
            Value::List(stack.drain(before..).collect())
        }
        (_, "-") => (tokens.take(), Value::Number(-tokens.number()?)).1,
        (_, "true" | "false") => Value::Truth(tokens.take().text == "true"),
        (_, "null") => (tokens.take(), Value::Null).1,
        (_, "{") => {
            let (mut keys, mut fields) = (HashSet::new(), Vec::new());
            items(tokens, "}", |tokens| {
                let (place, key) = (tokens.next.place, text(tokens)?);
                if !keys.insert(key.clone()) {
                    return Err(tokens.report.error(place, format!("the key `{key}` is given twice")));
                }
                tokens.expect(":")?;
                value(tokens, stack).map(|value| fields.push((key, place, value)))
            })?;
            Value::Object(fields.into())
        }
        (_, word @ ("NaN" | "Infinity")) => {
            return Err(tokens.fail(format!("a model's numbers are finite, not `{word}`")));
        }
        _ => return Err(tokens.expected("a JSON value")),
    };
    Ok(Json { value, place: tokens.since(first.place) })
}

fn items(tokens: &mut Tokens, closer: &str, item: impl FnMut(&mut Tokens) -> Outcome<()>) -> Outcome<()> {
    tokens.nested(|tokens| {
        tokens.take();
        if !tokens.is(closer) {
            tokens.separated(",", item)?;
        }
        if tokens.eat(closer) { Ok(()) } else { Err(tokens.expected(&format!("`,` or `{closer}`"))) }
    })
}

fn text(tokens: &mut Tokens) -> Outcome<String> {
    if tokens.next.kind != Kind::Text {
        return Err(tokens.expected("text in double quotes"));
    }
    let text = unescape(tokens.next.text).ok_or_else(|| tokens.fail("this text has a bad escape"))?;
    Ok((tokens.take(), text).1)
}

/// The text that a JSON string stands for.
pub(super) fn unescape(quoted: &str) -> Option<String> {
    let (mut units, mut rest) = (Vec::new(), &quoted[1..quoted.len() - 1]);
    while let Some((plain, escaped)) = rest.split_once('\\') {
        let (unit, length) = match escaped.as_bytes().first()? {
            b'u' => (u16::from_str_radix(escaped.get(1..5)?, 16).ok()?, 5),
            letter => (b"\"\\/\x08\x0c\n\r\t"[b"\"\\/bfnrt".iter().position(|known| known == letter)?].into(), 1),
        };
        units.extend(plain.encode_utf16().chain([unit]));
        rest = &escaped[length..];
    }
    String::from_utf16(&units).ok().map(|text| text + rest)
}

impl Json {
    pub fn expected(&self, what: &str, report: &mut Report) -> Failed {
        let found = match &self.value {
            Value::Null => "`null`".into(),
            Value::Truth(truth) => format!("`{truth}`"),
            Value::Number(number) => format!("{number:?}"),
            Value::Text(_) => "text".into(),
            Value::List(items) => format!("a list of {}", items.len()),
            Value::Object(_) => "an object".into(),
        };
        report.error(self.place, format!("expected {what}, found {found}"))
    }

    /// The value of a key, unless it is absent or `null`.
    pub fn get(&self, key: &str) -> Option<&Json> {
        let Value::Object(fields) = &self.value else { return None };
        fields.iter().find(|field| field.0 == key).map(|field| &field.2).filter(|it| !matches!(it.value, Value::Null))
    }

    pub fn field(&self, key: &str, report: &mut Report) -> Outcome<&Json> {
        self.get(key).ok_or_else(|| match self.value {
            Value::Object(_) => {
                report.error(Place { end: self.place.start + 1, ..self.place }, format!("`{key}` is missing"))
            }
            _ => self.expected("an object", report),
        })
    }

    /// Refuses any but these space-separated keys.
    pub fn allow(&self, keys: &str, report: &mut Report) -> Outcome<()> {
        let Value::Object(fields) = &self.value else { return Err(self.expected("an object", report)) };
        match fields.iter().find(|field| keys.split(' ').all(|key| key != field.0)) {
            Some((key, place, _)) => Err(unknown(report, "key", key, *place, keys.split(' '))),
            None => Ok(()),
        }
    }

    pub fn list(&self, report: &mut Report) -> Outcome<&[Json]> {
        if let Value::List(items) = &self.value { Ok(items) } else { Err(self.expected("a list", report)) }
    }

    /// The items under a key, of which there are none if it is absent.
    pub fn list_at(&self, key: &str, report: &mut Report) -> Outcome<&[Json]> {
        self.get(key).map_or(Ok(&[]), |list| list.list(report))
    }

    pub fn list_of(&self, count: usize, report: &mut Report) -> Outcome<&[Json]> {
        match &self.value {
            Value::List(items) if items.len() == count => Ok(items),
            _ => Err(self.expected(&format!("a list of {count}"), report)),
        }
    }

    pub fn number(&self, report: &mut Report) -> Outcome<f64> {
        if let Value::Number(number) = self.value { Ok(number) } else { Err(self.expected("a number", report)) }
    }

    pub fn numbers(&self, count: usize, report: &mut Report) -> Outcome<Vec<f64>> {
        self.list_of(count, report)?.iter().map(|item| item.number(report)).collect()
    }

    /// A whole number from 0 to just below `count`.
    pub fn index(&self, count: usize, report: &mut Report) -> Outcome<usize> {
        match self.value {
            Value::Number(number) if number as usize as f64 == number && (number as usize) < count => {
                Ok(number as usize)
            }
            _ => Err(self.expected(&format!("a whole number from 0 and below {count}"), report)),
        }
    }

    pub fn truth(&self, report: &mut Report) -> Outcome<bool> {
        if let Value::Truth(truth) = self.value { Ok(truth) } else { Err(self.expected("`true` or `false`", report)) }
    }

    pub fn text(&self, report: &mut Report) -> Outcome<&str> {
        if let Value::Text(text) = &self.value { Ok(text) } else { Err(self.expected("text", report)) }
    }
}
