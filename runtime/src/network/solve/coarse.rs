//! The small chain that one group of automata follows, when the flows between its states are known.

use crate::chain::numeric::vectors;
use crate::chain::numeric::{Band, Edge};
use crate::network::plan::layout::Group;
use crate::sorting::{pair, sort_by};
use alloc::vec;
use alloc::vec::Vec;

/// An automaton with this many states is a queue, whose chain is much better eliminated than iterated.
const LONG: usize = 24;

/// The sweeps, each way, after each round of corrections by automaton.
const SWEEPS: usize = 3;

/// How carefully the factors are found and applied.
#[derive(Clone, Copy)]
pub struct Care {
    /// The least mass that they leave.
    pub floor: f64,
    /// The power to which they are raised.
    pub share: f64,
    /// The greatest factor, and the inverse of the least.
    pub limit: f64,
}

pub struct Coarse {
    /// In order, without repeats.
    edges: Vec<Edge>,
    /// If the chain is cheap to eliminate. Otherwise it is swept, and corrected by automaton.
    band: Option<Band>,
    automata: Vec<Projection>,
    rounds: usize,
}

/// The still smaller chain of one automaton.
struct Projection {
    /// Its state in each state of the group.
    locals: Vec<u32>,
    count: usize,
    edges: Vec<Edge>,
    band: Band,
    /// The edges of the group that move it, each with the one of its own that it becomes.
    members: Vec<(u32, u32)>,
}

fn distinct(mut edges: Vec<Edge>) -> Vec<Edge> {
    edges.retain(|edge| edge.0 != edge.1);
    sort_by(&mut edges, |edge| pair(edge.0, edge.1));
    edges.dedup();
    edges
}

/// The factor by which each mass must change for the flows to balance.
fn balance(band: &Band, edges: &[Edge], flows: &[f64], masses: &[f64]) -> Vec<f64> {
    let mass = |state: u32| masses[state as usize];
    let rate = |(edge, &flow): (&Edge, &f64)| if mass(edge.0) > 0.0 && flow > 0.0 { flow / mass(edge.1) } else { 0.0 };
    match band.balance(edges.iter().zip(flows).map(rate), &|state| masses[state] > 0.0) {
        Some(new) => new.shares.iter().zip(masses).map(|(new, &old)| if old > 0.0 { new / old } else { 1.0 }).collect(),
        None => vec![1.0; masses.len()],
    }
}

impl Coarse {
    /// `effort` is about the number of moves that one solve may visit.
    pub fn new(group: &Group, edges: Vec<Edge>, effort: usize) -> Coarse {
        let edges = distinct(edges);
        let locals = |automaton: usize| (0..group.len).map(move |state| group.get(state)[automaton]);
        let counts = Vec::from_iter((0..group.width).map(|it| locals(it).max().map_or(0, |last| last as usize + 1)));
        let allowance = 10_000 + if counts.iter().any(|&count| count >= LONG) { 8 * effort } else { effort };
        let band = Some(Band::new(group.len, &edges)).filter(|band| band.cost <= allowance);
        let project = |(automaton, &count): (usize, &usize)| {
            let locals: Vec<u32> = locals(automaton).collect();
            let own = |edge: &Edge| (locals[edge.0 as usize], locals[edge.1 as usize]);
            let kept = distinct(edges.iter().map(own).collect());
            let place = |(index, edge)| {
                Some(own(edge))
                    .filter(|it| it.0 != it.1)
                    .and_then(|it| Some((index, kept.binary_search(&it).ok()? as u32)))
            };
            let (members, band) = ((0..).zip(&edges).filter_map(place).collect(), Band::new(count, &kept));
            (!kept.is_empty() && band.cost <= allowance).then_some(Projection {
                locals,
                count,
                edges: kept,
                band,
                members,
            })
        };
        let automata: Vec<_> = counts.iter().enumerate().filter(|_| band.is_none()).filter_map(project).collect();
        let round = 8 * edges.len() + automata.iter().map(|it| 2 * group.len + it.band.cost).sum::<usize>();
        Coarse { rounds: (effort / round.max(1)).clamp(1, 4), edges, band, automata }
    }

