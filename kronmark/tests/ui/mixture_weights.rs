kronmark::hmm! {
    Model {
        states { A, B, C, D }
        start uniform;
        transitions { _ => uniform }
        emissions {
            _ => mixture { 0.5: poisson(mean: 1), 0.4: poisson(mean: 9) },
        }
    }
}

fn main() {}
