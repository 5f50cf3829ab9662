kronmark::hmm! {
    Weather {
        const DAYS = 0;
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start [1 / DAYS, _];
        transitions { _ => uniform }
        emissions { _ => uniform }
    }
}

fn main() {}
