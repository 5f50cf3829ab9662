kronmark::hmm! {
    Street {
        chain Lamp[i in 0..30] {
            states 0..2;
            start uniform;
            transitions { 0 => [0.9, 0.1], 1 => [0.2, 0.8] }
        }
        emissions { _ => normal(mean: sum(i in 0..30: i * Lamp[i]), sd: 1) }
    }
}

fn main() {}
