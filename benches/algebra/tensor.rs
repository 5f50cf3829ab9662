//! Products with tensor operators, and the forms of an HMM.

use crate::{banded, case, check, weight};
use kronmark::conversion::SanForm;
use kronmark::tensor::{Factor, Operator, Result, Side, kron};
use kronmark::{Definition, Row};

fn product(name: &str, operator: impl FnOnce() -> Result<Operator>) {
    let prepare = || {
        let operator = operator().unwrap();
        let x = Vec::from_iter((0..operator.shape().0).map(|at| weight(at, 0)));
        (operator.multiplier(Side::Left).unwrap(), x.clone(), x)
    };
    let multiply = |(multiplier, x, y): &mut (kronmark::tensor::Multiplier, Vec<f64>, Vec<f64>)| {
        multiplier.multiply_into(x, y).unwrap();
    };
    case(&format!("tensor: {name}"), prepare, multiply, |subject, ()| check(&subject.2));
}

/// The sum of the events that each move two neighbours in a ring.
fn events(count: usize) -> Result<Operator> {
    let event = |first: usize| {
        let takes_part = |at| at == first || at == (first + 1) % count;
        let factor = |at| if takes_part(at) { Factor::sparse((3, 3), [(0, 1, 1.5)]) } else { Factor::identity(3) };
        Operator::product((0..count).map(factor))
    };
    (1..count).try_fold(event(0)?, |sum, at| sum.plus(&event(at)?))
}

fn hmm(states: usize, signals: usize) -> Definition {
    let row = |at: usize, len: usize| {
        let sum: f64 = (0..len).map(|column| weight(at, column)).sum();
        Row::from_values((0..len).map(|column| weight(at, column) / sum))
    };
    let rows = |len: usize| (0..states).map(|at| row(at, len)).collect();
    Definition {
        start: row(0, states),
        transitions: rows(states),
        emissions: rows(signals),
        signals,
        ..Definition::default()
    }
}

pub fn run() {
    product("sum of 3, 2 x 2", || Operator::sum(&vec![banded(2, 1); 3]));
    product("sum of 20, 2 x 2", || Operator::sum(&vec![banded(2, 1); 20]));
    for count in [6, 7] {
        product(&format!("sum of {count}, tridiagonal 10 x 10"), || Operator::sum(&vec![banded(10, 1); count]));
    }
    product("product of 3, tridiagonal 100 x 100", || Operator::product(&vec![banded(100, 1); 3]));
    product("product of 4, dense 8 x 8", || Operator::product(&vec![banded(8, 8); 4]));
    let cell =
        |at: usize| Factor::functional((2, 2), &[(at + 19) % 20], |i, j, other| weight(i, j) * (1 + other[0]) as f64);
    product("functional sum of 20 in a ring", || Operator::sum((0..20).map(cell)));
    product("13 events of two neighbours", || events(13));
    for size in [3, 40] {
        let name = format!("tensor: kron of two, {size} x {size}");
        case(&name, || banded(size, size), |it| kron(it, it), |_, it| check(it.as_slice().unwrap()));
    }
    for (states, signals) in [(3, 4), (50, 20)] {
        let name = format!("tensor: chain of an HMM, {states} states, {signals} signals");
        let convert = |hmm: &mut Definition| SanForm::from_definition(hmm).unwrap().chain().unwrap();
        case(&name, || hmm(states, signals), convert, |_, it| it.entries().map(|it| it.2 * weight(it.0, it.1)).sum());
    }
}
