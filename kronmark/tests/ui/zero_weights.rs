kronmark::hmm! {
    Weather {
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start normalize [0, 0];
        transitions { _ => uniform }
        emissions { _ => uniform }
    }
}

fn main() {}
