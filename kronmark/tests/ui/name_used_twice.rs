kronmark::hmm! {
    Weather {
        const Sunny = 0.5;
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start uniform;
        transitions { _ => uniform }
        emissions { _ => uniform }
    }
}

fn main() {}
