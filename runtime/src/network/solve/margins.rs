//! Aggregation over each group of automata, the cure for long queues and slow automata.
//!
//! Sweeps soon find the shape of a row but are slow to find its weight, which the chain of flows between rows gives
//! at once. The same then goes for the columns.

use super::coarse::{Care, Coarse};
use crate::chain::numeric::vectors;
use crate::network::plan::Plan;
use crate::sorting::sort_by;
use alloc::vec;
use alloc::vec::Vec;
use hashbrown::HashMap;

pub struct Margins {
    rows: Option<Rows>,
    columns: Option<Columns>,
}

/// The chain of the left group. A flow is a rate times a probe: a row of the vector times a profile.
struct Rows {
    chain: Coarse,
    /// Where each row's probes begin. Its first is its mass.
    starts: Vec<usize>,
    profiles: Vec<usize>,
    /// Probe, edge and rate.
    flows: Vec<(u32, u32, f64)>,
}

/// The chain of the right group. The rows of a kind move it alike, so they are added up first.
struct Columns {
    chain: Coarse,
    /// For each row, where its kind's sum lies among them all.
    sums: Vec<usize>,
    len: usize,
    /// For each kind, where its sum lies and its list of columns.
    kinds: Vec<(usize, usize)>,
    /// For each factor, the kinds that use it, with their rates.
    uses: Vec<Vec<(usize, f64)>>,
    /// For each factor, the edge of each of its entries.
    edges: Vec<Vec<u32>>,
}

impl Margins {
    /// The chains that are small beside the whole.
    pub fn new(plan: &Plan) -> Option<Margins> {
        let effort = plan.shares.longest() / 2;
        let (rows, columns) = (Rows::new(plan, effort), Columns::new(plan, effort));
        (rows.is_some() || columns.is_some()).then_some(Margins { rows, columns })
    }

    /// Corrects the rows and then the columns, and returns the size of the change.
    pub fn correct(&self, plan: &Plan, vector: &mut [f64], care: Care) -> f64 {
        let (factors, mut shift) = self.rows.as_ref().map_or((Vec::new(), 0.0), |it| it.factors(plan, vector, care));
        let sums = plan.shares.run_all(&mut [vector], &|share, parts| {
            let mut sums = vec![0.0; self.columns.as_ref().map_or(0, |columns| columns.len)];
            for (row, states) in plan.rows_of(share) {
                let values = &mut parts[0][states];
                factors.get(row).into_iter().for_each(|&factor| vectors::scale(values, factor));
                self.columns.iter().for_each(|columns| vectors::add(&mut sums[columns.sums[row]..], 1.0, values));
            }
            sums
        });
        if let Some(columns) = &self.columns {
            let (factors, moved) = columns.factors(plan, &sums, care);
            plan.shares.change(vector, &|share, part| {
                for (row, states) in plan.rows_of(share) {
                    let factors = &factors[plan.layout.rows[row].columns];
                    vectors::update(&mut part[states], factors, |value, factor| value * factor);
                }
            });
            shift += moved;
        }
        shift
    }
}

impl Rows {
    fn new(plan: &Plan, effort: usize) -> Option<Rows> {
        let (layout, terms) = (&*plan.layout, &plan.terms);
        if layout.rows.len() < 2 || 16 * layout.rows.len() > layout.states + 4096 {
            return None;
        }
        let chain =
            Coarse::new(&layout.left, terms.all.iter().map(|term| (term.target, term.source)).collect(), effort);
        let is_flat = Vec::from_iter(terms.profiles.iter().map(|it| it.iter().all(|&value| value == 1.0)));
        let (mut starts, mut profiles, mut flows) = (vec![0], Vec::new(), Vec::new());
        for row in 0..layout.rows.len() {
            profiles.push(usize::MAX);
            for term in terms.leaving(row).iter().filter(|term| term.target != term.source) {
                let profile = Some(terms.factor(term).profile).filter(|&it| !is_flat[it]).unwrap_or(usize::MAX);
                let probe = (starts[row]..profiles.len()).find(|&at| profiles[at] == profile).unwrap_or_else(|| {
                    profiles.push(profile);
                    profiles.len() - 1
                });
                flows.push((probe as u32, chain.index_of((term.target, term.source)), term.rate));
            }
            starts.push(profiles.len());
        }
        Some(Rows { chain, starts, profiles, flows })
    }

