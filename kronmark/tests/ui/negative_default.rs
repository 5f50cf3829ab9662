kronmark::san! {
    Model {
        param demand = -1;
        automaton Queue {
            states 0..=3;
            0 -> 1 at demand;
            1 -> 0 at 1;
        }
    }
}

fn main() {}
