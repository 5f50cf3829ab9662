kronmark::hmm! {
    Model {
        states { A, B, C, D }
        start uniform;
        transitions { _ => uniform }
        emissions {
            A => normal(mean: 0, sd: 0),
            B => exponential(rate: -2),
            C => poisson(mean: 0),
            D => dirichlet(alpha: [1, 0]),
        }
    }
}

fn main() {}
