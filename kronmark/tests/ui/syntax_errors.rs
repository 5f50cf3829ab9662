kronmark::hmm! {
    Weather {
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start uniform;
        transitions {
            Rainy -> uniform,
            Sunny => [0.5 0.5],
        }
        emissions { _ => uniform }
    }
}

fn main() {}
