//! Lists a network's states and moves one by one, as slots that can be worked out again for other parameters.

use crate::chain::numeric::Edge;
use crate::network::definition::{Definition, MeasureKind, Move};
use crate::network::evaluator::{Compiled, Evaluator};
use crate::network::expression::{Expr, Node};
use crate::network::validate::Reads;
use alloc::vec;
use alloc::vec::Vec;
use hashbrown::HashMap;

/// The most slots and moves that are listed, which take a few gigabytes.
const MAX_ENTRIES: usize = 1 << 26;

/// The slot whose value is always 1.
const ONE: u32 = 0;

/// The numbers that the chain is made of, each in a slot, and how to work them out again for other parameters.
#[derive(Default)]
pub struct Tape {
    pub values: Vec<f64>,
    /// The values that read a parameter: slot, state, function, and whether they decide what can be reached.
    pub varying: Vec<(u32, u32, Expr, bool)>,
    /// Slots that are the product of two earlier ones.
    pub products: Vec<[u32; 3]>,
    /// Lists of routing probabilities, each ended by `None`.
    pub sums: Vec<Option<u32>>,
    /// The states, in the order found.
    pub states: Vec<u32>,
    pub edges: Vec<Edge>,
    /// The slot of each edge's rate.
    pub rates: Vec<u32>,
    /// For each state, the slot of each expectation's function.
    pub measures: Vec<u32>,
    /// The events that change nothing: each one's state, and the slot of its rate.
    pub loops: Vec<(u32, u32)>,
    /// For each state, the sum of its local states times their strides, which puts them in lexicographic order.
    pub codes: Vec<u64>,
    /// The states that it may start in, with their probabilities.
    pub start: Vec<(usize, f64)>,
}

/// A move, with the indices of its event and of its part in that.
#[derive(Clone, Copy)]
struct Exit<'a>(u32, u32, &'a Move);

/// The moves that leave each state of each automaton, in order of event.
struct Exits<'a> {
    /// Where each automaton's states begin among them all.
    firsts: Vec<usize>,
    starts: Vec<u32>,
    all: Vec<Option<Exit<'a>>>,
}

impl<'a> Exits<'a> {
    fn new(definition: &'a Definition) -> Self {
        let mut count = 0;
        let firsts = Vec::from_iter(definition.automata.iter().map(|it| {
            count += it.states.count();
            count - it.states.count()
        }));
        let for_each = |visit: &mut dyn FnMut(usize, Exit<'a>)| {
            for (index, event) in (0..definition.events.len() as u32).zip(&definition.events).rev() {
                for (at, part) in (0..).zip(&event.parts) {
                    part.moves
                        .iter()
                        .for_each(|it| visit(firsts[part.automaton] + it.from as usize, Exit(index, at, it)));
                }
            }
        };
        let mut starts = vec![0; count + 1];
        for_each(&mut |local, _| starts[local] += 1);
        (0..count).for_each(|local| starts[local + 1] += starts[local]);
        let mut all = vec![None; starts[count] as usize];
        for_each(&mut |local, exit| {
            starts[local] -= 1;
            all[starts[local] as usize] = Some(exit);
        });
        Exits { firsts, starts, all }
    }

    fn of(&self, automaton: usize, state: &[u32]) -> &[Option<Exit<'a>>] {
        let local = self.firsts[automaton] + state[automaton] as usize;
        &self.all[self.starts[local] as usize..self.starts[local + 1] as usize]
    }
}

struct Lister<'a> {
    definition: &'a Definition,
    evaluator: Evaluator<'a>,
    reads: &'a [Reads],
    /// The most states.
    most: usize,
    /// The slot of each function that reads no state, once it has one.
    fixed: Vec<Option<u32>>,
    strides: Vec<u64>,
    /// The index of each state that has been found: in a table by its code if that is small, and otherwise in a map.
    table: Vec<u32>,
    known: HashMap<u64, u32>,
    tape: Tape,
    /// Where the event at hand may lead: a code, and the slot of its rate.
    outcomes: Vec<(u64, u32)>,
}

