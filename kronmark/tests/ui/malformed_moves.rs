kronmark::san! {
    Model {
        automaton Queue {
            states 0..=3;
            0 -> 1;
            1 -> 2 at 1 with 0.5;
            2 => 3 at 1;
        }
    }
}

fn main() {}
