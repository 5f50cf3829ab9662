kronmark::hmm! {
    Weather {
        states { Rainy, Sunny }
        signals { Walk, Shop, Walk }
        start uniform;
        transitions { _ => uniform }
        emissions { _ => uniform }
    }
}

fn main() {}