impl Lister<'_> {
    /// The slot of a function's value in the state that the evaluator is in, unless that is not finite.
    #[inline]
    fn read(&mut self, expr: Expr, state: u32, decides: bool) -> Option<u32> {
        let reads = self.reads[expr.0 as usize];
        if let Some(known) = self.fixed[expr.0 as usize].filter(|_| decides) {
            return Some(known);
        }
        let (slot, value) = (self.tape.values.len() as u32, self.evaluator.value(expr));
        self.tape.values.push(value);
        self.tape.varying.extend(reads.param.then_some((slot, state, expr, decides)));
        self.fixed[expr.0 as usize] = (decides && !reads.state).then_some(slot).or(self.fixed[expr.0 as usize]);
        (value.is_finite() && !(decides && value < 0.0)).then_some(slot)
    }

    #[inline]
    fn index_of(&mut self, code: u64) -> u32 {
        let slot = usize::try_from(code).ok().and_then(|code| self.table.get_mut(code));
        let index = slot.unwrap_or_else(|| self.known.entry(code).or_insert(u32::MAX));
        if *index == u32::MAX {
            *index = self.tape.codes.len() as u32;
            self.tape.codes.push(code);
        }
        *index
    }

    fn visit(&mut self, exits: &Exits<'_>, index: u32, state: &[u32]) -> Option<()> {
        let definition = self.definition;
        self.evaluator.enter(state);
        if let Some(claim) = definition.claim {
            self.read(claim.expr, index, true).filter(|&slot| self.tape.values[slot as usize] > 0.0)?;
        }
        for measure in definition.measures.iter().filter(|measure| measure.kind == MeasureKind::Expectation) {
            let slot = self.read(measure.formula.expr, index, false)?;
            self.tape.measures.push(slot);
        }
        for automaton in 0..state.len() {
            for same in exits.of(automaton, state).chunk_by(|a, b| a.map(|it| it.0) == b.map(|it| it.0)) {
                let Some(Exit(number, 0, step)) = same[0] else { continue };
                let event = &definition.events[number as usize];
                if same.len() > 1 || event.parts.len() > 1 || self.fixed[step.probability.expr.0 as usize] != Some(ONE)
                {
                    self.fire(exits, number, index, state)?;
                    continue;
                }
                // Most events are one sure move of one automaton.
                let (rate, stride) = (self.read(event.rate.expr, index, true)?, self.strides[automaton]);
                if self.tape.values[rate as usize] > 0.0 {
                    let code =
                        self.tape.codes[index as usize] - u64::from(step.from) * stride + u64::from(step.to) * stride;
                    self.join(index, code, rate);
                }
            }
        }
        Some(())
    }

    /// Adds a move to the state with this code, at the rate in a slot.
    #[inline]
    fn join(&mut self, source: u32, code: u64, rate: u32) {
        let target = self.index_of(code);
        if target != source {
            self.tape.edges.push((target, source));
            self.tape.rates.push(rate);
        } else {
            self.tape.loops.push((source, rate));
        }
    }

    fn fire(&mut self, exits: &Exits<'_>, number: u32, index: u32, state: &[u32]) -> Option<()> {
        let event = &self.definition.events[number as usize];
        let moves = |automaton| {
            exits.of(automaton, state).iter().flatten().filter(move |exit| exit.0 == number).map(|exit| exit.2)
        };
        if event.parts[1..].iter().any(|part| moves(part.automaton).next().is_none()) {
            return Some(());
        }
        let rate = self.read(event.rate.expr, index, true)?;
        if self.tape.values[rate as usize] == 0.0 {
            return Some(());
        }
        self.outcomes.clear();
        self.outcomes.push((self.tape.codes[index as usize], rate));
        for part in &event.parts {
            let (before, stride, listed) = (self.outcomes.len(), self.strides[part.automaton], self.tape.sums.len());
            for step in moves(part.automaton) {
                let chance = self.read(step.probability.expr, index, true)?;
                self.tape.sums.push(Some(chance));
                for at in 0..if self.tape.values[chance as usize] > 0.0 { before } else { 0 } {
                    let (code, rate) = self.outcomes[at];
                    let slot = if chance == ONE { rate } else { self.tape.product(rate, chance) };
                    self.outcomes.push((code - u64::from(step.from) * stride + u64::from(step.to) * stride, slot));
                }
            }
            if self.tape.sums[listed..] == [Some(ONE)] {
                self.tape.sums.truncate(listed)
            } else {
                self.tape.sums.push(None)
            }
            self.outcomes.drain(..before);
            if self.outcomes.len() > 8 * self.most {
                return None;
            }
        }
        for at in 0..self.outcomes.len() {
            let (code, slot) = self.outcomes[at];
            self.join(index, code, slot);
        }
        Some(())
    }
}

