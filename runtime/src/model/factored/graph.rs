//! The two-step graph of a structured model, and the order in which its present states are summed out.

use crate::model::{HiddenChain, Structure};
use alloc::vec::Vec;

/// An axis of a tensor: chain `c`'s present state is `c`, and its next state `chains + c`.
pub(super) type Axis = usize;

/// A set of axes, a bit for each.
pub(super) type Axes = u128;

pub(super) fn set_of(axes: &[Axis]) -> Axes {
    axes.iter().fold(0, |set, axis| set | 1 << axis)
}

pub(super) struct Graph<'a> {
    pub structure: &'a Structure,
    /// Each chain's next state. A chain that only remembers another shares that one's present axis, and costs nothing.
    pub next: Vec<Axis>,
    /// The other chains, in the order in which their tables are applied.
    pub order: Vec<usize>,
    /// For each chain, the share of the pairs of its own present and next state that some context allows.
    pub density: Vec<f64>,
}

impl<'a> Graph<'a> {
    pub fn new(structure: &'a Structure) -> Self {
        let (count, mut next) = (structure.chains.len(), Vec::new());
        for (index, chain) in structure.chains.iter().enumerate() {
            next.push(remembered(chain).filter(|source| !next.contains(source)).unwrap_or(count + index));
        }
        let density = (0..count).map(|chain| density(structure, chain)).collect();
        let mut graph = Graph { structure, next, order: Vec::new(), density };
        let tables: Vec<_> = (0..count).filter(|&chain| graph.next[chain] >= count).collect();
        // Where to cut a cycle matters, so each table gets a turn at going first.
        let orders = tables.iter().map(|&first| graph.greedy_order(&tables, first));
        graph.order = orders.min_by(|one, other| one.1.total_cmp(&other.1)).unwrap_or_default().0;
        graph
    }

    pub fn size(&self, axis: Axis) -> usize {
        self.structure.chains[axis % self.next.len()].states
    }

    /// The entries of a tensor with these axes.
    pub fn len(&self, mut axes: Axes) -> f64 {
        let mut len = 1.0;
        while axes != 0 {
            len *= self.size(axes.trailing_zeros() as usize) as f64;
            axes &= axes - 1;
        }
        len
    }

    /// The axes that these chains' tables read.
    pub fn reads(&self, chains: &[usize]) -> Axes {
        chains.iter().fold(0, |set, &chain| set | set_of(&self.structure.chains[chain].transitions.reads))
    }

    /// The axes that their tables add.
    pub fn fresh(&self, chains: &[usize]) -> Axes {
        chains.iter().fold(0, |set, &chain| set | 1 << self.next[chain])
    }

    /// The axes that must last while these tables are still to come.
    pub fn needed(&self, waiting: &[usize]) -> Axes {
        set_of(&self.next) | self.reads(waiting)
    }

    /// Takes at each turn the table that leaves the smallest tensor, and returns the order and its products.
    fn greedy_order(&self, tables: &[usize], first: usize) -> (Vec<usize>, f64) {
        let reads: Vec<Axes> = (0..self.next.len()).map(|chain| self.reads(&[chain])).collect();
        let (mut waiting, mut order) = (tables.to_vec(), Vec::new());
        let (mut live, mut products, kept): (Axes, _, _) = ((1 << self.next.len()) - 1, 0.0, set_of(&self.next));
        while !waiting.is_empty() {
            let (once, twice) =
                waiting.iter().fold((0, 0), |(once, twice), &chain| (once | reads[chain], twice | once & reads[chain]));
            let after = |chain: usize| live & (kept | twice | once & !reads[chain]) | 1 << self.next[chain];
            let smallest = waiting.iter().copied().min_by(|&a, &b| self.len(after(a)).total_cmp(&self.len(after(b))));
            let chain = smallest.filter(|_| !order.is_empty()).unwrap_or(first);
            products += self.len(live | 1 << self.next[chain]);
            live = after(chain);
            waiting.retain(|&other| other != chain);
            order.push(chain);
        }
        (order, products)
    }
}

/// The chain whose present state is always this one's next.
fn remembered(chain: &HiddenChain) -> Option<usize> {
    let table = &chain.transitions;
    let mut rows = (0..).zip(table.iter());
    let is_copy =
        table.contexts() == chain.states && rows.all(|(state, row)| row.positive(chain.states).eq([(state, 1.0)]));
    if let ([source], true) = (&table.reads[..], is_copy) { Some(*source) } else { None }
}

fn density(structure: &Structure, index: usize) -> f64 {
    let (chain, table) = (&structure.chains[index], &structure.chains[index].transitions);
    let Some(own) = table.reads.iter().position(|&read| read == index) else { return 1.0 };
    let (stride, states) = (structure.contexts(&table.reads[own + 1..]), chain.states);
    let (mut is_allowed, mut allowed) = (alloc::vec![false; states * states], 0);
    for (context, row) in table.iter().enumerate() {
        for (next, _) in row.positive(states) {
            let entry = &mut is_allowed[context / stride % states * states + next as usize];
            allowed += usize::from(!core::mem::replace(entry, true));
        }
        // Most tables are dense, and show it in their first rows.
        if allowed == is_allowed.len() {
            return 1.0;
        }
    }
    allowed as f64 / is_allowed.len() as f64
}
