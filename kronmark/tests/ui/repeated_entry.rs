kronmark::hmm! {
    Weather {
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start { Rainy: 0.5, Rainy: 0.5 };
        transitions { _ => uniform }
        emissions { _ => uniform }
    }
}

fn main() {}
