kronmark::hmm! {
    Weather {
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start uniform;
        transitions {
            Rainy => [1.2, _],
            Sunny => [-0.2, _],
        }
        emissions { _ => uniform }
    }
}

fn main() {}
