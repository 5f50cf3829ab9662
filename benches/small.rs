//! Networks of about 100 states, as an application embeds them.
//!
//! `cargo bench --bench small`; `python benches/dense_lu.py` times a dense solve of that size.

#[path = "hmm/timing.rs"]
mod timing;

use kronmark::network::{Definition, Network, San, Solver};
use kronmark::san;
use std::hint::black_box;

san! {
    Tandem {
        param arrival = 0.9;
        event pass = 1.1;
        automaton First {
            states 0..10;
            for n in 0..9 {
                n -> n + 1 at arrival;
                n + 1 -> n on pass;
            }
        }
        automaton Second {
            states 0..10;
            for n in 0..9 {
                n -> n + 1 on pass;
                n + 1 -> n at 1.2;
            }
        }
        measure waiting = First + Second;
    }
}

san! {
    Clients {
        param demand = 1.0;
        automaton Client[i in 0..7] {
            states 0..2;
            0 -> 1 at if sum(j in 0..7: Client[j]) < 4 { demand * (1 + i / 2) } else { 0 };
            1 -> 0 at 2 + i / 4;
        }
        measure busy = sum(j in 0..7: Client[j]);
    }
}

/// The first solve, and a repeat with another parameter, in microseconds.
fn time<N: Network>(at: impl Fn(f64) -> N) -> [f64; 2] {
    let (networks, mut turn) = ([at(0.9), at(1.0)], 0);
    let mut solver = Solver::new(&networks[0]);
    let first = timing::nanoseconds(&mut || _ = black_box(networks[0].steady_state().expect("the model is sound")));
    let repeat = timing::nanoseconds(&mut || {
        turn = 1 - turn;
        black_box(solver.steady_state(&networks[turn]).expect("the model is sound"));
    });
    assert_eq!(solver.explorations(), 1);
    [first / 1e3, repeat / 1e3]
}

fn compare<N: Network>(name: &str, generated: impl Fn(f64) -> N) {
    let network = San::new(Definition::clone(&generated(1.0).definition())).expect("the model is sound");
    let loaded = |value| {
        let mut other = network.clone();
        other.set(&network.definition().params[0].name, value).expect("the parameter exists");
        other
    };
    let ours = generated(0.9).steady_state().expect("the model is sound");
    let (descriptor, mut flows) = (loaded(0.9).descriptor().expect("the model is sound"), vec![0.0; ours.states()]);
    descriptor.multiply(ours.probabilities(), &mut flows).expect("the lengths match");
    assert!(flows.iter().all(|flow| flow.abs() < 1e-14), "the answer is not in balance");
    let ([first, repeat], [loaded, again]) = (time(generated), time(loaded));
    println!("| {name} | {} | {first:.1} | {repeat:.1} | {loaded:.1} | {again:.1} |", ours.states());
}

fn main() {
    println!("| Model | States | Generated, first, µs | repeat | Loaded, first | repeat |");
    println!("|---|---|---|---|---|---|");
    compare("two queues", |arrival| Tandem { arrival });
    compare("7 clients, 4 resources", |demand| Clients { demand });
}
