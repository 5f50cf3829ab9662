#![deny(deprecated)]

kronmark::hmm! {
    Weather {
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start uniform;
        transitions { _ => uniform }
        emissions { _ => { Walk: 0.5, Shop: 0.5 } }
    }
}

fn main() {}
