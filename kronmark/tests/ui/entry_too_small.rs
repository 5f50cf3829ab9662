kronmark::hmm! {
    Weather {
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start [1e-400, _];
        transitions { _ => uniform }
        emissions { _ => uniform }
    }
}

fn main() {}
