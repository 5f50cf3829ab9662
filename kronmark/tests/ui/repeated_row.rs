kronmark::hmm! {
    Weather {
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start uniform;
        transitions {
            Rainy => uniform,
            Sunny => uniform,
            Rainy => [1, 0],
        }
        emissions { _ => uniform }
    }
}

fn main() {}
