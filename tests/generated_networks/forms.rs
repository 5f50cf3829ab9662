//! The less common forms of the language, through generated code.

use crate::assert_close;
use kronmark::network::{Expr, Generated, Node};
use kronmark::prelude::*;

kronmark::san! {
    /// A pointer walks over three lamps, and waits at each until it is lit.
    pub Polling {
        const SPEED = [1, 2, 4];
        param r#type = 1;

        automaton Pointer {
            states 1..=3;
            start 2;
            for n in 1..=3 { n -> n % 3 + 1 at SPEED[Pointer - 1] * (Lamp[Pointer] == Lit[1]); }
        }
        automaton Lamp[i in 1..=3] {
            states { "is dark", Lit[0..2] }
            "is dark" -> Lit[1] at r#type;
        }
        measure at[i in 1..=3] = Pointer == i;
        measure alike = Lamp[1] == Lamp[2];
        measure self_ = floor(sqrt(Pointer));
        assert abs(steady(at[1]) - 4 / 7) < 1e-9 && mean_time(Pointer == 2) == 0;
    }
}

kronmark::chain! {
    pub Walk {
        param up = 0.25;
        states 1..=3;
        start [0.5, 0.5, 0];
        transitions {
            1 => { 2: up, _: _ },
            2 => normalize [1, 4 * up, 2],
            _ => uniform,
        }
        measure height = state;
    }
}

kronmark::chain! {
    pub Repairs {
        param repair = 2;
        states 0..4;
        start 0;
        rates {
            for n in 0..3 { n => { n + 1: 1, if n > 0 { n - 1: repair * min(state, 2) } } }
            3 => {},
        }
        measure lost = state == 3;
    }
}

// 2^30 states.
kronmark::san! {
    pub Crowd {
        const N = 30;
        automaton Cell[i in 0..N] {
            states 0..2;
            0 -> 1 at 1 + Cell[(i - 1) % N];
            1 -> 0 at 2;
        }
        measure lit = sum(i in 0..N: Cell[i]);
    }
}

#[test]
fn the_state_may_choose_from_lists_and_families() {
    let solution = Polling::default().steady_state().unwrap();
    assert_close(solution.measure(PollingMeasure::At(3)), 1.0 / 7.0);
    let lit = 1.0 - (-1.0_f64).exp();
    assert_close(
        Polling::default().transient(1.0).unwrap().measure(PollingMeasure::Alike),
        lit * lit + (1.0 - lit).powi(2),
    );
}

#[test]
fn compiled_functions_give_the_measures() {
    let (network, compiled) = (Polling::default(), Polling::COMPILED.unwrap());
    let (definition, solution) = (network.definition(), network.transient(0.5).unwrap());
    for (measure, (_, wanted)) in definition.measures.iter().zip(solution.measures()) {
        let term = |(state, weight)| {
            weight * compiled(measure.formula.expr, &Polling::locals_of_state(&state), &[1.0]).unwrap()
        };
        assert_close(solution.distribution().map(term).sum(), wanted);
    }
    let rate = definition.events[0].rate.expr;
    assert_eq!([[2, 0, 0, 2], [2, 2, 2, 0]].map(|state| compiled(rate, &state, &[1.0])), [Some(4.0), Some(0.0)]);
    assert!(
        matches!(definition.expressions.nodes[0], Node::Constant(_)) && compiled(Expr(0), &[0; 4], &[1.0]).is_none()
    );
}

#[test]
fn a_chain_row_follows_its_params() {
    let walk = Walk { up: 0.5 };
    assert_close(walk.path_probability(&[1, 3]).unwrap(), 0.5 * 0.25);
    assert_close(walk.path_probability(&[2, 2]).unwrap(), 0.5 * 0.4);
    assert_close(walk.transient(1.0).unwrap().measure(WalkMeasure::Height), 0.5 * 2.0 + 0.5 * 2.2);
    assert!(Walk { up: 1.5 }.to_chain().is_err() && Walk { up: 1.5 }.steady_state().is_err());
}

#[test]
fn a_chain_rate_may_read_the_state() {
    // The mean times to climb each level are 1, 1 + 2·1 and 1 + 4·3.
    assert_close(Repairs::default().mean_time_until(RepairsMeasure::Lost).unwrap(), 17.0);
    assert_close(Repairs::default().mean_sojourn_time(2).unwrap(), 0.2);
    assert_eq!(Repairs::default().absorbing_states().unwrap(), [3]);
}

#[test]
fn a_billion_states_compile() {
    assert_close(Crowd::PRODUCT_STATES, f64::from(1 << 30));
    assert_eq!(Crowd.definition().events.len(), 60);
}
