kronmark::hmm! {
    Weather {
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        transitions { _ => uniform }
        emissions { _ => uniform }
    }
}

fn main() {}