impl Tape {
    /// Growing these lists would take as long as filling them.
    fn with_room(states: usize, automata: usize) -> Tape {
        let moves = states * (automata + 2).min(8);
        let mut values = Vec::with_capacity(moves);
        values.push(1.0);
        Tape {
            values,
            varying: Vec::with_capacity(moves / 2),
            states: Vec::with_capacity(states * automata),
            codes: Vec::with_capacity(states),
            edges: Vec::with_capacity(moves),
            rates: Vec::with_capacity(moves),
            measures: Vec::with_capacity(states),
            ..Tape::default()
        }
    }

    fn product(&mut self, left: u32, right: u32) -> u32 {
        self.products.push([self.values.len() as u32, left, right]);
        self.values.push(0.0);
        self.values.len() as u32 - 1
    }
}

impl Tape {
    /// That of a valid network, unless it has more than `most` states or a fault.
    pub fn new(
        definition: &Definition,
        reads: &[Reads],
        params: &[f64],
        compiled: Option<Compiled>,
        most: usize,
    ) -> Option<Tape> {
        let counts = Vec::from_iter(definition.automata.iter().map(|it| it.states.count() as u64));
        let (mut strides, mut product) = (vec![0; counts.len()], 1_u64);
        for (stride, &count) in strides.iter_mut().zip(&counts).rev() {
            (*stride, product) = (product, product.checked_mul(count).filter(|_| count <= 4 * most as u64)?);
        }
        let starts = definition.automata.iter().map(|it| it.start.len() as f64).product::<f64>();
        if starts.max(definition.joint_start.len() as f64) > most as f64 {
            return None;
        }
        let room = if product <= most as u64 { product as usize } else { 256 };
        let mut lister = Lister {
            definition,
            evaluator: Evaluator::new(definition, params, compiled),
            reads,
            most,
            fixed: definition.expressions.nodes.iter().map(|it| (*it == Node::Constant(1.0)).then_some(ONE)).collect(),
            strides,
            table: vec![u32::MAX; product.min(4 * most as u64) as usize],
            known: HashMap::new(),
            tape: Tape::with_room(room, counts.len()),
            outcomes: Vec::new(),
        };
        for (state, weight) in definition.starts() {
            let code = state.iter().zip(&lister.strides).map(|(&local, stride)| u64::from(local) * stride).sum();
            let index = lister.index_of(code) as usize;
            lister.tape.start.push((index, weight));
        }
        let (exits, mut state, mut next) = (Exits::new(definition), vec![0; counts.len()], 0);
        while let Some(mut code) = lister.tape.codes.get(next).copied() {
            for (local, &count) in state.iter_mut().zip(&counts).rev() {
                (*local, code) = ((code % count) as u32, code / count);
            }
            lister.tape.states.extend_from_slice(&state);
            lister.visit(&exits, next as u32, &state)?;
            let Tape { codes, values, edges, .. } = &lister.tape;
            if codes.len() > most || values.len() + edges.len() > MAX_ENTRIES {
                return None;
            }
            next += 1;
        }
        Some(lister.tape)
    }

    /// Works out the values for other parameters, and says whether the same moves are still possible.
    pub fn update(&mut self, definition: &Definition, params: &[f64], compiled: Option<Compiled>) -> bool {
        let (Tape { values, varying, states, .. }, width) = (self, definition.automata.len());
        let (mut evaluator, mut entered) = (Evaluator::new(definition, params, compiled), u32::MAX);
        varying.iter().all(|&(slot, state, expr, decides)| {
            if core::mem::replace(&mut entered, state) != state {
                evaluator.enter(&states[state as usize * width..][..width]);
            }
            let new = evaluator.value(expr);
            let old = core::mem::replace(&mut values[slot as usize], new);
            new.is_finite() && (!decides || (new >= 0.0 && (new > 0.0) == (old > 0.0)))
        })
    }
}
