kronmark::hmm! {
    Weather {
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start uniform;
        transitions { _ => uniform }
        emissions { Rainy => poisson(mean: 2), Sunny => silent }
    }
}

fn main() {}
