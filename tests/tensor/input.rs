//! Bad input gets an error that names the place and the cause.

use kronmark::ndarray::Array2;
use kronmark::tensor::{Error, Factor, Operator, kron, kron_sum};

fn reading(factor: usize) -> Factor<'static> {
    Factor::functional((2, 2), &[factor], |_, _, others| 1.0 + others[0] as f64)
}

#[test]
fn malformed_factors_are_refused() {
    let refusal = |second| Operator::product([Factor::identity(2), second]).unwrap_err();
    assert_eq!(refusal(Factor::identity(0)), Error::EmptyFactor(1));
    assert_eq!(refusal(reading(1)), Error::InvalidRead { factor: 1, read: 1 });
    assert_eq!(refusal(reading(2)), Error::InvalidRead { factor: 1, read: 2 });
    assert_eq!(refusal(Factor::sparse((2, 2), [(0, 2, 1.0)])), Error::EntryOutOfRange { factor: 1, row: 0, column: 2 });
    assert_eq!(Operator::product(Vec::<Factor>::new()).unwrap_err(), Error::NoFactors);
    assert_eq!(kron_sum(&Array2::eye(2), &Array2::zeros((2, 3))), Err(Error::NotSquare(1)));
    assert_eq!(kron(&Array2::eye(2), &Array2::zeros((0, 3))).dim(), (0, 6));
}

#[test]
fn impossible_requests_are_refused() {
    let cyclic = Operator::product([Factor::identity(2), reading(2), reading(1)]).unwrap();
    assert!(matches!(cyclic.normal_factors(), Err(Error::Cyclic(1 | 2))));
    assert_eq!(cyclic.split(1).unwrap().normal_factors().unwrap_err(), Error::NotAProduct(2));
    assert_eq!(cyclic.left_multiply(&[1.0]), Err(Error::WrongLength { expected: 8, found: 1 }));
    assert_eq!(cyclic.get(8, 0), None);
    let small = Operator::product([Factor::identity(2)]).unwrap();
    assert_eq!(cyclic.plus(&small).unwrap_err(), Error::ShapeMismatch((8, 8), (2, 2)));
}

#[test]
fn a_vast_operator_can_be_read_but_not_expanded() {
    let vast = Operator::sum(vec![Factor::identity(2); 60]).unwrap();
    assert_eq!(vast.get(1 << 59, 1 << 59), Some(60.0));
    assert_eq!((vast.to_dense(), vast.entries()), (Err(Error::TooLarge), Err(Error::TooLarge)));
    assert!(vast.left_multiply(&[1.0]).is_err());
    assert_eq!(Operator::product(vec![Factor::identity(2); 70]).unwrap_err(), Error::TooLarge);
}
