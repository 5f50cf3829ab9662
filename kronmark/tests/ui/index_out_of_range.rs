kronmark::hmm! {
    Weather {
        states { Day[1..=7] }
        signals { Walk, Shop, Clean }
        start uniform;
        transitions {
            for d in 1..=7 { Day[d] => { Day[d + 1]: 1 } }
        }
        emissions { _ => uniform }
    }
}

fn main() {}
