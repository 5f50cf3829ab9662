kronmark::san! {
    Model {
        let load = 1 + pressure;
        let pressure = Queue * load;
        automaton Queue {
            states 0..=3;
            0 -> 1 at load;
            1 -> 0 at 1;
        }
    }
}

fn main() {}
