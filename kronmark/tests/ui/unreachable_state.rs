#![deny(deprecated)]

kronmark::hmm! {
    Weather {
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start Rainy;
        transitions { _ => { Rainy: 1 } }
        emissions { _ => uniform }
    }
}

fn main() {}