    fn factors(&self, plan: &Plan, vector: &[f64], care: Care) -> (Vec<f64>, f64) {
        let probes = plan.shares.run_all(&mut [], &|share, _| {
            let mut probes = vec![0.0; self.profiles.len()];
            for (row, states) in plan.rows_of(share) {
                let values = &share.of(vector)[states];
                let own = self.starts[row]..self.starts[row + 1];
                for (probe, &profile) in probes[own.clone()].iter_mut().zip(&self.profiles[own]) {
                    let profile = plan.terms.profiles.get(profile);
                    *probe = profile.map_or_else(|| vectors::sum(values), |it| vectors::dot(values, it));
                }
            }
            probes
        });
        let mut flows = vec![0.0; self.chain.edges()];
        self.flows.iter().for_each(|&(probe, edge, rate)| flows[edge as usize] += rate * probes[probe as usize]);
        let masses: Vec<f64> = self.starts[..self.starts.len() - 1].iter().map(|&first| probes[first]).collect();
        self.chain.factors(&flows, &masses, care)
    }
}

impl Columns {
    fn new(plan: &Plan, effort: usize) -> Option<Columns> {
        let (layout, terms) = (&*plan.layout, &plan.terms);
        let (mut known, mut kinds, mut len, mut work) = (HashMap::new(), Vec::new(), 0, 0);
        let mut uses = vec![Vec::new(); terms.factors.len()];
        let sums = Vec::from_iter(layout.rows.iter().enumerate().map(|(index, row)| {
            let moving = terms.leaving(index).iter().filter(|term| terms.factor(term).is_moving);
            let mut moving: Vec<_> = moving.map(|term| (term.factor, term.rate.to_bits())).collect();
            sort_by(&mut moving, |term| term.0.into());
            *known.entry((row.columns, moving)).or_insert_with_key(|(_, moving)| {
                moving.iter().for_each(|&(factor, rate)| uses[factor as usize].push((len, f64::from_bits(rate))));
                kinds.push((len, row.columns));
                work += layout.width(index) * (8 + moving.len()) / 8;
                len += layout.width(index);
                len - layout.width(index)
            })
        }));
        let moving = || terms.factors.iter().filter(|factor| factor.is_moving);
        work += moving().map(|factor| factor.matrix.entering.len()).sum::<usize>();
        // Every thread of every rank has sums of its own.
        if layout.right.len < 2 || work > plan.entries / 3 + 4096 || len > layout.states / 8 + 200_000 {
            return None;
        }
        let edges = |factor: &crate::network::plan::terms::Factor| {
            let (sources, targets) = (&layout.columns[factor.from].states, &layout.columns[factor.to].states);
            let mut edges = Vec::new();
            factor.for_each(|source, target, _| {
                edges.extend(factor.is_moving.then(|| (targets[target], sources[source])))
            });
            edges
        };
        let chain = Coarse::new(&layout.right, moving().flat_map(edges).collect(), effort);
        let indices = terms.factors.iter().map(|it| edges(it).into_iter().map(|edge| chain.index_of(edge)).collect());
        Some(Columns { uses, edges: indices.collect(), chain, sums, len, kinds })
    }

    /// The factors for each list of columns.
    fn factors(&self, plan: &Plan, sums: &[f64], care: Care) -> (Vec<Vec<f64>>, f64) {
        let (lists, mut weights) = (&plan.layout.columns, Vec::new());
        let (mut flows, mut masses) = (vec![0.0; self.chain.edges() + 1], vec![0.0; plan.layout.right.len]);
        for &(first, list) in &self.kinds {
            lists[list].states.iter().zip(&sums[first..]).for_each(|(&state, sum)| masses[state as usize] += sum);
        }
        for (factor, (uses, edges)) in
            plan.terms.factors.iter().zip(self.uses.iter().zip(&self.edges)).filter(|it| it.0.is_moving)
        {
            weights.clear();
            weights.resize(factor.matrix.sources, 0.0);
            uses.iter().for_each(|&(first, rate)| vectors::add(&mut weights, rate, &sums[first..]));
            for (&(source, value), &edge) in factor.matrix.entering.all().iter().zip(edges) {
                flows[edge as usize] += weights[source as usize] * value;
            }
        }
        let (factors, shift) = self.chain.factors(&flows, &masses, care);
        let by_list = lists.iter().map(|list| list.states.iter().map(|&state| factors[state as usize]).collect());
        (by_list.collect(), shift)
    }
}
