kronmark::hmm! {
    Model {
        states { A, B, C, D }
        start uniform;
        transitions { _ => uniform }
        emissions {
            A => normal(mean: 0, variance: 1),
            B => poison(mean: 3),
            C => normal(mean: 0),
            D => [0.5, 0.5],
        }
    }
}

fn main() {}
