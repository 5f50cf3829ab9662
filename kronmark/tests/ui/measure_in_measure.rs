kronmark::san! {
    Model {
        automaton Queue {
            states 0..=3;
            for n in 0..3 { n -> n + 1 at 1; n + 1 -> n at 2; }
        }
        measure length = Queue;
        measure double = 2 * length;
        result share = Queue / length;
    }
}

fn main() {}
