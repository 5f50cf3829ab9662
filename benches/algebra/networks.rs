//! The questions of a network, each from its definition to its answer.

use crate::case;
use crate::models::{Draft, line, sharing};
use kronmark::network::{Network, Reach, San, Simulation, Solver};

kronmark::san! {
    Tandem {
        param arrival = 0.9;
        automaton Queue[k in 0..2] {
            states 0..10;
            for n in 0..9 { n -> n + 1 on enter[k]; n + 1 -> n on enter[k + 1]; }
        }
        event enter[k in 0..=2] = if k == 0 { arrival } else { 1 + k / 20 };
        measure waiting = Queue[0] + Queue[1];
        measure lost = Queue[0] == 9;
    }
}

/// `at` gives the queues with a rate of arrival, and the measures are how many wait and whether the first is full.
fn questions<N: Network>(model: &str, at: impl Fn(f64) -> N, [waiting, lost]: [N::Measure; 2]) {
    let ask = |question: &str, work: &dyn Fn(&N) -> f64| {
        case(&format!("network: {question}, {model}"), || at(0.9), |network| work(network), |_, value| value);
    };
    ask("long run", &|it| it.steady_state().unwrap().measure(waiting));
    let again = |(solver, networks): &mut (Solver<N>, [N; 2])| {
        networks.each_ref().map(|network| solver.steady_state(network).unwrap().measure(waiting))
    };
    let name = format!("network: two more params, {model}");
    case(&name, || (Solver::new(&at(0.9)), [at(0.8), at(0.9)]), again, |_, values| values[1]);
    ask("time 10", &|it| it.transient(10.0).unwrap().measure(waiting));
    ask("accumulated to 10", &|it| it.accumulated(10.0).unwrap().measure(waiting));
    // With fewer arrivals, a long queue fills so rarely that the peer's answer has no correct digit.
    case(&format!("network: mean time, {model}"), || at(1.0), |it| it.mean_time_until(lost).unwrap(), |_, it| it);
    ask("reach by 10", &|it| it.probability_of(Reach::goal(lost).by(10.0)).unwrap());
}

/// Queues that have nothing to do with each other. The measure is how many wait.
fn apart(queues: usize, room: u32) -> San {
    let mut draft = Draft::new(vec![room + 1; queues]);
    for queue in 0..queues {
        draft.at(1.0, (0..room).map(|length| (queue, length, length + 1)));
        draft.at(1.001 + queue as f64, (0..room).map(|length| (queue, length + 1, length)));
    }
    let waiting = draft.sum(0..queues, Draft::state);
    draft.0.add_measure("waiting", waiting);
    draft.finish()
}

fn simulation<N: Network>(model: &str, network: impl FnOnce() -> N, time: f64, measure: N::Measure) {
    let simulation = Simulation { time, runs: 8, ..Simulation::default() };
    let simulate = |network: &mut N| network.simulate(&simulation).unwrap();
    case(&format!("network: simulation, {model}"), network, simulate, |_, it| it.measure(measure).mean);
}

pub fn run() {
    questions("2 queues of 10, generated", |arrival| Tandem { arrival }, [TandemMeasure::Waiting, TandemMeasure::Lost]);
    for (queues, states) in [(2, 10), (4, 10), (5, 10), (2, 300)] {
        let shared = line(queues, states - 1).finish();
        let at = |arrival| {
            let mut network = shared.clone();
            network.set("arrival", arrival).map(|()| network).unwrap()
        };
        questions(&format!("{queues} queues of {states}"), at, [0, 1]);
    }
    let mut plain = line(2, 299);
    plain.0.measures.truncate(1);
    let name = "network: time 10, 2 queues of 300, no rare measure";
    case(name, || plain.finish(), |it| it.transient(10.0).unwrap(), |_, it| it.measure(0));
    for (queues, states) in [(1, 100_000), (1, 1_000_000), (5, 10)] {
        let name = |question: &str| format!("network: {question}, {queues} apart of {states}");
        let network = || apart(queues, states - 1);
        case(&name("long run"), network, |it| it.steady_state().unwrap(), |_, it| it.measure(0));
        case(&name("time 100"), network, |it| it.transient(100.0).unwrap(), |_, it| it.measure(0));
    }
    simulation("2 queues of 10, generated", Tandem::default, 1e5, TandemMeasure::Waiting);
    for (queues, time) in [(2, 1e5), (8, 4e4), (80, 1e4)] {
        simulation(&format!("{queues} queues of 10"), || line(queues, 9).finish(), time, 0);
    }
    simulation("60 clients, 30 resources", || sharing(60, 30).finish(), 300.0, 0);
}
