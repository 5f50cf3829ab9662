kronmark::hmm! {
    Weather {
        const P = 1 - P;
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start uniform;
        transitions { _ => uniform }
        emissions { _ => uniform }
    }
}

fn main() {}
