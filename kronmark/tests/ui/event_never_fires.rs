#![deny(deprecated)]

kronmark::san! {
    Model {
        automaton Queue {
            states 0..=3;
            for n in 0..2 { n -> n + 1 at 1; n + 1 -> n at 2; }
            2 -> 3 on overflow;
            3 -> 0 at 1;
        }
        event overflow = Queue > 2;
    }
}

fn main() {}
