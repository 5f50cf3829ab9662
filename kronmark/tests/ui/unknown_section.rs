kronmark::hmm! {
    Weather {
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start uniform;
        transition { _ => uniform }
        emissions { _ => uniform }
    }
}

fn main() {}
