//! Turns rules into terms. Each rule is unfolded over the left states; what then remains of it is a right matrix.

use super::layout::Layout;
use super::matrix::{Entry, Matrix};
use crate::network::error::Result;
use crate::network::hash::hash;
use crate::network::meter::Meter;
use crate::network::symbolic::Symbols;
use crate::network::symbolic::action::Action;
use crate::network::symbolic::residual::Test;
use crate::network::symbolic::sets::Set;
use crate::network::symbolic::unfold::{Stretch, Unfolder};
use crate::sorting::{pair, sort_by};
use alloc::vec;
use alloc::vec::Vec;
use hashbrown::HashMap;

/// A right matrix, with the lists of columns that it goes from and to.
pub struct Factor {
    pub matrix: Matrix,
    pub from: usize,
    pub to: usize,
    /// The profile of its row sums.
    pub profile: usize,
    /// Whether it changes a right state.
    pub is_moving: bool,
    pub least: f64,
    pub total: f64,
}

/// A move of the left state, or a stay, and the right factor that goes with it.
#[derive(Clone, Copy)]
pub struct Term {
    pub source: u32,
    pub target: u32,
    pub factor: u32,
    pub rate: f64,
}

/// The generator without its diagonal, as a sum of terms.
#[derive(Default)]
pub struct Terms {
    /// In order of source, target and factor.
    pub all: Vec<Term>,
    /// Where each left state's terms begin, and where the last one's end.
    starts: Vec<usize>,
    pub factors: Vec<Factor>,
    /// Tables with a number for each column of a list.
    pub profiles: Vec<Vec<f64>>,
}

impl Terms {
    pub fn new(symbols: &mut Symbols, meter: &mut Meter, layout: &Layout, rules: &[Action]) -> Result<Terms> {
        let mut builder = Builder {
            states: symbols.sets.size(layout.reachable),
            symbols,
            meter,
            layout,
            bytes: 0,
            unfolder: Unfolder::new(layout.levels()),
            scaled: HashMap::new(),
            known_factors: HashMap::new(),
            known_profiles: HashMap::new(),
            terms: Terms::default(),
        };
        rules.iter().try_for_each(|&rule| builder.add(rule))?;
        let mut terms = builder.terms;
        let key = |term: &Term| (term.source, term.target, term.factor);
        sort_by(&mut terms.all, |term| pair(term.source, term.target));
        for same in terms.all.chunk_by_mut(|a, b| (a.source, a.target) == (b.source, b.target)) {
            sort_by(same, |term| term.factor.into());
        }
        terms.all.dedup_by(|next, kept| {
            let is_same = key(next) == key(kept);
            kept.rate += if is_same { next.rate } else { 0.0 };
            is_same
        });
        let start = |row| terms.all.partition_point(|term| (term.source as usize) < row);
        terms.starts = (0..=layout.rows.len()).map(start).collect();
        Ok(terms)
    }

    /// The terms that leave a left state.
    pub fn leaving(&self, row: usize) -> &[Term] {
        &self.all[self.starts[row]..self.starts[row + 1]]
    }

    /// The terms that leave a left state as it is, in order of factor.
    pub fn inner(&self, row: usize) -> &[Term] {
        let leaving = self.leaving(row);
        let rest = &leaving[leaving.partition_point(|term| term.target < term.source)..];
        &rest[..rest.partition_point(|term| term.target == term.source)]
    }

    pub fn factor(&self, term: &Term) -> &Factor {
        &self.factors[term.factor as usize]
    }
}

/// An action, its source and target columns, and whether the left state stays.
type Remainder = (Action, usize, usize, bool);

struct Builder<'a> {
    symbols: &'a mut Symbols,
    meter: &'a mut Meter,
    layout: &'a Layout,
    states: f64,
    bytes: usize,
    unfolder: Unfolder,
    /// A factor and its multiple.
    scaled: HashMap<Remainder, Option<(u32, f64)>>,
    /// The indices of the factors, and of the profiles, by their hashes.
    known_factors: HashMap<u64, Vec<usize>>,
    known_profiles: HashMap<u64, Vec<usize>>,
    terms: Terms,
}

