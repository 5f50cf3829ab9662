kronmark::hmm! {
    Model {
        states { A, B, C, D }
        start uniform;
        transitions { _ => uniform }
        emissions {
            A => normal(mean: [0, 0], covariance: [[1, 2], [2, 1]]),
            B => normal(mean: [0, 0], covariance: [[1, 0.5], [0.4, 1]]),
            C => normal(mean: [0, 0], covariance: [[1, 0]]),
            D => normal(mean: [0, 0], sd: [1, 2, 3]),
        }
    }
}

fn main() {}
