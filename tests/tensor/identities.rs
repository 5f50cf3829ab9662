//! The definitions and properties in appendix A of Espindola (2011).

use crate::{Random, for_seeds, matrix, sizes, times};
use kronmark::ndarray::Array2;
use kronmark::tensor::{Factor, Operator, kron, kron_sum};

const SEEDS: u64 = 100;

fn product<const N: usize>(factors: [Factor<'_>; N]) -> Array2<f64> {
    Operator::product(factors).unwrap().to_dense().unwrap()
}

fn sum<const N: usize>(factors: [Factor<'_>; N]) -> Array2<f64> {
    Operator::sum(factors).unwrap().to_dense().unwrap()
}

fn expanded(operators: impl IntoIterator<Item = Operator>) -> Vec<Array2<f64>> {
    operators.into_iter().map(|operator| operator.to_dense().unwrap()).collect()
}

#[test]
fn the_classical_operations_follow_their_definitions() {
    for_seeds(SEEDS, |rng| {
        let [m, n, p, q] = sizes(rng);
        let (a, b) = (matrix(rng, m, n), matrix(rng, p, q));
        let expected = Array2::from_shape_fn((m * p, n * q), |(r, c)| a[[r / p, c / q]] * b[[r % p, c % q]]);
        assert_eq!(kron(&a, &b), expected);
        assert_eq!(product([(&a).into(), (&b).into()]), expected);
        let (a, b) = (matrix(rng, m, m), matrix(rng, p, p));
        assert_eq!(kron_sum(&a, &b).unwrap(), kron(&a, &Array2::eye(p)) + kron(&Array2::eye(m), &b));
    });
}

#[test]
fn the_classical_operations_are_associative() {
    for_seeds(SEEDS, |rng| {
        let [a, b, c] = [(); 3].map(|()| sizes(rng)).map(|[rows, columns]| matrix(rng, rows, columns));
        assert_eq!(kron(&a, &kron(&b, &c)), kron(&kron(&a, &b), &c));
        let [a, b, c] = sizes(rng).map(|size| matrix(rng, size, size));
        assert_eq!(kron_sum(&a, &kron_sum(&b, &c).unwrap()), kron_sum(&kron_sum(&a, &b).unwrap(), &c));
    });
}

#[test]
fn the_classical_product_distributes_over_sums() {
    for_seeds(SEEDS, |rng| {
        let [m, n, p, q] = sizes(rng);
        let [a, b, c, d] = [(m, n), (m, n), (p, q), (p, q)].map(|(rows, columns)| matrix(rng, rows, columns));
        assert_eq!(kron(&(&a + &b), &(&c + &d)), kron(&a, &c) + kron(&b, &c) + kron(&a, &d) + kron(&b, &d));
    });
}

#[test]
fn the_classical_product_is_compatible_with_multiplication() {
    for_seeds(SEEDS, |rng| {
        let [l, m, n, p, q, r] = sizes(rng);
        let [a, b, c, d] = [(l, m), (m, n), (p, q), (q, r)].map(|(rows, columns)| matrix(rng, rows, columns));
        assert_eq!(kron(&times(&a, &b), &times(&c, &d)), times(&kron(&a, &c), &kron(&b, &d)));
    });
}

#[test]
fn classical_normal_factors_make_up_the_product_and_commute() {
    for_seeds(SEEDS, |rng| {
        let [m, n] = sizes(rng);
        let (a, b) = (matrix(rng, m, m), matrix(rng, n, n));
        let normal = expanded(Operator::product([&a, &b]).unwrap().normal_factors().unwrap());
        assert_eq!(normal, [kron(&a, &Array2::eye(n)), kron(&Array2::eye(m), &b)]);
        assert_eq!(times(&normal[0], &normal[1]), kron(&a, &b));
        assert_eq!(times(&normal[1], &normal[0]), kron(&a, &b));
    });
}

#[test]
fn the_generalized_operations_follow_their_definitions() {
    for_seeds(SEEDS, |rng| {
        let [m, n] = sizes(rng);
        let (a, b) = (Random::new(rng, (m, m), &[1]), Random::new(rng, (n, n), &[0]));
        let (product, sum) = (product([a.factor(), b.factor()]), sum([a.factor(), b.factor()]));
        for ((row, column), &found) in product.indexed_iter() {
            let (i, k, j, l) = (row / n, row % n, column / n, column % n);
            let (a, b) = (a.element(i, j, &[k]), b.element(k, l, &[i]));
            assert_eq!(found, a * b);
            assert_eq!(sum[[row, column]], a * f64::from(k == l) + b * f64::from(i == j));
        }
    });
}

#[test]
fn the_generalized_operations_are_associative() {
    for operation in [product::<2>, sum::<2>] {
        for_seeds(SEEDS, |rng| {
            let [l, m, n] = sizes(rng);
            let [a, b, c] = &[l, m, n].map(|size| Random::new(rng, (size, size), &[]));
            // Each matrix takes the rows of the other two, of which a bracket hides one.
            let a_and_b = |k| {
                let a = Factor::functional((l, l), &[1], move |r, s, j| a.element(r, s, &[j[0], k]));
                operation([a, Factor::functional((m, m), &[0], move |r, s, i| b.element(r, s, &[i[0], k]))])
            };
            let b_and_c = |i| {
                let b = Factor::functional((m, m), &[1], move |r, s, k| b.element(r, s, &[i, k[0]]));
                operation([b, Factor::functional((n, n), &[0], move |r, s, j| c.element(r, s, &[i, j[0]]))])
            };
            let (firsts, lasts) = (Vec::from_iter((0..n).map(a_and_b)), Vec::from_iter((0..l).map(b_and_c)));
            let left = operation([
                Factor::functional((l * m, l * m), &[1], move |r, s, k| firsts[k[0]][[r, s]]),
                Factor::functional((n, n), &[0], |r, s, ij| c.element(r, s, &[ij[0] / m, ij[0] % m])),
            ]);
            let right = operation([
                Factor::functional((l, l), &[1], |r, s, jk| a.element(r, s, &[jk[0] / n, jk[0] % n])),
                Factor::functional((m * n, m * n), &[0], move |r, s, i| lasts[i[0]][[r, s]]),
            ]);
            assert_eq!(left, right);
        });
    }
}

#[test]
fn the_generalized_product_distributes_over_sums() {
    fn added<'a>(a: &'a Random, b: &'a Random) -> Factor<'a> {
        Factor::functional(a.shape, &a.reads, |i, j, others| a.element(i, j, others) + b.element(i, j, others))
    }
    for_seeds(SEEDS, |rng| {
        let [m, n, p, q] = sizes(rng);
        let [a, b] = [(); 2].map(|()| Random::new(rng, (m, n), &[1]));
        let [c, d] = [(); 2].map(|()| Random::new(rng, (p, q), &[0]));
        let pair = |x: &Random, y: &Random| product([x.factor(), y.factor()]);
        assert_eq!(product([added(&a, &b), added(&c, &d)]), pair(&a, &c) + pair(&a, &d) + pair(&b, &c) + pair(&b, &d));
    });
}

#[test]
fn a_functional_normal_factor_comes_before_the_one_that_it_reads() {
    for_seeds(SEEDS, |rng| {
        let [m, n] = sizes(rng);
        for (a_reads, b_reads) in [(&[][..], &[0][..]), (&[1], &[])] {
            let (a, b) = (Random::new(rng, (m, m), a_reads), Random::new(rng, (n, n), b_reads));
            let (of_a, of_b) = (product([a.factor(), Factor::identity(n)]), product([Factor::identity(m), b.factor()]));
            let whole = product([a.factor(), b.factor()]);
            assert_eq!(whole, if a_reads.is_empty() { times(&of_b, &of_a) } else { times(&of_a, &of_b) });
            let normal = expanded(Operator::product([a.factor(), b.factor()]).unwrap().normal_factors().unwrap());
            assert_eq!(whole, times(&normal[0], &normal[1]));
        }
    });
}

#[test]
fn a_generalized_product_is_a_sum_of_classical_ones() {
    for_seeds(SEEDS, |rng| {
        let [m, n, p, q] = sizes(rng);
        let (a, b) = (matrix(rng, m, n), Random::new(rng, (p, q), &[0]));
        let mut expected = Array2::zeros((m * p, n * q));
        for k in 0..m {
            let mut line = Array2::zeros((m, n));
            line.row_mut(k).assign(&a.row(k));
            expected += &kron(&line, &b.at(&[k]));
        }
        let generalized = Operator::product([(&a).into(), b.factor()]).unwrap();
        let classical = generalized.to_classical().unwrap();
        assert!(classical.is_classical() && classical.terms().len() <= m);
        assert_eq!(expanded([generalized, classical]), [expected.clone(), expected]);
    });
}

#[test]
fn rows_that_give_the_same_matrix_share_a_classical_product() {
    let threshold = Factor::functional((2, 2), &[0], |_, _, level| if level[0] < 30 { 1.0 } else { 2.0 });
    assert_eq!(Operator::product([Factor::identity(100), threshold]).unwrap().split(0).unwrap().terms().len(), 2);
}
