//! A structured HMM as a network, with an automaton for each chain and each output.

use super::{Error, Result, check_size};
use crate::model::{Cases, Output, Row, Structure};
use crate::network::{self, Binary, Event, Expr, Move, Node, Part, States};
use alloc::string::String;
use alloc::{vec, vec::Vec};
use hashbrown::HashMap;

impl Structure {
    /// The network in which one event of rate 1 moves every automaton. As in a [`SanForm`](super::SanForm), an output's
    /// automaton holds the signal of the step before, and the network starts just after the first step.
    ///
    /// `automata` has the name and the states of each chain, and then of each output.
    ///
    /// # Errors
    /// If the structure is not valid, an output is not a signal, the states given do not fit, or it would be too large.
    pub fn to_network(&self, automata: Vec<(String, States)>) -> Result<network::Definition> {
        self.check()?;
        let mut tables: Vec<_> = self.chains.iter().map(|chain| (&chain.transitions, chain.states)).collect();
        for output in &self.outputs {
            let Output::Signals { count, rows, .. } = output else { return Err(Error::NoSignals) };
            tables.push((rows, *count));
        }
        let counts = tables.iter().zip(&automata).map(|(table, automaton)| ("states", table.1, automaton.1.count()));
        if let Some((named, expected, found)) =
            counts.chain([("chains and outputs", tables.len(), automata.len())]).find(|it| it.1 != it.2)
        {
            return Err(Error::Names { named, expected, found });
        }
        check_size(
            tables
                .iter()
                .map(|(table, size)| size.saturating_mul(table.contexts().max(*size)))
                .fold(0, usize::saturating_add),
        )?;

        let mut network = network::Definition { name: "Hmm".into(), ..Default::default() };
        automata.into_iter().for_each(|(name, states)| _ = network.add_automaton(&name, states));
        let mut builder = Builder { structure: self, network, constants: HashMap::new() };
        let parts =
            tables.iter().enumerate().map(|(automaton, &(table, size))| builder.part(automaton, table, size)).collect();
        let step = Event { name: "step".into(), rate: builder.constant(1.0).into(), parts };
        Ok(network::Definition { events: vec![step], joint_start: self.after_first_step(&tables)?, ..builder.network })
    }

    fn after_first_step(&self, tables: &[(&Cases<Row>, usize)]) -> Result<Vec<(Vec<u32>, f64)>> {
        let (mut places, mut shares, mut made) = (HashMap::new(), Vec::<(Vec<u32>, f64)>::new(), 0);
        for (first, weight) in product(&Vec::from_iter(self.chains.iter().map(|chain| (&chain.start, chain.states))))? {
            let rows = tables.iter().map(|&(table, size)| (table.get(self.context(&table.reads, &first)), size));
            let next = product(&Vec::from_iter(rows))?;
            made += next.len();
            check_size(made)?;
            for (state, share) in next {
                let place = *places.entry(state).or_insert_with_key(|state| {
                    shares.push((state.clone(), 0.0));
                    shares.len() - 1
                });
                shares[place].1 = f64::min(shares[place].1 + weight * share, 1.0);
            }
        }
        shares.retain(|entry| entry.1 > 0.0);
        Ok(shares)
    }
}

/// Every combination of a member of each row, with its probability. The rows are scaled to sum to 1.
fn product(rows: &[(&Row, usize)]) -> Result<Vec<(Vec<u32>, f64)>> {
    let mut all = vec![(Vec::new(), 1.0)];
    for &(row, len) in rows {
        check_size(all.len().saturating_mul(row.positive(len).count()).saturating_mul(4))?;
        let sum = row.sum(len);
        for (states, weight) in core::mem::take(&mut all) {
            for (member, more) in row.positive(len) {
                all.push(([&states[..], &[member]].concat(), weight * more / sum));
            }
        }
    }
    Ok(all)
}

struct Builder<'a> {
    structure: &'a Structure,
    network: network::Definition,
    /// By their bits.
    constants: HashMap<u64, Expr>,
}

impl Builder<'_> {
    fn constant(&mut self, value: f64) -> Expr {
        *self.constants.entry(value.to_bits()).or_insert_with(|| self.network.expressions.constant(value))
    }

    /// An automaton's moves, whose routing is looked up by the states of the other chains that it reads.
    fn part(&mut self, automaton: usize, table: &Cases<Row>, size: usize) -> Part {
        let others: Vec<_> = table.reads.iter().copied().filter(|&chain| chain != automaton).collect();
        let index = others.iter().fold(None, |index, &chain| {
            let (state, size) =
                (self.network.expressions.push(Node::State(chain)), self.structure.chains[chain].states);
            let scaled = index.map(|index| {
                let size = self.constant(size as f64);
                self.network.expressions.binary(Binary::Multiply, index, size)
            });
            Some(scaled.map_or(state, |scaled| self.network.expressions.binary(Binary::Add, scaled, state)))
        });
        let own = table.reads.iter().position(|&chain| chain == automaton);
        let (stride, rows) = own.map_or((1, 1), |own| (self.structure.contexts(&table.reads[own + 1..]), size));
        let mut moves = Vec::new();
        for (from, to) in (0..rows).flat_map(|from| (0..size).map(move |to| (from, to))) {
            let value = |rest: usize| table.get((rest / stride * rows + from) * stride + rest % stride).get(to);
            let values: Vec<_> = (0..table.contexts() / rows).map(value).collect();
            let probability = match index.filter(|_| values.iter().any(|&value| value != values[0])) {
                None if values[0] == 0.0 => continue,
                None => self.constant(values[0]),
                Some(_) if others.len() == 1 => self.network.expressions.push(Node::Table(others[0], values)),
                Some(index) => {
                    let list = values.iter().map(|&value| self.constant(value)).collect();
                    self.network.expressions.push(Node::Index(index, list))
                }
            };
            let sources = if own.is_some() { from..from + 1 } else { 0..size };
            moves.extend(sources.map(|from| Move {
                from: from as u32,
                to: to as u32,
                probability: probability.into(),
            }));
        }
        Part { automaton, moves }
    }
}
