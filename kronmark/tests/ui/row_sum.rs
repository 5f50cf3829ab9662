kronmark::hmm! {
    Weather {
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start uniform;
        transitions {
            Rainy => [0.5, 0.5],
            Sunny => [0.5, 0.4],
        }
        emissions { _ => uniform }
    }
}

fn main() {}
