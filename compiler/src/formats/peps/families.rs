//! The automata, states or events of a PEPS model, some of which come in numbered copies.

use crate::diagnostics::{Outcome, Report};
use crate::formats::tokens::Token;
use std::collections::HashMap;
use std::ops::Range;

pub(super) struct Family<'a> {
    pub name: Token<'a>,
    /// The values of each index.
    pub domains: Vec<Vec<i64>>,
    pub members: Range<usize>,
}

#[derive(Default)]
pub(super) struct Families<'a> {
    pub all: Vec<Family<'a>>,
    members: HashMap<(&'a str, Vec<i64>), usize>,
    /// Each member's spelling.
    pub names: Vec<String>,
}

/// Each choice of one value from each domain, the last varying fastest.
pub(super) fn combinations(domains: &[Vec<i64>]) -> Vec<Vec<i64>> {
    domains.iter().fold(vec![Vec::new()], |all, domain| {
        all.iter().flat_map(|first| domain.iter().map(move |&value| [&first[..], &[value]].concat())).collect()
    })
}

pub(super) fn spell(name: &str, indices: &[i64]) -> String {
    indices.iter().fold(name.to_owned(), |name, index| format!("{name}[{index}]"))
}

impl<'a> Families<'a> {
    pub fn count(&self) -> usize {
        self.names.len()
    }

    pub fn add(
        &mut self,
        name: Token<'a>,
        domains: Vec<Vec<i64>>,
        (noun, limit): (&str, usize),
        report: &mut Report,
    ) -> Outcome<()> {
        let first = self.count();
        if domains.iter().map(Vec::len).fold(1, usize::saturating_mul) > limit - first {
            return Err(report.past_limit(name.place, noun, limit));
        }
        for indices in combinations(&domains) {
            self.names.push(spell(name.text, &indices));
            if self.members.insert((name.text, indices), self.names.len() - 1).is_some() {
                return Err(report.error(name.place, format!("`{}` is declared twice", self.names[self.count() - 1])));
            }
        }
        self.all.push(Family { name, domains, members: first..self.count() });
        Ok(())
    }

    pub fn find(&self, name: &'a str, indices: &[i64]) -> Option<usize> {
        self.members.get(&(name, indices.to_vec())).copied()
    }

    pub fn family_of(&self, member: usize) -> &Family<'a> {
        &self.all[self.all.partition_point(|family| family.members.end <= member)]
    }
}
