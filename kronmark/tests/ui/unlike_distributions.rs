kronmark::hmm! {
    Model {
        states { A, B, C, D }
        start uniform;
        transitions { _ => uniform }
        emissions {
            A => normal(mean: 0, sd: 1),
            B => poisson(mean: 3),
            _ => normal(mean: [0, 0], sd: [1, 1]),
        }
    }
}

fn main() {}
