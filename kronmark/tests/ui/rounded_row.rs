kronmark::hmm! {
    Weather {
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start uniform;
        transitions { _ => uniform }
        emissions { _ => [0.333, 0.333, 0.333] }
    }
}

fn main() {}
