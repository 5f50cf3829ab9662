//! Random operators, against their elements worked out one by one.

use crate::{Random, for_seeds, matrix, times};
use kronmark::ndarray::{Array1, Array2};
use kronmark::tensor::{Factor, Operator, Side};
use kronmark::{SimdLevel, limit_simd};
use rand::{Rng, RngExt};

/// Factors of these shapes, each of which reads each other one with this probability.
fn factors(rng: &mut dyn Rng, shapes: &[(usize, usize)], reading: f64) -> Vec<Random> {
    let factor = |position: usize| {
        let reads: Vec<usize> =
            (0..shapes.len()).rev().filter(|&at| at != position && rng.random_bool(reading)).collect();
        Random::new(rng, shapes[position], &reads)
    };
    (0..shapes.len()).map(factor).collect()
}

fn by_definition(factors: &[Random]) -> Array2<f64> {
    let shape = factors.iter().fold((1, 1), |(rows, columns), it| (rows * it.shape.0, columns * it.shape.1));
    Array2::from_shape_fn(shape, |(mut row, mut column)| {
        let mut places = Vec::new();
        for &Random { shape: (rows, columns), .. } in factors.iter().rev() {
            places.insert(0, (row % rows, column % columns));
            (row, column) = (row / rows, column / columns);
        }
        let others = |factor: &Random| Vec::from_iter(factor.reads.iter().map(|&read| places[read].0));
        factors.iter().zip(&places).map(|(factor, &(i, j))| factor.element(i, j, &others(factor))).product()
    })
}

fn vector(rng: &mut dyn Rng, len: usize) -> Vec<f64> {
    (0..len).map(|_| f64::from(rng.random_range(-9..=9))).collect()
}

#[test]
fn every_form_of_a_product_has_the_same_elements() {
    for_seeds(200, |rng| {
        let shapes = Vec::from_iter((0..rng.random_range(1..=4)).map(|_| crate::sizes(rng).into()));
        let reading = [0.0, 0.2, 1.0][rng.random_range(0..3)];
        let factors = factors(rng, &shapes, reading);
        let operator = Operator::product(factors.iter().map(Random::factor)).unwrap().scaled(0.5);
        let expected = by_definition(&factors) * 0.5;
        assert_eq!(operator.to_dense().unwrap(), expected);
        assert_eq!(operator.to_sparse().unwrap().to_dense(), expected);
        assert_eq!(operator.to_classical().unwrap().to_dense().unwrap(), expected);
        assert!(expected.indexed_iter().all(|((row, column), &value)| operator.get(row, column) == Some(value)));
        if let Ok(normal) = operator.normal_factors() {
            assert_eq!(normal.iter().map(|it| it.to_dense().unwrap()).reduce(|a, b| times(&a, &b)).unwrap(), expected);
        }
        let [x, y] = [expected.nrows(), expected.ncols()].map(|len| vector(rng, len));
        assert_eq!(operator.left_multiply(&x).unwrap(), Array1::from(x).dot(&expected).to_vec());
        assert_eq!(operator.right_multiply(&y).unwrap(), expected.dot(&Array1::from(y)).to_vec());
    });
}

/// Checks the products from both sides, into a buffer that holds rubbish, at every SIMD level.
fn check_products(rng: &mut dyn Rng, operator: &Operator) {
    let ((rows, columns), entries) = (operator.shape(), operator.entries().unwrap());
    for (side, inputs, outputs) in [(Side::Left, rows, columns), (Side::Right, columns, rows)] {
        let (x, mut expected) = (vector(rng, inputs), vec![0.0; outputs]);
        for &(row, column, value) in &entries {
            let (from, to) = if side == Side::Left { (row, column) } else { (column, row) };
            expected[to] += value * x[from];
        }
        let mut multiplier = operator.multiplier(side).unwrap();
        for level in [SimdLevel::Baseline, SimdLevel::Avx2, SimdLevel::Avx512] {
            limit_simd(level);
            let mut y = vec![f64::NAN; outputs];
            multiplier.multiply_into(&x, &mut y).unwrap();
            assert!(y == expected, "{side:?} at {level:?}");
        }
    }
}