impl Builder<'_> {
    /// Pays for entries that are about to be made, each with what the rest of the plan will need for it.
    fn charge(&mut self, stretches: &[Stretch], bytes: usize) -> Result<()> {
        let entries: usize = stretches.iter().map(|stretch| stretch.len as usize).sum();
        self.bytes += bytes * entries;
        self.meter.spend(entries as u64)?;
        self.meter.reserve(self.states, (self.bytes + self.unfolder.bytes()) as f64)
    }

    fn add(&mut self, rule: Action) -> Result<()> {
        let (layout, mut stretches) = (self.layout, Vec::new());
        let whole: (Set, Set, u32) = (layout.reachable, layout.reachable, 0);
        Unfolder::new(layout.split()).append((self.symbols, self.meter), Stretch::of(rule), whole, &mut stretches)?;
        self.charge(&stretches, super::TERM_BYTES)?;
        for stretch in stretches {
            for (source, target) in stretch.moves() {
                let key = (stretch.rest, layout.rows[source].columns, layout.rows[target].columns, source == target);
                let scaled = match self.scaled.get(&key) {
                    Some(&known) => known,
                    None => {
                        let scaled = self.scaled(key)?;
                        *self.scaled.entry(key).or_insert(scaled)
                    }
                };
                let (source, target) = (source as u32, target as u32);
                let term = scaled.map(|(factor, scale)| Term { source, target, factor, rate: stretch.rate * scale });
                self.terms.all.extend(term.filter(|term| term.rate > 0.0));
            }
        }
        Ok(())
    }

    /// The matrix of an action between two lists of columns, unless it is 0. Those that differ only in scale are merged.
    fn scaled(&mut self, (action, from, to, left_stays): Remainder) -> Result<Option<(u32, f64)>> {
        let (sources, targets) = (&self.layout.columns[from], &self.layout.columns[to]);
        let (between, mut stretches) = ((sources.set, targets.set, self.layout.split() as u32), Vec::new());
        self.unfolder.append((self.symbols, self.meter), Stretch::of(action), between, &mut stretches)?;
        stretches.retain(|it| it.rest.is_done() && Test::Positive.holds(it.rate));
        stretches.retain(|it| !left_stays || it.source != it.target);
        self.charge(&stretches, 64)?;
        let mut entries = Vec::<Entry>::new();
        for stretch in stretches {
            let entry =
                |(source, target): (usize, usize)| (targets.places[target], sources.places[source], stretch.rate);
            entries.extend(stretch.moves().map(entry));
        }
        sort_by(&mut entries, |entry| pair(entry.0, entry.1));
        entries.dedup_by(|next, kept| {
            let is_same = (next.0, next.1) == (kept.0, kept.1);
            kept.2 += if is_same { next.2 } else { 0.0 };
            is_same
        });
        Ok(entries.iter().map(|entry| entry.2).reduce(f64::max).map(|greatest| {
            // Unless they are all alike, a power of two, by which division is exact.
            let are_alike = entries.iter().all(|entry| entry.2 == greatest);
            let scale = if are_alike { greatest } else { libm::scalbn(1.0, libm::ilogb(greatest)) };
            entries.iter_mut().for_each(|entry| entry.2 /= scale);
            (self.factor(from, to, &entries), scale)
        }))
    }

    fn factor(&mut self, from: usize, to: usize, entries: &[Entry]) -> u32 {
        let (sources, targets) = (&self.layout.columns[from].states, &self.layout.columns[to].states);
        let Terms { factors, profiles, .. } = &mut self.terms;
        let words = entries.iter().flat_map(|it| [u64::from(it.0) << 32 | u64::from(it.1), it.2.to_bits()]);
        let alike = self.known_factors.entry(hash(words.chain([from as u64, to as u64]))).or_default();
        let is_same = |factor: &Factor| {
            let (mut rest, mut is_same) = (entries.iter(), (factor.from, factor.to) == (from, to));
            factor.for_each(|source, target, it| is_same &= rest.next() == Some(&(target as u32, source as u32, it)));
            is_same && rest.next().is_none()
        };
        if let Some(&known) = alike.iter().find(|&&index| is_same(&factors[index])) {
            return known as u32;
        }
        alike.push(factors.len());
        let mut sums = vec![0.0; sources.len()];
        entries.iter().for_each(|entry| sums[entry.1 as usize] += entry.2);
        let (total, alike) =
            (sums.iter().sum(), self.known_profiles.entry(hash(sums.iter().copied().map(f64::to_bits))).or_default());
        let profile = alike.iter().copied().find(|&index| profiles[index] == sums).unwrap_or_else(|| {
            alike.push(profiles.len());
            profiles.push(sums);
            profiles.len() - 1
        });
        self.bytes += 16 * sources.len() + 4 * targets.len();
        factors.push(Factor {
            matrix: Matrix::new(sources.len(), targets.len(), entries),
            from,
            to,
            profile,
            is_moving: entries.iter().any(|entry| targets[entry.0 as usize] != sources[entry.1 as usize]),
            least: entries.iter().map(|entry| entry.2).fold(f64::INFINITY, f64::min),
            total,
        });
        factors.len() as u32 - 1
    }
}

impl Factor {
    /// Visits each entry: its source column, its target column and its value.
    pub fn for_each(&self, mut visit: impl FnMut(usize, usize, f64)) {
        for target in 0..self.matrix.entering.targets() {
            self.matrix.entering.column(target).iter().for_each(|entry| visit(entry.0 as usize, target, entry.1));
        }
    }
}
