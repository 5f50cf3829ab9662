kronmark::hmm! {
    Weather {
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start uniform;
        transitions { _ => uniform }
        emissions { _ => [0.5, 0.5] }
    }
}

fn main() {}
