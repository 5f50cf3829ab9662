kronmark::hmm! {
    Weather {
        states { Rainy, Sunny }
        signals 0..5 / 2;
        start uniform;
        transitions { _ => uniform }
        emissions { _ => uniform }
    }
}

fn main() {}
