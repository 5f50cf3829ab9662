kronmark::hmm! {
    Weather {
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start uniform;
        transitions {
            Rainy => { Suny: 1 },
            Sunny => uniform,
        }
        emissions { _ => uniform }
    }
}

fn main() {}
