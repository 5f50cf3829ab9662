//! The descriptor against the enumerated generator.

use crate::models::{line, philosophers, sharing};
use crate::reference::{enumerate, random_network};
use kronmark::network::{Definition, Error, Network, San, TermKind};
use kronmark::{SimdLevel, limit_simd};

fn assert_matches_enumeration(definition: Definition, name: &str) {
    let (generator, descriptor) = (enumerate(&definition), San::new(definition).unwrap().descriptor().unwrap());
    assert_eq!(descriptor.state_count(), generator.len(), "{name}");
    let vector: Vec<f64> = (0..generator.len()).map(|index| 1.0 + (index * 37 % 101) as f64).collect();
    let (mut entries, mut product) = (Vec::new(), vec![0.0; vector.len()]);
    for (state, row) in &generator {
        let from = descriptor.index_of(state).unwrap();
        assert_eq!(&descriptor.state(from), state, "{name}");
        entries.extend(row.iter().map(|(target, &rate)| (from, descriptor.index_of(target).unwrap(), rate)));
        entries.extend((!row.is_empty()).then(|| (from, from, -row.values().sum::<f64>())));
    }
    entries.sort_by_key(|entry| (entry.0, entry.1));
    assert_eq!(descriptor.entries().count(), entries.len(), "{name}");
    for (found, &(from, to, rate)) in descriptor.entries().zip(&entries) {
        assert!((found.0, found.1) == (from, to) && (found.2 - rate).abs() <= 1e-13 * rate.abs(), "{name}: {found:?}");
        product[to] += vector[from] * rate;
    }
    let assert_product = |found: &[f64], how: &str| {
        assert!(found.iter().zip(&product).all(|(found, expected)| (found - expected).abs() < 1e-9), "{name}, {how}");
    };
    let mut found = vec![f64::NAN; vector.len()];
    for level in [SimdLevel::Baseline, SimdLevel::Avx2, SimdLevel::Avx512] {
        limit_simd(level);
        descriptor.multiply(&vector, &mut found).unwrap();
        assert_product(&found, &format!("{level:?}"));
    }
    if vector.len() < 2000 {
        let mut sum = vec![0.0; vector.len()];
        for term in 0..descriptor.terms().len() {
            descriptor.multiply_term(term, &vector, &mut found).unwrap();
            sum.iter_mut().zip(&found).for_each(|(sum, part)| *sum += part);
        }
        assert_product(&sum, "term by term");
    }
}

#[test]
fn equals_the_enumerated_generator_on_random_networks() {
    (0..400).for_each(|seed| assert_matches_enumeration(random_network(seed), &format!("seed {seed}")));
}

#[test]
fn equals_the_enumerated_generator_across_blocks_and_threads() {
    assert_matches_enumeration(sharing(14, 6).0, "sharing");
    assert_matches_enumeration(philosophers(10).0, "philosophers");
    assert_matches_enumeration(line(4, 13).0, "line");
}

#[test]
fn has_the_terms_of_the_thesis_and_prints_them() {
    let descriptor = line(2, 1).finish().descriptor().unwrap();
    let kinds: Vec<_> = descriptor.terms().iter().map(|term| term.kind).collect();
    assert_eq!(kinds, [TermKind::Local(0), TermKind::Local(1), TermKind::Positive(1), TermKind::Negative(1)]);
    let element = descriptor.terms()[3].factors[0].elements[0];
    assert_eq!((element.from, element.to, descriptor.value(element.value, &[1, 0])), (1, 1, Some(-1.05)));
    let text = descriptor.to_string();
    assert!(text.contains("enter[1] +\n  A[0]\n    1 -> 0: 1.05\n  A[1]\n    0 -> 1: 1\n"), "{text}");
    assert!(sharing(3, 1).finish().descriptor().unwrap().to_string().contains("(A[1], …, A[2])"));
}

#[test]
fn refuses_a_vector_of_the_wrong_length() {
    let descriptor = line(2, 1).finish().descriptor().unwrap();
    assert!(matches!(descriptor.multiply(&[1.0; 3], &mut [0.0; 4]), Err(Error::Argument(_))));
    assert_eq!(descriptor.index_of(&[0]), None);
}
