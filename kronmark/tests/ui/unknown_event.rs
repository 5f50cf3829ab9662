kronmark::san! {
    Model {
        automaton Queue {
            states 0..=3;
            0 -> 1 on arive;
            1 -> 0 on arrive;
        }
        event arrive = 1;
    }
}

fn main() {}
