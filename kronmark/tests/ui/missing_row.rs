kronmark::hmm! {
    Weather {
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start uniform;
        transitions {
            Rainy => uniform,
        }
        emissions { _ => uniform }
    }
}

fn main() {}
