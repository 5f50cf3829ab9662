//! Families of networks, built at run time at any size. The product's benchmark uses them too.

use kronmark::network::{Binary, Definition, Expr, Node, San, States};

/// Shorthand for writing a definition.
#[derive(Default)]
pub struct Draft(pub Definition);

impl Draft {
    /// A network of automata with these numbers of states.
    pub fn new(sizes: impl IntoIterator<Item = u32>) -> Draft {
        let mut draft = Draft::default();
        for (index, count) in sizes.into_iter().enumerate() {
            draft.0.add_automaton(&format!("A[{index}]"), States::Range { first: 0, count });
        }
        draft
    }

    pub fn number(&mut self, value: f64) -> Expr {
        self.0.expressions.constant(value)
    }

    pub fn state(&mut self, automaton: usize) -> Expr {
        self.0.expressions.push(Node::State(automaton))
    }

    pub fn table(&mut self, automaton: usize, values: &[f64]) -> Expr {
        self.0.expressions.push(Node::Table(automaton, values.into()))
    }

    pub fn is(&mut self, automaton: usize, state: u32) -> Expr {
        self.0.expressions.is(automaton, state)
    }

    /// `left operation right`, where `right` is a number.
    pub fn with(&mut self, left: Expr, operation: Binary, right: f64) -> Expr {
        let right = self.number(right);
        self.0.expressions.binary(operation, left, right)
    }

    pub fn sum(&mut self, automata: std::ops::Range<usize>, term: impl Fn(&mut Draft, usize) -> Expr) -> Expr {
        let terms: Vec<Expr> = automata.map(|automaton| term(self, automaton)).collect();
        terms.into_iter().reduce(|sum, term| self.0.expressions.binary(Binary::Add, sum, term)).unwrap()
    }

    /// An event with a constant rate.
    pub fn at(&mut self, rate: f64, moves: impl IntoIterator<Item = (usize, u32, u32)>) -> usize {
        let rate = self.number(rate);
        self.0.add_event("", rate, moves)
    }

    /// Adds an event that never fires, which keeps the automata from being solved apart.
    #[allow(dead_code, reason = "the benchmarks do not need it")]
    pub fn tie(&mut self) {
        self.at(0.0, (0..self.0.automata.len()).map(|automaton| (automaton, 0, 0)));
    }

    pub fn finish(self) -> San {
        San::new(self.0).unwrap()
    }
}

/// Clients that share a few resources. Measures: `in_use`, `full`.
pub fn sharing(clients: usize, resources: u32) -> Draft {
    let mut draft = Draft::new(vec![2; clients]);
    let (demand, busy) = (draft.0.add_param("demand", 1.0), draft.sum(0..clients, Draft::state));
    let (is_free, zero) = (draft.with(busy, Binary::Less, resources.into()), draft.number(0.0));
    for client in 0..clients {
        let eager = draft.with(demand, Binary::Multiply, 1.0 + client as f64 / 2.0);
        let rate = draft.0.expressions.push(Node::If(is_free, eager, zero));
        draft.0.add_event(&format!("acquire[{client}]"), rate, [(client, 0, 1)]);
        draft.at(2.0 + client as f64 / 4.0, [(client, 1, 0)]);
    }
    let full = draft.with(busy, Binary::Equal, resources.into());
    draft.0.add_measure("in_use", busy);
    draft.0.add_measure("full", full);
    draft
}

/// Philosophers who think, hold one fork, and eat. The last takes the left fork first. Measure: `eating`.
pub fn philosophers(seats: usize) -> Draft {
    let mut draft = Draft::new(vec![3; seats]);
    let lacks = |is_first_fork: bool| [1.0, f64::from(!is_first_fork), 0.0];
    for seat in 0..seats {
        let (next, previous) = ((seat + 1) % seats, (seat + seats - 1) % seats);
        let right = draft.table(next, &lacks(next == seats - 1));
        let left = draft.table(previous, &lacks(previous != seats - 1));
        let (first, second) = if seat == seats - 1 { (left, right) } else { (right, left) };
        for (is_free, rate, from) in [(first, 1.0 + seat as f64 / 10.0, 0), (second, 5.0, 1)] {
            let rate = draft.with(is_free, Binary::Multiply, rate);
            draft.0.add_event("", rate, [(seat, from, from + 1)]);
        }
        draft.at(2.0, [(seat, 2, 0)]);
    }
    let eating = draft.sum(0..seats, |draft, seat| draft.is(seat, 2));
    draft.0.add_measure("eating", eating);
    draft
}

/// Queues in series. Measures: `waiting`, `lost`, `served`.
pub fn line(queues: usize, room: u32) -> Draft {
    let mut draft = Draft::new(vec![room + 1; queues]);
    let arrival = draft.0.add_param("arrival", 0.9);
    for queue in 0..=queues {
        let rate = if queue == 0 { arrival } else { draft.number(1.0 + queue as f64 / 20.0) };
        let leave = (0..room).filter(|_| queue > 0).map(|length| (queue - 1, length + 1, length));
        let enter = (0..room).filter(|_| queue < queues).map(|length| (queue, length, length + 1));
        draft.0.add_event(&format!("enter[{queue}]"), rate, leave.chain(enter));
    }
    let (waiting, lost, served) = (draft.sum(0..queues, Draft::state), draft.is(0, room), draft.0.throughput(queues));
    for (name, function) in [("waiting", waiting), ("lost", lost), ("served", served)] {
        draft.0.add_measure(name, function);
    }
    draft
}
