kronmark::san! {
    Model {
        automaton Queue {
            states 0..=3;
            0 -> 1 on go with 0.5;
            0 -> 2 on go with 0.4;
        }
        event go = 1;
    }
}

fn main() {}
