kronmark::hmm! {
    Weather {
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start Walk;
        transitions { _ => uniform }
        emissions { _ => uniform }
    }
}

fn main() {}
