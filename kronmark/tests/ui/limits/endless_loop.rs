kronmark::hmm! {
    Weather {
        const TOTAL = sum(i in 0..1e12: i);
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start uniform;
        transitions { _ => uniform }
        emissions { _ => uniform }
    }
}

fn main() {}