    pub fn edges(&self) -> usize {
        self.edges.len()
    }

    /// The index of an edge, or one past the last for a move that stays.
    pub fn index_of(&self, edge: Edge) -> u32 {
        self.edges.binary_search(&edge).unwrap_or(self.edges.len()) as u32
    }

    /// The factors that bring the masses towards balance and their sum to 1, and how far from balance they are.
    pub fn factors(&self, flows: &[f64], masses: &[f64], care: Care) -> (Vec<f64>, f64) {
        let mut factors = match &self.band {
            Some(band) => balance(band, &self.edges, flows, masses),
            None => self.iterate(flows, masses, care.floor),
        };
        let total = vectors::sum(masses);
        let scale = total / vectors::dot(&factors, masses);
        let imbalance =
            vectors::total_over(&factors, masses, |factor, mass| (factor * scale - 1.0).abs() * mass) / total;
        if !imbalance.is_finite() {
            return (vec![1.0; masses.len()], 0.0);
        }
        // The limits are set about the factor of a typical state, since a wild one can take all the mass.
        let logarithms = Vec::from_iter(factors.iter().map(|&factor| libm::log(factor.max(f64::MIN_POSITIVE))));
        let (middle, limit) = (vectors::dot(&logarithms, masses) / total, libm::log(care.limit));
        if limit.is_finite() {
            let tempered = logarithms.iter().map(|it| libm::exp((care.share * (it - middle)).clamp(-limit, limit)));
            factors = tempered.collect();
        }
        let scale = 1.0 / vectors::dot(&factors, masses);
        for (factor, &mass) in factors.iter_mut().zip(masses) {
            *factor = if mass > 0.0 { (*factor * scale).max(care.floor / mass) } else { 1.0 };
        }
        (factors, imbalance)
    }

    fn iterate(&self, flows: &[f64], masses: &[f64], floor: f64) -> Vec<f64> {
        let (mut starts, mut outflows) = (vec![0; masses.len() + 1], vec![0.0; masses.len()]);
        for (edge, flow) in self.edges.iter().zip(flows) {
            starts[edge.0 as usize + 1] += 1;
            outflows[edge.1 as usize] += flow;
        }
        (0..masses.len()).for_each(|state| starts[state + 1] += starts[state]);
        let mut factors = vec![1.0; masses.len()];
        for _ in 0..self.rounds {
            self.automata
                .iter()
                .for_each(|automaton| automaton.correct(&self.edges, flows, masses, &mut factors, floor));
            for state in (0..SWEEPS).flat_map(|_| (0..masses.len()).chain((0..masses.len()).rev())) {
                let entering = starts[state]..starts[state + 1];
                let terms = self.edges[entering.clone()].iter().zip(&flows[entering]);
                let inflow: f64 = terms.map(|(edge, flow)| factors[edge.1 as usize] * flow).sum();
                if outflows[state] > 0.0 {
                    factors[state] = inflow * (1.0 / outflows[state]);
                }
            }
        }
        factors
    }
}

impl Projection {
    fn correct(&self, edges: &[Edge], flows: &[f64], masses: &[f64], factors: &mut [f64], floor: f64) {
        let (mut own_flows, mut own_masses) = (vec![0.0; self.edges.len()], vec![0.0; self.count]);
        for &(edge, own) in &self.members {
            own_flows[own as usize] += flows[edge as usize] * factors[edges[edge as usize].1 as usize];
        }
        for ((&local, mass), factor) in self.locals.iter().zip(masses).zip(&*factors) {
            own_masses[local as usize] += mass * factor;
        }
        let changes = balance(&self.band, &self.edges, &own_flows, &own_masses);
        for ((&local, &mass), factor) in self.locals.iter().zip(masses).zip(factors).filter(|it| *it.0.1 > 0.0) {
            *factor = (*factor * changes[local as usize]).max(floor / mass);
        }
    }
}