#[test]
fn long_vectors_meet_every_kernel() {
    for_seeds(60, |rng| {
        let mut shapes = Vec::new();
        while shapes.iter().map(|shape: &(usize, usize)| shape.0).product::<usize>() < 3000 {
            shapes.push([(2, 2), (2, 2), (3, 3), (4, 4), (7, 7)][rng.random_range(0..5)]);
        }
        let reading = [0.0, 0.05, 0.3][rng.random_range(0..3)];
        let mut operator = Operator::sum(factors(rng, &shapes, reading).iter().map(Random::factor)).unwrap();
        for _ in 0..3 {
            let (factors, active) =
                (factors(rng, &shapes, reading), [(); 3].map(|()| rng.random_range(0..shapes.len())));
            let factor = |at| if active.contains(&at) { factors[at].factor() } else { Factor::identity(shapes[at].0) };
            operator = operator.plus(&Operator::product((0..shapes.len()).map(factor)).unwrap()).unwrap();
        }
        check_products(rng, &operator);
    });
}

#[test]
fn long_vectors_may_change_length() {
    for_seeds(20, |rng| {
        let [a, b, c, d] = crate::sizes(rng);
        let (first, last) = (matrix(rng, a, b), matrix(rng, c, d));
        let operator = Operator::product([(&first).into(), Factor::identity(2500), (&last).into()]).unwrap();
        check_products(rng, &operator);
    });
}

#[test]
fn a_factor_may_read_one_at_any_distance() {
    for_seeds(1, |rng| {
        let sizes = [2, 3, 1500, 3, 2];
        for (reader, read) in
            [0, 1, 3, 4].into_iter().flat_map(|a| [0, 1, 3, 4].map(|b| (a, b))).filter(|(a, b)| a != b)
        {
            let active = Random::new(rng, (sizes[reader], sizes[reader] + read % 2), &[read]);
            let factor = |at| if at == reader { active.factor() } else { Factor::identity(sizes[at]) };
            check_products(rng, &Operator::product((0..5).map(factor)).unwrap());
        }
    });
}

#[test]
fn factors_that_all_read_one_another_are_multiplied() {
    for_seeds(3, |rng| {
        let count =
            |row, column, others: &[usize]| f64::from(row != column) * (1 + others.iter().sum::<usize>()) as f64;
        let factor = |at| Factor::functional((2, 2), &Vec::from_iter((0..10).filter(|&other| other != at)), count);
        check_products(rng, &Operator::product((0..10).map(factor)).unwrap());
    });
}

#[test]
fn operators_that_are_factored_differently_add_up() {
    for_seeds(20, |rng| {
        let sums =
            [[6, 4, 5], [4, 5, 6], [2, 20, 3]].map(|sizes| Operator::sum(&sizes.map(|n| matrix(rng, n, n))).unwrap());
        check_products(rng, &sums[0].clone().plus(&sums[1]).unwrap().plus(&sums[2]).unwrap());
    });
}

#[test]
fn very_sparse_events_and_near_readers_match_their_entries() {
    for_seeds(12, |rng| {
        let sizes = Vec::from_iter((0..rng.random_range(6..=8)).map(|_| rng.random_range(2..=5)));
        let mut event = |first: usize| {
            let (second, mut place) = (rng.random_range(0..sizes.len()), |size| rng.random_range(0..size));
            let factor = |(at, &size): (usize, &usize)| match at == first || at == second {
                true => Factor::sparse((size, size), [(place(size), place(size), 3.0)]),
                false => Factor::identity(size),
            };
            Operator::product(sizes.iter().enumerate().map(factor)).unwrap().scaled(0.5)
        };
        let events = (1..sizes.len()).fold(event(0), |sum, first| sum.plus(&event(first)).unwrap());
        check_products(rng, &events);
        let neighbour = |at: usize| [(at + 1) % sizes.len()];
        let ring = Vec::from_iter((0..sizes.len()).map(|at| Random::new(rng, (sizes[at], sizes[at]), &neighbour(at))));
        check_products(rng, &Operator::sum(ring.iter().map(Random::factor)).unwrap().plus(&events).unwrap());
    });
}
